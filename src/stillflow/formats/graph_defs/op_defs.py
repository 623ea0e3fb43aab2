"""Our declarations as `OpDef` messages."""

from __future__ import annotations

import functools
import typing
from typing import Any, Literal

from stillflow.formats import messages
from stillflow.formats.attrs import to_attr_value
from stillflow.graph import registry

_ATTR_TYPES = {"str": "string", "bytes": "string", "DType": "type", "ndarray": "tensor", "Function": "func"}
_NO_DEFAULTS = {"Iterator", "IteratorV2", "PriorityQueue", "PriorityQueueV2"}  # TensorFlow requires some of ours.


@functools.cache
def op_def_of(op_type: str) -> Any:
    """The caller must not edit it. An op type that we lack has only its name."""
    op_def = messages.OpDef(name=op_type)
    declaration = registry.all_declarations().get(op_type)
    if declaration is None:
        return op_def
    signature, hints = declaration.signature, typing.get_type_hints(declaration)
    op_def.is_stateful = declaration.traits.stateful and op_type not in ("Placeholder", "Exit")
    kinds = {key: _attr_type(hints[key]) for key in signature.attrs if not key.startswith("_")}
    for arguments, protos in ((signature.inputs, op_def.input_arg), (signature.outputs, op_def.output_arg)):
        for argument in arguments:
            proto = protos.add(name=argument.name, is_ref=argument.is_ref, number_attr=argument.count_attr)
            if argument.count_attr:
                kinds[argument.count_attr] = "int"
            if argument.dtype is not None:
                proto.type = argument.dtype.as_datatype_enum
            elif argument.is_list and not argument.count_attr:
                proto.type_list_attr, kinds[argument.type_attr] = argument.type_attr, "list(type)"
            else:
                proto.type_attr, kinds[argument.type_attr] = argument.type_attr, "type"
    for key, kind in kinds.items():
        attr = op_def.attr.add(name=key, type=kind)
        default = getattr(declaration, key, None) if key in signature.attrs and op_type not in _NO_DEFAULTS else None
        if default is not None:
            attr.default_value.CopyFrom(to_attr_value(signature.attrs[key](default)))
        if key in signature.allowed:
            attr.allowed_values.CopyFrom(to_attr_value(list(signature.allowed[key])))
    return op_def


def registered_ops() -> dict[str, Any]:
    return {op_type: op_def_of(op_type) for op_type in registry.all_declarations() if not op_type.startswith("_")}


def _attr_type(hint: Any) -> str:
    if typing.get_origin(hint) is Literal:
        return "string"
    if typing.get_origin(hint) is not None:
        return f"list({_attr_type(typing.get_args(hint)[0])})"
    return _ATTR_TYPES.get(hint.__name__, hint.__name__.lower())

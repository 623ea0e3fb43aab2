"""Matches a node from outside, with whatever attrs it has, to one of our declarations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from stillflow.formats import messages
from stillflow.formats.graph_defs.nodes import Node
from stillflow.graph import dtypes, registry
from stillflow.graph.dtypes import DType
from stillflow.graph.functions import Function
from stillflow.graph.graph import Graph
from stillflow.graph.operation import Operation
from stillflow.graph.shapes import UNKNOWN
from stillflow.graph.tensor import Tensor
from stillflow.graph.tensor_shape import to_shape

MOST_OUTPUTS = 1 << 16  # of one node

# Attrs of other releases that change no result. So does any other whose value is false, zero or empty.
_HARMLESS = {"allowed_devices", "bad_color", "debug_name", "grad_a", "grad_b", "grad_x", "grad_y", "metadata"}
# Nothing could be done with a graph in which one of these was unknown.
_GIVE_A_GRAPH_ITS_FORM = {
    "EmptyTensorList", "Exit", "LoopVariable", "Merge", "RefSwitch", "Switch", "TensorListPopBack",
    "TensorListPushBack", "VarHandleOp", "_Unknown",
}  # fmt: skip


class Lacking(Exception):
    """We cannot run this node. The message says what it is."""


class Blueprint(NamedTuple):
    """The op to add for a node. An unknown op and a call stand behind a declaration of another name."""

    declared_type: str
    declared_attrs: dict[str, Any]
    shown_type: str
    shown_attrs: dict[str, Any]

    def label(self, op: Operation) -> Operation:
        if self.shown_type != self.declared_type:
            op.type = self.shown_type
            op.attrs = {key: value for key, value in op.attrs.items() if key not in self.declared_attrs}
        op.attrs.update(self.shown_attrs)
        return op

    def add_to(self, graph: Graph, inputs: Sequence[Tensor], name: str | None) -> Operation:
        return self.label(graph.add_operation(self.declared_type, inputs, dict(self.declared_attrs), name))


def unknown(node: Node, what: Lacking, inputs: Sequence[Tensor], output_types: Sequence[DType]) -> Blueprint:
    if node.op in _GIVE_A_GRAPH_ITS_FORM:
        raise ValueError(f"Node {node.name!r} is not valid: {what}")
    attrs = {"what": str(what), "Tin": [tensor.dtype for tensor in inputs], "types": list(output_types)}
    shown = {key: carried(key, value) for key, value in node.attrs.items() if value is not None}
    return Blueprint("_Unknown", attrs, _printable(node.op), shown)


def match(node: Node, inputs: Sequence[Tensor], library: Mapping[str, Function]) -> Blueprint:
    """Raises ValueError if the node is wrong, and `Lacking` if it is beyond us."""
    notes = {key: carried(key, value) for key, value in node.attrs.items() if key.startswith("_") and value is not None}
    if node.op in library:
        function = library[node.op]
        taken, given = ([each.dtype.base_dtype for each in part] for part in (function.arguments, function.results))
        _check_inputs(node, inputs, taken)
        return Blueprint("StatefulPartitionedCall", {"f": function, "Tin": taken, "Tout": given}, function.name, notes)
    declaration = declaration_for(node)
    if declaration is None:
        raise Lacking(_printable(node.op))
    signature = declaration.signature
    attrs = {key: _attr(node, key, declaration, library) for key in signature.attrs if key[0] != "_" or key in notes}
    attrs = {**_inferred(node, signature, inputs), **attrs}
    _check_inputs(node, inputs, _input_types(signature, attrs))
    for key, value in node.attrs.items():
        if key not in attrs and not key.startswith("_") and key not in _HARMLESS and not _is_empty(value):
            raise Lacking(f"{node.op} with the attr {key!r}")
    for key, allowed in signature.allowed.items():
        for dtype in attrs[key] if isinstance(attrs[key], list) else [attrs[key]]:
            if dtype not in allowed:
                raise Lacking(f"{node.op} on {dtype.name}")
    for argument in signature.outputs:
        if argument.count_attr and not 0 <= attrs[argument.count_attr] <= MOST_OUTPUTS:
            raise ValueError(f"Node {node.name!r}: {argument.count_attr} must be between 0 and {MOST_OUTPUTS}")
    value = node.attrs.get("value")
    if node.op == "Const" and not (isinstance(value, np.ndarray) and value.dtype == attrs["dtype"].numpy):
        raise ValueError(f"Node {node.name!r}: its value is not of its dtype, {attrs['dtype'].name}")
    return Blueprint(node.op, attrs, node.op, notes)


def declaration_for(node: Node) -> Any:
    """None for a type that we lack, and for those of ours that only the importer itself may make."""
    is_private = node.op in ("LoopVariable", "Exit", "_Unknown")
    return None if is_private else registry.all_declarations().get(node.op)


def wanted_input_types(node: Node) -> list[DType]:
    """What a node's own attrs say of its inputs; nothing if they do not settle it."""
    declaration = declaration_for(node)
    if declaration is None:
        return [node.attrs["T"]] if node.op.endswith("Enter") and isinstance(node.attrs.get("T"), DType) else []
    try:
        return _input_types(declaration.signature, _inferred(node, declaration.signature, None))
    except ValueError:
        return []


def carried(key: str, value: Any) -> Any:
    """The attrs that begin with an underscore are carried along. Two of them we read, as text."""
    if key == "_class" and isinstance(value, list):
        return [group.decode() for group in value if isinstance(group, bytes)]
    if key == "_gradient_op_type" and isinstance(value, bytes):
        return value.decode()
    if key in ("_class", "_gradient_op_type"):
        raise ValueError(f"The attr {key} must be text")
    return value


def _printable(text: str) -> str:
    return text if text.isprintable() else ascii(text)


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, bool | int | bytes | list) and not value)


def _attr(node: Node, key: str, declaration: Any, library: Mapping[str, Function]) -> Any:
    convert, value = declaration.signature.attrs[key], node.attrs.get(key)
    if isinstance(value, messages.AttrValue):
        raise Lacking(f"{node.op} with this value of {key!r}")
    if value is None:
        value = getattr(declaration, key, UNKNOWN if convert is to_shape else None)
    if value is None:
        raise ValueError(f"NodeDef missing attr {key!r} from Op<name={node.op}>; NodeDef: {node.name!r}")
    value = [_named(item, library) for item in value] if isinstance(value, list) else _named(value, library)
    try:
        return convert(value)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Node {node.name!r}: the attr {key!r} is not valid: {_printable(str(error))}") from None


def _named(value: Any, library: Mapping[str, Function]) -> Any:
    if not isinstance(value, messages.NameAttrList):
        return value
    if value.name not in library:
        raise Lacking(f"the function {value.name!r}")
    return library[value.name]


def _inferred(node: Node, signature: Any, inputs: Sequence[Tensor] | None) -> dict[str, Any]:
    """The attrs that describe the inputs. Old graphs lack those that came later, which the inputs then supply."""
    attrs: dict[str, Any] = {}
    found = [tensor.dtype.base_dtype for tensor in inputs or ()]
    start, total = 0, len(node.inputs if inputs is None else inputs)
    for position, argument in enumerate(signature.inputs):
        count, given = 1, node.attrs.get(argument.type_attr)
        if argument.is_list:
            count = total - start - len(signature.inputs[position + 1 :])
            if argument.count_attr:
                count = attrs.setdefault(argument.count_attr, node.attrs.get(argument.count_attr, count))
            elif isinstance(given, list):
                count = len(given)
        if not isinstance(count, int) or not 0 <= count <= total - start:
            raise ValueError(f"NodeDef expected inputs do not match {total} inputs specified; NodeDef: {node.name!r}")
        is_type_list = argument.is_list and not argument.count_attr
        if argument.type_attr and argument.type_attr not in attrs:
            if given is None:
                given = found[start : start + count] if is_type_list else next(iter(found[start:]), None)
            types: list[Any] = given if isinstance(given, list) else [given]
            if isinstance(given, list) != is_type_list or not all(isinstance(each, DType) for each in types):
                raise ValueError(f"Node {node.name!r}: the attr {argument.type_attr!r} is missing or of the wrong kind")
            types = [each.base_dtype for each in types]
            attrs[argument.type_attr] = types if is_type_list else types[0]
        start += count
    return attrs


def _input_types(signature: Any, attrs: dict[str, Any]) -> list[DType]:
    return [dtype for argument in signature.inputs for dtype in argument.dtypes(attrs)]


def _check_inputs(node: Node, inputs: Sequence[Tensor], wanted: list[DType]) -> None:
    if len(inputs) != len(wanted):
        names = ", ".join(map(dtypes.name_in_errors, wanted))
        raise ValueError(
            f"NodeDef expected inputs '{names}' do not match {len(inputs)} inputs specified; NodeDef: {node.name!r}"
        )
    for position, (tensor, dtype) in enumerate(zip(inputs, wanted)):
        if dtype not in (tensor.dtype, tensor.dtype.base_dtype):
            raise ValueError(
                f"Input {position} of node {_printable(node.name)} was passed {dtypes.name_in_errors(tensor.dtype)} "
                f"from {tensor.name} incompatible with expected {dtypes.name_in_errors(dtype)}."
            )

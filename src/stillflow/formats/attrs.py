"""Plain Python attr values to and from `AttrValue`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.formats import messages
from stillflow.formats.tensors import from_shape_proto, from_tensor_proto, to_shape_proto, to_tensor_proto
from stillflow.graph.dtypes import DType
from stillflow.graph.functions import Function
from stillflow.graph.shapes import Shape

# Python types, their field and the conversion. Bools come first because they are also ints.
_ENCODERS: list[tuple[Any, str, Callable[[Any], Any]]] = [
    (bool | np.bool_, "b", bool),
    (int | np.integer, "i", int),
    (float | np.floating, "f", float),
    (str, "s", str.encode),
    (bytes, "s", bytes),
    (DType, "type", int),
    (Shape, "shape", to_shape_proto),
    (np.ndarray, "tensor", to_tensor_proto),
    (Function, "func", lambda function: messages.NameAttrList(name=function.name)),
    (messages.NameAttrList, "func", lambda function: function),
]
_DECODERS: dict[str, Callable[[Any], Any]] = {"type": DType, "shape": from_shape_proto, "tensor": from_tensor_proto}


def to_attr_value(value: Any) -> Any:
    """Takes a bool, int, float, str, bytes, DType, Shape, array or `NameAttrList`, or a list or tuple of one kind.

    An `AttrValue` is returned as it is.
    """
    if isinstance(value, messages.AttrValue):
        return value
    if not isinstance(value, list | tuple):
        field, encoded = _encode(value)
        return messages.AttrValue(**{field: encoded})
    items = [_encode(item) for item in value]
    fields = {field for field, _ in items}
    if fields == {"i", "f"}:
        fields = {"f"}
    if len(fields) > 1:
        raise TypeError(f"The items of a list attr must be of one kind, but got {value!r}")
    proto = messages.AttrValue()
    proto.list.SetInParent()
    if fields:
        getattr(proto.list, fields.pop()).extend(encoded for _, encoded in items)
    return proto


def from_attr_value(proto: Any) -> Any:
    """Strings come back as bytes, functions as `NameAttrList`, and an attr with no value as None.

    A function's placeholder has no plain value, and stays an `AttrValue`.
    """
    field = proto.WhichOneof("value")
    if field is None:
        return None
    if field == "placeholder":
        return proto
    if field == "list":
        return [_decode(kind.name, item) for kind, items in proto.list.ListFields() for item in items]
    return _decode(field, getattr(proto, field))


def _encode(value: Any) -> tuple[str, Any]:
    for kind, field, convert in _ENCODERS:
        if isinstance(value, kind):
            return field, convert(value)
    raise TypeError(f"A value of type {type(value).__name__} cannot be an attr")


def _decode(field: str, value: Any) -> Any:
    return _DECODERS[field](value) if field in _DECODERS else value

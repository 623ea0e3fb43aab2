"""An op's inputs, outputs and attrs, parsed from its declaration.

x: T            one tensor whose dtype is the attr T        values: N*T    a list of N such tensors
axis: int32     one tensor of a fixed dtype                 input: *Tin    a list with the dtypes of the attr Tin
ref: &T         a reference variable
"""

from __future__ import annotations

import operator
import re
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

import numpy as np

from stillflow.graph import dtypes
from stillflow.graph.dtypes import DType, as_dtype
from stillflow.graph.functions import Function
from stillflow.graph.shapes import Shape
from stillflow.graph.tensor_shape import to_shape

Item = TypeVar("Item")

_ARGUMENT = re.compile(r"(?P<name>\w+): (?P<ref>&?)(?:(?P<count>\w*)\*)?(?P<type>\w+)")


class Argument(NamedTuple):
    name: str
    type_attr: str  # empty when the dtype is fixed
    dtype: DType | None
    count_attr: str
    is_list: bool
    is_ref: bool

    def dtypes(self, attrs: Mapping[str, Any]) -> list[DType]:
        dtype: Any = self.dtype or attrs[self.type_attr]
        if self.is_list:
            return [dtype] * attrs[self.count_attr] if self.count_attr else list(dtype)
        return [dtype._as_ref if self.is_ref else dtype]


def parse_arguments(text: str) -> list[Argument]:
    arguments = []
    for item in filter(None, text.split(", ")):
        match = _ARGUMENT.fullmatch(item)
        if match is None:
            raise ValueError(f"{item!r} is not of the form 'name: type'")
        fixed = getattr(dtypes, match["type"], None)
        fixed = fixed if isinstance(fixed, DType) else None
        type_attr, is_list = "" if fixed else match["type"], match["count"] is not None
        arguments.append(Argument(match["name"], type_attr, fixed, match["count"] or "", is_list, bool(match["ref"])))
    return arguments


def group(arguments: Sequence[Argument], attrs: Mapping[str, Any], flat: Sequence[Item]) -> list[Any]:
    """One entry for each argument: an item, or a list of them."""
    grouped: list[Any] = []
    start = 0
    for argument in arguments:
        stop = start + (len(argument.dtypes(attrs)) if argument.is_list else 1)
        grouped.append(list(flat[start:stop]) if argument.is_list else flat[start])
        start = stop
    return grouped


def attr_converters(declaration: type) -> dict[str, Callable[[Any], Any]]:
    """For each annotated field, the function that turns what a program passed into the attr's plain value."""
    hints = typing.get_type_hints(declaration)
    return {name: _converter(hint) for name, hint in hints.items() if typing.get_origin(hint) is not ClassVar}


def _converter(hint: Any) -> Callable[[Any], Any]:
    if typing.get_origin(hint) in (list, Sequence):
        convert = _converter(typing.get_args(hint)[0])
        return lambda items: [convert(item) for item in _listed(items)]
    if typing.get_origin(hint) is Literal:
        return lambda value: _choice(_text(value), typing.get_args(hint))
    return _CONVERTERS[hint]


def _not_text(value: Any) -> Any:
    if isinstance(value, str | bytes):
        raise TypeError("it is text")
    return value


def _listed(value: Any) -> Any:
    if isinstance(value, str | bytes | int | float):
        raise TypeError("Expected list")
    return value


def _text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str.__str__(value)


def _choice(value: str, choices: tuple[str, ...]) -> str:
    if value not in choices:
        listed = ", ".join(f'"{choice}"' for choice in choices)
        raise ValueError(f"Op passed string {value!r} not in: {listed}.")
    return value


def _integer(value: Any) -> int:
    return int(value) if isinstance(value, float | np.floating) else operator.index(value)


def _boolean(value: Any) -> bool:
    if not isinstance(value, int | np.bool_):
        raise TypeError("it is not a bool")
    return bool(value)


def _function(value: Any) -> Function:
    function = getattr(value, "graph_function", value)  # as a `Defun` has
    if not isinstance(function, Function):
        raise TypeError("it is not a graph function")
    return function


_CONVERTERS: dict[Any, Callable[[Any], Any]] = {
    bool: _boolean,
    int: _integer,
    float: lambda value: float(np.float32(float(_not_text(value)))),  # Graph files hold float attrs as float32.
    str: _text,
    bytes: lambda value: value.encode() if isinstance(value, str) else bytes(value),
    DType: lambda value: as_dtype(value).base_dtype,
    Shape: to_shape,
    np.ndarray: np.asarray,
    Function: _function,
}

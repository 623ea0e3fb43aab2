"""Numbers to and from text, and joining text."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.graph import dtypes
from stillflow.ops import SCALAR, UNKNOWN, Array, DType, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.strings.display import as_block

_INTEGER = re.compile(rb"\s*-?\d+\s*")
_DECIMAL = re.compile(rb"\s*[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf|nan)\s*", re.IGNORECASE)
_HEXADECIMAL = re.compile(rb"\s*[-+]?0x[\da-f]+\s*", re.IGNORECASE)

OF_TEXT: dict[str, Any] = {"differentiable": False, "on": "numpy"}


def map_elements(function: Callable[..., Any], dtype: DType, *arrays: Array) -> Array:
    """Applies a function of Python values to each element of arrays that have one shape."""
    columns = [array.ravel().tolist() for array in arrays]
    return np.fromiter(map(function, *columns), dtype.numpy, len(columns[0])).reshape(arrays[0].shape)


def parse_number(text: bytes, dtype: DType) -> float | None:
    """The number that TensorFlow reads in the text, if it reads one of this type."""
    if dtype.is_integer:
        return int(text) if _INTEGER.fullmatch(text) and dtype.min <= int(text) <= dtype.max else None
    if _DECIMAL.fullmatch(text):
        return float(text)
    return float.fromhex(text.decode()) if _HEXADECIMAL.fullmatch(text) else None


@op("input: T", "output: string", T=(*dtypes.NUMERIC, dtypes.bool), **OF_TEXT)
class AsString(Op):
    precision: int = -1
    scientific: bool = False
    shortest: bool = False
    width: int = -1
    fill: str = ""

    def shape_rule(self, input: Spec) -> Shape:
        return input.shape

    def kernel(self, xp: Namespace, input: Array) -> Array:
        pattern = self._pattern().encode()
        if self.T.is_bool:
            return map_elements(lambda truth: b"true" if truth else b"false", dtypes.string, input)
        if self.T.is_complex:
            return map_elements(lambda z: b"(%b,%b)" % (pattern % z.real, pattern % z.imag), dtypes.string, input)
        return map_elements(pattern.__mod__, dtypes.string, input)

    def _pattern(self) -> str:
        is_inexact = self.T in dtypes.INEXACT
        if not is_inexact and (self.scientific or self.shortest):
            raise invalid(f"scientific and shortest format not supported for datatype {self.T.name}")
        if not is_inexact and self.precision >= 0:
            raise invalid(f"precision not supported for datatype {self.T.name}")
        if self.scientific and self.shortest:
            raise invalid("Cannot select both scientific and shortest notation")
        if len(self.fill) > 1:
            raise invalid(f'Fill string must be one or fewer characters, not "{self.fill}"')
        if self.fill not in ("", " ", "+", "-", "0", "#"):
            raise invalid(f'Fill argument not supported: "{self.fill}"')
        width = str(self.width) if self.width > 0 else ""
        precision = f".{self.precision}" if self.precision >= 0 else ""
        kind = "g" if self.shortest else "e" if self.scientific else "f" if is_inexact else "d"
        return f"%{self.fill}{width}{precision}{kind}"


@op(
    "string_tensor: string",
    "output: out_type",
    out_type=(dtypes.float32, dtypes.float64, *dtypes.INDEX),
    **OF_TEXT,
)
class StringToNumber(Op):
    out_type: DType = dtypes.float32

    def shape_rule(self, string_tensor: Spec) -> Shape:
        return string_tensor.shape

    def kernel(self, xp: Namespace, string_tensor: Array) -> Array:
        return map_elements(self._parse, self.out_type, string_tensor)

    def _parse(self, text: bytes) -> float:
        if (number := parse_number(text, self.out_type)) is not None:
            return number
        raise invalid(f"StringToNumberOp could not correctly convert string: {text.decode(errors='replace')}")


@op("inputs: N*string", "output: string", **OF_TEXT)
class StringJoin(Op):
    separator: str = ""

    def shape_rule(self, inputs: list[Spec]) -> Shape:
        shape = UNKNOWN
        for spec in inputs:
            shape = shape.merge(spec.shape) if spec.shape.rank else shape
        return SCALAR if all(spec.shape.rank == 0 for spec in inputs) else shape

    def kernel(self, xp: Namespace, inputs: list[Array]) -> Array:
        shapes = {array.shape for array in inputs if array.ndim}
        if len(shapes) > 1:
            raise invalid(f"Input shapes do not match: {' vs. '.join(str(Shape(shape)) for shape in shapes)}")
        separator = self.separator.encode()
        return map_elements(lambda *parts: separator.join(parts), dtypes.string, *np.broadcast_arrays(*inputs))


@op("inputs: *T", "output: string", **OF_TEXT)
class StringFormat(Op):
    template: str = "%s"
    placeholder: str = "%s"
    summarize: int = 3

    def shape_rule(self, inputs: list[Spec]) -> Shape:
        if (slots := self.template.count(self.placeholder)) != len(inputs):
            raise ValueError(f"{slots} placeholder(s) in template does not match {len(inputs)} tensor(s)")
        return SCALAR

    def kernel(self, xp: Namespace, inputs: list[Array]) -> Array:
        first, *rest = self.template.split(self.placeholder)
        filled = (as_block(value, self.summarize) + text for value, text in zip(inputs, rest))
        return np.array((first + "".join(filled)).encode(), object)

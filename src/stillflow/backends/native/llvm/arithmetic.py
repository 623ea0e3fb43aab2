"""The functions that statements name, on vectors, with NumPy's results for NaN and for integer division."""

from __future__ import annotations

from typing import Any

import numpy as np

from stillflow.backends.native.llvm.code import Code, Vector, element_type, splat

_PLAIN = {"add": "add", "subtract": "sub", "multiply": "mul"}
_BITWISE = {"bitwise_and": "and", "bitwise_or": "or"}
_ORDERS = {"less": "lt", "less_equal": "le", "greater": "gt", "greater_equal": "ge"}
_INTRINSICS = {"sqrt": "sqrt", "floor": "floor", "ceil": "ceil", "rint": "rint", "trunc": "trunc", "abs": "fabs"}


class Arithmetic:
    def __init__(self, code: Code) -> None:
        self.code = code

    def apply(self, function: str, x: Vector, *others: Any) -> Vector:
        """Operands after the first may be Python numbers."""
        like = next((each for each in others if isinstance(each, Vector)), x) if function == "where" else x
        rest = [each if isinstance(each, Vector) else splat(each, like) for each in others]
        if function == "copy":
            return x
        if function in _PLAIN:
            return self.binary("f" * x.is_float + _PLAIN[function], x, *rest)
        if function in _BITWISE:
            return self.binary(_BITWISE[function], x, *rest)
        if function in _ORDERS:
            return self.compare(("o" if x.is_float else "s" if _is_signed(x) else "u") + _ORDERS[function], x, *rest)
        if x.is_float and function in _INTRINSICS:
            return self.intrinsic(_INTRINSICS[function], x)
        if hasattr(self, f"_{function}"):
            return getattr(self, f"_{function}")(x, *rest)
        return self.from_c_library(function, x, *rest)

    def binary(self, instruction: str, x: Vector, y: Any) -> Vector:
        y = y if isinstance(y, Vector) else splat(y, x)
        return x._replace(name=self.code.let(f"{instruction} {x}, {y.name}"))

    def compare(self, test: str, x: Vector, y: Any) -> Vector:
        return self.binary(f"{'f' if x.is_float else 'i'}cmp {test}", x, y)._replace(element="i1")

    def intrinsic(self, name: str, x: Vector, *others: Vector) -> Vector:
        suffix = f"v{x.lanes}f{32 if x.element == 'float' else 64}"
        return x._replace(name=self.code.call(x.type, f"llvm.{name}.{suffix}", x, *others))

    def from_c_library(self, function: str, x: Vector, *others: Vector) -> Vector:
        name = function + "f" * (x.element == "float")
        result = "poison"
        for lane in range(x.lanes):
            scalars = [f"{x.element} {self.code.let(f'extractelement {each}, i32 {lane}')}" for each in (x, *others)]
            value = self.code.call(x.element, name, *scalars)
            result = self.code.let(f"insertelement {x.type} {result}, {x.element} {value}, i32 {lane}")
        return x._replace(name=result)

    def convert(self, instruction: str, x: Vector, element: str) -> Vector:
        return Vector(self.code.let(f"{instruction} {x} to <{x.lanes} x {element}>"), element, x.lanes)

    def cast(self, x: Vector, dtype: np.dtype[Any]) -> Vector:
        if dtype.kind == "b":
            return x if x.element == "i1" else self._not_equal(x, splat(0, x))
        return self._cast(x, element_type(dtype))._replace(is_signed=dtype.kind != "u")

    def _cast(self, x: Vector, element: str) -> Vector:
        if x.element == element:
            return x
        to_float = element in ("float", "double")
        if x.is_float and to_float:
            return self.convert("fpext" if element == "double" else "fptrunc", x, element)
        if x.is_float:
            whole = self.convert("fptosi", x, "i64" if element == "i64" else "i32")
            # A number that is out of range gives whatever the processor gives, as in C.
            return self._cast(whole._replace(name=self.code.let(f"freeze {whole}")), element)
        if to_float:
            return self.convert("sitofp" if _is_signed(x) else "uitofp", x, element)
        widening = "sext" if _is_signed(x) else "zext"
        return self.convert(widening if int(element[1:]) > int(x.element[1:]) else "trunc", x, element)

    def _where(self, condition: Vector, x: Vector, y: Vector) -> Vector:
        return x._replace(name=self.code.let(f"select {condition}, {x}, {y}"))

    def _equal(self, x: Vector, y: Vector) -> Vector:
        return self.compare("oeq" if x.is_float else "eq", x, y)

    def _not_equal(self, x: Vector, y: Vector) -> Vector:
        return self.compare("une" if x.is_float else "ne", x, y)

    def _invert(self, x: Vector) -> Vector:
        return self.binary("xor", x, -1)

    def _negative(self, x: Vector) -> Vector:
        return x._replace(name=self.code.let(f"fneg {x}")) if x.is_float else self.binary("sub", splat(0, x), x)

    def _abs(self, x: Vector) -> Vector:
        return self._where(self.apply("less", x, 0), self._negative(x), x)

    def _divide(self, x: Vector, y: Vector) -> Vector:
        return self.binary("fdiv", x, y)

    def _extreme(self, order: str, x: Vector, y: Vector, keeps_nan: bool) -> Vector:
        chosen = self._where(self.apply(order, y, x), y, x)  # x, if either is NaN
        suspect = y if keeps_nan else x
        if not x.is_float or suspect.name == splat(0, x).name:
            return chosen
        return self._where(self.compare("uno", suspect, suspect), y, chosen)

    def _maximum(self, x: Vector, y: Vector) -> Vector:
        return self._extreme("greater", x, y, keeps_nan=True)

    def _minimum(self, x: Vector, y: Vector) -> Vector:
        return self._extreme("less", x, y, keeps_nan=True)

    def _fmax(self, x: Vector, y: Vector) -> Vector:
        return self._extreme("greater", x, y, keeps_nan=False)

    def _fmin(self, x: Vector, y: Vector) -> Vector:
        return self._extreme("less", x, y, keeps_nan=False)

    def _safe_divisor(self, y: Vector) -> Vector:
        """The processor traps on a division by 0, which guards and idle lanes can reach, and on the least int / -1."""
        traps = self._equal(y, splat(0, y))
        if y.is_signed:
            traps = self.binary("or", traps, self._equal(y, splat(-1, y)))
        return self._where(traps, splat(1, y), y)

    def _fmod(self, x: Vector, y: Vector) -> Vector:
        if x.is_float:
            return self.from_c_library("fmod", x, y)
        return self.binary("srem" if x.is_signed else "urem", x, self._safe_divisor(y))

    def _rounds_the_other_way(self, rest: Vector, y: Vector) -> Vector:
        signs_differ = self.apply("less", self.binary("xor", rest, y), 0)
        return self.binary("and", self._not_equal(rest, splat(0, y)), signs_differ)

    def _remainder(self, x: Vector, y: Vector) -> Vector:
        rest = self._fmod(x, y)
        return self._where(self._rounds_the_other_way(rest, y), self.binary("add", rest, y), rest)

    def _floor_divide(self, x: Vector, y: Vector) -> Vector:
        quotient = self.binary("sdiv" if x.is_signed else "udiv", x, self._safe_divisor(y))
        if not x.is_signed:
            return quotient
        lower = self._where(self._rounds_the_other_way(self._fmod(x, y), y), self.binary("sub", quotient, 1), quotient)
        return self._where(self._equal(y, splat(-1, y)), self._negative(x), lower)


def _is_signed(x: Vector) -> bool:
    return x.is_signed and x.element != "i1"

"""`exp`, `log`, `tanh` and their kin on vectors, to within a few ulp. Rarer functions go to the C library.

Each brings its argument into a narrow range, where a short series is exact to rounding.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from stillflow.backends.native.llvm.arithmetic import Arithmetic
from stillflow.backends.native.llvm.code import Vector, splat

# Each is a part so short that its product with a small whole number is exact, and the rest.
_LN2 = 355 / 512, -2.1219444005469057e-4
_HALF_PI = 1686629713 / 2**30, 6.077100506506192e-11
_LARGEST_REDUCED_ANGLE = 1e6


class _Format(NamedTuple):
    integer: str
    mantissa: int  # bits
    bias: int
    exp_terms: int
    log_terms: int

    def bits(self, number: float) -> int:
        fraction, exponent = math.frexp(number)
        return ((exponent + self.bias - 2) << self.mantissa) + int(fraction * 2 ** (self.mantissa + 1))


_FORMATS = {"float": _Format("i32", 23, 127, 7, 4), "double": _Format("i64", 52, 1023, 13, 10)}
_VECTORIZED = {
    "float": ("exp", "expm1", "log", "log1p", "tanh", "erf", "sin", "cos", "pow"),
    "double": ("exp", "expm1", "log", "log1p", "tanh"),
}


@functools.cache
def _log_erfc_beyond_one() -> list[float]:
    """As a polynomial in `x - 2.5`, for x from 1 to 4. Past that, erf rounds to 1."""
    fit = np.polynomial.Chebyshev.interpolate(np.vectorize(lambda x: math.log(math.erfc(x + 2.5))), 10, [-1.5, 1.5])
    return list(map(float, fit.convert(kind=np.polynomial.Polynomial).coef))


class Elementary(Arithmetic):
    def from_c_library(self, function: str, x: Vector, *others: Vector) -> Vector:
        if function in _VECTORIZED[x.element]:
            return getattr(self, function)(x, *others)
        return super().from_c_library(function, x, *others)

    def fused(self, a: Vector, b: Any, c: Any) -> Vector:
        """`a * b + c`."""
        return self.intrinsic("fmuladd", a, *[each if isinstance(each, Vector) else splat(each, a) for each in (b, c)])

    def polynomial(self, x: Vector, factors: Sequence[float]) -> Vector:
        total = splat(factors[-1], x)
        for factor in factors[-2::-1]:
            total = self.fused(total, x, factor)
        return total

    def clamped(self, x: Vector, low: float | None, high: float) -> Vector:
        """NaN stays."""
        x = self.apply("where", self.apply("less", splat(high, x), x), high, x)
        return x if low is None else self.apply("where", self.apply("greater", splat(low, x), x), low, x)

    def reduced(self, x: Vector, period: tuple[float, float]) -> tuple[Vector, Vector]:
        """The nearest whole number of periods, as an integer, and what is left over."""
        form = _FORMATS[x.element]
        rounder = 1.5 * 2**form.mantissa  # Adding it leaves a whole number in the low bits.
        shifted = self.fused(x, 1 / sum(period), rounder)
        n = self.apply("subtract", shifted, rounder)
        count = self.binary("sub", self.convert("bitcast", shifted, form.integer), form.bits(rounder))
        return count, self.fused(n, -period[1], self.fused(n, -period[0], x))

    def split_exp(self, x: Vector) -> tuple[Vector, Vector]:
        """An integer n and a small q, for which `exp(x) = 2**n * (1 + q)`."""
        n, r = self.reduced(x, _LN2)
        tail = self.polynomial(r, [1 / math.factorial(power) for power in range(2, _FORMATS[x.element].exp_terms + 1)])
        return n, self.fused(self.apply("multiply", r, r), tail, r)

    def power_of_two(self, n: Vector, element: str) -> Vector:
        form = _FORMATS[element]
        return self.convert("bitcast", self.binary("add", self.binary("shl", n, form.mantissa), form.bits(1)), element)

    def exp(self, x: Vector) -> Vector:
        form = _FORMATS[x.element]
        n, q = self.split_exp(self.clamped(x, -0.7 * (form.bias + form.mantissa), 0.7 * (form.bias + 1)))
        half = self.binary("ashr", n, 1)  # In two steps, the scaling overflows and underflows when it should.
        first, second = (self.power_of_two(each, x.element) for each in (half, self.binary("sub", n, half)))
        return self.apply("multiply", self.fused(q, first, first), second)

    def moderate_expm1(self, x: Vector) -> Vector:
        n, q = self.split_exp(x)
        scale = self.power_of_two(n, x.element)
        return self.fused(q, scale, self.apply("subtract", scale, 1))

    def expm1(self, x: Vector) -> Vector:
        moderate = self.moderate_expm1(self.clamped(x, -40, 40))
        return self.apply("where", self.apply("greater", x, 40), self.exp(x), moderate)

    def tanh(self, x: Vector) -> Vector:
        size = self.clamped(self.apply("abs", x), None, 20)
        grown = self.moderate_expm1(self.apply("add", size, size))
        return self.intrinsic("copysign", self.apply("divide", grown, self.apply("add", grown, 2)), x)

    def log(self, x: Vector) -> Vector:
        """`x = 2**n * (1 + f)`, and `log(1 + f) = 2 atanh(s)` for `s = f / (2 + f)`. Subnormal numbers count as 0."""
        form = _FORMATS[x.element]
        bits = self.convert("bitcast", x, form.integer)
        n = self.binary("ashr", self.binary("sub", bits, form.bits(math.sqrt(0.5))), form.mantissa)
        near_one = self.convert("bitcast", self.binary("sub", bits, self.binary("shl", n, form.mantissa)), x.element)
        f = self.apply("subtract", near_one, 1)
        s = self.apply("divide", f, self.apply("add", f, 2))
        square = self.apply("multiply", s, s)
        tail = self.polynomial(square, [2 / (2 * term + 3) for term in range(form.log_terms)])
        small = self.fused(s, self.fused(square, tail, self.apply("negative", f)), f)
        exponent = self.cast(self.cast(n, np.dtype(np.int32)), np.dtype(x.element.replace("float", "float32")))
        result = self.fused(exponent, _LN2[0], self.fused(exponent, _LN2[1], small))
        result = self.apply("where", self.apply("less", x, math.inf), result, x)
        result = self.apply("where", self.apply("less", x, 2.0 ** (1 - form.bias)), -math.inf, result)
        return self.apply("where", self.apply("less", x, 0), math.nan, result)

    def log1p(self, x: Vector) -> Vector:
        total = self.apply("add", x, 1)
        lost = self.apply("divide", self.apply("subtract", x, self.apply("subtract", total, 1)), total)
        result = self.log(total)
        is_finite = self.apply("less", self.apply("abs", result), math.inf)
        return self.apply("where", is_finite, self.apply("add", result, lost), result)

    def erf(self, x: Vector) -> Vector:
        size = self.clamped(self.apply("abs", x), None, 4)
        series = [2 / math.sqrt(math.pi) * (-1) ** term / math.factorial(term) / (2 * term + 1) for term in range(11)]
        near = self.apply("multiply", size, self.polynomial(self.apply("multiply", size, size), series))
        far = self.moderate_expm1(self.polynomial(self.apply("subtract", size, 2.5), _log_erfc_beyond_one()))
        return self.intrinsic("copysign", self.apply("where", self.apply("less", size, 1), near, far), x)

    def sin(self, x: Vector) -> Vector:
        return self._sine("sin", x, quarter_turns=0)

    def cos(self, x: Vector) -> Vector:
        return self._sine("cos", x, quarter_turns=1)

    def _sine(self, name: str, x: Vector, quarter_turns: int) -> Vector:
        n, rest = self.reduced(self.convert("fpext", x, "double"), _HALF_PI)
        n, r = (
            self.binary("add", self.convert("trunc", n, "i32"), quarter_turns),
            self.convert("fptrunc", rest, "float"),
        )
        square = self.apply("multiply", r, r)
        even, odd = ([(-1) ** term / math.factorial(2 * term + first) for term in range(6 - first)] for first in (0, 1))
        sine = self.apply("multiply", r, self.polynomial(square, odd))
        is_odd, is_opposite = (self.apply("not_equal", self.binary("and", n, bit), 0) for bit in (1, 2))
        size = self.apply("where", is_odd, self.polynomial(square, even), sine)
        result = self.apply("where", is_opposite, self.apply("negative", size), size)
        return self._unless_unusual(self.apply("less", self.apply("abs", x), _LARGEST_REDUCED_ANGLE), result, name, x)

    def pow(self, x: Vector, y: Vector) -> Vector:
        """In float64, the logarithm's error does not show."""
        base, exponent = (self.convert("fpext", each, "double") for each in (x, y))
        scaled = self.apply("multiply", self.log(base), exponent)
        is_positive = self.apply("greater_equal", self.convert("bitcast", x, "i32"), 0)
        is_usual = self.binary("and", is_positive, self.apply("equal", scaled, scaled))
        return self._unless_unusual(is_usual, self.convert("fptrunc", self.exp(scaled), "float"), "pow", x, y)

    def _unless_unusual(self, is_usual: Vector, result: Vector, name: str, *operands: Vector) -> Vector:
        """The result, with the C library's in the lanes that are not usual."""
        code = self.code
        variable = code.variable(result.type)
        code.do(f"store {result}, ptr {variable}")
        lanes = code.let(f"bitcast {is_usual} to i{result.lanes}")
        with code.when(code.let(f"icmp ne i{result.lanes} {lanes}, -1")):
            careful = super().from_c_library(name, *operands)
            code.do(f"store {self.apply('where', is_usual, result, careful)}, ptr {variable}")
        return result._replace(name=code.let(f"load {result.type}, ptr {variable}"))

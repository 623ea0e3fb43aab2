"""`exp`, `log`, `tanh` and their kin on vectors of float32, to within a few ulp. float64 goes to the C library.

Each brings its argument into a narrow range, where a short Taylor series is exact to rounding.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from stillflow.backends.native.llvm.arithmetic import Arithmetic
from stillflow.backends.native.llvm.code import Vector, splat

_LN2_HIGH = 355 / 512  # so short that its product with an exponent is exact
_LN2_LOW = math.log(2) - _LN2_HIGH
_ROUNDER = 1.5 * 2**23  # Adding it leaves a whole number in the low bits.
_MANTISSA_BITS = 23
_BITS_OF_ONE = 127 << _MANTISSA_BITS
_BITS_OF_ROOT_HALF = 0x3F3504F3
_SERIES = ("exp", "expm1", "log", "log1p", "tanh")


class Elementary(Arithmetic):
    def from_c_library(self, function: str, x: Vector, *others: Vector) -> Vector:
        if x.element == "float" and function in _SERIES:
            return getattr(self, function)(x)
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

    def split_exp(self, x: Vector) -> tuple[Vector, Vector]:
        """An integer n and a small q, for which `exp(x) = 2**n * (1 + q)`."""
        shifted = self.fused(x, 1 / math.log(2), _ROUNDER)
        n = self.apply("subtract", shifted, _ROUNDER)
        r = self.fused(n, -_LN2_LOW, self.fused(n, -_LN2_HIGH, x))
        tail = self.polynomial(r, [1 / math.factorial(power) for power in range(2, 8)])
        bits = self.convert("bitcast", shifted, "i32")
        return self.binary("sub", bits, 0x4B400000), self.fused(self.apply("multiply", r, r), tail, r)

    def power_of_two(self, n: Vector) -> Vector:
        return self.convert("bitcast", self.binary("add", self.binary("shl", n, _MANTISSA_BITS), _BITS_OF_ONE), "float")

    def exp(self, x: Vector) -> Vector:
        n, q = self.split_exp(self.clamped(x, -104, 89))
        half = self.binary("ashr", n, 1)  # In two steps, the scaling overflows and underflows when it should.
        scale = self.power_of_two(half)
        return self.apply("multiply", self.fused(q, scale, scale), self.power_of_two(self.binary("sub", n, half)))

    def moderate_expm1(self, x: Vector) -> Vector:
        n, q = self.split_exp(x)
        scale = self.power_of_two(n)
        return self.fused(q, scale, self.apply("subtract", scale, 1))

    def expm1(self, x: Vector) -> Vector:
        moderate = self.moderate_expm1(self.clamped(x, -20, 20))
        return self.apply("where", self.apply("greater", x, 20), self.exp(x), moderate)

    def tanh(self, x: Vector) -> Vector:
        size = self.clamped(self.apply("abs", x), None, 10)
        grown = self.moderate_expm1(self.apply("add", size, size))
        return self.intrinsic("copysign", self.apply("divide", grown, self.apply("add", grown, 2)), x)

    def log(self, x: Vector) -> Vector:
        """`x = 2**n * (1 + f)`, and `log(1 + f) = 2 atanh(s)` for `s = f / (2 + f)`. Subnormal numbers count as 0."""
        bits = self.convert("bitcast", x, "i32")
        n = self.binary("ashr", self.binary("sub", bits, _BITS_OF_ROOT_HALF), _MANTISSA_BITS)
        near_one = self.convert("bitcast", self.binary("sub", bits, self.binary("shl", n, _MANTISSA_BITS)), "float")
        f = self.apply("subtract", near_one, 1)
        s = self.apply("divide", f, self.apply("add", f, 2))
        square = self.apply("multiply", s, s)
        excess = self.fused(square, self.polynomial(square, [2 / 3, 2 / 5, 2 / 7, 2 / 9]), self.apply("negative", f))
        exponent = self.convert("sitofp", n, "float")
        result = self.fused(exponent, _LN2_HIGH, self.fused(exponent, _LN2_LOW, self.fused(s, excess, f)))
        result = self.apply("where", self.apply("less", x, math.inf), result, x)
        result = self.apply("where", self.apply("less", x, 2.0**-126), -math.inf, result)
        return self.apply("where", self.apply("less", x, 0), math.nan, result)

    def log1p(self, x: Vector) -> Vector:
        total = self.apply("add", x, 1)
        lost = self.apply("divide", self.apply("subtract", x, self.apply("subtract", total, 1)), total)
        result = self.log(total)
        is_finite = self.apply("less", self.apply("abs", result), math.inf)
        return self.apply("where", is_finite, self.apply("add", result, lost), result)

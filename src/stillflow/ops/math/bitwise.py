"""Ops on the bits of integers."""

import numpy as np

from stillflow.graph.dtypes import INTEGERS
from stillflow.ops import Array, Namespace, op
from stillflow.ops.math.elementwise import Elementwise, binary, unary


@binary(T=INTEGERS)
class BitwiseAnd(Elementwise):
    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        return x & y


@binary(T=INTEGERS)
class BitwiseOr(Elementwise):
    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        return x | y


@binary(T=INTEGERS)
class BitwiseXor(Elementwise):
    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        return x ^ y


@unary(T=INTEGERS)
class Invert(Elementwise):
    def kernel(self, xp: Namespace, x: Array) -> Array:
        return ~x


class _Shift(Elementwise):
    def distance(self, xp: Namespace, y: Array) -> Array:
        """TensorFlow holds a shift within the width of the type."""
        return xp.minimum(xp.maximum(y, 0), 8 * self.T.size - 1)


@binary(T=INTEGERS)
class LeftShift(_Shift):
    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        return x << self.distance(xp, y)


@binary(T=INTEGERS)
class RightShift(_Shift):
    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        return x >> self.distance(xp, y)


@op("x: T", "y: uint8", T=INTEGERS, on="numpy", fresh=True)
class PopulationCount(Elementwise):
    def kernel(self, xp: Namespace, x: Array) -> Array:
        return np.bitwise_count(x.view(f"u{x.itemsize}"))  # Of a signed number, NumPy counts the magnitude's bits.

"""Functions with steps and kinks: rounding, signs, and the larger or smaller of two."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from stillflow.graph.conversion import constant
from stillflow.graph.dtypes import FLOATS, NUMERIC, REAL, float32, float64
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import unbroadcast, zeros_like
from stillflow.ops.math.elementwise import Binary, Elementwise, Unary, binary, unary


@unary(T=FLOATS, differentiable=False)
class Floor(Elementwise):
    function = "floor"


@unary(T=FLOATS, differentiable=False)
class Ceil(Elementwise):
    function = "ceil"


@unary(T=FLOATS, differentiable=False)
class Rint(Elementwise):
    function = "rint"


@unary(T=REAL, differentiable=False)
class Round(Elementwise):
    def kernel(self, xp: Namespace, x: Array) -> Array:
        return xp.copy(x) if self.T.is_integer else xp.rint(x)


@unary(T=REAL)
class Abs(Unary):
    function = "abs"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy * raw.Sign(x)


@unary(T=NUMERIC, on="any")
class Sign(Elementwise):
    def kernel(self, xp: Namespace, x: Array) -> Array:
        if not self.T.is_floating:
            return xp.sign(x)
        sign = xp.astype(x > 0, self.T.numpy)  # TensorFlow's sign of NaN is zero.
        sign -= xp.astype(x < 0, self.T.numpy)
        return sign

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return zeros_like(node.inputs[0])


def _route(to_first: Tensor, gradient: Tensor) -> tuple[Tensor, Tensor]:
    zero = constant(0, gradient.dtype)
    return raw.SelectV2(to_first, gradient, zero), raw.SelectV2(to_first, zero, gradient)


class _Extremum(Binary):
    """As in TensorFlow, the result is `x` wherever either input is NaN.

    A CPU keeps these on NumPy at any size, since PyTorch does not vectorise `fmax`.
    """

    skipping_nan: ClassVar[str]  # the twin of `function` that prefers a number to NaN

    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        return getattr(xp, self.function)(x, getattr(xp, self.skipping_nan)(x, y))

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Any] | None:
        x_is_number, y_is_number = (each is not None and not np.isnan(each).any() for each in constants)
        if y_is_number or self.T.is_integer:
            return getattr(xp, self.function)
        return getattr(xp, self.skipping_nan) if x_is_number else None


@binary(T=REAL, on="any")
class Maximum(_Extremum):
    function, skipping_nan = "maximum", "fmax"

    def chain(self, x: Tensor, y: Tensor, z: Tensor, dz: Tensor) -> tuple[Tensor, Tensor]:
        return _route(x >= y, dz)


@binary(T=REAL, on="any")
class Minimum(_Extremum):
    function, skipping_nan = "minimum", "fmin"

    def chain(self, x: Tensor, y: Tensor, z: Tensor, dz: Tensor) -> tuple[Tensor, Tensor]:
        return _route(x <= y, dz)


@op("t: T, clip_value_min: T, clip_value_max: T", "output: T", T=REAL, on="size", fresh=True)
class ClipByValue(Op):
    def shape_rule(self, t: Spec, clip_value_min: Spec, clip_value_max: Spec) -> Shape:
        return t.shape

    def kernel(self, xp: Namespace, t: Array, clip_value_min: Array, clip_value_max: Array) -> Array:
        if any(limit.ndim and limit.shape != t.shape for limit in (clip_value_min, clip_value_max)):
            raise invalid("clip_value_min and clip_value_max must be either of the same shape as input, or a scalar.")
        return xp.maximum(xp.minimum(t, clip_value_max), clip_value_min)

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        t, low, high = node.inputs
        capped, to_low = _route(raw.Minimum(t, high) >= low, dy)
        to_t, to_high = _route(t <= high, capped)
        return to_t, unbroadcast(to_low, low, t), unbroadcast(to_high, high, t)


@op("x1: T, x2: T", "output: T", T=(float32, float64), on="numpy", fresh=True)
class NextAfter(Binary):
    def kernel(self, xp: Namespace, x1: Array, x2: Array) -> Array:
        return np.nextafter(x1, x2)

    def chain(self, x: Tensor, y: Tensor, z: Tensor, dz: Tensor) -> tuple[Tensor, Tensor]:
        return dz, zeros_like(dz)

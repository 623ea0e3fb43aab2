"""Quotients and remainders."""

from collections.abc import Callable
from typing import Any

from stillflow.graph.dtypes import INEXACT, NUMERIC, REAL
from stillflow.ops import Array, Namespace, Operation, Tensor, invalid, raw
from stillflow.ops.gradient_helpers import conjugate, unbroadcast
from stillflow.ops.math.elementwise import Binary, Elementwise, binary, gradient_of_output, unary


class _Division(Elementwise):
    """Refuses to divide integers by zero. A subclass names a `function` of `xp`, or defines `divide`."""

    def divide(self, xp: Namespace, x: Array, y: Array) -> Array:
        return getattr(xp, self.function)(x, y)

    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        if self.T.is_integer and xp.size(x) and not y.all():
            raise invalid("Integer division by zero")
        return self.divide(xp, x, y)

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Any] | None:
        if self.T.is_integer and (constants[1] is None or not constants[1].all()):
            return None
        if type(self).divide is _Division.divide:
            return getattr(xp, self.function)
        return lambda x, y: self.divide(xp, x, y)


def truncating_divide(xp: Namespace, x: Array, y: Array) -> Array:
    """Divides integers as C does, towards zero."""
    return xp.floor_divide(x - xp.fmod(x, y), y)


@binary(T=INEXACT)
class RealDiv(_Division):
    function = "divide"

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor, Tensor]:
        x, y = node.inputs
        dx = dz / conjugate(y)
        return unbroadcast(dx, x, y), -unbroadcast(dx * conjugate(node.outputs[0]), y, x)


@binary(T=NUMERIC)
class Div(RealDiv):
    def divide(self, xp: Namespace, x: Array, y: Array) -> Array:
        return truncating_divide(xp, x, y) if self.T.is_integer else x / y


@binary(T=NUMERIC, differentiable=False)
class TruncateDiv(Div):
    """As in TensorFlow, only integers are truncated."""


@binary(T=REAL, differentiable=False)
class FloorDiv(_Division):
    def divide(self, xp: Namespace, x: Array, y: Array) -> Array:
        # Floats are rounded before they are floored, so 1 // 0.1 is 10 here and 9 in NumPy.
        return xp.floor_divide(x, y) if self.T.is_integer else xp.floor(x / y)


@binary(T=REAL)
class FloorMod(_Division, Binary):
    function = "remainder"

    def chain(self, x: Tensor, y: Tensor, z: Tensor, dz: Tensor) -> tuple[Tensor, Tensor]:
        return dz, dz * -raw.FloorDiv(x, y)


@binary(T=REAL)
class TruncateMod(_Division, Binary):
    function = "fmod"

    def chain(self, x: Tensor, y: Tensor, z: Tensor, dz: Tensor) -> tuple[Tensor, Tensor]:
        return dz, dz * raw.Rint((z - x) / y)


@binary(T=REAL)
class Mod(TruncateMod):
    pass


@binary(T=INEXACT)
class DivNoNan(Binary):
    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        return xp.where(y == 0, y, x / y)

    def chain(self, x: Tensor, y: Tensor, z: Tensor, dz: Tensor) -> tuple[Tensor, Tensor]:
        return raw.DivNoNan(dz, y), dz * raw.DivNoNan(-z, y)


@binary(T=INEXACT)
class Xdivy(Binary):
    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        return xp.where(x == 0, x, x / y)

    def chain(self, x: Tensor, y: Tensor, z: Tensor, dz: Tensor) -> tuple[Tensor, Tensor]:
        return dz * raw.Xdivy(raw.Cast(raw.NotEqual(x, 0), DstT=self.T), y), dz * raw.Xdivy(-z, y)


@unary(T=INEXACT)
class Reciprocal(Elementwise):
    def kernel(self, xp: Namespace, x: Array) -> Array:
        return 1 / x

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.ReciprocalGrad(node.outputs[0], dy)


@gradient_of_output(T=INEXACT)
class ReciprocalGrad(Elementwise):
    def kernel(self, xp: Namespace, y: Array, dy: Array) -> Array:
        square = xp.square(xp.conj(y) if self.T.is_complex else y)
        square *= -dy
        return xp.where(dy == 0, dy, square)

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor, Tensor]:
        y, dy = node.inputs
        return conjugate(dz * -2 * y) * dy, raw.ReciprocalGrad(conjugate(y), dz)


@unary(T=INEXACT)
class Inv(Reciprocal):
    pass


@gradient_of_output(T=INEXACT)
class InvGrad(ReciprocalGrad):
    pass

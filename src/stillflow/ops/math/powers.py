"""Powers, roots, exponentials and logarithms."""

from collections.abc import Callable
from typing import Any

from stillflow.graph.dtypes import INDEX, INEXACT, NUMERIC
from stillflow.ops import Array, Namespace, Operation, Tensor, invalid, raw
from stillflow.ops.gradient_helpers import conjugate
from stillflow.ops.math.elementwise import Binary, Elementwise, Unary, binary, gradient_of_output, unary


def _cube(xp: Namespace, x: Array) -> Array:
    result = x * x
    result *= x
    return result


# `pow` is many times slower than these. Each derivative lowers the exponent by one, hence 1 and 0.
_WHOLE_POWERS: dict[float, Callable[[Namespace, Array], Array]] = {
    0: lambda xp, x: xp.ones_like(x),
    1: lambda xp, x: xp.copy(x),
    2: lambda xp, x: x * x,
    3: _cube,
    4: lambda xp, x: xp.square(x * x),
}
_FLOAT_POWERS: dict[float, Callable[[Namespace, Array], Array]] = {
    **_WHOLE_POWERS,
    0.5: lambda xp, x: xp.sqrt(x),
    -0.5: lambda xp, x: xp.rsqrt(x),
    -1: lambda xp, x: 1 / x,
}


@binary(T=INEXACT + INDEX)
class Pow(Binary):
    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        if self.T.is_integer and xp.size(x) and (y < 0).any():
            raise invalid("Integers to negative integer powers are not allowed")
        return xp.power(x, y)

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Any] | None:
        exponent = constants[1]
        powers = _FLOAT_POWERS if self.T.is_floating else _WHOLE_POWERS
        if exponent is None or exponent.ndim or exponent.item() not in powers:
            return None
        power = powers[exponent.item()]
        return lambda x, _: power(xp, x)

    def chain(self, x: Tensor, y: Tensor, z: Tensor, dz: Tensor) -> tuple[Tensor, Tensor]:
        # The exponent gets no gradient from a base that has no logarithm.
        has_log = raw.NotEqual(x, 0) if self.T.is_complex else x > 0
        return dz * y * x ** (y - 1), dz * z * raw.Log(raw.SelectV2(has_log, x, 1))


@unary(T=NUMERIC)
class Square(Unary):
    function = "square"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy * (x * 2)


@unary(T=INEXACT)
class Sqrt(Elementwise):
    function = "sqrt"

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.SqrtGrad(node.outputs[0], dy)


@gradient_of_output(T=INEXACT)
class SqrtGrad(Elementwise):
    """Zero wherever `dy` is, even at a pole. Programs that mask a square root rely on that."""

    def kernel(self, xp: Namespace, y: Array, dy: Array) -> Array:
        quotient = dy / (xp.conj(y) if self.T.is_complex else y)
        quotient /= 2
        return xp.where(dy == 0, dy, quotient)

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor, Tensor]:
        scaled = dz / node.inputs[0]
        return -conjugate(scaled) * node.outputs[0], scaled * 0.5


@unary(T=INEXACT)
class Rsqrt(Elementwise):
    function = "rsqrt"

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.RsqrtGrad(node.outputs[0], dy)


@gradient_of_output(T=INEXACT)
class RsqrtGrad(Elementwise):
    def kernel(self, xp: Namespace, y: Array, dy: Array) -> Array:
        y = xp.conj(y) if self.T.is_complex else y
        product = dy * y
        product *= y * y
        product /= -2
        return xp.where(dy == 0, dy, product)

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor, Tensor]:
        y, dy = node.inputs
        return conjugate(dz * -1.5 * raw.Square(y)) * dy, raw.RsqrtGrad(conjugate(y), dz)


@unary(T=INEXACT)
class Exp(Unary):
    function = "exp"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy * y


@unary(T=INEXACT)
class Expm1(Unary):
    function = "expm1"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy * raw.Exp(x)


@unary(T=INEXACT)
class Log(Unary):
    function = "log"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy / x


@unary(T=INEXACT)
class Log1p(Unary):
    function = "log1p"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy / (x + 1)


@binary(T=INEXACT)
class Xlogy(Binary):
    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        return xp.where(x == 0, x, x * xp.log(y))

    def chain(self, x: Tensor, y: Tensor, z: Tensor, dz: Tensor) -> tuple[Tensor, Tensor]:
        return dz * raw.Xlogy(raw.Cast(raw.NotEqual(x, 0), DstT=self.T), y), dz * raw.Xdivy(x, y)

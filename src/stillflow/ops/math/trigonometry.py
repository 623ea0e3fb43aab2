"""Circular and hyperbolic functions, and the sigmoid, which is a shifted tanh."""

from stillflow.graph.dtypes import FLOATS, INEXACT
from stillflow.ops import Array, Namespace, Operation, Tensor, op, raw
from stillflow.ops.gradient_helpers import conjugate
from stillflow.ops.math.elementwise import Binary, Elementwise, Unary, gradient_of_output, unary


@unary(T=INEXACT)
class Sin(Unary):
    function = "sin"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy * raw.Cos(x)


@unary(T=INEXACT)
class Cos(Unary):
    function = "cos"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return -dy * raw.Sin(x)


@unary(T=INEXACT)
class Tan(Unary):
    function = "tan"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy * (1 + raw.Square(y))


@unary(T=INEXACT)
class Asin(Unary):
    function = "asin"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy * raw.Rsqrt(1 - raw.Square(x))


@unary(T=INEXACT)
class Acos(Unary):
    function = "acos"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return -dy * raw.Rsqrt(1 - raw.Square(x))


@unary(T=INEXACT)
class Atan(Unary):
    function = "atan"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy / (1 + raw.Square(x))


@op("y: T, x: T", "z: T", T=FLOATS, on="size", fresh=True)
class Atan2(Binary):
    function = "atan2"

    def chain(self, rise: Tensor, run: Tensor, z: Tensor, dz: Tensor) -> tuple[Tensor, Tensor]:
        scaled = dz / (raw.Square(rise) + raw.Square(run))
        return scaled * run, -scaled * rise


@unary(T=INEXACT)
class Sinh(Unary):
    function = "sinh"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy * raw.Cosh(x)


@unary(T=INEXACT)
class Cosh(Unary):
    function = "cosh"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy * raw.Sinh(x)


@unary(T=INEXACT)
class Asinh(Unary):
    function = "asinh"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy / raw.Cosh(y)


@unary(T=INEXACT)
class Acosh(Unary):
    function = "acosh"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy / raw.Sinh(y)


@unary(T=INEXACT)
class Atanh(Unary):
    function = "atanh"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy / (1 - raw.Square(x))


@unary(T=INEXACT)
class Tanh(Unary):
    function = "tanh"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return raw.TanhGrad(y, dy)


@gradient_of_output(T=INEXACT)
class TanhGrad(Elementwise):
    def kernel(self, xp: Namespace, y: Array, dy: Array) -> Array:
        slope = 1 - y * y
        slope *= dy
        return slope

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor, Tensor]:
        y, dy = map(conjugate, node.inputs)
        return dz * -2 * dy * y, raw.TanhGrad(y, dz)


@unary(T=INEXACT)
class Sigmoid(Unary):
    function = "sigmoid"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return raw.SigmoidGrad(y, dy)


@gradient_of_output(T=INEXACT)
class SigmoidGrad(Elementwise):
    def kernel(self, xp: Namespace, y: Array, dy: Array) -> Array:
        slope = 1 - y
        slope *= y
        slope *= dy
        return slope

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor, Tensor]:
        y, dy = map(conjugate, node.inputs)
        return dz * dy * (1 - 2 * y), raw.SigmoidGrad(y, dz)

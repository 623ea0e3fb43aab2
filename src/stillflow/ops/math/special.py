"""Special functions: the error, gamma, beta, zeta and Bessel families."""

import functools
import math
from typing import Any

import numpy as np

from stillflow.graph.dtypes import FLOATS, float32, float64
from stillflow.ops import SCALAR, UNKNOWN, Array, Namespace, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import unbroadcast
from stillflow.ops.math.elementwise import Binary, Elementwise, Unary, unary

_on_scipy = functools.partial(op, T=(float32, float64), on="numpy", fresh=True)


class _OnSciPy(Elementwise):
    """Computes in float64. A subclass names a `function` of `scipy.special`, or defines `compute`."""

    def compute(self, special: Any, *inputs: Array) -> Array:
        return getattr(special, self.function)(*inputs)

    def kernel(self, xp: Namespace, *inputs: Array) -> Array:
        import scipy.special

        return self.compute(scipy.special, *(x.astype(np.float64) for x in inputs)).astype(self.T.numpy)


@unary(T=FLOATS)
class Erf(Unary):
    function = "erf"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy * (2 / math.sqrt(math.pi)) * raw.Exp(-raw.Square(x))


@unary(T=FLOATS)
class Erfc(Erf):
    function = "erfc"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return super().chain(x, y, -dy)


@unary(T=FLOATS)
class Lgamma(Unary):
    function = "lgamma"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy * raw.Digamma(x)


@unary(T=FLOATS)
class Digamma(Unary):
    def kernel(self, xp: Namespace, x: Array) -> Array:
        is_pole = (x <= 0) & (x == xp.floor(x))
        return xp.where(is_pole, xp.full((), math.inf, self.T.numpy), xp.digamma(x))

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy * raw.Polygamma(np.ones((), self.T.numpy), x)


@_on_scipy("a: T, x: T", "z: T", T=FLOATS)
class Polygamma(_OnSciPy, Binary):
    def compute(self, special: Any, a: Array, x: Array) -> Array:
        return np.where((a >= 0) & (a == np.floor(a)), special.polygamma(a, x), np.nan)

    def chain(self, a: Tensor, x: Tensor, z: Tensor, dz: Tensor) -> tuple[None, Tensor]:
        return None, dz * raw.Polygamma(a + 1, x)


@_on_scipy("x: T, q: T", "z: T")
class Zeta(_OnSciPy, Binary):
    function = "zeta"

    def chain(self, x: Tensor, q: Tensor, z: Tensor, dz: Tensor) -> tuple[None, Tensor]:
        return None, dz * -x * raw.Zeta(x + 1, q)


@_on_scipy("a: T, x: T", "z: T")
class Igamma(_OnSciPy, Binary):
    function = "gammainc"

    def compute(self, special: Any, a: Array, x: Array) -> Array:
        return np.where(a > 0, super().compute(special, a, x), np.nan)

    def chain(self, a: Tensor, x: Tensor, z: Tensor, dz: Tensor) -> tuple[Tensor, Tensor]:
        density = raw.Exp(raw.Xlogy(a - 1, x) - x - raw.Lgamma(a))
        return dz * raw.IgammaGradA(a, x), dz * density


@_on_scipy("a: T, x: T", "z: T")
class Igammac(Igamma):
    function = "gammaincc"

    def chain(self, a: Tensor, x: Tensor, z: Tensor, dz: Tensor) -> tuple[Tensor, Tensor]:
        return super().chain(a, x, z, -dz)


@_on_scipy("a: T, x: T", "z: T")
class IgammaGradA(_OnSciPy):
    """The derivative of Igamma by `a`, which has no closed form. A five-point difference gives about ten digits."""

    def compute(self, special: Any, a: Array, x: Array) -> Array:
        step = 1e-4 * np.minimum(a, np.sqrt(a))

        def change(steps: int) -> Array:
            # Of Igamma and its complement, the smaller keeps its digits.
            above, below = a + steps * step, a - steps * step
            lower = special.gammainc(above, x) - special.gammainc(below, x)
            return np.where(lower_is_small, lower, special.gammaincc(below, x) - special.gammaincc(above, x))

        lower_is_small = special.gammainc(a, x) < 0.5
        return (8 * change(1) - change(2)) / (12 * step)


@_on_scipy("a: T, b: T, x: T", "z: T")
class Betainc(_OnSciPy):
    """Its inputs are scalars, or else all of one shape."""

    def shape_rule(self, *inputs: Spec) -> Shape:
        shapes = [each.shape for each in inputs if each.shape.rank != 0]
        return functools.reduce(Shape.merge, shapes, UNKNOWN) if shapes else SCALAR

    def compute(self, special: Any, a: Array, b: Array, x: Array) -> Array:
        if len({each.shape for each in (a, b, x) if each.ndim}) > 1:
            raise invalid(f"Shapes of a, b and x are inconsistent: {list(a.shape)}, {list(b.shape)}, {list(x.shape)}")
        return special.betainc(a, b, x)

    def grad(self, node: Operation, dz: Tensor) -> tuple[None, None, Tensor]:
        a, b, x = node.inputs
        log_beta = raw.Lgamma(a) + raw.Lgamma(b) - raw.Lgamma(a + b)
        density = raw.Exp(raw.Xlogy(a - 1, x) + raw.Xlogy(b - 1, 1 - x) - log_beta)
        return None, None, unbroadcast(dz * density, x, node.outputs[0])


@_on_scipy("x: T", "y: T", T=FLOATS)
class BesselI0e(_OnSciPy, Unary):
    function = "i0e"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        return dy * (raw.BesselI1e(x) - raw.Sign(x) * y)


@_on_scipy("x: T", "y: T", T=FLOATS)
class BesselI1e(_OnSciPy, Unary):
    function = "i1e"

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        is_apart = raw.NotEqual(x, 0)
        ratio = raw.SelectV2(is_apart, y / raw.SelectV2(is_apart, x, 1), 0.5)  # y / x tends to a half at zero.
        return dy * (raw.BesselI0e(x) - raw.Sign(x) * y - ratio)


@_on_scipy("x: T", "y: T")
class Ndtri(_OnSciPy):
    """The standard normal's quantile. TensorFlow 1 spells it out as polynomials, and 2 has this op."""

    function = "ndtri"

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return dy * math.sqrt(2 * math.pi) * raw.Exp(0.5 * raw.Square(node.outputs[0]))

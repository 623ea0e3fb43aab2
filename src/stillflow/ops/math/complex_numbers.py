"""Between complex numbers and their parts."""

import functools

import numpy as np

from stillflow.graph.dtypes import COMPLEX, complex64, float32, float64
from stillflow.ops import Array, DType, Namespace, Operation, Shape, Spec, Tensor, op, raw
from stillflow.ops.gradient_helpers import unbroadcast
from stillflow.ops.math.elementwise import Elementwise

_PARTS = (float32, float64)
_part = functools.partial(op, T=COMPLEX, Tout=_PARTS)


def _check_precision(whole: DType, part: DType) -> None:
    if whole.real_dtype is not part:
        raise ValueError(f"The parts of {whole.name} are {whole.real_dtype.name}, not {part.name}")


@op("real: T, imag: T", "out: Tout", T=_PARTS, Tout=COMPLEX, on="numpy", fresh=True)
class Complex(Elementwise):
    Tout: DType = complex64

    def shape_rule(self, *inputs: Spec) -> Shape:
        _check_precision(self.Tout, self.T)
        return super().shape_rule(*inputs)

    def kernel(self, xp: Namespace, real: Array, imag: Array) -> Array:
        # `real + 1j * imag` would turn an infinite `imag` into a NaN real part.
        out = np.empty(np.broadcast_shapes(real.shape, imag.shape), self.Tout.numpy)
        out.real, out.imag = real, imag
        return out

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor, Tensor]:
        real, imag = node.inputs
        return unbroadcast(raw.Real(dz, Tout=self.T), real, imag), unbroadcast(raw.Imag(dz, Tout=self.T), imag, real)


@op("input: T", "output: T", T=COMPLEX, fresh=True)
class Conj(Elementwise):
    function = "conj"

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.Conj(dy)


class _RealValued(Elementwise):
    Tout: DType = float32

    def shape_rule(self, *inputs: Spec) -> Shape:
        _check_precision(self.T, self.Tout)
        return super().shape_rule(*inputs)

    def whole(self, real: Tensor | None = None, imag: Tensor | None = None) -> Tensor:
        parts = (np.zeros((), self.Tout.numpy) if part is None else part for part in (real, imag))
        return raw.Complex(*parts, Tout=self.T)


@_part("input: T", "output: Tout")
class Real(_RealValued):
    function = "real"

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return self.whole(real=dy)


@_part("input: T", "output: Tout")
class Imag(_RealValued):
    function = "imag"

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return self.whole(imag=dy)


@_part("input: T", "output: Tout", fresh=True)
class Angle(_RealValued):
    def kernel(self, xp: Namespace, input: Array) -> Array:
        return xp.atan2(xp.imag(input), xp.real(input))

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return self.whole(imag=dy) / raw.Conj(node.inputs[0])


@_part("x: T", "y: Tout", fresh=True)
class ComplexAbs(_RealValued):
    function = "abs"

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return self.whole(real=raw.DivNoNan(dy, node.outputs[0])) * node.inputs[0]

"""Circular convolutions over one, two or three axes, given by their spectrum."""

from typing import Any, ClassVar

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.joining import concat
from stillflow.api.array.shapes import matrix_transpose
from stillflow.api.assertions.values import assert_less, assert_positive
from stillflow.api.linear_operators.base import Hint, LinearOperator, oriented, settled
from stillflow.api.math.complex_numbers import conj, imag, real
from stillflow.api.math.reductions import reduce_prod, reduce_sum
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Operation, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


class LinearOperatorCirculant(LinearOperator):
    block_depth: ClassVar[int] = 1

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        name: str | None = None,
    ) -> None:
        self.spectrum = spectrum = convert_to_tensor(spectrum, name="spectrum")
        spectrum.shape.with_rank_at_least(self.block_depth)
        if not spectrum.dtype.is_complex:
            is_self_adjoint = settled(is_self_adjoint, True, "A real spectrum always gives a self-adjoint operator.")
        is_square = settled(is_square, True, "A circulant operator is always square.")
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(input_output_dtype, [spectrum], *hints, name)
        is_double = dtypes.float64 in (spectrum.dtype.real_dtype.base_dtype, self.dtype.real_dtype)
        self._eigenvalues = cast(spectrum, dtypes.complex128 if is_double else dtypes.complex64)
        self._block_axes = list(range(-self.block_depth, 0))

    @property
    def block_shape(self) -> TensorShape:
        return self.spectrum.shape[-self.block_depth :]

    def block_shape_tensor(self) -> Tensor:
        return shape_of(self.spectrum)[-self.block_depth :]

    def _shape(self) -> TensorShape:
        return self.spectrum.shape[: -self.block_depth].concatenate([self.block_shape.num_elements()] * 2)

    def _shape_tensor(self) -> Tensor:
        size = reduce_prod(self.block_shape_tensor())
        return concat([shape_of(self.spectrum)[: -self.block_depth], [size, size]], 0)

    def _transform(self, kind: str, x: Tensor) -> Tensor:
        return getattr(raw, kind if self.block_depth == 1 else f"{kind}{self.block_depth}D")(x)

    def convolution_kernel(self, name: str = "convolution_kernel") -> Tensor:
        with self._name_scope(name):
            return cast(self._transform("IFFT", self._eigenvalues), self.dtype)

    def _filtered(self, x: Tensor, gains: Tensor) -> Tensor:
        """Multiplies the spectrum of each column."""
        columns = cast(matrix_transpose(x), gains.dtype)
        blocks = raw.Reshape(columns, concat([shape_of(columns)[:-1], self.block_shape_tensor()], 0))
        blocks = self._transform("IFFT", self._transform("FFT", blocks) * raw.ExpandDims(gains, -self.block_depth - 1))
        columns = raw.Reshape(blocks, concat([shape_of(blocks)[: -self.block_depth], shape_of(columns)[-1:]], 0))
        result = cast(matrix_transpose(columns), self.dtype)
        result.set_shape(x.static_shape[:-2].broadcast(gains.static_shape[: -self.block_depth]) + x.static_shape[-2:])
        return result

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._filtered(oriented(x, adjoint_arg), conj(self._eigenvalues) if adjoint else self._eigenvalues)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        inverses = raw.Reciprocal(self._eigenvalues)
        return self._filtered(oriented(rhs, adjoint_arg), conj(inverses) if adjoint else inverses)

    def _determinant(self) -> Tensor:
        return cast(reduce_prod(self._eigenvalues, self._block_axes), self.dtype)

    def _log_abs_determinant(self) -> Tensor:
        return cast(reduce_sum(raw.Log(abs(self._eigenvalues)), self._block_axes), self.dtype)

    def _trace(self) -> Tensor:
        return cast(reduce_sum(self._eigenvalues, self._block_axes), self.dtype)

    def _assert_non_singular(self) -> Operation:
        return assert_positive(abs(self._eigenvalues), message="Singular operator:  Spectrum contained zero values.")

    def _assert_positive_definite(self) -> Operation:
        return assert_positive(real(self._eigenvalues), message="Not positive definite:  Real part of spectrum.")

    def assert_hermitian_spectrum(self, name: str = "assert_hermitian_spectrum") -> Operation:
        """Such a spectrum is that of a real kernel."""
        with self._name_scope(name):
            stray = abs(imag(self._transform("IFFT", self._eigenvalues)))
            noise = cast(self.domain_dimension_tensor(), stray.dtype) * np.finfo(stray.dtype.numpy).eps
            return assert_less(stray, noise, message="Spectrum was not Hermitian")


class LinearOperatorCirculant2D(LinearOperatorCirculant):
    block_depth = 2


class LinearOperatorCirculant3D(LinearOperatorCirculant):
    block_depth = 3

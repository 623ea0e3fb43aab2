"""Cholesky, LU, QR, eigenvalue and singular value decompositions."""

from typing import Any

import numpy as np

from stillflow.graph.dtypes import INDEX, int32
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.shapes import Dim
from stillflow.ops import Array, DType, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import zeros_for_missing
from stillflow.ops.linalg import elimination
from stillflow.ops.linalg.matrices import (
    LAPACK,
    adjoint,
    adjoint_array,
    failing_as,
    lower_half,
    matrices,
    matrix_shape,
    product,
    square_matrices,
    square_shape,
)

_NOT_COMPUTED = Shape([0])


def _smaller(rows: Dim, columns: Dim) -> Dim:
    return None if rows is None or columns is None else min(rows, columns)


def _is_square(x: Tensor) -> bool:
    return x.static_shape[-1] is not None and x.static_shape[-1] == x.static_shape[-2]


def _typed(like: Array, *arrays: Array) -> list[Array]:
    return [array.astype(like.dtype, copy=False) for array in arrays]


@op("input: T", "output: T", **LAPACK)
class Cholesky(Op):
    def shape_rule(self, input: Spec) -> Shape:
        batch, size = square_shape(input)
        return batch + Shape([size, size])

    def kernel(self, xp: Namespace, input: Array) -> Array:
        with failing_as("Cholesky decomposition was not successful. The input might not be valid."):
            return np.linalg.cholesky(square_matrices(input)).astype(input.dtype, copy=False)

    def native_kernel(self, xp: Namespace, input: Array) -> Array:
        return elimination.cholesky(xp, input)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        factor = node.outputs[0]
        half = raw.MatrixTriangularSolve(factor, lower_half(product(factor, dy, adjoint_a=True)), adjoint=True)
        whole = raw.MatrixTriangularSolve(factor, adjoint(half), adjoint=True)
        return 0.5 * (whole + adjoint(whole))


@op("input: T", "lu: T, p: output_idx_type", output_idx_type=INDEX, **LAPACK)
class Lu(Op):
    output_idx_type: DType = int32

    def shape_rule(self, input: Spec) -> list[Shape]:
        batch, size = square_shape(input)
        return [batch + Shape([size, size]), batch + Shape([size])]

    def kernel(self, xp: Namespace, input: Array) -> list[Array]:
        from scipy.linalg import lu

        if not square_matrices(input).size:
            return [input, np.empty(input.shape[:-1], self.output_idx_type.numpy)]
        places, lower, upper = lu(matrices(input), check_finite=False, p_indices=True)
        if not upper.diagonal(0, -2, -1).all():
            raise invalid("Input is not invertible.")
        return [(np.tril(lower, -1) + upper).astype(input.dtype), places.argsort().astype(self.output_idx_type.numpy)]


@op("input: T", "q: T, r: T", **LAPACK)
class Qr(Op):
    full_matrices: bool = False

    def shape_rule(self, input: Spec) -> list[Shape]:
        batch, rows, columns = matrix_shape(input)
        inner = rows if self.full_matrices else _smaller(rows, columns)
        return [batch + Shape([rows, inner]), batch + Shape([inner, columns])]

    def kernel(self, xp: Namespace, input: Array) -> list[Array]:
        return _typed(input, *np.linalg.qr(matrices(input), "complete" if self.full_matrices else "reduced"))

    def grad(self, node: Operation, *gradients: Tensor) -> Tensor:
        q, r = node.outputs
        if self.T.is_complex or not r.static_shape[-2:-1].is_compatible_with(r.static_shape[-1:]):
            raise NotImplementedError("Qr has a gradient only for real matrices whose factor r is square")
        dq, dr = zeros_for_missing(node.outputs, gradients)
        half = lower_half(product(r, dr, adjoint_b=True) - product(dq, q, adjoint_a=True))
        return adjoint(raw.MatrixTriangularSolve(r, adjoint(dq + product(q, half + adjoint(half))), lower=False))


def _inverse_gaps(values: Tensor) -> Tensor:
    """The matrix of 1 / (values[j] - values[i]), with zeros on its diagonal."""
    gaps = raw.ExpandDims(values, -2) - raw.ExpandDims(values, -1)
    return raw.MatrixSetDiag(raw.Reciprocal(raw.MatrixSetDiag(gaps, raw.OnesLike(values))), raw.ZerosLike(values))


@op("input: T", "e: T, v: T", **LAPACK)
class SelfAdjointEigV2(Op):
    """Reads the lower triangle. The signs of the vectors are LAPACK's, and may not be TensorFlow's."""

    compute_v: bool = True

    def shape_rule(self, input: Spec) -> list[Shape]:
        batch, size = square_shape(input)
        return [batch + Shape([size]), batch + Shape([size, size]) if self.compute_v else _NOT_COMPUTED]

    def kernel(self, xp: Namespace, input: Array) -> list[Array]:
        matrix = square_matrices(input)
        with failing_as("Self-adjoint eigen decomposition was not successful. The input might not be valid."):
            if np.isnan(np.tril(matrix)).any():
                raise np.linalg.LinAlgError
            return _typed(
                input, *(np.linalg.eigh(matrix) if self.compute_v else (np.linalg.eigvalsh(matrix), np.empty(0)))
            )

    def grad(self, node: Operation, de: Any, dv: Any) -> Tensor:
        e, v = node.outputs if self.compute_v else raw.SelfAdjointEigV2(node.inputs[0])
        middle = raw.MatrixDiag(raw.ZerosLike(e) if de is None else de)
        if self.compute_v and dv is not None:
            middle += _inverse_gaps(e) * product(v, dv, adjoint_a=True)
        whole = product(v, product(middle, v, adjoint_b=True))
        return lower_half(whole + adjoint(whole))


@op("input: T", "s: T, u: T, v: T", **LAPACK)
class Svd(Op):
    """The signs of the vectors are LAPACK's, and may not be TensorFlow's."""

    compute_uv: bool = True
    full_matrices: bool = False

    def shape_rule(self, input: Spec) -> list[Shape]:
        batch, rows, columns = matrix_shape(input)
        count = _smaller(rows, columns)
        vectors = [batch + Shape([size, size if self.full_matrices else count]) for size in (rows, columns)]
        return [batch + Shape([count]), *(vectors if self.compute_uv else [_NOT_COMPUTED] * 2)]

    def kernel(self, xp: Namespace, input: Array) -> list[Array]:
        # LAPACK refuses what is not finite, or never returns. TensorFlow gives NaN.
        finite = np.isfinite(matrices(input)).all((-2, -1), keepdims=True)
        matrix = np.where(finite, matrices(input), 0)
        if self.compute_uv:
            u, s, flipped = np.linalg.svd(matrix, self.full_matrices)
            u, v = np.where(finite, u, np.nan), np.where(finite, adjoint_array(flipped), np.nan)
        else:
            s, u, v = np.linalg.svd(matrix, compute_uv=False), np.empty(0), np.empty(0)
        return _typed(input, np.where(finite[..., 0], s, np.nan), u, v)

    def grad(self, node: Operation, ds: Any, du: Any, dv: Any) -> Tensor:
        x = node.inputs[0]
        s, u, v = node.outputs if self.compute_uv and not self.full_matrices else raw.Svd(x)
        dx = product(u * raw.ExpandDims(raw.ZerosLike(s) if ds is None else ds, -2), v, adjoint_b=True)
        if not self.compute_uv or (du is None and dv is None):
            return dx
        if self.T.is_complex:
            raise NotImplementedError("The singular vectors of complex matrices have no gradient")
        if self.full_matrices and not _is_square(x):
            raise NotInStillflowError("the gradient of singular vectors with full_matrices=True, unless square")
        if du is not None:
            dx += product(_through_vectors(s, u, du), v, adjoint_b=True)
        if dv is not None:
            dx += product(u, _through_vectors(s, v, dv), adjoint_b=True)
        return dx


def _through_vectors(s: Tensor, u: Tensor, du: Tensor) -> Tensor:
    """What one set of singular vectors adds to the gradient, before the product with the other set."""
    within, row = product(u, du, adjoint_a=True), raw.ExpandDims(s, -2)
    turning = product(u, _inverse_gaps(s * s) * (within - adjoint(within)) * row)
    return turning if _is_square(u) else turning + (du - product(u, within)) / row

"""Inverses, determinants and linear systems."""

import numpy as np

from stillflow.graph.dtypes import float64
from stillflow.graph.shapes import merge_dims
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import conjugate, zeros_for_missing
from stillflow.ops.linalg import elimination
from stillflow.ops.linalg.matrices import (
    LAPACK,
    adjoint,
    adjoint_array,
    failing_as,
    matrices,
    matrix_shape,
    per_matrix,
    product,
    square_matrices,
    square_shape,
)

_SINGULAR = "Input matrix is not invertible."
_SMALL = 24  # up to this size, one general solve of a whole batch beats a triangular one for each matrix


def _without_nan(matrix: Array) -> Array:
    """TensorFlow takes a pivot that is NaN for a singular matrix."""
    if np.isnan(matrix).any():
        raise np.linalg.LinAlgError
    return matrix


@op("input: T", "output: T", **LAPACK)
class MatrixInverse(Op):
    adjoint: bool = False

    def shape_rule(self, input: Spec) -> Shape:
        batch, size = square_shape(input)
        return batch + Shape([size, size])

    def kernel(self, xp: Namespace, input: Array) -> Array:
        matrix = square_matrices(input)
        with failing_as("Input is not invertible."):
            inverse = np.linalg.inv(_without_nan(adjoint_array(matrix) if self.adjoint else matrix))
        return inverse.astype(input.dtype, copy=False)

    def native_kernel(self, xp: Namespace, input: Array) -> Array:
        return elimination.invert(xp, input.swapaxes(-1, -2) if self.adjoint else input)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        inverse, flip = node.outputs[0], not self.adjoint
        return -product(inverse, product(dy, inverse, self.adjoint, flip), flip)


@op("input: T", "output: T", **LAPACK)
class MatrixDeterminant(Op):
    def shape_rule(self, input: Spec) -> Shape:
        return square_shape(input)[0]

    def kernel(self, xp: Namespace, input: Array) -> Array:
        return np.linalg.det(square_matrices(input)).astype(input.dtype, copy=False)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return per_matrix(dy * conjugate(node.outputs[0])) * raw.MatrixInverse(node.inputs[0], adjoint=True)


@op("input: T", "sign: T, log_abs_determinant: T", **LAPACK)
class LogMatrixDeterminant(Op):
    def shape_rule(self, input: Spec) -> list[Shape]:
        return [square_shape(input)[0]] * 2

    def kernel(self, xp: Namespace, input: Array) -> list[Array]:
        return [part.astype(input.dtype, copy=False) for part in np.linalg.slogdet(square_matrices(input))]

    def grad(self, node: Operation, *gradients: Tensor) -> Tensor:
        dsign, dlog = zeros_for_missing(node.outputs, gradients)
        if self.T.is_complex:
            # The logarithm follows the real part of log(det), and the sign turns with its imaginary part.
            turn = raw.Conj(node.outputs[0]) * dsign
            dlog = 0.5 * (dlog + raw.Conj(dlog) + turn - raw.Conj(turn))
        return per_matrix(dlog) * raw.MatrixInverse(node.inputs[0], adjoint=True)


def _solution_shape(matrix: Spec, rhs: Spec) -> Shape:
    (batch, rows, unknowns), (rhs_batch, rhs_rows, columns) = matrix_shape(matrix), matrix_shape(rhs)
    merge_dims(rows, rhs_rows)
    return batch.merge(rhs_batch) + Shape([unknowns, columns])


def _right_side(matrix: Array, rhs: Array) -> Array:
    if matrix.shape[:-1] != rhs.shape[:-1]:
        raise invalid(f"Input matrix and right-hand side are incompatible: {list(matrix.shape)} and {list(rhs.shape)}")
    return matrices(rhs)


@op("matrix: T, rhs: T", "output: T", **LAPACK)
class MatrixSolve(Op):
    adjoint: bool = False

    def shape_rule(self, matrix: Spec, rhs: Spec) -> Shape:
        return _solution_shape(matrix, rhs).with_dim(-2, merge_dims(square_shape(matrix)[1], rhs.shape[-2]))

    def kernel(self, xp: Namespace, matrix: Array, rhs: Array) -> Array:
        a, b = square_matrices(matrix), _right_side(matrix, rhs)
        if not b.size:
            return rhs
        with failing_as(_SINGULAR):
            return self._solve(adjoint_array(a) if self.adjoint else a, b).astype(rhs.dtype, copy=False)

    def native_kernel(self, xp: Namespace, matrix: Array, rhs: Array) -> Array:
        return elimination.solve(xp, matrix.swapaxes(-1, -2) if self.adjoint else matrix, rhs)

    def _solve(self, a: Array, b: Array) -> Array:
        return np.linalg.solve(_without_nan(a), b)

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, Tensor]:
        return self._gradients(node, raw.MatrixSolve(node.inputs[0], dy, adjoint=not self.adjoint))

    def _gradients(self, node: Operation, drhs: Tensor) -> tuple[Tensor, Tensor]:
        left, right = (node.outputs[0], drhs) if self.adjoint else (drhs, node.outputs[0])
        return -product(left, right, adjoint_b=True), drhs


@op("matrix: T, rhs: T", "output: T", **LAPACK)
class MatrixTriangularSolve(MatrixSolve):
    lower: bool = True

    def _solve(self, a: Array, b: Array) -> Array:
        lower = self.lower != self.adjoint
        if a.shape[-1] <= _SMALL:
            # Pivoting leaves an upper triangle as it is, and reversing both axes makes one of a lower.
            step = -1 if lower else 1
            return np.linalg.solve(np.triu(a[..., ::step, ::step]), b[..., ::step, :])[..., ::step, :]
        from scipy.linalg import solve_triangular

        solution = np.empty(b.shape, b.dtype)
        for index in np.ndindex(a.shape[:-2]):
            solution[index] = solve_triangular(a[index], b[index], lower=lower, check_finite=False)
        return solution

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, Tensor]:
        drhs = raw.MatrixTriangularSolve(node.inputs[0], dy, lower=self.lower, adjoint=not self.adjoint)
        return raw.MatrixBandPart(self._gradients(node, drhs)[0], *((-1, 0) if self.lower else (0, -1))), drhs

    def native_kernel(self, xp: Namespace, matrix: Array, rhs: Array) -> Array:
        return elimination.solve_triangular(
            xp, matrix.swapaxes(-1, -2) if self.adjoint else matrix, rhs, self.lower != self.adjoint
        )


@op("matrix: T, rhs: T, l2_regularizer: float64", "output: T", static="l2_regularizer", **LAPACK)
class MatrixSolveLs(Op):
    """Least squares, or the solution of least norm. Only the `fast` way, the normal equations, is regularised."""

    fast: bool = True

    def shape_rule(self, matrix: Spec, rhs: Spec, l2_regularizer: Spec) -> Shape:
        l2_regularizer.shape.with_rank(0)
        return _solution_shape(matrix, rhs)

    def kernel(self, xp: Namespace, matrix: Array, rhs: Array, l2_regularizer: float) -> Array:
        if l2_regularizer < 0:
            raise invalid("l2_regularizer must be >= 0.")
        a, b = matrices(matrix), _right_side(matrix, rhs)
        rows, unknowns = a.shape[-2:]
        if not self.fast:
            return (np.linalg.pinv(a, np.finfo(a.dtype).eps * min(rows, unknowns)) @ b).astype(rhs.dtype, copy=False)
        a = a.astype(np.result_type(a, np.float64))
        flipped, ridge = adjoint_array(a), l2_regularizer * np.eye(min(rows, unknowns))
        with failing_as("Input matrix was rank deficient or ill-conditioned. Try fast=False or l2_regularizer > 0."):
            if rows >= unknowns:
                return np.linalg.solve(flipped @ a + ridge, flipped @ b).astype(rhs.dtype)
            return (flipped @ np.linalg.solve(a @ flipped + ridge, b)).astype(rhs.dtype)

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        if not self.fast:
            raise ValueError("Gradient not defined for fast=False")
        (a, b, ridge), x = node.inputs, node.outputs[0]
        flipped, shape = adjoint(a), raw.Shape(a)
        db = raw.MatrixSolveLs(flipped, dy, ridge)
        # A wide matrix with no ridge has a singular Gram matrix. It leaves no residual either, so any ridge will do
        # in that term, and the move of the solution through the null space takes its place.
        exact = raw.Cast((shape[-2] < shape[-1]) & raw.Equal(ridge, 0), DstT=float64)
        gram = product(flipped, a)
        gram = raw.MatrixSetDiag(gram, raw.MatrixDiagPart(gram) + raw.Cast(ridge + exact, DstT=self.T))
        weight = raw.Cast(exact, DstT=self.T)
        z, y = (1 - weight) * raw.MatrixSolve(gram, dy), weight * raw.MatrixSolveLs(flipped, x, ridge)
        da = product(b - product(a, x), z, adjoint_b=True) - product(db, x, adjoint_b=True)
        da += product(y, dy - product(flipped, db), adjoint_b=True)
        return da, db, -raw.Cast(_inner(z, x) + _inner(y, db), DstT=float64)


def _inner(a: Tensor, b: Tensor) -> Tensor:
    return raw.Sum(raw.Reshape(conjugate(a) * b, [-1]), 0)

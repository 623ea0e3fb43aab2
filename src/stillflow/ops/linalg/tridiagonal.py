"""Matrices that are given by their three middle diagonals. All three are as long as the main one, and are aligned
by row, so the last entry of the upper and the first of the lower are not used.
"""

import numpy as np

from stillflow.graph.shapes import merge_dims
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import conjugate
from stillflow.ops.linalg.matrices import LAPACK, failing_as, matrices, matrix_shape


def _with_next(x: Tensor, axis: int) -> Tensor:
    """At each place the entry after it, and zero at the last. `axis` is -1 or -2."""
    rest = (slice(None),) * (-1 - axis)
    return raw.ConcatV2([x[(..., slice(1, None), *rest)], raw.ZerosLike(x[(..., slice(1), *rest)])], axis)


def _with_previous(x: Tensor, axis: int) -> Tensor:
    rest = (slice(None),) * (-1 - axis)
    return raw.ConcatV2([raw.ZerosLike(x[(..., slice(1), *rest)]), x[(..., slice(-1), *rest)]], axis)


def _adjoint_diagonals(upper: Tensor, main: Tensor, lower: Tensor) -> list[Tensor]:
    return [conjugate(each) for each in (_with_next(lower, -1), main, _with_previous(upper, -1))]


def _diagonals_of_product(a: Tensor, b: Tensor) -> list[Tensor]:
    """Those of `a` times the adjoint of `b`, each as a matrix of one row."""
    b = conjugate(b)
    return [raw.ExpandDims(raw.Sum(a * each, -1), -2) for each in (_with_next(b, -2), b, _with_previous(b, -2))]


@op("superdiag: T, maindiag: T, subdiag: T, rhs: T", "output: T", **LAPACK)
class TridiagonalMatMul(Op):
    def shape_rule(self, superdiag: Spec, maindiag: Spec, subdiag: Spec, rhs: Spec) -> Shape:
        batch, rows, _ = matrix_shape(rhs)
        superdiag.shape.merge(maindiag.shape).merge(subdiag.shape).merge(batch + Shape([1, rows]))
        return rhs.shape

    def kernel(self, xp: Namespace, superdiag: Array, maindiag: Array, subdiag: Array, rhs: Array) -> Array:
        expected = (*matrices(rhs).shape[:-2], 1, rhs.shape[-2])
        if not superdiag.shape == maindiag.shape == subdiag.shape == expected:
            raise invalid(f"Each diagonal must have the shape {list(expected)}")
        product = maindiag.mT * rhs
        product[..., :-1, :] += superdiag.mT[..., :-1, :] * rhs[..., 1:, :]
        product[..., 1:, :] += subdiag.mT[..., 1:, :] * rhs[..., :-1, :]
        return product

    def grad(self, node: Operation, dy: Tensor) -> list[Tensor]:
        *diagonals, rhs = node.inputs
        return [*_diagonals_of_product(dy, rhs), raw.TridiagonalMatMul(*_adjoint_diagonals(*diagonals), dy)]


@op("diagonals: T, rhs: T", "output: T", **LAPACK)
class TridiagonalSolve(Op):
    """Always pivots, which changes only the rounding where the solution can be found without."""

    partial_pivoting: bool = True

    def shape_rule(self, diagonals: Spec, rhs: Spec) -> Shape:
        (batch, count, size), (rhs_batch, rows, columns) = matrix_shape(diagonals), matrix_shape(rhs)
        merge_dims(count, 3)
        return batch.merge(rhs_batch) + Shape([merge_dims(size, rows), columns])

    def kernel(self, xp: Namespace, diagonals: Array, rhs: Array) -> Array:
        from scipy.linalg import solve_banded

        if diagonals.shape != (expected := (*matrices(rhs).shape[:-2], 3, rhs.shape[-2])):
            raise invalid(f"Expected diagonals of shape {list(expected)}, got {list(diagonals.shape)}")
        if not rhs.size:
            return rhs
        # With the unused entries zeroed, the whole batch is one long system. LAPACK aligns its bands by column.
        bands = np.zeros((3, *rhs.shape[:-1]), matrices(diagonals).dtype)
        bands[0, ..., 1:], bands[1], bands[2, ..., :-1] = (
            diagonals[..., 0, :-1],
            diagonals[..., 1, :],
            diagonals[..., 2, 1:],
        )
        with failing_as("The matrix is not invertible."):
            if bands[1].size == 1 and not bands[1].any():  # SciPy would just divide.
                raise np.linalg.LinAlgError
            solution = solve_banded((1, 1), bands.reshape(3, -1), rhs.reshape(-1, rhs.shape[-1]), check_finite=False)
        return solution.reshape(rhs.shape).astype(rhs.dtype, copy=False)

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, Tensor]:
        flipped = raw.ConcatV2(_adjoint_diagonals(*raw.Split(-2, node.inputs[0], num_split=3)), -2)
        drhs = raw.TridiagonalSolve(flipped, dy)
        return -raw.ConcatV2(_diagonals_of_product(drhs, node.outputs[0]), -2), drhs

"""Small systems for the native tier, solved by unrolled elimination. LAPACK's own cost dwarfs their arithmetic."""

import numpy as np

from stillflow.ops import Array, Namespace, invalid

_MOST_ROWS = 8


def _rows(matrix: Array) -> int:
    size = int(matrix.shape[-1])
    if matrix.shape[-2] != size or not 0 < size <= _MOST_ROWS:
        raise invalid(f"Only square matrices of up to {_MOST_ROWS} rows are unrolled")
    return size


def solve(xp: Namespace, matrix: Array, rhs: Array, pivoting: bool = True) -> Array:
    """Gauss-Jordan. A pivot that is zero or NaN leaves the run to LAPACK."""
    size = _rows(matrix)
    system = xp.concatenate([matrix, rhs], -1)
    rows = xp.asarray(np.arange(size, dtype=np.int64)[:, None])
    for at in range(size):
        pivot_row = system[..., at : at + 1, :]
        if pivoting and at < size - 1:
            is_chosen = rows == xp.argmax(xp.abs(system[..., at:, at]), -1)[..., None, None] + at
            system, pivot_row = xp.where(is_chosen, pivot_row, system), xp.sum(xp.where(is_chosen, system, 0), -2, True)
        pivot = pivot_row[..., at : at + 1]
        xp.require_all(xp.abs(pivot) > 0)
        scaled = pivot_row / pivot
        system = xp.where(rows == at, scaled, system - system[..., at : at + 1] * scaled)
    return system[..., size:]


def invert(xp: Namespace, matrix: Array) -> Array:
    return solve(xp, matrix, xp.broadcast_to(xp.asarray(np.eye(_rows(matrix), dtype=matrix.dtype)), matrix.shape))


def solve_triangular(xp: Namespace, matrix: Array, rhs: Array, lower: bool) -> Array:
    kept = np.tri(_rows(matrix), dtype=bool)
    return solve(xp, xp.where(xp.asarray(kept if lower else kept.T), matrix, 0), rhs, pivoting=False)


def cholesky(xp: Namespace, matrix: Array) -> Array:
    size = _rows(matrix)
    rows, columns = xp.asarray(np.arange(size)[:, None]), []
    for at in range(size):
        square = matrix[..., at : at + 1, at : at + 1]
        xp.require_all(square > 0)
        column = xp.where(rows >= at, matrix[..., at : at + 1] / xp.sqrt(square), 0)
        columns.append(column)
        matrix = matrix - column * column.swapaxes(-1, -2)
    return xp.concatenate(columns, -1)

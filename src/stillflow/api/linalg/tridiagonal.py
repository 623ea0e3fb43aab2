"""Tridiagonal matrices, in any of three formats."""

from typing import Any

from stillflow.api.array.shapes import matrix_transpose
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import conjugate


def _compact(diagonals: Any, diagonals_format: str) -> Tensor:
    """The upper, main and lower diagonal as the rows of one matrix."""
    if diagonals_format == "compact":
        return convert_to_tensor(diagonals, name="diagonals")
    if diagonals_format == "matrix":
        matrix = convert_to_tensor(diagonals, name="diagonals")
        rows, columns = matrix.static_shape[-2], matrix.static_shape[-1]
        if None not in (rows, columns) and rows != columns:
            raise ValueError(f"Expected last two dimensions of diagonals to be same, got {rows} and {columns}")
        # Rolling wraps the corners round into the two entries that are not used.
        return raw.Pack([raw.MatrixDiagPart(raw.Roll(matrix, shift, -1)) for shift in (-1, 0, 1)], axis=-2)
    if diagonals_format != "sequence":
        raise ValueError(f"Unrecognized diagonals_format: {diagonals_format}")
    if not isinstance(diagonals, list | tuple) or len(diagonals) != 3:
        raise ValueError("Expected diagonals to be a sequence of length 3.")
    upper, main, lower = map(convert_to_tensor, diagonals)
    size, unused = main.static_shape[-1], raw.ZerosLike(main[..., :1])
    if size is not None and upper.static_shape[-1] == size - 1:
        upper = raw.ConcatV2([upper, unused], -1)
    if size is not None and lower.static_shape[-1] == size - 1:
        lower = raw.ConcatV2([unused, lower], -1)
    return raw.Pack([upper, main, lower], axis=-2)


def tridiagonal_matmul(diagonals: Any, rhs: Any, diagonals_format: str = "compact", name: str | None = None) -> Tensor:
    with name_scope(name, "TridiagonalMatMul", [diagonals, rhs]) as scope:
        return raw.TridiagonalMatMul(
            *raw.Split(-2, _compact(diagonals, diagonals_format), num_split=3), rhs, name=scope
        )


def tridiagonal_solve(
    diagonals: Any,
    rhs: Any,
    diagonals_format: str = "compact",
    transpose_rhs: bool = False,
    conjugate_rhs: bool = False,
    name: str | None = None,
    partial_pivoting: bool = True,
) -> Tensor:
    """`rhs` holds a vector or a matrix for each system."""
    with name_scope(name, "TridiagonalSolve", [diagonals, rhs]):
        diagonals = _compact(diagonals, diagonals_format)
        rhs = convert_to_tensor(rhs, diagonals.dtype, "rhs")
        rank = diagonals.static_shape.rank
        is_vector = rank is not None and rhs.static_shape.rank == rank - 1
        rhs = raw.ExpandDims(rhs, -1) if is_vector else matrix_transpose(rhs) if transpose_rhs else rhs
        solution = raw.TridiagonalSolve(
            diagonals, conjugate(rhs) if conjugate_rhs else rhs, partial_pivoting=partial_pivoting
        )
        if is_vector:
            return raw.Squeeze(solution, squeeze_dims=[-1])
        return matrix_transpose(solution) if transpose_rhs else solution

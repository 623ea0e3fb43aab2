"""Solvers whose two arguments broadcast in all but their last two axes."""

from collections.abc import Iterable
from typing import Any

from stillflow.api.linalg.matrices import cholesky_solve, matrix_solve, matrix_triangular_solve
from stillflow.api.linear_operators.base import with_common_batch
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor


def broadcast_matrix_batch_dims(batch_matrices: Iterable[Any], name: str | None = None) -> list[Any]:
    with name_scope(name, "broadcast_matrix_batch_dims"):
        return with_common_batch(*map(convert_to_tensor, batch_matrices))


def _system(matrix: Any, rhs: Any) -> list[Any]:
    matrix = convert_to_tensor(matrix, name="matrix")
    return with_common_batch(matrix, convert_to_tensor(rhs, matrix.dtype, "rhs"))


def cholesky_solve_with_broadcast(chol: Any, rhs: Any, name: str | None = None) -> Tensor:
    chol, rhs = _system(chol, rhs)
    return cholesky_solve(chol, rhs, name)


def matrix_solve_with_broadcast(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    matrix, rhs = _system(matrix, rhs)
    return matrix_solve(matrix, rhs, adjoint, name)


def matrix_triangular_solve_with_broadcast(
    matrix: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    matrix, rhs = _system(matrix, rhs)
    return matrix_triangular_solve(matrix, rhs, lower, adjoint, name)

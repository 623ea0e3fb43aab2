"""Linear algebra on batches of matrices, which are the last two axes of a tensor."""

from typing import Any

import numpy as np

from stillflow.api.array.shapes import matrix_transpose
from stillflow.api.linalg.products import matmul
from stillflow.api.old_calls import ordered_before
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def adjoint(matrix: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "adjoint", [matrix]):
        return matrix_transpose(convert_to_tensor(matrix, name="matrix"), conjugate=True)


def trace(x: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "Trace", [x]) as scope:
        return raw.Sum(raw.MatrixDiagPart(convert_to_tensor(x, name="x"), name="diag_part"), [-1], name=scope)


def matrix_inverse(input: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    return raw.MatrixInverse(input, adjoint=adjoint, name=name)


def matrix_determinant(input: Any, name: str | None = None) -> Tensor:
    return raw.MatrixDeterminant(input, name=name)


def slogdet(input: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The sign of the determinant, and the logarithm of its absolute value."""
    return raw.LogMatrixDeterminant(input, name=name)


def logdet(matrix: Any, name: str | None = None) -> Tensor:
    """The logarithm of the determinant of a positive definite matrix."""
    with name_scope(name, "logdet", [matrix]):
        diagonal = raw.MatrixDiagPart(raw.Cholesky(matrix), name="diag_part")
        return 2.0 * raw.Sum(raw.Log(_real(diagonal)), [-1])


def _real(x: Tensor) -> Tensor:
    return raw.Real(x, Tout=x.dtype.real_dtype) if x.dtype.is_complex else x


def cholesky(input: Any, name: str | None = None) -> Tensor:
    return raw.Cholesky(input, name=name)


def cholesky_solve(chol: Any, rhs: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "cholesky_solve", [chol, rhs]):
        return raw.MatrixTriangularSolve(chol, raw.MatrixTriangularSolve(chol, rhs), adjoint=True)


def matrix_solve(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    return raw.MatrixSolve(matrix, rhs, adjoint=adjoint, name=name)


def matrix_triangular_solve(
    matrix: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    return raw.MatrixTriangularSolve(matrix, rhs, lower=lower, adjoint=adjoint, name=name)


def matrix_solve_ls(
    matrix: Any, rhs: Any, l2_regularizer: Any = 0.0, fast: bool = True, name: str | None = None
) -> Tensor:
    """Least squares. As in TensorFlow, the regulariser applies only if `fast`."""
    with name_scope(name, "matrix_solve_ls", [matrix, rhs, l2_regularizer]) as scope:
        ridge = convert_to_tensor(l2_regularizer, name="l2_regularizer", preferred_dtype=dtypes.float64)
        return raw.MatrixSolveLs(matrix, rhs, raw.Cast(ridge, DstT=dtypes.float64), fast=fast, name=scope)


def lu(input: Any, output_idx_type: Any = dtypes.int32, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Both triangular factors in one matrix, and the order of the input's rows that they give."""
    return raw.Lu(input, output_idx_type=output_idx_type, name=name)


def qr(input: Any, full_matrices: bool = False, name: str | None = None) -> tuple[Tensor, Tensor]:
    return raw.Qr(input, full_matrices=full_matrices, name=name)


def self_adjoint_eig(tensor: Any, name: str | None = None) -> tuple[Tensor, ...]:
    return tuple(raw.SelfAdjointEigV2(tensor, name=name))


def self_adjoint_eigvals(tensor: Any, name: str | None = None) -> Tensor:
    return raw.SelfAdjointEigV2(tensor, compute_v=False, name=name).e


@ordered_before(Change.SVD_FULL_MATRICES_FIRST, "tensor compute_uv full_matrices name")
def svd(tensor: Any, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None) -> Any:
    """`s, u, v`, where `v` is not transposed; or `s` alone."""
    s, u, v = raw.Svd(tensor, compute_uv=compute_uv, full_matrices=full_matrices, name=name)
    return (_real(s), u, v) if compute_uv else _real(s)


def expm(input: Any, name: str | None = None) -> Tensor:
    return raw.MatrixExponential(input, name=name or "matrix_exponential")


def logm(input: Any, name: str | None = None) -> Tensor:
    return raw.MatrixLogarithm(input, name=name)


def matrix_square_root(input: Any, name: str | None = None) -> Tensor:
    return raw.MatrixSquareRoot(input, name=name)


def _real_matrix(a: Any) -> Tensor:
    """Svd checks the rank in any case, which is all that `validate_args` asks for."""
    a = convert_to_tensor(a, name="a")
    if not a.dtype.is_floating:
        raise TypeError(f"Input `a` must have `float`-like `dtype` (saw {a.dtype.name}).")
    return a


def _rounding_error(a: Tensor) -> Tensor:
    """Relative to the largest singular value."""
    return raw.Cast(raw.Max(raw.Shape(a)[-2:], 0), DstT=a.dtype) * np.finfo(a.dtype.numpy).eps


def matrix_rank(a: Any, tol: Any = None, validate_args: bool = False, name: str | None = None) -> Tensor:
    with name_scope(name, "matrix_rank", [a, tol]):
        a = _real_matrix(a)
        s = raw.Svd(a, compute_uv=False).s
        tol = _rounding_error(a) * raw.Max(s, -1, keep_dims=True) if tol is None else tol
        return raw.Sum(raw.Cast(s > tol, DstT=dtypes.int32), -1)


def pinv(a: Any, rcond: Any = None, validate_args: bool = False, name: str | None = None) -> Tensor:
    with name_scope(name, "pinv", [a, rcond]):
        a = _real_matrix(a)
        s, u, v = raw.Svd(a)
        rcond = 10 * _rounding_error(a) if rcond is None else convert_to_tensor(rcond, a.dtype, "rcond")
        kept = s > raw.ExpandDims(rcond * raw.Max(s, -1), -1)
        return matmul(v / raw.ExpandDims(raw.SelectV2(kept, s, np.inf), -2), u, adjoint_b=True)

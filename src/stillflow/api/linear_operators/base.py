"""`LinearOperator`. A subclass gives `_shape`, `_shape_tensor` and `_matmul`, and whatever else it can do quickly."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import eye
from stillflow.api.array.diagonals import matrix_diag_part
from stillflow.api.array.growing import broadcast_to
from stillflow.api.array.joining import concat
from stillflow.api.array.shapes import broadcast_dynamic_shape, matrix_transpose
from stillflow.api.assertions.values import assert_equal, assert_less, assert_positive
from stillflow.api.linalg.matrices import cholesky, matrix_determinant, matrix_solve, self_adjoint_eigvals, slogdet, svd
from stillflow.api.math.complex_numbers import real
from stillflow.api.math.functions import maximum
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.tracking.module import Module
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor, is_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape, dimension_at_index
from stillflow.ops import Operation, Shape, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of

Hint = bool | None


def with_common_batch(*matrices: Tensor) -> list[Any]:
    """Broadcasts all but the last two axes."""
    static = functools.reduce(Shape.broadcast, [matrix.static_shape[:-2] for matrix in matrices])
    batch = functools.reduce(broadcast_dynamic_shape, [shape_of(matrix)[:-2] for matrix in matrices])
    results = []
    for matrix in matrices:
        if not (static.is_known and static == matrix.static_shape[:-2]):
            known = static + matrix.static_shape[-2:]
            matrix = broadcast_to(matrix, concat([batch, shape_of(matrix)[-2:]], 0))
            matrix.set_shape(known)
        results.append(matrix)
    return results


def tensor_or_variable(value: Any, dtype: Any = None, name: str | None = None) -> Any:
    """A variable, or a module that stands for a tensor, is kept, so that each use reads it anew, under any tape."""
    is_kept = getattr(value, "_is_resource", False) or (isinstance(value, Module) and is_tensor(value))
    return value if is_kept and dtype in (None, value.dtype) else convert_to_tensor(value, dtype, name)


def oriented(x: Tensor, is_adjoint: bool) -> Tensor:
    return matrix_transpose(x, conjugate=True) if is_adjoint else x


def all_hold(hints: Iterable[Hint]) -> Hint:
    return True if all(hints) else None


def settled(given: Hint, known: Hint, message: str) -> Hint:
    """A hint that the operator's structure may already decide."""
    if None not in (given, known) and given != known:
        raise ValueError(message)
    return given if known is None else known


class LinearOperator(Module):
    def __init__(
        self,
        dtype: Any,
        graph_parents: Any = None,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        is_non_singular = settled(
            is_non_singular, is_positive_definite or None, "A positive definite matrix is always non-singular."
        )
        is_square = settled(is_square, is_non_singular or None, "A non-singular matrix is always square.")
        is_square = settled(is_square, is_self_adjoint or None, "A self-adjoint matrix is always square.")
        self._dtype = dtype and dtypes.as_dtype(dtype).base_dtype
        self._graph_parents = list(graph_parents or ())
        self._is_non_singular, self._is_self_adjoint = is_non_singular, is_self_adjoint
        self._is_positive_definite, self._is_square = is_positive_definite, is_square
        self._name = name or type(self).__name__

    dtype = property(lambda self: self._dtype)
    name = property(lambda self: self._name)
    graph_parents = property(lambda self: self._graph_parents)
    is_non_singular = property(lambda self: self._is_non_singular)
    is_self_adjoint = property(lambda self: self._is_self_adjoint)
    is_positive_definite = property(lambda self: self._is_positive_definite)
    shape = property(lambda self: self._shape())
    batch_shape = property(lambda self: self.shape[:-2])
    tensor_rank = property(lambda self: self.shape.ndims)
    domain_dimension = property(lambda self: dimension_at_index(self.shape, -1))
    range_dimension = property(lambda self: dimension_at_index(self.shape, -2))
    H = property(lambda self: self.adjoint())

    @property
    def is_square(self) -> Hint:
        rows, columns = self.range_dimension.value, self.domain_dimension.value
        known = None if None in (rows, columns) else rows == columns
        if known and self._is_square is False:
            raise ValueError("User set is_square hint to False, but the operator was square.")
        return known if self._is_square is None else self._is_square

    def _hints(self) -> dict[str, Any]:
        names = "is_non_singular", "is_self_adjoint", "is_positive_definite", "is_square"
        return {name: getattr(self, name) for name in names}

    @contextmanager
    def _name_scope(self, name: str | None = None, values: Any = None) -> Iterator[str]:
        with name_scope(self.name, values=[*(values or ()), *self._graph_parents]), name_scope(name) as scope:
            yield scope

    def _require_square(self, what: str) -> None:
        if self.is_square is False:
            raise NotImplementedError(f"{what} not implemented for an operator that is expected to not be square.")

    def _argument(self, x: Any, axis: int, size: Any) -> Tensor:
        x = convert_to_tensor(x, name="x")
        if x.dtype.base_dtype != self.dtype:
            raise TypeError(f"Expected argument to have dtype {self.dtype!r}.  Found: {x.dtype!r} in tensor {x}")
        size.assert_is_compatible_with(x.static_shape[axis])
        return x

    def _shape(self) -> TensorShape:
        raise NotImplementedError("_shape is not implemented.")

    def _shape_tensor(self) -> Tensor:
        return shape_of(self._to_dense())

    def shape_tensor(self, name: str = "shape_tensor") -> Tensor:
        with self._name_scope(name):
            return (
                constant(self.shape.as_list(), dtypes.int32) if self.shape.is_fully_defined() else self._shape_tensor()
            )

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> Tensor:
        known = self.batch_shape
        return constant(known.as_list(), dtypes.int32) if known.is_fully_defined() else self.shape_tensor(name)[:-2]

    def tensor_rank_tensor(self, name: str = "tensor_rank_tensor") -> Tensor:
        return raw.Size(self.shape_tensor(name)) if self.tensor_rank is None else constant(self.tensor_rank)

    def domain_dimension_tensor(self, name: str = "domain_dimension_tensor") -> Tensor:
        known = self.domain_dimension.value
        return self.shape_tensor(name)[-1] if known is None else constant(known)

    def range_dimension_tensor(self, name: str = "range_dimension_tensor") -> Tensor:
        known = self.range_dimension.value
        return self.shape_tensor(name)[-2] if known is None else constant(known)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        raise NotImplementedError("_matmul is not implemented.")

    def matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "matmul") -> Any:
        """The product with another operator is an operator."""
        if isinstance(x, LinearOperator):
            return _module("derived").product(self.adjoint() if adjoint else self, x.adjoint() if adjoint_arg else x)
        with self._name_scope(name, [x]):
            x = self._argument(x, -1 if adjoint_arg else -2, self.shape[-2 if adjoint else -1])
            return self._matmul(x, adjoint=adjoint, adjoint_arg=adjoint_arg)

    def _matvec(self, x: Tensor, adjoint: bool = False) -> Tensor:
        return self._matmul(x[..., None], adjoint=adjoint)[..., 0]

    def matvec(self, x: Any, adjoint: bool = False, name: str = "matvec") -> Tensor:
        with self._name_scope(name, [x]):
            return self._matvec(self._argument(x, -1, self.shape[-2 if adjoint else -1]), adjoint=adjoint)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        matrix, rhs = with_common_batch(self.to_dense(), oriented(rhs, adjoint_arg))
        return matrix_solve(matrix, rhs, adjoint)

    def solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "solve") -> Any:
        self._require_square("Exact solve")
        if self.is_non_singular is False:
            raise NotImplementedError("Exact solve not implemented for an operator that is expected to be singular.")
        if isinstance(rhs, LinearOperator):
            return self.inverse().matmul(rhs, adjoint, adjoint_arg)
        with self._name_scope(name, [rhs]):
            rhs = self._argument(rhs, -1 if adjoint_arg else -2, self.shape[-1 if adjoint else -2])
            return self._solve(rhs, adjoint=adjoint, adjoint_arg=adjoint_arg)

    def solvevec(self, rhs: Any, adjoint: bool = False, name: str = "solve") -> Tensor:
        return self.solve(convert_to_tensor(rhs)[..., None], adjoint, name=name)[..., 0]

    def _determinant(self) -> Tensor:
        return matrix_determinant(self.to_dense())

    def determinant(self, name: str = "det") -> Tensor:
        self._require_square("Determinant")
        with self._name_scope(name):
            return self._determinant()

    def _log_abs_determinant(self) -> Tensor:
        return slogdet(self.to_dense())[1]

    def log_abs_determinant(self, name: str = "log_abs_det") -> Tensor:
        self._require_square("Determinant")
        with self._name_scope(name):
            return self._log_abs_determinant()

    def _to_dense(self) -> Tensor:
        return self._matmul(
            eye(self.domain_dimension_tensor(), batch_shape=self.batch_shape_tensor(), dtype=self.dtype)
        )

    def to_dense(self, name: str = "to_dense") -> Tensor:
        with self._name_scope(name):
            dense = self._to_dense()
            dense.set_shape(self.shape)
            return dense

    def _diag_part(self) -> Tensor:
        return matrix_diag_part(self.to_dense())

    def diag_part(self, name: str = "diag_part") -> Tensor:
        with self._name_scope(name):
            return self._diag_part()

    def _trace(self) -> Tensor:
        return reduce_sum(self.diag_part(), -1)

    def trace(self, name: str = "trace") -> Tensor:
        with self._name_scope(name):
            return self._trace()

    def _add_to_tensor(self, x: Tensor) -> Tensor:
        return self.to_dense() + x

    def add_to_tensor(self, x: Any, name: str = "add_to_tensor") -> Tensor:
        with self._name_scope(name, [x]):
            return self._add_to_tensor(convert_to_tensor(x, self.dtype))

    def _adjoint(self) -> LinearOperator:
        return _module("derived").LinearOperatorAdjoint(self)

    def adjoint(self, name: str = "adjoint") -> LinearOperator:
        with self._name_scope(name):
            return self if self.is_self_adjoint else self._adjoint()

    def _inverse(self) -> LinearOperator:
        return _module("derived").LinearOperatorInversion(self)

    def inverse(self, name: str = "inverse") -> LinearOperator:
        if self.is_square is False:
            raise ValueError("Cannot take the Inverse: This operator represents a non square matrix.")
        if self.is_non_singular is False:
            raise ValueError("Cannot take the Inverse: This operator represents a singular matrix.")
        with self._name_scope(name):
            return self._inverse()

    def _cholesky(self) -> LinearOperator:
        return _module("matrices").LinearOperatorLowerTriangular(cholesky(self.to_dense()), is_non_singular=True)

    def cholesky(self, name: str = "cholesky") -> LinearOperator:
        if not (self.is_self_adjoint and self.is_positive_definite):
            raise ValueError("Cannot take the Cholesky decomposition: Not a positive definite self adjoint matrix.")
        with self._name_scope(name):
            return self._cholesky()

    def _assert_non_singular(self) -> Operation:
        values = svd(self.to_dense(), compute_uv=False)
        noise = np.finfo(values.dtype.numpy).eps * cast(maximum(100, self.domain_dimension_tensor()), values.dtype)
        return assert_less(noise * values[..., 0], values[..., -1], message="Singular matrix up to precision epsilon.")

    def assert_non_singular(self, name: str = "assert_non_singular") -> Operation:
        with self._name_scope(name):
            return self._assert_non_singular()

    def _assert_positive_definite(self) -> Operation:
        dense = self.to_dense()
        eigenvalues = real(self_adjoint_eigvals(dense + oriented(dense, True)))
        return assert_positive(eigenvalues, message="Matrix was not positive definite.")

    def assert_positive_definite(self, name: str = "assert_positive_definite") -> Operation:
        with self._name_scope(name):
            return self._assert_positive_definite()

    def _assert_self_adjoint(self) -> Operation:
        dense = self.to_dense()
        return assert_equal(dense, oriented(dense, True), message="Matrix was not equal to its adjoint.")

    def assert_self_adjoint(self, name: str = "assert_self_adjoint") -> Operation:
        with self._name_scope(name):
            return self._assert_self_adjoint()


def _module(name: str) -> Any:
    """Imported late, because its classes extend the one here."""
    return importlib.import_module(f"{__package__}.{name}")

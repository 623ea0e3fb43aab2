"""Operators that are made of tensors: full, triangular and diagonal ones."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones, zeros_like
from stillflow.api.array.diagonals import matrix_band_part, matrix_diag, matrix_diag_part
from stillflow.api.array.joining import concat
from stillflow.api.array.shapes import shape
from stillflow.api.assertions.shapes import assert_rank
from stillflow.api.assertions.values import assert_equal, assert_non_negative, assert_positive
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.linalg.matrices import matrix_triangular_solve
from stillflow.api.linalg.products import matmul
from stillflow.api.linear_operators.base import (
    Hint,
    LinearOperator,
    oriented,
    settled,
    tensor_or_variable,
    with_common_batch,
)
from stillflow.api.math.arithmetic import reciprocal
from stillflow.api.math.complex_numbers import conj, imag, real
from stillflow.api.math.functions import log, sqrt
from stillflow.api.math.reductions import reduce_prod, reduce_sum
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant_value, convert_to_tensor
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Operation, Tensor


def _with_rank(value: Any, name: str, least: int) -> Any:
    tensor = tensor_or_variable(value, name=name)
    if (rank := tensor.shape.rank) is not None and rank < least:
        raise ValueError(f"Argument {name} must have at least {least} dimension{'s' * (least > 1)}.  Found: {tensor}")
    if not (tensor.dtype.is_floating or tensor.dtype.is_complex):
        raise TypeError(f"Argument {name} must have dtype in float and complex types.  Found: {tensor.dtype!r}")
    return tensor


class LinearOperatorFullMatrix(LinearOperator):
    def __init__(
        self,
        matrix: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorFullMatrix",
    ) -> None:
        self._matrix = _with_rank(matrix, "matrix", 2)
        super().__init__(
            self._matrix.dtype, [self._matrix], is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    def _shape(self) -> TensorShape:
        return self._matrix.shape

    def _to_dense(self) -> Tensor:
        return convert_to_tensor(self._matrix)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return matmul(self._to_dense(), x, adjoint_a=adjoint, adjoint_b=adjoint_arg)


class _Triangular(LinearOperator):
    """Its eigenvalues are its diagonal."""

    def _determinant(self) -> Tensor:
        return reduce_prod(self._diag_part(), -1)

    def _log_abs_determinant(self) -> Tensor:
        return cast(reduce_sum(log(abs(self._diag_part())), -1), self.dtype)

    def _assert_non_singular(self) -> Operation:
        return assert_positive(abs(self._diag_part()), message="Singular operator:  Diagonal contained zero values.")


class LinearOperatorLowerTriangular(_Triangular):
    """What lies above the diagonal is ignored."""

    def __init__(
        self,
        tril: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorLowerTriangular",
    ) -> None:
        is_square = settled(is_square, True, "Only square lower triangular operators supported at this time.")
        self._tril = _with_rank(tril, "tril", 2)
        super().__init__(
            self._tril.dtype, [self._tril], is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    def _shape(self) -> TensorShape:
        return self._tril.shape

    def _to_dense(self) -> Tensor:
        return matrix_band_part(self._tril, -1, 0)

    def _diag_part(self) -> Tensor:
        return matrix_diag_part(self._tril)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return matmul(self._to_dense(), x, adjoint_a=adjoint, adjoint_b=adjoint_arg)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        matrix, rhs = with_common_batch(self._to_dense(), oriented(rhs, adjoint_arg))
        return matrix_triangular_solve(matrix, rhs, adjoint=adjoint)


class Diagonal(_Triangular):
    """Base of the operators that only scale each row."""

    def _column(self, adjoint: bool) -> Tensor:
        return (conj(self._diag_part()) if adjoint else self._diag_part())[..., None]

    def _to_dense(self) -> Tensor:
        return matrix_diag(self._diag_part())

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._column(adjoint) * oriented(x, adjoint_arg)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return oriented(rhs, adjoint_arg) / self._column(adjoint)

    def _mapped(self, function: Callable[[Tensor], Tensor]) -> LinearOperator:
        return LinearOperatorDiag(function(self._diag_part()), **self._hints())

    def _adjoint(self) -> LinearOperator:
        return self._mapped(conj)

    def _inverse(self) -> LinearOperator:
        return self._mapped(reciprocal)

    def _cholesky(self) -> LinearOperator:
        return self._mapped(sqrt)

    def _assert_positive_definite(self) -> Operation:
        message = "Diagonal operator had entries with non-positive real part, so was not positive definite."
        return assert_positive(real(self._diag_part()), message=message)

    def _assert_self_adjoint(self) -> Operation:
        parts = imag(self._diag_part())
        message = "This diagonal operator contained non-zero imaginary values.  Thus it was not self-adjoint."
        return assert_equal(parts, zeros_like(parts), message=message)


class LinearOperatorDiag(Diagonal):
    def __init__(
        self,
        diag: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorDiag",
    ) -> None:
        self.diag = _with_rank(diag, "diag", 1)
        if not self.diag.dtype.is_complex:
            is_self_adjoint = settled(is_self_adjoint, True, "A real diagonal operator is always self adjoint.")
        is_square = settled(is_square, True, "Only square diagonal operators currently supported.")
        super().__init__(
            self.diag.dtype, [self.diag], is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    def _shape(self) -> TensorShape:
        return self.diag.shape.concatenate(self.diag.shape[-1:])

    def _shape_tensor(self) -> Tensor:
        return concat([shape(self.diag), shape(self.diag)[-1:]], 0)

    def _diag_part(self) -> Tensor:
        return convert_to_tensor(self.diag)


def _sizes(value: Any, name: str, rank: int, check_when_run: bool) -> Tensor:
    tensor = convert_to_tensor(value, preferred_dtype=dtypes.int32, name=name)
    if not tensor.dtype.is_integer:
        raise TypeError(f"Argument {name} must be integer type.  Found: {tensor}")
    wrong_rank, negative = f"Argument {name} must be a {rank}-D Tensor.", f"Argument {name} must be non-negative."
    if tensor.static_shape.rank not in (None, rank):
        raise ValueError(wrong_rank)
    if (known := constant_value(tensor)) is not None and np.any(known < 0):
        raise ValueError(negative)
    if check_when_run:
        checks = [assert_rank(tensor, rank, message=wrong_rank), assert_non_negative(tensor, message=negative)]
        tensor = with_dependencies(checks, tensor)
    return cast(tensor, dtypes.int32)


class LinearOperatorScaledIdentity(Diagonal):
    def __init__(
        self,
        num_rows: Any,
        multiplier: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorScaledIdentity",
    ) -> None:
        self.multiplier = tensor_or_variable(multiplier, name="multiplier")
        self._num_rows = _sizes(num_rows, "num_rows", 0, assert_proper_shapes)
        if not self.multiplier.dtype.is_complex:
            is_self_adjoint = settled(is_self_adjoint, True, "A real diagonal operator is always self adjoint.")
        is_square = settled(is_square, True, "A ScaledIdentity operator is always square.")
        super().__init__(
            self.multiplier.dtype,
            [self.multiplier],
            is_non_singular,
            is_self_adjoint,
            is_positive_definite,
            is_square,
            name,
        )

    def _shape(self) -> TensorShape:
        return self.multiplier.shape.concatenate([constant_value(self._num_rows)] * 2)

    def _shape_tensor(self) -> Tensor:
        return concat([shape(self.multiplier), [self._num_rows] * 2], 0)

    def _diag_part(self) -> Tensor:
        return self.multiplier[..., None] * ones([self._num_rows], self.dtype)

    def _mapped(self, function: Callable[[Tensor], Tensor]) -> LinearOperator:
        return LinearOperatorScaledIdentity(self._num_rows, function(self.multiplier), **self._hints())


class LinearOperatorIdentity(LinearOperatorScaledIdentity):
    def __init__(
        self,
        num_rows: Any,
        batch_shape: Any = None,
        dtype: Any = None,
        is_non_singular: Hint = True,
        is_self_adjoint: Hint = True,
        is_positive_definite: Hint = True,
        is_square: Hint = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorIdentity",
    ) -> None:
        hints = {
            "non-singular": is_non_singular,
            "self-adjoint": is_self_adjoint,
            "positive-definite": is_positive_definite,
            "square": is_square,
        }
        for quality, hint in hints.items():
            settled(hint, True, f"An identity operator is always {quality}.")
        batch: Any = [] if batch_shape is None else _sizes(batch_shape, "batch_shape", 1, assert_proper_shapes)
        super().__init__(
            num_rows, ones(batch, dtype or dtypes.float32), True, True, True, True, assert_proper_shapes, name
        )

    def _mapped(self, function: Callable[[Tensor], Tensor]) -> LinearOperator:
        return self

"""Operators that are made of other operators."""

import functools
import itertools
import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import eye
from stillflow.api.array.joining import concat
from stillflow.api.array.shapes import broadcast_dynamic_shape, broadcast_static_shape, matrix_transpose, reshape
from stillflow.api.linalg.axes import axis_size
from stillflow.api.linalg.matrices import matrix_solve, slogdet
from stillflow.api.linalg.products import matmul
from stillflow.api.linear_operators.base import (
    Hint,
    LinearOperator,
    all_hold,
    oriented,
    settled,
    tensor_or_variable,
    with_common_batch,
)
from stillflow.api.linear_operators.matrices import (
    Diagonal,
    LinearOperatorDiag,
    LinearOperatorFullMatrix,
    LinearOperatorIdentity,
)
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor
from stillflow.ops.gradient_helpers import shape_of


class _Combination(LinearOperator):
    """The batch shape is the broadcast of the operators', and `_sizes` gives the rows and columns."""

    def __init__(self, operators: Iterable[LinearOperator], hints: Sequence[Hint], name: str) -> None:
        self.operators = list(operators)
        if not self.operators:
            raise ValueError("Expected a non-empty list of operators.")
        if len(found := {each.dtype for each in self.operators}) > 1:
            raise TypeError(f"Expected all operators to have the same dtype.  Found {found}")
        non_singular, self_adjoint, positive_definite, is_square = hints
        inherited = all_hold(each.is_non_singular for each in self.operators)
        non_singular = settled(
            non_singular, inherited, "A combination of non-singular operators is always non-singular."
        )
        parents = [parent for each in self.operators for parent in each.graph_parents]
        super().__init__(found.pop(), parents, non_singular, self_adjoint, positive_definite, is_square, name)

    def _sizes(self, rows: list[Any], columns: list[Any]) -> list[Any]:
        return [rows[0], columns[-1]]

    def _shape(self) -> TensorShape:
        batch = functools.reduce(broadcast_static_shape, [each.batch_shape for each in self.operators])
        rows, columns = ([each.shape[axis] for each in self.operators] for axis in (-2, -1))
        return batch.concatenate(self._sizes(rows, columns))

    def _shape_tensor(self) -> Tensor:
        shapes = [each.shape_tensor() for each in self.operators]
        batch = functools.reduce(broadcast_dynamic_shape, [each[:-2] for each in shapes])
        return concat([batch, self._sizes([each[-2] for each in shapes], [each[-1] for each in shapes])], 0)


def _inherited(operators: Sequence[LinearOperator], given: Sequence[Hint]) -> list[Hint]:
    """For a combination that has each quality which all its operators have."""
    shared = [all_hold(hints) for hints in zip(*(each._hints().values() for each in operators))] or [None] * 4
    return [
        settled(hint, known, "A hint contradicts the hints of the operators.") for hint, known in zip(given, shared)
    ]


class LinearOperatorComposition(_Combination):
    def __init__(
        self,
        operators: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        name = name or "_o_".join(each.name for each in operators)
        super().__init__(operators, [is_non_singular, is_self_adjoint, is_positive_definite, is_square], name)
        for left, right in itertools.pairwise(self.operators):
            left.domain_dimension.assert_is_compatible_with(right.range_dimension)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        x = oriented(x, adjoint_arg)
        for each in self.operators if adjoint else reversed(self.operators):
            x = each.matmul(x, adjoint)
        return x

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        rhs = oriented(rhs, adjoint_arg)
        if not all(each.is_square for each in self.operators):
            return super()._solve(rhs, adjoint)
        for each in reversed(self.operators) if adjoint else self.operators:
            rhs = each.solve(rhs, adjoint)
        return rhs

    def _log_abs_determinant(self) -> Tensor:
        if not all(each.is_square for each in self.operators):
            return super()._log_abs_determinant()
        return functools.reduce(operator.add, [each.log_abs_determinant() for each in self.operators])


def product(left: LinearOperator, right: LinearOperator) -> LinearOperator:
    non_singular = all_hold([left.is_non_singular, right.is_non_singular])
    if isinstance(left, Diagonal) and isinstance(right, Diagonal):
        return LinearOperatorDiag(left.diag_part() * right.diag_part(), non_singular)
    return LinearOperatorComposition([left, right], non_singular)


class LinearOperatorAdjoint(_Combination):
    def __init__(
        self,
        operator: LinearOperator,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        super().__init__(
            [operator],
            _inherited([operator], [is_non_singular, is_self_adjoint, is_positive_definite, is_square]),
            name or f"{operator.name}_adjoint",
        )
        self.operator = operator

    def _sizes(self, rows: list[Any], columns: list[Any]) -> list[Any]:
        return columns + rows

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self.operator.matmul(x, not adjoint, adjoint_arg)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self.operator.solve(rhs, not adjoint, adjoint_arg)

    def _log_abs_determinant(self) -> Tensor:
        return self.operator.log_abs_determinant()

    def _adjoint(self) -> LinearOperator:
        return self.operator


class LinearOperatorInversion(_Combination):
    def __init__(
        self,
        operator: LinearOperator,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        if False in (is_non_singular, is_square, operator.is_non_singular, operator.is_square):
            raise ValueError("Only an operator that is non-singular and square has an inverse.")
        hints = _inherited([operator], [True, is_self_adjoint, is_positive_definite, True])
        super().__init__([operator], hints, name or f"{operator.name}_inv")
        self.operator = operator

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self.operator.solve(x, adjoint, adjoint_arg)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self.operator.matmul(rhs, adjoint, adjoint_arg)

    def _log_abs_determinant(self) -> Tensor:
        return -self.operator.log_abs_determinant()

    def _inverse(self) -> LinearOperator:
        return self.operator


class LinearOperatorBlockDiag(_Combination):
    def __init__(
        self,
        operators: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        name: str | None = None,
    ) -> None:
        if not all(each.is_square for each in operators):
            raise ValueError("Blocks must be square.")
        name = name or "_ds_".join(each.name for each in operators)
        super().__init__(
            operators, _inherited(operators, [is_non_singular, is_self_adjoint, is_positive_definite, is_square]), name
        )

    def _sizes(self, rows: list[Any], columns: list[Any]) -> list[Any]:
        return [sum(rows), sum(columns)]

    def _by_block(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        results, start = [], constant(0)
        for each in self.operators:
            end = start + each.domain_dimension_tensor()
            results.append(getattr(each, method)(x[..., start:end, :], adjoint))
            start = end
        return concat(with_common_batch(*results), -2)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._by_block("matmul", oriented(x, adjoint_arg), adjoint)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._by_block("solve", oriented(rhs, adjoint_arg), adjoint)

    def _log_abs_determinant(self) -> Tensor:
        return functools.reduce(operator.add, [each.log_abs_determinant() for each in self.operators])


class LinearOperatorKronecker(_Combination):
    def __init__(
        self,
        operators: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        name = name or "_x_".join(each.name for each in operators)
        super().__init__(
            operators, _inherited(operators, [is_non_singular, is_self_adjoint, is_positive_definite, is_square]), name
        )

    def _sizes(self, rows: list[Any], columns: list[Any]) -> list[Any]:
        return [math.prod(rows), math.prod(columns)]

    def _by_factor(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        """Each factor acts on the first axis of a matrix's elements, and that axis then moves to the back."""
        columns = axis_size(x, -1)
        for each in self.operators:
            size = each.range_dimension_tensor() if adjoint else each.domain_dimension_tensor()
            x = matrix_transpose(getattr(each, method)(_with_rows(x, size), adjoint))
        return matrix_transpose(_with_rows(x, columns))

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._by_factor("matmul", oriented(x, adjoint_arg), adjoint)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._by_factor("solve", oriented(rhs, adjoint_arg), adjoint)

    def _log_abs_determinant(self) -> Tensor:
        size = self.domain_dimension_tensor()
        terms = [
            each.log_abs_determinant() * cast(size // each.domain_dimension_tensor(), self.dtype)
            for each in self.operators
        ]
        return functools.reduce(operator.add, terms)


def _with_rows(matrices: Tensor, rows: Any) -> Tensor:
    columns = axis_size(matrices, -2) * axis_size(matrices, -1) // rows
    return reshape(matrices, concat([shape_of(matrices)[:-2], [rows, columns]], 0))


class LinearOperatorLowRankUpdate(_Combination):
    """`base + u @ diag(diag_update) @ v.H`, solved through a matrix of the update's rank."""

    def __init__(
        self,
        base_operator: LinearOperator,
        u: Any,
        diag_update: Any = None,
        v: Any = None,
        is_diag_update_positive: Hint = None,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorLowRankUpdate",
    ) -> None:
        dtype = base_operator.dtype
        self.base_operator, self.u = base_operator, tensor_or_variable(u, dtype, "u")
        self.v = self.u if v is None else tensor_or_variable(v, dtype, "v")
        self.diag_update = None if diag_update is None else tensor_or_variable(diag_update, dtype, "diag_update")
        self.is_diag_update_positive = True if diag_update is None else is_diag_update_positive
        self.diag_operator: LinearOperator = (
            LinearOperatorIdentity(axis_size(convert_to_tensor(self.u), -1), dtype=dtype)
            if self.diag_update is None
            else LinearOperatorDiag(self.diag_update, is_positive_definite=is_diag_update_positive)
        )
        if v is None and not dtype.is_complex:
            is_self_adjoint = settled(
                is_self_adjoint, base_operator.is_self_adjoint or None, "A = L + UDU^H is always self-adjoint if L is."
            )
        if v is None and self.is_diag_update_positive and base_operator.is_positive_definite:
            is_positive_definite = settled(
                is_positive_definite, True, "A = L + UDU^H is positive definite if L and D are."
            )
        factors = [LinearOperatorFullMatrix(self.u), self.diag_operator, LinearOperatorFullMatrix(self.v).H]
        self._update = LinearOperatorComposition(factors)
        super().__init__(
            [base_operator, self._update], [is_non_singular, is_self_adjoint, is_positive_definite, is_square], name
        )
        base_operator.shape[-2:].assert_is_compatible_with(self._update.shape[-2:])

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self.base_operator.matmul(x, adjoint, adjoint_arg) + self._update.matmul(x, adjoint, adjoint_arg)

    def _capacitance(self, adjoint: bool) -> tuple[Tensor, Tensor, Tensor]:
        """With the update as `left @ right`: `inv(base) @ left`, `right`, and `I + right @ inv(base) @ left`."""
        left, other = map(convert_to_tensor, (self.v, self.u) if adjoint else (self.u, self.v))
        solved, right = self.base_operator.solve(left, adjoint), self.diag_operator.matmul(other, adjoint, True)
        return solved, right, eye(axis_size(left, -1), dtype=self.dtype) + matmul(right, solved)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        solved, right, capacitance = self._capacitance(adjoint)
        plain = self.base_operator.solve(rhs, adjoint, adjoint_arg)
        return plain - matmul(solved, matrix_solve(*with_common_batch(capacitance, matmul(right, plain))))

    def _log_abs_determinant(self) -> Tensor:
        return self.base_operator.log_abs_determinant() + slogdet(self._capacitance(False)[2])[1]

"""Adds linear operators."""

import functools
import operator
from collections.abc import Iterable

from stillflow.api.linear_operators.base import LinearOperator, all_hold
from stillflow.api.linear_operators.matrices import (
    Diagonal,
    LinearOperatorDiag,
    LinearOperatorFullMatrix,
    LinearOperatorLowerTriangular,
)
from stillflow.graph.scopes import name_scope


def add_operators(
    operators: Iterable[LinearOperator], operator_name: str | None = None, *, name: str | None = None
) -> list[LinearOperator]:
    """A list of one operator, which is diagonal or lower triangular if they all are."""
    terms = list(operators)
    if not terms:
        raise ValueError("Argument 'operators' must contain at least one operator.")
    if not all(isinstance(term, LinearOperator) for term in terms):
        raise TypeError(f"Argument 'operators' must contain only LinearOperator instances.  Found: {terms}")
    if len(terms) == 1:
        return terms
    hints = {
        "is_self_adjoint": all_hold(term.is_self_adjoint for term in terms),
        "is_positive_definite": all_hold(term.is_positive_definite for term in terms),
    }
    label = operator_name or "Add"
    with name_scope(name, "add_operators"):
        if all(isinstance(term, Diagonal) for term in terms):
            diagonal = functools.reduce(operator.add, [term.diag_part() for term in terms])
            return [LinearOperatorDiag(diagonal, name=label, **hints)]
        matrix = functools.reduce(operator.add, [term.to_dense() for term in terms])
        if all(isinstance(term, Diagonal | LinearOperatorLowerTriangular) for term in terms):
            return [LinearOperatorLowerTriangular(matrix, name=label, **hints)]
        return [LinearOperatorFullMatrix(matrix, name=label, **hints)]

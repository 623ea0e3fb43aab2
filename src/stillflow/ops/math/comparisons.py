"""Comparisons, tests and logic: the elementwise ops that give booleans."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.graph import dtypes
from stillflow.graph.dtypes import FLOATS, NUMERIC, REAL
from stillflow.ops import SCALAR, UNKNOWN, Array, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.math.elementwise import Elementwise

_comparison = functools.partial(op, "x: T, y: T", "z: bool", fresh=True)
_test = op("x: T", "y: bool", T=FLOATS, fresh=True)
_connective = op("x: bool, y: bool", "z: bool", fresh=True)
_EQUATABLE = (*NUMERIC, dtypes.bool, dtypes.string)


@_comparison(T=REAL)
class Less(Elementwise):
    function = "less"


@_comparison(T=REAL)
class LessEqual(Elementwise):
    function = "less_equal"


@_comparison(T=REAL)
class Greater(Elementwise):
    function = "greater"


@_comparison(T=REAL)
class GreaterEqual(Elementwise):
    function = "greater_equal"


@_comparison(T=_EQUATABLE)
class Equal(Elementwise):
    function = "equal"
    incompatible_shape_error: bool = True  # Otherwise, shapes that do not broadcast give a scalar: "not equal".

    def shape_rule(self, *inputs: Spec) -> Shape:
        x, y = (each.shape for each in inputs)
        if self.incompatible_shape_error:
            return x.broadcast(y)
        if not (x.is_known and y.is_known):
            return UNKNOWN
        return x.broadcast(y) if _broadcastable(x, y) else SCALAR

    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        if self.incompatible_shape_error or _broadcastable(x.shape, y.shape):
            return getattr(xp, self.function)(x, y)
        return np.bool_(self.function == "not_equal")

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Any] | None:
        return getattr(xp, self.function) if self.incompatible_shape_error else None


def _broadcastable(first: Any, second: Any) -> bool:
    return all(a == b or 1 in (a, b) for a, b in zip(list(first)[::-1], list(second)[::-1]))


@_comparison(T=_EQUATABLE)
class NotEqual(Equal):
    function = "not_equal"


@_comparison(T=NUMERIC)
class ApproximateEqual(Op):
    tolerance: float = 1e-5

    def shape_rule(self, x: Spec, y: Spec) -> Shape:
        return x.shape.merge(y.shape)

    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        if x.shape != y.shape:
            raise invalid(f"x and y must be of the same shape. x shape: {list(x.shape)}. y shape: {list(y.shape)}")
        return xp.abs(x - y) < self.tolerance


@_test
class IsNan(Elementwise):
    function = "isnan"


@_test
class IsInf(Elementwise):
    function = "isinf"


@_test
class IsFinite(Elementwise):
    function = "isfinite"


@_connective
class LogicalAnd(Elementwise):
    function = "logical_and"


@_connective
class LogicalOr(Elementwise):
    function = "logical_or"


@op("x: bool", "y: bool", fresh=True)
class LogicalNot(Elementwise):
    function = "logical_not"

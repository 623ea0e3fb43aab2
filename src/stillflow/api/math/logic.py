"""Comparisons, tests, and logic on booleans and on bits."""

from typing import Any

from stillflow.ops import Tensor, operators, raw


def equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.Equal(x, y, name=name)


def not_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.NotEqual(x, y, name=name)


def less(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.Less(x, y, name=name)


def less_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.LessEqual(x, y, name=name)


def greater(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.Greater(x, y, name=name)


def greater_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.GreaterEqual(x, y, name=name)


def approximate_equal(x: Any, y: Any, tolerance: float = 1e-5, name: str | None = None) -> Tensor:
    return raw.ApproximateEqual(x, y, tolerance=tolerance, name=name)


def is_nan(x: Any, name: str | None = None) -> Tensor:
    return raw.IsNan(x, name=name)


def is_inf(x: Any, name: str | None = None) -> Tensor:
    return raw.IsInf(x, name=name)


def is_finite(x: Any, name: str | None = None) -> Tensor:
    return raw.IsFinite(x, name=name)


def logical_not(x: Any, name: str | None = None) -> Tensor:
    return raw.LogicalNot(x, name=name)


def logical_and(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.LogicalAnd(x, y, name=name)


def logical_or(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.LogicalOr(x, y, name=name)


def logical_xor(x: Any, y: Any, name: str | None = "LogicalXor") -> Tensor:
    return operators.exclusive_or(x, y, name)


def bitwise_and(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.BitwiseAnd(x, y, name=name)


def bitwise_or(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.BitwiseOr(x, y, name=name)


def bitwise_xor(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.BitwiseXor(x, y, name=name)


def left_shift(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.LeftShift(x, y, name=name)


def right_shift(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.RightShift(x, y, name=name)


def invert(x: Any, name: str | None = None) -> Tensor:
    return raw.Invert(x, name=name)


def population_count(x: Any, name: str | None = None) -> Tensor:
    return raw.PopulationCount(x, name=name)

"""Assertions about the elements of tensors."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from stillflow.graph import dtypes
from stillflow.graph.conversion import constant_value, convert_to_tensor
from stillflow.graph.errors import invalid
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.ops import Operation, Tensor, raw

Data = Sequence[Any] | None


def Assert(condition: Any, data: Sequence[Any], summarize: int | None = None, name: str | None = None) -> Operation:
    """An op that raises InvalidArgumentError, showing `data`, if it runs while the condition is false."""
    if not isinstance(data, list | tuple):
        raise TypeError(f"Expected list for 'data' argument to 'Assert' Op, not {data!r}.")
    if not data:
        raise ValueError("Assert needs at least one item of data to show.")
    with name_scope(name, "Assert", [condition, *data]):
        node = raw.Assert(condition, data, summarize=summarize)
    # With any other data, TensorFlow puts the op in a `cond`, which checks its predicate at once.
    if not set(node.attrs["T"]) <= {dtypes.int32, dtypes.string}:
        node.inputs[0].static_shape.with_rank(0)
    return node


def all_true(truths: Tensor) -> Tensor:
    rank = truths.static_shape.rank
    return raw.All(truths, raw.Range(0, raw.Rank(truths), 1) if rank is None else list(range(rank)))


class _Relation(NamedTuple):
    symbol: str
    op_type: str
    holds: Callable[[Any, Any], Any]


_EQUAL = _Relation("==", "Equal", operator.eq)
_NOT_EQUAL = _Relation("!=", "NotEqual", operator.ne)
_LESS = _Relation("<", "Less", operator.lt)
_LESS_EQUAL = _Relation("<=", "LessEqual", operator.le)
_GREATER = _Relation(">", "Greater", operator.gt)
_GREATER_EQUAL = _Relation(">=", "GreaterEqual", operator.ge)


def _comparison(default_name: str, relation: _Relation) -> Callable[..., Operation]:
    def assertion(
        x: Any,
        y: Any,
        data: Data = None,
        summarize: int | None = None,
        message: str | None = None,
        name: str | None = None,
    ) -> Operation:
        with name_scope(name, default_name, [x, y]):
            x, y = convert_to_tensor(x, name="x"), convert_to_tensor(y, name="y")
            if data is None:
                data = [f"Condition x {relation.symbol} y did not hold element-wise:", *_shown(x=x, y=y)]
            return _compare(relation, x, y, _after(message, data), summarize)

    assertion.__name__ = assertion.__qualname__ = default_name
    return assertion


def _sign_check(default_name: str, relation: _Relation) -> Callable[..., Operation]:
    def assertion(
        x: Any, data: Data = None, summarize: int | None = None, message: str | None = None, name: str | None = None
    ) -> Operation:
        with name_scope(name, default_name, [x]):
            x = convert_to_tensor(x, name="x")
            if data is None:
                data = [f"Condition x {relation.symbol} 0 did not hold element-wise:", *_shown(x=x)]
            return _compare(relation, x, convert_to_tensor(0, x.dtype), _after(message, data), summarize)

    assertion.__name__ = assertion.__qualname__ = default_name
    return assertion


assert_equal = _comparison("assert_equal", _EQUAL)
assert_none_equal = _comparison("assert_none_equal", _NOT_EQUAL)
assert_less = _comparison("assert_less", _LESS)
assert_less_equal = _comparison("assert_less_equal", _LESS_EQUAL)
assert_greater = _comparison("assert_greater", _GREATER)
assert_greater_equal = _comparison("assert_greater_equal", _GREATER_EQUAL)
assert_negative = _sign_check("assert_negative", _LESS)
assert_non_positive = _sign_check("assert_non_positive", _LESS_EQUAL)
assert_positive = _sign_check("assert_positive", _GREATER)
assert_non_negative = _sign_check("assert_non_negative", _GREATER_EQUAL)


def assert_near(
    x: Any,
    y: Any,
    rtol: Any = None,
    atol: Any = None,
    data: Data = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Asserts `|x - y| < atol + rtol * |y|`. Both tolerances default to ten times the type's epsilon."""
    with name_scope(name, "assert_near", [x, y, rtol, atol]):
        x = convert_to_tensor(x, name="x")
        y = convert_to_tensor(y, x.dtype, "y")
        real, default = x.dtype.base_dtype.real_dtype, 10 * np.finfo(x.dtype.numpy).eps
        rtol = convert_to_tensor(default if rtol is None else rtol, real, "rtol")
        atol = convert_to_tensor(default if atol is None else atol, real, "atol")
        if data is None:
            data = ["x and y not equal to tolerance", *_shown(rtol=rtol, atol=atol, x=x, y=y)]
        return Assert(all_true(abs(x - y) < atol + rtol * abs(y)), _after(message, data), summarize)


def _compare(relation: _Relation, x: Tensor, y: Tensor, data: list[Any], summarize: int | None) -> Operation:
    truths = getattr(raw, relation.op_type)(x, y)
    if Change.CONSTANT_ASSERTIONS_FAIL_EARLY:
        left, right = constant_value(x), constant_value(y)
        if left is not None and right is not None and not np.all(relation.holds(left, right)):
            known = (item if (value := constant_value(item)) is None else value for item in data)
            raise invalid("\n".join(map(str, known)))
    return Assert(all_true(truths), data, summarize)


def _shown(**tensors: Tensor) -> list[Any]:
    return [item for role, tensor in tensors.items() for item in (f"{role} ({tensor.name}) = ", tensor)]


def _after(message: str | None, data: Sequence[Any]) -> list[Any]:
    return list(data) if message is None else [message, *data]


def is_non_decreasing(x: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "is_non_decreasing", [x]):
        return all_true(raw.LessEqual(*_neighbours(x)))


def is_strictly_increasing(x: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "is_strictly_increasing", [x]):
        return all_true(raw.Less(*_neighbours(x)))


def _neighbours(x: Any) -> tuple[Tensor, Tensor]:
    flat = raw.Reshape(x, [-1])
    return flat[:-1], flat[1:]

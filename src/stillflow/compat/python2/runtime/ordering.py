"""Python 2 orders any two values: None first, then numbers, then the rest by the name of their type."""

import builtins
import functools
import numbers
import operator
from collections.abc import Callable, Iterable
from typing import Any

from stillflow.compat.python2.runtime.byte_strings import to_bytes

Test = Callable[[Any, Any], Any]


def _is_unorderable(error: TypeError) -> bool:
    return "not supported between instances of" in str(error)


def _ordering(test: Test) -> Test:
    def compare(left: Any, right: Any) -> Any:
        try:
            return test(left, right)
        except TypeError as error:
            # An array compares its elements, so the order of types would be a wrong answer.
            if not _is_unorderable(error) or any(getattr(side, "ndim", None) for side in (left, right)):
                raise
        return test(_default_order(left, right), 0)

    return compare


less, less_equal, greater, greater_equal = map(_ordering, (operator.lt, operator.le, operator.gt, operator.ge))


def cmp(left: Any, right: Any) -> int:
    if left is right or left == right:
        return 0
    return -1 if less(left, right) else 1


def _default_order(left: Any, right: Any) -> int:
    if isinstance(left, str | bytes) and isinstance(right, str | bytes):
        return cmp(to_bytes(left), to_bytes(right))
    if any(isinstance(left, kind) and isinstance(right, kind) for kind in (list, tuple)):
        return next(filter(None, map(cmp, left, right)), len(left) - len(right))
    if isinstance(left, dict) and isinstance(right, dict):
        return len(left) - len(right) or cmp(sorted(left.items()), sorted(right.items()))
    if isinstance(left, numbers.Number) and isinstance(right, numbers.Number):
        raise TypeError("no ordering relation is defined for complex numbers")
    return cmp(_rank(left), _rank(right))


def _rank(value: Any) -> tuple[bool, str, int]:
    name = "str" if isinstance(value, bytes) else type(value).__name__
    return value is not None, "" if isinstance(value, numbers.Number) else name, id(value)


class orderable:
    """An operand of a chain such as `a < b < c`, which Python itself must evaluate to stop at the right link."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __lt__(self, other: "orderable") -> Any:
        return less(self.value, other.value)

    def __le__(self, other: "orderable") -> Any:
        return less_equal(self.value, other.value)

    def __gt__(self, other: "orderable") -> Any:
        return greater(self.value, other.value)

    def __ge__(self, other: "orderable") -> Any:
        return greater_equal(self.value, other.value)


def _in_any_order(function: Callable[..., Any], values: Any, key: Any, **options: Any) -> Any:
    """Calls `sorted`, `min` or `max` at its own speed, and again if it meets values that Python 3 cannot order."""
    if iter(values) is values:
        values = list(values)
    try:
        return function(values, key=key, **options)
    except TypeError as error:
        if not _is_unorderable(error):
            raise
    return function(values, key=orderable if key is None else lambda value: orderable(key(value)), **options)


def sorted(iterable: Iterable[Any], cmp: Any = None, key: Any = None, reverse: Any = False) -> Any:
    if cmp is None:
        return _in_any_order(builtins.sorted, list(iterable), key, reverse=bool(reverse))
    wrap = functools.cmp_to_key(cmp)
    return builtins.sorted(iterable, key=wrap if key is None else lambda value: wrap(key(value)), reverse=bool(reverse))


def sort(values: list[Any], cmp: Any = None, key: Any = None, reverse: Any = False) -> None:
    list.__setitem__(values, slice(None), sorted(values, cmp, key, reverse))


def _extreme(function: Callable[..., Any]) -> Callable[..., Any]:
    def pick(*values: Any, key: Any = None, **options: Any) -> Any:
        if len(values) > 1 and key is None and not options:
            try:
                return function(values)
            except TypeError:
                pass
        return _in_any_order(function, values[0] if len(values) == 1 else values, key, **options)

    return pick


minimum, maximum = _extreme(min), _extreme(max)

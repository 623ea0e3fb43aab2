"""Python's operators and conversions as they acted on the values of NumPy 1.

Hot loops run these, so each first gets rid of the common case. NumPy is not imported until one of its values turns
up, since programs set its environment variables first.
"""

import collections
import functools
import operator
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

PLAIN = frozenset(
    {int, float, bool, complex, str, bytes, list, tuple, dict, set, collections.defaultdict, collections.Counter}
)


# Filled as types turn up. Between two settled types, arithmetic gives what it always gave.
_SETTLED: set[type] = set(PLAIN)
_ARRAYS: set[type] = set()
_SEEN: set[type] = set(PLAIN)


def _note(kind: type) -> None:
    numpy = sys.modules.get("numpy")
    if numpy is not None and issubclass(kind, numpy.ndarray):
        _ARRAYS.add(kind)
    elif numpy is None or not issubclass(kind, numpy.number | numpy.bool_) or kind in (numpy.float64, numpy.int64):
        _SETTLED.add(kind)
    _SEEN.add(kind)


def _promoted(left: Any, right: Any) -> tuple[Any, Any]:
    for kind in (type(left), type(right)):
        if kind not in _SEEN:
            _note(kind)
    if type(left) in _SETTLED and type(right) in _SETTLED:
        return left, right
    return _promotion()(left, right)


@functools.cache
def _promotion() -> Callable[[Any, Any], tuple[Any, Any]]:
    from stillflow.compat.old_libraries.numpy_promotion import promoted

    return promoted


def _arithmetic(operate: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def apply(left: Any, right: Any) -> Any:
        if type(left) in _SETTLED:
            if type(right) in _SETTLED or (type(left) is float and _takes_float(right, left)):
                return operate(left, right)
        elif type(right) in _ARRAYS:
            if type(left) in _ARRAYS and left.ndim and right.ndim:
                return operate(left, right)
        elif type(right) is float and _takes_float(left, right):
            return operate(left, right)
        return operate(*_promoted(left, right))

    return apply


def _takes_float(array: Any, number: float) -> bool:
    """Whether this is an array, beside a float that any float type can hold."""
    return type(array) in _ARRAYS and array.ndim and -65000.0 < number < 65000.0


_remainder = _arithmetic(operator.mod)


def _mod(left: Any, right: Any) -> Any:
    if not isinstance(left, str):
        return _remainder(left, right)
    try:
        return left % right
    except TypeError:
        pass
    if isinstance(right, dict):
        return left % {key: _printable(value) for key, value in right.items()}
    return left % (tuple(map(_printable, right)) if isinstance(right, tuple) else _printable(right))


ARITHMETIC = {
    name: _arithmetic(getattr(operator, name)) for name in ("add", "sub", "mul", "truediv", "floordiv", "pow", "lshift")
} | {"mod": _mod}


def operand(target: Any, value: Any) -> Any:
    """The right side of `target += value`."""
    if type(target) in _SETTLED and type(value) in _SETTLED:
        return value
    return _promoted(target, value)[1]


def scalar(value: Any) -> Any:
    """An array of one element converted to a number whatever its rank."""
    if type(value) not in _SEEN:
        _note(type(value))
    if type(value) in _ARRAYS and value.size == 1 and value.ndim:
        return value.flat[0]
    return value


def truth(value: Any) -> Any:
    """A condition, in which an empty array is false."""
    if type(value) not in _SEEN:
        _note(type(value))
    return False if type(value) in _ARRAYS and not value.size else value


def scalars(values: Iterable[Any]) -> Iterator[Any]:
    return map(scalar, values)


def _printable(value: Any) -> Any:
    return value if scalar(value) is value else _OneElement(value)


class _OneElement:
    """A number to `%d` and `%f`, and an array to `%s`."""

    def __init__(self, array: Any) -> None:
        self._array = array

    def __float__(self) -> float:
        return float(scalar(self._array))

    def __int__(self) -> int:
        return int(scalar(self._array))

    def __str__(self) -> str:
        return str(self._array)

    def __repr__(self) -> str:
        return repr(self._array)


def indexable(container: Any) -> Any:
    if type(container) not in _SEEN:
        _note(type(container))
    if type(container) not in _ARRAYS:
        return container
    lenient = _LenientArray()
    lenient.array = container
    return lenient


def store(value: Any, container: Any, index: Any) -> None:
    """`container[index] = value`, with the arguments in the order that Python evaluates them."""
    try:
        container[index] = value
        return
    except (IndexError, TypeError, ValueError, OverflowError):
        if indexable(container) is container:
            raise
    from stillflow.compat.old_libraries.numpy_arrays import storable

    container[_old_index(index)] = storable(value, container.dtype)


class _LenientArray:
    """Tries today's indexing first. A second try is made outside the handler, so an error is reported once."""

    __slots__ = ("array",)
    array: Any

    def __getitem__(self, index: Any) -> Any:
        try:
            return self.array[index]
        except (IndexError, TypeError, ValueError):
            pass
        return self.array[_old_index(index)]

    def __setitem__(self, index: Any, value: Any) -> None:
        store(value, self.array, index)

    def __delitem__(self, index: Any) -> None:
        del self.array[index]


def _old_index(index: Any) -> Any:
    from stillflow.compat.old_libraries.numpy_arrays import old_index

    return old_index(index)

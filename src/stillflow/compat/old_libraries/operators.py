"""Python's operators and conversions as they acted on the values of NumPy 1.

Hot loops run these, so each first gets rid of the common case. NumPy is not imported until one of its values turns
up, since programs set its environment variables first.
"""

import collections
import operator
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

PLAIN = frozenset(
    {int, float, bool, complex, str, bytes, list, tuple, dict, set, collections.defaultdict, collections.Counter}
)


class _Kinds(dict[type, int]):
    def __missing__(self, kind: type) -> int:
        numpy = sys.modules.get("numpy")
        self[kind] = _OTHER
        if numpy is not None and issubclass(kind, numpy.ndarray):
            self[kind] = _ARRAY
        elif numpy is not None and issubclass(kind, numpy.number | numpy.bool_):
            self[kind] = _WIDE_SCALAR if kind in (numpy.float64, numpy.int64) else _NARROW_SCALAR
        return self[kind]


_OTHER, _WIDE_SCALAR, _NARROW_SCALAR, _ARRAY = 0, 1, 2, 4
_KINDS = _Kinds()


def _promoted(left: Any, right: Any) -> tuple[Any, Any]:
    """Replaces itself, as an import on every call would be slow."""
    from stillflow.compat.old_libraries.numpy_promotion import promoted

    globals()["_promoted"] = promoted
    return promoted(left, right)


def _arithmetic(operate: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def apply(left: Any, right: Any) -> Any:
        if _KINDS[type(left)] | _KINDS[type(right)] > _WIDE_SCALAR:
            left, right = _promoted(left, right)
        return operate(left, right)

    return apply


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
    if _KINDS[type(target)] | _KINDS[type(value)] > _WIDE_SCALAR:
        return _promoted(target, value)[1]
    return value


def scalar(value: Any) -> Any:
    """An array of one element converted to a number whatever its rank."""
    if _KINDS[type(value)] == _ARRAY and value.size == 1 and value.ndim:
        return value.flat[0]
    return value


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
    if _KINDS[type(container)] != _ARRAY:
        return container
    lenient = _LenientArray()
    lenient.array = container
    return lenient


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
        try:
            self.array[index] = value
            return
        except (IndexError, TypeError, ValueError, OverflowError):
            pass
        from stillflow.compat.old_libraries.numpy_arrays import storable

        self.array[_old_index(index)] = storable(value, self.array.dtype)

    def __delitem__(self, index: Any) -> None:
        del self.array[index]


def _old_index(index: Any) -> Any:
    from stillflow.compat.old_libraries.numpy_arrays import old_index

    return old_index(index)

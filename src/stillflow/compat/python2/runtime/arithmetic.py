"""Classic division and rounding."""

import math
import operator
import sys
from typing import Any

from stillflow.compat.old_libraries.operators import ARITHMETIC, indexable, operand, scalar
from stillflow.compat.python2.runtime.byte_strings import array_kind

_PLAIN = (int, float)
_true_divide, _floor_divide = ARITHMETIC["truediv"], ARITHMETIC["floordiv"]  # With NumPy 1's result types.


def divide(left: Any, right: Any) -> Any:
    kind, other = type(left), type(right)
    if kind is int and other is int:
        return left // right
    if kind in _PLAIN and other in _PLAIN:
        return left / right
    if _are_integers(left, right):
        return _floor_divide(left, right)
    result = _own_division(left, right)
    return _true_divide(left, right) if result is NotImplemented else result


def divide_in_place(left: Any, right: Any) -> Any:
    if type(left) in _PLAIN:
        return divide(left, right)
    if _are_integers(left, right):
        return operator.ifloordiv(left, operand(left, right))
    if _holds_objects(left):
        left[...] = divide(left, right)
        return left
    result = _call(left, "__idiv__", right)
    if result is NotImplemented:
        result = _own_division(left, right)
    return operator.itruediv(left, operand(left, right)) if result is NotImplemented else result


def _own_division(left: Any, right: Any) -> Any:
    result = _call(left, "__div__", right)
    if result is NotImplemented:
        result = _call(right, "__rdiv__", left)
    if result is NotImplemented and (_holds_objects(left) or _holds_objects(right)):
        return sys.modules["numpy"].frompyfunc(divide, 2, 1)(left, right)
    return result


def _holds_objects(value: Any) -> bool:
    return array_kind(value) == "O"


def _call(value: Any, name: str, other: Any) -> Any:
    method = getattr(type(value), name, None)
    return NotImplemented if method is None else method(value, other)


def _are_integers(left: Any, right: Any) -> bool:
    return _is_integer(left, right) and _is_integer(right, left)


def _is_integer(value: Any, other: Any) -> bool:
    if isinstance(value, int):
        return True
    numpy = sys.modules.get("numpy")
    if numpy is None:
        return False
    arrays = numpy.ndarray, numpy.generic
    if isinstance(value, list | tuple | range) and isinstance(other, arrays):
        value = numpy.asarray(value)
    return isinstance(value, arrays) and value.dtype.kind in "iub"


def divide_arrays(left: Any, right: Any, *out: Any, **options: Any) -> Any:
    """`numpy.divide`, which followed `/`."""
    from stillflow.compat.old_libraries.numpy_promotion import promoted

    numpy = sys.modules["numpy"]
    whole = _are_integers(numpy.asanyarray(left), numpy.asanyarray(right))
    if options.get("dtype") is not None:
        whole = numpy.dtype(options["dtype"]).kind in "iub"
    return (numpy.floor_divide if whole else numpy.true_divide)(*promoted(left, right), *out, **options)


class _Dividend:
    __slots__ = ("_value",)

    def __init__(self, value: Any) -> None:
        self._value = value

    def __itruediv__(self, divisor: Any) -> Any:
        return divide_in_place(self._value, divisor)


class DividedOwner:
    """Stands for `owner` in `owner.name /= x` and `owner[index] /= x`, so that Python evaluates each part once."""

    __slots__ = ("owner",)

    def __init__(self, owner: Any) -> None:
        object.__setattr__(self, "owner", owner)

    def __getattribute__(self, name: str) -> _Dividend:
        return _Dividend(getattr(_owner(self), name))

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(_owner(self), name, value)

    def __getitem__(self, index: Any) -> _Dividend:
        return _Dividend(indexable(_owner(self))[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        indexable(_owner(self))[index] = value


def _owner(stand_in: DividedOwner) -> Any:
    return object.__getattribute__(stand_in, "owner")


def round_away(number: Any, ndigits: int = 0) -> float:
    """Always a float, and halves go away from zero."""
    number, ndigits = _to_float(number), operator.index(ndigits)
    if not math.isfinite(number) or abs(ndigits) > 400:
        return round(number, ndigits)
    numerator, denominator = number.as_integer_ratio()
    if ndigits >= 0:
        numerator *= 10**ndigits
    else:
        denominator *= 10**-ndigits
    if 2 * (numerator % denominator) != denominator:
        return round(number, ndigits)
    units = abs(numerator) // denominator + 1
    return math.copysign(units / 10**ndigits if ndigits >= 0 else units * 10**-ndigits, number)


def floor(number: Any) -> float:
    number = _to_float(number)
    return math.copysign(math.floor(number), number) if math.isfinite(number) else number


def ceil(number: Any) -> float:
    return -floor(-_to_float(number))


def _to_float(number: Any) -> float:
    if isinstance(number, str | bytes):
        raise TypeError("a float is required")
    return float(scalar(number))

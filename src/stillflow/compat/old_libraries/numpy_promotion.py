"""NumPy 1's result types.

There, a scalar beside an array of its own kind or a higher one counted by its value and not its type, whether it was
Python's or NumPy's. Between scalars, Python's numbers counted as 64 bits.
"""

import functools
from typing import Any

import numpy as np

_PYTHON_TYPES = {bool: np.dtype(bool), int: np.dtype(np.int64), float: np.dtype(float), complex: np.dtype(complex)}
_RANKS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 2}
_ARRAYS = (np.ndarray, np.generic)


def promoted(left: Any, right: Any) -> tuple[Any, Any]:
    """The operands, with scalars cast so that today's rules give the old result."""
    left_type = left.dtype if isinstance(left, _ARRAYS) else _PYTHON_TYPES.get(type(left))
    right_type = right.dtype if isinstance(right, _ARRAYS) else _PYTHON_TYPES.get(type(right))
    if left_type is right_type or left_type is None or right_type is None:
        return left, right
    if left_type.kind not in _RANKS or right_type.kind not in _RANKS:
        return left, right
    left_is_array, right_is_array = getattr(left, "ndim", 0), getattr(right, "ndim", 0)
    if left_is_array:
        return left, right if right_is_array else _beside_array(left_type, right, right_type)
    if right_is_array:
        return _beside_array(right_type, left, left_type), right
    common = np.promote_types(left_type, right_type)
    return _cast(left, common), _cast(right, common)


def _beside_array(array_type: np.dtype[Any], value: Any, value_type: np.dtype[Any]) -> Any:
    if array_type.kind == "f" and value_type.kind == "f" and -65000 < value < 65000:
        return float(value) if value_type.itemsize <= 8 else array_type.type(value)
    if _RANKS[value_type.kind] > _RANKS[array_type.kind]:
        return _cast(value, np.promote_types(array_type, value_type))
    smallest = np.min_scalar_type(value)
    if smallest.kind == "u" and array_type.kind == "i" and int(value) < 1 << (8 * smallest.itemsize - 1):
        smallest = np.dtype(f"i{smallest.itemsize}")
    return _cast(value, np.promote_types(array_type, smallest))


def _cast(value: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(value, np.ndarray):
        return value.astype(dtype, copy=False)
    if type(value) is int and not -(1 << 63) <= value < 1 << 63 and dtype.kind == "i":
        return np.array(value, object)
    return dtype.type(value)


class _OldUfunc:
    def __init__(self, ufunc: np.ufunc) -> None:
        self._ufunc = ufunc

    def __call__(self, left: Any, right: Any, *arguments: Any, **options: Any) -> Any:
        return self._ufunc(*promoted(left, right), *arguments, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._ufunc, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _OldUfunc, (self._ufunc,)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._ufunc

    def __hash__(self) -> int:
        return hash(self._ufunc)


add, subtract, multiply, divide, power, maximum, minimum = map(
    _OldUfunc, (np.add, np.subtract, np.multiply, np.divide, np.power, np.maximum, np.minimum)
)
true_divide = divide
_clip, _where = np.clip, np.where


@functools.wraps(_clip)
def clip(a: Any, a_min: Any, a_max: Any, *arguments: Any, **options: Any) -> Any:
    return _clip(a, promoted(a, a_min)[1], promoted(a, a_max)[1], *arguments, **options)


@functools.wraps(_where)
def where(condition: Any, *choices: Any) -> Any:
    return _where(condition, *(promoted(*choices) if len(choices) == 2 else choices))

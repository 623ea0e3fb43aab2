"""NumPy 1's functions and constants that have no plain new name, or take other arguments today."""

import builtins
import functools
import math as math
import sys
import warnings as warnings
from collections.abc import Callable, Iterable, Sequence
from types import GeneratorType, SimpleNamespace
from typing import Any

import numpy as np

from stillflow.compat.old_libraries import numpy_arrays

# Programs replace NumPy's functions with wrappers of ours, so ours must not look them up later.
_today = SimpleNamespace(**vars(np))

NINF, PZERO, NZERO = -math.inf, 0.0, -0.0
sctypes = {
    "int": [np.int8, np.int16, np.int32, np.int64],
    "uint": [np.uint8, np.uint16, np.uint32, np.uint64],
    "float": [np.float16, np.float32, np.float64, np.longdouble],
    "complex": [np.complex64, np.complex128, np.clongdouble],
    "others": [bool, object, bytes, str, np.void],
}


class _Casts:
    def __getitem__(self, dtype: Any) -> Callable[[Any], np.ndarray]:
        return lambda value: np.asarray(value).astype(dtype)


cast = _Casts()


def asscalar(a: Any) -> Any:
    return a.item()


def asfarray(a: Any, dtype: Any = float) -> np.ndarray:
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else float)


def alen(a: Any) -> int:
    return len(a) if hasattr(a, "__len__") and getattr(a, "shape", None) != () else 1


def in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False) -> np.ndarray:
    return np.isin(ar1, ar2, assume_unique, invert).ravel()


def msort(a: Any) -> np.ndarray:
    return np.sort(a, axis=0)


def issubsctype(arg1: Any, arg2: Any) -> bool:
    return np.issubdtype(*(kind.dtype if isinstance(kind, np.ndarray) else kind for kind in (arg1, arg2)))


def issubclass_(arg1: Any, arg2: Any) -> bool:
    return isinstance(arg1, type) and issubclass(arg1, arg2)


def find_common_type(array_types: Sequence[Any], scalar_types: Sequence[Any]) -> np.dtype[Any]:
    """Scalars count only if they are of a higher kind."""
    if array_types and scalar_types:
        arrays, scalars = np.result_type(*array_types), np.result_type(*scalar_types)
        if "buifcSUVO".find(scalars.kind) <= "buifcSUVO".find(arrays.kind):
            return arrays
    return np.result_type(*array_types, *scalar_types)


def fromstring(string: Any, dtype: Any = float, count: int = -1, sep: str = "") -> np.ndarray:
    if sep:
        return _today.fromstring(string, dtype, count, sep=sep)
    return np.frombuffer(string.encode() if isinstance(string, str) else string, dtype, count).copy()


def set_printoptions(*arguments: Any, **options: Any) -> None:
    threshold = options.get("threshold")
    if isinstance(threshold, str) or threshold != threshold:  # NaN and "nan" meant no limit.
        options["threshold"] = sys.maxsize
    _today.set_printoptions(*arguments, **options)


def _converted(data: Any) -> Any:
    """Lists may be ragged."""
    return numpy_arrays.asarray(data) if isinstance(data, list | tuple) else data


def _of_any_iterable(join: Any) -> Callable[..., np.ndarray]:
    @functools.wraps(join)
    def lenient(*arguments: Any, **options: Any) -> np.ndarray:
        if arguments and isinstance(arguments[0], Iterable) and not isinstance(arguments[0], np.ndarray):
            arguments = (list(map(_converted, arguments[0])), *arguments[1:])
        return join(*arguments, **options)

    lenient.__module__ = __name__
    return lenient


stack, vstack, hstack, dstack, column_stack = map(
    _of_any_iterable, (np.stack, np.vstack, np.hstack, np.dstack, np.column_stack)
)


def _giving_a_list(function: Any) -> Callable[..., Any]:
    @functools.wraps(function)
    def listed(*arguments: Any, **options: Any) -> Any:
        result = function(*arguments, **options)
        return list(result) if isinstance(result, tuple) else result

    listed.__module__ = __name__
    return listed


meshgrid, broadcast_arrays, gradient, atleast_1d, atleast_2d, atleast_3d = map(
    _giving_a_list, (np.meshgrid, np.broadcast_arrays, np.gradient, np.atleast_1d, np.atleast_2d, np.atleast_3d)
)


def sum(a: Any, *arguments: Any, **options: Any) -> Any:
    if isinstance(a, GeneratorType) and not arguments and not options:
        return builtins.sum(a)
    return _today.sum(_converted(a), *arguments, **options)


def histogram(
    a: Any, bins: Any = 10, range: Any = None, normed: Any = None, weights: Any = None, density: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    return _today.histogram(a, bins, range, density=bool(normed) if density is None else density, weights=weights)


def reshape(a: Any, newshape: Any = None, order: Any = "C", *, shape: Any = None) -> np.ndarray:
    return _today.reshape(_converted(a), numpy_arrays.whole(shape if newshape is None else newshape), order=order)


def _taking_interpolation(function: Any) -> Callable[..., Any]:
    @functools.wraps(function)
    def renamed(*arguments: Any, interpolation: str | None = None, **options: Any) -> Any:
        return function(*arguments, **options | ({"method": interpolation} if interpolation else {}))

    renamed.__module__ = __name__
    return renamed


percentile, quantile, nanpercentile, nanquantile = map(
    _taking_interpolation, (np.percentile, np.quantile, np.nanpercentile, np.nanquantile)
)


def tostring(array: Any, order: str = "C") -> bytes:
    return array.tobytes(order)


def itemset(array: np.ndarray, *arguments: Any) -> None:
    *index, value = arguments
    place = index[0] if len(index) == 1 else tuple(index)
    if isinstance(place, tuple) and place:
        array[place] = value
    elif place == () and array.size != 1:
        raise ValueError("can only convert an array of size 1 to a Python scalar")
    else:
        array.flat[place or 0] = value


def ptp(array: np.ndarray, *arguments: Any, **options: Any) -> Any:
    return np.ptp(array, *arguments, **options)


def newbyteorder(array: np.ndarray, new_order: Any = "S") -> np.ndarray:
    return array.view(array.dtype.newbyteorder(new_order))

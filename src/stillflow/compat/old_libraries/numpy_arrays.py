"""Making and indexing arrays as NumPy 1 allowed: ragged lists, floats as sizes and indices, integers that wrap."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from stillflow.compat.old_libraries.operators import scalar

_array = np.array
_MAX_RANK = 32


def whole(value: Any) -> Any:
    """Truncates the floats in a size, a shape or an index."""
    if isinstance(value, float | np.floating):
        return int(value)
    if isinstance(value, slice):
        return slice(*(whole(scalar(part)) for part in (value.start, value.stop, value.step)))
    if isinstance(value, tuple | list):
        return (tuple if isinstance(value, tuple) else list)(map(whole, value))
    return value


def _size(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return value.astype(np.intp)
    return tuple(whole(scalar(part)) for part in value) if isinstance(value, tuple | list) else whole(value)


def old_index(index: Any) -> Any:
    # A short list meant a tuple if it held anything but numbers.
    if isinstance(index, list) and len(index) < _MAX_RANK and not all(map(np.isscalar, index)):
        index = tuple(index)
    return whole(index)


def storable(value: Any, dtype: np.dtype[Any]) -> Any:
    """What today's NumPy needs in order to store this value as NumPy 1 did."""
    if type(value) is int and dtype.kind in "iu":
        return _array(value, np.int64).astype(dtype)
    return value if dtype.kind == "O" else scalar(value)


def _with_float_sizes(function: Callable[..., Any], positions: slice, keywords: str = "") -> Callable[..., Any]:
    @functools.wraps(function)
    def lenient(*arguments: Any, **options: Any) -> Any:
        try:
            return function(*arguments, **options)
        except TypeError:
            pass
        mended = list(arguments)
        mended[positions] = map(_size, mended[positions])
        options.update({name: _size(options[name]) for name in keywords.split() if name in options})
        return function(*mended, **options)

    return _named_here(lenient)


def _named_here(function: Any) -> Any:
    function.__module__, function.__qualname__ = __name__, function.__name__  # So that it can be pickled.
    return function


zeros, ones, empty, full = (_with_float_sizes(f, slice(1), "shape") for f in (np.zeros, np.ones, np.empty, np.full))
eye = _with_float_sizes(np.eye, slice(2), "N M")
linspace = _with_float_sizes(np.linspace, slice(2, 3), "num")
tile = _with_float_sizes(np.tile, slice(1, 2), "reps")
repeat = _with_float_sizes(np.repeat, slice(1, 2), "repeats")
reshape_method = _with_float_sizes(np.ndarray.reshape, slice(1, None))
rand, randn = (_with_float_sizes(f, slice(None)) for f in (np.random.rand, np.random.randn))


def _with_ragged_lists(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def lenient(*arguments: Any, **options: Any) -> Any:
        if options.get("copy", True) is False:  # This meant "only if needed".
            options["copy"] = None
        try:
            return function(*arguments, **options)
        except (ValueError, OverflowError) as error:
            if not arguments:
                raise
            dtype = arguments[1] if len(arguments) > 1 else options.get("dtype")
            mended = _mended(arguments[0], dtype, error)
            if mended is None:
                raise
        return function(mended, *arguments[1:], **options)

    return _named_here(lenient)


def _mended(data: Any, dtype: Any, error: Exception) -> np.ndarray | None:
    if isinstance(error, OverflowError):
        return None if dtype is None else _array(data, np.int64).astype(dtype)
    if "inhomogeneous" not in str(error):
        return None
    objects = _objects(data)
    if dtype is None:
        return objects
    cells = [scalar(cell) for cell in objects.flat]
    return _array(cells, dtype).reshape(objects.shape) if all(map(np.isscalar, cells)) else None


def _objects(rows: Sequence[Any]) -> np.ndarray:
    try:
        return _array(rows, object)
    except ValueError:  # The rows are arrays that agree in their first size only.
        return np.fromiter(rows, object, len(rows))


array = _with_ragged_lists(np.array)
asarray = _with_ragged_lists(np.asarray)
asanyarray = _with_ragged_lists(np.asanyarray)


def of_ragged_list(function: Any) -> Callable[..., Any]:
    """For a function that makes an array of its first argument."""

    @functools.wraps(function)
    def lenient(*arguments: Any, **options: Any) -> Any:
        try:
            return function(*arguments, **options)
        except ValueError as error:
            if not arguments or "inhomogeneous" not in str(error):
                raise
        return function(asanyarray(arguments[0]), *arguments[1:], **options)

    return _named_here(lenient)


shape, size, ndim, copy, mean = map(of_ragged_list, (np.shape, np.size, np.ndim, np.copy, np.mean))
transpose, squeeze, take, delete = map(of_ragged_list, (np.transpose, np.squeeze, np.take, np.delete))
split, array_split = map(of_ragged_list, (np.split, np.array_split))
choice, permutation = map(of_ragged_list, (np.random.choice, np.random.permutation))

"""`xp` on NumPy. A result of rank 0 may be a NumPy scalar, and nothing widens a dtype."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from stillflow.backends import Array

Axes = int | tuple[int, ...] | None

checks_indices = False  # whether `take`, `add_rows` and indexing refuse every index that is out of range

add, subtract, multiply, divide, negative = np.add, np.subtract, np.multiply, np.divide, np.negative
floor_divide, remainder, fmod, power = np.floor_divide, np.remainder, np.fmod, np.power
maximum, minimum, abs, sign, square, sqrt = np.maximum, np.minimum, np.abs, np.sign, np.square, np.sqrt
exp, expm1, log, log1p = np.exp, np.expm1, np.log, np.log1p
sin, cos, tan, asin, acos, atan, atan2 = np.sin, np.cos, np.tan, np.asin, np.acos, np.atan, np.atan2
sinh, cosh, tanh, asinh, acosh, atanh = np.sinh, np.cosh, np.tanh, np.asinh, np.acosh, np.atanh
floor, ceil, rint, trunc, conj, real, imag = np.floor, np.ceil, np.rint, np.trunc, np.conj, np.real, np.imag
isnan, isinf, isfinite, where = np.isnan, np.isinf, np.isfinite, np.where
equal, not_equal, less, less_equal = np.equal, np.not_equal, np.less, np.less_equal
greater, greater_equal = np.greater, np.greater_equal
logical_and, logical_or, logical_not = np.logical_and, np.logical_or, np.logical_not
zeros, ones, full, arange, asarray = np.zeros, np.ones, np.full, np.arange, np.asarray
concatenate, flip, tile = np.concatenate, np.flip, np.tile
take_along_axis, matmul, dot = np.take_along_axis, np.matmul, np.ndarray.dot


def _special(name: str) -> Callable[[Array], Array]:
    def function(x: Array) -> Array:
        import scipy.special

        return getattr(scipy.special, name)(x).astype(x.dtype, copy=False)

    return function


erf, erfc, lgamma, digamma = map(_special, ("erf", "erfc", "gammaln", "digamma"))


def rsqrt(x: Array) -> Array:
    return 1 / np.sqrt(x)


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def softmax(x: Array) -> Array:
    """Along the last axis."""
    weights = np.exp(x - np.maximum.reduce(x, -1, keepdims=True))
    weights /= np.add.reduce(weights, -1, keepdims=True)
    return weights


def log_softmax(x: Array) -> Array:
    shifted = x - np.maximum.reduce(x, -1, keepdims=True)
    shifted -= np.log(np.add.reduce(np.exp(shifted), -1, keepdims=True))
    return shifted


def to_numpy(x: Array) -> Array:
    return x


def dtype(x: Array) -> np.dtype[Any]:
    return x.dtype


def size(x: Array) -> int:
    return x.size


def astype(x: Array, dtype: np.dtype[Any]) -> Array:
    return x.astype(dtype, copy=False)


def copy(x: Array) -> Array:
    """A contiguous copy that may be written."""
    return np.array(x, order="C")


def zeros_like(x: Array) -> Array:
    return np.zeros(x.shape, x.dtype)


def ones_like(x: Array) -> Array:
    return np.ones(x.shape, x.dtype)


def broadcast_to(x: Array, shape: Sequence[int]) -> Array:
    if x.ndim > len(shape) or math.prod(shape) > 4096:
        return np.broadcast_to(x, shape)
    filled = np.empty(shape, x.dtype)  # Quicker than making the view.
    filled[...] = x
    return filled


def transpose(x: Array, axes: Sequence[int]) -> Array:
    return x.transpose(axes)


def stack(arrays: Sequence[Array], axis: int) -> Array:
    # `np.array` is several times quicker on small pieces, but would nest the 0-d arrays of strings.
    return np.array(arrays) if axis == 0 and arrays[0].dtype != object else np.stack(arrays, axis)


def take(x: Array, indices: Array, axis: int) -> Array:
    return x.take(indices, axis)


def add_rows(x: Array, rows: Array, updates: Array) -> None:
    """In place, `x[rows[i]] += updates[i]` for each i of a vector; repeated rows add up."""
    if x.ndim > 1 and len(set(rows.tolist())) == len(rows):
        sums = x.take(rows, 0)
        sums += updates
        x[rows] = sums
        return
    if x.dtype == np.float32 and x.ndim > 1 and x.shape[-1] % 2 == 0 and x.flags.c_contiguous:
        # The cost goes by the number of elements, so floats are added in pairs.
        x, updates = x.view(np.complex64), np.ascontiguousarray(updates, x.dtype).view(np.complex64)
    combine_rows(np.add, x, rows, updates)


def combine_rows(function: np.ufunc, x: Array, rows: Array, updates: Array) -> None:
    """`function.at` over rows, by way of its quick path, which is for vectors only. Not part of `xp`."""
    if x.ndim > 1 and x.size and x.flags.c_contiguous:
        width = x.size // len(x)
        x, rows, updates = x.ravel(), (rows[:, None] * np.intp(width) + np.arange(width)).ravel(), updates.ravel()
    function.at(x, rows, updates)


def sum(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    return np.add.reduce(x, axis, x.dtype, None, keepdims)


def prod(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    return np.multiply.reduce(x, axis, x.dtype, None, keepdims)


def max(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    return np.maximum.reduce(x, axis, None, None, keepdims)


def min(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    return np.minimum.reduce(x, axis, None, None, keepdims)


def any(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    return np.logical_or.reduce(x, axis, None, None, keepdims)


def all(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    return np.logical_and.reduce(x, axis, None, None, keepdims)


def argmax(x: Array, axis: int) -> Array:
    return x.argmax(axis)


def argmin(x: Array, axis: int) -> Array:
    return x.argmin(axis)


def cumsum(x: Array, axis: int) -> Array:
    return x.cumsum(axis, x.dtype)


def cumprod(x: Array, axis: int) -> Array:
    return x.cumprod(axis, x.dtype)


def relu(x: Array) -> Array:
    return np.maximum(x, x.dtype.type(0))


def where_positive(x: Array, values: Array) -> Array:
    """`values * (x > 0)`, for arrays of one shape."""
    return values * (x > 0)


def accurate_sum(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """For floats. NumPy adds pairwise only along the innermost axis, so long or narrow sums get a wider total."""
    if x.size < 1 << 16 and x.itemsize > 2:
        return np.add.reduce(x, axis, None, None, keepdims)
    return np.add.reduce(x, axis, np.promote_types(x.dtype, np.float64), None, keepdims).astype(x.dtype, copy=False)


def subtract_product(x: Array, y: Array, factor: Array) -> None:
    """In place, `x -= y * factor`."""
    x -= y * factor


def scale_and_add(x: Array, factor: Array, y: Array) -> None:
    """In place, `x = x * factor + y`."""
    x *= factor
    x += y


fmax, fmin = np.fmax, np.fmin

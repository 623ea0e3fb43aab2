"""`xp` for the native tier: the functions of `numpy_namespace`, which record instructions in place of computing.

A function that is missing here, or raises, leaves its op to Python.
"""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from stillflow.backends.native import layout, products
from stillflow.backends.native.arrays import Traced, as_dims
from stillflow.backends.native.instructions import POSITIONS, View
from stillflow.backends.native.primitives import BOOL, INT64, MOST_ENTRIES, Primitives, check_sizes, reduced_axes
from stillflow.backends.native.sizes import Int, Size, Untraceable, maximum, same

# A longer sum of float32 is made in float64, since its terms are added one after another.
_LONGEST_NARROW_SUM = 512


def _function(name: str, floats: bool = False) -> Callable[..., Traced]:
    return lambda self, *inputs: self.elementwise(name, *inputs, floats=floats)


def _of_floats(name: str) -> Callable[..., Traced]:
    return _function(name, floats=True)


def _logical(name: str) -> Callable[..., Traced]:
    return lambda self, *inputs: self.elementwise(name, *[self.asarray(x, BOOL) for x in inputs])


class RecordingNamespace(Primitives):
    checks_indices = True

    add, subtract, multiply, negative = map(_function, ("add", "subtract", "multiply", "negative"))
    maximum, minimum, fmax, fmin, abs = map(_function, ("maximum", "minimum", "fmax", "fmin", "abs"))
    floor_divide, remainder, fmod, where = map(_function, ("floor_divide", "remainder", "fmod", "where"))
    less, less_equal, equal = map(_function, ("less", "less_equal", "equal"))
    greater, greater_equal, not_equal = map(_function, ("greater", "greater_equal", "not_equal"))
    bitwise_and, bitwise_or, invert = map(_function, ("bitwise_and", "bitwise_or", "invert"))
    logical_and, logical_or, logical_not = map(_logical, ("bitwise_and", "bitwise_or", "invert"))
    divide, sqrt, exp, expm1, log, log1p = map(_of_floats, ("divide", "sqrt", "exp", "expm1", "log", "log1p"))
    floor, ceil, rint, trunc, tanh, erf, erfc = map(
        _of_floats, ("floor", "ceil", "rint", "trunc", "tanh", "erf", "erfc")
    )
    sin, cos, tan, asin, acos, atan, atan2 = map(_of_floats, ("sin", "cos", "tan", "asin", "acos", "atan", "atan2"))
    sinh, cosh, asinh, acosh, atanh = map(_of_floats, ("sinh", "cosh", "asinh", "acosh", "atanh"))

    def elementwise(self, function: str, *inputs: Any, floats: bool = False) -> Traced:
        result = super().elementwise(function, *inputs, floats=floats)
        if function in ("floor_divide", "remainder") and result.dtype.kind == "f":
            raise Untraceable("it rounds a division of floats")
        if function in ("add", "subtract", "multiply", "negative", "abs") and result.dtype == BOOL:
            raise Untraceable("it does arithmetic on booleans")
        return result

    def power(self, x: Any, y: Any) -> Traced:
        result = self.elementwise("pow", x, y)
        if result.dtype.kind != "f":
            raise Untraceable("it takes powers of integers")
        return result

    def square(self, x: Traced) -> Traced:
        return x * x

    def rsqrt(self, x: Traced) -> Traced:
        return 1 / self.sqrt(x)

    def sigmoid(self, x: Traced) -> Traced:
        return 1 / (1 + self.exp(-x))

    def relu(self, x: Traced) -> Traced:
        return self.maximum(x, 0)

    def sign(self, x: Traced) -> Traced:
        return self.where(x != x, x, self.astype(x > 0, x.dtype) - self.astype(x < 0, x.dtype))

    def isnan(self, x: Traced) -> Traced:
        return x != x

    def isinf(self, x: Traced) -> Traced:
        return self.abs(x) == math.inf

    def isfinite(self, x: Traced) -> Traced:
        return self.abs(x) < math.inf

    def where_positive(self, x: Traced, values: Traced) -> Traced:
        return values * (x > 0)

    def subtract_product(self, x: Traced, y: Traced, factor: Traced) -> None:
        x -= y * factor

    def scale_and_add(self, x: Traced, factor: Traced, y: Traced) -> None:
        x[...] = x * factor + y

    def dtype(self, x: Traced) -> np.dtype[Any]:
        return x.dtype

    def size(self, x: Traced) -> Int:
        return x.size

    def full(self, shape: Any, value: Any, dtype: Any) -> Traced:
        shape, entries = as_dims(shape), getattr(value, "entries", None)
        if (
            entries is not None
            and all(isinstance(size, int) for size in shape)
            and 0 <= math.prod(shape) <= MOST_ENTRIES
        ):
            return self.astype(self.integers(np.broadcast_to(entries, shape), value.dtype), dtype)
        result = self.empty(shape, dtype)
        self.write(result, value)
        return result

    def zeros(self, shape: Any, dtype: Any) -> Traced:
        return self.full(shape, 0, dtype)

    def ones(self, shape: Any, dtype: Any) -> Traced:
        return self.full(shape, 1, dtype)

    def zeros_like(self, x: Traced) -> Traced:
        return self.full(x.shape, 0 if x.entries is None else self.asarray(0, x.dtype), x.dtype)

    def ones_like(self, x: Traced) -> Traced:
        return self.full(x.shape, 1 if x.entries is None else self.asarray(1, x.dtype), x.dtype)

    def arange(self, *bounds: Int, dtype: Any = INT64) -> Traced:
        """Takes no memory: each element is its own address."""
        start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
        step = operator.index(step)
        length = maximum((layout.as_int(stop) - start + step - (1 if step > 0 else -1)) * (step // abs(step)), 0)
        if np.dtype(dtype).kind != "i":
            raise Untraceable("it makes a range of floats")
        length = length // abs(step)
        if isinstance(length, int) and length <= MOST_ENTRIES:
            return self.integers([start + step * position for position in range(length)], np.dtype(dtype))
        return self.traced([length], np.dtype(dtype), View(POSITIONS, layout.as_int(start), (step,), 0))

    def broadcast_to(self, x: Traced, shape: Sequence[Int]) -> Traced:
        shape = as_dims(shape)
        check_sizes(shape)
        return x.viewed(layout.broadcast_view(x.view, x.shape, shape), shape)

    def transpose(self, x: Traced, axes: Sequence[int]) -> Traced:
        return x.transpose(axes)

    def flip(self, x: Traced, axis: int | tuple[int, ...]) -> Traced:
        axes = reduced_axes(x, axis)
        return x[(*[slice(None, None, -1 if at in axes else 1) for at in range(x.ndim)], ...)]

    def windows(self, x: Traced, stops: Sequence[Int], window: Sequence[int], *steps: Sequence[int]) -> Traced:
        """For an image with channels last, a view with the axes (batch, *stops, *window, channels).

        `steps` are the strides and the dilations. The caller sees to it that all windows lie inside the image.
        """
        view = x.view
        batch, *spatial, channel = view.strides
        inner = [stride * step for amounts in steps for stride, step in zip(spatial, amounts, strict=True)]
        return x.viewed(view.moved(view.offset, (batch, *inner, channel)), (x.shape[0], *stops, *window, x.shape[-1]))

    def pad(self, x: Traced, margins: Sequence[tuple[Int, Int]], value: Any) -> Traced:
        if all(same(amount, 0) for pair in margins for amount in pair):
            return x
        result = self.empty([before + size + after for size, (before, after) in zip(x.shape, margins)], x.dtype)
        whole, parts = result.view, itertools.count()
        offset, shape = whole.offset, list(result.shape)
        for axis, (size, (before, after)) in enumerate(zip(x.shape, margins)):
            for start, shape[axis] in ((0, before), (before + size, after)):
                if not same(shape[axis], 0):
                    edge = View(
                        whole.buffer, offset + start * whole.strides[axis], whole.strides, whole.room, next(parts)
                    )
                    self.write(result.viewed(edge, shape), value)
            offset, shape[axis] = offset + before * whole.strides[axis], size
        self.write(result.viewed(View(whole.buffer, offset, whole.strides, whole.room, next(parts)), x.shape), x)
        return result

    def concatenate(self, arrays: Sequence[Traced], axis: int) -> Traced:
        first = arrays[0]
        axis = range(first.ndim)[axis]
        before, after = first.shape[:axis], first.shape[axis + 1 :]
        if any(x.ndim != first.ndim or (x.shape[:axis], x.shape[axis + 1 :]) != (before, after) for x in arrays):
            raise ValueError("The shapes differ")
        dtype = np.result_type(*[x.dtype for x in arrays])
        if all(x.entries is not None for x in arrays) and sum(x.size for x in arrays) <= MOST_ENTRIES:
            return self.integers(np.concatenate([x.entries for x in arrays], axis), dtype)
        result = self.empty((*before, sum(x.shape[axis] for x in arrays), *after), dtype)
        whole, start = result.view, 0
        for part, x in enumerate(arrays):
            piece = View(whole.buffer, start * whole.strides[axis], whole.strides, whole.room, part)
            self.write(result.viewed(piece, x.shape), x)
            start += x.shape[axis]  # type: ignore[assignment]
        return result

    def stack(self, arrays: Sequence[Traced], axis: int) -> Traced:
        axis = range(arrays[0].ndim + 1)[axis]
        return self.concatenate([x[(*[slice(None)] * axis, None, ...)] for x in arrays], axis)

    def take(self, x: Traced, indices: Traced, axis: int) -> Traced:
        if x.entries is not None and indices.entries is not None:
            return self.integers(x.entries.take(indices.entries.astype(np.int64), axis), x.dtype)
        return self.copy(self.picked(x, (indices,), range(x.ndim)[axis]))

    def add_rows(self, x: Traced, rows: Traced, updates: Traced) -> None:
        self.write(self.picked(x, (rows,)), updates, "add")

    def sum(self, x: Traced, axis: Any = None, keepdims: bool = False) -> Traced:
        if x.entries is not None and x.ndim == 1 and reduced_axes(x, axis) and x.dtype != BOOL:
            return self._fold_entries(self.add, 0, x, keepdims)
        terms = layout.count([x.shape[at] for at in reduced_axes(x, axis)])
        is_long = x.dtype.kind == "f" and (isinstance(terms, Size) or terms > _LONGEST_NARROW_SUM)
        return self.astype(self.reduce("add", 0, x, axis, keepdims, np.dtype(float) if is_long else x.dtype), x.dtype)

    accurate_sum = sum

    def prod(self, x: Traced, axis: Any = None, keepdims: bool = False) -> Traced:
        if x.entries is not None and x.ndim == 1 and reduced_axes(x, axis):
            return self._fold_entries(self.multiply, 1, x, keepdims)
        return self.reduce("multiply", 1, x, axis, keepdims, x.dtype)

    def _fold_entries(self, function: Callable[..., Traced], start: int, x: Traced, keepdims: bool) -> Traced:
        total = functools.reduce(function, x, self.asarray(start, x.dtype))
        return total[None] if keepdims else total

    def max(self, x: Traced, axis: Any = None, keepdims: bool = False) -> Traced:
        return self._extreme("maximum", x, axis, keepdims)

    def min(self, x: Traced, axis: Any = None, keepdims: bool = False) -> Traced:
        return self._extreme("minimum", x, axis, keepdims)

    def _extreme(self, function: str, x: Traced, axis: Any, keepdims: bool) -> Traced:
        if 0 in [x.shape[at] for at in reduced_axes(x, axis)]:
            raise ValueError("An empty array has no extreme")
        if x.entries is not None and axis is None and not keepdims:
            return functools.reduce(getattr(self, function), x.reshape(-1))
        return self.reduce(function, neutral(function, x.dtype), x, axis, keepdims, x.dtype)

    def any(self, x: Traced, axis: Any = None, keepdims: bool = False) -> Traced:
        return self.reduce("bitwise_or", False, x, axis, keepdims, BOOL)

    def all(self, x: Traced, axis: Any = None, keepdims: bool = False) -> Traced:
        return self.reduce("bitwise_and", True, x, axis, keepdims, BOOL)

    def argmax(self, x: Traced, axis: int) -> Traced:
        return self._first_of(x, self.max(x, axis, True), axis)

    def argmin(self, x: Traced, axis: int) -> Traced:
        return self._first_of(x, self.min(x, axis, True), axis)

    def _first_of(self, x: Traced, extreme: Traced, axis: int) -> Traced:
        axis = range(x.ndim)[axis]
        positions = self.arange(x.shape[axis], dtype=np.int32)[(..., *[None] * (x.ndim - axis - 1))]
        return self.astype(self.min(self.where((x == extreme) | (x != x), positions, x.shape[axis]), axis), INT64)

    def softmax(self, x: Traced) -> Traced:
        weights = self.exp(x - self.max(x, -1, True))
        return weights / self.sum(weights, -1, True)

    def log_softmax(self, x: Traced) -> Traced:
        shifted = x - self.max(x, -1, True)
        return shifted - self.log(self.sum(self.exp(shifted), -1, True))

    def matmul(self, a: Traced, b: Traced) -> Traced:
        if min(a.ndim, b.ndim) < 2 or a.dtype != b.dtype or a.dtype == BOOL:
            raise Untraceable("it multiplies something other than two matrices of one type")
        batch = layout.broadcast_shapes([a.shape[:-2], b.shape[:-2]])
        a, b = (self.broadcast_to(x, batch + x.shape[-2:]) for x in (a, b))
        return products.contract(self, a, b, len(batch), 1)

    dot = matmul

    def sum_of_products(self, a: Traced, b: Traced, axis: tuple[int, ...]) -> Traced:
        """`sum(a * b, axis)`, which never holds all the products."""
        shape = layout.broadcast_shapes([a.shape, b.shape])
        total = self.zeros([1 if at in axis else size for at, size in enumerate(shape)], a.dtype)
        self.nest(self.broadcast_to(total, shape), "multiply", [a, b], a.dtype, "add")
        return total.reshape([size for at, size in enumerate(shape) if at not in axis])

    def contract(self, a: Traced, b: Traced, depth_axes: int) -> Traced:
        """`np.tensordot`, for a b with one more axis than those that are summed over."""
        return products.contract(self, a, b, 0, depth_axes)


def neutral(combine: str, dtype: np.dtype[Any]) -> Any:
    """What a reduction starts from."""
    if combine in ("maximum", "minimum"):
        if dtype == BOOL:
            raise Untraceable("it orders booleans")
        least, most = (-math.inf, math.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return least if combine == "maximum" else most
    return {"add": 0, "multiply": 1, "bitwise_or": False, "bitwise_and": True}[combine]

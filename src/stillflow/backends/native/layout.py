"""Shapes and strides: what NumPy's indexing, broadcasting and reshaping do, for sizes that may be symbols."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

from stillflow.backends.native.instructions import View
from stillflow.backends.native.sizes import Int, Size, Untraceable, exact_quotient, same

Dims = tuple[Int, ...]


def as_int(x: Any) -> Int:
    return x if isinstance(x, Size) else operator.index(x)


def count(shape: Sequence[Int]) -> Int:
    return math.prod(shape)


def dense_strides(shape: Sequence[Int]) -> Dims:
    strides: list[Int] = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * shape[axis]
    return tuple(strides)


def broadcast_shapes(shapes: Sequence[Sequence[Int]]) -> Dims:
    result: list[Int] = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis, size in enumerate(shape, len(result) - len(shape)):
            result[axis] = _broadcast_size(result[axis], size)
    return tuple(result)


def _broadcast_size(a: Int, b: Int) -> Int:
    if same(b, 1) or same(a, b):
        return a
    if same(a, 1):
        return b
    if a == b:
        return b if isinstance(b, int) else a
    if a == 1:
        return b
    if b == 1:
        return a
    raise ValueError("The shapes do not broadcast")


def broadcast_view(view: View, shape: Sequence[Int], wanted: Sequence[Int]) -> View:
    if len(shape) > len(wanted):
        raise ValueError("The shapes do not broadcast")
    strides: list[Int] = [0] * (len(wanted) - len(shape))
    for size, stride, goal in zip(shape, view.strides, wanted[len(strides) :]):
        if not same(size, 1) and size == goal:
            strides.append(stride)
        elif size == 1:
            strides.append(0)
        else:
            raise ValueError("The shapes do not broadcast")
    return view.moved(view.offset, strides)


def resolve_shape(old: Sequence[Int], new: Sequence[Any]) -> Dims:
    """Fills in a -1."""
    sizes = list(map(as_int, new))
    unknown = [axis for axis, size in enumerate(sizes) if size < 0]
    if unknown:
        sizes[unknown[0]] = count(old) // count([size for axis, size in enumerate(sizes) if axis != unknown[0]])
    if len(unknown) > 1 or count(sizes) != count(old):
        raise ValueError("The sizes differ")
    return tuple(sizes)


def reshaped_strides(shape: Sequence[Int], strides: Sequence[Int], new: Sequence[Int]) -> Dims | None:
    """None if a copy is needed."""
    sizes, (steps,) = coalesce(shape, [strides])
    if len(sizes) < 2:
        return tuple(stride * (steps[0] if steps else 1) for stride in dense_strides(new))
    found: list[Int] = []
    for size in reversed(new):
        if same(size, 1):
            found.append(0)
            continue
        rest = exact_quotient(sizes[-1], size) if sizes else None
        if rest is None:
            return None
        found.append(steps[-1])
        sizes[-1], steps[-1] = rest, steps[-1] * size
        if same(rest, 1):
            del sizes[-1], steps[-1]
    return None if sizes else tuple(found[::-1])


def coalesce(shape: Sequence[Int], strides: Sequence[Sequence[Int]]) -> tuple[list[Int], list[list[Int]]]:
    sizes, kept = joined_axes(shape, strides)
    return sizes, [[each[axis] for axis in kept] for each in strides]


def joined_axes(shape: Sequence[Int], strides: Sequence[Sequence[Int]]) -> tuple[list[Int], list[int]]:
    """Drops the axes of size 1, and joins neighbours that every one of some views walks as a single axis.

    Gives the new sizes, and for each the old axis whose strides it has.
    """
    sizes: list[Int] = []
    kept: list[int] = []
    for axis, size in enumerate(shape):
        if same(size, 1):
            continue
        if kept and all(same(each[kept[-1]], each[axis] * size) for each in strides):
            sizes[-1], kept[-1] = sizes[-1] * size, axis
        else:
            sizes.append(size)
            kept.append(axis)
    return sizes, kept


def slice_view(view: View, shape: Dims, index: tuple[Any, ...]) -> tuple[View, Dims]:
    """NumPy's basic indexing."""
    spare = len(shape) - sum(item is not None and item is not ... for item in index)
    ellipses = [at for at, item in enumerate(index) if item is ...]
    if spare < 0 or len(ellipses) > 1:
        raise IndexError("Too many indices")
    at = ellipses[0] if ellipses else len(index)
    axes = zip(shape, view.strides)
    offset = view.offset
    kept: list[tuple[Int, Int]] = []
    for item in (*index[:at], *[slice(None)] * spare, *index[at + 1 :]):
        if item is None:
            kept.append((1, 0))
            continue
        size, stride = next(axes)
        if isinstance(item, slice):
            start, length, step = _stretch(item, size)
            kept.append((length, stride * step))
        else:
            start = _position(item, size)
        offset = offset + start * stride
    return view.moved(offset, [stride for _, stride in kept]), tuple(size for size, _ in kept)


def _position(item: Any, size: Int) -> Int:
    if isinstance(item, bool):
        raise Untraceable("it indexes with a boolean")
    position = as_int(item)
    position = position + size if position < 0 else position
    if not 0 <= position < size:
        raise IndexError("The index is out of range")
    return position


def _stretch(item: slice, size: Int) -> tuple[Int, Int, int]:
    """A slice's start, length and step."""
    step = 1 if item.step is None else operator.index(item.step)
    low, high = (0, size) if step > 0 else (-1, size - 1)

    def bound(given: Any, default: Int) -> Int:
        if given is None:
            return default
        given = as_int(given)
        return max(given + size, low) if given < 0 else min(given, high)

    start, stop = bound(item.start, low if step > 0 else high), bound(item.stop, high if step > 0 else low)
    span = stop - start if step > 0 else start - stop
    return (0, 0, step) if span < 0 else (start, (span + abs(step) - 1) // abs(step), step)

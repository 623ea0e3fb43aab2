"""Checks and index arithmetic that this family's kernels and gradients share."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.backends import numpy_namespace
from stillflow.ops import Array, Namespace, Shape, Spec, Tensor, invalid, raw
from stillflow.ops.gradient_helpers import shape_of


def for_checks(xp: Namespace, indices: Array) -> tuple[Namespace, Array]:
    """Indices mostly reach a GPU from the host, where they can be checked without waiting for it."""
    return (numpy_namespace, xp.to_numpy(indices)) if hasattr(xp, "torch") else (xp, indices)


def check_indices(xp: Namespace, indices: Array, limit: int, name: str = "indices") -> None:
    """NumPy and PyTorch count a negative index from the end; TensorFlow refuses it."""
    xp, indices = for_checks(xp, indices)
    if not xp.checks_indices and xp.size(indices) and (xp.min(indices) < 0 or xp.max(indices) >= limit):
        values = np.asarray(xp.to_numpy(indices))
        raise invalid(f"{first_of(name, values, (values < 0) | (values >= limit))} is not in [0, {limit})")


def first_of(name: str, values: Array, faulty: Array) -> str:
    """Names the first faulty element, as in "indices[0,2] = 7"."""
    position = np.argwhere(faulty)[0].tolist()
    return f"{name}{Shape(position) if position else ''} = {values[tuple(position)].tolist()}"


def flat_rows(xp: Namespace, coordinates: Array, shape: Sequence[int], name: str = "shape") -> Array:
    """Numbers, in row-major order, the slices of `shape` that the vectors along the last axis point to."""
    if coordinates.ndim == 0 or coordinates.shape[-1] > len(shape):
        raise invalid(f"indices of shape {Shape(coordinates.shape)} cannot index into shape {Shape(shape)}")
    sizes = shape[: coordinates.shape[-1]]
    checker, seen = for_checks(xp, coordinates)
    outside = (seen < 0) | (seen >= checker.asarray(sizes, np.int64))
    if checker.any(outside):
        culprit = first_of("indices", checker.to_numpy(seen), checker.to_numpy(outside).any(-1))
        reason = "" if math.prod(sizes) else ". Requested more than 0 entries, but params is empty."
        raise invalid(f"{culprit} does not index into {name} {Shape(shape)}{reason}")
    strides = [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    return xp.sum(coordinates * xp.asarray(strides, np.int64), -1)


def merge_leading(x: Array, count: int) -> Array:
    """Makes the first `count` axes one. The result of a contiguous array is a view."""
    return x if count == 1 else x.reshape((math.prod(x.shape[:count]), *x.shape[count:]))


def check_prefix(data: Array, ids: Array, name: str) -> None:
    if data.shape[: ids.ndim] != ids.shape:
        raise invalid(f"data.shape = {Shape(data.shape)} does not start with {name}.shape = {Shape(ids.shape)}")


def shape_after(data: Shape, prefix: Shape) -> Shape:
    """What follows the prefix that `data` must start with."""
    if prefix.rank is None:
        return prefix
    data.with_rank_at_least(prefix.rank)[: prefix.rank].merge(prefix)
    return data[prefix.rank :]


def size_from(scalar: Spec) -> int | None:
    """The size that a scalar input gives, if it is known."""
    scalar.shape.with_rank(0)
    size = scalar.value
    if size is not None and size < 0:
        raise ValueError(f"Dimension size, given by a scalar input, must be non-negative but is {size}")
    return size


def blank(shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    return np.full(shape, b"", object) if dtype.kind == "O" else np.zeros(shape, dtype)


def truncating_divide(x: Array, y: Array) -> Array:
    """Division that keeps the dtype, and takes integers towards zero."""
    if x.dtype.kind not in "iu":
        return x / y
    if not y.all():
        raise invalid("Integer division by zero")
    return (x - np.fmod(x, y)) // y


def put_back(dy: Tensor, indices: Tensor, shape: Tensor, batch_dims: Any, axis: Any) -> Tensor:
    """Adds what a gather took into zeros of the source's shape. The last two may be tensors, and negative."""
    batches, slices = raw.Prod(shape[:batch_dims], 0), raw.Prod(shape[batch_dims:axis], 0)
    picks = raw.Prod(shape_of(indices)[batch_dims:], 0)
    starts = raw.Reshape(raw.Range(0, batches * slices, 1) * shape[axis], [batches, slices, 1])
    rows = starts + raw.Reshape(raw.Cast(indices, DstT=shape.dtype), [batches, 1, picks])
    values = raw.Reshape(dy, raw.ConcatV2([[batches, slices, picks], shape[axis:][1:]], 0))
    return raw.Reshape(raw.UnsortedSegmentSum(values, rows, batches * slices * shape[axis]), shape)

"""Checks and arithmetic of a sparse tensor's parts, for shape rules and for kernels."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.graph.shapes import merge_dims
from stillflow.ops import Array, Shape, Spec, invalid
from stillflow.ops.gather.indexing import first_of


def indices_shape(indices: Spec, values: Spec, dense_shape: Spec) -> Shape:
    """What the three parts together say of the shape of the indices."""
    count, rank = indices.shape.with_rank(2)
    return Shape([merge_dims(count, values.shape.with_rank(1)[0]), merge_dims(rank, dense_shape.shape.with_rank(1)[0])])


def check_parts(indices: Array, values: Array, dense_shape: Sequence[int]) -> None:
    if (
        not isinstance(dense_shape, list | tuple)
        or values.ndim != 1
        or indices.shape != (len(values), len(dense_shape))
    ):
        raise invalid(
            f"A sparse tensor of shape {dense_shape} cannot have indices of shape {Shape(indices.shape)} "
            f"and values of shape {Shape(values.shape)}"
        )


def check_bounds(indices: Array, dense_shape: Sequence[int]) -> None:
    # Column by column, since NumPy is slow along a short last axis.
    if indices.size and (indices.min() < 0 or any(part.max() >= size for part, size in zip(indices.T, dense_shape))):
        culprit = first_of("indices", indices, ((indices < 0) | (indices >= dense_shape)).any(1))
        raise invalid(f"{culprit} is out of bounds: need 0 <= index < {Shape(dense_shape)}")


def offsets(indices: Array, dense_shape: Sequence[int]) -> Array:
    """Where each element lies in the flattened dense tensor."""
    if not indices.size:
        return np.zeros(len(indices), np.int64)
    try:
        return np.ravel_multi_index(indices.T, dense_shape)
    except ValueError:
        check_bounds(indices, dense_shape)
        raise


def row_major_order(indices: Array) -> Array:
    """Stable, and right even for a dense shape whose size overflows."""
    return np.lexsort(indices.T[::-1]) if indices.size else np.arange(len(indices))


def left_aligned(lengths: list[int]) -> tuple[Array, Array]:
    """The indices and the shape of a matrix whose rows hold this many elements each."""
    indices = np.zeros((sum(lengths), 2), np.int64)
    indices[:, 1] = np.arange(len(indices))
    if len(lengths) > 1:
        counts = np.array(lengths)
        indices[:, 0] = np.arange(len(counts)).repeat(counts)
        indices[:, 1] -= (counts.cumsum() - counts).repeat(counts)
    return indices, np.array([len(lengths), max(lengths, default=0)], np.int64)


def distinct(indices: Array) -> tuple[Array, Array]:
    """The distinct coordinates in row-major order, and the position among them of each given one."""
    order = row_major_order(indices)
    ordered = indices[order]
    is_new = np.ones(len(indices), bool)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(1)
    positions = np.empty_like(order)
    positions[order] = is_new.cumsum() - 1
    return ordered[is_new], positions


def check_ascending(indices: Array, places: Array) -> None:
    """`places` are the `offsets` of the indices."""
    if len(places) > 1 and np.count_nonzero(places[1:] <= places[:-1]):
        steps = np.diff(places, prepend=-1)
        fault = "out of order; sparse_reorder sorts them" if steps[steps <= 0][0] else "repeated"
        raise invalid(f"{first_of('indices', indices, steps <= 0)} is {fault}")


def sequences(indices: Array, values: Array) -> dict[tuple[int, ...], list[Any]]:
    """The values along the last axis, under the coordinates before it."""
    found = defaultdict(list)
    for leading, value in zip(map(tuple, indices[:, :-1].tolist()), values.tolist()):
        found[leading].append(value)
    return found


def parts_shapes(rank: int | None) -> list[Shape]:
    """Of the three parts of a sparse tensor with any number of elements."""
    return [Shape([None, rank]), Shape([None]), Shape([rank])]

"""Checks of a sparse tensor's parts, for shape rules and for kernels."""

from collections.abc import Sequence

import numpy as np

from stillflow.graph.shapes import merge_dims
from stillflow.ops import Array, Shape, Spec, invalid
from stillflow.ops.gather.indexing import first_of


def indices_shape(indices: Spec, values: Spec, dense_shape: Spec) -> Shape:
    """What the three parts together say of the shape of the indices."""
    count, rank = indices.shape.with_rank(2)
    return Shape([merge_dims(count, values.shape.with_rank(1)[0]), merge_dims(rank, dense_shape.shape.with_rank(1)[0])])


def check_parts(indices: Array, values: Array, dense_shape: Sequence[int]) -> None:
    if np.ndim(dense_shape) != 1 or values.ndim != 1 or indices.shape != (len(values), len(dense_shape)):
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
    check_bounds(indices, dense_shape)
    if not indices.size:
        return np.zeros(len(indices), np.int64)
    return np.ravel_multi_index(tuple(indices.T), dense_shape)


def row_major_order(indices: Array) -> Array:
    """Stable, and right even for a dense shape whose size overflows."""
    return np.lexsort(indices.T[::-1]) if indices.size else np.arange(len(indices))

"""One component of many elements, to and from a single array."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from stillflow.ops import Array, invalid


def stacked(values: Sequence[Any]) -> np.ndarray:
    first = values[0]
    if not isinstance(first, np.ndarray | np.generic):
        return np.fromiter(values, object, len(values))
    try:
        if first.dtype != object:
            return np.array(values, first.dtype)
        if not any(value.ndim for value in values):
            return np.fromiter(map(np.ndarray.item, values), object, len(values))
        return np.stack(values)
    except ValueError:
        index, other = next((index, value) for index, value in enumerate(values) if value.shape != first.shape)
        raise invalid(
            "Cannot add tensor to the batch: number of elements does not match. Cannot batch tensors with different "
            f"shapes: the first element has shape {list(first.shape)} and element {index} has {list(other.shape)}."
        ) from None


def rows(column: Array) -> Iterable[Any]:
    if column.dtype == object and column.ndim == 1 and len(column) and isinstance(column[0], bytes):
        return [column[index, ...] for index in range(len(column))]  # Kernels take text as arrays, never bare.
    return column


def row_count(columns: Sequence[Array]) -> int:
    if any(not column.ndim for column in columns):
        raise invalid("All components must be at least 1-dimensional")
    if len({len(column) for column in columns}) != 1:
        sizes = [len(column) for column in columns]
        raise invalid(f"All components must have the same size in the 0th dimension, but have {sizes}")
    return len(columns[0])


def sparse_component(indices: Array, values: Array, dense_shape: Array) -> np.ndarray:
    """A sparse tensor as one component, as `SerializeSparse` makes it."""
    return np.fromiter((indices, values, dense_shape), object, 3)

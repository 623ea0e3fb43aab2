"""How tensors become the elements that a queue keeps, and how elements become batches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from stillflow.graph import dtypes
from stillflow.ops import Array, DType, Shape

Element = Sequence[Any]  # for each component an array, a NumPy scalar, or bare `bytes`


def own_copy(components: Sequence[Array]) -> Element:
    """A feed may change after its run, and a view would keep all that it is cut from alive."""
    return [array.copy() if array.ndim else array[()] if type(array) is np.ndarray else array for array in components]


def rows_of(components: Sequence[Array]) -> Iterator[Element]:
    """Copies each row when it is asked for, so that a waiting `enqueue_many` costs no more memory."""
    return zip(*[map(np.ndarray.copy, array) if array.ndim > 1 else array for array in components])


def stack(values: Sequence[Any], shape: Shape, dtype: DType) -> np.ndarray:
    """Values of this shape as one batch."""
    return np.array(values, dtype.numpy) if values else pad_and_stack(values, shape, dtype)


def pad_and_stack(values: Sequence[Any], shape: Shape, dtype: DType) -> np.ndarray:
    """Pads each unknown size to the largest among the values, with zeros or empty strings."""
    if values and shape.is_known:
        return stack(values, shape, dtype)
    sizes = [
        max((value.shape[axis] for value in values), default=0) if size is None else size
        for axis, size in enumerate(shape)
    ]
    batch = np.full((len(values), *sizes), b"" if dtype is dtypes.string else 0, dtype.numpy)
    for row, value in enumerate(values):
        batch[row][tuple(slice(size) for size in value.shape)] = value
    return batch

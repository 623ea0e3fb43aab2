"""The shapes and values that `padded_batch` is given."""

from __future__ import annotations

from typing import Any

import numpy as np

from stillflow.api.data.specs import TensorSpec
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.tensor_shape import TensorShape, dimension_value
from stillflow.ops import Shape, Spec, Tensor


def padded_shape(shape: Any, component: TensorSpec) -> tuple[Tensor, Shape]:
    """A vector with -1 for each size that follows the batch, and what is known of it."""
    if not is_tensor(shape):
        sizes = shape if isinstance(shape, list | tuple | np.ndarray) else TensorShape(shape).as_list()
        shape = [-1 if size is None else size for size in map(dimension_value, sizes)]
    vector = convert_to_tensor(shape, preferred_dtype=dtypes.int64)
    if vector.static_shape.rank not in (None, 1):
        raise ValueError(
            f"Padded shape {shape} must be a 1-D tensor of tf.int64 values, but its shape was {vector.shape}."
        )
    if vector.dtype is not dtypes.int64:
        raise TypeError(
            f"Padded shape {shape} must be a 1-D tensor of tf.int64 values, but its type was {vector.dtype.name}."
        )
    entries = Spec(vector).entries
    known = Shape(entries and [None if size == -1 else size for size in entries])
    if known.dims is not None and component.static.dims is not None:
        too_small = (None not in (size, needed) and size < needed for size, needed in zip(known, component.static))  # type: ignore[operator]
        if known.rank != component.static.rank or any(too_small):
            raise ValueError(
                f"The padded shape {TensorShape(known)} is not compatible with the corresponding input component "
                f"shape {component.shape}."
            )
    return vector, known


def padding_value(value: Any, component: TensorSpec) -> Tensor:
    if value is None:
        value = b"" if component.dtype is dtypes.string else np.zeros((), component.dtype.numpy)
    tensor = convert_to_tensor(value, name="padding_value", preferred_dtype=component.dtype)
    if tensor.static_shape.rank not in (None, 0):
        raise ValueError(f"Padding value should be a scalar, but is not: {tensor}")
    if tensor.dtype is not component.dtype:
        raise TypeError(f"Padding value tensor ({tensor}) does not match output type: {component.dtype!r}")
    return tensor

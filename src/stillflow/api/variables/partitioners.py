"""Functions that say into how many parts `get_variable` cuts each axis."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph import dtypes
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import DType

Partitioner = Callable[..., list[int]]


def fixed_size_partitioner(num_shards: int, axis: int = 0) -> Partitioner:
    return _along(axis, 0, lambda length, size: num_shards)


def min_max_variable_partitioner(
    max_partitions: int = 1, axis: int = 0, min_slice_size: int = 256 << 10, bytes_per_string_element: int = 16
) -> Partitioner:
    """As many parts of about `min_slice_size` bytes as there is data for."""
    return _along(
        axis, bytes_per_string_element, lambda length, size: min(max_partitions, math.ceil(size / min_slice_size))
    )


def variable_axis_size_partitioner(
    max_shard_bytes: int, axis: int = 0, bytes_per_string_element: int = 16, max_shards: int | None = None
) -> Partitioner:
    """As few parts as keep each within `max_shard_bytes`."""
    if max_shard_bytes < 1 or bytes_per_string_element < 1:
        raise ValueError("Both max_shard_bytes and bytes_per_string_element must be positive.")
    if max_shards is not None and max_shards < 0:
        raise ValueError("max_shards must be positive.")

    def count(length: int, size: int) -> int:
        rows_in_a_part = max(1, max_shard_bytes * length // max(size, 1))
        return min(math.ceil(length / rows_in_a_part), max_shards or length)

    return _along(axis, bytes_per_string_element, count)


def _along(axis: int, string_size: int, count: Callable[[int, int], int]) -> Partitioner:
    """`count` takes the length of the axis and the variable's size in bytes."""

    def partitioner(shape: Any, dtype: DType = dtypes.float32) -> list[int]:
        sizes: list[Any] = TensorShape(shape).as_list()
        if axis >= len(sizes):
            raise ValueError(f"Can not partition variable along axis {axis} when shape is only {shape}")
        size = math.prod(sizes) * (string_size if dtype.base_dtype is dtypes.string else dtype.size)
        counts = [1] * len(sizes)
        counts[axis] = max(1, min(sizes[axis], count(sizes[axis], size)))
        return counts

    return partitioner


def create_partitioned_variables(
    shape: Any,
    slicing: Any,
    initializer: Any,
    dtype: Any = dtypes.float32,
    trainable: bool = True,
    collections: Any = None,
    name: str | None = None,
    reuse: Any = None,
) -> list[Any]:
    if len(shape) != len(slicing):
        raise ValueError(f"The 'shape' and 'slicing' of a partitioned Variable must be equally long: {shape} {slicing}")
    if not len(shape):
        raise ValueError(f"A partitioned Variable must have rank at least 1: shape: {shape}")
    dtype = dtype if callable(initializer) else None  # A value has its own.
    with variable_scope(name, "PartitionedVariable", reuse=reuse, partitioner=lambda **_: slicing):
        return list(get_variable("", shape, dtype, initializer, trainable=trainable, collections=collections))

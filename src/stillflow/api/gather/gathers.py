"""Taking slices by index, and dealing rows out and back."""

from typing import Any

import numpy as np

from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Spec, Tensor, raw


def gather(
    params: Any,
    indices: Any,
    validate_indices: bool | None = None,
    name: str | None = None,
    axis: Any = None,
    batch_dims: int = 0,
) -> Tensor:
    """Indices are checked whatever `validate_indices` says, as on TensorFlow's CPU."""
    if axis is None:
        axis = batch_dims
    takes_rows = not batch_dims and (Spec(axis).value if isinstance(axis, Tensor) else axis) == 0
    if takes_rows and hasattr(params, "sparse_read"):
        return params.sparse_read(indices, name=name)
    return raw.GatherV2(params, indices, axis, batch_dims=batch_dims, name=name)


def batch_gather(params: Any, indices: Any, name: str | None = None) -> Tensor:
    """A gather for which all axes of the indices but the last are batch axes."""
    with name_scope(name, "BatchGather", [params, indices]):
        indices = convert_to_tensor(indices, name="indices")
        rank = indices.static_shape.rank
        if rank is None:
            raise ValueError("batch_gather does not allow indices with unknown shape.")
        return gather(params, indices, batch_dims=rank - 1)


def gather_nd(params: Any, indices: Any, name: str | None = None, batch_dims: int = 0) -> Tensor:
    if isinstance(batch_dims, Tensor):
        if Spec(batch_dims).value is None:
            raise ValueError(f"batch_dims must be a constant, not {batch_dims}")
        batch_dims = np.asarray(Spec(batch_dims).value).item()
    if batch_dims == 0:
        if hasattr(params, "gather_nd"):
            return params.gather_nd(indices, name=name)
        return raw.GatherNd(params, indices, name=name)
    with name_scope(name, "BatchGatherND", [params, indices]):
        params, indices = convert_to_tensor(params, name="params"), convert_to_tensor(indices, name="indices")
        return raw.GatherNd(params, with_batch_coordinates(params, indices, batch_dims))


def with_batch_coordinates(params: Any, indices: Tensor, batch_dims: int) -> Tensor:
    """Puts before each vector of indices its own position along the first axes, which `params` shares."""
    if batch_dims < 0:
        raise ValueError(f"batch_dims must not be negative, but is {batch_dims}")
    batch = indices.shape.with_rank_at_least(batch_dims + 1)[:batch_dims]
    batch.assert_is_compatible_with(params.shape.with_rank_at_least(batch_dims + 1)[:batch_dims])
    ones = raw.OnesLike(raw.Sum(indices, -1, keep_dims=True))
    return raw.ConcatV2([*(raw.Cumsum(ones, axis, exclusive=True) for axis in range(batch_dims)), indices], -1)


def dynamic_partition(data: Any, partitions: Any, num_partitions: int, name: str | None = None) -> list[Tensor]:
    return raw.DynamicPartition(data, partitions, num_partitions=num_partitions, name=name)


def dynamic_stitch(indices: Any, data: Any, name: str | None = None) -> Tensor:
    return raw.DynamicStitch(indices, data, name=name)


def parallel_dynamic_stitch(indices: Any, data: Any, name: str | None = None) -> Tensor:
    return raw.ParallelDynamicStitch(indices, data, name=name)

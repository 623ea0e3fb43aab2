"""Sparse tensors as dense values, which queues and batches can carry."""

from collections.abc import Sequence
from typing import Any

from stillflow.api.sparse.creation import as_sparse
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.ops import Operation, Tensor, raw


def serialize_sparse(sp_input: Any, name: str | None = None, out_type: Any = dtypes.string) -> Tensor:
    return raw.SerializeSparse(*as_sparse(sp_input).components(), out_type=out_type, name=name)


def serialize_many_sparse(sp_input: Any, name: str | None = None, out_type: Any = dtypes.string) -> Tensor:
    return raw.SerializeManySparse(*as_sparse(sp_input).components(), out_type=out_type, name=name)


def _of_rank(parts: Sequence[Tensor], rank: int | None) -> SparseTensor:
    parts[0].set_shape([None, rank])
    parts[2].set_shape([rank])
    return SparseTensor(*parts)


def deserialize_sparse(serialized_sparse: Any, dtype: Any, rank: Any = None, name: str | None = None) -> SparseTensor:
    return _of_rank(raw.DeserializeSparse(serialized_sparse, dtype=dtype, name=name), rank)


def deserialize_many_sparse(
    serialized_sparse: Any, dtype: Any, rank: Any = None, name: str | None = None
) -> SparseTensor:
    return _of_rank(raw.DeserializeManySparse(serialized_sparse, dtype=dtype, name=name), rank)


def add_sparse_to_tensors_map(
    sp_input: Any, container: str | None = None, shared_name: str | None = None, name: str | None = None
) -> Tensor:
    parts = as_sparse(sp_input).components()
    return raw.AddSparseToTensorsMap(*parts, container=container, shared_name=shared_name, name=name)


def add_many_sparse_to_tensors_map(
    sp_input: Any, container: str | None = None, shared_name: str | None = None, name: str | None = None
) -> Tensor:
    parts = as_sparse(sp_input).components()
    return raw.AddManySparseToTensorsMap(*parts, container=container, shared_name=shared_name, name=name)


def take_many_sparse_from_tensors_map(
    sparse_map_op: Any, sparse_handles: Any, rank: Any = None, name: str | None = None
) -> SparseTensor:
    if not isinstance(sparse_map_op, Operation) or not sparse_map_op.type.endswith("SparseToTensorsMap"):
        raise TypeError(f"sparse_map_op must be an op that adds to a map of sparse tensors, not {sparse_map_op!r}")
    attrs = sparse_map_op.attrs
    store = {"container": attrs["container"], "shared_name": attrs["shared_name"] or sparse_map_op.name}
    return _of_rank(raw.TakeManySparseFromTensorsMap(sparse_handles, dtype=attrs["T"], name=name, **store), rank)

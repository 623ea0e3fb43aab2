"""Choosing and rearranging the elements of a sparse tensor."""

from typing import Any

from stillflow.api.sparse.creation import as_sparse
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Spec, raw
from stillflow.ops.sparse.layout import resolve_shape


def sparse_retain(sp_input: Any, to_retain: Any) -> SparseTensor:
    """Keeps the elements for which the boolean vector is true."""
    x, to_retain = as_sparse(sp_input), convert_to_tensor(to_retain)
    to_retain.static_shape.with_rank(1).merge(x.values.static_shape)
    kept = raw.Reshape(raw.Where(to_retain), [-1])
    return SparseTensor(raw.GatherV2(x.indices, kept, 0), raw.GatherV2(x.values, kept, 0), raw.Identity(x.dense_shape))


def sparse_reorder(sp_input: Any, name: str | None = None) -> SparseTensor:
    """Puts the elements in row-major order."""
    x = as_sparse(sp_input)
    indices, values = raw.SparseReorder(*x.components(), name=name)
    return SparseTensor(indices, values, raw.Identity(x.dense_shape))


def sparse_reshape(sp_input: Any, shape: Any, name: str | None = None) -> SparseTensor:
    x = as_sparse(sp_input)
    shape = raw.Cast(convert_to_tensor(shape, preferred_dtype=dtypes.int64), DstT=dtypes.int64)
    with name_scope(name, "SparseReshape", [x]) as scope:
        indices, dense_shape = raw.SparseReshape(x.indices, x.dense_shape, shape, name=scope)
        old, new = Spec(x.dense_shape).value, Spec(shape).value
        if old is not None and new is not None:
            dense_shape = constant(resolve_shape(old, new), dtypes.int64)
        return SparseTensor(indices, raw.Identity(x.values), dense_shape)


def sparse_transpose(sp_input: Any, perm: Any = None, name: str | None = None) -> SparseTensor:
    x = as_sparse(sp_input)
    with name_scope(name, "SparseTranspose", [x]):
        if perm is None:
            perm = raw.Range(raw.Size(x.dense_shape) - 1, -1, -1)
        indices, dense_shape = raw.GatherV2(x.indices, perm, 1), raw.GatherV2(x.dense_shape, perm, 0)
        return sparse_reorder(SparseTensor(indices, x.values, dense_shape))

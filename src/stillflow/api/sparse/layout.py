"""Choosing and rearranging the elements of a sparse tensor."""

from typing import Any

from stillflow.api.assertions.values import assert_equal, assert_less_equal
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.sparse.creation import as_sparse
from stillflow.graph import dtypes
from stillflow.graph.composites import IndexedSlices, SparseTensor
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


def sparse_expand_dims(sp_input: Any, axis: Any = None, name: str | None = None) -> SparseTensor:
    x = as_sparse(sp_input)
    with name_scope(name, "expand_dims", [x]):
        rank = x.dense_shape.static_shape.size or raw.Size(x.dense_shape)
        at = (-1 if axis is None else axis) % (rank + 1)
        zeros = raw.Fill([raw.Shape(x.indices)[0], 1], constant(0, dtypes.int64))
        indices = raw.ConcatV2([x.indices[:, :at], zeros, x.indices[:, at:]], 1)
        return SparseTensor(indices, x.values, raw.ConcatV2([x.dense_shape[:at], [1], x.dense_shape[at:]], 0))


def sparse_reset_shape(sp_input: Any, new_shape: Any = None) -> SparseTensor:
    """Gives a shape that is no smaller than the old one, or by default the least that holds the elements."""
    x = as_sparse(sp_input)
    if new_shape is None:
        least = raw.Maximum(raw.Max(x.indices, 0) + 1, 0)
        least.set_shape(x.dense_shape.static_shape)
        return SparseTensor(x.indices, x.values, least)
    shape = raw.Cast(new_shape, DstT=dtypes.int64)
    shape.static_shape.with_rank(1).merge(x.dense_shape.static_shape)
    old, new = Spec(x.dense_shape).value, Spec(shape).value
    if old is None or new is None:
        shape = with_dependencies([assert_equal(raw.Shape(x.dense_shape), raw.Shape(shape))], shape)
        shape = with_dependencies([assert_less_equal(x.dense_shape, shape)], shape)
    elif any(size < least for size, least in zip(new, old)):
        raise ValueError(f"Requested new_shape should have dimension sizes >= sp_input.shape: {new} vs. {old}")
    return SparseTensor(x.indices, x.values, shape)


def sparse_mask(a: Any, mask_indices: Any, name: str | None = None) -> IndexedSlices:
    """The slices that are not at `mask_indices`."""
    with name_scope(name, "sparse_mask", [a, mask_indices]) as scope:
        indices, kept = raw.ListDiff(a.indices, mask_indices)
        return IndexedSlices(raw.GatherV2(a.values, kept, 0, name=scope), indices, a.dense_shape)

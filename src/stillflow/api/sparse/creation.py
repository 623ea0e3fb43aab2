"""Sparse tensors that are fed, and the ways between sparse and dense."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor, SparseTensorValue
from stillflow.graph.conversion import constant, convert_to_tensor, is_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import to_shape
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


def as_sparse(value: Any) -> SparseTensor:
    if isinstance(value, SparseTensorValue):
        return SparseTensor.from_value(value)
    if not isinstance(value, SparseTensor):
        raise TypeError(f"Input must be a SparseTensor, not {value!r}.")
    return value


def sparse_placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> SparseTensor:
    def part(part_name: str, part_dtype: Any, sizes: list[int | None]) -> Tensor:
        return raw.Placeholder(dtype=part_dtype, shape=sizes, name=name and f"{name}/{part_name}")

    if is_tensor(shape):
        dense_shape = convert_to_tensor(shape)
    elif (static := to_shape(shape)).is_known:
        dense_shape = constant(list(static), dtypes.int64)
    else:
        dense_shape = part("shape", dtypes.int64, [static.rank])
    values = part("values", dtype, [None])
    return SparseTensor(part("indices", dtypes.int64, [None, dense_shape.static_shape.size]), values, dense_shape)


def sparse_to_dense(
    sparse_indices: Any,
    output_shape: Any,
    sparse_values: Any,
    default_value: Any = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    return raw.SparseToDense(
        sparse_indices, output_shape, sparse_values, default_value, validate_indices=validate_indices, name=name
    )


def sparse_tensor_to_dense(
    sp_input: Any, default_value: Any = None, validate_indices: bool = True, name: str | None = None
) -> Tensor:
    x = as_sparse(sp_input)
    if default_value is None:
        default_value = _zero(x.values)
    return sparse_to_dense(x.indices, x.dense_shape, x.values, default_value, validate_indices, name)


def from_dense(tensor: Any, name: str | None = None) -> SparseTensor:
    """The elements that are not zero."""
    with name_scope(name, "dense_to_sparse", [tensor]):
        tensor = convert_to_tensor(tensor)
        indices = raw.Where(raw.NotEqual(tensor, _zero(tensor)))
        return SparseTensor(indices, raw.GatherNd(tensor, indices), shape_of(tensor, dtypes.int64))


def sparse_to_indicator(sp_input: Any, vocab_size: Any, name: str | None = None) -> Tensor:
    """Booleans that are true at the ids which the last axis holds."""
    x = as_sparse(sp_input)
    with name_scope(name, "SparseToIndicator", [x]) as scope:
        truths = SparseTensor(x.indices, raw.Fill(raw.Shape(x.values), True), x.dense_shape)
        return sparse_tensor_to_dense(sparse_merge(x, truths, vocab_size, already_sorted=True), False, False, scope)


def sparse_merge(
    sp_ids: Any, sp_values: Any, vocab_size: Any, name: str | None = None, already_sorted: bool = False
) -> SparseTensor:
    """Puts each value at its id along the last axis. A list of ids, with a size for each, gives as many axes."""
    if isinstance(sp_ids, SparseTensor | SparseTensorValue):
        if not isinstance(vocab_size, Tensor | Integral):
            raise TypeError(f"vocab_size has to be a Tensor or Python int. Found {type(vocab_size)}")
        sp_ids, vocab_size = [sp_ids], [vocab_size]
    elif not isinstance(sp_ids, Sequence) or not isinstance(vocab_size, Sequence):
        raise TypeError(f"sp_ids and vocab_size have to be lists, or a SparseTensor and a size. Found {sp_ids!r}")
    if len(sp_ids) != len(vocab_size):
        raise ValueError("sp_ids and vocab_size have to have equal lengths.")
    ids, values = list(map(as_sparse, sp_ids)), as_sparse(sp_values).values
    with name_scope(name, "SparseMerge", [*ids, values]):
        columns = [raw.Cast(each.values, DstT=dtypes.int64)[:, None] for each in ids]
        sizes = [raw.Cast(size, DstT=dtypes.int64)[None] for size in vocab_size]
        indices = raw.ConcatV2([ids[0].indices[:, :-1], *columns], 1)
        shape = raw.ConcatV2([ids[0].dense_shape[:-1], *sizes], 0)
        if not already_sorted:
            indices, values = raw.SparseReorder(indices, values, shape)
        return SparseTensor(indices, values, shape)


def sparse_eye(
    num_rows: Any, num_columns: Any = None, dtype: Any = dtypes.float32, name: str | None = None
) -> SparseTensor:
    with name_scope(name, "eye", [num_rows, num_columns]):
        sizes = num_rows, num_rows if num_columns is None else num_columns
        rows, columns = (raw.Cast(size, DstT=dtypes.int64) for size in sizes)
        diagonal = raw.Range(constant(0, dtypes.int64), raw.Minimum(rows, columns), 1)
        ones = raw.Cast(raw.OnesLike(diagonal), DstT=dtype)
        return SparseTensor(raw.Pack([diagonal, diagonal], axis=1), ones, raw.Pack([rows, columns]))


def _zero(like: Tensor) -> Any:
    return b"" if like.dtype.base_dtype is dtypes.string else like.dtype.numpy.type(0)

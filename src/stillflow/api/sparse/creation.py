"""Sparse tensors that are fed, and the ways between sparse and dense."""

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


def _zero(like: Tensor) -> Any:
    return b"" if like.dtype.base_dtype is dtypes.string else like.dtype.numpy.type(0)

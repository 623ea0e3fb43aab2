"""Products, sums and other arithmetic of sparse tensors."""

from collections.abc import Callable
from typing import Any

from stillflow.api.arguments import either
from stillflow.api.sparse.creation import as_sparse
from stillflow.graph.composites import SparseTensor, SparseTensorValue
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def sparse_tensor_dense_matmul(
    sp_a: Any, b: Any, adjoint_a: bool = False, adjoint_b: bool = False, name: str | None = None
) -> Tensor:
    a = as_sparse(sp_a)
    with name_scope(name, "SparseTensorDenseMatMul", [a, b]):
        return raw.SparseTensorDenseMatMul(*a.components(), b, adjoint_a=adjoint_a, adjoint_b=adjoint_b)


def sparse_add(a: Any, b: Any, threshold: Any = None, thresh: Any = None) -> SparseTensor | Tensor:
    """Sparse if both are; then sums of a magnitude under the threshold are left out."""
    threshold = either("threshold", threshold, "thresh", thresh)
    if not _is_sparse(a):
        a, b = b, a
    if not _is_sparse(a):
        raise TypeError("At least one input should be SparseTensor; do you mean to use tf.add()?")
    a = as_sparse(a)
    if not _is_sparse(b):
        return raw.SparseTensorDenseAdd(*a.components(), b)
    b = as_sparse(b)
    a.get_shape().assert_is_compatible_with(b.get_shape())
    threshold = convert_to_tensor(0 if threshold is None else threshold, a.dtype.base_dtype.real_dtype, "thresh")
    indices, values, shape = raw.SparseAdd(*a.components(), *b.components(), threshold)
    return SparseTensor(indices, values, a.dense_shape if a.get_shape().is_fully_defined() else shape)


def _is_sparse(value: Any) -> bool:
    return isinstance(value, SparseTensor | SparseTensorValue)


def sparse_dense_cwise_add(sp_t: Any, dense_t: Any) -> SparseTensor:
    """Adds only where the sparse tensor has elements."""
    x = as_sparse(sp_t)
    return SparseTensor(x.indices, raw.SparseDenseCwiseAdd(*x.components(), dense_t), x.dense_shape)


def sparse_maximum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    a = as_sparse(sp_a)
    indices, values = raw.SparseSparseMaximum(*a.components(), *as_sparse(sp_b).components(), name=name)
    return SparseTensor(indices, values, a.dense_shape)


def sparse_minimum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    a = as_sparse(sp_a)
    indices, values = raw.SparseSparseMinimum(*a.components(), *as_sparse(sp_b).components(), name=name)
    return SparseTensor(indices, values, a.dense_shape)


def sparse_softmax(sp_input: Any, name: str | None = None) -> SparseTensor:
    x = as_sparse(sp_input)
    with name_scope(name, "SparseSoftmax", [x]):
        return SparseTensor(x.indices, raw.SparseSoftmax(*x.components()), x.dense_shape)


def _reduction(op_type: str) -> Callable[..., Any]:
    def reduce(
        sp_input: Any,
        axis: Any = None,
        keepdims: bool | None = None,
        reduction_axes: Any = None,
        keep_dims: bool | None = None,
    ) -> Any:
        x = as_sparse(sp_input)
        axis = either("axis", axis, "reduction_axes", reduction_axes)
        if axis is None:
            axis = raw.Range(0, raw.Size(x.dense_shape), 1)
        keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
        result = getattr(raw, op_type)(*x.components(), axis, keep_dims=keepdims)
        return result if isinstance(result, Tensor) else SparseTensor(*result)

    return reduce


sparse_reduce_sum = _reduction("SparseReduceSum")
sparse_reduce_max = _reduction("SparseReduceMax")
sparse_reduce_sum_sparse = _reduction("SparseReduceSumSparse")
sparse_reduce_max_sparse = _reduction("SparseReduceMaxSparse")

"""Reductions. An `axis` of None means all of them."""

from typing import Any

from stillflow.api.arguments import either
from stillflow.api.old_calls import name_came_at
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.literals import tensors_in
from stillflow.graph.scopes import name_scope
from stillflow.ops import SCALAR, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


def _reduce(op_type: str, x: Any, axis: Any, keepdims: bool, name: str | None) -> Tensor:
    if axis is None:
        x = convert_to_tensor(x)
        result = _reduce(op_type, x, _every_axis(x), keepdims, name)
        if not keepdims:
            result.set_shape(SCALAR)
        return result
    with name_scope(name, op_type, list(tensors_in([x, axis]))) as scope:
        axis = convert_to_tensor(axis, name="reduction_indices", preferred_dtype=dtypes.int32)
        return getattr(raw, op_type)(x, axis, keep_dims=keepdims, name=scope)


def reduced_shape(input_shape: Any, axes: Any) -> Tensor:
    """The shape that a reduction with `keepdims` gives."""
    sizes, axes = raw.Cast(input_shape, DstT=dtypes.int32), raw.Reshape(raw.Cast(axes, DstT=dtypes.int32), [-1, 1])
    return raw.TensorScatterUpdate(sizes, raw.FloorMod(axes, raw.Size(sizes)), raw.Fill([raw.Size(axes)], 1))


def _every_axis(x: Tensor) -> Tensor:
    rank = x.static_shape.rank
    with x.graph.as_default():
        return raw.Range(0, raw.Rank(x), 1, name="range") if rank is None else constant(list(range(rank)), dtypes.int32)


def _settled(axis: Any, keepdims: Any, reduction_indices: Any, keep_dims: Any) -> tuple[Any, bool]:
    """`axis` and `keepdims`, under whichever names they came."""
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    return either("axis", axis, "reduction_indices", reduction_indices), False if keepdims is None else keepdims


def reduce_sum(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    return _reduce("Sum", input_tensor, *_settled(axis, keepdims, reduction_indices, keep_dims), name)


def reduce_mean(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    return _reduce("Mean", input_tensor, *_settled(axis, keepdims, reduction_indices, keep_dims), name)


def reduce_prod(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    return _reduce("Prod", input_tensor, *_settled(axis, keepdims, reduction_indices, keep_dims), name)


def reduce_max(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    return _reduce("Max", input_tensor, *_settled(axis, keepdims, reduction_indices, keep_dims), name)


def reduce_min(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    return _reduce("Min", input_tensor, *_settled(axis, keepdims, reduction_indices, keep_dims), name)


def reduce_all(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    return _reduce("All", input_tensor, *_settled(axis, keepdims, reduction_indices, keep_dims), name)


def reduce_any(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    return _reduce("Any", input_tensor, *_settled(axis, keepdims, reduction_indices, keep_dims), name)


def reduce_logsumexp(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    axis, keepdims = _settled(axis, keepdims, reduction_indices, keep_dims)
    with name_scope(name, "ReduceLogSumExp", [input_tensor]):
        x = convert_to_tensor(input_tensor)
        # The shift keeps `exp` in range. It cancels out, so it needs no gradient.
        largest = reduce_max(x, axis, True)
        shift = raw.StopGradient(raw.SelectV2(raw.IsFinite(largest), largest, 0))
        logs = raw.Log(reduce_sum(raw.Exp(raw.Sub(x, shift)), axis, keepdims))
        return raw.Add(logs, shift if keepdims else raw.Reshape(shift, shape_of(logs)))


def reduce_euclidean_norm(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """Passes no gradient, as in TensorFlow 1."""
    return _reduce("EuclideanNorm", input_tensor, axis, keepdims, name)


def reduce_variance(input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    with name_scope(name, "reduce_variance", [input_tensor]):
        x = convert_to_tensor(input_tensor)
        return reduce_mean(raw.Square(x - reduce_mean(x, axis, True)), axis, keepdims)


def reduce_std(input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    with name_scope(name, "reduce_std", [input_tensor]):
        return raw.Sqrt(reduce_variance(input_tensor, axis, keepdims))


def count_nonzero(
    input_tensor: Any = None,
    axis: Any = None,
    keepdims: bool | None = None,
    dtype: Any = dtypes.int64,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
    input: Any = None,
) -> Tensor:
    """False and the empty string count as zero."""
    x = either("input", input, "input_tensor", input_tensor)
    with name_scope(name, "count_nonzero", [x]):
        x = convert_to_tensor(x, name="input")
        zero = {dtypes.string: "", dtypes.bool: False}.get(x.dtype.base_dtype, 0)
        counts = raw.Cast(raw.NotEqual(x, zero), DstT=dtypes.int64)
        total = reduce_sum(counts, axis, keepdims, None, reduction_indices, keep_dims)
        return total if total.dtype == dtype else raw.Cast(total, DstT=dtype)


@name_came_at(2)
def arg_max(input: Any, dimension: Any, output_type: Any = dtypes.int64, name: str | None = None) -> Tensor:
    return raw.ArgMax(input, dimension, output_type=output_type, name=name)


def argmax(
    input: Any, axis: Any = None, name: str | None = None, dimension: Any = None, output_type: Any = dtypes.int64
) -> Tensor:
    """Here an `axis` of None means the first."""
    axis = either("axis", axis, "dimension", dimension)
    return arg_max(input, 0 if axis is None else axis, output_type, name)


@name_came_at(2)
def arg_min(input: Any, dimension: Any, output_type: Any = dtypes.int64, name: str | None = None) -> Tensor:
    return raw.ArgMin(input, dimension, output_type=output_type, name=name)


def argmin(
    input: Any, axis: Any = None, name: str | None = None, dimension: Any = None, output_type: Any = dtypes.int64
) -> Tensor:
    """Here an `axis` of None means the first."""
    axis = either("axis", axis, "dimension", dimension)
    return arg_min(input, 0 if axis is None else axis, output_type, name)

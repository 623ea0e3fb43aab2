"""Ops that take slices of a tensor or a variable by index."""

import math
from typing import Any

import numpy as np

from stillflow.graph.composites import IndexedSlices
from stillflow.graph.dtypes import INDEX
from stillflow.graph.releases import Change
from stillflow.graph.shapes import normalize_axis
from stillflow.ops import UNKNOWN, Array, Cell, DType, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gather.indexing import check_indices, flat_rows, merge_leading, put_back
from stillflow.ops.gradient_helpers import shape_of
from stillflow.ops.variables import variable_shape


def _gathered_shape(params: Shape, indices: Shape, axis: int | None, batch_dims: int) -> Shape:
    params.with_rank_at_least(1 if axis is None else max(axis + 1, -axis))
    if params.rank is None or indices.rank is None:
        return UNKNOWN
    batch_dims = _count_of_batch_dims(batch_dims, indices.rank)
    if axis is None:
        return Shape.unknown(params.rank - 1 + indices.rank - batch_dims)
    axis = normalize_axis(axis, params.rank)
    _check_axis_follows_batch(axis, batch_dims)
    batch = params[:batch_dims].merge(indices[:batch_dims])
    return batch + params[batch_dims:axis] + indices[batch_dims:] + params[axis + 1 :]


def _count_of_batch_dims(batch_dims: int, rank: int) -> int:
    if not -rank <= batch_dims <= rank:
        raise ValueError(f"Expected batch_dims in the range [{-rank}, {rank}], but got {batch_dims}")
    return batch_dims + rank if batch_dims < 0 else batch_dims


def _check_axis_follows_batch(axis: int, batch_dims: int) -> None:
    if axis < batch_dims:
        raise ValueError(f"batch_dims ({batch_dims}) must be less than or equal to axis ({axis})")


def gather(xp: Namespace, params: Array, indices: Array, axis: int = 0, batch_dims: int = 0) -> Array:
    if params.ndim == 0:
        raise invalid("params must be at least 1 dimensional")
    if axis:
        axis = normalize_axis(axis, params.ndim)
    check_indices(xp, indices, params.shape[axis])
    if not batch_dims:
        return xp.take(params, indices, axis)
    batch_dims = _count_of_batch_dims(batch_dims, indices.ndim)
    _check_axis_follows_batch(axis, batch_dims)
    if params.shape[:batch_dims] != indices.shape[:batch_dims]:
        raise invalid(f"params {Shape(params.shape)} and indices {Shape(indices.shape)} differ in their batch sizes")
    outer, picked = params.shape[:axis], indices.shape[batch_dims:]
    starts = xp.arange(math.prod(outer)).reshape(outer + (1,) * len(picked)) * params.shape[axis]
    rows = starts + indices.reshape(outer[:batch_dims] + (1,) * (axis - batch_dims) + picked)
    return xp.take(merge_leading(params, axis + 1), rows, 0)


def _gather_gradient(node: Operation, dy: Tensor, axis: Any, batch_dims: int) -> Tensor | IndexedSlices:
    params, indices = node.inputs[:2]
    shape = shape_of(params)
    if batch_dims or isinstance(axis, Tensor) or axis != 0:
        return put_back(dy, indices, shape, batch_dims if batch_dims >= 0 else raw.Rank(indices) + batch_dims, axis)
    if indices.static_shape.rank == 1:
        return IndexedSlices(dy, indices, shape)
    row = Spec(shape).as_shape()[1:]
    if row.is_known and row.size:
        values = raw.Reshape(dy, [-1, *row])
    else:
        values = raw.Reshape(dy, raw.ConcatV2([[raw.Size(indices)], shape[1:]], 0))
    return IndexedSlices(values, raw.Reshape(indices, [-1]), shape)


_GATHERS: dict[str, Any] = {"Tindices": INDEX, "reads_rows": True, "fresh": True}


@op("params: Tparams, indices: Tindices", "output: Tparams", moves=True, **_GATHERS)
class Gather(Op):
    validate_indices: bool = True  # TensorFlow checks them either way.

    def shape_rule(self, params: Spec, indices: Spec) -> Shape:
        return _gathered_shape(params.shape, indices.shape, 0, 0)

    def kernel(self, xp: Namespace, params: Array, indices: Array) -> Array:
        return gather(xp, params, indices)

    def grad(self, node: Operation, dy: Tensor) -> Tensor | IndexedSlices:
        return _gather_gradient(node, dy, 0, 0)


@op(
    "params: Tparams, indices: Tindices, axis: Taxis",
    "output: Tparams",
    Taxis=INDEX,
    static="axis",
    moves=True,
    **_GATHERS,
)
class GatherV2(Op):
    batch_dims: int = 0

    def shape_rule(self, params: Spec, indices: Spec, axis: Spec) -> Shape:
        axis.shape.with_rank(0)
        return _gathered_shape(params.shape, indices.shape, axis.value, self.batch_dims)

    def kernel(self, xp: Namespace, params: Array, indices: Array, axis: int) -> Array:
        if type(axis) is not int:
            raise invalid("axis must be scalar")
        return gather(xp, params, indices, axis, self.batch_dims)

    def grad(self, node: Operation, dy: Tensor) -> Tensor | IndexedSlices:
        axis = Spec(node.inputs[2]).value
        return _gather_gradient(
            node, dy, raw.Cast(node.inputs[2], DstT=np.int32) if axis is None else axis, self.batch_dims
        )


@op("resource: resource, indices: Tindices", "output: dtype", Tindices=INDEX, stateful=True, fresh=True, on="numpy")
class ResourceGather(Op):
    dtype: DType
    batch_dims: int = 0
    validate_indices: bool = True

    def shape_rule(self, resource: Spec, indices: Spec) -> Shape:
        return _gathered_shape(variable_shape(resource), indices.shape, self.batch_dims, self.batch_dims)

    def kernel(self, xp: Namespace, resource: Cell, indices: Array) -> Array:
        with resource.lock:  # Otherwise another thread's update would find the table shared, and copy all of it.
            return gather(xp, resource.value, indices, self.batch_dims, self.batch_dims)

    native_kernel = kernel

    def gpu_kernel(self, xp: Namespace, resource: Any, indices: Array) -> Array:
        with resource.lock:
            return gather(xp, resource.on(xp), indices, self.batch_dims, self.batch_dims)

    def grad(self, node: Operation, dy: Tensor) -> Tensor | IndexedSlices:
        return _gather_gradient(node, dy, self.batch_dims, self.batch_dims)


def slices_shape(tensor: Shape, coordinates: Shape) -> Shape:
    """The shape of the slices of a tensor that lie at some coordinates."""
    depth = coordinates.with_rank_at_least(1)[-1]
    if depth is None or tensor.rank is None:
        return UNKNOWN
    if depth > tensor.rank:
        raise ValueError(f"indices.shape[-1] must be <= params.rank, but saw shapes {coordinates} and {tensor}")
    return coordinates[:-1] + tensor[depth:]


@op("params: Tparams, indices: Tindices", "output: Tparams", **_GATHERS)
class GatherNd(Op):
    def shape_rule(self, params: Spec, indices: Spec) -> Shape:
        return slices_shape(params.shape, indices.shape)

    def kernel(self, xp: Namespace, params: Array, indices: Array) -> Array:
        if params.ndim == 0:
            raise invalid("params must be at least a vector")
        rows = flat_rows(xp, indices, params.shape, "param shape")
        return xp.take(merge_leading(params, indices.shape[-1]), rows, 0)

    def grad(self, node: Operation, dy: Tensor) -> Tensor | IndexedSlices:
        params, indices = node.inputs
        shape = shape_of(params, indices.dtype.base_dtype)
        if indices.static_shape[1:] == Shape([1]) and Change.SPARSE_GATHER_ND_GRADIENT:
            return IndexedSlices(dy, raw.Reshape(indices, [-1]), shape)
        return raw.ScatterNd(indices, dy, shape)


@op("resource: resource, indices: Tindices", "output: dtype", Tindices=INDEX, stateful=True, fresh=True, on="numpy")
class ResourceGatherNd(GatherNd):
    dtype: DType

    def shape_rule(self, resource: Spec, indices: Spec) -> Shape:
        return slices_shape(variable_shape(resource), indices.shape)

    def kernel(self, xp: Namespace, resource: Cell, indices: Array) -> Array:
        with resource.lock:
            return super().kernel(xp, resource.value, indices)

    native_kernel = kernel

    def gpu_kernel(self, xp: Namespace, resource: Any, indices: Array) -> Array:
        with resource.lock:
            return super().kernel(xp, resource.on(xp), indices)

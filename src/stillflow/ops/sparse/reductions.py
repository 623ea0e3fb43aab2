"""Sums, maxima and the softmax along the axes of a sparse tensor. Absent elements take no part."""

from typing import Any, ClassVar

import numpy as np

from stillflow.graph.dtypes import FLOATS, NUMERIC, REAL, int64
from stillflow.ops import UNKNOWN, Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.sparse.parts import check_bounds, check_parts, distinct, indices_shape, offsets, parts_shapes


def _by_group(combine: np.ufunc, values: Array, groups: Array, count: int) -> Array:
    """Combines the values of each group. An empty one gives zero."""
    combined = np.zeros(count, values.dtype)
    if combine is not np.add:
        combined[groups] = values
    combine.at(combined, groups, values)
    return combined


class _Reduction(Op):
    combine: ClassVar[np.ufunc]
    keep_dims: bool = False

    def kept_axes(self, rank: int, axes: Any) -> list[int]:
        listed = np.ravel(axes).tolist()
        for axis in listed:
            if not -rank <= axis < rank:
                raise ValueError(f"Invalid reduction dimension {axis}, for input with {rank} dimensions.")
        return [axis for axis in range(rank) if axis not in listed and axis - rank not in listed]

    def reduced(self, shape: Any, kept: list[int]) -> list[Any]:
        return [size if axis in kept else 1 for axis, size in enumerate(shape) if axis in kept or self.keep_dims]


class _ToDense(_Reduction):
    def shape_rule(self, indices: Spec, values: Spec, dense_shape: Spec, axes: Spec) -> Shape:
        sizes = dense_shape.entries
        if sizes is None or axes.value is None or not np.isin(axes.value, range(-len(sizes), len(sizes))).all():
            return UNKNOWN  # A bad axis is reported by the run, as in TensorFlow.
        return Shape(self.reduced(sizes, self.kept_axes(len(sizes), axes.value)))

    def kernel(self, xp: Namespace, indices: Array, values: Array, shape: list[int], axes: Array) -> Array:
        check_parts(indices, values, shape)
        check_bounds(indices, shape)
        kept = self.kept_axes(len(shape), axes)
        sizes = [shape[axis] for axis in kept]
        output = _by_group(self.combine, values, offsets(indices[:, kept], sizes), Shape(sizes).size or 0)
        return output.reshape(self.reduced(shape, kept))


class _ToSparse(_Reduction):
    def shape_rule(self, *_: Spec) -> list[Shape]:
        return parts_shapes(None)

    def kernel(self, xp: Namespace, indices: Array, values: Array, shape: list[int], axes: Array) -> list[Array]:
        check_parts(indices, values, shape)
        kept = self.kept_axes(len(shape), axes)
        places, groups = distinct(indices * np.isin(range(len(shape)), kept) if self.keep_dims else indices[:, kept])
        combined = _by_group(self.combine, values, groups, len(places))
        return [places, combined, np.array(self.reduced(shape, kept), np.int64)]


def _reduction(outputs: str, dtypes: Any) -> Any:
    inputs = "input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32"
    return op(inputs, outputs, T=dtypes, static="input_shape", on="numpy", fresh=True)


_SPARSE = "output_indices: int64, output_values: T, output_shape: int64"


@_reduction("output: T", NUMERIC)
class SparseReduceSum(_ToDense):
    combine = np.add

    def grad(self, node: Operation, dy: Tensor) -> tuple[None, Tensor]:
        indices, _, shape, axes = node.inputs
        rank = raw.Size(shape)
        ones = raw.Cast(raw.OnesLike(axes), DstT=int64)
        with_ones = raw.DynamicStitch([raw.Range(0, rank, 1), raw.FloorMod(axes, rank)], [shape, ones])
        return None, raw.GatherNd(raw.Reshape(dy, with_ones), raw.Minimum(indices, with_ones - 1))


@_reduction("output: T", REAL)
class SparseReduceMax(_ToDense):
    combine = np.maximum


@_reduction(_SPARSE, NUMERIC)
class SparseReduceSumSparse(_ToSparse):
    combine = np.add


@_reduction(_SPARSE, REAL)
class SparseReduceMaxSparse(_ToSparse):
    combine = np.maximum


@op("sp_indices: int64, sp_values: T, sp_shape: int64", "output: T", T=FLOATS, static="sp_shape", on="numpy")
class SparseSoftmax(Op):
    """Along the last axis. Each result stays at the place of its input."""

    def shape_rule(self, indices: Spec, values: Spec, dense_shape: Spec) -> Shape:
        return indices_shape(indices, values, dense_shape)[:1]

    def kernel(self, xp: Namespace, indices: Array, values: Array, shape: list[int]) -> Array:
        check_parts(indices, values, shape)
        if len(shape) < 2:
            raise invalid(f"Input should have rank >= 2, but received shape: {Shape(shape)}")
        rows, groups = distinct(indices[:, :-1])
        powers = np.exp(values - _by_group(np.maximum, values, groups, len(rows))[groups])
        return powers / _by_group(np.add, powers, groups, len(rows))[groups]

    def grad(self, node: Operation, dy: Tensor) -> tuple[None, Tensor]:
        (indices, _, shape), (y,) = node.inputs, node.outputs
        groups = raw.Unique(raw.Sum(indices[:, :-1] * raw.Cumprod(shape[:-1], 0, exclusive=True), 1)).idx
        totals = raw.UnsortedSegmentSum(dy * y, groups, raw.Size(groups))
        return None, (dy - raw.GatherV2(totals, groups, 0)) * y

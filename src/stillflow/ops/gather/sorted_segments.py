"""Reductions over runs of rows with one id. The "sparse" ones first pick their rows from a table."""

from typing import Any, ClassVar

import numpy as np

from stillflow.graph.dtypes import FLOATS, INDEX, NUMERIC, REAL
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gather import combining
from stillflow.ops.gather.indexing import size_from, truncating_divide
from stillflow.ops.gather.unsorted_segments import extreme_gradient
from stillflow.ops.gradient_helpers import shape_of

_BAD_ID = "Segment id {value} out of range [0, {limit})"


def _check_range(values: Array, limit: int, complaint: str) -> None:
    if values.size and (values.min() < 0 or values.max() >= limit):
        place = ((values < 0) | (values >= limit)).argmax()
        raise invalid(complaint.format(place=place, value=values[place], limit=limit))


def _output_shape(data: Array, ids: Array, count: int | None = None) -> tuple[int, ...]:
    """Also checks the ids."""
    if ids.ndim != 1:
        raise invalid("segment_ids should be a vector.")
    if data.shape[:1] != ids.shape:
        raise invalid(f"segment_ids should be the same size as the first axis of {Shape(data.shape)}, not {len(ids)}")
    needed = int(ids[-1]) + 1 if len(ids) else 0
    if len(ids) and needed <= 0:
        raise invalid("segment ids must be >= 0")
    _check_range(ids, needed, _BAD_ID + ", possibly because 'segment_ids' input is not sorted.")
    if (ids[1:] < ids[:-1]).any():
        raise invalid("segment ids are not increasing")
    if count is not None and count < needed:
        raise invalid(f"segment ids must be < num_segments, which is {count}")
    return (needed if count is None else count, *data.shape[1:])


def _sums(xp: Namespace, data: Array, ids: Array, count: int | None = None) -> Array:
    output = np.zeros(_output_shape(data, ids, count), data.dtype)
    xp.add_rows(output, ids, data)
    return output


def _sizes(ids: Array, per_segment: Array) -> Array:
    """The number of rows in each segment, or 1 for an empty one, shaped to divide `per_segment`."""
    sizes = np.maximum(np.bincount(ids, minlength=len(per_segment)), 1)
    return sizes.astype(per_segment.dtype).reshape(-1, *[1] * (per_segment.ndim - 1))


class _Segment(Op):
    def shape_rule(self, data: Spec, segment_ids: Spec) -> Shape:
        segment_ids.shape.with_rank(1)
        return data.shape.with_rank_at_least(1).with_dim(0, None)


def _sorted(**options: Any) -> Any:
    return op("data: T, segment_ids: Tindices", "output: T", Tindices=INDEX, on="numpy", fresh=True, **options)


@_sorted(T=NUMERIC)
class SegmentSum(_Segment):
    def kernel(self, xp: Namespace, data: Array, segment_ids: Array) -> Array:
        return _sums(xp, data, segment_ids)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.GatherV2(dy, node.inputs[1], 0)


@_sorted(T=NUMERIC)
class SegmentMean(_Segment):
    def kernel(self, xp: Namespace, data: Array, segment_ids: Array) -> Array:
        sums = _sums(xp, data, segment_ids)
        return truncating_divide(sums, _sizes(segment_ids, sums))

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        data, ids = node.inputs
        return raw.GatherV2(dy, ids, 0) / raw.GatherV2(raw.SegmentSum(raw.OnesLike(data), ids), ids, 0)


@_sorted(T=NUMERIC)
class SegmentProd(_Segment):
    def kernel(self, xp: Namespace, data: Array, segment_ids: Array) -> Array:
        output = np.ones(_output_shape(data, segment_ids), data.dtype)
        combining.multiply(xp, output, segment_ids, data)
        return output


class _SegmentExtreme(_Segment):
    combine: ClassVar[combining.Combine]

    def kernel(self, xp: Namespace, data: Array, segment_ids: Array) -> Array:
        output = np.zeros(_output_shape(data, segment_ids), data.dtype)
        output[segment_ids] = data  # Each segment starts from one of its own rows, and an empty one stays zero.
        type(self).combine(xp, output, segment_ids, data)
        return output

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return extreme_gradient(node, dy)


@_sorted(T=REAL)
class SegmentMax(_SegmentExtreme):
    combine = combining.maximum


@_sorted(T=REAL)
class SegmentMin(_SegmentExtreme):
    combine = combining.minimum


_PICKS = "indices: Tidx, segment_ids: int32"


def _sparse(**options: Any) -> Any:
    return op(f"data: T, {_PICKS}", "output: T", Tidx=INDEX, on="numpy", fresh=True, **options)


def _sparse_with_count(**options: Any) -> Any:
    inputs = f"data: T, {_PICKS}, num_segments: Tnumsegments"
    return op(inputs, "output: T", Tidx=INDEX, Tnumsegments=INDEX, static="num_segments", on="numpy", **options)


@_sparse(T=REAL)
class SparseSegmentSum(Op):
    def shape_rule(self, data: Spec, indices: Spec, segment_ids: Spec, count: Spec | None = None) -> Shape:
        indices.shape.with_rank(1).merge(segment_ids.shape)
        return data.shape.with_rank_at_least(1).with_dim(0, None if count is None else size_from(count))

    def kernel(self, xp: Namespace, data: Array, indices: Array, segment_ids: Array, count: int | None = None) -> Array:
        if indices.ndim != 1:
            raise invalid("indices should be a vector.")
        _check_range(indices, len(data), "indices[{place}] == {value} out of range [0, {limit})")
        return self.scaled(_sums(xp, data.take(indices, 0), segment_ids, count), segment_ids)

    @staticmethod
    def scaled(per_segment: Array, ids: Array) -> Array:
        return per_segment

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        data, indices, ids = node.inputs[:3]
        return raw.UnsortedSegmentSum(raw.GatherV2(dy, ids, 0), indices, shape_of(data)[0])


@_sparse(T=FLOATS)
class SparseSegmentMean(SparseSegmentSum):
    @staticmethod
    def scaled(per_segment: Array, ids: Array) -> Array:
        return per_segment / _sizes(ids, per_segment)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.SparseSegmentMeanGrad(dy, *node.inputs[1:3], shape_of(node.inputs[0])[0])


@_sparse(T=FLOATS)
class SparseSegmentSqrtN(SparseSegmentSum):
    @staticmethod
    def scaled(per_segment: Array, ids: Array) -> Array:
        return per_segment / np.sqrt(_sizes(ids, per_segment))

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.SparseSegmentSqrtNGrad(dy, *node.inputs[1:3], shape_of(node.inputs[0])[0])


@_sparse_with_count(T=REAL)
class SparseSegmentSumWithNumSegments(SparseSegmentSum):
    pass


@_sparse_with_count(T=FLOATS)
class SparseSegmentMeanWithNumSegments(SparseSegmentMean):
    pass


@_sparse_with_count(T=FLOATS)
class SparseSegmentSqrtNWithNumSegments(SparseSegmentSqrtN):
    pass


class _SparseSegmentGrad(Op):
    forward: ClassVar[type[SparseSegmentSum]]

    def shape_rule(self, grad: Spec, indices: Spec, segment_ids: Spec, output_dim0: Spec) -> Shape:
        indices.shape.with_rank(1).merge(segment_ids.shape)
        return grad.shape.with_rank_at_least(1).with_dim(0, size_from(output_dim0))

    def kernel(self, xp: Namespace, grad: Array, indices: Array, segment_ids: Array, output_dim0: int) -> Array:
        if indices.ndim != 1 or indices.shape != segment_ids.shape:
            raise invalid("segment_ids and indices should be vectors of the same size.")
        _check_range(indices, output_dim0, "Index {value} out of range [0, {limit})")
        _check_range(segment_ids, len(grad), f"Invalid number of segments, or of gradients for them. {_BAD_ID}")
        output = np.zeros((output_dim0, *grad.shape[1:]), grad.dtype)
        xp.add_rows(output, indices, self.forward.scaled(grad, segment_ids)[segment_ids])
        return output

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return getattr(raw, self.forward.signature.type)(dy, *node.inputs[1:3], shape_of(node.inputs[0])[0])


_of_gradient = op(
    f"grad: T, {_PICKS}, output_dim0: int32", "output: T", T=FLOATS, Tidx=INDEX, static="output_dim0", on="numpy"
)


@_of_gradient
class SparseSegmentMeanGrad(_SparseSegmentGrad):
    forward = SparseSegmentMeanWithNumSegments


@_of_gradient
class SparseSegmentSqrtNGrad(_SparseSegmentGrad):
    forward = SparseSegmentSqrtNWithNumSegments

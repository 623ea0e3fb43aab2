"""Reductions over the rows that share a segment id."""

from typing import Any

from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def segment_sum(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    return raw.SegmentSum(data, segment_ids, name=name)


def segment_mean(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    return raw.SegmentMean(data, segment_ids, name=name)


def segment_prod(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    return raw.SegmentProd(data, segment_ids, name=name)


def segment_max(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    return raw.SegmentMax(data, segment_ids, name=name)


def segment_min(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    return raw.SegmentMin(data, segment_ids, name=name)


def unsorted_segment_sum(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    return raw.UnsortedSegmentSum(data, segment_ids, num_segments, name=name)


def unsorted_segment_prod(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    return raw.UnsortedSegmentProd(data, segment_ids, num_segments, name=name)


def unsorted_segment_max(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    return raw.UnsortedSegmentMax(data, segment_ids, num_segments, name=name)


def unsorted_segment_min(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    return raw.UnsortedSegmentMin(data, segment_ids, num_segments, name=name)


def unsorted_segment_mean(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "UnsortedSegmentMean", [data, segment_ids]):
        sums, sizes = _sums_and_sizes(data, segment_ids, num_segments)
        return sums / sizes


def unsorted_segment_sqrt_n(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    """Each segment's sum over the square root of its size."""
    with name_scope(name, "UnsortedSegmentSqrtN", [data, segment_ids]):
        sums, sizes = _sums_and_sizes(data, segment_ids, num_segments)
        return sums / raw.Sqrt(sizes)


def _sums_and_sizes(data: Any, segment_ids: Any, num_segments: Any) -> tuple[Tensor, Tensor]:
    """An empty segment counts as size 1."""
    sums = raw.UnsortedSegmentSum(data, segment_ids, num_segments)
    ids = sums.op.inputs[1]
    sizes = raw.Maximum(raw.UnsortedSegmentSum(raw.OnesLike(ids), ids, num_segments), 1)
    return sums, for_each_row(raw.Cast(sizes, DstT=sums.dtype), sums)


def for_each_row(vector: Tensor, rows: Tensor) -> Tensor:
    """Shapes a vector so that it broadcasts along the first axis of `rows`."""
    return raw.Reshape(vector, raw.ConcatV2([raw.Shape(vector), raw.OnesLike(raw.Shape(rows)[1:])], 0))


def _sparse_segment(op_type: str, data: Any, indices: Any, ids: Any, name: str | None, num_segments: Any) -> Tensor:
    if num_segments is None:
        return getattr(raw, op_type)(data, indices, ids, name=name)
    return getattr(raw, f"{op_type}WithNumSegments")(data, indices, ids, num_segments, name=name)


def sparse_segment_sum(
    data: Any, indices: Any, segment_ids: Any, name: str | None = None, num_segments: Any = None
) -> Tensor:
    return _sparse_segment("SparseSegmentSum", data, indices, segment_ids, name, num_segments)


def sparse_segment_mean(
    data: Any, indices: Any, segment_ids: Any, name: str | None = None, num_segments: Any = None
) -> Tensor:
    return _sparse_segment("SparseSegmentMean", data, indices, segment_ids, name, num_segments)


def sparse_segment_sqrt_n(
    data: Any, indices: Any, segment_ids: Any, name: str | None = None, num_segments: Any = None
) -> Tensor:
    return _sparse_segment("SparseSegmentSqrtN", data, indices, segment_ids, name, num_segments)

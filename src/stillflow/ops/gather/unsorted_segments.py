"""Reductions over the rows that share an id, with the ids in any order. Rows with a negative id are dropped."""

from typing import Any, ClassVar

import numpy as np

from stillflow.graph.conversion import constant
from stillflow.graph.dtypes import INDEX, NUMERIC, REAL
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gather import combining
from stillflow.ops.gather.indexing import check_prefix, first_of, for_checks, merge_leading, shape_after, size_from
from stillflow.ops.gradient_helpers import conjugate, shape_of, zeros_like


def _row_of_each(per_segment: Tensor, ids: Tensor) -> Tensor:
    """The row of each id's segment, and zeros for a negative id."""
    zeros = raw.Fill(raw.ConcatV2([[1], shape_of(per_segment)[1:]], 0), constant(0, per_segment.dtype))
    return raw.GatherV2(raw.ConcatV2([zeros, per_segment], 0), raw.Maximum(ids + 1, 0), 0)


def extreme_gradient(node: Operation, dy: Tensor) -> Tensor:
    """The elements that tie for a segment's maximum or minimum share its gradient equally."""
    data, ids = node.inputs[:2]
    chosen = raw.Equal(data, _row_of_each(node.outputs[0], ids))
    ties = raw.UnsortedSegmentSum(raw.Cast(chosen, DstT=dy.dtype), ids, shape_of(dy)[0])
    return raw.Select(chosen, _row_of_each(dy / raw.Maximum(ties, 1), ids), zeros_like(data))


class _UnsortedSegment(Op):
    combine: ClassVar[combining.Combine]

    def start(self, xp: Namespace, shape: tuple[int, ...]) -> Array:
        """What a segment with no rows holds."""
        raise NotImplementedError

    def shape_rule(self, data: Spec, segment_ids: Spec, num_segments: Spec) -> Shape:
        return Shape([size_from(num_segments)]) + shape_after(data.shape, segment_ids.shape)

    def kernel(self, xp: Namespace, data: Array, segment_ids: Array, num_segments: int) -> Array:
        check_prefix(data, segment_ids, "segment_ids")
        if isinstance(num_segments, list) or num_segments < 0:
            raise invalid(f"num_segments should be a scalar that is not negative, but is {num_segments}")
        ids, rows = segment_ids.reshape(-1), merge_leading(data, segment_ids.ndim)
        output = self.start(xp, (num_segments, *rows.shape[1:]))
        if not ids.shape[0]:
            return output
        checker, seen = for_checks(xp, segment_ids)
        if checker.max(seen) >= num_segments:
            given = np.asarray(xp.to_numpy(segment_ids))
            culprit = first_of("segment_ids", given, given >= num_segments)
            raise invalid(f"{culprit} is out of range [0, {num_segments})")
        if checker.min(seen) < 0:
            ids, rows = ids[ids >= 0], rows[ids >= 0]
        type(self).combine(xp, output, ids, rows)
        return output


def _unsorted(**options: Any) -> Any:
    inputs = "data: T, segment_ids: Tindices, num_segments: Tnumsegments"
    return op(inputs, "output: T", Tindices=INDEX, Tnumsegments=INDEX, static="num_segments", fresh=True, **options)


@_unsorted(T=NUMERIC)
class UnsortedSegmentSum(_UnsortedSegment):
    combine = combining.add

    def start(self, xp: Namespace, shape: tuple[int, ...]) -> Array:
        return xp.zeros(shape, self.T.numpy)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return _row_of_each(dy, node.inputs[1])


@_unsorted(T=NUMERIC, on="numpy")
class UnsortedSegmentProd(_UnsortedSegment):
    combine = combining.multiply

    def start(self, xp: Namespace, shape: tuple[int, ...]) -> Array:
        return xp.ones(shape, self.T.numpy)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        data, ids, count = node.inputs
        # The product of the other elements, found with no division by zero.
        is_zero = raw.Cast(raw.Equal(data, 0), DstT=dy.dtype)
        factors = conjugate(data) + is_zero
        others = _row_of_each(dy * raw.UnsortedSegmentProd(factors, ids, count), ids) / factors
        no_other_zero = raw.Equal(_row_of_each(raw.UnsortedSegmentSum(is_zero, ids, count), ids), is_zero)
        return raw.Select(no_other_zero, others, zeros_like(data))


@_unsorted(T=REAL, on="numpy")
class UnsortedSegmentMax(_UnsortedSegment):
    combine = combining.maximum

    def start(self, xp: Namespace, shape: tuple[int, ...]) -> Array:
        return xp.full(shape, self.T.min, self.T.numpy)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return extreme_gradient(node, dy)


@_unsorted(T=REAL, on="numpy")
class UnsortedSegmentMin(_UnsortedSegment):
    combine = combining.minimum

    def start(self, xp: Namespace, shape: tuple[int, ...]) -> Array:
        return xp.full(shape, self.T.max, self.T.numpy)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return extreme_gradient(node, dy)

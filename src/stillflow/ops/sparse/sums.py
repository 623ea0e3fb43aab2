"""The sum of two sparse tensors, and sums along the axes of one."""

import numpy as np

from stillflow.graph.dtypes import NUMERIC, REAL, int64
from stillflow.graph.shapes import normalize_axis
from stillflow.ops import UNKNOWN, Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import zeros_for_missing
from stillflow.ops.sparse.parts import check_bounds, check_parts, indices_shape, offsets, row_major_order


def _distinct(indices: Array) -> tuple[Array, Array]:
    """The distinct coordinates in row-major order, and the position among them of each given one."""
    order = row_major_order(indices)
    ordered = indices[order]
    is_new = np.ones(len(indices), bool)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(1)
    positions = np.empty_like(order)
    positions[order] = is_new.cumsum() - 1
    return ordered[is_new], positions


@op(
    "a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, b_values: T, b_shape: int64, thresh: Treal",
    "sum_indices: int64, sum_values: T, sum_shape: int64",
    T=NUMERIC,
    Treal=REAL,
    static="a_shape b_shape",
    on="numpy",
)
class SparseAdd(Op):
    """Where both have an element and the magnitude of the sum is under `thresh`, it is left out."""

    def shape_rule(self, a_indices: Spec, a_values: Spec, a_shape: Spec, *_: Spec) -> list[Shape]:
        rank = indices_shape(a_indices, a_values, a_shape)[1]
        return [Shape([None, rank]), Shape([None]), Shape([rank])]

    def kernel(
        self,
        xp: Namespace,
        a_indices: Array,
        a_values: Array,
        a_shape: list[int],
        b_indices: Array,
        b_values: Array,
        b_shape: list[int],
        thresh: Array,
    ) -> list[Array]:
        check_parts(a_indices, a_values, a_shape)
        check_parts(b_indices, b_values, b_shape)
        if a_shape != b_shape:
            raise invalid(f"Operands' shapes do not match: {Shape(a_shape)} vs. {Shape(b_shape)}")
        if thresh.ndim:
            raise invalid("The magnitude threshold must be a scalar")
        indices, positions = _distinct(np.concatenate([a_indices, b_indices]))
        sums = np.zeros(len(indices), a_values.dtype)
        xp.add_rows(sums, positions, np.concatenate([a_values, b_values]))
        kept = ~((np.bincount(positions) > 1) & (abs(sums) < thresh))
        return [indices[kept], sums[kept], np.array(a_shape, np.int64)]

    def grad(self, node: Operation, *dys: Tensor) -> tuple[Tensor | None, ...]:
        da, db = raw.SparseAddGrad(dys[1], node.inputs[0], node.inputs[3], node.outputs[0])
        return None, da, None, None, db


@op(
    "backprop_val_grad: T, a_indices: int64, b_indices: int64, sum_indices: int64",
    "a_val_grad: T, b_val_grad: T",
    T=NUMERIC,
    on="numpy",
)
class SparseAddGrad(Op):
    def shape_rule(self, dy: Spec, a_indices: Spec, b_indices: Spec, sum_indices: Spec) -> list[Shape]:
        return [a_indices.shape.with_rank(2)[:1], b_indices.shape.with_rank(2)[:1]]

    def kernel(self, xp: Namespace, dy: Array, a_indices: Array, b_indices: Array, sum_indices: Array) -> list[Array]:
        indices, positions = _distinct(np.concatenate([sum_indices, a_indices, b_indices]))
        in_sum, in_a, in_b = np.split(positions, [len(sum_indices), len(sum_indices) + len(a_indices)])
        gradient = np.zeros(len(indices), dy.dtype)
        gradient[in_sum] = dy
        return [gradient[in_a], gradient[in_b]]

    def grad(self, node: Operation, *dys: Tensor) -> Tensor:
        count = raw.Size(node.inputs[0])
        # Counted from 1, an element that the sum left out comes to -1, which a segment sum drops.
        origins = raw.ConcatV2(list(raw.SparseAddGrad(raw.Range(1, count + 1, 1), *node.inputs[1:])), 0) - 1
        return raw.UnsortedSegmentSum(raw.ConcatV2(zeros_for_missing(node.outputs, dys), 0), origins, count)


@op(
    "input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32",
    "output: T",
    T=NUMERIC,
    static="input_shape",
    on="numpy",
    fresh=True,
)
class SparseReduceSum(Op):
    keep_dims: bool = False

    def shape_rule(self, indices: Spec, values: Spec, dense_shape: Spec, axes: Spec) -> Shape:
        sizes = dense_shape.entries
        if sizes is None or axes.value is None:
            return UNKNOWN
        return self._reduced(Shape(sizes), self._kept(len(sizes), axes.value))

    def _kept(self, rank: int, axes: Array) -> list[int]:
        summed = {normalize_axis(axis, rank) for axis in np.ravel(axes).tolist()}
        return [axis for axis in range(rank) if axis not in summed]

    def _reduced(self, shape: Shape, kept: list[int]) -> Shape:
        return Shape(size if axis in kept else 1 for axis, size in enumerate(shape) if axis in kept or self.keep_dims)

    def kernel(self, xp: Namespace, indices: Array, values: Array, shape: list[int], axes: Array) -> Array:
        check_parts(indices, values, shape)
        check_bounds(indices, shape)
        kept = self._kept(len(shape), axes)
        output = xp.zeros(self._reduced(Shape(shape), kept).dims, values.dtype)
        xp.add_rows(output.reshape(-1), offsets(indices[:, kept], [shape[axis] for axis in kept]), values)
        return output

    def grad(self, node: Operation, dy: Tensor) -> tuple[None, Tensor]:
        indices, _, shape, axes = node.inputs
        rank = raw.Size(shape)
        ones = raw.Cast(raw.OnesLike(axes), DstT=int64)
        with_ones = raw.DynamicStitch([raw.Range(0, rank, 1), raw.FloorMod(axes, rank)], [shape, ones])
        return None, raw.GatherNd(raw.Reshape(dy, with_ones), raw.Minimum(indices, with_ones - 1))

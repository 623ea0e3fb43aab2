"""Elementwise sums, maxima and minima of two sparse tensors."""

from typing import ClassVar

import numpy as np

from stillflow.graph.dtypes import NUMERIC, REAL
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import zeros_for_missing
from stillflow.ops.sparse.parts import check_parts, distinct, indices_shape, parts_shapes

_PAIR = "a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, b_values: T, b_shape: int64"


def _union(
    a_indices: Array, a_values: Array, a_shape: list[int], b_indices: Array, b_values: Array, b_shape: list[int]
) -> tuple[Array, Array]:
    check_parts(a_indices, a_values, a_shape)
    check_parts(b_indices, b_values, b_shape)
    if len(a_shape) != len(b_shape):
        raise invalid(f"Operands do not have the same ranks; got shapes: {Shape(a_shape)} and {Shape(b_shape)}")
    if a_shape != b_shape:
        raise invalid(f"Operands' shapes do not match: {Shape(a_shape)} vs. {Shape(b_shape)}")
    return distinct(np.concatenate([a_indices, b_indices]))


@op(
    f"{_PAIR}, thresh: Treal",
    "sum_indices: int64, sum_values: T, sum_shape: int64",
    T=NUMERIC,
    Treal=REAL,
    static="a_shape b_shape",
    on="numpy",
)
class SparseAdd(Op):
    """Where both have an element and the magnitude of the sum is under `thresh`, it is left out."""

    def shape_rule(self, a_indices: Spec, a_values: Spec, a_shape: Spec, *_: Spec) -> list[Shape]:
        return parts_shapes(indices_shape(a_indices, a_values, a_shape)[1])

    def kernel(self, xp: Namespace, *operands: Array) -> list[Array]:
        _, a_values, shape, _, b_values, _, thresh = operands
        indices, positions = _union(*operands[:6])
        if thresh.ndim:
            raise invalid("The magnitude threshold must be a scalar")
        sums = np.zeros(len(indices), a_values.dtype)
        xp.add_rows(sums, positions, np.concatenate([a_values, b_values]))
        kept = ~((np.bincount(positions) > 1) & (abs(sums) < thresh))
        return [indices[kept], sums[kept], np.array(shape, np.int64)]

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
        indices, positions = distinct(np.concatenate([sum_indices, a_indices, b_indices]))
        in_sum, in_a, in_b = np.split(positions, [len(sum_indices), len(sum_indices) + len(a_indices)])
        gradient = np.zeros(len(indices), dy.dtype)
        gradient[in_sum] = dy
        return [gradient[in_a], gradient[in_b]]

    def grad(self, node: Operation, *dys: Tensor) -> Tensor:
        count = raw.Size(node.inputs[0])
        # Counted from 1, an element that the sum left out comes to -1, which a segment sum drops.
        origins = raw.ConcatV2(list(raw.SparseAddGrad(raw.Range(1, count + 1, 1), *node.inputs[1:])), 0) - 1
        return raw.UnsortedSegmentSum(raw.ConcatV2(zeros_for_missing(node.outputs, dys), 0), origins, count)


_extreme = op(_PAIR, "output_indices: int64, output_values: T", T=REAL, static="a_shape b_shape", on="numpy")


@_extreme
class SparseSparseMaximum(Op):
    """An element that only one of the two has meets a zero."""

    choose: ClassVar[np.ufunc] = np.maximum

    def shape_rule(self, *_: Spec) -> list[Shape]:
        return parts_shapes(None)[:2]

    def kernel(self, xp: Namespace, *operands: Array) -> list[Array]:
        indices, positions = _union(*operands)
        a_values, b_values = operands[1::3]
        a, b = np.zeros((2, len(indices)), a_values.dtype)
        a[positions[: len(a_values)]], b[positions[len(a_values) :]] = a_values, b_values
        return [indices, self.choose(a, b)]


@_extreme
class SparseSparseMinimum(SparseSparseMaximum):
    choose = np.minimum

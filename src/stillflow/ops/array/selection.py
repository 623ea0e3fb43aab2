"""Ops that choose elements by a condition, or find their positions."""

import math

import numpy as np

from stillflow.graph.conversion import constant
from stillflow.graph.dtypes import INDEX, NUMERIC, int32
from stillflow.graph.dtypes import bool as boolean
from stillflow.ops import Array, DType, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import unbroadcast


@op("condition: bool, t: T, e: T", "output: T", on="size", fresh=True)
class Select(Op):
    """Does not broadcast, except that a scalar chooses a whole tensor and a vector chooses rows."""

    def shape_rule(self, condition: Spec, t: Spec, e: Spec) -> Shape:
        shape, rank = t.shape.merge(e.shape), condition.shape.rank
        if rank == 1 and shape.rank != 0:
            shape[:1].merge(condition.shape)  # TensorFlow checks this, but learns nothing from it.
            return shape
        return shape.merge(condition.shape) if rank else shape

    def kernel(self, xp: Namespace, condition: Array, t: Array, e: Array) -> Array:
        if t.shape != e.shape:
            raise invalid(f"'then' and 'else' must have the same size, but got {Shape(t.shape)} vs. {Shape(e.shape)}")
        if t.ndim and isinstance(t, np.ndarray) and isinstance(condition, np.bool_):
            return (t if condition else e).copy()  # as for each image of a random flip
        if condition.ndim and condition.shape != t.shape:
            if condition.shape != t.shape[:1]:
                raise invalid(
                    "The condition must have the same size and shape as 'then', or an entry for each of its rows: "
                    f"{Shape(condition.shape)} vs. {Shape(t.shape)}"
                )
            condition = condition[(..., *[None] * (t.ndim - 1))]
        return xp.where(condition, t, e)

    def grad(self, node: Operation, dy: Tensor) -> tuple[None, Tensor, Tensor]:
        condition, zero = node.inputs[0], constant(0, self.T)
        if condition.static_shape.rank in (None, 1) and node.outputs[0].static_shape.rank != 1:
            zeros = raw.ZerosLike(dy)
            return None, raw.Select(condition, dy, zeros), raw.Select(condition, zeros, dy)
        return None, raw.SelectV2(condition, dy, zero), raw.SelectV2(condition, zero, dy)


@op("condition: bool, t: T, e: T", "output: T", on="size", fresh=True)
class SelectV2(Op):
    def shape_rule(self, condition: Spec, t: Spec, e: Spec) -> Shape:
        return condition.shape.broadcast(t.shape).broadcast(e.shape)

    def kernel(self, xp: Namespace, condition: Array, t: Array, e: Array) -> Array:
        return xp.where(condition, t, e)

    def grad(self, node: Operation, dy: Tensor) -> tuple[None, Tensor, Tensor]:
        (condition, t, e), output, zero = node.inputs, node.outputs[0], constant(0, self.T)
        dt, de = raw.SelectV2(condition, dy, zero), raw.SelectV2(condition, zero, dy)
        return None, unbroadcast(dt, t, output), unbroadcast(de, e, output)


@op("input: T", "index: int64", T=(boolean, *NUMERIC), on="numpy", differentiable=False)
class Where(Op):
    def shape_rule(self, input: Spec) -> Shape:
        return Shape([None, input.shape.rank])

    def kernel(self, xp: Namespace, input: Array) -> Array:
        return np.ascontiguousarray(np.argwhere(input), np.int64)


@op("x: T, y: T", "out: T, idx: out_idx", out_idx=INDEX, on="numpy", fresh=True)
class ListDiff(Op):
    out_idx: DType = int32

    def shape_rule(self, x: Spec, y: Spec) -> list[Shape]:
        x.shape.with_rank(1)
        y.shape.with_rank(1)
        return [Shape([None])] * 2

    def kernel(self, xp: Namespace, x: Array, y: Array) -> tuple[Array, Array]:
        if x.ndim != 1 or y.ndim != 1:
            raise invalid(f"x and y should be 1D vectors, but have shapes {Shape(x.shape)} and {Shape(y.shape)}")
        removed = set(y.tolist())
        kept = np.array([index for index, item in enumerate(x.tolist()) if item not in removed], self.out_idx.numpy)
        return x[kept], kept


@op("indices: Tidx, dims: Tidx", "output: Tidx", Tidx=INDEX, prefers=int32, static="dims", on="numpy", fresh=True)
class UnravelIndex(Op):
    def shape_rule(self, indices: Spec, dims: Spec) -> Shape:
        return dims.shape.with_rank(1) + indices.shape.with_rank_at_most(1)

    def kernel(self, xp: Namespace, indices: Array, dims: list[int]) -> Array:
        if indices.ndim > 1:
            raise invalid(f"The indices can only be scalar or vector, got {Shape(indices.shape)}")
        if ((indices < 0) | (indices >= math.prod(dims))).any():
            raise invalid(f"index is out of bound as with dims {dims}")
        return np.array(np.unravel_index(indices, dims), self.Tidx.numpy)

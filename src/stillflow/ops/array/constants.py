"""Ops that make tensors from a few numbers."""

import math
from typing import Any

import numpy as np

from stillflow.graph.dtypes import FLOATS, INDEX, NUMERIC, string, uint8
from stillflow.graph.dtypes import bool as boolean
from stillflow.graph.shapes import normalize_axis
from stillflow.ops import UNKNOWN, Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.array.inputs import known_scalar, single


@op("dims: index_type, value: T", "output: T", index_type=INDEX, static="dims", fresh=True)
class Fill(Op):
    def shape_rule(self, dims: Spec, value: Spec) -> Shape:
        dims.shape.with_rank(1)
        value.shape.with_rank(0)
        return dims.as_shape()

    def kernel(self, xp: Namespace, dims: list[int], value: Array) -> Array:
        if value.ndim:
            raise invalid(f"value must be a scalar, got shape {list(value.shape)}")
        return xp.full(dims, value, self.T.numpy)

    def grad(self, node: Operation, dy: Tensor) -> tuple[None, Tensor]:
        return None, raw.Sum(raw.Reshape(dy, [-1]), 0)


@op("x: T", "y: T", fresh=True, differentiable=False)
class ZerosLike(Op):
    def shape_rule(self, x: Spec) -> Shape:
        return x.shape

    def kernel(self, xp: Namespace, x: Array) -> Array:
        return np.full(x.shape, b"", object) if self.T is string else xp.zeros_like(x)


@op("x: T", "y: T", T=(*NUMERIC, boolean), fresh=True, differentiable=False)
class OnesLike(ZerosLike):
    def kernel(self, xp: Namespace, x: Array) -> Array:
        return xp.ones_like(x)


@op(
    "start: Tidx, limit: Tidx, delta: Tidx",
    "output: Tidx",
    Tidx=FLOATS + INDEX,
    static="start limit delta",
    on="numpy",
    fresh=True,
    differentiable=False,
)
class Range(Op):
    def shape_rule(self, *bounds: Spec) -> Shape:
        values = list(map(known_scalar, bounds))
        return Shape([None if None in values else self._length(*values)])

    def kernel(self, xp: Namespace, start: Any, limit: Any, delta: Any) -> Array:
        start, limit, delta = single(start, "start"), single(limit, "limit"), single(delta, "delta")
        length, dtype = self._length(start, limit, delta), self.Tidx.numpy
        if self.Tidx.is_integer:
            return np.arange(start, limit, delta, dtype=dtype)
        # TensorFlow adds `delta` again and again, and its rounding shows in long ranges.
        steps = np.full(length, delta, dtype)
        steps[:1] = start
        return steps.cumsum(dtype=dtype)

    def native_kernel(self, xp: Namespace, start: int, limit: int, delta: int) -> Array:
        if start > limit if delta > 0 else start < limit:
            raise invalid("The range runs the wrong way")
        return xp.arange(start, limit, delta, dtype=self.Tidx.numpy)

    def _length(self, start: Any, limit: Any, delta: Any) -> int:
        if delta == 0:
            raise ValueError("Requires delta != 0")
        if start > limit if delta > 0 else start < limit:
            order, sign = ("<=", ">") if delta > 0 else (">=", "<")
            raise ValueError(f"Requires start {order} limit when delta {sign} 0: {start}/{limit}")
        if self.Tidx.is_integer:
            return len(range(start, limit, delta))
        rounded = self.Tidx.numpy.type
        return math.ceil((rounded(limit) - rounded(start)) / rounded(delta))


@op("start: T, stop: T, num: Tidx", "output: T", T=FLOATS, Tidx=INDEX, static="num", on="numpy", differentiable=False)
class LinSpace(Op):
    def shape_rule(self, start: Spec, stop: Spec, num: Spec) -> Shape:
        start.shape.with_rank(0)
        stop.shape.with_rank(0)
        count = known_scalar(num)
        if count is not None and count < 1:
            raise ValueError(f"Requires num > 0: {count}")
        return Shape([count])

    def kernel(self, xp: Namespace, start: Array, stop: Array, num: int) -> Array:
        if start.ndim or stop.ndim:
            raise invalid(f"start and stop must be scalars, not of shapes {Shape(start.shape)} and {Shape(stop.shape)}")
        if num < 1:
            raise invalid(f"Requires num > 0: {num}")
        values = start + np.arange(num).astype(self.T.numpy) * ((stop - start) / max(num - 1, 1))
        values[-1], values[0] = stop, start
        return values


@op(
    "indices: TI, depth: int32, on_value: T, off_value: T",
    "output: T",
    TI=(uint8, *INDEX),
    static="depth",
    on="numpy",
    differentiable=False,
)
class OneHot(Op):
    axis: int = -1

    def shape_rule(self, indices: Spec, depth: Spec, on_value: Spec, off_value: Spec) -> Shape:
        shape, size = indices.shape, known_scalar(depth)
        if self.axis < -1 or (size is not None and size < 0):
            raise ValueError(f"axis must be >= -1 and depth non-negative, but they are {self.axis} and {size}")
        if shape.rank is None:
            return UNKNOWN
        axis = normalize_axis(self.axis, shape.rank + 1)
        return shape[:axis] + Shape([size]) + shape[axis:]

    def kernel(self, xp: Namespace, indices: Array, depth: int, on_value: Array, off_value: Array) -> Array:
        if on_value.ndim or off_value.ndim:
            raise invalid("on_value and off_value must be scalars")
        flat = indices.reshape(-1)
        rows = np.full((flat.size, depth), off_value, self.T.numpy)
        (valid,) = ((flat >= 0) & (flat < depth)).nonzero()
        rows[valid, flat[valid]] = on_value
        result = rows.reshape(*indices.shape, depth)
        return result if self.axis == -1 else np.moveaxis(result, -1, self.axis)

    def native_kernel(self, xp: Namespace, indices: Array, depth: int, on_value: Array, off_value: Array) -> Array:
        if on_value.ndim or off_value.ndim or depth < 0:
            raise invalid("The values must be scalars, and the depth must not be negative")
        rows = xp.where(indices[..., None] == xp.arange(depth, dtype=np.int32), on_value, off_value)
        return rows.movedim(-1, self.axis)

    gpu_kernel = native_kernel

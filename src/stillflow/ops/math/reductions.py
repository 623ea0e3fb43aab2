"""Ops that reduce a tensor along some of its axes."""

import functools
import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from stillflow.graph.conversion import constant
from stillflow.graph.dtypes import INDEX, NUMERIC, REAL, int32, int64
from stillflow.graph.shapes import normalize_axis, product
from stillflow.ops import SCALAR, UNKNOWN, Array, DType, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import conjugate, shape_of
from stillflow.ops.math.division import truncating_divide

Axes = tuple[int, ...]

_reduction = functools.partial(
    op, "input: T, axis: Tidx", "output: T", Tidx=INDEX, static="axis", on="size", fresh=True
)
_of_booleans = functools.partial(op, "input: bool, axis: Tidx", "output: bool", Tidx=INDEX, static="axis", fresh=True)


def reduced_axes(axes: int | list[int], rank: int) -> Axes:
    """In order, counted from the front, and each once."""
    listed = axes if isinstance(axes, list) else [axes]
    for axis in listed:
        if not -rank <= axis < rank:
            raise ValueError(f"Invalid reduction dimension {axis} for input with {rank} dimension(s)")
    return tuple(sorted({axis % rank for axis in listed}))


class Reduction(Op):
    """A subclass names a `function` of `xp`, or defines `reduce`."""

    function: ClassVar[str] = ""
    keep_dims: bool = False

    def shape_rule(self, input: Spec, axis: Spec) -> Shape:
        axis.shape.with_rank_at_most(1)
        if input.shape.rank is None or axis.value is None:
            return Shape.unknown(input.shape.rank) if self.keep_dims else UNKNOWN
        return self.reduced_shape(input.shape, reduced_axes(axis.value, input.shape.rank))

    def reduced_shape(self, shape: Shape, axes: Axes) -> Shape:
        return Shape(1 if at in axes else size for at, size in enumerate(shape) if self.keep_dims or at not in axes)

    def reduce(self, xp: Namespace, x: Array, axes: Axes) -> Array:
        return getattr(xp, self.function)(x, axes, self.keep_dims)

    def kernel(self, xp: Namespace, input: Array, axis: int | list[int]) -> Array:
        return self.reduce(xp, input, reduced_axes(axis, input.ndim))

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Any] | None:
        if constants[1] is None:
            return None
        reduce, axes_for = self.reduce, functools.cache(functools.partial(reduced_axes, constants[1]))
        return lambda x, _: reduce(xp, x, axes_for(x.ndim))


def _known_axes(node: Operation) -> Axes | None:
    rank, axes = node.inputs[0].static_shape.rank, Spec(node.inputs[1]).value
    return None if rank is None or axes is None else reduced_axes(axes, rank)


def _is_reduced(node: Operation) -> Tensor:
    """A boolean for each axis of the input."""
    rank = raw.Rank(node.inputs[0])
    axes = raw.FloorMod(raw.Cast(raw.Reshape(node.inputs[1], [-1, 1]), DstT=int32), rank)
    return raw.Any(raw.Equal(axes, raw.Range(0, rank, 1)), 0)


def _aligned(node: Operation, reduced: Tensor) -> Tensor:
    """Reshapes what has the shape of the output so that it broadcasts against the input."""
    if node.attrs["keep_dims"] or node.outputs[0].static_shape.rank == 0:
        return reduced
    axes = _known_axes(node)
    if axes is None:
        return raw.Reshape(reduced, raw.SelectV2(_is_reduced(node), 1, shape_of(node.inputs[0])))
    if axes != tuple(range(len(axes))):  # Broadcasting adds leading axes by itself.
        for axis in axes:
            reduced = raw.ExpandDims(reduced, axis)
    return reduced


def _spread(node: Operation, reduced: Tensor) -> Tensor:
    return raw.BroadcastTo(_aligned(node, reduced), shape_of(node.inputs[0]))


def _group_size(node: Operation, dtype: DType) -> Tensor:
    """How many elements of the input go into each element of the output."""
    x, y, axes = node.inputs[0], node.outputs[0], _known_axes(node)
    known = None if axes is None else product(x.static_shape[axis] for axis in axes)
    if known is not None:
        return constant(known, dtype)
    count = raw.Size(x, out_type=int64)
    if y.static_shape.size != 1:
        count //= raw.Maximum(raw.Size(y, out_type=int64), 1)
    return raw.Cast(count, DstT=dtype)


@_reduction(T=NUMERIC)
class Sum(Reduction):
    def reduce(self, xp: Namespace, x: Array, axes: Axes) -> Array:
        return (xp.sum if self.T.is_integer else xp.accurate_sum)(x, axes, self.keep_dims)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return _spread(node, dy)


@_reduction(T=NUMERIC)
class Mean(Reduction):
    def reduce(self, xp: Namespace, x: Array, axes: Axes) -> Array:
        shape, dtype = x.shape, self.T
        count = math.prod([shape[axis] for axis in axes])
        # The total of a narrow type would overflow where its mean does not.
        if dtype.is_integer:
            total = xp.sum(x if dtype.size == 8 else xp.astype(x, np.int64), axes, self.keep_dims)
            return xp.astype(truncating_divide(xp, total, count or 1), dtype.numpy)
        if dtype.size == 2:
            return xp.astype(xp.accurate_sum(xp.astype(x, np.float32), axes, self.keep_dims) / count, dtype.numpy)
        return xp.accurate_sum(x, axes, self.keep_dims) / count

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return _spread(node, dy / _group_size(node, self.T))


@_reduction(T=NUMERIC)
class Prod(Reduction):
    function = "prod"

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        x, axes = conjugate(node.inputs[0]), _known_axes(node)
        if axes is not None and len(axes) == 1:
            return _aligned(node, dy) * _product_of_others(x, axes[0])
        is_reduced = _is_reduced(node)
        order = raw.Reshape(raw.ConcatV2([raw.Where(~is_reduced), raw.Where(is_reduced)], 0), [-1])
        moved = raw.Transpose(x, order)
        groups = raw.Reshape(moved, [raw.Size(node.outputs[0]), _group_size(node, int32)])
        others = raw.Reshape(_product_of_others(groups, 1), shape_of(moved))
        return _aligned(node, dy) * raw.Transpose(others, raw.InvertPermutation(order))


def _product_of_others(x: Tensor, axis: int) -> Tensor:
    """Dividing the whole product by each element would fail at zeros."""
    return raw.Cumprod(x, axis, exclusive=True) * raw.Cumprod(x, axis, exclusive=True, reverse=True)


@_reduction(T=REAL)
class Max(Reduction):
    function = "max"

    def of_nothing(self) -> Any:
        return self.T.min if self.T.is_integer else -math.inf

    def reduce(self, xp: Namespace, x: Array, axes: Axes) -> Array:
        if 0 in x.shape:
            return xp.full(list(self.reduced_shape(Shape(x.shape), axes)), self.of_nothing(), self.T.numpy)
        return getattr(xp, self.function)(x, axes, self.keep_dims)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        """Ties share the gradient."""
        x, axis = node.inputs
        chosen = raw.Cast(raw.Equal(x, _aligned(node, node.outputs[0])), DstT=self.T)
        return chosen * _aligned(node, dy / raw.Sum(chosen, axis, keep_dims=self.keep_dims))


@_reduction(T=REAL)
class Min(Max):
    function = "min"

    def of_nothing(self) -> Any:
        return self.T.max if self.T.is_integer else math.inf


@_reduction(T=NUMERIC, differentiable=False)
class EuclideanNorm(Reduction):
    def reduce(self, xp: Namespace, x: Array, axes: Axes) -> Array:
        wide = xp.astype(x, np.float64) if self.T.is_integer else x
        return xp.astype(xp.sqrt(xp.accurate_sum(xp.square(xp.abs(wide)), axes, self.keep_dims)), self.T.numpy)


@_of_booleans()
class All(Reduction):
    function = "all"


@_of_booleans(name="Any")
class AnyOp(Reduction):
    function = "any"


_position = op(
    "input: T, dimension: Tidx",
    "output: output_type",
    T=REAL,
    Tidx=INDEX,
    output_type=INDEX,
    static="dimension",
    fresh=True,
)


@_position
class ArgMax(Op):
    function: ClassVar[str] = "argmax"
    output_type: DType = int64

    def shape_rule(self, input: Spec, dimension: Spec) -> Shape:
        dimension.shape.with_rank(0)
        rank = input.shape.rank
        if rank is None:
            return UNKNOWN
        if rank <= 1:
            return SCALAR
        if dimension.value is None:
            return Shape.unknown(rank - 1)
        axis = normalize_axis(dimension.value, rank)
        return input.shape[:axis] + input.shape[axis + 1 :]

    def kernel(self, xp: Namespace, input: Array, dimension: int) -> Array:
        if isinstance(dimension, list):
            raise invalid(f"dim must be a scalar, but it is {dimension}")
        if not -input.ndim <= dimension < input.ndim:
            raise invalid(f"Expected dimension in the range [{-input.ndim}, {input.ndim}), but got {dimension}")
        if not input.shape[dimension]:
            raise invalid(f"Reduction axis {dimension} is empty in shape {Shape(input.shape)}")
        return xp.astype(getattr(xp, self.function)(input, dimension), self.output_type.numpy)


@_position
class ArgMin(ArgMax):
    function = "argmin"

"""Ops that reduce a tensor along some of its axes."""

from stillflow.graph.dtypes import INDEX, NUMERIC
from stillflow.graph.shapes import normalize_axis
from stillflow.ops import UNKNOWN, Array, Namespace, Op, Shape, Spec, op


def reduced_axes(axes: int | list[int], rank: int) -> tuple[int, ...]:
    return tuple({normalize_axis(axis, rank) for axis in (axes if isinstance(axes, list) else [axes])})


@op("input: T, axis: Tidx", "output: T", T=NUMERIC, Tidx=INDEX, static="axis", on="size", fresh=True)
class Sum(Op):
    keep_dims: bool = False

    def shape_rule(self, input: Spec, axis: Spec) -> Shape:
        if input.shape.rank is None or axis.value is None:
            return Shape.unknown(input.shape.rank) if self.keep_dims else UNKNOWN
        axes = reduced_axes(axis.value, input.shape.rank)
        return Shape(
            1 if index in axes else size
            for index, size in enumerate(input.shape)
            if self.keep_dims or index not in axes
        )

    def kernel(self, xp: Namespace, input: Array, axis: int | list[int]) -> Array:
        return xp.sum(input, reduced_axes(axis, input.ndim), self.keep_dims)

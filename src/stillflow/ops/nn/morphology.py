"""Greyscale dilation: in each window, the largest sum of a pixel and the filter's entry for it."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from stillflow.graph.dtypes import REAL
from stillflow.graph.errors import UnimplementedError
from stillflow.graph.shapes import merge_dims
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.nn.windows import Layout, Slide, interior, pad, paddings, slide, static_stops, taps

_LAYOUT = Layout("NHWC")


class _Dilation(Op):
    strides: Sequence[int]
    rates: Sequence[int]
    padding: Literal["SAME", "VALID"]

    def steps(self) -> list[tuple[int, int, str]]:
        strides, rates = _LAYOUT.split(self.strides, "strides")[1], _LAYOUT.split(self.rates, "rates")[1]
        return [(stride, rate, self.padding) for stride, rate in zip(strides, rates)]

    def search(self, xp: Namespace, input: Array, filter: Array) -> tuple[Array, Array, list[Slide]]:
        """The largest sums, and the number of the first tap that gives each."""
        batch, sizes, channels = _LAYOUT.split(input.shape)
        if filter.shape[2:] != (channels,):
            raise invalid(f"input and filter must have the same depth: {list(input.shape)} vs {list(filter.shape)}")
        if {self.strides[0], self.strides[3], self.rates[0], self.rates[3]} != {1}:
            raise UnimplementedError.of("Strides and rates are only supported across spatial dimensions.")
        slides = [slide(size, window, *step) for size, window, step in zip(sizes, filter.shape, self.steps())]
        padded, inside = (pad(xp, each, paddings(slides)) for each in (input, np.ones((1, *sizes, 1), bool)))
        best = np.full((batch, *(each.stops for each in slides), channels), self.T.min, input.dtype)
        winners = np.full(best.shape, -1, np.int32)
        for number, (tap, entry) in enumerate(zip(taps(slides), filter.reshape(-1, channels))):
            sums = padded[tap] + entry
            is_better = inside[tap] & (sums > best)
            np.copyto(best, sums, where=is_better)
            winners[is_better] = number
        return best, winners, slides


@op("input: T, filter: T", "output: T", T=REAL, on="numpy", fresh=True)
class Dilation2D(_Dilation):
    def shape_rule(self, input: Spec, filter: Spec) -> Shape:
        batch, sizes, channels = _LAYOUT.split_shape(input.shape)
        windows = filter.shape.with_rank(3)
        stops = (static_stops(size, window, *step) for size, window, step in zip(sizes, windows, self.steps()))
        return Shape([batch, *stops, merge_dims(channels, windows[2])])

    def kernel(self, xp: Namespace, input: Array, filter: Array) -> Array:
        return self.search(xp, input, filter)[0]

    def grad(self, node: Operation, dy: Tensor) -> list[Tensor]:
        attrs = {name: getattr(self, name) for name in self.signature.attrs}
        return [
            build(*node.inputs, dy, **attrs) for build in (raw.Dilation2DBackpropInput, raw.Dilation2DBackpropFilter)
        ]


@op("input: T, filter: T, out_backprop: T", "in_backprop: T", T=REAL, on="numpy", fresh=True)
class Dilation2DBackpropInput(_Dilation):
    def shape_rule(self, input: Spec, filter: Spec, out_backprop: Spec) -> Shape:
        return input.shape

    def kernel(self, xp: Namespace, input: Array, filter: Array, out_backprop: Array) -> Array:
        _, winners, slides = self.search(xp, input, filter)
        dx = pad(xp, np.zeros_like(input), paddings(slides))
        for number, tap in enumerate(taps(slides)):
            dx[tap] += np.where(winners == number, out_backprop, 0)
        return dx[interior(input.shape[1:], paddings(slides))]


@op("input: T, filter: T, out_backprop: T", "filter_backprop: T", T=REAL, on="numpy", fresh=True)
class Dilation2DBackpropFilter(_Dilation):
    def shape_rule(self, input: Spec, filter: Spec, out_backprop: Spec) -> Shape:
        return filter.shape

    def kernel(self, xp: Namespace, input: Array, filter: Array, out_backprop: Array) -> Array:
        winners, numbers = self.search(xp, input, filter)[1], range(filter.shape[0] * filter.shape[1])
        sums = [out_backprop.sum((0, 1, 2), filter.dtype, where=winners == number) for number in numbers]
        return np.reshape(sums, filter.shape)

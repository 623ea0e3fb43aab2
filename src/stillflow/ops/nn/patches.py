"""Lays the contents of each window out along the channels."""

from collections.abc import Sequence
from typing import Any, Literal

from stillflow.graph.dtypes import REAL
from stillflow.graph.errors import UnimplementedError
from stillflow.graph.shapes import product
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, op, raw
from stillflow.ops.gradient_helpers import shape_of
from stillflow.ops.nn.windows import Layout, pad, paddings, slide, static_stops, taps


class _Patches(Op):
    ksizes: Sequence[int]
    strides: Sequence[int]
    padding: Literal["SAME", "VALID"]

    def steps(self) -> list[Any]:
        """The window, stride and rate of each axis."""
        attrs = {"ksizes": self.ksizes, "strides": self.strides, "rates": getattr(self, "rates", [1] * 5)}
        for name, values in attrs.items():
            self.layout.split(values, f"The attribute {name}")
        return list(zip(*attrs.values()))

    def shape_rule(self, images: Spec) -> Shape:
        batch, sizes, channels = self.layout.split_shape(images.shape)
        steps = zip(sizes, self.steps()[1:])
        stops = [static_stops(size, window, stride, rate, self.padding) for size, (window, stride, rate) in steps]
        return Shape([batch, *stops, product([*self.ksizes[1:-1], channels])])

    def kernel(self, xp: Namespace, images: Array) -> Array:
        first, *steps, last = self.steps()
        if {*first, *last} != {1}:
            raise UnimplementedError.of("Only support ksizes, strides and rates across space.")
        sizes = self.layout.split(images.shape)[1]
        slides = [slide(size, window, stride, rate, self.padding) for size, (window, stride, rate) in zip(sizes, steps)]
        padded = pad(xp, images, paddings(slides))
        return xp.concatenate([padded[tap] for tap in taps(slides)], -1)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        shape = shape_of(node.inputs[0])
        batch, sizes, channels = shape[0], shape[1:-1], shape[-1]
        count = raw.Prod(sizes, 0)
        # The patches of an image of pixel numbers say where each gradient belongs. Padding gets -1, which is dropped.
        numbers = raw.Reshape(raw.Range(1, count + 1, 1), raw.ConcatV2([[1], sizes, [1]], 0))
        attrs = {name: getattr(self, name) for name in self.signature.attrs}
        sources = raw.Reshape(getattr(raw, node.type)(numbers, **attrs), [-1]) - 1
        by_source = raw.Transpose(raw.Reshape(dy, [batch, raw.Size(sources), channels]), [1, 0, 2])
        return raw.Reshape(raw.Transpose(raw.UnsortedSegmentSum(by_source, sources, count), [1, 0, 2]), shape)


@op("images: T", "patches: T", T=REAL, on="size", fresh=True)
class ExtractImagePatches(_Patches):
    layout = Layout("NHWC")
    rates: Sequence[int]


@op("input: T", "patches: T", T=REAL, on="size", fresh=True)
class ExtractVolumePatches(_Patches):
    layout = Layout("NDHWC")

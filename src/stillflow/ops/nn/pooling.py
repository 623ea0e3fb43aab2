"""What the pooling ops share."""

import functools
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from stillflow.graph.errors import UnimplementedError
from stillflow.ops import Array, Namespace, Op, Shape, Tensor, invalid, raw
from stillflow.ops.nn.windows import Layout, Slide, for_aten, from_aten, interior, pad, slide, static_stops


class AtenPooling(NamedTuple):
    """Pools with no padded copy, though PyTorch pads both ends alike and SAME may want one more at the far end.

    `ceil_mode` supplies it when the stride exceeds 1. Otherwise both ends get it, and the first output is spare.
    """

    window: list[int]
    strides: list[int]
    padding: list[int]
    ceil_mode: bool
    spare: list[tuple[int, int]]
    stops: list[int]

    @classmethod
    def of(cls, slides: Sequence[Slide]) -> "AtenPooling":
        spare = [(each.after - each.before if each.stride == 1 else 0, 0) for each in slides]
        padding = [each.before + extra for each, (extra, _) in zip(slides, spare)]
        ceil_mode = any(each.after > amount for each, amount in zip(slides, padding))
        _, window, strides, _, _, _, stops = map(list, zip(*slides))
        return cls(window, strides, padding, ceil_mode, spare, stops)

    def output(self, found: Array) -> Array:
        return from_aten(found)[interior(self.stops, self.spare)]

    def undo_output(self, xp: Namespace, x: Array) -> Array:
        return for_aten(pad(xp, x, self.spare) if any(map(any, self.spare)) else x)


class Pooling(Op):
    padding: Literal["SAME", "VALID"]

    @functools.cached_property
    def layout(self) -> Layout:
        return Layout(getattr(self, "data_format", "NHWC"))

    def pooled_shape(self, shape: Shape, ksize: Sequence[int], strides: Sequence[int]) -> Shape:
        self.layout.split(ksize, "The attribute ksize")
        self.layout.split(strides, "The attribute strides")
        sizes = shape.with_rank(self.layout.rank)
        return Shape(
            static_stops(size, window, stride, 1, self.padding) for size, window, stride in zip(sizes, ksize, strides)
        )

    def slides(self, shape: Sequence[int], ksize: Sequence[int], strides: Sequence[int]) -> list[Slide]:
        sizes = self.layout.split(shape)[1]
        batch_window, windows, depth_window = self.layout.split(ksize, "ksize")
        batch_stride, steps, depth_stride = self.layout.split(strides, "strides")
        if (batch_window, batch_stride) != (1, 1):
            raise UnimplementedError.of("Pooling is not yet supported on the batch dimension.")
        if (depth_window, depth_stride) != (1, 1):
            if max(windows) > 1:
                need = "exactly one of pooling across depth or across width and height"
            else:
                need = "the depth window to equal the depth stride, and to evenly divide the depth"
            raise UnimplementedError.of(f"Only MaxPool's forward pass pools on the depth dimension, and needs {need}.")
        return [slide(size, window, step, 1, self.padding) for size, window, step in zip(sizes, windows, steps)]

    def output_shape(self, shape: Sequence[int], slides: Sequence[Slide]) -> list[int]:
        batch, _, channels = self.layout.split(shape)
        return self.layout.join(batch, [each.stops for each in slides], channels)

    def relative(self, op_type: str, *inputs: Tensor) -> Any:
        """Another pooling op, with those of this one's attrs that it has."""
        names = (name for name in self.signature.attrs if name != "Targmax")
        return getattr(raw, op_type)(*inputs, **{name: getattr(self, name) for name in names})


class FixedPooling(Pooling):
    """Has its window in attrs."""

    ksize: Sequence[int]
    strides: Sequence[int]


def check_shape(name: str, x: Array, expected: Sequence[int]) -> None:
    if list(x.shape) != list(expected):
        raise invalid(f"Expected {name} shape to be {list(expected)}, but got {list(x.shape)}")

"""The geometry of a window that slides over an image, which convolution, pooling and patches share."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from stillflow.graph.shapes import Dim, Shape
from stillflow.ops import Array, Namespace

Item = TypeVar("Item")


class Slide(NamedTuple):
    """A window's travel along one axis."""

    size: int
    window: int
    stride: int
    dilation: int
    before: int  # padding
    after: int
    stops: int  # the size of the output


def slide(size: int, window: int, stride: int, dilation: int, padding: str | Sequence[int]) -> Slide:
    """`padding` is "SAME", "VALID", or the amounts before and after."""
    if min(window, stride, dilation) < 1:
        raise ValueError(f"Window size, stride and dilation must be > 0, but are {window}, {stride} and {dilation}")
    reach = (window - 1) * dilation + 1
    if padding == "SAME":
        stops = -(-size // stride)
        needed = max((stops - 1) * stride + reach - size, 0)
        return Slide(size, window, stride, dilation, needed // 2, needed - needed // 2, stops)
    before, after = (0, 0) if isinstance(padding, str) else padding
    room = size + before + after - reach + stride
    if room <= -stride:
        raise ValueError(f"Computed output size would be negative: a window of {reach} on a size of {size}")
    return Slide(size, window, stride, dilation, before, after, max(room // stride, 0))


def static_stops(size: Dim, window: Dim, stride: int, dilation: int, padding: str | Sequence[int]) -> Dim:
    if stride < 1:
        raise ValueError(f"Stride must be > 0, but got {stride}")
    if window == 1 and isinstance(padding, str) and stride == 1:  # as on the batch, which may be empty
        return size
    if size is None or (window is None and padding != "SAME"):
        return None
    found = slide(size, window or 1, stride, dilation, padding)
    reach, padded = (found.window - 1) * dilation + 1, size + found.before + found.after
    if padding != "SAME" and reach > padded:
        raise ValueError(f"Negative dimension size caused by subtracting {reach} from {padded}")
    return found.stops


def pad(xp: Namespace, x: Array, amounts: Sequence[tuple[int, int]], value: float = 0) -> Array:
    """Pads the axes after the first."""
    sizes = [before + size + after for size, (before, after) in zip(x.shape[1:], amounts)]
    padded = xp.full((len(x), *sizes, *x.shape[1 + len(sizes) :]), value, xp.dtype(x))
    padded[interior(x.shape[1:], amounts)] = x
    return padded


def interior(sizes: Sequence[int], amounts: Sequence[tuple[int, int]]) -> tuple[slice, ...]:
    """The index that undoes `pad`."""
    return slice(None), *(slice(before, before + size) for size, (before, _) in zip(sizes, amounts))


def paddings(slides: Sequence[Slide]) -> list[tuple[int, int]]:
    return [(each.before, each.after) for each in slides]


def taps(slides: Sequence[Slide]) -> Iterator[tuple[slice, ...]]:
    """For each place in the window, the index that gives what it meets in a padded image with channels last."""
    along = (
        [slice(tap * dilation, tap * dilation + stops * stride, stride) for tap in range(window)]
        for _, window, stride, dilation, _, _, stops in slides
    )
    return itertools.product([slice(None)], *along)


class Layout:
    """Where a `data_format` keeps its axes. Kernels work on views with the channels last."""

    def __init__(self, data_format: str) -> None:
        self.rank = len(data_format)
        self.channels_first = data_format.startswith("NC")

    def split(self, items: Sequence[Item], what: str = "input") -> tuple[Item, Sequence[Item], Item]:
        """The entries for the batch, for the spatial axes and for the channels."""
        if len(items) != self.rank:
            raise ValueError(f"{what} must be {self.rank}-dimensional, but got {list(items)}")
        return (items[0], items[2:], items[1]) if self.channels_first else (items[0], items[1:-1], items[-1])

    def split_shape(self, shape: Shape) -> tuple[Dim, Sequence[Dim], Dim]:
        return self.split(list(shape.with_rank(self.rank)))

    def join(self, batch: Item, spatial: Sequence[Item], channels: Item) -> list[Item]:
        return [batch, channels, *spatial] if self.channels_first else [batch, *spatial, channels]

    def view(self, x: Array) -> Array:
        return x.movedim(1, -1) if self.channels_first else x

    def restore(self, x: Array) -> Array:
        return x.movedim(-1, 1) if self.channels_first else x


def for_aten(x: Array) -> Array:
    """PyTorch counts the channels as axis 1 wherever they lie in memory, and its results keep an input's layout."""
    # It tells layouts apart by strides, so those of axes of size 1 must be the usual ones too.
    return x.contiguous().view(-1).view(x.shape).movedim(-1, 1)


def from_aten(x: Array) -> Array:
    return x.movedim(1, -1)

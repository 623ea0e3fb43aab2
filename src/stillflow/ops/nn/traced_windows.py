"""Sliding windows as views, for the native kernels of convolution and pooling. Channels are last."""

import itertools
import math
import operator
from collections.abc import Callable, Sequence

from stillflow.ops import Array, Namespace
from stillflow.ops.nn.windows import Slide


def windows(xp: Namespace, x: Array, slides: Sequence[Slide], padding: float = 0) -> Array:
    """With the axes (batch, *stops, *window, channels)."""
    padded = xp.pad(x, [(0, 0), *[(each.before, each.after) for each in slides], (0, 0)], padding)
    _, window, strides, dilations, _, _, stops = zip(*slides)
    return xp.windows(padded, stops, window, strides, dilations)


def window_axes(slides: Sequence[Slide]) -> tuple[int, ...]:
    return tuple(range(1 + len(slides), 1 + 2 * len(slides)))


class _Phase:
    """Every stride-th input along an axis, from `first` on. All of them meet the same places of the window."""

    def __init__(self, slide: Slide, first: int) -> None:
        shift = first + operator.index(slide.before)
        taps = [tap for tap in reversed(range(slide.window)) if (shift - tap * slide.dilation) % slide.stride == 0]
        common = math.gcd(slide.stride, slide.dilation)
        self.inputs = slice(first, None, slide.stride)
        self.count = (slide.size - first + slide.stride - 1) // slide.stride
        self.taps = slice(taps[0] if taps else 0, None, -slide.stride // common)
        self.window, self.dilation = len(taps), slide.dilation // common
        # The first output that the first of these inputs went into, and the last that the last did.
        self.start = (shift - taps[0] * slide.dilation) // slide.stride if taps else 0
        self.end = self.start + self.count + (self.window - 1) * self.dilation if taps else 0


def spread_back(
    xp: Namespace, outputs: Sequence[Array], slides: Sequence[Slide], channels: int, total: Callable[..., Array]
) -> Array:
    """A gradient for the input, gathered so that no two threads add to one element.

    `total(taps, *windows)` is given an index for some places of the window, and of each output what went through them.
    """
    phases = [[_Phase(slide, first) for first in range(slide.stride) if first < slide.size] for slide in slides]
    margins = [
        (max(0, *[-each.start for each in along]), max(0, *[each.end - slide.stops for each in along]))
        for slide, along in zip(slides, phases)
    ]
    padded = [xp.pad(each, [(0, 0), *margins, (0, 0)], 0) for each in outputs]
    result = xp.empty((outputs[0].shape[0], *[slide.size for slide in slides], channels), outputs[0].dtype)
    for phase in itertools.product(*phases):
        part = 0
        if all(each.window for each in phase):
            corner = (slice(None), *[slice(each.start + before, None) for each, (before, _) in zip(phase, margins)])
            counts, window, dilations = zip(*[(each.count, each.window, each.dilation) for each in phase])
            views = [xp.windows(each[corner], counts, window, [1] * len(phase), dilations) for each in padded]
            part = total(tuple(each.taps for each in phase), *views)
        if all(slide.stride == 1 for slide in slides):
            return part
        result[(slice(None), *[each.inputs for each in phase])] = part
    return result

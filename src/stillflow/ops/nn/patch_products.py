"""A convolution and its gradients as one matrix product each, with the channels last.

PyTorch's convolutions need the filter transposed. With many channels at few places, as in the deep layers of a small
batch, that copy costs more than the arithmetic. These use the filter as it lies.
"""

import math
from collections.abc import Sequence

from stillflow.ops import Array, Namespace
from stillflow.ops.nn.windows import Slide, interior, pad, paddings, taps

_FEWEST_WEIGHTS_IN_A_TAP = 4096


def pays(filter: Sequence[int], output: Sequence[int]) -> bool:
    """Whether the filter is large, and the patches are no larger."""
    inputs, outputs = filter[-2:]
    return inputs * outputs >= _FEWEST_WEIGHTS_IN_A_TAP and math.prod(output) // outputs <= outputs


def _patches(xp: Namespace, input: Array, slides: Sequence[Slide]) -> Array:
    import torch

    padded = pad(xp, input, paddings(slides))
    return torch.cat([padded[tap] for tap in taps(slides)], -1)


def forward(xp: Namespace, input: Array, filter: Array, slides: Sequence[Slide]) -> Array:
    return _patches(xp, input, slides) @ filter.flatten(0, -2)


def for_input(filter: Array, dy: Array, slides: Sequence[Slide]) -> Array:
    channels = filter.shape[-2]
    dx = dy.new_zeros(len(dy), *(each.before + each.size + each.after for each in slides), channels)
    shares = dy.contiguous() @ filter.flatten(0, -2).T
    for tap, share in zip(taps(slides), shares.split(channels, -1), strict=True):
        dx[tap].add_(share)
    return dx[interior([each.size for each in slides], paddings(slides))]


def for_filter(xp: Namespace, input: Array, dy: Array, slides: Sequence[Slide]) -> Array:
    return _patches(xp, input, slides).flatten(0, -2).T @ dy.flatten(0, -2)

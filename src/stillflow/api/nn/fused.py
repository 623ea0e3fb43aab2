"""0.12's convolutions that first resize or pad their input."""

from typing import Any

from stillflow.api.array.growing import pad
from stillflow.api.image.resize import resize_bilinear
from stillflow.api.nn.convolution import conv2d
from stillflow.ops import Tensor


def fused_pad_conv2d(
    input: Any, paddings: Any, filter: Any, mode: str, strides: Any, padding: str, name: str | None = None
) -> Tensor:
    return conv2d(pad(input, paddings, mode), filter, strides, padding, name=name or "FusedPadConv2D")


def fused_resize_and_pad_conv2d(
    input: Any,
    size: Any,
    paddings: Any,
    filter: Any,
    mode: str,
    strides: Any,
    padding: str,
    resize_align_corners: bool | None = None,
    name: str | None = None,
) -> Tensor:
    resized = resize_bilinear(input, size, bool(resize_align_corners))
    return fused_pad_conv2d(resized, paddings, filter, mode, strides, padding, name or "FusedResizeAndPadConv2D")

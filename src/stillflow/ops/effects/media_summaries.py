"""Summaries of images, as PNG, and of sounds, as WAV."""

from typing import Any

import numpy as np

from stillflow.formats import wav
from stillflow.graph import dtypes
from stillflow.ops import Array, Namespace, invalid, op
from stillflow.ops.effects.summaries import SummaryOp, new_summary, serialized

RED = np.array([255, 0, 0, 255], np.uint8)
PIXEL_TYPES = (dtypes.uint8, dtypes.float32, dtypes.float16, dtypes.float64)


def _summary_of_rows(tag: Array, kind: str, contents: list[dict[str, Any]], most: int) -> Array:
    if tag.ndim:
        raise invalid("Tag must be a scalar")
    if most < 1:
        raise invalid(f"The largest number of outputs must be at least 1, but is {most}")
    summary = new_summary()
    for index, content in enumerate(contents):
        suffix = f"/{kind}/{index}" if most > 1 else f"/{kind}"
        summary.value.add(tag=tag.item() + suffix.encode(), **{kind: content})
    return serialized(summary)


@op("tag: string, tensor: T", "summary: string", T=PIXEL_TYPES, differentiable=False, on="numpy")
class ImageSummary(SummaryOp):
    max_images: int = 3

    def kernel(self, xp: Namespace, tag: Array, tensor: Array) -> Array:
        return self.summarize(tag, tensor, RED)

    def summarize(self, tag: Array, tensor: Array, bad_color: Array) -> Array:
        if tensor.ndim != 4 or tensor.shape[3] not in (1, 3, 4):
            raise invalid(f"Tensor must be 4-D with last dim 1, 3, or 4, not {list(tensor.shape)}")
        if 0 in tensor.shape[1:]:
            raise invalid(f"An image needs at least one pixel, but the shape is {list(tensor.shape)}")
        _, height, width, depth = tensor.shape
        sizes = {"height": height, "width": width, "colorspace": depth}
        if bad_color.size < depth:
            raise invalid(f"expected depth <= bad_color.size, got depth = {depth}, bad_color.size = {bad_color.size}")
        files = [_png(_as_bytes(image, bad_color)) for image in tensor[: self.max_images]]
        images = [sizes | {"encoded_image_string": file} for file in files]
        return _summary_of_rows(tag, "image", images, self.max_images)


def _as_bytes(image: Array, bad_color: Array) -> Array:
    """Stretches floats over the range of a byte, with zero at 128 if any is negative. Non-finite pixels are bad."""
    if image.dtype == np.uint8:
        return image
    image = image.astype(np.float32)
    finite = np.isfinite(image).all(axis=-1)
    values = image[finite]
    largest = np.abs(values).max(initial=0)
    top, zero = (127, 128) if values.min(initial=0) < 0 else (255, 0)
    pixels = np.empty(image.shape, np.uint8)
    pixels[finite] = values * (top / largest if largest >= 1e-6 else 0) + zero
    pixels[~finite] = bad_color[: image.shape[-1]]
    return pixels


def _png(pixels: Array) -> bytes:
    from stillflow.formats.images import png

    return png.encode(pixels)


@op("tag: string, tensor: float32, sample_rate: float32", "summary: string", differentiable=False, on="numpy")
class AudioSummaryV2(SummaryOp):
    max_outputs: int = 3

    def kernel(self, xp: Namespace, tag: Array, tensor: Array, sample_rate: Array) -> Array:
        if tensor.ndim not in (2, 3):
            raise invalid(f"Tensor must be 3-D or 2-D, got: {list(tensor.shape)}")
        rate = sample_rate.item()
        if not rate > 0:
            raise invalid("sample_rate must be > 0")
        clips = np.atleast_3d(tensor)
        _, frames, channels = clips.shape
        layout = {"sample_rate": rate, "num_channels": channels, "length_frames": frames, "content_type": "audio/wav"}
        sounds = [layout | {"encoded_audio_string": wav.encode(clip, rate)} for clip in clips[: self.max_outputs]]
        return _summary_of_rows(tag, "audio", sounds, self.max_outputs)

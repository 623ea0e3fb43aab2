"""Image files to tensors and back."""

from typing import Any

from stillflow.api.control_flow.branches import cond
from stillflow.api.image.depths import convert_image_dtype
from stillflow.api.random.sampling import random_uniform
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.generated import wrapper

decode_and_crop_jpeg = wrapper("DecodeAndCropJpeg")
decode_bmp = wrapper("DecodeBmp")
decode_gif = wrapper("DecodeGif")
decode_png = wrapper("DecodePng")
encode_jpeg = wrapper("EncodeJpeg")
encode_png = wrapper("EncodePng")
extract_jpeg_shape = wrapper("ExtractJpegShape")


def decode_jpeg(
    contents: Any,
    channels: int | None = 0,
    ratio: int | None = 1,
    fancy_upscaling: bool | None = True,
    try_recover_truncated: bool | None = False,
    acceptable_fraction: float | None = 1,
    dct_method: str | None = "",
    name: str | None = None,
) -> Tensor:
    dct_method = dct_method or ("" if Change.FAST_JPEG else "INTEGER_ACCURATE")
    options = channels, ratio, fancy_upscaling, try_recover_truncated, acceptable_fraction, dct_method
    return wrapper("DecodeJpeg")(contents, *options, name)


def _starts_with(contents: Any, prefix: bytes, name: str | None = None) -> Tensor:
    return raw.Equal(raw.Substr(contents, 0, len(prefix)), prefix, name=name)


def is_jpeg(contents: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "is_jpeg", [contents]) as scope:
        return _starts_with(contents, b"\xff\xd8\xff", scope)


def decode_image(
    contents: Any,
    channels: int | None = None,
    dtype: Any = dtypes.uint8,
    name: str | None = None,
    expand_animations: bool = True,
) -> Tensor:
    """Any of the four formats. A GIF has an axis of frames, unless `expand_animations` is off."""
    if isinstance(dtype, str) and name is None and not isinstance(getattr(dtypes, dtype, None), dtypes.DType):
        dtype, name = dtypes.uint8, dtype  # Until 1.10, the name came third.
    if channels not in (None, 0, 1, 3, 4):
        raise ValueError("channels must be in (None, 0, 1, 3, 4)")
    with name_scope(name, "decode_image", [contents]):
        contents, dtype = convert_to_tensor(contents, dtypes.string), dtypes.as_dtype(dtype)

        def jpeg() -> Tensor:
            return convert_image_dtype(decode_jpeg(contents, channels), dtype)

        def png() -> Tensor:
            depth = dtypes.uint8 if dtype is dtypes.uint8 else dtypes.uint16
            return convert_image_dtype(decode_png(contents, channels, depth), dtype)

        def gif() -> Tensor:
            message = "Channels must be in (None, 0, 3) when decoding GIF images"
            with control_dependencies([raw.Assert(channels not in (1, 4), [message])]):
                frames = convert_image_dtype(decode_gif(contents), dtype)
            return frames if expand_animations else frames[0]

        def bmp() -> Tensor:
            known = raw.Assert(_starts_with(contents, b"BM"), ["Unable to decode bytes as JPEG, PNG, GIF, or BMP"])
            with control_dependencies([known]):
                return convert_image_dtype(decode_bmp(contents, channels), dtype)

        def gif_or_bmp() -> Tensor:
            return cond(_starts_with(contents, b"GIF"), gif, bmp)

        return cond(is_jpeg(contents), jpeg, lambda: cond(_starts_with(contents, b"\x89PN"), png, gif_or_bmp))


def adjust_jpeg_quality(image: Any, jpeg_quality: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "adjust_jpeg_quality", [image]):
        image = convert_to_tensor(image, name="image")
        pixels = convert_image_dtype(image, dtypes.uint8)
        if not is_tensor(jpeg_quality):
            jpeg_quality = int(jpeg_quality)
        return convert_image_dtype(decode_jpeg(raw.EncodeJpegVariableQuality(pixels, jpeg_quality)), image.dtype)


def random_jpeg_quality(image: Any, min_jpeg_quality: int, max_jpeg_quality: int, seed: int | None = None) -> Tensor:
    if min(min_jpeg_quality, max_jpeg_quality) < 0 or max(min_jpeg_quality, max_jpeg_quality) > 100:
        raise ValueError("jpeg encoding range must be between 0 and 100.")
    if min_jpeg_quality >= max_jpeg_quality:
        raise ValueError("`min_jpeg_quality` must be less than `max_jpeg_quality`.")
    return adjust_jpeg_quality(image, random_uniform([], min_jpeg_quality, max_jpeg_quality, dtypes.int32, seed))

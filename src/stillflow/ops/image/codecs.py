"""Decodes and encodes image files. The formats are imported on first use, since they bring Pillow."""

from typing import Any, ClassVar, Literal

import numpy as np

from stillflow.graph.dtypes import INDEX, int32, uint8, uint16
from stillflow.ops import SCALAR, Array, DType, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.declaration import as_array

_CODEC: dict[str, Any] = {"on": "numpy", "differentiable": False}
_LARGEST_JPEG_SIDE = 65500
_LARGEST_XMP = 65504


def _file(contents: Array) -> bytes:
    if contents.ndim:
        raise invalid(f"contents must be scalar, got shape {list(contents.shape)}")
    return contents.item()


class _Decoder(Op):
    """Whatever its name, it goes by the file's first bytes: many data sets hold PNGs that are named as JPEGs."""

    def shape_rule(self, contents: Spec) -> Shape:
        contents.shape.with_rank(0)
        if self.channels < 0:
            raise ValueError(f"channels must be non-negative, got {self.channels}")
        return Shape([None, None, self.channels or None])

    def kernel(self, xp: Namespace, contents: Array) -> Array:
        pixels = self.decode(_file(contents), self.channels)
        if pixels.ndim == 3:
            return pixels
        if len(pixels) != 1:
            raise invalid(
                f"Got {len(pixels)} frames, but animated gifs can only be decoded by decode_gif or decode_image"
            )
        return pixels[0]

    def decode(self, data: bytes, channels: int, sixteen_bits: bool = False) -> np.ndarray:
        if channels not in (0, 1, 3, 4):
            raise invalid(f"channels must be 0, 1, 3, or 4, got {channels}")
        if data.startswith(b"\x89PNG\r\n\x1a\n"):
            from stillflow.formats.images import png

            return png.decode(data, channels, sixteen_bits)
        if not data.startswith((b"\xff\xd8\xff", b"GIF8")):
            found = f"unknown format starting with {data[:16]!r}" if data else "empty file"
            raise invalid(f"Expected image (JPEG, PNG, or GIF), got {found}")
        if sixteen_bits:
            raise invalid("Only a PNG supports uint16 output")
        if not data.startswith(b"GIF8"):
            return self.decode_jpeg(data, channels)
        if channels not in (0, 3):
            raise invalid(f"channels must be 0 or 3 for GIF, got {channels}")
        from stillflow.formats.images import gif

        return gif.decode(data)

    def decode_jpeg(self, data: bytes, channels: int) -> np.ndarray:
        from stillflow.formats.images import jpeg

        return jpeg.decode(data, channels)


@op("contents: string", "image: uint8", **_CODEC)
class DecodeJpeg(_Decoder):
    channels: int = 0
    ratio: int = 1
    fancy_upscaling: bool = True
    try_recover_truncated: bool = False
    acceptable_fraction: float = 1.0
    dct_method: str = ""

    def decode_jpeg(self, data: bytes, channels: int) -> np.ndarray:
        from stillflow.formats.images import jpeg

        if self.ratio not in (1, 2, 4, 8):
            raise invalid(f"ratio must be 1, 2, 4, or 8, got {self.ratio}")
        if self.dct_method not in ("", "INTEGER_FAST", "INTEGER_ACCURATE"):
            raise invalid("dct_method must be one of {'', 'INTEGER_FAST', 'INTEGER_ACCURATE'}")
        quality = self.fancy_upscaling, self.dct_method == "INTEGER_ACCURATE"
        return jpeg.decode(data, channels, self.ratio, *quality, self.try_recover_truncated, self.acceptable_fraction)


@op("contents: string, crop_window: int32", "image: uint8", static="crop_window", **_CODEC)
class DecodeAndCropJpeg(DecodeJpeg):
    def shape_rule(self, contents: Spec, crop_window: Spec) -> Shape:  # type: ignore[override]
        crop_window.shape.merge(Shape([4]))
        sizes = (crop_window.entries or [None] * 4)[2:]
        return Shape(size if size and size > 0 else None for size in sizes) + super().shape_rule(contents)[2:]

    def kernel(self, xp: Namespace, contents: Array, crop_window: list[int]) -> Array:  # type: ignore[override]
        top, left, height, width = crop_window
        pixels = super().kernel(xp, contents)
        cropped = pixels[top : top + height, left : left + width]
        if min(top, left, height - 1, width - 1) < 0 or cropped.shape[:2] != (height, width):
            raise invalid(f"Invalid JPEG data or crop window: {crop_window} in an image of {list(pixels.shape)}")
        return cropped


@op("contents: string", "image: dtype", dtype=(uint8, uint16), **_CODEC)
class DecodePng(_Decoder):
    channels: int = 0
    dtype: DType = uint8

    def decode(self, data: bytes, channels: int, sixteen_bits: bool = False) -> np.ndarray:
        return super().decode(data, channels, self.dtype is uint16)


@op("contents: string", "image: uint8", **_CODEC)
class DecodeGif(_Decoder):
    channels: ClassVar[int] = 3

    def shape_rule(self, contents: Spec) -> Shape:
        return Shape([None]) + super().shape_rule(contents)

    def kernel(self, xp: Namespace, contents: Array) -> Array:
        pixels = self.decode(_file(contents), self.channels)
        return pixels if pixels.ndim == 4 else pixels[None]


@op("contents: string", "image: uint8", **_CODEC)
class DecodeBmp(_Decoder):
    channels: int = 0

    def decode(self, data: bytes, channels: int, sixteen_bits: bool = False) -> np.ndarray:
        from stillflow.formats.images import bmp

        return bmp.decode(data, channels)


@op("contents: string", "image_shape: output_type", output_type=INDEX, **_CODEC)
class ExtractJpegShape(Op):
    output_type: DType = int32

    def shape_rule(self, contents: Spec) -> Shape:
        contents.shape.with_rank(0)
        return Shape([3])

    def kernel(self, xp: Namespace, contents: Array) -> Array:
        from stillflow.formats.images import jpeg

        return np.array(jpeg.read_header(_file(contents))[:3], self.output_type.numpy)


class _Encoder(Op):
    def shape_rule(self, image: Spec, *settings: Spec) -> Shape:
        image.shape.with_rank(3)
        return SCALAR


def _check_pixels(image: Array, depths: tuple[int, ...]) -> None:
    if image.ndim != 3 or not image.size:
        raise invalid(f"image must be 3-dimensional and not empty, got {list(image.shape)}")
    if image.shape[2] not in depths:
        raise invalid(f"image must have {' or '.join(map(str, depths))} channels, got {list(image.shape)}")


def _check_for_jpeg(image: Array, depths: tuple[int, ...], quality: int) -> None:
    _check_pixels(image, depths)
    if not 0 <= quality <= 100:
        raise invalid(f"quality must be in [0,100], got {quality}")
    if max(image.shape) > _LARGEST_JPEG_SIDE:
        raise invalid(f"A JPEG's sides have at most {_LARGEST_JPEG_SIDE} pixels, but the image is {list(image.shape)}")


@op("image: uint8", "contents: string", **_CODEC)
class EncodeJpeg(_Encoder):
    format: Literal["", "grayscale", "rgb"] = ""
    quality: int = 95
    progressive: bool = False
    optimize_size: bool = False
    chroma_downsampling: bool = True
    density_unit: Literal["in", "cm"] = "in"
    x_density: int = 300
    y_density: int = 300
    xmp_metadata: str = ""

    def kernel(self, xp: Namespace, image: Array) -> Array:
        from stillflow.formats.images import jpeg

        _check_for_jpeg(image, {"": (1, 3), "grayscale": (1,), "rgb": (3,)}[self.format], self.quality)
        xmp = self.xmp_metadata.encode()
        if len(xmp) > _LARGEST_XMP:
            raise invalid(f"xmp_metadata has {len(xmp)} bytes, and a JPEG holds at most {_LARGEST_XMP}")
        density, per_centimeter = (self.x_density, self.y_density), self.density_unit == "cm"
        options = {"progressive": self.progressive, "optimize": self.optimize_size}
        file = jpeg.encode(image, self.quality, self.chroma_downsampling, density, per_centimeter, xmp, **options)
        return as_array(file)


@op("images: uint8, quality: int32", "contents: string", static="quality", **_CODEC)
class EncodeJpegVariableQuality(_Encoder):
    def kernel(self, xp: Namespace, images: Array, quality: int) -> Array:
        from stillflow.formats.images import jpeg

        _check_for_jpeg(images, (1, 3), quality)
        return as_array(jpeg.encode(images, quality))


@op("image: T", "contents: string", T=(uint8, uint16), **_CODEC)
class EncodePng(_Encoder):
    compression: int = -1

    def kernel(self, xp: Namespace, image: Array) -> Array:
        from stillflow.formats.images import png

        _check_pixels(image, (1, 2, 3, 4))
        if not -1 <= self.compression <= 9:
            raise invalid(f"compression should be in [-1,9], got {self.compression}")
        return as_array(png.encode(image, self.compression))

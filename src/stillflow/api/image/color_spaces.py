"""Converts between colour spaces, along the last axis."""

from typing import Any

from stillflow.api.image.depths import convert_image_dtype
from stillflow.api.linalg.products import tensordot
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.generated import wrapper

hsv_to_rgb = wrapper("HSVToRGB")
rgb_to_hsv = wrapper("RGBToHSV")


def _mixed(images: Any, *rows: tuple[float, ...]) -> Tensor:
    """Each row holds the weights of one new channel."""
    images = convert_to_tensor(images, name="images")
    rank = images.static_shape.rank
    matrix = constant(list(zip(*rows)), images.dtype.base_dtype)
    return tensordot(images, matrix, [[-1 if rank is None else rank - 1], [0]])


def rgb_to_grayscale(images: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "rgb_to_grayscale", [images]) as scope:
        images = convert_to_tensor(images, name="images")
        gray = _mixed(convert_image_dtype(images, dtypes.float32), (0.2989, 0.587, 0.114))
        return convert_image_dtype(gray, images.dtype, name=scope)


def grayscale_to_rgb(images: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "grayscale_to_rgb", [images]) as scope:
        images = convert_to_tensor(images, name="images")
        rank = images.static_shape.rank
        if rank is not None and rank < 2:
            raise ValueError(f"A grayscale image (shape {images.static_shape}) must be at least two-dimensional.")
        if images.static_shape[-1] not in (1, None):
            raise ValueError("Last dimension of a grayscale image should be size 1.")
        return raw.Pack([raw.Squeeze(images, squeeze_dims=[-1])] * 3, axis=-1, name=scope)


def rgb_to_yiq(images: Any) -> Tensor:
    return _mixed(
        images, (0.299, 0.587, 0.114), (0.59590059, -0.27455667, -0.32134392), (0.2115, -0.52273617, 0.31119955)
    )


def yiq_to_rgb(images: Any) -> Tensor:
    return _mixed(images, (1, 0.95598634, 0.6208248), (1, -0.27201283, -0.64720424), (1, -1.10674021, 1.70423049))


def rgb_to_yuv(images: Any) -> Tensor:
    return _mixed(
        images, (0.299, 0.587, 0.114), (-0.14714119, -0.28886916, 0.43601035), (0.61497538, -0.51496512, -0.10001026)
    )


def yuv_to_rgb(images: Any) -> Tensor:
    return _mixed(images, (1, 0, 1.13988303), (1, -0.394642334, -0.58062185), (1, 2.03206185, 0))

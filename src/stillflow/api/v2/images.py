"""The names of `tf.compat.v2.image` that differ from version 1's. Resizing lines up the pixels' centres."""

import functools
from typing import Any

from stillflow.api.image import boxes, geometry
from stillflow.api.image import resize as resizing
from stillflow.api.v2.signatures import resigned
from stillflow.graph.dtypes import float32
from stillflow.ops import Tensor, raw


class ResizeMethod:
    BILINEAR = "bilinear"
    NEAREST_NEIGHBOR = "nearest"
    BICUBIC = "bicubic"
    AREA = "area"
    LANCZOS3 = "lanczos3"
    LANCZOS5 = "lanczos5"
    GAUSSIAN = "gaussian"
    MITCHELLCUBIC = "mitchellcubic"


_METHODS: dict[str, Any] = {
    ResizeMethod.BILINEAR: functools.partial(resizing.resize_bilinear, half_pixel_centers=True),
    ResizeMethod.NEAREST_NEIGHBOR: functools.partial(resizing.resize_nearest_neighbor, half_pixel_centers=True),
    ResizeMethod.BICUBIC: functools.partial(resizing.resize_bicubic, half_pixel_centers=True),
    ResizeMethod.AREA: resizing.resize_area,
}


_FILTERS = {ResizeMethod.BILINEAR: "triangle", ResizeMethod.BICUBIC: "keyscubic"}
_FILTERS |= {name: name for name in ("lanczos3", "lanczos5", "gaussian", "mitchellcubic")}


def _filtered(images: Tensor, size: Any, **options: Any) -> Tensor:
    scale = raw.Cast(size, DstT=float32) / raw.Cast(raw.Shape(images)[1:3], DstT=float32)
    return raw.ScaleAndTranslate(images, size, scale, [0.0, 0.0], **options)


def _resizer(method: str, antialias: bool) -> Any:
    if method in _FILTERS and (antialias or method not in _METHODS):
        return functools.partial(_filtered, kernel_type=_FILTERS[method], antialias=antialias)
    if method not in _METHODS:
        raise ValueError(f"Resize method is not implemented: {method!r}")
    return _METHODS[method]


def resize(
    images: Any,
    size: Any,
    method: str = ResizeMethod.BILINEAR,
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: str | None = None,
) -> Tensor:
    return resizing.resize_by(_resizer(method, antialias), images, size, preserve_aspect_ratio, name, always=True)


def resize_with_pad(
    image: Any, target_height: Any, target_width: Any, method: str = ResizeMethod.BILINEAR, antialias: bool = False
) -> Tensor:
    scale = functools.partial(resize, method=method, antialias=antialias)
    return geometry.fit_and_pad(scale, image, target_height, target_width)


def extract_glimpse(
    input: Any,
    size: Any,
    offsets: Any,
    centered: bool = True,
    normalized: bool = True,
    noise: str = "uniform",
    name: str | None = None,
) -> Tensor:
    return raw.ExtractGlimpse(
        input, size, offsets, centered=centered, normalized=normalized, noise=noise, uniform_noise=False, name=name
    )


def sample_distorted_bounding_box(
    image_size: Any, bounding_boxes: Any, seed: int = 0, *args: Any, **kwargs: Any
) -> Any:
    return boxes.sample_distorted_bounding_box(image_size, bounding_boxes, seed or None, None, *args, **kwargs)


draw_bounding_boxes = resigned(boxes.draw_bounding_boxes, "images boxes colors | name")

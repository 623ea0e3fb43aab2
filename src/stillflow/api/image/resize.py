"""Resizes images. By default the first pixels' corners line up, not their centres, as in TensorFlow 1."""

import numbers
from collections.abc import Callable
from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.conversion import constant_value, convert_to_tensor, is_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Spec, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


class ResizeMethod:
    BILINEAR = 0
    NEAREST_NEIGHBOR = 1
    BICUBIC = 2
    AREA = 3


def resize_area(images: Any, size: Any, align_corners: bool = False, name: str | None = None) -> Tensor:
    return raw.ResizeArea(images, size, align_corners=align_corners, name=name)


def resize_bicubic(
    images: Any, size: Any, align_corners: bool = False, name: str | None = None, half_pixel_centers: bool = False
) -> Tensor:
    return raw.ResizeBicubic(
        images, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers, name=name
    )


def resize_bilinear(
    images: Any, size: Any, align_corners: bool = False, name: str | None = None, half_pixel_centers: bool = False
) -> Tensor:
    return raw.ResizeBilinear(
        images, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers, name=name
    )


def resize_nearest_neighbor(
    images: Any, size: Any, align_corners: bool = False, name: str | None = None, half_pixel_centers: bool = False
) -> Tensor:
    return raw.ResizeNearestNeighbor(
        images, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers, name=name
    )


_METHODS: dict[Any, Any] = {
    ResizeMethod.BILINEAR: resize_bilinear,
    ResizeMethod.NEAREST_NEIGHBOR: resize_nearest_neighbor,
    ResizeMethod.BICUBIC: resize_bicubic,
    ResizeMethod.AREA: resize_area,
}
_METHODS |= dict(zip(["bilinear", "nearest", "bicubic", "area"], _METHODS.values()))  # as version 2 names them


def resize_images(
    images: Any,
    size: Any,
    method: Any = ResizeMethod.BILINEAR,
    align_corners: Any = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Tensor:
    """Takes one image or a batch. Images that already have the size are returned as they are, in their own dtype."""
    if _is_scalar(size) and (is_tensor(method) or method):  # Until 0.11: height, width, method, align_corners.
        return resize_images(images, [size, method], int(align_corners), preserve_aspect_ratio)

    def resize(batch: Tensor, size: Tensor) -> Tensor:
        if method not in _METHODS:
            raise ValueError(f"Resize method {method!r} is not implemented.")
        return _METHODS[method](batch, size, align_corners)

    return resize_by(resize, images, size, preserve_aspect_ratio, name)


def resize_by(
    resize: Callable[[Tensor, Tensor], Tensor],
    images: Any,
    size: Any,
    preserve_aspect_ratio: bool,
    name: str | None,
    always: bool = False,
) -> Tensor:
    """`resize` takes a batch. Unless `always`, it is not given images that have the size already."""
    with name_scope(name, "resize", [images, size]):
        images = convert_to_tensor(images, name="images")
        rank = images.static_shape.rank
        if rank is None:
            raise ValueError("'images' contains no shape.")
        if rank not in (3, 4):
            raise ValueError("'images' must have either 3 or 4 dimensions.")
        try:
            size = convert_to_tensor(size, dtypes.int32, "size")
        except (TypeError, ValueError):
            raise ValueError("'size' must be a 1-D int32 Tensor") from None
        if not size.get_shape().is_compatible_with([2]):
            raise ValueError("'size' must be a 1-D Tensor of 2 elements: new_height, new_width")
        if preserve_aspect_ratio:
            old = raw.Cast(shape_of(images)[-3:-1], DstT=dtypes.float32)
            factor = raw.Min(raw.Cast(size, DstT=dtypes.float32) / old, 0)
            size = raw.Cast(raw.Round(factor * old), DstT=dtypes.int32)
        if not always and _plain_size(size) == list(images.static_shape[-3:-1]):
            return images
        if rank == 4:
            return resize(images, size)
        return raw.Squeeze(resize(raw.ExpandDims(images, 0), size), squeeze_dims=[0])


def _plain_size(size: Tensor) -> list[int] | None:
    """As far as TensorFlow sees it, which is not through arithmetic. The result's dtype depends on this."""
    is_plain = size.op.type == "StridedSlice" or constant_value(size) is not None
    return Spec(size).value if is_plain else None


def _is_scalar(value: Any) -> bool:
    return value.get_shape().ndims == 0 if is_tensor(value) else isinstance(value, numbers.Integral)

"""Joining, repeating, padding and enlarging tensors."""

from collections.abc import Sequence
from typing import Any

from stillflow.api.array import reordering, shapes
from stillflow.api.array.constants import one_hot
from stillflow.api.array.growing import pad, tile
from stillflow.api.array.joining import concat
from stillflow.api.image.resize import resize_bilinear, resize_nearest_neighbor
from stillflow.api.keras.backend.values import to_dense
from stillflow.api.keras.layers import windows
from stillflow.api.linalg.axes import sizes_of
from stillflow.api.math.reductions import reduce_prod
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor


def concatenate(tensors: Sequence[Any], axis: int = -1) -> Tensor:
    return concat([to_dense(x) for x in tensors], axis)


def expand_dims(x: Any, axis: int = -1) -> Tensor:
    return shapes.expand_dims(x, axis)


def permute_dimensions(x: Any, pattern: Any) -> Tensor:
    return shapes.transpose(x, pattern)


def flatten(x: Any) -> Tensor:
    return shapes.reshape(x, [-1])


def batch_flatten(x: Any) -> Tensor:
    return shapes.reshape(x, [-1, reduce_prod(shapes.shape(x)[1:])])


def reverse(x: Any, axes: Any) -> Tensor:
    return reordering.reverse_v2(x, [axes] if isinstance(axes, int) else axes)


def keras_tile(x: Any, n: Any) -> Tensor:
    return tile(x, [n] if isinstance(n, int) else n)


def keras_one_hot(indices: Any, num_classes: Any) -> Tensor:
    return one_hot(indices, num_classes)


def repeat(x: Any, n: Any) -> Tensor:
    return tile(expand_dims(x, 1), [1, n, 1])


def repeat_elements(x: Any, rep: int, axis: int) -> Tensor:
    x = convert_to_tensor(x)
    sizes, axis = sizes_of(x), axis % len(x.shape)
    copies = tile(expand_dims(x, axis + 1), [rep if each == axis + 1 else 1 for each in range(len(sizes) + 1)])
    return shapes.reshape(copies, [*sizes[:axis], sizes[axis] * rep, *sizes[axis + 1 :]])


def pad_spatially(x: Any, padding: Any, data_format: str | None) -> Tensor:
    return pad(x, windows.join_axes((0, 0), padding, (0, 0), windows.normalize_data_format(data_format)))


def temporal_padding(x: Any, padding: Any = (1, 1)) -> Tensor:
    return pad_spatially(x, [padding], "channels_last")


def spatial_2d_padding(x: Any, padding: Any = ((1, 1), (1, 1)), data_format: str | None = None) -> Tensor:
    return pad_spatially(x, padding, data_format)


def spatial_3d_padding(x: Any, padding: Any = ((1, 1), (1, 1), (1, 1)), data_format: str | None = None) -> Tensor:
    return pad_spatially(x, padding, data_format)


def resize_images(
    x: Any, height_factor: int, width_factor: int, data_format: str, interpolation: str = "nearest"
) -> Tensor:
    if interpolation not in ("nearest", "bilinear"):
        raise ValueError('interpolation should be one of "nearest" or "bilinear".')
    is_first = windows.normalize_data_format(data_format) == "channels_first"
    x = shapes.transpose(x, [0, 2, 3, 1]) if is_first else convert_to_tensor(x)
    _, height, width, _ = sizes_of(x)
    resize = resize_nearest_neighbor if interpolation == "nearest" else resize_bilinear
    x = resize(x, [height * height_factor, width * width_factor], half_pixel_centers=True)
    return shapes.transpose(x, [0, 3, 1, 2]) if is_first else x


def resize_volumes(x: Any, depth_factor: int, height_factor: int, width_factor: int, data_format: str) -> Tensor:
    first = 2 if windows.normalize_data_format(data_format) == "channels_first" else 1
    for axis, factor in enumerate([depth_factor, height_factor, width_factor], first):
        x = repeat_elements(x, factor, axis)
    return x

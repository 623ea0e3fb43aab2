"""How images change from pixel to pixel, and how alike two images are."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.image.checks import require, sizes_of
from stillflow.api.image.depths import convert_image_dtype
from stillflow.api.math.reductions import reduce_mean, reduce_prod, reduce_sum
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.ops import Shape, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of

_PIXEL_AXES = [-3, -2, -1]
_SCALE_WEIGHTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)


def _steps(images: Tensor) -> tuple[Tensor, Tensor]:
    """Downwards, and to the right."""
    return images[..., 1:, :, :] - images[..., :-1, :, :], images[..., 1:, :] - images[..., :-1, :]


def total_variation(images: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "total_variation", [images]):
        images = convert_to_tensor(images, name="images")
        if images.static_shape.rank not in (3, 4):
            raise ValueError("'images' must be either 3 or 4-dimensional.")
        down, right = (reduce_sum(raw.Abs(steps), _PIXEL_AXES) for steps in _steps(images))
        return down + right


def image_gradients(image: Any) -> tuple[Tensor, Tensor]:
    image = convert_to_tensor(image, name="image")
    if image.static_shape.rank != 4:
        raise ValueError(f"image_gradients expects a 4D tensor [batch_size, h, w, d], not {image.static_shape}.")
    down, right = _steps(image)
    return raw.Pad(down, [[0, 0], [0, 1], [0, 0], [0, 0]]), raw.Pad(right, [[0, 0], [0, 0], [0, 1], [0, 0]])


def _filtered(images: Tensor, weights: np.ndarray) -> Tensor:
    """Applies each filter along the last axis of `weights` to each channel, with no padding."""
    filters = raw.Tile(constant(weights[:, :, None], images.dtype.base_dtype), [1, 1, sizes_of(images, 4)[3], 1])
    return raw.DepthwiseConv2dNative(images, filters, strides=[1, 1, 1, 1], padding="VALID")


def sobel_edges(image: Any) -> Tensor:
    """A new last axis holds the edges downwards and to the right."""
    image = convert_to_tensor(image, name="image")
    down = np.outer([-1, 0, 1], [1, 2, 1])
    padded = raw.MirrorPad(image, [[0, 0], [1, 1], [1, 1], [0, 0]], mode="REFLECT")
    edges = raw.Reshape(_filtered(padded, np.stack([down, down.T], -1)), raw.ConcatV2([shape_of(image), [2]], 0))
    edges.set_shape(image.static_shape + [2])
    return edges


def _comparable(a: Any, b: Any, max_val: Any) -> tuple[Tensor, Tensor, Tensor]:
    """All three as float32, once the shapes are known to fit."""
    a, b = convert_to_tensor(a), convert_to_tensor(b)
    first, second = (each.static_shape.with_rank_at_least(3) for each in (a, b))
    if not first[-3:].is_compatible_with(second[-3:]):
        raise ValueError(f"Two images are not compatible: {first} and {second}")
    first.broadcast(second)
    checks = []
    if not (first[-3:].is_known and second[-3:].is_known):
        checks = require((raw.All(raw.Equal(raw.Shape(a)[-3:], raw.Shape(b)[-3:]), 0), "Two images are not compatible"))
    with control_dependencies(checks):
        top = cast(max_val, a.dtype)
        a, b, top = (convert_image_dtype(each, dtypes.float32) for each in (a, b, top))
    return a, b, top


def psnr(a: Any, b: Any, max_val: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "PSNR", [a, b]):
        a, b, top = _comparable(a, b, max_val)
        error = reduce_mean(raw.SquaredDifference(a, b), _PIXEL_AXES)
        return raw.Mul(2 * raw.Log(top) - raw.Log(error), 10 / math.log(10), name="psnr")


def _on_batch(images: Tensor, change: Any) -> Tensor:
    """Applies a function of a 4-D batch to images with any number of leading axes."""
    if images.static_shape.rank == 4:
        return change(images)
    shape = shape_of(images)
    batch = raw.Reshape(images, raw.ConcatV2([[-1], shape[-3:]], 0))
    batch.set_shape(Shape([None]) + images.static_shape[-3:].with_rank(3))
    changed = change(batch)
    result = raw.Reshape(changed, raw.ConcatV2([shape[:-3], shape_of(changed)[1:]], 0))
    result.set_shape(images.static_shape[:-3] + changed.static_shape[1:])
    return result


def _similarity(a: Tensor, b: Tensor, top: Tensor, size: int, sigma: float, k1: float, k2: float) -> list[Tensor]:
    """For each channel, SSIM and its part for contrast and structure (Wang et al., 2004)."""
    bell = np.exp(-0.5 * ((np.arange(size) - (size - 1) / 2) / sigma) ** 2)
    bell /= bell.sum()

    def blurred(images: Tensor) -> Tensor:
        return _on_batch(images, lambda batch: _filtered(_filtered(batch, bell[:, None, None]), bell[None, :, None]))

    message = f"Images must be at least {size} pixels high and wide at every scale"
    with control_dependencies(require((raw.All(raw.Shape(a)[-3:-1] >= size, 0), message))):
        mean_a, mean_b = blurred(a), blurred(b)
    cross, squares = 2 * mean_a * mean_b, raw.Square(mean_a) + raw.Square(mean_b)
    c1, c2 = raw.Square(k1 * top), raw.Square(k2 * top)
    structure = (2 * blurred(a * b) - cross + c2) / (blurred(raw.Square(a) + raw.Square(b)) - squares + c2)
    return [reduce_mean(each, [-3, -2]) for each in ((cross + c1) / (squares + c1) * structure, structure)]


def ssim(
    img1: Any,
    img2: Any,
    max_val: Any,
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
) -> Tensor:
    with name_scope(None, "SSIM", [img1, img2]):
        return reduce_mean(_similarity(*_comparable(img1, img2, max_val), filter_size, filter_sigma, k1, k2)[0], [-1])


def _halved(batch: Tensor) -> Tensor:
    """An odd row or column is its own mean."""
    return raw.AvgPool(batch, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="SAME")


def ssim_multiscale(
    img1: Any,
    img2: Any,
    max_val: Any,
    power_factors: Sequence[float] = _SCALE_WEIGHTS,
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
) -> Tensor:
    with name_scope(None, "MS-SSIM", [img1, img2]):
        a, b, top = _comparable(img1, img2, max_val)
        factors = []
        for scale in range(len(power_factors)):
            if scale:
                a, b = _on_batch(a, _halved), _on_batch(b, _halved)
            whole, structure = _similarity(a, b, top, filter_size, filter_sigma, k1, k2)
            factors.append(whole if scale == len(power_factors) - 1 else structure)
        return reduce_mean(reduce_prod(raw.Relu(raw.Pack(factors, axis=-1)) ** power_factors, [-1]), [-1])

"""Converts between RGB and HSV, and changes hue, saturation and contrast."""

import numpy as np

from stillflow.graph.conversion import constant
from stillflow.graph.dtypes import FLOATS, REAL, float32
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw

Planes = tuple[Array, Array, Array]


def _planes(xp: Namespace, images: Array) -> Planes:
    if images.ndim < 1 or images.shape[-1] != 3:
        raise invalid(f"input must have 3 channels but its shape is {list(images.shape)}")
    wide = images if xp.dtype(images) == np.float64 else xp.astype(images, np.float32)
    return wide[..., 0], wide[..., 1], wide[..., 2]


def _extremes(xp: Namespace, red: Array, green: Array, blue: Array) -> tuple[Array, Array]:
    """The largest of the three, and how far below it the smallest lies."""
    top = xp.maximum(xp.maximum(red, green), blue)
    return top, top - xp.minimum(xp.minimum(red, green), blue)


def _hue(xp: Namespace, planes: Planes, top: Array, spread: Array) -> Array:
    """In sixths of a turn, from -1 to 5."""
    red, green, blue = planes
    rise = xp.where(red == top, green - blue, xp.where(green == top, blue - red + 2 * spread, red - green + 4 * spread))
    return rise / (spread + (spread == 0))


def _rgb(xp: Namespace, hue: Array, top: Array, spread: Array) -> Array:
    """From a hue of 0 to 6."""
    zero, one = xp.zeros((), xp.dtype(hue)), xp.ones((), xp.dtype(hue))
    shortfalls = (2 - xp.abs(hue - 3), xp.abs(hue - 2) - 1, xp.abs(hue - 4) - 1)
    return xp.stack([top - spread * xp.minimum(xp.maximum(each, zero), one) for each in shortfalls], -1)


def _check_images(images: Array, amount: Array) -> None:
    if images.ndim < 3:
        raise invalid(f"input must be at least 3-D, got shape {list(images.shape)}")
    if amount.ndim:
        raise invalid(f"The amount of an adjustment must be scalar, got shape {list(amount.shape)}")


class _Conversion(Op):
    def shape_rule(self, images: Spec) -> Shape:
        Shape([images.shape.with_rank_at_least(1)[-1]]).merge(Shape([3]))
        return images.shape.with_dim(-1, 3)


@op("images: T", "output: T", T=FLOATS, prefers=float32, fresh=True)
class RGBToHSV(_Conversion):
    def kernel(self, xp: Namespace, images: Array) -> Array:
        planes = _planes(xp, images)
        top, spread = _extremes(xp, *planes)
        hue = _hue(xp, planes, top, spread) / 6
        saturation = xp.where(top > 0, spread / top, xp.zeros_like(top))
        return xp.astype(xp.stack([hue + (hue < 0), saturation, top], -1), self.T.numpy)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        (rgb,), one, zero = node.inputs, constant(1, self.T), constant(0, self.T)
        is_top, is_low = (raw.OneHot(pick(rgb, -1), 3, one, zero) for pick in (raw.ArgMax, raw.ArgMin))
        # The hue rises with the channel after the largest, and falls with the one before.
        turning, spreading = raw.Roll(is_top, 1, -1) - raw.Roll(is_top, 2, -1), is_top - is_low
        top, rise, spread = (raw.Sum(rgb * each, -1, keep_dims=True) for each in (is_top, turning, spreading))
        of_hue = raw.DivNoNan(turning - raw.DivNoNan(rise, spread) * spreading, 6 * spread)
        of_saturation = raw.DivNoNan(spreading - raw.DivNoNan(spread, top) * is_top, top)
        return dy[..., :1] * of_hue + dy[..., 1:2] * of_saturation + dy[..., 2:] * is_top


@op("images: T", "output: T", T=FLOATS, prefers=float32, fresh=True, differentiable=False)
class HSVToRGB(_Conversion):
    def kernel(self, xp: Namespace, images: Array) -> Array:
        hue, saturation, value = _planes(xp, images)
        return xp.astype(_rgb(xp, hue * 6, value, value * saturation), self.T.numpy)


class _Adjustment(Op):
    def shape_rule(self, images: Spec, *amounts: Spec) -> Shape:
        for amount in amounts:
            amount.shape.with_rank(0)
        return images.shape.with_rank_at_least(3)


@op("images: T, delta: float32", "output: T", T=FLOATS, fresh=True)
class AdjustHue(_Adjustment):
    def kernel(self, xp: Namespace, images: Array, delta: Array) -> Array:
        _check_images(images, delta)
        planes = _planes(xp, images)
        top, spread = _extremes(xp, *planes)
        hue = _hue(xp, planes, top, spread) + delta * 6
        return xp.astype(_rgb(xp, hue - 6 * xp.floor(hue / 6), top, spread), self.T.numpy)


@op("images: T, scale: float32", "output: T", T=FLOATS, fresh=True)
class AdjustSaturation(_Adjustment):
    def kernel(self, xp: Namespace, images: Array, scale: Array) -> Array:
        _check_images(images, scale)
        planes = _planes(xp, images)
        top, spread = _extremes(xp, *planes)
        # Each channel's distance from the top grows by one factor, which stops where the lowest reaches zero.
        factor = xp.maximum(xp.minimum(top / (spread + (spread == 0)), scale), xp.zeros_like(scale))
        return xp.astype(xp.stack([top - (top - plane) * factor for plane in planes], -1), self.T.numpy)


def _with_contrast(xp: Namespace, images: Array, factor: Array) -> Array:
    _check_images(images, factor)
    *batch, height, width, depth = images.shape
    # Whole rows are summed and broadcast, which is several times quicker than going by pixels of three values.
    rows = xp.astype(images, np.float32).reshape(*batch, height, width * depth)
    means = xp.sum(xp.sum(rows, -2).reshape(*batch, width, depth), -2, True) / max(height * width, 1)
    means = xp.broadcast_to(means, (*batch, width, depth)).reshape(*batch, 1, width * depth)
    return ((rows - means) * factor + means).reshape(images.shape)


@op("images: T, contrast_factor: float32", "output: T", T=FLOATS, fresh=True)
class AdjustContrastv2(_Adjustment):
    def kernel(self, xp: Namespace, images: Array, contrast_factor: Array) -> Array:
        return xp.astype(_with_contrast(xp, images, contrast_factor), self.T.numpy)


@op("images: T, contrast_factor: float32, min_value: float32, max_value: float32", "output: float32", T=REAL)
class AdjustContrast(_Adjustment):
    def kernel(self, xp: Namespace, images: Array, contrast_factor: Array, min_value: Array, max_value: Array) -> Array:
        return xp.maximum(xp.minimum(_with_contrast(xp, images, contrast_factor), max_value), min_value)

"""Scales and shifts images through a filter of one's choice, which may widen to prevent aliasing."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from stillflow.graph.dtypes import REAL, float32
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw


def _lanczos(radius: int) -> Callable[[Array], Array]:
    return lambda x: np.sinc(x) * np.sinc(x / radius) * (x <= radius)


def _cubic(b: float, c: float) -> Callable[[Array], Array]:
    """The family of Mitchell and Netravali."""
    near = [12 - 9 * b - 6 * c, -18 + 12 * b + 6 * c, 0, 6 - 2 * b]
    far = [-b - 6 * c, 6 * b + 30 * c, -12 * b - 48 * c, 8 * b + 24 * c]
    return lambda x: np.where(x < 1, np.polyval(near, x), np.polyval(far, x)) * (x < 2)


# The weight of a pixel at a distance, up to a factor.
_FILTERS: dict[str, Callable[[Array], Array]] = {
    "box": lambda x: np.heaviside(0.5 - x, 0.5),
    "triangle": lambda x: np.maximum(1 - x, 0),
    "gaussian": lambda x: np.exp(-2 * x**2) * (x < 1.5),
    "keyscubic": _cubic(0, 1 / 2),
    "mitchellcubic": _cubic(1 / 3, 1 / 3),
    **{f"lanczos{radius}": _lanczos(radius) for radius in (1, 3, 5)},
}


class _Scaling(Op):
    kernel_type: Literal[
        "box", "triangle", "gaussian", "keyscubic", "mitchellcubic", "lanczos1", "lanczos3", "lanczos5"
    ] = "lanczos3"
    antialias: bool = True

    def matrices(self, old: Sequence[int], new: Sequence[int], scales: Array, shifts: Array) -> list[Array]:
        """For rows and for columns, the weight of each old pixel in each new one."""
        if not (len(old) == 2 and np.shape(new) == scales.shape == shifts.shape == (2,)):
            raise invalid("input must be 4-dimensional, and size, scale and translation must have two elements")
        if min(*old, *new, *scales) <= 0:
            raise invalid(f"The sizes and scales must be positive, but are {list(old)}, {list(new)} and {scales}")
        return list(map(self._matrix, old, new, scales, shifts))

    def _matrix(self, old: int, new: int, scale: Array, shift: Array) -> Array:
        step = 1 / scale
        centres = ((np.arange(new, dtype=np.float32) + 0.5) * step - shift * step)[:, None]
        distances = abs(np.arange(old, dtype=np.float32) + 0.5 - centres) / (max(step, 1) if self.antialias else 1)
        weights = _FILTERS[self.kernel_type](distances) * ((centres >= 0) & (centres <= old))
        totals = weights.sum(1, keepdims=True)
        return (weights / np.where(totals, totals, 1)).astype(np.float32)


def _applied(down: Array, across: Array, images: Array) -> Array:
    return np.einsum("ih,jw,bhwc->bijc", down, across, images.astype(np.float32, copy=False), optimize=True)


@op(
    "images: T, size: int32, scale: float32, translation: float32",
    "resized_images: float32",
    T=REAL,
    static="size",
    on="numpy",
)
class ScaleAndTranslate(_Scaling):
    def shape_rule(self, images: Spec, size: Spec, scale: Spec, translation: Spec) -> Shape:
        batch, _, _, channels = images.shape.with_rank(4)
        return Shape([batch, *size.as_shape().with_rank(2), channels])

    def kernel(self, xp: Namespace, images: Array, size: list[int], scale: Array, translation: Array) -> Array:
        down, across = self.matrices(images.shape[1:-1], size, scale, translation)
        return _applied(down, across, images)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        images, _, *placement = node.inputs
        original = raw.Cast(images, DstT=float32)
        dx = raw.ScaleAndTranslateGrad(dy, original, *placement, kernel_type=self.kernel_type, antialias=self.antialias)
        return raw.Cast(dx, DstT=self.T)


@op("grads: T, original_image: T, scale: float32, translation: float32", "output: T", T=(float32,), on="numpy")
class ScaleAndTranslateGrad(_Scaling):
    def shape_rule(self, grads: Spec, original_image: Spec, scale: Spec, translation: Spec) -> Shape:
        return original_image.shape

    def kernel(self, xp: Namespace, grads: Array, original_image: Array, scale: Array, translation: Array) -> Array:
        down, across = self.matrices(original_image.shape[1:-1], grads.shape[1:-1], scale, translation)
        return _applied(down.T, across.T, grads)

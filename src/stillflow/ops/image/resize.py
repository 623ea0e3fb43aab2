"""Resizes a batch of images, one axis at a time."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from stillflow.backends import numpy_namespace
from stillflow.graph.dtypes import FLOATS, REAL, float32, float64
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import shape_of, zeros_like
from stillflow.ops.image import interpolation
from stillflow.ops.image.interpolation import Grid, Taps, traced_linear

Method = Callable[[Grid], Taps]

_FEWEST_CHANNELS_IN_A_ROW = 8

_resize = functools.partial(op, "images: T, size: int32", T=REAL, static="size", on="size", fresh=True)
_gradient = functools.partial(op, "grads: float32, original_image: T", "output: T", T=FLOATS, on="size", fresh=True)


@functools.lru_cache(64)
def _taps(method: Method, grid: Grid) -> Taps:
    return method(grid)


def _resized_shape(images: Spec, size: Spec) -> Shape:
    batch, _, _, channels = images.shape.with_rank(4)
    size.shape.merge(Shape([2]))
    return Shape([batch, *size.as_shape().with_rank(2), channels])


def _along(xp: Namespace, weights: np.ndarray, axis: int) -> Array:
    return xp.asarray(weights.reshape(-1, *[1] * (3 - axis)))


class _Resampling(Op):
    method: ClassVar[Method]
    align_corners: bool = False

    def taps(self, old: Sequence[int], new: Sequence[int]) -> list[tuple[int, Taps]]:
        """For each of the two axes, its number and taps."""
        half_pixel_centers = getattr(self, "half_pixel_centers", False)
        if self.align_corners and half_pixel_centers:
            raise invalid("If half_pixel_centers is True, align_corners must be False.")
        if len(old) != 2 or np.shape(new) != (2,):
            raise invalid("input must be 4-dimensional, and size must have two elements")
        if min(*old, *new) < 1:
            raise invalid(f"input image and output dimensions must be positive, but are {list(old)} and {list(new)}")
        grids = (Grid(old[axis], new[axis], self.align_corners, half_pixel_centers) for axis in (1, 0))
        return [(axis, _taps(type(self).method, grid)) for axis, grid in zip((2, 1), grids)]

    def scatter(self, xp: Namespace, grads: Array, size: Sequence[int]) -> Array:
        """The transpose of resizing from `size`."""
        for axis, taps in self.taps(size, grads.shape[1:-1]):
            rows = xp.copy(grads.swapaxes(0, axis))
            total = xp.zeros((size[axis - 1], *rows.shape[1:]), xp.dtype(rows))
            for indices, weights in zip(*taps):
                xp.add_rows(total, xp.asarray(indices), rows * _along(xp, weights, 0) if len(taps[0]) > 1 else rows)
            grads = total.swapaxes(0, axis)
        return grads

    def relative(self, op_type: str, *inputs: Any) -> Tensor:
        return getattr(raw, op_type)(*inputs, **{name: getattr(self, name) for name in self.signature.attrs})


class _Resize(_Resampling):
    def shape_rule(self, images: Spec, size: Spec) -> Shape:
        return _resized_shape(images, size)

    def kernel(self, xp: Namespace, images: Array, size: list[int]) -> Array:
        for axis, taps in self.taps(images.shape[1:-1], size):
            pixels = (xp.take(images, xp.asarray(indices), axis) for indices in taps.indices)
            images = self.blend(xp, pixels, [_along(xp, weights, axis) for weights in taps.weights])
        return images

    def blend(self, xp: Namespace, pixels: Any, weights: list[Array]) -> Array:
        return sum(xp.astype(each, np.float32) * weight for each, weight in zip(pixels, weights))


class _ResizeGrad(_Resampling):
    half_pixel_centers: bool = False

    def shape_rule(self, grads: Spec, original_image: Spec) -> Shape:
        return original_image.shape.with_rank(4)

    def kernel(self, xp: Namespace, grads: Array, original_image: Array) -> Array:
        return xp.astype(self.scatter(xp, grads, original_image.shape[1:-1]), self.T.numpy)

    def grad(self, node: Operation, dx: Tensor) -> tuple[Tensor, Tensor]:
        grads, image = node.inputs
        return self.relative(node.type.removesuffix("Grad"), dx, shape_of(grads)[1:3]), zeros_like(image)


class _SummingResize(_Resize):
    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Any] | None:
        """A sparse product for each axis, which sums whole rows: NumPy is slow along a few channels."""
        if xp is not numpy_namespace:
            return None
        from scipy.sparse import csr_array

        @functools.lru_cache(64)
        def matrices(old: tuple[int, ...], *new: int) -> list[Any]:
            found = []
            for axis, (indices, weights) in self.taps(old, new):
                starts = np.arange(0, indices.size + 1, len(indices))
                found.append(csr_array((weights.T.ravel(), indices.T.ravel(), starts), (new[axis - 1], old[axis - 1])))
            return found

        def kernel(images: np.ndarray, size: list[int]) -> np.ndarray:
            if images.ndim != 4 or not images.size or np.ndim(size) != 1:
                return self.kernel(xp, images, size)
            batch, height, width, _ = images.shape
            across, down = matrices((height, width), *size)
            resized = np.empty((batch, *size, images.shape[3]), np.float32)
            for image, result in zip(images, resized, strict=True):
                lines = down @ image.reshape(height, -1).astype(np.float32, copy=False)
                result.reshape(size[0], -1)[:] = (across @ lines.T.reshape(width, -1)).reshape(-1, size[0]).T
            return resized

        return kernel


@_resize("resized_images: float32")
class ResizeArea(_SummingResize):
    method = interpolation.area


@_resize("resized_images: float32")
class ResizeBilinear(_Resize):
    method = interpolation.linear
    half_pixel_centers: bool = False

    def blend(self, xp: Namespace, pixels: Any, weights: list[Array]) -> Array:
        # This form keeps a flat colour exact, which matters when the result is cast back to integers.
        before, after = (xp.astype(each, np.float32) for each in pixels)
        return before + (after - before) * weights[1]

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Any] | None:
        """The same arithmetic on whole rows, and only those that are used: NumPy is slow along a few channels."""

        @functools.lru_cache(64)
        def sources(shape: tuple[int, ...], *size: int) -> tuple[np.ndarray, ...]:
            (_, across), (_, down) = self.taps(shape[:-1], size)
            used, rows = np.unique(down.indices.ravel(), return_inverse=True)
            columns = (across.indices[..., None] * shape[-1] + np.arange(shape[-1])).reshape(2, -1)
            return used, columns, across.weights[1].repeat(shape[-1]), rows.reshape(2, -1), down.weights[1, :, None]

        def mixed(before: np.ndarray, after: np.ndarray, weights: np.ndarray) -> np.ndarray:
            before, after = before.astype(np.float32, copy=False), after.astype(np.float32, copy=False)
            after -= before
            after *= weights
            after += before
            return after

        def kernel(images: np.ndarray, size: list[int]) -> np.ndarray:
            if images.ndim != 4 or not images.size or np.ndim(size) != 1:
                return self.kernel(xp, images, size)
            used, columns, across, rows, down = sources(images.shape[1:], *size)
            lines = images.take(used, 1).reshape(len(images), len(used), -1)
            lines = mixed(lines.take(columns[0], 2), lines.take(columns[1], 2), across)
            return mixed(lines.take(rows[0], 1), lines.take(rows[1], 1), down).reshape(len(images), *size, -1)

        return kernel if xp is numpy_namespace else None

    def native_kernel(self, xp: Namespace, images: Array, size: list[int]) -> Array:
        """Works out the positions as it runs, since decoded images differ in size."""
        batch, height, width, channels = images.shape
        if any(each < 1 for each in (height, width, *size)) or (self.align_corners and self.half_pixel_centers):
            raise invalid("The sizes or the options are not valid")
        options = self.align_corners, self.half_pixel_centers
        down, across = (
            traced_linear(xp, Grid(old, new, *options)) for old, new in zip((height, width), size, strict=True)
        )
        if channels < _FEWEST_CHANNELS_IN_A_ROW:  # Such pixels are gathered number by number, along whole rows.
            spots = [(each[:, None] * channels + xp.arange(channels)).reshape(-1) for each in across[:2]]
            shares = xp.broadcast_to(across[2][:, None], (size[1], channels)).reshape(-1)
            images, across = images.reshape(batch, height, -1, 1), (spots[0], spots[1], shares)
        lines = [xp.take(images, rows, 1) for rows in down[:2]]
        mixed = (
            self.blend(xp, [xp.take(line, at, 2) for at in across[:2]], [None, across[2][:, None]]) for line in lines
        )
        return self.blend(xp, mixed, [None, down[2][:, None, None]]).reshape(batch, *size, channels)

    def grad(self, node: Operation, dy: Tensor) -> Tensor | None:
        return self.relative("ResizeBilinearGrad", dy, node.inputs[0]) if self.T.is_floating else None


@_gradient()
class ResizeBilinearGrad(_ResizeGrad):
    method = interpolation.linear


@_resize("resized_images: float32")
class ResizeBicubic(_SummingResize):
    method = interpolation.cubic
    half_pixel_centers: bool = False

    def grad(self, node: Operation, dy: Tensor) -> Tensor | None:
        return self.relative("ResizeBicubicGrad", dy, node.inputs[0]) if self.T in (float32, float64) else None


@_gradient()
class ResizeBicubicGrad(_ResizeGrad):
    method = interpolation.cubic


@_resize("resized_images: T")
class ResizeNearestNeighbor(_Resize):
    method = interpolation.nearest
    half_pixel_centers: bool = False

    def blend(self, xp: Namespace, pixels: Any, weights: list[Array]) -> Array:
        return next(pixels)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return self.relative("ResizeNearestNeighborGrad", dy, shape_of(node.inputs[0])[1:3])


@op("grads: T, size: int32", "output: T", T=REAL, static="size", on="size", fresh=True)
class ResizeNearestNeighborGrad(_Resampling):
    method = interpolation.nearest
    half_pixel_centers: bool = False

    def shape_rule(self, grads: Spec, size: Spec) -> Shape:
        return _resized_shape(grads, size)

    def kernel(self, xp: Namespace, grads: Array, size: list[int]) -> Array:
        return self.scatter(xp, grads, size)

    def grad(self, node: Operation, dx: Tensor) -> Tensor:
        return self.relative("ResizeNearestNeighbor", dx, shape_of(node.inputs[0])[1:3])

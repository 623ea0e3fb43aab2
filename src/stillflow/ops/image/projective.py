"""Projective transforms. Eight numbers are a 3 by 3 matrix that ends in 1, from output to input coordinates."""

from typing import Literal

import numpy as np

from stillflow.graph.dtypes import REAL
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import shape_of


def to_matrices(transforms: Tensor) -> Tensor:
    return raw.Reshape(raw.PadV2(transforms, [[0, 0], [0, 1]], 1), [-1, 3, 3])


def from_matrices(matrices: Tensor) -> Tensor:
    flat = raw.Reshape(matrices, [-1, 9])
    return flat[:, :8] / flat[:, 8:]


def _read(images: Array, rows: Array, columns: Array) -> Array:
    """The pixels at whole-numbered positions, and zero outside the image."""
    batch, height, width, depth = images.shape
    inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    offsets = np.where(inside, rows, 0).astype(np.intp) * width + np.where(inside, columns, 0).astype(np.intp)
    pixels = images.reshape(-1, depth).take(offsets + np.arange(batch)[:, None, None] * (height * width), 0)
    pixels[np.broadcast_to(~inside, pixels.shape[:3])] = 0
    return pixels


@op("images: dtype, transforms: float32", "transformed_images: dtype", dtype=REAL, on="numpy", fresh=True)
class ImageProjectiveTransform(Op):
    interpolation: Literal["NEAREST", "BILINEAR"]

    def shape_rule(self, images: Spec, transforms: Spec, output_shape: Spec | None = None) -> Shape:
        batch, height, width, depth = images.shape.with_rank(4)
        return Shape([batch, *(output_shape.as_shape().with_rank(2) if output_shape else (height, width)), depth])

    def kernel(self, xp: Namespace, images: Array, transforms: Array, output_shape: list[int] | None = None) -> Array:
        if images.ndim != 4:
            raise invalid("Input images must have rank 4")
        if transforms.shape not in ((1, 8), (len(images), 8)):
            raise invalid("Input transform should be num_images x 8 or 1 x 8")
        height, width = output_shape or images.shape[1:3]
        if min(height, width) < 1:
            raise invalid("output dimensions must be positive")
        y, x = np.arange(height, dtype=np.float32)[:, None], np.arange(width, dtype=np.float32)
        a0, a1, a2, b0, b1, b2, c0, c1 = transforms.T[..., None, None]
        depth = c0 * x + c1 * y + 1
        positions = np.stack([b0 * x + b1 * y + b2, a0 * x + a1 * y + a2]) / depth
        positions[~np.isfinite(positions)] = -2  # The horizon lies outside every image.
        if self.interpolation == "NEAREST":
            return _read(images, *np.trunc(positions + np.copysign(0.5, positions, dtype=np.float64)))
        (top, left), (down, right) = np.floor(positions), (positions - np.floor(positions))[..., None]
        upper, lower = (
            (1 - right) * _read(images, row, left) + right * _read(images, row, left + 1) for row in (top, top + 1)
        )
        return ((1 - down) * upper + down * lower).astype(images.dtype, copy=False)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        """TensorFlow's: the inverse transform of the gradient, which is the derivative only if areas are kept."""
        images, transforms = node.inputs[:2]
        inverse = from_matrices(raw.MatrixInverse(to_matrices(transforms)))
        return raw.ImageProjectiveTransformV2(dy, inverse, shape_of(images)[1:3], interpolation=self.interpolation)


@op(
    "images: dtype, transforms: float32, output_shape: int32",
    "transformed_images: dtype",
    dtype=REAL,
    static="output_shape",
    on="numpy",
    fresh=True,
)
class ImageProjectiveTransformV2(ImageProjectiveTransform):
    pass

"""Cuts regions out of images, and outlines them."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from stillflow.graph.dtypes import FLOATS, REAL
from stillflow.graph.errors import OutOfRangeError
from stillflow.graph.shapes import merge_dims
from stillflow.ops import Array, DType, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import shape_of
from stillflow.ops.random.streams import unseeded_stream

_BOXES = "boxes: float32, box_ind: int32"
_OUTLINE_COLORS = np.array(
    [[2, 2, 0], [0, 0, 2], [2, 0, 0], [0, 2, 0], [1, 0, 1], [1, 1, 0], [1, 0, 0], [0, 0, 1], [0, 2, 2], [2, 0, 2]]
) / 2  # fmt: skip


class _Samples(NamedTuple):
    """Where the crops sample one axis. Each array has the axes box, position and tap."""

    pixels: np.ndarray
    weights: np.ndarray  # zero outside the image
    slopes: np.ndarray  # of the weights, by the position
    inside: np.ndarray


def _samples(starts: Array, stops: Array, size: int, count: int, method: str) -> _Samples:
    last, starts, stops = np.float32(size - 1), starts[:, None, None], stops[:, None, None]
    if count > 1:
        steps = (stops - starts) * last / np.float32(count - 1)
        positions = starts * last + np.arange(count, dtype=np.float32)[:, None] * steps
    else:
        positions = (starts + stops) / 2 * last
    inside = (positions >= 0) & (positions <= last)
    positions = np.where(inside, positions, 0)
    if method == "nearest":
        return _Samples(np.floor(positions + 0.5).astype(np.intp), inside * np.float32(1), positions * 0, inside)
    before, past = np.divmod(positions, 1)
    pixels = np.concatenate([before, np.ceil(positions)], 2).astype(np.intp)
    return _Samples(
        pixels, np.concatenate([1 - past, past], 2) * inside, np.array([-1, 1], np.float32) * inside, inside
    )


class _Crops:
    """Cropping as a sparse matrix from the images' pixels to the crops' pixels."""

    def __init__(self, images: Sequence[int], boxes: Array, box_ind: Array, size: Sequence[int], method: str) -> None:
        if len(images) != 4 or min(images[1:3]) < 1:
            raise invalid(f"input image must be 4-D, and image dimensions must be positive, not {list(images)}")
        if np.shape(size) != (2,) or min(size) < 1:
            raise invalid(f"crop_size must have two elements, and crop dimensions must be positive, not {size}")
        if boxes.size == box_ind.size == 0:
            boxes, box_ind = boxes.reshape(0, 4), box_ind.reshape(0)
        if boxes.ndim != 2 or boxes.shape[1] != 4:
            raise invalid(f"boxes must be 2-D and have 4 columns, but the shape is {list(boxes.shape)}")
        if box_ind.shape != boxes.shape[:1]:
            raise invalid(f"box_index has incompatible shape {list(box_ind.shape)}")
        batch, height, width, _ = images
        if ((box_ind < 0) | (box_ind >= batch)).any():
            raise OutOfRangeError.of("box_index has values outside [0, batch_size)")
        self.rows = _samples(boxes[:, 0], boxes[:, 2], height, size[0], method)
        self.columns = _samples(boxes[:, 1], boxes[:, 3], width, size[1], method)
        row_starts = (self.rows.pixels + box_ind[:, None, None] * np.intp(height)) * width
        self._sources = row_starts[:, :, None, :, None] + self.columns.pixels[:, None, :, None, :]
        self._shape = len(boxes) * size[0] * size[1], batch * height * width

    def matrix(self, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> Any:
        import scipy.sparse

        rows = self.rows.weights if rows is None else rows
        columns = self.columns.weights if columns is None else columns
        weights = rows[:, :, None, :, None] * columns[:, None, :, None, :]
        starts = np.arange(self._shape[0] + 1) * rows.shape[2] ** 2
        return scipy.sparse.csr_array((weights.ravel(), self._sources.ravel(), starts), self._shape)


def _pixel_rows(images: Array) -> Array:
    return images.astype(np.float32, copy=False).reshape(-1, images.shape[3])


@op(f"image: T, {_BOXES}, crop_size: int32", "crops: float32", T=REAL, static="crop_size", on="numpy")
class CropAndResize(Op):
    method: Literal["bilinear", "nearest"] = "bilinear"
    extrapolation_value: float = 0.0

    def shape_rule(self, image: Spec, boxes: Spec, box_ind: Spec, crop_size: Spec) -> Shape:
        count = merge_dims(boxes.shape.merge(Shape([None, 4]))[0], box_ind.shape.with_rank(1)[0])
        return Shape([count, *crop_size.as_shape().with_rank(2), image.shape.with_rank(4)[3]])

    def kernel(self, xp: Namespace, image: Array, boxes: Array, box_ind: Array, crop_size: list[int]) -> Array:
        crops = _Crops(image.shape, boxes, box_ind, crop_size, self.method)
        result = (crops.matrix() @ _pixel_rows(image)).reshape(box_ind.size, *crop_size, image.shape[3])
        result[~(crops.rows.inside & crops.columns.inside.swapaxes(1, 2))] = self.extrapolation_value
        return result

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor | None, Tensor]:
        image, boxes, box_ind, _ = node.inputs
        of_image = None
        if self.T.is_floating:
            of_image = raw.CropAndResizeGradImage(dy, boxes, box_ind, shape_of(image), T=self.T, method=self.method)
        return of_image, raw.CropAndResizeGradBoxes(dy, image, boxes, box_ind)


@op(f"grads: float32, {_BOXES}, image_size: int32", "output: T", T=FLOATS, static="image_size", on="numpy")
class CropAndResizeGradImage(Op):
    T: DType
    method: Literal["bilinear", "nearest"] = "bilinear"

    def shape_rule(self, grads: Spec, boxes: Spec, box_ind: Spec, image_size: Spec) -> Shape:
        return image_size.as_shape().with_rank(4)

    def kernel(self, xp: Namespace, grads: Array, boxes: Array, box_ind: Array, image_size: list[int]) -> Array:
        matrix = _Crops(image_size, boxes, box_ind, grads.shape[1:3], self.method).matrix()
        return (matrix.T @ _pixel_rows(grads)).reshape(image_size).astype(self.T.numpy, copy=False)


@op(f"grads: float32, image: T, {_BOXES}", "output: float32", T=REAL, on="numpy")
class CropAndResizeGradBoxes(Op):
    method: Literal["bilinear"] = "bilinear"

    def shape_rule(self, grads: Spec, image: Spec, boxes: Spec, box_ind: Spec) -> Shape:
        return boxes.shape

    def kernel(self, xp: Namespace, grads: Array, image: Array, boxes: Array, box_ind: Array) -> Array:
        crops = _Crops(image.shape, boxes, box_ind, grads.shape[1:3], self.method)
        result = np.empty((box_ind.size, 4), np.float32)
        for axis, matrix in enumerate(
            [crops.matrix(rows=crops.rows.slopes), crops.matrix(columns=crops.columns.slopes)]
        ):
            by_position = ((matrix @ _pixel_rows(image)).reshape(grads.shape) * grads).sum((2 - axis, 3))
            count = by_position.shape[1]
            toward_stop = np.linspace(0, 1, count) if count > 1 else np.array([0.5])
            result[:, axis::2] = by_position @ np.stack([1 - toward_stop, toward_stop], 1) * (image.shape[1 + axis] - 1)
        return result


@op(
    "input: float32, size: int32, offsets: float32",
    "glimpse: float32",
    static="size",
    on="numpy",
    stateful=True,
    differentiable=False,
)
class ExtractGlimpse(Op):
    """A window from each image. What lies outside the image is noise within the image's own range."""

    centered: bool = True
    normalized: bool = True
    uniform_noise: bool = True
    noise: Literal["", "uniform", "gaussian", "zero"] = "uniform"

    def shape_rule(self, input: Spec, size: Spec, offsets: Spec) -> Shape:
        batch, _, _, depth = input.shape.with_rank(4)
        return Shape([offsets.shape.merge(Shape([batch, 2]))[0], *size.as_shape().with_rank(2), depth])

    def kernel(self, xp: Namespace, input: Array, size: list[int], offsets: Array) -> Array:
        if input.ndim != 4 or offsets.shape != (len(input), 2):
            raise invalid(f"input must be 4-dimensional with an offset for each image: {input.shape}, {offsets.shape}")
        extent = np.array(input.shape[1:3], np.float32)
        centers = offsets * extent if self.normalized else offsets
        centers = centers / 2 + extent / 2 if self.centered else centers
        glimpses = np.empty((len(input), *size, input.shape[3]), np.float32)
        corners = (centers - np.array(size, np.float32) / 2).astype(np.int64).tolist()
        for glimpse, image, (top, left) in zip(glimpses, input, corners):
            seen = image[max(top, 0) : max(top + size[0], 0), max(left, 0) : max(left + size[1], 0)]
            if seen.shape != glimpse.shape:
                glimpse[...] = self._noise(image, glimpse.shape)
            glimpse[max(-top, 0) :, max(-left, 0) :][: seen.shape[0], : seen.shape[1]] = seen
        return glimpses

    def _noise(self, image: Array, shape: tuple[int, ...]) -> Any:
        generator, axes = unseeded_stream().generator(), (0, 1)
        if self.noise == "zero":
            return 0
        if self.uniform_noise and self.noise != "gaussian":
            return generator.uniform(image.min(), image.max(), shape)
        return generator.normal(image.mean(axes), image.std(axes), shape).clip(image.min(axes), image.max(axes))


@op("images: T, boxes: float32", "output: T", T=FLOATS, on="numpy", fresh=True, differentiable=False)
class DrawBoundingBoxes(Op):
    def shape_rule(self, images: Spec, boxes: Spec, *colors: Spec) -> Shape:
        boxes.shape.merge(Shape([None, None, 4]))
        if images.shape.with_rank(4)[3] not in (None, 1, 3, 4):
            raise ValueError("Channel depth should be either 1 (GRY), 3 (RGB), or 4 (RGBA)")
        return images.shape.with_rank(4)

    def kernel(self, xp: Namespace, images: Array, boxes: Array, colors: Array = None) -> Array:
        if images.ndim != 4 or boxes.ndim != 3 or (len(boxes), boxes.shape[2]) != (len(images), 4):
            raise invalid(f"Expected a batch of images and boxes for each, got {images.shape} and {boxes.shape}")
        _, height, width, depth = images.shape
        if depth not in (1, 3, 4):
            raise invalid("Channel depth should be either 1 (GRY), 3 (RGB), or 4 (RGBA)")
        if colors is None or not colors.size:
            colors = np.ones((1, 1)) if depth == 1 else np.insert(_OUTLINE_COLORS, 3, 1, axis=1)
        if colors.ndim != 2 or colors.shape[1] < depth:
            raise invalid(f"colors must be a 2-D matrix with at least {depth} channels, got {list(colors.shape)}")
        drawn = images.copy()
        edges = (boxes.astype(images.dtype) * np.array([height - 1, width - 1] * 2, np.float32)).astype(np.int64)
        for image, outlines in zip(drawn, edges.tolist()):
            for index, (top, left, bottom, right) in enumerate(outlines):
                if top <= bottom and left <= right and min(bottom, right) >= 0:
                    color = colors[index % len(colors), :depth]
                    image[[y for y in (top, bottom) if 0 <= y < height], max(left, 0) : right + 1] = color
                    image[max(top, 0) : bottom + 1, [x for x in (left, right) if 0 <= x < width]] = color
        return drawn


@op("images: T, boxes: float32, colors: float32", "output: T", T=FLOATS, on="numpy", fresh=True, differentiable=False)
class DrawBoundingBoxesV2(DrawBoundingBoxes):
    pass

"""Ops that move blocks of an image into its batch or depth axis, and back."""

import math
from collections.abc import Sequence
from typing import Any, Literal

from stillflow.graph.dtypes import INDEX
from stillflow.graph.shapes import Dim, product, total
from stillflow.ops import UNKNOWN, Array, Namespace, Op, Operation, Shape, Spec, Tensor, op, raw
from stillflow.ops.array.padding import Margins, check_margins, known_margins, pad


def _divided(size: Dim, divisor: Dim) -> Dim:
    if size is None or divisor is None:
        return None
    if size % divisor:
        raise ValueError(f"Dimension size must be evenly divisible by {divisor} but is {size}")
    return size // divisor


def _spatial(shape: Shape, blocks: Sequence[Dim]) -> Shape:
    if any(block is not None and block < 1 for block in blocks):
        raise ValueError(f"block_shape must be positive, but it is {blocks}")
    return shape.with_rank_at_least(1 + len(blocks))[1 : 1 + len(blocks)]


def _batched_shape(shape: Shape, blocks: Sequence[Dim], margins: Sequence[Dim]) -> Shape:
    padded = map(total, zip(_spatial(shape, blocks), margins))
    return Shape([product([shape[0], *blocks]), *map(_divided, padded, blocks)]) + shape[1 + len(blocks) :]


def _unbatched_shape(shape: Shape, blocks: Sequence[Dim], margins: Sequence[Dim]) -> Shape:
    whole = map(product, zip(_spatial(shape, blocks), blocks))
    cropped = [total([size, margin and -margin]) for size, margin in zip(whole, margins)]
    if any(size is not None and size < 0 for size in cropped):
        raise ValueError(f"Negative dimension size caused by cropping: {cropped}")
    return Shape([_divided(shape[0], product(blocks)), *cropped]) + shape[1 + len(blocks) :]


def _interleaved(first: Sequence[Any], second: Sequence[Any]) -> list[Any]:
    return [item for pair in zip(first, second) for item in pair]


def _to_batch(xp: Namespace, x: Array, blocks: list[int], paddings: Margins) -> Array:
    count = len(blocks)
    check_margins(paddings, count)
    shape = list(_batched_shape(Shape(x.shape), blocks, list(map(sum, paddings))))
    padded = pad(xp, x, [[0, 0], *paddings] + [[0, 0]] * (x.ndim - 1 - count))
    cut = padded.reshape(len(x), *_interleaved(shape[1:], blocks), math.prod(x.shape[1 + count :]))
    return xp.transpose(cut, [*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count + 2, 2)]).reshape(shape)


def _from_batch(xp: Namespace, x: Array, blocks: list[int], crops: Margins) -> Array:
    count = len(blocks)
    check_margins(crops, count)
    batch, *sizes = _unbatched_shape(Shape(x.shape), blocks, list(map(sum, crops)))
    spatial, rest = x.shape[1 : 1 + count], x.shape[1 + count :]
    cut = x.reshape(*blocks, batch, *spatial, math.prod(rest))
    order = [count, *_interleaved(range(count + 1, 2 * count + 1), range(count)), 2 * count + 1]
    whole = xp.transpose(cut, order).reshape(batch, *map(math.prod, zip(spatial, blocks)), *rest)
    return whole[(slice(None), *[slice(start, total([start, size])) for (start, _), size in zip(crops, sizes)])]


@op(
    "input: T, block_shape: Tblock_shape, paddings: Tpaddings",
    "output: T",
    Tblock_shape=INDEX,
    Tpaddings=INDEX,
    static="block_shape paddings",
)
class SpaceToBatchND(Op):
    def shape_rule(self, input: Spec, block_shape: Spec, paddings: Spec) -> Shape:
        blocks = _known_blocks(block_shape)
        margins = known_margins(paddings, len(blocks))
        return UNKNOWN if input.shape.rank is None else _batched_shape(input.shape, blocks, margins)

    def kernel(self, xp: Namespace, input: Array, block_shape: list[int], paddings: Margins) -> Array:
        return _to_batch(xp, input, block_shape, paddings)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.BatchToSpaceND(dy, *node.inputs[1:])


@op(
    "input: T, block_shape: Tblock_shape, crops: Tcrops",
    "output: T",
    Tblock_shape=INDEX,
    Tcrops=INDEX,
    static="block_shape crops",
)
class BatchToSpaceND(Op):
    def shape_rule(self, input: Spec, block_shape: Spec, crops: Spec) -> Shape:
        blocks = _known_blocks(block_shape)
        margins = known_margins(crops, len(blocks))
        return UNKNOWN if input.shape.rank is None else _unbatched_shape(input.shape, blocks, margins)

    def kernel(self, xp: Namespace, input: Array, block_shape: list[int], crops: Margins) -> Array:
        return _from_batch(xp, input, block_shape, crops)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.SpaceToBatchND(dy, *node.inputs[1:])


def _known_blocks(block_shape: Spec) -> list[Dim]:
    block_shape.shape.with_rank(1)
    if block_shape.entries is None:
        raise ValueError("block_shape must have known size.")
    return block_shape.entries


@op("input: T, paddings: Tpaddings", "output: T", Tpaddings=INDEX, static="paddings")
class SpaceToBatch(Op):
    """The older op, for square blocks of images."""

    block_size: int

    def shape_rule(self, input: Spec, paddings: Spec) -> Shape:
        return _batched_shape(input.shape.with_rank(4), [self.block_size] * 2, known_margins(paddings, 2))

    def kernel(self, xp: Namespace, input: Array, paddings: Margins) -> Array:
        Shape(input.shape).with_rank(4)
        return _to_batch(xp, input, [self.block_size] * 2, paddings)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.BatchToSpace(dy, node.inputs[1], block_size=self.block_size)


@op("input: T, crops: Tidx", "output: T", Tidx=INDEX, static="crops")
class BatchToSpace(Op):
    block_size: int

    def shape_rule(self, input: Spec, crops: Spec) -> Shape:
        return _unbatched_shape(input.shape.with_rank(4), [self.block_size] * 2, known_margins(crops, 2))

    def kernel(self, xp: Namespace, input: Array, crops: Margins) -> Array:
        Shape(input.shape).with_rank(4)
        return _from_batch(xp, input, [self.block_size] * 2, crops)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.SpaceToBatch(dy, node.inputs[1], block_size=self.block_size)


class _DepthBlocks(Op):
    """Describes both sides with a letter for each axis: h and w count blocks, and y and x are places within one."""

    block_size: int
    data_format: Literal["NHWC", "NCHW"] = "NHWC"

    def layouts(self) -> tuple[str, str]:
        """The order of the six axes in the wide image and in the deep one."""
        return ("nhywxc", "nhwyxc") if self.data_format == "NHWC" else ("nchywx", "nyxchw")

    def sizes(self, shape: Shape) -> list[Dim]:
        """Batch, height, width and depth."""
        if self.block_size < 2:
            raise ValueError(f"block_size must be at least 2, but it is {self.block_size}")
        return [shape.with_rank(4)[self.data_format.index(letter)] for letter in "NHWC"]

    def shape_from(self, *sizes: Dim) -> Shape:
        return Shape(sizes["NHWC".index(letter)] for letter in self.data_format)

    def moved(self, xp: Namespace, x: Array, wide: Shape, source: str, target: str) -> Array:
        batch, height, width, depth = self.sizes(wide)
        block = self.block_size
        sizes = dict(n=batch, h=_divided(height, block), w=_divided(width, block), c=depth, y=block, x=block)
        return xp.transpose(x.reshape([sizes[letter] for letter in source]), list(map(source.index, target)))


@op("input: T", "output: T")
class SpaceToDepth(_DepthBlocks):
    def shape_rule(self, input: Spec) -> Shape:
        return self._deepened(input.shape)

    def _deepened(self, shape: Shape) -> Shape:
        (batch, height, width, depth), block = self.sizes(shape), self.block_size
        return self.shape_from(batch, _divided(height, block), _divided(width, block), product([depth, block, block]))

    def kernel(self, xp: Namespace, input: Array) -> Array:
        wide = Shape(input.shape)
        return self.moved(xp, input, wide, *self.layouts()).reshape(self._deepened(wide).dims)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.DepthToSpace(dy, block_size=self.block_size, data_format=self.data_format)


@op("input: T", "output: T")
class DepthToSpace(_DepthBlocks):
    def shape_rule(self, input: Spec) -> Shape:
        return self._widened(input.shape)

    def _widened(self, shape: Shape) -> Shape:
        (batch, height, width, depth), block = self.sizes(shape), self.block_size
        return self.shape_from(batch, product([height, block]), product([width, block]), _divided(depth, block**2))

    def kernel(self, xp: Namespace, input: Array) -> Array:
        wide = self._widened(Shape(input.shape))
        return self.moved(xp, input, wide, *reversed(self.layouts())).reshape(wide.dims)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.SpaceToDepth(dy, block_size=self.block_size, data_format=self.data_format)

"""Ops that join tensors along an axis, and those that take them apart again."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.graph.composites import IndexedSlices
from stillflow.graph.dtypes import INDEX, int32
from stillflow.graph.inference import Known
from stillflow.graph.shapes import Dim, merge_dims, normalize_axis, total
from stillflow.ops import UNKNOWN, Array, DType, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.array.axes import new_axis_index
from stillflow.ops.array.inputs import known_scalar, single
from stillflow.ops.caching import cached_on_sizes
from stillflow.ops.gradient_helpers import shape_of, zeros_for_missing
from stillflow.ops.sparse_gradients import densify

stacking_axis = functools.partial(normalize_axis, complaint="axis = {axis} not in {range}")


@op("values: N*T", "output: T", moves=True, fresh=True)
class Pack(Op):
    axis: int = 0

    def shape_rule(self, values: list[Spec]) -> Shape:
        shape = functools.reduce(Shape.merge, (value.shape for value in values))
        if shape.rank is None:
            return UNKNOWN
        axis = stacking_axis(self.axis, shape.rank + 1)
        return shape[:axis] + Shape([self.N]) + shape[axis:]

    def kernel(self, xp: Namespace, values: list[Array]) -> Array:
        try:
            if self.axis == 0:
                return xp.stack(values, 0)
            index = new_axis_index(self.axis)  # This is several times quicker than NumPy's `stack`.
            return xp.concatenate([value[index] for value in values], self.axis)
        except (ValueError, IndexError, RuntimeError):
            normalize_axis(self.axis, values[0].ndim + 1)
            raise invalid(f"Shapes of all inputs must match: {_list_shapes(values)}") from None

    def known_values(self, node: Operation, inputs: list[Known]) -> Sequence[Known] | None:
        if self.T in INDEX and node.outputs[0].static_shape.rank == 1:
            return [_partly_known_vector(inputs, self.T)]
        return super().known_values(node, inputs)

    def grad(self, node: Operation, dy: Tensor) -> list[Tensor]:
        return raw.Unpack(dy, num=self.N, axis=self.axis)


def _partly_known_vector(scalars: list[Known], dtype: DType) -> Known:
    entries = [None if known is None else known.item() for known in scalars]
    return np.array(entries, object if None in entries else dtype.numpy)


def _same_sizes(first: Shape, second: Shape) -> Shape:
    for axis, (a, b) in enumerate(zip(first, second)):
        if a != b and None not in (a, b):
            raise ValueError(f"Dimension {axis} in both shapes must be equal, but are {a} and {b}")
    return first.merge(second)


def _list_shapes(values: list[Array]) -> str:
    return " vs. ".join(dict.fromkeys(str(Shape(value.shape)) for value in values))


@op("value: T", "output: num*T", moves=True)
class Unpack(Op):
    num: int
    axis: int = 0

    def shape_rule(self, value: Spec) -> list[Shape]:
        shape = value.shape
        if shape.rank is None:
            return [UNKNOWN] * self.num
        axis = stacking_axis(self.axis, shape.rank)
        merge_dims(shape[axis], self.num)
        return [shape[:axis] + shape[axis + 1 :]] * self.num

    def kernel(self, xp: Namespace, value: Array) -> list[Array]:
        axis = normalize_axis(self.axis, value.ndim)
        if value.shape[axis] != self.num:
            raise invalid(f"Input shape axis {axis} must equal {self.num}, got shape {Shape(value.shape)}")
        return list(xp.transpose(value, (axis, *range(axis), *range(axis + 1, value.ndim))) if axis else value)

    def grad(self, node: Operation, *gradients: Tensor | None) -> Tensor:
        return raw.Pack(zeros_for_missing(node.outputs, gradients), axis=self.axis)


@op("values: N*T, axis: Tidx", "output: T", Tidx=INDEX, static="axis", moves=True, fresh=True, sparse_gradient=True)
class ConcatV2(Op):
    def shape_rule(self, values: list[Spec], axis: Spec) -> Shape:
        along = known_scalar(axis)
        rank = next((value.shape.rank for value in values if value.shape.rank is not None), None)
        if rank == 0:
            raise ValueError("Can't concatenate scalars (use tf.stack instead)")
        shapes = [value.shape.with_rank(rank) for value in values]
        if rank is None or along is None:
            return Shape.unknown(rank)
        others = functools.reduce(_same_sizes, (shape.with_dim(along, None) for shape in shapes))
        return others.with_dim(along, total(shape[along] for shape in shapes))

    def kernel(self, xp: Namespace, values: list[Array], axis: Any) -> Array:
        if type(axis) is not int:
            axis = int(single(axis, "The axis"))
        try:
            return xp.concatenate(values, axis)
        except (ValueError, RuntimeError):
            normalize_axis(axis, values[0].ndim)
            raise invalid(f"ConcatOp : Dimensions of inputs should match: {_list_shapes(values)}") from None

    def grad(self, node: Operation, dy: Any) -> Sequence[Any]:
        return _concat_gradients(node.inputs[:-1], node.inputs[-1], dy)


@op("concat_dim: int32, values: N*T", "output: T", static="concat_dim", moves=True, fresh=True, sparse_gradient=True)
class Concat(Op):
    """The older op, with the axis first."""

    def shape_rule(self, concat_dim: Spec, values: list[Spec]) -> Shape:
        return ConcatV2.shape_rule(self, values, concat_dim)  # type: ignore[arg-type]

    def kernel(self, xp: Namespace, concat_dim: int, values: list[Array]) -> Array:
        return ConcatV2.kernel(self, xp, values, concat_dim)  # type: ignore[arg-type]

    def grad(self, node: Operation, dy: Any) -> Sequence[Any]:
        return None, *_concat_gradients(node.inputs[1:], node.inputs[0], dy)


def _concat_gradients(parts: Sequence[Tensor], axis: Tensor, dy: Any) -> Sequence[Any]:
    along = Spec(axis).value
    rank = next((part.static_shape.rank for part in parts if part.static_shape.rank), None)
    if along is not None and rank is not None:
        along %= rank
    if along is None or along < 0:
        index = raw.Cast(axis, DstT=int32)
        return _cut(densify(dy), [shape_of(part)[index] for part in parts], index)
    sizes = [_size_along(part, along) for part in parts]
    if not isinstance(dy, IndexedSlices):
        return _cut(dy, sizes, along)
    if along > 0:
        pieces = _cut(dy.values, sizes, along)
        return [IndexedSlices(piece, dy.indices, shape_of(part)) for piece, part in zip(pieces, parts)]
    bounds = [raw.Cast(bound, DstT=dy.indices.dtype) for bound in itertools.accumulate(sizes, initial=0)]
    return [_rows_between(dy, start, stop, part) for (start, stop), part in zip(itertools.pairwise(bounds), parts)]


def _size_along(part: Tensor, axis: int) -> Tensor | int:
    size = part.static_shape[axis]
    return shape_of(part)[axis] if size is None else size


def _cut(whole: Tensor, sizes: list[Any], axis: Tensor | int) -> list[Tensor]:
    if sum(isinstance(size, Tensor) for size in sizes) == 1:
        sizes = [-1 if isinstance(size, Tensor) else size for size in sizes]
    return raw.SplitV(whole, sizes, axis, num_split=len(sizes))


def _rows_between(slices: IndexedSlices, start: Tensor, stop: Tensor, part: Tensor) -> IndexedSlices:
    chosen = raw.Reshape(raw.Where((slices.indices >= start) & (slices.indices < stop)), [-1])
    values, indices = raw.GatherV2(slices.values, chosen, 0), raw.GatherV2(slices.indices, chosen, 0)
    return IndexedSlices(values, indices - start, shape_of(part))


@op("concat_dim: int32, shape: N*int32", "offset: N*int32", static="concat_dim", on="numpy", differentiable=False)
class ConcatOffset(Op):
    """Where each part begins within the joined tensor. TensorFlow's own gradient graphs use it."""

    def shape_rule(self, concat_dim: Spec, shape: list[Spec]) -> list[Shape]:
        return [each.shape for each in shape]

    def kernel(self, xp: Namespace, concat_dim: int, shape: list[Array]) -> list[Array]:
        if any(each.ndim != 1 for each in shape):
            raise invalid(f"Each shape should be a vector, but their own shapes are {_list_shapes(shape)}")
        axis = normalize_axis(concat_dim, len(shape[0]), "Concat dim is out of range: {axis} vs. {rank}")
        for position, each in enumerate(shape):
            if len(each) != len(shape[0]):
                raise invalid(f"Shape {position} should contain {len(shape[0])} elements, but it is {each}")
            if np.delete(each != shape[0], axis).any():
                raise invalid(
                    f"All dimensions except {axis} must match, but shape {position} is {each}, not {shape[0]}"
                )
        shapes = np.stack(shape)
        offsets = np.zeros_like(shapes)
        offsets[1:, axis] = shapes[:-1, axis].cumsum()
        return list(offsets)

    def native_kernel(self, xp: Namespace, concat_dim: int, shape: list[Array]) -> list[Array]:
        shapes = [each.tolist() for each in shape]
        axis, rank = normalize_axis(concat_dim, len(shapes[0])), len(shapes[0])
        if any(each[:axis] + each[axis + 1 :] != shapes[0][:axis] + shapes[0][axis + 1 :] for each in shapes):
            raise invalid(f"All dimensions except {axis} must match")
        starts = itertools.accumulate([each[axis] for each in shapes[:-1]], initial=0)
        return [xp.asarray([0] * axis + [start] + [0] * (rank - axis - 1), np.int32) for start in starts]


@cached_on_sizes
def _pieces(shape: tuple[int, ...], axis: int, sizes: int | tuple[int, ...]) -> list[tuple[slice, ...]]:
    """The index of each piece, given their number or their sizes."""
    axis = normalize_axis(axis, len(shape))
    lengths: Any = _equal_sizes(shape[axis], sizes) if isinstance(sizes, int) else _given_sizes(shape[axis], sizes)
    bounds = itertools.pairwise(itertools.accumulate(lengths, initial=0))
    return [(slice(None),) * axis + (slice(start, stop),) for start, stop in bounds]


def _equal_sizes(whole: Dim, count: int) -> list[Dim]:
    if count < 1:
        raise ValueError(f"Number of ways to split should be > 0, but got {count}")
    if whole is not None and whole % count:
        raise ValueError(
            f"Dimension size must be evenly divisible by {count} but is {whole}. "
            "Number of ways to split should evenly divide the split dimension"
        )
    return [None if whole is None else whole // count] * count


def _given_sizes(whole: Dim, sizes: Sequence[Dim]) -> list[Dim]:
    """Replaces a -1 by what the others leave over."""
    if sizes.count(-1) > 1 or any(size is not None and size < -1 for size in sizes):
        raise ValueError(f"There can only be one -1 in the split sizes and no other negative, but they are {sizes}")
    taken = total(size for size in sizes if size != -1)
    rest = None if whole is None or taken is None else whole - taken
    if rest is not None and (rest < 0 or (-1 not in sizes and rest)):
        raise ValueError(f"Sum of output sizes must match the size along the split dimension: {sizes} vs. {whole}")
    return [rest if size == -1 else size for size in sizes]


@op("split_dim: int32, value: T", "output: num_split*T", static="split_dim", moves=True)
class Split(Op):
    num_split: int

    def shape_rule(self, split_dim: Spec, value: Spec) -> list[Shape]:
        axis = known_scalar(split_dim)
        sizes = _equal_sizes(None if axis is None else value.shape[axis], self.num_split)
        return [Shape.unknown(value.shape.rank) if axis is None else value.shape.with_dim(axis, size) for size in sizes]

    def kernel(self, xp: Namespace, split_dim: int, value: Array) -> list[Array]:
        return list(map(value.__getitem__, _pieces(value.shape, split_dim, self.num_split)))

    def grad(self, node: Operation, *gradients: Tensor | None) -> tuple[None, Tensor]:
        return None, raw.ConcatV2(zeros_for_missing(node.outputs, gradients), node.inputs[0])


@op(
    "value: T, size_splits: Tlen, split_dim: int32",
    "output: num_split*T",
    Tlen=INDEX,
    static="size_splits split_dim",
    moves=True,
)
class SplitV(Op):
    num_split: int

    def shape_rule(self, value: Spec, size_splits: Spec, split_dim: Spec) -> list[Shape]:
        size_splits.shape.merge(Shape([self.num_split]))
        axis = known_scalar(split_dim)
        if axis is None:
            return [Shape.unknown(value.shape.rank)] * self.num_split
        sizes = _given_sizes(value.shape[axis], size_splits.entries or [None] * self.num_split)
        return [value.shape.with_dim(axis, size) for size in sizes]

    def kernel(self, xp: Namespace, value: Array, size_splits: list[int], split_dim: int) -> list[Array]:
        axis = split_dim if type(split_dim) is int else single(split_dim, "split_dim")
        if len(size_splits) != self.num_split:
            raise invalid(f"size_splits must have {self.num_split} elements, but it is {size_splits}")
        return list(map(value.__getitem__, _pieces(value.shape, axis, tuple(size_splits))))

    def grad(self, node: Operation, *gradients: Tensor | None) -> Tensor:
        return raw.ConcatV2(zeros_for_missing(node.outputs, gradients), node.inputs[2])

"""Ops that join, cut and fill sparse tensors."""

import itertools
from collections.abc import Sequence

import numpy as np

from stillflow.graph.shapes import merge_dims, normalize_axis, total
from stillflow.ops import SCALAR, Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import zeros_for_missing
from stillflow.ops.sparse.parts import check_parts, distinct, indices_shape, parts_shapes, row_major_order

_PARTS = "output_indices: int64, output_values: T, output_shape: int64"


@op("indices: N*int64, values: N*T, shapes: N*int64", _PARTS, static="shapes", differentiable=False, on="numpy")
class SparseConcat(Op):
    concat_dim: int

    def shape_rule(self, indices: list[Spec], values: list[Spec], shapes: list[Spec]) -> list[Shape]:
        counts: list[int | None] = []
        rank = None
        for parts in zip(indices, values, shapes):
            count, own_rank = indices_shape(*parts)
            counts, rank = [*counts, count], merge_dims(rank, own_rank)
        return [Shape([total(counts), rank]), Shape([total(counts)]), Shape([rank])]

    def kernel(self, xp: Namespace, indices: list[Array], values: list[Array], shapes: list[list[int]]) -> list[Array]:
        axis = normalize_axis(self.concat_dim, len(shapes[0]))
        for parts in zip(indices, values, shapes):
            check_parts(*parts)
        if len({(*shape[:axis], *shape[axis + 1 :]) for shape in shapes}) > 1:
            raise invalid(f"Input shapes must match except on axis {axis}, but they are {shapes}")
        *starts, size = itertools.accumulate([shape[axis] for shape in shapes], initial=0)
        joined = np.concatenate(indices)
        joined[:, axis] += np.repeat(starts, list(map(len, indices)))
        order = row_major_order(joined)
        shape = np.array([*shapes[0][:axis], size, *shapes[0][axis + 1 :]], np.int64)
        return [joined[order], np.concatenate(values)[order], shape]


def _window(indices: Array, values: Array, shape: list[int], start: Sequence[int], size: Sequence[int]) -> list[Array]:
    sizes = np.array([max(0, min(wanted, whole - first)) for whole, first, wanted in zip(shape, start, size)], np.int64)
    moved = indices - np.array(start, np.int64)
    inside = ((moved >= 0) & (moved < sizes)).all(1)
    return [moved[inside], values[inside], sizes]


@op("indices: int64, values: T, shape: int64, start: int64, size: int64", _PARTS, static="shape start size", on="numpy")
class SparseSlice(Op):
    def shape_rule(self, indices: Spec, values: Spec, shape: Spec, start: Spec, size: Spec) -> list[Shape]:
        return parts_shapes(indices_shape(indices, values, shape)[1])

    def kernel(
        self, xp: Namespace, indices: Array, values: Array, shape: list[int], start: list[int], size: list[int]
    ) -> list[Array]:
        check_parts(indices, values, shape)
        if np.shape(start) != (len(shape),) or np.shape(size) != (len(shape),) or min(start + size, default=0) < 0:
            raise invalid(f"Expected start and size to be {len(shape)} numbers >= 0 each, but got {start} and {size}")
        return _window(indices, values, shape, start, size)

    def grad(self, node: Operation, *dys: Tensor) -> tuple[None, Tensor]:
        return None, raw.SparseSliceGrad(dys[1], node.inputs[0], node.inputs[3], node.outputs[0])


@op("backprop_val_grad: T, input_indices: int64, input_start: int64, output_indices: int64", "val_grad: T", on="numpy")
class SparseSliceGrad(Op):
    def shape_rule(self, dy: Spec, indices: Spec, start: Spec, taken: Spec) -> Shape:
        return indices.shape.with_rank(2)[:1]

    def kernel(self, xp: Namespace, dy: Array, indices: Array, start: Array, taken: Array) -> Array:
        positions = distinct(np.concatenate([indices, taken + start]))[1]
        gradient = np.zeros(len(indices), dy.dtype)
        gradient[np.isin(positions[: len(indices)], positions[len(indices) :])] = dy
        return gradient

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        is_taken = raw.SparseSliceGrad(raw.OnesLike(node.inputs[0]), *node.inputs[1:])
        return raw.GatherNd(dy, raw.Where(is_taken))


@op(
    "split_dim: int64, indices: int64, values: T, shape: int64",
    "output_indices: num_split*int64, output_values: num_split*T, output_shape: num_split*int64",
    static="split_dim shape",
    on="numpy",
)
class SparseSplit(Op):
    """Where the size does not divide, the first pieces are one longer."""

    num_split: int

    def shape_rule(self, axis: Spec, indices: Spec, values: Spec, shape: Spec) -> list[Shape]:
        if self.num_split < 1:
            raise ValueError(f"num_split must be at least 1, but it is {self.num_split}")
        return [part for part in parts_shapes(indices_shape(indices, values, shape)[1]) for _ in range(self.num_split)]

    def kernel(self, xp: Namespace, axis: int, indices: Array, values: Array, shape: list[int]) -> list[Array]:
        check_parts(indices, values, shape)
        if not 0 <= axis < len(shape):
            raise invalid(f"Input dim should be between 0 and rank ({len(shape)}), got {axis}")
        if not 1 <= self.num_split <= shape[axis]:
            raise invalid(f"num_split should be between 1 and the size of the axis ({shape[axis]}): {self.num_split}")
        length, spare = divmod(shape[axis], self.num_split)
        start, size, pieces = [0] * len(shape), list(shape), []
        for piece in range(self.num_split):
            size[axis] = length + (piece < spare)
            pieces.append(_window(indices, values, shape, start, size))
            start[axis] += size[axis]
        return [part for parts in zip(*pieces) for part in parts]

    def grad(self, node: Operation, *dys: Tensor) -> tuple[None, None, Tensor]:
        axis, indices, values, shape = node.inputs
        numbers = raw.Range(0, raw.Size(values), 1)  # In place of the values, these show where each one went.
        origins = raw.SparseSplit(axis, indices, numbers, shape, num_split=self.num_split).output_values
        pieces = slice(self.num_split, 2 * self.num_split)
        return None, None, raw.DynamicStitch(origins, zeros_for_missing(node.outputs[pieces], dys[pieces]))


@op(
    "indices: int64, values: T, dense_shape: int64, default_value: T",
    "output_indices: int64, output_values: T, empty_row_indicator: bool, reverse_index_map: int64",
    static="dense_shape",
    on="numpy",
)
class SparseFillEmptyRows(Op):
    def shape_rule(self, indices: Spec, values: Spec, dense_shape: Spec, default_value: Spec) -> list[Shape]:
        default_value.shape.with_rank(0)
        count, rank = indices_shape(indices, values, dense_shape)
        return [*parts_shapes(rank)[:2], Shape((dense_shape.entries or [None])[:1]), Shape([count])]

    def kernel(self, xp: Namespace, indices: Array, values: Array, shape: list[int], default: Array) -> list[Array]:
        check_parts(indices, values, shape)
        if default.ndim:
            raise invalid(f"default_value must be a scalar, saw: {Shape(default.shape)}")
        rows = indices[:, 0]
        if len(rows) and not 0 <= rows.min() <= rows.max() < shape[0]:
            raise invalid(f"indices has a row that is invalid: not in [0, {shape[0]})")
        is_empty = np.bincount(rows, minlength=shape[0]) == 0
        added = np.zeros((np.count_nonzero(is_empty), len(shape)), np.int64)
        added[:, 0] = is_empty.nonzero()[0]
        filled = np.concatenate([indices, added])
        order = filled[:, 0].argsort(kind="stable")
        places = np.empty(len(order), np.int64)
        places[order] = np.arange(len(order))
        filled_values = np.concatenate([values, np.full(len(added), default, values.dtype)])
        return [filled[order], filled_values[order], is_empty, places[: len(values)]]

    def grad(self, node: Operation, *dys: Tensor) -> tuple[None, Tensor, None, Tensor]:
        d_values, d_default = raw.SparseFillEmptyRowsGrad(node.outputs[3], dys[1])
        return None, d_values, None, d_default


@op("reverse_index_map: int64, grad_values: T", "d_values: T, d_default_value: T", on="numpy")
class SparseFillEmptyRowsGrad(Op):
    def shape_rule(self, places: Spec, dy: Spec) -> list[Shape]:
        return [places.shape.with_rank(1), SCALAR]

    def kernel(self, xp: Namespace, places: Array, dy: Array) -> list[Array]:
        return [dy[places], np.delete(dy, places).sum(dtype=dy.dtype)]

    def grad(self, node: Operation, *dys: Tensor) -> tuple[None, Tensor]:
        places, dy = node.inputs
        d_values, d_default = zeros_for_missing(node.outputs, dys)
        return None, raw.UnsortedSegmentSum(d_values - d_default, places, raw.Size(dy)) + d_default

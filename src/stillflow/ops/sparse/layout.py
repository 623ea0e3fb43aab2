"""Ops that lay out the elements of a sparse tensor another way."""

import math

import numpy as np

from stillflow.graph.dtypes import INDEX
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import unbroadcast
from stillflow.ops.sparse.parts import check_ascending, check_parts, indices_shape, offsets, row_major_order


@op(
    "sparse_indices: Tindices, output_shape: Tindices, sparse_values: T, default_value: T",
    "dense: T",
    Tindices=INDEX,
    static="output_shape",
    on="numpy",
    fresh=True,
)
class SparseToDense(Op):
    """A scalar or vector of indices points into a vector, and a scalar value serves for every index."""

    validate_indices: bool = True

    def shape_rule(self, indices: Spec, output_shape: Spec, values: Spec, default_value: Spec) -> Shape:
        if output_shape.shape.rank:
            output_shape.shape.with_rank(1)
        return output_shape.as_shape()

    def kernel(self, xp: Namespace, indices: Array, shape: list[int], values: Array, default_value: Array) -> Array:
        if default_value.ndim:
            raise invalid("default_value should be a scalar.")
        if indices.ndim < 2:
            indices = indices.reshape(-1, 1)
        if values.ndim == 0:
            values = np.broadcast_to(values, len(indices))
        if values.shape != indices.shape[:1]:
            raise invalid(f"sparse_values has incorrect shape {Shape(values.shape)}, should be [] or [{len(indices)}]")
        check_parts(indices, values, shape)
        places = offsets(indices, shape)
        if self.validate_indices:
            check_ascending(indices, places)
        dense = np.empty(shape, self.T.numpy)
        dense[...] = default_value
        dense.reshape(-1)[places] = values
        return dense

    def grad(self, node: Operation, dy: Tensor) -> tuple[None, None, Tensor, Tensor]:
        indices, shape, values, _ = node.inputs
        picked = raw.GatherNd(dy, raw.Reshape(indices, [-1, raw.Size(shape)]))
        rest = raw.Sum(raw.Reshape(dy, [-1]), 0) - raw.Sum(picked, 0)
        return None, None, unbroadcast(picked, values, picked), rest


@op(
    "input_indices: int64, input_values: T, input_shape: int64",
    "output_indices: int64, output_values: T",
    static="input_shape",
    on="numpy",
    fresh=True,
)
class SparseReorder(Op):
    def shape_rule(self, indices: Spec, values: Spec, dense_shape: Spec) -> list[Shape]:
        shape = indices_shape(indices, values, dense_shape)
        return [shape, shape[:1]]

    def kernel(self, xp: Namespace, indices: Array, values: Array, dense_shape: list[int]) -> list[Array]:
        check_parts(indices, values, dense_shape)
        order = row_major_order(indices)
        return [indices[order], values[order]]

    def grad(self, node: Operation, _: None, dy: Tensor) -> tuple[None, Tensor]:
        indices, values, dense_shape = node.inputs
        origins = raw.SparseReorder(indices, raw.Range(0, raw.Size(values), 1), dense_shape).output_values
        return None, raw.UnsortedSegmentSum(dy, origins, raw.Size(values))


def resolve_shape(old: list[int], new: list[int]) -> list[int]:
    """`new` with its -1 filled in, if it has as many elements as `old`."""
    if new.count(-1) > 1 or min(new, default=0) < -1:
        raise ValueError(
            f"At most one dimension can be inferred: only one output dimension may be -1, none less: {new}"
        )
    total, known = math.prod(old), math.prod(size for size in new if size != -1)
    resolved = [total // known if size == -1 and known else size for size in new]
    if -1 in resolved or math.prod(resolved) != total:
        need = f"requires a multiple of {known}" if -1 in new else f"has {known}"
        raise ValueError(
            f"Cannot reshape to {new}. Input to reshape is a tensor with {total} dense values, "
            f"but the requested shape {need}"
        )
    return resolved


@op(
    "input_indices: int64, input_shape: int64, new_shape: int64",
    "output_indices: int64, output_shape: int64",
    static="input_shape new_shape",
    on="numpy",
)
class SparseReshape(Op):
    def shape_rule(self, indices: Spec, input_shape: Spec, new_shape: Spec) -> list[Shape]:
        input_shape.shape.with_rank(1)
        rank = new_shape.shape.with_rank(1)
        return [indices.shape.with_rank(2)[:1] + rank, rank]

    def kernel(self, xp: Namespace, indices: Array, input_shape: list[int], new_shape: list[int]) -> list[Array]:
        if indices.shape[1:] != (len(input_shape),):
            raise invalid(f"Indices of shape {Shape(indices.shape)} do not fit a sparse tensor of shape {input_shape}")
        shape = resolve_shape(input_shape, new_shape)
        places = offsets(indices, input_shape)
        moved = np.zeros((len(indices), len(shape)), np.int64)
        if moved.size:
            moved.T[:] = np.unravel_index(places, shape)
        return [moved, np.array(shape, np.int64)]

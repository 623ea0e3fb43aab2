"""Ops that deal the rows of a tensor into several, and join them again."""

import functools
import itertools

import numpy as np

from stillflow.graph.dtypes import int32
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gather.indexing import blank, check_indices, check_prefix, merge_leading, shape_after
from stillflow.ops.gradient_helpers import shape_of, zeros_for_missing


@op("data: T, partitions: int32", "outputs: num_partitions*T", on="numpy", fresh=True)
class DynamicPartition(Op):
    num_partitions: int

    def shape_rule(self, data: Spec, partitions: Spec) -> list[Shape]:
        if self.num_partitions < 1:
            raise ValueError(f"num_partitions must be at least 1, but is {self.num_partitions}")
        return [Shape([None]) + shape_after(data.shape, partitions.shape)] * self.num_partitions

    def kernel(self, xp: Namespace, data: Array, partitions: Array) -> list[Array]:
        check_prefix(data, partitions, "partitions")
        check_indices(xp, partitions, self.num_partitions, "partitions")
        rows, parts = merge_leading(data, partitions.ndim), partitions.reshape(-1)
        order = parts.argsort(kind="stable")
        ends = np.bincount(parts, minlength=self.num_partitions).cumsum().tolist()
        return [rows[order[start:end]] for start, end in zip([0, *ends], ends)]

    def grad(self, node: Operation, *dys: Tensor) -> Tensor:
        data, partitions = node.inputs
        numbered = raw.Reshape(raw.Range(0, raw.Size(partitions), 1), shape_of(partitions))
        origins = raw.DynamicPartition(numbered, partitions, num_partitions=self.num_partitions)
        return raw.Reshape(raw.DynamicStitch(origins, zeros_for_missing(node.outputs, dys)), shape_of(data))


@op("indices: N*int32, data: N*T", "merged: T", on="numpy", fresh=True)
class DynamicStitch(Op):
    """Of two rows with one index, the later wins."""

    def shape_rule(self, indices: list[Spec], data: list[Spec]) -> Shape:
        row = functools.reduce(Shape.merge, (shape_after(part.shape, at.shape) for at, part in zip(indices, data)))
        known = [at.value for at in indices]
        length = None if None in known else _length([np.array(value, int32.numpy) for value in known])
        return Shape([length]) + row

    def kernel(self, xp: Namespace, indices: list[Array], data: list[Array]) -> Array:
        merged = blank((_length(indices), *data[0].shape[indices[0].ndim :]), self.T.numpy)
        for at, part in zip(indices, data):
            if part.shape != at.shape + merged.shape[1:]:
                raise invalid(
                    f"data of shape {Shape(part.shape)} does not fit indices of shape {Shape(at.shape)} "
                    f"and rows of shape {Shape(merged.shape[1:])}"
                )
            check_indices(xp, at, len(merged))
            merged[at.reshape(-1)] = merge_leading(part, at.ndim)
        return merged

    def native_kernel(self, xp: Namespace, indices: list[Array], data: list[Array]) -> Array:
        """For the few known indices with which TensorFlow's gradient of a reduction stitches a shape."""
        if any(part.shape != at.shape for at, part in zip(indices, data)):
            raise invalid("Only single numbers are stitched")
        pairs = (zip(at.reshape(-1).tolist(), part.reshape(-1)) for at, part in zip(indices, data))
        by_index = dict(itertools.chain.from_iterable(pairs))
        return xp.stack([by_index[index] for index in range(len(by_index))], 0)

    def grad(self, node: Operation, dy: Tensor) -> list[Tensor | None]:
        return [None] * self.N + [raw.GatherV2(dy, at, 0) for at in node.inputs[: self.N]]


def _length(indices: list[Array]) -> int:
    return max(int(at.max(initial=-1)) for at in indices) + 1


@op("indices: N*int32, data: N*T", "merged: T", on="numpy", fresh=True)
class ParallelDynamicStitch(DynamicStitch):
    pass

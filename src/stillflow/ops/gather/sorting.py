"""Ops that rank the elements along the last axis."""

from typing import ClassVar, Literal

import numpy as np

from stillflow.graph.dtypes import INDEX, REAL, int32
from stillflow.graph.shapes import merge_dims
from stillflow.ops import Array, DType, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gather.indexing import merge_leading, put_back, size_from
from stillflow.ops.gradient_helpers import shape_of


def _descending(x: Array) -> Array:
    """The order of each row from its largest element down, with ties in their given order."""
    return x.shape[1] - 1 - x[:, ::-1].argsort(kind="stable")[:, ::-1]


def _largest(x: Array, k: int) -> Array:
    """The columns of the k largest elements of each row, in order."""
    height, width = x.shape
    if 0 < k < width // 4:
        # Only the winners need sorting, unless there is a tie for the last place.
        winners = np.flatnonzero(~(x < np.partition(x, width - k)[:, width - k, None]))
        if len(winners) == height * k:
            by_row = winners.reshape(height, k)
            return np.take_along_axis(by_row % width, _descending(x.take(by_row)), 1)
    return _descending(x)[:, :k]


class _TopK(Op):
    sorted: bool = True  # False allows any order, so the kernel sorts either way.

    def shapes(self, input: Shape, k: int | None) -> list[Shape]:
        width = input.with_rank_at_least(1)[-1]
        if width is not None and k is not None and width < k:
            raise ValueError(f"input must have last dimension >= k = {k} but is {width}")
        return [input.with_dim(-1, k)] * 2

    def top(self, input: Array, k: int) -> list[Array]:
        if input.ndim == 0:
            raise invalid("input must be >= 1-D")
        if k < 0:
            raise invalid(f"Need k >= 0, got {k}")
        if k > input.shape[-1]:
            raise invalid(f"input must have at least k columns. Had {input.shape[-1]}, needed {k}")
        columns = _largest(merge_leading(input, input.ndim - 1), k).reshape((*input.shape[:-1], k))
        return [np.take_along_axis(input, columns, -1), columns.astype(np.int32)]

    def grad(self, node: Operation, dy: Tensor | None, _: Tensor | None) -> Tensor | None:
        return None if dy is None else put_back(dy, node.outputs[1], shape_of(node.inputs[0]), -1, -1)


@op("input: T, k: int32", "values: T, indices: int32", T=REAL, static="k", on="numpy", fresh=True)
class TopKV2(_TopK):
    def shape_rule(self, input: Spec, k: Spec) -> list[Shape]:
        return self.shapes(input.shape, size_from(k))

    def kernel(self, xp: Namespace, input: Array, k: int) -> list[Array]:
        return self.top(input, k)


@op("input: T", "values: T, indices: int32", T=REAL, on="numpy", fresh=True)
class TopK(_TopK):
    k: int

    def shape_rule(self, input: Spec) -> list[Shape]:
        return self.shapes(input.shape, self.k)

    def kernel(self, xp: Namespace, input: Array) -> list[Array]:
        return self.top(input, self.k)


@op("predictions: float32, targets: T, k: T", "precision: bool", T=INDEX, static="k", on="numpy", fresh=True)
class InTopKV2(Op):
    """A tie counts for the target. A row that is not all finite, or whose target is no column, gives False."""

    def shape_rule(self, predictions: Spec, targets: Spec, k: Spec | None = None) -> Shape:
        return Shape([merge_dims(predictions.shape.with_rank(2)[0], targets.shape.with_rank(1)[0])])

    def kernel(self, xp: Namespace, predictions: Array, targets: Array, k: int) -> Array:
        if predictions.ndim != 2 or targets.shape != predictions.shape[:1]:
            raise invalid(
                "predictions must be 2-dimensional, with a row for each of the targets: "
                f"the shapes are {Shape(predictions.shape)} and {Shape(targets.shape)}"
            )
        valid = (targets >= 0) & (targets < predictions.shape[1]) & np.isfinite(predictions).all(1)
        scores = np.take_along_axis(predictions, (targets * valid)[:, None], 1)
        return valid & ((predictions > scores).sum(1) < k)


@op("predictions: float32, targets: T", "precision: bool", T=INDEX, on="numpy", fresh=True)
class InTopK(InTopKV2):
    k: int

    def kernel(self, xp: Namespace, predictions: Array, targets: Array, k: int | None = None) -> Array:
        return super().kernel(xp, predictions, targets, self.k)


@op("input: T, n: int32", "values: T", T=REAL, static="n", on="numpy")
class NthElement(Op):
    reverse: bool = False

    def shape_rule(self, input: Spec, n: Spec) -> Shape:
        width, place = input.shape.with_rank_at_least(1)[-1], size_from(n)
        if width is not None and place is not None and width <= place:
            raise ValueError(f"Input must have last dimension > n = {place} but is {width}")
        return input.shape[:-1]

    def kernel(self, xp: Namespace, input: Array, n: int) -> Array:
        if input.ndim == 0:
            raise invalid("Input must be >= 1-D")
        if n < 0:
            raise invalid(f"Need n >= 0, got {n}")
        if n >= input.shape[-1]:
            raise invalid(f"Input must have at least n+1 columns, but n is {n} and its shape is {Shape(input.shape)}")
        place = -1 - n if self.reverse else n
        return np.partition(input, place)[..., place]

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        chosen = raw.Cast(raw.Equal(node.inputs[0], raw.ExpandDims(node.outputs[0], -1)), DstT=dy.dtype)
        return chosen * raw.ExpandDims(dy / raw.Sum(chosen, -1), -1)


@op("sorted_inputs: T, values: T", "output: out_type", out_type=INDEX, on="numpy", fresh=True)
class LowerBound(Op):
    side: ClassVar[Literal["left", "right"]] = "left"
    out_type: DType = int32

    def shape_rule(self, sorted_inputs: Spec, values: Spec) -> Shape:
        sorted_inputs.shape.with_rank(2)
        return values.shape.with_rank(2)

    def kernel(self, xp: Namespace, sorted_inputs: Array, values: Array) -> Array:
        if sorted_inputs.ndim != 2 or values.ndim != 2 or len(sorted_inputs) != len(values):
            raise invalid("Both tensors must be matrices, and their leading dim_size must match.")
        output = np.empty(values.shape, self.out_type.numpy)
        for found, row, wanted in zip(output, sorted_inputs, values):
            found[:] = row.searchsorted(wanted, self.side)
        return output


@op("sorted_inputs: T, values: T", "output: out_type", out_type=INDEX, on="numpy", fresh=True)
class UpperBound(LowerBound):
    side = "right"

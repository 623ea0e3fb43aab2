"""Between dense gradients and `IndexedSlices`."""

from collections.abc import Sequence
from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.composites import IndexedSlices
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Spec, Tensor, raw


def densify(gradient: Any, name: str | None = None) -> Any:
    if not isinstance(gradient, IndexedSlices):
        return gradient
    if gradient.dense_shape is None:
        raise ValueError(f"Tensor conversion requested for IndexedSlices without dense_shape: {gradient}")
    dense_shape = convert_to_tensor(gradient.dense_shape)
    dense = raw.UnsortedSegmentSum(gradient.values, gradient.indices, dense_shape[0], name=name)
    dense.set_shape(Spec(dense_shape).as_shape())
    return dense


def as_slices(gradients: Sequence[Any]) -> list[IndexedSlices]:
    """Gives dense gradients as slices with every row, and all the slices one index type."""
    slices = [each if isinstance(each, IndexedSlices) else _every_row(each) for each in gradients]
    if len({tuple(part.dtype for part in each.components()) for each in slices}) == 1:
        return slices
    return [
        each.with_components([each.values, *(raw.Cast(part, DstT=dtypes.int64) for part in each.components()[1:])])
        for each in slices
    ]


def _every_row(dense: Tensor) -> IndexedSlices:
    shape = raw.Shape(dense)  # Not a constant: in a branch, the indices must be live only when the values are.
    return IndexedSlices(dense, raw.Range(0, shape[0], 1), shape)


def add_gradients(gradients: Sequence[Any]) -> Any:
    """The sum, which is sparse if any term is."""
    if len(gradients) == 1:
        return gradients[0]
    if gradients[0].dtype is dtypes.variant:
        return raw.TensorListAdd(list(gradients))
    if not any(isinstance(each, IndexedSlices) for each in gradients):
        return raw.AddN(list(gradients))
    slices = as_slices(gradients)
    values, indices = [each.values for each in slices], [each.indices for each in slices]
    return IndexedSlices(raw.ConcatV2(values, 0), raw.ConcatV2(indices, 0), slices[0].dense_shape)

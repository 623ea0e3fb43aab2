"""Datasets that put several elements into one, or take one apart."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from stillflow.graph.errors import DataLossError
from stillflow.ops import Array, Namespace, Shape, invalid
from stillflow.ops.data.columns import row_count, sparse_component, stacked
from stillflow.ops.data.cursors import Chunk, Cursor, Dataset, Element, Scope, dataset_of
from stillflow.ops.data.declaring import MakesDataset, TypedDataset, dataset_op, once_experimental, require_positive
from stillflow.ops.data.sequences import Chain
from stillflow.ops.data.sources import Slices

Joiner = Callable[[Chunk], Element]


def _stack_each(chunk: Chunk) -> Element:
    return [stacked(column) for column in zip(*chunk)]


class _Batched(Cursor):
    """Gives one batch at a time, which is already a chunk's worth of work."""

    def __init__(self, source: Cursor, size: int, least: int, join: Joiner, is_fused: bool) -> None:
        self._source, self._size, self._least, self._join, self._is_fused = source, size, least, join, is_fused

    def take(self, most: int) -> Chunk:
        chunk = self._source.take_all(self._size, past_errors=self._is_fused)
        return [self._join(chunk)] if len(chunk) >= self._least else []


def batched(source: Dataset, size: int, drop_remainder: bool, join: Joiner = _stack_each) -> Dataset:
    require_positive("Batch size", size)
    least = size if drop_remainder else 1
    count = source.size if source.size < 0 else (source.size + size - least) // size
    is_fused = source.is_mapped and join is _stack_each
    return Dataset(lambda scope: _Batched(source.open(scope), size, least, join, is_fused), count)


@dataset_op("input_dataset: variant, batch_size: int64", static="batch_size")
class BatchDataset(TypedDataset):
    def kernel(self, xp: Namespace, source: Dataset, batch_size: int, drop_remainder: bool = False) -> Dataset:
        return batched(source, batch_size, drop_remainder)


@dataset_op("input_dataset: variant, batch_size: int64, drop_remainder: bool", static="batch_size drop_remainder")
class BatchDatasetV2(BatchDataset):
    parallel_copy: bool = False


def _padded(values: Sequence[Array], shape: list[int], filler: Array) -> np.ndarray:
    shapes = [value.shape for value in values]
    for rank in set(map(len, shapes)) - {len(shape)}:
        raise invalid(
            f"All elements in a batch must have the same rank as the padded shape: expected rank {len(shape)} "
            f"but got element with rank {rank}"
        )
    if not shape:
        return stacked(values)
    largest = list(map(max, zip(*shapes)))
    if any(0 <= size < needed for size, needed in zip(shape, largest)):
        raise DataLossError.of(f"Attempted to pad to a smaller size than the input element: {largest} to {shape}.")
    sizes = [needed if size < 0 else size for size, needed in zip(shape, largest)]
    batch = np.full([len(values), *sizes], filler, filler.dtype)
    if len(shape) == 1:
        batch[np.arange(sizes[0]) < np.array(shapes)] = np.concatenate(values)
    else:
        for row, value in zip(batch, values):
            row[tuple(map(slice, value.shape))] = value
    return batch


_PADDED = "input_dataset: variant, batch_size: int64, padded_shapes: N*int64, padding_values: *Toutput_types"


@dataset_op(_PADDED, static="batch_size")
class PaddedBatchDataset(MakesDataset):
    output_shapes: Sequence[Shape]

    def kernel(
        self,
        xp: Namespace,
        source: Dataset,
        batch_size: int,
        padded_shapes: list[Array],
        padding_values: list[Array],
        drop_remainder: bool = False,
    ) -> Dataset:
        if any(value.ndim for value in padding_values):
            raise invalid("All padding values must be scalars")
        shapes = [shape.tolist() for shape in padded_shapes]
        return batched(
            source, batch_size, drop_remainder, lambda chunk: list(map(_padded, zip(*chunk), shapes, padding_values))
        )


@dataset_op(f"{_PADDED}, drop_remainder: bool", static="batch_size drop_remainder")
class PaddedBatchDatasetV2(PaddedBatchDataset):
    parallel_copy: bool = False


@once_experimental
@dataset_op("input_dataset: variant, batch_size: int64, row_shape: int64", static="batch_size row_shape")
class DenseToSparseBatchDataset(TypedDataset):
    def kernel(self, xp: Namespace, source: Dataset, batch_size: int, row_shape: list[int]) -> Dataset:
        def join(chunk: Chunk) -> Element:
            values = [element[0] for element in chunk]
            for value in values:
                if value.ndim != len(row_shape) or any(0 <= most < size for most, size in zip(row_shape, value.shape)):
                    kind = invalid if value.ndim != len(row_shape) else DataLossError.of
                    raise kind(
                        f"Input element had shape ({list(value.shape)}) that is larger than, or incompatible with "
                        f"the row shape ({row_shape})."
                    )
            stored = _padded([np.ones(value.shape, bool) for value in values], row_shape, np.array(False))
            entries = np.concatenate([value.ravel() for value in values])
            return [sparse_component(np.argwhere(stored), entries, np.array(stored.shape, np.int64))]

        return batched(source, batch_size, False, join)


@once_experimental
@dataset_op("input_dataset: variant")
class UnbatchDataset(TypedDataset):
    def kernel(self, xp: Namespace, source: Dataset) -> Dataset:
        def open(scope: Scope) -> Cursor:
            batches = source.open(scope)

            def following(had_elements: bool) -> Cursor | None:
                scope.check()
                chunk = batches.take(1)
                return Slices(chunk[0] if row_count(chunk[0]) else ()) if chunk else None

            return Chain(following)

        return Dataset(open)


class _Windows(Cursor):
    def __init__(self, source: Cursor, size: int, shift: int, stride: int, least: int, join: Joiner) -> None:
        self._source, self._shift, self._stride, self._least, self._join = source, shift, stride, least, join
        self._span = (size - 1) * stride + 1
        self._seen: deque[Any] = deque()
        self._to_drop = 0

    def take(self, most: int) -> Chunk:
        seen = self._seen
        while True:
            while seen and self._to_drop:
                seen.popleft()
                self._to_drop -= 1
            if len(seen) == self._span or not (chunk := self._source.take(self._span - len(seen))):
                break
            seen += chunk
        window = list(seen)[:: self._stride]
        if len(window) < self._least:
            return []
        self._to_drop = self._shift
        return [self._join(window)]


def _windows(source: Dataset, size: int, shift: int, stride: int, drop_remainder: bool, join: Joiner) -> Dataset:
    for name, value in [("size", size), ("shift", shift), ("stride", stride)]:
        require_positive(f"Window {name}", value)
    least = size if drop_remainder else 1
    count = source.size if source.size < 0 else len(range(0, source.size - (least - 1) * stride, shift))
    return Dataset(lambda scope: _Windows(source.open(scope), size, shift, stride, least, join), count)


@dataset_op(
    "input_dataset: variant, size: int64, shift: int64, stride: int64, drop_remainder: bool",
    static="size shift stride drop_remainder",
)
class WindowDataset(TypedDataset):
    def kernel(self, xp: Namespace, source: Dataset, size: int, shift: int, stride: int, drop: bool) -> Dataset:
        def join(window: Chunk) -> Element:
            return [dataset_of(list(zip(column))) for column in zip(*window)]

        return _windows(source, size, shift, stride, drop, join)


@once_experimental
@dataset_op(
    "input_dataset: variant, window_size: int64, window_shift: int64, window_stride: int64",
    static="window_size window_shift window_stride",
)
class SlidingWindowDataset(TypedDataset):
    def kernel(self, xp: Namespace, source: Dataset, size: int, shift: int, stride: int) -> Dataset:
        return _windows(source, size, shift, stride, True, _stack_each)

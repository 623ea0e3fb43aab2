"""The arrays that a session gives for a ragged tensor, and the two ways to tell its rows apart."""

from __future__ import annotations

import itertools
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import range as arange
from stillflow.api.array.growing import repeat
from stillflow.api.array.joining import concat
from stillflow.api.math.cumulative import cumsum
from stillflow.api.math.reductions import reduce_max
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


class RaggedTensorValue:
    """What a session gives for a ragged tensor, and takes for one."""

    def __init__(self, values: Any, row_splits: Any) -> None:
        self.values, self.row_splits = values, row_splits
        is_nested = isinstance(values, RaggedTensorValue)
        self.flat_values: Any = values.flat_values if is_nested else values
        self.nested_row_splits: tuple[Any, ...] = (row_splits, *(values.nested_row_splits if is_nested else ()))
        self.dtype, self.ragged_rank = values.dtype, len(self.nested_row_splits)
        self.shape = len(row_splits) - 1, None, *values.shape[1:]

    def to_list(self) -> list[Any]:
        items = self.values.to_list() if isinstance(self.values, RaggedTensorValue) else self.values.tolist()
        return [items[start:limit] for start, limit in itertools.pairwise(self.row_splits)]

    def __str__(self) -> str:
        return f"<tf.RaggedTensorValue {self.to_list()}>"

    def __repr__(self) -> str:
        return f"tf.RaggedTensorValue(values={self.values!r}, row_splits={self.row_splits!r})"


def as_places(places: Any) -> Tensor:
    places = convert_to_tensor(places, dtype_hint=dtypes.int64)
    if places.dtype not in dtypes.INDEX:
        raise ValueError(f"Rows must be described by int32 or int64 values, not {places.dtype.name}")
    places.shape.assert_has_rank(1)
    return places


def longest(lengths: Tensor) -> Tensor:
    return raw.Maximum(reduce_max(lengths), 0)


def row_splits_to_segment_ids(splits: Any, name: str | None = None, out_type: Any = None) -> Tensor:
    with name_scope(name, "RaggedSplitsToSegmentIds", [splits]):
        splits = as_places(splits)
        rows = arange(raw.Size(splits) - 1)
        return cast(repeat(rows, cast(splits[1:] - splits[:-1], dtypes.int32), 0), out_type or splits.dtype)


def segment_ids_to_row_splits(
    segment_ids: Any, num_segments: Any = None, out_type: Any = None, name: str | None = None
) -> Tensor:
    with name_scope(name, "SegmentIdsToRaggedSplits", [segment_ids]):
        ids = as_places(segment_ids)
        count = longest(ids + 1) if num_segments is None else cast(num_segments, ids.dtype)
        lengths = raw.UnsortedSegmentSum(raw.OnesLike(ids), ids, count)
        return cast(concat([[0], cumsum(lengths)], 0), out_type or ids.dtype)

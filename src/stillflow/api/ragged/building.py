"""Ragged tensors from nested lists, from ranges, and from feeds."""

import builtins
import itertools
from typing import Any

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.growing import broadcast_to
from stillflow.api.array.shapes import shape
from stillflow.api.gather.gathers import gather
from stillflow.api.placeholders import placeholder as dense_placeholder
from stillflow.api.ragged.tensor import RaggedTensor
from stillflow.api.ragged.values import RaggedTensorValue, row_splits_to_segment_ids
from stillflow.graph import conversion, dtypes
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import raw


def _is_list(item: Any) -> bool:
    return isinstance(item, list | tuple) or np.ndim(item) > 0


def _taken_apart(pylist: Any, ragged_rank: int | None, inner_shape: Any) -> tuple[Any, list[list[int]]]:
    """The flat values and the splits of each ragged axis. By default every axis but the first is ragged."""
    if not _is_list(pylist):
        return pylist, []
    levels = [list(pylist)]
    while any(map(_is_list, levels[-1])):
        if not all(map(_is_list, levels[-1])):
            raise ValueError("all scalar values must have the same nesting depth")
        levels.append([item for row in levels[-1] for item in row])
    if ragged_rank is None:
        ragged_rank = len(levels) - 1 - len(inner_shape or ())
    if ragged_rank < 0 or (ragged_rank >= len(levels) and levels[-1]):
        raise ValueError(f"Invalid ragged_rank or inner_shape for values that are nested {len(levels)} deep")
    levels += [[]] * (ragged_rank + 1 - len(levels))
    splits = [list(itertools.accumulate(map(len, rows), initial=0)) for rows in levels[:ragged_rank]]
    return levels[ragged_rank], splits


def constant(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> Any:
    values, splits = _taken_apart(pylist, ragged_rank, inner_shape)
    with name_scope(name, "RaggedConstant"):
        sizes = None if inner_shape is None else [len(values), *inner_shape]
        flat = conversion.constant(values, dtype, sizes, "values", verify_shape=bool(sizes and sizes[0]))
        nested = [conversion.constant(each, row_splits_dtype) for each in splits]
        return RaggedTensor.from_nested_row_splits(flat, nested, validate=False)


def constant_value(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    row_splits_dtype: Any = "int64",
) -> Any:
    values, splits = _taken_apart(pylist, ragged_rank, inner_shape)
    value: Any = np.array(values, dtype.as_numpy_dtype if isinstance(dtype, dtypes.DType) else dtype)
    if inner_shape is not None:
        value = value.reshape(len(values), *inner_shape)
    for each in reversed(splits):
        value = RaggedTensorValue(value, np.array(each, dtypes.as_dtype(row_splits_dtype).numpy))
    return value


def placeholder(dtype: Any, ragged_rank: int, value_shape: Any = None, name: str | None = None) -> Any:
    if not ragged_rank:
        return dense_placeholder(dtype, value_shape, name)
    with name_scope(name, "RaggedPlaceholder"):
        flat = dense_placeholder(dtype, TensorShape([None]).concatenate(value_shape), "flat_values")
        splits = [dense_placeholder(dtypes.int64, [None], f"row_splits_{at}") for at in builtins.range(ragged_rank)]
        return RaggedTensor.from_nested_row_splits(flat, splits, validate=False)


def range(
    starts: Any,
    limits: Any = None,
    deltas: Any = 1,
    dtype: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> RaggedTensor:
    with name_scope(name, "RaggedRange"):
        given = (0, starts, deltas) if limits is None else (starts, limits, deltas)
        bounds = [conversion.convert_to_tensor(each, dtype) for each in given]
        widest = max((each.dtype.base_dtype for each in bounds), key=lambda kind: (kind.is_floating, kind.size))
        bounds = [raw.Reshape(cast(each, widest), [-1]) for each in bounds]
        starts, limits, deltas = (
            broadcast_to(each, shape(raw.Add(bounds[0] + bounds[1], bounds[2]))) for each in bounds
        )
        steps = raw.CheckNumerics(
            cast(limits - starts, dtypes.float64) / cast(deltas, "float64"), message="A delta is 0"
        )
        rows = RaggedTensor.from_row_lengths(
            [], cast(raw.Maximum(raw.Ceil(steps), 0), row_splits_dtype), validate=False
        )
        ids = row_splits_to_segment_ids(rows.row_splits)
        columns = cast(raw.Range(0, raw.Size(ids), 1), ids.dtype) - gather(rows.row_splits, ids)
        return rows.with_values(gather(starts, ids) + cast(columns, widest) * gather(deltas, ids))

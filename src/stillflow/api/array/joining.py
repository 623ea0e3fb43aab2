"""Joining tensors, and taking them apart."""

from typing import Any

import numpy as np

from stillflow.api.old_calls import also_called_as, is_axis, name_came_at
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import Dimension
from stillflow.ops import Tensor, raw
from stillflow.ops.array.joining import stacking_axis


def stack(values: Any, axis: int = 0, name: str | None = "stack") -> Tensor:
    if axis == 0:
        try:
            return convert_to_tensor(values, name=name)
        except (TypeError, ValueError):
            pass  # The op's own error says more.
    return raw.Pack(values, axis=axis, name=name)


def unstack(value: Any, num: int | None = None, axis: int = 0, name: str | None = "unstack") -> list[Tensor]:
    if num is None:
        value = convert_to_tensor(value)
        num = value.static_shape[axis if (rank := value.static_shape.rank) is None else stacking_axis(axis, rank)]
    if num is None:
        raise ValueError(f"Cannot infer num from shape {value.shape}")
    return raw.Unpack(value, num=num, axis=axis, name=name)


@name_came_at(1)
def pack(values: Any, axis: int = 0, name: str | None = "pack") -> Tensor:
    return stack(values, axis, name)


@name_came_at(2)
def unpack(value: Any, num: int | None = None, axis: int = 0, name: str | None = "unpack") -> list[Tensor]:
    return unstack(value, num, axis, name)


def parallel_stack(values: Any, name: str | None = "parallel_stack") -> Tensor:
    with name_scope(name, "parallel_stack", list(values)):
        stacked = raw.Pack(list(values), name="ParallelConcat")
    stacked.shape.assert_is_fully_defined()
    return stacked


def _old_concat(concat_dim: Any, values: Any, name: str | None = "concat") -> Tensor:
    return concat_v2(values, concat_dim, name)


def _has_axis_first(first: Any = None, second: Any = None, /, *others: Any, **keywords: Any) -> bool:
    if isinstance(first, Tensor) and isinstance(second, list | tuple):
        return any(map(is_tensor, second)) or is_axis(first)
    return is_axis(first) and not is_axis(keywords.get("axis", second))


@also_called_as(_old_concat, "concat_dim", when=_has_axis_first)
def concat(values: Any, axis: Any, name: str | None = "concat") -> Tensor:
    return concat_v2(values, axis, name)


def concat_v2(values: Any, axis: Any, name: str | None = "concat_v2") -> Tensor:
    if not isinstance(values, list | tuple):
        values = [values]
    if len(values) != 1:
        return raw.ConcatV2(values, axis, name=name)
    with name_scope(name, "concat", values):
        convert_to_tensor(axis, name="concat_dim").static_shape.with_rank(0)
        return raw.Identity(values[0], name=name)


def _old_split(split_dim: Any, num_split: int, value: Any, name: str | None = "split") -> list[Tensor]:
    return raw.Split(split_dim, value, num_split=num_split, name=name)


def _has_value_last(first: Any = None, second: Any = None, third: Any = 0, /, *others: Any, **keywords: Any) -> bool:
    if isinstance(first, Tensor) and first.dtype.is_integer and first.static_shape.rank is None:
        return not (third.dtype.is_integer and not third.shape.ndims if is_tensor(third) else is_axis(third))
    return is_axis(first)


@also_called_as(_old_split, "split_dim num_split", when=_has_value_last)
def split(
    value: Any, num_or_size_splits: Any, axis: Any = 0, num: int | None = None, name: str | None = "split"
) -> list[Tensor]:
    return split_v(value, num_or_size_splits, axis, num, name)


def split_v(
    value: Any, size_splits: Any, split_dim: Any = 0, num: int | None = None, name: str | None = "split_v"
) -> list[Tensor]:
    if isinstance(size_splits, int | np.integer | Dimension):
        return raw.Split(split_dim, value, num_split=size_splits, name=name)
    with name_scope(name, "split_v", [value, size_splits]) as scope:
        sizes = convert_to_tensor(size_splits, name="size_splits", preferred_dtype=dtypes.int32)
        if sizes.static_shape.rank == 0:
            raise ValueError(f"Rank-0 tensors are not supported as the sizes of a split: {size_splits!r}")
        if num is None:
            num = sizes.static_shape[0]
        if num is None:
            raise ValueError(f"Cannot infer num from shape {size_splits}")
        return raw.SplitV(value, sizes, split_dim, num_split=num, name=scope)

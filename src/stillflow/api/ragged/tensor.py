"""`RaggedTensor`: values in one flat tensor, and the places where rows begin."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Self

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import range as arange
from stillflow.api.array.constants import sequence_mask, zeros
from stillflow.api.array.growing import broadcast_to
from stillflow.api.array.joining import concat
from stillflow.api.array.shapes import shape
from stillflow.api.assertions.values import assert_equal, assert_less, assert_non_negative
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.gather.gathers import gather
from stillflow.api.math.cumulative import cumsum
from stillflow.api.math.reductions import reduce_all, reduce_max
from stillflow.api.ragged.values import (
    RaggedTensorValue,
    as_places,
    longest,
    row_splits_to_segment_ids,
    segment_ids_to_row_splits,
)
from stillflow.graph import dtypes
from stillflow.graph.composites import Composite, SparseTensor
from stillflow.graph.conversion import convert_to_tensor, register_tensor_conversion_function
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import DType, Shape, Tensor, raw
from stillflow.ops.indexing import boolean_mask
from stillflow.runtime.conversions import register_session_run_conversion_functions


def as_values(values: Any) -> Any:
    if isinstance(values, RaggedTensorValue):
        return RaggedTensor.from_nested_row_splits(values.flat_values, values.nested_row_splits, validate=False)
    return values if isinstance(values, RaggedTensor) else convert_to_tensor(values, name="values")


def _count(values: Any, dtype: DType) -> Tensor:
    return values.nrows(dtype) if isinstance(values, RaggedTensor) else shape(values, out_type=dtype)[0]


def _elementwise(apply: Callable[[Any, Any], Any]) -> Callable[[RaggedTensor, Any], RaggedTensor]:
    def method(self: RaggedTensor, other: Any) -> RaggedTensor:
        if isinstance(other, RaggedTensor) and other.ragged_rank == self.ragged_rank:
            return map_flat_values(apply, self, other)
        if isinstance(other, RaggedTensor) or convert_to_tensor(other).static_shape.rank != 0:
            raise NotInStillflowError("broadcasting a ragged tensor against anything but a scalar")
        return self.with_flat_values(apply(self.flat_values, other))

    return method


def _both_ways(apply: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    return _elementwise(apply), _elementwise(lambda x, y: apply(y, x))


class RaggedTensor(Composite):
    __array_priority__ = 100

    def __init__(self, values: Any, row_splits: Tensor) -> None:
        self.values, self.row_splits = values, row_splits

    @classmethod
    def from_row_splits(cls, values: Any, row_splits: Any, name: str | None = None, validate: bool = True) -> Self:
        with name_scope(name, "RaggedFromRowSplits"):
            values, splits = as_values(values), as_places(row_splits)
            values.shape.with_rank_at_least(1)
            if validate:
                message = "Arguments do not form a valid RaggedTensor"
                ends = raw.Pack([raw.ZerosLike(splits[0]), _count(values, splits.dtype)])
                checks = [
                    assert_equal(raw.Pack([splits[0], splits[-1]]), ends, message=message),
                    assert_non_negative(splits[1:] - splits[:-1], message=message),
                ]
                splits = with_dependencies(checks, splits)
            return cls(values, splits)

    @classmethod
    def from_row_lengths(cls, values: Any, row_lengths: Any, name: str | None = None, validate: bool = True) -> Self:
        return cls.from_row_limits(values, cumsum(as_places(row_lengths)), name, validate)

    @classmethod
    def from_row_limits(cls, values: Any, row_limits: Any, name: str | None = None, validate: bool = True) -> Self:
        limits = as_places(row_limits)
        return cls.from_row_splits(values, concat([zeros([1], limits.dtype), limits], 0), name, validate)

    @classmethod
    def from_row_starts(cls, values: Any, row_starts: Any, name: str | None = None, validate: bool = True) -> Self:
        values, starts = as_values(values), as_places(row_starts)
        return cls.from_row_splits(values, concat([starts, _count(values, starts.dtype)[None]], 0), name, validate)

    @classmethod
    def from_value_rowids(
        cls, values: Any, value_rowids: Any, nrows: Any = None, name: str | None = None, validate: bool = True
    ) -> Self:
        ids = as_places(value_rowids)
        if validate:
            checks = [assert_non_negative(ids[1:] - ids[:-1], message="value_rowids must be sorted")]
            checks += [] if nrows is None else [assert_less(ids, cast(nrows, ids.dtype), message="nrows is too small")]
            ids = with_dependencies(checks, ids)
        return cls.from_row_splits(values, segment_ids_to_row_splits(ids, nrows), name, validate)

    @classmethod
    def from_nested_row_splits(
        cls, flat_values: Any, nested_row_splits: Sequence[Any], name: str | None = None, validate: bool = True
    ) -> Any:
        for splits in reversed(nested_row_splits):
            flat_values = cls.from_row_splits(flat_values, splits, name, validate)
        return flat_values

    @classmethod
    def from_nested_row_lengths(
        cls, flat_values: Any, nested_row_lengths: Sequence[Any], name: str | None = None, validate: bool = True
    ) -> Any:
        for lengths in reversed(nested_row_lengths):
            flat_values = cls.from_row_lengths(flat_values, lengths, name, validate)
        return flat_values

    @classmethod
    def from_tensor(
        cls,
        tensor: Any,
        lengths: Any = None,
        padding: Any = None,
        ragged_rank: int = 1,
        name: str | None = None,
        row_splits_dtype: Any = dtypes.int64,
    ) -> Self:
        """`lengths`, or the `padding` that ends them, shortens the rows of the innermost ragged axis."""
        if lengths is not None and (padding is not None or ragged_rank > 1):
            raise ValueError("Specify lengths or padding, but not both, and lengths only for one ragged axis")
        with name_scope(name, "RaggedFromTensor", [tensor]):
            tensor = convert_to_tensor(tensor, name="tensor")
            tensor.shape.with_rank_at_least(ragged_rank + 1)
            sizes = shape(tensor, out_type=row_splits_dtype)
            if padding is not None and ragged_rank == 1:
                same = raw.Equal(tensor, convert_to_tensor(padding, tensor.dtype))
                is_padding = reduce_all(same, raw.Range(2, raw.Rank(tensor), 1))
                ends = cast(~is_padding, sizes.dtype) * (arange(sizes[1]) + 1)
                lengths = raw.Maximum(reduce_max(ends, 1), 0)
            lengths = raw.Fill(sizes[:1], sizes[1]) if lengths is None else cast(lengths, sizes.dtype)
            lengths = raw.Maximum(raw.Minimum(lengths, sizes[1]), 0)
            values: Any = boolean_mask(tensor, sequence_mask(lengths, sizes[1]))
            if ragged_rank > 1:
                values = cls.from_tensor(values, None, padding, ragged_rank - 1, None, row_splits_dtype)
            return cls.from_row_lengths(values, lengths, validate=False)

    @classmethod
    def from_sparse(cls, st_input: Any, name: str | None = None, row_splits_dtype: Any = dtypes.int64) -> Self:
        sparse = SparseTensor.from_value(st_input)
        sparse.get_shape().assert_has_rank(2)
        with name_scope(name, "RaggedFromSparse", [sparse]):
            rows = cast(sparse.indices[:, 0], row_splits_dtype)
            ragged = cls.from_value_rowids(sparse.values, rows, sparse.dense_shape[0])
            check = assert_equal(ragged._coordinates(), sparse.indices, message="SparseTensor is not right-ragged")
            return cls(ragged.values, with_dependencies([check], ragged.row_splits))

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def shape(self) -> TensorShape:
        splits = self.row_splits.static_shape[0]
        return TensorShape([None if splits is None else splits - 1, None]).concatenate(self.values.shape[1:])

    @property
    def flat_values(self) -> Tensor:
        return self.values.flat_values if isinstance(self.values, RaggedTensor) else self.values

    @property
    def nested_row_splits(self) -> tuple[Tensor, ...]:
        return self.row_splits, *(self.values.nested_row_splits if isinstance(self.values, RaggedTensor) else ())

    @property
    def ragged_rank(self) -> int:
        return len(self.nested_row_splits)

    def nrows(self, out_type: Any = None, name: str | None = None) -> Tensor:
        return raw.Sub(shape(self.row_splits, out_type=out_type or self.row_splits.dtype)[0], 1, name=name)

    def row_starts(self, name: str | None = None) -> Tensor:
        return raw.Identity(self.row_splits[:-1], name=name)

    def row_limits(self, name: str | None = None) -> Tensor:
        return raw.Identity(self.row_splits[1:], name=name)

    def row_lengths(self, axis: int = 1, name: str | None = None) -> Any:
        if axis < 0:
            axis += len(self.shape)
        if axis < 2:
            return raw.Sub(self.row_limits(), self.row_starts(), name=name) if axis else self.nrows(name=name)
        inner = self.values if isinstance(self.values, RaggedTensor) else RaggedTensor.from_tensor(self.values)
        return self.with_values(inner.row_lengths(axis - 1, name))

    def nested_row_lengths(self, name: str | None = None) -> tuple[Tensor, ...]:
        return tuple(splits[1:] - splits[:-1] for splits in self.nested_row_splits)

    def value_rowids(self, name: str | None = None) -> Tensor:
        return row_splits_to_segment_ids(self.row_splits, name)

    def bounding_shape(self, axis: Any = None, name: str | None = None, out_type: Any = None) -> Tensor:
        with name_scope(name, "RaggedBoundingBox"):
            kind = out_type or self.row_splits.dtype
            outer = [self.nrows(kind), *(cast(longest(lengths), kind) for lengths in self.nested_row_lengths())]
            sizes = concat([raw.Pack(outer), shape(self.flat_values, out_type=kind)[1:]], 0)
            return sizes if axis is None else gather(sizes, axis)

    def with_values(self, new_values: Any) -> Self:
        return type(self)(as_values(new_values), self.row_splits)

    def with_flat_values(self, new_values: Any) -> Self:
        is_nested = isinstance(self.values, RaggedTensor)
        return self.with_values(self.values.with_flat_values(new_values) if is_nested else new_values)

    def with_row_splits_dtype(self, dtype: Any) -> Self:
        return self.with_components([self.flat_values, *(cast(each, dtype) for each in self.nested_row_splits)])

    def to_tensor(self, default_value: Any = None, name: str | None = None) -> Tensor:
        with name_scope(name, "RaggedToTensor"):
            values = self.values.to_tensor(default_value) if isinstance(self.values, RaggedTensor) else self.values
            filler = zeros([], self.dtype) if default_value is None else convert_to_tensor(default_value, self.dtype)
            padded = concat([values, broadcast_to(filler, shape(values)[1:])[None]], 0)
            columns = arange(longest(self.row_lengths()))
            places = self.row_starts()[:, None] + columns
            dense = gather(padded, raw.SelectV2(places < self.row_limits()[:, None], places, self.row_splits[-1]))
            dense.set_shape(self.shape)
            return dense

    def _coordinates(self) -> Tensor:
        """A row for each of the flat values."""
        places = arange(self.nrows(dtypes.int64))[:, None]
        for splits in (cast(each, dtypes.int64) for each in self.nested_row_splits):
            rows = row_splits_to_segment_ids(splits)
            columns = arange(splits[-1]) - gather(splits, rows)
            places = concat([gather(places, rows), columns[:, None]], 1)
        return places

    def to_sparse(self, name: str | None = None) -> SparseTensor:
        with name_scope(name, "RaggedToSparse"):
            inner_rank = (self.flat_values.static_shape.rank or 1) - 1
            whole = self
            if inner_rank:
                whole = self.with_flat_values(self.from_tensor(self.flat_values, ragged_rank=inner_rank))
            return SparseTensor(whole._coordinates(), whole.flat_values, self.bounding_shape(out_type=dtypes.int64))

    def to_list(self) -> NoReturn:
        raise ValueError("RaggedTensor.to_list() is only supported in eager mode; run it, and call that on the value.")

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice) and key.step is None:
            rows = arange(self.nrows(dtypes.int32))[key]
            first = concat([rows, [0]], 0)[0]
            splits = self.row_splits[first : first + raw.Size(rows) + 1]
            return type(self)(self.values[splits[0] : splits[-1]], splits - splits[0])
        if not isinstance(key, int | np.integer | Tensor):
            raise NotInStillflowError(f"the index {key!r} of a ragged tensor, only a row or a range of rows")
        return self.values[self.row_starts()[key] : self.row_limits()[key]]

    def __iter__(self) -> NoReturn:
        raise TypeError("A RaggedTensor cannot be iterated over in a graph.")

    def __bool__(self) -> NoReturn:
        raise TypeError("RaggedTensor may not be used as a boolean.")

    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv)
    __lt__, __gt__ = _both_ways(operator.lt)
    __le__, __ge__ = _both_ways(operator.le)

    def __neg__(self) -> Self:
        return self.with_flat_values(-self.flat_values)

    def components(self) -> list[Tensor]:
        return [self.flat_values, *self.nested_row_splits]

    def with_components(self, tensors: Sequence[Tensor]) -> Self:
        return self.from_nested_row_splits(tensors[0], tensors[1:], validate=False)

    def component_shapes(self, invariant: Shape) -> list[Shape]:
        return [Shape([None]) + invariant[self.ragged_rank + 1 :], *[Shape([None])] * self.ragged_rank]

    def __repr__(self) -> str:
        return f"tf.RaggedTensor(values={self.values}, row_splits={self.row_splits})"


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Calls `op` with the flat values of the ragged arguments, whose rows must agree."""
    ragged = [each for each in (*args, *kwargs.values()) if isinstance(each, RaggedTensor)]
    if not ragged:
        return op(*args, **kwargs)

    def flat(value: Any) -> Any:
        return value.flat_values if isinstance(value, RaggedTensor) else value

    message = "Inputs must have identical ragged splits"
    if len({each.ragged_rank for each in ragged}) > 1:
        raise ValueError(message)
    checks = [
        assert_equal(ours, theirs, message=message)
        for other in ragged[1:]
        for ours, theirs in zip(ragged[0].nested_row_splits, other.nested_row_splits)
    ]
    result = op(*map(flat, args), **{name: flat(value) for name, value in kwargs.items()})
    return ragged[0].with_flat_values(with_dependencies(checks, result) if checks else result)


def _fetched(arrays: Sequence[Any]) -> Any:
    value = arrays[0]
    for splits in reversed(arrays[1:]):
        value = RaggedTensorValue(value, splits)
    return value


def _fed(key: RaggedTensor, value: Any) -> list[tuple[Any, Any]]:
    if not isinstance(value, RaggedTensorValue) or value.ragged_rank != key.ragged_rank:
        raise TypeError(f"Feed a RaggedTensorValue of ragged rank {key.ragged_rank} for a ragged tensor, not {value!r}")
    return list(zip(key.components(), [value.flat_values, *value.nested_row_splits]))


def _refuse(value: RaggedTensor, **options: Any) -> NoReturn:
    raise NotInStillflowError("a ragged tensor here. Use its `to_tensor()`, or `tf.ragged.map_flat_values`")


register_tensor_conversion_function(RaggedTensor, _refuse)
register_session_run_conversion_functions(
    RaggedTensor, lambda ragged: (ragged.components(), _fetched), _fed, RaggedTensor.components
)

"""Turns one feature of many `Example` messages, or the steps of a feature list, into arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from stillflow.graph import dtypes
from stillflow.graph.errors import InvalidArgumentError, invalid
from stillflow.graph.releases import Change
from stillflow.ops import DType, Shape

TYPES = (dtypes.float32, dtypes.int64, dtypes.string)
_KINDS = {dtypes.float32: "float_list", dtypes.int64: "int64_list", dtypes.string: "bytes_list"}
_TYPE_NAMES = {"float_list": "float", "int64_list": "int64", "bytes_list": "string"}
_MANY_FLOATS = 32  # From here, taking the packed bytes beats making a Python float of each.

Sparse = tuple[np.ndarray, np.ndarray, np.ndarray]
NameOf = Callable[[int], str]


def parse_messages(message_class: Any, serialized: Sequence[bytes]) -> list[Any]:
    from google.protobuf.message import DecodeError

    parsed = []
    try:
        for record in serialized:
            parsed.append(message_class.FromString(record))
    except DecodeError:
        raise invalid(f"Could not parse example input, value: {repr(serialized[len(parsed)][:100])[1:]}") from None
    return parsed


def concatenate(rows: Sequence[Any], dtype: DType) -> np.ndarray:
    """Rows are lists or vectors."""
    if any(type(row) is np.ndarray for row in rows):
        return np.concatenate([np.asarray(row, dtype.numpy) for row in rows])
    return np.array([value for row in rows for value in row], dtype.numpy)


def ragged_indices(lengths: Sequence[int]) -> np.ndarray:
    """The row and the column of each value in rows of these lengths."""
    counts = np.array(lengths, np.int64)
    indices = np.empty((counts.sum(), 2), np.int64)
    indices[:, 0] = np.arange(len(counts)).repeat(counts)
    indices[:, 1] = np.arange(len(indices)) - (counts.cumsum() - counts).repeat(counts)
    return indices


class Column:
    """A `Feature` message, or None, for each row. `label` and `name_of` a row are for errors."""

    def __init__(self, features: list[Any], key: str, dtype: DType, name_of: NameOf, label: str = "Key") -> None:
        self._key, self._dtype, self._name_of, self._label = key, dtype, name_of, label
        self._kind = _KINDS[dtype]
        self.rows = [None if feature is None else self._values(feature, at) for at, feature in enumerate(features)]

    def _values(self, feature: Any, index: int) -> Any:
        kind = feature.WhichOneof("kind")
        if kind != self._kind:
            if kind is None:
                return None
            wanted, found = _TYPE_NAMES[self._kind], _TYPE_NAMES[kind]
            actual = f", Actual type: {found}" if self._label == "Key" else f"  Feature is: {kind}"
            problem = f"Data types don't match. Expected type: {wanted}{actual}"
            raise self._fault(self._label, index, problem)
        holder = getattr(feature, kind)
        values = holder.value
        if kind == "float_list" and len(values) >= _MANY_FLOATS:
            holder.DiscardUnknownFields()
            return np.frombuffer(holder.SerializeToString()[-4 * len(values) :], "<f4")
        return values[:]

    def _fault(self, label: str, index: int, problem: str) -> InvalidArgumentError:
        return invalid(f"Name: {self._name_of(index)}, {label}: {self._key}, Index: {index}.  {problem}")

    def _miscount(self, index: int, problem: str) -> InvalidArgumentError:
        return self._fault("Key", index, f"Number of {self._kind.removesuffix('_list')} values {problem}")

    def _missing(self, index: int) -> InvalidArgumentError:
        what = f"Feature: {self._key}"
        if self._label == "Context feature":
            what = f"{self._label} '{self._key}'"
        elif Change.LONGER_ERROR_PHRASES:
            what += f" (data type: {_TYPE_NAMES[self._kind]})"
        return invalid(f"Name: {self._name_of(index)}, {what} is required but could not be found.")

    def dense(self, shape: Shape, default: np.ndarray | None) -> np.ndarray:
        """With no default, a missing row counts as an empty one. With an empty default, it is an error."""
        dims: Any = shape.dims
        if dims and dims[0] is None:
            return self._padded(shape, default)
        size, rows = math.prod(dims), self.rows
        if default is not None and default.size and default.shape != dims:
            given = Shape(default.shape)
            raise invalid(f"def_value.shape() == {given} is not compatible with dense_shapes == {shape}: {self._key}")
        for index, row in enumerate(rows):
            if row is None:
                if default is not None and size and not default.size:
                    raise self._missing(index)
                row = rows[index] = [] if default is None else default.ravel().tolist()
            if len(row) != size:
                problem = f"!= expected.  values size: {len(row)} but output shape: {shape}"
                raise self._miscount(index, f"{problem}. Can't parse serialized Example.")
        return np.array(rows, self._dtype.numpy).reshape(len(rows), *dims)

    def _padded(self, shape: Shape, padding: np.ndarray | None) -> np.ndarray:
        if padding is None or padding.size != 1:
            raise invalid(f"{self._key} has a variable length, so its default must contain a single padding element")
        inner: Any = shape[1:].dims
        stride, rows = math.prod(inner), self.present_rows()
        for index, row in enumerate(rows):
            if len(row) % (stride or len(row) + 1):
                problem = f"is not a multiple of stride length. Saw {len(row)} values but output shape is: {shape}"
                raise self._miscount(index, problem)
        longest = max(map(len, rows), default=0)
        padded = np.full((len(rows), longest), padding.reshape(()), self._dtype.numpy)
        for target, row in zip(padded, rows):
            target[: len(row)] = row
        return padded.reshape(len(rows), longest // (stride or 1), *inner)

    def present_rows(self) -> list[Any]:
        return [() if row is None else row for row in self.rows]

    def sparse(self) -> Sparse:
        rows = self.present_rows()
        lengths = list(map(len, rows))
        shape = np.array([len(rows), max(lengths, default=0)], np.int64)
        return ragged_indices(lengths), concatenate(rows, self._dtype), shape

    def sparse_vector(self) -> Sparse:
        """The only row."""
        values = np.array(self.present_rows()[0], self._dtype.numpy)
        return np.arange(len(values), dtype=np.int64)[:, None], values, np.array(values.shape, np.int64)

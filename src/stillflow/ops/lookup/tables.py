"""The tables that a session keeps."""

import functools
import itertools
import threading
from typing import Any

import numpy as np

from stillflow.graph.dtypes import name_in_errors
from stillflow.graph.errors import FailedPreconditionError, UnimplementedError
from stillflow.ops import Array, DType, Shape, invalid
from stillflow.ops.gather.indexing import blank
from stillflow.ops.strings import hashes


class Table:
    """A mutable table. Keys and values are held as Python values, and those with axes as tuples and lists."""

    key_shape: tuple[int, ...] = ()

    def __init__(self, key_dtype: DType, value_dtype: DType, value_shape: tuple[int, ...] = ()) -> None:
        self.key_dtype, self.value_dtype, self.value_shape = key_dtype, value_dtype, value_shape
        self.entries: dict[Any, Any] = {}

    def check_dtypes(self, key: DType, value: DType | None = None) -> None:
        for role, given, own in ("Key", key, self.key_dtype), ("Value", value, self.value_dtype):
            if given is not own and given is not None:
                raise invalid(f"{role} must be type {name_in_errors(own)} but got {name_in_errors(given)}")

    def find(self, keys: Array, default: Array) -> Array:
        if default.shape != self.value_shape:
            raise invalid(f"Expected shape {Shape(self.value_shape)} for default value, got {Shape(default.shape)}")
        listed, shape = self._listed(keys)
        found = map(self.entries.get, listed, itertools.repeat(default.tolist()))
        if self.value_shape:
            return np.array(list(found), default.dtype).reshape(shape + self.value_shape)
        return np.fromiter(found, default.dtype, len(listed)).reshape(shape)

    def insert(self, keys: Array, values: Array) -> None:
        self.entries.update(zip(*self._pairs(keys, values)))

    def remove(self, keys: Array) -> None:
        for key in self._listed(keys)[0]:
            self.entries.pop(key, None)

    def restore(self, keys: Array, values: Array) -> None:
        self.entries = dict(zip(*self._pairs(keys, values)))

    def export(self) -> list[Array]:
        entries = self.entries.copy()
        keys = np.array(list(entries), self.key_dtype.numpy).reshape(len(entries), *self.key_shape)
        return [keys, np.array(list(entries.values()), self.value_dtype.numpy).reshape(len(keys), *self.value_shape)]

    def _listed(self, keys: Array) -> tuple[list[Any], tuple[int, ...]]:
        """The keys, and the shape in which they lay."""
        return keys.ravel().tolist(), keys.shape

    def _pairs(self, keys: Array, values: Array) -> tuple[list[Any], list[Any]]:
        listed, shape = self._listed(keys)
        if values.shape != shape + self.value_shape:
            raise invalid(f"Expected shape {Shape(shape + self.value_shape)} for value, got {Shape(values.shape)}")
        return listed, values.reshape(len(listed), *self.value_shape).tolist()


class StaticTable(Table):
    """Is filled once."""

    is_initialized = False

    def initialize(self, keys: list[Any], values: list[Any]) -> None:
        entries = dict(zip(keys, values))
        if len(entries) < len(keys):
            _check_repeats_agree(keys, values)
        if self.is_initialized and entries != self.entries:
            raise FailedPreconditionError.of("Table was already initialized with different data.")
        self.entries, self.is_initialized = entries, True

    def find(self, keys: Array, default: Array) -> Array:
        if not self.is_initialized:
            raise FailedPreconditionError.of("Table not initialized. Run tf.tables_initializer() first.")
        return Table.find(self, keys, default)

    def restore(self, keys: Array, values: Array) -> None:
        self.initialize(*self._pairs(keys, values))

    def insert(self, keys: Array, values: Array) -> None:
        raise UnimplementedError.of("Insert not supported by InitializableLookupTable implementations")

    def remove(self, keys: Array) -> None:
        raise UnimplementedError.of("Remove not supported by InitializableLookupTable implementations")


def _check_repeats_agree(keys: list[Any], values: list[Any]) -> None:
    firsts: dict[Any, Any] = {}
    for key, value in zip(keys, values):
        if firsts.setdefault(key, value) != value:
            key, first, value = (_shown(each) for each in (key, firsts[key], value))
            raise FailedPreconditionError.of(
                f"HashTable has different value for same key. Key {key} has {first} and trying to add value {value}"
            )


def _shown(item: Any) -> Any:
    return item.decode(errors="replace") if isinstance(item, bytes) else item


class DenseTable(Table):
    """Its keys may be vectors. It exports the buckets of TensorFlow's open addressing, since checkpoints hold those."""

    def __init__(self, *types: Any, markers: dict[str, Array], buckets: int, max_load: float) -> None:
        super().__init__(*types)
        empty = markers["empty_key"]
        if any(marker.shape != empty.shape for marker in markers.values()):
            raise invalid("Empty and deleted keys must have same shape")
        if empty.ndim > 1 or len(self.value_shape) > 1:
            raise invalid(f"Keys and values must be scalars or vectors, got {empty.shape} and {self.value_shape}")
        if buckets < 4 or buckets & buckets - 1:
            raise invalid(f"Number of buckets must be at least 4 and a power of 2, got: {buckets}")
        if not 0 < max_load < 1:
            raise invalid(f"max_load_factor must be between 0 and 1, got: {max_load}")
        self.key_shape, self._empty, self._buckets, self._max_load = empty.shape, empty, buckets, max_load
        self._markers = {self._hashable(marker)[0]: name for name, marker in markers.items()}
        if len(self._markers) < len(markers):
            raise invalid("Empty and deleted keys cannot be equal")
        self._growing = threading.Lock()

    def _hashable(self, keys: Array) -> list[Any]:
        return list(map(tuple, keys.reshape(-1, *self.key_shape).tolist())) if self.key_shape else keys.ravel().tolist()

    def _listed(self, keys: Array) -> tuple[list[Any], tuple[int, ...]]:
        rank = keys.ndim - len(self.key_shape)
        if keys.shape[rank:] != self.key_shape:
            raise invalid(f"Input key shape {Shape(keys.shape)} must end with the table's key shape {self.key_shape}")
        listed = self._hashable(keys)
        for marker, name in self._markers.items():
            if marker in listed:
                raise invalid(f"Using the {name} as a table key is not allowed")
        return listed, keys.shape[:rank]

    def insert(self, keys: Array, values: Array) -> None:
        with self._growing:
            most = len(self.entries) + keys.size // self._empty.size
            super().insert(keys, values)
            while most > self._buckets * self._max_load:
                self._buckets *= 2

    def restore(self, keys: Array, values: Array) -> None:
        pairs = zip(self._hashable(keys), values.reshape(len(keys), *self.value_shape).tolist(), strict=True)
        with self._growing:
            self.entries = {key: value for key, value in pairs if key not in self._markers}
            self._buckets = len(keys)

    def export(self) -> list[Array]:
        with self._growing:
            (keys, values), buckets = super().export(), self._buckets
        keys = keys.reshape(len(keys), self._empty.size)
        places: dict[int, None] = {}
        for place in (_bucket_hashes(keys) % buckets).tolist():
            for step in itertools.count(1):
                if place not in places:
                    break
                place = (place + step) % buckets
            places[place] = None
        all_keys = np.tile(self._empty, (buckets, 1))
        all_values = blank((buckets, *self.value_shape), values.dtype)
        all_keys[list(places)], all_values[list(places)] = keys, values
        return [all_keys, all_values.reshape(buckets, -1)]


def _bucket_hashes(keys: Array) -> Array:
    is_text = keys.dtype == object
    columns = [hashes.murmur_hashes(column.tolist()) if is_text else column.astype(np.uint64) for column in keys.T]
    return columns[0] if len(columns) == 1 else functools.reduce(hashes.chain_hashes, columns, 0)

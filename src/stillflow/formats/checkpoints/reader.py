"""Reads a V2 checkpoint: its index at once, and each tensor when it is asked for."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from stillflow.formats import messages
from stillflow.formats.atomic import PathLike
from stillflow.formats.checkpoints.files import data_path, index_path, is_v1_checkpoint
from stillflow.formats.checkpoints.slices import Slice
from stillflow.formats.checkpoints.values import decode_values
from stillflow.formats.table import decode_table
from stillflow.graph import dtypes
from stillflow.graph.errors import DataLossError, NotFoundError, NotInStillflowError, file_errors, invalid

_BUNDLE_VERSION = 1


class CheckpointReader:
    """Holds no file open, and is safe to share between threads."""

    def __init__(self, prefix: PathLike) -> None:
        self.prefix = os.fspath(prefix)
        self._index = index_path(self.prefix)
        if not os.path.exists(self._index):
            if is_v1_checkpoint(self.prefix):
                raise NotInStillflowError(f"single-file (V1) checkpoints such as {self.prefix}")
            raise NotFoundError.of(f"Failed to find any matching files for {self.prefix}: there is no {self._index}")
        with _reading(self._index):
            table = decode_table(Path(self._index).read_bytes())
            if b"" not in table:
                raise ValueError("it has no header")
            header = messages.BundleHeaderProto.FromString(table.pop(b""))
            self._entries = {key: messages.BundleEntryProto.FromString(value) for key, value in table.items()}
        if header.endianness != header.LITTLE:
            raise NotInStillflowError(f"big-endian checkpoints such as {self.prefix}")
        if header.version.min_consumer > _BUNDLE_VERSION or _BUNDLE_VERSION in header.version.bad_consumers:
            raise NotInStillflowError(f"version {header.version.producer} of the checkpoint format, in {self.prefix}")
        self._shards = header.num_shards

    def names(self) -> list[str]:
        """Sorted. A partitioned variable appears once."""
        return [key.decode(errors="surrogateescape") for key in self._entries if not key.startswith(b"\0")]

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._entries

    def shape(self, name: str) -> tuple[int, ...]:
        with _reading(self._index, name):
            return _shape(self._entry(name))

    def dtype(self, name: str) -> dtypes.DType:
        number = self._entry(name).dtype
        try:
            return dtypes.DType(number).base_dtype
        except TypeError:
            raise DataLossError.of(f"{self._index} gives {name!r} the unknown type {number}") from None

    def read(self, name: str, slice_spec: str = "") -> np.ndarray:
        """A new array with the tensor, or with the part of it that `slice_spec` names, as in "7 2 3,4:-"."""
        shape, dtype = self.shape(name), self.dtype(name)
        if not dtype.is_numpy_compatible:
            raise NotInStillflowError(f"reading {name!r}, of type {dtype.name}, from a checkpoint")
        wanted = Slice.parse(slice_spec) if slice_spec else Slice.whole(shape)
        if wanted.full_shape != shape:
            raise invalid(
                f"tensor_name = {name}; shape in shape_and_slice spec {list(wanted.full_shape)} "
                f"does not match the shape stored in checkpoint: {list(shape)}"
            )
        with _reading(self._index, name):
            parts = [(part, entry) for part, entry in self._parts(name) if part.overlap(wanted)]
            self._check_sizes(name, [entry for _, entry in parts])
            if len(parts) == 1 and parts[0][0].ranges == wanted.ranges:
                return self._load(name, parts[0][1])
            return self._assemble(name, wanted, parts)

    def _entry(self, name: str) -> Any:
        if name not in self:
            raise NotFoundError.of(f"Key {name} not found in checkpoint {self.prefix}")
        return self._entries[_key(name)]

    def _parts(self, name: str) -> Iterator[tuple[Slice, Any]]:
        whole = self._entry(name)
        if not whole.slices:
            yield Slice.whole(_shape(whole)), whole
        for proto in whole.slices:
            part = Slice.from_proto(_shape(whole), proto)
            entry = self._entries.get(part.key(_key(name)))
            if entry is None or entry.dtype != whole.dtype or _shape(entry) != part.shape:
                raise ValueError(f"it has no entry that fits the slice {list(part.extents)}")
            yield part, entry

    def _check_sizes(self, name: str, entries: list[Any]) -> None:
        """Checks that the data files hold as much as the entries claim, before anything is allocated."""
        dtype = self.dtype(name)
        claimed: Counter[int] = Counter()
        for entry in entries:
            count = math.prod(_shape(entry))
            fits = entry.size >= count if dtype is dtypes.string else entry.size == count * dtype.size
            if not fits or entry.offset < 0 or not 0 <= entry.shard_id < self._shards:
                raise ValueError("its entry has an impossible size or place")
            claimed[entry.shard_id] += entry.size
            path = data_path(self.prefix, entry.shard_id, self._shards)
            with _reading(path, name):
                size, needed = os.path.getsize(path), max(entry.offset + entry.size, claimed[entry.shard_id])
                if size < needed:
                    raise ValueError(f"it is cut short, with {size} bytes where {needed} are needed")

    def _load(self, name: str, entry: Any) -> np.ndarray:
        path, shape = data_path(self.prefix, entry.shard_id, self._shards), _shape(entry)
        raw = np.empty(entry.size, np.uint8)
        with _reading(path, name), open(path, "rb") as file:
            file.seek(entry.offset)
            if file.readinto(raw.data) != entry.size:
                raise ValueError("it is cut short")
            return decode_values(raw, self.dtype(name), math.prod(shape), entry.crc32c).reshape(shape)

    def _assemble(self, name: str, wanted: Slice, parts: list[tuple[Slice, Any]]) -> np.ndarray:
        shared = [(box, part, entry) for part, entry in parts if (box := part.overlap(wanted))]
        gap = invalid(f"The slices of {name!r} in {self.prefix} do not cover what was asked for exactly once")
        if sum(math.prod(box.shape) for box, _, _ in shared) != math.prod(wanted.shape):
            raise gap
        array, filled = np.empty(wanted.shape, self.dtype(name).numpy), np.zeros(wanted.shape, bool)
        for box, part, entry in shared:
            array[box.index_in(wanted)] = self._load(name, entry)[box.index_in(part)]
            filled[box.index_in(wanted)] = True
        if not filled.all():
            raise gap
        return array


def _key(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def _shape(entry: Any) -> tuple[int, ...]:
    shape = tuple(dim.size for dim in entry.shape.dim)
    if entry.shape.unknown_rank or any(size < 0 for size in shape):
        raise ValueError("its shape is not fully known")
    return shape


@contextmanager
def _reading(path: str, name: str | None = None) -> Iterator[None]:
    """Turns a fault found in a file into an OpError that names the file."""
    try:
        with file_errors(path):
            yield
    except (ValueError, DecodeError) as error:
        what = path if name is None else f"{name!r} from {path}"
        raise DataLossError.of(f"Unable to read {what}: {error}") from None

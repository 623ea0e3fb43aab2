"""Reads a V2 checkpoint: its index at once, and each tensor when it is asked for."""

from __future__ import annotations

import functools
import math
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from stillflow.formats import messages
from stillflow.formats.checkpoints.files import data_path, index_path
from stillflow.formats.checkpoints.slices import Slice
from stillflow.formats.checkpoints.stored import Part, check_version, reading, shape_of
from stillflow.formats.checkpoints.values import check_numbers, decode_strings
from stillflow.formats.table import decode_table
from stillflow.graph import dtypes
from stillflow.graph.errors import NotInStillflowError


@functools.lru_cache(maxsize=2)  # A graph may have a restore op for each variable.
def _parse_index(index: bytes) -> tuple[Any, dict[bytes, Any]]:
    table = decode_table(index)
    if b"" not in table:
        raise ValueError("it has no header")
    header = messages.BundleHeaderProto.FromString(table.pop(b""))
    return header, {key: messages.BundleEntryProto.FromString(value) for key, value in table.items()}


class Bundle:
    def __init__(self, prefix: str) -> None:
        self.prefix, self.path = prefix, index_path(prefix)
        with reading(self.path):
            header, self.entries = _parse_index(Path(self.path).read_bytes())
        if header.endianness != header.LITTLE:
            raise NotInStillflowError(f"big-endian checkpoints such as {self.prefix}")
        check_version(header.version, prefix)
        self.shards = header.num_shards

    def parts(self, name: str, key: bytes, dtype: dtypes.DType, wanted: Slice) -> list[Part]:
        found = [(part, entry) for part, entry in self._slices(key) if part.overlap(wanted)]
        self._check_sizes(name, dtype, [entry for _, entry in found])
        return [(part, functools.partial(self._load, name, dtype, entry)) for part, entry in found]

    def _slices(self, key: bytes) -> Iterator[tuple[Slice, Any]]:
        whole = self.entries[key]
        if not whole.slices:
            yield Slice.whole(shape_of(whole)), whole
        for proto in whole.slices:
            part = Slice.from_proto(shape_of(whole), proto)
            entry = self.entries.get(part.key(key))
            if entry is None or entry.dtype != whole.dtype or shape_of(entry) != part.shape:
                raise ValueError(f"it has no entry that fits the slice {list(part.extents)}")
            yield part, entry

    def _check_sizes(self, name: str, dtype: dtypes.DType, entries: list[Any]) -> None:
        """Checks that the data files hold as much as the entries claim, before anything is allocated."""
        claimed: Counter[int] = Counter()
        for entry in entries:
            count = math.prod(shape_of(entry))
            fits = entry.size >= count if dtype is dtypes.string else entry.size == count * dtype.size
            if not fits or entry.offset < 0 or not 0 <= entry.shard_id < self.shards:
                raise ValueError("its entry has an impossible size or place")
            claimed[entry.shard_id] += entry.size
            path = data_path(self.prefix, entry.shard_id, self.shards)
            with reading(path, name):
                size, needed = os.path.getsize(path), max(entry.offset + entry.size, claimed[entry.shard_id])
                if size < needed:
                    raise ValueError(f"it is cut short, with {size} bytes where {needed} are needed")

    def _load(self, name: str, dtype: dtypes.DType, entry: Any) -> np.ndarray:
        path, shape = data_path(self.prefix, entry.shard_id, self.shards), shape_of(entry)
        is_text = dtype is dtypes.string
        array = np.empty(entry.size, np.uint8) if is_text else np.empty(shape, dtype.numpy)
        raw = array.reshape(-1).view(np.uint8)
        with reading(path, name), open(path, "rb") as file:
            file.seek(entry.offset)
            if file.readinto(raw.data) != entry.size:
                raise ValueError("it is cut short")
            if is_text:
                return decode_strings(raw, math.prod(shape), entry.crc32c).reshape(shape)
            check_numbers(raw, entry.crc32c)
            return array

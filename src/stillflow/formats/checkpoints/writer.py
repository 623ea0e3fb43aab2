"""Writes a V2 checkpoint so that a crash or a full disk never costs the one that is there."""

from __future__ import annotations

import itertools
import os
import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any, BinaryIO

from stillflow.formats import atomic, messages
from stillflow.formats.checkpoints.files import DATA_SUFFIX, data_path, files_with_suffix, index_path
from stillflow.formats.checkpoints.stored import VERSION, Saved, checked
from stillflow.formats.checkpoints.values import write_values
from stillflow.formats.table import encode_table
from stillflow.formats.tensors import dtype_of, to_shape_proto
from stillflow.graph.errors import file_errors, invalid
from stillflow.graph.shapes import Shape


def write_checkpoint(prefix: atomic.PathLike, tensors: Iterable[Saved]) -> None:
    """Saves `(name, array)` pairs one at a time, making the folder if need be.

    A third item, unless empty, says which part of a larger tensor the array is, as in "7 2 3,4:-".
    """
    prefix = os.fspath(prefix)
    folder = os.path.dirname(prefix) or os.curdir
    with file_errors(prefix), ExitStack() as stack:
        os.makedirs(folder, exist_ok=True)
        stack.enter_context(atomic.folder_lock(folder))
        for left_by_a_crash in files_with_suffix(prefix, atomic.TEMPORARY_SUFFIX):
            atomic.discard(left_by_a_crash)
        old_data = files_with_suffix(prefix, DATA_SUFFIX)

        # Every byte is on the disk before the first rename, so a full disk changes nothing.
        data, index, spare_data, spare_index = (stack.enter_context(atomic.temporary_beside(prefix)) for _ in range(4))
        with atomic.synced_file(data) as file:
            entries = _write_data(file, tensors)
        _write_index(index, entries, shards=1)
        if os.path.exists(index_path(prefix)):
            # The old index must never meet new data. So the first commit uses a name that it cannot refer to.
            shards = next(count for count in itertools.count(2) if data_path(prefix, 0, count) not in old_data)
            _write_index(spare_index, entries, shards)
            _link_or_copy(data, spare_data)
            _commit(prefix, spare_data, spare_index, shards)
            old_data.append(data_path(prefix, 0, shards))
        _commit(prefix, data, index, shards=1)
        for path in old_data:
            if path != data_path(prefix, 0, 1):
                atomic.discard(path)


def _commit(prefix: str, data: str, index: str, shards: int) -> None:
    try:
        atomic.rename(data, data_path(prefix, 0, shards))
        atomic.rename(index, index_path(prefix))
    finally:
        # Only the disk knows whether an interrupt came before or after the index was renamed.
        if os.path.exists(index):
            atomic.discard(data_path(prefix, 0, shards))


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # FAT and many mounted drives have no hard links.
        with open(source, "rb") as original, atomic.synced_file(target) as copy:
            shutil.copyfileobj(original, copy)


def _write_index(path: str, entries: dict[bytes, Any], shards: int) -> None:
    header = messages.BundleHeaderProto(num_shards=shards, version={"producer": VERSION})
    with atomic.synced_file(path) as file:
        file.write(encode_table({key: entry.SerializeToString() for key, entry in {b"": header, **entries}.items()}))


def _write_data(file: BinaryIO, tensors: Iterable[Saved]) -> dict[bytes, Any]:
    """Returns the entries of the index."""
    entries: dict[bytes, Any] = {}
    for name, array, part in checked(tensors):
        key, dtype = name.encode(errors="surrogateescape"), dtype_of(array)
        if part.shape != part.full_shape:
            described = _entry(int(dtype), part.full_shape)
            whole = entries.setdefault(key, described)
            if whole is not described and not (whole.slices and _agree(whole, described)):
                raise invalid(f"A slice of {name!r} does not agree with what is saved under that name")
            whole.slices.append(part.to_proto())
            key = part.key(key)
        if key in entries:
            raise invalid(f"Adding duplicate key: {name!r}")
        entry = entries[key] = _entry(int(dtype), array.shape)
        entry.offset = file.tell()
        entry.crc32c = write_values(file, array, dtype)
        entry.size = file.tell() - entry.offset
    return entries


def _entry(dtype: int, shape: tuple[int, ...]) -> Any:
    return messages.BundleEntryProto(dtype=dtype, shape=to_shape_proto(Shape(shape)))


def _agree(a: Any, b: Any) -> bool:
    return a.dtype == b.dtype and a.shape == b.shape

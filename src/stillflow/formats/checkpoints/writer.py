"""Writes a V2 checkpoint so that a crash or a full disk never costs the one that is there."""

from __future__ import annotations

import copy
import itertools
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, BinaryIO

from stillflow.formats import atomic, messages
from stillflow.formats.checkpoints.bundle import Bundle
from stillflow.formats.checkpoints.files import DATA_SUFFIX, data_path, files_with_suffix, index_path
from stillflow.formats.checkpoints.stored import VERSION, Checked, Saved, checked
from stillflow.formats.checkpoints.values import write_values
from stillflow.formats.table import encode_table
from stillflow.formats.tensors import dtype_of, to_shape_proto
from stillflow.graph.errors import file_errors, invalid
from stillflow.graph.shapes import Shape

_LARGE = 16 << 20


def write_checkpoint(prefix: atomic.PathLike, tensors: Iterable[Saved]) -> None:
    """Saves `(name, array)` pairs one at a time, making the folder if need be.

    A third item, unless empty, says which part of a larger tensor the array is, as in "7 2 3,4:-".
    """
    with _replacing(os.fspath(prefix)) as temporary:
        data = temporary()
        with atomic.synced_file(data) as file, ExitStack() as stack:
            entries = _write_data(file, _syncing_once_large(checked(tensors), file, stack))
        _install(os.fspath(prefix), [data], entries, temporary)


def merge_checkpoints(sources: Iterable[str], prefix: str, delete_folders: bool) -> None:
    """Makes the sources the shards of one checkpoint, by moving their data files."""
    bundles, data = list(map(Bundle, sources)), []  # type: ignore[var-annotated]
    entries: dict[bytes, Any] = {}
    for bundle in bundles:
        for key, stored in bundle.entries.items():
            entry = copy.deepcopy(stored)
            entry.shard_id += 0 if entry.slices else len(data)
            if (whole := entries.setdefault(key, entry)) is not entry:
                if not (whole.slices and entry.slices and _agree(whole, entry)):
                    raise invalid(
                        f"Duplicate tensor keyed by {key!r} encountered, when merging prefix: {bundle.prefix}"
                    )
                whole.slices.extend(entry.slices)
        for shard in range(bundle.shards):
            data.append(data_path(bundle.prefix, shard, bundle.shards))
            with file_errors(data[-1]):
                os.stat(data[-1])
    with _replacing(prefix) as temporary:
        _install(prefix, data, entries, temporary)
    for bundle in bundles:
        if bundle.prefix != prefix:
            atomic.discard(bundle.path)
        if delete_folders:
            with suppress(OSError):  # It may hold other files.
                os.rmdir(os.path.dirname(bundle.prefix))


@contextmanager
def _replacing(prefix: str) -> Iterator[Callable[[], str]]:
    """Takes the folder's lock, and gives a source of temporary names."""
    folder = os.path.dirname(prefix) or os.curdir
    with file_errors(prefix), ExitStack() as stack:
        os.makedirs(folder, exist_ok=True)
        stack.enter_context(atomic.folder_lock(folder))
        for left_by_a_crash in files_with_suffix(prefix, atomic.TEMPORARY_SUFFIX):
            atomic.discard(left_by_a_crash)
        yield lambda: stack.enter_context(atomic.temporary_beside(prefix))


def _install(prefix: str, data: list[str], entries: dict[bytes, Any], temporary: Callable[[], str]) -> None:
    """Every byte is on the disk before the first rename, so a full disk changes nothing."""
    old_data, index = files_with_suffix(prefix, DATA_SUFFIX), temporary()
    _write_index(index, entries, len(data))
    if os.path.exists(index_path(prefix)):
        # The old index must never meet new data. So the first commit uses names that it cannot refer to.
        used = {path[-5:] for path in old_data}
        shards = next(count for count in itertools.count(len(data) + 1) if f"{count:05}" not in used)
        spare_data, spare_index = [temporary() for _ in data], temporary()
        _write_index(spare_index, entries, shards)
        for source, spare in zip(data, spare_data):
            _link_or_copy(source, spare)
        old_data += _commit(prefix, spare_data, spare_index, shards)
    for path in set(old_data) - set(_commit(prefix, data, index, len(data))):
        atomic.discard(path)


def _commit(prefix: str, data: list[str], index: str, shards: int) -> list[str]:
    targets = [data_path(prefix, shard, shards) for shard in range(len(data))]
    try:
        for source, target in zip(data, targets):
            atomic.rename(source, target)
        atomic.rename(index, index_path(prefix))
    finally:
        # Only the disk knows whether an interrupt came before or after the index was renamed.
        if os.path.exists(index):
            for target in targets:
                atomic.discard(target)
    return targets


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


def _syncing_once_large(tensors: Iterable[Checked], file: BinaryIO, stack: ExitStack) -> Iterator[Checked]:
    is_large = False
    for tensor in tensors:
        if not is_large and (is_large := file.tell() + tensor[1].nbytes > _LARGE):
            stack.enter_context(atomic.syncing_meanwhile(file))
        yield tensor


def _write_data(file: BinaryIO, tensors: Iterable[Checked]) -> dict[bytes, Any]:
    """Returns the entries of the index."""
    entries: dict[bytes, Any] = {}
    for name, array, part in tensors:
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

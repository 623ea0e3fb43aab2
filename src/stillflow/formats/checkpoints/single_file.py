"""V1 checkpoints: one table, whose empty key lists the tensors and whose other keys hold their slices."""

from __future__ import annotations

import functools
import math
import os
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, BinaryIO

import numpy as np

from stillflow.formats import atomic, messages
from stillflow.formats.checkpoints.files import remove_checkpoint
from stillflow.formats.checkpoints.slices import Slice
from stillflow.formats.checkpoints.stored import VERSION, Part, Saved, check_version, checked, reading, shape_of
from stillflow.formats.table import Handle, encode_table, read_block, read_blocks
from stillflow.formats.tensors import dtype_of, list_values, listed_values, to_shape_proto
from stillflow.graph.dtypes import DType
from stillflow.graph.errors import file_errors, invalid
from stillflow.graph.shapes import Shape

_LARGEST_MESSAGE = 2**31 - 2**16  # protobuf's limit, with room for the name


def open_single_files(pattern: str, paths: list[str]) -> SingleFiles:
    with file_errors(pattern):
        stamps = [(each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in map(os.stat, paths)]
    return _scanned(pattern, tuple(paths), tuple(stamps))


@functools.lru_cache(maxsize=2)  # A graph may have a restore op for each variable.
def _scanned(pattern: str, paths: tuple[str, ...], stamps: Hashable) -> SingleFiles:
    return SingleFiles(pattern, paths)


class SingleFiles:
    """The shards of a checkpoint. They are read through once, to learn in which block each slice lies."""

    def __init__(self, pattern: str, paths: Iterable[str]) -> None:
        self.path = pattern
        self.entries: dict[bytes, Any] = {}  # as in a V2 index, with the type and the shape alone
        self._slices: defaultdict[bytes, list[tuple[Slice, str, Handle]]] = defaultdict(list)
        for path in paths:
            with reading(path), open(path, "rb") as file:
                self._add(path, file)
        self.entries = dict(sorted(self.entries.items()))

    def _add(self, path: str, file: BinaryIO) -> None:
        places = {key: (handle, len(value)) for handle, block in read_blocks(file) for key, value in block.items()}
        if b"" not in places:
            raise ValueError("it has no list of tensors")
        listing = messages.SavedTensorSlices.FromString(read_block(file, places[b""][0])[b""]).meta
        check_version(listing.versions, path)
        for tensor in listing.tensor:
            key, entry = tensor.name.encode(), messages.BundleEntryProto(dtype=tensor.type, shape=tensor.shape)
            if self.entries.setdefault(key, entry) != entry:
                raise ValueError(f"it gives {tensor.name!r} a second type or shape")
            shape = shape_of(entry)
            for proto in tensor.slice:
                part = Slice.from_proto(shape, proto)
                # Taking it out refuses a slice that is listed twice, which would count its bytes twice.
                handle, size = places.pop(part.key(key), (None, 0))
                if handle is None:
                    raise ValueError(f"it lacks the slice {list(part.extents)} of {tensor.name!r}")
                if size < math.prod(part.shape):  # A value takes a byte at least.
                    raise ValueError(f"it has too few bytes for {tensor.name!r}, of shape {list(shape)}")
                self._slices[key].append((part, path, handle))

    def parts(self, name: str, key: bytes, dtype: DType, wanted: Slice) -> list[Part]:
        return [
            (part, functools.partial(_load, path, handle, key, dtype, part))
            for part, path, handle in self._slices.get(key, ())
            if part.overlap(wanted)
        ]


def _load(path: str, handle: Handle, key: bytes, dtype: DType, part: Slice) -> np.ndarray:
    with open(path, "rb") as file:
        stored = read_block(file, handle).get(part.key(key), b"")
    values = listed_values(messages.SavedTensorSlices.FromString(stored).data.data, dtype)
    if len(values) != math.prod(part.shape):
        raise ValueError(f"it has {len(values)} values for a slice of shape {list(part.shape)}")
    return values.reshape(part.shape)


def write_single_file(path: atomic.PathLike, tensors: Iterable[Saved]) -> None:
    """Takes what `write_checkpoint` takes."""
    listed: dict[str, Any] = {}
    table: dict[bytes, bytes] = {}
    for name, array, part in checked(tensors):
        described = {"name": name, "shape": to_shape_proto(Shape(part.full_shape)), "type": int(dtype_of(array))}
        tensor = listed.setdefault(name, messages.SavedSliceMeta(**described))
        key = part.key(name.encode())
        if key in table or (tensor.shape, tensor.type) != (described["shape"], described["type"]):
            raise invalid(f"{name!r} is saved twice, or in slices that do not agree")
        if array.nbytes > _LARGEST_MESSAGE:
            raise invalid(
                f"Tensor slice is too large to serialize: {name!r} does not fit a V1 checkpoint. "
                "Use write_version=tf.train.SaverDef.V2."
            )
        tensor.slice.append(part.to_proto())
        message = messages.SavedTensorSlices(data={"name": name, "slice": part.to_proto(), "data": {}})
        list_values(message.data.data, array)
        table[key] = message.SerializeToString()
    listing = {"tensor": listed.values(), "versions": {"producer": VERSION}}
    table[b""] = messages.SavedTensorSlices(meta=listing).SerializeToString()
    with file_errors(path):
        os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
    atomic.write_atomically(path, encode_table(table))
    remove_checkpoint(path)  # Readers would prefer an older V2 checkpoint of this name.

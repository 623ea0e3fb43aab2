"""The sorted table of keys and values in checkpoints. docs/formats.md gives the layout."""

from __future__ import annotations

import io
import os
import struct
from collections.abc import Iterator, Mapping
from typing import BinaryIO

import cramjam

from stillflow.formats import varints
from stillflow.formats.checksums import checksum
from stillflow.graph.errors import NotInStillflowError

Handle = tuple[int, int]  # a block's offset and size

MAGIC = bytes.fromhex("57fb808b247547db")
_HANDLES_SIZE = 40
_FOOTER_SIZE = _HANDLES_SIZE + len(MAGIC)
_TRAILER_SIZE = 5
_UNCOMPRESSED, _SNAPPY = b"\0", b"\1"
_MOST_SNAPPY_EXPANSION = 22  # Its longest copy makes 64 bytes out of 3.
_BLOCK_SIZE = 256 * 1024
_RESTART_INTERVAL = 16
_MOST_KEY_BYTES_PER_BYTE = 4 * _RESTART_INTERVAL


class _Block:
    """Entries whose keys leave out what they share with the key before, except at each restart."""

    def __init__(self, restart_interval: int) -> None:
        self._restart_interval = restart_interval
        self._entries = bytearray()
        self._restarts = [0]
        self._count = 0
        self._last_key = b""

    def add(self, key: bytes, value: bytes) -> None:
        if self._count and self._count % self._restart_interval == 0:
            self._restarts.append(len(self._entries))
            self._last_key = b""
        shared = len(os.path.commonprefix([self._last_key, key]))
        self._entries += varints.encode(shared, len(key) - shared, len(value)) + key[shared:] + value
        self._last_key = key
        self._count += 1

    @property
    def size(self) -> int:
        return len(self._entries) + 4 * len(self._restarts) + 4

    def append_to(self, table: bytearray) -> bytes:
        """Returns the block's handle: its offset and size."""
        handle = varints.encode(len(table), self.size)
        restarts = struct.pack(f"<{len(self._restarts) + 1}I", *self._restarts, len(self._restarts))
        contents = bytes(self._entries) + restarts + _UNCOMPRESSED
        table += contents + checksum(contents)
        return handle


def encode_table(entries: Mapping[bytes, bytes]) -> bytes:
    table = bytearray()
    block, index = _Block(_RESTART_INTERVAL), _Block(1)
    keys = sorted(entries)
    for key, following in zip(keys, [*keys[1:], None]):
        block.add(key, entries[key])
        if following is None or block.size >= _BLOCK_SIZE:
            index.add(_separator(key, following), block.append_to(table))
            block = _Block(_RESTART_INTERVAL)
    handles = _Block(1).append_to(table) + index.append_to(table)
    return bytes(table) + _footer(handles)


def _separator(key: bytes, following: bytes | None) -> bytes:
    """A short key that is at least `key` and below `following`."""
    if following is None:
        position, limit = len(key) - len(key.lstrip(b"\xff")), 256
    else:
        position = len(os.path.commonprefix([key, following]))
        limit = following[position]
    if position < len(key) and key[position] + 1 < limit:
        return key[:position] + bytes([key[position] + 1])
    return key


def _footer(handles: bytes) -> bytes:
    return handles.ljust(_HANDLES_SIZE, b"\0") + MAGIC


def decode_table(table: bytes) -> dict[bytes, bytes]:
    """Checks every byte, and raises ValueError with the fault."""
    return {key: value for _, entries in read_blocks(io.BytesIO(table)) for key, value in entries.items()}


def read_blocks(file: BinaryIO) -> Iterator[tuple[Handle, dict[bytes, bytes]]]:
    """Each block's entries, with the handle by which `read_block` finds them again."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - _FOOTER_SIZE))
    footer = file.read(_FOOTER_SIZE)
    if len(footer) < _FOOTER_SIZE or not footer.endswith(MAGIC):
        raise ValueError("it does not end as a checkpoint index does, so it is cut short or another kind of file")
    handles, _ = varints.decode_many(footer, 4)
    if footer != _footer(varints.encode(*handles)):
        raise ValueError("its footer is damaged")
    _checked_block(file, *handles[:2])
    end = 0
    for _, handle in _entries(_checked_block(file, *handles[2:])):
        (offset, size), _ = varints.decode_many(handle, 2)
        if offset < end:
            raise ValueError("its blocks overlap")
        end = offset + size + _TRAILER_SIZE
        yield (offset, size), read_block(file, (offset, size))


def read_block(file: BinaryIO, handle: Handle) -> dict[bytes, bytes]:
    return dict(_entries(_checked_block(file, *handle)))


def _checked_block(file: BinaryIO, offset: int, size: int) -> bytes:
    if offset + size + _TRAILER_SIZE > file.seek(0, os.SEEK_END) - _FOOTER_SIZE:
        raise ValueError("a block lies past its end")
    file.seek(offset)
    block, compression = file.read(size), file.read(1)
    if checksum(block, compression) != file.read(4):
        raise ValueError("block checksum mismatch")
    if compression not in (_UNCOMPRESSED, _SNAPPY):
        raise NotInStillflowError(f"checkpoint blocks with the compression number {compression[0]}")
    return block if compression == _UNCOMPRESSED else _unsnappy(block)


def _unsnappy(block: bytes) -> bytes:
    (size,), _ = varints.decode_many(block, 1)
    if size > _MOST_SNAPPY_EXPANSION * len(block):
        raise ValueError(f"a compressed block of {len(block)} bytes claims to hold {size}")
    try:
        return bytes(cramjam.snappy.decompress_raw(block))
    except cramjam.DecompressionError as error:
        raise ValueError(f"a compressed block is damaged: {error}") from None


def _entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    end = len(block) - 4 - 4 * int.from_bytes(block[-4:], "little")
    if end < 0:
        raise ValueError("a block is too short for its restart points")
    key, position, key_budget = b"", 0, _MOST_KEY_BYTES_PER_BYTE * len(block)
    while position < end:
        (shared, fresh, value_size), key_start = varints.decode_many(block, 3, position)
        value_start = key_start + fresh
        position = value_start + value_size
        key_budget -= shared + fresh
        if shared > len(key) or position > end:
            raise ValueError("an entry does not fit its block")
        if key_budget < 0:
            raise ValueError(f"a block's keys expand to more than {_MOST_KEY_BYTES_PER_BYTE} times its size")
        key = key[:shared] + block[key_start:value_start]
        yield key, block[value_start:position]

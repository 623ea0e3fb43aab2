"""TFRecord files: byte strings, each framed by its length and two checksums."""

from __future__ import annotations

import functools
import os
import struct
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing
from typing import Self

import google_crc32c

from stillflow.formats.atomic import PathLike
from stillflow.formats.checksums import checksum, mask
from stillflow.formats.compression import compression_of, read_chunks, window_bits
from stillflow.formats.downloads import mistaken_download
from stillflow.graph.errors import DataLossError, FailedPreconditionError, file_errors

_HEADER_SIZE = 12
_CHECKSUM = struct.Struct("<I")
FRAME_SIZE = _HEADER_SIZE + _CHECKSUM.size
LARGEST_COMPRESSED_RECORD = 1 << 30


class RecordWriter:
    """Safe to share between threads. `settings` are those of `zlib.compressobj`."""

    def __init__(self, path: PathLike, compression: str = "", *, overwrite: bool = True, **settings: int) -> None:
        self.path = os.fspath(path)
        self._lock = threading.Lock()
        self._stream = None
        if compression:
            bits = window_bits(compression, settings.pop("wbits", zlib.MAX_WBITS))
            self._stream = zlib.compressobj(wbits=bits, **settings)  # type: ignore[arg-type]
        with file_errors(self.path):
            self._file = open(self.path, "wb" if overwrite else "xb")  # noqa: SIM115

    def write(self, record: bytes) -> None:
        length = len(record).to_bytes(8, "little")
        framed = b"".join([length, checksum(length), record, checksum(record)])
        with self._lock, file_errors(self.path):
            if self._file.closed:
                raise FailedPreconditionError.of(f"Writer is closed: {self.path}")
            self._file.write(self._stream.compress(framed) if self._stream else framed)

    def flush(self) -> None:
        self._push(zlib.Z_SYNC_FLUSH)

    def close(self) -> None:
        self._push(zlib.Z_FINISH)

    def _push(self, mode: int) -> None:
        with self._lock, file_errors(self.path):
            if self._file.closed:
                return
            try:
                if self._stream:
                    self._file.write(self._stream.flush(mode))
                self._file.flush()
            finally:
                if mode == zlib.Z_FINISH:
                    self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def read_records(path: PathLike, compression: str = "", offset: int = 0) -> Iterator[bytes]:
    """Gives every record before a cut or a damaged byte, and then raises DataLossError.

    `compression` is "", "GZIP" or "ZLIB", and `offset` is for plain files. The file is opened when the first
    record is asked for.
    """
    crc, stored_checksum = google_crc32c.value, _CHECKSUM.unpack_from
    with closing(read_chunks(path, compression, offset)) as chunks:  # type: ignore[type-var]
        data, needed = b"", _HEADER_SIZE
        while len(data := _filled(data, needed, chunks)) >= needed:
            start, size = 0, len(data)
            while (body := start + _HEADER_SIZE) <= size:
                length = _checked_length(data[start:body])
                if length is None:
                    raise _fault("corrupted", offset + start, path, compression)
                if (needed := length + FRAME_SIZE) > size - start:
                    break
                record = data[body : body + length]
                if mask(crc(record)) != stored_checksum(data, body + length)[0]:
                    raise _fault("corrupted", offset + start, path, compression)
                yield record
                start += needed
            else:
                needed = _HEADER_SIZE
            data, offset = data[start:], offset + start
            if compression and needed > LARGEST_COMPRESSED_RECORD + FRAME_SIZE:
                raise DataLossError.of(f"The record at {offset} in {path} would expand past the limit of 1 GiB")
        if data:
            raise _fault("truncated", offset, path, compression)


@functools.lru_cache(maxsize=1024)  # A file's records mostly share a few lengths.
def _checked_length(header: bytes) -> int | None:
    return int.from_bytes(header[:8], "little") if checksum(header[:8]) == header[8:] else None


def _filled(data: bytes, needed: int, chunks: Iterator[bytes]) -> bytes:
    """Grows by what the file really holds, since `needed` is untrusted."""
    pieces, size = [data], len(data)
    while size < needed and (chunk := next(chunks, None)) is not None:
        pieces.append(chunk)
        size += len(chunk)
    return b"".join(pieces)


def stored_compression(path: PathLike) -> str | None:
    """How a record file is compressed, judged by its start. None if it does not start as one."""
    with file_errors(path), open(path, "rb") as file:
        header = file.read(_HEADER_SIZE)
    return "" if _checked_length(header) is not None else compression_of(header) or None


def _fault(kind: str, offset: int, path: PathLike, compression: str) -> DataLossError:
    cause = None
    if not offset and not compression and os.path.isfile(path):
        found = stored_compression(path)
        cause = f"it seems to be compressed. Read it with the type {found!r}" if found else mistaken_download(path)
    return DataLossError.of(f"{kind} record at {offset} in {path}" + (f": {cause}" if cause else ""))

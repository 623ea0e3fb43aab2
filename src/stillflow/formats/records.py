"""TFRecord files: byte strings, each framed by its length and two checksums."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from typing import BinaryIO, Self

from stillflow.formats.atomic import PathLike
from stillflow.formats.checksums import checksum
from stillflow.graph.errors import DataLossError, FailedPreconditionError, file_errors

_HEADER_SIZE = 12
_CHECKSUM_SIZE = 4
_LARGEST_READ = 1 << 20


class RecordWriter:
    """Safe to share between threads."""

    def __init__(self, path: PathLike, *, overwrite: bool = True) -> None:
        self.path = os.fspath(path)
        self._lock = threading.Lock()
        with file_errors(self.path):
            self._file = open(self.path, "wb" if overwrite else "xb")  # noqa: SIM115

    def write(self, record: bytes) -> None:
        length = len(record).to_bytes(8, "little")
        with self._lock, file_errors(self.path):
            if self._file.closed:
                raise FailedPreconditionError.of(f"The writer of {self.path} is closed")
            self._file.write(b"".join([length, checksum(length), record, checksum(record)]))

    def flush(self) -> None:
        with self._lock, file_errors(self.path):
            if not self._file.closed:
                self._file.flush()

    def close(self) -> None:
        with self._lock, file_errors(self.path):
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def read_records(path: PathLike) -> Iterator[bytes]:
    """Gives every record before a cut or a damaged byte, and then raises DataLossError."""
    with file_errors(path), open(path, "rb") as file:
        offset = 0
        while header := file.read(_HEADER_SIZE):
            if len(header) < _HEADER_SIZE:
                raise _fault("truncated", offset, path)
            if checksum(header[:8]) != header[8:]:
                raise _fault("corrupted", offset, path)
            record = _read_up_to(file, int.from_bytes(header[:8], "little"))
            stored = file.read(_CHECKSUM_SIZE)
            if len(stored) < _CHECKSUM_SIZE:
                raise _fault("truncated", offset, path)
            if checksum(record) != stored:
                raise _fault("corrupted", offset, path)
            yield record
            offset += _HEADER_SIZE + len(record) + _CHECKSUM_SIZE


def _read_up_to(file: BinaryIO, size: int) -> bytes:
    """Reads in pieces, since one `read` would allocate all of an untrusted size."""
    pieces = []
    while size and (piece := file.read(min(size, _LARGEST_READ))):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def _fault(kind: str, offset: int, path: PathLike) -> DataLossError:
    return DataLossError.of(f"{kind} record at {offset} in {path}")

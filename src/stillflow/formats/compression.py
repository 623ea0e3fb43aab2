"""Files that are plain, or one GZIP or ZLIB stream."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from typing import BinaryIO

from stillflow.formats.atomic import PathLike
from stillflow.formats.downloads import mistaken_download
from stillflow.graph.errors import DataLossError, file_errors, invalid

CHUNK_SIZE = 1 << 18
_WINDOW_OFFSETS = {"ZLIB": 0, "GZIP": 16}  # zlib picks the container by the number of window bits.


def window_bits(compression: str, bits: int = zlib.MAX_WBITS) -> int:
    if compression not in _WINDOW_OFFSETS:
        raise invalid(f"Unsupported compression_type: {compression!r}. It must be '', 'ZLIB' or 'GZIP'.")
    return bits + _WINDOW_OFFSETS[compression]


def compression_of(start: bytes) -> str:
    """What a file that starts so seems to be compressed with."""
    if start.startswith(b"\x1f\x8b\x08"):
        return "GZIP"
    is_zlib = len(start) > 1 and start[0] & 0x8F == 8 and int.from_bytes(start[:2], "big") % 31 == 0
    return "ZLIB" if is_zlib else ""


def read_chunks(path: PathLike, compression: str = "", offset: int = 0) -> Iterator[bytes]:
    """The contents, at most `CHUNK_SIZE` bytes at a time. A stream that is cut short just ends."""
    with file_errors(path), open(path, "rb", buffering=0) as file:
        if offset:  # A pipe cannot seek.
            file.seek(offset)
        if not compression:
            while chunk := file.read(CHUNK_SIZE):
                yield chunk
            return
        try:
            yield from _inflated(file, window_bits(compression))
        except zlib.error as error:
            cause = mistaken_download(path) or f"it is damaged, or not compressed with {compression} ({error})"
            raise DataLossError.of(f"Unable to read {path}: {cause}") from None


def _inflated(file: BinaryIO, bits: int) -> Iterator[bytes]:
    stream, pending = zlib.decompressobj(bits), b""
    # zlib drops the output of a call that meets damage, so small inputs keep what lies before it.
    while pending := pending or file.read(CHUNK_SIZE // 16):
        if stream.eof:  # `cat a.gz b.gz` is a valid file.
            stream = zlib.decompressobj(bits)
        yield stream.decompress(pending, CHUNK_SIZE)
        pending = stream.unused_data if stream.eof else stream.unconsumed_tail
    yield stream.flush()

"""Records of files that have no framing: lines of text, and runs of a fixed length."""

from __future__ import annotations

from collections.abc import Iterator

from stillflow.formats.atomic import PathLike
from stillflow.formats.compression import read_chunks
from stillflow.graph.errors import invalid


def read_lines(path: PathLike, compression: str = "") -> Iterator[bytes]:
    """Each line without its LF or CRLF. A byte order mark stays, as it does in TensorFlow."""
    unfinished: list[bytes] = []
    for chunk in read_chunks(path, compression):
        unfinished.append(chunk)
        if b"\n" in chunk:
            *lines, rest = b"".join(unfinished).replace(b"\r\n", b"\n").split(b"\n")
            unfinished = [rest]
            yield from lines
    if last := b"".join(unfinished).removesuffix(b"\r"):
        yield last


def read_fixed_length(
    path: PathLike, size: int, header: int = 0, footer: int = 0, hop: int = 0, compression: str = ""
) -> Iterator[bytes]:
    """Records start `hop` bytes apart, or else end to end. Bytes too few for a last record are passed over."""
    if size < 1 or min(header, footer, hop) < 0:
        raise invalid(
            f"record_bytes must be > 0, and header_bytes, footer_bytes and hop_bytes >= 0: {size, header, footer, hop}"
        )
    pieces: list[bytes] = []
    held, start = 0, header  # The next record starts at `start` in the pieces, which may lie past their end.
    for chunk in read_chunks(path, compression):
        pieces.append(chunk)
        held += len(chunk)
        if start < held < start + size + footer:
            continue
        data, starts = b"".join(pieces), range(start, held - size - footer + 1, hop or size)
        for first in starts:
            yield data[first : first + size]
        start += len(starts) * starts.step
        pieces = [data[start:]]
        held, start = len(pieces[0]), max(start - held, 0)

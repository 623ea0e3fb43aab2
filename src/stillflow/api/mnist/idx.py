"""IDX files of images and labels, gzipped or not."""

import gzip
import math
import os
import struct
import zlib
from contextlib import ExitStack
from typing import Any

import numpy as np

_BYTES_MAGIC = 0x800  # plus the rank
_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK = 1 << 20


def extract_images(f: Any) -> np.ndarray:
    """Bytes of shape [count, rows, columns, 1], from a path or a binary file."""
    return _extract(f, "image", rank=3)[..., np.newaxis]


def extract_labels(f: Any, one_hot: bool = False, num_classes: int = 10) -> np.ndarray:
    labels = _extract(f, "label", rank=1)
    return dense_to_one_hot(labels, num_classes) if one_hot else labels


def dense_to_one_hot(labels_dense: np.ndarray, num_classes: int = 10) -> np.ndarray:
    labels = np.ravel(labels_dense)
    if labels.size and not 0 <= labels.min() <= labels.max() < num_classes:
        raise ValueError(f"Labels from {labels.min()} to {labels.max()} do not fit {num_classes} classes")
    rows = np.zeros((labels.size, num_classes))
    rows[np.arange(labels.size), labels] = 1
    return rows


def _extract(source: Any, kind: str, rank: int) -> np.ndarray:
    with ExitStack() as stack:
        file = stack.enter_context(open(source, "rb")) if isinstance(source, str | bytes | os.PathLike) else source
        name = getattr(file, "name", file)
        print("Extracting", name)
        # Browsers unpack a download and keep its name, so only the contents tell.
        start = file.tell()
        is_gzipped = file.read(2) == _GZIP_MAGIC
        file.seek(start)
        try:
            return _parse(gzip.GzipFile(fileobj=file, mode="rb") if is_gzipped else file, kind, rank, name)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"The MNIST {kind} file {name} is damaged: {error}. Delete or replace it.") from None


def _parse(file: Any, kind: str, rank: int, name: Any) -> np.ndarray:
    header = _read_exactly(file, 4 + 4 * rank)
    magic, *shape = struct.unpack(f">{1 + rank}I", header)
    if magic != _BYTES_MAGIC + rank:
        raise ValueError(f"Invalid magic number {magic} in MNIST {kind} file: {name}. It starts with {bytes(header)!r}")
    values = _read_exactly(file, math.prod(shape))
    file.read(1)  # Reaching the end makes gzip compare its checksum.
    return np.frombuffer(values, np.uint8).reshape(shape)


def _read_exactly(file: Any, size: int) -> bytearray:
    """In pieces, so that a header cannot claim more memory than its file fills."""
    data = bytearray()
    while piece := file.read(min(size - len(data), _CHUNK)):
        data += piece
    if len(data) < size:
        raise EOFError(f"it is cut short by {size - len(data)} bytes or more")
    return data

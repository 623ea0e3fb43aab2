"""One tensor's bytes in a checkpoint's data file."""

from __future__ import annotations

from typing import BinaryIO

import numpy as np

from stillflow.formats import varints
from stillflow.formats.checksums import checksum, masked_crc
from stillflow.formats.tensors import encode_strings, split_strings
from stillflow.graph import dtypes

_MISMATCH = "Checksum does not match"


def write_values(file: BinaryIO, array: np.ndarray, dtype: dtypes.DType) -> int:
    """Returns the checksum for the index."""
    if dtype is not dtypes.string:
        raw = np.ascontiguousarray(array, dtype.numpy).reshape(-1).view(np.uint8)
        file.write(raw.data)
        return masked_crc(raw)
    strings = encode_strings(array)
    lengths = [len(string) for string in strings]
    fixed = _fixed_width(lengths)
    file.write(varints.encode(*lengths) + checksum(fixed))
    file.writelines(strings)
    return masked_crc(fixed, checksum(fixed), *strings)


def check_numbers(raw: np.ndarray, crc: int) -> None:
    if masked_crc(raw) != crc:
        raise ValueError(_MISMATCH)


def decode_strings(raw: np.ndarray, count: int, crc: int) -> np.ndarray:
    """A flat array. Raises ValueError if the bytes are damaged."""
    data = raw.tobytes()
    lengths, end = varints.decode_many(data, count)
    strings = split_strings(data, end + 4, lengths)
    if masked_crc(_fixed_width(lengths), raw[end:]) != crc:
        raise ValueError(_MISMATCH)
    return strings


def _fixed_width(lengths: list[int]) -> bytes:
    """Lengths are stored as varints, but checksummed in this form."""
    return b"".join(length.to_bytes(8 if length >> 32 else 4, "little") for length in lengths)

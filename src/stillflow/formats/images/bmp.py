"""Uncompressed BMP, as the bytes that it stores: TensorFlow keeps a fourth channel and applies no palette."""

import struct

import numpy as np

from stillflow.formats.images import check_size
from stillflow.graph.errors import invalid

_HEADER = struct.Struct("<10xI4xii2xHI")
_UNCOMPRESSED = (0, 3)


def decode(data: bytes, channels: int = 0) -> np.ndarray:
    if len(data) < _HEADER.size:
        raise invalid(f"Incomplete bmp content: the header needs {_HEADER.size} bytes, and there are {len(data)}")
    start, width, height, bits, compression = _HEADER.unpack_from(data)
    if bits not in (8, 24, 32) or compression not in _UNCOMPRESSED:
        raise invalid(f"A BMP must have 8, 24 or 32 bits a pixel, uncompressed; this has {bits}, method {compression}")
    depth = bits // 8
    if channels not in (0, depth):
        raise invalid(f"channels attribute {channels} does not match bits per pixel from file {depth}")
    check_size("BMP", abs(height), width, depth)
    stride = (width * depth + 3) // 4 * 4
    needed = start + (abs(height) - 1) * stride + width * depth
    if len(data) < needed:
        raise invalid(f"Incomplete bmp content, requires at least {needed} bytes, got {len(data)} bytes")
    stored = np.ndarray((abs(height), width, depth), np.uint8, data, start, (stride, depth, 1))
    return stored[:: -1 if height > 0 else 1].take([2, 1, 0, 3][:depth] if depth > 1 else [0], 2)

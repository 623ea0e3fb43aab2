"""The masked CRC-32C that guards checkpoints and records."""

from __future__ import annotations

import google_crc32c
import numpy as np


def masked_crc(*pieces: bytes | np.ndarray) -> int:
    """The checksum of the pieces end to end. An array must be flat, of uint8."""
    crc = 0
    for piece in pieces:
        crc = google_crc32c.extend(crc, piece)
    return mask(crc)


def mask(crc: int) -> int:
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def checksum(*pieces: bytes | np.ndarray) -> bytes:
    """`masked_crc` as files store it."""
    return masked_crc(*pieces).to_bytes(4, "little")

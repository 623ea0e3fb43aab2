"""Unsigned base-128 integers, which TensorFlow's files also use outside protobuf messages."""

from __future__ import annotations

_LONGEST = 10  # bytes, for 64 bits


def encode(*numbers: int) -> bytes:
    encoded = bytearray()
    for number in numbers:
        while number >= 0x80:
            encoded.append(number & 0x7F | 0x80)
            number >>= 7
        encoded.append(number)
    return bytes(encoded)


def decode_many(data: bytes, count: int, position: int = 0) -> tuple[list[int], int]:
    """`count` numbers that start at `position`, and the position after them."""
    numbers = []
    for _ in range(count):
        number = 0
        for index, byte in enumerate(data[position : position + _LONGEST]):
            number |= (byte & 0x7F) << 7 * index
            if byte < 0x80:
                position += index + 1
                break
        else:
            raise ValueError("a number is cut short or too long")
        numbers.append(number)
    return numbers, position

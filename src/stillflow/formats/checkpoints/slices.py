"""The parts in which a partitioned variable is stored."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from stillflow.formats import messages
from stillflow.graph.errors import invalid

_WHOLE_AXIS = -1
_SPEC = re.compile(r"((?:\d+ +)+)((?:-|\d+,\d+)(?::(?:-|\d+,\d+))*)")


@dataclass(frozen=True)
class Slice:
    """A box within a tensor: a start and a length on each axis."""

    full_shape: tuple[int, ...]
    extents: tuple[tuple[int, int], ...]

    def __post_init__(self) -> None:
        fits = len(self.extents) == len(self.full_shape) and all(
            0 <= axis.start <= axis.stop <= size for axis, size in zip(self.ranges, self.full_shape)
        )
        if not fits:
            raise ValueError(f"the slice {list(self.extents)} does not fit the shape {list(self.full_shape)}")

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> Slice:
        return cls(shape, ((0, _WHOLE_AXIS),) * len(shape))

    @classmethod
    def parse(cls, spec: str) -> Slice:
        """Reads SaveV2's notation: "7 2 3,4:-" is rows 3 to 6 and all columns of a 7 by 2 tensor."""
        match = _SPEC.fullmatch(spec.strip())
        if match is None:
            raise invalid(f"Expected a shape and a slice such as '7 2 3,4:-', but got {spec!r}")
        axes = [axis.partition(",") for axis in match[2].split(":")]
        extents = tuple((int(start), int(length)) if length else (0, _WHOLE_AXIS) for start, _, length in axes)
        try:
            return cls(tuple(map(int, match[1].split())), extents)
        except ValueError as error:
            raise invalid(f"In {spec!r}, {error}") from None

    @classmethod
    def from_proto(cls, full_shape: tuple[int, ...], proto: Any) -> Slice:
        extents = ((axis.start, axis.length if axis.HasField("length") else _WHOLE_AXIS) for axis in proto.extent)
        return cls(full_shape, tuple(extents))

    def to_proto(self) -> Any:
        extents = [
            {} if length == _WHOLE_AXIS else {"start": start, "length": length} for start, length in self.extents
        ]
        return messages.TensorSliceProto(extent=extents)

    @property
    def ranges(self) -> list[range]:
        return [
            range(start, size if length == _WHOLE_AXIS else start + length)
            for (start, length), size in zip(self.extents, self.full_shape)
        ]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.ranges))

    def overlap(self, other: Slice) -> Slice | None:
        """The box that both hold, or None if they share no element."""
        bounds = [(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(self.ranges, other.ranges)]
        if any(start >= stop for start, stop in bounds):
            return None
        return Slice(self.full_shape, tuple((start, stop - start) for start, stop in bounds))

    def index_in(self, outer: Slice) -> tuple[Any, ...]:
        """Selects this box from an array that holds `outer`."""
        return (*(slice(a.start - b.start, a.stop - b.start) for a, b in zip(self.ranges, outer.ranges)), ...)

    def key(self, name: bytes) -> bytes:
        """The index key of this part of the tensor `name`. It sorts before every name."""
        escaped = re.sub(rb"[\0\xff]", lambda byte: byte[0] + bytes([byte[0][0] ^ 0xFF]), name)
        rank = bytes([1, len(self.extents)]) if self.extents else b"\0"
        numbers = b"".join(_sortable(number) for extent in self.extents for number in extent)
        return b"\0" + escaped + b"\0\1" + rank + numbers


def _sortable(number: int) -> bytes:
    """A one bit for each byte taken, a zero bit, then the number. A negative number is its complement, inverted."""
    if number < 0:
        return bytes(byte ^ 0xFF for byte in _sortable(~number))
    size = number.bit_length() // 7 + 1
    return (((1 << size) - 1) << 7 * size | number).to_bytes(size, "big")

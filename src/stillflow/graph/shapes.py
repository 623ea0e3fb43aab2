"""Partly known shapes, as shape rules use them. `TensorShape` is the public face of these."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import overload

Dim = int | None

_HIGHEST_RANK = 1 << 16  # far beyond any tensor; a damaged graph can ask for any


class Shape:
    """A tuple of sizes, where None is an unknown size; `dims` itself is None when the rank is unknown."""

    __slots__ = ("dims",)

    def __init__(self, dims: Iterable[Dim] | None) -> None:
        self.dims = None if dims is None else tuple(dims)

    @staticmethod
    def unknown(rank: int | None = None) -> Shape:
        if rank is not None and rank > _HIGHEST_RANK:
            raise ValueError(f"Too many dimensions: {rank}")
        return UNKNOWN if rank is None else Shape((None,) * rank)

    @property
    def rank(self) -> int | None:
        return None if self.dims is None else len(self.dims)

    @property
    def is_known(self) -> bool:
        return self.dims is not None and None not in self.dims

    @property
    def size(self) -> Dim:
        """The number of elements."""
        return None if self.dims is None else product(self.dims)

    @overload
    def __getitem__(self, index: int) -> Dim: ...
    @overload
    def __getitem__(self, index: slice) -> Shape: ...
    def __getitem__(self, index: int | slice) -> Dim | Shape:
        if isinstance(index, slice):
            return UNKNOWN if self.dims is None else Shape(self.dims[index])
        return None if self.dims is None else self.dims[normalize_axis(index, len(self.dims))]

    def __iter__(self) -> Iterator[Dim]:
        if self.dims is None:
            raise ValueError("Cannot iterate over a shape with unknown rank.")
        return iter(self.dims)

    def __add__(self, other: Shape | Iterable[Dim]) -> Shape:
        """Joins two shapes end to end."""
        tail = other.dims if isinstance(other, Shape) else tuple(other)
        return UNKNOWN if self.dims is None or tail is None else Shape(self.dims + tail)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shape) and self.dims == other.dims

    def __hash__(self) -> int:
        return hash(self.dims)

    def __repr__(self) -> str:
        return "<unknown>" if self.dims is None else f"[{','.join('?' if d is None else str(d) for d in self.dims)}]"

    def with_rank(self, rank: int | None) -> Shape:
        if self.dims is None:
            return Shape.unknown(rank)
        if rank is not None and rank != len(self.dims):
            raise ValueError(f"Shape must be rank {rank} but is rank {len(self.dims)}")
        return self

    def with_rank_at_least(self, rank: int) -> Shape:
        if self.dims is not None and len(self.dims) < rank:
            raise ValueError(f"Shape must be at least rank {rank} but is rank {len(self.dims)}")
        return self

    def with_rank_at_most(self, rank: int) -> Shape:
        if self.dims is not None and len(self.dims) > rank:
            raise ValueError(f"Shape must be at most rank {rank} but is rank {len(self.dims)}")
        return self

    def with_dim(self, axis: int, size: Dim) -> Shape:
        """This shape with one size replaced."""
        if self.dims is None:
            return self
        axis = normalize_axis(axis, len(self.dims))
        return Shape((*self.dims[:axis], size, *self.dims[axis + 1 :]))

    def is_compatible_with(self, other: Shape) -> bool:
        if self.dims is None or other.dims is None or self.dims == other.dims:
            return True
        return len(self.dims) == len(other.dims) and all(
            a is None or b is None or a == b for a, b in zip(self.dims, other.dims)
        )

    def merge(self, other: Shape) -> Shape:
        """All that is known from two descriptions of the same shape."""
        if self.dims is None:
            return other
        if other.dims is None or self.dims == other.dims:
            return self
        if len(self.dims) != len(other.dims):
            raise ValueError(f"Shapes must be equal rank, but are {len(self.dims)} and {len(other.dims)}")
        return Shape(map(merge_dims, self.dims, other.dims))

    def common(self, other: Shape) -> Shape:
        """What is known of a shape that is one of the two."""
        if self.dims is None or other.dims is None or len(self.dims) != len(other.dims):
            return UNKNOWN
        return Shape(a if a == b else None for a, b in zip(self.dims, other.dims))

    def broadcast(self, other: Shape) -> Shape:
        if self.dims is None or other.dims is None:
            return UNKNOWN
        if self.dims == other.dims or not other.dims:
            return self
        extra = len(self.dims) - len(other.dims)
        return Shape(map(_broadcast_dims, (1,) * -extra + self.dims, (1,) * extra + other.dims))


UNKNOWN = Shape(None)
SCALAR = Shape(())


def merge_dims(a: Dim, b: Dim) -> Dim:
    if a is not None and b is not None and a != b:
        raise ValueError(f"Dimensions must be equal, but are {a} and {b}")
    return b if a is None else a


def _broadcast_dims(a: Dim, b: Dim) -> Dim:
    return b if a == 1 else a if b == 1 else merge_dims(a, b)


def product(dims: Iterable[Dim]) -> Dim:
    sizes = list(dims)
    return None if None in sizes else math.prod(size for size in sizes if size is not None)


def total(dims: Iterable[Dim]) -> Dim:
    sizes = list(dims)
    return None if None in sizes else sum(size for size in sizes if size is not None)


_BAD_AXIS = "An axis is out of range. Expected axis in the range {range}, but got {axis}"


def normalize_axis(axis: int, rank: int, complaint: str = _BAD_AXIS) -> int:
    """Counts a negative axis from the end. In a kernel, the ValueError becomes an InvalidArgumentError."""
    if not -rank <= axis < rank:
        raise ValueError(complaint.format(axis=axis, rank=rank, range=f"[{-rank}, {rank})"))
    return axis + rank if axis < 0 else axis

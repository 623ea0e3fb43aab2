"""Rearranging axes with as few ops as the static shape allows."""

import functools
import math
import operator
from collections.abc import Iterable
from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor, raw

Size = int | Tensor


def sizes_of(x: Tensor, rank: int | None = None) -> list[Size]:
    """A number for each size that is known, and a scalar tensor for the others."""
    static = list(x.static_shape.with_rank(rank))
    actual: Any = raw.Unpack(raw.Shape(x), num=len(static)) if None in static else static
    return [actual[axis] if size is None else size for axis, size in enumerate(static)]


def product_of(sizes: Iterable[Size]) -> Size:
    factors = list(sizes)
    known = math.prod(size for size in factors if isinstance(size, int))
    tensors: list[Any] = [size for size in factors if not isinstance(size, int)]
    return functools.reduce(operator.mul, tensors if tensors and known == 1 else [*tensors, known])


def transposed(x: Tensor, order: list[int]) -> Tensor:
    return x if order == list(range(len(order))) else raw.Transpose(x, order, name="transpose")


def reshaped(x: Tensor, sizes: list[Size]) -> Tensor:
    known = tuple(size if isinstance(size, int) else -1 for size in sizes)
    return x if known == x.static_shape.dims else raw.Reshape(x, sizes)


def free_axes(x: Tensor, axes: Any) -> tuple[Tensor, Tensor]:
    """For a tensor of any rank: the axes that are not among `axes`, and `axes` counted from the front."""
    rank, axes = raw.Rank(x), convert_to_tensor(axes, dtypes.int32)
    chosen = raw.Select(axes < 0, axes + rank, axes)
    return raw.ListDiff(raw.Range(0, rank, 1), chosen)[0], chosen


def axis_size(x: Tensor, axis: int) -> Any:
    """A number if it is known, or else a scalar tensor."""
    known = x.static_shape[axis]
    return raw.Shape(x)[axis] if known is None else known

"""Norms of vectors and matrices."""

import math
import numbers
from typing import Any

from stillflow.api.arguments import either
from stillflow.api.linalg.axes import free_axes
from stillflow.api.linalg.matrices import svd
from stillflow.api.math.reductions import reduce_max, reduce_sum
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import conjugate


def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """Of all elements as one vector, of the vectors along an axis, or of the matrices in a pair of axes."""
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    axes = _checked_axes(ord, axis)
    with name_scope(name, "norm", [tensor]):
        x = convert_to_tensor(tensor)
        if axes is not None and len(axes) == 2 and ord not in ("euclidean", "fro"):
            result = _spectral_norm(x, axes) if ord == 2 else _largest_sum(x, *(axes if ord == 1 else axes[::-1]))
        else:
            result = _vector_norm(x, ord, axes)
        return result if keepdims else raw.Squeeze(result, squeeze_dims=axes)


def _checked_axes(ord: Any, axis: Any) -> list[int] | None:
    if isinstance(axis, tuple | list) and len(axis) == 2:
        if not all(isinstance(each, numbers.Integral) for each in axis) or axis[0] == axis[1]:
            raise ValueError("'axis' must be None, an integer, or a tuple of 2 unique integers")
        if ord not in ("euclidean", "fro", 1, 2, math.inf):
            raise ValueError(f"'ord' must be a supported matrix norm, got {ord}")
        return list(axis)
    if not (axis is None or isinstance(axis, numbers.Integral)):
        raise ValueError("'axis' must be None, an integer, or a tuple of 2 unique integers")
    if ord != "euclidean" and not (isinstance(ord, numbers.Real) and float(ord) > 0):
        raise ValueError(f"'ord' must be a supported vector norm, got {ord}")
    return None if axis is None else [int(axis)]


def _vector_norm(x: Tensor, ord: Any, axes: list[int] | None) -> Tensor:
    if ord in ("euclidean", "fro", 2):
        return raw.Sqrt(reduce_sum(x * conjugate(x), axes, keepdims=True))
    if ord in (1, math.inf):
        return (reduce_sum if ord == 1 else reduce_max)(abs(x), axes, keepdims=True)
    return raw.Pow(reduce_sum(raw.Pow(abs(x), ord), axes, keepdims=True), 1.0 / ord)


def _largest_sum(x: Tensor, summed: int, compared: int) -> Tensor:
    return reduce_max(reduce_sum(abs(x), summed, keepdims=True), compared, keepdims=True)


def _spectral_norm(x: Tensor, axes: list[int]) -> Tensor:
    order = raw.ConcatV2(list(free_axes(x, axes)), 0)
    largest = reduce_max(svd(raw.Transpose(x, order), compute_uv=False), -1, keepdims=True)
    result = raw.Transpose(raw.ExpandDims(largest, -1), raw.InvertPermutation(order))
    result.set_shape(x.static_shape.with_dim(axes[0], 1).with_dim(axes[1], 1).dims)
    return result


def normalize(tensor: Any, ord: Any = "euclidean", axis: Any = None, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The tensor over its norm, and that norm."""
    with name_scope(name, "normalize", [tensor]):
        x = convert_to_tensor(tensor)
        length = raw.Cast(norm(x, ord, axis, keepdims=True), DstT=x.dtype)
        return x / length, length

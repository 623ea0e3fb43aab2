"""Pieces that many gradients share."""

from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.conversion import constant
from stillflow.graph.shapes import Shape
from stillflow.ops import DType, Spec, Tensor, raw
from stillflow.ops.variables import handle_source, variable_shape


def shape_of(x: Tensor, dtype: DType = dtypes.int32) -> Tensor:
    """The shape of a tensor, or of the variable behind a handle; a constant when it is known."""
    is_handle = x.dtype is dtypes.resource
    static = variable_shape(Spec(x)) if is_handle else x.static_shape
    if static.is_known:
        return constant(list(static), dtype, name="Shape")
    return (raw.VariableShape if is_handle else raw.Shape)(x, out_type=dtype)


def zeros_like(x: Tensor) -> Tensor:
    """The gradient that says "no effect" for a tensor, a variable's handle or a loop's stack."""
    if x.dtype is dtypes.variant:
        return raw.EmptyTensorList()
    if x.dtype is dtypes.resource:
        source = handle_source(x)
        return raw.Fill(shape_of(x), constant(0, dtypes.float32 if source is None else source.attrs["dtype"]))
    return raw.Fill(shape_of(x), constant(0, x.dtype)) if x.static_shape.is_known else raw.ZerosLike(x)


def zeros_for_missing(outputs: list[Tensor], gradients: tuple[Any, ...]) -> list[Any]:
    """An op with several outputs gets None for those that nothing used; this gives zeros in their place."""
    return [zeros_like(output) if gradient is None else gradient for output, gradient in zip(outputs, gradients)]


def conjugate(x: Tensor) -> Tensor:
    return raw.Conj(x) if x.dtype.is_complex else x


def unbroadcast(gradient: Tensor, x: Tensor, other: Tensor) -> Tensor:
    """Sums a gradient over the axes along which `x` was broadcast to meet `other`."""
    if x is other or _covers(x.static_shape, other.static_shape):
        return gradient
    # The planner runs these three as one step, which costs nothing when the shapes turn out equal.
    shape = shape_of(x)
    axes = raw.BroadcastGradientArgs(shape, shape_of(other))[0]
    summed = raw.Reshape(raw.Sum(gradient, axes), shape)
    summed.set_shape(x.static_shape)
    return summed


def _covers(shape: Shape, other: Shape) -> bool:
    """Whether broadcasting with `other` is sure to leave `shape` as it is."""
    if other.rank == 0:
        return True
    if shape.dims is None or other.dims is None or len(shape.dims) < len(other.dims):
        return False
    return all(theirs == 1 or ours not in (None, 1) for ours, theirs in zip(shape.dims[::-1], other.dims[::-1]))

"""Ops that reorder, add and remove axes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from stillflow.graph.dtypes import INDEX, int32
from stillflow.graph.shapes import Dim, normalize_axis
from stillflow.ops import UNKNOWN, Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.array.inputs import single
from stillflow.ops.caching import cached_on_sizes
from stillflow.ops.gradient_helpers import shape_of


def _is_permutation(axes: list[int]) -> bool:
    return sorted(axes) == list(range(len(axes)))


def _inverse(permutation: list[int]) -> list[int]:
    return sorted(range(len(permutation)), key=permutation.__getitem__)


@op("x: T, perm: Tperm", "y: T", Tperm=INDEX, static="perm", moves=True)
class Transpose(Op):
    def shape_rule(self, x: Spec, perm: Spec) -> Shape:
        shape = x.shape.with_rank(perm.shape.with_rank(1)[0])
        axes = perm.entries
        if axes is None:
            return Shape.unknown(shape.rank)
        return Shape(None if axis is None else shape[axis] for axis in axes)

    def kernel(self, xp: Namespace, x: Array, perm: list[int]) -> Array:
        if len(perm) != x.ndim:
            raise invalid(f"transpose expects a vector of size {x.ndim}. But input(1) is a vector of size {len(perm)}")
        if not _is_permutation(perm):  # NumPy would take negative axes.
            missing = min(set(range(x.ndim)) - set(perm))
            raise invalid(f"{perm} is not a permutation of {x.ndim} axes: {missing} is missing")
        return xp.transpose(x, perm)

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Array] | None:
        if not (isinstance(constants[1], list) and _is_permutation(constants[1])):
            return None
        transpose, rank = xp.transpose, len(constants[1])
        return lambda x, perm: transpose(x, perm) if x.ndim == rank else self.kernel(xp, x, perm)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        perm = Spec(node.inputs[1]).value
        return getattr(raw, node.type)(dy, raw.InvertPermutation(node.inputs[1]) if perm is None else _inverse(perm))


@op("x: T, perm: Tperm", "y: T", Tperm=INDEX, static="perm")
class ConjugateTranspose(Transpose):
    def kernel(self, xp: Namespace, x: Array, perm: list[int]) -> Array:
        return super().kernel(xp, xp.conj(x) if self.T.is_complex else x, perm)

    def bind(self, xp: Namespace, constants: list[Any]) -> None:
        return None


@op("x: T", "y: T", T=INDEX, prefers=int32, static="x", on="numpy", fresh=True, differentiable=False)
class InvertPermutation(Op):
    def shape_rule(self, x: Spec) -> Shape:
        return x.shape.with_rank(1)

    def kernel(self, xp: Namespace, x: list[int]) -> Array:
        if not _is_permutation(x):
            raise invalid(f"The input is not a permutation: a value is duplicated, or not between 0 and {len(x)}")
        return np.array(_inverse(x), self.T.numpy)


def new_axis_index(axis: int) -> tuple[Any, ...]:
    return (slice(None),) * axis + (None,) if axis >= 0 else (..., None) + (slice(None),) * (-axis - 1)


@op("input: T, dim: Tdim", "output: T", Tdim=INDEX, static="dim", moves=True)
class ExpandDims(Op):
    def shape_rule(self, input: Spec, dim: Spec) -> Shape:
        if dim.shape.size not in (None, 1):
            raise ValueError("'dim' input must be a tensor with a single value")
        shape, axis = input.shape, (dim.entries or [None])[0]
        if shape.rank is None:
            return UNKNOWN
        if axis is None:
            return Shape.unknown(shape.rank + 1)
        axis = normalize_axis(axis, shape.rank + 1)
        return shape[:axis] + Shape([1]) + shape[axis:]

    def kernel(self, xp: Namespace, input: Array, dim: Any) -> Array:
        return input[new_axis_index(normalize_axis(single(dim, "'dim'"), input.ndim + 1))]

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Array] | None:
        if constants[1] not in range(-8, 8):
            return None
        index = new_axis_index(constants[1])
        least_rank = max(constants[1], -constants[1] - 1)
        return lambda input, dim: input[index] if input.ndim >= least_rank else self.kernel(xp, input, dim)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        axis = Spec(node.inputs[1]).entries
        if axis is None or None in axis:
            return raw.Reshape(dy, shape_of(node.inputs[0]))
        return raw.Squeeze(dy, squeeze_dims=axis)


@cached_on_sizes
def _squeezed(dims: tuple[Dim, ...], *chosen: int) -> tuple[Dim, ...]:
    if not chosen:
        return tuple(size for size in dims if size != 1)
    axes = [normalize_axis(axis, len(dims)) for axis in chosen]
    for axis in axes:
        if dims[axis] not in (1, None):
            raise ValueError(f"Can not squeeze dim[{axis}], expected a dimension of 1, got {dims[axis]}")
    return tuple(size for axis, size in enumerate(dims) if axis not in axes)


@op("input: T", "output: T", moves=True)
class Squeeze(Op):
    squeeze_dims: Sequence[int] = ()

    def shape_rule(self, input: Spec) -> Shape:
        dims = input.shape.dims
        if dims is None or (None in dims and not self.squeeze_dims):
            return UNKNOWN
        return Shape(_squeezed(dims, *self.squeeze_dims))

    def kernel(self, xp: Namespace, input: Array) -> Array:
        return input.reshape(_squeezed(input.shape, *self.squeeze_dims))

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        if len(self.squeeze_dims) == 1:
            return raw.ExpandDims(dy, self.squeeze_dims[0])
        return raw.Reshape(dy, shape_of(node.inputs[0]))

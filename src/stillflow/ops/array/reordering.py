"""Ops that move elements along an axis."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.backends import numpy_namespace
from stillflow.graph.dtypes import INDEX
from stillflow.graph.shapes import merge_dims, normalize_axis
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw


def _distinct_axes(axes: list[int], rank: int) -> tuple[int, ...]:
    normalized = tuple(normalize_axis(axis, rank, "Axis {axis} is out of valid range {range}") for axis in axes)
    if len(set(normalized)) < len(normalized):
        raise ValueError(f"In {axes}, axis {max(normalized, key=normalized.count)} specified more than once")
    return normalized


@op("tensor: T, axis: Tidx", "output: T", Tidx=INDEX, static="axis", moves=True)
class ReverseV2(Op):
    def shape_rule(self, tensor: Spec, axis: Spec) -> Shape:
        axis.shape.with_rank(1)
        if tensor.shape.rank and axis.value is not None:
            _distinct_axes(axis.value, tensor.shape.rank)
        return tensor.shape

    def kernel(self, xp: Namespace, tensor: Array, axis: list[int]) -> Array:
        return xp.flip(tensor, _distinct_axes(axis, tensor.ndim)) if tensor.ndim else tensor

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Any] | None:
        axes = constants[1]
        if xp is not numpy_namespace or self.signature.type != "ReverseV2" or not isinstance(axes, list):
            return None

        @functools.cache
        def index(rank: int) -> tuple[slice, ...]:
            flipped = _distinct_axes(axes, rank)
            return tuple(slice(None, None, -1 if axis in flipped else 1) for axis in range(rank))

        return lambda tensor, axis: tensor[index(tensor.ndim)] if tensor.ndim else tensor

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return getattr(raw, node.type)(dy, node.inputs[1])


@op("tensor: T, dims: bool", "output: T", static="dims", moves=True)
class Reverse(ReverseV2):
    """The older op, with a boolean for each axis."""

    def shape_rule(self, tensor: Spec, dims: Spec) -> Shape:
        return tensor.shape.with_rank(dims.shape.with_rank(1)[0])

    def kernel(self, xp: Namespace, tensor: Array, dims: list[int]) -> Array:
        if len(dims) != tensor.ndim:
            raise invalid(f"'dims' must have the same number of values as 'input' has dimensions: {dims}")
        return super().kernel(xp, tensor, [axis for axis, chosen in enumerate(dims) if chosen])


@op("input: T, seq_lengths: Tlen", "output: T", Tlen=INDEX, on="numpy")
class ReverseSequence(Op):
    seq_dim: int
    batch_dim: int = 0

    def shape_rule(self, input: Spec, seq_lengths: Spec) -> Shape:
        shape, count = input.shape, seq_lengths.shape.with_rank(1)[0]
        if shape.rank is not None:
            normalize_axis(self.seq_dim, shape.rank, "seq_dim must be < input rank: {axis} vs. {rank}")
            normalize_axis(self.batch_dim, shape.rank, "batch_dim must be < input rank: {axis} vs. {rank}")
        return shape.with_dim(self.batch_dim, merge_dims(shape[self.batch_dim], count))

    def kernel(self, xp: Namespace, input: Array, seq_lengths: Array) -> Array:
        if self.batch_dim == self.seq_dim:
            raise invalid(f"batch_dim == seq_dim == {self.seq_dim}")
        axes = _distinct_axes([self.batch_dim, self.seq_dim], input.ndim)
        sequences = np.moveaxis(input, axes, (0, 1))
        count, longest = sequences.shape[:2]
        if seq_lengths.shape != (count,):
            raise invalid(f"len(seq_lens) != input.dims({self.batch_dim}): {Shape(seq_lengths.shape)} vs. {count}")
        if ((seq_lengths < 0) | (seq_lengths > longest)).any():
            raise invalid(f"seq_lens must be in [0, {longest}], but they are {seq_lengths}")
        steps, lengths = np.arange(longest), seq_lengths[:, None]
        sources = np.where(steps < lengths, lengths - 1 - steps, steps)
        return np.moveaxis(sequences[np.arange(count)[:, None], sources], (0, 1), axes)

    def native_kernel(self, xp: Namespace, input: Array, seq_lengths: Array) -> Array:
        axes = _distinct_axes([self.batch_dim, self.seq_dim], input.ndim)
        order = [*axes, *(axis for axis in range(input.ndim) if axis not in axes)]
        sequences = input.transpose(order)
        count, longest = sequences.shape[:2]
        if seq_lengths.shape != (count,) or ((seq_lengths < 0) | (seq_lengths > longest)).any():
            raise invalid("The lengths do not fit")
        steps, lengths = xp.arange(longest), seq_lengths[:, None]
        turned = sequences[xp.arange(count)[:, None], xp.where(steps < lengths, lengths - 1 - steps, steps)]
        return turned.transpose(np.argsort(order).tolist())

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.ReverseSequence(dy, node.inputs[1], seq_dim=self.seq_dim, batch_dim=self.batch_dim)


@op("input: T, shift: Tshift, axis: Taxis", "output: T", Tshift=INDEX, Taxis=INDEX, static="shift axis", on="numpy")
class Roll(Op):
    def shape_rule(self, input: Spec, shift: Spec, axis: Spec) -> Shape:
        shift.shape.with_rank_at_most(1).merge(axis.shape.with_rank_at_most(1))
        return input.shape.with_rank_at_least(1)

    def kernel(self, xp: Namespace, input: Array, shift: Any, axis: Any) -> Array:
        if not input.ndim:
            raise invalid("input must be 1-D or higher")
        for name, value in (("shift", shift), ("axis", axis)):
            if np.ndim(value) > 1:
                raise invalid(f"{name} must be a scalar or a 1-D vector, but it is {value}")
        if np.shape(shift) != np.shape(axis):
            raise invalid(f"shift and axis must have the same size, but they are {shift} and {axis}")
        return np.roll(input, shift, [normalize_axis(each, input.ndim) for each in np.ravel(axis)])

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.Roll(dy, -node.inputs[1], node.inputs[2])

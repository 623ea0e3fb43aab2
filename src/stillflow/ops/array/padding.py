"""Ops that put a border around a tensor."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from stillflow.graph.dtypes import INDEX, string
from stillflow.graph.shapes import Dim, total
from stillflow.ops import UNKNOWN, Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import shape_of

Margins = list[list[int]]  # for each axis, how much goes before and after


def known_margins(paddings: Spec, rank: int) -> list[Dim]:
    """For each axis, the sum of its two margins."""
    paddings.shape.merge(Shape([rank, 2]))
    entries = paddings.entries or [None] * (2 * rank)
    if any(entry is not None and entry < 0 for entry in entries):
        raise ValueError(f"Paddings must be non-negative, but they are {entries}")
    return list(map(total, zip(entries[::2], entries[1::2])))


def check_margins(paddings: Margins, rank: int) -> None:
    if len(paddings) != rank or any(len(pair) != 2 for pair in paddings):
        raise invalid(f"paddings must be a matrix with {rank} rows and 2 columns, but it is {paddings}")
    if any(before < 0 or after < 0 for before, after in paddings):
        raise invalid(f"Paddings must be non-negative, but they are {paddings}")


def pad(xp: Namespace, x: Array, paddings: Margins, value: Any = 0) -> Array:
    check_margins(paddings, x.ndim)
    padded = xp.full([before + size + after for size, (before, after) in zip(x.shape, paddings)], value, xp.dtype(x))
    padded[(*[slice(before, before + size) for size, (before, _) in zip(x.shape, paddings)], ...)] = x
    return padded


def _resized(input: Spec, paddings: Spec, sign: int) -> Shape:
    shape = input.shape.with_rank(paddings.shape.merge(Shape([None, 2]))[0])
    if shape.rank is None:
        return UNKNOWN
    margins = known_margins(paddings, shape.rank)
    return Shape(total([size, margin and sign * margin]) for size, margin in zip(shape, margins))


@op("input: T, paddings: Tpaddings", "output: T", Tpaddings=INDEX, static="paddings", fresh=True)
class Pad(Op):
    def shape_rule(self, input: Spec, paddings: Spec) -> Shape:
        return _resized(input, paddings, 1)

    def kernel(self, xp: Namespace, input: Array, paddings: Margins) -> Array:
        return pad(xp, input, paddings, b"" if self.T is string else 0)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        x, paddings = node.inputs[:2]
        return raw.Slice(dy, paddings[:, 0], shape_of(x, self.Tpaddings))


@op("input: T, paddings: Tpaddings, constant_values: T", "output: T", Tpaddings=INDEX, static="paddings", fresh=True)
class PadV2(Op):
    def shape_rule(self, input: Spec, paddings: Spec, constant_values: Spec) -> Shape:
        return _resized(input, paddings, 1)

    def kernel(self, xp: Namespace, input: Array, paddings: Margins, constant_values: Array) -> Array:
        if constant_values.ndim:
            raise invalid(f"constant_values must be a scalar. Found: {Shape(constant_values.shape)}")
        return pad(xp, input, paddings, constant_values)

    grad = Pad.grad  # As in TensorFlow, the constant gets none.


@op("input: T, paddings: Tpaddings", "output: T", Tpaddings=INDEX, static="paddings")
class MirrorPad(Op):
    mode: Literal["REFLECT", "SYMMETRIC"]

    def shape_rule(self, input: Spec, paddings: Spec) -> Shape:
        return _resized(input, paddings, 1)

    def kernel(self, xp: Namespace, input: Array, paddings: Margins) -> Array:
        check_margins(paddings, input.ndim)
        for axis, margins in enumerate(paddings):
            if any(margins):
                input = xp.take(input, self._sources(xp, input.shape[axis], margins), axis)
        return input

    def _sources(self, xp: Namespace, size: int, margins: Sequence[int]) -> Array:
        """For each position along a padded axis, the position that it copies."""
        if max(margins) > size - (self.mode == "REFLECT"):
            limit = "less than" if self.mode == "REFLECT" else "no greater than"
            raise invalid(f"paddings must be {limit} the dimension size: {margins} for {size}")
        return xp.asarray(np.pad(np.arange(size), margins, "reflect" if self.mode == "REFLECT" else "symmetric"))

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.MirrorPadGrad(dy, node.inputs[1], mode=self.mode)


@op("input: T, paddings: Tpaddings", "output: T", Tpaddings=INDEX, static="paddings")
class MirrorPadGrad(MirrorPad):
    def shape_rule(self, input: Spec, paddings: Spec) -> Shape:
        return _resized(input, paddings, -1)

    def kernel(self, xp: Namespace, input: Array, paddings: Margins) -> Array:
        check_margins(paddings, input.ndim)
        for axis, (before, after) in enumerate(paddings):
            if before or after:
                rows = input.swapaxes(0, axis)
                size = len(rows) - before - after
                sources = self._sources(xp, size, [before, after])
                folded = xp.copy(rows[before : before + size])
                folded[sources[:before]] += rows[:before]
                folded[sources[before + size :]] += rows[before + size :]
                input = folded.swapaxes(0, axis)
        return input

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.MirrorPad(dy, node.inputs[1], mode=self.mode)

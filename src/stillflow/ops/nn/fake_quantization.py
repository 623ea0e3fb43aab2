"""Rounding floats to the levels that a few bits can hold. Inside the range, the gradient passes straight through."""

from typing import Any

import numpy as np

from stillflow.backends import numpy_namespace
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw

_FLOAT = np.dtype("float32")
_RANGED = "inputs: float32, min: float32, max: float32"
_RANGE_GRADIENTS = "backprops_wrt_input: float32, backprop_wrt_min: float32, backprop_wrt_max: float32"


class _Levels(Op):
    num_bits: int = 8
    narrow_range: bool = False  # leaves out the lowest level, so that the rest can be symmetric

    def nudged(self, xp: Namespace, low: Array, high: Array) -> tuple[Array, Array, Array]:
        """The range, moved so that zero is one of its levels, and the step between levels."""
        if not 2 <= self.num_bits <= 16:
            raise invalid("num_bits must be between 2 and 16, inclusive")
        first, last = int(self.narrow_range), 2**self.num_bits - 1
        step = (high - low) / (last - first)
        zero = xp.floor(xp.minimum(xp.maximum(first - low / step, first), last) + 0.5)
        return (first - zero) * step, (last - zero) * step, step

    def gradient_op(self, node: Operation, dy: Tensor, inputs: list[Tensor]) -> Any:
        attrs = {name: getattr(self, name) for name in self.signature.attrs}
        return getattr(raw, node.type.removesuffix("Gradient") + "Gradient")(dy, *inputs, **attrs)


class _FixedRange(_Levels):
    min: float = -6.0
    max: float = 6.0

    def fixed(self) -> list[float]:
        if self.min >= self.max:
            raise invalid(f"min has to be smaller than max, was: {self.min:g} >= {self.max:g}")
        return [float(each) for each in self.nudged(numpy_namespace, np.float32(self.min), np.float32(self.max))]


@op("inputs: float32", "outputs: float32", on="size", fresh=True)
class FakeQuantWithMinMaxArgs(_FixedRange):
    def shape_rule(self, inputs: Spec) -> Shape:
        return inputs.shape

    def kernel(self, xp: Namespace, inputs: Array) -> Array:
        low, high, step = self.fixed()
        return xp.floor((xp.minimum(xp.maximum(inputs, low), high) - low) * (1 / step) + 0.5) * step + low

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return self.gradient_op(node, dy, node.inputs)


@op("gradients: float32, inputs: float32", "backprops: float32", on="size", fresh=True)
class FakeQuantWithMinMaxArgsGradient(_FixedRange):
    def shape_rule(self, gradients: Spec, inputs: Spec) -> Shape:
        return gradients.shape.merge(inputs.shape)

    def kernel(self, xp: Namespace, gradients: Array, inputs: Array) -> Array:
        _check_same_shape(gradients, inputs)
        low, high, _ = self.fixed()
        return gradients * xp.astype((inputs >= low) & (inputs <= high), _FLOAT)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return self.gradient_op(node, dy, node.inputs[1:])


class _VariableRange(_Levels):
    range_rank = 0

    def range_shape(self, inputs: Shape, low: Spec, high: Spec) -> Shape:
        shape = low.shape.with_rank(self.range_rank).merge(high.shape)
        if self.range_rank and inputs.with_rank_at_least(1).dims:
            shape = shape.merge(Shape([inputs[-1]]))
        return shape

    def levels(self, xp: Namespace, inputs: Array, low: Array, high: Array) -> tuple[Array, Array, Array, Array]:
        """As `nudged`, and whether the range is just zero, as it is before a layer has seen anything else."""
        wanted = list(inputs.shape[-1:]) if self.range_rank else []
        for name, limit in (("min", low), ("max", high)):
            if list(limit.shape) != wanted:
                raise invalid(f"{name} has incorrect size, expected {wanted} was {list(limit.shape)}")
        is_empty = (low == 0) & (high == 0)
        return *self.nudged(xp, low, high + xp.astype(is_empty, _FLOAT)), is_empty


@op(_RANGED, "outputs: float32", on="size", fresh=True)
class FakeQuantWithMinMaxVars(_VariableRange):
    def shape_rule(self, inputs: Spec, low: Spec, high: Spec) -> Shape:
        self.range_shape(inputs.shape, low, high)
        return inputs.shape

    def kernel(self, xp: Namespace, inputs: Array, low: Array, high: Array) -> Array:
        low, high, step, is_empty = self.levels(xp, inputs, low, high)
        level = xp.floor((xp.minimum(xp.maximum(inputs, low), high) - low) / step + 0.5)
        return level * (step * xp.astype(~is_empty, _FLOAT)) + low

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.gradient_op(node, dy, node.inputs))


@op(_RANGED, "outputs: float32", on="size", fresh=True)
class FakeQuantWithMinMaxVarsPerChannel(FakeQuantWithMinMaxVars):
    range_rank = 1


@op(f"gradients: float32, {_RANGED}", _RANGE_GRADIENTS, on="size", fresh=True)
class FakeQuantWithMinMaxVarsGradient(_VariableRange):
    def shape_rule(self, gradients: Spec, inputs: Spec, low: Spec, high: Spec) -> list[Shape]:
        shape = gradients.shape.merge(inputs.shape)
        return [shape, *[self.range_shape(shape, low, high)] * 2]

    def kernel(self, xp: Namespace, gradients: Array, inputs: Array, low: Array, high: Array) -> list[Array]:
        _check_same_shape(gradients, inputs)
        low, high, _, is_empty = self.levels(xp, inputs, low, high)
        below, above = (inputs < low) & ~is_empty, (inputs > high) & ~is_empty
        inside = ((inputs >= low) & (inputs <= high)) | is_empty
        passed, *clipped = (gradients * xp.astype(mask, _FLOAT) for mask in (inside, below, above))
        axes = tuple(range(inputs.ndim - self.range_rank))
        return [passed, *(xp.sum(each, axes) if axes else each for each in clipped)]

    def grad(self, node: Operation, *cotangents: Tensor | None) -> Tensor:
        """The op is linear in `gradients`: each element goes to one of the three outputs."""
        ones = raw.OnesLike(node.inputs[0])
        inside = self.gradient_op(node, ones, node.inputs[1:])[0]
        is_low = raw.Cast(node.inputs[1] < 0, DstT=ones.dtype)  # The nudged range always holds zero.
        masks = inside, (ones - inside) * is_low, (ones - inside) * (ones - is_low)
        return raw.AddN([mask * each for mask, each in zip(masks, cotangents) if each is not None])


@op(f"gradients: float32, {_RANGED}", _RANGE_GRADIENTS, on="size", fresh=True)
class FakeQuantWithMinMaxVarsPerChannelGradient(FakeQuantWithMinMaxVarsGradient):
    range_rank = 1


def _check_same_shape(gradients: Array, inputs: Array) -> None:
    if gradients.shape != inputs.shape:
        raise invalid("gradient and input must be the same size")

"""Patterns of calls that have a cheaper form. The ops that replace them exist only in plans."""

from __future__ import annotations

from collections.abc import Callable

from stillflow.ops import Array, Namespace, Op, op
from stillflow.runtime.steps import Call, Use, Value


def rewrite(call: Call) -> list[Value] | None:
    """Makes a call cheaper in place, or returns the values that make it needless."""
    pattern = _PATTERNS.get(call.node.type)
    return None if pattern is None else pattern(call)


def _maker(use: Use, op_type: str) -> Call | None:
    """The call of this type that made a value, unless it read a variable, which it must do at its own time."""
    maker = use.value.maker
    is_match = isinstance(maker, Call) and maker.rule.signature.type == op_type
    return maker if isinstance(maker, Call) and is_match and not maker.reads else None


@op("gradient: T, shape: int32", "output: T", name="_SumToShape", static="shape", on="size")
class SumToShape(Op):
    def kernel(self, xp: Namespace, gradient: Array, shape: list[int]) -> Array:
        if gradient.shape == tuple(shape):
            return gradient
        extra = gradient.ndim - len(shape)
        axes = (*range(extra), *[axis for axis, size in enumerate(shape, extra) if size == 1])
        return xp.sum(gradient, axes).reshape(shape)


def _fuse_unbroadcast(reshape: Call) -> None:
    """`Reshape(Sum(g, BroadcastGradientArgs(s, ...)), s)`, which follows the gradient of most binary ops."""
    summed, shape = reshape.inputs
    total = _maker(summed, "Sum")
    axes = total and _maker(total.inputs[1], "BroadcastGradientArgs")
    if total and axes and axes.inputs[axes.outputs.index(total.inputs[1].value)].value is shape.value:
        reshape.rule = SumToShape(reshape.node.name, {"T": reshape.rule.T})
        reshape.take([total.inputs[0], shape])


_PATTERNS: dict[str, Callable[[Call], list[Value] | None]] = {"Reshape": _fuse_unbroadcast}

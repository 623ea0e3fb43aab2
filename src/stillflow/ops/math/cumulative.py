"""Running sums and products along an axis."""

import functools
from typing import Any

import numpy as np

from stillflow.graph.dtypes import FLOATS, INDEX, NUMERIC
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import conjugate

_scan = functools.partial(op, "x: T, axis: Tidx", "out: T", Tidx=INDEX, static="axis")


class _Scan(Op):
    exclusive: bool = False
    reverse: bool = False

    def accumulate(self, xp: Namespace, x: Array, axis: int) -> Array:
        raise NotImplementedError

    def of_nothing(self) -> Any:
        raise NotImplementedError

    def shape_rule(self, x: Spec, axis: Spec) -> Shape:
        return x.shape

    def kernel(self, xp: Namespace, x: Array, axis: int) -> Array:
        if isinstance(axis, list):
            raise invalid(f"ScanOp: axis must be a scalar, not {axis}")
        if not -x.ndim <= axis < x.ndim:
            raise invalid(f"ScanOp: Expected scan axis in the range [{-x.ndim}, {x.ndim}), but got {axis}")
        out = self.accumulate(xp, xp.flip(x, axis) if self.reverse else x, axis)
        if self.exclusive:
            before = (slice(None),) * (axis % x.ndim)
            shifted = xp.full(x.shape, self.of_nothing(), self.T.numpy)
            shifted[*before, 1:] = out[*before, :-1]
            out = shifted
        return xp.flip(out, axis) if self.reverse else out

    def opposite(self) -> dict[str, bool]:
        """The attrs of the scan that carries gradients back."""
        return {"exclusive": self.exclusive, "reverse": not self.reverse}


@_scan(T=NUMERIC)
class Cumsum(_Scan):
    def of_nothing(self) -> Any:
        return 0

    def accumulate(self, xp: Namespace, x: Array, axis: int) -> Array:
        return xp.cumsum(x, axis)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.Cumsum(dy, node.inputs[1], **self.opposite())


@_scan(T=NUMERIC)
class Cumprod(_Scan):
    def of_nothing(self) -> Any:
        return 1

    def accumulate(self, xp: Namespace, x: Array, axis: int) -> Array:
        return xp.cumprod(x, axis)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        """NaN at a zero, as in TensorFlow."""
        x, axis = node.inputs
        return raw.Cumsum(dy * conjugate(node.outputs[0]), axis, **self.opposite()) / conjugate(x)


@_scan(T=FLOATS, on="numpy")
class CumulativeLogsumexp(_Scan):
    def of_nothing(self) -> Any:
        return self.T.min

    def accumulate(self, xp: Namespace, x: Array, axis: int) -> Array:
        return np.logaddexp.accumulate(x, axis)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        x, axis = node.inputs

        def from_positive(weights: Tensor) -> Tensor:
            """The sum of `weights * exp(x - out)` over later outputs, through logarithms so that none overflows."""
            counts = weights > 0
            logs = raw.Log(raw.SelectV2(counts, weights, 1)) - node.outputs[0]
            return raw.Exp(x + raw.CumulativeLogsumexp(raw.SelectV2(counts, logs, -np.inf), axis, **self.opposite()))

        return from_positive(dy) - from_positive(-dy)

"""Ops that change the type of the elements."""

from collections.abc import Sequence

import numpy as np

from stillflow.graph.dtypes import INDEX, INEXACT, NUMERIC, QUANTIZED, string
from stillflow.graph.errors import NotInStillflowError, UnimplementedError
from stillflow.graph.inference import Known, is_partial
from stillflow.ops import Array, DType, Namespace, Op, Operation, Shape, Spec, Tensor, op, raw


@op("x: SrcT", "y: DstT", on="size")
class Cast(Op):
    DstT: DType
    Truncate: bool = False

    def shape_rule(self, x: Spec) -> Shape:
        if self.Truncate and self.SrcT in INEXACT and self.DstT in INEXACT and self.DstT.size < self.SrcT.size:
            raise NotInStillflowError("Cast with Truncate=True to a narrower float")
        return x.shape

    def kernel(self, xp: Namespace, x: Array) -> Array:
        source, target = self.SrcT, self.DstT
        if (source is string) != (target is string):
            raise UnimplementedError.of(f"Cast {source.name} to {target.name} is not supported")
        return xp.astype(xp.real(x) if source.is_complex and not target.is_complex else x, target.numpy)

    def known_values(self, node: Operation, inputs: list[Known]) -> Sequence[Known] | None:
        if self.DstT in INDEX and inputs[0] is not None and is_partial(inputs[0]):
            return inputs
        return super().known_values(node, inputs)

    def grad(self, node: Operation, dy: Tensor) -> Tensor | None:
        return raw.Cast(dy, DstT=self.SrcT) if self.SrcT in INEXACT and self.DstT in INEXACT else None


@op("input: T", "output: type", T=NUMERIC + QUANTIZED, type=NUMERIC + QUANTIZED, on="numpy", differentiable=False)
class Bitcast(Op):
    """A narrower type adds a last axis for the parts of each element, and a wider one takes such an axis away."""

    type: DType

    def shape_rule(self, input: Spec) -> Shape:
        return self._recast(input.shape)

    def kernel(self, xp: Namespace, input: Array) -> Array:
        shape = self._recast(Shape(input.shape))
        return np.ravel(input).view(self.type.numpy).reshape(shape.dims)

    def _recast(self, shape: Shape) -> Shape:
        old, new = self.T.size, self.type.size
        if old >= new:
            return shape if old == new else shape + Shape([old // new])
        if shape.with_rank_at_least(1)[-1] not in (None, new // old):
            raise ValueError(f"Cannot bitcast due to shape {shape}: its last size must be {new // old}")
        return shape[:-1]

"""Ops that start a graph or pass values on unchanged."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.graph.dtypes import name_in_errors
from stillflow.graph.inference import Known
from stillflow.ops import UNKNOWN, Array, DType, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op


@op(outputs="output: dtype")
class Const(Op):
    value: np.ndarray
    dtype: DType

    def shape_rule(self) -> Shape:
        return Shape(self.value.shape)

    def kernel(self, xp: Namespace) -> Array:
        return self.value

    def known_values(self, node: Operation, inputs: list[Known]) -> Sequence[Known]:
        return [self.value]


@op(outputs="output: dtype", stateful=True, on="numpy")
class Placeholder(Op):
    dtype: DType
    shape: Shape = UNKNOWN

    def shape_rule(self) -> Shape:
        return self.shape

    def kernel(self, xp: Namespace) -> Array:
        shape = f" and shape {self.shape}" if self.shape.dims else ""
        dtype = name_in_errors(self.dtype)
        raise invalid(f"You must feed a value for placeholder tensor '{self.node_name}' with dtype {dtype}{shape}")


@op("input: T", "output: T", forwards=True, sparse_gradient=True)
class Identity(Op):
    def grad(self, node: Operation, *gradients: Any) -> Sequence[Any]:
        return gradients


@op("input: &T", "output: &T", forwards=True, sparse_gradient=True)
class RefIdentity(Identity):
    pass


@op("input: *T", "output: *T", forwards=True, sparse_gradient=True)
class IdentityN(Identity):
    pass


@op("input: T", "output: T", forwards=True, sparse_gradient=True)
class Snapshot(Identity):
    pass


@op("input: dtype", "output: dtype", forwards=True, sparse_gradient=True)
class PlaceholderWithDefault(Identity):
    shape: Shape

    def shape_rule(self, input: Spec) -> Shape:
        self.shape.merge(input.shape)
        return self.shape

    def inputs_for_known_values(self, node: Operation) -> None:
        return None


@op("input: T", "output: T", forwards=True, differentiable=False)
class StopGradient(Op):
    pass


@op("input: T", "output: T", forwards=True)
class PreventGradient(Op):
    message: str = ""

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        raise LookupError(f"Gradient explicitly disabled. Reason: {self.message}")


@op(forwards=True)
class NoOp(Op):
    pass


@op("input: T", "output: T")
class EnsureShape(Identity):
    shape: Shape

    def shape_rule(self, input: Spec) -> Shape:
        return input.shape.merge(self.shape)

    def kernel(self, xp: Namespace, input: Array) -> Array:
        if not self.shape.is_compatible_with(Shape(input.shape)):
            raise invalid(f"Shape of tensor {list(input.shape)} is not compatible with expected shape {self.shape}.")
        return input

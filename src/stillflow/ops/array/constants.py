"""Ops that make tensors from a few numbers."""

from stillflow.graph.dtypes import INDEX
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw


@op("dims: index_type, value: T", "output: T", index_type=INDEX, static="dims", fresh=True)
class Fill(Op):
    def shape_rule(self, dims: Spec, value: Spec) -> Shape:
        dims.shape.with_rank(1)
        value.shape.with_rank(0)
        return dims.as_shape()

    def kernel(self, xp: Namespace, dims: list[int], value: Array) -> Array:
        if value.ndim:
            raise invalid(f"value must be a scalar, got shape {list(value.shape)}")
        return xp.full(dims, value, self.T.numpy)

    def grad(self, node: Operation, dy: Tensor) -> tuple[None, Tensor]:
        return None, raw.Sum(raw.Reshape(dy, [-1]), 0)

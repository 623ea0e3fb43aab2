"""Softmax over the last axis."""

from stillflow.graph.dtypes import FLOATS
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw


def softmax_gradient(softmax: Tensor, dy: Tensor) -> Tensor:
    return (dy - raw.Sum(dy * softmax, -1, keep_dims=True)) * softmax


def _has_classes(logits: Array) -> bool:
    if not logits.ndim:
        raise invalid("logits must have >= 1 dimension, got []")
    return logits.shape[-1] > 0


@op("logits: T", "softmax: T", T=FLOATS, on="size", fresh=True)
class Softmax(Op):
    def shape_rule(self, logits: Spec) -> Shape:
        return logits.shape.with_rank_at_least(1)

    def kernel(self, xp: Namespace, logits: Array) -> Array:
        return xp.softmax(logits) if _has_classes(logits) else xp.copy(logits)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return softmax_gradient(node.outputs[0], dy)


@op("logits: T", "logsoftmax: T", T=FLOATS, on="size", fresh=True)
class LogSoftmax(Softmax):
    def kernel(self, xp: Namespace, logits: Array) -> Array:
        return xp.log_softmax(logits) if _has_classes(logits) else xp.copy(logits)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return dy - raw.Sum(dy, -1, keep_dims=True) * raw.Exp(node.outputs[0])

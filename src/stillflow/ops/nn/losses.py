"""Losses that are single ops. A cross entropy also gives `backprop`, its gradient for the logits."""

import numpy as np

from stillflow.graph.dtypes import FLOATS, INDEX
from stillflow.graph.shapes import merge_dims
from stillflow.ops import SCALAR, Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gather.indexing import for_checks
from stillflow.ops.gradient_helpers import unbroadcast, zeros_like
from stillflow.ops.nn.softmax import softmax_gradient


def _logits_gradient(node: Operation, dloss: Tensor | None, dbackprop: Tensor | None) -> Tensor:
    backprop = node.outputs[1]
    gradient = zeros_like(backprop) if dloss is None else raw.ExpandDims(dloss, -1) * backprop
    return gradient if dbackprop is None else gradient + softmax_gradient(raw.Softmax(node.inputs[0]), dbackprop)


@op("features: T, labels: T", "loss: T, backprop: T", T=FLOATS, on="size", fresh=True)
class SoftmaxCrossEntropyWithLogits(Op):
    def shape_rule(self, features: Spec, labels: Spec) -> list[Shape]:
        shape = features.shape.broadcast(labels.shape).with_rank(2)
        return [shape[:1], shape]

    def kernel(self, xp: Namespace, features: Array, labels: Array) -> list[Array]:
        if features.shape != labels.shape:
            try:
                features = xp.broadcast_to(features, np.broadcast_shapes(features.shape, labels.shape))
            except ValueError:
                raise invalid(
                    "logits and labels must be broadcastable: "
                    f"logits_size={Shape(features.shape)} labels_size={Shape(labels.shape)}"
                ) from None
        if features.ndim != 2:
            raise invalid("logits and labels must be either 2-dimensional, or broadcasted to be 2-dimensional")
        logs = xp.log_softmax(features) if features.shape[1] else features
        return [0 - xp.sum(labels * logs, 1), xp.exp(logs) - labels]

    def grad(self, node: Operation, dloss: Tensor | None, dbackprop: Tensor | None) -> tuple[Tensor, Tensor]:
        features, labels = node.inputs
        dlabels = (
            zeros_like(node.outputs[1]) if dloss is None else raw.ExpandDims(-dloss, -1) * raw.LogSoftmax(features)
        )
        if dbackprop is not None:
            dlabels -= dbackprop
        dfeatures = _logits_gradient(node, dloss, dbackprop)
        return unbroadcast(dfeatures, features, labels), unbroadcast(dlabels, labels, features)


@op("features: T, labels: Tlabels", "loss: T, backprop: T", T=FLOATS, Tlabels=INDEX, on="size", fresh=True)
class SparseSoftmaxCrossEntropyWithLogits(Op):
    def shape_rule(self, features: Spec, labels: Spec) -> list[Shape]:
        shape = features.shape.with_rank(2)
        batch = merge_dims(shape[0], labels.shape.with_rank(1)[0])
        return [Shape([batch]), Shape([batch, shape[1]])]

    def kernel(self, xp: Namespace, features: Array, labels: Array) -> list[Array]:
        if features.ndim != 2 or labels.shape != features.shape[:1]:
            raise invalid(
                "logits must be 2-D, labels must be 1-D, and logits and labels must have the same first dimension, "
                f"got logits shape {Shape(features.shape)} and labels shape {Shape(labels.shape)}"
            )
        batch, classes = features.shape
        if not classes:
            raise invalid(f"Must have at least one class, but got logits shape {Shape(features.shape)}")
        checker, seen = for_checks(xp, labels)
        outside = (seen < 0) | (seen >= classes)
        if checker.any(outside):
            label = int(seen[outside][0])
            raise invalid(f"Received a label value of {label} which is outside the valid range of [0, {classes}).")
        logs = xp.log_softmax(features)
        chosen = xp.arange(batch), labels
        backprop = xp.exp(logs)
        backprop[chosen] -= 1
        return [0 - logs[chosen], backprop]

    def grad(self, node: Operation, dloss: Tensor | None, dbackprop: Tensor | None) -> Tensor:
        return _logits_gradient(node, dloss, dbackprop)


@op("t: T", "output: T", T=FLOATS, on="size", fresh=True)
class L2Loss(Op):
    def shape_rule(self, t: Spec) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace, t: Array) -> Array:
        return xp.sum(t * t) / 2

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return node.inputs[0] * dy

"""Recognises the batch norms that follow a product, fused or not."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from stillflow.api.quantize.common import FUSED_NORMS, LAYERS, UNFUSED_NORM_OUTPUT
from stillflow.graph.graph import Graph
from stillflow.ops import Operation, Tensor


class Average(NamedTuple):
    """The moving average of one of a batch's statistics."""

    value: Tensor
    update: Operation  # multiplies the distance to the batch's value by a rate

    @classmethod
    def following(cls, statistic: Tensor) -> Average | None:
        for distance in statistic.consumers():
            if distance.type == "Sub" and distance.inputs[1] is statistic:
                for update in distance.outputs[0].consumers():
                    if update.type == "Mul" and any("AssignSub" in op.type for op in update.outputs[0].consumers()):
                        return cls(distance.inputs[0], update)
        return None


class Norm(NamedTuple):
    product: Operation
    to_space: Operation | None  # the end of a dilated convolution
    op: Operation  # the fused op, or the last of an unfused norm
    output: Tensor
    gamma: Tensor | None
    mean: Tensor
    variance: Tensor
    epsilon: Tensor | float


def find_norms(graph: Graph) -> Iterator[Norm]:
    """Those whose output is still in use."""
    for op in graph.get_operations():
        norm = (
            _fused(op) if op.type in FUSED_NORMS else _unfused(op) if UNFUSED_NORM_OUTPUT.fullmatch(op.name) else None
        )
        if norm and norm.output.consumers():
            yield norm


def _product_before(op: Operation) -> tuple[Operation, Operation | None] | None:
    to_space = None
    while op.type in ("Identity", "BatchToSpaceND"):
        to_space, op = op if op.type == "BatchToSpaceND" else to_space, op.inputs[0].op
    return (op, to_space) if op.type in LAYERS else None


def _fused(op: Operation) -> Norm | None:
    source, output = op.inputs[0].op, op.outputs[0]
    if source.type == "Reshape" and source.inputs[0].op.type == "MatMul":
        # The op takes images only, so a dense layer's rows are reshaped for it and back.
        if [each.type for each in output.consumers()] != ["Reshape"]:
            return None
        source, output = source.inputs[0].op, output.consumers()[0].outputs[0]
    if (before := _product_before(source)) is None:
        return None
    mean, variance = op.outputs[1:3] if op.attrs["is_training"] else op.inputs[3:5]
    return Norm(*before, op, output, op.inputs[1], mean, variance, op.attrs["epsilon"])


def _unfused(op: Operation) -> Norm | None:
    """`tf.nn.batch_normalization` computes `x * factor + (beta - mean * factor)`."""
    scaled, offset = (tensor.op for tensor in op.inputs)
    if (scaled.type, offset.type) != ("Mul", "Sub") or (before := _product_before(scaled.inputs[0].op)) is None:
        return None
    factor, mean = scaled.inputs[1].op, offset.inputs[1].op.inputs[0]
    root, gamma = (factor.inputs[0].op, factor.inputs[1]) if factor.type == "Mul" else (factor, None)
    if root.type != "Rsqrt":
        return None
    variance, epsilon = root.inputs[0].op.inputs
    return Norm(*before, op, op.outputs[0], gamma, mean, variance, epsilon)

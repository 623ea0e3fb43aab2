"""Counts an op's floating-point operations as TensorFlow's profiler does, since papers quote its numbers.

So ops that it has no count for, `AddV2` and `BatchMatMul` among them, count as none.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from stillflow.graph.graph import Graph
from stillflow.graph.operation import Operation
from stillflow.graph.shapes import Shape
from stillflow.graph.tensor import Tensor

_ONCE = """Add Sub Mul RealDiv Pow Maximum Minimum Neg Log Square Reciprocal BiasAdd AssignAdd AssignSub Equal NotEqual
Greater GreaterEqual Less LessEqual"""
_PER_ELEMENT = {**dict.fromkeys(_ONCE.split(), 1), "Rsqrt": 2, "SquaredDifference": 2, "RsqrtGrad": 4, "Softmax": 5}


class _Unknown(Exception):
    pass


@dataclass
class OpStats:
    statistic_type: str
    value: int | None = None  # None for an op type that has no such statistic

    def __iadd__(self, other: "OpStats") -> "OpStats":
        if other.statistic_type != self.statistic_type:
            raise ValueError(f"Can't add an OpStat of type {other.statistic_type} to one of {self.statistic_type}.")
        if other.value is not None:
            self.value = (self.value or 0) + other.value
        return self


def get_stats_for_node_def(graph: Graph, node: Any, statistic_type: str) -> OpStats:
    def size(tensor: Tensor, axes: slice = slice(None)) -> int:
        count = tensor.static_shape[axes].size
        if count is None:
            raise ValueError(f"The shape of {tensor.name} is not fully defined: {tensor.shape}")
        return count

    if statistic_type != "flops":
        return OpStats(statistic_type)
    return OpStats(statistic_type, _count(graph.get_operation_by_name(node.name), size))


def float_ops(node: Operation, shape_of: Callable[[Tensor], Shape]) -> int:
    """Zero if a shape that the count needs is unknown."""

    def size(tensor: Tensor, axes: slice = slice(None)) -> int:
        count = shape_of(tensor)[axes].size
        if count is None:
            raise _Unknown
        return count

    try:
        return _count(node, size) or 0
    except _Unknown:
        return 0


def _count(node: Operation, size: Callable[..., int]) -> int | None:
    inputs, outputs, but_last = node.inputs, node.outputs, slice(-1)
    match node.type:
        case "MatMul":
            return 2 * size(outputs[0]) * size(inputs[1], slice(1, 2) if node.attrs["transpose_b"] else slice(1))
        case "Conv2D":
            return 2 * size(outputs[0]) * size(inputs[1], but_last)
        case "DepthwiseConv2dNative":
            return 2 * size(outputs[0]) * size(inputs[1], slice(2))
        case "Conv2DBackpropInput":
            return 2 * size(inputs[2]) * size(inputs[1], but_last)
        case "Conv2DBackpropFilter":
            return 2 * size(inputs[2]) * size(outputs[0], but_last)
        case "AvgPool" | "MaxPool":
            return size(outputs[0]) * math.prod(node.attrs["ksize"])
        case "AvgPoolGrad":
            return 2 * size(inputs[1]) * math.prod(node.attrs["ksize"])
        case "MaxPoolGrad":
            return size(inputs[1]) * (math.prod(node.attrs["ksize"]) + 1)
        case "Sum" | "ArgMax" | "ArgMin" | "BiasAddGrad":
            return size(inputs[0]) - size(outputs[0])
        case "Mean":
            return size(inputs[0])
        case "L2Loss":
            return 3 * size(inputs[0]) - 1
        case "AddN":
            return size(outputs[0]) * (len(inputs) - 1)
    return _PER_ELEMENT[node.type] * size(outputs[0]) if node.type in _PER_ELEMENT else None

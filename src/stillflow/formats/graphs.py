"""Operations as `NodeDef` and `GraphDef` messages."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from stillflow.formats import messages
from stillflow.formats.attrs import to_attr_value
from stillflow.graph.operation import Operation

# The op types and attrs that we write are those of TensorFlow 1.15, whichever release the program was written for.
PRODUCER = 134


def to_node_def(op: Operation) -> Any:
    node = messages.NodeDef()
    _fill(node, op)
    return node


def to_graph_def(ops: Iterable[Operation], add_shapes: bool = False) -> Any:
    graph_def = messages.GraphDef(versions={"producer": PRODUCER})
    for op in ops:
        node = graph_def.node.add()
        _fill(node, op)
        if add_shapes and op.outputs:
            node.attr["_output_shapes"].CopyFrom(to_attr_value([tensor.static_shape for tensor in op.outputs]))
    return graph_def


def _fill(node: Any, op: Operation) -> None:
    node.name, node.op, node.device = op.name, op.type, op.device
    node.input.extend(tensor.name.removesuffix(":0") for tensor in op.inputs)
    node.input.extend(f"^{source.name}" for source in op.control_inputs)
    for key, value in op.attrs.items():
        node.attr[key].CopyFrom(to_attr_value(value))

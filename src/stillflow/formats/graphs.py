"""Operations as `NodeDef` and `GraphDef` messages."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from stillflow.formats import messages
from stillflow.formats.attrs import to_attr_value
from stillflow.graph import releases
from stillflow.graph.operation import Operation

# The first release that wrote each number. Those before 0.12 get one that only says so.
_PRODUCERS = {
    (0, 5): 16, (0, 12): 17, (1, 0): 21, (1, 2): 22, (1, 3): 24, (1, 6): 26, (1, 11): 27, (1, 14): 38, (1, 15): 134,
}  # fmt: skip


def producer() -> int:
    """The GraphDef version of the program's release. Op types and attrs are those of 1.15 whatever it is."""
    release = tuple(map(int, releases.version().split(".")))
    return max(number for first, number in _PRODUCERS.items() if first <= release)


def to_node_def(op: Operation) -> Any:
    node = messages.NodeDef()
    _fill(node, op)
    return node


def to_graph_def(ops: Iterable[Operation], add_shapes: bool = False) -> Any:
    graph_def = messages.GraphDef(versions={"producer": producer()})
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

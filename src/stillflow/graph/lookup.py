"""Finding a graph's tensor or operation from its name, or from an object that stands for it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from stillflow.graph.operation import Operation
from stillflow.graph.tensor import Tensor

if TYPE_CHECKING:
    from stillflow.graph.graph import Graph


def element_of(graph: Graph, obj: Any, allow_tensor: bool, allow_operation: bool) -> Any:
    """The tensor or operation that an object or a name stands for."""
    if hasattr(obj, "_as_graph_element"):
        obj = obj._as_graph_element()
    if isinstance(obj, bytes):
        obj = obj.decode()
    if isinstance(obj, str):
        if not (allow_tensor if ":" in obj else allow_operation):
            found, wanted = ("a Tensor", "an Operation") if ":" in obj else ("an Operation", "a Tensor")
            raise ValueError(
                f"The name {obj!r} refers to {found}, not {wanted}. Tensors are named <op_name>:<output_index>."
            )
        return _tensor_named(graph, obj) if ":" in obj else _operation_named(graph, obj)
    if (allow_tensor and isinstance(obj, Tensor)) or (allow_operation and isinstance(obj, Operation)):
        if obj.graph is not graph:
            raise ValueError(f"{type(obj).__name__} {obj!r} is not an element of this graph.")
        return obj
    wanted = " or ".join(["Tensor"] * allow_tensor + ["Operation"] * allow_operation)
    raise TypeError(f"Can not convert a {type(obj).__name__} into a {wanted}.")


def _operation_named(graph: Graph, name: str) -> Operation:
    if name not in graph._nodes_by_name:
        raise KeyError(f"The name {name!r} refers to an Operation not in the graph.")
    return graph._nodes_by_name[name]


def _tensor_named(graph: Graph, name: str) -> Tensor:
    op_name, _, index = name.partition(":")
    if not index.isdecimal():
        raise ValueError(f"The name {name!r} is not a valid Tensor name, which is <op_name>:<output_index>.")
    op = graph._nodes_by_name.get(op_name)
    if op is None or int(index) >= len(op.outputs):
        cause = "does not exist in the graph" if op is None else f"only has {len(op.outputs)} outputs"
        raise KeyError(
            f"The name {name!r} refers to a Tensor which does not exist. The operation, {op_name!r}, {cause}."
        )
    return op.outputs[int(index)]

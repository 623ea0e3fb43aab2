"""What the Keras packages ask TensorFlow about tensors."""

from collections import defaultdict
from typing import Any

from stillflow.api.variables.variable import Variable
from stillflow.graph import nest
from stillflow.graph.composites import SparseValue
from stillflow.graph.operand import Operand
from stillflow.graph.operation import Operation
from stillflow.graph.tensor import Tensor
from stillflow.graph.walks import reachable

TensorLike = Tensor | SparseValue


def is_dense_tensor_like(t: Any) -> bool:
    return isinstance(t, Operand) and not isinstance(t, SparseValue)


def graph_element_behind(obj: Any) -> Tensor | Operation | None:
    """The tensor that a variable or the like stands for. None for anything else, a tensor included."""
    return obj._as_graph_element() if hasattr(obj, "_as_graph_element") else None


def get_reachable_from_inputs(inputs: Any, targets: Any = None) -> set[Any]:
    """The inputs, and the ops and tensors that depend on them. `targets` only allows a search to stop early."""
    given = nest.flatten(inputs, expand_composites=True)
    followers: dict[Any, list[Any]] = defaultdict(list)
    for graph in {each.graph for each in given if hasattr(each, "graph")}:
        for op in graph.get_operations():
            followers[op] += op.outputs
            for source in [*op.inputs, *op.control_inputs]:
                followers[source].append(op)
    variable_ops = [each.op for each in given if isinstance(each, Variable)]
    return set(reachable([*given, *variable_ops], followers.__getitem__))

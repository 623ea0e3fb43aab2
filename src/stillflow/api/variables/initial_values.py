"""Lets an initial value use reference variables that are not initialised yet."""

from __future__ import annotations

from collections.abc import Callable

from stillflow.api.variables.per_graph import state_of
from stillflow.graph.graph import Graph
from stillflow.graph.walks import inputs_first
from stillflow.ops import Operation, Tensor


class SafeValues:
    """Copies the ops between variables and an initial value, so that they start from `initialized_value()`.

    Each op of a graph is visited once, however many initial values use it.
    """

    def __init__(self) -> None:
        self.initialized_values: dict[Operation, Callable[[], Tensor]] = {}
        self._safe_outputs: dict[Operation, list[Tensor]] = {}
        self._rewirings = 0

    @staticmethod
    def of(graph: Graph) -> SafeValues:
        return state_of(graph, "__safe_initial_values", SafeValues)

    def make_safe(self, value: Tensor) -> Tensor:
        if self._rewirings != value.graph.rewirings:
            self._rewirings, self._safe_outputs = value.graph.rewirings, {}
        for op in inputs_first([value.op], self._unvisited_sources):
            if op not in self._safe_outputs:
                self._safe_outputs[op] = self._visit(op)
        return self._safe(value)

    def _safe(self, tensor: Tensor) -> Tensor:
        return self._safe_outputs[tensor.op][tensor.value_index]

    def _unvisited_sources(self, op: Operation) -> list[Operation]:
        return [] if op in self._safe_outputs or _stays(op) else [tensor.op for tensor in op.inputs]

    def _visit(self, op: Operation) -> list[Tensor]:
        if op in self.initialized_values:
            return [self.initialized_values[op]()]
        if _stays(op) or (inputs := list(map(self._safe, op.inputs))) == op.inputs:
            return op.outputs
        with op.graph.control_dependencies(op.control_inputs):
            copy = op.graph.add_operation(op.type, inputs, dict(op.attrs), op.name)
        for ours, theirs in zip(copy.outputs, op.outputs):
            ours.set_shape(theirs.static_shape)
        self._safe_outputs[copy] = copy.outputs
        return copy.outputs


def _stays(op: Operation) -> bool:
    """A loop is not copied, and neither is an op that needs the variable itself."""
    return op.type == "Exit" or any(argument.is_ref for argument in op.rule.signature.inputs)

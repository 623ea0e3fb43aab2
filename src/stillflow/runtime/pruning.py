"""Finds the ops that a run needs, and sorts them by the loop that they run in."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from stillflow.graph.errors import invalid
from stillflow.graph.operation import Operation
from stillflow.graph.regions import Loop, units_by_loop
from stillflow.graph.tensor import Tensor
from stillflow.graph.walks import CycleError, reachable
from stillflow.ops.unknown import refuse_unknown


class Pruned:
    """The needed ops. `given` tensors and `finished` ops are not computed."""

    def __init__(self, roots: Iterable[Operation], given: Collection[Tensor], finished: Collection[Operation]) -> None:
        self._given, self._finished = given, finished
        self.ops = reachable([op for op in roots if not self._is_settled(op)], self._sources)
        refuse_unknown(self.ops)

    def _is_settled(self, op: Operation) -> bool:
        return op in self._finished or (op.type.startswith("Placeholder") and op.outputs[0] in self._given)

    def _sources(self, op: Operation) -> list[Operation]:
        sources = [tensor.op for tensor in op.inputs if tensor not in self._given]
        if op.control_inputs:
            sources += [other for other in op.control_inputs if not self._is_settled(other)]
        return sources

    def in_order(self) -> dict[Loop | None, list[Operation | Loop]]:
        try:
            return units_by_loop(self.ops, self._sources)
        except CycleError as error:
            raise invalid(str(error)) from None

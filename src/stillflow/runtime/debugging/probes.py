"""Probes: steps that show tensors to a function, after the op that makes them and before their consumers."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from stillflow.graph.guards import all_of
from stillflow.graph.regions import Loop
from stillflow.ops import Namespace, Op, Operation, Tensor
from stillflow.ops.declaration import Signature, Traits
from stillflow.ops.signature import parse_arguments
from stillflow.runtime.lowering import Lowering, _Block
from stillflow.runtime.pruning import Pruned
from stillflow.runtime.settings import Settings
from stillflow.runtime.steps import Call, Use

if TYPE_CHECKING:
    from stillflow.runtime.state import Run


class Probe(NamedTuple):
    tensors: list[Tensor]
    look: Callable[[list[Any]], None]  # A variable comes as its `Cell`, since it may not be initialised.


Observer = Callable[[Operation], Iterable[Probe]]


def observed(settings: Settings, observer: Observer) -> Settings:
    """Settings under which each op runs by itself, so that every tensor exists."""
    return dataclasses.replace(settings, observer=observer, optimize=False, native="off", device="cpu")


class _Look(Op):
    traits = Traits(on="numpy", stateful=True)

    def kernel(self, xp: Namespace, values: list[Any]) -> None:
        self.look(values)


_Look.signature = Signature("Probe", parse_arguments("values: N*variant"), [], {}, _Look)


class ProbedLowering(Lowering):
    def __init__(self, pruned: Pruned, given: dict[Tensor, Use], run: Run, observer: Observer) -> None:
        self._observer = observer
        super().__init__(pruned, given, run, optimize=False)

    def _lower_op(self, block: _Block, op: Operation) -> None:
        super()._lower_op(block, op)
        self._probe(block, op)

    def _lower_loop(self, parent: _Block, loop: Loop) -> None:
        super()._lower_loop(parent, loop)
        for op in self._exits[loop]:
            self._probe(parent, op)

    def _probe(self, block: _Block, op: Operation) -> None:
        for tensors, look in self._observer(op):
            uses = [self._use(block, tensor)._replace(is_alias=False) for tensor in tensors]
            step = self.step_of[op]
            call = Call(op, [step], all_of([step.guard, *(use.guard for use in uses)]))
            call.rule, call.is_needed = _Look(op.name, {"N": len(uses), "look": look}), True
            call.take(uses)
            block.steps.append(call)
            for tensor in tensors:
                if tensor.op is op and tensor not in self._given:
                    call.after.append(self.uses[tensor].after or step)
                    self.uses[tensor] = self.uses[tensor]._replace(after=call)

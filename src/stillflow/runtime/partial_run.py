"""One run that a program advances piece by piece."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from typing import Any

import numpy as np

from stillflow.graph.errors import invalid
from stillflow.graph.operation import Operation
from stillflow.graph.regions import loop_left_by
from stillflow.graph.tensor import Tensor
from stillflow.runtime.fetches import Fetches
from stillflow.runtime.plan import Plan
from stillflow.runtime.pruning import Pruned
from stillflow.runtime.settings import Settings
from stillflow.runtime.source import DEAD
from stillflow.runtime.state import Run
from stillflow.runtime.steps import NEVER, Use, Value


def _check_open(items: Iterable[Any], declared: Set[Any], unused: Set[Any], use: str) -> None:
    for item in items:
        if item not in declared:
            raise invalid(f"{item.name} cannot be {use}: it was not specified in partial_run_setup.")
        if item not in unused:
            raise invalid(f"In this partial run, {item.name} has already been {use}.")


class PartialRun:
    """Each piece is a plan of its own, in which all that earlier pieces computed is constant."""

    def __init__(self, feeds: Sequence[Tensor], fetches: Fetches) -> None:
        self._feeds, self._unfed = set(feeds), set(feeds)
        self._fetches: set[Tensor | Operation] = {*fetches.tensors, *fetches.targets}
        self._unfetched = set(self._fetches)
        self._all_ops = Pruned(self._roots(fetches), self._feeds, ()).ops
        self._settled: dict[Tensor, Use] = {}
        self._finished: set[Operation] = set()

    @property
    def is_done(self) -> bool:
        return not self._unfetched

    def advance(self, fed: dict[Tensor, np.ndarray], fetches: Fetches, run: Run, settings: Settings) -> list[Any]:
        wanted: list[Tensor | Operation] = [*fetches.tensors, *fetches.targets]
        _check_open(fed, self._feeds, self._unfed, "fed")
        _check_open(wanted, self._fetches, self._unfetched, "fetched")
        roots = self._roots(fetches)
        ops = Pruned(roots, self._feeds, self._finished).ops
        # A loop runs once, so it gives now all that later pieces will want of it.
        loops = {loop_left_by(op) for op in ops if op.type == "Exit"}
        roots += [op for op in self._all_ops if op.type == "Exit" and op.loop is None and loop_left_by(op) in loops]
        ops = Pruned(roots, self._feeds, self._finished).ops
        for tensor in [*fetches.tensors, *(tensor for op in ops for tensor in op.inputs)]:
            if tensor in self._unfed and tensor not in fed:
                raise invalid(f"The fetches can't be computed from the feeds that have been fed so far: {tensor.name}")
        self._unfed -= fed.keys()
        self._unfetched -= set(wanted)
        self._settled.update((tensor, Use(Value(constant=array.copy()))) for tensor, array in fed.items())

        made = [tensor for op in ops if op.loop is None for tensor in op.outputs if tensor not in self._feeds]
        plan = Plan([], [*fetches.tensors, *made], roots, run, settings, self._settled, self._finished)
        results = plan(run, [])
        count = len(fetches.tensors)
        for tensor, result, cell in zip(made, results[count:], plan.aliased_cells[count:]):
            if result is DEAD:
                self._settled[tensor] = Use(Value(constant=None), NEVER)
            else:
                self._settled[tensor] = Use(Value(constant=cell or result), is_alias=cell is not None)
        self._finished.update(op for op in ops if op.loop is None)
        return results[:count]

    def _roots(self, fetches: Fetches) -> list[Operation]:
        return [tensor.op for tensor in fetches.tensors if tensor not in self._feeds] + fetches.targets

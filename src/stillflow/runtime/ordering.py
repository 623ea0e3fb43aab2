"""Puts steps in the order in which they run.

Edges come first. Where they leave a choice, a variable's initializer comes before its other uses, a read comes
before a write, and after that the op that was made first comes first.
"""

from __future__ import annotations

import functools
import heapq
import operator
from collections import defaultdict
from collections.abc import Iterator

from stillflow.graph.walks import reachable
from stillflow.ops import Cell
from stillflow.runtime.steps import Repeat, Step


def put_in_order(steps: list[Step]) -> list[Step]:
    """Takes steps in any order that their edges allow, and returns those that have work to do."""
    for step in steps:
        if isinstance(step, Repeat):
            assert step.proceed.after is not None
            head = reachable([step.proceed.after], lambda each: each.after)
            step.head = put_in_order([each for each in step.body if each in head])
            step.body = put_in_order([each for each in step.body if each not in head])
    return [step for step in _Scheduler(steps).order() if step.is_needed and type(step) is not Step]


def is_initializer(step: Step) -> bool:
    node = step.node
    return node.type in ("Assign", "AssignVariableOp") and node.name == f"{node.inputs[0].op.name}/Assign"


class _Scheduler:
    def __init__(self, steps: list[Step]) -> None:
        self._steps = steps
        self._position = {step: position for position, step in enumerate(steps)}
        # The steps that have yet to run, by variable.
        self._readers: dict[Cell, set[Step]] = defaultdict(set)
        self._initializers: dict[Cell, set[Step]] = defaultdict(set)
        for step in steps:
            for cell in step.reads:
                self._readers[cell].add(step)
            for cell in step.writes if is_initializer(step) else ():
                self._initializers[cell].add(step)

    def order(self) -> list[Step]:
        followers: dict[Step, list[Step]] = defaultdict(list)
        missing = dict.fromkeys(self._steps, 0)
        for step in self._steps:
            for earlier in step.after:
                if earlier in missing:
                    followers[earlier].append(step)
                    missing[step] += 1
        ready = sorted(self._entry(step) for step in self._steps if not missing[step])
        held: list[Step] = []
        released: set[Step] = set()
        ordered = []
        while ready or held:
            if not ready:
                released = self._release(held)
                ready = sorted(map(self._entry, released))
                held = [step for step in held if step not in released]
            step = heapq.heappop(ready)[2]
            if (step.reads or step.writes) and step not in released and any(self._preferred_before(step)):
                held.append(step)
                continue
            ordered.append(step)
            for cell in step.reads:
                self._readers[cell].discard(step)
            for cell in step.writes:
                self._initializers[cell].discard(step)
            for follower in followers[step]:
                missing[follower] -= 1
                if not missing[follower]:
                    heapq.heappush(ready, self._entry(follower))
        return ordered

    def _entry(self, step: Step) -> tuple[int, int, Step]:
        return step.node._id, self._position[step], step

    def _preferred_before(self, step: Step) -> Iterator[Step]:
        groups = [self._initializers[cell] for cell in step.reads | step.writes]
        if not is_initializer(step):
            groups += [self._readers[cell] for cell in step.writes]
        return (other for group in groups for other in group if other is not step)

    def _release(self, held: list[Step]) -> set[Step]:
        """Nothing else can run. A held step may go if all that it waits for is waiting for it in turn."""
        if len(held) == 1:
            return set(held)
        free = {step for step in held if all(self._follows(other, step) for other in self._preferred_before(step))}
        return free or {min(held, key=self._entry)}

    def _follows(self, step: Step, writer: Step) -> bool:
        bits, writers_before = self._ancestry
        return writer in bits and bool(writers_before[step] >> bits[writer] & 1)

    @functools.cached_property
    def _ancestry(self) -> tuple[dict[Step, int], dict[Step, int]]:
        """A bit for each writer, and for each step the bits of the writers that edges put before it."""
        bits: dict[Step, int] = {}
        writers_before: dict[Step, int] = {}
        for step in self._steps:
            masks = [writers_before[earlier] for earlier in step.after if earlier in writers_before]
            if step.writes:
                masks.append(1 << bits.setdefault(step, len(bits)))
            writers_before[step] = functools.reduce(operator.or_, masks) if masks else 0
        return bits, writers_before

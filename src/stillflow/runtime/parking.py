"""Keeps an op that waits, such as a dequeue, from holding up the ops of its run that could end the wait.

A plan that needs this is cut into pieces, which run in the plan's order as long as nothing waits. When a kernel is
about to wait, another thread goes on with the pieces that lead to other such ops and do not depend on the waiting one.
"""

from __future__ import annotations

import contextvars
import itertools
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from stillflow.graph.guards import Guard
from stillflow.graph.walks import reachable
from stillflow.runtime.runners import PlanFunction, runner
from stillflow.runtime.settings import Settings
from stillflow.runtime.source import DEAD
from stillflow.runtime.steps import Call, Choice, Repeat, Step, Use, Value

if TYPE_CHECKING:
    from stillflow.runtime.state import Run


class _Piece(NamedTuple):
    function: PlanFunction
    inputs: list[Value]
    outputs: list[Value]
    after: int  # a bit for each piece that must be done first
    is_urgent: bool  # it waits, or leads to an op that does


def _waits(step: Step) -> bool:
    if isinstance(step, Repeat):
        return any(map(_waits, step.head + step.body))
    return isinstance(step, Call) and step.rule.traits.waits


def parking_function(
    steps: list[Step], ordered: list[Step], parameters: Sequence[Value], results: Sequence[Use], settings: Settings
) -> PlanFunction | None:
    """Stands in for `Source.function`. None if edges put each op that waits after the one before.

    `steps` are all of a plan's, in an order that edges allow, and `ordered` those that have work to do.
    """
    waiters = {step: 1 << number for number, step in enumerate(filter(_waits, ordered))}
    if len(waiters) < 2:
        return None
    waiters_before = _marks_before(steps, waiters)
    if all(waiters_before[later] & waiters[earlier] for earlier, later in itertools.pairwise(waiters)):
        return None
    urgent = reachable(waiters, lambda step: step.after)
    runs = itertools.groupby(ordered, lambda step: step in urgent and (waiters_before[step], waiters.get(step)))
    groups = [list(group) for _, group in runs]
    if groups[-1][0] in urgent:
        groups.append([])  # The last piece gives the results, and so must come after all others.
    pieces_before = _marks_before(steps, {step: 1 << at for at, group in enumerate(groups) for step in group})

    pieces: list[_Piece] = []
    wanted_later: set[Value] = set()
    for at, group in reversed(list(enumerate(groups))):
        made = {value: step for step in group for value in step.outputs}
        outputs = [value for value in made if value in wanted_later]
        given = [Use(value, _guard_of(value, made[value])) for value in outputs] if pieces else results
        inputs = [value for value in dict.fromkeys(_needs(group, given)) if not value.is_constant and value not in made]
        wanted_later.update(inputs)
        is_urgent, after = bool(group) and group[0] in urgent, 0
        for step in group:
            after |= pieces_before[step]
        after = (after if is_urgent else -1) & (1 << at) - 1
        pieces.append(_Piece(runner(group, inputs, given, settings), inputs, outputs, after, is_urgent))
    pieces.reverse()
    return lambda run, *values: _Progress(pieces, run, dict(zip(parameters, values))).finish()


def _marks_before(steps: list[Step], marks: dict[Step, int]) -> dict[Step, int]:
    """For each step, the marks of all that edges put before it."""
    before: dict[Step, int] = {}
    for step in steps:
        found = 0
        for earlier in step.after:
            found |= before[earlier] | marks.get(earlier, 0)
        before[step] = found
    return before


def _guard_of(value: Value, maker: Step) -> Guard:
    """When the value exists. A merge has a value only if one of its inputs had."""
    if isinstance(maker, Choice) and value is not maker.outputs[2]:
        return maker.guard | {(maker.outputs[2], True)}
    return maker.guard


def _needs(steps: list[Step], results: Sequence[Use]) -> Iterator[Value]:
    for step in steps:
        yield from step.values_used()
    guarded: list[Step | Use] = [*steps, *(use for step in steps for use in step.inputs), *results]
    yield from (predicate for each in guarded for predicate, _ in each.guard)
    yield from (use.value for use in results)


class _Progress:
    """One run through the pieces. It is that run's `Watcher`."""

    def __init__(self, pieces: list[_Piece], run: Run, values: dict[Value, Any]) -> None:
        self._pieces, self._values = pieces, values
        self._run: Any = run.watched_by(self)
        self._changed = threading.Condition()
        self._unstarted = list(range(len(pieces) - 1))
        self._done = 0
        self.failure: BaseException | None = None

    def finish(self) -> list[Any]:
        """The calling thread does all that is not urgent, which is the heavy work."""
        last = self._pieces[-1]
        try:
            while self._done != last.after:
                with self._changed:
                    while (at := self._claim(urgent_only=False)) is None and self._done != last.after:
                        if self.failure is not None:
                            raise self.failure
                        self._changed.wait()
                if at is not None:
                    self._do(at)
            return last.function(self._run, *map(self._values.pop, last.inputs))
        except BaseException as error:
            self.failure = self.failure or error
            if self.failure is error or not isinstance(error, Exception):
                raise
        finally:
            self._run = None  # It refers back to this object, whose values should not wait for the collector.
        raise self.failure  # It came first, and cancelled this thread's wait.

    def before_waiting(self) -> None:
        with self._changed:
            at = self._claim(urgent_only=True)
        if at is not None:
            threading.Thread(target=contextvars.copy_context().run, args=(self._help, at), daemon=True).start()

    def _help(self, at: int | None) -> None:
        try:
            while at is not None:
                self._do(at)
                with self._changed:
                    at = self._claim(urgent_only=True)
        except BaseException as error:
            with self._changed:
                self.failure = self.failure or error
                self._changed.notify()

    def _claim(self, urgent_only: bool) -> int | None:
        for at in self._unstarted if self.failure is None else ():
            piece = self._pieces[at]
            if not piece.after & ~self._done and (piece.is_urgent or not urgent_only):
                self._unstarted.remove(at)
                return at
        return None

    def _do(self, at: int) -> None:
        piece, values = self._pieces[at], self._values
        for value, result in zip(piece.outputs, piece.function(self._run, *[values[each] for each in piece.inputs])):
            values[value] = False if result is DEAD else result  # Only a guard can look at a dead value.
        with self._changed:
            self._done |= 1 << at
            self._changed.notify()

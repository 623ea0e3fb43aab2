"""Walks a plan's steps once, and records a program that does the same."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from stillflow.backends.native.arrays import Traced
from stillflow.backends.native.instructions import Buffer, Kind, Loop
from stillflow.backends.native.namespace import RecordingNamespace
from stillflow.backends.native.primitives import DTYPES
from stillflow.backends.native.recorder import Recorder
from stillflow.backends.native.sizes import Int, Size, Untraceable, same
from stillflow.graph.guards import Guard
from stillflow.ops import Cell
from stillflow.runtime.native import carriers, containers
from stillflow.runtime.native.boundary import Boundary, InPython
from stillflow.runtime.native.calls import Calls
from stillflow.runtime.native.observation import Seen, at_exit, is_journaled
from stillflow.runtime.native.values import Current, Demoted, Fixed, Refused, Variable
from stillflow.runtime.steps import Call, Choice, Read, Repeat, Step, Test, Use, Value, flattened


class Tracer:
    """`in_python` has the steps, variables and containers that are left to Python, each with the reason.

    The outputs of `distrusted` steps have had other sizes than their inputs suggested.
    """

    def __init__(
        self, seen: Mapping[Hashable, Seen], in_python: Mapping[Hashable, str], distrusted: set[Step], cores: int
    ) -> None:
        self.recorder = Recorder(cores)
        self.xp = RecordingNamespace(self.recorder)
        self.feeds: list[Buffer] = []
        self.variables: dict[Cell, Variable] = {}
        self.reasons: dict[Step, str | None] = {}  # None for a step that is compiled
        self._seen, self._in_python, self._distrusted = seen, in_python, distrusted
        self._boundary, self._calls = Boundary(self.xp), Calls(self.xp, seen)
        self._items: dict[Value, Any] = {}
        self._position: dict[Step, int] = {}
        self._last_use: dict[Value, float] = {}
        self._views_of: dict[Buffer, list[Value]] = defaultdict(list)  # values that share a variable's memory
        self._written: set[Cell] = set()

    def trace(self, steps: list[Step], parameters: Sequence[Value], results: Sequence[Use]) -> None:
        self._survey(steps, results)
        with self.recorder.inside(self.recorder.entry):
            seen = [self._seen[value] for value in parameters]
            self.feeds = list(map(self._boundary.borrow, seen))
            self._items.update(zip(parameters, self._boundary.take_feeds(self.feeds, parameters, seen)))
            cells = [use.value.cell for use in _uses(steps, results)]
            self.variables = {cell: self._variable(cell) for cell in dict.fromkeys(cells) if cell is not None}
        self._block(steps)
        self.recorder.origin = None
        if not all(same(self._condition(use.guard), 1) for use in results):
            raise Refused("a result lies in a branch")
        items = [Current(self._item(use.value)) if use.is_alias else self._item(use.value) for use in results]
        self._boundary.finish([Fixed(x.cell) if isinstance(x, Variable) else x for x in items], self.variables.values())

    def _survey(self, steps: list[Step], results: Sequence[Use]) -> None:
        everything = list(flattened(steps))
        self._position = {step: position for position, step in enumerate(everything)}
        for position, step in enumerate(everything):
            for value in step.values_used():
                self._last_use[value] = max(self._last_use.get(value, 0), position)
            if isinstance(step, Repeat):
                self._last_use.update((use.value, math.inf) for use in step.nexts)
            self._written |= step.writes
        self._last_use.update((use.value, math.inf) for use in results)
        if any(each.is_cell for each in self._seen.values()):
            raise Refused("it chooses variables while it runs")
        for step in everything:
            if isinstance(step, Call) and step.rule.traits.context:
                # A function may write a variable that it is given.
                given = {use.value.cell for use in step.inputs if use.value.cell and not use.is_alias} - step.writes
                if given and any(given & (other.reads | other.writes) for other in everything if other is not step):
                    raise Refused("a function shares a variable with the rest of the run")

    def _variable(self, cell: Cell) -> Variable:
        if cell in self._in_python or not cell.is_initialized or cell.value.dtype not in DTYPES:
            return Variable(cell, Buffer(np.dtype(object), Kind.VARIABLE), None)
        buffer = self.xp.buffer(cell.value.dtype, Kind.VARIABLE)
        return Variable(cell, buffer, self._boundary.measure(buffer, cell.value.shape))

    def _item(self, value: Value) -> Any:
        if not value.is_constant:
            return self._items[value]
        constant = value.constant
        if value.cell is not None:
            return self.variables[value.cell]
        if value not in self._items:
            is_array = isinstance(constant, np.ndarray | np.generic) and constant.dtype in DTYPES
            self._items[value] = self.xp.asarray(constant) if is_array else Fixed(constant)
        return self._items[value]

    def _read(self, use: Use) -> Any:
        item = self._item(use.value)
        if isinstance(item, Variable) and use.is_alias:
            return Current(item) if item.array is None else item.array
        return item

    def _bind(self, values: Iterable[Value], items: Iterable[Any]) -> None:
        for value, item in zip(values, items, strict=True):
            self._items[value] = item
            if isinstance(item, Traced) and item.entries is None and item.view.buffer.kind is Kind.VARIABLE:
                self._views_of[item.view.buffer].append(value)

    def _detach(self, cells: Iterable[Cell], position: int) -> None:
        """Copies the values that are still needed and that a write of these variables would change."""
        for buffer in sorted((self.variables[cell].buffer for cell in cells), key=lambda each: each.number):
            for value in self._views_of.pop(buffer, ()):
                if self._last_use.get(value, -1) >= position:
                    self._items[value] = self.xp.copy(self._items[value])

    def _condition(self, guard: Guard) -> Int:
        result: Int = 1
        for predicate, wanted in sorted(guard, key=lambda condition: condition[0].number):
            truth = predicate.constant if predicate.is_constant else self._items.get(predicate, 0)
            if not isinstance(truth, Int):
                raise Refused("it is part of a branch")
            result = result * (truth if wanted else 1 - truth)
        return result

    def _block(self, steps: list[Step]) -> None:
        for guard, grouped in itertools.groupby(steps, key=lambda step: step.guard):
            condition, stretch = self._condition(guard), list(grouped)
            if same(condition, 0):
                continue
            if not isinstance(condition, Size):
                for step in stretch:
                    self._step(step)
                continue
            self._detach(self._written, self._position[stretch[0]])
            with self.recorder.when(condition):
                for step in stretch:
                    self._step(step)
                self._detach(self._written, self._position[stretch[-1]] + 1)

    def _step(self, step: Step) -> None:
        self.recorder.origin = step
        if any(value not in self._seen and at_exit(value) not in self._seen for value in step.outputs[:1]):
            self.recorder.guard(0)  # No run has come this way. The first that does will be observed.
            self._bind(step.outputs, [0 if isinstance(step, Test) else Fixed(None)] * len(step.outputs))
        elif isinstance(step, Repeat):
            self._repeat(step)
        elif isinstance(step, Choice):
            self._choice(step)
        elif isinstance(step, Test):
            self._test(step)
        elif isinstance(step, Read) and isinstance(item := self._read(step.inputs[0]), Traced):
            self._bind(step.outputs, [item])
        else:
            self._detach(step.writes, self._position[step])
            self._call(step)

    def _call(self, step: Step) -> None:
        items = list(map(self._read, step.inputs))
        try:
            if step in self._in_python or not isinstance(step, Call):
                raise Untraceable(self._in_python.get(step, "its variable is left to Python"))
            inputs = [
                self.xp.copy(item)
                if use.is_alias and use.value.cell in step.writes and isinstance(item, Traced)
                else item
                for use, item in zip(step.inputs, items)
            ]
            self._bind(step.outputs, self._calls.trace(step, inputs))
            self.reasons[step] = None
        except Untraceable as reason:
            self.reasons[step] = str(reason)
            self._leave_to_python(step, items, str(reason))

    def _leave_to_python(self, step: Step, items: list[Any], reason: str) -> None:
        boundary = self._boundary
        for owner in filter(None, map(containers.owner_of, items)):
            raise Demoted(owner, reason)
        written = sorted((self.variables[cell] for cell in step.writes), key=lambda each: each.buffer.number)
        if isinstance(step, Call) and step.rule.traits.writes:
            for variable in written:
                if variable.array is not None:
                    raise Demoted(variable.cell, reason)
        given = {use.value: item for use, item in zip(step.inputs, items) if not use.value.is_constant}
        inputs = {value: boundary.export(item) for value, item in given.items()}
        seen = [self._seen.get(value) for value in step.outputs]
        action = InPython(step, inputs, list(map(boundary.borrow, seen)), written)
        has_effect = is_journaled(step)
        read = step.reads | step.writes | (self._written if has_effect and step.follows_write else set())
        writes = [*action.outputs, *[each.buffer for each in written], *[boundary.effects] * has_effect]
        boundary.pause(action, inputs.values(), [self.variables[cell].buffer for cell in read], writes)
        likely = [] if step in self._distrusted else _sizes_in(items)
        self._bind(
            step.outputs, [boundary.take_output(*each, likely) for each in zip(action.outputs, step.outputs, seen)]
        )

    def _test(self, test: Test) -> None:
        """A predicate that has always had one value is taken to keep it, under a guard."""
        predicate, seen = self._read(test.inputs[0]), self._seen[test.outputs[0]]
        if not isinstance(predicate, Traced) or predicate.ndim:
            raise Refused("a predicate is not a scalar")
        truth = self.xp.load(predicate, seen.numbers).tolist()
        if isinstance(truth, Size) and not seen.numbers_varied:
            self.recorder.guard(truth if seen.numbers else 1 - truth)
            truth = int(seen.numbers)
        self._items[test.outputs[0]] = truth

    def _choice(self, choice: Choice) -> None:
        value, index, is_live = choice.outputs
        options = [(at, self._condition(use.guard - choice.guard), use) for at, use in enumerate(choice.inputs)]
        options = [option for option in options if not same(option[1], 0)]
        remaining: Int = 1
        chosen: Int = 0
        for at, condition, _ in options:
            chosen, remaining = chosen + at * condition * remaining, remaining * (1 - condition)
        self._items[is_live], self._items[index] = 1 - remaining, self.xp.integers(chosen, np.dtype(np.int32))
        items = [self._read(use) for _, _, use in options]
        if len(items) == 1 and not isinstance(options[0][1], Size) and not isinstance(items[0], Current):
            self._bind([value], items)
            return
        carrier = carriers.Carrier(self.xp, value)
        if value not in self._in_python and items:
            carrier = carriers.for_merge(self.xp, value, items, self._seen[value], self.recorder.entry_symbols)
        for (_, condition, _), item in reversed(list(zip(options, items))):
            with self.recorder.when(condition):
                carriers.store_all(self._boundary, [carrier], [item])
        self._items[value] = carrier.item

    def _repeat(self, loop: Repeat) -> None:
        firsts = list(map(self._read, loop.inputs))
        carried = {
            at: self._carrier(value, first)
            for at, (value, first, following) in enumerate(zip(loop.outputs, firsts, loop.nexts))
            if following.value is not value or isinstance(first, Current)
        }
        carriers.store_all(self._boundary, list(carried.values()), [firsts[at] for at in carried])
        for symbol in (symbol for carrier in carried.values() for symbol in carrier.symbols):
            symbol.is_carried = True
        self._bind(loop.outputs, [carried[at].item if at in carried else first for at, first in enumerate(firsts)])
        self._detach(self._written, self._position[loop])
        recorded = Loop(0)
        with self.recorder.inside(recorded.head, loops=1):
            self._block(loop.head)
            recorded.condition = self._live(loop.proceed)
            with self.recorder.inside(recorded.body, branches=not isinstance(recorded.condition, Size)):
                if not same(recorded.condition, 0):
                    self._block(loop.body)
                    self.recorder.origin = loop
                    nexts = list(map(self._live, loop.nexts))
                    carriers.store_all(self._boundary, list(carried.values()), [nexts[at] for at in carried])
        recorded.summarize()
        self.recorder.add(recorded)
        for at, carrier in carried.items():
            self._items[loop.outputs[at]] = carrier.after_loop(self._seen[at_exit(loop.outputs[at])])

    def _carrier(self, value: Value, first: Any) -> carriers.Carrier:
        last = self._seen[at_exit(value)]
        if value in self._in_python:
            return carriers.Carrier(self.xp, value)
        return carriers.for_loop(self.xp, value, first, self._seen.get(value, last), last)

    def _live(self, use: Use) -> Any:
        condition = self._condition(use.guard)
        if same(condition, 0):
            raise Refused("a loop's value lies in a branch that is never taken")
        self.recorder.guard(condition)
        return self._read(use)


def _uses(steps: list[Step], results: Sequence[Use]) -> Iterator[Use]:
    for step in flattened(steps):
        yield from step.inputs
        if isinstance(step, Repeat):
            yield from step.nexts
    yield from results


def _sizes_in(items: list[Any]) -> list[Int]:
    arrays = [item for item in items if isinstance(item, Traced)]
    numbers = [entry for array in arrays if array.entries is not None for entry in array.entries.flat]
    found = [*numbers, *(size for array in arrays for size in array.shape)]
    return sorted(found, key=lambda size: not isinstance(size, Size))

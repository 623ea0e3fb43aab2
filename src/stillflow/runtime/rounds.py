"""Runs a queue runner's op on many records at a time, since Python's cost for each op and record is what slows it.

This fits an enqueue whose element is computed from one read or dequeue, with no branch, loop, variable or Python call.
A round takes the records that are there without waiting. If it fails, they go through the ordinary plan one by one,
so that the same elements arrive before the same error.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from stillflow.graph.operation import Operation
from stillflow.graph.tensor import Tensor
from stillflow.ops.declaration import as_array
from stillflow.ops.queues.readers import note_records
from stillflow.runtime.dispatch import dispatch
from stillflow.runtime.lifetimes import Lifetimes
from stillflow.runtime.lowering import Lowering
from stillflow.runtime.optimizer import mark_needed
from stillflow.runtime.ordering import put_in_order
from stillflow.runtime.plan import Plan
from stillflow.runtime.pruning import Pruned
from stillflow.runtime.stacking import DRAWS, RULES, Stack
from stillflow.runtime.steps import Call, Use, Value

if TYPE_CHECKING:
    from stillflow.runtime.state import Run

_MOST_RECORDS = 64
_MOST_BYTES = 3 << 20  # of all the values of one round
_SOURCES = ("ReaderReadV2", "QueueDequeueV2")
_HARMLESS_TO_REPEAT = DRAWS | {"Assert", "ReadFile"}

Column = Stack | list[Any]  # a value for each record


def _rows(column: Column) -> list[Any]:
    return [column.array[at, ...] for at in range(len(column.array))] if isinstance(column, Stack) else column


def _stacked(column: Column) -> Column:
    """Stays a list if the shapes differ."""
    if isinstance(column, Stack) or any(value.shape != column[0].shape for value in column):
        return column
    if column[0].dtype == object and not column[0].ndim:
        return Stack(np.array([value.item() for value in column], object))
    if column[0].ndim < 2:
        return Stack(np.array(column))
    # This keeps the order of the axes in memory, so that a transposed image still has long rows to loop over.
    return Stack(np.concatenate([value[None] for value in column]))


def _bytes_in(column: Column) -> int:
    arrays = [column.array] if isinstance(column, Stack) else column
    return sum(sum(map(len, array.flat)) if array.dtype == object else array.nbytes for array in arrays)


class Rounds:
    @classmethod
    def of(cls, enqueue: Operation, run: Run) -> Rounds | None:
        """None if the op does not fit."""
        sources = [op for op in Pruned([enqueue], (), ()).ops if op.type in _SOURCES]
        if enqueue.type != "QueueEnqueueV2" or len(sources) != 1 or sources[0].control_inputs:
            return None
        [source] = sources
        if not all(handle.op.rule.traits.once for handle in (*source.inputs, enqueue.inputs[0])):
            return None
        if run.state.placement and not run.state.placement.is_all_here(Pruned([enqueue], (), ()).ops):
            return None
        given = {tensor: Use(Value(tensor.static_shape)) for tensor in source.outputs}
        lowered = Lowering(Pruned([enqueue], given, ()), given, run, run.settings.optimize)
        mark_needed(lowered.steps, ())
        *steps, last = put_in_order(lowered.steps)
        calls = [step for step in (*steps, last) if isinstance(step, Call) and not (step.guard or step.reads)]
        if len(calls) <= len(steps) or last.node is not enqueue:
            return None
        if any(call.rule.traits.stateful and call.node.type not in _HARMLESS_TO_REPEAT for call in calls[:-1]):
            return None
        return cls(source, [use.value for use in given.values()], calls, run)

    def __init__(self, source: Operation, record: list[Value], calls: list[Call], run: Run) -> None:
        self._source, self._record, self._run = source, record, run
        *self._calls, self._enqueue = calls
        self._functions = [dispatch(call, run.settings, Lifetimes([], ())).function for call in self._calls]
        self._queue = self._enqueue.inputs[0].value.constant
        outputs: list[Tensor] = list(source.outputs)
        self._first = Plan([], [source.inputs[0], *outputs], [], run, run.settings)
        self._singly = Plan(outputs, [], [self._enqueue.node], run, run.settings)

    def repeat(self, should_stop: Callable[[], bool]) -> None:
        run, count = self._run, min(self._queue.capacity, 2)
        while not should_stop():
            run.check()
            origin, *first = self._first(run, ())
            records = [[as_array(part) for part in each] for each in (first, *origin.take_ready(max(count - 1, 0)))]
            if len(records) > 1:
                with contextlib.suppress(Exception), np.errstate(all="ignore"):
                    fitting = _MOST_BYTES * len(records) // (self._round(records) + 1)
                    count = max(min(2 * count, fitting, self._queue.capacity, _MOST_RECORDS), 2)
                    continue
            for record in records:
                run.check()
                if self._source.type == "ReaderReadV2":
                    note_records(self._source.name, [(record[0].item(), b"")])
                self._singly(run, record)

    def _round(self, records: list[list[Any]]) -> int:
        """Enqueues an element for each record, or none. Returns the bytes that this took."""
        count = len(records)
        columns: dict[Value, Column] = dict(zip(self._record, map(list, zip(*records))))
        for call, function in zip(self._calls, self._functions):
            results = self._at_once(call, function, columns, count) or self._in_turn(call, function, columns, count)
            columns.update(zip(call.outputs, results))
        self._enqueue.rule.check(self._queue, self._enqueue.rule.Tcomponents)
        size = sum(map(_bytes_in, columns.values()))
        values = [use.value for use in self._enqueue.inputs[1:]]
        parts = [columns.get(value) or [value.constant] * count for value in values]
        columns.clear()
        if len(stacks := [part.array for part in parts if isinstance(part, Stack)]) == len(parts):
            self._queue.enqueue_many(self._run, stacks)
        else:
            self._queue.enqueue_each(self._run, list(zip(*map(_rows, parts))))
        return size

    def _each(self, value: Value, columns: dict[Value, Column], count: int) -> list[Any]:
        return [value.constant] * count if value.is_constant else _rows(columns[value])

    def _arguments(self, call: Call, values: Sequence[Any]) -> list[Any]:
        rule, static = call.rule, call.rule.traits.static.split()
        grouped = zip(rule.signature.inputs, rule.group_inputs(values))
        return [self._run] * rule.traits.context + [
            value.tolist() if argument.name in static and not isinstance(value, Stack) else value
            for argument, value in grouped
        ]

    def _in_turn(self, call: Call, function: Any, columns: dict[Value, Column], count: int) -> list[Column]:
        rule, static = call.rule, call.rule.traits.static.split()
        inputs = rule.group_inputs([self._each(use.value, columns, count) for use in call.inputs])
        arguments: list[Any] = [itertools.repeat(self._run, count)] * rule.traits.context
        for argument, values in zip(rule.signature.inputs, inputs):
            if argument.is_list:
                values = list(map(list, zip(*values))) or [[]] * count
            arguments.append([value.tolist() for value in values] if argument.name in static else values)
        results = list(map(function, *arguments)) if arguments else [function() for _ in range(count)]
        return list(map(list, zip(*results))) if rule.signature.returns_sequence else [results]

    def _at_once(self, call: Call, function: Any, columns: dict[Value, Column], count: int) -> list[Column] | None:
        kind, inputs = call.node.type, [use.value for use in call.inputs]
        if all(value.is_constant for value in inputs):
            if kind not in DRAWS or call.rule.seed or call.rule.seed2:  # Seeded numbers must not depend on `count`.
                return None
            run, shape, *limits = self._arguments(call, [value.constant for value in inputs])
            return [Stack(function(run, [count, *shape], *limits))]
        if kind not in RULES or (call.rule.signature.takes_lists and not all(each.is_constant for each in inputs[1:])):
            return None
        columns.update({value: _stacked(columns[value]) for value in inputs if not value.is_constant})
        values = [value.constant if value.is_constant else columns[value] for value in inputs]
        if any(isinstance(value, list) for value in values):
            return None
        # Running one record checks the shapes as the op itself does.
        first = [value.array[0, ...] if isinstance(value, Stack) else value for value in values]
        results = RULES[kind](call.rule, function(*self._arguments(call, first)), *self._arguments(call, values))
        if results is None:
            return None
        return list(map(Stack, results if call.rule.signature.returns_sequence else [results]))

"""What planned runs have shown of a plan's values, and the journal that lets a run be done a second time."""

from __future__ import annotations

import copy
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from stillflow.ops import Cell, Op
from stillflow.runtime.steps import Call, Repeat, Step, Value

# What a planned run costs on a modest processor. Only estimates decide when to compile, never a clock.
SECONDS_FOR_A_CALL = 1.5e-6
SECONDS_FOR_A_BYTE = 4e-10

_COST_OF_A_WINDOW = 4  # Convolution and pooling do far more for each byte of their result.
_MOST_NUMBERS = 16
_SHAPES_KEPT = 8
_TURN_OF_EXAMPLES = 3  # What grows or shrinks in a loop often has a size of 0 or 1 in the first turns or the last.

Journal = dict[Call, deque[list[Any]]]  # for each call with effects, its outputs in order


def is_journaled(call: Step) -> bool:
    """Whether a second run must take a call's outputs from the first. Writes of variables are undone instead."""
    return isinstance(call, Call) and call.rule.traits.stateful and not call.writes


class Seen:
    """One value. `dtype` is None unless it has always been an array of one rank."""

    __slots__ = ("changed_in_loop", "dtype", "is_cell", "numbers", "numbers_varied", "shapes", "smallest", "varied")

    def __init__(self, value: Any) -> None:
        self.is_cell = isinstance(value, Cell)
        self.dtype = np.asarray(value).dtype if isinstance(value, np.ndarray | np.generic | bool) else None
        self.shapes = deque([np.shape(value) if self.dtype is not None else ()], _SHAPES_KEPT)
        self.smallest = self.shape
        self.varied = [False] * len(self.shape)
        self.changed_in_loop = self.varied  # for a loop's variable: from one turn to the next, not only between runs
        self.numbers = self._numbers(value)
        self.numbers_varied = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.shapes[-1]

    def _numbers(self, value: Any) -> Any:
        if type(value) is bool:
            return value
        is_small = self.dtype is not None and self.dtype.kind in "iub" and value.size <= _MOST_NUMBERS
        return value.tolist() if is_small else None

    def add(self, value: Any, as_example: bool) -> None:
        if self.dtype is None:
            return
        shape = () if type(value) is bool else getattr(value, "shape", None)
        if shape != self.shape:
            if shape is None or len(shape) != len(self.shape):
                self.dtype = None
                return
            self.varied = [was or new != old for was, new, old in zip(self.varied, shape, self.shape)]
            self.smallest = tuple(map(min, self.smallest, shape))
        numbers = self._numbers(value)
        self.numbers_varied |= numbers != self.numbers
        if as_example:
            self.shapes.append(shape)
            self.numbers = numbers


class Observation:
    def __init__(self) -> None:
        # A loop's variable has what its body saw under the value itself, and its last state under `at_exit`.
        self.seen: dict[Hashable, Seen] = {}

    def note(self, values: Sequence[Hashable], outputs: Sequence[Any], as_examples: bool = True) -> None:
        for value, output in zip(values, outputs):
            if value in self.seen:
                self.seen[value].add(output, as_examples)
            else:
                self.seen[value] = Seen(output)

    def frozen(self) -> dict[Hashable, Seen]:
        """A copy that runs in other threads do not change."""
        copies = {key: copy.copy(each) for key, each in list(self.seen.items())}
        for each in copies.values():
            each.shapes = each.shapes.copy()
        return copies


def at_exit(value: Value) -> Hashable:
    return value, "exit"


class Observer:
    """The `Monitor` of one run. Calls that are in the `replayed` journal do not run again."""

    def __init__(self, observation: Observation, replayed: Journal | None = None, records: bool = False) -> None:
        self._observation, self._replayed = observation, replayed or {}
        self._turns: Counter[Repeat] = Counter()  # of the loops that are running
        self._gives_examples = True
        self.journal: Journal | None = defaultdict(deque) if records else None
        self.seconds = 0.0

    def _note(self, values: Sequence[Hashable], outputs: Sequence[Any]) -> None:
        self._observation.note(values, outputs, self._gives_examples)

    def call(self, call: Call, function: Callable[..., Any], *arguments: Any) -> Any:
        rule = call.rule
        if self._replayed.get(call):
            outputs = self._replayed[call].popleft()
        else:
            result = function(*arguments)
            outputs = list(result) if rule.signature.returns_sequence else [result][: len(call.outputs)]
        if self.journal is not None and is_journaled(call):
            self.journal[call].append([each.copy() if isinstance(each, np.ndarray) else each for each in outputs])
        self._note(call.outputs, outputs)
        self.seconds += _seconds(rule, arguments, outputs)
        return outputs if rule.signature.returns_sequence else outputs[0] if outputs else None

    def finished(self, step: Step, outputs: list[Any]) -> None:
        if isinstance(step, Repeat):
            self._compare_with_earlier_turn(step, outputs)
            self._count_turns(step, 0)
            self._note(list(map(at_exit, step.outputs)), outputs)
        else:
            self._note(step.outputs, outputs)

    def turn(self, loop: Repeat, variables: list[Any]) -> None:
        self._compare_with_earlier_turn(loop, variables)
        self._count_turns(loop, self._turns[loop] + 1)
        self._note(loop.outputs, variables)

    def _count_turns(self, loop: Repeat, count: int) -> None:
        self._turns[loop] = count
        self._gives_examples = max(self._turns.values()) <= _TURN_OF_EXAMPLES

    def _compare_with_earlier_turn(self, loop: Repeat, variables: list[Any]) -> None:
        for value, variable in zip(loop.outputs, variables) if self._turns[loop] else ():
            seen = self._observation.seen[value]
            if seen.dtype is not None and getattr(variable, "shape", ()) != seen.shape:
                changes = zip(seen.changed_in_loop, np.shape(variable), seen.shape)
                seen.changed_in_loop = [was or new != old for was, new, old in changes]


def _seconds(rule: Op, arguments: Sequence[Any], outputs: Sequence[Any]) -> float:
    if rule.traits.on == "numpy":
        return SECONDS_FOR_A_CALL
    arrays = arguments if rule.traits.updates else outputs if rule.traits.fresh else ()
    size = sum(each.nbytes for each in arrays if type(each) is np.ndarray)
    if rule.traits.on == "torch":
        size *= _COST_OF_A_WINDOW
    elif type(rule).work is not Op.work:
        size += 4 * rule.work(arguments[0].shape, arguments[1].shape)
    return SECONDS_FOR_A_CALL + SECONDS_FOR_A_BYTE * size

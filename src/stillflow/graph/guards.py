"""Guards: the conditions under which a tensor is live.

A `Switch` adds a condition to each of its outputs, every other op is live when all its inputs are, and a
`Merge` is live when any input is. A guard is a set of conditions that must all hold.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from stillflow.graph.regions import Loop, loop_left_by

if TYPE_CHECKING:
    from stillflow.graph.operation import Operation
    from stillflow.graph.tensor import Tensor

Guard = frozenset[tuple[Any, bool]]  # predicates, each with the value that it must have

ALWAYS: Guard = frozenset()
SWITCHES = ("Switch", "RefSwitch")


def all_of(guards: Iterable[Guard]) -> Guard:
    combined = ALWAYS
    for guard in guards:
        if not guard <= combined:
            combined = guard if combined <= guard else combined | guard
    return combined


def is_impossible(guard: Guard) -> bool:
    return any((predicate, not value) in guard for predicate, value in guard)


def any_of(guards: Sequence[Guard]) -> Guard | None:
    """The guard that holds when one of these does, or None if no set of conditions says that."""
    options = {guard for guard in guards if not is_impossible(guard)} or {guards[0]}
    while len(options) > 1:
        joined = next(((a, b) for a in options for b in options if a < b or opposite_condition(a, b)), None)
        if joined is None:
            return None
        options = options - set(joined) | {joined[0] & joined[1]}
    return options.pop()


def opposite_condition(first: Guard, second: Guard) -> tuple[Any, bool] | None:
    """The first guard's condition, if two guards differ only in the value that they ask of one predicate."""
    if len(first) != len(second) or len(first - second) != 1:
        return None
    ((predicate, value),) = first - second
    return (predicate, value) if (predicate, not value) in second else None


def _source(predicate: Tensor) -> Tensor:
    """Looks through the switches that bring a predicate into a branch."""
    while predicate.op.type == "Switch":
        predicate = predicate.op.inputs[0]
    return predicate


class TensorGuards:
    """The guards of tensors within one turn of their loop. A predicate is a tensor, or a `Merge` op for "is live"."""

    def __init__(self) -> None:
        self._of_op: dict[Operation, Guard] = {}

    def of(self, tensor: Tensor) -> Guard:
        stack = [tensor.op]
        while stack:
            op = stack[-1]
            missing = [] if op in self._of_op else [each for each in _sources(op) if each not in self._of_op]
            stack += missing
            if not missing and stack.pop() not in self._of_op:
                self._of_op[op] = self._combine(op)
        return self._known(tensor, tensor.op.loop)

    def _known(self, tensor: Tensor, loop: Loop | None) -> Guard:
        op = tensor.op
        if op.loop is not loop:
            return ALWAYS
        if op.type in SWITCHES:
            return self._of_op[op] | {(_source(op.inputs[1]), bool(tensor.value_index))}
        return self._of_op[op]

    def _combine(self, op: Operation) -> Guard:
        guards = [self._known(tensor, op.loop) for tensor in _inputs(op)]
        if op.type == "ControlTrigger":
            return ALWAYS
        if op.type == "Merge":
            merged = any_of(guards)
            return frozenset({(op, True)}) if merged is None else merged
        return all_of(guards + [self._of_op[other] for other in op.control_inputs if other.loop is op.loop])


def _inputs(op: Operation) -> list[Tensor]:
    if op.type == "Exit":
        return [variable.op.inputs[0] for variable in (op.inputs[0], loop_left_by(op).variables[0])]
    return [] if op.type == "LoopVariable" else op.inputs


def _sources(op: Operation) -> list[Operation]:
    return [other for other in [tensor.op for tensor in _inputs(op)] + op.control_inputs if other.loop is op.loop]

"""What a plan is made of: values, and the steps that compute them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from stillflow.graph.guards import ALWAYS, Guard
from stillflow.graph.operation import Operation
from stillflow.graph.shapes import UNKNOWN, Shape
from stillflow.ops import Cell, Op

_NOT_CONSTANT = object()
_numbers = itertools.count()


class Value:
    """One array or resource of a run."""

    __slots__ = ("constant", "maker", "number", "shape")

    def __init__(self, shape: Shape = UNKNOWN, constant: Any = _NOT_CONSTANT) -> None:
        self.shape = shape  # only a hint for choosing kernels: a program can claim any static shape
        self.constant = constant
        self.maker: Step | None = None
        self.number = next(_numbers)

    @property
    def is_constant(self) -> bool:
        return self.constant is not _NOT_CONSTANT

    @property
    def cell(self) -> Cell | None:
        return self.constant if isinstance(self.constant, Cell) else None


class Use(NamedTuple):
    """A tensor in a plan."""

    value: Value
    guard: Guard = ALWAYS  # its predicates are values
    after: Step | None = None
    is_alias: bool = False  # the value is a variable's cell, which each consumer reads when it runs


class Step:
    """The base runs nothing and only carries order, as an `Identity`, a `Switch` or a folded op does."""

    def __init__(self, node: Operation, after: list[Step], guard: Guard) -> None:
        self.node = node
        self.after = after
        self.guard = guard
        self.inputs: list[Use] = []
        self.outputs: list[Value] = []
        self.reads: set[Cell] = set()
        self.writes: set[Cell] = set()
        self.follows_write: bool = any(step.writes or step.follows_write for step in after)
        self.is_needed = False  # true from the start if it must run for its effect or its errors

    def take(self, inputs: list[Use]) -> None:
        self.inputs = inputs
        self.reads = {cell for use in inputs if (cell := use.value.cell) is not None}

    def make(self, outputs: list[Value]) -> None:
        self.outputs = outputs
        for value in outputs:
            value.maker = self

    def values_used(self) -> Iterator[Value]:
        for use in self.inputs:
            yield use.value


class Call(Step):
    """Runs a kernel."""

    rule: Op


class Read(Step):
    """Takes a variable's present value."""


class Test(Step):
    """Turns a predicate tensor into the Python bool that guards use."""


class Choice(Step):
    """A `Merge`. Its outputs are the first live input, that input's index, and whether there was one."""


class Repeat(Step):
    """A loop. Its inputs and outputs are the first and the current values of its variables."""

    head: list[Step]  # runs at the start of each turn and gives `proceed`
    body: list[Step]
    proceed: Use
    nexts: list[Use]
    captures: list[Value]

    def values_used(self) -> Iterator[Value]:
        yield from super().values_used()
        yield from self.captures


def flattened(steps: list[Step]) -> Iterator[Step]:
    """Each loop is followed by the steps inside it."""
    for step in steps:
        yield step
        if isinstance(step, Repeat):
            yield from flattened(step.head + step.body)


# A guard that never holds.
_NEVER = Value(constant=False)
NEVER: Guard = frozenset({(_NEVER, True)})

"""What the tracer has in place of a value that is not an array, and the ways in which a trace gives up."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable
from typing import Any, NamedTuple

from stillflow.backends.native.arrays import Traced
from stillflow.backends.native.instructions import Buffer
from stillflow.backends.native.sizes import Untraceable
from stillflow.ops import Cell


class Refused(Exception):
    """The plan as a whole stays in the planned tier. The message says why."""


class Demoted(Exception):
    """The trace must start again, with a variable, a stack or a `TensorArray` left to Python."""

    def __init__(self, owner: Hashable, reason: str) -> None:
        super().__init__(reason)
        self.owner = owner


class Opaque(NamedTuple):
    """An object that only Python can look into."""

    buffer: Buffer


class Fixed(NamedTuple):
    """Such an object that is the same in every run."""

    item: Any


class Variable:
    """Stands in for a `Cell` while kernels are traced."""

    is_initialized = True
    lock = contextlib.nullcontext()

    def __init__(self, cell: Cell, buffer: Buffer, array: Traced | None) -> None:
        self.cell, self.buffer, self.array = cell, buffer, array

    @property
    def value(self) -> Traced:
        if self.array is None:
            raise Untraceable("its variable changes shape, or holds something other than plain numbers")
        return self.array

    def assign(self, value: Traced) -> None:
        if value.shape != self.value.shape:
            raise Untraceable("it changes the shape of a variable")
        self.value[...] = value


class Current(NamedTuple):
    """Whatever a variable that is left to Python holds when this is used."""

    variable: Variable

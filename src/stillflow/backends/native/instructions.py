"""What a compiled program is made of: buffers, views of them, and instructions that run in order.

The meaning is NumPy's: each array function is a `Nest` that fills a new buffer, and slices and reshapes are views.
"""

from __future__ import annotations

import enum
import itertools
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stillflow.backends.native.sizes import Int, Symbol, key, symbols_of


class Kind(enum.Enum):
    TEMPORARY = enum.auto()  # memory that the program owns
    CONSTANT = enum.auto()
    BORROWED = enum.auto()  # a feed, or what a kernel in Python returned; it may be any object
    VARIABLE = enum.auto()
    POSITIONS = enum.auto()  # no memory: each element is its own address


@dataclass(eq=False, slots=True)
class Buffer:
    dtype: np.dtype[Any]
    kind: Kind
    depth: int = 0  # of the loops that make it anew on each turn
    constant: Any = None
    version: int = 0  # counts the instructions that write it
    slot: int = -1  # its place in the list of objects of a run; -1 if it lives in registers
    number: int = field(default_factory=itertools.count().__next__)  # for an order that is the same in every process


POSITIONS = Buffer(np.dtype(np.int64), Kind.POSITIONS)


@dataclass(eq=False, slots=True)
class View:
    """Where the elements of an array lie, counted in elements. The shape is kept by whoever has the view."""

    buffer: Buffer
    offset: Int
    strides: tuple[Int, ...]
    room: Int  # how many elements the buffer must have
    part: int | None = None  # views with different parts of a buffer never meet
    index: View | None = None  # holds an int64 for each element, which is added to its address
    _key: Hashable = field(default=None, init=False)

    def moved(self, offset: Int, strides: Iterable[Int]) -> View:
        return View(self.buffer, offset, tuple(strides), self.room, self.part)

    @property
    def key(self) -> Hashable:
        if self._key is None:
            self._key = self.buffer, key(self.offset), tuple(map(key, self.strides)), self.index and self.index.key
        return self._key

    def with_index(self) -> tuple[View, ...]:
        return (self,) if self.index is None else (self, self.index)

    def symbols(self) -> frozenset[Symbol]:
        return symbols_of((self.offset, self.room, *self.strides))


Place = Buffer | Symbol


class Instruction:
    """`reads` and `writes` hold all that its order depends on."""

    reads: set[Place]
    writes: set[Place]
    written_views: Sequence[View] = ()

    def _touches(self, read: Iterable[View], written: Sequence[View] = (), sizes: Iterable[Int] = ()) -> None:
        self.reads, self.writes = set(symbols_of(sizes)), {view.buffer for view in written}
        self.written_views = written
        for view in (*read, *(view.index for view in written if view.index)):
            for each in view.with_index():
                self.reads.add(each.buffer)
                self.reads |= each.symbols()
        for view in written:
            self.reads |= view.symbols()

    def conflicts_with(self, other: Instruction) -> bool:
        ours, theirs = self.writes, other.writes
        return not (ours.isdisjoint(other.reads) and ours.isdisjoint(theirs) and theirs.isdisjoint(self.reads))


@dataclass(eq=False, slots=True)
class Statement:
    """`target = function(*operands)`, computed in `dtype`. With `combine`, that function joins it to the target."""

    target: View
    function: str
    operands: tuple[View, ...]
    dtype: np.dtype[Any]
    combine: str | None = None
    origin: Any = None  # what the recorder was working on


class Nest(Instruction):
    """Runs its statements for each index of a shape, in any order unless a target has an `index`."""

    def __init__(self, shape: Sequence[Int], statements: list[Statement], like: Sequence[Nest] = ()) -> None:
        """`like` are nests that together touch the same places, which saves finding those again."""
        self.shape, self.statements = tuple(shape), statements
        self.parts = 1  # for threads to share
        self.shared_axis = 0
        self.per_part: dict[Buffer, Int] = {}  # for a total across that axis, how far apart the parts' own lie
        self.written_views = [each.target for each in statements]
        if like:
            self.reads = set().union(*[each.reads for each in like])
            self.writes = set().union(*[each.writes for each in like])
        else:
            read = [view for each in statements for view in (*each.operands, *([each.target] if each.combine else []))]
            self._touches(read, self.written_views, shape)

    def views(self) -> Iterator[View]:
        for statement in self.statements:
            for view in (statement.target, *statement.operands):
                yield from view.with_index()


class Product(Instruction):
    """`c[batch, rows, column] = sum of a[batch, rows, depth] * b[batch, panel, depth, column in panel]`.

    The batch, the rows and the depth may each have several axes. Columns lie side by side in b and c.
    """

    def __init__(self, c: View, a: View, b: View, axes: tuple[Sequence[Int], ...], columns: Int) -> None:
        self.c, self.a, self.b = c, a, b
        self.batch, self.rows, self.depth = axes
        self.columns = columns
        self.origin: Any = None
        self.tile = (1, 1)  # the rows, and the columns of a panel
        self.parts = 1
        self.shared = "rows"  # or "batch", "columns" or "depth"
        self.per_part: Int = 0  # when the depth is shared, how far apart the parts' totals lie in c
        self._touches([a, b], [c], [*self.batch, *self.rows, *self.depth, columns])


class Guard(Instruction):
    """Ends the run if the condition is zero. `origin` is what the recorder was working on."""

    def __init__(self, condition: Int, origin: Any) -> None:
        self.condition, self.origin = condition, origin
        self._touches([], [], [condition])


class Assign(Instruction):
    """Sets several symbols at once."""

    def __init__(self, values: dict[Symbol, Int]) -> None:
        self.values = values
        self._touches([], [], values.values())
        self.writes.update(values)


class Load(Instruction):
    def __init__(self, symbol: Symbol, source: View) -> None:
        self.symbol, self.source = symbol, source
        self._touches([source])
        self.writes.add(symbol)


class Store(Instruction):
    def __init__(self, target: View, value: Int) -> None:
        self.target, self.value = target, value
        self._touches([], [target], [value])


class Measure(Instruction):
    """Reads the size of an axis of a borrowed array, or its rank if the axis is None."""

    def __init__(self, symbol: Symbol, buffer: Buffer, axis: int | None) -> None:
        self.symbol, self.buffer, self.axis = symbol, buffer, axis
        self.reads, self.writes = {buffer}, {symbol}


class Keep(Instruction):
    """Marks where a buffer's life starts, if loops will fill it bit by bit."""

    def __init__(self, buffer: Buffer) -> None:
        self.reads, self.writes = set(), {buffer}


@dataclass(eq=False, slots=True)
class Window:
    """An array that Python will look at."""

    view: View
    shape: tuple[Int, ...]
    first_cell: int = 0  # where the run leaves its offset, shape and strides

    def numbers(self) -> list[Int]:
        itemsize = self.view.buffer.dtype.itemsize
        return [self.view.offset * itemsize, *self.shape, *(stride * itemsize for stride in self.view.strides)]


class Pause(Instruction):
    """Returns to Python, which does the `action` and resumes the run."""

    def __init__(
        self, action: Any, windows: Sequence[Window] = (), reads: Iterable[Buffer] = (), writes: Iterable[Buffer] = ()
    ) -> None:
        self.action, self.windows = action, windows
        self._touches([each.view for each in windows], [], [size for each in windows for size in each.shape])
        self.reads.update(reads)
        self.writes.update(writes)


@dataclass(eq=False)
class Compound(Instruction):
    condition: Int
    head: list[Instruction] = field(default_factory=list)
    body: list[Instruction] = field(default_factory=list)

    def summarize(self) -> None:
        """Call it after a change to the instructions inside."""
        inside = self.head + self.body
        self.reads = set(symbols_of([self.condition])).union(*[each.reads for each in inside])
        self.writes = set().union(*[each.writes for each in inside])


class Branch(Compound):
    """Runs the body if the condition is not zero."""


class Loop(Compound):
    """Runs the head, and then the body and the head again for as long as the condition is not zero."""


def walk(block: list[Instruction]) -> Iterator[Instruction]:
    for instruction in block:
        yield instruction
        if isinstance(instruction, Compound):
            yield from walk(instruction.head + instruction.body)

"""`Recorder`: the instructions of a program so far, and what is known to hold where they end."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from stillflow.backends.native.instructions import Assign, Branch, Buffer, Guard, Instruction
from stillflow.backends.native.sizes import Int, Symbol, Untraceable, example, key, same, symbols_of


class Mark(NamedTuple):
    instructions: int
    entry: int
    facts: int


class Recorder:
    def __init__(self, cores: int) -> None:
        self.cores = cores
        self.entry: list[Instruction] = []  # measures the inputs and checks their shapes, before any work is done
        self.block: list[Instruction] = []
        self.depth = 0  # of loops
        self.origin: Any = None  # what new guards are blamed on
        self.facts: dict[Hashable, Any] = {}  # guards that have passed, and arrays that need not be made again
        self.guesses: list[bool] = []  # the answers for the branches that a kernel takes on its data
        self.guessed = 0
        self.entry_symbols: set[Symbol] = set()
        self._branches = 0
        self._around: list[tuple[list[Instruction], int, int]] = []  # the blocks that are open, with those two counts

    @property
    def is_at_entry(self) -> bool:
        return self.block is self.entry

    def add(self, instruction: Instruction) -> None:
        self.block.append(instruction)
        for place in instruction.writes:
            if isinstance(place, Buffer):
                place.version += 1

    def symbol(self, example: int, least: int | None = None, is_steady: bool = False) -> Symbol:
        symbol = Symbol(example, least, is_steady, self.depth, self._require)
        if self.is_at_entry:
            self.entry_symbols.add(symbol)
        return symbol

    def snapshot(self, value: Int, least: int | None = None, seen: int | None = None) -> Int:
        """A size that stays as it is now, though the symbols in it change. `seen` replaces its example."""
        symbol = self.symbol(example(value) if seen is None else seen, least)
        self.add(Assign({symbol: value}))
        return symbol.size

    def guard(self, condition: Int) -> None:
        """Unlike `sizes.require`, this does not mind the example, and its symbols may be set again."""
        if not same(condition, 1):
            self.block.append(Guard(condition, self.origin))

    def _require(self, condition: Int) -> None:
        if key(condition) not in self.facts:
            self.facts[key(condition)] = True
            at_entry = not self._branches and symbols_of([condition]) <= self.entry_symbols
            (self.entry if at_entry else self.block).append(Guard(condition, self.origin))

    def guess(self) -> bool:
        """False, unless the kernel is being traced again because that answer made it raise."""
        if self.guessed == len(self.guesses):
            self.guesses.append(False)
        self.guessed += 1
        return self.guesses[self.guessed - 1]

    def mark(self) -> Mark:
        return Mark(len(self.block), len(self.entry), len(self.facts))

    def undo(self, mark: Mark) -> None:
        del self.block[mark.instructions :], self.entry[mark.entry :]
        self._forget(mark.facts)

    def _forget(self, count: int) -> None:
        while len(self.facts) > count:
            self.facts.popitem()

    @contextlib.contextmanager
    def inside(self, block: list[Instruction], loops: int = 0, branches: int = 0) -> Iterator[None]:
        """Records into another block. What is learned in a loop or a branch does not hold after it."""
        known = len(self.facts)
        self._around.append((self.block, self.depth, self._branches))
        self.block = block
        self.depth += loops
        self._branches += branches
        try:
            yield
        finally:
            self.block, self.depth, self._branches = self._around.pop()
            if loops or branches:
                self._forget(known)

    @contextlib.contextmanager
    def when(self, condition: Int) -> Iterator[None]:
        branch = Branch(condition)
        with self.inside(branch.body, branches=1):
            yield
        branch.summarize()
        self.add(branch)

    @contextlib.contextmanager
    def back_in(self, block: list[Instruction]) -> Iterator[None]:
        """Records at the end of a block around this one, and so before the loop or branch that is being recorded."""
        here = self.block, self.depth, self._branches
        found = [each for each in (*self._around, here) if each[0] is block]
        if not found:
            raise Untraceable("its array was made in a branch")
        facts, self.facts = self.facts, {}
        self.block, self.depth, self._branches = found[0]
        try:
            yield
        finally:
            self.block, self.depth, self._branches = here
            self.facts = facts

"""Lays out a program's memory once: buffers whose lives do not overlap share a slot."""

from __future__ import annotations

import bisect
import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from stillflow.backends.native.instructions import Buffer, Compound, Instruction, Kind, Loop, Pause, walk
from stillflow.backends.native.sizes import example

Span = tuple[int, int]


class Storage:
    """Gives each buffer that needs memory a `slot` in the list of objects that a run has."""

    def __init__(self, block: list[Instruction], registers: Collection[Buffer], given: Sequence[Buffer]) -> None:
        """The `given` buffers get the first slots, and all other borrowed ones the next."""
        self.slot_count = self.borrowed_count = 0
        self.constants: list[Buffer] = []
        self.fixed_bytes: dict[int, int] = {}  # for each slot of temporaries; sizes that vary make it grow at run time
        self.ended_before: dict[Pause, list[int]] = defaultdict(list)  # the slots of borrowed values, to be let go
        self._lives: dict[Buffer, Span] = {}
        self._loops_around: dict[Buffer, list[list[int]]] = defaultdict(list)
        self._pauses: list[tuple[int, Pause]] = []
        self._find_lives(block, itertools.count(), [])
        self._assign(block, registers, given)

    def _find_lives(self, block: list[Instruction], clock: Iterator[int], loops: list[list[int]]) -> None:
        for instruction in block:
            now = next(clock)
            if isinstance(instruction, Compound):
                span = [now, now]
                inside = [*loops, span] if isinstance(instruction, Loop) else loops
                self._find_lives(instruction.head + instruction.body, clock, inside)
                span[1] = next(clock)
                continue
            if isinstance(instruction, Pause) and not loops:
                self._pauses.append((now, instruction))
            for place in instruction.reads | instruction.writes:
                if isinstance(place, Buffer):
                    first = self._lives.setdefault(place, (now, now))[0]
                    self._lives[place] = first, now
                    # What comes from before a loop is needed until its last turn.
                    self._loops_around[place] += [span for span in loops if span[0] > first][:1]

    def _assign(self, block: list[Instruction], registers: Collection[Buffer], given: Sequence[Buffer]) -> None:
        buffers = sorted(self._lives.keys() - registers, key=lambda buffer: buffer.number)
        ends = {each: max([self._lives[each][1], *[span[1] for span in self._loops_around[each]]]) for each in buffers}
        borrowed = [each for each in buffers if each.kind is Kind.BORROWED]
        for buffer in dict.fromkeys([*given, *borrowed]):
            buffer.slot = self._new_slot()
        self.borrowed_count = self.slot_count
        for buffer in borrowed:
            following = bisect.bisect(self._pauses, ends[buffer], key=lambda pause: pause[0])
            if following < len(self._pauses):
                self.ended_before[self._pauses[following][1]].append(buffer.slot)
        for buffer in buffers:
            if buffer.kind is Kind.CONSTANT:
                buffer.slot = self._new_slot()
                self.constants.append(buffer)
        self._share_slots(block, {each: ends[each] for each in buffers if each.kind is Kind.TEMPORARY})

    def _new_slot(self) -> int:
        self.slot_count += 1
        return self.slot_count - 1

    def _share_slots(self, block: list[Instruction], ends: dict[Buffer, int]) -> None:
        fixed: Counter[Buffer] = Counter()
        expected: Counter[Buffer] = Counter()
        for view in (view for instruction in walk(block) for view in instruction.written_views):
            size = example(view.room) * view.buffer.dtype.itemsize
            expected[view.buffer] = max(expected[view.buffer], size)
            fixed[view.buffer] = max(fixed[view.buffer], size if isinstance(view.room, int) else 0)
        events = [(self._lives[each][0], False, each) for each in ends] + [(ends[each], True, each) for each in ends]
        free: dict[int, list[int]] = defaultdict(list)
        for _, is_end, buffer in sorted(events, key=lambda event: event[:2]):
            alike = free[(max(expected[buffer], 256) - 1).bit_length()]
            if is_end:
                alike.append(buffer.slot)
                continue
            buffer.slot = alike.pop() if alike else self._new_slot()  # The last to end is likeliest to be in the cache.
            self.fixed_bytes[buffer.slot] = max(self.fixed_bytes.get(buffer.slot, 0), fixed[buffer])

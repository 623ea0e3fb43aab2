"""Moves and drops instructions. `fusion` comes after these, and joins them."""

from __future__ import annotations

from collections.abc import Callable

from stillflow.backends.native.instructions import (
    Assign,
    Buffer,
    Compound,
    Guard,
    Instruction,
    Kind,
    Load,
    Loop,
    Nest,
    Pause,
    Place,
    Product,
    Store,
    walk,
)
from stillflow.backends.native.sizes import symbols_of


def written_variables(instruction: Instruction) -> list[Buffer]:
    return [place for place in instruction.writes if isinstance(place, Buffer) and place.kind is Kind.VARIABLE]


def _has_effect(instruction: Instruction) -> bool:
    return isinstance(instruction, Guard | Pause | Assign) or bool(written_variables(instruction))


def without_dead_code(block: list[Instruction]) -> list[Instruction]:
    needed: set[Place] = set()
    live: set[Instruction] = set()
    backwards = list(walk(block))[::-1]
    count = -1
    while count != len(live):  # A loop carries values from its end to its start, so one sweep is not enough.
        count = len(live)
        for instruction in backwards:
            if instruction in live:
                continue
            if isinstance(instruction, Compound):
                needed |= symbols_of([instruction.condition])
            elif _has_effect(instruction) or not needed.isdisjoint(instruction.writes):
                needed |= instruction.reads
            else:
                continue
            live.add(instruction)
    return rewritten(block, lambda instructions: [each for each in instructions if each in live])


def rewritten(block: list[Instruction], change: Callable[[list[Instruction]], list[Instruction]]) -> list[Instruction]:
    """Applies a change to a block and to all those inside it."""
    block = change(block)
    for instruction in block:
        if isinstance(instruction, Compound):
            instruction.head = rewritten(instruction.head, change)
            instruction.body = rewritten(instruction.body, change)
            instruction.summarize()
    return block


def hoisted(block: list[Instruction], depth: int = 0) -> list[Instruction]:
    """Moves out of each loop what is the same on every turn."""
    result: list[Instruction] = []
    for instruction in block:
        if isinstance(instruction, Compound):
            inner_depth = depth + isinstance(instruction, Loop)
            instruction.head = hoisted(instruction.head, inner_depth)
            instruction.body = hoisted(instruction.body, inner_depth)
            if isinstance(instruction, Loop):
                result += _take_invariants(instruction, inner_depth)
            instruction.summarize()
        result.append(instruction)
    return result


def _take_invariants(loop: Loop, depth: int) -> list[Instruction]:
    inside = loop.head + loop.body
    varying = {place for each in inside for place in each.writes if place.depth < depth}
    staying: set[Instruction] = set()
    count = -1
    while count != len(staying):
        count = len(staying)
        for each in inside:
            may_move = isinstance(each, Nest | Product | Guard | Load | Store)
            if not (may_move and varying.isdisjoint(each.reads) and varying.isdisjoint(each.writes)):
                staying.add(each)
                varying |= each.writes
    loop.head, loop.body = ([each for each in part if each in staying] for part in (loop.head, loop.body))
    moved = [each for each in inside if each not in staying]
    for each in moved:
        for place in each.writes:
            place.depth = depth - 1
    return moved


def with_writes_last(block: list[Instruction], is_chosen: Callable[[Buffer], bool]) -> list[Instruction]:
    """Puts off the writes of some variables, so that a guard that fails finds them as they were."""
    early: list[Instruction] = []
    late: list[Instruction] = []
    put_off = Instruction()
    put_off.reads, put_off.writes = set(), set()
    for instruction in block:
        if instruction.conflicts_with(put_off) or any(map(is_chosen, written_variables(instruction))):
            late.append(instruction)
            put_off.reads |= instruction.reads
            put_off.writes |= instruction.writes
        else:
            early.append(instruction)
    return early + late

"""Joins nests that walk the same elements, so that the values between them stay in registers.

A nest waits until something needs it. If that is another nest which only needs the element at hand, the two become
one. Nests only ever move later, so none passes a guard that protects it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from stillflow.backends.native import layout
from stillflow.backends.native.instructions import (
    Buffer,
    Compound,
    Instruction,
    Kind,
    Nest,
    Place,
    Statement,
    View,
    walk,
)
from stillflow.backends.native.sizes import Int, exact_quotient, example, same

_MOST_STATEMENTS = 64
_MOST_SIBLING_STATEMENTS = 24
_MOST_STREAMS = 20  # arrays that a nest reads and does not write; each takes a register and a part of the cache
_MOST_WAITING = 12  # More would keep inputs alive, and out of the cache, for longer than it pays.
_SHORTEST_ROW = 8  # A shorter innermost axis leaves the vector unit idle.


def fused(block: list[Instruction]) -> list[Instruction]:
    done: list[Instruction] = []
    waiting: list[Nest] = []  # none of them depends on another
    for instruction in block:
        if isinstance(instruction, Nest):
            instruction = simplified(instruction)
        for earlier in waiting[::-1]:
            must_precede = earlier.conflicts_with(instruction)
            joined = None
            if isinstance(instruction, Nest) and (must_precede or _share_an_array(earlier, instruction)):
                joined = _join(earlier, instruction)
            if joined is not None:
                instruction = joined
                waiting.remove(earlier)
            elif must_precede:
                done.append(earlier)
                waiting.remove(earlier)
        if isinstance(instruction, Nest):
            waiting.append(instruction)
            if len(waiting) > _MOST_WAITING:
                done.append(waiting.pop(0))
        else:
            done.append(instruction)
    return done + list(waiting)


def _share_an_array(first: Nest, second: Nest) -> bool:
    common = first.reads & second.reads
    return any(isinstance(place, Buffer) and place.kind is Kind.TEMPORARY for place in common) and (
        len(first.statements) + len(second.statements) <= _MOST_SIBLING_STATEMENTS
    )


def with_views(statements: list[Statement], change: Callable[[View], View]) -> list[Statement]:
    def changed(view: View) -> View:
        new = change(view)
        new.index = view.index and change(view.index)
        return new

    return [
        Statement(changed(s.target), s.function, tuple(map(changed, s.operands)), s.dtype, s.combine, s.origin)
        for s in statements
    ]


def simplified(nest: Nest, views: Sequence[View] | None = None) -> Nest:
    """The nest with as few axes as its views allow. If some are given, the strides of the others do not matter."""
    if len(nest.shape) < 2 and not any(same(size, 1) for size in nest.shape):
        return nest
    sizes, kept = layout.joined_axes(nest.shape, [view.strides for view in views or nest.views()])
    return nest if len(kept) == len(nest.shape) else on_axes(nest, sizes, kept)


def on_axes(nest: Nest, shape: Sequence[Int], axes: Sequence[int]) -> Nest:
    statements = with_views(nest.statements, lambda view: view.moved(view.offset, [view.strides[at] for at in axes]))
    return Nest(shape, statements, like=[nest])


def _join(first: Nest, second: Nest) -> Nest | None:
    if len(first.statements) + len(second.statements) > _MOST_STATEMENTS:
        return None
    read = (first.reads | second.reads) - first.writes - second.writes
    if sum(isinstance(place, Buffer) and place.kind is not Kind.CONSTANT for place in read) > _MOST_STREAMS:
        return None
    common = _common_shape(first.shape, second.shape)
    if common is None:
        return None
    shape, *owners = common
    rows = [example(each[-1]) for each in (shape, first.shape, second.shape) if each]
    if rows and rows[0] < _SHORTEST_ROW and max(rows) >= _SHORTEST_ROW**2:
        return None
    earlier, later = (_split(nest, shape, each) for nest, each in zip((first, second), owners))
    contested = (first.writes & (second.reads | second.writes)) | (second.writes & first.reads)
    if not _meet_only_at_one_index(earlier + later, contested):
        return None
    return Nest(shape, earlier + later, like=(first, second))


def _common_shape(a: Sequence[Int], b: Sequence[Int]) -> tuple[list[Int], list[int], list[int]] | None:
    """A shape that cutting axes gives from both, and for each of its axes the axis of a and of b that it is part of."""
    a, b = list(a), list(b)
    found: list[tuple[Int, int, int]] = []
    while a and b:
        owners = len(a) - 1, len(b) - 1
        if same(a[-1], b[-1]):
            found.append((a.pop(), *owners))
            b.pop()
            continue
        for longer, shorter in ((a, b), (b, a)):
            rest = exact_quotient(longer[-1], shorter[-1])
            if rest is not None:
                longer[-1] = rest
                found.append((shorter.pop(), *owners))
                break
        else:
            return None
    found.reverse()
    return None if a or b else ([each[0] for each in found], [each[1] for each in found], [each[2] for each in found])


def _split(nest: Nest, shape: list[Int], owners: list[int]) -> list[Statement]:
    if len(shape) == len(nest.shape):
        return nest.statements
    scales = [
        layout.count([shape[later] for later in range(axis + 1, len(shape)) if owners[later] == owner])
        for axis, owner in enumerate(owners)
    ]
    return with_views(
        nest.statements,
        lambda view: view.moved(view.offset, [view.strides[owner] * scale for owner, scale in zip(owners, scales)]),
    )


def _meet_only_at_one_index(statements: list[Statement], contested: set[Place]) -> bool:
    """Whether all uses of each contested buffer, or of each part of it, are the same plain view."""
    seen: dict[Buffer, dict[int | None, Hashable]] = {}
    for statement in statements:
        if statement.combine and statement.target.buffer in contested:
            return False
        for view in (statement.target, *statement.operands):
            if view.index and (view.buffer in contested or view.index.buffer in contested):
                return False
            if view.buffer in contested:
                parts = seen.setdefault(view.buffer, {})
                if parts.setdefault(view.part, view.key) != view.key:
                    return False
    return all(None not in parts or len(set(parts.values())) == 1 for parts in seen.values())


def in_registers(block: list[Instruction]) -> set[Buffer]:
    """The buffers that live and die inside one nest, and so need no memory."""
    users: Counter[object] = Counter()
    found: set[Buffer] = set()
    for instruction in walk(block):
        if not isinstance(instruction, Compound):
            users.update(instruction.reads | instruction.writes)
        if isinstance(instruction, Nest):
            found.update(each.target.buffer for each in instruction.statements if not each.combine)
    return {buffer for buffer in found if buffer.kind is Kind.TEMPORARY and users[buffer] == 1}

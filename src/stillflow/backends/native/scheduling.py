"""Settles how each nest runs: which axis the vector unit walks, and which one the threads divide."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection

from stillflow.backends.native import layout
from stillflow.backends.native.fusion import on_axes, simplified
from stillflow.backends.native.instructions import Buffer, Instruction, Kind, Nest, Statement, View
from stillflow.backends.native.namespace import neutral
from stillflow.backends.native.processor import host
from stillflow.backends.native.sizes import example, key

_LEAST_WORK_OF_A_PART = 40_000  # in elements of a simple statement; waking a thread costs about as much
_COSTS = {
    "copy": 1,
    "divide": 3,
    "sqrt": 3,
    "exp": 10,
    "expm1": 14,
    "log": 16,
    "log1p": 20,
    "tanh": 16,
    "erf": 30,
    "pow": 80,
}
_COSTS |= dict.fromkeys(["sin", "cos"], 25)
_COST_OF_MEMORY = 2
_CACHE_LINE = 64


def scheduled(block: list[Instruction], registers: Collection[Buffer], cores: int) -> list[Instruction]:
    result: list[Instruction] = []
    for instruction in block:
        if isinstance(instruction, Nest):
            result += _shared(_ordered(instruction, registers), registers, cores)
        else:
            result.append(instruction)
    return result


def _in_memory(nest: Nest, registers: Collection[Buffer]) -> list[View]:
    return list({view.key: view for view in nest.views() if view.buffer not in registers}.values())


def work(nest: Nest, registers: Collection[Buffer]) -> int:
    streams = sum(any(map(key, view.strides)) for view in _in_memory(nest, registers))
    cost = sum(_COSTS.get(each.function, 1) for each in nest.statements) + _COST_OF_MEMORY * streams
    return example(layout.count(nest.shape)) * cost


def _scatters(nest: Nest) -> bool:
    return any(statement.target.index for statement in nest.statements)


def _is_scattered(view: View, axis: int) -> bool:
    return key(view.strides[axis]) not in (0, 1) or bool(view.index and key(view.index.strides[axis]))


def _ordered(nest: Nest, registers: Collection[Buffer]) -> Nest:
    nest = simplified(nest, _in_memory(nest, registers))
    if len(nest.shape) < 2 or _scatters(nest):
        return nest
    views, lanes = _in_memory(nest, registers), host().lanes(4)
    axes = range(len(nest.shape))

    def cost_as_innermost(axis: int) -> float:
        scattered = sum(2 if view.buffer in nest.writes else 1 for view in views if _is_scattered(view, axis))
        length = max(example(nest.shape[axis]), 1)
        totals = 4 * len([each for each in nest.statements if each.combine and not key(each.target.strides[axis])])
        arithmetic = sum(_COSTS.get(each.function, 1) for each in nest.statements) + len(views)
        return scattered + arithmetic * -(-length // lanes) / length + (2 + totals) / length

    inner = min(reversed(axes), key=cost_as_innermost)
    if inner == axes[-1]:
        return nest
    order = [*(axis for axis in axes if axis != inner), inner]
    nest = on_axes(nest, [nest.shape[axis] for axis in order], order)
    return simplified(nest, _in_memory(nest, registers))


def _shared(nest: Nest, registers: Collection[Buffer], cores: int) -> list[Nest]:
    parts = min(cores, work(nest, registers) // _LEAST_WORK_OF_A_PART)
    if parts < 2 or not nest.shape or _scatters(nest):
        return [nest]
    totals = [statement for statement in nest.statements if statement.combine]
    for axis, size in enumerate(map(example, nest.shape)):
        crossing = [each for each in totals if not key(each.target.strides[axis])]
        if size >= 8 * parts or (size % parts == 0 and not crossing):
            nest.parts, nest.shared_axis = parts, axis
            return _with_own_totals(nest, crossing) if crossing else [nest]
    return [nest]


def _with_own_totals(nest: Nest, crossing: list[Statement]) -> list[Nest]:
    """Each part reduces into memory of its own, and those are then joined in a fixed order."""
    before, after, statements, per_part = [], [], list(nest.statements), {}
    for statement in crossing:
        target, combine = statement.target, statement.combine
        assert combine is not None
        dtype = target.buffer.dtype
        apart = target.room + _CACHE_LINE // dtype.itemsize
        own = View(Buffer(dtype, Kind.TEMPORARY), 0, (apart, 1), apart * nest.parts)
        start = View(Buffer(dtype, Kind.CONSTANT, constant=dtype.type(neutral(combine, dtype))), 0, (0, 0), 1)
        shape = (nest.parts, target.room)
        before.append(Nest(shape, [Statement(own, "copy", (start,), dtype, None, statement.origin)]))
        after.append(
            Nest(shape, [Statement(target.moved(0, (0, 1)), "copy", (own,), dtype, combine, statement.origin)])
        )
        statements[statements.index(statement)] = dataclasses.replace(
            statement, target=own.moved(target.offset, target.strides)
        )
        per_part[own.buffer] = apart
    shared = Nest(nest.shape, statements)
    shared.parts, shared.shared_axis, shared.per_part = nest.parts, nest.shared_axis, per_part
    return [*before, shared, *after]

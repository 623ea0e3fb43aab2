"""Records where compiled code and Python meet: arrays that come in, and steps that are left to Python."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from stillflow.backends.native import sizes
from stillflow.backends.native.arrays import Traced
from stillflow.backends.native.instructions import POSITIONS, Buffer, Kind, Measure, Pause, Window
from stillflow.backends.native.namespace import RecordingNamespace
from stillflow.backends.native.primitives import DTYPES
from stillflow.backends.native.sizes import Int, Size, example
from stillflow.graph.shapes import Shape
from stillflow.runtime.native.containers import Stack, owner_of
from stillflow.runtime.native.observation import Seen
from stillflow.runtime.native.values import Current, Demoted, Fixed, Opaque, Variable
from stillflow.runtime.steps import Step, Value

Export = Window | Opaque | Fixed | Current


class InPython(NamedTuple):
    """Runs a step as the planned tier would."""

    step: Step
    inputs: dict[Value, Export]
    outputs: list[Buffer]
    written: list[Variable]


class Move(NamedTuple):
    targets: list[Buffer]
    sources: list[Export]


class Finish(NamedTuple):
    results: list[Export]


class Boundary:
    def __init__(self, xp: RecordingNamespace) -> None:
        self.xp, self._recorder = xp, xp.recorder
        self.effects = Buffer(np.dtype(object), Kind.BORROWED)  # keeps the steps that have effects in their order
        self._borrowed: dict[Buffer, Traced] = {}

    def borrow(self, seen: Seen | None) -> Buffer:
        is_array = seen is not None and seen.dtype in DTYPES
        return Buffer(seen.dtype if seen and is_array else np.dtype(object), Kind.BORROWED, self._recorder.depth)  # type: ignore[arg-type]

    def measure(self, buffer: Buffer, wanted: Sequence[Int | None], seen: Seen | None = None) -> Traced:
        """Holds an array to the wanted sizes. Each None becomes a symbol."""
        shape = []
        for axis, size in [(None, len(wanted)), *enumerate(wanted)]:
            if size is None:
                assert seen is not None and axis is not None
                symbol = self._recorder.symbol(seen.shape[axis], 0, not seen.varied[axis])
                self._recorder.add(Measure(symbol, buffer, axis))
                if seen.smallest[axis] or (self._recorder.is_at_entry and symbol.example):
                    self._recorder.guard(sizes.less(0, symbol.size))
                    symbol.least = 1
                size = symbol.size
            else:
                symbol = self._recorder.symbol(example(size))
                self._recorder.add(Measure(symbol, buffer, axis))
                self._recorder.guard(sizes.equal(symbol.size, size))
            shape.append(size)
        self._borrowed[buffer] = self.xp.whole(buffer, shape[1:])
        return self._borrowed[buffer]

    def take_feeds(self, buffers: list[Buffer], values: Sequence[Value], seen: list[Seen]) -> list[Traced | Opaque]:
        """Sizes that have always been equal share a symbol. A size of 0 or 1 gets a program of its own."""
        by_history: dict[tuple[int, ...], Int] = {}
        items: list[Traced | Opaque] = []
        for buffer, value, each in zip(buffers, values, seen):
            if buffer.dtype not in DTYPES:
                items.append(Opaque(buffer))
                continue
            histories = list(zip(*each.shapes))
            wanted = [
                size if size < 2 or _is_settled(value.shape, each, axis) else by_history.get(histories[axis])
                for axis, size in enumerate(each.shape)
            ]
            array = self.measure(buffer, wanted, each)
            by_history.update(
                (history, size) for history, size in zip(histories, array.shape) if isinstance(size, Size)
            )
            items.append(array)
        return items

    def take_output(self, buffer: Buffer, value: Value, seen: Seen | None, likely: Sequence[Int]) -> Traced | Opaque:
        """`likely` sizes are those of the step's inputs."""
        if seen is None or buffer.dtype not in DTYPES:
            return Opaque(buffer)
        wanted: list[Int | None] = []
        for axis, size in enumerate(seen.shape):
            varied = seen.varied[axis]
            alike = [each for each in likely if example(each) == size and (isinstance(each, Size) or not varied)]
            if _is_settled(value.shape, seen, axis) or (size < 2 and not varied):
                wanted.append(size)
            else:
                wanted.append(alike[0] if alike else size if self._recorder.depth and not varied else None)
        return self.measure(buffer, wanted, seen)

    def export(self, item: Any) -> Export:
        if isinstance(item, Stack) and item.rows is None:
            return Fixed(None)
        if (owner := owner_of(item)) is not None:
            raise Demoted(owner, "Python needs it")
        if not isinstance(item, Traced):
            return item
        view = item.view
        if view.buffer.kind is Kind.BORROWED and self._borrowed[view.buffer] is item:
            return Opaque(view.buffer)
        return Window(self.xp.copy(item).view if view.buffer is POSITIONS else view, item.shape)

    def pause(self, action: Any, exports: Iterable[Export], reads: Iterable[Buffer], writes: Iterable[Buffer]) -> None:
        exports = list(exports)
        reads = [*reads, *[each.buffer for each in exports if isinstance(each, Opaque)]]
        reads += [each.variable.buffer for each in exports if isinstance(each, Current)]
        self._recorder.add(Pause(action, [each for each in exports if isinstance(each, Window)], reads, writes))

    def move(self, pairs: list[tuple[Buffer, Any]]) -> None:
        action = Move([buffer for buffer, _ in pairs], [self.export(item) for _, item in pairs])
        self.pause(action, action.sources, (), action.targets)

    def finish(self, items: list[Any], variables: Iterable[Variable]) -> None:
        action = Finish(list(map(self.export, items)))
        self.pause(action, action.results, [self.effects, *[each.buffer for each in variables]], ())


def _is_settled(static: Shape, seen: Seen, axis: int) -> bool:
    """A width that has not varied is not likely to, and kernels gain most from knowing it."""
    is_declared = static.dims is not None and static.dims[axis:][:1] == (seen.shape[axis],)
    return not seen.varied[axis] and (is_declared or 0 < axis == len(seen.shape) - 1)

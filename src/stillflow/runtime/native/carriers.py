"""Values that are set in more than one place: a loop's variables, and the results of merges."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from stillflow.backends.native import sizes
from stillflow.backends.native.arrays import Traced
from stillflow.backends.native.instructions import Assign, Buffer, Keep, Kind
from stillflow.backends.native.namespace import RecordingNamespace
from stillflow.backends.native.sizes import Int, Symbol, same
from stillflow.runtime.native.boundary import Boundary
from stillflow.runtime.native.containers import Rows, Stack, owner_of
from stillflow.runtime.native.observation import Seen
from stillflow.runtime.native.values import Demoted, Opaque


class Carrier:
    """This base keeps a Python object. `item` is what stands for the value wherever it is used."""

    symbols: Sequence[Symbol] = ()

    def __init__(self, xp: RecordingNamespace, owner: Hashable) -> None:
        self.xp, self.owner = xp, owner
        self.item: Any = Opaque(Buffer(np.dtype(object), Kind.BORROWED, xp.recorder.depth))

    def store(self, new: Any) -> list[Int]:
        """Records whatever copying it takes, and returns the new values of the symbols."""
        return []

    def after_loop(self, seen: Seen) -> Any:
        """The item again, with the examples of the last state in place of those of a turn."""
        return self.item


class _Integers(Carrier):
    def __init__(self, xp: RecordingNamespace, owner: Hashable, seen: Seen) -> None:
        super().__init__(xp, owner)
        assert seen.dtype is not None
        least = 0 if seen.dtype.kind == "b" else None
        self.symbols = [xp.recorder.symbol(int(number), least) for number in np.ravel(seen.numbers)]
        self.item = xp.integers([symbol.size for symbol in self.symbols], seen.dtype).reshape(seen.shape)

    def store(self, new: Any) -> list[Int]:
        if not isinstance(new, Traced) or new.shape != self.item.shape:
            raise Demoted(self.owner, "its shape changes")
        return self.xp.load(new, 0).reshape(-1).tolist()

    def after_loop(self, seen: Seen) -> Any:
        pairs = zip(self.symbols, np.ravel(seen.numbers))
        entries = [self.xp.recorder.snapshot(symbol.size, symbol.least, int(number)) for symbol, number in pairs]
        return self.xp.integers(entries, self.item.dtype).reshape(self.item.shape)


class _Array(Carrier):
    def __init__(self, xp: RecordingNamespace, owner: Hashable, seen: Seen, fixed: Sequence[Int | None]) -> None:
        super().__init__(xp, owner)
        self._axes = [axis for axis, size in enumerate(fixed) if size is None]
        self.symbols = [xp.recorder.symbol(seen.shape[axis], min(seen.smallest[axis], 1)) for axis in self._axes]
        self.buffer = xp.buffer(seen.dtype)
        self.item = self._with_sizes(fixed, [symbol.size for symbol in self.symbols])
        xp.recorder.add(Keep(self.buffer))

    def _with_sizes(self, shape: Sequence[Any], varying: Sequence[Int]) -> Traced:
        chosen = dict(zip(self._axes, varying))
        return self.xp.whole(self.buffer, [chosen.get(axis, size) for axis, size in enumerate(shape)])

    def store(self, new: Any) -> list[Int]:
        if not isinstance(new, Traced) or new.ndim != self.item.ndim:
            raise Demoted(self.owner, "its rank changes")
        varying = [new.shape[axis] for axis in self._axes]
        target = self._with_sizes(self.item.shape, varying)
        for wanted, found in zip(target.shape, new.shape):
            self.xp.recorder.guard(sizes.equal(wanted, found))
        for symbol, found in zip(self.symbols, varying):
            self.xp.recorder.guard(sizes.less(0, found) if symbol.least else 1)
        self.xp.write(target, new.viewed(new.view, target.shape))
        return varying

    def after_loop(self, seen: Seen) -> Any:
        pairs = zip(self.symbols, self._axes)
        varying = [self.xp.recorder.snapshot(symbol.size, symbol.least, seen.shape[axis]) for symbol, axis in pairs]
        return self._with_sizes(self.item.shape, varying)


class _Stack(Carrier):
    def __init__(self, xp: RecordingNamespace, owner: Hashable, rows: Rows | None) -> None:
        super().__init__(xp, owner)
        self.symbols = [xp.recorder.symbol(1, 0)]
        self.item = Stack(rows or Rows(xp, owner), self.symbols[0].size)

    def store(self, new: Any) -> list[Int]:
        if not isinstance(new, Stack) or new.rows not in (None, self.item.rows):
            raise Demoted(owner_of(new) or self.item.rows.owner, "it is exchanged for another stack")
        return [new.height]


def _carrier(
    xp: RecordingNamespace, owner: Hashable, items: list[Any], seen: Seen, fixed: Sequence[Int | None] | None
) -> Carrier:
    if all(isinstance(item, Stack) for item in items):
        return _Stack(xp, owner, next((item.rows for item in items if item.rows), None))
    if fixed is None:
        return Carrier(xp, owner)
    is_shape = seen.numbers is not None and all(isinstance(size, int) for size in fixed)
    if is_shape and any(item.entries is not None for item in items):
        return _Integers(xp, owner, seen)
    return _Array(xp, owner, seen, fixed)


def _are_arrays(items: list[Any], *seen: Seen) -> bool:
    ranks = {len(each.shape) if each.dtype is not None else None for each in seen}
    return all(isinstance(item, Traced) and {item.ndim} == ranks for item in items)


def for_loop(xp: RecordingNamespace, owner: Hashable, first: Any, in_turns: Seen, at_exit: Seen) -> Carrier:
    """A size that no turn has been seen to change stays that of the first value."""
    fixed = None
    if _are_arrays([first], in_turns, at_exit):
        fixed = [None if changed else size for size, changed in zip(first.shape, in_turns.changed_in_loop)]
        in_turns.smallest = tuple(map(min, in_turns.smallest, at_exit.smallest))
    return _carrier(xp, owner, [first], in_turns, fixed)


def for_merge(xp: RecordingNamespace, owner: Hashable, items: list[Any], seen: Seen, known: set[Symbol]) -> Carrier:
    """`known` symbols are set whichever input is live."""
    fixed = None
    if _are_arrays(items, seen):
        fixed = [_common_size(each, known) for each in zip(*[item.shape for item in items])]
    return _carrier(xp, owner, items, seen, fixed)


def _common_size(found: Sequence[Int], known: set[Symbol]) -> Int | None:
    if all(same(size, found[0]) for size in found):
        return found[0]
    usable = [size for size in found if sizes.symbols_of([size]) <= known]
    return usable[0] if usable and len({sizes.example(size) for size in found}) == 1 else None


def store_all(boundary: Boundary, carriers: Sequence[Carrier], items: Sequence[Any]) -> None:
    """Sets several carriers at once. A new value may be a view of any of them."""
    xp = boundary.xp
    changing = {carrier.buffer for carrier in carriers if isinstance(carrier, _Array)}
    items = [xp.copy(item) if _lies_in(item, changing) else item for item in items]
    objects = [(carrier.item.buffer, item) for carrier, item in zip(carriers, items) if type(carrier) is Carrier]
    if objects:
        boundary.move(objects)
    values = {
        symbol: value for each, item in zip(carriers, items) for symbol, value in zip(each.symbols, each.store(item))
    }
    if values:
        xp.recorder.add(Assign(values))


def _lies_in(item: Any, buffers: set[Buffer]) -> bool:
    return isinstance(item, Traced) and item.entries is None and item.view.buffer in buffers

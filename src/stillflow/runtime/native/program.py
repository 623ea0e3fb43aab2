"""`Program`: a compiled plan, and the Python that serves it each time that it stops."""

from __future__ import annotations

import copy
import ctypes
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from stillflow.backends.native import jit, workers
from stillflow.backends.native.instructions import Buffer, Guard, Kind, Nest, Pause, Window
from stillflow.backends.native.llvm.program import OBJECTS, WANTED, WORKERS, Grow, Module
from stillflow.backends.native.sizes import Size
from stillflow.backends.native.storage import Storage
from stillflow.graph.guards import ALWAYS
from stillflow.ops import Cell
from stillflow.runtime.native.boundary import Export, Finish, InPython, Move
from stillflow.runtime.native.observation import Journal, is_journaled
from stillflow.runtime.native.values import Current, Fixed, Opaque, Variable
from stillflow.runtime.settings import Settings
from stillflow.runtime.source import Source
from stillflow.runtime.steps import Call, Step, Use

_MOST_JOURNAL_BYTES = 512 << 20
_MOST_KEPT_BYTES = 1 << 30
_MOST_WORK_WITH_THE_GIL = 200_000  # Getting it back from a busy thread takes far longer than such a run.
_ALIGNMENT = 64


class Commit(NamedTuple):
    written: list[Variable]  # in the order in which all runs lock them
    undone: list[Cell]


class Failure(NamedTuple):
    """A run that was given up. The variables are as they were, and the journal has what it took from outside."""

    origin: Step | None
    at_entry: bool  # the shapes of the inputs are not those that the program is for
    journal: Journal


class _GiveUp(Exception):
    pass


class _Frame:
    """The memory of one run, which later runs use again."""

    def __init__(self, module: Module, storage: Storage) -> None:
        self.objects: list[Any] = [None] * storage.slot_count
        self.kept_bytes = 0
        for buffer in storage.constants:
            self.objects[buffer.slot] = np.asarray(buffer.constant)
        for slot, size in storage.fixed_bytes.items():
            self.allocate(slot, size)
        self.cells = np.array(module.cells, np.int64)
        self.cells[OBJECTS] = id(self.objects)
        self.address = self.cells.ctypes.data
        self.run: Any = None
        self.locked: list[Cell] = []
        self.saved: list[tuple[Cell, Any]] = []
        self.replayed: Journal | None = None
        self.journal: Journal = defaultdict(deque)
        self.journal_bytes = 0

    def allocate(self, slot: int, size: int) -> None:
        # Large blocks all start at one place in a page, and streams that do so evict each other from the cache.
        skipped = slot % 16 * 3 * _ALIGNMENT if size >= 4096 else 0
        memory = np.empty(size + skipped + _ALIGNMENT, np.uint8)
        start = skipped + -memory.ctypes.data % _ALIGNMENT
        self.objects[slot] = memory[start : start + size]
        self.kept_bytes += size


Getter = Callable[[_Frame], Any]


class Program:
    def __init__(
        self,
        module: Module,
        storage: Storage,
        feeds: Sequence[Buffer],
        variables: Sequence[Variable],
        entry_guards: set[Guard],
        reasons: dict[Step, str | None],
        settings: Settings,
    ) -> None:
        self.reasons = reasons
        self.calls_python = any(reasons.values())
        self._module, self._storage, self._settings, self._entry_guards = module, storage, settings, entry_guards
        self._feed_dtypes = [None if buffer.dtype == object else buffer.dtype for buffer in feeds]
        self._variables = variables
        self._cells = [variable.cell for variable in variables]
        self._nothing = [None] * storage.borrowed_count
        self._frames: list[_Frame] = []
        self._handlers = [self._handler(stop) for stop in module.stops]
        self._last_stop = len(module.stops) - 1
        self._pool = workers.pool() if module.most_parts > 1 else None
        if self._pool:
            self._pool.start(module.most_parts)
        imports = {"share": self._pool.library["share"]} if self._pool else {}
        self._library = jit.load(module.text, ["main"], imports, module.hasty_text)
        kind = ctypes.PYFUNCTYPE if module.work < _MOST_WORK_WITH_THE_GIL else ctypes.CFUNCTYPE
        self._main = kind(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64)(self._library["main"])

    def __call__(self, run: Any, values: Sequence[Any], replayed: Journal | None = None) -> list[Any] | Failure:
        try:
            frame = self._frames.pop()
        except IndexError:
            frame = _Frame(self._module, self._storage)
        objects, main, address, handlers = frame.objects, self._main, frame.address, self._handlers
        frame.run, frame.replayed = run, replayed
        pool = self._pool
        has_pool = pool and pool.in_use.acquire(False)
        try:
            if pool:
                frame.cells[WORKERS] = pool.address if has_pool else 0
            try:
                given = [
                    x if dtype is None else np.asarray(x, dtype, "C") for x, dtype in zip(values, self._feed_dtypes)
                ]
                given += map(Cell.lend, self._cells)
            except Exception:  # The planned tier names what is wrong.
                return Failure(None, True, {})
            objects[: len(given)] = given
            del given
            stop = main(address, 0)
            while 0 < stop < self._last_stop:
                handlers[stop](frame)
                stop = main(address, stop)
            if stop > 0:
                return handlers[stop](frame)
            return self._undo(frame, self._module.guards[-stop - 1])
        except _GiveUp:
            return self._undo(frame, None)
        finally:
            if pool and has_pool:
                pool.in_use.release()
            if frame.locked:
                frame.saved.clear()
                while frame.locked:
                    frame.locked.pop().lock.release()
            if frame.journal:
                frame.journal, frame.journal_bytes = defaultdict(deque), 0
            objects[: len(self._nothing)] = self._nothing
            frame.run = None
            if frame.kept_bytes < _MOST_KEPT_BYTES:
                self._frames.append(frame)

    def ticks(self) -> Counter[Step]:
        """With `Settings.profile`, the clock ticks of all runs so far. Steps that were fused share their kernel's."""
        found: Counter[Step] = Counter()
        for kernel, cell in (self._module.timers or {}).items():
            pieces = kernel.statements if isinstance(kernel, Nest) else [kernel]
            for piece in pieces:
                found[piece.origin] += sum(int(frame.cells[cell]) for frame in self._frames) // len(pieces)
        return found

    def _undo(self, frame: _Frame, guard: Guard | None) -> Failure:
        for cell, value in frame.saved:
            if value is not None:
                cell.value = value
            elif cell.is_initialized:
                del cell.value
        return Failure(guard.origin if guard else None, guard in self._entry_guards, frame.journal)

    def _handler(self, stop: Any) -> Getter:
        if isinstance(stop, Grow):
            return lambda frame: _grow(frame, stop.slot)
        if not isinstance(stop, Pause):
            return lambda frame: frame.run.check()
        action = stop.action
        if isinstance(action, Commit):
            return lambda frame: _commit(frame, action)
        if isinstance(action, Move):
            return _mover(action)
        if isinstance(action, Finish):
            getters = [_getter(each, copies=True) for each in action.results]
            return lambda frame: [get(frame) for get in getters]
        return _python_step(action, self._storage.ended_before.get(stop, []), self._variables, self._settings)


def _grow(frame: _Frame, slot: int) -> None:
    old = frame.objects[slot]
    frame.allocate(slot, max(int(frame.cells[WANTED]), len(old) * 3 // 2))
    frame.objects[slot][: len(old)] = old
    frame.kept_bytes -= len(old)


def _commit(frame: _Frame, commit: Commit) -> None:
    """From here on the run writes variables. Holding on to a value makes the write go to a copy of it."""
    for variable in commit.written:
        variable.cell.lock.acquire()
        frame.locked.append(variable.cell)
    frame.saved += [(cell, cell.value if cell.is_initialized else None) for cell in commit.undone]
    _take_for_writing(frame, commit.written)


def _take_for_writing(frame: _Frame, variables: Sequence[Variable]) -> None:
    for variable in variables:
        if variable.array is not None:
            variable.cell.writable()
    _borrow_again(frame, variables)


def _borrow_again(frame: _Frame, variables: Sequence[Variable]) -> None:
    objects = frame.objects
    for variable in variables:
        if variable.array is not None:
            array = objects[variable.buffer.slot] = variable.cell.lend()
            if array.shape != variable.array.shape:  # Another thread has changed it.
                raise _GiveUp


def _mover(move: Move) -> Getter:
    getters = [_getter(each, copies=True) for each in move.sources]

    def handle(frame: _Frame) -> None:
        for buffer, item in zip(move.targets, [get(frame) for get in getters]):
            frame.objects[buffer.slot] = item

    return handle


def _python_step(action: InPython, ended: list[int], variables: Sequence[Variable], settings: Settings) -> Getter:
    step = action.step
    alone = copy.copy(step)
    alone.guard = ALWAYS
    function = Source([alone], list(action.inputs), list(map(Use, step.outputs)), settings).function
    keeps_no_input = isinstance(step, Call) and step.rule.traits.fresh
    getters = [_getter(each, copies=not keeps_no_input) for each in action.inputs.values()]
    targets = [(buffer.slot, None if buffer.dtype == object else buffer.dtype) for buffer in action.outputs]
    # What another thread wrote before it ended a wait must be seen.
    changed = variables if isinstance(step, Call) and step.rule.traits.waits else action.written
    maybe_kept = [] if keeps_no_input else [each for each in variables if each.cell in step.reads]
    journaled: Any = step if is_journaled(step) else None

    def handle(frame: _Frame) -> None:
        objects = frame.objects
        for slot in ended:
            objects[slot] = None
        if frame.replayed and frame.replayed.get(journaled):
            outputs = frame.replayed[journaled].popleft()
        else:
            outputs = function(frame.run, *[get(frame) for get in getters])
        for (slot, dtype), output in zip(targets, outputs):
            objects[slot] = output if dtype is None else np.asarray(output, dtype, "C")
        if journaled is not None:
            frame.journal[journaled].append(outputs)
            frame.journal_bytes += 200 + sum([getattr(output, "nbytes", 0) for output in outputs])
            if frame.journal_bytes > _MOST_JOURNAL_BYTES:
                raise _GiveUp
        if maybe_kept and frame.locked:  # Later writes must leave alone what the kernel has kept of a variable.
            _take_for_writing(frame, [each for each in maybe_kept if each.cell in frame.locked])
        if changed:
            _borrow_again(frame, changed)

    return handle


def _getter(export: Export, copies: bool) -> Getter:
    if isinstance(export, Fixed):
        return lambda frame: export.item
    if isinstance(export, Current):
        return lambda frame: export.variable.cell.value
    if isinstance(export, Opaque):
        slot = export.buffer.slot
        return lambda frame: frame.objects[slot]
    look = _looker(export)
    return (lambda frame: look(frame).copy()) if copies and export.view.buffer.kind is not Kind.CONSTANT else look


def _looker(window: Window) -> Getter:
    numbers: Any = window.numbers()
    slot, dtype, rank = window.view.buffer.slot, window.view.buffer.dtype, len(window.shape)

    def view(memory: Any, numbers: list[int]) -> np.ndarray:
        shape = numbers[1 : 1 + rank]
        return (
            np.empty(shape, dtype) if 0 in shape else np.ndarray(shape, dtype, memory, numbers[0], numbers[1 + rank :])
        )

    if not any(isinstance(number, Size) for number in numbers):
        return lambda frame: view(frame.objects[slot], numbers)
    cells = slice(window.first_cell, window.first_cell + len(numbers))
    return lambda frame: view(frame.objects[slot], frame.cells[cells].tolist())

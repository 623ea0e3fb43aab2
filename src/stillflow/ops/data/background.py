"""The threads of a pipeline."""

from __future__ import annotations

import atexit
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable

import numpy as np

from stillflow.graph.errors import InternalError, OpError
from stillflow.graph.functions import Function
from stillflow.ops.data.cursors import Chunk, Cursor, Element, Record, Scope

# A thread with nothing to do ends after this many seconds, and is started again on demand. So nothing has to stop the
# threads of an iterator that was dropped, and a forked child gets its own.
_IDLE = 0.25
_POLL = 0.05
_WAIT_AT_EXIT = 1.0

_threads: weakref.WeakKeyDictionary[threading.Thread, threading.Event] = weakref.WeakKeyDictionary()

PYTHON_CALLS = ("PyFunc", "EagerPyFunc")
# Kernels that spend their time outside the interpreter, so that two calls of them really run at once.
_RELEASE_THE_GIL = ("DecodeJpeg", "DecodeAndCropJpeg", "DecodePng", "DecodeGif", "Resize", "EncodeJpeg", "EncodePng")


def calls_python(function: Function) -> bool:
    return any(op.type.startswith(PYTHON_CALLS) for op in function.whole_body())


def gains_from_threads(function: Function) -> bool:
    """Whether calls can overlap, and still give the numbers that their seeds stand for."""
    body = function.whole_body()
    if any(op.attrs.get("seed") or op.attrs.get("seed2") for op in body):
        return False
    return any(op.type.startswith(PYTHON_CALLS + _RELEASE_THE_GIL) for op in body)


def _start(work: Callable[[], None], scope: Scope) -> threading.Thread:
    def run() -> None:
        with np.errstate(all="ignore"):  # as in any run
            work()

    thread = threading.Thread(target=run, name="tf.data", daemon=True)
    _threads[thread] = scope.abandoned
    thread.start()
    return thread


@atexit.register
def _stop_threads() -> None:
    """A thread that is inside a library when the interpreter ends can crash the process."""
    threads, deadline = dict(_threads), time.monotonic() + _WAIT_AT_EXIT
    for abandoned in threads.values():
        abandoned.set()
    for thread in threads:
        if thread.is_alive():
            thread.join(max(deadline - time.monotonic(), 0))


def _located(error: OpError, record: Record) -> OpError:
    located = type(error)(None, error.op, f"{error.message}\nThe input is record {record.number} of {record.path}")
    located.__cause__ = error.__cause__
    return located


def outcomes_of(
    call: Callable[[Element], Element], inputs: Chunk, workers: int, scope: Scope
) -> list[Element | OpError]:
    """The result or the error for each input. The calling thread is one of the workers."""
    outcomes: list[Element | OpError] = [InternalError.of("A worker of a parallel map was lost")] * len(inputs)
    waiting = enumerate(inputs)

    def work() -> None:
        for index, element in waiting:
            try:
                outcomes[index] = call(element)
            except OpError as error:
                outcomes[index] = _located(error, element) if isinstance(element, Record) else error

    helpers = [_start(work, scope) for _ in range(min(workers, len(inputs)) - 1)]
    work()
    for helper in helpers:
        helper.join()
    return outcomes


class ReadAhead(Cursor):
    """Keeps `capacity` elements ready, or as many as the caller takes at a time.

    Waking a thread costs as much as dozens of small elements, so each side waits until it can move a whole step.
    """

    def __init__(self, source: Cursor, scope: Scope, capacity: int, least_step: int = 1) -> None:
        self._source, self._scope = source, scope
        self._capacity, self._least_step = capacity, least_step
        self._wanted = 1
        self._ready: deque[Element] = deque()
        self._error: OpError | None = None  # comes after what is ready
        self._is_drained = False
        self._changed = threading.Condition(threading.Lock())
        self._thread: threading.Thread | None = None

    def take(self, most: int) -> Chunk:
        with self._changed:
            self._wanted = most
            while not self._can_deliver():
                self._wake()
                if not self._changed.wait(_POLL):
                    self._scope.check()
            chunk = [self._ready.popleft() for _ in range(min(most, len(self._ready)))]
            error, self._error = (None, self._error) if chunk else (self._error, None)
            if self._room():
                self._wake()
        if error is not None:
            raise error
        return chunk

    def _can_deliver(self) -> bool:
        return len(self._ready) >= self._wanted or self._is_drained or self._error is not None

    def _room(self) -> int:
        """How many elements to ask for now."""
        if self._is_drained or self._error is not None:
            return 0
        step, ready = max(self._wanted, self._least_step), len(self._ready)
        room = max(self._capacity, step) - ready
        return min(room, step) if room >= step or ready < self._wanted else 0

    def _wake(self) -> None:
        if self._thread is None or not self._thread.is_alive():
            self._thread = _start(self._produce, self._scope)
        self._changed.notify()

    def _produce(self) -> None:
        goal = 0
        while goal or (goal := self._wait_for_room()):
            chunk: Chunk = []
            error = None
            try:
                self._scope.check()
                chunk = self._source.take(goal)
            except OpError as failure:
                error = failure
            except Exception as fault:
                error = InternalError.of(f"A fault in stillflow: {type(fault).__name__}: {fault}")
                error.__cause__ = fault
            goal = goal - len(chunk) if chunk else 0
            with self._changed:
                self._ready += chunk
                self._error, self._is_drained = error, not chunk and error is None
                if self._can_deliver():
                    self._changed.notify()

    def _wait_for_room(self) -> int:
        """0 when the thread should end."""
        with self._changed:
            for _ in range(round(_IDLE / _POLL)):
                if self._room() or self._is_drained or self._scope.abandoned.is_set():
                    break
                self._changed.wait(_POLL)
            room = self._room()
            if not room:
                self._thread = None
            return room

"""Times the kernels of plans that were made with `Settings.profile`."""

from __future__ import annotations

import contextvars
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from stillflow.graph.operation import Operation
from stillflow.runtime.steps import Call

_MOST_EVENTS = 200_000
_EPOCH = time.time_ns() - time.perf_counter_ns()


class Event(NamedTuple):
    node: Operation | None  # None for a run of compiled code
    start: int  # in nanoseconds since 1970
    duration: int
    thread: int
    gpu: int | None = None
    shapes: tuple[tuple[int, ...] | None, ...] = ()  # of the outputs that are arrays


class Recording:
    """The totals cover all calls, and leave out the functions that a call ran. The events are the first ones."""

    def __init__(self) -> None:
        self.nanoseconds: Counter[Operation] = Counter()
        self.events: list[Event] = []
        self.plans: list[Any] = []  # each `ProfiledTiers` that has run
        self._lock = threading.Lock()

    def add(self, node: Operation | None, start: int, end: int, inner: int = 0, *details: Any) -> None:
        with self._lock:
            if node is not None:
                self.nanoseconds[node] += end - start - inner
            if len(self.events) < _MOST_EVENTS:
                self.events.append(Event(node, _EPOCH + start, end - start, threading.get_native_id(), *details))


of_process = Recording()
current = contextvars.ContextVar("recording", default=of_process)


class _Spent(threading.local):
    nanoseconds = 0  # in this thread's timed calls


_spent = _Spent()


def timed(call: Call, function: Callable[..., Any], index: int | None = None, gpu: Any = None) -> Callable[..., Any]:
    """A call that may have used a GPU waits for it, so that the time is the call's own."""
    node, returns_sequence = call.node, call.rule.signature.returns_sequence

    def run(*arguments: Any) -> Any:
        before, start = _spent.nanoseconds, time.perf_counter_ns()
        result = function(*arguments)
        if gpu is not None:
            gpu.synchronize()
        end = time.perf_counter_ns()
        outputs = result if returns_sequence else [result]
        stayed = gpu is None or (call.outputs and not any(map(gpu.is_on_gpu, outputs)))
        shapes = tuple(getattr(output, "shape", None) for output in outputs)
        current.get().add(node, start, end, _spent.nanoseconds - before, None if stayed else index, shapes)
        _spent.nanoseconds = before + end - start
        return result

    return run

"""What a session keeps between runs, and the context that each run gives its kernels."""

from __future__ import annotations

import dataclasses
import functools
import sys
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from stillflow.graph.errors import CancelledError, DeadlineExceededError
from stillflow.graph.functions import Function
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.graph.shapes import Shape
from stillflow.ops.context import Cell, Closing, Resource
from stillflow.runtime.devices import may_have_gpu
from stillflow.runtime.functions import FunctionPlan
from stillflow.runtime.gpu.cells import MirroredCell
from stillflow.runtime.settings import Settings

if TYPE_CHECKING:
    from stillflow.runtime.cluster.placement import Placement

_POLL_SECONDS = 0.1
_SECONDS_BEFORE_STALL_WARNING = 3.0

dismissed_threads: set[threading.Thread] = set()  # Their waits end, because the process does.


class Watcher(Protocol):
    """Looks after a run that has several threads; see `parking`."""

    failure: BaseException | None

    def before_waiting(self) -> None: ...


class State:
    def __init__(self, settings: Settings, graph: Graph) -> None:
        self.settings, self.graph = settings, graph
        self.resources: dict[Hashable, Any] = {}
        self.closed = False
        self.placement: Placement | None = None  # set if the session is on a task of a cluster
        self.may_have_gpu = may_have_gpu(settings)

    def close(self) -> None:
        self.closed = True
        closing = [each for each in list(self.resources.values()) if isinstance(each, Closing)]
        self.resources.clear()
        for each in closing:
            each.close()

    def warn_if_never_filled(self, queue_name: str) -> None:
        runners = [each for each in self.graph.get_collection(GraphKeys.QUEUE_RUNNERS) if each.name == queue_name]
        if runners and not any(runner.is_started_for(self) for runner in runners):
            print(
                f"stillflow: warning: this run waits on the queue '{queue_name}', whose runners were never started. "
                "Call tf.train.start_queue_runners(sess) after building the pipeline. Still waiting; Ctrl-C ends it.",
                file=sys.stderr,
            )


class Run:
    """Implements `ops.context.Context`."""

    __slots__ = ("_own", "_watchers", "deadline", "settings", "state")

    def __init__(self, state: State, timeout_ms: int = 0) -> None:
        self.state, self.settings, self._own = state, state.settings, state.resources
        self._watchers: tuple[Watcher, ...] = ()
        self.deadline = time.monotonic() + timeout_ms / 1000 if timeout_ms > 0 else None

    @property
    def may_compile(self) -> bool:
        return self.settings.native != "off"

    def resource(self, key: Hashable, create: Callable[[], Resource]) -> Resource:
        resources = self.state.resources
        return resources[key] if key in resources else resources.setdefault(key, create())

    def own_resource(self, key: Hashable, create: Callable[[], Resource]) -> Resource:
        own = self._own
        return own[key] if key in own else own.setdefault(key, create())

    def new_cell(self, name: str, shape: Shape) -> Cell:
        return (MirroredCell if self.state.may_have_gpu else Cell)(name, shape)

    def function(self, function: Function) -> Callable[[Sequence[Any]], list[Any]]:
        key = function, self.settings.backend, self.settings.on_gpu
        plan = self.resource(key, lambda: FunctionPlan(function, self))
        return functools.partial(plan, self)

    def apart(self) -> Run:
        run = Run(self.state)
        run._own = {}
        if self.settings.backend == "auto":
            run.settings = dataclasses.replace(self.settings, backend="numpy")  # The cores are the trainer's.
        return run

    def with_settings(self, settings: Settings) -> Run:
        run = Run(self.state)
        run.settings, run.deadline, run._own, run._watchers = settings, self.deadline, self._own, self._watchers
        return run

    def watched_by(self, watcher: Watcher) -> Run:
        run = self.with_settings(self.settings)
        run._watchers = (watcher, *self._watchers)
        return run

    def wait(self, signal: threading.Lock, name: str) -> None:
        if signal.acquire(False):
            return
        for watcher in self._watchers:
            watcher.before_waiting()
        warn_at = time.monotonic() + _SECONDS_BEFORE_STALL_WARNING
        while not signal.acquire(timeout=self._seconds_to_next_check()):
            self.check()
            if threading.current_thread() in dismissed_threads:
                raise CancelledError.of("The process is ending.")
            if any(watcher.failure for watcher in self._watchers):
                raise CancelledError.of("Another op of the run has failed.")
            if time.monotonic() > warn_at:
                warn_at = float("inf")
                self.state.warn_if_never_filled(name)

    def _seconds_to_next_check(self) -> float:
        return _POLL_SECONDS if self.deadline is None else min(max(self.deadline - time.monotonic(), 0), _POLL_SECONDS)

    def check(self) -> None:
        if self.state.closed:
            raise CancelledError.of("Session has been closed. The run was cancelled.")
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise DeadlineExceededError.of("Timed out waiting for notification: the run passed its deadline.")

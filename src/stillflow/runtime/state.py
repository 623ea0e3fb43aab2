"""What a session keeps between runs, and the context that each run gives its kernels."""

from __future__ import annotations

import dataclasses
import functools
import time
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from stillflow.graph.errors import CancelledError, DeadlineExceededError
from stillflow.graph.functions import Function
from stillflow.ops.context import Resource
from stillflow.runtime.functions import FunctionPlan
from stillflow.runtime.settings import Settings


class State:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.resources: dict[Hashable, Any] = {}
        self.closed = False


class Run:
    """Implements `ops.context.Context`."""

    __slots__ = ("_own", "deadline", "settings", "state")

    def __init__(self, state: State, timeout_ms: int = 0) -> None:
        self.state, self.settings, self._own = state, state.settings, state.resources
        self.deadline = time.monotonic() + timeout_ms / 1000 if timeout_ms > 0 else None

    def resource(self, key: Hashable, create: Callable[[], Resource]) -> Resource:
        resources = self.state.resources
        return resources[key] if key in resources else resources.setdefault(key, create())

    def own_resource(self, key: Hashable, create: Callable[[], Resource]) -> Resource:
        own = self._own
        return own[key] if key in own else own.setdefault(key, create())

    def function(self, function: Function) -> Callable[[Sequence[Any]], list[Any]]:
        plan = self.resource((function, self.settings.backend), lambda: FunctionPlan(function, self))
        return functools.partial(plan, self)

    def apart(self) -> Run:
        run = Run(self.state)
        run._own = {}
        if self.settings.backend == "auto":
            run.settings = dataclasses.replace(self.settings, backend="numpy")  # The cores are the trainer's.
        return run

    def check(self) -> None:
        if self.state.closed:
            raise CancelledError.of("Session has been closed.")
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise DeadlineExceededError.of("Timed out waiting for notification: the run passed its deadline.")

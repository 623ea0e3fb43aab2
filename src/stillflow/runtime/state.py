"""What a session keeps between runs, and the context that each run gives its kernels."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable
from typing import Any

from stillflow.graph.errors import CancelledError, DeadlineExceededError
from stillflow.ops.context import Resource


class State:
    def __init__(self) -> None:
        self.resources: dict[Hashable, Any] = {}
        self.closed = False


class Run:
    """Implements `ops.context.Context`."""

    __slots__ = ("deadline", "state")

    def __init__(self, state: State, timeout_ms: int = 0) -> None:
        self.state = state
        self.deadline = time.monotonic() + timeout_ms / 1000 if timeout_ms > 0 else None

    def resource(self, key: Hashable, create: Callable[[], Resource]) -> Resource:
        resources = self.state.resources
        return resources[key] if key in resources else resources.setdefault(key, create())

    def check(self) -> None:
        if self.state.closed:
            raise CancelledError.of("Session has been closed.")
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise DeadlineExceededError.of("Timed out waiting for notification: the run passed its deadline.")

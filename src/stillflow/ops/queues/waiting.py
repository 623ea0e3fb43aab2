"""State at which runs wait for each other, and how its ops are declared."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Generator
from typing import Any, ClassVar, TypeVar

import numpy as np

from stillflow.graph.errors import OpError
from stillflow.ops import SCALAR, Context, Namespace, Op, Shape, invalid, op
from stillflow.ops.declaration import Declaration

Result = TypeVar("Result")
# Does what it can under the lock, then yields whether that changed anything. It is closed if its run gives up.
Attempt = Generator[bool, None, Result]

STATE: dict[str, Any] = {"stateful": True, "on": "numpy", "differentiable": False}
CREATES: dict[str, Any] = {**STATE, "once": True, "context": True}
WAKES: dict[str, Any] = {**STATE, "waits": True}
WAITS: dict[str, Any] = {**WAKES, "context": True}


class Handle:
    """A resource that passes through ops such as `Pack` and `Gather` as a scalar does."""

    dtype, shape, ndim, size = np.dtype(object), (), 0, 1
    name: str

    @property
    def value(self) -> np.ndarray:
        """What reading an old kind of handle gives: a container and a name."""
        return np.array([b"", self.name.encode()], object)


class Request:
    __slots__ = ("attempt", "error", "is_done", "result", "signal")

    def __init__(self, attempt: Attempt[Any]) -> None:
        self.attempt = attempt
        self.is_done = False
        self.result: Any = None
        self.error: OpError | None = None
        self.signal = threading.Lock()
        self.signal.acquire()

    def finish(self, result: Any = None, error: OpError | None = None) -> None:
        self.result, self.error, self.is_done = result, error, True
        self.signal.release()


class MeetingPlace(Handle):
    """Whoever changes the state also serves the waiting requests, so a thread wakes only when its own is met."""

    serves_in_order: ClassVar[bool] = True

    def __init__(self, name: str) -> None:
        self.name = name
        self._lock = threading.Lock()
        self._puts: deque[Request] = deque()
        self._takes: deque[Request] = deque()

    def _request(self, run: Context, line: deque[Request], attempt: Attempt[Result]) -> Result:
        request = Request(attempt)
        try:
            with self._lock:
                line.append(request)
                self._serve()
            if not request.is_done:
                run.wait(request.signal, self.name)
        except BaseException as interruption:
            with self._lock:
                if request in line:
                    line.remove(request)
                    attempt.close()
                    self._serve()
            if not request.is_done or not isinstance(interruption, OpError):
                raise
        if request.error is not None:
            raise request.error
        return request.result

    def _serve(self) -> None:
        """The caller holds the lock."""
        while self._puts and self._takes:
            if not self._advance(self._puts) | self._advance(self._takes):
                return
        self._advance(self._puts or self._takes)

    def _advance(self, line: deque[Request]) -> bool:
        changed, position = False, 0
        while position < len(line):
            try:
                changed |= next(line[position].attempt)
            except StopIteration as end:
                line[position].finish(end.value)
            except OpError as error:
                line[position].finish(error=error)
            else:
                if self.serves_in_order:
                    break
                position += 1
                continue
            del line[position]
            changed = True
        return changed


class Shared(Op):
    """Gives the handle of state that `create` makes. Ops with one `shared_name` get the same, and must agree."""

    family: ClassVar[str]
    container: str = ""
    shared_name: str = ""

    def create(self, name: str) -> Any:
        raise NotImplementedError

    def description(self) -> dict[str, Any]:
        """What ops that share the state must agree on."""
        return {}

    def shape_rule(self) -> Shape:
        return Shape([2]) if self.signature.outputs[0].is_ref else SCALAR

    def kernel(self, xp: Namespace, run: Context) -> Any:
        key = self.family, self.container, self.shared_name, "" if self.shared_name else self.node_name
        state, first = run.resource(key, lambda: (self.create(self.node_name), self.description()))
        for what, requested in self.description().items():
            if requested != first.get(what):
                raise invalid(
                    f"Shared {self.family} '{self.shared_name}' has {what} {first.get(what)} "
                    f"but requested {what} was {requested}"
                )
        return state


def both_versions(inputs: str = "", outputs: str = "", **options: Any) -> Callable[[Declaration], Declaration]:
    """Declares `NameV2`, and the `Name` of old graphs, whose handles are references to strings."""

    def declare(cls: Declaration) -> Declaration:
        old: Any = type(cls.__name__.removesuffix("V2"), (cls,), {"__module__": cls.__module__})
        op(inputs.replace("resource", "&string"), outputs.replace("resource", "&string"), **options)(old)
        return op(inputs, outputs, **options)(cls)

    return declare

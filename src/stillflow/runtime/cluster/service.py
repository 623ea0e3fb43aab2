"""The listening side of a task: it runs other tasks' fragments on its state, with a thread for each connection.

A caller claims the next free number in this task's store, and the two then form a Gloo group under that number.
So tasks may come late, and come back.
"""

from __future__ import annotations

import atexit
import contextlib
import hashlib
import itertools
import socket
import threading
import time
from collections import Counter
from typing import TYPE_CHECKING, Any

from stillflow.backends.network import gloo
from stillflow.backends.network.environment import timeout_seconds, timeout_text
from stillflow.graph import errors
from stillflow.runtime.cluster.channel import FOREVER, Channel, Message
from stillflow.runtime.cluster.fragments import plan_fragment
from stillflow.runtime.plan import Plan
from stillflow.runtime.state import Run

if TYPE_CHECKING:
    from stillflow.runtime.cluster.tasks import LocalTask

NAME_KEY, NEXT_KEY = "task", "next"

_MOST_PLANS = 4096
_HEARTBEAT_SECONDS = 0.05
_SECONDS_TO_END = 2


def claim_key(number: int) -> str:
    return f"claim/{number}"


class Service:
    def __init__(self, task: LocalTask, listener: socket.socket) -> None:
        self._task, self._address = task, listener.getsockname()[:2]
        self.device = gloo.device(hostname=self._address[0])
        self._store = gloo.serve_store(listener)
        self._store.set(NAME_KEY, str(task.name))
        self.plans: dict[str, Plan] = {}
        self.is_ending = False
        self._lock = threading.Lock()
        self._connections: dict[Channel, tuple[threading.Thread, threading.Lock]] = {}
        self._open: Counter[str] = Counter()  # connections by caller
        self._finished: set[str] = set()  # callers that said goodbye
        self._lost_at: dict[str, float] = {}
        self._acceptor = threading.Thread(target=self._accept, name="stillflow server", daemon=True)
        self._acceptor.start()
        atexit.register(self._end)

    def _accept(self) -> None:
        store = gloo.reach_store(*self._address)  # A store's client serves one thread at a time.
        for number in itertools.count():
            store.wait([claim_key(number)], FOREVER)
            if self.is_ending:
                return
            caller = store.get(claim_key(number)).decode(errors="replace").partition(" ")[2]
            store.add(NEXT_KEY, 1)
            threading.Thread(target=self._serve, args=(number, caller), daemon=True).start()

    def _serve(self, number: int, caller: str) -> None:
        try:
            channel = Channel(gloo.join_group(gloo.reach_store(*self._address), str(number), 0, 2, self.device), 1)
        except RuntimeError:
            return  # The caller did not stay.
        busy, run = threading.Lock(), _ServedRun(self._task, self, channel)
        with self._lock:
            self._connections[channel] = threading.current_thread(), busy
            self._open[caller] += 1
            self._finished.discard(caller)
            self._lost_at.pop(caller, None)
        try:
            with contextlib.suppress(ConnectionError):
                while "goodbye" not in (request := channel.receive(FOREVER)).header:
                    with busy:
                        channel.send(*self._answer(request, run))
                self._finished.add(caller)
        finally:
            with self._lock:
                del self._connections[channel]
                self._open[caller] -= 1
                if not self._open[caller] and caller not in self._finished:
                    self._lost_at[caller] = time.monotonic()

    def _answer(self, request: Message, run: Run) -> tuple[dict[str, Any], list[Any]]:
        header, arrays = request
        try:
            if "reset" in header:
                self._task.clear(header["reset"])
                return {}, []
            plan = self._planned(arrays.pop().tobytes()) if "defines" in header else self.plans.get(header["run"])
            return ({"unknown": True}, []) if plan is None else ({}, plan(run, arrays))
        except errors.OpError as error:
            culprit = error.op
            text = error.message.removesuffix(f"\n{culprit.describe()}") if culprit else error.message
            return {"error": error.error_code, "text": text, "position": culprit and int(culprit.name)}, []
        except Exception as error:
            return {"error": errors.INVALID_ARGUMENT, "text": f"{type(error).__name__}: {error}"}, []

    def _planned(self, definition: bytes) -> Plan:
        digest, plans = hashlib.sha256(definition).hexdigest(), self.plans
        if digest not in plans:
            if len(plans) >= _MOST_PLANS:
                plans = self.plans = {}
            plans[digest] = plan_fragment(definition, Run(self._task.state))
        return plans[digest]

    def check_callers(self, waiting_since: float) -> None:
        """What is waited for may have had to come from a task that has died and was not replaced."""
        with self._lock:
            lost_at = dict(self._lost_at)
        now = time.monotonic()
        if lost := [name for name, when in lost_at.items() if now - max(when, waiting_since) > timeout_seconds()]:
            raise errors.DeadlineExceededError.of(
                f"{' and '.join(sorted(lost))} died, and this op has since waited for {timeout_text()}."
            )

    def _end(self) -> None:
        """Answers what is in hand. A daemon thread that woke inside PyTorch during shutdown would abort the process."""
        self.is_ending = True
        deadline = time.monotonic() + _SECONDS_TO_END
        with self._lock:
            connections = dict(self._connections)
        for channel, (thread, busy) in connections.items():
            if busy.acquire(timeout=max(deadline - time.monotonic(), 0)):
                busy.release()
            channel.close()
            thread.join(_SECONDS_TO_END)
        self._store.set(claim_key(self._store.add(NEXT_KEY, 0)), "")
        self._acceptor.join(_SECONDS_TO_END)


class _ServedRun(Run):
    """While an op waits, it asks the caller whether to go on. So each side soon knows if the other gave up or died."""

    def __init__(self, task: LocalTask, service: Service, channel: Channel) -> None:
        super().__init__(task.state)
        self._service, self._channel = service, channel

    def wait(self, signal: threading.Lock, name: str) -> None:
        start = time.monotonic()
        while not signal.acquire(timeout=_HEARTBEAT_SECONDS):
            if self._service.is_ending:
                raise errors.UnavailableError.of("The task is ending.")
            self._service.check_callers(start)
            self._channel.send({"waiting": True})
            if "go on" not in self._channel.receive(FOREVER).header:
                raise errors.CancelledError.of("The run was cancelled.")

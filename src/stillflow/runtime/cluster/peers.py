"""The calling side: connections to the tasks of other processes."""

from __future__ import annotations

import atexit
import contextlib
import os
import socket
import sys
import threading
import time
import uuid
from collections.abc import Sequence
from typing import Any

from stillflow.backends.network import gloo
from stillflow.backends.network.environment import timeout_seconds, timeout_text
from stillflow.graph import errors
from stillflow.ops import Context
from stillflow.runtime.cluster.channel import Channel, Message, connection_errors
from stillflow.runtime.cluster.names import TaskName, resolve
from stillflow.runtime.cluster.service import NAME_KEY, NEXT_KEY, claim_key

_RETRY_SECONDS = 0.1
_SECONDS_BEFORE_NOTICE = 10
_SECONDS_TO_END = 2


class Peer:
    """Has a connection for each call in progress, so that one that waits holds up no other."""

    def __init__(self, name: TaskName, address: str, caller: TaskName, device: Any) -> None:
        self._name, self._address, self._caller, self._device = name, address, caller, device
        self._idle: list[Channel] = []
        self._calls = 0
        self._changed = threading.Condition()
        self._is_ending = False
        self._process = os.getpid()
        atexit.register(self._end)

    def __str__(self) -> str:
        return f"{self._name} at {self._address}"

    def call(self, run: Context, header: dict[str, Any], arrays: Sequence[Any] = ()) -> Message:
        if os.getpid() != self._process:
            raise errors.FailedPreconditionError.of("A forked process cannot use its parent's tf.train.Server.")
        with self._changed:
            self._calls += 1
            channel = self._idle.pop() if self._idle else None
        reusable = []
        try:
            self._check_not_ending()
            channel = channel or self._connect(run)
            channel.send(header, arrays)
            reply = _Reply(channel, self)
            try:
                if reply.is_pending:
                    run.wait(reply, "")  # type: ignore[arg-type]
            except (errors.OpError, KeyboardInterrupt) as interruption:
                # The op may have finished meanwhile, and what it took from a queue must not be lost.
                if not reply.cancel() or isinstance(interruption, KeyboardInterrupt):
                    reusable = [channel] * (not reply.is_pending)
                    raise
            reusable = [channel]
            return reply.message
        except ConnectionError as error:
            self._idle.clear()
            raise errors.UnavailableError.of(f"Lost the connection to {self}: {error}.") from None
        finally:
            with self._changed:
                self._idle += reusable
                self._calls -= 1
                self._changed.notify()

    def _check_not_ending(self) -> None:
        if self._is_ending and threading.current_thread().daemon:
            raise errors.CancelledError.of("The process is ending.")

    def _connect(self, run: Context) -> Channel:
        host, port = self._await_listener(run)
        with connection_errors():
            store = gloo.reach_store(host, port)
            if (found := store.get(NAME_KEY).decode()) != str(self._name):
                raise errors.invalid(f"The cluster has {self}, but the task there is {found}.")
            claim, number = f"{uuid.uuid4()} {self._caller}", store.add(NEXT_KEY, 0)
            while store.compare_set(claim_key(number), "", claim) != claim.encode():
                number += 1
            return Channel(gloo.join_group(store, str(number), 1, 2, self._device), 0)

    def _await_listener(self, run: Context) -> tuple[str, int]:
        """Tasks start in any order. The store's own client would wait too, but deaf to Ctrl-C and deadlines."""
        start, has_said = time.monotonic(), False
        while True:
            try:
                address = resolve(self._address)[1][:2]
                socket.create_connection(address, timeout=min(timeout_seconds(), _SECONDS_BEFORE_NOTICE)).close()
                return address
            except OSError as error:
                waited = time.monotonic() - start
                if waited > timeout_seconds():
                    # Not UnavailableError, after which a monitored session would try again for ever.
                    message = f"Could not reach {self} within {timeout_text()}: {error}"
                    raise errors.DeadlineExceededError.of(message) from None
                if waited > _SECONDS_BEFORE_NOTICE and not has_said:
                    has_said = True
                    print(f"stillflow: still waiting for {self}: {error}", file=sys.stderr)
            run.check()
            self._check_not_ending()
            time.sleep(_RETRY_SECONDS)

    def _end(self) -> None:
        """A daemon thread that woke inside PyTorch during shutdown would abort the process."""
        if os.getpid() != self._process:
            return
        with self._changed:
            self._is_ending = True
            self._changed.wait_for(lambda: not self._calls, _SECONDS_TO_END)
        has_crashed = hasattr(sys, "last_value")
        while self._idle and not has_crashed:
            with contextlib.suppress(ConnectionError):
                self._idle.pop().send({"goodbye": True})


class _Reply:
    """Stands in for the lock that `Context.wait` waits on: each try to acquire it lasts one heartbeat of the owner."""

    def __init__(self, channel: Channel, peer: Peer) -> None:
        self._channel, self._peer = channel, peer
        self._is_our_turn = True
        self.message = channel.receive()

    @property
    def is_pending(self) -> bool:
        return "waiting" in self.message.header

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if blocking:
            self._peer._check_not_ending()
            self._say("go on")
        return not self.is_pending

    def cancel(self) -> bool:
        """Returns whether the op had succeeded after all."""
        if self.is_pending and self._is_our_turn:
            self._say("cancel")
        return not self.is_pending and "error" not in self.message.header

    def _say(self, word: str) -> None:
        self._is_our_turn = False
        self._channel.send({word: True})
        self.message, self._is_our_turn = self._channel.receive(), True

"""`Coordinator`, which stops threads together and carries their first error to the one that joins them."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from stillflow.api.platform import logs
from stillflow.graph.errors import OutOfRangeError

_POLL_SECONDS = 0.02


class Coordinator:
    def __init__(self, clean_stop_exception_types: Iterable[type[BaseException]] | None = None) -> None:
        clean = [OutOfRangeError] if clean_stop_exception_types is None else clean_stop_exception_types
        self._clean_stop_exception_types = tuple(clean)
        self._lock = threading.Lock()
        self._stop_event = threading.Event()
        self._registered_threads: set[threading.Thread] = set()
        self._error: BaseException | None = None
        self._joined = False

    @property
    def joined(self) -> bool:
        return self._joined

    def request_stop(self, ex: Any = None) -> None:
        """`ex` is an exception or what `sys.exc_info` gives. Only one that comes with the first request is kept."""
        error = ex[1] if isinstance(ex, tuple) and len(ex) == 3 else ex
        if isinstance(error, self._clean_stop_exception_types):
            return self.request_stop()
        if error is not None and not isinstance(error, BaseException):
            error = ValueError(f"ex must be a tuple or sys.exc_info must return the current exception, not {ex!r}")
        with self._lock:
            if self._joined and error is not None:
                raise error  # Nobody is left to raise it later.
            if not self._stop_event.is_set():
                if error is not None:
                    logs.info("Error reported to Coordinator: %s, %s", type(error), error)
                self._error = error
                self._stop_event.set()

    def clear_stop(self) -> None:
        with self._lock:
            self._joined, self._error = False, None
            self._stop_event.clear()

    def should_stop(self) -> bool:
        return self._stop_event.is_set()

    def wait_for_stop(self, timeout: float | None = None) -> bool:
        return self._stop_event.wait(timeout)

    @contextlib.contextmanager
    def stop_on_exception(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.request_stop(error)

    def register_thread(self, thread: threading.Thread) -> None:
        with self._lock:
            self._registered_threads.add(thread)

    def raise_requested_exception(self) -> None:
        if self._error is not None:
            raise self._error

    def join(
        self,
        threads: Iterable[threading.Thread] | None = None,
        stop_grace_period_secs: float = 120,
        ignore_live_threads: bool = False,
    ) -> None:
        """Waits for these and the registered threads. After a request to stop, it waits only for the grace period."""
        with self._lock:
            alive = list(self._registered_threads.union(threads or ()))
        while any(thread.is_alive() for thread in alive) and not self.wait_for_stop(_POLL_SECONDS):
            pass
        deadline = time.monotonic() + stop_grace_period_secs
        while (alive := [thread for thread in alive if thread.is_alive()]) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS / 10)
        with self._lock:
            self._joined, self._registered_threads = True, set()
        self.raise_requested_exception()
        if alive:
            message = f"Coordinator stopped with threads still running: {' '.join(thread.name for thread in alive)}"
            if not ignore_live_threads:
                raise RuntimeError(message)
            logs.info(message)


class LooperThread(threading.Thread):
    """Calls `target`, or a subclass's `run_loop`, at intervals until the coordinator stops."""

    def __init__(
        self,
        coord: Coordinator,
        timer_interval_secs: float | None,
        target: Callable[..., object] | None = None,
        args: Iterable[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(coord, Coordinator):
            raise ValueError(f"'coord' argument must be a Coordinator: {coord}")
        if target is None and (args or kwargs):
            raise ValueError("'args' and 'kwargs' argument require that you also pass 'target'")
        super().__init__(daemon=True)
        self._coord, self._timer_interval_secs = coord, timer_interval_secs
        self._target, self._args, self._kwargs = target, args or (), kwargs or {}
        coord.register_thread(self)

    @staticmethod
    def loop(
        coord: Coordinator,
        timer_interval_secs: float | None,
        target: Callable[..., object],
        args: Iterable[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
    ) -> LooperThread:
        """Makes a thread and starts it."""
        looper = LooperThread(coord, timer_interval_secs, target, args, kwargs)
        looper.start()
        return looper

    def run(self) -> None:
        with self._coord.stop_on_exception():
            self.start_loop()
            due = time.monotonic()
            while not self._coord.wait_for_stop(max(due - time.monotonic(), 0)):
                due += self._timer_interval_secs or 0
                self.run_loop()
            self.stop_loop()

    def start_loop(self) -> None:
        """For subclasses: called when the thread starts."""

    def stop_loop(self) -> None:
        """For subclasses: called when the thread stops."""

    def run_loop(self) -> None:
        if self._target is not None:
            self._target(*self._args, **self._kwargs)

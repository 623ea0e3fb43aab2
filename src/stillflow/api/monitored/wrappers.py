"""The layers of a monitored session: recovery, around the coordinator, around the hooks.

Programs walk down them through `_sess` to reach the plain session, so their number and order are TensorFlow's.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.monitored.hooks.protocol import SessionRunArgs, SessionRunContext, SessionRunHook, SessionRunValues
from stillflow.api.platform import logs
from stillflow.formats import messages
from stillflow.graph.errors import AbortedError, UnavailableError
from stillflow.graph.graph import Graph

# What a run raises when another task of its cluster has gone or restarted.
PREEMPTION_ERRORS = (AbortedError, UnavailableError)


class WrappedSession:
    def __init__(self, sess: Any) -> None:
        self._sess = sess

    @property
    def graph(self) -> Graph:
        return self._sess.graph

    @property
    def sess_str(self) -> Any:
        return self._sess.sess_str

    def should_stop(self) -> bool:
        if self._check_stop() or self._sess is None:
            return True
        return isinstance(self._sess, WrappedSession) and self._sess.should_stop()

    def _check_stop(self) -> bool:
        """Whether this layer has its own reason to stop."""
        return False

    def run(self, *args: Any, **kwargs: Any) -> Any:
        return self._sess.run(*args, **kwargs)

    def close(self) -> None:
        inner, self._sess = self._sess, None
        if inner is not None:
            with contextlib.suppress(*PREEMPTION_ERRORS):  # It is being given up anyway.
                inner.close()


class RecoverableSession(WrappedSession):
    """Repeats a preempted call in a new session."""

    def __init__(self, sess_creator: Any) -> None:
        self._sess_creator = sess_creator
        super().__init__(None)
        self._ensure_session()

    def _ensure_session(self) -> None:
        while self._sess is None:
            try:
                self._sess = self._sess_creator.create_session()
            except PREEMPTION_ERRORS as error:
                logs.info("A task was preempted while the session was being created; trying again: %s", error)

    def _abandon(self, error: Exception) -> None:
        logs.info("A task was preempted; the session will be replaced: %s", error)
        self.close()

    def _check_stop(self) -> bool:
        try:
            return self._sess is None or (isinstance(self._sess, WrappedSession) and self._sess._check_stop())
        except PREEMPTION_ERRORS as error:
            self._abandon(error)
            self._ensure_session()
            return False
        except Exception:  # A thread's error, which `close` raises.
            return True

    def persist(self, action: Callable[[Any], Any]) -> Any:
        """Calls `action` with the inner session until no preemption cuts it short."""
        while True:
            self._ensure_session()
            try:
                return action(self._sess)
            except PREEMPTION_ERRORS as error:
                self._abandon(error)

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        return self.persist(
            lambda inner: inner.run(fetches, feed_dict=feed_dict, options=options, run_metadata=run_metadata)
        )


class CoordinatedSession(WrappedSession):
    """Stops with the coordinator's threads, and joins them when it closes."""

    def __init__(self, sess: Any, coord: Any, stop_grace_period_secs: float = 120) -> None:
        super().__init__(sess)
        self._coord, self._stop_grace_period_secs = coord, stop_grace_period_secs

    def _check_stop(self) -> bool:
        self._coord.raise_requested_exception()
        return self._coord.should_stop()

    def run(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return self._sess.run(*args, **kwargs)
        except PREEMPTION_ERRORS:
            raise
        except Exception:
            if (preemption := self._preemption_of_a_thread()) is not None:
                raise preemption from None  # It closed the queue that this run failed on.
            raise

    def _preemption_of_a_thread(self) -> Exception | None:
        try:
            self._coord.raise_requested_exception()
        except Exception as error:
            return error if isinstance(error, PREEMPTION_ERRORS) else None
        return None

    def close(self) -> None:
        self._coord.request_stop()
        try:
            self._coord.join(stop_grace_period_secs=self._stop_grace_period_secs, ignore_live_threads=True)
        finally:
            super().close()


class HookedSession(WrappedSession):
    """Adds the hooks' fetches, feeds and options to each run."""

    def __init__(self, sess: Any, hooks: Sequence[SessionRunHook]) -> None:
        super().__init__(sess)
        self._hooks = hooks
        self._should_stop = False

    def _check_stop(self) -> bool:
        return self._should_stop

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        if self.should_stop():
            raise RuntimeError("Run called even after should_stop requested.")
        context = SessionRunContext(SessionRunArgs(fetches, feed_dict), self._sess)
        requests = [hook.before_run(context) for hook in self._hooks]
        options, run_metadata = options or messages.RunOptions(), run_metadata or messages.RunMetadata()
        all_fetches = [fetches]
        hook_feeds: dict[Any, Any] = {}
        for request in requests:
            if request is None:
                continue
            if request.fetches is not None:
                all_fetches.append(request.fetches)
            if request.feed_dict:
                hook_feeds = _joined(hook_feeds, request.feed_dict, "two hooks")
            if request.options:
                _widen(options, request.options)
        if hook_feeds:
            feed_dict = _joined(hook_feeds, feed_dict or {}, "a SessionRunHook and user")
        results = iter(self._sess.run(all_fetches, feed_dict=feed_dict, options=options, run_metadata=run_metadata))
        callers_result = next(results)
        for hook, request in zip(self._hooks, requests):
            result = None if request is None or request.fetches is None else next(results)
            hook.after_run(context, SessionRunValues(result, options, run_metadata))
        self._should_stop = context.stop_requested
        return callers_result


def _joined(first: dict[Any, Any], second: dict[Any, Any], feeders: str) -> dict[Any, Any]:
    if shared := first.keys() & second.keys():
        raise RuntimeError(f"Same tensor is fed by {feeders}. Conflict(s): {list(shared)}")
    return {**first, **second}


def _widen(options: Any, request: Any) -> None:
    for field in (
        "trace_level",
        "timeout_in_ms",
        "inter_op_thread_pool",
        "output_partition_graphs",
        "report_tensor_allocations_upon_oom",
    ):
        setattr(options, field, max(getattr(options, field), getattr(request, field)))
    if request.HasField("debug_options"):
        options.debug_options.MergeFrom(request.debug_options)

"""`QueueRunner`: threads that run enqueue ops again and again."""

from __future__ import annotations

import atexit
import contextlib
import os
import threading
import time
import weakref
from collections.abc import Iterable
from typing import Any

from stillflow.api.platform import logs
from stillflow.api.queues.coordinator import Coordinator
from stillflow.formats import messages
from stillflow.graph import errors
from stillflow.graph.keys import GraphKeys
from stillflow.graph.operation import Operation
from stillflow.graph.proto_functions import prepend_name_scope, strip_name_scope
from stillflow.graph.scopes import add_to_collection, get_default_graph
from stillflow.graph.stacks import get_default_session
from stillflow.graph.walks import reachable
from stillflow.runtime.session import Session
from stillflow.runtime.state import dismissed_threads

_POLL_SECONDS = 0.1
_SECONDS_TO_END = 2
_PYTHON_CALLS = {"PyFunc", "PyFuncStateless", "EagerPyFunc"}
_SLOW_AND_FREE_OF_THE_GIL = {"ReadFile", "WholeFileReaderV2", "DecodeJpeg", "DecodeAndCropJpeg", "DecodePng"}

_threads: weakref.WeakSet[threading.Thread] = weakref.WeakSet()


@atexit.register
def _dismiss_threads() -> None:
    """A daemon thread that is inside PyTorch when Python shuts down would abort the process."""
    dismissed_threads.update(thread for thread in list(_threads) if thread.is_alive())
    deadline = time.monotonic() + _SECONDS_TO_END
    for thread in dismissed_threads:
        thread.join(max(deadline - time.monotonic(), 0))


def _useful_threads(op: Any, wanted: int) -> int:
    """How many threads should run one op at once. Light work is quickest in one, which never hands over the GIL."""
    root = op if isinstance(op, Operation) else getattr(op, "op", None)
    if root is None:
        return wanted
    needed = reachable([root], lambda node: [*(tensor.op for tensor in node.inputs), *node.control_inputs])
    types = {node.type for node in needed}
    if types & _PYTHON_CALLS:
        return wanted
    return min(wanted, os.cpu_count() or 1) if types & _SLOW_AND_FREE_OF_THE_GIL else 1


def _is_closed(sess: Any) -> bool:
    return isinstance(sess, Session) and sess._closed


class QueueRunner:
    """Closes its queue when every one of its threads has come to the end of its input."""

    def __init__(
        self,
        queue: Any = None,
        enqueue_ops: Iterable[Any] | None = None,
        close_op: Operation | None = None,
        cancel_op: Operation | None = None,
        queue_closed_exception_types: tuple[type[errors.OpError], ...] | None = None,
        queue_runner_def: Any = None,
        import_scope: str | None = None,
    ) -> None:
        if queue_runner_def is not None:
            if queue or enqueue_ops:
                raise ValueError("queue_runner_def and queue are mutually exclusive.")
            proto = messages.adopt(messages.QueueRunnerDef, queue_runner_def)
            names = [proto.queue_name, proto.close_op_name, proto.cancel_op_name, *proto.enqueue_op_name]
            queue, close_op, cancel_op, *enqueue_ops = [
                get_default_graph().as_graph_element(prepend_name_scope(name, import_scope)) for name in names
            ]
            codes = proto.queue_closed_exception_types
            queue_closed_exception_types = tuple(map(errors.exception_type_from_error_code, codes)) or None
        if not queue or not enqueue_ops:
            raise ValueError("Must provide queue and enqueue_ops.")
        ends = (errors.OutOfRangeError,) if queue_closed_exception_types is None else queue_closed_exception_types
        if not (isinstance(ends, tuple) and ends and all(issubclass(kind, errors.OpError) for kind in ends)):
            raise TypeError(
                f"queue_closed_exception_types, when provided, must be a tuple of tf.error types, but saw: {ends}"
            )
        self._queue, self._enqueue_ops, self._queue_closed_exception_types = queue, list(enqueue_ops), ends
        self._close_op = queue.close() if close_op is None else close_op
        self._cancel_op = queue.close(cancel_pending_enqueues=True) if cancel_op is None else cancel_op
        self._lock = threading.Lock()
        self._runs_per_session: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._exceptions_raised: list[Exception] = []

    @property
    def queue(self) -> Any:
        return self._queue

    @property
    def name(self) -> str:
        return self._queue.name

    @property
    def enqueue_ops(self) -> list[Any]:
        return self._enqueue_ops

    @property
    def close_op(self) -> Operation:
        return self._close_op

    @property
    def cancel_op(self) -> Operation:
        return self._cancel_op

    @property
    def queue_closed_exception_types(self) -> tuple[type[errors.OpError], ...]:
        return self._queue_closed_exception_types

    @property
    def exceptions_raised(self) -> list[Exception]:
        """The errors of threads that had no coordinator."""
        return self._exceptions_raised

    def create_threads(
        self, sess: Any, coord: Coordinator | None = None, daemon: bool = False, start: bool = False
    ) -> list[threading.Thread]:
        """A thread for each enqueue op, and one to close the queue when `coord` stops. None if they still run."""
        with self._lock:
            if self._runs_per_session.get(sess):
                return []
            self._runs_per_session[sess] = len(self._enqueue_ops)
            self._exceptions_raised = []
        turns: dict[int, threading.Semaphore] = {}
        threads = []
        for op in self._enqueue_ops:
            if id(op) not in turns:
                turns[id(op)] = threading.Semaphore(_useful_threads(op, len(self._enqueue_ops)))
            name = f"QueueRunnerThread-{self.name}-{getattr(op, 'name', op)}"
            threads.append(threading.Thread(None, self._take_turn, name, (turns[id(op)], sess, op, coord)))
        _threads.update(threads)
        if coord is not None:
            name = f"QueueRunnerThread-{self.name}-close_on_stop"
            threads.append(threading.Thread(None, self._close_on_stop, name, (sess, self._cancel_op, coord)))
        for thread in threads:
            if coord is not None:
                coord.register_thread(thread)
            if daemon:
                thread.daemon = True
            if start:
                thread.start()
        return threads

    def _take_turn(self, turn: threading.Semaphore, sess: Any, enqueue_op: Any, coord: Coordinator | None) -> None:
        with turn:
            self._run(sess, enqueue_op, coord)

    def _run(self, sess: Any, enqueue_op: Any, coord: Coordinator | None = None) -> None:
        def should_stop() -> bool:
            return bool(dismissed_threads) or (coord is not None and coord.should_stop())

        is_exhausted = False
        try:
            if type(sess).run is Session.run and "run" not in vars(sess):
                sess.run_until(should_stop, enqueue_op)
            else:
                while not should_stop():
                    sess.run(enqueue_op)
        except self._queue_closed_exception_types:
            is_exhausted = True
        except Exception as error:
            self._report(error, sess, coord)
        finally:
            with self._lock:
                self._runs_per_session[sess] -= 1
                is_last = not self._runs_per_session[sess]
        if is_exhausted and is_last:
            _close(sess, self._close_op)

    def _report(self, error: Exception, sess: Any, coord: Coordinator | None) -> None:
        if (dismissed_threads or _is_closed(sess)) and isinstance(error, errors.CancelledError | RuntimeError):
            if coord is not None:
                coord.request_stop()
        elif coord is not None:
            coord.request_stop(error)
        else:
            logs.error("Exception in QueueRunner: %s", error)
            self._exceptions_raised.append(error)
            raise error

    def _close_on_stop(self, sess: Any, cancel_op: Operation, coord: Coordinator) -> None:
        while not coord.wait_for_stop(_POLL_SECONDS):
            if _is_closed(sess):
                return
        _close(sess, cancel_op)

    def is_started_for(self, state: object) -> bool:
        """Whether threads were ever made for the session that has this state. A wrapped session may be any."""
        return any(getattr(sess, "_state", state) is state for sess in list(self._runs_per_session))

    def to_proto(self, export_scope: str | None = None) -> Any:
        if export_scope and not self.name.startswith(export_scope):
            return None

        def name_of(item: Any) -> str:
            return strip_name_scope(item.name, export_scope)

        return messages.QueueRunnerDef(
            queue_name=name_of(self._queue),
            enqueue_op_name=map(name_of, self._enqueue_ops),
            close_op_name=name_of(self._close_op),
            cancel_op_name=name_of(self._cancel_op),
            queue_closed_exception_types=[kind.code for kind in self._queue_closed_exception_types],
        )

    @staticmethod
    def from_proto(queue_runner_def: Any, import_scope: str | None = None) -> QueueRunner:
        return QueueRunner(queue_runner_def=queue_runner_def, import_scope=import_scope)


def _close(sess: Any, close_op: Operation) -> None:
    with contextlib.suppress(errors.OpError, RuntimeError):  # The queue or the session may be closed already.
        sess.run(close_op)


def add_queue_runner(qr: QueueRunner, collection: str = GraphKeys.QUEUE_RUNNERS) -> None:
    add_to_collection(collection, qr)


def start_queue_runners(
    sess: Any = None,
    coord: Coordinator | None = None,
    daemon: bool = True,
    start: bool = True,
    collection: str = GraphKeys.QUEUE_RUNNERS,
) -> list[threading.Thread]:
    sess = get_default_session() if sess is None else sess
    if sess is None:
        raise ValueError(
            "Cannot start queue runners: No default session is registered. "
            "Use `with sess.as_default()` or pass an explicit session to tf.start_queue_runners(sess=sess)"
        )
    if type(sess).__name__ in ("MonitoredSession", "SingularMonitoredSession"):
        return []  # It has started them itself.
    if not hasattr(sess, "run") or not hasattr(sess, "graph"):
        raise TypeError(f"sess must be a `tf.Session` object. Given class: {type(sess)}")
    runners = sess.graph.get_collection(collection)
    with sess.graph.as_default():
        return [thread for each in runners for thread in each.create_threads(sess, coord, daemon=daemon, start=start)]

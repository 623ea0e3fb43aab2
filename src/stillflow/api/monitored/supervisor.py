"""`Supervisor`, which saves and summarises from threads where a monitored session uses hooks."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

from stillflow.api.control_flow.ordering import group
from stillflow.api.monitored.records import log_checkpoint, log_start, log_stop, number_summary, record_graph
from stillflow.api.monitored.session_manager import SessionManager
from stillflow.api.platform import logs
from stillflow.api.queues.coordinator import Coordinator, LooperThread
from stillflow.api.saving.saver import Saver
from stillflow.api.summary.summaries import merge_all
from stillflow.api.summary.writer import FileWriter
from stillflow.api.variables import initialization
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.errors import AbortedError
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import add_to_collection, get_collection, get_default_graph
from stillflow.runtime.session import Session

USE_DEFAULT: Any = 0


def is_default(argument: Any) -> bool:
    return type(argument) is int and argument == USE_DEFAULT


def _resolved(argument: Any, key: str, make: Callable[[], Any]) -> Any:
    """The argument; by default the collection's first item, or a new one that joins the collection."""
    if not is_default(argument):
        return argument
    if collected := get_collection(key):
        return collected[0]
    if (made := make()) is not None:
        add_to_collection(key, made)
    return made


def _default_local_init_op() -> Any:
    return group(initialization.local_variables_initializer(), initialization.tables_initializer())


def _named_global_step() -> Any:
    try:
        step = get_default_graph().get_tensor_by_name("global_step:0")
    except KeyError:
        return None
    return step if step.dtype.is_integer else None


class Supervisor:
    """An op that is given as None is left out. The graph is finalized."""

    USE_DEFAULT = USE_DEFAULT

    def __init__(
        self,
        graph: Graph | None = None,
        ready_op: Any = USE_DEFAULT,
        ready_for_local_init_op: Any = USE_DEFAULT,
        is_chief: bool = True,
        init_op: Any = USE_DEFAULT,
        init_feed_dict: Any = None,
        local_init_op: Any = USE_DEFAULT,
        logdir: AnyPath | None = None,
        summary_op: Any = USE_DEFAULT,
        saver: Any = USE_DEFAULT,
        global_step: Any = USE_DEFAULT,
        save_summaries_secs: float | None = 120,
        save_model_secs: float | None = 600,
        recovery_wait_secs: float = 30,
        stop_grace_secs: float = 120,
        checkpoint_basename: str = "model.ckpt",
        session_manager: SessionManager | None = None,
        summary_writer: Any = USE_DEFAULT,
        init_fn: Callable[[Session], object] | None = None,
        local_init_run_options: Any = None,
    ) -> None:
        self._graph = graph or get_default_graph()
        with self._graph.as_default():
            self._ready_op = _resolved(ready_op, GraphKeys.READY_OP, initialization.report_uninitialized_variables)
            self._ready_for_local_init_op = _resolved(
                ready_for_local_init_op, GraphKeys.READY_FOR_LOCAL_INIT_OP, lambda: None
            )
            self._init_op = _resolved(init_op, GraphKeys.INIT_OP, initialization.global_variables_initializer)
            self._local_init_op = _resolved(local_init_op, GraphKeys.LOCAL_INIT_OP, _default_local_init_op)
            self._saver = _resolved(
                saver, GraphKeys.SAVERS, lambda: Saver() if initialization.global_variables() else None
            )
            self._summary_op = _resolved(summary_op, GraphKeys.SUMMARY_OP, merge_all)
            self._global_step = _resolved(global_step, GraphKeys.GLOBAL_STEP, _named_global_step)
        self._is_chief, self._init_feed_dict, self._init_fn = is_chief, init_feed_dict, init_fn
        self._coord, self._stop_grace_secs = Coordinator(), stop_grace_secs
        self._logdir = local_path(logdir) if is_chief and logdir else None
        self._save_path = self._logdir and os.path.join(self._logdir, checkpoint_basename)
        self._save_summaries_secs = save_summaries_secs if is_chief else None
        self._save_model_secs = save_model_secs if is_chief else None
        if is_default(summary_writer):
            summary_writer = FileWriter(self._logdir) if self._logdir else None
        self._summary_writer: Any = summary_writer if is_chief else None
        self._graph_added_to_summary = False
        self._session_manager = session_manager or SessionManager(
            self._local_init_op,
            self._ready_op,
            self._ready_for_local_init_op,
            self._graph,
            recovery_wait_secs,
            local_init_run_options,
        )
        if not is_chief:
            self._check_variables_are_placed()
        self._graph.finalize()

    is_chief = property(lambda self: self._is_chief)
    session_manager = property(lambda self: self._session_manager)
    coord = property(lambda self: self._coord)
    init_op = property(lambda self: self._init_op)
    init_feed_dict = property(lambda self: self._init_feed_dict)
    ready_op = property(lambda self: self._ready_op)
    ready_for_local_init_op = property(lambda self: self._ready_for_local_init_op)
    summary_writer = property(lambda self: self._summary_writer)
    summary_op = property(lambda self: self._summary_op)
    save_summaries_secs = property(lambda self: self._save_summaries_secs)
    global_step = property(lambda self: self._global_step)
    saver = property(lambda self: self._saver)
    save_model_secs = property(lambda self: self._save_model_secs)
    save_path = property(lambda self: self._save_path)

    def _check_variables_are_placed(self) -> None:
        for op in self._graph.get_operations():
            if op.type in ("Variable", "VariableV2") and not op.device:
                raise ValueError(f"When using replicas, all Variables must have their device set: {op.name}")

    def prepare_or_wait_for_session(
        self,
        master: str = "",
        config: Any = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        start_standard_services: bool = True,
    ) -> Session:
        self._coord.clear_stop()
        if self._summary_writer:
            self._summary_writer.reopen()
        if self._is_chief:
            session = self._session_manager.prepare_session(
                master,
                init_op=self.init_op,
                saver=self.saver,
                checkpoint_dir=self._logdir,
                wait_for_checkpoint=wait_for_checkpoint,
                max_wait_secs=max_wait_secs,
                config=config,
                init_feed_dict=self._init_feed_dict,
                init_fn=self._init_fn,
            )
            writer = None if self._graph_added_to_summary else self._summary_writer
            record_graph(self._graph, self._saver, self._logdir, writer)
            self._graph_added_to_summary = True
            if start_standard_services:
                logs.info("Starting standard services.")
                self.start_standard_services(session)
        else:
            session = self._session_manager.wait_for_session(master, config=config, max_wait_secs=max_wait_secs)
        if start_standard_services:
            logs.info("Starting queue runners.")
            self.start_queue_runners(session)
        return session

    @contextlib.contextmanager
    def managed_session(
        self,
        master: str = "",
        config: Any = None,
        start_standard_services: bool = True,
        close_summary_writer: bool = True,
    ) -> Iterator[Session]:
        """The end of input ends the block quietly. The first error of the block or of a thread is raised at its end."""
        with contextlib.ExitStack() as closing:
            try:
                session = self.prepare_or_wait_for_session(
                    master=master, config=config, start_standard_services=start_standard_services
                )
                closing.callback(session.close)
                yield session
            except Exception as error:
                self.request_stop(error)
            finally:
                self.stop(close_summary_writer=close_summary_writer)

    def start_standard_services(self, sess: Session) -> list[LooperThread] | None:
        if not self._is_chief:
            raise RuntimeError("Only chief supervisor can start standard services: only it can write events.")
        if not self._logdir:
            logs.warning("Standard services need a 'logdir' passed to the SessionManager")
            return None
        if self._global_step is not None and self._summary_writer:
            log_start(self._summary_writer, self._step(sess))
        services: list[tuple[Any, Callable[[Session], None]]] = []
        if self._save_summaries_secs and self._summary_writer:
            if self._summary_op is not None:
                services.append((self._save_summaries_secs, self._write_summary))
            if self._global_step is not None:
                self._last_count = time.time(), self._step(sess)
                services.append((self._save_summaries_secs, self._count_steps))
        if self._saver and self._save_model_secs:
            services.append((self._save_model_secs, self._save))
        return [self.loop(seconds, service, args=(sess,)) for seconds, service in services]

    def _step(self, session: Session) -> Any:
        return None if self._global_step is None else session.run(self._global_step).item()

    def _write_summary(self, session: Session) -> None:
        summary = session.run(self._summary_op)
        step = self._step(session)
        logs.info("Recording summary at step %s.", step)
        self._summary_writer.add_summary(summary, step)

    def _count_steps(self, session: Session) -> None:
        (then, earlier_step), (now, step) = self._last_count, (time.time(), self._step(session))
        self._last_count = now, step
        tag, rate = f"{self._global_step.op.name}/sec", (step - earlier_step) / (now - then) if now > then else 0.0
        self._summary_writer.add_summary(number_summary(tag, rate), step)
        logs.log_first_n(logs.INFO, "%s: %g", 10, tag, rate)

    def _save(self, session: Session) -> None:
        logs.info("Saving checkpoint to path %s", self.save_path)
        self._saver.save(session, self.save_path, global_step=self._global_step)
        if self._summary_writer and self._global_step is not None:
            log_checkpoint(self._summary_writer, self.save_path, self._step(session))

    def start_queue_runners(self, sess: Session, queue_runners: Any = None) -> list[Any]:
        runners = self._graph.get_collection(GraphKeys.QUEUE_RUNNERS) if queue_runners is None else queue_runners
        return [
            thread
            for runner in runners
            for thread in runner.create_threads(sess, coord=self._coord, daemon=True, start=True)
        ]

    def loop(
        self, timer_interval_secs: float | None, target: Callable[..., object], args: Any = None, kwargs: Any = None
    ) -> LooperThread:
        return LooperThread.loop(self._coord, timer_interval_secs, target, args, kwargs)

    def stop(self, threads: Any = None, close_summary_writer: bool = True, ignore_live_threads: bool = False) -> None:
        self._coord.request_stop()
        try:
            self._coord.join(threads, self._stop_grace_secs, ignore_live_threads)
        finally:
            if close_summary_writer and self._summary_writer:
                log_stop(self._summary_writer)
                self._summary_writer.close()
                self._graph_added_to_summary = False

    def request_stop(self, ex: Any = None) -> None:
        self._coord.request_stop(ex=ex)

    def should_stop(self) -> bool:
        return self._coord.should_stop()

    def stop_on_exception(self) -> Any:
        return self._coord.stop_on_exception()

    def wait_for_stop(self) -> None:
        self._coord.wait_for_stop()

    def summary_computed(self, sess: Session, summary: Any, global_step: Any = None) -> None:
        if not self._summary_writer:
            raise RuntimeError("Writing a summary requires a summary writer.")
        self._summary_writer.add_summary(summary, self._step(sess) if global_step is None else global_step)

    Loop = loop
    PrepareSession = prepare_or_wait_for_session
    RequestStop = request_stop
    ShouldStop = should_stop
    StartQueueRunners = start_queue_runners
    StartStandardServices = start_standard_services
    Stop = stop
    StopOnException = stop_on_exception
    SummaryComputed = summary_computed
    WaitForStop = wait_for_stop


def basic_train_loop(
    supervisor: Supervisor, train_step_fn: Callable[..., object], args: Any = None, kwargs: Any = None, master: str = ""
) -> None:
    """Calls `train_step_fn(session, ...)` until the supervisor stops, in a new session after each `AbortedError`."""
    while True:
        with contextlib.suppress(AbortedError):
            with supervisor.managed_session(master) as session:
                while not supervisor.should_stop():
                    train_step_fn(session, *(args or ()), **(kwargs or {}))
            return

"""`MonitoredSession` and `SingularMonitoredSession`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NoReturn, Self

from stillflow.api.callables import fn_args
from stillflow.api.monitored.creators import ChiefSessionCreator
from stillflow.api.monitored.hooks.protocol import SessionRunHook
from stillflow.api.monitored.scaffold import Scaffold
from stillflow.api.monitored.wrappers import CoordinatedSession, HookedSession, RecoverableSession
from stillflow.api.queues.coordinator import Coordinator
from stillflow.api.queues.runners import start_queue_runners
from stillflow.formats.paths import AnyPath
from stillflow.graph.errors import OutOfRangeError
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_default_graph

Hooks = Iterable[SessionRunHook] | None


class _CoordinatedCreator:
    """Starts each new session's queue runners, and tells the hooks."""

    def __init__(self, creator: Any, hooks: list[SessionRunHook], stop_grace_period_secs: float) -> None:
        self._session_creator, self._hooks, self._stop_grace_period_secs = creator, hooks, stop_grace_period_secs
        self.tf_sess: Any = None
        self.coord: Any = None

    def create_session(self) -> CoordinatedSession:
        self.tf_sess = self._session_creator.create_session()
        self.coord = Coordinator(clean_stop_exception_types=[])
        session = CoordinatedSession(HookedSession(self.tf_sess, self._hooks), self.coord, self._stop_grace_period_secs)
        if get_default_graph().get_collection(GraphKeys.QUEUE_RUNNERS):
            start_queue_runners(sess=self.tf_sess, coord=self.coord)
        try:
            for hook in self._hooks:
                hook.after_create_session(self.tf_sess, self.coord)
        except BaseException:
            self.coord.request_stop()  # Nobody else holds this coordinator, and its threads would run on.
            raise
        return session


class BaseMonitoredSession:
    """The end of input, or a `StopIteration`, ends its `with` block quietly."""

    class StepContext:
        """What `run_step_fn` gives its function: the plain session, and a run with hooks."""

        def __init__(self, session: Any, run_with_hooks_fn: Callable[..., Any]) -> None:
            self.session, self._run_with_hooks_fn = session, run_with_hooks_fn

        def run_with_hooks(self, *args: Any, **kwargs: Any) -> Any:
            return self._run_with_hooks_fn(*args, **kwargs)

        def request_stop(self) -> NoReturn:
            raise StopIteration("step_fn has requested the iterations to stop.")

    def __init__(
        self, session_creator: Any, hooks: Hooks, should_recover: bool, stop_grace_period_secs: float = 120
    ) -> None:
        self._graph = get_default_graph()
        self._graph_was_finalized = self._graph.finalized
        self._hooks = list(hooks or ())
        for hook in self._hooks:
            hook.begin()
        creator = _CoordinatedCreator(session_creator or ChiefSessionCreator(), self._hooks, stop_grace_period_secs)
        self._coordinated_creator = creator
        self._sess: Any = RecoverableSession(creator) if should_recover else creator.create_session()

    @property
    def graph(self) -> Graph | None:
        return None if self._is_closed() else self._tf_sess().graph

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        return self._open().run(fetches, feed_dict=feed_dict, options=options, run_metadata=run_metadata)

    def run_step_fn(self, step_fn: Callable[[StepContext], Any]) -> Any:
        """After a preemption the whole function is called again."""
        parameters = fn_args(step_fn)
        if parameters not in (("step_context",), ("self", "step_context")):
            raise ValueError(
                "`step_fn` may either have one `step_context` argument, or `self` and `step_context` arguments "
                f"if it's an instance method. Got {parameters} instead."
            )

        def step(coordinated: CoordinatedSession) -> Any:
            return step_fn(self.StepContext(self._tf_sess(), coordinated.run))

        session = self._open()
        return session.persist(step) if isinstance(session, RecoverableSession) else step(session)

    def should_stop(self) -> bool:
        return self._sess is None or self._sess.should_stop()

    def close(self) -> None:
        self._close(end_hooks=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *details: object) -> bool:
        is_clean = exception_type in (None, OutOfRangeError, StopIteration)
        self._close(end_hooks=is_clean)
        return is_clean

    def _close(self, end_hooks: bool) -> None:
        session = self._open()
        try:
            for hook in self._hooks if end_hooks else ():
                hook.end(self._tf_sess())
        finally:
            self._sess = self._coordinated_creator.tf_sess = self._coordinated_creator.coord = None
            if not self._graph_was_finalized:
                self._graph._unsafe_unfinalize()
            session.close()

    def _open(self) -> Any:
        if self._sess is None:
            raise RuntimeError("Session is already closed.")
        return self._sess

    def _is_closed(self) -> bool:
        return self._tf_sess() is None

    def _tf_sess(self) -> Any:
        return self._coordinated_creator.tf_sess


class MonitoredSession(BaseMonitoredSession):
    """Replaces its session, from the newest checkpoint, after an `AbortedError` or `UnavailableError`."""

    def __init__(self, session_creator: Any = None, hooks: Hooks = None, stop_grace_period_secs: float = 120) -> None:
        super().__init__(session_creator, hooks, True, stop_grace_period_secs)


class SingularMonitoredSession(BaseMonitoredSession):
    """Has one session for life, which may therefore be handed out."""

    def __init__(
        self,
        hooks: Hooks = None,
        scaffold: Scaffold | None = None,
        master: str = "",
        config: Any = None,
        checkpoint_dir: AnyPath | None = None,
        stop_grace_period_secs: float = 120,
        checkpoint_filename_with_path: AnyPath | None = None,
    ) -> None:
        creator = ChiefSessionCreator(scaffold, master, config, checkpoint_dir, checkpoint_filename_with_path)
        super().__init__(creator, hooks, False, stop_grace_period_secs)

    def raw_session(self) -> Any:
        return self._tf_sess()

"""`SessionManager`: sessions whose model is restored, initialised or awaited."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

from stillflow.api.platform import logs
from stillflow.api.platform.text import as_text
from stillflow.api.saving.state import get_checkpoint_state
from stillflow.formats.paths import AnyPath
from stillflow.graph.errors import DeadlineExceededError, FailedPreconditionError
from stillflow.graph.graph import Graph
from stillflow.graph.scopes import get_default_graph
from stillflow.runtime.session import Session

_SECONDS_BETWEEN_LOOKS = 1  # of a worker that waits for the chief


class SessionManager:
    """A ready op gives the names of what has no value yet, or fails on the first such variable."""

    def __init__(
        self,
        local_init_op: Any = None,
        ready_op: Any = None,
        ready_for_local_init_op: Any = None,
        graph: Graph | None = None,
        recovery_wait_secs: float = 30,
        local_init_run_options: Any = None,
    ) -> None:
        if ready_for_local_init_op is not None and local_init_op is None:
            raise ValueError(
                "If you pass a ready_for_local_init_op you must also pass a local_init_op "
                f", ready_for_local_init_op [{ready_for_local_init_op}]"
            )
        self._local_init_op, self._local_init_run_options = local_init_op, local_init_run_options
        self._ready_op, self._ready_for_local_init_op = ready_op, ready_for_local_init_op
        self._graph = graph or get_default_graph()
        self._recovery_wait_secs = recovery_wait_secs

    def prepare_session(
        self,
        master: str,
        init_op: Any = None,
        saver: Any = None,
        checkpoint_dir: AnyPath | None = None,
        checkpoint_filename_with_path: AnyPath | None = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        config: Any = None,
        init_feed_dict: Any = None,
        init_fn: Callable[[Session], object] | None = None,
    ) -> Session:
        """A chief's start: restores a checkpoint if there is one, and otherwise runs `init_op` and `init_fn`."""
        session = Session(master, self._graph, config)
        patience = max_wait_secs if wait_for_checkpoint else 0
        if not self._restore(session, saver, checkpoint_dir, checkpoint_filename_with_path, patience):
            if init_op is None and not init_fn and self._local_init_op is None:
                raise RuntimeError("Model is not initialized and no init_op or init_fn or local_init_op was given")
            if init_op is not None:
                session.run(init_op, feed_dict=init_feed_dict)
            if init_fn:
                init_fn(session)
        tried = f"Init op: {getattr(init_op, 'name', init_op)}, init fn: {init_fn}"
        if lack := self._initialize_locals(session):
            raise RuntimeError(f"Init operations did not make model ready for local_init.  {tried}, error: {lack}")
        if lack := _lack(self._ready_op, session):
            raise RuntimeError(f"Init operations did not make model ready.  {tried}, error: {lack}")
        return session

    def recover_session(
        self,
        master: str,
        saver: Any = None,
        checkpoint_dir: AnyPath | None = None,
        checkpoint_filename_with_path: AnyPath | None = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        config: Any = None,
    ) -> tuple[Session, bool]:
        """A session, and whether a checkpoint made its model ready."""
        session = Session(master, self._graph, config)
        patience = max_wait_secs if wait_for_checkpoint else 0
        restored = self._restore(session, saver, checkpoint_dir, checkpoint_filename_with_path, patience)
        lack = self._initialize_locals(session)
        if not restored:
            return session, False
        if lack := lack or _lack(self._ready_op, session):
            logs.info("Restoring the model did not make it ready: %s", lack)
        return session, not lack

    def wait_for_session(self, master: str, config: Any = None, max_wait_secs: float | None = math.inf) -> Session:
        """Another worker's start: opens sessions until the chief has made the model ready."""
        deadline = time.time() + (math.inf if max_wait_secs is None else max_wait_secs)
        reported = None
        while True:
            session = Session(master, self._graph, config)
            lack = self._initialize_locals(session) or _lack(self._ready_op, session)
            if not lack:
                return session
            session.close()
            if time.time() + self._recovery_wait_secs > deadline:
                raise DeadlineExceededError.of(f"Session was not ready after waiting {max_wait_secs} secs. {lack}")
            if lack != reported:
                logs.info("Waiting for model to be ready: %s", reported := lack)
            time.sleep(min(self._recovery_wait_secs, _SECONDS_BETWEEN_LOOKS))

    def _restore(
        self, session: Session, saver: Any, folder: AnyPath | None, prefix: AnyPath | None, patience: float
    ) -> bool:
        if folder and prefix:
            raise ValueError("Can not provide both checkpoint_dir and checkpoint_filename_with_path.")
        if saver and prefix:
            saver.restore(session, prefix)
            return True
        if not saver or not folder:
            return False
        while not ((state := get_checkpoint_state(folder)) and state.model_checkpoint_path):
            if patience <= 0:
                return False
            logs.info("Waiting for checkpoint to be available.")
            time.sleep(self._recovery_wait_secs)
            patience -= self._recovery_wait_secs
        saver.restore(session, state.model_checkpoint_path)
        saver.recover_last_checkpoints(state.all_model_checkpoint_paths)
        return True

    def _initialize_locals(self, session: Session) -> str | None:
        """Returns what stood in the way, if anything did."""
        if self._local_init_op is None:
            return None
        lack = _lack(self._ready_for_local_init_op, session)
        if not lack:
            logs.info("Running local_init_op.")
            session.run(self._local_init_op, options=self._local_init_run_options)
            logs.info("Done running local_init_op.")
        return lack


def _lack(ready_op: Any, session: Session) -> str | None:
    if ready_op is None:
        return None
    try:
        names = session.run(ready_op)
    except FailedPreconditionError as error:
        if "uninitialized" not in str(error):
            raise
        return str(error)
    # `assert_variables_initialized`, the older kind of ready op, gives integers when all is well.
    if names is None or names.dtype.kind == "i" or not names.size:
        return None
    return f"Variables not initialized: {', '.join(map(as_text, names))}"

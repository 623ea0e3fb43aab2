"""`tf.test.TestCase`: a fresh, seeded graph for each test, and sessions to run it in."""

from __future__ import annotations

import os
import random
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

import numpy as np

from stillflow.api.testing.comparisons import Comparisons
from stillflow.api.testing.environment import get_temp_dir
from stillflow.graph.graph import Graph
from stillflow.graph.releases import Change
from stillflow.graph.scopes import get_default_graph, reset_default_graph
from stillflow.graph.stacks import defaults, get_default_session
from stillflow.runtime.session import Session

_SEED = 87654321  # TensorFlow's, on which tests that draw from NumPy may depend


class TensorFlowTestCase(Comparisons):
    _temp_dir: str | None = None
    _cached: tuple[Session, tuple[Any, ...]] | None = None

    def setUp(self) -> None:
        super().setUp()
        random.seed(_SEED)
        np.random.seed(_SEED)
        defaults.graphs.clear()  # Decorators call this inside a graph of their own.
        reset_default_graph()
        get_default_graph().seed = _SEED

    def tearDown(self) -> None:
        self._ClearCachedSession()
        super().tearDown()

    def get_temp_dir(self) -> str:
        """A folder for this test alone."""
        if not Change.FOLDER_FOR_EACH_TEST:
            return get_temp_dir()
        self._temp_dir = self._temp_dir or tempfile.mkdtemp(dir=get_temp_dir())
        return self._temp_dir

    @contextmanager
    def session(
        self, graph: Graph | None = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> Iterator[Session]:
        """A new session, which is closed at the end of the block."""
        with Session(graph=graph, config=config) as session, _as_default(session, use_gpu, force_gpu):
            yield session

    def cached_session(
        self, graph: Graph | None = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> AbstractContextManager[Session]:
        """The one session that lasts to the end of the test."""
        session, made_with = self._cached_session(graph, config)
        if made_with != (graph, config):
            raise ValueError("The graph or config differs from that of the cached session. Use self.session().")
        return _as_default(session, use_gpu, force_gpu)

    def test_session(
        self, graph: Graph | None = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> AbstractContextManager[Session]:
        """The cached session, or a new one for a given graph."""
        if self._testMethodName == "test_session":  # Test runners collect it for its name.
            self.skipTest("Not a test.")
        if graph is not None:
            return self.session(graph, config, use_gpu, force_gpu)
        return _as_default(self._cached_session(None, config)[0], use_gpu, force_gpu)

    def _cached_session(self, graph: Graph | None, config: Any) -> tuple[Session, tuple[Any, ...]]:
        if self._cached is None:
            self._cached = Session(graph=graph, config=config), (graph, config)
            self.addCleanup(self._ClearCachedSession)
        return self._cached

    def _ClearCachedSession(self) -> None:
        if self._cached is not None:
            self._cached[0].close()
            self._cached = None

    def evaluate(self, tensors: Any) -> Any:
        """Runs in the default session, or else in the cached one."""
        return (get_default_session() or self._cached_session(None, None)[0]).run(tensors)

    def checkedThread(
        self, target: Callable[..., Any], args: Any = None, kwargs: dict[str, Any] | None = None
    ) -> threading.Thread:
        """A thread that the test must join, and whose exception then fails it."""
        thread = _CheckedThread(target=target, args=args or (), kwargs=kwargs)
        if Change.JOINED_CHECKED_THREADS:
            self.addCleanup(lambda: self.assertTrue(thread.was_joined, "A checked thread was not joined."))
        return thread

    @contextmanager
    def captureWritesToStream(self, stream: TextIO) -> Iterator[SimpleNamespace]:
        """Gives an object whose `contents()` is what the block has written to the stream's file descriptor."""
        handle, path = tempfile.mkstemp(dir=self.get_temp_dir())
        stream.flush()
        original = os.dup(stream.fileno())
        os.dup2(handle, stream.fileno())
        try:
            yield SimpleNamespace(contents=Path(path).read_text)
        finally:
            stream.flush()
            os.dup2(original, stream.fileno())
            os.close(original)
            os.close(handle)


@contextmanager
def _as_default(session: Session, use_gpu: bool, force_gpu: bool) -> Iterator[Session]:
    device = "/device:GPU:0" if force_gpu else "" if use_gpu else "/device:CPU:0"
    with session.graph.as_default(), session.as_default(), session.graph.device(device):
        yield session


class _CheckedThread(threading.Thread):
    was_joined = False
    _failure: Exception | None = None

    def run(self) -> None:
        try:
            super().run()
        except Exception as error:
            self._failure = error

    def join(self, timeout: float | None = None) -> None:
        self.was_joined = True
        super().join(timeout)
        if self._failure is not None:
            raise AssertionError(f"Error in checkedThread: {self._failure}") from self._failure

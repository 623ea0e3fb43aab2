"""Sessions and hooks that watch every run."""

from __future__ import annotations

import dataclasses
import itertools
import os
import re
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Self

from stillflow.api.debugger.data import has_inf_or_nan
from stillflow.api.debugger.watching import watch_graph
from stillflow.api.monitored.hooks.protocol import SessionRunArgs, SessionRunHook
from stillflow.api.monitored.sessions import BaseMonitoredSession
from stillflow.formats import debug_dumps, messages
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.graph import Graph
from stillflow.graph.stacks import defaults, pushed
from stillflow.runtime.callables import OptionsCallable
from stillflow.runtime.debugging.numerics import check_numerics
from stillflow.runtime.debugging.probes import observed
from stillflow.runtime.session import Session


@dataclasses.dataclass
class WatchOptions:
    debug_ops: Any = None
    node_name_regex_whitelist: Any = None
    op_type_regex_whitelist: Any = None
    tensor_dtype_regex_whitelist: Any = None
    tolerate_debug_op_creation_failures: bool = False

    def __post_init__(self) -> None:
        self.debug_ops = self.debug_ops or ["DebugIdentity"]


class _Dumper:
    """Gives each run a folder of its own."""

    def __init__(self, root: str, watch_fn: Callable[..., Any] | None, thread_name_filter: str | None) -> None:
        if watch_fn is not None and not callable(watch_fn):
            raise TypeError("watch_fn is not callable")
        self._root, self._watch_fn, self._threads = os.path.expanduser(root), watch_fn, thread_name_filter or ""
        if os.path.isfile(self._root):
            raise ValueError(f"session_root path points to a file: {root}")
        os.makedirs(self._root, exist_ok=True)
        if os.listdir(self._root):
            raise ValueError(f"session_root path points to a non-empty directory: {root}")
        self._numbers = itertools.count()

    def options(self, graph: Graph, fetches: Any, feeds: Any, given: Any = None) -> Any:
        if not re.match(self._threads, threading.current_thread().name):
            return given
        folder = os.path.join(self._root, f"run_{debug_dumps.timestamp()}_{next(self._numbers)}")
        notes = {
            debug_dumps.FETCHES_INFO_FILE_TAG: fetches,
            debug_dumps.FEED_KEYS_INFO_FILE_TAG: feeds and feeds.keys(),
        }
        for tag, value in notes.items():
            event = messages.Event(log_message={"message": repr(value)})
            debug_dumps.write_event(folder, debug_dumps.METADATA_FILE_PREFIX + tag, event)
        chosen = self._watch_fn(fetches, feeds) if self._watch_fn else ()
        options = messages.RunOptions.FromString(given.SerializeToString() if given else b"")
        watches = chosen if isinstance(chosen, WatchOptions) else WatchOptions(*chosen)
        watch_graph(options, graph, debug_urls=f"file://{folder}", **vars(watches))
        return options


class _Wrapper:
    def __init__(self, sess: Any) -> None:
        if not isinstance(sess, Session | BaseMonitoredSession | _Wrapper):
            raise TypeError(f"Expected type Session or MonitoredSession; got type {type(sess)}")
        self.session = self._sess = sess

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sess, name)

    def _make_callable_from_options(self, callable_options: Any) -> OptionsCallable:
        return OptionsCallable(self, callable_options)

    def as_default(self) -> AbstractContextManager[Self]:
        return pushed(defaults.sessions, self)

    def __enter__(self) -> Self:
        self._sess.__enter__()
        self._default = self.as_default()
        return self._default.__enter__()

    def __exit__(self, *exception: Any) -> Any:
        self._default.__exit__(None, None, None)
        return self._sess.__exit__(*exception)


class DumpingDebugWrapperSession(_Wrapper):
    def __init__(
        self,
        sess: Any,
        session_root: str,
        watch_fn: Any = None,
        thread_name_filter: str | None = None,
        pass_through_operrors: Any = None,
        log_usage: bool = True,
    ) -> None:
        """A run's errors always reach the caller."""
        super().__init__(sess)
        self._dumper = _Dumper(session_root, watch_fn, thread_name_filter)

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        return self._sess.run(
            fetches, feed_dict, self._dumper.options(self.graph, fetches, feed_dict, options), run_metadata
        )

    def make_callable(self, fetches: Any, feed_list: Any = None, accept_options: bool = False) -> Callable[..., Any]:
        return lambda *values, **options: self.run(fetches, dict(zip(feed_list or (), values, strict=True)), **options)


class DumpingDebugHook(SessionRunHook):
    def __init__(
        self, session_root: str, watch_fn: Any = None, thread_name_filter: str | None = None, log_usage: bool = True
    ) -> None:
        self._dumper = _Dumper(session_root, watch_fn, thread_name_filter)

    def before_run(self, run_context: Any) -> SessionRunArgs:
        asked = run_context.original_args
        return SessionRunArgs(
            None, options=self._dumper.options(run_context.session.graph, asked.fetches, asked.feed_dict)
        )


class _ChecksNumerics:
    """Stands in for the curses debugger. The arguments for its screen and its dumps have nothing to act on."""

    def _check(self, session: Any) -> None:
        while not isinstance(session, Session):
            session = session._tf_sess() if isinstance(session, BaseMonitoredSession) else session._sess
        session.change_settings(lambda settings: observed(settings, check_numerics))
        print(
            "stillflow: tfdbg's interactive debugger is not here. This session will instead stop at the first op "
            "that makes a NaN or infinity, as under `stillflow run --check-numerics`.",
            file=sys.stderr,
        )

    def add_tensor_filter(self, filter_name: str, tensor_filter: Any) -> None:
        if tensor_filter is not has_inf_or_nan:
            raise NotInStillflowError(f"the tensor filter {filter_name!r}; dump the run and use DebugDumpDir.find")


class LocalCLIDebugWrapperSession(_ChecksNumerics, _Wrapper):
    def __init__(
        self,
        sess: Any,
        dump_root: Any = None,
        log_usage: bool = True,
        ui_type: str = "curses",
        thread_name_filter: Any = None,
        config_file_path: Any = False,
    ) -> None:
        super().__init__(sess)
        self._check(sess)


class LocalCLIDebugHook(_ChecksNumerics, SessionRunHook):
    def __init__(
        self,
        ui_type: str = "curses",
        dump_root: Any = None,
        thread_name_filter: Any = None,
        config_file_path: Any = None,
    ) -> None:
        super().__init__()

    def after_create_session(self, session: Any, coord: Any) -> None:
        self._check(session)

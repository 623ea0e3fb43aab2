"""`FileWriter`, and reading its files back."""

from __future__ import annotations

import copy
import threading
import time
import warnings
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np

from stillflow.api.saving.graph_size import fits_a_message
from stillflow.api.saving.meta_graphs import export_meta_graph, shared_graph_def
from stillflow.api.summary.graph_writers import SessionEvents
from stillflow.formats import messages
from stillflow.formats.events import EventWriter, read_events
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.graph import Graph
from stillflow.graph.scopes import get_default_graph

_NO_GRAPH = "The event file gets no graph"


class FileWriter:
    """Writes each event to the file at once, which is within any `max_queue` and `flush_secs`.

    With a `session`, it shares the file and the queue of that session's `contrib.summary` writer for the folder.
    """

    def __init__(
        self,
        logdir: AnyPath,
        graph: Any = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        graph_def: Any = None,
        filename_suffix: str | None = None,
        session: Any = None,
    ) -> None:
        self._logdir, self._suffix = local_path(logdir), filename_suffix or ""
        self._shared = None
        if session is not None:
            self._shared = SessionEvents(session, self._logdir, max_queue, flush_secs, filename_suffix)
        self._events: EventWriter | SessionEvents | None = None
        self._run_tags: set[str] = set()
        self._described_tags: set[str] = set()
        self.reopen()
        if isinstance(graph, Graph) and not fits_a_message(graph, _NO_GRAPH):
            return
        if graph is not None or graph_def is not None:
            self.add_graph(graph, graph_def=graph_def)
            if isinstance(graph, Graph):
                self.add_meta_graph(export_meta_graph(graph=graph))
            else:
                self.add_meta_graph(export_meta_graph(graph_def=graph_def if graph is None else graph))

    def get_logdir(self) -> str:
        return self._logdir

    def add_event(self, event: Any) -> None:
        events = self._events
        if events is None:
            warnings.warn("Attempting to use a closed FileWriter. Events are dropped until `reopen`.", stacklevel=2)
        else:
            events.write(event)

    def add_summary(self, summary: Any, global_step: Any = None) -> None:
        """Takes a `Summary`, or its bytes as a summary op gives them."""
        if isinstance(summary, bytes):
            summary = messages.Summary.FromString(summary)
        summary = copy.deepcopy(messages.adopt(messages.Summary, summary))
        for value in summary.value:
            if value.tag in self._described_tags:
                value.ClearField("metadata")  # Viewers keep a tag's first.
            elif value.HasField("metadata"):
                self._described_tags.add(value.tag)
        self._add(global_step, summary=summary)

    def add_session_log(self, session_log: Any, global_step: Any = None) -> None:
        self._add(global_step, session_log=messages.adopt(messages.SessionLog, session_log))

    def add_graph(self, graph: Any, global_step: Any = None, graph_def: Any = None) -> None:
        if graph is not None and graph_def is not None:
            raise ValueError("Please pass only graph, or graph_def (deprecated), but not both.")
        given = graph_def if graph is None else graph
        if isinstance(given, Graph) and not fits_a_message(given, _NO_GRAPH):
            return
        message = shared_graph_def(given) if isinstance(given, Graph) else messages.adopt(messages.GraphDef, given)
        self._add(global_step, graph_def=message.SerializeToString())

    def add_meta_graph(self, meta_graph_def: Any, global_step: Any = None) -> None:
        self._add(global_step, meta_graph_def=messages.adopt(messages.MetaGraphDef, meta_graph_def).SerializeToString())

    def add_run_metadata(self, run_metadata: Any, tag: str, global_step: Any = None) -> None:
        if tag in self._run_tags:
            raise ValueError(f"The provided tag was already used for this event type: {tag!r}")
        self._run_tags.add(tag)
        self._add(global_step, tagged_run_metadata={"tag": tag, "run_metadata": run_metadata.SerializeToString()})

    def _add(self, global_step: Any, **content: Any) -> None:
        step = 0 if global_step is None else int(np.asarray(global_step).item())
        self.add_event(messages.Event(wall_time=time.time(), step=step, **content))

    def flush(self) -> None:
        if isinstance(self._events, SessionEvents):
            self._events.flush()

    def close(self) -> None:
        events, self._events = self._events, None
        if events is not None:
            events.close()

    def reopen(self) -> None:
        """After `close`, starts a new file."""
        if self._events is None:
            self._events = self._shared.opened() if self._shared else EventWriter(self._logdir, self._suffix)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class FileWriterCache:
    """One writer for each folder."""

    _writers: ClassVar[dict[AnyPath, FileWriter]] = {}
    _lock = threading.Lock()

    @classmethod
    def get(cls, logdir: AnyPath) -> FileWriter:
        with cls._lock:
            if logdir not in cls._writers:
                cls._writers[logdir] = FileWriter(logdir, get_default_graph())
            return cls._writers[logdir]

    @classmethod
    def clear(cls) -> None:
        with cls._lock:
            while cls._writers:
                cls._writers.popitem()[1].close()


def summary_iterator(path: AnyPath) -> Iterator[Any]:
    return read_events(local_path(path))

"""The writers of `contrib.summary`, which are resources of a session."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Self

from stillflow.api.control_flow.ordering import no_op
from stillflow.api.platform.modes import context
from stillflow.graph import dtypes
from stillflow.graph.conversion import is_tensor
from stillflow.graph.scopes import add_to_collection, device, get_collection, name_scope
from stillflow.graph.stacks import defaults
from stillflow.ops import Operation, Tensor, raw

_INITIALIZERS = "_SUMMARY_WRITER_V2"


@contextmanager
def thread_setting(name: str, value: Any) -> Iterator[Any]:
    before = getattr(context(), name)
    setattr(context(), name, value)
    try:
        yield value
    finally:
        setattr(context(), name, before)


class SummaryWriter:
    """Its methods return ops. With no resource it writes nothing, and so never becomes the default."""

    def __init__(self, resource: Tensor | None = None, initializer: Operation | None = None) -> None:
        self._resource, self._init_op = resource, initializer

    def set_as_default(self) -> None:
        if self._resource is not None:
            context().summary_writer = self

    def as_default(self) -> AbstractContextManager[Any]:
        return contextlib.nullcontext() if self._resource is None else thread_setting("summary_writer", self)

    def init(self) -> Operation | None:
        return self._init_op

    def flush(self) -> Operation | None:
        return None if self._resource is None else raw.FlushSummaryWriter(self._resource)

    def close(self) -> Operation | None:
        return None if self._resource is None else raw.CloseSummaryWriter(self._resource)


def create_noop_writer() -> SummaryWriter:
    return SummaryWriter()


def create_file_writer(
    logdir: Any, max_queue: Any = None, flush_millis: Any = None, filename_suffix: Any = None, name: str | None = None
) -> SummaryWriter:
    """Writers with one name, which by default follows from the folder, share a file."""
    if logdir is None:
        return create_noop_writer()
    logdir = logdir if is_tensor(logdir) else os.fsdecode(logdir)
    with device("cpu:0"):
        resource = raw.SummaryWriter(shared_name=name or f"logdir:{logdir}")
        initializer = raw.CreateSummaryFileWriter(
            resource,
            logdir,
            10 if max_queue is None else max_queue,
            120_000 if flush_millis is None else flush_millis,
            ".v2" if filename_suffix is None else filename_suffix,
        )
    add_to_collection(_INITIALIZERS, initializer)
    return SummaryWriter(resource, initializer)


def default_resource() -> Tensor:
    if context().summary_writer is None:
        raise RuntimeError("No default tf.contrib.summary.SummaryWriter found")
    return context().summary_writer_resource


def summary_writer_initializer_op() -> list[Operation]:
    return get_collection(_INITIALIZERS)


def initialize(graph: Any = None, session: Any = None) -> None:
    writer = default_resource()
    if session is None and not defaults.sessions:
        raise ValueError("session must be passed if no default session exists")
    session = session or defaults.sessions[-1]
    session.run(summary_writer_initializer_op())
    if graph is not None:
        data = raw.Placeholder(dtype=dtypes.string)
        session.run(raw.WriteGraphSummary(writer, 0, data), {data: serialized_graph(graph)})


def serialized_graph(graph: Any) -> bytes:
    return (graph.as_graph_def(add_shapes=True) if hasattr(graph, "as_graph_def") else graph).SerializeToString()


def flush(writer: Any = None, name: str | None = None) -> Operation:
    writer = context().summary_writer if writer is None else writer
    resource = writer._resource if isinstance(writer, SummaryWriter) else writer
    return no_op() if resource is None else raw.FlushSummaryWriter(resource, name=name)


def import_event(tensor: Any, name: str | None = None) -> Operation:
    return raw.ImportEvent(default_resource(), tensor, name=name)


def eval_dir(model_dir: str, name: str | None = None) -> str:
    return os.path.join(model_dir, f"eval_{name}" if name else "eval")


class SessionEvents:
    """Lets a `FileWriter` send its events through a session's writer."""

    def __init__(self, session: Any, logdir: str, max_queue: int, flush_secs: float, suffix: str | None) -> None:
        self._session = session
        with session.graph.as_default(), name_scope("filewriter"):
            writer = create_file_writer(logdir, max_queue, int(flush_secs * 1000), suffix)
            self._event = raw.Placeholder(dtype=dtypes.string, shape=[])
            self._write = raw.ImportEvent(writer._resource, self._event)
            self._open, self._flush, self._close = writer.init(), writer.flush(), writer.close()

    def opened(self) -> Self:
        self._session.run(self._open)
        return self

    def write(self, event: Any) -> None:
        self._session.run(self._write, {self._event: event.SerializeToString()})

    def flush(self) -> None:
        self._session.run(self._flush)

    def close(self) -> None:
        self._session.run(self._close)

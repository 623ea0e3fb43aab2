"""Ops that write to an event file themselves, through a writer that the session owns."""

import functools
import os
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from stillflow.formats.paths import local_path
from stillflow.graph.dtypes import REAL
from stillflow.graph.errors import DataLossError, NotFoundError
from stillflow.ops import SCALAR, Array, Context, Namespace, Op, Shape, invalid, op
from stillflow.ops.context import Closing
from stillflow.ops.effects.media_summaries import PIXEL_TYPES, AudioSummaryV2, ImageSummary
from stillflow.ops.effects.summaries import HistogramSummary, ScalarSummary, TensorSummaryV2

_effect = functools.partial(op, stateful=True, differentiable=False, on="numpy")


class _EventQueue:
    """Holds events back until there are too many, they are too old, or it is closed or dropped."""

    def __init__(self, folder: str, suffix: str, capacity: int, seconds: float) -> None:
        from stillflow.formats.events import EventWriter  # Most programs need no protobuf until they save something.

        self._file, self._capacity, self._seconds = EventWriter(folder, suffix), capacity, seconds
        self._waiting: list[Any] = []
        self._flushed = time.monotonic()
        self.close = weakref.finalize(self, _finish, self._file, self._waiting)

    def add(self, event: Any) -> None:
        self._waiting.append(event)
        if len(self._waiting) > self._capacity or time.monotonic() - self._flushed > self._seconds:
            self.flush()

    def flush(self) -> None:
        _drain(self._file, self._waiting)
        self._flushed = time.monotonic()


def _drain(file: Any, waiting: list[Any]) -> None:
    for event in waiting:
        file.write(event)
    waiting.clear()


def _finish(file: Any, waiting: list[Any]) -> None:
    with file:
        _drain(file, waiting)


class _Writer(Closing):
    def __init__(self, name: str) -> None:
        self.name, self.lock = name, threading.Lock()
        self.queue: _EventQueue | None = None

    @contextmanager
    def opened(self) -> Iterator[_EventQueue]:
        with self.lock:
            if self.queue is None:
                raise NotFoundError.of(
                    f"The summary writer {self.name} does not exist: it is closed, or its initializer has not run."
                )
            yield self.queue

    def add(self, step: Array, **content: Any) -> None:
        from stillflow.formats import messages

        with self.opened() as queue:
            queue.add(messages.Event(wall_time=time.time(), step=step.item(), **content))

    def add_summary(self, step: Array, *serialized: bytes) -> None:
        self.add(step, summary=_parsed("Summary", b"".join(serialized)))

    def close(self) -> None:
        with self.lock:
            if self.queue is not None:
                self.queue.close()
            self.queue = None


def _parsed(kind: str, serialized: bytes) -> Any:
    from google.protobuf.message import DecodeError

    from stillflow.formats import messages

    try:
        return getattr(messages, kind).FromString(serialized)
    except DecodeError:
        raise DataLossError.of(f"Bad tf.{kind} binary proto tensor string") from None


@_effect("", "writer: resource", once=True, context=True)
class SummaryWriter(Op):
    shared_name: str = ""
    container: str = ""

    def shape_rule(self) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace, run: Context) -> _Writer:
        name = self.shared_name or self.node_name
        return run.resource(("summary writer", self.container, name), lambda: _Writer(name))


@_effect("writer: resource, logdir: string, max_queue: int32, flush_millis: int32, filename_suffix: string")
class CreateSummaryFileWriter(Op):
    def kernel(self, xp: Namespace, writer: _Writer, logdir: Array, most: Array, millis: Array, suffix: Array) -> None:
        with writer.lock:
            if writer.queue is None:
                folder = local_path(logdir.item())
                writer.queue = _EventQueue(folder, os.fsdecode(suffix.item()), most.item(), millis.item() / 1000)


@_effect("writer: resource")
class FlushSummaryWriter(Op):
    def kernel(self, xp: Namespace, writer: _Writer) -> None:
        with writer.opened() as queue:
            queue.flush()


@_effect("writer: resource")
class CloseSummaryWriter(Op):
    def kernel(self, xp: Namespace, writer: _Writer) -> None:
        writer.close()


@_effect("writer: resource, event: string")
class ImportEvent(Op):
    def kernel(self, xp: Namespace, writer: _Writer, event: Array) -> None:
        with writer.opened() as queue:
            queue.add(_parsed("Event", event.item()))


@_effect("writer: resource, step: int64, tensor: string")
class WriteGraphSummary(Op):
    def kernel(self, xp: Namespace, writer: _Writer, step: Array, tensor: Array) -> None:
        _parsed("GraphDef", tensor.item())
        writer.add(step, graph_def=tensor.item())


@_effect("writer: resource, step: int64, tensor: string")
class WriteRawProtoSummary(Op):
    def kernel(self, xp: Namespace, writer: _Writer, step: Array, tensor: Array) -> None:
        writer.add_summary(step, *tensor.flat)


@_effect("writer: resource, step: int64, tensor: T, tag: string, summary_metadata: string")
class WriteSummary(Op):
    def kernel(self, xp: Namespace, writer: _Writer, step: Array, tensor: Array, tag: Array, metadata: Array) -> None:
        writer.add_summary(step, TensorSummaryV2(self.node_name, {}).kernel(xp, tag, tensor, metadata).item())


@_effect("writer: resource, step: int64, tag: string, value: T", T=REAL)
class WriteScalarSummary(Op):
    def kernel(self, xp: Namespace, writer: _Writer, step: Array, tag: Array, value: Array) -> None:
        if value.size != 1:
            raise invalid(f"A scalar summary takes one value, but {tag.item()!r} has shape {list(value.shape)}")
        writer.add_summary(step, ScalarSummary(self.node_name, {}).kernel(xp, tag, value.reshape(())).item())


@_effect("writer: resource, step: int64, tag: string, values: T", T=REAL)
class WriteHistogramSummary(Op):
    def kernel(self, xp: Namespace, writer: _Writer, step: Array, tag: Array, values: Array) -> None:
        writer.add_summary(step, HistogramSummary(self.node_name, {}).kernel(xp, tag, values).item())


@_effect("writer: resource, step: int64, tag: string, tensor: T, bad_color: uint8", T=PIXEL_TYPES)
class WriteImageSummary(Op):
    max_images: int = 3

    def kernel(self, xp: Namespace, writer: _Writer, step: Array, tag: Array, tensor: Array, bad_color: Array) -> None:
        images = ImageSummary(self.node_name, {"max_images": self.max_images})
        writer.add_summary(step, images.summarize(tag, tensor, bad_color).item())


@_effect("writer: resource, step: int64, tag: string, tensor: float32, sample_rate: float32")
class WriteAudioSummary(Op):
    max_outputs: int = 3

    def kernel(self, xp: Namespace, writer: _Writer, step: Array, tag: Array, tensor: Array, rate: Array) -> None:
        sounds = AudioSummaryV2(self.node_name, {"max_outputs": self.max_outputs})
        writer.add_summary(step, sounds.kernel(xp, tag, tensor, rate).item())

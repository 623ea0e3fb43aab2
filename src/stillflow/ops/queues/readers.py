"""Readers take file names from a queue and give one record at a time."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from stillflow.formats.paths import local_path
from stillflow.graph import dtypes
from stillflow.graph.errors import OpError, UnimplementedError, file_errors
from stillflow.graph.walks import reachable
from stillflow.ops import SCALAR, Array, Context, Namespace, Op, Operation, Shape, Spec, invalid
from stillflow.ops.queues.queues import Inquiry
from stillflow.ops.queues.stores import FIFOQueue
from stillflow.ops.queues.waiting import CREATES, STATE, WAITS, Handle, Shared, both_versions

Record = tuple[bytes, bytes]  # a key and a value


def _failing(error: OpError) -> Iterator[Record]:
    yield from ()
    raise error


class Reader(Handle):
    """`records_of` opens a unit of work. If each unit is a single record, the counts are all the state there is."""

    def __init__(self, name: str, records_of: Callable[[bytes], Iterator[Record]], has_one_each: bool) -> None:
        self.name, self._records_of, self._has_one_each = name, records_of, has_one_each
        self._lock = threading.Lock()
        self._records: Iterator[Record] | None = None
        self._unit = b""
        self.started = self.completed = self.produced = 0

    def read(self, run: Context, queue: FIFOQueue, most: int) -> list[Record]:
        """At least one record, and all from one unit."""
        if not self._lock.acquire(False):
            run.wait(self._lock, queue.name)  # Its holder may be waiting for a file name.
        try:
            while True:
                records = list(itertools.islice(self._records or self._start_unit(run, queue), most))
                if len(records) < most or self._has_one_each:
                    self._records = None
                    self.completed = self.started
                if records:
                    self.produced += len(records)
                    return records
        finally:
            self._lock.release()

    def take_ready(self, most: int) -> list[Record]:
        """Up to `most` more records of the open unit. An error is kept for the read that comes to it."""
        records: list[Record] = []
        if self._lock.acquire(False):
            try:
                records.extend(itertools.islice(self._records or (), most))
            except OpError as error:
                self._records = _failing(error)
            finally:
                self.produced += len(records)
                self._lock.release()
        return records

    def _start_unit(self, run: Context, queue: FIFOQueue) -> Iterator[Record]:
        if queue.dtypes != [dtypes.string]:
            raise invalid(f"Expected to dequeue a single string, but '{queue.name}' holds {queue.dtypes}")
        unit = np.asarray(queue.dequeue(run)[0], object)
        if unit.size != 1:
            raise invalid(f"Expected to dequeue a one-element string tensor, not one of shape {Shape(unit.shape)}")
        self._unit, self.started = unit.item(), self.started + 1
        self._records = self._records_of(self._unit)
        return self._records

    def reset(self, run: Context, started: int = 0, completed: int = 0, produced: int = 0, unit: bytes = b"") -> None:
        run.wait(self._lock, self.name)
        self.started, self.completed, self.produced, self._unit = started, completed, produced, unit
        self._records = self._records_of(unit) if started > completed else None
        self._lock.release()

    def _state_class(self, action: str) -> Any:
        from stillflow.formats import messages

        if not self._has_one_each:
            raise UnimplementedError.of(f"Reader {action}")
        return messages.ReaderBaseState

    def serialize(self) -> bytes:
        counts = {"work_started": self.started, "work_finished": self.completed, "num_records_produced": self.produced}
        return self._state_class("SerializeState")(current_work=self._unit, **counts).SerializeToString()

    def restore(self, run: Context, serialized: bytes) -> None:
        from google.protobuf.message import DecodeError

        try:
            state = self._state_class("RestoreState").FromString(serialized)
        except DecodeError:
            raise invalid(f"Could not parse state for {self.name}: {serialized[:100]!r}") from None
        if not 0 <= state.work_finished <= state.work_started or state.num_records_produced < 0:
            raise invalid(f"Inconsistent work started vs. finished when restoring in {self.name}")
        self.reset(run, state.work_started, state.work_finished, state.num_records_produced, state.current_work)


class _Reader(Shared):
    family = "reader"

    def records_of(self, name: bytes) -> Iterator[Record]:
        raise NotImplementedError

    def create(self, name: str) -> Reader:
        kind = self.signature.type.removesuffix("V2")
        return Reader(f"{kind} '{name}'", self.records_of, kind in ("IdentityReader", "WholeFileReader"))


_reader = both_versions(outputs="reader_handle: resource", **CREATES)


@_reader
class IdentityReaderV2(_Reader):
    def records_of(self, name: bytes) -> Iterator[Record]:
        yield name, name


@_reader
class WholeFileReaderV2(_Reader):
    def records_of(self, name: bytes) -> Iterator[Record]:
        with file_errors(name), open(local_path(name), "rb") as file:
            contents = file.read()
        yield name, contents


@_reader
class TextLineReaderV2(_Reader):
    skip_header_lines: int = 0

    def records_of(self, name: bytes) -> Iterator[Record]:
        from stillflow.formats.plain_records import read_lines

        for number, line in itertools.islice(enumerate(read_lines(local_path(name)), 1), self.skip_header_lines, None):
            yield b"%b:%d" % (name, number), line


@_reader
class FixedLengthRecordReaderV2(_Reader):
    record_bytes: int
    header_bytes: int = 0
    footer_bytes: int = 0
    hop_bytes: int = 0
    encoding: str = ""

    def records_of(self, name: bytes) -> Iterator[Record]:
        from stillflow.formats.plain_records import read_fixed_length

        sizes = self.record_bytes, self.header_bytes, self.footer_bytes, self.hop_bytes
        for number, record in enumerate(read_fixed_length(local_path(name), *sizes, self.encoding)):
            yield b"%b:%d" % (name, number), record


@_reader
class TFRecordReaderV2(_Reader):
    compression_type: str = ""

    def records_of(self, name: bytes) -> Iterator[Record]:
        from stillflow.formats.records import FRAME_SIZE, read_records

        offset = 0
        for record in read_records(local_path(name), self.compression_type):
            yield b"%b:%d" % (name, offset), record
            offset += len(record) + FRAME_SIZE


class _LastRead(threading.local):
    def __init__(self) -> None:
        self.records: dict[str, list[Record]] = {}  # by the name of the op that read them


_last_read = _LastRead()


def note_records(node_name: str, records: list[Record]) -> list[Record]:
    _last_read.records[node_name] = records
    return records


def records_behind(node: Operation) -> str:
    """For an error report: the records that this thread has just read and that the op works on."""
    if not _last_read.records:
        return ""
    sources = reachable([tensor.op for tensor in node.inputs], lambda each: [tensor.op for tensor in each.inputs])
    keys = [
        " to ".join(dict.fromkeys(key.decode(errors="replace") for key, _ in (records[0], records[-1])))
        for source in sources
        if source.type.startswith("ReaderRead") and (records := _last_read.records.get(source.name))
    ]
    return f"\nThe input is the record {' and '.join(keys)}" if keys else ""


@both_versions("reader_handle: resource, queue_handle: resource", "key: string, value: string", **WAITS)
class ReaderReadV2(Op):
    def shape_rule(self, reader: Spec, queue: Spec) -> list[Shape]:
        return [SCALAR, SCALAR]

    def kernel(self, xp: Namespace, run: Context, reader: Reader, queue: FIFOQueue) -> Record:
        return note_records(self.node_name, reader.read(run, queue, 1))[0]


@both_versions(
    "reader_handle: resource, queue_handle: resource, num_records: int64",
    "keys: string, values: string",
    static="num_records",
    **WAITS,
)
class ReaderReadUpToV2(Op):
    def shape_rule(self, reader: Spec, queue: Spec, num_records: Spec) -> list[Shape]:
        num_records.shape.with_rank(0)
        return [Shape([None])] * 2

    def kernel(self, xp: Namespace, run: Context, reader: Reader, queue: FIFOQueue, num_records: int) -> list[Array]:
        records = note_records(self.node_name, reader.read(run, queue, num_records) if num_records else [])
        return [np.array([record[part] for record in records], object) for part in range(2)]


@both_versions("reader_handle: resource", "records_produced: int64", **STATE)
class ReaderNumRecordsProducedV2(Inquiry):
    def kernel(self, xp: Namespace, reader: Reader) -> Array:
        return np.int64(reader.produced)


@both_versions("reader_handle: resource", "units_completed: int64", **STATE)
class ReaderNumWorkUnitsCompletedV2(Inquiry):
    def kernel(self, xp: Namespace, reader: Reader) -> Array:
        return np.int64(reader.completed)


@both_versions("reader_handle: resource", "state: string", **STATE)
class ReaderSerializeStateV2(Inquiry):
    def kernel(self, xp: Namespace, reader: Reader) -> bytes:
        return reader.serialize()


@both_versions("reader_handle: resource, state: string", context=True, **STATE)
class ReaderRestoreStateV2(Op):
    def shape_rule(self, reader: Spec, state: Spec) -> None:
        state.shape.with_rank(0)

    def kernel(self, xp: Namespace, run: Context, reader: Reader, state: Array) -> None:
        reader.restore(run, state.item())


@both_versions("reader_handle: resource", context=True, **STATE)
class ReaderResetV2(Op):
    def kernel(self, xp: Namespace, run: Context, reader: Reader) -> None:
        reader.reset(run)

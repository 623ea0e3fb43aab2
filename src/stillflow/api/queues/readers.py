"""The reader classes."""

from __future__ import annotations

from typing import Any

from stillflow.api.old_calls import name_came_at
from stillflow.api.queues.components import sharing
from stillflow.api.queues.queues import for_handle
from stillflow.api.saving.records import TFRecordOptions
from stillflow.ops import Operation, Tensor, raw


class ReaderBase:
    def __init__(self, reader_ref: Tensor, supports_serialize: bool = False) -> None:
        self._reader_ref, self._supports_serialize = reader_ref, supports_serialize

    @property
    def reader_ref(self) -> Tensor:
        return self._reader_ref

    @property
    def supports_serialize(self) -> bool:
        return self._supports_serialize

    def _build(self, op_type: str, name: str | None, *inputs: Any) -> Any:
        return for_handle(op_type, self._reader_ref)(self._reader_ref, *inputs, name=name)

    def read(self, queue: Any, name: str | None = None) -> Any:
        """The key and the value of the next record. File names come from the queue."""
        return self._build("ReaderRead", name, queue if isinstance(queue, Tensor) else queue.queue_ref)

    def read_up_to(self, queue: Any, num_records: Any, name: str | None = None) -> Any:
        """Gives fewer at the end of a file."""
        return self._build("ReaderReadUpTo", name, queue if isinstance(queue, Tensor) else queue.queue_ref, num_records)

    def num_records_produced(self, name: str | None = None) -> Tensor:
        return self._build("ReaderNumRecordsProduced", name)

    def num_work_units_completed(self, name: str | None = None) -> Tensor:
        return self._build("ReaderNumWorkUnitsCompleted", name)

    def serialize_state(self, name: str | None = None) -> Tensor:
        return self._build("ReaderSerializeState", name)

    def restore_state(self, state: Any, name: str | None = None) -> Operation:
        return self._build("ReaderRestoreState", name, state)

    def reset(self, name: str | None = None) -> Operation:
        return self._build("ReaderReset", name)


class IdentityReader(ReaderBase):
    def __init__(self, name: str | None = None) -> None:
        super().__init__(raw.IdentityReaderV2(name=name, **sharing(None)), supports_serialize=True)


class WholeFileReader(ReaderBase):
    def __init__(self, name: str | None = None) -> None:
        super().__init__(raw.WholeFileReaderV2(name=name, **sharing(None)), supports_serialize=True)


class TextLineReader(ReaderBase):
    def __init__(self, skip_header_lines: int | None = None, name: str | None = None) -> None:
        super().__init__(raw.TextLineReaderV2(skip_header_lines=skip_header_lines, name=name, **sharing(None)))


class FixedLengthRecordReader(ReaderBase):
    @name_came_at(4)
    def __init__(
        self,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        hop_bytes: int | None = None,
        name: str | None = None,
        encoding: str | None = None,
    ) -> None:
        sizes = {"header_bytes": header_bytes, "footer_bytes": footer_bytes, "hop_bytes": hop_bytes}
        attrs = {"record_bytes": record_bytes, "encoding": encoding, **sizes, **sharing(None)}
        super().__init__(raw.FixedLengthRecordReaderV2(name=name, **attrs))


class TFRecordReader(ReaderBase):
    def __init__(self, name: str | None = None, options: Any = None) -> None:
        compression = TFRecordOptions.get_compression_type_string(options)
        super().__init__(raw.TFRecordReaderV2(compression_type=compression, name=name, **sharing(None)))

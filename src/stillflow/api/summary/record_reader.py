"""`pywrap_tensorflow.PyRecordReader_New`, with which TensorBoard follows an event file as it grows."""

import contextlib
import os
from collections.abc import Iterator

from stillflow.api.platform.file_system import stat
from stillflow.formats.records import FRAME_SIZE, read_records
from stillflow.graph.errors import NotInStillflowError, OutOfRangeError


def raise_exception_on_not_ok_status() -> contextlib.nullcontext[None]:
    """Whatever takes the status raises its errors itself."""
    return contextlib.nullcontext()


class PyRecordReader:
    """After the end of the file or a record that is cut off, `GetNext` tries again from the same place."""

    def __init__(self, filename: bytes, start_offset: int, compression_type: bytes, status: None = None) -> None:
        if compression_type:
            raise NotInStillflowError("a PyRecordReader of a compressed file; use tf.python_io.tf_record_iterator")
        self._path, self._offset = os.fsdecode(filename), start_offset
        stat(self._path)  # A missing file is reported now.
        self._records: Iterator[bytes] = iter(())
        self._record = b""

    def GetNext(self) -> None:
        record = next(self._records, None)
        if record is None:
            self._records = read_records(self._path, offset=self._offset)
            record = next(self._records, None)
        if record is None:
            raise OutOfRangeError.of(f"End of {self._path}")
        self._record, self._offset = record, self._offset + len(record) + FRAME_SIZE

    def record(self) -> bytes:
        return self._record

    def offset(self) -> int:
        return self._offset

    def Close(self) -> None:
        self._records = iter(())

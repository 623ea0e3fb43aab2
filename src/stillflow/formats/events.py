"""Event files: the records of `Event` messages that TensorBoard reads."""

from __future__ import annotations

import itertools
import os
import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self

from google.protobuf.message import DecodeError

from stillflow.formats import messages
from stillflow.formats.atomic import PathLike
from stillflow.formats.records import RecordWriter, read_records
from stillflow.graph.errors import AlreadyExistsError, DataLossError, file_errors


class EventWriter:
    """Starts a new file in `folder`, made if need be. Safe to share between threads.

    Each event reaches the file before `write` returns, so there is nothing to flush.
    """

    def __init__(self, folder: PathLike, suffix: str = "", stem: str = "events") -> None:
        with file_errors(folder):
            os.makedirs(os.fspath(folder) or os.curdir, exist_ok=True)
        now = time.time()
        # A second writer within one second takes the next second's name, which keeps the files in order.
        for second in itertools.count(int(now)):
            self.path = os.path.join(folder, f"{stem}.out.tfevents.{second:010}.{socket.gethostname()}{suffix}")
            with suppress(AlreadyExistsError):
                self._records = RecordWriter(self.path, overwrite=False)
                break
        self.write(messages.Event(wall_time=now, file_version="brain.Event:2"))

    def write(self, event: Any) -> None:
        self._records.write(messages.adopt(messages.Event, event).SerializeToString())
        self._records.flush()

    def close(self) -> None:
        self._records.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def read_events(path: PathLike) -> Iterator[Any]:
    """Gives every event before a cut or a damaged byte, and then raises DataLossError."""
    for number, record in enumerate(read_records(path)):
        try:
            event = messages.Event.FromString(record)
        except DecodeError:
            raise DataLossError.of(f"Record {number} of {path} is not an Event") from None
        yield event

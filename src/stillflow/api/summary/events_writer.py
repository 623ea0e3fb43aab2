"""`pywrap_tensorflow.EventsWriter`, through which loggers write events with no graph at hand."""

import os
from typing import Any

from stillflow.formats.events import EventWriter


class EventsWriter:
    """Its file is named by the prefix, the time and the host, and is made at first use."""

    def __init__(self, file_prefix: bytes | str) -> None:
        self._folder, self._stem = os.path.split(os.fsdecode(file_prefix))
        self._suffix = ""
        self._events: EventWriter | None = None

    def _opened(self) -> EventWriter:
        if self._events is None:
            self._events = EventWriter(self._folder, self._suffix, self._stem)
        return self._events

    def InitWithSuffix(self, suffix: bytes | str) -> None:
        self._suffix = os.fsdecode(suffix)
        self._opened()

    def FileName(self) -> bytes:
        return os.fsencode(self._opened().path)

    def WriteEvent(self, event: Any) -> None:
        self._opened().write(event)

    def Flush(self) -> None:
        """Each event is in the file as soon as it is written."""

    def Close(self) -> None:
        events, self._events = self._events, None
        if events is not None:
            events.close()

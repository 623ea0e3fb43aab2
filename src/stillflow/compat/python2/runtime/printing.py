"""The `print` statement."""

import atexit
import sys
from typing import Any

from stillflow.compat.python2.runtime.conversions import to_str
from stillflow.compat.python2.runtime.files import set_softspace, write


class Printer:
    """`print >>stream, a, b` is `Printer(stream).item(a).item(b).end()`.

    A stream's `softspace` says that a space is due before the next item.
    """

    __slots__ = ("_stream",)

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def item(self, value: Any) -> "Printer":
        stream = sys.stdout if self._stream is None else self._stream
        if getattr(stream, "softspace", 0):
            write(stream, " ")
        text = to_str(value)
        write(stream, text)
        last = text[-1:] if isinstance(value, str | bytes) else ""
        set_softspace(stream, int(last == " " or not last.isspace()))
        return self

    def end(self) -> None:
        write(sys.stdout if self._stream is None else self._stream, "\n")


def print_function(*values: Any, sep: Any = None, end: Any = None, file: Any = None, flush: bool = False) -> None:
    stream = sys.stdout if file is None else file
    for position, value in enumerate(values):
        if position:
            write(stream, " " if sep is None else sep)
        write(stream, to_str(value))
    write(stream, "\n" if end is None else end)
    if flush:
        stream.flush()


@atexit.register
def _end_last_line() -> None:
    if getattr(sys.stdout, "softspace", 0) and not getattr(sys.stdout, "closed", False):
        write(sys.stdout, "\n")

"""Python 2's files, which take and give text and bytes alike.

They are binary files to libraries, so NumPy, Pillow and pickle can use one whatever mode it was opened in.
Python 2 code reads them through `read_method`, which gives text unless the mode has a "b".
"""

import codecs
import contextlib
import io
import tempfile
from collections.abc import Callable, Iterable
from typing import Any

from stillflow.compat.python2.runtime.byte_strings import ByteString, to_bytes, to_text

_BINARY_STREAMS = (io.BufferedIOBase, io.RawIOBase)
_TEXT_STREAMS = (io.TextIOBase, codecs.StreamWriter, codecs.StreamReaderWriter)


class Stream:
    softspace = 0
    as_string: Callable[[bytes], Any]
    readline: Callable[..., bytes]

    def __next__(self) -> Any:
        if line := self.readline():
            return self.as_string(line)
        raise StopIteration

    def write(self, data: Any) -> Any:
        return super().write(to_bytes(data))  # type: ignore[misc]

    def writelines(self, lines: Iterable[Any]) -> None:
        for line in lines:
            self.write(line)

    def xreadlines(self) -> "Stream":
        return self


STREAMS = (Stream, io.IOBase, tempfile._TemporaryFileWrapper, *_TEXT_STREAMS)


class _FileType(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, io.IOBase) and not isinstance(value, io.BytesIO | io.StringIO)


class file(metaclass=_FileType):
    def __new__(cls, *arguments: Any, **options: Any) -> Any:
        return open_file(*arguments, **options)


class _Reader(Stream, io.BufferedReader):
    pass


class _Writer(Stream, io.BufferedWriter):
    pass


class _Updater(Stream, io.BufferedRandom):
    pass


class _PromptWriter(_Writer):
    """For logs, which programs open unbuffered or line-buffered."""

    def write(self, data: Any) -> Any:
        count = super().write(data)
        self.flush()
        return count


def open_file(name: Any, mode: str = "r", buffering: int = -1, *text_options: Any, **options: Any) -> Any:
    mode = to_text(mode)
    if text_options or options:  # The program's branch for Python 3.
        return open(name, mode, buffering, *text_options, **options)
    if "U" in mode:
        return open(name, encoding="utf-8", errors="surrogateescape")
    if mode[:1] not in ("r", "w", "a"):
        raise ValueError(f"mode string must begin with one of 'r', 'w', 'a' or 'U', not {mode!r}")
    raw = io.FileIO(name, mode[0] + "+" * ("+" in mode))  # Other letters, as in "rw", meant nothing.
    stream: Stream
    if "+" in mode:
        stream = _Updater(raw)
    elif mode[0] == "r":
        stream = _Reader(raw)
    else:
        stream = _PromptWriter(raw) if buffering in (0, 1) else _Writer(raw)
    stream.as_string = ByteString if "b" in mode else to_text
    return stream


class StringIO(Stream, io.BytesIO):
    """Gives text until it has been given bytes."""

    def __init__(self, buf: Any = "") -> None:
        super().__init__(to_bytes(buf))
        self.as_string = to_text if isinstance(buf, str) else ByteString

    def write(self, data: Any) -> Any:
        if not isinstance(data, str):
            self.as_string = ByteString
        return super().write(data)

    def truncate(self, size: int | None = None, /) -> int:
        size = super().truncate(size)
        self.seek(min(size, self.tell()))
        return size

    def reset(self) -> None:
        self.seek(0)

    @property
    def len(self) -> int:
        return self.getbuffer().nbytes


def read_method(name: str) -> Callable[..., Any]:
    return lambda stream, *size: stream.as_string(getattr(stream, name)(*size))


def write(stream: Any, data: Any) -> None:
    """Writes a Python 2 string to a stream of either kind."""
    set_softspace(stream, 0)
    if isinstance(stream, Stream) or (type(stream) is io.TextIOWrapper and type(data) is str and data.isascii()):
        stream.write(data)
        return
    inner = stream.file if isinstance(stream, tempfile._TemporaryFileWrapper) else stream
    if isinstance(inner, io.TextIOWrapper):
        _write_exactly(inner, data)
    elif isinstance(inner, _BINARY_STREAMS):
        stream.write(to_bytes(data))
    else:
        stream.write(to_text(data) if isinstance(inner, _TEXT_STREAMS) else data)


def _write_exactly(stream: io.TextIOWrapper, data: Any) -> None:
    try:
        stream.write(to_text(data))
    except UnicodeEncodeError:  # Bytes that are no text go out as they are.
        stream.flush()
        stream.buffer.write(to_bytes(data))


def set_softspace(stream: Any, value: int) -> None:
    if getattr(stream, "softspace", 0) != value:
        with contextlib.suppress(AttributeError, TypeError):
            stream.softspace = value

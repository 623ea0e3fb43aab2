"""Loads pickles for Python 2 code, whose strings may hold any bytes."""

import io
import pickle
from typing import Any

from stillflow.compat.python2.runtime.byte_strings import ByteString, adopt_all, to_bytes


class _ByteStringUnpickler(pickle._Unpickler):
    """The fast unpickler has only one encoding for all strings, and none suits both arrays and UTF-8 words."""

    def _decode_string(self, value: bytes) -> str | bytes:
        return value.decode() if value.isascii() else ByteString(value)


def load(file: Any, **options: Any) -> Any:
    if options:  # The program's branch for Python 3.
        return pickle.load(file, **options)
    if isinstance(file, io.TextIOWrapper):
        file = file.buffer
    if hasattr(file, "seekable") and file.seekable():
        start = file.tell()
        try:
            return adopt_all(pickle.load(file))
        except UnicodeDecodeError:
            file.seek(start)
    return adopt_all(_ByteStringUnpickler(file).load())


def loads(data: Any, **options: Any) -> Any:
    return load(io.BytesIO(to_bytes(data)), **options)

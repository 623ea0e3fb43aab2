"""The `raise` statement with commas."""

from types import TracebackType
from typing import Any


def exception(kind: Any, value: Any, traceback: TracebackType | None = None) -> BaseException:
    while isinstance(kind, tuple):
        kind = kind[0]
    if isinstance(kind, BaseException):
        if value is not None:
            raise TypeError("instance exception may not have a separate value")
        error = kind
    elif not (isinstance(kind, type) and issubclass(kind, BaseException)):
        raise TypeError(f"exceptions must be derived from BaseException, not {type(kind).__name__}")
    elif isinstance(value, kind):
        error = value
    elif isinstance(value, tuple):
        error = kind(*value)
    else:
        error = kind() if value is None else kind(value)
    return error if traceback is None else error.with_traceback(traceback)

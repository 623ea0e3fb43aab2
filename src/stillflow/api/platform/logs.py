"""`tf.logging`, over the standard logger named "tensorflow"."""

import collections
import datetime
import functools
import itertools
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

DEBUG, INFO, WARN, ERROR, FATAL = logging.DEBUG, logging.INFO, logging.WARNING, logging.ERROR, logging.CRITICAL

_calls_by_line: dict[tuple[str, int], Iterator[int]] = collections.defaultdict(itertools.count)
_first_use = threading.Lock()


def get_logger() -> logging.Logger:
    with _first_use:
        return _configured_logger()


@functools.cache
def _configured_logger() -> logging.Logger:
    logger = logging.getLogger("tensorflow")
    if not logging.root.handlers:
        interactive = hasattr(sys, "ps1") or sys.flags.interactive
        if interactive and logger.level == logging.NOTSET:
            logger.setLevel(INFO)
        handler = logging.StreamHandler(sys.stdout if interactive else sys.stderr)
        handler.setFormatter(logging.Formatter(logging.BASIC_FORMAT))
        logger.addHandler(handler)
    return logger


def get_verbosity() -> int:
    return get_logger().getEffectiveLevel()


def set_verbosity(v: int | str) -> None:
    get_logger().setLevel(v)


def flush() -> None:
    for handler in [*get_logger().handlers, *logging.root.handlers]:
        handler.flush()


def _emit(level: int, message: object, args: tuple[Any, ...], stacklevel: int = 1, **options: Any) -> None:
    """Logs under the file and line of whoever called our caller."""
    get_logger().log(level, message, *args, stacklevel=stacklevel + 2, **options)


def log(level: int, msg: object, *args: Any, **kwargs: Any) -> None:
    _emit(level, msg, args, **kwargs)


def debug(msg: object, *args: Any, **kwargs: Any) -> None:
    _emit(DEBUG, msg, args, **kwargs)


def info(msg: object, *args: Any, **kwargs: Any) -> None:
    _emit(INFO, msg, args, **kwargs)


def warning(msg: object, *args: Any, **kwargs: Any) -> None:
    _emit(WARN, msg, args, **kwargs)


def error(msg: object, *args: Any, **kwargs: Any) -> None:
    _emit(ERROR, msg, args, **kwargs)


def fatal(msg: object, *args: Any, **kwargs: Any) -> None:
    """Logs at the highest level. As in TensorFlow, the program goes on."""
    _emit(FATAL, msg, args, **kwargs)


def log_if(level: int, msg: object, condition: object, *args: Any) -> None:
    if condition:
        _emit(level, msg, args)


def log_every_n(level: int, msg: object, n: int, *args: Any) -> None:
    if _earlier_calls_from_line() % n == 0:
        _emit(level, msg, args)


def log_first_n(level: int, msg: object, n: int, *args: Any) -> None:
    if _earlier_calls_from_line() < n:
        _emit(level, msg, args)


def _earlier_calls_from_line() -> int:
    caller = sys._getframe(2)
    return next(_calls_by_line[caller.f_code.co_filename, caller.f_lineno])


def google2_log_prefix(level: int, timestamp: float | None = None, file_and_line: tuple[str, int] | None = None) -> str:
    """The start of a line in glog's format."""
    caller = sys._getframe(1)
    file, line = file_and_line or (caller.f_code.co_filename, caller.f_lineno)
    when = datetime.datetime.fromtimestamp(time.time() if timestamp is None else timestamp)
    letter = {DEBUG: "D", WARN: "W", ERROR: "E", FATAL: "F"}.get(level, "I")
    return f"{letter}{when:%m%d %H:%M:%S.%f} {threading.get_ident():5} {os.path.basename(file)}:{line}] "

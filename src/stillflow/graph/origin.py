"""Finds the line of the user's program that is building an op."""

from __future__ import annotations

import enum
import functools
import linecache
import os
import sys
import sysconfig
from types import FrameType

Line = tuple[str, int, str]  # file, line number, function

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_LIBRARIES = (*(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")), "<frozen ")


class _Owner(enum.Enum):
    STILLFLOW = enum.auto()
    LIBRARY = enum.auto()
    PROGRAM = enum.auto()


@functools.cache
def _owner(filename: str) -> _Owner:
    if filename.startswith(_PACKAGE):
        return _Owner.STILLFLOW
    return _Owner.LIBRARY if filename.startswith(_LIBRARIES) else _Owner.PROGRAM


def caller() -> Line | None:
    """The innermost line of the program itself or, failing that, of a library such as Keras."""
    frame: FrameType | None = sys._getframe(1)
    found = None
    while frame is not None:
        owner = _owner(frame.f_code.co_filename)
        if owner is _Owner.PROGRAM:
            found = frame
            break
        if owner is _Owner.LIBRARY and found is None:
            found = frame
        frame = frame.f_back
    return None if found is None else (found.f_code.co_filename, found.f_lineno, found.f_code.co_name)


def source_of(line: Line) -> str:
    return linecache.getline(line[0], line[1]).strip()


def describe(line: Line | None) -> str:
    """The line as a traceback shows it."""
    if line is None:
        return "  an unknown line"
    return f'  File "{line[0]}", line {line[1]}, in {line[2]}\n    {source_of(line)}'.rstrip()

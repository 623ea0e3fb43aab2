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

_MOST_LINES = 3  # One line inside a helper such as `conv_layer` does not say which call made the op.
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


def callers() -> list[Line]:
    """The innermost few lines of the program itself, innermost first, or else one of a library such as Keras."""
    frame: FrameType | None = sys._getframe(1)
    found: list[FrameType] = []
    in_library = None
    while frame is not None and len(found) < _MOST_LINES:
        owner = _owner(frame.f_code.co_filename)
        if owner is _Owner.PROGRAM:
            found.append(frame)
            if frame.f_code.co_name == "<module>":
                break  # What imported or launched this file says nothing of the op.
        elif owner is _Owner.LIBRARY and in_library is None:
            in_library = frame
        frame = frame.f_back
    if not found and in_library is not None:
        found = [in_library]
    return [(each.f_code.co_filename, each.f_lineno, each.f_code.co_name) for each in found]


def source_of(line: Line) -> str:
    return linecache.getline(line[0], line[1]).strip()


def describe(line: Line | None) -> str:
    """The line as a traceback shows it."""
    if line is None:
        return "  an unknown line"
    return f'  File "{line[0]}", line {line[1]}, in {line[2]}\n    {source_of(line)}'.rstrip()

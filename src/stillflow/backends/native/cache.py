"""Object code kept in the user's cache folder. A damaged or read-only cache only costs time."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from stillflow.backends import cache_files

MOST_BYTES = 256 << 20


def fetch(name: str, compile: Callable[[], bytes]) -> bytes:
    path = Path(cache_files.folder("native"), name)
    code = cache_files.read(path)
    if code is None:
        code = compile()
        cache_files.write(path, code)
        with contextlib.suppress(OSError):
            _trim(path.parent)
    else:
        with contextlib.suppress(OSError):
            os.utime(path)
    return code


def _trim(folder: Path) -> None:
    """Removes what has gone unused for longest."""
    entries = sorted(((entry.stat(), entry.path) for entry in os.scandir(folder)), key=lambda each: -each[0].st_mtime)
    total = 0
    for status, path in entries:
        total += max(status.st_size, MOST_BYTES >> 12)  # Small files count for more, so that this scan stays short.
        if total > MOST_BYTES:
            os.remove(path)

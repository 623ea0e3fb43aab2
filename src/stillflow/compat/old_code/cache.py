"""Results kept in the user's cache folder. A damaged or read-only cache only costs time."""

import functools
import hashlib
import marshal
import os
import sys
from collections.abc import Callable
from typing import TypeVar

import stillflow
from stillflow.backends import cache_files

_Value = TypeVar("_Value")


def remembered(key: tuple[object, ...], compute: Callable[[], _Value]) -> _Value:
    """`compute()`, or what it gave for this key before. `marshal` must be able to write it."""
    name = hashlib.sha256(ascii((_translator(), key)).encode()).hexdigest()
    path = os.path.join(cache_files.folder("old-code"), name)
    payload = cache_files.read(path)
    if payload is not None:
        return marshal.loads(payload)
    value = compute()
    cache_files.write(path, marshal.dumps(value))  # type: ignore[arg-type]
    return value


@functools.cache
def _translator() -> tuple[object, ...]:
    """Identifies this Python and this stillflow, whose files may change under one version in a checkout."""
    compat = os.path.dirname(os.path.dirname(__file__))
    stamps = sorted(
        (name, os.stat(os.path.join(folder, name)).st_mtime_ns)
        for package in ("old_code", "old_libraries", "python2")
        for folder, _, names in os.walk(os.path.join(compat, package))
        for name in names
        if name.endswith(".py")
    )
    return stillflow.__version__, sys.version, sys.flags.optimize, stamps

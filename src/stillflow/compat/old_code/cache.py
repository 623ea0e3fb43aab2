"""Results kept in the user's cache folder. A damaged or read-only cache only costs time."""

import contextlib
import functools
import hashlib
import marshal
import os
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

import stillflow

FOLDER_VARIABLE = "STILLFLOW_CACHE"

_Value = TypeVar("_Value")
_DIGEST_SIZE = hashlib.sha256().digest_size


def remembered(key: tuple[object, ...], compute: Callable[[], _Value]) -> _Value:
    """`compute()`, or what it gave for this key before. `marshal` must be able to write it."""
    name = hashlib.sha256(ascii((_translator(), key)).encode()).hexdigest()
    path = os.path.join(_folder(), name)
    with contextlib.suppress(OSError), open(path, "rb") as entry:
        digest, payload = entry.read(_DIGEST_SIZE), entry.read()
        if hashlib.sha256(payload).digest() == digest:  # Damaged bytecode can crash the interpreter.
            return marshal.loads(payload)
    value = compute()
    _store(path, marshal.dumps(value))  # type: ignore[arg-type]
    return value


def _store(path: str, payload: bytes) -> None:
    draft = f"{path}.{os.getpid()}.{threading.get_ident()}"
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        with open(draft, "wb") as entry:
            entry.write(hashlib.sha256(payload).digest() + payload)
        os.replace(draft, path)
    except OSError:
        with contextlib.suppress(OSError):
            os.remove(draft)


@functools.cache
def _folder() -> str:
    import platformdirs

    return os.path.join(os.environ.get(FOLDER_VARIABLE) or platformdirs.user_cache_dir("stillflow"), "old-code")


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

"""Replacing files so that a crash at any moment leaves the old contents or the new."""

from __future__ import annotations

import os
import re
import secrets
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO

from stillflow.graph.errors import file_errors

if sys.platform != "win32":
    import fcntl

PathLike = str | os.PathLike[str]
TEMPORARY_SUFFIX = re.compile(r"\.tmp-[0-9a-f]{12}")


def write_atomically(path: PathLike, data: bytes) -> None:
    """Raises an OpError on failure, and leaves no temporary file."""
    with file_errors(path), temporary_beside(os.fspath(path)) as temporary:
        with synced_file(temporary) as file:
            file.write(data)
        rename(temporary, os.fspath(path))


@contextmanager
def temporary_beside(path: str) -> Iterator[str]:
    """An unused name. Whatever still has it at the end is removed."""
    temporary = f"{path}.tmp-{secrets.token_hex(6)}"
    try:
        yield temporary
    finally:
        discard(temporary)


@contextmanager
def synced_file(path: str) -> Iterator[BinaryIO]:
    """A new file, whose contents are on the disk when the block ends."""
    with open(path, "xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def syncing_meanwhile(file: BinaryIO) -> Iterator[None]:
    """Keeps the disk busy while a large file is written, so that the last sync has little to wait for."""
    finished, failures = threading.Event(), []

    def sync() -> None:
        try:
            while not finished.wait(0.02):
                os.fsync(file.fileno())
        except OSError as error:  # The system reports a failed write only once.
            failures.append(error)

    thread = threading.Thread(target=sync, daemon=True)
    with suppress(RuntimeError):  # No thread can start while Python exits.
        thread.start()
    try:
        yield
    finally:
        finished.set()
        if thread.ident is not None:
            thread.join()
    if failures:
        raise failures[0]


def rename(source: str, target: str) -> None:
    """Replaces `target`, and syncs its folder so that a power cut cannot reorder renames."""
    os.replace(source, target)
    # Windows and some network file systems cannot sync a folder.
    with suppress(OSError), _opened_folder(os.path.dirname(target)) as descriptor:
        os.fsync(descriptor)


def discard(path: str) -> None:
    """Removes a file that nothing needs. A failure must not hide the outcome of the write that it follows."""
    with suppress(OSError):
        os.remove(path)


@contextmanager
def folder_lock(folder: str) -> Iterator[None]:
    """Makes threads and processes take turns, where the system can lock a folder."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            with suppress(OSError):
                descriptor = stack.enter_context(_opened_folder(folder))
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                # Closing is not enough: a child forked meanwhile shares the lock.
                stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
        yield


@contextmanager
def _opened_folder(folder: str) -> Iterator[int]:
    descriptor = os.open(folder or os.curdir, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)

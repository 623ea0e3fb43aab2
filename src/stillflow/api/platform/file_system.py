"""`tf.io.gfile`: operations on local files and folders that raise TensorFlow's errors."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from stat import S_ISDIR
from typing import NamedTuple

from stillflow.formats.paths import AnyPath, local_path, matching_paths
from stillflow.graph.errors import AlreadyExistsError, NotFoundError, OpError, file_errors

Listing = tuple[str, list[str], list[str]]


class FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


def exists(path: AnyPath) -> bool:
    return os.path.exists(local_path(path))


def isdir(path: AnyPath) -> bool:
    return os.path.isdir(local_path(path))


def stat(path: AnyPath) -> FileStatistics:
    with file_errors(path):
        found = os.stat(local_path(path))
    return FileStatistics(found.st_size, found.st_mtime_ns, S_ISDIR(found.st_mode))


def listdir(path: AnyPath) -> list[str]:
    if not isdir(path):
        raise NotFoundError.of(f"Could not find directory {local_path(path)}")
    with file_errors(path):
        return sorted(os.listdir(local_path(path)))


def walk(top: AnyPath, topdown: bool = True, onerror: Callable[[OpError], object] | None = None) -> Iterator[Listing]:
    def report(failure: OSError) -> None:
        try:
            with file_errors(top):
                raise failure
        except OpError as error:
            if onerror is not None:
                onerror(error)

    return os.walk(local_path(top), topdown, report, followlinks=True)


def glob(pattern: AnyPath | Iterable[AnyPath]) -> list[str]:
    patterns = [pattern] if isinstance(pattern, str | bytes | os.PathLike) else pattern
    return [match for each in patterns for match in matching_paths(local_path(each))]


def mkdir(path: AnyPath) -> None:
    _create(os.mkdir, local_path(path))


def makedirs(path: AnyPath) -> None:
    _create(os.makedirs, local_path(path))


def _create(make: Callable[[str], None], folder: str) -> None:
    with file_errors(folder), suppress(FileExistsError):
        make(folder or os.curdir)


def remove(path: AnyPath) -> None:
    with file_errors(path):
        os.remove(local_path(path))


def rmtree(path: AnyPath) -> None:
    with file_errors(path):
        shutil.rmtree(local_path(path))


def copy(src: AnyPath, dst: AnyPath, overwrite: bool = False) -> None:
    _transfer(shutil.copyfile, src, dst, overwrite)


def rename(src: AnyPath, dst: AnyPath, overwrite: bool = False) -> None:
    _transfer(os.replace, src, dst, overwrite)


def _transfer(action: Callable[[str, str], object], source: AnyPath, target: AnyPath, overwrite: bool) -> None:
    if not overwrite and exists(target):
        raise AlreadyExistsError.of(f"file already exists: {local_path(target)}")
    with file_errors(source):
        action(local_path(source), local_path(target))

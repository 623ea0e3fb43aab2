"""The names of the files that make up a checkpoint."""

from __future__ import annotations

import glob
import os
import re
from contextlib import suppress

from stillflow.formats.atomic import PathLike
from stillflow.formats.table import MAGIC
from stillflow.graph.errors import OpError, file_errors

DATA_SUFFIX = re.compile(r"\.data-\d{5}-of-\d{5}")
SHARD_SUFFIX = re.compile(r"-[\d?]{5}(-of-\d{5})$")
_V1_NAME = re.compile(r"ckpt|model|checkpoint|-\d+$")


def index_path(prefix: str) -> str:
    return f"{prefix}.index"


def data_path(prefix: str, shard: int, shards: int) -> str:
    return f"{prefix}.data-{shard:05}-of-{shards:05}"


def files_with_suffix(prefix: str, suffix: re.Pattern[str]) -> list[str]:
    folder, base = os.path.split(prefix)
    names = os.listdir(folder or os.curdir)
    return [prefix + name[len(base) :] for name in names if name.startswith(base) and suffix.fullmatch(name, len(base))]


def v1_paths(pattern: str) -> list[str]:
    """A V1 checkpoint is named by its file, or by a pattern such as `model-?????-of-00002` if it has shards."""
    if sharded := re.fullmatch(r"(.*)(-\?{5}-of-\d{5})", pattern):
        return sorted(glob.glob(glob.escape(sharded[1]) + sharded[2]))
    return [pattern] if os.path.isfile(pattern) and not pattern.endswith(".index") else []


def _is_table(path: str) -> bool:
    with file_errors(path), open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - len(MAGIC)))
        return file.read() == MAGIC


def checkpoint_exists(prefix: PathLike) -> bool:
    """Whether there is a checkpoint of either version."""
    prefix = os.fspath(prefix)
    return os.path.isfile(index_path(prefix)) or any(map(_is_table, v1_paths(prefix)))


def checkpoints_in(folder: str) -> list[str]:
    """The prefixes of the folder's checkpoints, oldest first. Only a name that suggests V1 gets a file opened."""
    times = {}
    with suppress(OSError), os.scandir(folder or os.curdir) as entries:
        for entry in entries:
            with suppress(OSError, OpError):
                if entry.name.endswith(".index"):
                    times[entry.name.removesuffix(".index")] = entry.stat().st_mtime
                elif _V1_NAME.search(entry.name) and entry.is_file() and _is_table(entry.path):
                    times[SHARD_SUFFIX.sub(r"-?????\1", entry.name)] = entry.stat().st_mtime
    return [os.path.join(folder, name) for name in sorted(times, key=lambda name: (times[name], name))]


def remove_checkpoint(prefix: PathLike) -> None:
    """Removes what there is of a V2 checkpoint's index and data. The index goes first, so it never lacks its data."""
    prefix = os.fspath(prefix)
    if not os.path.isdir(os.path.dirname(prefix) or os.curdir):
        return
    with file_errors(prefix):
        for path in [index_path(prefix), *files_with_suffix(prefix, DATA_SUFFIX)]:
            with suppress(FileNotFoundError):
                os.remove(path)

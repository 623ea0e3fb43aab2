"""Finds the checkpoint that a path was meant to name. Each repair is said once, and no file is changed."""

from __future__ import annotations

import functools
import ntpath
import os
import re

from stillflow.api.platform import logs
from stillflow.formats.checkpoints.files import checkpoint_exists, checkpoints_in
from stillflow.formats.paths import AnyPath, local_path

_FILE_OF_A_CHECKPOINT = re.compile(r"(.*)\.(index|meta|data-\d{5}-of-\d{5})", re.DOTALL)


@functools.cache
def say_once(message: str) -> None:
    logs.warning("%s", message)


def meant_prefix(path: AnyPath) -> str:
    """Takes the name of one of a checkpoint's files for the checkpoint."""
    given = local_path(path)
    match = _FILE_OF_A_CHECKPOINT.fullmatch(given)
    if match is None or checkpoint_exists(given) or not checkpoint_exists(match[1]):
        return given
    say_once(f"{given!r} is one file of a checkpoint, so its prefix {match[1]!r} is used.")
    return match[1]


def found_beside(folder: str, recorded: str) -> str | None:
    """The checkpoint in `folder` with the base name of one that a state file places on its author's disk."""
    beside = os.path.join(folder, ntpath.basename(recorded))  # Windows' rules split at both kinds of slash.
    if checkpoint_exists(os.path.join(folder, recorded)) or not checkpoint_exists(beside):
        return None
    say_once(f"The state file in {folder!r} names checkpoints that are not there. Those beside it are used.")
    return beside


def what_is_there(folder: str) -> str:
    """A sentence that names a few of the folder's checkpoints, or nothing."""
    prefixes = checkpoints_in(folder)
    listed = ", ".join(map(repr, prefixes[-3:]))
    return f" The folder has {listed}: restore by that name." if prefixes else ""

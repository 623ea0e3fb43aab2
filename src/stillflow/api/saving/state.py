"""Finding, listing and removing the checkpoints of a folder."""

import glob
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from stillflow.api.platform import logs
from stillflow.api.saving.repairs import found_beside, say_once, what_is_there
from stillflow.formats import checkpoints, messages
from stillflow.formats.checkpoints.files import SHARD_SUFFIX, index_path, v1_paths
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.errors import OpError, file_errors


def state_path(folder: AnyPath, latest_filename: str | None) -> str:
    return os.path.join(local_path(folder), latest_filename or "checkpoint")


def meta_path(prefix: str, suffix: str = "meta") -> str:
    return f"{SHARD_SUFFIX.sub('', prefix)}.{suffix}"


def get_checkpoint_state(checkpoint_dir: AnyPath, latest_filename: str | None = None) -> Any:
    """The folder's `CheckpointState`, with paths that work from here. None if it has none that can be read."""
    try:
        state = checkpoints.read_state(state_path(checkpoint_dir, latest_filename))
    except OpError as error:
        logs.warning("Checkpoint ignored: %s", error)
        return None
    folder = local_path(checkpoint_dir)
    if state is None:
        if hint := what_is_there(folder):
            say_once(f"There is no state file {state_path(folder, latest_filename)!r}, so no latest checkpoint.{hint}")
        return None
    if not state.model_checkpoint_path:
        raise ValueError(f"Invalid checkpoint state loaded from {folder}")
    recorded = [state.model_checkpoint_path, *state.all_model_checkpoint_paths]
    state.model_checkpoint_path, *paths = (
        found_beside(folder, path) or os.path.join(folder, path) for path in recorded
    )
    state.all_model_checkpoint_paths[:] = paths
    return state


def latest_checkpoint(checkpoint_dir: AnyPath, latest_filename: str | None = None) -> str | None:
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    if state is None:
        return None
    if not checkpoint_exists(state.model_checkpoint_path):
        logs.error("Couldn't match files for checkpoint %s", state.model_checkpoint_path)
        return None
    return state.model_checkpoint_path


def checkpoint_exists(checkpoint_prefix: AnyPath) -> bool:
    return _main_file(checkpoint_prefix) is not None


def get_checkpoint_mtimes(checkpoint_prefixes: Iterable[AnyPath]) -> list[float]:
    """The times of those checkpoints that exist."""
    return [os.path.getmtime(path) for path in map(_main_file, checkpoint_prefixes) if path is not None]


def _main_file(prefix: AnyPath) -> str | None:
    """A V2 checkpoint's index or a V1 checkpoint's file. A prefix that names neither is tried as a pattern."""
    candidates = [index_path(local_path(prefix)), local_path(prefix)]
    found = [*filter(os.path.exists, candidates)] or v1_paths(local_path(prefix))
    found = found or [path for each in candidates for path in glob.glob(each)]
    return found[0] if found else None


def remove_checkpoint(
    checkpoint_prefix: AnyPath, checkpoint_format_version: int = messages.SaverDef.V2, meta_graph_suffix: str = "meta"
) -> None:
    prefix = local_path(checkpoint_prefix)
    paths = [meta_path(prefix, meta_graph_suffix)]
    if checkpoint_format_version == messages.SaverDef.V2:
        checkpoints.remove_checkpoint(prefix)
    else:
        paths += v1_paths(prefix)
    for path in paths:
        with file_errors(path), suppress(FileNotFoundError):
            os.remove(path)


def generate_checkpoint_state_proto(
    save_dir: AnyPath,
    model_checkpoint_path: AnyPath,
    all_model_checkpoint_paths: Iterable[AnyPath] | None = None,
    all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
) -> Any:
    """If `save_dir` is relative, so that it may be moved, relative paths are written as seen from it."""
    folder, latest = local_path(save_dir), local_path(model_checkpoint_path)
    paths = [local_path(path) for path in all_model_checkpoint_paths or ()]
    if paths[-1:] != [latest]:
        paths.append(latest)
        if all_model_checkpoint_paths and isinstance(all_model_checkpoint_paths, list):
            all_model_checkpoint_paths.append(model_checkpoint_path)  # as TensorFlow does
    if all_model_checkpoint_timestamps and len(all_model_checkpoint_timestamps) != len(paths):
        raise ValueError(f"Checkpoint timestamps, if provided, must match the checkpoint paths {paths}")
    if not os.path.isabs(folder):
        paths = [path if os.path.isabs(path) else seen_from(folder, path) for path in paths]
    return messages.CheckpointState(
        model_checkpoint_path=paths[-1],
        all_model_checkpoint_paths=paths,
        all_model_checkpoint_timestamps=all_model_checkpoint_timestamps,
        last_preserved_timestamp=last_preserved_timestamp,
    )


def record_relative(
    folder: str,
    latest: str,
    prefixes: Iterable[str],
    timestamps: Sequence[float] | None = None,
    last_preserved: float | None = None,
    path: str | None = None,
) -> None:
    """Writes a state file whose paths are all as seen from the folder."""
    state = generate_checkpoint_state_proto(folder, latest, prefixes, timestamps, last_preserved)
    paths = [
        seen_from(folder, each) if os.path.isabs(folder) or os.path.isabs(each) else each
        for each in state.all_model_checkpoint_paths
    ]
    state.model_checkpoint_path, state.all_model_checkpoint_paths[:] = paths[-1], paths
    checkpoints.write_state(path or state_path(folder, None), state)


def is_same_checkpoint(prefix: str, other: str) -> bool:
    first, second = (os.path.normcase(os.path.realpath(index_path(each))) for each in (prefix, other))
    return first == second


def seen_from(folder: str, prefix: str) -> str:
    relative = os.path.relpath(prefix, folder or os.curdir)
    return relative if os.path.basename(prefix) else os.path.join(relative, "")  # "run/" has the file "run/.index".


def update_checkpoint_state(
    save_dir: AnyPath,
    model_checkpoint_path: AnyPath,
    all_model_checkpoint_paths: Iterable[AnyPath] | None = None,
    latest_filename: str | None = None,
    all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
) -> None:
    path = state_path(save_dir, latest_filename)
    if path == local_path(model_checkpoint_path):
        raise RuntimeError(f"Save path {path!r} conflicts with path used for checkpoint state.")
    state = generate_checkpoint_state_proto(
        save_dir,
        model_checkpoint_path,
        all_model_checkpoint_paths,
        all_model_checkpoint_timestamps,
        last_preserved_timestamp,
    )
    checkpoints.write_state(path, state)


def wait_for_new_checkpoint(
    checkpoint_dir: AnyPath,
    last_checkpoint: str | None = None,
    seconds_to_sleep: float = 1,
    timeout: float | None = None,
) -> str | None:
    """None if there is no other than `last_checkpoint` in time."""
    start = time.time()
    while (latest := latest_checkpoint(checkpoint_dir)) in (None, last_checkpoint):
        if timeout is not None and time.time() + seconds_to_sleep > start + timeout:
            return None
        time.sleep(seconds_to_sleep)
    return latest


def checkpoints_iterator(
    checkpoint_dir: AnyPath,
    min_interval_secs: float = 0,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
) -> Iterator[str]:
    """Gives the latest checkpoint whenever it changes. A timeout ends it, unless `timeout_fn` returns false."""
    last = None
    while True:
        if (latest := wait_for_new_checkpoint(checkpoint_dir, last, timeout=timeout)) is not None:
            last, start = latest, time.time()
            yield latest
            time.sleep(max(0, start + min_interval_secs - time.time()))
        elif timeout_fn is None or timeout_fn():
            return

"""Tells which kind of file a path names, by its contents where the name does not say."""

from __future__ import annotations

import os
from typing import Any

from stillflow.api.saving.repairs import meant_prefix
from stillflow.api.saving.state import latest_checkpoint
from stillflow.cli.contents import models, streams
from stillflow.formats.checkpoints.files import checkpoint_exists, checkpoints_in
from stillflow.formats.downloads import mistaken_download
from stillflow.formats.records import stored_compression

_SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")


def find_checkpoint(path: str) -> str:
    """Takes a prefix, one of its files, the state file, a SavedModel, or a folder with a latest or an only one."""
    if os.path.isfile(path) and os.path.basename(path) in ("checkpoint", *_SAVED_MODEL_FILES):
        path = path if checkpoint_exists(path) else os.path.dirname(path) or os.curdir
    if not os.path.isdir(path) or checkpoint_exists(path):
        return meant_prefix(path)
    if checkpoint_exists(variables := os.path.join(path, "variables", "variables")):
        return variables
    if os.path.isfile(os.path.join(path, "checkpoint")) and (latest := latest_checkpoint(path)):
        return latest
    return _only(path, checkpoints_in(path), "checkpoint")


def _only(folder: str, found: list[str], what: str) -> str:
    if not found:
        raise ValueError(f"{folder} holds no {what}")
    if len(found) > 1:
        raise ValueError(f"{folder} holds {len(found)} to choose from. Name one, such as {found[-1]}")
    return found[0]


def describe(path: str) -> dict[str, Any]:
    if os.path.isdir(path) and not checkpoint_exists(path):
        return describe(_main_content(path))
    name = os.path.basename(path)
    if name in _SAVED_MODEL_FILES:
        return models.describe_saved_model(path)
    if name.endswith(".meta") and os.path.isfile(path):
        return models.describe_graph_file(path)
    is_named_so = name == "checkpoint" or name.endswith(".index") or ".data-" in name
    if is_named_so or checkpoint_exists(path) or not os.path.exists(path):
        return models.describe_checkpoint(find_checkpoint(path))
    if (compression := stored_compression(path)) is not None:
        return streams.describe_records(path, compression)
    if cause := mistaken_download(path):
        raise ValueError(f"Unable to read {path}: {cause}")
    return (
        models.describe_checkpoint(path) if ".ckpt" in name and ".pb" not in name else models.describe_graph_file(path)
    )


def _main_content(folder: str) -> str:
    paths = sorted(os.path.join(folder, name) for name in os.listdir(folder))
    if saved := [path for path in paths if os.path.basename(path) in _SAVED_MODEL_FILES]:
        return saved[0]
    if checkpoints_in(folder):
        return find_checkpoint(folder)
    others = [path for path in paths if "tfevents" in os.path.basename(path) or path.endswith((".pb", ".pbtxt"))]
    return _only(folder, list(filter(os.path.isfile, others)), "checkpoint, SavedModel, graph or event file")

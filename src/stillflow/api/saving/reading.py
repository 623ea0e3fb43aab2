"""Reading a checkpoint with no graph."""

import os
from typing import Any

from stillflow.api.platform.text import as_text
from stillflow.api.saving.repairs import meant_prefix, what_is_there
from stillflow.api.saving.state import latest_checkpoint
from stillflow.formats import checkpoints, messages
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.dtypes import DType


class CheckpointReader:
    def __init__(self, filepattern: AnyPath) -> None:
        self._reader = checkpoints.CheckpointReader(meant_prefix(filepattern))

    def has_tensor(self, tensor_str: str | bytes) -> bool:
        return as_text(tensor_str) in self._reader

    def get_tensor(self, tensor_str: str | bytes) -> Any:
        value = self._reader.read(as_text(tensor_str))
        return value if value.ndim else value[()]

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        return {name: list(self._reader.shape(name)) for name in self._reader.names()}

    def get_variable_to_dtype_map(self) -> dict[str, DType]:
        return {name: self._reader.dtype(name) for name in self._reader.names()}

    def debug_string(self) -> bytes:
        return "".join(
            f"{name} ({messages.DataType.Name(int(dtype))}) [{','.join(map(str, self._reader.shape(name)))}]\n"
            for name, dtype in self.get_variable_to_dtype_map().items()
        ).encode(errors="surrogateescape")


def prefix_of(ckpt_dir_or_file: AnyPath) -> str:
    """The checkpoint itself, or the folder's latest."""
    path = local_path(ckpt_dir_or_file)
    is_folder = os.path.isdir(path) and not checkpoints.checkpoint_exists(path)
    prefix = latest_checkpoint(path) if is_folder else meant_prefix(path)
    if prefix is None:
        raise ValueError(
            f"Couldn't find 'checkpoint' file or checkpoints in given directory {path}.{what_is_there(path)}"
        )
    return prefix


def load_checkpoint(ckpt_dir_or_file: AnyPath) -> CheckpointReader:
    return CheckpointReader(prefix_of(ckpt_dir_or_file))


def list_variables(ckpt_dir_or_file: AnyPath) -> list[tuple[str, list[int]]]:
    return list(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())


def load_variable(ckpt_dir_or_file: AnyPath, name: str) -> Any:
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))


# `tf.contrib.framework` has the same functions under other parameter names.


def contrib_load_checkpoint(filepattern: AnyPath) -> CheckpointReader:
    return load_checkpoint(filepattern)


def contrib_list_variables(checkpoint_dir: AnyPath) -> list[tuple[str, list[int]]]:
    return list_variables(checkpoint_dir)


def contrib_load_variable(checkpoint_dir: AnyPath, name: str) -> Any:
    return load_variable(checkpoint_dir, name)

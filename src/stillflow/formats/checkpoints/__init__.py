"""Checkpoints of both versions, and the state file that lists them."""

from stillflow.formats.checkpoints.files import checkpoint_exists, remove_checkpoint
from stillflow.formats.checkpoints.reader import CheckpointReader
from stillflow.formats.checkpoints.single_file import write_single_file
from stillflow.formats.checkpoints.state import read_state, write_state
from stillflow.formats.checkpoints.writer import merge_checkpoints, write_checkpoint

__all__ = [
    "CheckpointReader",
    "checkpoint_exists",
    "merge_checkpoints",
    "read_state",
    "remove_checkpoint",
    "write_checkpoint",
    "write_single_file",
    "write_state",
]

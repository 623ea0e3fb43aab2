"""The text file, usually named `checkpoint`, that lists a folder's checkpoints."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from google.protobuf import text_format

from stillflow.formats import messages
from stillflow.formats.atomic import PathLike, write_atomically
from stillflow.formats.downloads import mistaken_download
from stillflow.graph.errors import DataLossError, file_errors


def write_state(path: PathLike, state: Any) -> None:
    text = text_format.MessageToString(messages.adopt(messages.CheckpointState, state), as_utf8=False)
    write_atomically(path, text.encode())


def read_state(path: PathLike) -> Any:
    """The `CheckpointState` with its paths as they are written, or None when there is no such file."""
    with file_errors(path):
        try:
            return text_format.Merge(Path(path).read_text("utf-8-sig"), messages.CheckpointState())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (text_format.ParseError, UnicodeError) as error:
            raise DataLossError.of(
                f"{path} is not a checkpoint state file: {mistaken_download(path) or error}"
            ) from None

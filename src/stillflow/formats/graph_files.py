"""Reading a graph, a meta graph or a SavedModel from a binary or a text file."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import Any

from google.protobuf import text_format
from google.protobuf.message import DecodeError

from stillflow.formats.downloads import mistaken_download
from stillflow.graph.errors import file_errors

LARGEST_MESSAGE = 2**31 - 1
_TEXT = re.compile(rb"(\xef\xbb\xbf)?(\s|#[^\n]*\n)*+[a-z_]+\s*[:{<]")


def read_message(path: str, message_class: Any) -> Any:
    """Raises OSError, with the cause, if the file holds no such message."""
    kind = message_class.DESCRIPTOR.name
    with file_errors(path), open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > LARGEST_MESSAGE:
            raise ValueError(f"Cannot parse file {path!r}: a {kind} cannot be larger than 2GB.")
        data = file.read()
    # A binary message can begin like text only with a field that these messages lack.
    if _TEXT.match(data):
        try:
            return text_format.Merge(data.decode("utf-8-sig"), message_class())
        except (text_format.ParseError, ValueError, RecursionError) as error:
            cause = f"it is cut off, or is not a {kind}: {ascii(str(error)[:200])}"
    else:
        cause = f"it is cut off or damaged, or is not a {kind}. If it was downloaded, fetch it again"
        with suppress(DecodeError):
            if data:
                return message_class.FromString(data)
    raise OSError(f"Cannot parse file {path!r}: {mistaken_download(path) or cause}.")

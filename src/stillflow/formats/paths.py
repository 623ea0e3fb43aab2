"""From the paths that programs pass to the ones that the system takes."""

import os
import re

from stillflow.graph.errors import NotInStillflowError

AnyPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9.]+)://")  # One letter would be a Windows drive.


def local_path(path: AnyPath) -> str:
    """The path as text, without `file://`. Any other file system is refused."""
    text = os.fsdecode(path)
    scheme = _SCHEME.match(text)
    if scheme and scheme[1] != "file":
        raise NotInStillflowError(f"{scheme[0]} paths such as {text!r}, only local files")
    return text.removeprefix("file://")

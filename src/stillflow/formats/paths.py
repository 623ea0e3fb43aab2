"""From the paths that programs pass to the ones that the system takes."""

import glob
import os
import re

from stillflow.graph.errors import NotInStillflowError, file_errors

AnyPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9.]+)://")  # One letter would be a Windows drive.


def local_path(path: AnyPath) -> str:
    """The path as text, without `file://`. Any other file system is refused."""
    text = os.fsdecode(path)
    scheme = _SCHEME.match(text)
    if scheme and scheme[1] != "file":
        raise NotInStillflowError(f"{scheme[0]} paths such as {text!r}, only local files")
    return text.removeprefix("file://")


def matching_paths(pattern: str) -> list[str]:
    if not pattern:
        return []
    if os.sep == "/":  # Elsewhere a backslash parts folders.
        pattern = re.sub(r"\\(.)|\[\^", lambda found: glob.escape(found[1]) if found[1] else "[!", pattern)
    folder = os.path.dirname(re.split(r"[*?\[]", pattern)[0])
    if not folder:
        folder, pattern = os.curdir, os.path.join(os.curdir, pattern)
    with file_errors(folder):
        os.scandir(folder).close()  # A folder that cannot be listed is an error, not an empty result.
    return sorted(glob.glob(pattern, include_hidden=True))

"""Recognises what people get in place of the file that they meant to download."""

from __future__ import annotations

import re
from contextlib import suppress

from stillflow.formats.atomic import PathLike

_SIGNS = {
    rb"version https://git-lfs": "it is a Git LFS pointer, not the data. Run `git lfs pull` in its repository",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|head|\?xml|!--)": (
        "it is an HTML page, as a site sends in place of a download. Fetch the file again from its raw link"
    ),
    rb"PK\x03\x04": "it is a ZIP archive. Unpack it first",
    rb"\x89HDF\r\n": "it is an HDF5 file, such as Keras writes. Load it with Keras or h5py",
    rb"(?s).{257}ustar": "it is a tar archive. Unpack it first",
    rb"\Z": "it is empty. Download or copy it again",
}


def mistaken_download(path: PathLike) -> str | None:
    """The cause and the cure, if the file is plainly something else. Ask only once reading it has failed."""
    with suppress(OSError), open(path, "rb") as file:
        return mistaken_contents(file.read(512))
    return None


def mistaken_contents(start: bytes) -> str | None:
    return next((advice for sign, advice in _SIGNS.items() if re.match(sign, start)), None)

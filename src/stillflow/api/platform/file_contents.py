"""The helpers of `file_io` that take a file whole."""

import os
import uuid
import zlib
from contextlib import suppress
from typing import Any

from stillflow.api.platform import file_system
from stillflow.api.platform.file_object import FileIO
from stillflow.formats.paths import AnyPath, local_path

_BLOCK_BYTES = 1 << 24


def read_file_to_string(filename: AnyPath, binary_mode: bool = False) -> Any:
    with FileIO(filename, "rb" if binary_mode else "r") as file:
        return file.read()


def write_string_to_file(filename: AnyPath, file_content: str | bytes) -> None:
    with FileIO(filename, "w") as file:
        file.write(file_content)


def atomic_write_string_to_file(filename: AnyPath, contents: str | bytes, overwrite: bool = True) -> None:
    """Writes so that a reader sees the old file or the new one, never a part."""
    draft = f"{local_path(filename)}.tmp{uuid.uuid4().hex}"
    try:
        write_string_to_file(draft, contents)
        file_system.rename(draft, filename, overwrite)
    finally:
        with suppress(OSError):
            os.remove(draft)


def filecmp(filename_a: AnyPath, filename_b: AnyPath) -> bool:
    # The standard `filecmp` remembers its answers by size and time, and so can miss a quick rewrite.
    with FileIO(filename_a, "rb") as first, FileIO(filename_b, "rb") as second:
        while (block := first.read(_BLOCK_BYTES)) == second.read(_BLOCK_BYTES):
            if not block:
                return True
    return False


def file_crc32(filename: AnyPath, block_size: int = _BLOCK_BYTES) -> str:
    checksum = 0
    with FileIO(filename, "rb") as file:
        while block := file.read(block_size):
            checksum = zlib.crc32(block, checksum)
    return hex(checksum)

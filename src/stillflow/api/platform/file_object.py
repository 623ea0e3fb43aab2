"""`tf.gfile.GFile`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, Self

from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.errors import OutOfRangeError, PermissionDeniedError, file_errors, invalid


class FileIO:
    """A file as TensorFlow opens one.

    Nothing touches the disk before the first read or write, and use after `close` opens the file again. Reading and
    writing keep separate positions. Sizes and offsets count bytes in every mode, and text is UTF-8.
    """

    _reader: BinaryIO | None = None
    _writer: BinaryIO | None = None

    def __init__(self, name: AnyPath, mode: str) -> None:
        self._access = mode.replace("b", "")
        if self._access not in ("r", "w", "a", "r+", "w+", "a+"):
            raise invalid(f"mode is not 'r' or 'w' or 'a' or 'r+' or 'w+' or 'a+', with or without 'b': {mode!r}")
        self.name = name
        self.mode = mode
        self._path = local_path(name)

    @contextmanager
    def _reading(self) -> Iterator[BinaryIO]:
        if self._access in ("w", "a"):
            raise PermissionDeniedError.of(f"File isn't open for reading: {self._path}")
        with file_errors(self._path):
            if self._reader is None:
                self._reader = open(self._path, "rb")  # noqa: SIM115
            yield self._reader

    @contextmanager
    def _writing(self) -> Iterator[BinaryIO]:
        if self._access == "r":
            raise PermissionDeniedError.of(f"File isn't open for writing: {self._path}")
        with file_errors(self._path):
            if self._writer is None:
                self._writer = open(self._path, "ab" if "a" in self._access else "wb")  # noqa: SIM115
            yield self._writer

    def _in_mode(self, data: bytes) -> Any:
        # Python 2 programs read images in text mode, and feed them.
        return data if "b" in self.mode else data.decode(errors="surrogateescape")

    def read(self, n: int | None = -1) -> Any:
        with self._reading() as file:
            return self._in_mode(file.read(-1 if n is None else n))

    def readline(self) -> Any:
        """The next line, without carriage returns even in binary mode."""
        with self._reading() as file:
            return self._in_mode(file.readline().replace(b"\r", b""))

    def readlines(self) -> list[Any]:
        with self._reading() as file:
            return [self._in_mode(line.replace(b"\r", b"")) for line in file]

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    next = __next__

    def write(self, file_content: str | bytes) -> None:
        # Checked before opening the file, which empties it.
        data = (
            file_content.encode(errors="surrogateescape") if isinstance(file_content, str) else memoryview(file_content)
        )
        with self._writing() as file:
            file.write(data)

    def size(self) -> int:
        with file_errors(self._path):
            return os.path.getsize(self._path)

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int | None = None, whence: int = os.SEEK_SET, position: int | None = None) -> None:
        """Moves the reading position. `position` is the old name of `offset`."""
        if offset is None:
            offset, position = position, None
        if offset is None or position is not None:
            raise TypeError("seek() takes exactly one of offset and position")
        with self._reading() as file:
            size = os.fstat(file.fileno()).st_size
            origins = {os.SEEK_SET: 0, os.SEEK_CUR: file.tell(), os.SEEK_END: size}
            if whence not in origins:
                raise invalid(f"Invalid whence argument: {whence}. It must be 0, 1 or 2.")
            target = origins[whence] + offset
            if target < 0:
                raise invalid(f"Seeking to a negative position: {target}")
            if target > size:
                raise OutOfRangeError.of(f"reached end of file: {self._path} has {size} bytes, not {target}")
            file.seek(target)

    def tell(self) -> int:
        with self._writing() if self._access in ("w", "a") else self._reading() as file:
            return file.tell()

    def flush(self) -> None:
        if self._writer is not None:
            with self._writing() as file:
                file.flush()

    def close(self) -> None:
        files = self._reader, self._writer
        self._reader = self._writer = None
        for file in filter(None, files):
            with file_errors(self._path):
                file.close()

    def __del__(self) -> None:
        self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class GFile(FileIO):
    def __init__(self, name: AnyPath, mode: str = "r") -> None:
        super().__init__(name, mode)

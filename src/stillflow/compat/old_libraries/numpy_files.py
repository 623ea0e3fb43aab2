"""`np.load` unpickled by default until NumPy 1.16.3, and `np.save` took ragged lists."""

import contextlib
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from stillflow.compat.old_code import settings
from stillflow.compat.old_libraries import numpy_arrays, pickles
from stillflow.formats.plain_pickles import read_plain

_load, _save, _savez, _savez_compressed = np.load, np.save, np.savez, np.savez_compressed


def load(
    file: Any,
    mmap_mode: Any = None,
    allow_pickle: bool | None = None,
    fix_imports: bool = True,
    encoding: Any = pickles.PYTHON2_TEXT,
    **options: Any,
) -> Any:
    """A program that says `allow_pickle` itself gets what it asks for, as it does today."""
    if allow_pickle is not None or settings.get().allow_unsafe_loads:
        return _load(file, mmap_mode, allow_pickle in (None, True), fix_imports, encoding, **options)
    is_path = isinstance(file, str | bytes | os.PathLike)
    start = 0 if is_path else file.tell()
    try:
        loaded = _load(file, mmap_mode, False, fix_imports, encoding, **options)
    except ValueError as error:
        if "pickle" not in str(error):
            raise
    else:
        if type(loaded) is NpzFile:
            loaded.__class__ = _PlainArchive
        return loaded
    with open(file, "rb") if is_path else contextlib.nullcontext(file) as stream:
        stream.seek(start)
        return read_plain(stream, str(getattr(stream, "name", "The file")), encoding)


class _PlainArchive(NpzFile):
    def __getitem__(self, key: str) -> Any:
        try:
            return super().__getitem__(key)
        except ValueError as error:
            if "pickle" not in str(error):
                raise
        archive: Any = self
        with archive.zip.open(key if key in archive.zip.namelist() else f"{key}.npy") as stream:
            return read_plain(stream, f"{key!r} in {archive.zip.filename}", archive.pickle_kwargs["encoding"])


def save(file: Any, arr: Any, allow_pickle: bool = True, fix_imports: bool = True) -> None:
    """`fix_imports` only chose module names inside the pickle, and NumPy reads either."""
    _save(file, numpy_arrays.asanyarray(arr), allow_pickle)


def _save_archive(write: Callable[..., None], file: Any, arrays: tuple[Any, ...], named: dict[str, Any]) -> None:
    convert = numpy_arrays.asanyarray
    write(file, *map(convert, arrays), **{name: convert(value) for name, value in named.items()})


def savez(file: Any, *args: Any, **kwds: Any) -> None:
    _save_archive(_savez, file, args, kwds)


def savez_compressed(file: Any, *args: Any, **kwds: Any) -> None:
    _save_archive(_savez_compressed, file, args, kwds)

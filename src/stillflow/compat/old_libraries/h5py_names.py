"""What h5py 3 removed or changed."""

import os
from typing import Any

import h5py
import numpy as np

from stillflow.compat.old_code import settings
from stillflow.compat.old_libraries import stand_ins

value = property(lambda dataset: dataset[()])
fid = property(lambda file: file.id)


def _open(name: Any, mode: str | None = None, *arguments: Any, **options: Any) -> Any:
    """With no mode, a file could be written, and was made if it was missing."""
    if mode is None and hasattr(name, "writable") and name.writable():
        mode = "r+" if name.seek(0, os.SEEK_END) else "w"
    if mode is not None or not isinstance(name, str | bytes | os.PathLike):
        return h5py.File(name, mode or "r", *arguments, **options)
    try:
        return h5py.File(name, "a", *arguments, **options)
    except OSError:  # It is read-only, or someone else is reading it.
        return h5py.File(name, "r", *arguments, **options)


File = stand_ins.made_by(_open, h5py.File)


class _Attributes(h5py.AttributeManager):
    """Bytes come back as bytes, and a list of them is stored with a fixed width, as Keras's files have it."""

    def __getitem__(self, name: str) -> Any:
        stored = super().__getitem__(name)
        if settings.get().python == 2 or isinstance(stored, h5py.Empty):  # Python 2's bytes are our `str`.
            return stored
        text = h5py.check_string_dtype(self.get_id(name).dtype)
        if text is None or text.length is not None or text.encoding != "ascii":
            return stored
        return np.frompyfunc(_encoded, 1, 1)(np.asarray(stored, object))

    def create(self, name: str, data: Any, shape: Any = None, dtype: Any = None) -> None:
        if dtype is None and isinstance(data, list | tuple) and (array := np.asarray(data)).dtype.kind == "S":
            data = array
        super().create(name, data, shape, dtype)


attrs = property(lambda owner: _Attributes(owner["/"] if isinstance(owner, h5py.File) else owner))


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def decode(text: str, encoding: str = "utf-8", errors: str = "strict") -> str:
    """Programs decode the attributes that were bytes in their day, and that later libraries write as text."""
    return _encoded(text).decode(encoding, errors)

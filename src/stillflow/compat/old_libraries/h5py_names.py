"""What h5py 3 removed or changed."""

from typing import Any

import h5py
import numpy as np

from stillflow.compat.old_code import settings

value = property(lambda dataset: dataset[()])
fid = property(lambda file: file.id)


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

"""Reads pickles that hold only plain data, without letting them run code."""

import codecs
import importlib
import pickle
from typing import IO, Any

_PLAIN = {
    "builtins": "bool bytearray bytes complex dict float frozenset int list object range set slice str tuple",
    "collections": "Counter OrderedDict defaultdict deque",
    "datetime": "date datetime time timedelta",
    "numpy": "dtype matrix ndarray",
    "numpy._core.multiarray": "_reconstruct scalar",
    "numpy._core.numeric": "_frombuffer",
}
_OLD_NAMES = {"__builtin__": "builtins", "long": "int", "unicode": "str", "xrange": "range"}


class UnsafeLoadError(ValueError):
    def __init__(self, what: str, culprit: str) -> None:
        super().__init__(
            f"{what} holds more than plain data ({culprit}), so loading it could run code. "
            "If you trust it, use `stillflow run --allow-unsafe-loads`."
        )


class PlainUnpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], what: str, encoding: str) -> None:
        super().__init__(file, encoding=encoding)
        self._what = what

    def find_class(self, module: str, name: str) -> Any:
        if (found := plain_maker(module, name)) is None:
            raise UnsafeLoadError(self._what, f"{module}.{name}")
        return found


def plain_maker(module: str, name: str) -> Any:
    """What a file may call under this name to build plain data. None if there is nothing."""
    home = _OLD_NAMES.get(module, module).replace("numpy.core", "numpy._core")
    member = _OLD_NAMES.get(name, name)
    if (home, member) == ("_codecs", "encode"):
        return _latin1_bytes
    if (home, member) == ("numpy", "ndarray"):
        return _ARRAY_CLASS
    if (home, member) == ("numpy._core.multiarray", "_reconstruct"):
        return _empty_array
    return getattr(importlib.import_module(home), member) if member in _PLAIN.get(home, "").split() else None


# A pickle that could call `ndarray` could make object pointers out of its own bytes.
_ARRAY_CLASS = object()


def _empty_array(kind: Any, shape: Any, dtype: Any) -> Any:
    import numpy as np

    empty = np.empty(0, np.int8)
    return empty.reshape(0, 0).view(np.matrix) if kind is np.matrix else empty


def _latin1_bytes(text: str, encoding: str) -> bytes:
    """How Python 3 writes bytes in the protocols that Python 2 can read."""
    if encoding != "latin1":
        raise pickle.UnpicklingError(f"Unexpected encoding {encoding!r}")
    return codecs.encode(text, "latin1")


def read_plain(stream: IO[bytes], what: str, encoding: str) -> Any:
    """A pickle, or a `.npy` file of objects."""
    from numpy.lib import format as npy

    start = stream.tell()
    is_npy = stream.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX
    stream.seek(start)
    if is_npy:
        length_size = 2 if npy.read_magic(stream) == (1, 0) else 4
        stream.read(int.from_bytes(stream.read(length_size), "little"))  # The pickle repeats the header's facts.
    try:
        return PlainUnpickler(stream, what, encoding).load()
    except (pickle.UnpicklingError, EOFError) as error:
        raise OSError(f"{what} is cut short, or is neither an array nor a pickle: {error}") from None

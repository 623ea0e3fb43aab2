"""Reads Python 2's pickles."""

import pickle
from typing import IO, Any

# Python 2's strings also carry array data, which NumPy takes as Latin-1. Nothing else in a pickle depends on this.
PYTHON2_TEXT = "latin1"

_load, _loads = pickle.load, pickle.loads


def load(file: IO[bytes], *, encoding: str = PYTHON2_TEXT, **options: Any) -> Any:
    return _load(file, encoding=encoding, **options)


def loads(data: bytes, /, *, encoding: str = PYTHON2_TEXT, **options: Any) -> Any:
    return _loads(data, encoding=encoding, **options)

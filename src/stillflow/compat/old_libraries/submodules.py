"""Parts of the standard library that programs use without importing them, since TensorFlow had."""

import importlib
from types import ModuleType

_PACKAGES = {"mock": "unittest", "request": "urllib", "error": "urllib", "parse": "urllib"}


def __getattr__(name: str) -> ModuleType:
    if name not in _PACKAGES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{_PACKAGES[name]}.{name}")

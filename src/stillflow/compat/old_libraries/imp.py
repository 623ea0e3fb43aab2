"""The `imp` module, which Python 3.12 removed."""

import _imp
import importlib.util
import os
import sys
from importlib import machinery
from importlib import reload as reload
from types import ModuleType
from typing import IO, Any

from stillflow.compat.old_code import dynamic, loader

PY_SOURCE, PY_COMPILED, C_EXTENSION, PKG_DIRECTORY, C_BUILTIN, PY_FROZEN = 1, 2, 3, 5, 6, 7

load_source = dynamic.load_source
acquire_lock, release_lock, lock_held = _imp.acquire_lock, _imp.release_lock, _imp.lock_held
is_builtin, is_frozen = _imp.is_builtin, _imp.is_frozen
_Description = tuple[str, str, int]


def new_module(name: str) -> ModuleType:
    return ModuleType(name)


def get_suffixes() -> list[_Description]:
    extensions = [(suffix, "rb", C_EXTENSION) for suffix in machinery.EXTENSION_SUFFIXES]
    return [*extensions, (".py", "r", PY_SOURCE), (".pyc", "rb", PY_COMPILED)]


def find_module(name: str, path: list[str] | None = None) -> tuple[IO[Any] | None, str | None, _Description]:
    if path is None and is_builtin(name):
        return None, None, ("", "", C_BUILTIN)
    spec = machinery.PathFinder.find_spec(name, path)
    if spec is None or spec.origin is None:
        raise ImportError(f"No module named {name!r}", name=name)
    if spec.submodule_search_locations is not None:
        return None, os.path.dirname(spec.origin), ("", "", PKG_DIRECTORY)
    description = next(entry for entry in get_suffixes() if spec.origin.endswith(entry[0]))
    return open(spec.origin, description[1]), spec.origin, description


def load_module(name: str, file: IO[Any] | None, filename: str, details: _Description) -> ModuleType:
    kind = details[2]
    if kind == PY_SOURCE:
        return load_source(name, filename, file)
    if kind in (C_BUILTIN, PY_FROZEN):
        return importlib.import_module(name)
    return load_dynamic(name, os.path.join(filename, "__init__.py") if kind == PKG_DIRECTORY else filename)


def load_dynamic(name: str, path: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or loader.claim(spec).loader is None or spec.loader is None:
        raise ImportError(f"Cannot load {path!r}", name=name)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return sys.modules[name]

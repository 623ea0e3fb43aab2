"""Serves library modules under the names that they had when old programs were written.

A module that the installed library still has is left to it, so only imports that would fail are changed.
"""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

# Each old module, and the public module that has its contents today.
MOVED = {
    "scipy.sparse.coo": "scipy.sparse",  # Pickled matrices name these four.
    "scipy.sparse.csc": "scipy.sparse",
    "scipy.sparse.csr": "scipy.sparse",
    "scipy.sparse.lil": "scipy.sparse",
    "scipy.sparse.linalg.dsolve": "scipy.sparse.linalg",
    "scipy.sparse.linalg.dsolve.linsolve": "scipy.sparse.linalg",
    "scipy.sparse.linalg.eigen": "scipy.sparse.linalg",
    "scipy.sparse.linalg.eigen.arpack": "scipy.sparse.linalg",
    "scipy.sparse.linalg.eigen.arpack.arpack": "scipy.sparse.linalg",
    "scipy.sparse.linalg.isolve": "scipy.sparse.linalg",
    "scipy.sparse.linalg.isolve.iterative": "scipy.sparse.linalg",
}

# Some of these survive as plain modules, and Python looks for submodules only in packages.
_FORMER_PACKAGES = MOVED.keys() & {name.rpartition(".")[0] for name in MOVED}


class MovedModuleFinder:
    """Both finder and loader."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in MOVED:
            return None
        loader: Any = self
        spec = PathFinder.find_spec(name, path) or ModuleSpec(name, loader, origin="stillflow")
        if name in _FORMER_PACKAGES and spec.submodule_search_locations is None:
            spec.submodule_search_locations = []
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """Asks for a plain module."""

    def exec_module(self, module: ModuleType) -> None:
        home = importlib.import_module(MOVED[module.__name__])
        vars(module).update({name: getattr(home, name) for name in home.__all__})


_FINDER = MovedModuleFinder()


def install() -> None:
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    for name in _FORMER_PACKAGES & sys.modules.keys():
        vars(sys.modules[name]).setdefault("__path__", [])

"""Serves library modules under the names that they had when old programs were written.

A module that the installed library still has is left to it, so only imports that would fail are changed.
"""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_RESTORED = "stillflow.compat.old_libraries"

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
    "scipy.misc.pilutil": f"{_RESTORED}.scipy_misc",
    "scipy.ndimage.filters": "scipy.ndimage",
    "scipy.ndimage.interpolation": "scipy.ndimage",
    "scipy.ndimage.measurements": "scipy.ndimage",
    "scipy.ndimage.morphology": "scipy.ndimage",
    "scipy.stats.stats": "scipy.stats",
    "numpy.lib.arraypad": "numpy",
    "numpy.lib.function_base": "numpy",
    "sklearn.cross_validation": f"{_RESTORED}.sklearn_cross_validation",
    "sklearn.datasets.samples_generator": "sklearn.datasets",
    "sklearn.externals.joblib": "joblib",
    "sklearn.externals.six": "six",
    "sklearn.grid_search": "sklearn.model_selection",
    "sklearn.learning_curve": "sklearn.model_selection",
    "sklearn.linear_model.logistic": "sklearn.linear_model",
    "sklearn.manifold.t_sne": "sklearn.manifold",
    "sklearn.metrics.classification": "sklearn.metrics",
    "sklearn.preprocessing.data": "sklearn.preprocessing",
    "sklearn.preprocessing.label": "sklearn.preprocessing",
    "sklearn.utils.linear_assignment_": f"{_RESTORED}.sklearn_names",
}
# Maintained libraries try these too, to learn which Python and setuptools they are on, so only old code finds them.
REMOVED_FROM_PYTHON = {"imp": f"{_RESTORED}.imp", "pkg_resources": f"{_RESTORED}.pkg_resources"}

# Some of these survive as plain modules, and Python looks for submodules only in packages.
_FORMER_PACKAGES = MOVED.keys() & {name.rpartition(".")[0] for name in MOVED}


class MovedModuleFinder:
    """Both finder and loader."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        loader: Any = self
        if name == "scipy.misc":  # What is left of it only warns that it is empty.
            return ModuleSpec(name, loader, origin="stillflow", is_package=True)
        if name not in MOVED and not (name in REMOVED_FROM_PYTHON and _asked_by_old_code()):
            return None
        spec = PathFinder.find_spec(name, path) or ModuleSpec(name, loader, origin="stillflow")
        if name in _FORMER_PACKAGES and spec.submodule_search_locations is None:
            spec.submodule_search_locations = []
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """Asks for a plain module."""

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ != "scipy.misc":  # Old code gets its contents from `old_libraries/table.py`.
            home = importlib.import_module((MOVED | REMOVED_FROM_PYTHON)[module.__name__])
            vars(module).update({name: value for name, value in vars(home).items() if not name.startswith("_")})


def _asked_by_old_code() -> bool:
    from stillflow.compat.old_code import compiler

    frame = sys._getframe(2)
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith(("importlib", "_frozen", "stillflow.")):
        frame = frame.f_back
    return frame.f_code.co_filename in compiler.compiled


_FINDER = MovedModuleFinder()


def install() -> None:
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    for name in _FORMER_PACKAGES & sys.modules.keys():
        vars(sys.modules[name]).setdefault("__path__", [])

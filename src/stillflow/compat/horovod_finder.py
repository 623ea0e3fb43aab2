"""The import hook that serves `horovod.tensorflow`. An installed Horovod would need TensorFlow's own libraries."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_CONTENTS = {
    "horovod": None,
    "horovod.tensorflow": "stillflow.compat.horovod",
    "horovod.tensorflow.compression": "stillflow.api.horovod.collectives",
}


class HorovodFinder:
    """Both finder and loader."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        loader: Any = self
        if name in _CONTENTS:
            return ModuleSpec(name, loader, origin="stillflow", is_package=True)
        if name.startswith("horovod."):
            raise ModuleNotFoundError(f"No module named {name!r}: of Horovod, stillflow has only horovod.tensorflow")
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Asks for a plain module."""

    def exec_module(self, module: ModuleType) -> None:
        if home := _CONTENTS[module.__name__]:
            contents = vars(importlib.import_module(home))
            vars(module).update({name: value for name, value in contents.items() if not name.startswith("_")})


_FINDER = HorovodFinder()


def install() -> None:
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)

"""Makes `python script.py`, when a program starts it, run the script as old code.

Python compiles its script without the import system. But first it asks the path hooks whether the script is
something to import `__main__` from, as a zip file is. We say yes, and supply a `__main__` that runs the script.
"""

import os
import sys
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from stillflow.compat.old_code import loader, ownership


def claim() -> None:
    script = sys.argv[0]
    if script.endswith(".py") and os.path.isfile(script) and ownership.python_of(script):
        sys.path_hooks.insert(0, _ScriptImporter)


class _ScriptImporter:
    """Path hook, finder and loader."""

    def __init__(self, path: str) -> None:
        if os.path.abspath(path) != os.path.abspath(sys.argv[0]):
            raise ImportError(path)
        sys.path_hooks.remove(_ScriptImporter)

    def find_spec(self, name: str, target: ModuleType | None = None) -> ModuleSpec | None:
        importer: Any = self
        return ModuleSpec(name, importer) if name == "__main__" else None

    def get_code(self, name: str) -> CodeType:
        return compile(f"__import__({__name__!r}, fromlist=['run']).run()", "<stillflow>", "exec")


def run() -> None:
    script = sys.path.pop(0)
    sys.path_importer_cache.pop(script, None)
    if not sys.flags.safe_path:
        sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
    main = sys.modules["__main__"]
    main.__spec__ = main.__package__ = None
    loader.run_script(script, main)

"""Python 2's `import`: a module's siblings come first, and the standard library has its old names."""

import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

from stillflow.compat.python2.runtime import standard_modules

# The translator sets this in each module that does without `from __future__ import absolute_import`.
IMPLICIT_IMPORTS = "__implicit_imports__"


def importer(plain_import: Callable[..., ModuleType]) -> Callable[..., ModuleType]:
    """Python 2's `__import__`, on top of another."""

    def old_import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        # Extension modules that Python 2 code calls also import through here, with an empty list.
        if level > 0 or (fromlist == [] and globals is locals and globals):
            return plain_import(name, globals, locals, fromlist, level)
        top = name.partition(".")[0]
        if globals and (level < 0 or IMPLICIT_IMPORTS in globals) and _has_sibling(globals, top):
            return plain_import(name, globals, locals, fromlist, 1)
        old = standard_modules.find(name if fromlist else top, plain_import)
        if old is None or "." in name or top not in standard_modules.RENAMED:
            module = plain_import(name, globals, locals, fromlist, 0)
        return module if old is None else old

    return old_import


def _has_sibling(namespace: dict[str, Any], name: str) -> bool:
    package = namespace.get("__package__")
    if not package:
        return False
    if f"{package}.{name}" in sys.modules:
        return True
    spec = PathFinder.find_spec(f"{package}.{name}", getattr(sys.modules.get(package), "__path__", []))
    return spec is not None and spec.origin is not None  # A folder with no `__init__.py` was not a package.

"""`lazy_loader.LazyLoader`, with which libraries put off importing their own parts."""

import importlib
from types import ModuleType
from typing import Any


class LazyLoader(ModuleType):
    """Stands in a parent's globals for a module, until something is asked of it."""

    def __init__(self, local_name: str, parent_module_globals: dict[str, Any], name: str) -> None:
        super().__init__(name)
        self._local_name, self._parent_module_globals = local_name, parent_module_globals

    def _load(self) -> ModuleType:
        module = self._parent_module_globals[self._local_name] = importlib.import_module(self.__name__)
        return module

    def __getattr__(self, name: str) -> Any:
        return getattr(self._load(), name)

    def __dir__(self) -> list[str]:
        return dir(self._load())

"""Gives a module the names of a namespace, each loaded on first use."""

import importlib
import pkgutil
from types import ModuleType
from typing import Any

from stillflow.compat import old_signatures, out_of_scope
from stillflow.compat.tree import Namespace, Target


def not_provided(path: str) -> str:
    why = out_of_scope.reason(path) or "If TensorFlow 0.x or 1.x has it, the gap is stillflow's."
    return f"stillflow does not provide {path}. {why}"


class LazyNames:
    """A module's `__getattr__` and `__dir__`. The module keeps its plain type, which picklers insist on."""

    def __init__(self, module: ModuleType, namespace: Namespace) -> None:
        self._module = module
        self._namespace = namespace

    def get(self, name: str) -> Any:
        if name == "__all__":
            return [listed for listed in self.names() if not listed.startswith("_")]
        member = self._namespace.members.get(name)
        if member is None:
            value = self._from_fallbacks(name)
        elif isinstance(member, Namespace):
            value = importlib.import_module(member.path)
        else:
            value = _load(member)
            if old_signatures.applies() and member in old_signatures.by_target():
                return old_signatures.adapted(value, *old_signatures.by_target()[member])
            if not member.cached:
                return value
        setattr(self._module, name, value)
        return value

    def names(self) -> list[str]:
        names = {*vars(self._module), *self._namespace.members}
        for source in self._namespace.fallbacks:
            names.update(name for name in dir(pkgutil.resolve_name(source)) if not name.startswith("_"))
        return sorted(names)

    def _from_fallbacks(self, name: str) -> Any:
        if not name.startswith("__"):  # Tools probe every module for `__file__` and the like.
            for source in map(pkgutil.resolve_name, self._namespace.fallbacks):
                if hasattr(source, name):
                    return getattr(source, name)
        path = self._namespace.path
        raise AttributeError(f"module {path!r} has no attribute {name!r}: {not_provided(f'{path}.{name}')}")


def _load(target: Target) -> Any:
    try:
        return getattr(importlib.import_module(target.module), target.name)
    except AttributeError as error:  # `hasattr` and `from ... import` would take this for a name that we lack.
        raise ImportError(f"{target} failed to load: {error}") from error

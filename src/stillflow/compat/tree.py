"""Merges the tables into one tree of namespaces, without importing what they point to."""

import functools
import importlib
import pkgutil
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stillflow.compat import tables
from stillflow.compat.rows import Alias, Fallback, Row, Variant


class Target(NamedTuple):
    """Where a public name is defined."""

    module: str
    name: str
    cached: bool

    def __str__(self) -> str:
        return f"{self.module}.{self.name}"


class Namespace:
    """The contents of one `tensorflow` module. An alias is a member whose `path` lies elsewhere."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.members: dict[str, Target | Namespace] = {}
        self.fallbacks: list[str] = []
        self.stand_in: str | None = None

    def __str__(self) -> str:
        return f"the module {self.path}"


class Tree:
    def __init__(self, rows: Sequence[Row | Alias | Fallback | Variant]) -> None:
        self.root = Namespace("tensorflow")
        self.namespaces = [self.root]
        self.conflicts: list[str] = []
        self._aliases = {
            path: row.namespace for row in rows if isinstance(row, Alias) for path in _full_paths(row.into)
        }
        for row in rows:
            if not isinstance(row, Variant):
                for path in _full_paths(row.into):
                    self._add(row, path)
        for variant in (row for row in rows if isinstance(row, Variant)):
            for path in _full_paths(variant.into):
                _inherit(self._make(path), self._make(_full_path(variant.namespace)))

    def find(self, path: str) -> Namespace | None:
        """The namespace that `import <path>` gives."""
        namespace = self.root
        for part in path.split(".")[1:]:
            member = namespace.members.get(part)
            if not isinstance(member, Namespace):
                return None
            namespace = member
        return namespace

    def _add(self, row: Row | Alias | Fallback, path: str) -> None:
        if isinstance(row, Row):
            namespace = self._make(path)
            for entry in row.names.split():
                public, _, ours = entry.partition("=")
                self._bind(namespace, public, Target(f"stillflow.{row.module}", ours or public, row.cached))
        elif isinstance(row, Alias):
            parent, _, name = path.rpartition(".")
            self._bind(self._make(parent), name, self._make(_full_path(row.namespace)))
        else:
            namespace = self._make(path)
            namespace.fallbacks.append(row.source)
            if row.is_whole:
                namespace.stand_in = row.source

    def _make(self, path: str) -> Namespace:
        namespace = self.root
        for part in path.split(".")[1:]:
            member = namespace.members.get(part)
            if not isinstance(member, Namespace):
                member = self._new_namespace(f"{namespace.path}.{part}")
                self._bind(namespace, part, member)
            namespace = member
        return namespace

    def _new_namespace(self, path: str) -> Namespace:
        if path in self._aliases:  # A row may name an alias before the row that declares it.
            return self._make(_full_path(self._aliases[path]))
        self.namespaces.append(Namespace(path))
        return self.namespaces[-1]

    def _bind(self, namespace: Namespace, name: str, member: Target | Namespace) -> None:
        first = namespace.members.setdefault(name, member)
        if first != member:
            self.conflicts.append(f"{namespace.path}.{name} is both {first} and {member}")


def _inherit(namespace: Namespace, base: Namespace) -> None:
    namespace.fallbacks += base.fallbacks
    for name, member in base.members.items():
        own = namespace.members.setdefault(name, member)
        if isinstance(own, Namespace) and isinstance(member, Namespace) and own.path == f"{namespace.path}.{name}":
            _inherit(own, member)


def _full_path(namespace: str) -> str:
    return "tensorflow" if namespace == "tf" else f"tensorflow.{namespace}"


def _full_paths(namespaces: str) -> Iterable[str]:
    return map(_full_path, namespaces.split())


@functools.cache
def load() -> Tree:
    """The tree of all the tables."""
    names = [table.name for table in pkgutil.iter_modules(tables.__path__, f"{tables.__name__}.")]
    return Tree([row for name in names for row in importlib.import_module(name).ROWS])

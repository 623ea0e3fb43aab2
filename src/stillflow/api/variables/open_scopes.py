"""`VariableScope`, and which one is open in each graph and thread."""

from __future__ import annotations

import collections
import dataclasses
import enum
import threading
from collections.abc import Callable
from typing import Any

from stillflow.api.variables.per_graph import state_of
from stillflow.graph import dtypes
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_collection, get_default_graph


class _ReuseMode(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _ReuseMode.AUTO_REUSE


class VariableScope:
    """A prefix for the names of variables, with the defaults that `get_variable` takes under it."""

    # What a nested scope inherits unless it is given its own.
    DEFAULTS = ("initializer", "regularizer", "caching_device", "partitioner", "dtype", "use_resource", "constraint")

    def __init__(
        self,
        reuse: Any,
        name: str = "",
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        custom_getter: Callable[..., Any] | None = None,
        name_scope: str = "",
        dtype: Any = dtypes.float32,
        use_resource: bool | None = None,
        constraint: Any = None,
    ) -> None:
        self._reuse = reuse  # Programs set these two by their private names.
        self._name = name
        self.initializer = initializer
        self.regularizer = regularizer
        self.caching_device = caching_device
        self.partitioner = partitioner
        self.custom_getter = custom_getter
        self.original_name_scope = name_scope
        self.dtype = dtype
        self.use_resource = use_resource
        self.constraint = constraint

    @property
    def name(self) -> str:
        return self._name

    @property
    def reuse(self) -> Any:
        return self._reuse

    def reuse_variables(self) -> None:
        self._reuse = True

    def set_initializer(self, initializer: Any) -> None:
        self.initializer = initializer

    def set_regularizer(self, regularizer: Any) -> None:
        self.regularizer = regularizer

    def set_caching_device(self, caching_device: Any) -> None:
        self.caching_device = caching_device

    def set_partitioner(self, partitioner: Any) -> None:
        self.partitioner = partitioner

    def set_custom_getter(self, custom_getter: Callable[..., Any] | None) -> None:
        self.custom_getter = custom_getter

    def set_dtype(self, dtype: Any) -> None:
        self.dtype = dtype

    def set_use_resource(self, use_resource: bool | None) -> None:
        self.use_resource = use_resource

    def get_collection(self, name: str) -> list[Any]:
        return get_collection(name, f"{self.name}/")

    def trainable_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    def global_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def local_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.LOCAL_VARIABLES)

    def get_variable(self, var_store: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        return var_store.get_in_scope(self, name, *args, **kwargs)

    def full_name(self, name: str) -> str:
        return f"{self.name}/{name}" if self.name else name


@dataclasses.dataclass
class OpenedNames:
    """A tree of the scope names that have been opened, from which default names are numbered."""

    was_opened: bool = False
    below: dict[str, OpenedNames] = dataclasses.field(default_factory=lambda: collections.defaultdict(OpenedNames))

    def at(self, name: str) -> OpenedNames:
        node = self
        for part in name.split("/"):
            node = node.below[part]
        return node


class OpenScopes(threading.local):
    def __init__(self) -> None:
        self.current_scope = VariableScope(False)
        self.opened = OpenedNames()


def open_scopes() -> OpenScopes:
    return state_of(get_default_graph(), "__varscope", OpenScopes)


def get_variable_scope() -> VariableScope:
    return open_scopes().current_scope

"""`VariableScope`, and which one is open in each graph and thread."""

from __future__ import annotations

import dataclasses
import enum
import threading
from collections.abc import Callable
from typing import Any

from stillflow.api.variables.per_graph import state_of
from stillflow.graph import dtypes
from stillflow.graph.keys import GraphKeys
from stillflow.graph.releases import Change
from stillflow.graph.scopes import get_collection, get_default_graph


class _ReuseMode(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _ReuseMode.AUTO_REUSE


class VariableScope:
    """A prefix for the names of variables, with the defaults that `get_variable` takes under it."""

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
        return get_collection(name, self.full_name(""))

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
class _Name:
    was_opened: bool = False
    last_number: int = 0
    below: dict[str, _Name] = dataclasses.field(default_factory=dict)


class OpenedNames:
    """The tree of scope names that have been opened, from which default names are numbered."""

    def __init__(self) -> None:
        self._root = _Name()
        self._changes: list[tuple[_Name, str, Any]] = []

    def open(self, name: str) -> None:
        self._change(self._find(name), "was_opened", True)

    def forget_below(self, name: str) -> None:
        is_root = not name and not Change.EMPTY_SCOPE_KEEPS_NUMBERING
        self._change(self._root if is_root else self._find(name), "below", {})

    def unused_suffix(self, name: str) -> str:
        plain = self._find(name)
        if not plain.was_opened:
            return ""
        number = plain.last_number or 1
        while self._find(f"{name}_{number}").was_opened:
            number += 1
        self._change(plain, "last_number", number)
        return f"_{number}"

    def mark(self) -> int:
        return len(self._changes)

    def go_back_to(self, mark: int) -> None:
        while len(self._changes) > mark:
            setattr(*self._changes.pop())

    def _find(self, name: str) -> _Name:
        node = self._root
        for part in name.split("/"):
            node = node.below.get(part) or node.below.setdefault(part, _Name())
        return node

    def _change(self, node: _Name, field: str, value: Any) -> None:
        if getattr(node, field) != value:
            self._changes.append((node, field, getattr(node, field)))
            setattr(node, field, value)


class OpenScopes(threading.local):
    def __init__(self) -> None:
        self.current_scope = VariableScope(False)
        self.opened = OpenedNames()


def open_scopes() -> OpenScopes:
    return state_of(get_default_graph(), "__varscope", OpenScopes)


def get_variable_scope() -> VariableScope:
    return open_scopes().current_scope

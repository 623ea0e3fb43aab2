"""How kernels reach state: the run that they are part of, and the cells that hold variables."""

from __future__ import annotations

import abc
import os
import sys
import threading
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from stillflow.graph.errors import FailedPreconditionError
from stillflow.graph.functions import Function
from stillflow.graph.shapes import UNKNOWN, Shape

Resource = TypeVar("Resource")


class Context(Protocol):
    """What a kernel declared with `context=True` is given."""

    @property
    def may_compile(self) -> bool:
        """False if the native tier is turned off."""

    def resource(self, key: Hashable, create: Callable[[], Resource]) -> Resource:
        """The session's object under this key, which is made on first use."""

    def own_resource(self, key: Hashable, create: Callable[[], Resource]) -> Resource:
        """Like `resource`, but a context that was set `apart` starts with none of these."""

    def new_cell(self, name: str, shape: Shape) -> Cell:
        """Storage for a variable, of the kind that the session's devices need."""

    def function(self, function: Function) -> Callable[[Sequence[Any]], list[Any]]:
        """Runs a graph function, from a value for each argument to one for each result."""

    def apart(self) -> Context:
        """A context for work that outlives this run, as an input pipeline's does. It has no deadline."""

    def wait(self, signal: threading.Lock, name: str) -> None:
        """Acquires a lock, calling `check` meanwhile. `name` is that of the queue or whatever else is waited for."""

    def check(self) -> None:
        """Raises if the run has passed its deadline or its session was closed. Kernels that wait call this."""


_given: weakref.WeakValueDictionary[int, np.ndarray] = weakref.WeakValueDictionary()
_cells: weakref.WeakSet[Cell] = weakref.WeakSet()


class Closing(abc.ABC):
    """A resource with work to finish when its session closes. Compiled plans may keep it alive for longer."""

    @abc.abstractmethod
    def close(self) -> None: ...


def give_away(array: np.ndarray) -> np.ndarray:
    """Promises that nothing will write to a new array, so that one variable may keep it with no copy."""
    if array.flags.owndata and array.flags.writeable and array.flags.c_contiguous:
        _given[id(array)] = array
    return array


class Cell:
    """The storage of one variable in one session.

    A read takes `value` with no copy. A write holds `lock` and goes through `writable`, which first moves the
    variable to new memory if anything still refers to the old, so that whatever was read stays as it was.
    """

    __slots__ = ("__weakref__", "_lent", "declared_shape", "lock", "name", "value")
    value: np.ndarray  # unset until initialised; always owns its memory, so that each view of it counts as a reference

    def __init__(self, name: str, declared_shape: Shape) -> None:
        self.name = name
        self.declared_shape = declared_shape
        self.lock = threading.RLock()
        self._lent: np.ndarray | None = None
        _cells.add(self)

    def __getattr__(self, name: str) -> Any:
        if name != "value":
            raise AttributeError(name)
        raise FailedPreconditionError.of(f"Attempting to use uninitialized value {self.name}")

    @property
    def is_initialized(self) -> bool:
        try:
            return self.value is not None
        except FailedPreconditionError:
            return False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape

    def writable(self) -> np.ndarray:
        if self._references() > _UNSHARED:
            self.value, self._lent = self.value.copy(), None
        return self.value

    def assign(self, value: Any) -> None:
        """Copies a value of any shape into the variable."""
        with self.lock:
            if self.is_initialized and self.value.shape == value.shape and self._references() <= _UNSHARED:
                self.value[...] = value
            else:
                is_given = _given.pop(id(value), None) is value
                self.value, self._lent = value if is_given else np.array(value, order="C"), None

    def lend(self) -> np.ndarray:
        """The value, for compiled code. Holding this does not make a write copy it, so such code may see that write."""
        lent = self._lent
        if lent is None or lent.base is not self.value:
            lent = self._lent = self.value.view()
        return lent

    def _references(self) -> int:
        lent = self._lent
        is_lent = lent is not None and lent.base is self.value
        return sys.getrefcount(self.value) - is_lent


def _count_unshared_references() -> int:
    probe = Cell("probe", UNKNOWN)
    probe.value = np.zeros(1)
    return probe._references()


_UNSHARED = _count_unshared_references()


def _renew_locks() -> None:
    for cell in _cells:
        cell.lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_locks)  # The thread that held one does not exist in the child.

"""What the open `with` blocks of a graph give to each new op."""

from __future__ import annotations

import threading
from typing import Any

from stillflow.graph.operation import Operation
from stillflow.graph.regions import Region


class Dependencies:
    """One `control_dependencies` block."""

    def __init__(self, ops: list[Operation]) -> None:
        self.ops = ops
        self.made_inside: set[Operation] = set()


class Scopes(threading.local):
    """What the open `with` blocks of one thread give to each new op."""

    name = ""
    region: Region | None = None
    dependencies: tuple[Dependencies, ...] = ()
    devices: tuple[Any, ...] = ()
    colocations: tuple[Operation, ...] = ()
    container = ""
    gradient_overrides: dict[str, str] = {}
    original_op: Operation | None = None
    gradient_call = ""  # the scope of the `tf.gradients` call in progress


class Override:
    """Sets some scopes for the length of a `with` block."""

    def __init__(self, scopes: Scopes, result: Any = None, **values: Any) -> None:
        self._scopes, self._result, self._values = scopes, result, values

    def __enter__(self) -> Any:
        self._before = {key: getattr(self._scopes, key) for key in self._values}
        vars(self._scopes).update(self._values)
        return self._result

    def __exit__(self, *exception: object) -> None:
        vars(self._scopes).update(self._before)

"""Staging areas: buffers that one run fills for the next."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from stillflow.api.queues.components import Components, as_list, sharing
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import int32
from stillflow.graph.scopes import get_default_graph, name_scope
from stillflow.ops import Operation, Tensor, raw


class BaseStagingArea(Components):
    def __init__(
        self,
        dtypes: Any,
        shapes: Sequence[Any] | None = None,
        names: Any = None,
        shared_name: str | None = None,
        capacity: int = 0,
        memory_limit: int = 0,
    ) -> None:
        super().__init__(dtypes, shapes, names)
        if not isinstance(shared_name, str | None):
            raise ValueError("shared_name must be a string")
        self._name = shared_name or get_default_graph().unique_name(type(self).__name__)
        self._capacity, self._memory_limit = capacity, memory_limit

    @property
    def name(self) -> str:
        return self._name

    @property
    def capacity(self) -> int:
        return self._capacity

    @property
    def memory_limit(self) -> int:
        return self._memory_limit

    def _build(self, op_type: str, action: str, name: str | None, *inputs: Any, **attrs: Any) -> Any:
        attrs |= {"capacity": self._capacity, "memory_limit": self._memory_limit, **sharing(self._name)}
        return getattr(raw, op_type)(*inputs, name=name or f"{self._name}_{action}", **attrs)

    def _checked(self, values: Sequence[Any], positions: Sequence[int]) -> list[Tensor]:
        tensors = self._converted(values, positions)
        for tensor, at in zip(tensors, positions):
            tensor.get_shape().assert_is_compatible_with(self._shapes[at])
        return tensors


class StagingArea(BaseStagingArea):
    def put(self, values: Any, name: str | None = None) -> Operation:
        with name_scope(name, f"{self._name}_put") as scope:
            return self._build("Stage", "put", scope, self._checked(self._in_order(values), range(len(self._dtypes))))

    def get(self, name: str | None = None) -> Any:
        return self._shaped(self._build("Unstage", "get", name, dtypes=self._dtypes))

    def peek(self, index: Any, name: str | None = None) -> Any:
        return self._shaped(self._build("StagePeek", "peek", name, index, dtypes=self._dtypes))

    def size(self, name: str | None = None) -> Tensor:
        return self._build("StageSize", "size", name, dtypes=self._dtypes)

    def clear(self, name: str | None = None) -> Operation:
        return self._build("StageClear", "clear", name, dtypes=self._dtypes)


class MapStagingArea(BaseStagingArea):
    """Holds elements under int64 keys. `indices` choose components, by position or by name."""

    def __init__(
        self,
        dtypes: Any,
        shapes: Sequence[Any] | None = None,
        names: Any = None,
        shared_name: str | None = None,
        ordered: bool = False,
        capacity: int = 0,
        memory_limit: int = 0,
    ) -> None:
        super().__init__(dtypes, shapes, names, shared_name, capacity, memory_limit)
        self._kind = "OrderedMap" if ordered else "Map"

    def _positions(self, indices: Sequence[int | str] | None) -> list[int]:
        if indices is None:
            return list(range(len(self._dtypes)))
        if not isinstance(indices, list | tuple):
            raise TypeError(f"Invalid indices type '{type(indices)}'")
        if not indices:
            raise ValueError("Empty indices")
        if unknown := [index for index in indices if isinstance(index, str) and index not in (self._names or ())]:
            raise ValueError(f"Named index '{unknown[0]}' not in Staging Area names '{self._names}'")
        return [(self._names or []).index(index) if isinstance(index, str) else index for index in indices]

    def put(self, key: Any, vals: Any, indices: Sequence[int] | None = None, name: str | None = None) -> Operation:
        if isinstance(vals, Mapping):
            indices, vals = list(vals), list(vals.values())
        elif indices is None:
            raise ValueError("Indices must be supplied when inserting a list of tensors")
        with name_scope(name, f"{self._name}_put") as scope:
            positions = self._positions(indices)
            tensors = self._checked(as_list(vals), positions)
            return self._build(f"{self._kind}Stage", "put", scope, key, positions, tensors, dtypes=self._dtypes)

    def _read(self, op_type: str, action: str, name: str | None, indices: Any, *key: Any) -> tuple[Any, list[int]]:
        positions = self._positions(indices)
        inputs, dtypes = (*key, convert_to_tensor(positions, int32)), [self._dtypes[at] for at in positions]
        return self._build(self._kind + op_type, action, name, *inputs, dtypes=dtypes), positions

    def peek(self, key: Any, indices: Any = None, name: str | None = None) -> Any:
        tensors, positions = self._read("Peek", "pop", name, indices, key)
        return self._shaped(tensors, positions=positions)

    def get(self, key: Any = None, indices: Any = None, name: str | None = None) -> tuple[Any, Any]:
        """The key and its components. With no key, the lowest is taken."""
        if key is None:
            (key, tensors), positions = self._read("UnstageNoKey", "get_nokey", name, indices)
        else:
            tensors, positions = self._read("Unstage", "get", name, indices, key)
        return key, self._shaped(tensors, positions=positions)

    def size(self, name: str | None = None) -> Tensor:
        return self._build(f"{self._kind}Size", "size", name, dtypes=self._dtypes)

    def incomplete_size(self, name: str | None = None) -> Tensor:
        return self._build(f"{self._kind}IncompleteSize", "incomplete_size", name, dtypes=self._dtypes)

    def clear(self, name: str | None = None) -> Operation:
        return self._build(f"{self._kind}Clear", "clear", name, dtypes=self._dtypes)

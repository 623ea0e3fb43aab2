"""Staging areas: buffers with no handle and no closing, which ops find by name."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from stillflow.graph import registry
from stillflow.graph.errors import ResourceExhaustedError
from stillflow.ops import Array, Context, DType, Namespace, Op, invalid, op
from stillflow.ops.queues.queues import Inquiry
from stillflow.ops.queues.waiting import STATE, WAITS, Attempt, MeetingPlace

Parts = dict[int, Array]  # by the position of the component


def _size(parts: Parts) -> int:
    return sum(sum(map(len, part.flat)) if part.dtype == object else part.nbytes for part in parts.values())


class Area(MeetingPlace):
    """Entries by key, in the order in which they became complete. A limit of 0 is none."""

    serves_in_order = False

    def __init__(self, name: str, capacity: int, memory_limit: int) -> None:
        super().__init__(name)
        self._capacity, self._memory_limit = capacity, memory_limit
        self._bytes = 0
        self.complete: dict[int, Parts] = {}
        self.incomplete: dict[int, Parts] = {}
        self.fresh_keys = itertools.count()

    def put(self, run: Context, key: int, width: int, indices: Sequence[int], values: list[Array]) -> None:
        """An entry is complete when it has `width` parts."""
        if outside := [index for index in indices if not 0 <= index < width]:
            raise invalid(f"Index '{outside[0]}' for key '{key}' was out of bounds '{width}'.")
        parts = {index: np.array(value) for index, value in zip(indices, values, strict=True)}
        if 0 < self._memory_limit < _size(parts):
            raise ResourceExhaustedError.of(
                f"Attempted to insert tensors with combined size of '{_size(parts)}' bytes into Staging Area "
                f"with a memory limit of '{self._memory_limit}'."
            )
        self._request(run, self._puts, self._putting(key, width, parts))

    def _putting(self, key: int, width: int, parts: Parts) -> Attempt[None]:
        size = _size(parts)
        while 0 < self._capacity <= len(self.complete) or 0 < self._memory_limit < self._bytes + size:
            yield False
        if key in self.complete:
            return  # As in TensorFlow, the first entry of a key stays.
        earlier = self.incomplete.get(key, {})
        if repeated := sorted(earlier.keys() & parts.keys()):
            raise invalid(f"The tensor for index '{repeated[0]}' for key '{key}' was already initialized.")
        self.incomplete.pop(key, None)
        (self.complete if len(earlier) + len(parts) == width else self.incomplete)[key] = earlier | parts
        self._bytes += size

    def get(self, run: Context, find: Callable[[], int | None], indices: Sequence[int], removes: bool) -> list[Array]:
        """Waits until `find` names a complete entry, and gives its key and the chosen parts."""
        if len(set(indices)) < len(indices):
            raise invalid(f"Indices are not strictly ordered: {indices}")
        return self._request(run, self._takes, self._getting(find, indices, removes))

    def _getting(self, find: Callable[[], int | None], indices: Sequence[int], removes: bool) -> Attempt[list[Array]]:
        while (key := find()) is None or key not in self.complete:
            yield False
        entry = self.complete[key]
        if gone := [index for index in indices if index not in entry]:
            raise invalid(f"Tensor at index '{gone[0]}' for key '{key}' has already been removed.")
        parts = {index: entry.pop(index) if removes else entry[index] for index in indices}
        if removes:
            self._bytes -= _size(parts)
        if not entry:
            del self.complete[key]
        return [np.int64(key), *parts.values()]

    def key_at(self, position: int) -> int | None:
        return next(itertools.islice(self.complete, position, None), None)

    def clear(self) -> None:
        with self._lock:
            self.complete, self.incomplete, self._bytes = {}, {}, 0
            self._serve()


class _Staging(Op):
    capacity: int = 0
    memory_limit: int = 0
    container: str = ""
    shared_name: str = ""

    def area(self, run: Context) -> Area:
        name = self.shared_name or self.node_name
        key = "staging area", self.container, name
        return run.resource(key, lambda: Area(name, self.capacity, self.memory_limit))


class _Typed(_Staging):
    dtypes: Sequence[DType]


@op("values: *dtypes", **WAITS)
class Stage(_Staging):
    def kernel(self, xp: Namespace, run: Context, values: list[Array]) -> None:
        area = self.area(run)
        area.put(run, next(area.fresh_keys), len(values), range(len(values)), values)


@op(outputs="values: *dtypes", **WAITS)
class Unstage(_Typed):
    def kernel(self, xp: Namespace, run: Context) -> list[Array]:
        area = self.area(run)
        return area.get(run, lambda: area.key_at(0), range(len(self.dtypes)), removes=True)[1:]


@op("index: int32", "values: *dtypes", static="index", **WAITS)
class StagePeek(_Typed):
    def kernel(self, xp: Namespace, run: Context, index: int) -> list[Array]:
        if not isinstance(index, int) or index < 0:
            raise invalid(f"The index must be a scalar >= 0, but it is {index}")
        area = self.area(run)
        return area.get(run, lambda: area.key_at(index), range(len(self.dtypes)), removes=False)[1:]


@op(outputs="size: int32", context=True, **STATE)
class StageSize(_Typed, Inquiry):
    def kernel(self, xp: Namespace, run: Context) -> Array:
        return np.int32(len(self.area(run).complete))


@op(**WAITS)
class StageClear(_Typed):
    def kernel(self, xp: Namespace, run: Context) -> None:
        self.area(run).clear()


@op("key: int64, indices: int32, values: *fake_dtypes", static="indices", **WAITS)
class MapStage(_Typed):
    def kernel(self, xp: Namespace, run: Context, key: Array, indices: list[int], values: list[Array]) -> None:
        self.area(run).put(run, key.item(), len(self.dtypes), indices, values)


@op("key: int64, indices: int32", "values: *dtypes", static="indices", **WAITS)
class MapUnstage(_Typed):
    removes: ClassVar[bool] = True

    def kernel(self, xp: Namespace, run: Context, key: Array, indices: list[int]) -> list[Array]:
        return self.area(run).get(run, key.item, indices, self.removes)[1:]


@op("key: int64, indices: int32", "values: *dtypes", static="indices", **WAITS)
class MapPeek(MapUnstage):
    removes = False


@op("indices: int32", "key: int64, values: *dtypes", static="indices", **WAITS)
class MapUnstageNoKey(_Typed):
    """Takes the entry with the lowest key, which an unordered area is also free to do."""

    def kernel(self, xp: Namespace, run: Context, indices: list[int]) -> list[Array]:
        area = self.area(run)
        return area.get(run, lambda: min(area.complete, default=None), indices, removes=True)


@op(outputs="size: int32", context=True, **STATE)
class MapIncompleteSize(_Typed, Inquiry):
    def kernel(self, xp: Namespace, run: Context) -> Array:
        return np.int32(len(self.area(run).incomplete))


def _declare_twin(name: str, original: Any) -> None:
    twin: Any = type(name, (original,), {"__module__": __name__})
    twin.signature = dataclasses.replace(original.signature, type=name, declaration=twin)
    registry.declare(name, twin)


for _prefix in ("Map", "OrderedMap"):
    _declare_twin(f"{_prefix}Size", StageSize)
    _declare_twin(f"{_prefix}Clear", StageClear)
for _original in (MapStage, MapUnstage, MapPeek, MapUnstageNoKey, MapIncompleteSize):
    _declare_twin(f"Ordered{_original.__name__}", _original)

"""A barrier gathers the components of each key, and gives out the keys that have all of them."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.graph.dtypes import int64, string
from stillflow.graph.errors import CancelledError, OutOfRangeError
from stillflow.ops import SCALAR, Array, Context, DType, Namespace, Op, Shape, invalid, op
from stillflow.ops.queues.elements import rows_of
from stillflow.ops.queues.queues import Inquiry, OfElements
from stillflow.ops.queues.stores import PriorityQueue
from stillflow.ops.queues.waiting import CREATES, STATE, WAITS, Handle


class Gathering(Handle):
    def __init__(self, name: str, dtypes: Sequence[DType], shapes: Sequence[Shape]) -> None:
        self.name, self._shapes, self._width = name, shapes, len(dtypes)
        self._lock = threading.Lock()
        self._is_closed = self._is_cancelled = False
        self._index: int = int64.min  # orders keys by the insertion that first named them
        self.incomplete: dict[bytes, list[Any]] = {}
        self.ready = PriorityQueue(name, -1, [int64, string, *dtypes], [SCALAR, SCALAR, *shapes] if shapes else [])

    def insert(self, run: Context, component: int, keys: Array, values: Array) -> None:
        self._check(component, keys, values)
        with self._lock:
            if self._is_closed and (self._is_cancelled or not self.incomplete):
                if self._is_cancelled or len(keys):
                    raise CancelledError.of(f"Barrier {self.name} is closed.")
                return
            index = np.int64(self._index)
            for key, (value,) in zip(keys.tolist(), rows_of([values])):
                if key not in self.incomplete:
                    if self._is_closed:
                        problem = f"is closed, but attempted to insert a brand new key: {key!r}"
                        raise CancelledError.of(f"Barrier {self.name} {problem}")
                    self.incomplete[key], self._index = [None] * self._width + [index], int(index) + 1
                parts = self.incomplete[key]
                if parts[component] is not None:
                    raise invalid(f"Key {key!r} already has a value for component {component} in barrier {self.name}")
                parts[component] = np.asarray(value, values.dtype)
            for key in dict.fromkeys(keys.tolist()):
                if all(part is not None for part in self.incomplete[key]):
                    *parts, first = self.incomplete.pop(key)
                    self.ready.enqueue(run, [first, np.array(key, object), *parts])
            if self._is_closed and not self.incomplete:
                self.ready.close(run, cancel_pending_enqueues=True)

    def _check(self, component: int, keys: Array, values: Array) -> None:
        if not 0 <= component < self._width:
            raise invalid(f"The component ID is out of range {component} > num_components (= {self._width})")
        if keys.ndim != 1 or values.shape[:1] != keys.shape:
            raise invalid(f"Keys and values must have the same first size: {Shape(keys.shape)}, {Shape(values.shape)}")
        shape = Shape(values.shape[1:])
        if len(keys) and not values.size:
            raise invalid(f"Tensors with no elements are not supported {self.name}: received shape {shape}")
        if len(keys) and self._shapes and shape != self._shapes[component]:
            raise invalid(f"Shape mismatch in component {component}. Expected {self._shapes[component]}, got {shape}")

    def take(self, run: Context, count: int, allow_fewer: bool) -> list[Array]:
        with self._lock:
            if self._is_closed:
                available = len(self.ready.items) + (0 if allow_fewer else len(self.incomplete))
                if available < (1 if allow_fewer else max(count, 1)):
                    raise OutOfRangeError.of(
                        f"Barrier '{self.name}' is closed and has insufficient elements "
                        f"(requested {count}, total size {available})"
                    )
                count = min(count, available)
        return self.ready.dequeue_many(run, count, allow_fewer)

    def close(self, run: Context, cancel: bool) -> None:
        with self._lock:
            if self._is_closed and (self._is_cancelled or not cancel):
                raise CancelledError.of(f"Barrier '{self.name}' is already closed.")
            self._is_closed, self._is_cancelled = True, cancel
            if cancel or not self.incomplete:
                self.incomplete.clear()
                self.ready.close(run, cancel_pending_enqueues=True)


@op(outputs="handle: &string", **CREATES)
class Barrier(OfElements):
    family = "barrier"

    def create(self, name: str) -> Gathering:
        if self.capacity != -1:
            raise invalid("Barrier only accepts capacity=-1.")
        return Gathering(name, self.component_types, self.shapes)


@op("handle: &string, keys: string, values: T", **WAITS)
class BarrierInsertMany(Op):
    component_index: int

    def kernel(self, xp: Namespace, run: Context, barrier: Gathering, keys: Array, values: Array) -> None:
        barrier.insert(run, self.component_index, keys, values)


@op(
    "handle: &string, num_elements: int32",
    "indices: int64, keys: string, values: *component_types",
    static="num_elements",
    **WAITS,
)
class BarrierTakeMany(Op):
    component_types: Sequence[DType]
    allow_small_batch: bool = False
    timeout_ms: int = -1

    def kernel(self, xp: Namespace, run: Context, barrier: Gathering, num_elements: int) -> list[Array]:
        if self.timeout_ms != -1:
            raise invalid("Timeout not supported yet.")
        if num_elements < 0:
            raise invalid(f"BarrierTakeMany requested {num_elements} < 0 elements")
        return barrier.take(run, num_elements, self.allow_small_batch)


@op("handle: &string", **WAITS)
class BarrierClose(Op):
    cancel_pending_enqueues: bool = False

    def kernel(self, xp: Namespace, run: Context, barrier: Gathering) -> None:
        barrier.close(run, self.cancel_pending_enqueues)


@op("handle: &string", "size: int32", **STATE)
class BarrierReadySize(Inquiry):
    def kernel(self, xp: Namespace, barrier: Gathering) -> Array:
        return np.int32(len(barrier.ready.items))


@op("handle: &string", "size: int32", **STATE)
class BarrierIncompleteSize(Inquiry):
    def kernel(self, xp: Namespace, barrier: Gathering) -> Array:
        return np.int32(len(barrier.incomplete))

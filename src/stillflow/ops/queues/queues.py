"""Ops that make, fill, empty and close queues."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from stillflow.graph.dtypes import int64
from stillflow.ops import SCALAR, Array, Context, DType, Namespace, Op, Shape, Spec, invalid
from stillflow.ops.queues import stores
from stillflow.ops.queues.elements import Element
from stillflow.ops.queues.stores import FIFOQueue
from stillflow.ops.queues.waiting import CREATES, STATE, WAITS, Shared, both_versions

_queue = both_versions(outputs="handle: resource", **CREATES)


class OfElements(Shared):
    component_types: Sequence[DType]
    shapes: Sequence[Shape] = ()
    capacity: int = -1

    def description(self) -> dict[str, Any]:
        types = [dtype.name for dtype in self.component_types]
        return {"capacity": self.capacity, "component types": types, "component shapes": self.shapes}


class _Queue(OfElements):
    family = "queue"

    def description(self) -> dict[str, Any]:
        return {"type": self.signature.type.removesuffix("V2"), **super().description()}


@_queue
class FIFOQueueV2(_Queue):
    def create(self, name: str) -> FIFOQueue:
        return FIFOQueue(name, self.capacity, self.component_types, self.shapes)


@_queue
class PaddingFIFOQueueV2(_Queue):
    def create(self, name: str) -> FIFOQueue:
        if any(shape.rank is None for shape in self.shapes):
            raise invalid(f"A shape of the PaddingFIFOQueue '{name}' has unknown rank.")
        return stores.PaddingFIFOQueue(name, self.capacity, self.component_types, self.shapes)


@_queue
class RandomShuffleQueueV2(_Queue):
    min_after_dequeue: int = 0
    seed: int = 0
    seed2: int = 0

    def create(self, name: str) -> FIFOQueue:
        arguments = name, self.capacity, self.component_types, self.shapes
        seeds = self.seed, self.seed2
        return stores.RandomShuffleQueue(*arguments, min_after_dequeue=self.min_after_dequeue, seeds=seeds)

    def description(self) -> dict[str, Any]:
        seeds = {"random seeds": (self.seed, self.seed2)} if self.seed or self.seed2 else {}
        return {**super().description(), "min_after_dequeue": self.min_after_dequeue, **seeds}


@_queue
class PriorityQueueV2(_Queue):
    """Its attrs leave out the first component, which is the priority."""

    component_types: Sequence[DType] = ()

    def create(self, name: str) -> FIFOQueue:
        shapes = [SCALAR, *self.shapes] if self.shapes else []
        return stores.PriorityQueue(name, self.capacity, [int64, *self.component_types], shapes)


class _Transfer(Op):
    timeout_ms: int = -1

    def check(self, queue: FIFOQueue, dtypes: Sequence[DType]) -> None:
        if dtypes != queue.dtypes:
            raise invalid(f"Signature mismatch, have: {dtypes}, but the queue '{queue.name}' holds: {queue.dtypes}")
        if self.timeout_ms != -1:
            raise invalid("Timeout not supported yet.")


@both_versions("handle: resource, components: *Tcomponents", **WAITS)
class QueueEnqueueV2(_Transfer):
    def kernel(self, xp: Namespace, run: Context, queue: FIFOQueue, components: list[Array]) -> None:
        self.check(queue, self.Tcomponents)
        queue.enqueue(run, components)


@both_versions("handle: resource, components: *Tcomponents", **WAITS)
class QueueEnqueueManyV2(_Transfer):
    def kernel(self, xp: Namespace, run: Context, queue: FIFOQueue, components: list[Array]) -> None:
        self.check(queue, self.Tcomponents)
        queue.enqueue_many(run, components)


@both_versions("handle: resource", "components: *component_types", **WAITS)
class QueueDequeueV2(_Transfer):
    component_types: Sequence[DType]

    def kernel(self, xp: Namespace, run: Context, queue: FIFOQueue) -> Element:
        self.check(queue, self.component_types)
        return queue.dequeue(run)


_batch = both_versions("handle: resource, n: int32", "components: *component_types", static="n", **WAITS)


@_batch
class QueueDequeueManyV2(_Transfer):
    allows_fewer: ClassVar[bool] = False
    component_types: Sequence[DType]

    def kernel(self, xp: Namespace, run: Context, queue: FIFOQueue, n: int) -> list[Array]:
        self.check(queue, self.component_types)
        if n < 0:
            raise invalid(f"{self.signature.type} requested {n} < 0 elements")
        return queue.dequeue_many(run, n, self.allows_fewer)


@_batch
class QueueDequeueUpToV2(QueueDequeueManyV2):
    allows_fewer = True


@both_versions("handle: resource", **WAITS)
class QueueCloseV2(Op):
    cancel_pending_enqueues: bool = False

    def kernel(self, xp: Namespace, run: Context, queue: FIFOQueue) -> None:
        queue.close(run, self.cancel_pending_enqueues)


class Inquiry(Op):
    """Gives a scalar that describes some state."""

    def shape_rule(self, *handle: Spec) -> Shape:
        return SCALAR


@both_versions("handle: resource", "size: int32", **STATE)
class QueueSizeV2(Inquiry):
    def kernel(self, xp: Namespace, queue: FIFOQueue) -> Array:
        return np.int32(len(queue.items))


@both_versions("handle: resource", "is_closed: bool", **STATE)
class QueueIsClosedV2(Inquiry):
    def kernel(self, xp: Namespace, queue: FIFOQueue) -> Array:
        return np.bool_(queue.is_closed)

"""The queue classes."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Sequence
from typing import Any

from stillflow.api.queues.components import (
    Components,
    dtype_list,
    shape_list,
    sharing,
    short_name,
    static_count,
    unwrapped,
)
from stillflow.api.random.seeds import get_seed
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import int64, resource
from stillflow.graph.literals import tensors_in
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Operation, Tensor, raw


def for_handle(op_type: str, handle: Tensor) -> Any:
    """The builder of the op type's version that takes this handle, which is an old one in an imported graph."""
    return getattr(raw, f"{op_type}V2" if handle.dtype is resource else op_type)


class QueueBase(Components):
    def __init__(self, dtypes: Any, shapes: Sequence[Any] | None, names: Any, queue_ref: Tensor) -> None:
        super().__init__(dtypes, shapes, names)
        self._queue_ref, self._name = queue_ref, short_name(queue_ref)

    @staticmethod
    def from_list(index: Any, queues: Sequence[QueueBase]) -> QueueBase:
        """The queue that `index` picks in each run."""
        if not queues or not isinstance(queues, list | tuple) or not all(isinstance(q, QueueBase) for q in queues):
            raise TypeError("A list of queues expected")
        first = queues[0]
        if any(queue.dtypes != first.dtypes for queue in queues):
            raise TypeError("Queues do not have matching component dtypes.")
        if any(queue.names != first.names for queue in queues):
            raise TypeError("Queues do not have matching component names.")
        by_component = zip(*(queue.shapes for queue in queues))
        shapes = [functools.reduce(TensorShape.most_specific_compatible_shape, each) for each in by_component]
        index = convert_to_tensor(index, name="index")
        problem = f"Index must be in the range [0, {len(queues)}) to pick a queue, and this is not in it:"
        with control_dependencies([raw.Assert((index >= 0) & (index < len(queues)), [problem, index])]):
            handle = raw.GatherV2(raw.Pack([queue.queue_ref for queue in queues]), index, 0)
        return QueueBase(first.dtypes, shapes, first.names, handle)

    @property
    def queue_ref(self) -> Tensor:
        return self._queue_ref

    @property
    def name(self) -> str:
        return self._queue_ref.op.name

    def _build(self, op_type: str, *inputs: Any, name: str, **attrs: Any) -> Any:
        return for_handle(op_type, self._queue_ref)(self._queue_ref, *inputs, name=name, **attrs)

    def enqueue(self, vals: Any, name: str | None = None) -> Operation:
        values = self._in_order(vals)
        with name_scope(name, f"{self._name}_enqueue", [self._queue_ref, *tensors_in(values)]) as scope:
            tensors = self._converted(values[: len(self._dtypes)])
            for tensor, shape in zip(tensors, self._shapes):
                tensor.get_shape().assert_is_compatible_with(shape)
            return self._build("QueueEnqueue", tensors, name=scope)

    def enqueue_many(self, vals: Any, name: str | None = None) -> Operation:
        values = self._in_order(vals)
        with name_scope(name, f"{self._name}_EnqueueMany", [self._queue_ref, *tensors_in(values)]) as scope:
            tensors, batch = self._converted(values[: len(self._dtypes)]), TensorShape([None])
            for tensor, shape in zip(tensors, self._shapes):
                batch = batch.merge_with(tensor.get_shape().with_rank_at_least(1)[:1])
                tensor.get_shape()[1:].assert_is_compatible_with(shape)
            return self._build("QueueEnqueueMany", tensors, name=scope)

    def dequeue(self, name: str | None = None) -> Any:
        tensors = self._build("QueueDequeue", component_types=self._dtypes, name=name or f"{self._name}_Dequeue")
        return unwrapped(self._shaped(tensors))

    def dequeue_many(self, n: Any, name: str | None = None) -> Any:
        name = name or f"{self._name}_DequeueMany"
        tensors = self._build("QueueDequeueMany", n, component_types=self._dtypes, name=name)
        return unwrapped(self._shaped(tensors, static_count(tensors[0].op.inputs[1])))

    def dequeue_up_to(self, n: Any, name: str | None = None) -> Any:
        """Like `dequeue_many`, but a closed queue gives what it has left."""
        name = name or f"{self._name}_DequeueUpTo"
        tensors = self._build("QueueDequeueUpTo", n, component_types=self._dtypes, name=name)
        return unwrapped(self._shaped(tensors, None))

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Operation:
        name = name or f"{self._name}_Close"
        return self._build("QueueClose", cancel_pending_enqueues=cancel_pending_enqueues, name=name)

    def is_closed(self, name: str | None = None) -> Tensor:
        return self._build("QueueIsClosed", name=name or f"{self._name}_Is_Closed")

    def size(self, name: str | None = None) -> Tensor:
        return self._build("QueueSize", name=name or f"{self._name}_Size")


def _attrs(capacity: int, dtypes: Any, shapes: Any, shared_name: str | None, name: str | None) -> dict[str, Any]:
    attrs = {"capacity": capacity, "component_types": dtype_list(dtypes), "shapes": shapes, "name": name}
    return attrs | sharing(shared_name)


class FIFOQueue(QueueBase):
    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str | None = "fifo_queue",
    ) -> None:
        shapes = shape_list(shapes)
        super().__init__(dtypes, shapes, names, raw.FIFOQueueV2(**_attrs(capacity, dtypes, shapes, shared_name, name)))


class PaddingFIFOQueue(QueueBase):
    """Its shapes may have unknown sizes, which `dequeue_many` pads."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any,
        names: Any = None,
        shared_name: str | None = None,
        name: str | None = "padding_fifo_queue",
    ) -> None:
        if not isinstance(shapes, list | tuple) or any(shape is None or isinstance(shape, int) for shape in shapes):
            raise ValueError("When providing partial shapes, a list of shapes must be provided.")
        if len(shapes) != len(dtype_list(dtypes)):
            raise ValueError("Shapes must be provided for all components")
        shapes = shape_list(shapes, must_be_known=False)
        if any(shape.rank is None for shape in shapes):
            raise ValueError(f"All shapes must have a defined rank: {shapes}")
        handle = raw.PaddingFIFOQueueV2(**_attrs(capacity, dtypes, shapes, shared_name, name))
        super().__init__(dtypes, shapes, names, handle)


class RandomShuffleQueue(QueueBase):
    def __init__(
        self,
        capacity: int,
        min_after_dequeue: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        seed: int | None = None,
        shared_name: str | None = None,
        name: str | None = "random_shuffle_queue",
    ) -> None:
        shapes = shape_list(shapes)
        seed1, seed2 = get_seed(seed)
        if seed1 is not None and seed is None and shared_name:  # Ops that share a queue must have the same seeds.
            seed2 = int.from_bytes(hashlib.md5(f"{seed1}{shared_name}".encode()).digest()[:4], "big") % 2**31
        attrs = _attrs(capacity, dtypes, shapes, shared_name, name)
        handle = raw.RandomShuffleQueueV2(min_after_dequeue=min_after_dequeue, seed=seed1, seed2=seed2, **attrs)
        super().__init__(dtypes, shapes, names, handle)


class PriorityQueue(QueueBase):
    """Each element starts with an int64 priority, which `types` and `shapes` leave out. The lowest comes first."""

    def __init__(
        self,
        capacity: int,
        types: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str | None = "priority_queue",
    ) -> None:
        shapes = shape_list(shapes)
        handle = raw.PriorityQueueV2(**_attrs(capacity, types, shapes, shared_name, name))
        super().__init__([int64, *dtype_list(types)], shapes and [(), *shapes], names, handle)

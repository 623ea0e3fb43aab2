"""`Examples`: what the batching functions are given, as the dense tensors that a queue can hold."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.control_flow.branches import cond, smart_constant_value
from stillflow.api.control_flow.ordering import no_op
from stillflow.api.queues.components import shape_list, unwrapped
from stillflow.api.queues.queues import QueueBase
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor, SparseTensorValue
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import control_dependencies
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Operation, Tensor, raw


def _keys(source: Any) -> list[Any] | None:
    return sorted(source, key=str) if isinstance(source, Mapping) else None


def flattened(source: Any) -> list[Any]:
    keys = _keys(source)
    return list(source) if keys is None else [source[key] for key in keys]


def shaped_like(source: Any, values: list[Any]) -> Any:
    """Undoes `flattened`, except that a list of one becomes its item."""
    keys = _keys(source)
    return unwrapped(values) if keys is None else dict(zip(keys, values))


class Examples:
    """Each source is a list or a dictionary of tensors: one example or, if `are_many`, one in each row.

    A sparse tensor waits in a map, and its number there passes through the queue.
    """

    def __init__(self, sources: Sequence[Any], are_many: bool, keep_input: Any = True) -> None:
        if not sources:
            raise ValueError("Expected at least one set of tensors")
        self._first_source, self._are_many = sources[0], are_many
        if any(_keys(source) != _keys(sources[0]) for source in sources):
            raise ValueError("All dictionaries in tensors_list must have the same keys")
        self._keep = convert_to_tensor(keep_input, name="keep_input")
        self._check_keep()
        self._first_stores: dict[int, Operation] = {}
        self._sparse_ranks: dict[int, int | None] = {}
        self.sources = [self._dense(flattened(source), at == 0) for at, source in enumerate(sources)]
        self.dtypes = [tensor.dtype.base_dtype for tensor in self.sources[0]]
        for tensors in self.sources:
            if (others := [tensor.dtype.base_dtype for tensor in tensors]) != self.dtypes:
                names = [", ".join(dtype.name for dtype in each) for each in (self.dtypes, others)]
                raise TypeError(f"Expected types to be consistent: {names[0]} vs. {names[1]}.")

    def _check_keep(self) -> None:
        rank = self._keep.get_shape().rank
        if rank is None:
            raise ValueError("`keep_input` dimensions must be known at graph construction.")
        if rank == 1 and not self._are_many:
            raise ValueError("`keep_input` cannot be a vector when `enqueue_many=False`.")
        if rank > 1:
            raise ValueError("`keep_input` must be 0 or 1 dimensions.")

    def _dense(self, values: list[Any], is_first: bool) -> list[Tensor]:
        if not values:
            raise ValueError("Expected at least one tensor in batch().")
        sparse = [at for at, value in enumerate(values) if isinstance(value, SparseTensor | SparseTensorValue)]
        if not is_first and sparse != list(self._first_stores):
            raise ValueError("Inconsistent SparseTensors list: the sources have sparse tensors in different places")
        return [
            self._stored(at, SparseTensor.from_value(value)) if at in sparse else convert_to_tensor(value)
            for at, value in enumerate(values)
        ]

    def _stored(self, at: int, tensor: SparseTensor) -> Tensor:
        first, rank = self._first_stores.get(at), tensor.dense_shape.static_shape.with_rank(1)[0]
        add = raw.AddManySparseToTensorsMap if self._are_many else raw.AddSparseToTensorsMap
        handles = add(*tensor.components(), shared_name=first and first.name)
        self._first_stores.setdefault(at, handles.op)
        known = TensorShape([self._sparse_ranks.get(at)]).merge_with([rank and rank + (not self._are_many)])
        self._sparse_ranks[at] = known.as_list()[0]
        return raw.ExpandDims(handles, -1)

    def shapes(self, given: Any) -> Any:
        """The shapes of one example."""
        if given is not None:
            return shape_list(flattened(given) if isinstance(given, Mapping) else given, must_be_known=False)

        def of_one(tensor: Tensor) -> TensorShape:
            return tensor.get_shape().with_rank_at_least(1)[1:] if self._are_many else tensor.get_shape()

        shapes = [functools.reduce(TensorShape.merge_with, map(of_one, column)) for column in zip(*self.sources)]
        for shape, tensor in zip(shapes, self.sources[0]):
            if shape.rank is None:
                raise ValueError(f"Cannot infer Tensor's rank: {tensor}. Call its set_shape, or pass `shapes`.")
        return shapes

    def enqueue(self, queue: QueueBase, tensors: list[Tensor]) -> Any:
        """An op that puts what is kept of one of the `sources` into the queue."""
        put = queue.enqueue_many if self._are_many else queue.enqueue
        if self._keep.get_shape().rank:
            sides = cast(self._keep, dtypes.int32)
            parts = [raw.DynamicPartition(tensor, sides, num_partitions=2) for tensor in tensors]
            with control_dependencies(self._dropped([part[0] for part in parts])):
                return put([part[1] for part in parts])
        if smart_constant_value(self._keep):
            return put(tensors)

        def drop() -> Operation:
            with control_dependencies(self._dropped(tensors)):
                return no_op()

        return cond(self._keep, lambda: put(tensors), drop)

    def _dropped(self, tensors: list[Tensor]) -> list[Any]:
        """Ops that take the sparse parts of these examples out of their maps, where they would otherwise pile up."""

        def drop(at: int) -> Any:
            return cond(raw.Size(tensors[at]) > 0, lambda: self._taken(at, tensors[at]).op, no_op)

        return list(map(drop, self._first_stores))

    def _taken(self, at: int, handles: Tensor) -> SparseTensor:
        store, rank = self._first_stores[at], self._sparse_ranks[at]
        indices, values, shape = raw.TakeManySparseFromTensorsMap(
            raw.Reshape(handles, [-1]), dtype=store.attrs["T"], shared_name=store.name
        )
        indices.set_shape([None, rank])
        shape.set_shape([rank])
        return SparseTensor(indices, values, shape)

    def restored(self, batch: list[Tensor]) -> Any:
        """A dequeued batch in the form that the sources had."""
        values: list[Any] = list(batch)
        for at in self._first_stores:
            values[at] = self._taken(at, batch[at])
        if self._first_stores:  # Fetching any part of the batch must empty every map.
            with control_dependencies([values[at].op for at in self._first_stores]):
                values = [_after_controls(value) for value in values]
        return shaped_like(self._first_source, values)


def _after_controls(value: Any) -> Any:
    if isinstance(value, SparseTensor):
        return value.with_components([raw.Identity(part) for part in value.components()])
    return raw.Identity(value)

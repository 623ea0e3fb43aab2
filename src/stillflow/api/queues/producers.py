"""Queues that a runner fills with the rows of a tensor, epoch after epoch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.shapes import shape as shape_of
from stillflow.api.queues.queues import FIFOQueue, QueueBase
from stillflow.api.queues.runners import QueueRunner, add_queue_runner
from stillflow.api.random.sampling import random_shuffle
from stillflow.api.summary import summaries
from stillflow.api.variables.creation import create_variable
from stillflow.graph.composites import convert_to_tensor_or_indexed_slices
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.dtypes import float32, int64, string
from stillflow.graph.keys import GraphKeys
from stillflow.graph.releases import Change
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.ops import Operation, Tensor, raw


def _hidden_variable(value: Tensor, name: str, became_local: Change, **options: Any) -> Any:
    collection = GraphKeys.LOCAL_VARIABLES if became_local else GraphKeys.GLOBAL_VARIABLES
    return create_variable(initial_value=value, name=name, trainable=False, collections=[collection], **options)


def match_filenames_once(pattern: Any, name: str | None = None) -> Any:
    with name_scope(name, "matching_filenames", [pattern]) as scope:
        names = raw.MatchingFiles(pattern)
        return _hidden_variable(names, scope, Change.LOCAL_MATCHED_FILENAMES, validate_shape=False)


def limit_epochs(tensor: Any, num_epochs: int | None = None, name: str | None = None) -> Any:
    """Gives the tensor `num_epochs` times, and then raises OutOfRangeError."""
    if num_epochs is None:
        return tensor
    if num_epochs <= 0:
        raise ValueError(f"num_epochs must be > 0 not {num_epochs}.")
    with name_scope(name, "limit_epochs", [tensor]) as scope:
        epochs = _hidden_variable(constant(0, int64), "epochs", Change.LOCAL_EPOCH_COUNTERS)
        with control_dependencies([epochs.count_up_to(num_epochs)]):
            return raw.Identity(tensor, name=scope)


def summarize_fullness(name: str, size: Tensor, capacity: int) -> None:
    summaries.scalar(name, cast(size, float32) * (1.0 / capacity))


def input_producer(
    input_tensor: Any,
    element_shape: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    summary_name: str | None = None,
    name: str | None = None,
    cancel_op: Operation | None = None,
) -> QueueBase:
    with name_scope(name, "input_producer", [input_tensor]):
        rows = convert_to_tensor(input_tensor, name="input_tensor")
        shape = rows.get_shape()[1:].merge_with(element_shape)
        if not shape.is_fully_defined():
            raise ValueError(
                "Either `input_tensor` must have a fully defined shape or `element_shape` must be specified"
            )
        rows = limit_epochs(random_shuffle(rows, seed) if shuffle else rows, num_epochs)
        queue = FIFOQueue(capacity, [rows.dtype.base_dtype], [shape], shared_name=shared_name, name=name)
        add_queue_runner(QueueRunner(queue, [queue.enqueue_many([rows])], cancel_op=cancel_op))
        if summary_name is not None:
            summarize_fullness(summary_name, queue.size(), capacity)
        return queue


def string_input_producer(
    string_tensor: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
    cancel_op: Operation | None = None,
) -> QueueBase:
    problem = "string_input_producer requires a non-null input tensor"
    if isinstance(string_tensor, list | tuple | str | bytes | None) and not string_tensor:
        raise ValueError(f"{problem}: the list of file names is empty")
    with name_scope(name, "input_producer", [string_tensor]) as scope:
        strings = convert_to_tensor(string_tensor, string)
        with control_dependencies([raw.Assert(raw.Size(strings) > 0, [problem])]):
            strings = raw.Identity(strings)
        summary = f"fraction_of_{capacity}_full"
        return input_producer(strings, [], num_epochs, shuffle, seed, capacity, shared_name, summary, scope, cancel_op)


def range_input_producer(
    limit: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> QueueBase:
    with name_scope(name, "input_producer", [limit]) as scope:
        limit = convert_to_tensor(limit, name="limit")
        numbers = raw.Range(constant(0, limit.dtype.base_dtype), limit, 1, name="range")
        summary = f"fraction_of_{capacity}_full"
        return input_producer(numbers, [], num_epochs, shuffle, seed, capacity, shared_name, summary, scope)


def slice_input_producer(
    tensor_list: Sequence[Any],
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> list[Tensor]:
    """One row of each tensor, the same in all."""
    with name_scope(name, "input_producer", tensor_list):
        tensors = [convert_to_tensor_or_indexed_slices(tensor) for tensor in tensor_list]
        if not tensors:
            raise ValueError("Expected at least one tensor in slice_input_producer().")
        index = range_input_producer(
            shape_of(tensors[0])[0], num_epochs, shuffle, seed, capacity, shared_name
        ).dequeue()
        return [raw.GatherV2(tensor, index, 0) for tensor in tensors]

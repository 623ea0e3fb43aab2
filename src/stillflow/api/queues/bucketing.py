"""Batches of examples that are alike, such as sequences of about one length."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.control_flow.branches import cond
from stillflow.api.control_flow.ordering import group, no_op
from stillflow.api.queues.batching import fifo_queue
from stillflow.api.queues.components import as_list, static_count
from stillflow.api.queues.examples import Examples, flattened, shaped_like
from stillflow.api.queues.producers import summarize_fullness
from stillflow.api.queues.queues import PaddingFIFOQueue
from stillflow.api.queues.runners import QueueRunner, add_queue_runner
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import int32
from stillflow.graph.errors import CancelledError, OutOfRangeError
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw


def _for_each_bucket(what: str, value: Any, count: int) -> list[Any]:
    values = list(value) if isinstance(value, list | tuple) else [value] * count
    if len(values) != count:
        raise ValueError(f"If {what} is a list it must have num_buckets elements")
    return values


def bucket(
    tensors: Any,
    which_bucket: Any,
    batch_size: Any,
    num_buckets: int,
    num_threads: int = 1,
    capacity: int = 32,
    bucket_capacities: Any = None,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    keep_input: Any = True,
    shared_name: str | None = None,
    name: str | None = None,
) -> tuple[Tensor, Any]:
    """The number of a bucket, and a batch from it. Each bucket has a queue, and whole batches meet in one more."""
    with name_scope(name, "bucket", flattened(tensors)):
        examples = Examples([tensors], False, True if keep_input is None else keep_input)
        which = convert_to_tensor(which_bucket, int32, "which_bucket")
        sizes = [convert_to_tensor(size, int32) for size in _for_each_bucket("batch_size", batch_size, num_buckets)]
        capacities = _for_each_bucket("bucket_capacities", bucket_capacities or capacity, num_buckets)
        queues = [
            fifo_queue(
                examples,
                room,
                shapes,
                dynamic_pad,
                shared_name=shared_name and f"{shared_name}_{at}",
                name=f"bucket_queue_{at}",
            )
            for at, room in enumerate(capacities)
        ]
        counts = {None if allow_smaller_final_batch else static_count(size) for size in sizes}
        batch = TensorShape([counts.pop() if len(counts) == 1 else None])
        top_shapes = [TensorShape([]), *map(batch.concatenate, queues[0].shapes)]
        top = PaddingFIFOQueue(
            capacity, [int32, *examples.dtypes], top_shapes, shared_name=shared_name, name="top_queue"
        )

        def put_if_chosen(at: int) -> Any:
            return cond(raw.Equal(which, at), lambda: examples.enqueue(queues[at], examples.sources[0]), no_op)

        def pass_on(at: int) -> Any:
            take = queues[at].dequeue_up_to if allow_smaller_final_batch else queues[at].dequeue_many
            return top.enqueue([at, *as_list(take(sizes[at]))])

        ends = OutOfRangeError, CancelledError
        put = group(*map(put_if_chosen, range(num_buckets)))
        close, cancel = (group(*(queue.close(cancels) for queue in queues)) for cancels in (False, True))
        add_queue_runner(QueueRunner(queues[0], [put] * num_threads, close, cancel, ends))
        add_queue_runner(QueueRunner(top, list(map(pass_on, range(num_buckets))), queue_closed_exception_types=ends))
        summarize_fullness(f"bucket/{top.name}/fraction_of_{capacity}_full", top.size(), capacity)
        chosen, *values = top.dequeue("dequeue_top")
        restored = examples.restored(values)
        return chosen, restored if isinstance(restored, list | dict) else [restored]


def bucket_by_sequence_length(
    input_length: Any,
    tensors: Any,
    batch_size: Any,
    bucket_boundaries: Sequence[int],
    num_threads: int = 1,
    capacity: int = 32,
    bucket_capacities: Any = None,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    keep_input: Any = True,
    shared_name: str | None = None,
    name: str | None = None,
) -> tuple[Tensor, Any]:
    """The lengths in a batch, and the batch. A length equal to a boundary goes into the later bucket."""
    if not isinstance(bucket_boundaries, list | tuple) or not all(isinstance(at, int) for at in bucket_boundaries):
        raise TypeError(f"bucket_boundaries must be a list or tuple of integers, but received: {bucket_boundaries}")
    if not bucket_boundaries:
        raise ValueError("bucket_boundaries must not be empty")
    if any(a >= b for a, b in itertools.pairwise(bucket_boundaries)):
        raise ValueError(f"Buckets must contain sequential increasing lengths, but saw: {bucket_boundaries}")
    values = flattened(tensors)
    with name_scope(name, "bucket_by_sequence_length", [input_length, *values]) as scope:
        length = convert_to_tensor(input_length, int32, "input_length")
        which = raw.Sum(cast(length >= list(bucket_boundaries), int32), 0)
        shapes = None if shapes is None else [[], *flattened(shapes)]
        options = num_threads, capacity, bucket_capacities, shapes, dynamic_pad, allow_smaller_final_batch, keep_input
        count = len(bucket_boundaries) + 1
        _, (lengths, *batch) = bucket([length, *values], which, batch_size, count, *options, shared_name, scope)
        return lengths, shaped_like(tensors, batch) if isinstance(tensors, dict) else batch

"""The `batch` family: runners put examples into a queue, and each run takes a batch from it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.queues.components import as_list
from stillflow.api.queues.examples import Examples, flattened
from stillflow.api.queues.producers import summarize_fullness
from stillflow.api.queues.queues import FIFOQueue, PaddingFIFOQueue, QueueBase, RandomShuffleQueue
from stillflow.api.queues.runners import QueueRunner, add_queue_runner
from stillflow.graph.scopes import name_scope
from stillflow.ops import raw

_OLD_KEYWORDS = {"tensor_list": "tensors", "tensor_list_list": "tensors_list"}


def _also_with_old_keywords(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **{_OLD_KEYWORDS.get(key, key): value for key, value in kwargs.items()})

    return call


def fifo_queue(examples: Examples, capacity: int, shapes: Any, pads: bool, **naming: Any) -> QueueBase:
    return (PaddingFIFOQueue if pads else FIFOQueue)(capacity, examples.dtypes, examples.shapes(shapes), **naming)


def _batches(
    sources: Sequence[Any],
    keep_input: Any,
    batch_size: Any,
    capacity: int,
    enqueue_many: bool,
    shapes: Any,
    allow_smaller_final_batch: bool,
    shared_name: str | None,
    name: str,
    *,
    num_threads: int = 1,
    dynamic_pad: bool = False,
    min_after_dequeue: int | None = None,
    seed: int | None = None,
) -> Any:
    """Shuffles unless `min_after_dequeue` is None."""
    with name_scope(name, values=[value for source in sources for value in flattened(source)]) as scope:
        examples = Examples(sources, enqueue_many, keep_input)
        if min_after_dequeue is None:
            queue = fifo_queue(examples, capacity, shapes, dynamic_pad, shared_name=shared_name)
        elif capacity <= min_after_dequeue:
            raise ValueError(f"capacity {capacity} must be bigger than min_after_dequeue {min_after_dequeue}.")
        else:
            arguments = capacity, min_after_dequeue, examples.dtypes, examples.shapes(shapes)
            queue = RandomShuffleQueue(*arguments, seed=seed, shared_name=shared_name)
        puts = [examples.enqueue(queue, tensors) for tensors in examples.sources]
        add_queue_runner(QueueRunner(queue, puts * num_threads))
        if min_after_dequeue is None:
            summarize_fullness(f"fraction_of_{int(capacity)}_full", queue.size(), capacity)
        else:
            least, room = int(min_after_dequeue), int(capacity - min_after_dequeue)
            summarize_fullness(f"fraction_over_{least}_of_{room}_full", raw.Maximum(queue.size() - least, 0), room)
        take = queue.dequeue_up_to if allow_smaller_final_batch else queue.dequeue_many
        return examples.restored(as_list(take(batch_size, name=scope)))


@_also_with_old_keywords
def batch(
    tensors: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name
    return _batches([tensors], True, *common, name or "batch", num_threads=num_threads, dynamic_pad=dynamic_pad)


def maybe_batch(
    tensors: Any,
    keep_input: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name
    return _batches([tensors], keep_input, *common, name or "batch", num_threads=num_threads, dynamic_pad=dynamic_pad)


@_also_with_old_keywords
def batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name
    return _batches(tensors_list, True, *common, name or "batch_join", dynamic_pad=dynamic_pad)


def maybe_batch_join(
    tensors_list: Sequence[Any],
    keep_input: Any,
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name
    return _batches(tensors_list, keep_input, *common, name or "batch_join", dynamic_pad=dynamic_pad)


@_also_with_old_keywords
def shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name
    return _batches(
        [tensors],
        True,
        *common,
        name or "shuffle_batch",
        num_threads=num_threads,
        min_after_dequeue=min_after_dequeue,
        seed=seed,
    )


def maybe_shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name
    return _batches(
        [tensors],
        keep_input,
        *common,
        name or "shuffle_batch",
        num_threads=num_threads,
        min_after_dequeue=min_after_dequeue,
        seed=seed,
    )


@_also_with_old_keywords
def shuffle_batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name
    return _batches(
        tensors_list, True, *common, name or "shuffle_batch_join", min_after_dequeue=min_after_dequeue, seed=seed
    )


def maybe_shuffle_batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name
    return _batches(
        tensors_list, keep_input, *common, name or "shuffle_batch_join", min_after_dequeue=min_after_dequeue, seed=seed
    )

"""Batches of segments of long sequences, which carry an RNN's state from each segment to the next.

All the segments of an example enter a barrier at once. A segment is complete when its states have been saved.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from stillflow.api.array.constants import zeros
from stillflow.api.array.shapes import shape
from stillflow.api.assertions.values import assert_equal, assert_less_equal, assert_non_negative
from stillflow.api.control_flow.ordering import group, with_dependencies
from stillflow.api.math.reductions import count_nonzero
from stillflow.api.queues.meeting_points import Barrier
from stillflow.api.queues.queues import FIFOQueue
from stillflow.api.queues.runners import QueueRunner, add_queue_runner
from stillflow.api.random.sampling import random_uniform
from stillflow.graph import dtypes, errors
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.ops import Operation, Tensor, raw
from stillflow.ops.indexing import boolean_mask

Named = Mapping[str, Any]
_TOO_SMALL = "capacity needs to be >= batch_size."
_PROGRESS = "length", "total_length", "next_key", "sequence", "sequence_count"


def _tensors(named: Named) -> dict[str, Tensor]:
    if any(isinstance(value, SparseTensor) for value in named.values()):
        raise errors.NotInStillflowError("sparse tensors in batches of sequence segments")
    return {name: convert_to_tensor(named[name]) for name in sorted(named)}


def _repeated(value: Tensor, count: Tensor) -> Tensor:
    return raw.GatherV2(value[None], zeros([count], dtypes.int32), 0)


def _cut(sequence: Tensor, count: Tensor, num_unroll: int) -> Tensor:
    sequence.shape[1:].assert_is_fully_defined()
    check = assert_equal(shape(sequence)[0], count * num_unroll, message="Lengths must be one multiple of num_unroll.")
    return raw.Reshape(with_dependencies([check], sequence), [count, num_unroll, *sequence.shape[1:].as_list()])


class SequenceQueueingStateSaver:
    """`capacity` limits the number of examples that have not come to their end."""

    def __init__(
        self,
        batch_size: Any,
        num_unroll: int,
        input_length: Any,
        input_key: Any,
        input_sequences: Named,
        input_context: Named,
        initial_states: Named,
        capacity: int | None = None,
        allow_small_batch: bool = False,
        name: str | None = None,
    ) -> None:
        if not input_sequences or not initial_states:
            raise ValueError("At least one sequence and one state must be given.")
        if capacity is not None and isinstance(batch_size, int) and capacity < batch_size:
            raise ValueError(f"capacity {capacity} needs to be >= batch_size {batch_size}.")
        self.batch_size, self.num_unroll, self._allow_small_batch = batch_size, num_unroll, allow_small_batch
        with name_scope(name, "InputQueueingStateSaver") as self.name:
            keys, parts = self._segments(input_key, input_length, _tensors(input_sequences), _tensors(input_context))
            states = {("state", name): value[None] for name, value in _tensors(initial_states).items()}
            everything = parts | states
            self._components = list(everything)
            types, shapes = zip(*((part.dtype.base_dtype, part.shape[1:]) for part in everything.values()))
            self.barrier = Barrier(list(types), list(shapes))
            self._places = FIFOQueue(capacity or -1, dtypes.int32, [()])
            # One insertion after another, so that the first settles the order of all the example's segments.
            fits = [] if capacity is None else [assert_less_equal(batch_size, capacity, message=_TOO_SMALL)]
            with control_dependencies([keys, *everything.values(), *fits]):
                step = self._places.enqueue(0)
            for index, (component, part) in enumerate(everything.items()):
                with control_dependencies([step]):
                    step = self.barrier.insert_many(index, keys[:1] if component in states else keys, part)
            self.prefetch_op = step
            self.next_batch = NextQueuedSequenceBatch(self)

    def _segments(self, key: Any, length: Any, sequences: Named, context: Named) -> tuple[Tensor, dict[Any, Tensor]]:
        key = raw.EnsureShape(convert_to_tensor(key, dtypes.string), shape=[])
        length = raw.EnsureShape(convert_to_tensor(length, dtypes.int32), shape=[])
        steps = shape(next(iter(sequences.values())))[0]
        length = with_dependencies([assert_non_negative(length), assert_less_equal(length, steps)], length)
        count = steps // self.num_unroll
        numbers = raw.Range(0, count, 1)
        number_texts, count_text = (raw.AsString(each, width=5, fill="0") for each in (numbers, count))
        keys = raw.StringJoin([number_texts, "_of_", count_text, ":", key])
        progress = [
            raw.Minimum(raw.Maximum(length - numbers * self.num_unroll, 0), self.num_unroll),
            _repeated(length, count),
            raw.ConcatV2([keys[1:], raw.StringJoin(["STOP:", key])[None]], 0),
            numbers,
            _repeated(count, count),
        ]
        parts: dict[Any, Tensor] = dict(zip(_PROGRESS, progress))
        parts |= {("sequence", name): _cut(value, count, self.num_unroll) for name, value in sequences.items()}
        return keys, parts | {("context", name): _repeated(value, count) for name, value in context.items()}

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Operation:
        return group([each.close(cancel_pending_enqueues) for each in (self.barrier, self._places)], name=name)


class NextQueuedSequenceBatch:
    """A segment of each of the oldest examples. Every run that reads it must also save each state."""

    def __init__(self, state_saver: SequenceQueueingStateSaver) -> None:
        saver = self._state_saver = state_saver
        self.insertion_index, self.key, values = saver.barrier.take_many(saver.batch_size, saver._allow_small_batch)
        taken: dict[Any, Tensor] = dict(zip(saver._components, values))
        self.length, self.total_length, self.next_key, self.sequence, self.sequence_count = values[: len(_PROGRESS)]
        self.sequences, self.context, self._states = (
            {key[1]: value for key, value in taken.items() if key[0] == kind}
            for kind in ("sequence", "context", "state")
        )
        self.batch_size = shape(self.key)[0]
        self._goes_on = self.sequence + 1 < self.sequence_count
        self._freed = saver._places.dequeue_many(count_nonzero(~self._goes_on, dtype=dtypes.int32))

    def state(self, state_name: str) -> Tensor:
        return self._states[state_name]

    def save_state(self, state_name: str, value: Any, name: str | None = None) -> Operation:
        if state_name not in self._states:
            raise KeyError(f"state was not declared: {state_name}")
        with name_scope(name, "InputQueueingStateSaver_SaveState", [value]), control_dependencies([self._freed]):
            keys, rows = (boolean_mask(each, self._goes_on) for each in (self.next_key, value))
            saver = self._state_saver
            return saver.barrier.insert_many(saver._components.index(("state", state_name)), keys, rows)


def batch_sequences_with_states(
    input_key: Any,
    input_sequences: Named,
    input_context: Named,
    input_length: Any,
    initial_states: Named,
    num_unroll: int,
    batch_size: Any,
    num_threads: int = 3,
    capacity: int = 1000,
    allow_small_batch: bool = True,
    pad: bool = True,
    make_keys_unique: bool = False,
    make_keys_unique_seed: int | None = None,
    name: str | None = None,
) -> NextQueuedSequenceBatch:
    with name_scope(name, "batch_sequences_with_states"):
        sequences = _tensors(input_sequences)
        if input_length is None:
            if not pad:
                raise ValueError("input_length must be provided if pad is False.")
            input_length = shape(next(iter(sequences.values())))[0]
        if pad:
            sequences = {name: _padded(value, num_unroll) for name, value in sequences.items()}
        if make_keys_unique:
            suffix = random_uniform([], 0, dtypes.int64.max, dtypes.int64, make_keys_unique_seed)
            input_key = raw.StringJoin([input_key, raw.AsString(suffix)])
        example = input_length, input_key, sequences, input_context, initial_states
        saver = SequenceQueueingStateSaver(batch_size, num_unroll, *example, capacity, allow_small_batch)
        ends = errors.OutOfRangeError, errors.CancelledError
        closing = saver.close(), saver.close(cancel_pending_enqueues=True)
        add_queue_runner(QueueRunner(saver.barrier, [saver.prefetch_op] * num_threads, *closing, ends))
        return saver.next_batch


def _padded(sequence: Tensor, multiple: int) -> Tensor:
    inner = sequence.shape[1:].as_list()
    missing = zeros([raw.FloorMod(-shape(sequence)[0], multiple), *inner], sequence.dtype)
    padded = raw.ConcatV2([sequence, missing], 0)
    padded.set_shape([None, *inner])
    return padded

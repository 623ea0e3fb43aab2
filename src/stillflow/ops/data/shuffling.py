"""Shuffling. With a seed, the order is TensorFlow's."""

from __future__ import annotations

import itertools
import secrets
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from stillflow.ops import Namespace
from stillflow.ops.data.cursors import LARGEST_CHUNK, Chunk, Cursor, Dataset, Scope, Seeds
from stillflow.ops.data.declaring import TypedDataset, dataset_op, require_positive
from stillflow.ops.data.sequences import repeated
from stillflow.ops.random.bits import philox

_BLOCKS = 1024


def settled_seeds(node_name: str, seed: int, seed2: int) -> Callable[[Scope], Seeds]:
    """Two zeros mean no seed. Those drawn instead are the same wherever this dataset is used."""
    if seed or seed2:
        return lambda scope: (seed, seed2)
    drawn = secrets.randbits(63), secrets.randbits(63)
    by_pass: dict[Any, Seeds] = {}

    def seeds(scope: Scope) -> Seeds:
        if scope.abandoned not in by_pass:
            by_pass[scope.abandoned] = scope.repeatable(node_name, drawn)
        return by_pass[scope.abandoned]

    return seeds


def random_words(seed: int, seed2: int) -> Iterator[int]:
    """Philox's 32-bit numbers, without end."""
    counters = (np.arange(start, start + _BLOCKS, dtype=np.uint64) for start in itertools.count(0, _BLOCKS))
    return itertools.chain.from_iterable(philox(seed, seed2, block).ravel().tolist() for block in counters)


class _Shuffled(Cursor):
    def __init__(self, source: Cursor, capacity: int, words: Iterator[int]) -> None:
        self._source, self._capacity, self._words = source, capacity, words
        self._buffer: list[Any] = []
        self._start = 0  # what lies before this in the buffer has been given
        self._is_drained = False

    def take(self, most: int) -> Chunk:
        buffer, capacity, start = self._buffer, self._capacity, self._start
        while len(buffer) - start < capacity and not self._is_drained:
            more = self._source.take(min(start + capacity + most - 1 - len(buffer), max(most, LARGEST_CHUNK)))
            buffer += more
            self._is_drained = not more
        end = len(buffer)
        stop = min(start + most, end if self._is_drained else end - capacity + 1)
        chunk = []
        for front, word in zip(range(start, stop), self._words):
            chosen = front + word % (capacity if front + capacity <= end else end - front)
            chunk.append(buffer[chosen])
            buffer[chosen], buffer[front] = buffer[front], None
        if 2 * stop > end:
            del buffer[:stop]
            stop = 0
        self._start = stop
        return chunk


def _epochs(source: Dataset, capacity: int, seeds: Callable[[Scope], Seeds]) -> Callable[[Scope], Callable[[], Cursor]]:
    def start(scope: Scope) -> Callable[[], Cursor]:
        words = random_words(*seeds(scope))
        return lambda: _Shuffled(source.open(scope), capacity, words)

    return start


@dataset_op("input_dataset: variant, buffer_size: int64, seed: int64, seed2: int64", static="buffer_size seed seed2")
class ShuffleDataset(TypedDataset):
    reshuffle_each_iteration: bool = True

    def kernel(self, xp: Namespace, source: Dataset, buffer_size: int, seed: int, seed2: int) -> Dataset:
        require_positive("buffer_size", buffer_size)
        seeds = settled_seeds(self.node_name, seed, seed2)
        epochs = _epochs(source, buffer_size, seeds)
        if not self.reshuffle_each_iteration:
            return Dataset(lambda scope: epochs(scope)(), source.size)
        # Seeds that were drawn here end with this dataset, of which a `flat_map` makes any number.
        unseeded: dict[Any, Iterator[int]] = {}

        def open(scope: Scope) -> Cursor:
            if seed or seed2:
                seeder = scope.state(self, lambda: random_words(seed, seed2))
            else:
                seeder = unseeded.setdefault((scope.abandoned, scope.path), random_words(*seeds(scope)))
            return _Shuffled(source.open(scope), buffer_size, random_words(next(seeder), next(seeder)))

        return Dataset(open, source.size, epochs)


@dataset_op(
    "input_dataset: variant, buffer_size: int64, seed: int64, seed2: int64, count: int64",
    static="buffer_size seed seed2 count",
)
class ShuffleAndRepeatDataset(TypedDataset):
    def kernel(self, xp: Namespace, source: Dataset, buffer_size: int, seed: int, seed2: int, count: int) -> Dataset:
        require_positive("buffer_size", buffer_size)
        return repeated(_epochs(source, buffer_size, settled_seeds(self.node_name, seed, seed2)), source.size, count)

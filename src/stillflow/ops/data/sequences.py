"""Datasets that choose, repeat or join the elements of others, and leave each as it is."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

from stillflow.graph.errors import OpError
from stillflow.ops import Array, Namespace, invalid
from stillflow.ops.data.background import ReadAhead
from stillflow.ops.data.cursors import (
    INFINITE,
    INTERRUPTIONS,
    LARGEST_CHUNK,
    UNKNOWN_SIZE,
    Buffered,
    Chunk,
    Cursor,
    Dataset,
    Element,
    Items,
    OneByOne,
    Scope,
)
from stillflow.ops.data.declaring import TypedDataset, dataset_op, once_experimental

AUTOTUNE = -1
_AUTOTUNED_PREFETCH = 2


class Chain(Cursor):
    """One cursor after another. `following(had_elements)` opens the next, or gives None."""

    def __init__(self, following: Callable[[bool], Cursor | None]) -> None:
        self._following: Callable[[bool], Cursor | None] | None = following
        self._current: Cursor | None = None
        self._had_elements = True

    def take(self, most: int) -> Chunk:
        while self._following is not None:
            if self._current is None:
                self._current = self._following(self._had_elements)
                self._had_elements = False
                if self._current is None:
                    self._following = None
            elif chunk := self._current.take(most):
                self._had_elements = True
                return chunk
            else:
                self._current = None
        return []


def chain_of(cursors: Iterator[Cursor]) -> Cursor:
    return Chain(lambda had_elements: next(cursors, None))


def repeated(epochs: Callable[[Scope], Callable[[], Cursor]], size: int, count: int) -> Dataset:
    def open(scope: Scope) -> Cursor:
        open_epoch = epochs(scope)
        if count < 0:
            return Chain(lambda had_elements: open_epoch() if had_elements else None)
        return chain_of(open_epoch() for _ in range(count))

    return Dataset(open, 0 if not (size and count) else INFINITE if count < 0 else size * count if size > 0 else size)


@dataset_op("input_dataset: variant, count: int64", static="count")
class RepeatDataset(TypedDataset):
    def kernel(self, xp: Namespace, source: Dataset, count: int) -> Dataset:
        return repeated(source.epochs or (lambda scope: functools.partial(source.open, scope)), source.size, count)


@dataset_op("input_dataset: variant, another_dataset: variant")
class ConcatenateDataset(TypedDataset):
    def kernel(self, xp: Namespace, *parts: Dataset) -> Dataset:
        sizes = [part.size for part in parts]
        return Dataset(
            lambda scope: chain_of(part.open(scope.branch(index)) for index, part in enumerate(parts)),
            INFINITE if INFINITE in sizes else UNKNOWN_SIZE if UNKNOWN_SIZE in sizes else sum(sizes),
        )


class _Taken(Cursor):
    def __init__(self, source: Cursor, count: int) -> None:
        self._source, self._left = source, count

    def take(self, most: int) -> Chunk:
        if not self._left:
            self._source = Items(())  # This lets go of a generator or a file.
            return []
        chunk = self._source.take(min(most, self._left))
        self._left -= len(chunk)
        return chunk


@dataset_op("input_dataset: variant, count: int64", static="count")
class TakeDataset(TypedDataset):
    def kernel(self, xp: Namespace, source: Dataset, count: int) -> Dataset:
        if count < 0:
            return Dataset(source.open, source.size)
        size = count if source.size == INFINITE else min(source.size, count)
        return Dataset(lambda scope: _Taken(source.open(scope), count), size)


class _Strided(Cursor):
    """Every `step`th element from `first` on."""

    def __init__(self, source: Cursor, scope: Scope, first: int, step: int) -> None:
        self._source, self._scope, self._to_skip, self._step = source, scope, first, step

    def take(self, most: int) -> Chunk:
        while chunk := self._source.take(min(self._to_skip + (most - 1) * self._step + 1, max(most, LARGEST_CHUNK))):
            kept = chunk[self._to_skip :: self._step]
            self._to_skip += len(kept) * self._step - len(chunk)
            if kept:
                return kept
            self._scope.check()
        return []


def _strided(source: Dataset, first: int, step: int) -> Dataset:
    size = source.size if source.size < 0 else len(range(first, source.size, step))
    return Dataset(lambda scope: _Strided(source.open(scope), scope, first, step), size)


@dataset_op("input_dataset: variant, count: int64", static="count")
class SkipDataset(TypedDataset):
    def kernel(self, xp: Namespace, source: Dataset, count: int) -> Dataset:
        return Dataset(lambda scope: chain_of(iter(())), 0) if count < 0 else _strided(source, count, 1)


@dataset_op("input_dataset: variant, num_shards: int64, index: int64", static="num_shards index")
class ShardDataset(TypedDataset):
    def kernel(self, xp: Namespace, source: Dataset, num_shards: int, index: int) -> Dataset:
        if num_shards <= 0:
            raise invalid(f"Number of shards must be greater than zero (currently num_shards = {num_shards}).")
        if not 0 <= index < num_shards:
            raise invalid(f"Index must be between 0 and {num_shards - 1} (currently index = {index}).")
        return _strided(source, index, num_shards)


def _open_each(datasets: Sequence[Dataset], scope: Scope) -> list[Buffered]:
    return [Buffered(dataset.open(scope.branch(index))) for index, dataset in enumerate(datasets)]


class _Zipped(OneByOne):
    def __init__(self, sources: list[Buffered]) -> None:
        self._sources = sources

    def next(self, wanted: int) -> Element | None:
        element: list[Array] = []
        for source in self._sources:
            if (part := source.next(wanted)) is None:
                self._sources = []
                return None
            element += part
        return element if self._sources else None


@dataset_op("input_datasets: N*variant")
class ZipDataset(TypedDataset):
    def kernel(self, xp: Namespace, sources: list[Dataset]) -> Dataset:
        size = min((source.size for source in sources if source.size != INFINITE), default=INFINITE)
        return Dataset(lambda scope: _Zipped(_open_each(sources, scope)), size)


class _Directed(OneByOne):
    def __init__(self, choices: Buffered, sources: list[Buffered], scope: Scope) -> None:
        self._choices, self._count, self._scope = choices, len(sources), scope
        self._live = dict(enumerate(sources))

    def next(self, wanted: int) -> Element | None:
        while self._live and (choice := self._choices.next(wanted)) is not None:
            index = int(choice[0])
            if not 0 <= index < self._count:
                raise invalid(f"Selector index out of range: {index} >= {self._count}")
            if index in self._live and (element := self._live[index].next()) is not None:
                return element
            self._live.pop(index, None)
            self._scope.check()
        return None


@once_experimental
@dataset_op("selector_input_dataset: variant, data_input_datasets: N*variant")
class DirectedInterleaveDataset(TypedDataset):
    def kernel(self, xp: Namespace, selector: Dataset, sources: list[Dataset]) -> Dataset:
        return Dataset(lambda scope: _Directed(Buffered(selector.open(scope)), _open_each(sources, scope), scope))


class Filtered(Cursor):
    def __init__(self, source: Cursor, scope: Scope, keeps: Callable[[Element], bool]) -> None:
        self._source, self._scope, self._keeps = source, scope, keeps

    def take(self, most: int) -> Chunk:
        while chunk := self._source.take(most):
            if kept := list(filter(self._keeps, chunk)):
                return kept
            self._scope.check()
        return []


@once_experimental
@dataset_op("input_dataset: variant")
class UniqueDataset(TypedDataset):
    def kernel(self, xp: Namespace, source: Dataset) -> Dataset:
        def open(scope: Scope) -> Cursor:
            seen: dict[object, int] = {}
            numbers = itertools.count()

            def is_new(element: Element) -> bool:
                value, number = element[0], next(numbers)
                return seen.setdefault((value.shape, *value.ravel().tolist()), number) == number

            return Filtered(source.open(scope), scope, is_new)

        return Dataset(open)


class _Forgiving(Cursor):
    def __init__(self, source: Cursor, scope: Scope) -> None:
        self._source, self._scope = source, scope

    def take(self, most: int) -> Chunk:
        while True:
            try:
                return self._source.take(most)
            except INTERRUPTIONS:
                raise
            except OpError:
                self._scope.check()


@once_experimental
@dataset_op("input_dataset: variant")
class IgnoreErrorsDataset(TypedDataset):
    def kernel(self, xp: Namespace, source: Dataset) -> Dataset:
        return Dataset(lambda scope: _Forgiving(source.open(scope), scope))


@dataset_op("input_dataset: variant, buffer_size: int64", static="buffer_size")
class PrefetchDataset(TypedDataset):
    slack_period: int = 0
    legacy_autotune: bool = True

    def kernel(self, xp: Namespace, source: Dataset, buffer_size: int) -> Dataset:
        if buffer_size < AUTOTUNE:
            raise invalid(f"buffer_size must be >= 0 or set buffer_size to be {AUTOTUNE} for auto-tuning")
        if not buffer_size:
            return source
        capacity = _AUTOTUNED_PREFETCH if buffer_size == AUTOTUNE else buffer_size
        return Dataset(lambda scope: ReadAhead(source.open(scope), scope, capacity), source.size)


class _Tuning(TypedDataset):
    """TensorFlow's graphs say with these how to run a pipeline. Its elements stay the same."""

    def kernel(self, xp: Namespace, source: Dataset, *settings: Array) -> Dataset:
        return source


@dataset_op("input_dataset: variant, optimizations: string")
class OptimizeDataset(_Tuning):
    optimization_configs: Sequence[str] = ()


@dataset_op("input_dataset: variant")
class ModelDataset(_Tuning):
    algorithm: int = 0
    cpu_budget: int = 0


@once_experimental
@dataset_op("input_dataset: variant, max_intra_op_parallelism: int64")
class MaxIntraOpParallelismDataset(_Tuning):
    pass


@once_experimental
@dataset_op("input_dataset: variant, num_threads: int64")
class PrivateThreadPoolDataset(_Tuning):
    pass

"""Datasets whose function makes a dataset, of one element or of a group."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterator
from typing import Any

from stillflow.graph.functions import Function
from stillflow.ops import Array, Namespace, invalid
from stillflow.ops.data.background import ReadAhead, gains_from_threads
from stillflow.ops.data.cursors import Buffered, Chunk, Cursor, Dataset, Element, Items, OneByOne, Scope, dataset_of
from stillflow.ops.data.declaring import TypedDataset, dataset_op, once_experimental, require_positive
from stillflow.ops.data.sequences import AUTOTUNE, Chain


def _opener(source: Dataset, scope: Scope, function: Function, captured: list[Any]) -> Callable[[], Cursor | None]:
    """Opens the dataset of the source's next element."""
    elements, call, numbers = source.open(scope), scope.bind(function, captured), itertools.count()

    def open_next() -> Cursor | None:
        scope.check()
        chunk = elements.take(1)
        return call(chunk[0])[0].open(scope.branch(next(numbers))) if chunk else None

    return open_next


@dataset_op("input_dataset: variant, other_arguments: *Targuments")
class FlatMapDataset(TypedDataset):
    f: Function

    def kernel(self, xp: Namespace, source: Dataset, captured: list[Any]) -> Dataset:
        def open(scope: Scope) -> Cursor:
            open_next = _opener(source, scope, self.f, captured)
            return Chain(lambda had_elements: open_next())

        return Dataset(open)


class _Interleaved(OneByOne):
    def __init__(self, open_next: Callable[[], Cursor | None], cycle_length: int, block_length: int) -> None:
        self._open_next: Callable[[], Cursor | None] | None = open_next
        self._cycle_length, self._block_length = cycle_length, block_length
        self._open: dict[int, Buffered] = {}
        self._place = self._given = 0

    def next(self, wanted: int) -> Element | None:
        while self._open or self._open_next is not None:
            current = self._open.get(self._place)
            if current is None and self._open_next is not None:
                if (cursor := self._open_next()) is None:
                    self._open_next = None
                else:
                    self._open[self._place] = Buffered(cursor)
                continue
            element = None if current is None else current.next(wanted // self._cycle_length or 1)
            self._given += 1
            if element is None:
                self._open.pop(self._place, None)
            if element is None or self._given == self._block_length:
                self._place, self._given = (self._place + 1) % self._cycle_length, 0
            if element is not None:
                return element
        return None


_INTERLEAVE = "input_dataset: variant, other_arguments: *Targuments, cycle_length: int64, block_length: int64"


class _Interleaves(TypedDataset):
    f: Function

    def interleaved(self, source: Dataset, captured: list[Any], cycle: int, block: int, ahead: int = 0) -> Dataset:
        """Each open dataset works `ahead` in a thread of its own, unless they would only take turns at the GIL."""
        cycle = (os.cpu_count() or 1) if cycle == AUTOTUNE else cycle
        require_positive("cycle_length", cycle)
        require_positive("block_length", block)
        in_threads = ahead > 0 and gains_from_threads(self.f)

        def open(scope: Scope) -> Cursor:
            open_next = _opener(source, scope, self.f, captured)

            def open_in_thread() -> Cursor | None:
                cursor = open_next()
                return cursor and ReadAhead(cursor, scope, ahead)

            return _Interleaved(open_in_thread if in_threads else open_next, cycle, block)

        return Dataset(open)


@dataset_op(_INTERLEAVE, static="cycle_length block_length")
class InterleaveDataset(_Interleaves):
    def kernel(self, xp: Namespace, source: Dataset, captured: list[Any], cycle: int, block: int) -> Dataset:
        return self.interleaved(source, captured, cycle, block)


@dataset_op(f"{_INTERLEAVE}, num_parallel_calls: int64", static="cycle_length block_length num_parallel_calls")
class ParallelInterleaveDatasetV2(_Interleaves):
    sloppy: bool = False  # allows any order, of which the strict one is one

    def kernel(
        self, xp: Namespace, source: Dataset, captured: list[Any], cycle: int, block: int, calls: int
    ) -> Dataset:
        if calls != AUTOTUNE:
            require_positive("num_parallel_calls", calls)
        if calls > cycle > 0:
            raise invalid("num_parallel_calls must less than or equal to cycle_length.")
        return self.interleaved(source, captured, cycle, block, 0 if calls == 1 else 2 * block)


@once_experimental
@dataset_op(
    f"{_INTERLEAVE}, sloppy: bool, buffer_output_elements: int64, prefetch_input_elements: int64",
    static="cycle_length block_length buffer_output_elements",
)
class ParallelInterleaveDataset(_Interleaves):
    def kernel(
        self,
        xp: Namespace,
        source: Dataset,
        captured: list[Any],
        cycle: int,
        block: int,
        sloppy: Array,
        ahead: int,
        inputs_ahead: Array,
    ) -> Dataset:
        require_positive("buffer_output_elements", ahead)
        return self.interleaved(source, captured, cycle, block, ahead)


def _key(results: list[Array]) -> int:
    if results[0].ndim:
        raise invalid("`key_func` must return a scalar int64.")
    return int(results[0])


class _Grouper:
    """Opens the dataset of each group as it fills up, and at the end those of the rest, by key."""

    def __init__(
        self, rule: GroupByWindowDataset, source: Cursor, scope: Scope, captured: tuple[list[Any], ...]
    ) -> None:
        functions = rule.key_func, rule.reduce_func, rule.window_size_func
        self._key_of, self._reduce, self._size_of = map(scope.bind, functions, captured)
        self._source, self._scope = Buffered(source), scope
        self._groups: dict[int, tuple[Array, int, Chunk]] = {}

    def __call__(self, had_elements: bool) -> Cursor | None:
        groups, wanted = self._groups, 1
        while (element := self._source.next(wanted)) is not None:
            keys = self._key_of(element)
            if (key := _key(keys)) not in groups:
                size = _key(self._size_of(keys))
                require_positive("Window size", size)
                groups[key] = keys[0], size, []
            _, size, members = groups[key]
            members.append(element)
            if len(members) == size:
                return self._open(key)
            wanted = size - len(members)
        return self._open(min(groups)) if groups else None

    def _open(self, key: int) -> Cursor:
        self._scope.check()
        value, _, members = self._groups.pop(key)
        return self._reduce([value, dataset_of(members)])[0].open(self._scope)


def _captures(*functions: str) -> str:
    return ", ".join(f"{name}_other_arguments: *T{name}_other_arguments" for name in functions)


@once_experimental
@dataset_op(f"input_dataset: variant, {_captures('key_func', 'reduce_func', 'window_size_func')}")
class GroupByWindowDataset(TypedDataset):
    key_func: Function
    reduce_func: Function
    window_size_func: Function

    def kernel(self, xp: Namespace, source: Dataset, *captured: list[Any]) -> Dataset:
        return Dataset(lambda scope: Chain(_Grouper(self, source.open(scope), scope, captured)))


@once_experimental
@dataset_op(f"input_dataset: variant, {_captures('key_func', 'init_func', 'reduce_func', 'finalize_func')}")
class GroupByReducerDataset(TypedDataset):
    key_func: Function
    init_func: Function
    reduce_func: Function
    finalize_func: Function

    def kernel(self, xp: Namespace, source: Dataset, *captured: list[Any]) -> Dataset:
        def reduced(scope: Scope) -> Iterator[Element]:
            functions = self.key_func, self.init_func, self.reduce_func, self.finalize_func
            key_of, start, reduce, finalize = map(scope.bind, functions, captured)
            states: dict[int, list[Any]] = {}
            for element in source.open(scope).each(scope):
                key = _key(keys := key_of(element))
                states[key] = reduce([*(states[key] if key in states else start(keys)), *element])
            for key in sorted(states):
                yield finalize(states[key])

        return Dataset(lambda scope: Items(reduced(scope)))

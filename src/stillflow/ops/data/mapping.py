"""Datasets that run a function on each element."""

from __future__ import annotations

import functools
import os
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from stillflow.graph.errors import OpError, OutOfRangeError
from stillflow.graph.functions import Function
from stillflow.ops import Array, Namespace, invalid
from stillflow.ops.data.background import PYTHON_CALLS, ReadAhead, calls_python, gains_from_threads, outcomes_of
from stillflow.ops.data.batching import batched
from stillflow.ops.data.cursors import Buffered, Chunk, Cursor, Dataset, Element, OneByOne, Scope
from stillflow.ops.data.declaring import TypedDataset, dataset_op, once_experimental, require_positive
from stillflow.ops.data.sequences import AUTOTUNE, Filtered
from stillflow.ops.data.vectorizing import ChunkParser, Vectorizer

_PYTHON_CALLS_PER_CORE = 4  # A program's own function may spend its time waiting.

Outcomes = Sequence[Element | OpError]


class Mapped(Cursor):
    """`apply` gives the result or the error for each element of a chunk. No chunk is longer than `longest`."""

    def __init__(
        self, source: Cursor, apply: Callable[[Chunk], Outcomes], longest: int | None = None, may_end: bool = True
    ) -> None:
        self._source: Cursor | None = source
        self._apply, self._longest, self._may_end = apply, longest, may_end
        self._outcomes: deque[Any] = deque()

    def take(self, most: int) -> Chunk:
        outcomes = self._outcomes
        if not outcomes and self._source is not None:
            outcomes += self._apply(self._source.take(min(most, self._longest or most)))
        chunk: Chunk = []
        for _ in range(min(most, len(outcomes))):
            if isinstance(outcomes[0], OpError):
                return chunk or self._fail(outcomes.popleft())
            chunk.append(outcomes.popleft())
        return chunk

    def _fail(self, error: OpError) -> Chunk:
        if not isinstance(error, OutOfRangeError):
            raise error
        if not self._may_end:
            raise invalid(f"Function invocation produced OutOfRangeError: {error.message}")
        self._source = None  # This is how a function ends the sequence.
        self._outcomes.clear()
        return []


def _has_order(function: Function) -> bool:
    """Whether a call can see, or be seen by, the calls of other functions. Each random op has its own numbers."""
    return any(
        op.type.startswith((*PYTHON_CALLS, "Print", "Assign", "Resource", "ReadVariable", "Queue", "IteratorGet"))
        for op in function.whole_body()
    )


def _applying(
    call: Callable[[Element], Element], source: Cursor, scope: Scope, function: Function, may_end: bool = True
) -> Cursor:
    longest = 1 if _has_order(function) else None
    return Mapped(source, lambda chunk: outcomes_of(call, chunk, 1, scope), longest, may_end)


class _Maps(TypedDataset):
    f: Function
    preserve_cardinality: bool = False

    @functools.cached_property
    def _vectorizer(self) -> Vectorizer:
        return Vectorizer(self.f)

    @functools.cached_property
    def _parser(self) -> ChunkParser:
        return ChunkParser(self.f)

    @functools.cached_property
    def _is_ordered(self) -> bool:
        return _has_order(self.f)

    def mapped(self, source: Dataset, captured: list[Any], parallel_calls: int | None = None) -> Dataset:
        if parallel_calls == AUTOTUNE:
            parallel_calls = os.cpu_count() or 1
        if parallel_calls is not None:
            require_positive("num_parallel_calls", parallel_calls)
        workers = 1
        if parallel_calls and gains_from_threads(self.f):
            per_core = _PYTHON_CALLS_PER_CORE if calls_python(self.f) else 1
            workers = min(parallel_calls, per_core * (os.cpu_count() or 1))
        longest = 1 if workers == 1 and self._is_ordered else None

        def open(scope: Scope) -> Cursor:
            call = scope.bind(self.f, captured)

            def apply(chunk: Chunk) -> Outcomes:
                if results := self._vectorizer.results(chunk, captured, scope):
                    return results
                if inputs := self._parser.inputs_of_rest(chunk, captured, scope):
                    return outcomes_of(scope.bind(self._parser.rest, captured), inputs, workers, scope)
                return outcomes_of(call, chunk, workers, scope)

            cursor = Mapped(source.open(scope), apply, longest, may_end=not self.preserve_cardinality)
            return ReadAhead(cursor, scope, 2 * parallel_calls, parallel_calls) if parallel_calls else cursor

        return Dataset(open, source.size, is_mapped=True)


@once_experimental
@dataset_op("input_dataset: variant, other_arguments: *Targuments")
class MapDataset(_Maps):
    use_inter_op_parallelism: bool = True

    def kernel(self, xp: Namespace, source: Dataset, captured: list[Any]) -> Dataset:
        return self.mapped(source, captured)


@dataset_op(
    "input_dataset: variant, other_arguments: *Targuments, num_parallel_calls: int32", static="num_parallel_calls"
)
class ParallelMapDataset(_Maps):
    use_inter_op_parallelism: bool = True
    sloppy: bool = False  # allows any order, of which the input's is one

    def kernel(self, xp: Namespace, source: Dataset, captured: list[Any], num_parallel_calls: int) -> Dataset:
        return self.mapped(source, captured, num_parallel_calls)


@once_experimental
@dataset_op(
    "input_dataset: variant, other_arguments: *Targuments, batch_size: int64, num_parallel_calls: int64, "
    "drop_remainder: bool",
    static="batch_size num_parallel_calls drop_remainder",
)
class MapAndBatchDataset(_Maps):
    def kernel(
        self, xp: Namespace, source: Dataset, captured: list[Any], size: int, parallel_calls: int, drop_remainder: bool
    ) -> Dataset:
        return batched(self.mapped(source, captured, parallel_calls), size, drop_remainder)


def _truth(results: list[Array]) -> bool:
    if results[0].ndim:
        raise invalid("Filter predicate `f` must return a scalar bool.")
    return bool(results[0])


@dataset_op("input_dataset: variant, other_arguments: *Targuments")
class FilterDataset(TypedDataset):
    predicate: Function

    def kernel(self, xp: Namespace, source: Dataset, captured: list[Any]) -> Dataset:
        def open(scope: Scope) -> Cursor:
            call = scope.bind(self.predicate, captured)
            kept = _applying(
                lambda element: element if _truth(call(element)) else (), source.open(scope), scope, self.predicate
            )
            return Filtered(kept, scope, bool)

        return Dataset(open)


class _TakenWhile(OneByOne):
    def __init__(self, source: Cursor, holds: Callable[[Element], list[Array]]) -> None:
        self._source: Buffered | None = Buffered(source)
        self._holds = holds

    def next(self, wanted: int) -> Element | None:
        element = None if self._source is None else self._source.next()
        if element is None or not _truth(self._holds(element)):
            self._source = None
            return None
        return element


@once_experimental
@dataset_op("input_dataset: variant, other_arguments: *Targuments")
class TakeWhileDataset(TypedDataset):
    predicate: Function

    def kernel(self, xp: Namespace, source: Dataset, captured: list[Any]) -> Dataset:
        return Dataset(lambda scope: _TakenWhile(source.open(scope), scope.bind(self.predicate, captured)))


@once_experimental
@dataset_op("input_dataset: variant, initial_state: *Tstate, other_arguments: *Targuments")
class ScanDataset(TypedDataset):
    f: Function
    preserve_cardinality: bool = False

    def kernel(self, xp: Namespace, source: Dataset, initial_state: list[Any], captured: list[Any]) -> Dataset:
        def open(scope: Scope) -> Cursor:
            call, state = scope.bind(self.f, captured), list(initial_state)

            def step(element: Element) -> Element:
                results = call([*state, *element])
                state[:] = results[: len(state)]
                return results[len(state) :]

            return _applying(step, source.open(scope), scope, self.f, may_end=not self.preserve_cardinality)

        return Dataset(open, source.size)

"""How elements move through a pipeline.

A dataset op gives a `Dataset`, which is a recipe. Each pass over it opens a chain of `Cursor`s, and each cursor asks
the one before it for as many elements as its own caller needs. So Python's cost per call is paid once for a batch, and
nothing is read that was not asked for. An error takes the place of its element, and the pass can go on after it.
"""

from __future__ import annotations

import dataclasses
import itertools
import random
import threading
import zlib
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from stillflow.graph.errors import CancelledError, DeadlineExceededError, OpError
from stillflow.graph.functions import Function
from stillflow.ops.context import Context

Element = Sequence[Any]  # a value for each component
Chunk = list[Element]
Seeds = tuple[int, int]

INTERRUPTIONS = (CancelledError, DeadlineExceededError)  # errors that stand for no element
INFINITE, UNKNOWN_SIZE = -1, -2
LARGEST_CHUNK = 256  # for a cursor that needs many elements for one of its own


class Record(list[Any]):
    """An element that still holds what its file gave, so that an error can say which one it is."""

    __slots__ = ("number", "path")
    path: str
    number: int


class _Caller(threading.local):
    run: Context | None = None  # the run that waits, in this thread, for an element


caller = _Caller()


@dataclasses.dataclass(frozen=True)
class Scope:
    """What the cursors of one iterator share, from its initialisation to the next."""

    run: Context
    abandoned: threading.Event = dataclasses.field(default_factory=threading.Event)
    first_seeds: dict[int, Seeds] = dataclasses.field(
        default_factory=dict
    )  # of each unseeded op; checkpoints keep them
    path: tuple[int, ...] = ()  # tells apart the uses of a dataset that is in the pipeline twice

    def branch(self, index: int) -> Scope:
        return Scope(self.run, self.abandoned, self.first_seeds, (*self.path, index))

    def state(self, key: Hashable, create: Callable[[], Any]) -> Any:
        """State of this place in the pipeline that lasts from one epoch to the next."""
        return self.run.own_resource((self.path, key), create)

    def repeatable(self, node_name: str, drawn: Seeds) -> Seeds:
        """Seeds for a new dataset of an unseeded op. The op's first settle those of all that a `flat_map` makes."""
        key = zlib.crc32(node_name.encode())
        first = self.first_seeds.setdefault(key, drawn)
        later = random.Random(str(first))
        stream = itertools.chain([first], iter(lambda: (later.getrandbits(63), later.getrandbits(63)), None))
        return next(self.run.own_resource(("seeds", key), lambda: stream))

    def bind(self, function: Function, captured: Sequence[Any]) -> Callable[[Element], list[Any]]:
        call = self.run.function(function)
        return (lambda element: call([*element, *captured])) if captured else call

    def check(self) -> None:
        """Cursors call this while they wait, or look for an element that may never come."""
        (caller.run or self.run).check()
        if self.abandoned.is_set():
            raise CancelledError.of("The iterator was initialized again.")


@dataclasses.dataclass(frozen=True, eq=False)
class Dataset:
    open: Callable[[Scope], Cursor]
    size: int = UNKNOWN_SIZE
    # For a shuffle: the epochs that follow each other in one stream of random numbers, as they do in TensorFlow.
    epochs: Callable[[Scope], Callable[[], Cursor]] | None = None
    is_mapped: bool = False  # TensorFlow fuses a map with the batch after it, and an error then costs the whole batch.


class Cursor:
    def take(self, most: int) -> Chunk:
        """From one to `most` elements in a list that is the caller's own, or none at the end and ever after."""
        raise NotImplementedError

    def take_all(self, count: int, past_errors: bool = False) -> Chunk:
        """`count` elements, or fewer at the end. An error discards those before it, or else all of them."""
        chunk: Chunk = []
        errors: list[OpError] = []
        while missing := count - len(chunk) - len(errors):
            try:
                if not (more := self.take(missing)):
                    break
                chunk += more
            except OpError as error:
                if not past_errors or isinstance(error, INTERRUPTIONS):
                    raise
                errors.append(error)
        if errors:
            raise errors[0]
        return chunk

    def each(self, scope: Scope) -> Iterable[Element]:
        """All that is left, singly: elements may be large, and no buffer was asked for."""
        while chunk := self.take(1):
            scope.check()
            yield chunk[0]


class Filling(Cursor):
    """A cursor whose error may come when it has found some elements. Those are given first."""

    _error: OpError | None = None

    def fill(self, chunk: Chunk, most: int) -> None:
        raise NotImplementedError

    def take(self, most: int) -> Chunk:
        chunk: Chunk = []
        if self._error is None:
            try:
                self.fill(chunk, most)
            except OpError as error:
                self._error = error
        if chunk or self._error is None:
            return chunk
        failure, self._error = self._error, None
        raise failure


class OneByOne(Filling):
    def next(self, wanted: int) -> Element | None:
        """One element, of the `wanted` that the caller still needs."""
        raise NotImplementedError

    def fill(self, chunk: Chunk, most: int) -> None:
        for wanted in range(most, 0, -1):
            if (element := self.next(wanted)) is None:
                return
            chunk.append(element)


class Items(Filling):
    """The elements of a Python iterable."""

    def __init__(self, elements: Iterable[Element]) -> None:
        self._elements = iter(elements)

    def fill(self, chunk: Chunk, most: int) -> None:
        chunk.extend(itertools.islice(self._elements, most))  # What came before an error stays in the list.


class Buffered:
    """Gives a cursor's elements singly, and fetches them in chunks."""

    def __init__(self, source: Cursor) -> None:
        self._source = source
        self._fetched: deque[Element] = deque()

    def next(self, wanted: int = 1) -> Element | None:
        fetched = self._fetched
        if not fetched:
            fetched.extend(self._source.take(wanted))
        return fetched.popleft() if fetched else None


def dataset_of(elements: Sequence[Element]) -> Dataset:
    return Dataset(lambda scope: Items(elements), len(elements))

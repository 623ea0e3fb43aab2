"""The four kinds of queue, with TensorFlow's rules for closing and cancelling."""

from __future__ import annotations

import heapq
import itertools
import secrets
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from stillflow.graph.errors import CancelledError, OutOfRangeError
from stillflow.ops import Array, Context, DType, Shape, invalid
from stillflow.ops.queues.elements import Element, own_copy, pad_and_stack, rows_of
from stillflow.ops.queues.waiting import Attempt, MeetingPlace
from stillflow.ops.random.bits import philox

_UNBOUNDED = 2**31 - 1
_BLOCKS_AT_A_TIME = 1024


class FIFOQueue(MeetingPlace):
    """`shapes` is empty if elements may have any."""

    gathers_gradually: ClassVar[bool] = True  # so that a batch may be larger than the capacity

    def __init__(self, name: str, capacity: int, dtypes: Sequence[DType], shapes: Sequence[Shape]) -> None:
        super().__init__(name)
        if shapes and len(shapes) != len(dtypes):
            raise invalid(f"Different number of component types.  Types: {list(dtypes)}, Shapes: {list(shapes)}")
        self.dtypes, self.shapes = list(dtypes), list(shapes)
        self.is_closed = False
        self.items: Any = deque()
        self.capacity = _UNBOUNDED if capacity < 0 else capacity
        self._reserve = 0  # how many elements must stay until the queue is closed
        self._dims = [shape.dims for shape in shapes]

    def _push(self, element: Element) -> None:
        self.items.append(element)

    def _pop(self) -> Element:
        return self.items.popleft()

    def _put_back(self, elements: list[Element]) -> None:
        self.items.extendleft(reversed(elements))

    def enqueue(self, run: Context, components: list[Array]) -> None:
        if [array.shape for array in components] != self._dims:
            self._check_shapes(components, Shape(()))
        element = own_copy(components)
        with self._lock:
            if len(self.items) < self.capacity and not self._puts and not self.is_closed:
                self._push(element)
                if self._takes:
                    self._advance(self._takes)
                return
        self._request(run, self._puts, self._putting(iter([element]), 1))

    def enqueue_many(self, run: Context, components: list[Array]) -> None:
        sizes = [array.shape[:1] for array in components]
        if not sizes[0] or len(set(sizes)) > 1:
            raise invalid(f"All input tensors must have the same size in the 0th dimension, but they have {sizes}")
        self._check_shapes(components, Shape(sizes[0]))
        if count := len(components[0]):
            self._request(run, self._puts, self._putting(rows_of(components), count))

    def enqueue_each(self, run: Context, elements: Sequence[Sequence[Array]]) -> None:
        """Puts none of them if one has a wrong shape."""
        for components in {tuple(array.shape for array in each): each for each in elements}.values():
            self._check_shapes(components, Shape(()))
        self._request(run, self._puts, self._putting(map(own_copy, elements), len(elements)))

    def _check_shapes(self, components: Sequence[Array], batch: Shape) -> None:
        for index, (array, shape) in enumerate(zip(components, self.shapes)):
            if not (batch + shape).is_compatible_with(given := Shape(array.shape)):
                raise invalid(f"Shape mismatch in tuple component {index}. Expected {batch + shape}, got {given}")

    def _putting(self, elements: Iterator[Element], count: int) -> Attempt[None]:
        while not self.is_closed:
            room = max(min(self.capacity - len(self.items), count), 0)
            for element in itertools.islice(elements, room):
                self._push(element)
            if not (count := count - room):
                return
            yield room > 0
        raise CancelledError.of(f"{type(self).__name__} '{self.name}' is closed.")

    def dequeue(self, run: Context) -> Element:
        with self._lock:
            if len(self.items) > self._reserve and not self._takes:
                element = self._pop()
                if self._puts:
                    self._advance(self._puts)
                return element
        return self._request(run, self._takes, self._taking(1, False))[0]

    def take_ready(self, most: int) -> list[Element]:
        """As many as can be dequeued without waiting, up to `most`."""
        with self._lock:
            spare = 0 if self._takes else len(self.items) - self._reserve
            elements = [self._pop() for _ in range(min(spare, most))]
            self._serve()
        return elements

    def dequeue_many(self, run: Context, count: int, allow_fewer: bool) -> list[Array]:
        if not self.shapes:
            kind = type(self).__name__
            raise invalid(f"{kind}'s DequeueMany and DequeueUpTo require the components to have specified shapes.")
        elements = self._request(run, self._takes, self._taking(count, allow_fewer)) if count else []
        columns = zip(*elements) if elements else [()] * len(self.shapes)
        return list(map(pad_and_stack, columns, self.shapes, self.dtypes))

    def _taking(self, count: int, allow_fewer: bool) -> Attempt[list[Element]]:
        taken: list[Element] = []
        try:
            while True:
                wanted, spare = count - len(taken), len(self.items) - self._reserve
                if self.is_closed and spare < wanted:
                    if not (allow_fewer and (taken or spare)):
                        raise OutOfRangeError.of(
                            f"{type(self).__name__} '{self.name}' is closed and has insufficient elements "
                            f"(requested {count}, current size {len(taken) + spare})"
                        )
                    wanted = spare
                if spare >= wanted:
                    return taken + [self._pop() for _ in range(wanted)]
                if moves := spare > 0 and self.gathers_gradually:
                    for _ in range(spare):
                        taken.append(self._pop())
                yield moves
        except (OutOfRangeError, GeneratorExit):
            self._put_back(taken)
            raise

    def close(self, run: Context, cancel_pending_enqueues: bool) -> None:
        if not cancel_pending_enqueues:
            return self._request(run, self._puts, self._closing())
        with self._lock:
            self.is_closed, self._reserve = True, 0
            while self._puts:
                self._puts.popleft().finish(error=CancelledError.of("Enqueue operation was cancelled"))
            self._serve()

    def _closing(self) -> Attempt[None]:
        """Takes its turn after the enqueues that wait."""
        yield from ()
        if self.is_closed:
            raise CancelledError.of(f"Queue '{self.name}' is already closed.")
        self.is_closed, self._reserve = True, 0


class PaddingFIFOQueue(FIFOQueue):
    """Its shapes may have unknown sizes."""


class RandomShuffleQueue(FIFOQueue):
    def __init__(self, *arguments: Any, min_after_dequeue: int, seeds: tuple[int, int]) -> None:
        super().__init__(*arguments)
        if not 0 <= min_after_dequeue < self.capacity:
            raise invalid(f"min_after_dequeue {min_after_dequeue} must be >= 0 and < capacity {self.capacity}")
        self.items, self._reserve = [], min_after_dequeue
        self._words = _random_words(*(seeds if any(seeds) else (secrets.randbits(64), secrets.randbits(64))))

    def _pop(self) -> Element:
        items = self.items
        position = next(self._words) % len(items)
        items[position], items[-1] = items[-1], items[position]
        return items.pop()

    def _put_back(self, elements: list[Element]) -> None:
        self.items.extend(elements)


def _random_words(seed: int, seed2: int) -> Iterator[int]:
    for start in itertools.count(0, _BLOCKS_AT_A_TIME):
        yield from philox(seed, seed2, np.arange(start, start + _BLOCKS_AT_A_TIME, dtype=np.uint64)).ravel().tolist()


class PriorityQueue(FIFOQueue):
    """Gives the element with the lowest first component, and of equal ones the oldest."""

    gathers_gradually = False  # A batch is sorted only if it is taken at once.

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.items, self._arrivals = [], itertools.count()

    def _check_shapes(self, components: Sequence[Array], batch: Shape) -> None:
        super()._check_shapes(components, batch)
        if (shape := components[0].shape[len(batch.dims or ()) :]) != ():
            raise invalid(f"Expected the priority element to be a scalar, but received shape: {Shape(shape)}")

    def _push(self, element: Element) -> None:
        heapq.heappush(self.items, (int(element[0]), next(self._arrivals), element))

    def _pop(self) -> Element:
        return heapq.heappop(self.items)[2]

    def _put_back(self, elements: list[Element]) -> None:
        for element in elements:
            self._push(element)

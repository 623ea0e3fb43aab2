"""`TensorArray`s and the stacks of loop gradients, as compiled code keeps them: equal rows in one buffer.

Whatever these do not cover, such as rows of different shapes, demotes the container to Python.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from stillflow.backends.native import layout, sizes
from stillflow.backends.native.arrays import Traced
from stillflow.backends.native.instructions import POSITIONS, Assign, Buffer, Keep, Kind, Store, View
from stillflow.backends.native.namespace import RecordingNamespace
from stillflow.backends.native.sizes import Int, Symbol, Untraceable, less, require, same
from stillflow.graph.shapes import Shape
from stillflow.ops import Op
from stillflow.runtime.steps import Call

_UNWRITTEN, _WRITTEN, _CLEARED = range(3)


class Rows:
    """Takes its dtype and the shape of its rows from the first that is written."""

    def __init__(self, xp: RecordingNamespace, owner: Hashable) -> None:
        self.xp, self.owner, self.home = xp, owner, xp.recorder.block
        self.buffer = Buffer(np.dtype(np.uint8), Kind.TEMPORARY, xp.recorder.depth)
        self.shape: layout.Dims | None = None
        xp.recorder.add(Keep(self.buffer))
        self.written = self.counter()

    def counter(self) -> Symbol:
        symbol = self.xp.recorder.symbol(1, 0)
        self.xp.recorder.add(Assign({symbol: 0}))
        return symbol

    def count(self, counter: Symbol, amount: Int) -> None:
        self.xp.recorder.add(Assign({counter: counter.size + amount}))

    def accept(self, shape: Sequence[Int], dtype: np.dtype[Any]) -> None:
        if self.shape is None:
            if any(symbol.is_carried or symbol.depth > self.buffer.depth for symbol in sizes.symbols_of(shape)):
                raise Untraceable("the shape of its elements may change from turn to turn")
            self.shape, self.buffer.dtype = tuple(shape), dtype
        if dtype != self.buffer.dtype or tuple(shape) != self.shape:
            raise Untraceable("its elements differ in shape")

    def first(self, count: Int, room: Int) -> Traced:
        """`room` is the number of rows that the buffer must hold."""
        if self.shape is None:
            raise Untraceable("it is read before it is written")
        shape = (count, *self.shape)
        view = View(self.buffer, 0, layout.dense_strides(shape), room * layout.count(self.shape))
        return self.xp.traced(shape, self.buffer.dtype, view)

    def row(self, index: Int, room: Int) -> Traced:
        rows = self.first(room, room)
        return rows.viewed(rows.view.moved(index * rows.view.strides[0], rows.view.strides[1:]), rows.shape[1:])


class Stack(NamedTuple):
    rows: Rows | None  # None until something may have been pushed
    height: Int


def _push(xp: RecordingNamespace, call: Call, stack: Stack, value: Traced) -> list[Any]:
    rows = stack.rows or Rows(xp, call)
    rows.accept(value.shape, value.dtype)
    xp.recorder.guard(sizes.equal(stack.height, rows.written.size))  # Stacks that share these rows must not change.
    rows.row(stack.height, stack.height + 1)[...] = value
    rows.count(rows.written, 1)
    return [Stack(rows, stack.height + 1)]


def _pop(xp: RecordingNamespace, call: Call, stack: Stack) -> list[Any]:
    if stack.rows is None:
        raise Untraceable("its stack is empty")
    xp.recorder.guard(less(0, stack.height))
    return [Stack(stack.rows, stack.height - 1), stack.rows.row(stack.height - 1, 0)]


class TensorArray:
    """A byte for each element tells whether it has been written and read. A dynamic one must be written in order."""

    def __init__(self, xp: RecordingNamespace, call: Call, size: Int) -> None:
        require(less(-1, size))
        self.xp, self.attrs, self.size = xp, call.rule, size
        self.rows = Rows(xp, call)
        self.cleared = self.rows.counter()
        self.states = xp.zeros([size], np.uint8).view.buffer
        self.gradients: dict[str, GradientArray] = {}
        # A loop's gradient joins some first rows with an equal number from each turn. Only `concatenate` allows that.
        self._odd_first: Traced | None = None

    def _state(self, index: Int) -> View:
        return View(self.states, index, (), index + 1 if self.attrs.dynamic_size else self.size)

    def _require_state(self, index: Int, wanted: int) -> None:
        found = self.xp.load(self.xp.traced((), self.states.dtype, self._state(index)), wanted)
        require(sizes.equal(found.tolist(), wanted))

    def _fill_states(self, count: Int, state: int) -> None:
        self.xp.whole(self.states, [count])[...] = state

    def accept(self, shape: Sequence[Int], dtype: np.dtype[Any]) -> None:
        if dtype != self.attrs.dtype.numpy or not _fits(shape, self.attrs.element_shape):
            raise Untraceable("an element does not fit")
        self.rows.accept(shape, dtype)

    def length(self) -> Int:
        return sizes.maximum(self.size, self.rows.written.size) if self.attrs.dynamic_size else self.size

    def write(self, index: Int, value: Traced) -> None:
        may_differ = not self.attrs.identical_element_shapes and self.attrs.element_shape.dims is None
        is_odd = may_differ and same(index, 0) and self.rows.shape is None and self.xp.recorder.block is self.rows.home
        if is_odd and value.dtype == self.attrs.dtype.numpy:
            self._odd_first = self.xp.copy(value)
        else:
            self.accept(value.shape, value.dtype)
        if self.attrs.dynamic_size:
            self.xp.recorder.guard(sizes.equal(index, self.rows.written.size))
        else:
            self.xp.recorder.guard(less(-1, index) * less(index, self.size))
            self._require_state(index, _UNWRITTEN)
        if self.rows.shape is not None:
            self.rows.row(index, index + 1 if self.attrs.dynamic_size else self.size)[...] = value
        self.xp.recorder.add(Store(self._state(index), _WRITTEN))
        self.rows.count(self.rows.written, 1)

    def require_equal_elements(self) -> None:
        if self._odd_first is not None:
            raise Untraceable("its elements may differ in shape")

    def read(self, index: Int) -> Traced:
        self.require_equal_elements()
        limit = self.rows.written.size if self.attrs.dynamic_size else self.size
        self.xp.recorder.guard(less(-1, index) * less(index, limit))
        self._require_state(index, _WRITTEN)
        if self.attrs.clear_after_read:
            self.xp.recorder.add(Store(self._state(index), _CLEARED))
            self.rows.count(self.cleared, 1)
        return self.rows.row(index, 0)

    def write_all(self, value: Traced) -> None:
        self.accept(value.shape[1:], value.dtype)
        count = value.shape[0]
        fits = 1 if self.attrs.dynamic_size else sizes.equal(count, self.size)
        self.xp.recorder.guard(sizes.equal(self.rows.written.size, 0) * fits)
        self.rows.first(count, count)[...] = value
        self._fill_states(count, _WRITTEN)
        self.rows.count(self.rows.written, count)

    def read_all(self, count: Int) -> Traced:
        self.require_equal_elements()
        if self.attrs.identical_element_shapes and not self.attrs.dynamic_size:
            self._write_zeros_in_gaps()
        return self._take_all(count)

    def _write_zeros_in_gaps(self) -> None:
        """An RNN's loop ends with its longest sequence."""
        written = self.rows.written.size
        with self.xp.recorder.when(less(0, written) * less(written, self.size)):
            rows, states = self.rows.first(self.size, self.size), self.xp.whole(self.states, [self.size])
            rows[...] = self.xp.where(states[(..., *[None] * (rows.ndim - 1))] == _UNWRITTEN, rows.dtype.type(0), rows)
            self.rows.count(self.rows.written, self.size - written)

    def concatenate(self) -> list[Traced]:
        if self.attrs.dynamic_size:
            raise Untraceable("it joins an array that grows")
        first, rows = self._odd_first, self._take_all(self.size)
        if first is None:
            return _joined(rows)
        self.xp.recorder.guard(less(1, self.size))
        joined, lengths = _joined(rows[1:])
        lengths = self.xp.concatenate([self.xp.asarray(first.shape[:1], np.int64), lengths], 0)
        return [joined if first.shape == (0, *joined.shape[1:]) else self.xp.concatenate([first, joined], 0), lengths]

    def _take_all(self, count: Int) -> Traced:
        is_whole = sizes.equal(count, self.length()) * sizes.equal(count, self.rows.written.size)
        self.xp.recorder.guard(is_whole * sizes.equal(self.cleared.size, 0) * less(0, count))
        if self.attrs.clear_after_read:
            self._fill_states(count, _CLEARED)
            self.rows.count(self.cleared, count)
        return self.rows.first(count, 0)


class GradientArray:
    """Starts as zeros, and writes add to it."""

    xp: RecordingNamespace
    attrs: Op
    rows: Rows

    def __init__(self, forward: TensorArray | GradientArray, size: Int) -> None:
        self.xp, self.attrs, self.size = forward.xp, forward.attrs, size
        forward.require_equal_elements()
        self.xp.recorder.guard(less(0, forward.rows.written.size))
        self.rows = Rows(self.xp, forward.rows.owner)
        self.rows.accept(forward.rows.first(0, 0).shape[1:], forward.rows.buffer.dtype)
        self.rows.first(size, size)[...] = 0
        self.rows.count(self.rows.written, size)
        self.gradients: dict[str, GradientArray] = {}

    def length(self) -> Int:
        return self.size

    def _row(self, index: Int) -> Traced:
        self.xp.recorder.guard(less(-1, index) * less(index, self.size))
        return self.rows.row(index, self.size)

    def _all(self, count: Int) -> Traced:
        self.xp.recorder.guard(sizes.equal(count, self.size))
        return self.rows.first(count, self.size)

    def write(self, index: Int, value: Traced) -> None:
        self.rows.accept(value.shape, value.dtype)
        self._row(index).__iadd__(value)

    def read(self, index: Int) -> Traced:
        return self.xp.copy(self._row(index))

    def write_all(self, value: Traced) -> None:
        self.rows.accept(value.shape[1:], value.dtype)
        self._all(value.shape[0]).__iadd__(value)

    def read_all(self, count: Int) -> Traced:
        return self.xp.copy(self._all(count))

    def concatenate(self) -> list[Traced]:
        return _joined(self.read_all(self.size))

    def require_equal_elements(self) -> None:
        """They always are."""


AnyArray = TensorArray | GradientArray


def _fits(shape: Sequence[Int], static: Shape) -> bool:
    dims = static.dims
    return dims is None or (len(dims) == len(shape) and all(b is None or a == b for a, b in zip(shape, dims)))


def _count_from_zero(indices: Traced) -> Int:
    if indices.entries is not None:
        is_range = indices.tolist() == list(range(len(indices)))
    else:
        view = indices.view
        is_range = view.buffer is POSITIONS and (view.offset, view.strides) == (0, (1,))
        if view.buffer.kind is Kind.CONSTANT and (view.offset, view.strides) == (0, (1,)):
            is_range = np.array_equal(view.buffer.constant, np.arange(len(indices)))
    if not is_range:
        raise Untraceable("its indices are not a whole range")
    return indices.shape[0]


def _flow(xp: RecordingNamespace) -> Traced:
    return xp.asarray(np.float32(0))


def _gradient(xp: RecordingNamespace, call: Call, array: AnyArray, flow: Any) -> list[Any]:
    source = call.rule.source
    if source not in array.gradients:
        # The first op to ask for it may be inside the backward loop, or a branch.
        with xp.recorder.back_in(array.rows.home):
            size = xp.recorder.snapshot(array.length(), 0) if array.attrs.dynamic_size else array.length()
            array.gradients[source] = GradientArray(array, size)
    return [array.gradients[source], _flow(xp)]


def _write(xp: RecordingNamespace, call: Call, array: AnyArray, index: Int, value: Traced, flow: Any) -> list[Any]:
    array.write(index, value)
    return [_flow(xp)]


def _scatter(
    xp: RecordingNamespace, call: Call, array: AnyArray, indices: Traced, value: Traced, flow: Any
) -> list[Any]:
    if _count_from_zero(indices) != value.shape[0]:
        raise Untraceable("it has too few or too many indices")
    array.write_all(value)
    return [_flow(xp)]


def _gather(xp: RecordingNamespace, call: Call, array: AnyArray, indices: Traced, flow: Any) -> list[Any]:
    return [array.read_all(_count_from_zero(indices))]


def _joined(rows: Traced) -> list[Traced]:
    count, length, *rest = rows.shape
    return [rows.reshape(count * length, *rest), rows.xp.full([count], length, np.int64)]


def _size(xp: RecordingNamespace, call: Call, array: AnyArray, flow: Any, *, seen: int) -> list[Any]:
    length = xp.recorder.snapshot(array.length(), 0, seen) if array.attrs.dynamic_size else array.length()
    return [xp.integers(length, np.dtype(np.int32))]


# Each takes the op's inputs, with a scalar size or index as an int.
KERNELS: dict[str, Callable[..., list[Any]]] = {
    "EmptyTensorList": lambda xp, call: [Stack(None, 0)],
    "TensorListPushBack": _push,
    "TensorListPopBack": _pop,
    "TensorArrayV3": lambda xp, call, size: [TensorArray(xp, call, size), _flow(xp)],
    "TensorArrayGradV3": _gradient,
    "TensorArrayWriteV3": _write,
    "TensorArrayReadV3": lambda xp, call, array, index, flow: [array.read(index)],
    "TensorArrayScatterV3": _scatter,
    "TensorArrayGatherV3": _gather,
    "TensorArrayConcatV3": lambda xp, call, array, flow: array.concatenate(),
    "TensorArraySizeV3": _size,
}


def owner_of(item: Any) -> Hashable | None:
    """What to demote, so that Python can be given this item."""
    rows = item.rows if isinstance(item, Stack | AnyArray) else None
    return None if rows is None else rows.owner

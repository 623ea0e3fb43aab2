"""The few operations that the recording `xp` is built from: making, filling, picking from and reducing arrays."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from stillflow.backends.native import layout, sizes
from stillflow.backends.native.arrays import Traced, as_dims
from stillflow.backends.native.instructions import POSITIONS, Buffer, Kind, Load, Nest, Statement, Store, View
from stillflow.backends.native.recorder import Recorder
from stillflow.backends.native.sizes import Int, Size, Untraceable, example, require

BOOL, INT64 = np.dtype(bool), np.dtype(np.int64)
DTYPES = frozenset(map(np.dtype, ("float32", "float64", "int8", "int16", "int32", "int64", "uint8", "uint16", "bool")))
MOST_ENTRIES = 16
_MOST_ELEMENTS = 1 << 31  # With this limit on each step of a product of sizes, none overflows.

COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")

# The functions that also work on sizes, with 1 and 0 for booleans.
_ON_SIZES: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negative": operator.neg,
    "minimum": sizes.minimum,
    "maximum": sizes.maximum,
    "floor_divide": sizes.floor_divide,
    "remainder": lambda a, b: a - sizes.floor_divide(a, b) * b,
    "where": lambda condition, a, b: condition * a + (1 - condition) * b,
    "less": sizes.less,
    "less_equal": lambda a, b: 1 - sizes.less(b, a),
    "greater": lambda a, b: sizes.less(b, a),
    "greater_equal": lambda a, b: 1 - sizes.less(a, b),
    "equal": sizes.equal,
    "not_equal": lambda a, b: 1 - sizes.equal(a, b),
}
_ON_TRUTHS: dict[str, Callable[..., Any]] = {
    "bitwise_and": operator.mul,
    "bitwise_or": sizes.maximum,
    "invert": lambda a: 1 - a,
}


class Primitives:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder

    def traced(self, shape: Sequence[Int], dtype: np.dtype[Any], view: View | None, entries: Any = None) -> Traced:
        return Traced(self, shape, dtype, view, entries)  # type: ignore[arg-type]

    def whole(self, buffer: Buffer, shape: Sequence[Int]) -> Traced:
        return self.traced(shape, buffer.dtype, View(buffer, 0, layout.dense_strides(shape), layout.count(shape)))

    def buffer(self, dtype: Any, kind: Kind = Kind.TEMPORARY, constant: Any = None) -> Buffer:
        if np.dtype(dtype) not in DTYPES:
            raise Untraceable(f"it works on {np.dtype(dtype).name.replace('object', 'strings')}")
        return Buffer(np.dtype(dtype), kind, self.recorder.depth, constant)

    def empty(self, shape: Any, dtype: Any) -> Traced:
        shape = as_dims(shape)
        check_sizes(shape)
        return self.whole(self.buffer(dtype), shape)

    def integers(self, entries: Any, dtype: np.dtype[Any]) -> Traced:
        """An array of a few ints and sizes."""
        entries = np.array(entries, object)
        return self.traced(entries.shape, dtype, None, entries)

    def asarray(self, x: Any, dtype: Any = None) -> Traced:
        if isinstance(x, Traced):
            return x if dtype is None else self.astype(x, dtype)
        if isinstance(x, Size) or (isinstance(x, list | tuple) and any(isinstance(each, Size) for each in x)):
            return self.astype(self.integers(x, INT64), INT64 if dtype is None else dtype)
        array = np.asarray(x, dtype, order="C")
        if array.dtype in DTYPES and array.dtype.kind != "f" and array.size <= MOST_ENTRIES:
            return self.integers(array.astype(np.int64).astype(object), array.dtype)
        return self._constant(array)

    def _constant(self, array: np.ndarray) -> Traced:
        return self.whole(self.buffer(array.dtype, Kind.CONSTANT, array), array.shape)

    def view_of_entries(self, x: Traced) -> View:
        assert x.entries is not None
        if not any(isinstance(entry, Size) for entry in x.entries.flat):
            return self._constant(x.entries.astype(x.dtype, order="C")).view
        if x.entries.size == 1:
            return View(POSITIONS, x.entries.item(), (0,) * x.ndim, 0)
        view = self.empty(x.shape, x.dtype).view
        for position, entry in enumerate(x.entries.flat):
            self.recorder.add(Store(view.moved(position, ()), entry))
        return view

    def load(self, x: Traced, examples: Any, least: int | None = None) -> Traced:
        """Reads a few integers out of memory, so that they can serve as sizes and conditions."""
        if x.entries is not None:
            return x
        entries = np.empty([int(size) for size in x.shape], object)
        view = (self.copy(x) if x.view.buffer is POSITIONS else x).view
        for index in np.ndindex(entries.shape):
            seen = int(np.broadcast_to(examples, entries.shape)[index])
            symbol = self.recorder.symbol(seen, 0 if x.dtype == BOOL else least)
            self.recorder.add(Load(symbol, layout.slice_view(view, x.shape, index)[0]))
            entries[index] = symbol.size
        return self.integers(entries, x.dtype)

    def decide(self, x: Traced) -> bool:
        """A kernel's branch on its data."""
        truth = self.astype(x.reshape(()), BOOL)
        return bool(self.load(truth, truth.entries is None and self.recorder.guess()).tolist())

    def require_all(self, x: Traced) -> None:
        if x.entries is None:
            x = self.load(self.reduce("bitwise_and", True, x, None, False, BOOL), True)
        for entry in x.reshape(-1).tolist():
            require(entry)

    def astype(self, x: Traced, dtype: Any) -> Traced:
        dtype = np.dtype(dtype)
        if x.dtype == dtype:
            return x
        if x.entries is not None and dtype in DTYPES and dtype.kind in "iu":
            narrowed = self._fitted(x.entries, dtype)
            if narrowed is not None:
                return narrowed
        result = self.empty(x.shape, dtype)
        self.write(result, x)
        return result

    def _fitted(self, entries: Any, dtype: np.dtype[Any]) -> Traced | None:
        """Sizes do not wrap around as a narrow dtype would, so a guard holds them to its range."""
        result = self.integers(entries, dtype)
        if dtype != BOOL:
            flat, limits = list(np.ravel(result.entries)), np.iinfo(dtype)  # type: ignore[arg-type]
            if not all(limits.min <= example(entry) <= limits.max for entry in flat):
                return None
            for entry in flat if dtype != INT64 else ():
                require(sizes.less(limits.min - 1, entry) * sizes.less(entry, limits.max + 1))
        return result

    def copy(self, x: Traced) -> Traced:
        result = self.empty(x.shape, x.dtype)
        self.write(result, x)
        return result

    def write(self, target: Traced, value: Any, combine: str | None = None) -> None:
        source = self.operand(value, target.dtype)
        if source.entries is None and source.view.buffer is target.view.buffer:
            source = self.copy(source)
        self.nest(target, "copy", [source], target.dtype, combine)

    def nest(
        self, target: Traced, function: str, operands: Sequence[Traced], dtype: np.dtype[Any], combine: str | None
    ) -> None:
        if target.view.buffer.kind not in (Kind.TEMPORARY, Kind.VARIABLE):
            raise Untraceable("its kernel writes an input")
        views = tuple(_spread(operand, target.shape) for operand in operands)
        self.recorder.add(
            Nest(target.shape, [Statement(target.view, function, views, dtype, combine, self.recorder.origin)])
        )

    def operand(self, x: Any, dtype: np.dtype[Any]) -> Traced:
        """Python's numbers take on the dtype that they meet."""
        return self.asarray(x, dtype if type(x) in (bool, int, float) else None)

    def elementwise(self, function: str, *inputs: Any, floats: bool = False) -> Traced:
        """Applies a function of `llvm.arithmetic`. With `floats`, integers become floats first."""
        values = inputs[1:] if function == "where" else inputs
        dtype = np.result_type(*[0 if isinstance(x, Size) else getattr(x, "dtype", x) for x in values])
        if dtype.kind != "f" and floats:
            dtype = np.result_type(dtype, np.float16 if len(values) == 1 else np.float64)
        elif dtype.kind != "f" and function in COMPARISONS and any(isinstance(x, Size) for x in values):
            dtype = INT64
        operands = [self.operand(x, dtype) for x in inputs]
        result_dtype = BOOL if function in COMPARISONS else dtype
        on_entries = (_ON_TRUTHS if dtype == BOOL else _ON_SIZES if dtype.kind in "iu" else {}).get(function)
        if on_entries and all(x.entries is not None for x in operands) and not _divides_oddly(function, operands):
            found = self._fitted(_each(on_entries, operands), result_dtype)
            if found is not None:
                return found
        result = self.empty(layout.broadcast_shapes([x.shape for x in operands]), result_dtype)
        self.nest(result, function, operands, dtype, None)
        return result

    def reduce(self, combine: str, start: Any, x: Traced, axis: Any, keepdims: bool, dtype: np.dtype[Any]) -> Traced:
        axes = reduced_axes(x, axis)
        total = self.empty([1 if at in axes else size for at, size in enumerate(x.shape)], dtype)
        self.write(total, start)
        self.write(total.viewed(_spread(total, x.shape), x.shape), x, combine)
        return total if keepdims else total.reshape([size for at, size in enumerate(x.shape) if at not in axes])

    def picked(self, x: Traced, index: tuple[Any, ...], axis: int = 0) -> Traced:
        """`x[index]` for arrays of integers, from `axis` on, to be read or written at once."""
        picks = [self.asarray(item) for item in index]
        if any(pick.dtype.kind not in "iu" for pick in picks) or axis + len(picks) > x.ndim:
            raise Untraceable("it indexes with a mask")
        view = (self.copy(x) if x.view.buffer is POSITIONS else x).view
        offsets = self.asarray(0, INT64)
        for pick, size, stride in zip(picks, x.shape[axis:], view.strides[axis:]):
            pick = self.astype(pick, INT64)
            self.require_all((pick >= 0) & (pick < size))
            offsets = offsets + pick * stride
        offsets = self.copy(offsets) if offsets.entries is not None else offsets
        after = axis + len(picks)
        result = view.moved(view.offset, (*view.strides[:axis], *[0] * offsets.ndim, *view.strides[after:]))
        result.index = offsets.view.moved(0, (*[0] * axis, *offsets.view.strides, *[0] * (x.ndim - after)))
        return x.viewed(result, (*x.shape[:axis], *offsets.shape, *x.shape[after:]))


def check_sizes(shape: Sequence[Int]) -> None:
    total: Int = 1
    for size in shape:
        total = total * size
        if size < 0:
            raise ValueError("A size is negative")
        if isinstance(total, Size) and not (size < _MOST_ELEMENTS and total < _MOST_ELEMENTS):
            raise Untraceable("it has over two billion elements")


def reduced_axes(x: Traced, axis: Any) -> list[int]:
    axes = range(x.ndim)
    return list(axes) if axis is None else [axes[each] for each in (axis if isinstance(axis, tuple) else (axis,))]


def _spread(x: Traced, shape: Sequence[Int]) -> View:
    view = x.view
    return view if view.index or x.shape is shape else layout.broadcast_view(view, x.shape, shape)


def _divides_oddly(function: str, operands: list[Traced]) -> bool:
    divisors = np.ravel(operands[-1].entries) if function in ("floor_divide", "remainder") else ()  # type: ignore[arg-type]
    return any(example(divisor) <= 0 for divisor in divisors)


def _each(function: Callable[..., Any], operands: list[Traced]) -> np.ndarray:
    entries_of_each: list[Any] = [x.entries for x in operands]
    together = np.broadcast(*entries_of_each)
    result = np.empty(together.shape, object)
    for position, entries in enumerate(together):
        result.flat[position] = function(*entries)
    return result

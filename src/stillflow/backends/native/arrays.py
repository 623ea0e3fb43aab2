"""`Traced`: the arrays of the recording `xp`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from stillflow.backends.native import layout
from stillflow.backends.native.instructions import Kind, View
from stillflow.backends.native.layout import Dims
from stillflow.backends.native.sizes import Int, Size, Untraceable

if TYPE_CHECKING:
    from stillflow.backends.native.namespace import RecordingNamespace


def _forward(name: str) -> Callable[..., Any]:
    return lambda self, *others, **options: getattr(self.xp, name)(self, *others, **options)


def _reflected(name: str) -> Callable[..., Any]:
    return lambda self, other: getattr(self.xp, name)(other, self)


def _in_place(name: str) -> Callable[..., Any]:
    def operate(self: Traced, other: Any) -> Traced:
        result = getattr(self.xp, name)(self, other)
        if self.entries is not None:
            return result
        self[...] = result
        return self

    return operate


class Traced:
    """Has a view of a buffer. A few integers, such as a shape, may instead have `entries` that are ints and sizes."""

    __slots__ = ("_view", "dtype", "entries", "shape", "xp")
    __array_ufunc__ = None
    __hash__ = None  # type: ignore[assignment]

    def __init__(
        self, xp: RecordingNamespace, shape: Sequence[Int], dtype: np.dtype[Any], view: View | None, entries: Any = None
    ) -> None:
        self.xp, self.shape, self.dtype = xp, tuple(shape), dtype
        self._view = view
        self.entries: np.ndarray | None = entries

    @property
    def view(self) -> View:
        return self.xp.view_of_entries(self) if self._view is None else self._view

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Int:
        return layout.count(self.shape)

    @property
    def T(self) -> Traced:
        return self.transpose(range(self.ndim)[::-1])

    def viewed(self, view: View, shape: Sequence[Int]) -> Traced:
        return Traced(self.xp, shape, self.dtype, view)

    def _rearranged(self, entries: Any) -> Traced:
        return self.xp.integers(entries, self.dtype)

    def reshape(self, *shape: Any) -> Traced:
        is_listed = len(shape) == 1 and isinstance(shape[0], list | tuple)
        new = layout.resolve_shape(self.shape, shape[0] if is_listed else shape)
        if self.entries is not None:
            return self._rearranged(self.entries.reshape(new))
        view = self.view
        strides = layout.reshaped_strides(self.shape, view.strides, new)
        if strides is None:
            view, strides = self.xp.copy(self).view, layout.dense_strides(new)
        return self.viewed(view.moved(view.offset, strides), new)

    def transpose(self, axes: Sequence[int]) -> Traced:
        axes = [range(self.ndim)[axis] for axis in axes]
        if sorted(axes) != list(range(self.ndim)):
            raise ValueError("The axes are not a permutation")
        if self.entries is not None:
            return self._rearranged(self.entries.transpose(axes))
        view = self.view
        return self.viewed(view.moved(view.offset, [view.strides[at] for at in axes]), [self.shape[at] for at in axes])

    def swapaxes(self, first: int, second: int) -> Traced:
        axes = list(range(self.ndim))
        axes[first], axes[second] = axes[second], axes[first]
        return self.transpose(axes)

    def movedim(self, source: int, destination: int) -> Traced:
        axes = list(range(self.ndim))
        axes.insert(axes[destination], axes.pop(source))
        return self.transpose(axes)

    def __getitem__(self, index: Any) -> Traced:
        index = index if isinstance(index, tuple) else (index,)
        if any(isinstance(item, Traced | np.ndarray | list) for item in index):
            return self.xp.copy(self.xp.picked(self, index))
        if self.entries is not None and not any(map(_has_size, index)):
            return self._rearranged(self.entries[index])
        result = self.viewed(*layout.slice_view(self.view, self.shape, index))
        # NumPy gives a single element as a copy.
        is_element = not result.shape and not any(item is ... for item in index)
        return self.xp.copy(result) if is_element and result.view.buffer.kind is not Kind.CONSTANT else result

    def __setitem__(self, index: Any, value: Any) -> None:
        index = index if isinstance(index, tuple) else (index,)
        if self.entries is not None:
            raise Untraceable("it writes into a shape")
        if any(isinstance(item, Traced | np.ndarray | list) for item in index):
            self.xp.write(self.xp.picked(self, index), value)
        else:
            self.xp.write(self.viewed(*layout.slice_view(self.view, self.shape, index)), value)

    def __len__(self) -> int:
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Traced]:
        return (self[position] for position in range(len(self)))

    def __bool__(self) -> bool:
        return self.xp.decide(self)

    def __array__(self, *arguments: Any, **options: Any) -> Any:
        raise Untraceable("its kernel calls NumPy on its data")

    def tolist(self) -> Any:
        if self.entries is None:
            raise Untraceable("its kernel needs its data as Python numbers")
        return self.entries.tolist()

    __add__, __radd__, __iadd__ = _forward("add"), _reflected("add"), _in_place("add")
    __sub__, __rsub__, __isub__ = _forward("subtract"), _reflected("subtract"), _in_place("subtract")
    __mul__, __rmul__, __imul__ = _forward("multiply"), _reflected("multiply"), _in_place("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _forward("divide"), _reflected("divide"), _in_place("divide")
    __floordiv__, __ifloordiv__ = _forward("floor_divide"), _in_place("floor_divide")
    __mod__, __imod__ = _forward("remainder"), _in_place("remainder")
    __pow__, __rpow__, __ipow__ = _forward("power"), _reflected("power"), _in_place("power")
    __and__, __rand__, __iand__ = _forward("bitwise_and"), _reflected("bitwise_and"), _in_place("bitwise_and")
    __or__, __ror__, __ior__ = _forward("bitwise_or"), _reflected("bitwise_or"), _in_place("bitwise_or")
    __neg__, __abs__, __invert__ = _forward("negative"), _forward("abs"), _forward("invert")
    __lt__, __le__, __eq__ = _forward("less"), _forward("less_equal"), _forward("equal")
    __gt__, __ge__, __ne__ = _forward("greater"), _forward("greater_equal"), _forward("not_equal")
    __matmul__, any, all = _forward("matmul"), _forward("any"), _forward("all")


def _has_size(item: Any) -> bool:
    parts = (item.start, item.stop, item.step) if isinstance(item, slice) else (item,)
    return any(isinstance(part, Size) for part in parts)


def as_dims(shape: Any) -> Dims:
    return tuple(map(layout.as_int, shape if isinstance(shape, list | tuple) else [shape]))

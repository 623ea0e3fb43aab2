"""`scan`, `map_fn` and the folds: loops over the first axis of tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stillflow.api.control_flow.loops import while_loop
from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.api.old_calls import name_came_at
from stillflow.graph import nest
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.shapes import Dim, merge_dims
from stillflow.ops import Shape, Tensor, raw


class Rows:
    """A nest of tensors, to be read along the first axis, each row once."""

    def __init__(self, elems: Any) -> None:
        self._structure = elems
        self.tensors = [convert_to_tensor(leaf, name="elem") for leaf in nest.flatten(elems)]
        self.static_count: Dim = None
        for tensor in self.tensors:
            if tensor.static_shape.rank == 0:
                raise ValueError("elems must be a 1+ dimensional Tensor, not a scalar")
            self.static_count = merge_dims(self.static_count, tensor.static_shape[0])
        self.count = raw.Shape(self.tensors[0])[0] if self.static_count is None else constant(self.static_count)
        self._arrays = [TensorArray(tensor.dtype, self.count).unstack(tensor) for tensor in self.tensors]

    def read(self, index: Any) -> Any:
        return nest.pack_sequence_as(self._structure, [array.read(index) for array in self._arrays])

    def sweep(self, step: Callable[[Tensor, Any], Any], start: Any, first: Any, reverse: bool, *options: Any) -> Any:
        """Replaces a value by `step(index, value)` for each row from `first` on. The options are `while_loop`'s."""
        return while_loop(
            lambda index, _: index >= 0 if reverse else index < self.count,
            lambda index, value: (index - 1 if reverse else index + 1, step(index, value)),
            (first, start),
            None,
            *options,
        )[1]

    def stack(self, array: TensorArray) -> Tensor:
        """Joins results that were written one for each row."""
        stacked = array.stack()
        stacked.set_shape(Shape([self.static_count]) + stacked.static_shape[1:])
        return stacked


def write_each(arrays: list[TensorArray], index: Any, values: Any) -> list[TensorArray]:
    return [array.write(index, value) for array, value in zip(arrays, nest.flatten(values), strict=True)]


def _check_callable(fn: Any) -> None:
    if not callable(fn):
        raise TypeError("fn must be callable.")


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
) -> Any:
    """Stacks what `fn` gives for each row. `dtype` is the nest of result types, if those differ from the rows'."""
    _check_callable(fn)
    if isinstance(elems, SparseTensor):
        raise TypeError("To perform a map on the values of a sparse tensor, map over its `values`.")
    with name_scope(name, "map", nest.flatten(elems)):
        rows = Rows(elems)
        if dtype is None:
            dtype = nest.pack_sequence_as(elems, [tensor.dtype for tensor in rows.tensors])

        def step(index: Tensor, results: list[TensorArray]) -> list[TensorArray]:
            values = fn(rows.read(index))
            nest.assert_same_structure(dtype, values)
            return write_each(results, index, values)

        empty = [TensorArray(each, rows.count, infer_shape=infer_shape) for each in nest.flatten(dtype)]
        results = rows.sweep(step, empty, 0, False, parallel_iterations or 10, back_prop, swap_memory)
        return nest.pack_sequence_as(dtype, [rows.stack(array) for array in results])


def _start(rows: Rows, initializer: Any, reverse: bool) -> tuple[Any, Any]:
    """The accumulator's first value, and the index of the first row to add to it."""
    edge = rows.count - 1 if reverse else 0
    if initializer is None:
        return rows.read(edge), edge - 1 if reverse else 1
    return initializer, edge


@name_came_at(7)
def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """Stacks the values that `accumulator = fn(accumulator, row)` goes through."""
    _check_callable(fn)
    with name_scope(name, "scan", nest.flatten(elems)):
        rows = Rows(elems)
        start, first = _start(rows, initializer, reverse)
        start = nest.map_structure(convert_to_tensor, start)
        results = [
            TensorArray(
                leaf.dtype, rows.count, infer_shape=infer_shape, element_shape=leaf.shape if infer_shape else None
            )
            for leaf in nest.flatten(start)
        ]
        if initializer is None:
            results = write_each(results, first + 1 if reverse else 0, start)

        def step(index: Tensor, carried: tuple[Any, list[TensorArray]]) -> tuple[Any, list[TensorArray]]:
            accumulator = fn(carried[0], rows.read(index))
            nest.assert_same_structure(start, accumulator)
            return accumulator, write_each(carried[1], index, accumulator)

        _, results = rows.sweep(step, (start, results), first, reverse, parallel_iterations, back_prop, swap_memory)
        return nest.pack_sequence_as(start, [rows.stack(array) for array in results])


def _fold(kind: str) -> Callable[..., Any]:
    reverse = kind == "foldr"

    def fold(
        fn: Callable[[Any, Any], Any],
        elems: Any,
        initializer: Any = None,
        parallel_iterations: int = 10,
        back_prop: bool = True,
        swap_memory: bool = False,
        name: str | None = None,
    ) -> Any:
        """The last value of `accumulator = fn(accumulator, row)`."""
        _check_callable(fn)
        with name_scope(name, kind, nest.flatten(elems)):
            rows = Rows(elems)
            start, first = _start(rows, initializer, reverse)

            def step(index: Tensor, accumulator: Any) -> Any:
                return fn(accumulator, rows.read(index))

            return rows.sweep(step, start, first, reverse, parallel_iterations, back_prop, swap_memory)

    fold.__name__ = fold.__qualname__ = kind
    return fold


foldl, foldr = _fold("foldl"), _fold("foldr")

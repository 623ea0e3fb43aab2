"""Datasets that come from tensors, numbers or a Python generator."""

import itertools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.graph.errors import OutOfRangeError
from stillflow.graph.functions import Function
from stillflow.ops import Array, Namespace, Shape, invalid
from stillflow.ops.data.columns import row_count, rows
from stillflow.ops.data.cursors import INFINITE, Chunk, Cursor, Dataset, Items, Scope, dataset_of
from stillflow.ops.data.declaring import MakesDataset, TypedDataset, dataset_op, once_experimental
from stillflow.ops.data.shuffling import random_words, settled_seeds


@dataset_op("components: *Toutput_types")
class TensorDataset(MakesDataset):
    output_shapes: Sequence[Shape]

    def kernel(self, xp: Namespace, components: list[Any]) -> Dataset:
        return dataset_of([components])


class Slices(Cursor):
    def __init__(self, columns: Sequence[Array]) -> None:
        self._columns, self._position = columns, 0

    def take(self, most: int) -> Chunk:
        start = self._position
        self._position += most
        return list(zip(*[rows(column[start : start + most]) for column in self._columns]))


@dataset_op("components: *Toutput_types")
class TensorSliceDataset(TensorDataset):
    def kernel(self, xp: Namespace, components: list[Any]) -> Dataset:
        return Dataset(lambda scope: Slices(components), row_count(components))


@dataset_op("indices: int64, values: Tvalues, dense_shape: int64")
class SparseTensorSliceDataset(MakesDataset):
    """Each element is the three tensors of a row."""

    def kernel(self, xp: Namespace, indices: Array, values: Array, dense_shape: Array) -> Dataset:
        if (np.diff(indices[:, 0]) < 0).any():
            raise invalid("The SparseTensor must be ordered in the batch dimension")
        bounds = np.searchsorted(indices[:, 0], np.arange(dense_shape[0] + 1)).tolist()

        def open(scope: Scope) -> Cursor:
            return Items((indices[a:b, 1:], values[a:b], dense_shape[1:]) for a, b in itertools.pairwise(bounds))

        return Dataset(open, len(bounds) - 1)


@dataset_op("start: int64, stop: int64, step: int64", static="start stop step")
class RangeDataset(TypedDataset):
    def kernel(self, xp: Namespace, start: int, stop: int, step: int) -> Dataset:
        if not step:
            raise invalid("step must be a non-zero integer.")
        size = min(max(-((start - stop) // step), 0), np.iinfo(np.int64).max)
        return Dataset(lambda scope: Items(zip(map(np.int64, range(start, stop, step)))), size)


@once_experimental
@dataset_op("seed: int64, seed2: int64", static="seed seed2")
class RandomDataset(TypedDataset):
    def kernel(self, xp: Namespace, seed: int, seed2: int) -> Dataset:
        seeds = settled_seeds(self.node_name, seed, seed2)
        return Dataset(lambda scope: Items(zip(map(np.int64, random_words(*seeds(scope))))), INFINITE)


class _Generated(Cursor):
    """Gives one element at a time, since the next may depend on what the program does with this one."""

    def __init__(self, rule: "GeneratorDataset", scope: Scope, captured: Sequence[list[Any]]) -> None:
        self._state: list[Any] | None = None
        self._is_over = False
        functions = rule.init_func, rule.next_func, rule.finalize_func
        self._start, self._next, self._finalize = map(scope.bind, functions, captured)

    def take(self, most: int) -> Chunk:
        if self._is_over:
            return []
        if self._state is None:
            self._state = self._start([])
        try:
            return [self._next(self._state)]
        except OutOfRangeError:
            self._finish()
            return []

    def _finish(self) -> None:
        state, self._state, self._is_over = self._state, None, True
        if state is not None and not sys.is_finalizing():
            self._finalize(state)

    __del__ = _finish  # An unfinished pass also lets go of its generator.


@dataset_op(
    "init_func_other_args: *Tinit_func_args, next_func_other_args: *Tnext_func_args, "
    "finalize_func_other_args: *Tfinalize_func_args"
)
class GeneratorDataset(TypedDataset):
    init_func: Function
    next_func: Function
    finalize_func: Function

    def kernel(self, xp: Namespace, *captured: list[Any]) -> Dataset:
        return Dataset(lambda scope: _Generated(self, scope, captured))

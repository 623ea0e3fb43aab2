"""Feeding a model from `x` and `y`, which are arrays, frames, iterators over examples, or dicts of arrays."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from stillflow.api.estimator import array_inputs
from stillflow.api.monitored.hooks.protocol import SessionRunArgs, SessionRunContext, SessionRunHook
from stillflow.api.placeholders import placeholder
from stillflow.graph import dtypes, nest
from stillflow.ops import Tensor

_SHUFFLING_SEED = 42  # TensorFlow's, so that the batches are the same.


def _each(change: Callable[[Any], Any], values: Any) -> Any:
    return {key: change(value) for key, value in values.items()} if isinstance(values, dict) else change(values)


def _as_features(values: Any) -> np.ndarray:
    array = np.asarray(values)
    return array[:, None] if array.ndim == 1 else array


def _as_labels(values: Any) -> np.ndarray:
    array = np.asarray(values)
    return array[:, 0] if array.shape[1:2] == (1,) else array


def _array_batches(parts: list[Any], batch_size: int | None, is_training: bool) -> Iterator[list[Any]]:
    parts = [_each(np.asarray, part) for part in parts]
    lengths = {len(array) for array in nest.flatten(parts)}
    if len(lengths) != 1:
        raise ValueError(f"x and y must have the same number of rows, but have {sorted(lengths)}.")
    rows, random = lengths.pop(), np.random.RandomState(_SHUFFLING_SEED)
    size = batch_size or rows
    while rows:
        order = random.permutation(rows) if is_training else np.arange(rows)
        for start in range(0, rows, size):
            yield [_each(operator.itemgetter(order[start : start + size]), part) for part in parts]
        if not is_training:
            return


def _stream_batches(parts: list[Any], batch_size: int | None) -> Iterator[list[Any]]:
    examples = zip(*parts)
    while batch := list(itertools.islice(examples, batch_size or 1)):
        yield [
            {key: [row[key] for row in rows] for key in rows[0]} if isinstance(rows[0], dict) else rows
            for rows in zip(*batch)
        ]


class Feeder(SessionRunHook):
    """Feeds the placeholders of `input_fn`, and stops after the last batch. Arrays for training never end."""

    def __init__(self, x: Any, y: Any, batch_size: int | None, is_training: bool = False) -> None:
        if isinstance(x, Tensor) or isinstance(y, Tensor):
            raise ValueError("Inputs cannot be tensors. Please provide input_fn.")
        if batch_size is not None and batch_size <= 0:
            raise ValueError(f"Invalid batch_size {batch_size}.")
        parts = [x] if y is None else [x, y]
        if not isinstance(x, Iterator):
            batches = _array_batches(parts, batch_size, is_training)
        elif isinstance(y, Iterator | None):
            batches = _stream_batches(parts, batch_size)
        else:
            raise ValueError("Both x and y should be iterators for streaming learning to work.")
        self._batches = ([_each(*pair) for pair in zip((_as_features, _as_labels), batch)] for batch in batches)
        self._batch = next(self._batches, [])
        if not self._batch:
            raise ValueError("x has no rows.")

    def input_fn(self) -> tuple[Any, Any]:
        def like(array: np.ndarray, name: str) -> Tensor:
            dtype = dtypes.string if array.dtype.kind in "OSU" else dtypes.as_dtype(array.dtype)
            return placeholder(dtype, [None, *array.shape[1:]], name)

        features, *labels = self._batch
        inputs = _each(lambda array: like(array, "input"), features)
        outputs = [_each(lambda array: like(array, "output"), part) for part in labels]
        self._placeholders = nest.flatten([inputs, *outputs])
        return inputs, outputs[0] if outputs else None

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(None, dict(zip(self._placeholders, nest.flatten(self._batch))))

    def after_run(self, run_context: SessionRunContext, run_values: Any) -> None:
        self._batch = next(self._batches, [])
        if not self._batch:
            run_context.request_stop()


def input_and_hooks(
    x: Any, y: Any, input_fn: Any, batch_size: int | None, is_training: bool = False
) -> tuple[Callable[[], Any], list[SessionRunHook]]:
    if input_fn is None:
        if x is None:
            raise ValueError("Either x or input_fn must be provided.")
        feeder = Feeder(x, y, batch_size, is_training)
        return feeder.input_fn, [feeder]
    if x is not None or y is not None:
        raise ValueError("Can not provide both input_fn and x or y.")
    if batch_size is not None:
        raise ValueError("Can not provide both input_fn and batch_size.")
    return input_fn, []


def _shuffling_by_default(make: Callable[..., Any]) -> Callable[..., Any]:
    def call(
        x: Any,
        y: Any = None,
        batch_size: int = 128,
        num_epochs: int | None = 1,
        shuffle: bool = True,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        return make(x, y, batch_size, num_epochs, shuffle, *args, **kwargs)

    return call


numpy_input_fn = _shuffling_by_default(array_inputs.numpy_input_fn)
pandas_input_fn = _shuffling_by_default(array_inputs.pandas_input_fn)

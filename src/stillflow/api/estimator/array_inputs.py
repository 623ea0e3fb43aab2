"""Input functions over NumPy arrays and pandas frames."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from stillflow.api.data.dataset import Dataset
from stillflow.graph import dtypes
from stillflow.graph.scopes import get_default_graph
from stillflow.ops import Tensor

# Under a graph seed each new graph still gets another order, or `train(steps=1)` in a loop would see one batch only.
_shuffles = itertools.count()


def _row_batches(rows: int, batch_size: int, epochs: int | None, order: Callable[[int], Any]) -> Iterator[np.ndarray]:
    """A batch may span epochs, so only the very last can be short."""
    pending = np.empty(0, np.int64)
    for _ in itertools.count() if epochs is None else range(epochs):
        pending = np.concatenate([pending, order(rows)])
        whole = len(pending) - len(pending) % batch_size
        yield from pending[:whole].reshape(-1, batch_size)
        pending = pending[whole:]
    if len(pending):
        yield pending


def _batches(
    arrays: list[np.ndarray], batch_size: int, num_epochs: int | None, shuffle: bool, num_threads: int
) -> list[Tensor]:
    if batch_size < 1:
        raise ValueError(f"batch_size must be positive, but is {batch_size}.")
    rows, graph_seed = len(arrays[0]), get_default_graph().seed
    if not rows and num_epochs is None:
        raise ValueError("The input has no rows, so it cannot be repeated for ever.")
    epochs = None if num_epochs is None else num_epochs * num_threads  # In TensorFlow each thread reads every epoch.
    seed = None if graph_seed is None else [abs(graph_seed), next(_shuffles)]

    def generate() -> Iterator[tuple[np.ndarray, ...]]:
        order = np.random.default_rng(seed).permutation if shuffle else np.arange
        for chosen in _row_batches(rows, batch_size, epochs, order):
            yield tuple(array[chosen] for array in arrays)

    types = tuple(dtypes.string if array.dtype.kind in "OSU" else dtypes.as_dtype(array.dtype) for array in arrays)
    shapes = tuple((batch_size if epochs is None else None, *array.shape[1:]) for array in arrays)
    return list(Dataset.from_generator(generate, types, shapes).make_one_shot_iterator().get_next())


def _check_shuffle(shuffle: Any) -> None:
    if not isinstance(shuffle, bool):
        raise ValueError(
            "shuffle must be provided and explicitly set as boolean "
            f"(it is recommended to set it as True for training); got {shuffle}"
        )


def _check_arrays(x: Any, y: Any) -> None:
    if not isinstance(x, dict | np.ndarray):
        raise TypeError(f"x must be a dict or array; got {type(x).__name__}")
    if not (x.size if isinstance(x, np.ndarray) else x):
        raise ValueError(f"x cannot be an empty {'array' if isinstance(x, np.ndarray) else 'dict'}")
    if isinstance(y, dict) and not y:
        raise ValueError("y cannot be empty dict, use None instead.")
    if isinstance(x, dict) and isinstance(y, dict) and (shared := x.keys() & y.keys()):
        raise ValueError(f"{len(shared)} duplicate keys are found in both x and y: {shared}")


def _feed(x: Any, y: Any, *batching: Any) -> Any:
    """Batches with the structure of `x`, or of `(x, y)`. Each is an array or a dict of arrays."""
    given = [x] if y is None else [x, y]
    columns = [part if isinstance(part, dict) else {None: part} for part in given]
    arrays = [np.asarray(array) for part in columns for array in part.values()]
    if len({len(array) for array in arrays}) > 1:
        raise ValueError(
            "Length of tensors in x and y is mismatched. All elements in x and y must have the same length. "
            f"Shapes: {[{key: np.shape(array) for key, array in part.items()} for part in columns]}"
        )
    tensors = iter(_batches(arrays, *batching))
    parts = [{key: next(tensors) for key in part} if isinstance(part, dict) else next(tensors) for part in given]
    return parts[0] if y is None else tuple(parts)


def numpy_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: Any = None,
    queue_capacity: int = 1000,  # There is no queue: a whole epoch is shuffled.
    num_threads: int = 1,
) -> Callable[[], Any]:
    _check_shuffle(shuffle)

    def input_fn() -> Any:
        _check_arrays(x, y)
        return _feed(x, y, batch_size, num_epochs, shuffle, num_threads)

    return input_fn


def pandas_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: Any = None,
    queue_capacity: int = 1000,
    num_threads: int = 1,
    target_column: str = "target",
) -> Callable[[], Any]:
    """`x` is a frame, and `y` a series or a frame."""
    _check_shuffle(shuffle)
    if not isinstance(target_column, str):
        raise TypeError("target_column must be a string type")
    if y is not None:
        if target_column in x:
            raise ValueError(f"Cannot use name {target_column} for target column: DataFrame already has such a column.")
        if not np.array_equal(x.index, y.index):
            raise ValueError(f"Index for x and y are mismatched.\nIndex for x: {x.index}\nIndex for y: {y.index}")
    features, labels = _columns(x), None if y is None else _columns(y)
    return lambda: _feed(features, labels, batch_size, num_epochs, shuffle, num_threads)


def _columns(table: Any) -> Any:
    return {name: _columns(table[name]) for name in table.columns} if table.ndim == 2 else np.array(table)

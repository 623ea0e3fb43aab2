"""Checking a user's arrays against a model, and cutting any kind of data into batches."""

import contextlib
import copy
import itertools
import math
import random
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from stillflow.api.data import iterators
from stillflow.api.data.dataset import Dataset
from stillflow.api.data.iterators import make_initializable_iterator
from stillflow.api.keras import losses, state
from stillflow.api.keras.backend.values import int_shape, is_placeholder
from stillflow.api.keras.sequences import Sequence as BatchSequence
from stillflow.graph import nest
from stillflow.graph.conversion import is_tensor
from stillflow.graph.errors import OutOfRangeError
from stillflow.ops import Tensor


def as_array(value: Any) -> Any:
    """Sparse matrices and arrays on disk stay what they are. A vector becomes a column."""
    if not hasattr(value, "shape") or hasattr(value, "to_numpy"):
        value = np.asarray(value)
    return np.asarray(value)[:, None] if len(value.shape) == 1 else value


def listed(data: Any, names: list[str], what: str) -> list[Any]:
    if isinstance(data, dict):
        if missing := [name for name in names if name not in data]:
            raise ValueError(f'No data provided for "{missing[0]}". Need data for each key in: {names}')
        return [data[name] for name in names]
    if data is None or not isinstance(data, list | tuple):
        data = [] if data is None else [data]
    elif len(names) == 1 and data and not hasattr(data[0], "shape") and (len(data) > 1 or np.isscalar(data[0])):
        data = [data]
    if len(data) != len(names):
        raise ValueError(
            f"Error when checking model {what}: the list of Numpy arrays that you are passing to your model is not "
            f"the size the model expected. Expected to see {len(names)} array(s), but instead got {len(data)}."
        )
    return list(data)


def _checked(value: Any, sizes: Any, name: str, what: str) -> Any:
    if sizes is None or len(sizes) < 2:
        return value if hasattr(value, "shape") else np.asarray(value)
    value, start = as_array(value), f"Error when checking {what}: expected {name} to have"
    if len(value.shape) != len(sizes):
        raise ValueError(f"{start} {len(sizes)} dimensions, but got array with shape {value.shape}")
    if any(size not in (None, found) for size, found in zip(sizes[1:], value.shape[1:])):
        raise ValueError(f"{start} shape {tuple(sizes[1:])} but got array with shape {value.shape[1:]}")
    return value


def _checked_target(head: Any, value: Any) -> Any:
    sizes = int_shape(head.output)
    if head.function is losses.sparse_categorical_crossentropy and sizes:
        value = np.asarray(value)
        return _checked(value[..., None] if value.ndim < len(sizes) else value, (*sizes[:-1], 1), head.name, "target")
    if head.function not in losses.FUNCTIONS.values():  # A custom loss may take targets of any shape.
        value = as_array(value)
        return (
            np.reshape(value, value.shape + (1,) * (len(sizes) - len(value.shape)))
            if sizes and len(sizes) > len(value.shape)
            else value
        )
    if head.function is losses.categorical_crossentropy and as_array(value).shape[-1] == 1:
        raise ValueError(
            f"You are passing a target array of shape {as_array(value).shape} while using as loss "
            "`categorical_crossentropy`, which expects one-hot rows. Use `to_categorical`, or the loss "
            "`sparse_categorical_crossentropy`."
        )
    return _checked(value, sizes, head.name, "target")


def _weights_for(head: Any, target: Any, given: Any, by_class: Any) -> Any:
    if given is not None:
        given = np.asarray(given)
        if given.shape != (wanted := target.shape[: 1 + head.is_temporal]):
            raise ValueError(
                f"Found a sample_weight array with shape {given.shape}, expected {wanted}. Weights for each timestep "
                'need sample_weight_mode="temporal" in compile().'
            )
    if not isinstance(by_class, dict):
        return given
    if len(target.shape) > 2:
        raise ValueError("`class_weight` not supported for 3+ dimensional targets.")
    target = np.reshape(target, (len(target), -1))
    classes = (target.argmax(1) if target.shape[1] > 1 else target[:, 0]).tolist()
    if missing := set(classes) - by_class.keys():
        raise ValueError(
            f"`class_weight` must contain all classes in the data. The classes {missing} exist in the data but not in "
            "`class_weight`."
        )
    return np.array([by_class[each] for each in classes]) * (1 if given is None else given)


def _per_head(value: Any, names: list[str]) -> list[Any]:
    if isinstance(value, dict) and (len(names) > 1 or names[0] in value):
        return [value.get(name) for name in names]
    is_one = not isinstance(value, list | tuple) or (len(names) == 1 and len(value) != 1)
    return [value] * len(names) if is_one else listed(value, names, "weights")


def standardized(
    model: Any, mode: str, x: Any, y: Any = None, sample_weight: Any = None, class_weight: Any = None
) -> list[Any]:
    """The values for the model's function, but for the learning phase. A weight that is not given is None."""
    model._ensure_inputs(x)
    fed = [(name, each) for name, each in zip(model.input_names, model.inputs) if is_placeholder(each)]
    x = (
        nest.flatten(x)
        if isinstance(x, dict) and isinstance(model._nested_inputs, dict) and x.keys() == model._nested_inputs.keys()
        else x
    )
    values = [
        _checked(value, int_shape(each), name, "input")
        for value, (name, each) in zip(listed(x, [name for name, _ in fed], "input"), fed)
    ]
    if mode != "predict" and (heads := model._compilation().fed_heads):
        names = [head.name for head in heads]
        targets = list(map(_checked_target, heads, listed(y, names, "target")))
        values += [
            *targets,
            *map(_weights_for, heads, targets, _per_head(sample_weight, names), _per_head(class_weight, names)),
        ]
    if len(counts := {value.shape[0] for value in values if value is not None and value.shape}) > 1:
        raise ValueError(f"All input and target arrays should have the same number of samples. Found: {sorted(counts)}")
    return values


def rows_of(values: list[Any], rows: Any) -> list[Any]:
    return [None if value is None else value[rows] for value in values]


class ArrayBatches:
    """With `steps`, an epoch is that many runs on all the data."""

    is_from_python = False

    def __init__(self, values: list[Any], batch_size: int, steps: int | None, shuffle: Any) -> None:
        if not values and steps is None:
            raise ValueError("A model that is fed no data needs the number of steps.")
        self._values, self.batch_size, self.steps, self._shuffle = values, batch_size, steps, shuffle
        self.samples = values[0].shape[0] if steps is None else None
        if self.samples == 0:
            raise ValueError("Empty training data.")

    def split(self, share: float, steps: int | None) -> tuple[Self, Self]:
        """The last rows validate."""
        edge = int(self._values[0].shape[0] * (1 - share))
        first, last = rows_of(self._values, slice(edge)), rows_of(self._values, slice(edge, None))
        return type(self)(first, self.batch_size, self.steps, self._shuffle), type(self)(
            last, self.batch_size, steps, False
        )

    def epoch(self) -> Iterator[list[Any]]:
        if self.steps is not None:
            yield from itertools.repeat(self._values, self.steps)
            return
        parts: list[Any] = [
            slice(start, start + self.batch_size) for start in range(0, self.samples or 0, self.batch_size)
        ]
        if self._shuffle == "batch":
            np.random.shuffle(parts)
        elif self._shuffle:
            order = np.random.permutation(self.samples or 0)
            parts = [order[part] for part in parts]
        yield from (rows_of(self._values, part) for part in parts)


def is_stream(x: Any) -> bool:
    has_tensors = any(
        isinstance(each, Tensor)
        for each in (nest.flatten(x) if isinstance(x, dict) else x if isinstance(x, list | tuple) else [x])
    )
    return has_tensors or isinstance(x, Dataset | iterators.Iterator | BatchSequence) or hasattr(x, "__next__")


class StreamBatches:
    """From a generator, a `Sequence`, a dataset, an iterator or tensors. `restarts` begins each epoch anew."""

    samples = batch_size = None
    _has_begun = False

    def __init__(
        self,
        model: Any,
        source: Any,
        steps: int | None,
        prepare: Callable[..., list[Any]],
        shuffle: bool,
        restarts: bool,
    ) -> None:
        steps = None if steps is None else math.ceil(steps)
        if steps is None and isinstance(source, BatchSequence):
            steps = len(source)
        if steps is None and not isinstance(source, Dataset):
            raise ValueError(
                "When passing a generator, an iterator or tensors, you should specify the `steps` or "
                "`steps_per_epoch` argument."
            )
        self._model, self._source, self.steps, self._prepare, self._shuffle = model, source, steps, prepare, shuffle
        self._restarts, self._items = restarts or steps is None, self._opened()
        self.is_from_python = isinstance(source, BatchSequence | Iterator)
        if not model.outputs and (first := next(self._items, None)) is not None:
            self._prepared(first)  # It gives the model its graph.
            self._items = itertools.chain([first], self._items)

    def _opened(self) -> Iterator[Any]:
        if isinstance(self._source, BatchSequence):
            return self._cycled(self._source)
        return (
            self._source
            if hasattr(self._source, "__next__") and not isinstance(self._source, iterators.Iterator)
            else self._fetched(self._source)
        )

    def _cycled(self, source: BatchSequence) -> Iterator[Any]:
        while order := list(range(len(source))):
            if self._shuffle:
                random.shuffle(order)
            for position, index in enumerate(order, 1):
                item = source[index]
                if position == len(order):
                    item = copy.deepcopy(item)  # `on_epoch_end` may shuffle the arrays that it views.
                    source.on_epoch_end()
                yield item

    def _fetched(self, source: Any) -> Iterator[Any]:
        session, known = state.get_session(self._model.outputs or ()), self._model._iterators
        if isinstance(source, Dataset | iterators.Iterator):
            if source not in known:
                with session.graph.as_default():
                    iterator = make_initializable_iterator(source) if isinstance(source, Dataset) else source
                    known[source] = iterator.initializer if isinstance(source, Dataset) else [], iterator.get_next()
            start, source = known[source]
            session.run(start)
        leaves = nest.flatten(source)
        with contextlib.suppress(OutOfRangeError):
            while True:
                found = iter(session.run([each for each in leaves if is_tensor(each)]))
                yield nest.pack_sequence_as(source, [next(found) if is_tensor(each) else each for each in leaves])

    def epoch(self) -> Iterator[list[Any]]:
        if self._restarts and self._has_begun:
            self._items = self._opened()
        self._has_begun = True
        for item in itertools.islice(self._items, self.steps):
            yield self._prepared(item)

    def _prepared(self, item: Any) -> list[Any]:
        if isinstance(item, tuple) and len(item) > 3:
            raise ValueError(
                f"Output of generator should be a tuple `(x, y, sample_weight)` or `(x, y)`. Found {len(item)} items."
            )
        is_pair = isinstance(item, tuple) or (isinstance(item, list) and len(item) > len(self._model.inputs or item))
        return self._prepare(*(item if is_pair else [item]))

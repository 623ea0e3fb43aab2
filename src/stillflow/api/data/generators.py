"""The functions through which a `GeneratorDataset` draws on a Python generator."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from stillflow.api.data import nest, specs
from stillflow.api.data.tracing import trace
from stillflow.api.effects.python_functions import py_func
from stillflow.graph import dtypes
from stillflow.graph.literals import to_strings
from stillflow.ops import Shape, Tensor, raw


class _Passes:
    """The iterators in progress. Each pass over the dataset calls the generator again."""

    def __init__(self, generator: Callable[..., Iterable[Any]], spec: Any) -> None:
        self._generator, self._spec, self._leaves = generator, spec, nest.flatten(spec)
        self._iterators: dict[int, Iterator[Any]] = {}
        self._numbers = itertools.count()

    def start(self, *args: Any) -> np.int64:
        number = next(self._numbers)
        self._iterators[number] = iter(self._generator(*args))
        return np.int64(number)

    def finish(self, number: int) -> int:
        del self._iterators[number]
        return number

    def next(self, number: int) -> list[np.ndarray]:
        element = next(self._iterators[number])
        try:
            values = nest.flatten_up_to(self._spec, element)
        except (TypeError, ValueError):
            expected = nest.map_structure(lambda leaf: leaf.dtype, self._spec)
            raise TypeError(
                "`generator` yielded an element that did not match the expected structure. "
                f"The expected structure was {expected}, but the yielded element was {element!r:.500}."
            ) from None
        return list(map(_component, values, self._leaves))


def _component(value: Any, spec: specs.TensorSpec) -> np.ndarray:
    try:
        array = to_strings(value) if spec.dtype is dtypes.string else np.asarray(value, spec.dtype.numpy)
    except (TypeError, ValueError):
        raise TypeError(
            "`generator` yielded an element that could not be converted to the expected type. "
            f"The expected type was {spec.dtype.name}, but the yielded element was {value!r:.500}."
        ) from None
    if not spec.static.is_compatible_with(Shape(array.shape)):
        raise ValueError(
            f"`generator` yielded an element of shape {array.shape} where an element of shape {spec.shape} "
            "was expected."
        )
    return array


def generator_dataset(generator: Callable[..., Iterable[Any]], spec: Any, args: Sequence[Tensor]) -> Tensor:
    passes, attrs = _Passes(generator, spec), specs.flat_attrs(spec)
    number = specs.TensorSpec([], dtypes.int64)
    functions = [
        trace(lambda: py_func(passes.start, args, dtypes.int64), (), "generator_start"),
        trace(lambda n: py_func(passes.next, [n], attrs["output_types"]), number, "generator_next"),
        trace(lambda n: py_func(passes.finish, [n], dtypes.int64), number, "generator_finish"),
    ]
    named = dict(zip(["init_func", "next_func", "finalize_func"], [each.function for each in functions]))
    return raw.GeneratorDataset(*[each.captured for each in functions], **named, **attrs)

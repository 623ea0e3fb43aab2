"""Turns what a program feeds into arrays of the right dtype and shape."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from stillflow.graph import dtypes, nest
from stillflow.graph.composites import IndexedSlices, SparseTensor
from stillflow.graph.graph import Graph
from stillflow.graph.literals import to_strings
from stillflow.graph.operand import Operand
from stillflow.graph.releases import Change
from stillflow.graph.shapes import UNKNOWN, Shape
from stillflow.graph.tensor import Tensor
from stillflow.runtime.conversions import conversion_of


class AnyShape:
    """A key of a feed dict whose value need not fit the static shape. Keras programs feed such dummy targets."""

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor

    def _as_graph_element(self) -> Tensor:
        return self._tensor


class Feeds:
    """The tensors behind the keys of a feed dict."""

    def __init__(self, graph: Graph, keys: Sequence[Any]) -> None:
        self._keys = keys
        leaves = [leaf for key in keys for leaf in _tensors_behind(key)]
        self._is_flat = len(leaves) == len(keys) and all(leaf is key for leaf, key in zip(leaves, keys))
        self.tensors = [_feedable(graph, leaf) for leaf in leaves]
        self._converters = [_converter(each, isinstance(key, AnyShape)) for each, key in zip(self.tensors, leaves)]

    def arrays(self, values: Any) -> list[np.ndarray]:
        """Takes a value for each key."""
        if not self._is_flat:
            values = [leaf for key, value in zip(self._keys, values) for leaf in _leaves(key, value)]
        return [convert(value) for convert, value in zip(self._converters, values)]


def _tensors_behind(key: Any) -> list[Any]:
    if (conversion := conversion_of(key)) and conversion.fed_tensors:
        return conversion.fed_tensors(key)
    return nest.flatten(key, expand_composites=True)


def _leaves(key: Any, value: Any) -> Iterator[Any]:
    if (conversion := conversion_of(key)) and conversion.feed and conversion.fed_tensors:
        yield from (part for _, part in conversion.feed(key, value))
        return
    if isinstance(key, SparseTensor | IndexedSlices):
        parts = list(value)[: len(key.components())]
    elif nest.is_sequence(key):
        parts = list(value)
    else:
        yield value
        return
    keys = key if nest.is_sequence(key) else key.components()
    if len(keys) != len(parts):
        raise ValueError(f"Could not flatten dictionary. Key had {len(keys)} elements, but value had {len(parts)}.")
    for part_key, part in zip(keys, parts):
        yield from _leaves(part_key, part)


def _feedable(graph: Graph, key: Any) -> Tensor:
    try:
        tensor = graph.as_graph_element(key, allow_operation=False)
    except (TypeError, ValueError, KeyError) as error:
        raise TypeError(f"Cannot interpret feed_dict key as Tensor: {error.args[0]}") from None
    if not graph.is_feedable(tensor):
        raise ValueError(f"Tensor {tensor} may not be fed.")
    return tensor


def _converter(tensor: Tensor, takes_any_shape: bool) -> Callable[[Any], np.ndarray]:
    dtype, shape = tensor.dtype.numpy, UNKNOWN if takes_any_shape else tensor.static_shape
    is_text = tensor.dtype.base_dtype is dtypes.string
    last_fitting: tuple[int, ...] | None = None

    def convert(value: Any) -> np.ndarray:
        nonlocal last_fitting
        if is_text or type(value) is not np.ndarray or value.dtype is not dtype:
            value = _to_array(value, tensor, is_text)
        if value.shape != last_fitting:
            if Change.STRICT_FEED_SHAPES and not shape.is_compatible_with(Shape(value.shape)):
                raise ValueError(
                    f"Cannot feed value of shape {value.shape} for Tensor {tensor.name!r}, "
                    f"which has shape '{tensor.shape}'"
                )
            last_fitting = value.shape
        return value

    return convert


def _to_array(value: Any, tensor: Tensor, is_text: bool) -> np.ndarray:
    if isinstance(value, Operand):
        raise TypeError(
            f"The value of a feed cannot be a tf.Tensor object, but {value!r} was given for {tensor.name}. "
            "Feed numbers, strings, lists or NumPy arrays."
        )
    if is_text:
        return to_strings(value)
    dtype = tensor.dtype.numpy
    if tensor.dtype.is_integer and isinstance(value, int) and not tensor.dtype.min <= value <= tensor.dtype.max:
        raise TypeError(f"The feed value {value} for {tensor.name} is not compatible with Tensor type {dtype}.")
    with np.errstate(all="ignore"):
        return np.asarray(value, dtype)

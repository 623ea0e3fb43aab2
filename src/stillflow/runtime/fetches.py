"""Finds the tensors and ops in what a program fetches, and puts the results in the same structure."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np

from stillflow.graph import nest
from stillflow.graph.composites import SparseValue
from stillflow.graph.errors import InaccessibleTensorError, InvalidArgumentError
from stillflow.graph.graph import Graph
from stillflow.graph.operation import Operation
from stillflow.graph.tensor import Tensor
from stillflow.runtime.conversions import conversion_of
from stillflow.runtime.source import DEAD

Builder = Callable[[list[Any]], Any]


def cache_key(fetches: Any) -> Hashable:
    """Equal for two structures of the same types that hold the same things."""
    kind: Any = type(fetches)
    if kind is Tensor or kind is Operation:
        return fetches
    if isinstance(fetches, list | tuple):
        return (kind, *[item if type(item) in (Tensor, Operation) else cache_key(item) for item in fetches])
    if isinstance(fetches, Mapping):
        return (kind, *[(key, cache_key(item)) for key, item in fetches.items()])
    if nest.is_sequence(fetches):
        return (kind, *map(cache_key, nest.children(fetches)))
    return fetches if isinstance(fetches, Hashable) else id(fetches)


class Fetches:
    def __init__(self, graph: Graph, structure: Any) -> None:
        self._graph = graph
        self._positions: dict[Tensor, int] = {}
        self.targets: list[Operation] = []
        self._build = self._builder(structure)
        self.tensors = list(self._positions)

    def pack(self, results: list[Any], fed: frozenset[Tensor]) -> Any:
        """Takes the only list of the results, so as to see which arrays nothing else refers to."""
        for position, tensor in enumerate(self.tensors):
            if type(results[position]) is np.ndarray:
                if not results[position].ndim and tensor not in fed:
                    results[position] = results[position][()]
                elif _references(results, position) > _UNSHARED or not _is_plain(results[position]):
                    results[position] = results[position].copy()
            elif results[position] is DEAD:
                message = (
                    f"Retval[{position}] does not have value. The tensor returned for {tensor.name} would come from a "
                    "branch that was not taken."
                )
                raise InvalidArgumentError(None, tensor.op, f"{message}\n{tensor.op.describe()}")
        return self._build(results)

    def _builder(self, fetch: Any) -> Builder:
        if isinstance(fetch, Mapping):
            keyed, kind = [(key, self._builder(item)) for key, item in fetch.items()], type(fetch)
            factory = [fetch.default_factory] if hasattr(fetch, "default_factory") else []
            return lambda results: kind(*factory, [(key, build(results)) for key, build in keyed])  # type: ignore[call-arg]
        if isinstance(fetch, SparseValue):
            parts = [self._builder(part) for part in fetch.components()]
            return lambda results: fetch.fetched([build(results) for build in parts])
        if nest.is_sequence(fetch):
            items = [self._builder(item) for item in nest.children(fetch)]
            if isinstance(fetch, list):
                return lambda results: [build(results) for build in items]
            return lambda results: nest.sequence_like(fetch, [build(results) for build in items])
        if conversion := conversion_of(fetch):
            contents, join = conversion.fetch(fetch)
            build_contents = self._builder(list(contents))
            return lambda results: join(build_contents(results))
        element = self._element(fetch)
        if isinstance(element, Operation):
            self.targets.append(element)
            return lambda results: None
        position = self._positions.setdefault(element, len(self._positions))
        if element.dtype.is_quantized:  # These leave a session as plain integers.
            return lambda results: results[position][element.dtype.base_dtype.name]
        return operator.itemgetter(position)

    def _element(self, fetch: Any) -> Tensor | Operation:
        try:
            element = self._graph.as_graph_element(fetch)
        except TypeError:
            raise TypeError(
                f"Fetch argument {fetch!r} has invalid type {type(fetch)}, must be a string or Tensor."
            ) from None
        except (ValueError, KeyError) as error:
            raise ValueError(f"Fetch argument {fetch!r} cannot be interpreted as a Tensor. ({error.args[0]})") from None
        if not self._graph.is_fetchable(element):
            op = element if isinstance(element, Operation) else element.op
            raise InaccessibleTensorError(
                f"Operation {op.name!r} has been marked as not fetchable, as it is inside a loop or a branch.\n"
                + op.describe()
            )
        return element


def _is_plain(array: np.ndarray) -> bool:
    flags = array.flags
    return flags.owndata and flags.writeable and flags.c_contiguous


def _references(items: list[Any], position: int) -> int:
    return sys.getrefcount(items[position])


_UNSHARED = _references([np.zeros(1)], 0)

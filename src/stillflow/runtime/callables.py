"""The callables that `CallableOptions` describe, through which Keras runs its graphs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.errors import NotInStillflowError, invalid
from stillflow.graph.operation import Operation
from stillflow.graph.tensor import Tensor
from stillflow.runtime.feeds import AnyShape
from stillflow.runtime.pruning import Pruned


class OptionsCallable:
    """Takes a value of any shape for each feed, and gives the list of the fetches.

    A tensor connection takes two runs: the first computes the sources, and the second is fed with them.
    """

    def __init__(self, session: Any, options: Any) -> None:
        graph = session.graph
        feeds = [graph.get_tensor_by_name(name) for name in options.feed]
        sources = [graph.get_tensor_by_name(each.from_tensor) for each in options.tensor_connection]
        ends = [graph.get_tensor_by_name(each.to_tensor) for each in options.tensor_connection]
        _check_connections(feeds, sources, ends)
        self._session = session
        self._fetches = [graph.get_tensor_by_name(name) for name in options.fetch]
        self._targets = [graph.as_graph_element(name) for name in options.target]
        self._options = options.run_options if options.HasField("run_options") else None
        shared = _drawn_once(feeds, sources, ends, [*self._fetches, *self._targets]) if sources else []
        self._feed_count, self._first_fetches = len(feeds), sources + shared
        self._keys = [AnyShape(tensor) for tensor in feeds + ends + shared]

    def __call__(self, *values: Any, run_metadata: Any = None) -> list[Any]:
        if len(values) != self._feed_count:
            raise invalid(f"Expected {self._feed_count} feed tensors, but got {len(values)}")
        if self._first_fetches:
            values += tuple(self._session.run(self._first_fetches, dict(zip(self._keys, values)), self._options))
        fetches = [*self._fetches, *self._targets]
        results = self._session.run(fetches, dict(zip(self._keys, values)), self._options, run_metadata)
        return results[: len(self._fetches)]


def _check_connections(feeds: list[Tensor], sources: list[Tensor], ends: list[Tensor]) -> None:
    given = feeds + ends
    if len(set(given)) < len(given):
        raise invalid(f'Endpoint "{max(given, key=given.count).name}" fed more than once.')
    for source, end in zip(sources, ends):
        if source.dtype.base_dtype is not end.dtype.base_dtype:
            raise invalid(f"{source.name} is {source.dtype.name}, so it cannot feed the {end.dtype.name} {end.name}.")


def _drawn_once(feeds: list[Tensor], sources: list[Tensor], ends: list[Tensor], wanted: Sequence[Any]) -> list[Tensor]:
    """The results of stateful ops that both runs need, such as a batch's labels beside its connected images."""
    first = _stateful_ops(sources, feeds)
    shared = [
        tensor
        for op in _stateful_ops(wanted, feeds + ends)
        if op in first and op.graph.is_fetchable(op)
        for tensor in op.outputs
        if tensor.dtype is not dtypes.resource and not tensor.dtype._is_ref_dtype and op.graph.is_feedable(tensor)
    ]
    for op in _stateful_ops(wanted, feeds + ends + shared):
        if op in first:
            raise NotInStillflowError(f"a tensor connection whose source and whose fetches both run {op.name}")
    return shared


def _stateful_ops(wanted: Iterable[Tensor | Operation], given: Collection[Tensor]) -> dict[Operation, None]:
    known = set(given)
    roots = [each.op if isinstance(each, Tensor) else each for each in wanted if each not in known]
    traits = {op: op.rule.traits for op in Pruned(roots, known, ()).ops}
    return {op: None for op, has in traits.items() if has.stateful and not has.once}

"""Turns a program's function of an element into a graph function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from stillflow.api.data import nest, specs
from stillflow.graph import dtypes
from stillflow.graph.errors import OperatorNotAllowedInGraphError
from stillflow.graph.functions import Function, FunctionGraph
from stillflow.graph.releases import Change
from stillflow.graph.scopes import get_default_graph
from stillflow.ops import Tensor, raw


class Traced(NamedTuple):
    function: Function
    spec: Any  # of what it returns

    @property
    def captured(self) -> list[Tensor]:
        return self.function.captured


def trace(func: Callable[..., Any], spec: Any, transformation: str) -> Traced:
    """A plain tuple is passed as several arguments, and a list that is returned counts as a tuple."""
    try:
        return _trace_as_it_is(func, spec, transformation)
    except OperatorNotAllowedInGraphError:
        if not Change.AUTOGRAPH_IN_DATASETS.may_hold:
            raise
    # Few functions branch or loop on a tensor, so only those are rewritten.
    from stillflow.api.autograph.conversion import converted

    return _trace_as_it_is(converted(func), spec, transformation)


def _trace_as_it_is(func: Callable[..., Any], spec: Any, transformation: str) -> Traced:
    graph = FunctionGraph(f"{transformation}_{getattr(func, '__name__', type(func).__name__)}", get_default_graph())
    with graph.as_default():
        leaves = enumerate(nest.flatten(spec))
        arguments = [graph.add_argument(leaf.flat_dtype, leaf.flat_shape, f"args_{at}") for at, leaf in leaves]
        element = specs.from_tensors(spec, arguments)
        returned = func(*element) if type(element) is tuple else func(element)
        try:
            result = specs.normalize(tuple(returned) if isinstance(returned, list) else returned)
        except (TypeError, ValueError) as error:
            message = f"Unsupported return value from function passed to {transformation}(): {returned}."
            raise TypeError(message) from error
        result_spec = specs.spec_of(result)
        results = [raw.Identity(tensor) for tensor in specs.to_tensors(result_spec, result)]
        graph.order_uses_of_resources()
        return Traced(graph.finish(results), result_spec)


def trace_predicate(predicate: Callable[..., Any], spec: Any, transformation: str) -> Traced:
    traced = trace(predicate, spec, transformation)
    if not specs.are_compatible(traced.spec, specs.TensorSpec([], dtypes.bool)):
        raise ValueError(f"`predicate` return type must be convertible to a scalar boolean tensor. Was {traced.spec}.")
    return traced


def trace_with_state(
    func: Callable[..., Any], state: Any, spec: Any, transformation: str, new_state: Callable[[Any], Any]
) -> tuple[Traced, Any]:
    """Traces `func(state, element)` until the state's shapes hold for every turn. Also gives the state's spec."""
    while True:
        traced = trace(func, (state, spec), transformation)
        following = new_state(traced.spec)
        try:
            loosened = specs.common_spec(state, following)
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"The element types for the new state must match the initial state. Expected {state}; got {following}."
            ) from error
        if loosened == state:
            return traced, state
        state = loosened

"""`tf.wrap_function`: graph-mode code as a function, of which other parts can be cut out."""

from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.functions.concrete import ConcreteFunction, trace
from stillflow.graph import nest
from stillflow.ops import Operation


class WrappedFunction(ConcreteFunction):
    """As in a session, only the ops that the results need are run."""

    @property
    def variables(self) -> list[Any]:
        return self.created_variables

    def prune(self, feeds: Any, fetches: Any, name: str | None = None) -> "WrappedFunction":
        inputs = [self.graph.as_graph_element(feed, allow_operation=False) for feed in nest.flatten(feeds)]
        elements = nest.map_structure(self.graph.as_graph_element, fetches)
        outputs = nest.map_structure(lambda each: None if isinstance(each, Operation) else each, elements)
        targets = [each for each in nest.flatten(elements) if isinstance(each, Operation)]
        return WrappedFunction(self.graph, inputs, outputs, targets)


def wrap_function(fn: Callable[..., Any], signature: Sequence[Any], name: str | None = None) -> WrappedFunction:
    arguments = {f"args_{index}": value for index, value in enumerate(signature)}
    traced = trace(
        fn, name or "wrapped_function", arguments, lambda inside: (list(inside.values()), {}), in_program_order=False
    )
    wrapped = WrappedFunction(traced.graph, traced.inputs, traced.structured_outputs)
    wrapped.created_variables = traced.created_variables
    return wrapped

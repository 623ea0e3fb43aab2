"""The default graph, and its scopes and collections as plain functions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from stillflow.graph.graph import Graph
from stillflow.graph.stacks import defaults

_global_graph = Graph()


def get_default_graph() -> Graph:
    graphs = defaults.graphs
    return graphs[-1] if graphs else _global_graph


def reset_default_graph() -> None:
    global _global_graph
    if defaults.graphs:
        raise AssertionError("Do not use tf.reset_default_graph() to clear nested graphs: leave the `with` block.")
    _global_graph = Graph()


def graph_of(values: Iterable[Any], graph: Graph | None = None) -> Graph:
    """The one graph that the tensors, variables and ops among the values belong to, else the default graph.

    While a function is being built it is that function's graph, which captures what comes from outside.
    """
    if (default := get_default_graph()).building_function:
        return default
    for value in values:
        owner = getattr(value, "graph", None)
        if isinstance(owner, Graph):
            if graph is not None and owner is not graph:
                raise ValueError(f"{value!r} must be from the same graph as the other inputs.")
            graph = owner
    return graph or default


class name_scope:
    """Prefixes the names of new ops, and makes the graph of `values` the default."""

    def __init__(self, name: str | None, default_name: str | None = None, values: Any = None) -> None:
        if not (default_name is None or isinstance(default_name, str)):
            raise TypeError(f"`default_name` type ({type(default_name)}) is not a string type.")
        self.name = default_name if name is None else name
        self._values = values

    def __enter__(self) -> str:
        if self.name is None and self._values is not None:
            raise ValueError("At least one of name and default_name must be provided.")
        graph = graph_of(() if self._values is None else self._values)
        with ExitStack() as stack:
            if graph is not get_default_graph():
                stack.enter_context(graph.as_default())
            scope = stack.enter_context(graph.name_scope(self.name))
            self._open = stack.pop_all()
        return scope

    def __exit__(self, *exception: object) -> None:
        self._open.close()


def op_scope(values: Any, name: str | None, default_name: str | None = None) -> name_scope:
    return name_scope(name, default_name, values)


@contextmanager
def outside_functions() -> Iterator[None]:
    """Builds in the graph that owns the function being built, if one is, under the function's name scope."""
    graph: Any = get_default_graph()
    if not graph.building_function:
        yield
        return
    scope = graph.get_name_scope()
    with graph.outer_graph.as_default(), graph.outer_graph.name_scope(scope and f"{scope}/"), outside_functions():
        yield


@contextmanager
def init_scope() -> Iterator[None]:
    """Lifts new ops out of all functions, loops, branches and control dependencies."""
    with outside_functions(), get_default_graph().control_dependencies(None):
        yield


def control_dependencies(control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
    return get_default_graph().control_dependencies(control_inputs)


def device(device_name_or_function: Any) -> AbstractContextManager[None]:
    return get_default_graph().device(device_name_or_function)


def colocate_with(op: Any, ignore_existing: bool = False) -> AbstractContextManager[None]:
    return get_default_graph().colocate_with(op, ignore_existing)


def container(container_name: str) -> AbstractContextManager[str]:
    return get_default_graph().container(container_name)


def get_name_scope() -> str:
    return get_default_graph().get_name_scope()


def add_to_collection(name: Any, value: Any) -> None:
    get_default_graph().add_to_collection(name, value)


def add_to_collections(names: Any, value: Any) -> None:
    get_default_graph().add_to_collections(names, value)


def get_collection(key: Any, scope: str | None = None) -> list[Any]:
    return get_default_graph().get_collection(key, scope)


def get_collection_ref(key: Any) -> list[Any]:
    return get_default_graph().get_collection_ref(key)


def get_all_collection_keys() -> list[str]:
    return get_default_graph().get_all_collection_keys()

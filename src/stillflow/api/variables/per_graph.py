"""Bookkeeping that lives and dies with a graph."""

from collections.abc import Callable
from typing import TypeVar

from stillflow.graph.graph import Graph

State = TypeVar("State")


def state_of(graph: Graph, name: str, create: Callable[[], State]) -> State:
    """It is kept in a collection whose key is no string, so that it is never exported."""
    holder = graph.get_collection_ref((name,))
    if not holder:
        holder.append(create())
    return holder[0]

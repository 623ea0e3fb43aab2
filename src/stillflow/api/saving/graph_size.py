"""Whether a graph can be written at all."""

from stillflow.api.saving.repairs import say_once
from stillflow.formats.graphs import why_too_large
from stillflow.graph.graph import Graph


def fits_a_message(graph: Graph, consequence: str) -> bool:
    """If it does not, says so once, after `consequence`."""
    if cause := why_too_large(graph):
        say_once(f"{consequence}: {cause}")
    return cause is None

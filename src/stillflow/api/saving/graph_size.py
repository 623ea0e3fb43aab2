"""Whether a graph can be written at all."""

from stillflow.api.saving.repairs import say_once
from stillflow.graph.graph import Graph

_LARGEST_MESSAGE = 2**31 - 2**24  # protobuf's limit, with room for the nodes around the constants


def fits_a_message(graph: Graph, consequence: str) -> bool:
    """If it does not, says so once, after `consequence`."""
    sizes = {op.name: op.attrs["value"].nbytes for op in graph.get_operations() if op.type == "Const"}
    if sum(sizes.values()) <= _LARGEST_MESSAGE:
        return True
    say_once(
        f"{consequence}: the graph's constants are over protobuf's limit of 2 GB. The largest is "
        f"{max(sizes, key=sizes.__getitem__)!r}. Feed such an array through a placeholder instead."
    )
    return False

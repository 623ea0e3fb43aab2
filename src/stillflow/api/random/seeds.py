"""How the graph's seed and an op's seed combine."""

from typing import Any

from stillflow.graph.scopes import get_default_graph

_DEFAULT_GRAPH_SEED = 87654321
_MODULUS = 2**31 - 1


def set_random_seed(seed: int | None) -> None:
    get_default_graph().seed = seed


def get_seed(op_seed: int | None) -> tuple[int, int] | tuple[None, None]:
    graph = get_default_graph()
    if graph.seed is None and op_seed is None:
        return None, None
    first = (_DEFAULT_GRAPH_SEED if graph.seed is None else graph.seed) % _MODULUS
    second = (len(graph._nodes_by_name) if op_seed is None else op_seed) % _MODULUS
    return (first, second) if first or second else (0, _MODULUS)  # To an op, two zeros mean no seed.


def seed_attrs(op_seed: int | None) -> dict[str, Any]:
    """The attrs of a random op. Only a seed of its own asks for TensorFlow's numbers."""
    seed, seed2 = get_seed(op_seed)
    return {"seed": seed, "seed2": seed2, "_any_stream": op_seed is None}

"""A gradient taken inside a function ends at what the function captures."""

from typing import Any

from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.walks import reachable
from stillflow.ops import Tensor


def _sources(tensor: Tensor) -> list[Tensor]:
    inputs = tensor.op.inputs if tensor.op.rule.traits.differentiable else []
    return [each for each in inputs if each.dtype.is_floating or each.dtype.is_complex or each.op.type == "VarHandleOp"]


def refuse_paths_outside(graph: Any, ys: list[Tensor], xs: list[Tensor]) -> None:
    """Raises if `ys` depend on `xs` through ops around the function, whose share would be missing."""
    while graph.building_function and ys and xs:
        outer = {inside: source for source, inside in graph.captures.items()}
        used = [outer[tensor] for tensor in reachable(ys, lambda tensor: tensor.op.inputs) if tensor in outer]
        xs = [outer[x] for x in xs if x in outer]
        direct = set(xs)
        others = [each for each in used if each not in direct and (each.dtype.is_floating or each.dtype.is_complex)]
        for tensor in reachable(others, _sources):
            if tensor in direct:
                raise NotInStillflowError(f"a gradient by {tensor.name} that passes ops outside its function")
        ys = used
        graph = graph.outer_graph

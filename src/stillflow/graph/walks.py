"""Graph walks. None recurses, since graphs are often deeper than Python's stack."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

Node = TypeVar("Node")


class CycleError(ValueError):
    pass


def reachable(roots: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> dict[Node, None]:
    """The roots and all that can be reached from them, as a set with a repeatable order."""
    found = dict.fromkeys(roots)
    stack = list(found)
    while stack:
        for node in neighbours(stack.pop()):
            if node not in found:
                found[node] = None
                stack.append(node)
    return found


def inputs_first(roots: Iterable[Node], inputs: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """The roots and all before them, each after its inputs."""
    order: list[Node] = []
    finished: dict[Node, bool] = {}
    for root in roots:
        if root in finished:
            continue
        finished[root] = False
        stack = [(root, iter(inputs(root)))]
        while stack:
            node, remaining = stack[-1]
            for source in remaining:
                if source not in finished:
                    finished[source] = False
                    stack.append((source, iter(inputs(source))))
                    break
                if not finished[source]:
                    raise CycleError(f"The graph has a cycle through {source!r}")
            else:
                finished[node] = True
                order.append(node)
                stack.pop()
    return order

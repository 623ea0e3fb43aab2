"""The record of layer calls, from which a functional model finds its layers."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple

from stillflow.api.variables.per_graph import state_of
from stillflow.graph import nest
from stillflow.graph.composites import SparseTensor
from stillflow.graph.graph import Graph
from stillflow.ops import Operation, Tensor, raw


class History(NamedTuple):
    """Where a tensor came from. It is kept as `_keras_history` on those that descend from an `Input`."""

    layer: Any
    node_index: int
    tensor_index: int


@dataclasses.dataclass(eq=False)
class Node:
    """One call of a layer."""

    outbound_layer: Any
    input_tensors: Any
    output_tensors: Any
    arguments: dict[str, Any] = dataclasses.field(default_factory=dict)

    @property
    def inbound_layers(self) -> Any:
        sources = [x._keras_history.layer for x in nest.flatten(self.input_tensors) if has_history(x)]
        sources = [layer for layer in sources if layer is not self.outbound_layer]
        return sources[0] if len(sources) == 1 else sources

    def dependencies(self) -> list[Any]:
        return [x for x in nest.flatten([self.input_tensors, self.arguments]) if descends_from_input(x)]


@dataclasses.dataclass
class _Lineage:
    has_inputs: bool = False
    unrelated: set[Operation] = dataclasses.field(default_factory=set)


def _lineage(graph: Graph) -> _Lineage:
    return state_of(graph, "keras lineage", _Lineage)


def has_history(x: Any) -> bool:
    return isinstance(getattr(x, "_keras_history", None), History)


def node_of(tensor: Any) -> Node:
    return tensor._keras_history.layer._calls[tensor._keras_history.node_index]


def descends_from_input(x: Any) -> bool:
    if has_history(x):
        return True
    if not isinstance(x, Tensor) or not (lineage := _lineage(x.graph)).has_inputs:
        return False
    seen, stack = {x.op}, [x.op]
    while stack:
        for source in stack.pop().inputs:
            if has_history(source):
                return True
            if source.op not in seen and source.op not in lineage.unrelated:
                seen.add(source.op)
                stack.append(source.op)
    lineage.unrelated |= seen
    return False


_stand_ins: list[type] = []


def register_symbolic_tensor_type(cls: type) -> None:
    """Lets objects that convert to tensors, such as distributions, be the outputs of a functional model's layers."""
    _stand_ins.append(cls)


def stamp(node: Node) -> None:
    """Marks the outputs of a layer's newest call as its own."""
    layer = node.outbound_layer
    for index, output in enumerate(nest.flatten(node.output_tensors)):
        if isinstance(output, Tensor | SparseTensor):
            output._keras_history = History(layer, len(layer._calls) - 1, index)  # type: ignore[union-attr]
            lineage = _lineage(output.graph)
            lineage.has_inputs = True
            if output.op in lineage.unrelated:
                lineage.unrelated.clear()
        elif isinstance(output, tuple(_stand_ins)):
            output._keras_history = History(layer, len(layer._calls) - 1, index)  # type: ignore[attr-defined]


def distinct_outputs(outputs: Any, inputs: Any) -> Any:
    """An input that a layer passes through is copied, so that it keeps its own history."""
    given = {id(x) for x in nest.flatten(inputs) if isinstance(x, (Tensor, *_stand_ins))}
    if given.isdisjoint(map(id, nest.flatten(outputs))):
        return outputs
    return nest.map_structure(lambda x: _copied(x) if id(x) in given else x, outputs)


def _copied(x: Any) -> Any:
    if isinstance(x, Tensor):
        return with_mask(raw.Identity(x), mask_of(x))
    twin = object.__new__(type(x))
    vars(twin).update(vars(x))
    return twin


def lone_or_list(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items


def mask_of(x: Any) -> Any:
    return getattr(x, "_keras_mask", None)


def with_mask(x: Any, mask: Any) -> Any:
    if mask is not None and isinstance(x, Tensor):
        x._keras_mask = mask  # type: ignore[attr-defined]
    return x


def masks_of(inputs: Any) -> Any:
    """A mask or None for each input, or just None if none has one."""
    return nest.map_structure(mask_of, inputs) if any(mask_of(x) is not None for x in nest.flatten(inputs)) else None

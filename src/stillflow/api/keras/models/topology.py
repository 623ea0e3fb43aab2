"""The layers between a model's inputs and outputs, in the order that saved weights rely on."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from stillflow.api.keras import nodes
from stillflow.api.keras.layers.inputs import InputLayer, wrap_ops_behind
from stillflow.graph import nest
from stillflow.graph.walks import inputs_first


def _parents(node: nodes.Node) -> list[nodes.Node]:
    wrap_ops_behind(sources := [] if isinstance(node.outbound_layer, InputLayer) else node.dependencies())
    return [nodes.node_of(x) for x in sources]


class Topology:
    """Layers come farthest from the outputs first, and then as a walk from the outputs meets them."""

    def __init__(self, inputs: list[Any], outputs: list[Any]) -> None:
        for x in inputs:
            if not nodes.has_history(x) or not isinstance(x._keras_history.layer, InputLayer):
                raise ValueError(
                    f"Input tensors to a Model must come from `tf.keras.Input`. Received: {x} (missing previous layer "
                    "metadata)."
                )
        if len(set(map(id, inputs))) != len(inputs):
            raise ValueError("The list of inputs passed to the model is redundant. All inputs should only appear once.")
        wrap_ops_behind(outputs)
        for x in outputs:
            if not nodes.has_history(x):
                raise ValueError(
                    "Output tensors to a Model must be the output of a TensorFlow `Layer` (thus holding past layer "
                    f"metadata). Found: {x}"
                )
        met: dict[Any, int] = {}

        def visit(node: nodes.Node) -> list[nodes.Node]:
            met.setdefault(node.outbound_layer, len(met))
            return _parents(node)

        order = inputs_first(map(nodes.node_of, outputs), visit)
        node_depths, layer_depths = self._depths(order)
        starts = [nodes.node_of(x) for x in inputs]
        for node in order:
            if isinstance(node.outbound_layer, InputLayer) and node not in starts:
                raise ValueError(
                    f"Graph disconnected: cannot obtain value for tensor {node.output_tensors} at layer "
                    f'"{node.outbound_layer.name}".'
                )
        layer_depths |= {node.outbound_layer: 0 for node in starts if node not in node_depths}
        self.layers = sorted(layer_depths, key=lambda layer: (-layer_depths[layer], met.get(layer, -1)))
        self.steps = [node for node in order if node not in starts]
        for name, count in Counter(layer.name for layer in self.layers).items():
            if count > 1:
                raise ValueError(
                    f'The name "{name}" is used {count} times in the model. All layer names should be unique.'
                )

    @staticmethod
    def _depths(order: list[nodes.Node]) -> tuple[dict[Any, int], dict[Any, int]]:
        of_nodes: dict[Any, int] = {}
        of_layers: dict[Any, int] = {}
        for node in reversed(order):
            depth = of_nodes[node] = of_layers[node.outbound_layer] = max(
                of_nodes.get(node, 0), of_layers.get(node.outbound_layer, 0)
            )
            for parent in _parents(node):
                of_nodes[parent] = max(depth + 1, of_nodes.get(parent, 0))
        return of_nodes, of_layers

    def replay(self, values: dict[int, Any], apply: Callable[..., Any]) -> dict[int, Any]:
        """Extends a map from the ids of the model's inputs to all its tensors, by `apply(layer, inputs, arguments)`."""
        for node in self.steps:
            inputs, arguments = nest.map_structure(lambda x: values.get(id(x), x), [node.input_tensors, node.arguments])
            values.update(
                zip(
                    map(id, nest.flatten(node.output_tensors)),
                    nest.flatten(apply(node.outbound_layer, inputs, arguments)),
                )
            )
        return values


def get_source_inputs(tensor: Any) -> Any:
    if not nodes.has_history(tensor):
        return tensor
    order = inputs_first([nodes.node_of(tensor)], _parents)
    return [node.output_tensors for node in order if isinstance(node.outbound_layer, InputLayer)]

"""The saved form of a graph of layers. A tensor is `[layer name, call number, output number]`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.api.keras import catalogs, nodes
from stillflow.api.keras.backend.values import get_value
from stillflow.api.keras.layers.catalog import deserialize_layer
from stillflow.api.keras.layers.inputs import InputLayer
from stillflow.api.keras.models.additions import AddLoss, AddMetric
from stillflow.api.keras.nodes import lone_or_list
from stillflow.graph import dtypes, nest
from stillflow.graph.tensor_shape import Dimension, TensorShape
from stillflow.graph.walks import inputs_first

VERSIONS = {"keras_version": "2.2.4-tf", "backend": "tensorflow"}


def as_json(value: Any) -> Any:
    """What `json` cannot write by itself."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, TensorShape | Dimension):
        return value.as_list() if isinstance(value, TensorShape) else value.value
    if isinstance(value, dtypes.DType):
        return value.name
    if hasattr(value, "get_config") or callable(value):
        return catalogs.serialize(value)
    raise TypeError(f"Not JSON Serializable: {value!r}")


def _is_graph(layer: Any) -> bool:
    """Such a layer's call number 0 is its own graph."""
    return getattr(layer, "_is_graph_network", False)


def calls_by_layer(model: Any) -> dict[Any, list[nodes.Node]]:
    own = set(model._topology.steps)
    return {layer: [node for node in layer._calls if node in own] for layer in model.layers}


def graph_config(model: Any) -> dict[str, Any]:
    calls = calls_by_layer(model)
    numbers = {node: index + _is_graph(layer) for layer, own in calls.items() for index, node in enumerate(own)}

    def address(x: Any) -> list[Any]:
        if not nodes.has_history(x):
            raise ValueError(f"A model cannot be saved while a layer takes {x}, which comes from no `Input`.")
        return [x._keras_history.layer.name, numbers.get(nodes.node_of(x), 0), x._keras_history.tensor_index]

    def addresses(tensors: Any, *extra: Any) -> Any:
        return nest.map_structure(lambda x: [*address(x), *extra], tensors if nest.is_sequence(tensors) else [tensors])

    def argument(x: Any) -> Any:
        return address(x) if nodes.has_history(x) else get_value(x)

    layers = [
        {
            "name": layer.name,
            **catalogs.serialize(layer),
            "inbound_nodes": [
                addresses(node.input_tensors, nest.map_structure(argument, node.arguments)) for node in own
            ],
        }
        for layer, own in calls.items()
    ]
    return {
        "name": model.name,
        "layers": layers,
        "input_layers": addresses(model._nested_inputs),
        "output_layers": addresses(model._nested_outputs),
    }


def _is_address(value: Any) -> bool:
    return (
        isinstance(value, list | tuple)
        and len(value) in (3, 4)
        and isinstance(value[0], str)
        and isinstance(value[1], int)
    )


def _mapped(function: Callable[[Any], Any], value: Any) -> Any:
    if _is_address(value):
        return function(value)
    return (
        nest.sequence_like(value, [_mapped(function, each) for each in nest.children(value)])
        if nest.is_sequence(value)
        else value
    )


def _addresses_in(value: Any) -> list[Any]:
    found: list[Any] = []
    _mapped(found.append, value)
    return found


def rebuilt_graph(config: dict[str, Any]) -> tuple[Any, Any, list[Any]]:
    """The inputs, the outputs, and the outputs of the layers that add losses and metrics."""
    layers = {entry["name"]: deserialize_layer(entry) for entry in config["layers"]}
    calls = {
        (entry["name"], index + _is_graph(layers[entry["name"]])): call
        for entry in config["layers"]
        for index, call in enumerate(entry["inbound_nodes"])
    }
    results = {(name, 0): layer.output for name, layer in layers.items() if isinstance(layer, InputLayer)}

    def key_of(address: Any) -> tuple[str, int]:
        # TensorFlow also counts from 1 the calls of a nested model that had no graph of its own.
        return address[0], address[1] - ((address[0], address[1]) not in calls and address[1] > 0)

    def arguments_of(call: Any) -> dict[str, Any]:
        first = _addresses_in(call)[0]
        return first[3] if len(first) == 4 else {}

    def needs(key: tuple[str, int]) -> list[tuple[str, int]]:
        found = [key_of(each) for each in _addresses_in([calls[key], arguments_of(calls[key])])]
        return [each for each in [(key[0], key[1] - 1), *found] if each in calls]

    def tensor_at(address: Any) -> Any:
        return nest.flatten(results[key_of(address)])[address[2]]

    for key in inputs_first(calls, needs):
        inputs = _mapped(tensor_at, calls[key])
        results[key] = layers[key[0]](
            lone_or_list(inputs) if isinstance(inputs, list) else inputs, **_mapped(tensor_at, arguments_of(calls[key]))
        )
    side_outputs = [value for (name, _), value in results.items() if isinstance(layers[name], AddLoss | AddMetric)]
    return _mapped(tensor_at, config["input_layers"]), _mapped(tensor_at, config["output_layers"]), side_outputs

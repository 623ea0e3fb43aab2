"""A layer made of layers."""

from __future__ import annotations

import itertools
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

from stillflow.api.keras import catalogs, nodes, settings, state
from stillflow.api.keras.catalogs import CustomObjectScope
from stillflow.api.keras.layer import Layer
from stillflow.api.keras.layers.recurrent import RNN
from stillflow.api.keras.layers.traced import map_shapes
from stillflow.api.keras.models.additions import AddLoss, AddMetric
from stillflow.api.keras.models.configs import VERSIONS, as_json, graph_config, rebuilt_graph
from stillflow.api.keras.models.summary import summary_lines
from stillflow.api.keras.models.topology import Topology
from stillflow.api.keras.nodes import lone_or_list
from stillflow.api.keras.ownership import Assignable
from stillflow.api.placeholders import placeholder
from stillflow.api.tracking.trackable import TrackableReference
from stillflow.graph import nest
from stillflow.graph.stacks import pushed
from stillflow.graph.tensor_shape import TensorShape


class Network(Layer):
    """Either a graph of layer calls between `inputs` and `outputs`, or a subclass with its own `call`."""

    inputs: Any = None
    outputs: Any = None
    supports_masking = False
    _topology: Topology | None = None
    _graph_layers: Sequence[Any] = ()
    _side_outputs: Sequence[Any] = ()
    _untracked_attributes = Layer._untracked_attributes | {
        "_graph_layers",
        "_side_outputs",
        "_nested_inputs",
        "_nested_outputs",
        "inputs",
        "outputs",
        "input_names",
        "output_names",
    }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if len(args) >= 2 or "outputs" in kwargs:
            given = dict(zip(["inputs", "outputs", "name"], args)) | kwargs
            inputs, outputs = given.pop("inputs"), given.pop("outputs")
            super().__init__(**given)
            self._connect(inputs, outputs)
        else:
            super().__init__(**dict(zip(["name"], args)), **kwargs)

    def _connect(self, inputs: Any, outputs: Any) -> None:
        self._nested_inputs, self._nested_outputs = (
            lone_or_list(x) if isinstance(x, list) else x for x in (inputs, outputs)
        )
        self.inputs, self.outputs = nest.flatten(inputs), nest.flatten(outputs)
        self._topology = Topology(self.inputs, [*self.outputs, *self._side_outputs])
        self._graph_layers, self.built = self._topology.layers, True
        self._calls[:1] = [nodes.Node(self, self._nested_inputs, self._nested_outputs)]
        self.input_names = [x._keras_history.layer.name for x in self.inputs]
        self.output_names = numbered_if_repeated(x._keras_history.layer.name for x in self.outputs)

    @property
    def _is_graph_network(self) -> bool:
        return self._topology is not None

    @Assignable
    def layers(self) -> list[Any]:
        return list(dict.fromkeys([*self._graph_layers, *self._held(Layer)]))

    def get_layer(self, name: str | None = None, index: int | None = None) -> Any:
        if index is not None:
            if len(self.layers) <= index:
                raise ValueError(
                    f"Was asked to retrieve layer at index {index} but model only has {len(self.layers)} layers."
                )
            return self.layers[index]
        for layer in self.layers:
            if layer.name == name:
                return layer
        raise ValueError(f"No such layer: {name}" if name else "Provide either a layer name or layer index.")

    def _from_layers(self, attribute: str, own: list[Any]) -> list[Any]:
        return list(
            dict.fromkeys([*(weight for layer in self._held(Layer) for weight in getattr(layer, attribute)), *own])
        )

    trainable_weights = Assignable(
        lambda self: self._from_layers("trainable_weights", self._own_weights()[0]) if self.trainable else []
    )
    weights = variables = Assignable(lambda self: self._from_layers("weights", nest.flatten(self._own_weights())))

    @Assignable
    def state_updates(self) -> list[Any]:
        return list(dict.fromkeys(update for layer in self._family() if layer.stateful for update in layer._updates))

    def reset_states(self) -> None:
        for layer in self._family():
            if isinstance(layer, RNN) and layer.stateful and layer.built:
                layer.reset_states()

    @property
    def _checkpoint_dependencies(self) -> list[TrackableReference]:
        weighted = [layer for layer in self._graph_layers if layer.weights]
        found = [TrackableReference(f"layer_with_weights-{index}", layer) for index, layer in enumerate(weighted)]
        found += [TrackableReference(f"layer-{index}", layer) for index, layer in enumerate(self._graph_layers)]
        return found + super()._checkpoint_dependencies

    def _inputs_in_order(self, inputs: Any) -> list[Any]:
        if isinstance(inputs, dict) and not isinstance(self._nested_inputs, dict):
            return [inputs[name] for name in self.input_names]
        if len(flat := nest.flatten(inputs)) != len(self.inputs):
            raise ValueError(
                f"Layer {self.name} expects {len(self.inputs)} inputs, but it received {len(flat)} input tensors."
            )
        return flat

    def _replayed(self, inputs: Any, apply: Callable[..., Any]) -> Any:
        if self._topology is None:
            raise NotImplementedError("When subclassing the `Model` class, you should implement a `call` method.")
        values = self._topology.replay(dict(zip(map(id, self.inputs), self._inputs_in_order(inputs))), apply)
        return nest.map_structure(lambda x: values[id(x)], self._nested_outputs)

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        for x, each in zip(nest.flatten(inputs), nest.flatten(mask)):
            nodes.with_mask(x, each)
        with pushed(state.training_arguments(), state.training_arguments()[-1] if training is None else training):
            return self._replayed(inputs, lambda layer, values, arguments: layer(values, **arguments))

    def compute_output_shape(self, input_shape: Any) -> Any:
        if self._topology is None:
            return super().compute_output_shape(input_shape)
        return self._replayed(
            map_shapes(TensorShape, input_shape),
            lambda layer, shapes, _: map_shapes(TensorShape, layer.compute_output_shape(shapes)),
        )

    def build(self, input_shape: Any) -> None:
        """Makes the weights by a call on floats. Within a first call there is no need, as that call makes them."""
        if self._topology is None and not self._is_building:
            self.call(map_shapes(lambda sizes: placeholder(self._dtype or settings.floatx(), sizes), input_shape))
        self.built = True

    _is_building = False

    def _build_for(self, inputs: Any) -> None:
        self._is_building = True
        try:
            super()._build_for(inputs)
        finally:
            self._is_building = False

    def _keep(self, layer: Layer, value: Any) -> None:
        self._side_outputs = [*self._side_outputs, layer(value)]
        self._connect(self._nested_inputs, self._nested_outputs)

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        for loss in nest.flatten(losses):
            if self._topology and nodes.descends_from_input(loss):
                self._keep(AddLoss(), loss)
            else:
                super().add_loss(loss)

    def add_metric(self, value: Any, aggregation: str | None = None, name: str | None = None) -> None:
        if self._topology and nodes.descends_from_input(value):
            self._keep(AddMetric(aggregation, name), value)
        else:
            super().add_metric(value, aggregation, name)

    def get_config(self) -> dict[str, Any]:
        if self._topology is None:
            raise NotImplementedError("A subclassed model has no configuration unless it defines `get_config`.")
        return graph_config(self)

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        with CustomObjectScope(custom_objects or {}):
            inputs, outputs, side_outputs = rebuilt_graph(config)
        model = cls(inputs=inputs, outputs=outputs, name=config.get("name"))
        if side_outputs:
            model._side_outputs = side_outputs
            model._connect(inputs, outputs)
        return model

    def to_json(self, **kwargs: Any) -> str:
        return json.dumps(catalogs.serialize(self) | VERSIONS, default=as_json, **kwargs)

    def summary(self, line_length: int | None = None, positions: Any = None, print_fn: Any = None) -> None:
        if not self.built:
            raise ValueError(
                "This model has not yet been built. Build the model first by calling `build()` or calling `fit()` "
                "with some data, or specify an `input_shape` argument in the first layer(s)."
            )
        for line in summary_lines(self, line_length, positions):
            (print_fn or print)(line)


def numbered_if_repeated(names: Iterable[str]) -> list[str]:
    found: list[str] = []
    for name in names:
        candidates = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(1)))
        found.append(next(each for each in candidates if each not in found))
    return found

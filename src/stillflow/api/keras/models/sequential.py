"""`Sequential`, and copying a model's structure."""

import functools
from typing import Any, Self

from stillflow.api.keras import catalogs, nodes, state
from stillflow.api.keras.backend.values import int_shape
from stillflow.api.keras.layer import Layer
from stillflow.api.keras.layers.catalog import deserialize_layer
from stillflow.api.keras.layers.inputs import Input, InputLayer
from stillflow.api.keras.layers.traced import is_one_shape
from stillflow.api.keras.models.model import Model
from stillflow.api.keras.models.network import Network
from stillflow.api.keras.ownership import Assignable
from stillflow.graph import nest
from stillflow.graph.stacks import pushed
from stillflow.graph.tensor_shape import to_shape


def _first_layer(layer: Any) -> Any:
    while isinstance(layer, Network) and layer._graph_layers:
        layer = layer._graph_layers[0]
    return layer


class Sequential(Model):
    """A graph from the moment that the shape of its input is known. Until then it calls its layers in turn."""

    _build_input_shape: Any = None

    def __init__(self, layers: Any = None, name: str | None = None) -> None:
        super().__init__(name=name)
        for layer in [] if layers is None else layers if isinstance(layers, list | tuple) else [layers]:
            self.add(layer)

    @Assignable
    def layers(self) -> list[Any]:
        return [layer for layer in self._graph_layers if not isinstance(layer, InputLayer)]

    def add(self, layer: Any) -> None:
        layer = layer._keras_history.layer if nodes.has_history(layer) else layer
        if not isinstance(layer, Layer):
            raise TypeError(f"The added layer must be an instance of class Layer. Found: {layer}")
        if self._topology:
            self._extend(self._nested_inputs, layer(self._nested_outputs))
        elif not self._graph_layers and isinstance(layer, InputLayer):
            self._extend(layer.output, layer.output)
        elif not self._graph_layers and getattr(first := _first_layer(layer), "_batch_input_shape", None):
            start = Input(batch_shape=first._batch_input_shape, dtype=first.dtype, name=f"{layer.name}_input")
            self._extend(start, layer(start))
        else:
            self._graph_layers = [*self._graph_layers, layer]
            self.built, self.outputs = False, None

    def _extend(self, start: Any, end: Any) -> None:
        if len(nest.flatten(end)) != 1:
            raise TypeError(
                "All layers in a Sequential model should have a single output tensor. For multi-output layers, use "
                "the functional API."
            )
        self._connect(start, end)
        self._compiled = self._predictor = None

    def pop(self) -> None:
        if not self.layers:
            raise TypeError("There are no layers in the model.")
        if self._topology:
            self._extend(self._nested_inputs, nodes.node_of(self.outputs[0]).input_tensors)
        else:
            self._graph_layers, self.outputs = self._graph_layers[:-1], None
            self._compiled = self._predictor = None

    def build(self, input_shape: Any = None) -> None:
        if self._topology is None:
            if input_shape is None:
                raise ValueError("You must provide an `input_shape` argument.")
            if is_one_shape(input_shape) and to_shape(input_shape).rank is not None:
                self._build_input_shape = tuple(to_shape(input_shape))
        super().build(input_shape)

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        if self._topology:
            return super().call(inputs, training, mask)
        with pushed(state.training_arguments(), state.training_arguments()[-1] if training is None else training):
            return functools.reduce(lambda x, layer: layer(x), self.layers, nodes.with_mask(inputs, mask))

    def compute_output_shape(self, input_shape: Any) -> Any:
        return functools.reduce(lambda sizes, layer: layer.compute_output_shape(sizes), self.layers, input_shape)

    def predict_proba(self, x: Any, batch_size: int = 32, verbose: int = 0) -> Any:
        return self.predict(x, batch_size, verbose)

    def predict_classes(self, x: Any, batch_size: int = 32, verbose: int = 0) -> Any:
        scores = self.predict(x, batch_size, verbose)
        return scores.argmax(-1) if scores.shape[-1] > 1 else (scores > 0.5).astype("int32")

    def get_config(self) -> dict[str, Any]:
        layers = [catalogs.serialize(layer) for layer in self.layers]
        if self._topology and layers and not isinstance(self.layers[0], Network):
            layers[0]["config"].setdefault("batch_input_shape", int_shape(self.inputs[0]))
        return {"name": self.name, "layers": layers} | (
            {"build_input_shape": self._build_input_shape} if self._build_input_shape else {}
        )

    @classmethod
    def from_config(cls, config: Any, custom_objects: Any = None) -> Self:
        config = config if isinstance(config, dict) else {"layers": config}  # Keras 2.2.2 and earlier wrote a list.
        model = cls([deserialize_layer(layer, custom_objects) for layer in config["layers"]], config.get("name"))
        if not model.inputs and config.get("build_input_shape"):
            model.build(config["build_input_shape"])
        return model


def clone_model(model: Any, input_tensors: Any = None, clone_function: Any = None) -> Any:
    """The same structure with new layers, and so new weights."""
    clone = functools.cache(clone_function or (lambda layer: type(layer).from_config(layer.get_config())))
    if model._topology is None:
        if not isinstance(model, Sequential):
            raise ValueError(
                "Expected `model` argument to be a functional `Model` instance, but got a subclass model instead."
            )
        return Sequential(
            [*([] if input_tensors is None else [Input(tensor=input_tensors)]), *map(clone, model.layers)], model.name
        )
    if input_tensors is None:
        starts = [InputLayer(**x._keras_history.layer.get_config()).output for x in model.inputs]
    else:
        starts = [x if nodes.has_history(x) else Input(tensor=x) for x in nest.flatten(input_tensors)]
    if isinstance(model, Sequential):
        return Sequential([starts[0], *map(clone, model.layers)], model.name)
    values = model._topology.replay(
        dict(zip(map(id, model.inputs), starts)), lambda layer, inputs, arguments: clone(layer)(inputs, **arguments)
    )
    made = Model(
        *nest.map_structure(lambda x: values[id(x)], [model._nested_inputs, model._nested_outputs]), name=model.name
    )
    made._side_outputs = [values[id(x)] for x in model._side_outputs]
    made._connect(made._nested_inputs, made._nested_outputs)
    return made

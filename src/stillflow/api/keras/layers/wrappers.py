"""`TimeDistributed` and `Bidirectional`."""

from collections.abc import Callable
from typing import Any, Self

from stillflow.api.array.joining import concat
from stillflow.api.array.reordering import reverse_v2
from stillflow.api.array.shapes import reshape
from stillflow.api.keras import catalogs, nodes
from stillflow.api.keras.catalogs import CustomObjectScope
from stillflow.api.keras.layer import Layer
from stillflow.api.keras.layers.catalog import deserialize_layer
from stillflow.api.keras.layers.cells import build_cell
from stillflow.api.keras.layers.recurrent import folded_into_inputs
from stillflow.api.keras.nodes import lone_or_list
from stillflow.api.linalg.axes import sizes_of
from stillflow.api.math.reductions import reduce_any
from stillflow.graph import nest
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape, to_shape
from stillflow.ops import Tensor


class Wrapper(Layer):
    supports_masking = True

    def __init__(self, layer: Any, **kwargs: Any) -> None:
        if not isinstance(layer, Layer):
            raise ValueError(
                f"Please initialize `{type(self).__name__}` layer with a `Layer` instance. You passed: {layer}"
            )
        super().__init__(**kwargs)
        self.layer: Any = layer

    def build(self, input_shape: Any = None) -> None:
        if input_shape is not None:
            build_cell(self.layer, input_shape)
        self.built = True

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"layer": catalogs.serialize(self.layer)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(
            **config | {key: deserialize_layer(config[key]) for key in ("layer", "backward_layer") if key in config}
        )


class TimeDistributed(Wrapper):
    """Folds time into the batch."""

    def build(self, input_shape: Any = None) -> None:
        if len(sizes := list(to_shape(input_shape))) < 3:
            raise ValueError(
                "`TimeDistributed` Layer should be passed an `input_shape` with at least 3 dimensions, received: "
                f"{sizes}"
            )
        self.layer._dtype = self.layer._dtype or self._dtype
        super().build(TensorShape([None, *sizes[2:]]))

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Tensor:
        def folded(x: Tensor) -> Tensor:
            return reshape(x, [-1, *sizes_of(x)[2:]])

        def unfolded(x: Tensor) -> Tensor:
            x, known = reshape(x, sizes_of(inputs)[:2] + sizes_of(x)[1:]), x.shape[1:]
            x.set_shape(inputs.shape[:2].concatenate(known))
            return x

        outputs = self.layer(nodes.with_mask(folded(inputs), None if mask is None else folded(mask)))
        inner_mask = nodes.mask_of(outputs)
        return nodes.with_mask(unfolded(outputs), None if inner_mask is None else unfolded(inner_mask))

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return mask if mask is None or len(mask.shape) == 2 else reduce_any(mask, list(range(2, len(mask.shape))))

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        sizes = TensorShape(input_shape)
        return sizes[:2].concatenate(TensorShape(self.layer.compute_output_shape(sizes[:1].concatenate(sizes[2:])))[1:])


_MERGES: dict[str | None, Callable[[Any, Any], list[Any]]] = {
    "concat": lambda ahead, back: [concat([ahead, back], -1)],
    "sum": lambda ahead, back: [ahead + back],
    "ave": lambda ahead, back: [(ahead + back) / 2],
    "mul": lambda ahead, back: [ahead * back],
    None: lambda ahead, back: [ahead, back],
}


class Bidirectional(Wrapper):
    def __init__(
        self,
        layer: Any,
        merge_mode: str | None = "concat",
        weights: Any = None,
        backward_layer: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(layer, weights=weights, **kwargs)
        if merge_mode not in _MERGES:
            raise ValueError('Invalid merge mode. Merge mode should be one of {"sum", "mul", "ave", "concat", None}')
        self._backward_config = catalogs.serialize(backward_layer)
        self.forward_layer = self._twin(layer.go_backwards)
        self.backward_layer = backward_layer or self._twin(not layer.go_backwards)
        if self.forward_layer.go_backwards == self.backward_layer.go_backwards:
            raise ValueError("Forward layer and backward layer should have different `go_backwards` value.")
        for name in "stateful", "return_sequences", "return_state":
            if getattr(layer, name) != getattr(self.backward_layer, name):
                raise ValueError(
                    f"Forward layer and backward layer are expected to have the same value for attribute {name}"
                )
        for direction, each in ("forward", self.forward_layer), ("backward", self.backward_layer):
            each._name, each.zero_output_for_mask = f"{direction}_{each.name}", each.return_sequences
        self.merge_mode, self.stateful = merge_mode, layer.stateful
        self.return_sequences, self.return_state = layer.return_sequences, layer.return_state

    def _twin(self, go_backwards: bool) -> Any:
        cell = getattr(self.layer, "cell", None)
        with CustomObjectScope({type(each).__name__: type(each) for each in [cell, *getattr(cell, "cells", ())]}):
            return type(self.layer).from_config(self.layer.get_config() | {"go_backwards": go_backwards})

    def __call__(self, inputs: Any, initial_state: Any = None, constants: Any = None, **kwargs: Any) -> Any:
        if initial_state is not None and (folded := folded_into_inputs(inputs, nest.flatten(initial_state))):
            inputs, initial_state = folded, None
        given = {"initial_state": initial_state, "constants": constants}
        return super().__call__(inputs, **{key: value for key, value in given.items() if value is not None}, **kwargs)

    def build(self, input_shape: Any = None) -> None:
        for each in self.forward_layer, self.backward_layer:
            with name_scope(each.name):
                each._dtype = each._dtype or self._dtype
                build_cell(each, input_shape)
        self.built = True

    def call(self, inputs: Any, mask: Any = None, initial_state: Any = None, constants: Any = None) -> Any:
        if isinstance(inputs, list):
            inputs, initial_state = inputs[0], inputs[1:] or initial_state
        half = len(initial_state or ()) // 2
        starts = (initial_state[:half], initial_state[half:]) if initial_state else (None, None)
        pairs = zip([self.forward_layer, self.backward_layer], starts)
        ahead, back = (
            nest.flatten(each(inputs, start, constants, mask=nest.flatten(mask)[0])) for each, start in pairs
        )
        if self.return_sequences:
            back[0] = reverse_v2(back[0], [0 if self.forward_layer.time_major else 1])
        return lone_or_list([*_MERGES[self.merge_mode](ahead[0], back[0]), *ahead[1:], *back[1:]])

    def reset_states(self) -> None:
        self.forward_layer.reset_states()
        self.backward_layer.reset_states()

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        ahead, back = (
            nest.flatten(each.compute_mask(inputs, mask)) for each in (self.forward_layer, self.backward_layer)
        )
        return lone_or_list(ahead[:1] * (1 if self.merge_mode else 2) + ahead[1:] + back[1:])

    def compute_output_shape(self, input_shape: Any) -> Any:
        ahead, back = (
            nest.flatten(each.compute_output_shape(input_shape)) for each in (self.forward_layer, self.backward_layer)
        )
        if self.merge_mode == "concat":
            ahead[0] = ahead[0][:-1].concatenate([ahead[0][-1] + back[0][-1]])
        return lone_or_list([ahead[0], *([] if self.merge_mode else back[:1]), *ahead[1:], *back[1:]])

    def get_config(self) -> dict[str, Any]:
        config = super().get_config() | {"merge_mode": self.merge_mode}
        return config | ({"backward_layer": self._backward_config} if self._backward_config else {})

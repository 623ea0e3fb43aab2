"""The cells of the recurrent layers."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, Self

from stillflow.api.array.constants import ones, ones_like
from stillflow.api.array.joining import concat, split, unstack
from stillflow.api.array.shapes import shape
from stillflow.api.keras import catalogs
from stillflow.api.keras.backend.arithmetic import in_train_phase, keras_dropout
from stillflow.api.keras.layer import Layer
from stillflow.api.keras.layers.catalog import deserialize_layer
from stillflow.api.keras.layers.stock import StockLayer
from stillflow.api.keras.layers.traced import shape_list
from stillflow.api.linalg.products import matmul
from stillflow.api.nn.dense import bias_add
from stillflow.api.rnn.base import zero_state_tensors
from stillflow.graph import nest
from stillflow.ops import Tensor


class AbstractRNNCell(Layer):
    """Subclasses give `state_size`, `output_size` and `call(inputs, states)`."""

    state_size: Any

    def get_initial_state(self, inputs: Any = None, batch_size: Any = None, dtype: Any = None) -> Any:
        if inputs is not None:
            batch_size, dtype = shape(inputs)[0], inputs.dtype
        if batch_size is None or dtype is None:
            raise ValueError("batch_size and dtype cannot be None while constructing initial state")
        return zero_state_tensors(self.state_size, batch_size, dtype)


def build_cell(cell: Any, input_shape: Any) -> None:
    if isinstance(cell, Layer) and not cell.built:
        cell.build(input_shape)
        cell.built = True


def output_size_of(cell: Any) -> Any:
    size = getattr(cell, "output_size", None)
    return nest.flatten(cell.state_size)[0] if size is None else size


def initial_state_of(cell: Any, batch_size: Any, dtype: Any) -> Any:
    if hasattr(cell, "get_initial_state"):
        return cell.get_initial_state(inputs=None, batch_size=batch_size, dtype=dtype)
    return zero_state_tensors(cell.state_size, batch_size, dtype)


def step_cell(cell: Any, inputs: Any, states: Any, **offered: Any) -> tuple[Any, Any]:
    """Calls a cell with those of the arguments that it takes. `tf.nn`'s cells want a lone state bare."""
    wanted = inspect.signature(cell.call).parameters
    options = {key: value for key, value in offered.items() if key in wanted and value is not None}
    if hasattr(cell, "zero_state"):
        return cell(inputs, nest.pack_sequence_as(cell.state_size, nest.flatten(states)), **options)
    return cell.call(inputs, states, **options)


class GatedCell(StockLayer, AbstractRNNCell):
    """One kernel holds the columns of all gates."""

    gate_count = 1
    units: int
    use_bias: bool
    dropout: float
    recurrent_dropout: float
    activation: Callable[[Any], Any]
    recurrent_activation: Callable[[Any], Any]
    implementation = 1

    def _configure(self, arguments: dict[str, Any]) -> None:
        super()._configure(arguments)
        self.dropout, self.recurrent_dropout = (
            min(1.0, max(0.0, rate)) for rate in (self.dropout, self.recurrent_dropout)
        )
        self.state_size = self.output_size = self.units
        self._masks: dict[str, list[Tensor]] = {}

    def reset_dropout_masks(self) -> None:
        self._masks.clear()

    def build(self, input_shape: Any) -> None:
        width = self.units * self.gate_count
        self.kernel = self._add_configured("kernel", [shape_list(input_shape)[0][-1], width])
        self.recurrent_kernel = self._add_configured("recurrent_kernel", [self.units, width], "recurrent")
        self.bias = self._add_bias() if self.use_bias else None
        self.built = True

    def _add_bias(self) -> Any:
        return self._add_configured("bias", [self.units * self.gate_count])

    def _dropped(self, x: Tensor, rate_name: str, training: Any) -> list[Tensor]:
        """`x` as each gate sees it, or one for all. The masks last for a whole sequence."""
        if not 0 < (rate := getattr(self, rate_name)) < 1:
            return [x]
        if rate_name not in self._masks:
            kept = ones_like(x)
            count = self.gate_count if self.implementation == 1 else 1
            self._masks[rate_name] = [
                in_train_phase(lambda: keras_dropout(kept, rate), kept, training) for _ in range(count)
            ]
        return [x * mask for mask in self._masks[rate_name]]

    def _projected(self, views: list[Tensor], kernel: Any, bias: Any = None) -> Tensor:
        if len(views) == 1:
            product = matmul(views[0], kernel)
        else:
            product = concat([matmul(*pair) for pair in zip(views, split(kernel, len(views), 1))], 1)
        return product if bias is None else bias_add(product, bias)

    def _summed(self, inputs: Tensor, previous: Tensor, training: Any) -> Tensor:
        driven = self._projected(self._dropped(inputs, "dropout", training), self.kernel, self.bias)
        return driven + self._projected(self._dropped(previous, "recurrent_dropout", training), self.recurrent_kernel)


class SimpleRNNCell(GatedCell):
    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def call(self, inputs: Any, states: Any, training: Any = None) -> tuple[Tensor, list[Tensor]]:
        output = self.activation(self._summed(inputs, states[0], training))
        return output, [output]


class LSTMCell(GatedCell):
    """The gates are, in order: input, forget, candidate, output."""

    gate_count = 4
    unit_forget_bias: bool
    bias_initializer: Any

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        recurrent_activation: Any = "hard_sigmoid",
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        unit_forget_bias: bool = True,
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        implementation: int = 1,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())
        self.state_size = [units, units]

    def _add_bias(self, blocks_before: int = 1) -> Any:
        def with_open_forget_gate(_: Any, dtype: Any) -> Tensor:
            before, after = (self.bias_initializer([self.units * count], dtype=dtype) for count in (blocks_before, 2))
            return concat([before, ones([self.units], dtype), after], 0)

        options = {"initializer": with_open_forget_gate} if self.unit_forget_bias else {}
        return self._add_configured("bias", [self.units * (blocks_before + 3)], None, **options)

    def call(self, inputs: Any, states: Any, training: Any = None) -> tuple[Tensor, list[Tensor]]:
        admit, keep, candidate, show = split(self._summed(inputs, states[0], training), 4, 1)
        gate = self.recurrent_activation
        memory = gate(keep) * states[1] + gate(admit) * self.activation(candidate)
        output = gate(show) * self.activation(memory)
        return output, [output, memory]


class GRUCell(GatedCell):
    """The gates are, in order: update, reset, candidate."""

    gate_count = 3
    reset_after: bool

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        recurrent_activation: Any = "hard_sigmoid",
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        implementation: int = 1,
        reset_after: bool = False,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def _add_bias(self) -> Any:
        return self._add_configured("bias", [2, 3 * self.units] if self.reset_after else [3 * self.units])

    def call(self, inputs: Any, states: Any, training: Any = None) -> tuple[Tensor, list[Tensor]]:
        previous, edge = states[0], 2 * self.units
        bias, recurrent_bias = unstack(self.bias) if self.use_bias and self.reset_after else (self.bias, None)
        driven = self._projected(self._dropped(inputs, "dropout", training), self.kernel, bias)
        driven_gates, driven_candidate = split(driven, [edge, self.units], 1)
        views = self._dropped(previous, "recurrent_dropout", training)
        if self.reset_after:
            fed_gates, fed_candidate = split(
                self._projected(views, self.recurrent_kernel, recurrent_bias), [edge, self.units], 1
            )
        else:
            gate_kernel, candidate_kernel = split(self.recurrent_kernel, [edge, self.units], 1)
            fed_gates = self._projected(views[:2], gate_kernel)
        keep, reset = map(self.recurrent_activation, split(driven_gates + fed_gates, 2, 1))
        fed_candidate = reset * fed_candidate if self.reset_after else matmul(reset * views[-1], candidate_kernel)
        output = keep * previous + (1 - keep) * self.activation(driven_candidate + fed_candidate)
        return output, [output]


class StackedRNNCells(AbstractRNNCell):
    def __init__(self, cells: Sequence[Any], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for cell in cells:
            check_cell(cell)
        self.cells = list(cells)
        self.state_size = tuple(cell.state_size for cell in cells)
        self.output_size = output_size_of(cells[-1])

    def get_initial_state(self, inputs: Any = None, batch_size: Any = None, dtype: Any = None) -> Any:
        if inputs is not None:
            batch_size, dtype = shape(inputs)[0], inputs.dtype
        return tuple(initial_state_of(cell, batch_size, dtype) for cell in self.cells)

    def build(self, input_shape: Any) -> None:
        sizes = shape_list(input_shape)[0]
        for cell in self.cells:
            build_cell(cell, sizes)
            sizes = sizes[:1].concatenate(output_size_of(cell))
        self.built = True

    def call(self, inputs: Any, states: Any, constants: Any = None, training: Any = None) -> tuple[Any, Any]:
        new_states = []
        for cell, own in zip(self.cells, nest.pack_sequence_as(self.state_size, nest.flatten(states))):
            inputs, own = step_cell(
                cell, inputs, own if nest.is_sequence(own) else [own], constants=constants, training=training
            )
            new_states.append(own)
        return inputs, nest.pack_sequence_as(self.state_size, nest.flatten(new_states))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"cells": [catalogs.serialize(cell) for cell in self.cells]}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config | {"cells": [deserialize_layer(cell) for cell in config["cells"]]})


def check_cell(cell: Any) -> None:
    for name in "call", "state_size":
        if not hasattr(cell, name):
            raise ValueError(f"An RNN cell should have a `{name}` attribute. The RNN was passed: {cell}")

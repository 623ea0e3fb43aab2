"""`RNN`, and the layers that are one with a stock cell."""

import copy
import inspect
import types
from typing import Any, ClassVar, Self

import numpy as np

from stillflow.api.array.shapes import reshape, transpose
from stillflow.api.keras import catalogs, nodes
from stillflow.api.keras.backend.recurrence import rnn
from stillflow.api.keras.backend.values import batch_set_value, int_shape, variable
from stillflow.api.keras.input_spec import InputSpec, assert_input_compatibility
from stillflow.api.keras.layer import Layer
from stillflow.api.keras.layers.catalog import deserialize_layer
from stillflow.api.keras.layers.cells import (
    GatedCell,
    GRUCell,
    LSTMCell,
    SimpleRNNCell,
    StackedRNNCells,
    build_cell,
    check_cell,
    initial_state_of,
    output_size_of,
    step_cell,
)
from stillflow.api.keras.layers.traced import map_shapes, shape_list
from stillflow.api.linalg.axes import sizes_of
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.variables.assignments import assign
from stillflow.graph import nest
from stillflow.graph.tensor_shape import TensorShape, dimension_value


def folded_into_inputs(inputs: Any, extras: list[Any]) -> list[Any] | None:
    """States and constants that come from an `Input` count as inputs, which is how saved models list them."""
    return [inputs, *extras] if extras and all(map(nodes.descends_from_input, extras)) else None


class RNN(Layer):
    supports_masking = True
    _untracked_attributes = Layer._untracked_attributes | {"_memory"}

    def __init__(
        self,
        cell: Any,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        time_major: bool = False,
        **kwargs: Any,
    ) -> None:
        self.zero_output_for_mask = kwargs.pop("zero_output_for_mask", False)
        self._num_constants = kwargs.pop("num_constants", None) or 0
        if "input_shape" not in kwargs and kwargs.keys() & {"input_dim", "input_length"}:
            kwargs["input_shape"] = kwargs.pop("input_length", None), kwargs.pop("input_dim", None)
        cell = StackedRNNCells(cell) if isinstance(cell, list | tuple) else cell
        check_cell(cell)
        super().__init__(**kwargs)
        self.cell, self.return_sequences, self.return_state = cell, return_sequences, return_state
        self.go_backwards, self.stateful, self.unroll, self.time_major = go_backwards, stateful, unroll, time_major
        # In a list of the layer's own, these variables would count as weights.
        self._memory = types.SimpleNamespace(states=[None] * len(nest.flatten(cell.state_size)))

    @property
    def states(self) -> list[Any]:
        return self._memory.states

    def __call__(self, inputs: Any, initial_state: Any = None, constants: Any = None, **kwargs: Any) -> Any:
        given = {
            key: nest.flatten(value)
            for key, value in [("initial_state", initial_state), ("constants", constants)]
            if value is not None
        }
        if constants is not None:
            self._num_constants = len(given["constants"])
        if folded := folded_into_inputs(inputs, nest.flatten(list(given.values()))):
            return super().__call__(folded, **kwargs)
        return super().__call__(inputs, **given, **kwargs)

    def build(self, input_shape: Any) -> None:
        shapes = map_shapes(TensorShape, input_shape)
        shapes = shapes[0] if isinstance(shapes, list) else shapes
        first = nest.flatten(shapes)[0]
        if isinstance(self.cell, GatedCell):
            assert_input_compatibility(InputSpec(ndim=3), types.SimpleNamespace(shape=first), self.name)
            self.cell._dtype = self.cell._dtype or self._dtype
        batch = first[int(self.time_major)]
        build_cell(self.cell, nest.map_structure(lambda sizes: TensorShape([batch]).concatenate(sizes[2:]), shapes))
        if self.stateful:
            if dimension_value(batch) is None:
                raise ValueError(
                    "If a RNN is stateful, it needs to know its batch size. Pass a `batch_input_shape` to the first "
                    "layer, or a `batch_shape` to `Input`."
                )
            sizes = [TensorShape([batch]).concatenate(size).as_list() for size in nest.flatten(self.cell.state_size)]
            self._memory.states = [variable(np.zeros(each), self._dtype) for each in sizes]
        self.built = True

    def reset_states(self, states: Any = None) -> None:
        if not self.stateful:
            raise AttributeError("Layer must be stateful.")
        values = [np.zeros(each.shape.as_list()) for each in self.states] if states is None else nest.flatten(states)
        if (wanted := [int_shape(each) for each in self.states]) != (found := [np.shape(each) for each in values]):
            raise ValueError(f"Layer {self.name} expects states of shapes {wanted}, but it received {found}.")
        batch_set_value(zip(self.states, values))

    def get_initial_state(self, inputs: Any) -> list[Any]:
        first = nest.flatten(inputs)[0]
        found = initial_state_of(self.cell, sizes_of(first)[int(self.time_major)], first.dtype)
        return list(found) if nest.is_sequence(found) else [found]

    def _first_states(self, inputs: Any, given: Any) -> list[Any]:
        if given is None:
            given = self.states if self.stateful else self.get_initial_state(inputs)
        if len(flat := nest.flatten(given)) != len(self.states):
            raise ValueError(f"Layer has {len(self.states)} states but was passed {len(flat)} initial states.")
        sizes = self.cell.state_size
        return list(nest.pack_sequence_as(sizes, flat)) if nest.is_sequence(sizes) else flat

    def call(
        self, inputs: Any, mask: Any = None, training: Any = None, initial_state: Any = None, constants: Any = None
    ) -> Any:
        if isinstance(inputs, list):
            edge = len(inputs) - self._num_constants
            inputs, initial_state, constants = inputs[0], inputs[1:edge] or initial_state, inputs[edge:] or constants
        if constants and "constants" not in inspect.signature(self.cell.call).parameters:
            raise ValueError("RNN cell does not support constants")
        cell = self._working_cell()

        def step(item: Any, states: Any) -> tuple[Any, Any]:
            output, states = step_cell(cell, item, states, training=training, constants=constants)
            return output, nest.flatten(states)

        for each in self._family():
            if isinstance(each, GatedCell):
                each.reset_dropout_masks()
        last, outputs, states = rnn(
            step,
            inputs,
            self._first_states(inputs, initial_state),
            self.go_backwards,
            nest.flatten(mask)[0],
            unroll=self.unroll,
            time_major=self.time_major,
            zero_output_for_mask=self.zero_output_for_mask,
        )
        if self.stateful:
            self.add_update([assign(*pair) for pair in zip(self.states, nest.flatten(states))])
        output = outputs if self.return_sequences else last
        return [output, *states] if self.return_state else output

    def _working_cell(self) -> Any:
        return self.cell

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        kept = nest.flatten(mask)[0] if self.return_sequences else None
        return [kept] + [None] * len(self.states) if self.return_state else kept

    def compute_output_shape(self, input_shape: Any) -> Any:
        sizes = shape_list(input_shape)[0]
        batch = sizes[1:2] if self.time_major else sizes[:1]
        output = nest.map_structure(
            (sizes[:2] if self.return_sequences else batch).concatenate, output_size_of(self.cell)
        )
        return [output, *map(batch.concatenate, nest.flatten(self.cell.state_size))] if self.return_state else output

    def get_config(self) -> dict[str, Any]:
        names = "return_sequences", "return_state", "go_backwards", "stateful", "unroll", "time_major"
        rare = {"num_constants": self._num_constants, "zero_output_for_mask": self.zero_output_for_mask}
        own = {name: getattr(self, name) for name in names} | {key: value for key, value in rare.items() if value}
        return super().get_config() | own | self._cell_config()

    def _cell_config(self) -> dict[str, Any]:
        return {"cell": catalogs.serialize(self.cell)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config | ({"cell": deserialize_layer(config["cell"])} if "cell" in config else {}))


class _StockRNN(RNN):
    """Its arguments are its cell's, with `activity_regularizer` before the constraints, and then `RNN`'s."""

    _cell_class: Any
    _fixed: ClassVar[dict[str, Any]] = {}  # settings of the cell that the layer does not offer

    def __init__(self, units: int, *args: Any, **kwargs: Any) -> None:
        names = [
            name
            for name in inspect.signature(self._cell_class).parameters
            if name not in {"units", "kwargs", *self._fixed}
        ]
        order = [name for name in names if name != "reset_after"]
        order.insert(order.index("kernel_constraint"), "activity_regularizer")
        order += ["return_sequences", "return_state", "go_backwards", "stateful", "unroll", "reset_after"]
        kwargs = dict(**dict(zip(order, args)), **kwargs)
        if "implementation" not in names:
            kwargs.pop("implementation", None)  # Old files have it for SimpleRNN, which has only one.
        options = {name: kwargs.pop(name) for name in names if name in kwargs}
        super().__init__(
            self._cell_class(units, **options, **self._fixed, trainable=kwargs.get("trainable", True)), **kwargs
        )

    def __getattr__(self, name: str) -> Any:
        if "cell" in vars(self) and name in self.cell._settings:
            return getattr(self.cell, name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _cell_config(self) -> dict[str, Any]:
        config = {
            key: value
            for key, value in self.cell.get_config().items()
            if key not in {"name", "trainable", "dtype", *self._fixed}
        }
        return config | {"activity_regularizer": catalogs.serialize(self.activity_regularizer)}


class SimpleRNN(_StockRNN):
    _cell_class = SimpleRNNCell


class LSTM(_StockRNN):
    _cell_class = LSTMCell


class GRU(_StockRNN):
    _cell_class = GRUCell


def from_cudnn_layout(kernel: Any, recurrent_kernel: Any, bias: Any, gate_count: int) -> list[Any]:
    """cuDNN reads each gate's block as a row-major matrix of the other orientation, and has two biases."""
    depth, width = kernel.shape.as_list()
    units = width // gate_count
    blocks = reshape(transpose(reshape(kernel, [depth, gate_count, units]), [1, 0, 2]), [width, depth])
    recurrent = transpose(reshape(recurrent_kernel, [units, gate_count, units]), [2, 1, 0])
    biases = reshape(bias, [2, width])
    return [transpose(blocks), reshape(recurrent, [units, width]), biases if gate_count == 3 else reduce_sum(biases, 0)]


class _CuDNN(_StockRNN):
    """Stores its weights as cuDNN does, and computes with an ordinary cell."""

    _fixed = {
        "activation": "tanh",
        "recurrent_activation": "sigmoid",
        "use_bias": True,
        "dropout": 0.0,
        "recurrent_dropout": 0.0,
        "implementation": 2,
    }

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        for name in "kernel", "recurrent_kernel", "bias":
            setattr(self, name, getattr(self.cell, name))

    def call(
        self, inputs: Any, mask: Any = None, training: Any = None, initial_state: Any = None, constants: Any = None
    ) -> Any:
        if nest.flatten(mask)[0] is not None:
            raise ValueError("Masking is not supported for CuDNN RNNs.")
        return super().call(inputs, None, training, initial_state, constants)

    def _working_cell(self) -> Any:
        cell = copy.copy(self.cell)
        cell.kernel, cell.recurrent_kernel, cell.bias = from_cudnn_layout(
            cell.kernel, cell.recurrent_kernel, cell.bias, cell.gate_count
        )
        return cell

    def get_config(self) -> dict[str, Any]:
        return {key: value for key, value in super().get_config().items() if key != "unroll"}


class _CuDNNLSTMCell(LSTMCell):
    def _add_bias(self, blocks_before: int = 5) -> Any:
        return super()._add_bias(blocks_before)


class _CuDNNGRUCell(GRUCell):
    def _add_bias(self) -> Any:
        return self._add_configured("bias", [6 * self.units])


class CuDNNLSTM(_CuDNN):
    _cell_class = _CuDNNLSTMCell


class CuDNNGRU(_CuDNN):
    _cell_class = _CuDNNGRUCell
    _fixed = _CuDNN._fixed | {"reset_after": True}

"""The stock cells. Their private attributes have TensorFlow's names, since subclasses read them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stillflow.api.keras.ownership import Assignable
from stillflow.api.random.initializers import Constant, Zeros
from stillflow.api.rnn.base import LayerRNNCell, LSTMStateTuple, RNNCell, had_input_size, join_columns
from stillflow.api.rnn.linear import affine
from stillflow.api.rnn.names import name_of
from stillflow.api.variables.partitioners import fixed_size_partitioner
from stillflow.api.variables.scopes import get_variable
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.releases import Change
from stillflow.graph.tensor_shape import to_shape
from stillflow.ops import Tensor, raw

Activation = Callable[[Tensor], Tensor]

_ACTIVATIONS = {"linear": "Identity"} | {
    name.lower(): name for name in ["Tanh", "Sigmoid", "Relu", "Elu", "Selu", "Softplus", "Softsign"]
}  # noqa: SIM905


def activation_function(activation: Activation | str | None) -> Activation:
    if callable(activation):
        return activation
    if (activation or "tanh") not in _ACTIVATIONS:
        raise NotInStillflowError(f"naming the activation {activation!r} (pass the function)")
    return lambda x: getattr(raw, _ACTIVATIONS[activation or "tanh"])(x)


def tuple_state(state_is_tuple: bool | None) -> bool:
    return bool(Change.TUPLE_RNN_STATE) if state_is_tuple is None else state_is_tuple


def clip(x: Tensor, limit: Any) -> Tensor:
    return x if limit is None else raw.Maximum(raw.Minimum(x, limit), -limit)


class StockCell(LayerRNNCell):
    """Subclasses say which variables they need and what a step computes; this class knows when each release asks."""

    _num_units: Any
    _stated_input_size: Any = None

    input_size = Assignable(lambda self: self._stated_input_size or self._num_units)

    def _get_weights(self, depth: int) -> None:
        raise NotImplementedError

    def _step(self, inputs: Tensor, state: Any) -> tuple[Tensor, Any]:
        raise NotImplementedError

    @property
    def state_size(self) -> Any:
        return self._num_units

    @property
    def output_size(self) -> Any:
        return self._num_units

    def __call__(self, inputs: Any, state: Any, scope: Any = None, *args: Any, **kwargs: Any) -> Any:
        kind = LayerRNNCell if Change.CELLS_BUILD_WEIGHTS else RNNCell
        return kind.__call__(self, inputs, state, scope, *args, **kwargs)

    def build(self, inputs_shape: Any) -> None:
        if Change.CELLS_BUILD_WEIGHTS:
            self._get_weights(self._depth(inputs_shape))
        self.built = True

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Any]:
        inputs = convert_to_tensor(inputs)
        if not Change.CELLS_BUILD_WEIGHTS:
            self._dtype = inputs.dtype.base_dtype.name
            self._get_weights(self._depth(inputs.shape))
        return self._step(inputs, state)

    def _depth(self, inputs_shape: Any) -> int:
        shape = to_shape(inputs_shape)
        if shape.rank not in (None, 2):
            raise ValueError(
                f"Input 0 of layer {self._name} is incompatible with the layer: expected ndim=2, saw {shape}"
            )
        if (depth := shape[1]) is None:
            raise ValueError(f"Expected inputs.shape[-1] to be known, saw shape: {shape}")
        if self._dtype is not None and not self._dtype.startswith(("float", "bfloat", "complex")):
            raise ValueError(f"RNN cell only supports floating point inputs, but saw dtype: {self._dtype}")
        return depth

    def _weight(self, name: str, shape: list[Any], initializer: Any = None, **options: Any) -> Any:
        get: Callable[..., Any] = self.add_variable if Change.CELLS_BUILD_WEIGHTS else get_variable
        return get(name, shape, self._dtype, initializer, **options)

    def _dense(
        self, part: list[str], depth: int, width: int, kernel_initializer: Any = None, bias_initializer: Any = None
    ) -> tuple[Any, Any]:
        """The kernel and bias that map the inputs and the last output to `width` columns."""
        return (
            self._weight(name_of(*part, "linear", "kernel"), [depth + self._num_units, width], kernel_initializer),
            self._weight(name_of(*part, "linear", "bias"), [width], bias_initializer or Zeros()),
        )


class BasicRNNCell(StockCell):
    _stock_name = "basic_rnn_cell"

    @had_input_size(1)
    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype, **kwargs)
        self._num_units, self._activation = num_units, activation_function(activation)

    def _get_weights(self, depth: int) -> None:
        self._kernel, self._bias = self._dense([], depth, self._num_units)

    def _step(self, inputs: Tensor, state: Any) -> tuple[Tensor, Any]:
        output = self._activation(affine([inputs, state], self._kernel, self._bias))
        return output, output


class GRUCell(StockCell):
    _stock_name = "gru_cell"

    @had_input_size(1)
    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype, **kwargs)
        self._num_units, self._activation = num_units, activation_function(activation)
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def _get_weights(self, depth: int) -> None:
        units, kernel, bias = self._num_units, self._kernel_initializer, self._bias_initializer
        self._gate_kernel, self._gate_bias = self._dense(["gates"], depth, 2 * units, kernel, bias or Constant(1.0))
        self._candidate_kernel, self._candidate_bias = self._dense(["candidate"], depth, units, kernel, bias)

    def _step(self, inputs: Tensor, state: Any) -> tuple[Tensor, Any]:
        reset, keep = raw.Split(
            1, raw.Sigmoid(affine([inputs, state], self._gate_kernel, self._gate_bias)), num_split=2
        )
        candidate = self._activation(affine([inputs, reset * state], self._candidate_kernel, self._candidate_bias))
        output = keep * state + (1 - keep) * candidate
        return output, output


class MemoryCell(StockCell):
    """A cell whose state is a memory and the last output."""

    _num_proj: Any = None
    _state_is_tuple = True

    @property
    def output_size(self) -> Any:
        return self._num_proj or self._num_units

    @property
    def state_size(self) -> Any:
        sizes = LSTMStateTuple(self._num_units, self._num_proj or self._num_units)
        return sizes if self._state_is_tuple else sum(sizes)

    def _remember(self, inputs: Tensor, memory: Tensor, output: Tensor) -> LSTMStateTuple:
        raise NotImplementedError

    def _step(self, inputs: Tensor, state: Any) -> tuple[Tensor, Any]:
        if not self._state_is_tuple:
            state = raw.SplitV(state, [int(self._num_units), int(self._num_proj or self._num_units)], 1, num_split=2)
        memory, output = state
        state = self._remember(inputs, memory, output)
        return state.h, state if self._state_is_tuple else join_columns(list(state))


class BasicLSTMCell(MemoryCell):
    _stock_name = "basic_lstm_cell"

    @had_input_size(2)
    def __init__(
        self,
        num_units: int,
        forget_bias: Any = 1.0,
        state_is_tuple: bool | None = None,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype, **kwargs)
        self._num_units, self._forget_bias = num_units, forget_bias
        self._state_is_tuple, self._activation = tuple_state(state_is_tuple), activation_function(activation)

    def _get_weights(self, depth: int) -> None:
        self._kernel, self._bias = self._dense([], depth, 4 * self._num_units)

    def _remember(self, inputs: Tensor, memory: Tensor, output: Tensor) -> LSTMStateTuple:
        write, news, forget, show = raw.Split(1, affine([inputs, output], self._kernel, self._bias), num_split=4)
        memory = raw.Sigmoid(forget + self._forget_bias) * memory + raw.Sigmoid(write) * self._activation(news)
        return LSTMStateTuple(memory, raw.Sigmoid(show) * self._activation(memory))


class LSTMCell(MemoryCell):
    """An LSTM that may have peepholes, a clipped memory and a projected output."""

    _stock_name = "lstm_cell"

    @had_input_size(1)
    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: Any = None,
        num_unit_shards: int | None = None,
        num_proj_shards: int | None = None,
        forget_bias: Any = 1.0,
        state_is_tuple: bool | None = None,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype, **kwargs)
        self._num_units, self._use_peepholes, self._cell_clip = num_units, use_peepholes, cell_clip
        self._initializer, self._num_proj, self._proj_clip = initializer, num_proj, proj_clip
        self._num_unit_shards, self._num_proj_shards, self._forget_bias = num_unit_shards, num_proj_shards, forget_bias
        self._state_is_tuple, self._activation = tuple_state(state_is_tuple), activation_function(activation)

    def _get_weights(self, depth: int) -> None:
        units = self._num_units
        self._kernel = self._sharded("lstm kernel", depth + (self._num_proj or units), 4 * units, self._num_unit_shards)
        self._bias = self._weight(name_of("lstm bias"), [4 * units], Zeros())
        if self._use_peepholes:
            self._w_f_diag, self._w_i_diag, self._w_o_diag = (
                self._weight(name_of(f"{gate} peephole"), [units], self._initializer)
                for gate in ("forget", "input", "output")
            )
        if self._num_proj:
            self._proj_kernel = self._sharded("lstm projection", units, self._num_proj, self._num_proj_shards)

    def _sharded(self, part: str, rows: int, columns: int, shards: int | None) -> Any:
        """A matrix stored as runs of rows, or of columns in the first releases."""
        if Change.LOWER_CASE_RNN_NAMES:
            partitioner = fixed_size_partitioner(shards) if shards else None
            return self._weight(name_of(part), [rows, columns], self._initializer, partitioner=partitioner)
        count = shards or 1
        shape, axis = [rows, columns], 0 if count == 1 or Change.LSTM_SHARDS_ARE_ROWS else 1
        if count > shape[axis]:
            raise ValueError(f"Too many shards: shape={shape}, num_shards={count}")
        sizes = [len(range(index, shape[axis], count)) for index in range(count)]
        pieces = [
            self._weight(f"{name_of(part)}_{index}", [rows, size] if axis else [size, columns], self._initializer)
            for index, size in enumerate(sizes)
        ]
        return pieces[0] if count == 1 else raw.ConcatV2(pieces, axis)

    def _remember(self, inputs: Tensor, memory: Tensor, output: Tensor) -> LSTMStateTuple:
        write, news, forget, show = raw.Split(1, affine([inputs, output], self._kernel, self._bias), num_split=4)
        forget += self._forget_bias
        if self._use_peepholes:
            forget, write = forget + self._w_f_diag * memory, write + self._w_i_diag * memory
        memory = clip(raw.Sigmoid(forget) * memory + raw.Sigmoid(write) * self._activation(news), self._cell_clip)
        if self._use_peepholes:
            show += self._w_o_diag * memory
        output = raw.Sigmoid(show) * self._activation(memory)
        if self._num_proj:
            output = clip(raw.MatMul(output, self._proj_kernel), self._proj_clip)
        return LSTMStateTuple(memory, output)


class NASCell(MemoryCell):
    """The cell of Zoph and Le, "Neural Architecture Search with Reinforcement Learning" (2017)."""

    _stock_name = "nas_rnn"

    def __init__(
        self, num_units: int, num_proj: int | None = None, use_bias: bool = False, reuse: Any = None, **kwargs: Any
    ) -> None:
        self._num_units, self._num_proj, self._use_bias = num_units, num_proj, kwargs.pop("use_biases", use_bias)
        super().__init__(_reuse=reuse, **kwargs)

    def _get_weights(self, depth: int) -> None:
        width = 8 * self._num_units
        self.recurrent_kernel = self._weight(name_of("nas recurrent kernel"), [self.output_size, width])
        self.kernel = self._weight(name_of("nas kernel"), [depth, width])
        self.bias = self._weight("bias", [width], Zeros()) if self._use_bias else None
        if self._num_proj:
            self.projection_weights = self._weight("projection_weights", [self._num_units, self._num_proj])

    def _remember(self, inputs: Tensor, memory: Tensor, output: Tensor) -> LSTMStateTuple:
        tanh, sigmoid, relu = raw.Tanh, raw.Sigmoid, raw.Relu
        from_inputs = raw.Split(1, raw.MatMul(inputs, self.kernel), num_split=8)
        from_output = raw.Split(1, affine([output], self.recurrent_kernel, self.bias), num_split=8)
        # The leaves of a binary tree. The fourth multiplies its two sources; the others add them.
        a, b, c, d, e, f, g, h = (
            squash(x * y if index == 3 else x + y)
            for index, (squash, x, y) in enumerate(
                zip((sigmoid, relu, sigmoid, relu, tanh, sigmoid, tanh, sigmoid), from_inputs, from_output)
            )
        )
        memory = tanh(tanh(a * b) + memory) * tanh(c + d)
        output = tanh(memory * tanh(tanh(e * f) + sigmoid(g + h)))
        return LSTMStateTuple(memory, raw.MatMul(output, self.projection_weights) if self._num_proj else output)

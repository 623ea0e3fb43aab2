"""Cells with fewer gates or fewer weights than an LSTM or a GRU."""

from __future__ import annotations

from typing import Any

from stillflow.api.random.initializers import Constant, RandomUniform, Zeros
from stillflow.api.rnn.base import LSTMStateTuple, RNNCell, join_columns
from stillflow.api.rnn.cells import MemoryCell, StockCell, activation_function
from stillflow.api.rnn.contrib.lstms import depth_of
from stillflow.api.rnn.linear import affine, linear
from stillflow.api.variables.scopes import variable_scope
from stillflow.ops import Tensor, raw


def _blend(gate: Tensor, kept: Any, new: Any) -> Tensor:
    return gate * kept + (1 - gate) * new


class UGRNNCell(RNNCell):
    """One update gate (Collins, Sohl-Dickstein and Sussillo, 2017)."""

    def __init__(
        self, num_units: int, initializer: Any = None, forget_bias: Any = 1.0, activation: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._initializer, self._forget_bias = num_units, initializer, forget_bias
        self._activation = activation_function(activation)

    @property
    def state_size(self) -> Any:
        return self._num_units

    output_size = state_size

    def _parts(self, args: list[Any], count: int) -> list[Tensor]:
        return raw.Split(1, linear(args, count * self._num_units, True, None, self._initializer), num_split=count)

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Any]:
        gate, news = self._parts([inputs, state], 2)
        state = _blend(raw.Sigmoid(gate + self._forget_bias), state, self._activation(news))
        return state, state


class IntersectionRNNCell(UGRNNCell):
    """An update gate along time, and another along depth, from the same paper."""

    def __init__(
        self,
        num_units: int,
        num_in_proj: int | None = None,
        initializer: Any = None,
        forget_bias: Any = 1.0,
        y_activation: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(num_units, initializer, forget_bias, y_activation or "relu", reuse)
        self._num_input_proj = num_in_proj

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Any]:
        if depth_of(inputs) != self._num_units:
            if not self._num_input_proj:
                raise ValueError(
                    "Must have input size == output size for Intersection RNN. To fix, num_in_proj should be set to "
                    "num_units at cell init."
                )
            with variable_scope("in_projection"):
                [inputs] = self._parts([inputs], 1)
        state_gate, news, output_gate, output = self._parts([inputs, state], 4)
        return (
            _blend(raw.Sigmoid(output_gate + self._forget_bias), inputs, self._activation(output)),
            _blend(raw.Sigmoid(state_gate + self._forget_bias), state, raw.Tanh(news)),
        )


class SRUCell(StockCell):
    """The simple recurrent unit (Lei and Zhang, 2017), whose gates do not see the state."""

    def __init__(
        self, num_units: int, activation: Any = None, reuse: Any = None, name: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(_reuse=reuse, name=name, **kwargs)
        self._num_units, self._activation = num_units, activation_function(activation)

    def _get_weights(self, depth: int) -> None:
        self._kernel = self._weight("kernel", [depth, 4 * self._num_units])
        self._bias = self._weight("bias", [2 * self._num_units], Zeros())

    def _step(self, inputs: Tensor, state: Any) -> tuple[Tensor, Any]:
        sizes = [self._num_units, 2 * self._num_units, self._num_units]
        news, gates, bypass = raw.SplitV(raw.MatMul(inputs, self._kernel), sizes, 1, num_split=3)
        keep, show = raw.Split(1, raw.Sigmoid(gates + self._bias), num_split=2)
        state = _blend(keep, state, news)
        return _blend(show, self._activation(state), bypass), state


class _IndependentCell(StockCell):
    """Each unit sees only its own state (Li et al., 2018)."""

    _kernel_initializer: Any = None
    _bias_initializer: Any = None

    def _unit_weights(self, prefix: str, kernel: str, depth: int, count: int, first_bias: float = 0.0) -> list[Any]:
        width = count * self._num_units
        return [
            self._weight(prefix + kernel, [depth, width], self._kernel_initializer),
            self._weight(f"{prefix}kernel_u", [1, width], RandomUniform(-1, 1)),
            self._weight(f"{prefix}bias", [width], self._bias_initializer or Constant(first_bias)),
        ]

    def _parts(self, inputs: Tensor, state: Any, weights: list[Any], count: int) -> list[Tensor]:
        kernel, own, bias = weights
        return raw.Split(1, affine([inputs], kernel, bias) + join_columns([state] * count) * own, num_split=count)


class IndRNNCell(_IndependentCell):
    def __init__(
        self, num_units: int, activation: Any = None, reuse: Any = None, name: Any = None, dtype: Any = None
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self._num_units, self._activation = num_units, activation_function(activation)

    def _get_weights(self, depth: int) -> None:
        self._news = self._unit_weights("", "kernel_w", depth, 1)

    def _step(self, inputs: Tensor, state: Any) -> tuple[Tensor, Any]:
        output = self._activation(*self._parts(inputs, state, self._news, 1))
        return output, output


class IndyGRUCell(_IndependentCell):
    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self._num_units, self._activation = num_units, activation_function(activation)
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def _get_weights(self, depth: int) -> None:
        self._gates = self._unit_weights("gates/", "kernel_w", depth, 2, first_bias=1.0)
        self._news = self._unit_weights("candidate/", "kernel", depth, 1)

    def _step(self, inputs: Tensor, state: Any) -> tuple[Tensor, Any]:
        reset, keep = map(raw.Sigmoid, self._parts(inputs, state, self._gates, 2))
        output = _blend(keep, state, self._activation(*self._parts(inputs, reset * state, self._news, 1)))
        return output, output


class IndyLSTMCell(MemoryCell, _IndependentCell):
    def __init__(
        self,
        num_units: int,
        forget_bias: Any = 1.0,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self._num_units, self._forget_bias, self._activation = num_units, forget_bias, activation_function(activation)
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def _get_weights(self, depth: int) -> None:
        self._gates = self._unit_weights("", "kernel_w", depth, 4)

    def _remember(self, inputs: Tensor, memory: Tensor, output: Tensor) -> LSTMStateTuple:
        write, news, forget, show = self._parts(inputs, output, self._gates, 4)
        memory = raw.Sigmoid(forget + self._forget_bias) * memory + raw.Sigmoid(write) * self._activation(news)
        return LSTMStateTuple(memory, raw.Sigmoid(show) * self._activation(memory))


class MinimalRNNCell(StockCell):
    """Chen, "MinimalRNN" (2017)."""

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "ones",
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, dtype=dtype, **kwargs)
        self._num_units, self._activation = units, activation_function(activation or "linear")
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def _get_weights(self, depth: int) -> None:
        self.kernel = self._weight("kernel", [depth + 2 * self._num_units, self._num_units], self._kernel_initializer)
        self.bias = self._weight("bias", [self._num_units], self._bias_initializer)

    def _step(self, inputs: Tensor, state: Any) -> tuple[Tensor, Any]:
        to_news, to_gate = raw.SplitV(self.kernel, [depth_of(inputs), 2 * self._num_units], 0, num_split=2)
        news = self._activation(raw.MatMul(inputs, to_news))
        state = _blend(raw.Sigmoid(affine([news, state], to_gate, self.bias)), state, news)
        return state, state

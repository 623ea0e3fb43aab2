"""LSTMs whose inputs and states are feature maps (Shi et al., 2015)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from stillflow.api.nn.convolution import convolution
from stillflow.api.random.initializers import Constant
from stillflow.api.rnn.base import LSTMStateTuple, RNNCell
from stillflow.api.variables.scopes import get_variable
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw


def convolve(
    args: Sequence[Any], filter_size: Sequence[int], num_features: int, bias: bool, bias_start: float = 0.0
) -> Tensor:
    """What `linear` is for matrices."""
    maps = raw.ConcatV2(list(args), -1) if len(args) > 1 else args[0]
    if maps.static_shape.rank not in (3, 4, 5):
        raise ValueError(f"Conv Linear expects 3D, 4D or 5D arguments: {[each.shape for each in args]}")
    kernel = get_variable("kernel", [*filter_size, maps.static_shape[-1], num_features], maps.dtype)
    maps = convolution(maps, kernel, "SAME")
    return maps + get_variable("biases", [num_features], maps.dtype, Constant(bias_start)) if bias else maps


class ConvLSTMCell(RNNCell):
    """`initializers` has no effect, as in TensorFlow."""

    def __init__(
        self,
        conv_ndims: int,
        input_shape: Sequence[int],
        output_channels: int,
        kernel_shape: Sequence[int],
        use_bias: bool = True,
        skip_connection: bool = False,
        forget_bias: Any = 1.0,
        initializers: Any = None,
        name: Any = "conv_lstm_cell",
    ) -> None:
        super().__init__(name=name)
        if conv_ndims != len(input_shape) - 1:
            raise ValueError(f"Invalid input_shape {input_shape} for conv_ndims={conv_ndims}.")
        self._input_shape, self._output_channels, self._kernel_shape = list(input_shape), output_channels, kernel_shape
        self._use_bias, self._skip_connection, self._forget_bias = use_bias, skip_connection, forget_bias

    @property
    def state_size(self) -> Any:
        return LSTMStateTuple(*[TensorShape([*self._input_shape[:-1], self._output_channels])] * 2)

    @property
    def output_size(self) -> Any:
        *space, depth = self._input_shape
        return TensorShape([*space, self._output_channels + depth * self._skip_connection])

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Any]:
        memory, output = state
        gates = convolve([inputs, output], self._kernel_shape, 4 * self._output_channels, self._use_bias)
        write, news, forget, show = raw.Split(-1, gates, num_split=4)
        memory = raw.Sigmoid(forget + self._forget_bias) * memory + raw.Sigmoid(write) * raw.Tanh(news)
        output = raw.Sigmoid(show) * raw.Tanh(memory)
        return raw.ConcatV2([output, inputs], -1) if self._skip_connection else output, LSTMStateTuple(memory, output)


class Conv1DLSTMCell(ConvLSTMCell):
    def __init__(self, name: Any = "conv_1d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(1, name=name, **kwargs)


class Conv2DLSTMCell(ConvLSTMCell):
    def __init__(self, name: Any = "conv_2d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(2, name=name, **kwargs)


class Conv3DLSTMCell(ConvLSTMCell):
    def __init__(self, name: Any = "conv_3d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(3, name=name, **kwargs)

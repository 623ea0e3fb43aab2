"""What cuDNN computes, and the cells that compute the same from canonical variables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from stillflow.api.control_flow.branches import smart_cond
from stillflow.api.nn.dropout import dropout
from stillflow.api.random.initializers import Constant, Zeros
from stillflow.api.rnn.base import RNNCell, size_along
from stillflow.api.rnn.cells import GRUCell
from stillflow.api.rnn.contrib.blocks import LSTMBlockCell
from stillflow.api.rnn.cudnn.parameters import Layout, joined
from stillflow.api.rnn.dynamic import dynamic_rnn, transpose_batch_time
from stillflow.api.rnn.linear import affine
from stillflow.api.rnn.stepping import reverse_in_time
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor, raw


def _gru_output(gates: Tensor, from_inputs: Tensor, from_state: Tensor, state: Any) -> Tensor:
    """Unlike a `GRUCell`, cuDNN applies the reset gate after the recurrent product."""
    reset, keep = raw.Split(1, raw.Sigmoid(gates), num_split=2)
    return keep * state + (1 - keep) * raw.Tanh(from_inputs + reset * from_state)


class _Recurrence(RNNCell):
    """The part of a layer that must wait for the last step. Its state is the output, and an LSTM's memory after it."""

    def __init__(self, layout: Layout, matrices: Sequence[Tensor], biases: Sequence[Tensor]) -> None:
        super().__init__()
        self._mode, self._units = layout.rnn_mode, layout.units
        self._kernel, self._bias = raw.Transpose(joined(matrices), [1, 0]), joined(biases)

    @property
    def output_size(self) -> Any:
        return self._units

    @property
    def state_size(self) -> Any:
        return (self._units,) * (1 + (self._mode == "lstm"))

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        recurrent = affine([state[0]], self._kernel, self._bias)
        if self._mode == "lstm":
            write, forget, news, show = raw.Split(1, inputs + recurrent, num_split=4)
            memory = raw.Sigmoid(forget) * state[1] + raw.Sigmoid(write) * raw.Tanh(news)
            output = raw.Sigmoid(show) * raw.Tanh(memory)
            return output, (output, memory)
        if self._mode == "gru":
            sizes = [2 * self._units, self._units]
            new, old = (raw.SplitV(each, sizes, 1, num_split=2) for each in (inputs, recurrent))
            output = _gru_output(new[0] + old[0], new[1], old[1], state[0])
        else:
            output = (raw.Tanh if self._mode == "rnn_tanh" else raw.Relu)(inputs + recurrent)
        return output, (output,)


def _drop_in_training(x: Tensor, training: Any, rate: float, seed: int | None) -> Tensor:
    return smart_cond(training, lambda: dropout(x, rate=rate, seed=seed), lambda: x)


def run_network(
    layout: Layout,
    opaque: Any,
    inputs: Any,
    states: Sequence[Any],
    training: Any,
    rate: float,
    seed: int | None,
    lengths: Any,
    time_major: bool,
) -> tuple[Tensor, tuple[Tensor, ...]]:
    """Each of the states is [layers * directions, batch, units], or batch first unless `time_major`."""
    turned = convert_to_tensor if time_major else transpose_batch_time
    steps, cells = turned(inputs), iter(layout.by_cell(opaque))
    count, batch = size_along([steps], 0), size_along([steps], 1)
    firsts = zip(*(raw.Unpack(turned(state), num=layout.cells) for state in states))
    lasts = []
    for layer in range(layout.layers):
        if layer and rate:
            steps = _drop_in_training(steps, training, rate, seed + layer if seed else None)
        rows, outputs = raw.Reshape(steps, [-1, size_along([steps], 2)]), []
        for backwards in range(layout.directions):
            w, r, w_bias, r_bias = next(cells)
            sums = raw.BiasAdd(raw.MatMul(rows, joined(w), transpose_b=True), joined(w_bias))
            sums = raw.Reshape(sums, [count, batch, layout.gates * layout.units])
            first = tuple(raw.EnsureShape(part, shape=[steps.static_shape[1], layout.units]) for part in next(firsts))
            sums = reverse_in_time(sums, lengths, 0) if backwards else sums
            output, last = dynamic_rnn(_Recurrence(layout, r, r_bias), sums, lengths, first, time_major=True)
            outputs.append(reverse_in_time(output, lengths, 0) if backwards else output)
            lasts.append(last)
        steps = outputs[0] if len(outputs) == 1 else raw.ConcatV2(outputs, 2)
    return turned(steps), tuple(turned(raw.Pack(parts)) for parts in zip(*lasts))


class CudnnCompatibleLSTMCell(LSTMBlockCell):
    def __init__(self, num_units: int, reuse: Any = None) -> None:
        super().__init__(num_units, forget_bias=0, reuse=reuse, name="cudnn_compatible_lstm_cell")


class CudnnCompatibleGRUCell(GRUCell):
    def __init__(self, num_units: int, reuse: Any = None, kernel_initializer: Any = None) -> None:
        super().__init__(num_units, reuse=reuse, kernel_initializer=kernel_initializer)

    def _get_weights(self, depth: int) -> None:
        units, initializer = self._num_units, self._kernel_initializer
        self._gate_kernel, self._gate_bias = self._dense(["gates"], depth, 2 * units, initializer, Constant(1.0))
        self._from_inputs, self._from_state = (
            (
                self._weight(f"candidate/{source}_projection/kernel", [rows, units], initializer),
                self._weight(f"candidate/{source}_projection/bias", [units], Zeros()),
            )
            for source, rows in [("input", depth), ("hidden", units)]
        )

    def _step(self, inputs: Tensor, state: Any) -> tuple[Tensor, Any]:
        gates = affine([inputs, state], self._gate_kernel, self._gate_bias)
        output = _gru_output(gates, affine([inputs], *self._from_inputs), affine([state], *self._from_state), state)
        return output, output

"""Cells whose step is one op, and "fused" cells, which take a whole time-major sequence."""

from __future__ import annotations

import abc
from typing import Any

from stillflow.api.array.constants import sequence_mask, zeros
from stillflow.api.array.joining import stack, unstack
from stillflow.api.layers.base import Layer
from stillflow.api.random.initializers import Constant, Zeros
from stillflow.api.rnn.base import LSTMStateTuple, size_along
from stillflow.api.rnn.cells import MemoryCell, StockCell
from stillflow.api.rnn.dynamic import dynamic_rnn
from stillflow.api.rnn.names import name_of
from stillflow.api.rnn.static import static_rnn
from stillflow.api.rnn.stepping import as_lengths, reverse_in_time
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor, raw


def _lstm_weights(get: Any, depth: int, units: int, use_peephole: bool) -> list[Any]:
    """In the order of the ops' inputs."""
    kernel, bias = get(name_of("kernel"), [depth + units, 4 * units]), get(name_of("bias"), [4 * units], Zeros())
    unused = zeros([units], kernel.dtype.base_dtype)
    return [kernel, *(get(f"w_{gate}_diag", [units]) if use_peephole else unused for gate in "ifo"), bias]


def _lstm_attrs(cell: Any) -> dict[str, Any]:
    clip = -1 if cell._cell_clip is None else cell._cell_clip
    return {"forget_bias": cell._forget_bias, "cell_clip": clip, "use_peephole": cell._use_peephole}


class LSTMBlockCell(MemoryCell):
    _stock_name = "lstm_cell"

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        dtype: Any = None,
        reuse: Any = None,
        name: Any = "lstm_cell",
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self._num_units, self._forget_bias = num_units, forget_bias
        self._cell_clip, self._use_peephole = cell_clip, use_peephole

    def _get_weights(self, depth: int) -> None:
        self._op_weights = _lstm_weights(self._weight, depth, self._num_units, self._use_peephole)
        self._kernel, *_, self._bias = self._op_weights

    def _remember(self, inputs: Tensor, memory: Tensor, output: Tensor) -> LSTMStateTuple:
        results = raw.LSTMBlockCell(inputs, memory, output, *self._op_weights, **_lstm_attrs(self))
        return LSTMStateTuple(results.cs, results.h)


class GRUBlockCell(StockCell):
    _weight_names = "w_ru", "b_ru", "w_c", "b_c"

    def __init__(
        self, num_units: int | None = None, cell_size: int | None = None, reuse: Any = None, name: Any = "gru_cell"
    ) -> None:
        if (num_units is None) == (cell_size is None):
            raise ValueError("Exactly one of num_units or cell_size must be provided.")
        super().__init__(_reuse=reuse, name=name)
        self._num_units = num_units or cell_size

    def _get_weights(self, depth: int) -> None:
        units, names = self._num_units, self._weight_names
        self._gate_kernel = self._weight(names[0], [depth + units, 2 * units])
        self._gate_bias = self._weight(names[1], [2 * units], Constant(1.0))
        self._candidate_kernel = self._weight(names[2], [depth + units, units])
        self._candidate_bias = self._weight(names[3], [units], Zeros())

    def _step(self, inputs: Tensor, state: Any) -> tuple[Tensor, Any]:
        weights = self._gate_kernel, self._candidate_kernel, self._gate_bias, self._candidate_bias
        output = raw.GRUBlockCell(inputs, state, *weights).h
        return output, output


class GRUBlockCellV2(GRUBlockCell):
    """Has the variables of a `GRUCell`."""

    _weight_names = "gates/kernel", "gates/bias", "candidate/kernel", "candidate/bias"


class FusedRNNCell(abc.ABC):
    @abc.abstractmethod
    def __call__(
        self, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None, scope: Any = None
    ) -> tuple[Any, Any]:
        """The outputs and the last state. Inputs and outputs are a tensor, or a list with one for each step."""


class FusedRNNCellAdaptor(FusedRNNCell):
    def __init__(self, cell: Any, use_dynamic_rnn: bool = False) -> None:
        self._cell, self._use_dynamic_rnn = cell, use_dynamic_rnn

    def __call__(
        self, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None, scope: Any = None
    ) -> tuple[Any, Any]:
        is_list = isinstance(inputs, list)
        options = {"initial_state": initial_state, "dtype": dtype, "sequence_length": sequence_length, "scope": scope}
        if self._use_dynamic_rnn:
            outputs, state = dynamic_rnn(self._cell, stack(inputs) if is_list else inputs, time_major=True, **options)
            return unstack(outputs) if is_list else outputs, state
        outputs, state = static_rnn(self._cell, inputs if is_list else unstack(inputs), **options)
        return outputs if is_list else stack(outputs), state


class TimeReversedFusedRNN(FusedRNNCell):
    def __init__(self, cell: Any) -> None:
        self._cell = cell

    def __call__(
        self, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None, scope: Any = None
    ) -> tuple[Any, Any]:
        def reverse(steps: Any) -> Any:
            if isinstance(steps, list):
                return unstack(reverse(stack(steps)))
            return reverse_in_time(steps, sequence_length, 0)

        outputs, state = self._cell(
            reverse(inputs), initial_state=initial_state, dtype=dtype, sequence_length=sequence_length, scope=scope
        )
        return reverse(outputs), state


class LSTMBlockWrapper(Layer):
    """A fused LSTM, given `num_units` and a `_call_cell` that returns every step's memory and output."""

    _num_units: int

    @property
    def num_units(self) -> int:
        return self._num_units

    def _call_cell(
        self, inputs: Tensor, initial_cell_state: Any, initial_output: Any, dtype: Any, sequence_length: Any
    ) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def call(self, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None) -> Any:
        is_list = isinstance(inputs, list)
        steps = stack(inputs) if is_list else convert_to_tensor(inputs)
        if steps.shape.with_rank(3).static[2] is None:
            raise ValueError(f"Expecting inputs_shape[2] to be set: {steps.shape}")
        batch = size_along([steps], 1)
        if initial_state is None:
            if dtype is None:
                raise ValueError("Either initial_state or dtype needs to be specified")
            initial_state = (zeros([batch, self.num_units], dtype),) * 2
        if len(initial_state) != 2:
            raise ValueError("Expecting initial_state to be a tuple with length 2 or None")
        lengths = None if sequence_length is None else as_lengths(sequence_length)
        memory, output = initial_state
        memories, outputs = self._call_cell(steps, memory, output, steps.dtype, lengths)
        if lengths is None:
            state = LSTMStateTuple(memories[-1], outputs[-1])
        else:
            ends = raw.Pack([raw.Maximum(lengths - 1, 0), raw.Range(0, batch, 1)], axis=1)
            state = LSTMStateTuple(
                raw.Select(lengths > 0, raw.GatherNd(memories, ends), memory),
                raw.Select(lengths > 0, raw.GatherNd(outputs, ends), output),
            )
            live = sequence_mask(lengths, size_along([steps], 0), outputs.dtype)
            outputs *= raw.ExpandDims(raw.Transpose(live, [1, 0]), 2)
        return unstack(outputs) if is_list else outputs, state


class LSTMBlockFusedCell(LSTMBlockWrapper):
    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        reuse: Any = None,
        dtype: Any = None,
        name: Any = "lstm_fused_cell",
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self._num_units, self._forget_bias = num_units, forget_bias
        self._cell_clip, self._use_peephole = cell_clip, use_peephole

    def build(self, input_shape: Any) -> None:
        def get(name: str, shape: list[int], initializer: Any = None) -> Any:
            return self.add_variable(name, shape, initializer=initializer)

        depth = (input_shape[0] if isinstance(input_shape, list) else input_shape).static[-1]
        if depth is None:
            raise ValueError(f"Expecting inputs_shape[2] to be set: {input_shape}")
        self._op_weights = _lstm_weights(get, depth, self._num_units, self._use_peephole)
        self._kernel, *_, self._bias = self._op_weights
        self.built = True

    def _call_cell(
        self, inputs: Tensor, initial_cell_state: Any, initial_output: Any, dtype: Any, sequence_length: Any
    ) -> tuple[Tensor, Tensor]:
        count = size_along([inputs], 0) if sequence_length is None else raw.Max(sequence_length, 0)
        count = raw.Cast(count, DstT=dtypes.int64)
        results = raw.BlockLSTM(
            count, inputs, initial_cell_state, initial_output, *self._op_weights, **_lstm_attrs(self)
        )
        return results.cs, results.h

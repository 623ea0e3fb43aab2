"""The first cuDNN classes, whose caller holds the parameters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from stillflow.api.rnn.cudnn.network import run_network
from stillflow.api.rnn.cudnn.parameters import GRULayout, Layout, LSTMLayout, ReluLayout, TanhLayout
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant
from stillflow.ops import Tensor


class Model:
    _layout_class: ClassVar[type[Layout]]

    def __init__(
        self,
        num_layers: int,
        num_units: int,
        input_size: int,
        input_mode: str = "linear_input",
        direction: str = "unidirectional",
        dtype: Any = dtypes.float32,
        dropout: float = 0.0,
        seed: int = 0,
        num_proj: int | None = None,
    ) -> None:
        self._layout = self._layout_class(num_layers, num_units, input_size, num_proj, input_mode, direction)
        self.num_layers, self.num_units, self.input_size = num_layers, num_units, input_size
        self.input_mode, self.direction, self.rnn_mode = input_mode, direction, self._layout.rnn_mode
        self._dropout, self._seed = dropout, seed

    def params_size(self) -> Tensor:
        return constant(self._layout.size)

    def params_to_canonical(self, params: Any) -> tuple[list[Tensor], list[Tensor]]:
        return self._layout._opaque_to_cu_canonical(params)

    def canonical_to_params(self, weights: Sequence[Any], biases: Sequence[Any]) -> Tensor:
        return self._layout._cu_canonical_to_opaque(weights, biases)

    def _run(self, inputs: Any, states: list[Any], params: Any, training: Any, *layout: Any) -> tuple[Tensor, ...]:
        output, last = run_network(self._layout, params, inputs, states, training, self._dropout, self._seed, *layout)
        return output, *last


class CudnnLSTM(Model):
    _layout_class = LSTMLayout

    def __call__(
        self,
        input_data: Any,
        input_h: Any,
        input_c: Any,
        params: Any,
        sequence_lengths: Any = None,
        time_major: bool = True,
        is_training: Any = True,
    ) -> tuple[Tensor, ...]:
        if isinstance(sequence_lengths, bool):  # The flag came here until the lengths were added.
            sequence_lengths, is_training = None, sequence_lengths
        return self._run(input_data, [input_h, input_c], params, is_training, sequence_lengths, time_major)


class _WithoutMemory(Model):
    def __call__(
        self,
        input_data: Any,
        input_h: Any,
        params: Any,
        sequence_lengths: Any = None,
        time_major: bool = True,
        is_training: Any = True,
    ) -> tuple[Tensor, ...]:
        if isinstance(sequence_lengths, bool):
            sequence_lengths, is_training = None, sequence_lengths
        return self._run(input_data, [input_h], params, is_training, sequence_lengths, time_major)


class CudnnGRU(_WithoutMemory):
    _layout_class = GRULayout


class CudnnRNNTanh(_WithoutMemory):
    _layout_class = TanhLayout


class CudnnRNNRelu(_WithoutMemory):
    _layout_class = ReluLayout

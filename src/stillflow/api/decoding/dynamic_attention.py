"""The attention of TensorFlow 1.1. Its projections have biases, and steps past a sequence's end keep a score."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from stillflow.api.decoding import attention
from stillflow.api.layers.classes import Dense
from stillflow.api.nn.activations import softmax
from stillflow.api.random.initializers import Constant
from stillflow.api.rnn.base import RNNCell, assert_like_rnncell, join_columns, zero_state_tensors
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def __getattr__(name: str) -> type:
    """The mechanisms of the program's release, since 1.2 gave their names to others."""
    early = {"LuongAttention": EarlyLuongAttention, "BahdanauAttention": EarlyBahdanauAttention}
    if name not in early:
        raise AttributeError(name)
    return getattr(attention, name) if Change.MECHANISMS_GIVE_ALIGNMENTS.holds else early[name]


def _dense(name: str, units: int, **options: Any) -> Dense:
    """Its variables are in the scope where it is made, not where it is first called."""
    with variable_scope(None, name) as scope:
        return Dense(units, name=name, _scope=scope, **options)


class _Mechanism(attention.AttentionMechanism):
    def __init__(
        self, num_units: int, memory: Any, lengths: Any, normalize: bool, attention_r_initializer: Any, name: str
    ) -> None:
        Change.MECHANISMS_GIVE_ALIGNMENTS.warn_if_guessed()
        self._num_units, self._normalize, self._name = num_units, normalize, name
        self._offset_initializer = Constant(0.0) if attention_r_initializer is None else attention_r_initializer
        self.memory_layer = _dense("memory_layer", num_units)
        with name_scope(name):
            self.values = attention.prepare_memory(memory, lengths)
            self.keys = self.memory_layer(self.values)

    def _offset(self, score: Tensor) -> Tensor:
        if not self._normalize:
            return score
        shape: list[int] | None = [] if callable(self._offset_initializer) else None
        return score + get_variable("attention_r", shape, score.dtype, self._offset_initializer)


class EarlyLuongAttention(_Mechanism):
    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        attention_r_initializer: Any = None,
        name: str = "LuongAttention",
    ) -> None:
        super().__init__(num_units, memory, memory_sequence_length, normalize, attention_r_initializer, name)

    def __call__(self, query: Tensor) -> Tensor:
        gain = None
        if self._normalize:
            gain = get_variable("attention_g", [], query.dtype, Constant(math.sqrt(1 / self._num_units)))
        return self._offset(attention.luong_score(query, self.keys, gain))


class EarlyBahdanauAttention(_Mechanism):
    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        attention_r_initializer: Any = None,
        name: str = "BahdanauAttention",
    ) -> None:
        self.query_layer = _dense("query_layer", num_units)
        super().__init__(num_units, memory, memory_sequence_length, normalize, attention_r_initializer, name)

    def __call__(self, query: Tensor) -> Tensor:
        return self._offset(attention.bahdanau_score(self.query_layer(query), self.keys, bool(self._normalize)))


class DynamicAttentionWrapperState(NamedTuple):
    cell_state: Any
    attention: Any


class DynamicAttentionWrapper(RNNCell):
    def __init__(
        self,
        cell: Any,
        attention_mechanism: Any,
        attention_size: int,
        cell_input_fn: Callable[[Tensor, Tensor], Tensor] | None = None,
        probability_fn: Callable[[Tensor], Tensor] | None = None,
        output_attention: bool = True,
        name: str | None = None,
    ) -> None:
        super().__init__(name=name)
        assert_like_rnncell("cell", cell)
        if isinstance(attention_mechanism, attention.BaseAttentionMechanism):
            raise TypeError("DynamicAttentionWrapper needs the mechanisms of TensorFlow 1.1: run with --tf 1.1.")
        if not isinstance(attention_mechanism, attention.AttentionMechanism):
            raise TypeError(f"attention_mechanism must be a AttentionMechanism, saw type: {type(attention_mechanism)}")
        self._cell, self._output_attention, self._attention_size = cell, output_attention, attention_size
        self._attention_mechanism: Any = attention_mechanism
        self._cell_input_fn = cell_input_fn or (lambda inputs, last: raw.ConcatV2([inputs, last], -1))
        self._probability_fn = probability_fn or softmax
        self._attention_layer = _dense("dense", attention_size, bias_initializer=None)

    @property
    def output_size(self) -> Any:
        return self._attention_size if self._output_attention else self._cell.output_size

    @property
    def state_size(self) -> DynamicAttentionWrapperState:
        return DynamicAttentionWrapperState(self._cell.state_size, self._attention_size)

    def zero_state(self, batch_size: Any, dtype: Any) -> DynamicAttentionWrapperState:
        nothing = zero_state_tensors(self._attention_size, batch_size, dtype)
        return DynamicAttentionWrapperState(self._cell.zero_state(batch_size, dtype), nothing)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[Tensor, DynamicAttentionWrapperState]:
        if scope is not None:
            raise NotImplementedError("scope not None is not supported")
        output, cell_state = self._cell(self._cell_input_fn(inputs, state.attention), state.cell_state)
        weights = raw.ExpandDims(self._probability_fn(self._attention_mechanism(output)), 1)
        context = raw.Squeeze(raw.BatchMatMul(weights, self._attention_mechanism.values), squeeze_dims=[1])
        attended = self._attention_layer(join_columns([output, context]))
        return attended if self._output_attention else output, DynamicAttentionWrapperState(cell_state, attended)

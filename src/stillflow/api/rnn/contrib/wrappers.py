"""Cells that add attention, or a highway, to another."""

from __future__ import annotations

from typing import Any

from stillflow.api.math.reductions import reduce_sum
from stillflow.api.random.initializers import Constant
from stillflow.api.rnn.base import join_columns
from stillflow.api.rnn.contrib.lstms import depth_of, scoped_linear
from stillflow.api.rnn.linear import affine, linear
from stillflow.api.rnn.wrappers import Wrapper
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph import nest
from stillflow.ops import Tensor, raw


class AttentionCellWrapper(Wrapper):
    """Attends to its own last `attn_length` outputs. The state is the cell's, the last context, and those outputs."""

    def __init__(
        self,
        cell: Any,
        attn_length: int,
        attn_size: int | None = None,
        attn_vec_size: int | None = None,
        input_size: int | None = None,
        state_is_tuple: bool = True,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        if nest.is_sequence(cell.state_size) and not state_is_tuple:
            raise ValueError(f"Cell returns tuple of states, but the flag state_is_tuple is not set: {cell.state_size}")
        if attn_length <= 0:
            raise ValueError(f"attn_length should be greater than zero, got {attn_length}")
        self._attn_length, self._input_size, self._state_is_tuple = attn_length, input_size, state_is_tuple
        self._attn_size = attn_size or cell.output_size
        self._attn_vec_size = attn_vec_size or self._attn_size

    @property
    def _state_sizes(self) -> tuple[Any, int, int]:
        return self._cell.state_size, self._attn_size, self._attn_size * self._attn_length

    @property
    def state_size(self) -> Any:
        return self._state_sizes if self._state_is_tuple else sum(self._state_sizes)

    @property
    def output_size(self) -> Any:
        return self._attn_size

    def _zero_state(self, batch_size: Any, dtype: Any) -> Any:
        return super(Wrapper, self)._zero_state(batch_size, dtype)

    def _context(self, query: Tensor, window: Tensor) -> Tensor:
        size, width = self._attn_size, self._attn_vec_size
        with variable_scope("attention"):
            to_keys = get_variable("attn_w", [1, 1, size, width], query.dtype)
            to_score = get_variable("attn_v", [width], query.dtype)
            keys = raw.MatMul(raw.Reshape(window, [-1, size]), raw.Reshape(to_keys, [size, width]))
            features = raw.Reshape(keys, [-1, self._attn_length, width]) + raw.ExpandDims(linear(query, width, True), 1)
            weights = raw.ExpandDims(raw.Softmax(reduce_sum(raw.Tanh(features) * to_score, 2)), 2)
            return reduce_sum(weights * raw.Reshape(window, [-1, self._attn_length, size]), 1)

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Any]:
        state, context, window = state if self._state_is_tuple else raw.SplitV(state, self._state_sizes, 1, num_split=3)
        output, state = self._cell(linear([inputs, context], self._input_size or depth_of(inputs), True), state)
        context = self._context(join_columns(nest.flatten(state)), window)
        output = scoped_linear("attn_output_projection", [output, context], self._attn_size)
        parts = state, context, join_columns([window[:, self._attn_size :], output])
        return output, parts if self._state_is_tuple else join_columns(list(parts))


class HighwayWrapper(Wrapper):
    """Mixes the cell's input into its output (Srivastava, Greff and Schmidhuber, 2015). It opens no scope."""

    def __init__(self, cell: Any, couple_carry_transform_gates: bool = True, carry_bias_init: float = 1.0) -> None:
        super().__init__(cell)
        self._couple_carry_transform_gates, self._carry_bias_init = couple_carry_transform_gates, carry_bias_init

    def _highway(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        inputs.shape.assert_is_compatible_with(outputs.shape)
        depth = depth_of(inputs)

        def gate(name: str, first_bias: float) -> Tensor:
            kernel = get_variable(f"{name}_w", [depth, depth], inputs.dtype)
            bias = get_variable(f"{name}_b", [depth], inputs.dtype, Constant(first_bias))
            return raw.Sigmoid(affine([inputs], kernel, bias))

        carry = gate("carry", self._carry_bias_init)
        transform = 1 - carry if self._couple_carry_transform_gates else gate("transform", -self._carry_bias_init)
        return carry * inputs + transform * outputs

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        outputs, state = self._call_cell(inputs, state, scope)
        return nest.map_structure(self._highway, inputs, outputs), state


class CompiledWrapper(Wrapper):
    """Asked for XLA. Here the session compiles what it can without being asked."""

    def __init__(self, cell: Any, compile_stateful: bool = False) -> None:
        super().__init__(cell)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        return self._call_cell(inputs, state, scope)

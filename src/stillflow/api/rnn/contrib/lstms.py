"""Variants of the LSTM. They get their variables in `call`, under the names that checkpoints have."""

from __future__ import annotations

import math
from typing import Any

from stillflow.api.nn.dropout import dropout
from stillflow.api.nn.normalization import l2_normalize
from stillflow.api.random.initializers import Constant, RandomUniform, Zeros
from stillflow.api.random.sampling import random_uniform
from stillflow.api.rnn.base import LSTMStateTuple, RNNCell, join_columns
from stillflow.api.rnn.cells import activation_function, clip
from stillflow.api.rnn.linear import affine, linear
from stillflow.api.rnn.names import name_of
from stillflow.api.slim.normalization import layer_norm as normalize
from stillflow.api.variables.open_scopes import get_variable_scope
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor, raw


def depth_of(inputs: Tensor) -> int:
    if (depth := inputs.static_shape.with_rank(2)[1]) is None:
        raise ValueError("Could not infer input size from inputs.get_shape()[-1]")
    return depth


def sharded_matrix(name: str, rows: int, columns: int, dtype: Any, shards: int) -> Tensor:
    if shards > rows:
        raise ValueError(f"Too many shards: shape={[rows, columns]}, num_shards={shards}")
    pieces = [get_variable(f"{name}_{n}", [len(range(n, rows, shards)), columns], dtype) for n in range(shards)]
    return pieces[0] if shards == 1 else raw.ConcatV2(pieces, 0)


def scoped_linear(scope: str, args: Any, width: int, bias: bool = True) -> Tensor:
    with variable_scope(scope):
        return linear(args, width, bias)


class _Variant(RNNCell):
    """An LSTM step in parts that subclasses replace. The defaults stand for options that a subclass lacks."""

    _num_units: int
    _forget_bias: Any
    _activation: Any
    _initializer: Any = None
    _num_proj: Any = None
    _cell_clip: Any = None
    _proj_clip: Any = None
    _use_peepholes = _layer_norm = False
    _state_is_tuple = True
    _norm_gain, _norm_shift = 1.0, 0.0

    @property
    def output_size(self) -> Any:
        return self._num_proj or self._num_units

    @property
    def state_size(self) -> Any:
        sizes = LSTMStateTuple(self._num_units, self.output_size)
        return sizes if self._state_is_tuple else sum(sizes)

    def _gates(self, inputs: Tensor, output: Tensor) -> list[Tensor]:
        """What goes into the input gate, the news, the forget gate and the output gate."""
        raise NotImplementedError

    def _news(self, news: Tensor) -> Tensor:
        return self._activation(news)

    def _project(self, output: Tensor) -> Tensor:
        return scoped_linear("projection", output, self._num_proj, bias=False)

    def _norm(self, x: Tensor, scope: str) -> Tensor:
        if not self._layer_norm:
            return x
        with variable_scope(scope):
            for name, first in ("gamma", self._norm_gain), ("beta", self._norm_shift):
                get_variable(name, x.shape[-1:], x.dtype, Constant(first))
        return normalize(x, reuse=True, scope=scope)

    def _peeping(self, gate: Tensor, name: str, memory: Tensor) -> Tensor:
        return gate + get_variable(name, [self._num_units], gate.dtype) * memory if self._use_peepholes else gate

    def _remember(self, inputs: Tensor, memory: Tensor, output: Tensor) -> tuple[Tensor, Tensor]:
        """The next memory, and what goes into the output gate."""
        names = "input", "transform", "forget", "output"
        write, news, forget, show = map(self._norm, self._gates(inputs, output), names)
        forget, write = self._peeping(forget, "w_f_diag", memory), self._peeping(write, "w_i_diag", memory)
        memory = raw.Sigmoid(forget + self._forget_bias) * memory + raw.Sigmoid(write) * self._news(news)
        memory = clip(self._norm(memory, "state"), self._cell_clip)
        return memory, self._peeping(show, "w_o_diag", memory)

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Any]:
        if not self._state_is_tuple:
            state = raw.SplitV(state, [self._num_units, self.output_size], 1, num_split=2)
        with variable_scope(get_variable_scope(), initializer=self._initializer):
            memory, show = self._remember(convert_to_tensor(inputs), *map(convert_to_tensor, state))
            output = raw.Sigmoid(show) * self._activation(memory)
            if self._num_proj:
                output = clip(self._project(output), self._proj_clip)
        return output, LSTMStateTuple(memory, output) if self._state_is_tuple else join_columns([memory, output])


class LayerNormBasicLSTMCell(_Variant):
    """With layer normalisation (Ba et al., 2016), and dropout of the news alone (Semeniuta et al., 2016)."""

    def __init__(
        self,
        num_units: int,
        forget_bias: Any = 1.0,
        input_size: Any = None,
        activation: Any = None,
        layer_norm: bool = True,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        dropout_keep_prob: Any = 1.0,
        dropout_prob_seed: int | None = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._forget_bias, self._activation = num_units, forget_bias, activation_function(activation)
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift
        self._keep_prob, self._seed = dropout_keep_prob, dropout_prob_seed

    def _linear(self, args: Tensor) -> Tensor:
        width = 4 * self._num_units
        kernel = get_variable(name_of("kernel"), [depth_of(args), width], args.dtype)
        return affine([args], kernel, None if self._layer_norm else get_variable(name_of("bias"), [width], args.dtype))

    def _gates(self, inputs: Tensor, output: Tensor) -> list[Tensor]:
        return raw.Split(1, self._linear(join_columns([inputs, output])), num_split=4)

    def _news(self, news: Tensor) -> Tensor:
        return dropout(self._activation(news), self._keep_prob, seed=self._seed)


class LayerNormLSTMCell(_Variant):
    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: Any = None,
        forget_bias: Any = 1.0,
        activation: Any = None,
        layer_norm: bool = False,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._forget_bias, self._activation = num_units, forget_bias, activation_function(activation)
        self._use_peepholes, self._cell_clip, self._initializer = use_peepholes, cell_clip, initializer
        self._num_proj, self._proj_clip = num_proj, proj_clip
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift

    def _gates(self, inputs: Tensor, output: Tensor) -> list[Tensor]:
        gates = linear([inputs, output], 4 * self._num_units, False)
        bias = get_variable("bias", [4 * self._num_units], gates.dtype, Zeros())  # It exists even where it is unused.
        return raw.Split(1, gates if self._layer_norm else gates + bias, num_split=4)


class WeightNormLSTMCell(_Variant):
    """With weight normalisation (Salimans and Kingma, 2016)."""

    def __init__(
        self,
        num_units: int,
        norm: bool = True,
        use_peepholes: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: Any = None,
        forget_bias: Any = 1,
        activation: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse, name="wn_lstm_cell")
        self._num_units, self._forget_bias, self._activation = num_units, forget_bias, activation_function(activation)
        self._use_peepholes, self._cell_clip, self._initializer = use_peepholes, cell_clip, initializer
        self._num_proj, self._proj_clip, self._normalizes = num_proj, proj_clip, norm

    def _product(self, args: list[Tensor], width: int) -> Tensor:
        depths, dtype = list(map(depth_of, args)), args[0].dtype
        kernel = get_variable("kernel", [sum(depths), width], dtype)
        if self._normalizes:
            parts = enumerate(raw.SplitV(kernel, depths, 0, num_split=len(args)))
            scaled = [l2_normalize(part, 0) * get_variable(f"norm_{index}", [width], dtype) for index, part in parts]
            kernel = scaled[0] if len(args) == 1 else raw.ConcatV2(scaled, 0)
        return affine(args, kernel, None)

    def _gates(self, inputs: Tensor, output: Tensor) -> list[Tensor]:
        gates = self._product([inputs, output], 4 * self._num_units)
        return raw.Split(1, gates + get_variable("bias", [4 * self._num_units], gates.dtype, Zeros()), num_split=4)

    def _project(self, output: Tensor) -> Tensor:
        with variable_scope("projection"):
            return self._product([output], self._num_proj)

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Any]:
        with variable_scope("wn_lstm_cell"):
            return super().call(inputs, state)


class CoupledInputForgetGateLSTMCell(_Variant):
    """Writes as much as it forgets (Greff et al., 2015)."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: Any = None,
        num_unit_shards: int = 1,
        num_proj_shards: int = 1,
        forget_bias: Any = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        layer_norm: bool = False,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._forget_bias, self._activation = num_units, forget_bias, activation_function(activation)
        self._use_peepholes, self._initializer, self._state_is_tuple = use_peepholes, initializer, state_is_tuple
        self._num_proj, self._proj_clip = num_proj, proj_clip
        self._num_unit_shards, self._num_proj_shards = num_unit_shards, num_proj_shards
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift

    def _remember(self, inputs: Tensor, memory: Tensor, output: Tensor) -> tuple[Tensor, Tensor]:
        width, dtype = 3 * self._num_units, inputs.dtype
        kernel = sharded_matrix("W", depth_of(inputs) + self.output_size, width, dtype, self._num_unit_shards)
        bias = get_variable("B", [width], dtype, Zeros())
        gates = raw.Split(1, affine([inputs, output], kernel, None if self._layer_norm else bias), num_split=3)
        news, forget, show = map(self._norm, gates, ("transform", "forget", "output"))
        kept = raw.Sigmoid(self._peeping(forget + self._forget_bias, "W_F_diag", memory))
        memory = self._norm(kept * memory + (1 - kept) * self._activation(news), "state")
        return memory, self._peeping(show, "W_O_diag", memory)

    def _project(self, output: Tensor) -> Tensor:
        return raw.MatMul(
            output, sharded_matrix("W_P", self._num_units, self._num_proj, output.dtype, self._num_proj_shards)
        )


class GLSTMCell(_Variant):
    """Groups of units that each see their share of the inputs (Kuchaiev and Ginsburg, 2017)."""

    def __init__(
        self,
        num_units: int,
        initializer: Any = None,
        num_proj: int | None = None,
        number_of_groups: int = 1,
        forget_bias: Any = 1.0,
        activation: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._forget_bias, self._activation = num_units, forget_bias, activation_function(activation)
        self._initializer, self._num_proj, self._number_of_groups = initializer, num_proj, number_of_groups
        self._check_divisible("num_units", num_units)
        self._check_divisible("num_proj", num_proj or 0)

    def _check_divisible(self, name: str, size: int) -> None:
        if size % self._number_of_groups:
            raise ValueError(f"{name} ({size}) must be divisible by number_of_groups ({self._number_of_groups})")

    def _gates(self, inputs: Tensor, output: Tensor) -> list[Tensor]:
        self._check_divisible("input size", depth_of(inputs))
        count = self._number_of_groups
        shares = zip(raw.Split(1, inputs, num_split=count), raw.Split(1, output, num_split=count))
        groups = [
            raw.Split(1, scoped_linear(f"group{index}", share, 4 * self._num_units // count, False), num_split=4)
            for index, share in enumerate(shares)
        ]
        return [
            join_columns(list(parts)) + get_variable(f"bias_{gate}", [self._num_units], inputs.dtype, Zeros())
            for gate, parts in zip("ijfo", zip(*groups))
        ]


class PhasedLSTMCell(RNNCell):
    """Each unit wakes for a part of its period (Neil, Pfeiffer and Liu, 2016). An input is a time and features."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        leak: Any = 0.001,
        ratio_on: float = 0.1,
        trainable_ratio_on: bool = True,
        period_init_min: float = 1.0,
        period_init_max: float = 1000.0,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse, dtype="float32")  # Times are often doubles, and weights are not.
        self._num_units, self._use_peepholes, self._leak = num_units, use_peepholes, leak
        self._ratio_on, self._trainable_ratio_on = ratio_on, trainable_ratio_on
        self._log_periods = math.log(period_init_min), math.log(period_init_max)

    @property
    def state_size(self) -> Any:
        return LSTMStateTuple(self._num_units, self._num_units)

    @property
    def output_size(self) -> Any:
        return self._num_units

    def _openness(self, time: Tensor) -> Tensor:
        units = [self._num_units]
        period = get_variable(
            "period", units, None, lambda shape, **_: raw.Exp(random_uniform(shape, *self._log_periods))
        )
        phase = get_variable("phase", units, None, RandomUniform(0.0, period.initial_value))
        ratio_on = get_variable("ratio_on", units, None, Constant(self._ratio_on), trainable=self._trainable_ratio_on)
        shifted, period = time - raw.Cast(phase, DstT=time.dtype), raw.Cast(period, DstT=time.dtype)
        within = shifted + raw.StopGradient(shifted % period - shifted)
        cycle = raw.Cast(within / period, DstT=ratio_on.dtype.base_dtype)
        rising = 2 * cycle / ratio_on
        return raw.Select(cycle < ratio_on / 2, rising, raw.Select(cycle < ratio_on, 2 - rising, self._leak * cycle))

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Any]:
        (time, x), (memory, output), units = inputs, state, self._num_units
        peeps = self._use_peepholes
        gates = raw.Sigmoid(scoped_linear("mask_gates", [x, output] + [memory] * peeps, 2 * units))
        write, keep = raw.Split(1, gates, num_split=2)
        new_memory = keep * memory + write * raw.Tanh(scoped_linear("new_input", [x, output], units))
        show = raw.Sigmoid(scoped_linear("output_gate", [x, output] + [new_memory] * peeps, units))
        awake = self._openness(convert_to_tensor(time))
        output = awake * show * raw.Tanh(new_memory) + (1 - awake) * output
        return output, LSTMStateTuple(awake * new_memory + (1 - awake) * memory, output)

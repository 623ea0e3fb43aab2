"""LSTMs that recur along frequency as well as time (Sainath and Li, 2016). They slide a window over their inputs."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence
from typing import Any

from stillflow.api.array.constants import zeros
from stillflow.api.random.initializers import Zeros
from stillflow.api.rnn.base import RNNCell, join_columns, size_along
from stillflow.api.rnn.cells import clip
from stillflow.api.rnn.contrib.lstms import depth_of, sharded_matrix
from stillflow.api.rnn.linear import affine
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.ops import Tensor, raw


class TimeFreqLSTMCell(RNNCell):
    """The state has a memory and an output for each window; as in TensorFlow, the sizes count one window only.

    `initializer` has no effect, as in TensorFlow.
    """

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: Any = 1.0,
        feature_size: Any = None,
        frequency_skip: Any = 1,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._use_peepholes, self._cell_clip = num_units, use_peepholes, cell_clip
        self._num_unit_shards, self._forget_bias = num_unit_shards, forget_bias
        self._feature_size, self._frequency_skip = feature_size, frequency_skip

    @property
    def output_size(self) -> Any:
        return self._num_units

    @property
    def state_size(self) -> Any:
        return 2 * self._num_units

    def _windows(self, inputs: Tensor, start: int, end: int) -> list[Tensor]:
        size = self._feature_size
        return [inputs[:, first : first + size] for first in range(start, end - size + 1, self._frequency_skip)]

    def _dense(self, suffix: str, count: int, dtype: Any) -> tuple[Any, Any]:
        rows, width = self._feature_size + 2 * self._num_units, count * self._num_units
        kernel = sharded_matrix(f"W{suffix}", rows, width, dtype, self._num_unit_shards)
        return kernel, get_variable(f"B{suffix}", [width], dtype, Zeros())

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Any]:
        units, weights = self._num_units, self._dense("", 4, inputs.dtype)
        peep = {gate: get_variable(f"W_{gate}_diag", [units], inputs.dtype) for gate in "FIO" * self._use_peepholes}

        def gate(name: str, x: Tensor, memory: Tensor) -> Tensor:
            return raw.Sigmoid(x + peep[name] * memory if peep else x)

        below, parts = zeros([size_along([inputs], 0), units], inputs.dtype), []
        for index, window in enumerate(self._windows(inputs, 0, depth_of(inputs))):
            memory, output = raw.Split(1, state[:, 2 * index * units : 2 * (index + 1) * units], num_split=2)
            write, news, forget, show = raw.Split(1, affine([window, output, below], *weights), num_split=4)
            memory = gate("F", forget + self._forget_bias, memory) * memory + gate("I", write, memory) * raw.Tanh(news)
            memory = clip(memory, self._cell_clip)
            below = gate("O", show, memory) * raw.Tanh(memory)
            parts += [memory, below]
        return join_columns(parts[1::2]), join_columns(parts)


class GridLSTMCell(TimeFreqLSTMCell):
    """Has a memory along each axis, and weights of its own for each block of frequencies."""

    _state_type_name = "GridLSTMStateTuple"
    _directions: Sequence[str] = ("",)

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        share_time_frequency_weights: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: Any = 1.0,
        feature_size: Any = None,
        frequency_skip: Any = None,
        num_frequency_blocks: Any = None,
        start_freqindex_list: Any = None,
        end_freqindex_list: Any = None,
        couple_input_forget_gates: bool = False,
        state_is_tuple: bool = True,
        reuse: Any = None,
    ) -> None:
        sliding = feature_size, frequency_skip
        super().__init__(
            num_units, use_peepholes, cell_clip, initializer, num_unit_shards, forget_bias, *sliding, reuse
        )
        if num_frequency_blocks is None:
            raise ValueError("Must specify num_frequency_blocks")
        self._shared, self._coupled = share_time_frequency_weights, couple_input_forget_gates
        self._counts, self._starts, self._ends = num_frequency_blocks, start_freqindex_list, end_freqindex_list
        fields = [
            f"{direction}state_f{window:02}_b{block:02}_{part}"
            for direction in self._directions
            for block, count in enumerate(num_frequency_blocks)
            for window in range(count)
            for part in "cm"
        ]
        self._part_count = len(fields)
        self.state_tuple_type: Any = collections.namedtuple(self._state_type_name, fields) if state_is_tuple else None

    @property
    def output_size(self) -> Any:
        return self._part_count * self._num_units

    @property
    def state_size(self) -> Any:
        sizes = [self._num_units] * self._part_count
        return self.state_tuple_type(*sizes) if self.state_tuple_type else sum(sizes)

    def _blocks(self, inputs: Tensor) -> list[list[Tensor]]:
        bounds = zip(self._starts, self._ends, strict=True) if self._starts else [(0, depth_of(inputs))]
        blocks = [self._windows(inputs, start, end) for start, end in bounds]
        if (counts := list(map(len, blocks))) != list(self._counts):
            raise ValueError(f"Invalid num_frequency_blocks, requires {counts} but gets {self._counts}.")
        return blocks

    def _sweep(self, windows: list[Tensor], block: int, state: Iterator[Tensor]) -> Iterator[tuple[Tensor, ...]]:
        """For each window, the memory and output along time, and the output along frequency."""
        dtype, units, count = windows[0].dtype, self._num_units, 4 - self._coupled
        own_axes = ("freq",) if self._shared else ("freq", "time")
        axes = own_axes[0], own_axes[-1]
        weights = {axis: self._dense(f"_{axis[0]}_{block}", count, dtype) for axis in own_axes}
        peep = {
            (axis, name): [get_variable(f"W_{name}_diag_{axis}{seen}_{block}", [units], dtype) for seen in "ft"]
            for axis in own_axes * self._use_peepholes
            for name in "FIO"[self._coupled :]
        }

        def gate(axis: str, name: str, x: Tensor, memories: list[Tensor]) -> Tensor:
            return raw.Sigmoid(sum((w * memory for w, memory in zip(peep.get((axis, name), []), memories)), x))

        below = memory_below = zeros([size_along(windows, 0), units], dtype)
        for window in windows:
            old, earlier = [memory_below, next(state)], next(state)
            parts = {
                axis: raw.Split(1, affine([window, earlier, below], *weights[axis]), num_split=count)
                for axis in own_axes
            }
            new = []
            for axis, memory in zip(axes, old):
                write = gate(axis, "I", parts[axis][0], old)
                keep = 1 - write if self._coupled else gate(axis, "F", parts[axis][2] + self._forget_bias, old)
                new.append(clip(keep * memory + write * raw.Tanh(parts[axis][1]), self._cell_clip))
            below, output = (
                gate(axis, "O", parts[axis][-1], new) * raw.Tanh(memory) for axis, memory in zip(axes, new)
            )
            memory_below = new[0]
            yield new[1], output, below

    def _sweep_blocks(self, blocks: list[list[Tensor]], state: Iterator[Tensor]) -> list[tuple[Tensor, ...]]:
        return [result for block, windows in enumerate(blocks) for result in self._sweep(windows, block, state)]

    def _results(self, inputs: Tensor, state: Iterator[Tensor]) -> list[tuple[Tensor, ...]]:
        return self._sweep_blocks(self._blocks(inputs), state)

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Any]:
        if not self.state_tuple_type:
            state = raw.Split(1, state, num_split=self._part_count)
        results = self._results(inputs, iter(state))
        parts, outputs = ([each for result in results for each in result[first : first + 2]] for first in (0, 1))
        return join_columns(outputs), self.state_tuple_type(*parts) if self.state_tuple_type else join_columns(parts)


class BidirectionalGridLSTMCell(GridLSTMCell):
    """Sweeps the frequencies upwards and downwards."""

    _state_type_name = "BidirectionalGridLSTMStateTuple"
    _directions = "fwd_", "bwd_"

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        share_time_frequency_weights: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: Any = 1.0,
        feature_size: Any = None,
        frequency_skip: Any = None,
        num_frequency_blocks: Any = None,
        start_freqindex_list: Any = None,
        end_freqindex_list: Any = None,
        couple_input_forget_gates: bool = False,
        backward_slice_offset: int = 0,
        reuse: Any = None,
    ) -> None:
        options = {key: value for key, value in locals().items() if key not in ("self", "__class__")}
        self._offset = options.pop("backward_slice_offset")
        super().__init__(**options)

    def _results(self, inputs: Tensor, state: Iterator[Tensor]) -> list[tuple[Tensor, ...]]:
        ahead, behind = max(self._offset, 0), max(-self._offset, 0)
        shifted = raw.Pad(inputs, [[0, 0], [behind, ahead]])[:, ahead : ahead + depth_of(inputs)]
        with variable_scope("fwd"):
            upwards = super()._results(inputs, state)
        with variable_scope("bwd"):
            return upwards + self._sweep_blocks([windows[::-1] for windows in self._blocks(shifted)], state)

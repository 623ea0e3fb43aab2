"""The three forms of a cuDNN RNN's parameters, and the saveables that store them in the last.

opaque          one vector: every matrix, then every bias
cuDNN's own     per layer and direction, a [units, inputs] matrix for each gate, then a [units, units] one for each;
                and a bias for each matrix. The gates are input, forget, news, output; or reset, update, news.
canonical       the variables of the cells that compute the same
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, ClassVar

from stillflow.api.saving.saveables import SaveableObject, SaveSpec
from stillflow.api.variables.assignments import assign
from stillflow.graph.errors import NotInStillflowError
from stillflow.ops import Tensor, raw

GATES = {"lstm": 4, "gru": 3, "rnn_tanh": 1, "rnn_relu": 1}


def direction_count(direction: str) -> int:
    if direction not in ("unidirectional", "bidirectional"):
        raise ValueError(f"Invalid direction: {direction}, expecting 'unidirectional' or 'bidirectional'")
    return 1 + (direction == "bidirectional")


def _runs(items: Sequence[Any], count: int) -> list[Sequence[Any]]:
    size = len(items) // count
    return [items[start : start + size] for start in range(0, len(items), size)]


class Layout:
    """Converts between the forms. This class has the canonical form of an LSTM, and of a cell with one gate."""

    rnn_mode: ClassVar[str]
    cell_name: ClassVar[str] = "basic_rnn_cell"
    canonical_parts: ClassVar[Sequence[str]] = ("",)
    cell_order: ClassVar[Sequence[int]] = (0,)  # where a cell has each gate; the order is its own inverse

    def __init__(
        self,
        num_layers: int,
        num_units: int,
        input_size: int,
        num_proj: int | None = None,
        input_mode: str = "linear_input",
        direction: str = "unidirectional",
    ) -> None:
        if input_mode not in ("linear_input", "skip_input", "auto_select"):
            raise ValueError(f"Invalid input_mode: {input_mode}, expect linear_input, skip_input or auto_select")
        if input_mode == "skip_input" or (input_mode == "auto_select" and input_size == num_units):
            raise NotInStillflowError("a cuDNN RNN that skips its input matrices (pass input_mode='linear_input')")
        if num_proj:
            raise NotInStillflowError("a cuDNN LSTM with num_proj")
        self.layers, self.units, self.directions = num_layers, int(num_units), direction_count(direction)
        self.gates, self.cells = GATES[self.rnn_mode], num_layers * self.directions
        depths = [int(input_size)] * self.directions + [self.units * self.directions] * (self.cells - self.directions)
        self.matrix_shapes = [
            [self.units, n] for depth in depths for n in (depth, self.units) for _ in range(self.gates)
        ]
        self._sizes = [rows * columns for rows, columns in self.matrix_shapes] + [self.units] * len(self.matrix_shapes)
        self.size = sum(self._sizes)

    def _opaque_to_cu_canonical(self, opaque: Any) -> tuple[list[Tensor], list[Tensor]]:
        matrices, biases = _runs(raw.SplitV(opaque, self._sizes, 0, num_split=len(self._sizes)), 2)
        return list(map(raw.Reshape, matrices, self.matrix_shapes)), list(biases)

    def _cu_canonical_to_opaque(self, matrices: Sequence[Any], biases: Sequence[Any]) -> Tensor:
        parts = zip([*matrices, *biases], self._sizes, strict=True)
        return raw.ConcatV2([raw.Reshape(part, [size]) for part, size in parts], 0)

    def by_cell(self, opaque: Any) -> list[tuple[Sequence[Tensor], ...]]:
        """For each layer and direction: input matrices, recurrent matrices, input biases and recurrent biases."""
        matrices, biases = (_runs(each, self.cells) for each in self._opaque_to_cu_canonical(opaque))
        return [(*_runs(own, 2), *_runs(own_biases, 2)) for own, own_biases in zip(matrices, biases)]

    def _merged(self, *four: Sequence[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        """One cell's canonical kernels and biases."""
        w, r, w_bias, r_bias = (joined([parts[gate] for gate in self.cell_order]) for parts in four)
        return [raw.Transpose(raw.ConcatV2([w, r], 1), [1, 0])], [w_bias + r_bias]

    def _separated(self, kernels: Sequence[Any], biases: Sequence[Any]) -> list[list[Tensor]]:
        """The inverse, which gives each of a gate's two biases half of their sum."""
        w, r = raw.SplitV(raw.Transpose(kernels[0], [1, 0]), [-1, self.units], 1, num_split=2)
        half = raw.Mul(biases[0], 0.5)
        pieces = (raw.Split(0, whole, num_split=len(self.cell_order)) for whole in (w, r, half, half))
        return [[parts[gate] for gate in self.cell_order] for parts in pieces]

    def opaque_to_tf_canonical(self, opaque_param: Any) -> tuple[list[Tensor], list[Tensor]]:
        kernels, biases = zip(*(self._merged(*four) for four in self.by_cell(opaque_param)))
        return list(itertools.chain(*kernels)), list(itertools.chain(*biases))

    def tf_canonical_to_opaque(self, tf_canonicals: Sequence[Any], weights_proj: Any = None) -> Tensor:
        matrices, biases = [], []
        for own in zip(*(_runs(half, self.cells) for half in _runs(tf_canonicals, 2))):
            w, r, w_bias, r_bias = self._separated(*own)
            matrices += w + r
            biases += w_bias + r_bias
        return self._cu_canonical_to_opaque(matrices, biases)

    def canonical_names(self) -> list[str]:
        scopes = [f"rnn/multi_rnn_cell/cell_{layer}" for layer in range(self.layers)]
        if self.directions == 2:
            stack = itertools.product(range(self.layers), ("fw", "bw"))
            scopes = [f"stack_bidirectional_rnn/cell_{layer}/bidirectional_rnn/{way}" for layer, way in stack]
        combinations = itertools.product(("kernel", "bias"), scopes, self.canonical_parts)
        return [f"{scope}/{self.cell_name}/{part}{kind}" for kind, scope, part in combinations]


def joined(parts: Sequence[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else raw.ConcatV2(list(parts), 0)


class TanhLayout(Layout):
    rnn_mode = "rnn_tanh"


class ReluLayout(Layout):
    rnn_mode = "rnn_relu"


class LSTMLayout(Layout):
    rnn_mode, cell_name, cell_order = "lstm", "cudnn_compatible_lstm_cell", (0, 2, 1, 3)


class GRULayout(Layout):
    """The news keeps its two products apart, since the reset gate scales one of them."""

    rnn_mode, cell_name, cell_order = "gru", "cudnn_compatible_gru_cell", (0, 1)
    canonical_parts = "gates/", "candidate/input_projection/", "candidate/hidden_projection/"

    def _merged(self, *four: Sequence[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        (kernels, biases), (w, r, *news_biases) = super()._merged(*four), (parts[2] for parts in four)
        return [*kernels, raw.Transpose(w, [1, 0]), raw.Transpose(r, [1, 0])], biases + news_biases

    def _separated(self, kernels: Sequence[Any], biases: Sequence[Any]) -> list[list[Tensor]]:
        news = [*(raw.Transpose(kernel, [1, 0]) for kernel in kernels[1:]), *biases[1:]]
        return [[*gates, last] for gates, last in zip(super()._separated(kernels, biases), news)]


class CudnnOpaqueParamsSaveable(SaveableObject):
    _format_converter_cls: ClassVar[type[Layout]]

    def __init__(
        self,
        opaque_params: Any,
        num_layers: int,
        num_units: int,
        input_size: int,
        input_mode: str = "linear_input",
        direction: str = "unidirectional",
        scope: Any = None,
        name: str = "cudnn_rnn_saveable",
    ) -> None:
        self._variables = opaque_params
        self.format_converter = self._format_converter_cls(
            num_layers, num_units, input_size, None, input_mode, direction
        )
        kernels, biases = self.format_converter.opaque_to_tf_canonical(opaque_params)
        prefix = getattr(scope, "name", scope)
        keys = [f"{prefix}/{key}" if prefix else key for key in self.format_converter.canonical_names()]
        super().__init__(kernels[0], [SaveSpec(part, "", key) for part, key in zip(kernels + biases, keys)], name)

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Any) -> Any:
        fitted = [
            raw.EnsureShape(stored, shape=spec.tensor.static_shape)
            for stored, spec in zip(restored_tensors, self.specs)
        ]
        return assign(self._variables, self.format_converter.tf_canonical_to_opaque(fitted), validate_shape=False)


class CudnnLSTMSaveable(CudnnOpaqueParamsSaveable):
    _format_converter_cls = LSTMLayout


class CudnnGRUSaveable(CudnnOpaqueParamsSaveable):
    _format_converter_cls = GRULayout


class CudnnRNNTanhSaveable(CudnnOpaqueParamsSaveable):
    _format_converter_cls = TanhLayout


class CudnnRNNReluSaveable(CudnnOpaqueParamsSaveable):
    _format_converter_cls = ReluLayout


CUDNN_LSTM, CUDNN_GRU, CUDNN_RNN_TANH, CUDNN_RNN_RELU = GATES
CUDNN_RNN_UNIDIRECTION, CUDNN_RNN_BIDIRECTION = "unidirectional", "bidirectional"
CUDNN_INPUT_LINEAR_MODE, CUDNN_INPUT_SKIP_MODE, CUDNN_INPUT_AUTO_MODE = "linear_input", "skip_input", "auto_select"

"""`dynamic_decode`, and the decoder that asks a helper for each input."""

from __future__ import annotations

import abc
import contextlib
from typing import Any, NamedTuple

from stillflow.api.control_flow.functional import write_each
from stillflow.api.control_flow.loops import while_loop
from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.api.decoding.helpers import Helper
from stillflow.api.keras.layer import Layer
from stillflow.api.math.reductions import reduce_all
from stillflow.api.rnn.base import assert_like_rnncell
from stillflow.api.rnn.dynamic import transpose_batch_time
from stillflow.api.rnn.stepping import hold_finished
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import dtypes, nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape, to_shape
from stillflow.ops import UNKNOWN, Shape, Spec, Tensor, raw


class Decoder(abc.ABC):
    @property
    def batch_size(self) -> Any:
        raise NotImplementedError

    @property
    def output_size(self) -> Any:
        raise NotImplementedError

    @property
    def output_dtype(self) -> Any:
        raise NotImplementedError

    @property
    def tracks_own_finished(self) -> bool:
        """Whether a row may become unfinished again, as when beams change places."""
        return False

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> tuple[Any, Any, Any]:
        """Which rows are finished already, the first inputs and the first state."""

    @abc.abstractmethod
    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> tuple[Any, Any, Any, Any]:
        """The outputs, the next state, the next inputs, and which rows are finished."""

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        raise NotImplementedError


def check_layer(name: str, layer: Any) -> None:
    if layer is not None and not isinstance(layer, Layer):
        raise TypeError(f"{name} must be a Layer, received: {type(layer)}")


class BasicDecoderOutput(NamedTuple):
    rnn_output: Any
    sample_id: Any


class BasicDecoder(Decoder):
    def __init__(self, cell: Any, helper: Helper, initial_state: Any, output_layer: Any = None) -> None:
        assert_like_rnncell("cell", cell)
        if not isinstance(helper, Helper):
            raise TypeError(f"helper must be a Helper, received: {type(helper)}")
        check_layer("output_layer", output_layer)
        self._cell, self._helper, self._initial_state, self._output_layer = cell, helper, initial_state, output_layer

    @property
    def batch_size(self) -> Any:
        return self._helper.batch_size

    def _rnn_output_size(self) -> Any:
        if self._output_layer is None:
            return self._cell.output_size
        batched = nest.map_structure(lambda size: TensorShape([None]).concatenate(size), self._cell.output_size)
        return nest.map_structure(lambda shape: shape[1:], self._output_layer.compute_output_shape(batched))

    @property
    def output_size(self) -> Any:
        return BasicDecoderOutput(self._rnn_output_size(), self._helper.sample_ids_shape)

    @property
    def output_dtype(self) -> Any:
        dtype = nest.flatten(self._initial_state)[0].dtype
        return BasicDecoderOutput(
            nest.map_structure(lambda _: dtype, self._rnn_output_size()), self._helper.sample_ids_dtype
        )

    def initialize(self, name: str | None = None) -> tuple[Any, Any, Any]:
        return *self._helper.initialize(), self._initial_state

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> tuple[Any, Any, Any, Any]:
        with name_scope(name, "BasicDecoderStep"):
            outputs, state = self._cell(inputs, state)
            if self._output_layer is not None:
                outputs = self._output_layer(outputs)
            ids = self._helper.sample(time=time, outputs=outputs, state=state)
            finished, inputs, state = self._helper.next_inputs(time=time, outputs=outputs, state=state, sample_ids=ids)
            return BasicDecoderOutput(outputs, ids), state, inputs, finished


def _output_arrays(decoder: Decoder) -> list[TensorArray]:
    batch = Shape([Spec(convert_to_tensor(decoder.batch_size)).value])
    return [
        # Some helpers declare scalar samples and give others, so only a shape with an axis is believed.
        TensorArray(
            dtype,
            0,
            dynamic_size=True,
            element_shape=batch + to_shape(size) if isinstance(size, TensorShape) and size.ndims else UNKNOWN,
        )
        for size, dtype in zip(nest.flatten(decoder.output_size), nest.flatten(decoder.output_dtype), strict=True)
    ]


def dynamic_decode(
    decoder: Decoder,
    output_time_major: bool = False,
    impute_finished: bool = False,
    maximum_iterations: Any = None,
    parallel_iterations: int = 32,
    swap_memory: bool = False,
    scope: Any = None,
) -> tuple[Any, ...]:
    """Steps until every row is finished. Returns the outputs, the last state and each row's number of steps."""
    if not isinstance(decoder, Decoder):
        raise TypeError(f"Expected decoder to be type Decoder, but saw: {type(decoder)}")
    with variable_scope(scope, "decoder"):
        if maximum_iterations is not None:
            maximum_iterations = convert_to_tensor(maximum_iterations, dtypes.int32, name="maximum_iterations")
            if maximum_iterations.static_shape.rank != 0:
                raise ValueError("maximum_iterations must be a scalar")
        finished, inputs, state = decoder.initialize()

        def proceed(time: Tensor, finished: Tensor, *_: Any) -> Tensor:
            unfinished = ~reduce_all(finished)
            return unfinished if maximum_iterations is None else unfinished & (time < maximum_iterations)

        def step(time: Tensor, finished: Tensor, lengths: Tensor, arrays: Any, inputs: Any, state: Any) -> Any:
            outputs, next_state, inputs, ending = decoder.step(time, inputs, state)
            if impute_finished:
                outputs = hold_finished(finished, nest.map_structure(raw.ZerosLike, outputs), outputs)
                next_state = hold_finished(finished, state, next_state)
            return (
                time + 1,
                ending if decoder.tracks_own_finished else finished | ending,
                raw.SelectV2(finished, lengths, time + 1),
                write_each(arrays, time, outputs),
                inputs,
                next_state,
            )

        lengths = raw.ZerosLike(raw.Cast(finished, DstT=dtypes.int32))
        first = 0, finished, lengths, _output_arrays(decoder), inputs, state
        _, _, lengths, arrays, _, state = while_loop(proceed, step, first, None, parallel_iterations, True, swap_memory)
        outputs = nest.pack_sequence_as(decoder.output_size, [array.stack() for array in arrays])
        with contextlib.suppress(NotImplementedError):
            outputs, state = decoder.finalize(outputs, state, lengths)
        if not output_time_major:
            outputs = nest.map_structure(transpose_batch_time, outputs)
    return (outputs, state, lengths) if Change.DECODING_GIVES_LENGTHS else (outputs, state)

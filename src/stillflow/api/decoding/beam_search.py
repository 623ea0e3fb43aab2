"""`BeamSearchDecoder`. Its state is [batch, beam, ...], and the cell sees that as [batch * beam, ...]."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from stillflow.api.array.constants import one_hot, zeros
from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.api.decoding.beam_step import (
    BeamSearchDecoderOutput,
    BeamSearchDecoderState,
    beam_search_step,
    get_attention_probs,
    has_rows,
    regrouped,
)
from stillflow.api.decoding.decoder import Decoder, check_layer
from stillflow.api.decoding.helpers import embedder, start_and_end
from stillflow.api.rnn.base import assert_like_rnncell, size_along
from stillflow.graph import dtypes, nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw


class FinalBeamSearchDecoderOutput(NamedTuple):
    predicted_ids: Any
    beam_search_decoder_output: Any


def tile_batch(t: Any, multiplier: Any, name: str | None = None) -> Any:
    """Repeats each example, with its copies next to it."""

    def repeat(x: Any) -> Tensor:
        x = convert_to_tensor(x, name="t")
        if not (rank := x.static_shape.rank):
            raise ValueError("t must have statically known rank")
        copies = raw.Tile(raw.ExpandDims(x, 1), [1, multiplier, *[1] * (rank - 1)])
        return regrouped(copies, 2, size_along([x], 0) * multiplier)

    with name_scope(name, "tile_batch", [*nest.flatten(t), multiplier]):
        return nest.map_structure(repeat, t)


def gather_tree(step_ids: Any, parent_ids: Any, max_sequence_lengths: Any, end_token: Any, name: Any = None) -> Tensor:
    return raw.GatherTree(step_ids, parent_ids, max_sequence_lengths, end_token, name=name)


def gather_tree_from_array(t: Any, parent_ids: Any, sequence_length: Any) -> Tensor:
    """Orders what was stored at each step, for each beam, by the beams as they ended."""
    t, parents = convert_to_tensor(t), convert_to_tensor(parent_ids)
    lengths = raw.Cast(sequence_length, DstT=dtypes.int32)
    steps, batch, width = (size_along([parents], axis) for axis in range(3))
    times, beams = raw.Reshape(raw.Range(0, steps, 1), [-1, 1, 1]), raw.ZerosLike(parents) + raw.Range(0, width, 1)
    ancestors = raw.Select(times < lengths, raw.GatherTree(beams, parents, raw.Max(lengths, 1), width), beams)
    rows = raw.Reshape(raw.Range(0, steps * batch, 1) * width, [steps, batch, 1]) + ancestors
    ordered = raw.Reshape(raw.GatherV2(raw.Reshape(t, [steps * batch * width, -1]), rows, 0), raw.Shape(t))
    ordered.set_shape(t.static_shape)
    return ordered


class BeamSearchDecoder(Decoder):
    def __init__(
        self,
        cell: Any,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        initial_state: Any,
        beam_width: int,
        output_layer: Any = None,
        length_penalty_weight: Any = 0.0,
        coverage_penalty_weight: Any = 0.0,
        reorder_tensor_arrays: bool = True,
    ) -> None:
        assert_like_rnncell("cell", cell)
        check_layer("output_layer", output_layer)
        self._cell, self._output_layer, self._embedding_fn = cell, output_layer, embedder(embedding)
        self._beam_width, self._reorder_tensor_arrays = beam_width, reorder_tensor_arrays
        self._length_penalty_weight, self._coverage_penalty_weight = length_penalty_weight, coverage_penalty_weight
        starts, self._end_token = start_and_end(start_tokens, end_token)
        self._batch_size = size_along([starts], 0)
        self._initial_cell_state = nest.map_structure(self._maybe_split_batch_beams, initial_state)
        self._start_tokens = raw.Tile(raw.ExpandDims(starts, 1), [1, beam_width])
        self._start_inputs = self._embedding_fn(self._start_tokens)
        self._finished = self._first_beam(False, True, dtypes.bool)

    def _first_beam(self, first: Any, others: Any, dtype: Any) -> Tensor:
        """All beams start alike, so only the first may be continued."""
        return one_hot(zeros([self._batch_size], dtypes.int32), self._beam_width, first, others, dtype=dtype)

    @property
    def batch_size(self) -> Any:
        return convert_to_tensor(self._batch_size)

    @property
    def tracks_own_finished(self) -> bool:
        return True

    @property
    def output_size(self) -> Any:
        return BeamSearchDecoderOutput(*[TensorShape([self._beam_width])] * 3)

    @property
    def output_dtype(self) -> Any:
        return BeamSearchDecoderOutput(nest.flatten(self._initial_cell_state)[0].dtype, dtypes.int32, dtypes.int32)

    def _split_batch_beams(self, t: Tensor, s: Any = None) -> Tensor:
        """`s` is the size of one beam's part, which the tensor's own shape says too."""
        return regrouped(t, 1, self._batch_size, self._beam_width)

    def _merge_batch_beams(self, t: Tensor, s: Any = None) -> Tensor:
        return regrouped(t, 2, self._batch_size * self._beam_width)

    def _maybe_split_batch_beams(self, t: Any, s: Any = None) -> Any:
        return self._split_batch_beams(t) if has_rows(t) else t

    def _maybe_merge_batch_beams(self, t: Any, s: Any = None) -> Any:
        return self._merge_batch_beams(t) if has_rows(t) else t

    def initialize(self, name: str | None = None) -> tuple[Any, Any, Any]:
        alignments = get_attention_probs(self._initial_cell_state, self._coverage_penalty_weight)
        state = BeamSearchDecoderState(
            self._initial_cell_state,
            self._first_beam(0.0, -math.inf, self.output_dtype.scores),
            self._finished,
            zeros([self._batch_size, self._beam_width], dtypes.int64),
            () if alignments is None else alignments,
        )
        return self._finished, self._start_inputs, state

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> tuple[Any, Any, Any, Any]:
        with name_scope(name, "BeamSearchDecoderStep"):
            merged = nest.map_structure(self._maybe_merge_batch_beams, (inputs, state.cell_state))
            logits, cell_state = nest.map_structure(self._maybe_split_batch_beams, tuple(self._cell(*merged)))
            output, state = beam_search_step(
                time,
                logits if self._output_layer is None else self._output_layer(logits),
                cell_state,
                state,
                self._batch_size,
                self._beam_width,
                self._end_token,
                self._length_penalty_weight,
                self._coverage_penalty_weight,
            )
            return output, state, self._embedding_fn(output.predicted_ids), state.finished

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        lengths = raw.Cast(final_state.lengths, DstT=dtypes.int32)
        ids = gather_tree(outputs.predicted_ids, outputs.parent_ids, raw.Max(lengths, 1), self._end_token)

        def reordered(part: Any) -> Any:
            if not self._is_history(part):
                return part
            return gather_tree_from_array(part.stack(), outputs.parent_ids, lengths)

        if self._reorder_tensor_arrays:
            final_state = final_state._replace(cell_state=nest.map_structure(reordered, final_state.cell_state))
        return FinalBeamSearchDecoderOutput(ids, outputs), final_state

    def _is_history(self, part: Any) -> bool:
        """Whether a part of the state is an array whose elements may have a row for each beam."""
        if not (isinstance(part, TensorArray) and part.element_shape.ndims):
            return False
        batch = self._batch_size if isinstance(self._batch_size, int) else None
        shape, width = part.element_shape, self._beam_width
        return shape[:1].is_compatible_with([batch and batch * width]) or shape[:2].is_compatible_with([batch, width])

"""One step of beam search, with the length and coverage penalties of Wu et al. (2016)."""

from __future__ import annotations

from typing import Any, NamedTuple

from stillflow.api.array.constants import one_hot
from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.api.decoding.attention_wrapper import AttentionWrapperState
from stillflow.api.math.reductions import reduce_mean, reduce_sum
from stillflow.api.nn.activations import log_softmax
from stillflow.api.rnn.base import size_along
from stillflow.graph import dtypes, nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Spec, Tensor, raw


class BeamSearchDecoderState(NamedTuple):
    cell_state: Any
    log_probs: Any
    finished: Any
    lengths: Any
    accumulated_attention_probs: Any = ()


class BeamSearchDecoderOutput(NamedTuple):
    scores: Any
    predicted_ids: Any
    parent_ids: Any


def is_zero(weight: Any) -> bool:
    return Spec(convert_to_tensor(weight)).value == 0


def has_rows(part: Any) -> bool:
    """Whether a part of a cell's state has something for each beam. A counter or a history does not."""
    if isinstance(part, TensorArray):
        return False
    if part.static_shape.rank is None:
        raise ValueError(f"Expected tensor ({part}) to have known rank, but ndims == None.")
    return part.static_shape.rank > 0


def regrouped(x: Tensor, old_axes: int, *sizes: Any) -> Tensor:
    """Puts axes of these sizes in the place of the first `old_axes`."""
    return raw.Reshape(x, [*sizes, *(size_along([x], axis) for axis in range(old_axes, len(x.shape)))])


def mask_probs(probs: Tensor, eos_token: Any, finished: Any) -> Tensor:
    """A finished beam can only repeat the end token, which costs it nothing."""
    dtype = probs.dtype.base_dtype
    only_end = one_hot(eos_token, size_along([probs], 2), 0.0, dtype.min, dtype=dtype)
    return raw.SelectV2(raw.ExpandDims(finished, 2), only_end, probs)


def length_penalty(sequence_lengths: Any, penalty_factor: Any, dtype: Any = dtypes.float32) -> Any:
    if is_zero(penalty_factor):
        return 1.0
    factor = raw.Cast(penalty_factor, DstT=dtype)
    return (raw.Cast(sequence_lengths, DstT=dtype) + 5) ** factor / 6**factor


def get_attention_probs(next_cell_state: Any, coverage_penalty_weight: Any) -> Tensor | None:
    """The mean alignments of the attentive layers, if the penalty needs them."""
    if is_zero(coverage_penalty_weight):
        return None
    alone = isinstance(next_cell_state, AttentionWrapperState) or not isinstance(next_cell_state, tuple)
    layers = [
        reduce_mean(raw.Pack(nest.flatten(state.alignments)), 0)
        for state in ([next_cell_state] if alone else next_cell_state)
        if isinstance(state, AttentionWrapperState)
    ]
    if not layers:
        raise ValueError("coverage_penalty_weight must be 0.0 if no cell is attentional.")
    return reduce_mean(raw.Pack(layers), 0)


def _coverage_penalty(attended: Tensor, finished: Tensor) -> Tensor:
    # Steps that got no attention at all are padding, and cost nothing.
    covered = raw.Minimum(raw.Select(raw.Equal(attended, 0), raw.OnesLike(attended), attended), 1)
    return raw.ExpandDims(reduce_sum(raw.Log(covered), 2) * raw.Cast(finished, DstT=attended.dtype), 2)


def beam_search_step(
    time: Any,
    logits: Tensor,
    next_cell_state: Any,
    beam_state: BeamSearchDecoderState,
    batch_size: Any,
    beam_width: int,
    end_token: Any,
    length_penalty_weight: Any,
    coverage_penalty_weight: Any = 0.0,
) -> tuple[BeamSearchDecoderOutput, BeamSearchDecoderState]:
    """Keeps the best of all beams' continuations. Tensors come as [batch, beam, ...]."""
    finished, words = beam_state.finished, size_along([logits], 2)
    growing = raw.Cast(~finished, DstT=dtypes.int64)
    scores = log_probs = raw.ExpandDims(beam_state.log_probs, 2) + mask_probs(log_softmax(logits), end_token, finished)
    if not is_zero(length_penalty_weight):
        is_word = 1 - one_hot(end_token, words, dtype=dtypes.int64)
        lengths = raw.ExpandDims(beam_state.lengths, 2) + raw.ExpandDims(growing, 2) * is_word
        scores /= length_penalty(lengths, length_penalty_weight, logits.dtype)
    attended: Any = ()
    if (alignments := get_attention_probs(next_cell_state, coverage_penalty_weight)) is not None:
        added = alignments * raw.ExpandDims(raw.Cast(growing, DstT=alignments.dtype), 2)
        attended = beam_state.accumulated_attention_probs + added
        scores += coverage_penalty_weight * _coverage_penalty(attended, finished)

    best, choices = raw.TopKV2(raw.Reshape(scores, [batch_size, beam_width * words]), beam_width)
    parents, ids = choices // words, choices % words
    first_beams = raw.ExpandDims(raw.Range(0, batch_size, 1) * beam_width, 1)
    rows = first_beams + parents

    def of_parents(part: Any) -> Any:
        return raw.GatherV2(regrouped(part, 2, batch_size * beam_width), rows, 0) if has_rows(part) else part

    state = BeamSearchDecoderState(
        nest.map_structure(of_parents, next_cell_state),
        raw.GatherV2(raw.Reshape(log_probs, [-1]), first_beams * words + choices, 0),
        of_parents(finished) | raw.Equal(ids, end_token),
        of_parents(beam_state.lengths + growing),
        nest.map_structure(of_parents, attended),
    )
    return BeamSearchDecoderOutput(best, ids, parents), state

"""`contrib.crf`: linear-chain conditional random fields. Scores are [batch, step, tag], transitions [from, to]."""

from __future__ import annotations

from typing import Any

import numpy as np

from stillflow.api.array.constants import sequence_mask
from stillflow.api.math.reductions import reduce_logsumexp, reduce_sum
from stillflow.api.rnn.base import RNNCell, size_along
from stillflow.api.rnn.dynamic import dynamic_rnn
from stillflow.api.rnn.stepping import as_lengths, reverse_in_time
from stillflow.api.variables.scopes import get_variable
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor, raw


def _picked(scores: Tensor, tags: Any) -> Tensor:
    """For each tag, the score that it picks from the last axis."""
    tags = raw.Cast(tags, DstT=dtypes.int32)
    starts = raw.Reshape(raw.Range(0, raw.Size(tags), 1), raw.Shape(tags)) * size_along([scores], -1)
    return raw.GatherV2(raw.Reshape(scores, [-1]), starts + tags, 0)


def _sum_of_first(counts: Any, scores: Tensor) -> Tensor:
    return reduce_sum(scores * sequence_mask(counts, size_along([scores], 1), scores.dtype), 1)


def crf_unary_score(tag_indices: Any, sequence_lengths: Any, inputs: Any) -> Tensor:
    return _sum_of_first(sequence_lengths, _picked(convert_to_tensor(inputs), tag_indices))


def crf_binary_score(tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> Tensor:
    tags = convert_to_tensor(tag_indices)
    scores = raw.GatherNd(transition_params, raw.Pack([tags[:, :-1], tags[:, 1:]], axis=2))
    return _sum_of_first(as_lengths(sequence_lengths) - 1, scores)


def crf_sequence_score(inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> Tensor:
    unary = crf_unary_score(tag_indices, sequence_lengths, inputs)
    return unary + crf_binary_score(tag_indices, sequence_lengths, transition_params)


def crf_multitag_sequence_score(inputs: Any, tag_bitmap: Any, sequence_lengths: Any, transition_params: Any) -> Tensor:
    """The log of the summed exponentials of the scores of all sequences that the bitmap allows."""
    inputs = convert_to_tensor(inputs)
    return crf_log_norm(raw.SelectV2(tag_bitmap, inputs, -np.inf), sequence_lengths, transition_params)


class _TransitionCell(RNNCell):
    def __init__(self, transition_params: Any) -> None:
        super().__init__()
        self._transitions = convert_to_tensor(transition_params)

    @property
    def state_size(self) -> Any:
        return size_along([self._transitions], 0)

    @property
    def output_size(self) -> Any:
        return self.state_size

    def _moves(self, state: Any) -> Tensor:
        return raw.ExpandDims(state, 2) + self._transitions


class CrfForwardRnnCell(_TransitionCell):
    """A step of the forward algorithm."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        alphas = reduce_logsumexp(self._moves(state), 1) + inputs
        return alphas, alphas


class CrfDecodeForwardRnnCell(_TransitionCell):
    """A step of Viterbi's algorithm. The output is the best tag before each tag."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        moves = self._moves(state)
        return raw.ArgMax(moves, 1, output_type=dtypes.int32), raw.Max(moves, 1) + inputs


class CrfDecodeBackwardRnnCell(RNNCell):
    """Follows those outputs back by one step."""

    state_size = output_size = 1

    def __init__(self, num_tags: Any) -> None:
        super().__init__()
        self._num_tags = num_tags

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        tags = _picked(convert_to_tensor(inputs), state)
        return tags, tags


def _sweep(cell: RNNCell, scores: Any, lengths: Tensor, dtype: Any = None) -> tuple[Tensor, Tensor]:
    """Runs a cell from the second step. One more step at the end lets sequences of a single step pass through too."""
    scores = convert_to_tensor(scores)
    rest = raw.Pad(scores[:, 1:], [[0, 0], [0, 1], [0, 0]])
    return dynamic_rnn(cell, rest, raw.Maximum(lengths - 1, 0), scores[:, 0], dtype)


def crf_log_norm(inputs: Any, sequence_lengths: Any, transition_params: Any) -> Tensor:
    lengths = as_lengths(sequence_lengths)
    _, alphas = _sweep(CrfForwardRnnCell(transition_params), inputs, lengths)
    return raw.SelectV2(lengths > 0, reduce_logsumexp(alphas, 1), 0)


def crf_log_likelihood(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any = None
) -> tuple[Tensor, Any]:
    """Each sequence's log-likelihood, and the transitions, which are a new variable unless given."""
    inputs = convert_to_tensor(inputs)
    if transition_params is None:
        transition_params = get_variable("transitions", [inputs.static_shape[2]] * 2)
    score = crf_sequence_score(inputs, tag_indices, sequence_lengths, transition_params)
    return score - crf_log_norm(inputs, sequence_lengths, transition_params), transition_params


def crf_decode(potentials: Any, transition_params: Any, sequence_length: Any) -> tuple[Tensor, Tensor]:
    """The best tags, with zeros past each sequence's end, and their scores."""
    lengths, cell = as_lengths(sequence_length), CrfDecodeForwardRnnCell(transition_params)
    pointers, scores = _sweep(cell, potentials, lengths, dtypes.int32)
    moves, last = raw.Maximum(lengths - 1, 0), raw.ExpandDims(raw.ArgMax(scores, 1, output_type=dtypes.int32), 1)
    earlier, _ = dynamic_rnn(
        CrfDecodeBackwardRnnCell(cell.state_size), reverse_in_time(pointers, moves, 1), moves, last
    )
    return reverse_in_time(raw.ConcatV2([last, earlier[:, :-1, 0]], 1), lengths, 1), raw.Max(scores, 1)


def viterbi_decode(score: np.ndarray, transition_params: np.ndarray) -> tuple[list[Any], Any]:
    """The best tags of one sequence and their score, in NumPy."""
    best, pointers = score[0], []
    for step in score[1:]:
        moves = best[:, None] + transition_params
        pointers.append(moves.argmax(0).astype(np.int32))
        best = step + moves.max(0)
    tags = [best.argmax()]
    for pointer in reversed(pointers):
        tags.append(pointer[tags[-1]])
    return tags[::-1], best.max()

"""Attention that only moves forwards (Raffel et al., "Online and Linear-Time Attention", 2017)."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from stillflow.api.array.constants import one_hot, zeros
from stillflow.api.control_flow.functional import scan
from stillflow.api.decoding.attention import BaseAttentionMechanism, bahdanau_score, luong_score, projection
from stillflow.api.math.clipping import clip_by_value
from stillflow.api.math.cumulative import cumprod, cumsum
from stillflow.api.random.sampling import random_normal
from stillflow.api.rnn.dynamic import transpose_batch_time
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def safe_cumprod(x: Any, *args: Any, **kwargs: Any) -> Tensor:
    """The running product of probabilities, by way of logarithms, so that its gradient stays finite at zero."""
    with name_scope(None, "SafeCumprod", [x]):
        x = convert_to_tensor(x, name="x")
        return raw.Exp(cumsum(raw.Log(clip_by_value(x, np.finfo(x.dtype.numpy).tiny, 1)), *args, **kwargs))


def monotonic_attention(p_choose_i: Any, previous_attention: Any, mode: str) -> Tensor:
    """The chance that a reader who goes on from the last stop now stops at each step."""
    stop = convert_to_tensor(p_choose_i, name="p_choose_i")
    previous = convert_to_tensor(previous_attention, name="previous_attention")
    if mode == "hard":
        stop *= cumsum(previous, axis=1)
        return stop * cumprod(1 - stop, axis=1, exclusive=True)
    if mode == "parallel":
        passed = safe_cumprod(1 - stop, axis=1, exclusive=True)
        return stop * passed * cumsum(previous / clip_by_value(passed, 1e-10, 1.0), axis=1)
    if mode != "recursive":
        raise ValueError("mode must be 'recursive', 'parallel', or 'hard'.")
    stops = transpose_batch_time(stop)
    # What arrives at a step either stops there or goes on to the next.
    stopped, _ = scan(
        lambda last, step: ((arrived := last[1] + step[1]) * step[0], arrived * (1 - step[0])),
        (stops, transpose_batch_time(previous)),
        (raw.ZerosLike(stops[0]),) * 2,
    )
    return transpose_batch_time(stopped)


def monotonic_probability(
    score: Tensor, previous_alignments: Tensor, sigmoid_noise: Any, mode: str, seed: int | None = None
) -> Tensor:
    if sigmoid_noise > 0:
        score += sigmoid_noise * random_normal(raw.Shape(score), dtype=score.dtype, seed=seed)
    stop = raw.Cast(score > 0, DstT=score.dtype) if mode == "hard" else raw.Sigmoid(score)
    return monotonic_attention(stop, previous_alignments, mode)


class BaseMonotonicAttentionMechanism(BaseAttentionMechanism):
    _score_bias_init: Any

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Tensor:
        return one_hot(zeros([batch_size], dtypes.int32), self._alignments_size, dtype=dtype)

    def _biased(self, score: Tensor) -> Tensor:
        first = np.asarray(self._score_bias_init, score.dtype.numpy)
        return score + get_variable("attention_score_bias", dtype=score.dtype, initializer=first)


class BahdanauMonotonicAttention(BaseMonotonicAttentionMechanism):
    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: Any = None,
        name: str = "BahdanauMonotonicAttention",
    ) -> None:
        super().__init__(
            projection("query_layer", num_units, dtype),
            memory,
            functools.partial(monotonic_probability, sigmoid_noise=sigmoid_noise, mode=mode, seed=sigmoid_noise_seed),
            memory_sequence_length,
            projection("memory_layer", num_units, dtype),
            score_mask_value=score_mask_value,
            name=name,
        )
        self._num_units, self._normalize, self._score_bias_init, self._name = (
            num_units,
            normalize,
            score_bias_init,
            name,
        )

    def __call__(self, query: Tensor, state: Any) -> tuple[Tensor, Tensor]:
        with variable_scope(None, "bahdanau_monotonic_attention", [query]):
            score = self._biased(bahdanau_score(self.query_layer(query), self._keys, bool(self._normalize)))
        alignments = self._probability_fn(score, state)
        return alignments, alignments


class LuongMonotonicAttention(BaseMonotonicAttentionMechanism):
    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: Any = None,
        name: str = "LuongMonotonicAttention",
    ) -> None:
        super().__init__(
            None,
            memory,
            functools.partial(monotonic_probability, sigmoid_noise=sigmoid_noise, mode=mode, seed=sigmoid_noise_seed),
            memory_sequence_length,
            projection("memory_layer", num_units, dtype),
            score_mask_value=score_mask_value,
            name=name,
        )
        self._num_units, self._scale, self._score_bias_init, self._name = num_units, scale, score_bias_init, name

    def __call__(self, query: Tensor, state: Any) -> tuple[Tensor, Tensor]:
        with variable_scope(None, "luong_monotonic_attention", [query]):
            score = self._biased(luong_score(query, self._keys, bool(self._scale)))
        alignments = self._probability_fn(score, state)
        return alignments, alignments

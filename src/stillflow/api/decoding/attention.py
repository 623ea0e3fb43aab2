"""Attention mechanisms: they weigh the steps of a memory for a query.

Subclasses, and programs such as Tacotron, use the private attributes and the functions, so those are TensorFlow's.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from stillflow.api.array.constants import one_hot, sequence_mask
from stillflow.api.assertions.values import assert_positive
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.decoding.decoder import check_layer
from stillflow.api.layers.classes import Dense
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.nn.activations import softmax
from stillflow.api.random.initializers import Constant
from stillflow.api.rnn.base import size_along, zero_state_tensors
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph import dtypes, nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import dimension_value
from stillflow.ops import Tensor, raw


class AttentionMechanism:
    @property
    def alignments_size(self) -> Any:
        raise NotImplementedError

    @property
    def state_size(self) -> Any:
        raise NotImplementedError


def _step_mask(like: Tensor, lengths: Any, mask: Any) -> Any:
    if lengths is not None and mask is not None:
        raise ValueError("memory_sequence_length and memory_mask can't be provided at same time.")
    return mask if lengths is None else sequence_mask(lengths, size_along([like], 1))


def prepare_memory(
    memory: Any, memory_sequence_length: Any = None, memory_mask: Any = None, check_inner_dims_defined: bool = True
) -> Any:
    """The memory with zeros past each sequence's end."""
    if isinstance(memory_mask, bool):  # The check came third until the mask was added.
        memory_mask, check_inner_dims_defined = None, memory_mask

    def prepare(values: Any) -> Tensor:
        values = convert_to_tensor(values, name="memory")
        if check_inner_dims_defined and not values.static_shape[2:].is_known:
            raise ValueError(
                f"Expected memory {values.name} to have fully defined inner dims, but saw shape: {values.shape}"
            )
        if (mask := _step_mask(values, memory_sequence_length, memory_mask)) is None:
            return values
        mask = raw.Cast(mask, DstT=values.dtype.base_dtype)
        for _ in range(2, len(values.shape)):
            mask = raw.ExpandDims(mask, -1)
        return values * mask

    return nest.map_structure(prepare, memory)


def _score_mask(like: Tensor, lengths: Any, mask: Any = None) -> Any:
    mask = _step_mask(like, lengths, mask)
    if lengths is None:
        return mask
    message = "All values in memory_sequence_length must be greater than zero."
    return with_dependencies([assert_positive(lengths, message=message)], mask)


def _masked(score: Tensor, mask: Any, filler: Any) -> Tensor:
    return score if mask is None else raw.SelectV2(mask, score, -math.inf if filler is None else filler)


def maybe_mask_score(
    score: Tensor, memory_sequence_length: Any = None, memory_mask: Any = None, score_mask_value: Any = None
) -> Tensor:
    if memory_mask is not None and convert_to_tensor(memory_mask).static_shape.rank == 0:
        memory_mask, score_mask_value = None, memory_mask  # The value came third until the mask was added.
    return _masked(score, _score_mask(score, memory_sequence_length, memory_mask), score_mask_value)


class BaseAttentionMechanism(AttentionMechanism):
    """Holds the memory as `values`, and as the `keys` that queries are compared with."""

    def __init__(
        self,
        query_layer: Any,
        memory: Any,
        probability_fn: Callable[[Tensor, Any], Tensor],
        memory_sequence_length: Any = None,
        memory_layer: Any = None,
        check_inner_dims_defined: bool = True,
        score_mask_value: Any = None,
        custom_key_value_fn: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] | None = None,
        name: str | None = None,
    ) -> None:
        Change.MECHANISMS_GIVE_ALIGNMENTS.warn_if_guessed()
        check_layer("query_layer", query_layer)
        check_layer("memory_layer", memory_layer)
        if not callable(probability_fn):
            raise TypeError(f"probability_fn must be callable, saw type: {type(probability_fn).__name__}")
        self._query_layer, self._memory_layer = query_layer, memory_layer
        with name_scope(name, "BaseAttentionMechanismInit", nest.flatten(memory)):
            self._values = prepare_memory(memory, memory_sequence_length, None, check_inner_dims_defined)
            self._keys = self._values if memory_layer is None else memory_layer(self._values)
            if custom_key_value_fn is not None:
                self._keys, self._values = custom_key_value_fn(self._keys, self._values)
            self._batch_size, self._alignments_size = size_along([self._keys], 0), size_along([self._keys], 1)
            mask = _score_mask(self._keys, memory_sequence_length)  # Made here, it stays out of the decoder's loop.
        self.dtype = self._keys.dtype.base_dtype.name
        self._probability_fn = lambda score, previous: probability_fn(_masked(score, mask, score_mask_value), previous)

    memory_layer = property(lambda self: self._memory_layer)
    query_layer = property(lambda self: self._query_layer)
    values = property(lambda self: self._values)
    keys = property(lambda self: self._keys)
    batch_size = property(lambda self: self._batch_size)

    @property
    def alignments_size(self) -> Any:
        return self._alignments_size

    @property
    def state_size(self) -> Any:
        return self._alignments_size

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Tensor:
        return zero_state_tensors(self._alignments_size, batch_size, dtype)

    def initial_state(self, batch_size: Any, dtype: Any) -> Any:
        return self.initial_alignments(batch_size, dtype)


def luong_score(query: Tensor, keys: Tensor, scale: Any) -> Tensor:
    """The products of the query and the keys. `scale` is a factor, or True for a learned one."""
    depth, key_depth = query.static_shape[-1], keys.static_shape[-1]
    if depth != key_depth:
        raise ValueError(
            f"Incompatible or unknown inner dimensions between query and keys. Query ({query}) has units: {depth}. "
            f"Keys ({keys}) have units: {key_depth}. Perhaps you need to set num_units to the keys' dimension?"
        )
    if isinstance(scale, bool):
        scale = get_variable("attention_g", [], query.dtype, Constant(1.0)) if scale else None
    score = raw.Squeeze(raw.BatchMatMul(raw.ExpandDims(query, 1), keys, adj_y=True), squeeze_dims=[1])
    return score if scale is None else score * scale


def bahdanau_score(
    processed_query: Tensor, keys: Tensor, attention_v: Any, attention_g: Any = None, attention_b: Any = None
) -> Tensor:
    """`attention_v` may instead say whether to normalise, as it did at first; the weights are then variables."""
    if isinstance(attention_v, bool):
        normalize, units, dtype = attention_v, dimension_value(keys.shape[2]), processed_query.dtype
        attention_v = get_variable("attention_v", [units], dtype)
        if normalize:
            attention_g = get_variable("attention_g", [], dtype, Constant(math.sqrt(1 / units)))
            attention_b = get_variable("attention_b", [units], dtype, Constant(0.0))
    if attention_g is not None and attention_b is not None:
        attention_v = attention_v * (attention_g * raw.Rsqrt(reduce_sum(raw.Square(attention_v))))
        processed_query += attention_b
    return reduce_sum(raw.Tanh(keys + raw.ExpandDims(processed_query, 1)) * attention_v, [2])


def projection(name: str, units: int, dtype: Any) -> Dense:
    return Dense(units, use_bias=False, name=name, dtype=dtype or dtypes.float32)


def _stateless(probability_fn: Callable[[Tensor], Tensor] | None) -> Callable[[Tensor, Any], Tensor]:
    return lambda score, _: (probability_fn or softmax)(score)


class LuongAttention(BaseAttentionMechanism):
    """Multiplicative attention (Luong, Pham and Manning, 2015)."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        probability_fn: Callable[[Tensor], Tensor] | None = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Any = None,
        name: str = "LuongAttention",
    ) -> None:
        super().__init__(
            None,
            memory,
            _stateless(probability_fn),
            memory_sequence_length,
            projection("memory_layer", num_units, dtype),
            score_mask_value=score_mask_value,
            custom_key_value_fn=custom_key_value_fn,
            name=name,
        )
        self._num_units, self._scale, self._name = num_units, scale, name

    def __call__(self, query: Tensor, state: Any) -> tuple[Tensor, Tensor]:
        with variable_scope(None, "luong_attention", [query]):
            score = luong_score(query, self._keys, bool(self._scale))
        alignments = self._probability_fn(score, state)
        return alignments, alignments


class BahdanauAttention(BaseAttentionMechanism):
    """Additive attention (Bahdanau, Cho and Bengio, 2015)."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        probability_fn: Callable[[Tensor], Tensor] | None = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Any = None,
        name: str = "BahdanauAttention",
    ) -> None:
        super().__init__(
            projection("query_layer", num_units, dtype),
            memory,
            _stateless(probability_fn),
            memory_sequence_length,
            projection("memory_layer", num_units, dtype),
            score_mask_value=score_mask_value,
            custom_key_value_fn=custom_key_value_fn,
            name=name,
        )
        self._num_units, self._normalize, self._name = num_units, normalize, name

    def __call__(self, query: Tensor, state: Any) -> tuple[Tensor, Tensor]:
        with variable_scope(None, "bahdanau_attention", [query]):
            score = bahdanau_score(self.query_layer(query), self._keys, bool(self._normalize))
        alignments = self._probability_fn(score, state)
        return alignments, alignments


def hardmax(logits: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "Hardmax", [logits]):
        logits = convert_to_tensor(logits, name="logits")
        return one_hot(raw.ArgMax(logits, -1), size_along([logits], -1), dtype=logits.dtype.base_dtype)

"""Decoders, which may read their own last output in place of the next input."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.array.constants import zeros
from stillflow.api.gather.embeddings import embedding_lookup
from stillflow.api.rnn.base import join_columns, size_along
from stillflow.api.rnn.embedding_sizes import embedding_size_from_cell
from stillflow.api.rnn.linear import affine, linear
from stillflow.api.rnn.static import final
from stillflow.api.variables.open_scopes import get_variable_scope
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph import nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor, raw

LoopFunction = Callable[[Any, int], Any]
Decoded = tuple[list[Any], Any]


def extract_argmax_and_embed(
    embedding: Any, output_projection: Any = None, update_embedding: bool = True
) -> LoopFunction:
    """The loop function of greedy decoding."""

    def embed_best(previous: Any, _: int) -> Tensor:
        logits = previous if output_projection is None else affine([previous], *output_projection)
        embedded = embedding_lookup(embedding, raw.ArgMax(logits, 1))
        return embedded if update_embedding else raw.StopGradient(embedded)

    return embed_best


def check_projection(output_projection: Any, num_symbols: int) -> None:
    if output_projection is not None:
        for part, shape in zip(output_projection, ([None, num_symbols], [num_symbols])):
            convert_to_tensor(part).shape.assert_is_compatible_with(shape)


def _decode(
    inputs: Sequence[Any], state: Any, step: Callable[[Any, Any], Any], loop_function: LoopFunction | None
) -> Decoded:
    outputs: list[Any] = []
    states = []
    for index, step_input in enumerate(inputs):
        if index:
            get_variable_scope().reuse_variables()
        if index and loop_function is not None:
            with variable_scope("loop_function", reuse=True):
                step_input = loop_function(outputs[-1], index)
        output, state = step(step_input, state)
        outputs.append(output)
        states.append(state)
    return outputs, final(states) if states else state


def rnn_decoder(
    decoder_inputs: Sequence[Any],
    initial_state: Any,
    cell: Any,
    loop_function: LoopFunction | None = None,
    scope: Any = None,
) -> Decoded:
    """With a `loop_function(output, index)`, that gives every input but the first."""
    with variable_scope(scope or "rnn_decoder"):
        return _decode(decoder_inputs, initial_state, cell, loop_function)


def _embed(
    symbols: Sequence[Any], shape: list[int], output_projection: Any, feed_previous: bool, update_embedding: bool
) -> tuple[list[Tensor], LoopFunction | None]:
    """The embedded inputs, and the loop function that `feed_previous` asks for."""
    check_projection(output_projection, shape[0])
    embedding = get_variable("embedding", shape)
    greedy = extract_argmax_and_embed(embedding, output_projection, update_embedding)
    return [embedding_lookup(embedding, step) for step in symbols], greedy if feed_previous else None


@embedding_size_from_cell
def embedding_rnn_decoder(
    decoder_inputs: Sequence[Any],
    initial_state: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    scope: Any = None,
) -> Decoded:
    with variable_scope(scope or "embedding_rnn_decoder"):
        inputs, loop_function = _embed(
            decoder_inputs,
            [num_symbols, embedding_size],
            output_projection,
            feed_previous,
            update_embedding_for_previous,
        )
        return rnn_decoder(inputs, initial_state, cell, loop_function)


class _AttentionHead:
    """Additive attention over states of shape [batch, length, depth]."""

    def __init__(self, index: int, states: Tensor, depth: int) -> None:
        self._index, self._states, self._depth = index, states, depth
        kernel = raw.Reshape(get_variable(f"AttnW_{index}", [1, 1, depth, depth]), [depth, depth])
        self._keys = raw.Reshape(raw.MatMul(raw.Reshape(states, [-1, depth]), kernel), raw.Shape(states))
        self._keys.set_shape(states.static_shape)
        self._vector = get_variable(f"AttnV_{index}", [depth])

    def read(self, cell_state: Any) -> Tensor:
        with variable_scope(f"Attention_{self._index}"):
            query = raw.ExpandDims(linear(join_columns(nest.flatten(cell_state)), self._depth, True), 1)
            weights = raw.Softmax(raw.Sum(self._vector * raw.Tanh(self._keys + query), 2))
            return raw.Sum(raw.ExpandDims(weights, 2) * self._states, 1)


def attention_decoder(
    decoder_inputs: Sequence[Any],
    initial_state: Any,
    attention_states: Any,
    cell: Any,
    output_size: int | None = None,
    num_heads: int = 1,
    loop_function: LoopFunction | None = None,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """What the heads read after a step joins that step's output and the next step's input."""
    if not decoder_inputs:
        raise ValueError("Must provide at least 1 input to attention decoder.")
    if num_heads < 1:
        raise ValueError("With less than 1 heads, use a non-attention decoder.")
    states = convert_to_tensor(attention_states)
    if (depth := states.static_shape[2]) is None:
        raise ValueError(f"Shape[2] of attention_states must be known: {states.shape}")
    with variable_scope(scope or "attention_decoder", dtype=dtype) as opened:
        heads = [_AttentionHead(index, states, depth) for index in range(num_heads)]
        if initial_state_attention:
            readings = [head.read(initial_state) for head in heads]
        else:
            readings = [zeros([size_along([convert_to_tensor(decoder_inputs[0])], 0), depth], opened.dtype)] * num_heads

        def step(step_input: Any, state: Any) -> tuple[Tensor, Any]:
            if (width := convert_to_tensor(step_input).static_shape.with_rank(2)[1]) is None:
                raise ValueError(f"Could not infer input size from input: {step_input}")
            output, state = cell(linear([step_input, *readings], width, True), state)
            with variable_scope(
                get_variable_scope(), reuse=initial_state_attention or None, auxiliary_name_scope=False
            ):
                readings[:] = [head.read(state) for head in heads]
            with variable_scope("AttnOutputProjection"):
                return linear([output, *readings], output_size or cell.output_size, True), state

        return _decode(decoder_inputs, initial_state, step, loop_function)


@embedding_size_from_cell
def embedding_attention_decoder(
    decoder_inputs: Sequence[Any],
    initial_state: Any,
    attention_states: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_size: int | None = None,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    with variable_scope(scope or "embedding_attention_decoder", dtype=dtype):
        inputs, loop_function = _embed(
            decoder_inputs,
            [num_symbols, embedding_size],
            output_projection,
            feed_previous,
            update_embedding_for_previous,
        )
        return attention_decoder(
            inputs,
            initial_state,
            attention_states,
            cell,
            output_size,
            num_heads,
            loop_function,
            initial_state_attention=initial_state_attention,
        )

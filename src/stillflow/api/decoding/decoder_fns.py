"""The `contrib.seq2seq` of TensorFlow 1.0, in which a decoder function chooses each step's input.

It is called as `decoder_fn(time, cell_state, cell_input, cell_output, context_state)`, at first with no state or
output. It returns which rows are done, or None to leave that to the lengths, and then the other four anew.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import zeros
from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.api.gather.gathers import gather
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.nn.activations import softmax
from stillflow.api.rnn.base import join_columns, size_along
from stillflow.api.rnn.dynamic import raw_rnn, transpose_batch_time
from stillflow.api.slim.weighted import linear
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph import dtypes, nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw

DecoderFn = Callable[[Tensor, Any, Any, Any, Any], tuple[Any, Any, Any, Any, Any]]
Attend = Callable[[Tensor, Tensor, Tensor], Tensor]


def dynamic_rnn_decoder(
    cell: Any,
    decoder_fn: DecoderFn,
    inputs: Any = None,
    sequence_length: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
    name: str | None = None,
) -> tuple[Tensor, Any, Any]:
    """The outputs, the last state and the last context."""
    with name_scope(name, "dynamic_rnn_decoder"):
        input_at = None if inputs is None else _step_reader(convert_to_tensor(inputs), time_major)

        def loop_fn(time: Tensor, output: Any, state: Any, context: Any) -> tuple[Any, ...]:
            given = None if input_at is None else input_at(time)
            done, state, next_input, emitted, context = decoder_fn(time, state, given, output, context)
            if done is None:
                if sequence_length is None:
                    raise ValueError("sequence_length is required, since decoder_fn does not say which rows are done.")
                done = time >= cast(sequence_length, dtypes.int32)
            return done, next_input, state, emitted, context

        arrays, state, context = raw_rnn(cell, loop_fn, parallel_iterations, swap_memory, scope)
        outputs = arrays.stack()
        return outputs if time_major else transpose_batch_time(outputs), state, context


def _step_reader(inputs: Tensor, time_major: bool) -> Callable[[Tensor], Tensor]:
    if inputs.static_shape.rank is not None and inputs.static_shape.rank < 2:
        raise ValueError("Inputs must have at least two dimensions")
    steps = inputs if time_major else transpose_batch_time(inputs)
    # The loop asks for one more input than it uses.
    padded = raw.ConcatV2([steps, raw.ZerosLike(steps[:1])], 0)
    array = TensorArray(steps.dtype, size_along([padded], 0), element_shape=steps.shape[1:]).unstack(padded)
    return array.read


def simple_decoder_fn_train(encoder_state: Any, name: str | None = None) -> DecoderFn:
    def decoder_fn(time: Tensor, cell_state: Any, cell_input: Any, cell_output: Any, context_state: Any) -> Any:
        return None, encoder_state if cell_state is None else cell_state, cell_input, cell_output, context_state

    return decoder_fn


def simple_decoder_fn_inference(
    output_fn: Callable[[Tensor], Tensor] | None,
    encoder_state: Any,
    embeddings: Any,
    start_of_sequence_id: Any,
    end_of_sequence_id: Any,
    maximum_length: Any,
    num_decoder_symbols: Any,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> DecoderFn:
    """Feeds back the likeliest symbol, for at most `maximum_length + 1` steps."""

    def decoder_fn(time: Tensor, cell_state: Any, cell_input: Any, cell_output: Any, context_state: Any) -> Any:
        if cell_input is not None:
            raise ValueError(f"Expected cell_input to be None, but saw: {cell_input}")
        with name_scope(name, "simple_decoder_fn_inference"):
            if cell_output is None:
                batch = [size_along([convert_to_tensor(nest.flatten(encoder_state)[0])], 0)]
                symbols, done = raw.Fill(batch, cast(start_of_sequence_id, dtype)), zeros(batch, dtypes.bool)
                cell_state, logits = encoder_state, zeros([num_decoder_symbols])
            else:
                logits = cell_output if output_fn is None else output_fn(cell_output)
                symbols = cast(raw.ArgMax(logits, 1), dtype)
                done = raw.Equal(symbols, cast(end_of_sequence_id, dtype))
            done |= time > cast(maximum_length, dtypes.int32)
            return done, cell_state, gather(embeddings, symbols), logits, context_state

    return decoder_fn


def _with_attention(plain: DecoderFn, attend: Attend, keys: Tensor, values: Tensor, name: str) -> DecoderFn:
    """The attention replaces the cell's output, and joins its next input."""

    def decoder_fn(time: Tensor, cell_state: Any, cell_input: Any, cell_output: Any, context_state: Any) -> Any:
        with name_scope(name):
            attention = None if cell_output is None else attend(cell_output, keys, values)
            done, state, next_input, emitted, context = plain(time, cell_state, cell_input, attention, context_state)
            if attention is None:
                attention = raw.ZerosLike(nest.flatten(state)[-1])
            return done, state, join_columns([next_input, attention]), emitted, context

    return decoder_fn


def attention_decoder_fn_train(
    encoder_state: Any,
    attention_keys: Tensor,
    attention_values: Tensor,
    attention_score_fn: Attend,
    attention_construct_fn: Attend,
    name: str | None = None,
) -> DecoderFn:
    """As in TensorFlow, the scores are those of the function that `attention_construct_fn` was made with."""
    plain, name = simple_decoder_fn_train(encoder_state), name or "attention_decoder_fn_train"
    return _with_attention(plain, attention_construct_fn, attention_keys, attention_values, name)


def attention_decoder_fn_inference(
    output_fn: Callable[[Tensor], Tensor] | None,
    encoder_state: Any,
    attention_keys: Tensor,
    attention_values: Tensor,
    attention_score_fn: Attend,
    attention_construct_fn: Attend,
    embeddings: Any,
    start_of_sequence_id: Any,
    end_of_sequence_id: Any,
    maximum_length: Any,
    num_decoder_symbols: Any,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> DecoderFn:
    symbols = start_of_sequence_id, end_of_sequence_id, maximum_length, num_decoder_symbols
    plain = simple_decoder_fn_inference(output_fn, encoder_state, embeddings, *symbols, dtype)
    name = name or "attention_decoder_fn_inference"
    return _with_attention(plain, attention_construct_fn, attention_keys, attention_values, name)


def prepare_attention(
    attention_states: Tensor, attention_option: str, num_units: int, reuse: bool = False
) -> tuple[Tensor, Tensor, Attend, Attend]:
    """The keys, the values, a function from a query to its context, and one from a query to its attention."""
    if attention_option not in ("bahdanau", "luong"):
        raise ValueError(f"Unknown attention option {attention_option}! It must be 'bahdanau' or 'luong'.")
    with variable_scope("attention_keys", reuse=reuse) as scope:
        keys = linear(attention_states, num_units, biases_initializer=None, scope=scope)
    score_fn = create_attention_score_fn("attention_score", num_units, attention_option, reuse)
    construct_fn = create_attention_construct_fn("attention_construct", num_units, score_fn, reuse)
    return keys, attention_states, score_fn, construct_fn


def create_attention_score_fn(
    name: str, num_units: int, attention_option: str, reuse: bool, dtype: Any = dtypes.float32
) -> Attend:
    if is_additive := attention_option == "bahdanau":
        with variable_scope(name, reuse=reuse):
            matrix, vector = get_variable("attnW", [num_units] * 2, dtype), get_variable("attnV", [num_units], dtype)

    def context_of(query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        if is_additive:
            terms = vector * raw.Tanh(keys + raw.ExpandDims(raw.MatMul(query, matrix), 1))
        else:
            terms = keys * raw.ExpandDims(query, 1)
        return reduce_sum(raw.ExpandDims(softmax(reduce_sum(terms, [2])), 2) * values, [1])

    return context_of


def create_attention_construct_fn(name: str, num_units: int, attention_score_fn: Attend, reuse: bool) -> Attend:
    with variable_scope(name, reuse=reuse) as scope:

        def attention_of(attention_query: Tensor, attention_keys: Tensor, attention_values: Tensor) -> Tensor:
            context = attention_score_fn(attention_query, attention_keys, attention_values)
            attention = linear(
                join_columns([attention_query, context]), num_units, biases_initializer=None, scope=scope
            )
            scope.reuse_variables()  # Training and inference share the weights of the first call.
            return attention

        return attention_of

"""An encoder and a decoder together."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from stillflow.api.control_flow.branches import cond
from stillflow.api.gather.embeddings import embedding_lookup
from stillflow.api.old_calls import also_called_as
from stillflow.api.rnn.embedding_sizes import embedding_size_from_cell
from stillflow.api.rnn.seq2seq import decoders
from stillflow.api.rnn.seq2seq.decoders import Decoded, LoopFunction
from stillflow.api.rnn.static import last, static_rnn
from stillflow.api.rnn.wrappers import EmbeddingWrapper, OutputProjectionWrapper
from stillflow.api.variables.open_scopes import get_variable_scope
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph import dtypes
from stillflow.graph.conversion import is_tensor
from stillflow.graph.releases import Change
from stillflow.ops import raw


def _with_own_weights(cell: Any) -> Any:
    """That takes a cell of its own, once cells keep their weights."""
    return copy.deepcopy(cell) if Change.CELLS_ARE_LAYERS else cell


def _encode(symbols: Sequence[Any], cell: Any, num_symbols: int, embedding_size: int) -> tuple[list[Any], Any]:
    embedding_cell = EmbeddingWrapper(cell, num_symbols, embedding_size)
    outputs, state = static_rnn(embedding_cell, symbols, dtype=get_variable_scope().dtype)
    return outputs, last(state)


def _decode_as_told(feed_previous: Any, decode: Callable[[bool, bool], Decoded]) -> Decoded:
    """Calls `decode(feed_previous, update_embedding)`, in both ways if only a run can tell which is wanted."""
    if not is_tensor(feed_previous):
        return decode(feed_previous, True)

    def branch(greedy: bool) -> Decoded:
        with variable_scope(get_variable_scope(), reuse=None if greedy else True):
            return decode(greedy, False)

    return cond(feed_previous, lambda: branch(True), lambda: branch(False))


def basic_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    dtype: Any = dtypes.float32,
    scope: Any = None,
) -> Decoded:
    with variable_scope(scope or "basic_rnn_seq2seq"):
        _, state = static_rnn(_with_own_weights(cell), encoder_inputs, dtype=dtype)
        return decoders.rnn_decoder(decoder_inputs, last(state), cell)


def tied_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    loop_function: LoopFunction | None = None,
    dtype: Any = dtypes.float32,
    scope: Any = None,
) -> Decoded:
    """The encoder and the decoder share their weights."""
    with variable_scope("combined_tied_rnn_seq2seq") as combined:
        scope = scope or "tied_rnn_seq2seq"
        _, state = static_rnn(cell, encoder_inputs, dtype=dtype, scope=scope)
        combined.reuse_variables()
        return decoders.rnn_decoder(decoder_inputs, last(state), cell, loop_function, scope)


def _decode_symbols(
    symbols: Sequence[Any],
    state: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    projection: Any,
    feed_previous: Any,
) -> Decoded:
    if projection is None:
        cell = OutputProjectionWrapper(cell, num_symbols)
    return _decode_as_told(
        feed_previous,
        lambda *manner: decoders.embedding_rnn_decoder(
            symbols, state, cell, num_symbols, embedding_size, projection, *manner
        ),
    )


@embedding_size_from_cell
def embedding_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> Decoded:
    with variable_scope(scope or "embedding_rnn_seq2seq", dtype=dtype):
        _, state = _encode(encoder_inputs, _with_own_weights(cell), num_encoder_symbols, embedding_size)
        return _decode_symbols(
            decoder_inputs, state, cell, num_decoder_symbols, embedding_size, output_projection, feed_previous
        )


@embedding_size_from_cell
def embedding_tied_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_decoder_symbols: int | None = None,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> Decoded:
    """The encoder and the decoder share their weights and their embedding."""
    with variable_scope(scope or "embedding_tied_rnn_seq2seq", dtype=dtype) as opened:
        decoders.check_projection(output_projection, num_symbols)
        embedding = get_variable("embedding", [num_symbols, embedding_size])
        source, target = (
            [embedding_lookup(embedding, step) for step in steps] for steps in (encoder_inputs, decoder_inputs)
        )
        if output_projection is None:
            cell = OutputProjectionWrapper(cell, num_decoder_symbols or num_symbols)

        def decode(greedy: bool, update_embedding: bool) -> Decoded:
            loop_function = decoders.extract_argmax_and_embed(embedding, output_projection, update_embedding)
            return tied_rnn_seq2seq(source, target, cell, loop_function if greedy else None, opened.dtype)

        return _decode_as_told(feed_previous, decode)


@embedding_size_from_cell
def embedding_attention_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    with variable_scope(scope or "embedding_attention_seq2seq", dtype=dtype):
        outputs, state = _encode(encoder_inputs, _with_own_weights(cell), num_encoder_symbols, embedding_size)
        attention_states = raw.Pack(outputs, axis=1)
        if output_projection is None:
            cell = OutputProjectionWrapper(cell, num_decoder_symbols)

        def decode(greedy: bool, update_embedding: bool) -> Decoded:
            return decoders.embedding_attention_decoder(
                decoder_inputs,
                state,
                attention_states,
                cell,
                num_decoder_symbols,
                embedding_size,
                num_heads,
                output_projection=output_projection,
                feed_previous=greedy,
                update_embedding_for_previous=update_embedding,
                initial_state_attention=initial_state_attention,
            )

        return _decode_as_told(feed_previous, decode)


@embedding_size_from_cell
def _one2many_with_one_cell(
    encoder_inputs: Sequence[Any],
    decoder_inputs_dict: Mapping[Any, Any],
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols_dict: Mapping[Any, int],
    embedding_size: int,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> Any:
    cells = {key: _with_own_weights(cell) for key in decoder_inputs_dict}
    sizes = num_encoder_symbols, num_decoder_symbols_dict, embedding_size
    return one2many_rnn_seq2seq(encoder_inputs, decoder_inputs_dict, cell, cells, *sizes, feed_previous, dtype, scope)


def _has_one_cell(*args: Any, **kwargs: Any) -> bool:
    return "dec_cells_dict" not in kwargs and not (len(args) > 3 and isinstance(args[3], Mapping))


@also_called_as(_one2many_with_one_cell, when=_has_one_cell)
def one2many_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs_dict: Mapping[Any, Sequence[Any]],
    enc_cell: Any,
    dec_cells_dict: Mapping[Any, Any],
    num_encoder_symbols: int,
    num_decoder_symbols_dict: Mapping[Any, int],
    embedding_size: int,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """One encoder, and the outputs and the state of a decoder for each key."""
    if set(dec_cells_dict) != set(decoder_inputs_dict):
        raise ValueError("keys of dec_cells_dict != keys of decoder_inputs_dict")
    outputs, states = {}, {}
    with variable_scope(scope or "one2many_rnn_seq2seq", dtype=dtype):
        _, state = _encode(encoder_inputs, enc_cell, num_encoder_symbols, embedding_size)
        for key, symbols in decoder_inputs_dict.items():
            with variable_scope(f"one2many_decoder_{key}"):
                outputs[key], states[key] = _decode_symbols(
                    symbols,
                    state,
                    dec_cells_dict[key],
                    num_decoder_symbols_dict[key],
                    embedding_size,
                    None,
                    feed_previous,
                )
    return outputs, states

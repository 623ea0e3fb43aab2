"""A cell that reads a memory through attention mechanisms."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterable
from typing import Any, Self

from stillflow.api.assertions.values import assert_equal
from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.api.decoding.attention import AttentionMechanism, projection
from stillflow.api.rnn.base import RNNCell, assert_like_rnncell, join_columns, size_along, zero_state_tensors
from stillflow.graph import nest
from stillflow.graph.conversion import constant
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw


class AttentionWrapperState(
    collections.namedtuple(
        "AttentionWrapperState", "cell_state attention time alignments alignment_history attention_state"
    )
):
    def clone(self, **kwargs: Any) -> Self:
        """A copy with other fields, whose tensors must fit the shapes of those that they replace."""

        def fitted(old: Any, new: Any) -> Any:
            if not (isinstance(old, Tensor) and isinstance(new, Tensor)) or old is new:
                return new
            return raw.EnsureShape(new, shape=old.static_shape.merge(new.static_shape))

        return nest.map_structure(fitted, self, self._replace(**kwargs))


def compute_attention(
    attention_mechanism: Any, cell_output: Tensor, attention_state: Any, attention_layer: Any
) -> tuple[Tensor, Tensor, Any]:
    """The attention, the alignments, and the mechanism's next state."""
    aligned = attention_mechanism(cell_output, attention_state)
    # Mechanisms written before they had a state of their own give the alignments alone.
    alignments, attention_state = (aligned, aligned) if isinstance(aligned, Tensor) else aligned
    context = raw.Squeeze(raw.BatchMatMul(raw.ExpandDims(alignments, 1), attention_mechanism.values), squeeze_dims=[1])
    attention = context if attention_layer is None else attention_layer(join_columns([cell_output, context]))
    return attention, alignments, attention_state


def _one_for_each(name: str, given: Any, mechanisms: list[Any]) -> list[Any]:
    items = list(given) if isinstance(given, list | tuple) else [given]
    if len(items) != len(mechanisms):
        raise ValueError(
            f"If provided, {name} must contain exactly one item per attention_mechanism, saw: {len(items)} vs "
            f"{len(mechanisms)}"
        )
    return items


class AttentionWrapper(RNNCell):
    """With a list of mechanisms, the state has a tuple wherever it otherwise has one mechanism's tensor."""

    def __init__(
        self,
        cell: Any,
        attention_mechanism: Any,
        attention_layer_size: Any = None,
        alignment_history: bool = False,
        cell_input_fn: Callable[[Tensor, Tensor], Tensor] | None = None,
        output_attention: bool = True,
        initial_cell_state: Any = None,
        name: str | None = None,
        attention_layer: Any = None,
        attention_fn: Callable[..., Any] | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(name=name, dtype=dtype)
        assert_like_rnncell("cell", cell)
        self._is_multi = isinstance(attention_mechanism, list | tuple)
        mechanisms: list[Any] = list(attention_mechanism) if self._is_multi else [attention_mechanism]
        for mechanism in mechanisms:
            if not isinstance(mechanism, AttentionMechanism):
                raise TypeError(
                    f"attention_mechanism must be an AttentionMechanism or a list of them, saw type: {type(mechanism)}"
                )
        if not (cell_input_fn is None or callable(cell_input_fn)):
            raise TypeError(f"cell_input_fn must be callable, saw type: {type(cell_input_fn).__name__}")
        if attention_layer_size is not None and attention_layer is not None:
            raise ValueError("Only one of attention_layer_size and attention_layer should be set")
        self._cell, self._attention_mechanisms, self._initial_cell_state = cell, mechanisms, initial_cell_state
        self._alignment_history, self._output_attention = alignment_history, output_attention
        self._cell_input_fn = cell_input_fn or (lambda inputs, attention: raw.ConcatV2([inputs, attention], -1))
        self._attention_fn = attention_fn or compute_attention
        self._attention_layers: Any = None
        sizes = [mechanism.values.static_shape[-1] for mechanism in mechanisms]
        if attention_layer_size is not None:
            sizes = _one_for_each("attention_layer_size", attention_layer_size, mechanisms)
            self._attention_layers = [
                projection("attention_layer", size, mechanisms[0].values.dtype.base_dtype) for size in sizes
            ]
        elif attention_layer is not None:
            self._attention_layers = _one_for_each("attention_layer", attention_layer, mechanisms)
            sizes = [
                layer.compute_output_shape([None, cell.output_size + depth]).static[-1]
                for layer, depth in zip(self._attention_layers, sizes)
            ]
        self._attention_layer_size = sum(sizes)

    def _item_or_tuple(self, items: Iterable[Any]) -> Any:
        return tuple(items) if self._is_multi else next(iter(items))

    def _batch_size_checks(self, batch_size: Any, error_message: str) -> list[Any]:
        return [assert_equal(batch_size, each.batch_size, message=error_message) for each in self._attention_mechanisms]

    def _for_the_memory(self, batch_size: Any) -> Any:
        """Ops made in this context fail if the memory is for a batch of another size."""
        message = (
            f"When applying AttentionWrapper {self._base_name}: Non-matching batch sizes between the memory (encoder "
            "output) and the query (decoder output). With a BeamSearchDecoder, tile the memory with tile_batch, and "
            "give zero_state batch_size * beam_width."
        )
        return control_dependencies(self._batch_size_checks(batch_size, message))

    @property
    def output_size(self) -> Any:
        return self._attention_layer_size if self._output_attention else self._cell.output_size

    @property
    def state_size(self) -> AttentionWrapperState:
        sizes = [each.alignments_size for each in self._attention_mechanisms]
        return AttentionWrapperState(
            self._cell.state_size,
            self._attention_layer_size,
            TensorShape([]),
            self._item_or_tuple(sizes),
            self._item_or_tuple(size if self._alignment_history else () for size in sizes),
            self._item_or_tuple(each.state_size for each in self._attention_mechanisms),
        )

    def zero_state(self, batch_size: Any, dtype: Any) -> AttentionWrapperState:
        with name_scope(f"{type(self).__name__}ZeroState", values=[batch_size]):
            cell_state = self._initial_cell_state
            if cell_state is None:
                cell_state = self._cell.zero_state(batch_size, dtype)
            with self._for_the_memory(batch_size):
                cell_state = nest.map_structure(
                    lambda part: part if isinstance(part, TensorArray) else raw.Identity(part), cell_state
                )
            alignments = [each.initial_alignments(batch_size, dtype) for each in self._attention_mechanisms]
            return AttentionWrapperState(
                cell_state,
                zero_state_tensors(self._attention_layer_size, batch_size, dtype),
                constant(0),
                self._item_or_tuple(alignments),
                self._item_or_tuple(
                    TensorArray(dtype, 0, dynamic_size=True, element_shape=each.shape)
                    if self._alignment_history
                    else ()
                    for each in alignments
                ),
                self._item_or_tuple(each.initial_state(batch_size, dtype) for each in self._attention_mechanisms),
            )

    def call(self, inputs: Any, state: AttentionWrapperState) -> tuple[Tensor, AttentionWrapperState]:
        if not isinstance(state, AttentionWrapperState):
            raise TypeError(f"Expected state to be instance of AttentionWrapperState. Received type {type(state)}.")
        output, cell_state = self._cell(self._cell_input_fn(inputs, state.attention), state.cell_state)
        batch_size = size_along([output], 0)
        if not all(
            isinstance(batch_size, int) and batch_size == each.batch_size for each in self._attention_mechanisms
        ):
            with self._for_the_memory(batch_size):
                output = raw.Identity(output, name="checked_cell_output")
        states, histories = (
            part if self._is_multi else [part] for part in (state.attention_state, state.alignment_history)
        )
        layers = self._attention_layers or [None] * len(states)
        attentions, alignments, states = zip(
            *(
                self._attention_fn(each, output, own, layer)
                for each, own, layer in zip(self._attention_mechanisms, states, layers)
            )
        )
        if self._alignment_history:
            histories = [history.write(state.time, each) for history, each in zip(histories, alignments)]
        attention = join_columns(list(attentions))
        next_state = AttentionWrapperState(
            cell_state, attention, state.time + 1, *map(self._item_or_tuple, (alignments, histories, states))
        )
        return attention if self._output_attention else output, next_state

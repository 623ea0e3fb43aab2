"""RNNs unrolled over a list of steps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from stillflow.api.rnn.base import assert_like_rnncell, size_along
from stillflow.api.rnn.names import name_of
from stillflow.api.rnn.stepping import as_lengths, first_state, hold_finished
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import control_dependencies
from stillflow.ops import raw
from stillflow.ops.gradient_helpers import zeros_like


def check_steps(inputs: Any) -> None:
    if not nest.is_sequence(inputs):
        raise TypeError("inputs must be a sequence")
    if not inputs:
        raise ValueError("inputs must not be empty")


def final(states: list[Any]) -> Any:
    """What a release returns of the states after each step."""
    return states[-1] if Change.LAST_RNN_STATE_ONLY else states


def last(returned: Any) -> Any:
    """The last state in what `final` gave."""
    return returned if Change.LAST_RNN_STATE_ONLY else returned[-1]


def static_rnn(
    cell: Any,
    inputs: Sequence[Any],
    initial_state: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    """The output of each step, and the last state. Past a sequence's length, outputs are zero and the state stays."""
    assert_like_rnncell("cell", cell)
    check_steps(inputs)
    with variable_scope(scope or name_of("rnn")) as opened:
        batch_size = size_along([convert_to_tensor(leaf) for leaf in nest.flatten(inputs[0])], 0)
        state = first_state(cell, initial_state, batch_size, dtype)
        lengths = None if sequence_length is None else as_lengths(sequence_length)
        outputs, states, blank = [], [], None
        for time, step_input in enumerate(inputs):
            output, next_state = cell(step_input, state)
            if lengths is not None:
                finished = lengths <= time
                blank = nest.map_structure(zeros_like, output) if blank is None else blank
                output = hold_finished(finished, blank, output, scalars_too=True)
                next_state = hold_finished(finished, state, next_state, scalars_too=True)
            state = next_state
            outputs.append(output)
            states.append(state)
            opened.reuse_variables()
        return outputs, final(states)


def static_state_saving_rnn(
    cell: Any, inputs: Sequence[Any], state_saver: Any, state_name: Any, sequence_length: Any = None, scope: Any = None
) -> tuple[list[Any], Any]:
    """Starts from the saver's state, and saves the last one before the last output or state can be read."""
    names, sizes = nest.flatten(state_name), nest.flatten(cell.state_size)
    if nest.is_sequence(state_name) != nest.is_sequence(cell.state_size) or len(names) != len(sizes):
        raise ValueError(f"state_name should be the same type as cell.state_size: {state_name} and {cell.state_size}")
    start = nest.pack_sequence_as(cell.state_size, [state_saver.state(name) for name in names])
    outputs, state = static_rnn(cell, inputs, start, None, sequence_length, scope)
    with control_dependencies([state_saver.save_state(*pair) for pair in zip(names, nest.flatten(last(state)))]):
        outputs[-1], state = nest.map_structure(raw.Identity, (outputs[-1], state))
    return outputs, state

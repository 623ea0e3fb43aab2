"""RNNs that read a sequence both ways, and stacks of them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

from stillflow.api.rnn.base import assert_like_rnncell
from stillflow.api.rnn.dynamic import dynamic_rnn
from stillflow.api.rnn.names import name_of
from stillflow.api.rnn.static import check_steps, static_rnn
from stillflow.api.rnn.stepping import reverse_in_time
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import nest
from stillflow.graph.releases import Change
from stillflow.ops import raw

Pair = tuple[Any, Any]


def _both_ways(
    run: Callable[..., Pair], reverse: Callable[[Any], Any], cells: Pair, inputs: Any, starts: Pair, scope: Any
) -> tuple[Pair, Pair]:
    """The outputs of the two directions, both in the order of the inputs, and their states."""
    assert_like_rnncell("cell_fw", cells[0])
    assert_like_rnncell("cell_bw", cells[1])
    scope = scope or name_of("bidirectional")

    def one_way(direction: str, cell: Any, inputs: Any, start: Any) -> Pair:
        if not Change.NESTED_DIRECTION_SCOPES:
            return run(cell, inputs, initial_state=start, scope=f"{getattr(scope, 'name', scope)}_{name_of(direction)}")
        with variable_scope(name_of(direction)) as opened:
            return run(cell, inputs, initial_state=start, scope=opened)

    with variable_scope(scope) if Change.NESTED_DIRECTION_SCOPES else nullcontext():
        forward, forward_state = one_way("forward", cells[0], inputs, starts[0])
        backward, backward_state = one_way("backward", cells[1], reverse(inputs), starts[1])
    return (forward, reverse(backward)), (forward_state, backward_state)


def bidirectional_dynamic_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[Pair, Pair]:
    def reverse(values: Any) -> Any:
        return nest.map_structure(lambda x: reverse_in_time(x, sequence_length, 0 if time_major else 1), values)

    run = functools.partial(
        dynamic_rnn,
        sequence_length=sequence_length,
        dtype=dtype,
        parallel_iterations=parallel_iterations,
        swap_memory=swap_memory,
        time_major=time_major,
    )
    return _both_ways(run, reverse, (cell_fw, cell_bw), inputs, (initial_state_fw, initial_state_bw), scope)


def static_bidirectional_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Sequence[Any],
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> Any:
    """Each step's two outputs side by side, the last forward state and the last backward state."""
    check_steps(inputs)

    def reverse(steps: Sequence[Any]) -> list[Any]:
        if sequence_length is None:
            return list(reversed(steps))
        leaves = [
            raw.Unpack(reverse_in_time(raw.Pack(list(series)), sequence_length, 0), num=len(steps))
            for series in zip(*map(nest.flatten, steps))
        ]
        return [nest.pack_sequence_as(steps[0], step) for step in zip(*leaves)]

    run = functools.partial(static_rnn, dtype=dtype, sequence_length=sequence_length)
    outputs, states = _both_ways(run, reverse, (cell_fw, cell_bw), inputs, (initial_state_fw, initial_state_bw), scope)
    joined = nest.map_structure(lambda *pair: raw.ConcatV2(list(pair), 1), *outputs, check_types=False)
    return (joined, *states) if Change.BIDIRECTIONAL_STATES else joined


def _stack(layer: Callable[..., Any], cells: Pair, inputs: Any, starts: Pair, scope: Any) -> tuple[Any, Any, Any]:
    """Feeds each `layer(cell_fw, cell_bw, inputs, start_fw, start_bw)` the outputs of the one before."""
    if not all(isinstance(each, list) and each for each in cells):
        raise ValueError("cells_fw and cells_bw must each be a list of at least one RNNCell (one per layer).")
    depth = len(cells[0])
    if len(cells[1]) != depth:
        raise ValueError("Forward and Backward cells must have the same depth.")
    if not all(each is None or (isinstance(each, list) and len(each) == depth) for each in starts):
        raise ValueError(
            "initial_states_fw and initial_states_bw must each be a list of state tensors (one per layer)."
        )
    states = []
    with variable_scope(scope or name_of("stack")):
        for index in range(depth):
            with variable_scope(f"{name_of('layer of a stack')}{index}") as opened:
                start = [each and each[index] for each in starts]
                inputs, *pair = layer(cells[0][index], cells[1][index], inputs, *start, opened)
            states.append(pair)
    forward, backward = zip(*states)
    return inputs, forward, backward


def stack_bidirectional_rnn(
    cells_fw: list[Any],
    cells_bw: list[Any],
    inputs: Sequence[Any],
    initial_states_fw: list[Any] | None = None,
    initial_states_bw: list[Any] | None = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[Any, Any, Any]:
    def layer(forward: Any, backward: Any, steps: Any, start_fw: Any, start_bw: Any, opened: Any) -> Any:
        scope = opened if Change.LOWER_CASE_RNN_NAMES else None
        return static_bidirectional_rnn(forward, backward, steps, start_fw, start_bw, dtype, sequence_length, scope)

    return _stack(layer, (cells_fw, cells_bw), inputs, (initial_states_fw, initial_states_bw), scope)


def stack_bidirectional_dynamic_rnn(
    cells_fw: list[Any],
    cells_bw: list[Any],
    inputs: Any,
    initial_states_fw: list[Any] | None = None,
    initial_states_bw: list[Any] | None = None,
    dtype: Any = None,
    sequence_length: Any = None,
    parallel_iterations: int | None = None,
    time_major: bool = False,
    scope: Any = None,
    swap_memory: bool = False,
) -> tuple[Any, Any, Any]:
    def layer(forward: Any, backward: Any, values: Any, start_fw: Any, start_bw: Any, _: Any) -> Any:
        options = dtype, parallel_iterations, swap_memory, time_major
        outputs, states = bidirectional_dynamic_rnn(
            forward, backward, values, sequence_length, start_fw, start_bw, *options
        )
        return raw.ConcatV2(list(outputs), 2), *states

    return _stack(layer, (cells_fw, cells_bw), inputs, (initial_states_fw, initial_states_bw), scope)

"""RNNs that run as loops."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stillflow.api.control_flow.functional import Rows, write_each
from stillflow.api.control_flow.loops import while_loop
from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.api.rnn.base import assert_like_rnncell, size_along
from stillflow.api.rnn.names import name_of
from stillflow.api.rnn.stepping import as_lengths, first_state, hold_finished
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import nest
from stillflow.graph.conversion import constant, convert_to_tensor, is_tensor
from stillflow.graph.releases import Change
from stillflow.graph.tensor_shape import to_shape
from stillflow.ops import Shape, Spec, Tensor, raw


def transpose_batch_time(x: Any) -> Tensor:
    x = convert_to_tensor(x)
    rank = x.static_shape.rank
    if rank is not None and rank < 2:
        return x
    order = raw.ConcatV2([[1, 0], raw.Range(2, raw.Rank(x), 1)], 0) if rank is None else [1, 0, *range(2, rank)]
    return raw.Transpose(x, order, name="transpose")


def _check_inputs(tensors: list[Tensor]) -> Shape:
    """Returns what is known of the number of steps and the batch size."""
    tensors[0].shape.with_rank_at_least(3)
    known = Shape.unknown(2)
    for tensor in tensors:
        if not tensor.static_shape[2:].is_known:
            raise ValueError("Input size (depth of inputs) must be accessible via shape inference, but saw value None.")
        if not known.is_compatible_with(tensor.static_shape[:2]):
            raise ValueError("Time steps or batch_size is not the same for all the elements in the input.")
        known = known.merge(tensor.static_shape[:2])
    return known


def _output_dtype(dtype: Any, state: Any) -> Any:
    found = {leaf.dtype.base_dtype for leaf in nest.flatten(state)} if dtype is None else {dtype}
    if len(found) != 1:
        raise ValueError(
            "Unable to infer a single representative dtype from the state, whose tensors differ or are none."
        )
    return found.pop()


def _static_size(size: Any) -> Shape:
    if not is_tensor(size):
        return to_shape(size)
    return Shape([Spec(size).value] if size.static_shape.rank == 0 else Spec(size).entries)


def _blank_after(lengths: Tensor, outputs: Tensor) -> Tensor:
    """Zeroes time-major outputs past each sequence's end: once, which is cheaper than at each turn."""
    shape = raw.Shape(outputs)
    live = raw.ExpandDims(raw.Range(0, shape[0], 1), 1) < lengths
    live = raw.Reshape(live, raw.ConcatV2([shape[:2], raw.OnesLike(shape[2:])], 0))
    blanked = raw.SelectV2(live, outputs, constant(0, outputs.dtype))
    blanked.static_shape = outputs.static_shape  # Constant lengths do not settle the batch size.
    return blanked


def dynamic_rnn(
    cell: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[Any, Any]:
    """The outputs and the last state. Past a sequence's length, outputs are zero and the state stays."""
    assert_like_rnncell("cell", cell)
    with variable_scope(scope or name_of("rnn")):
        inputs = nest.map_structure(convert_to_tensor if time_major else transpose_batch_time, inputs)
        known = _check_inputs(nest.flatten(inputs))
        lengths = None if sequence_length is None else as_lengths(sequence_length)
        state = first_state(cell, initial_state, size_along(nest.flatten(inputs), 1), dtype)
        state = nest.map_structure(
            lambda leaf: leaf if isinstance(leaf, TensorArray) else convert_to_tensor(leaf), state
        )
        rows = Rows(inputs)
        turns = rows.count if lengths is None else raw.Minimum(rows.count, raw.Maximum(1, raw.Max(lengths, 0)))
        arrays = [
            TensorArray(_output_dtype(dtype, state), rows.count, element_shape=known[1:] + _static_size(size))
            for size in nest.flatten(cell.output_size)
        ]

        def step(time: Tensor, arrays: list[TensorArray], state: Any) -> tuple[Tensor, list[TensorArray], Any]:
            if Change.RNN_COUNTS_TURNS:  # Programs fetch the state by name, and TensorFlow's counter takes this one.
                time.graph.unique_name("Exit")
            output, next_state = cell(rows.read(time), state)
            if lengths is not None:
                next_state = hold_finished(lengths <= time, state, next_state)
            return time + 1, write_each(arrays, time, output), next_state

        _, arrays, state = while_loop(
            lambda time, *_: time < turns,
            step,
            (0, arrays, state),
            None,
            parallel_iterations or 32,
            swap_memory=swap_memory,
        )
        outputs = [rows.stack(array) for array in arrays]
        if lengths is not None:
            outputs = [_blank_after(lengths, output) for output in outputs]
        if not time_major:
            outputs = [transpose_batch_time(output) for output in outputs]
        return nest.pack_sequence_as(cell.output_size, outputs), state


def raw_rnn(
    cell: Any,
    loop_fn: Callable[..., Any],
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    scope: Any = None,
) -> tuple[Any, Any, Any]:
    """An RNN whose `loop_fn(time, output, state, loop_state)` chooses each input, and says which rows are finished."""
    assert_like_rnncell("cell", cell)
    if not callable(loop_fn):
        raise TypeError("loop_fn must be a callable")
    with variable_scope(scope or name_of("rnn")):
        finished, inputs, state, emitted, loop_state = loop_fn(constant(0), None, None, None)
        inputs, state = nest.map_structure(convert_to_tensor, (inputs, state))
        batch = Shape([nest.flatten(inputs)[0].static_shape[0]])
        if emitted is None:
            emitted, dtype = cell.output_size, nest.flatten(state)[0].dtype
            kinds = [(dtype, _static_size(size)) for size in nest.flatten(emitted)]
        else:
            kinds = [(leaf.dtype, leaf.static_shape) for leaf in nest.flatten(emitted)]
        arrays = [TensorArray(dtype, 0, dynamic_size=True, element_shape=batch + shape) for dtype, shape in kinds]

        def step(time: Tensor, finished: Tensor, inputs: Any, arrays: list[TensorArray], state: Any, kept: Any) -> Any:
            output, cell_state = cell(inputs, state)
            next_time = time + 1
            ending, inputs, next_state, emit, next_kept = loop_fn(
                next_time, output, cell_state, None if loop_state is None else kept
            )
            emit = hold_finished(finished, nest.map_structure(raw.ZerosLike, emit), emit)
            state = hold_finished(finished, state, next_state)
            return (
                next_time,
                finished | ending,
                inputs,
                write_each(arrays, time, emit),
                state,
                kept if next_kept is None else next_kept,
            )

        *_, arrays, state, kept = while_loop(
            lambda _, finished, *rest: ~raw.All(raw.Reshape(finished, [-1]), 0),
            step,
            (0, finished, inputs, arrays, state, 0 if loop_state is None else loop_state),
            parallel_iterations=parallel_iterations or 32,
            swap_memory=swap_memory,
        )
        return nest.pack_sequence_as(emitted, arrays), state, None if loop_state is None else kept

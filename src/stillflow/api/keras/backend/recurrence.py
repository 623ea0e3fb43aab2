"""`backend.rnn`: a step function run along the time axis."""

from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import zeros_like
from stillflow.api.array.joining import stack, unstack
from stillflow.api.array.reordering import reverse_v2
from stillflow.api.array.selection import where
from stillflow.api.array.shapes import shape, squeeze, transpose
from stillflow.api.control_flow.loops import while_loop
from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.graph import dtypes, nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor


def _swap_first_axes(x: Tensor) -> Tensor:
    return transpose(x, [1, 0, *range(2, len(x.shape))])


def _kept(mask: Tensor, new: Sequence[Tensor], old: Sequence[Tensor]) -> list[Tensor]:
    return [where(mask, each, earlier) for each, earlier in zip(new, old)]


def rnn(
    step_function: Callable[[Any, Any], tuple[Any, Any]],
    inputs: Any,
    initial_states: Any,
    go_backwards: bool = False,
    mask: Any = None,
    constants: Any = None,
    unroll: bool = False,
    input_length: Any = None,
    time_major: bool = False,
    zero_output_for_mask: bool = False,
) -> tuple[Any, Any, Any]:
    """The last output, all outputs in the order of their steps, and the last states.

    A masked step keeps the states, and repeats the output before it or gives zeros.
    """

    def in_step_order(x: Any) -> Tensor:
        x = convert_to_tensor(x) if time_major else _swap_first_axes(convert_to_tensor(x))
        return reverse_v2(x, [0]) if go_backwards else x

    sequences = [in_step_order(x) for x in nest.flatten(inputs)]
    if mask is not None:
        mask = in_step_order(cast(mask, dtypes.bool))
        mask = squeeze(mask, [2]) if len(mask.shape) == 3 else mask

    def step(items: list[Tensor], states: list[Tensor]) -> tuple[Any, Any]:
        packed = nest.pack_sequence_as(initial_states, states)
        return step_function(nest.pack_sequence_as(inputs, items), (*packed, *(constants or ())))

    def advance(items: list[Tensor], live: Any, outputs: list[Tensor], states: list[Tensor]) -> tuple[Any, Any]:
        new_outputs, new_states = map(nest.flatten, step(items, states))
        if live is None:
            return new_outputs, new_states
        fillers = [zeros_like(each) for each in new_outputs] if zero_output_for_mask else outputs
        return _kept(live, new_outputs, fillers), _kept(live, new_states, states)

    states = [convert_to_tensor(each) for each in nest.flatten(initial_states)]
    # A trial step tells what an output looks like, and lets the step make its weights outside the loop.
    example, _ = step([x[0] for x in sequences], states)
    blanks = [] if mask is None else [zeros_like(each) for each in nest.flatten(example)]
    if unroll:
        last, stacked, states = _unrolled(advance, sequences, mask, blanks, states)
    else:
        last, stacked, states = _looped(advance, sequences, mask, blanks, states, nest.flatten(example), input_length)
    stacked = stacked if time_major else [_swap_first_axes(each) for each in stacked]
    return (
        nest.pack_sequence_as(example, last),
        nest.pack_sequence_as(example, stacked),
        nest.pack_sequence_as(initial_states, states),
    )


def _unrolled(
    advance: Any, sequences: list[Tensor], mask: Any, outputs: list[Tensor], states: list[Tensor]
) -> tuple[Any, Any, Any]:
    if not sequences[0].static_shape[0]:
        raise ValueError("Unrolling requires a fixed number of timesteps.")
    history = []
    for index, items in enumerate(zip(*map(unstack, sequences))):
        outputs, states = advance(list(items), None if mask is None else mask[index], outputs, states)
        history.append(outputs)
    return outputs, [stack(list(each)) for each in zip(*history)], states


def _looped(
    advance: Any,
    sequences: list[Tensor],
    mask: Any,
    blanks: list[Tensor],
    states: list[Tensor],
    examples: list[Tensor],
    limit: Any,
) -> tuple[Any, Any, Any]:
    steps = shape(sequences[0])[0]
    readers = [TensorArray(x.dtype, steps).unstack(x) for x in sequences]
    masks = None if mask is None else TensorArray(dtypes.bool, steps).unstack(mask)

    def body(index: Tensor, writers: list[Any], outputs: list[Tensor], states: list[Tensor]) -> tuple[Any, ...]:
        items = [reader.read(index) for reader in readers]
        for item, sequence in zip(items, sequences):
            item.set_shape(sequence.shape[1:])
        new_outputs, new_states = advance(items, None if masks is None else masks.read(index), outputs, states)
        for new, old in [*zip(new_states, states), *zip(new_outputs, outputs)]:
            new.set_shape(old.shape)
        writers = [writer.write(index, each) for writer, each in zip(writers, new_outputs)]
        return index + 1, writers, new_outputs[: len(outputs)], new_states

    writers = [TensorArray(each.dtype, steps) for each in examples]
    _, writers, _, states = while_loop(
        lambda index, *_: index < steps, body, (0, writers, blanks, states), maximum_iterations=limit
    )
    stacked = [writer.stack() for writer in writers]
    for each, example in zip(stacked, examples):
        each.set_shape(sequences[0].shape[:1].concatenate(example.shape))
    return [each[-1] for each in stacked], stacked, states

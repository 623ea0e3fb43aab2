"""Jacobians: a loop that takes the gradient of one element in each turn."""

from collections.abc import Callable
from typing import Any

from stillflow.api.control_flow.loops import while_loop
from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.api.gradients.backprop import gradients
from stillflow.graph import nest
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of

Differentiate = Callable[[Tensor, list[Any], Tensor], list[Any]]  # takes y, the xs and the gradient of y


def jacobian(output: Any, inputs: Any, use_pfor: bool = True, parallel_iterations: int | None = None) -> Any:
    return of_whole(output, inputs, gradients)


def batch_jacobian(output: Any, inp: Any, use_pfor: bool = True, parallel_iterations: int | None = None) -> Any:
    return of_each_row(output, inp, gradients)


def of_whole(y: Any, xs: Any, differentiate: Differentiate) -> Any:
    """For each x, a tensor with the axes of y and then those of x."""
    with name_scope(None, "jacobian", [y]):
        y, sources = convert_to_tensor(y), nest.flatten(xs)
        stacks = _stacked_gradients(y, sources, shape_of(y), differentiate)
        return nest.pack_sequence_as(
            xs, [None if stack is None else _shaped(stack, y, x, 0) for stack, x in zip(stacks, sources)]
        )


def of_each_row(y: Any, x: Any, differentiate: Differentiate) -> Tensor | None:
    """The Jacobian of each `y[i]` by `x[i]`, for a y whose rows depend on no other row of x."""
    with name_scope(None, "batch_jacobian", [y, x]):
        y = convert_to_tensor(y)
        if not y.shape.with_rank_at_least(2)[:1].is_compatible_with(x.shape.with_rank_at_least(2)[:1]):
            raise ValueError(f"Need first dimension of target shape {y.shape} and source shape {x.shape} to match.")
        (stack,) = _stacked_gradients(y, [x], shape_of(y)[1:], differentiate)
        if stack is None:
            return None
        sizes = [raw.Prod(shape_of(y)[1:], 0), shape_of(y)[0], raw.Prod(shape_of(convert_to_tensor(x))[1:], 0)]
        return _shaped(raw.Transpose(raw.Reshape(stack, sizes), [1, 0, 2]), y, x, 1)


def _stacked_gradients(y: Tensor, xs: list[Any], last_sizes: Tensor, differentiate: Differentiate) -> list[Any]:
    """One gradient for each position in the last axes of y. None for an x that y does not depend on."""
    count = raw.Prod(last_sizes, 0)
    are_connected: list[bool] = []

    def add_rows(index: Tensor, rows: list[TensorArray]) -> tuple[Tensor, list[TensorArray]]:
        one_hot = raw.Cast(raw.Equal(raw.Range(0, count, 1), index), DstT=y.dtype)
        seed = raw.BroadcastTo(raw.Reshape(one_hot, last_sizes), shape_of(y))
        seed.set_shape(y.static_shape)
        found = differentiate(y, xs, seed)
        are_connected.extend(gradient is not None for gradient in found)
        return index + 1, [
            row if gradient is None else row.write(index, raw.Reshape(convert_to_tensor(gradient), [-1]))
            for row, gradient in zip(rows, found)
        ]

    empty = [TensorArray(x.dtype, count, element_shape=[x.shape.num_elements()]) for x in xs]
    _, filled = while_loop(lambda index, _: index < count, add_rows, (constant(0), empty))
    return [rows.stack() if is_connected else None for rows, is_connected in zip(filled, are_connected)]


def _shaped(elements: Tensor, y: Tensor, x: Any, shared_axes: int) -> Tensor:
    x = convert_to_tensor(x)
    result = raw.Reshape(elements, raw.ConcatV2([shape_of(y), shape_of(x)[shared_axes:]], 0))
    result.set_shape(y.static_shape + x.static_shape[shared_axes:])
    return result

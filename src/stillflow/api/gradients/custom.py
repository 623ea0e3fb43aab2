"""Gradients that programs define or stop, and second derivatives."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from stillflow.api.control_flow.loops import while_loop
from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.api.gradients.backprop import as_list, gradients
from stillflow.api.gradients.overrides import variables_between, with_gradient
from stillflow.graph import nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of, zeros_like


def stop_gradient(input: Any, name: str | None = None) -> Tensor:
    return raw.StopGradient(input, name=name)


def custom_gradient(f: Callable[..., Any]) -> Callable[..., Any]:
    """Decorates a function that returns `(y, grad_fn)`, so that `grad_fn` gives the gradient of `y`."""

    @functools.wraps(f)
    def decorated(*args: Any, **kwargs: Any) -> Any:
        if kwargs:
            raise ValueError("A function with a custom gradient takes no keyword arguments in graph mode.")
        inputs = [convert_to_tensor(argument) for argument in args]
        result, grad_fn = f(*inputs)
        outputs = [convert_to_tensor(output) for output in nest.flatten(result)]
        variables = variables_between(inputs, outputs)
        spec = inspect.getfullargspec(grad_fn)
        if variables and "variables" not in spec.args + spec.kwonlyargs and not spec.varkw:
            raise TypeError("A function that uses variables needs a grad_fn with the keyword argument 'variables'.")

        def gradient(*of_outputs: Any) -> list[Any]:
            of_inputs, of_variables = (
                grad_fn(*of_outputs, variables=variables) if variables else (grad_fn(*of_outputs), [])
            )
            if len(of_variables) != len(variables):
                raise ValueError("Must return gradient for each variable from @custom_gradient grad_fn.")
            return [*nest.flatten(of_inputs), *of_variables]

        return nest.pack_sequence_as(result, with_gradient(outputs, inputs + variables, gradient))

    return decorated


def hessians(
    ys: Any,
    xs: Any,
    name: str | None = "hessians",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
) -> list[Tensor]:
    """For each x, the second derivatives of the sum of `ys`, with the shape of x twice over."""
    xs = as_list(xs)
    with name_scope(name, "hessians", xs):
        firsts = gradients(ys, xs, colocate_gradients_with_ops=colocate_gradients_with_ops)
        return [_jacobian(convert_to_tensor(first), x) for first, x in zip(firsts, xs)]


def hessian_vector_product(ys: Any, xs: list[Any], v: list[Any]) -> list[Any]:
    """The second derivatives of the sum of `ys` times the vector `v`, which has a part for each of `xs`."""
    if len(v) != len(xs):
        raise ValueError("xs and v must have the same length.")
    firsts = gradients(ys, xs)
    return gradients([first * stop_gradient(part) for first, part in zip(firsts, v) if first is not None], xs)


def _jacobian(gradient: Tensor, x: Any) -> Tensor:
    flat, count, shape = raw.Reshape(gradient, [-1]), raw.Size(gradient), shape_of(gradient)

    def add_row(index: Tensor, rows: TensorArray) -> tuple[Tensor, TensorArray]:
        (row,) = gradients(flat[index], x)
        return index + 1, rows.write(index, zeros_like(gradient) if row is None else row)

    rows = while_loop(lambda index, _: index < count, add_row, [0, TensorArray(gradient.dtype, count)])[1]
    return raw.Reshape(rows.stack(), raw.ConcatV2([shape, shape], 0))

"""Gradients that run their function again, and so need not keep what it computed on the way."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.gradients.backprop import gradients
from stillflow.api.gradients.overrides import variables_between, with_gradient
from stillflow.api.slim.arg_scope import arg_scope, current_arg_scope
from stillflow.api.variables.open_scopes import get_variable_scope
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import control_dependencies
from stillflow.ops import Tensor, raw

Function = Callable[..., Any]


def _recomputed(forward: Function, again: Function, args: Sequence[Any]) -> Any:
    inputs = [convert_to_tensor(argument) for argument in args]
    result = forward(*inputs)
    outputs = [convert_to_tensor(output) for output in nest.flatten(result)]
    variables = variables_between(inputs, outputs, resources_only=False)

    def gradient(*incoming: Any) -> list[Any]:
        # The wait keeps the planner from merging the second run with the first.
        with control_dependencies([each for each in incoming if each is not None]):
            copies = [raw.Identity(tensor) for tensor in inputs]
            repeated = nest.flatten(again(*copies))
        return gradients(repeated, copies + variables, list(incoming), stop_gradients=copies)

    return nest.pack_sequence_as(result, with_gradient(outputs, inputs + variables, gradient))


def recompute_grad(f: Function) -> Function:
    @functools.wraps(f)
    def recomputing(*args: Any, **kwargs: Any) -> Any:
        call = functools.partial(f, **kwargs)
        return _recomputed(call, call, args)

    return recomputing


def contrib_recompute_grad(fn: Function | None = None, use_data_dep: Any = None, tupleize_grads: bool = False) -> Any:
    """The second run has the scopes of the first. The options only choose how to make it wait."""
    if fn is None:
        return contrib_recompute_grad
    asks = "is_recomputing" in inspect.signature(fn).parameters

    @functools.wraps(fn)
    def recomputing(*args: Any) -> Any:
        if not all(isinstance(argument, Tensor) for argument in args):
            raise ValueError("All inputs to function must be Tensors")
        scope, layer_defaults = get_variable_scope(), current_arg_scope()

        def again(*copies: Tensor) -> Any:
            with arg_scope(layer_defaults), variable_scope(scope, reuse=True):
                return fn(*copies, **{"is_recomputing": True} if asks else {})

        return _recomputed(functools.partial(fn, **{"is_recomputing": False} if asks else {}), again, args)

    return recomputing


def rev_block(
    x1: Any,
    x2: Any,
    f: Any,
    g: Any,
    num_layers: int = 1,
    f_side_input: Sequence[Any] | None = None,
    g_side_input: Sequence[Any] | None = None,
    is_training: bool = True,
) -> tuple[Tensor, Tensor]:
    """Layers of `x1 += f(x2)` and `x2 += g(x1)`. The gradient keeps each layer's x1 and x2, and recomputes the rest."""

    def residual(functions: Any, layer: int, name: str, x: Tensor, side_input: Sequence[Any] | None) -> Tensor:
        function = functions[layer] if isinstance(functions, list) else functions

        def scoped(x: Tensor, *side: Tensor) -> Tensor:
            with variable_scope(f"revlayer_{layer}/{name}"):
                return function(x, list(side)) if side else function(x)

        inputs = [convert_to_tensor(each) for each in (x, *(side_input or ()))]
        return (contrib_recompute_grad(scoped) if is_training else scoped)(*inputs)

    with variable_scope(None, "revblock"):
        for layer in range(num_layers):
            x1 += residual(f, layer, "f", x2, f_side_input)
            x2 += residual(g, layer, "g", x1, g_side_input)
    return x1, x2

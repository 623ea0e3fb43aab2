"""Puts a gradient of one's own in place of that of the ops between some inputs and outputs."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

from stillflow.graph import nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.functions import captured_source
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.graph.registry import RegisterGradient
from stillflow.graph.scopes import get_default_graph
from stillflow.graph.walks import reachable
from stillflow.ops import Tensor, raw

_numbers = itertools.count()


def with_gradient(outputs: list[Tensor], sources: list[Any], gradient: Callable[..., list[Any]]) -> list[Tensor]:
    """The outputs, whose gradients now go only to the sources, through `gradient`."""
    name = f"CustomGradient-{next(_numbers)}"
    RegisterGradient(name)(lambda op, *incoming: [*[None] * len(outputs), *gradient(*incoming[: len(outputs)])])
    with get_default_graph().gradient_override_map({"IdentityN": name}):
        return raw.IdentityN([*outputs, *sources])[: len(outputs)]


def all_trainable(graph: Graph) -> list[Any]:
    """Those that a `tf.function` made are not in the collection of that name."""
    keys = GraphKeys.TRAINABLE_VARIABLES, GraphKeys.GLOBAL_VARIABLES
    variables = dict.fromkeys(variable for key in keys for variable in graph.get_collection(key))
    return [variable for variable in variables if getattr(variable, "trainable", False)]


def variables_between(inputs: list[Tensor], outputs: list[Tensor], resources_only: bool = True) -> list[Any]:
    boundary = set(inputs)

    def sources(tensor: Tensor) -> list[Tensor]:
        outer = captured_source(tensor.op)
        return [] if tensor in boundary else tensor.op.inputs if outer is None else [outer]

    used = set(reachable(outputs, sources)) - boundary
    kinds = ("VarHandleOp",) if resources_only else ("VarHandleOp", "VariableV2")
    return [each for each in all_trainable(get_default_graph()) if each.op.type in kinds and each.op.outputs[0] in used]


def grad_pass_through(f: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a function the gradient of the identity."""

    @functools.wraps(f)
    def passing(*args: Any) -> Any:
        inputs = [convert_to_tensor(argument) for argument in args]
        result = f(*inputs)
        outputs = [convert_to_tensor(output) for output in nest.flatten(result)]
        return nest.pack_sequence_as(result, with_gradient(outputs, inputs, lambda *incoming: list(incoming)))

    return passing

"""What `nn_grad`, `math_grad` and their kin hold: `_ReluGrad(op, grad)` for each op type with a gradient.

Attribution libraries call these from the gradients that they register in an op's place.
"""

import functools
import re
from collections.abc import Callable
from typing import Any

from stillflow.api.gradients.backprop import as_list, gradient_function
from stillflow.graph.registry import all_declarations, registered_gradients
from stillflow.ops import Operation


def _gradient_as(op_type: str, op: Operation, *incoming: Any) -> Any:
    outgoing = as_list(gradient_function(op, op_type)(op, *incoming))
    return outgoing[0] if len(op.inputs) == 1 else outgoing + [None] * (len(op.inputs) - len(outgoing))


def get_gradient_function(op: Operation) -> Callable[..., Any] | None:
    """The function that `tf.gradients` would call for this op, or None if no gradient passes it."""
    op_type = op.attrs.get("_gradient_op_type", op.type)
    if op_type in registered_gradients:
        return registered_gradients[op_type]
    if not op.inputs or (op_type == op.type and not op.rule.traits.differentiable):
        return None
    gradient_function(op, op_type)  # It raises if there is none.
    return functools.partial(_gradient_as, op_type)


def __getattr__(name: str) -> Callable[..., Any]:
    match = re.fullmatch(r"_(\w+)Grad", name)
    if not match or not hasattr(all_declarations().get(match[1]), "grad"):
        raise AttributeError(name)
    return functools.partial(_gradient_as, match[1])

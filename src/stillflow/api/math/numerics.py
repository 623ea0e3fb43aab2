"""Checks for NaN and infinity."""

from typing import Any

from stillflow.api.arguments import either
from stillflow.api.control_flow.ordering import group, with_dependencies
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import control_dependencies, get_default_graph, name_scope
from stillflow.ops import Operation, Tensor, raw


def check_numerics(tensor: Any, message: str, name: str | None = None) -> Tensor:
    return raw.CheckNumerics(tensor, message=message, name=name)


def verify_tensor_all_finite(
    t: Any = None, msg: str | None = None, name: str | None = None, x: Any = None, message: str | None = None
) -> Tensor:
    """Unlike `check_numerics`, this leaves the gradient unchecked."""
    x = either("x", x, "t", t)
    with name_scope(name, "VerifyFinite", [x]):
        x = convert_to_tensor(x, name="x")
        return with_dependencies([check_numerics(x, either("message", message, "msg", msg))], x)


def add_check_numerics_ops() -> Operation:
    """An op that checks every float in the graph, in order of creation, so that the first bad one is reported."""
    checks: list[Tensor] = []
    for op in get_default_graph().get_operations():
        for tensor in op.outputs:
            if tensor.dtype.is_floating and not tensor.dtype._is_ref_dtype:
                if op.region is not None:
                    raise ValueError(
                        "`tf.add_check_numerics_ops()` is not compatible with control flow such as `tf.cond()` or "
                        f"`tf.while_loop()`, and {op.name} is inside one."
                    )
                with control_dependencies(checks[-1:]):
                    checks.append(check_numerics(tensor, tensor.name))
    return group(*checks[-1:])

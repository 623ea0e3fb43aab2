"""Hand-written control flow over state: variables that stay assignable, and stacks that change in place."""

from typing import Any

from stillflow.api.control_flow.branches import switch
from stillflow.graph.composites import SparseValue
from stillflow.graph.conversion import convert
from stillflow.ops import Operation, Tensor, raw


def ref_switch(data: Any, pred: Any, name: str | None = None) -> tuple[Any, Any]:
    """Like `switch`, but a variable can be assigned through either result."""
    if isinstance(data, SparseValue) or not (tensor := convert(data, as_ref=True)).dtype._is_ref_dtype:
        return switch(data, pred, name=name)
    return raw.RefSwitch(tensor, pred, name=name)


def ref_identity(data: Any, name: str | None = None) -> Any:
    if isinstance(data, SparseValue):
        return data.with_components([raw.Identity(part) for part in data.components()])
    tensor = convert(data, as_ref=True)
    return (raw.RefIdentity if tensor.dtype._is_ref_dtype else raw.Identity)(tensor, name=name)


def stack(elem_type: Any, stack_name: str = "", name: str | None = None) -> Tensor:
    """The handle of a stack with no limit, which lives for one run."""
    return raw.StackV2(-1, elem_type=elem_type, stack_name=stack_name, name=name or "Stack")


def stack_push(handle: Tensor, elem: Any, swap_memory: bool = False, name: str | None = None) -> Tensor:
    return raw.StackPushV2(handle, elem, swap_memory=swap_memory, name=name or "StackPush")


def stack_pop(handle: Tensor, elem_type: Any, name: str | None = None) -> Tensor:
    return raw.StackPopV2(handle, elem_type=elem_type, name=name or "StackPop")


def stack_close(handle: Tensor, name: str | None = None) -> Operation:
    return raw.StackCloseV2(handle, name=name or "StackClose")

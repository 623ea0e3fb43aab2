"""Ops that only TensorFlow's own loop gradients use: stacks that change in place, and the trigger that orders them."""

from typing import Any

from stillflow.ops import UNKNOWN, Array, DType, Namespace, Op, Operation, Shape, Spec, invalid, op


@op(forwards=True)
class ControlTrigger(Op):
    """Follows its control inputs, whether they ran or were on the side of a branch that was not taken."""


class _Stack:
    def __init__(self, limit: int) -> None:
        self.limit = limit  # negative for none
        self.items: list[Any] = []


@op("max_size: int32", "handle: resource", static="max_size", stateful=True, on="numpy")
class StackV2(Op):
    elem_type: DType
    stack_name: str = ""

    def shape_rule(self, max_size: Spec) -> Shape:
        return Shape([2])

    def kernel(self, xp: Namespace, max_size: int) -> _Stack:
        return _Stack(max_size)


@op("handle: resource, elem: T", "output: T", stateful=True, on="numpy")
class StackPushV2(Op):
    takes_any_array = True
    swap_memory: bool = False

    def shape_rule(self, handle: Spec, elem: Spec) -> Shape:
        return elem.shape

    def kernel(self, xp: Namespace, handle: _Stack, elem: Array) -> Array:
        if len(handle.items) == handle.limit:
            raise invalid(f"Stack overflowed its max_size ({handle.limit})")
        handle.items.append(elem)
        return elem


@op("handle: resource", "elem: elem_type", stateful=True, on="numpy")
class StackPopV2(Op):
    elem_type: DType

    def shape_rule(self, handle: Spec) -> Shape:
        return UNKNOWN

    def kernel(self, xp: Namespace, handle: _Stack) -> Array:
        if not handle.items:
            raise invalid("Stack is empty when calling Pop().")
        return handle.items.pop()

    def grad(self, node: Operation, dy: Any) -> None:
        raise LookupError("A loop's gradient that TensorFlow built has no gradient. Differentiate the loop anew.")


@op("handle: resource", stateful=True, on="numpy")
class StackCloseV2(Op):
    def kernel(self, xp: Namespace, handle: _Stack) -> None:
        handle.items.clear()

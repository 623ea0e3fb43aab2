"""A loop's variables and results, which the planner runs, and the stacks that its gradient keeps.

A stack is an immutable linked list: `(top, rest)`, or None when empty. The gradient of a stack is a stack of
gradients, in which an empty rest stands for zeros.
"""

import functools
from typing import Any

from stillflow.ops import SCALAR, Array, DType, Namespace, Op, Operation, Shape, Spec, Tensor, op, raw
from stillflow.ops.gradient_helpers import zeros_like

Stack = Any


@op("initial: T, next: T", "current: T", stateful=True)
class LoopVariable(Op):
    pass


@op("variable: T, predicate: bool", "output: T", stateful=True)
class Exit(Op):
    def shape_rule(self, variable: Spec, predicate: Spec) -> Shape:
        return variable.shape


class _StackOp(Op):
    takes_any_array = True

    def inputs_for_known_values(self, node: Operation) -> None:
        return None

    def fold(self, inputs: Any) -> None:
        return None


@op(outputs="handle: variant", on="numpy")
class EmptyTensorList(_StackOp):
    def shape_rule(self) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace) -> Stack:
        return None


@op("input_handle: variant, tensor: element_dtype", "output_handle: variant", on="numpy")
class TensorListPushBack(_StackOp):
    def shape_rule(self, stack: Spec, tensor: Spec) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace, stack: Stack, tensor: Any) -> Stack:
        return tensor, stack

    def grad(self, node: Operation, d_stack: Tensor) -> tuple[Tensor, Tensor]:
        return raw.TensorListPopOrZeros(d_stack, node.inputs[1])


@op("input_handle: variant", "output_handle: variant, tensor: element_dtype", on="numpy")
class TensorListPopBack(_StackOp):
    element_dtype: DType
    element_shape: Shape

    def shape_rule(self, stack: Spec) -> list[Shape]:
        return [SCALAR, self.element_shape]

    def kernel(self, xp: Namespace, stack: Any) -> tuple[Stack, Any]:
        return stack[1], stack[0]

    def grad(self, node: Operation, d_rest: Tensor | None, d_top: Tensor | None) -> Tensor:
        rest, top = node.outputs
        return raw.TensorListPushBack(
            zeros_like(rest) if d_rest is None else d_rest, zeros_like(top) if d_top is None else d_top
        )


@op("input_handle: variant, like: T", "output_handle: variant, tensor: T", on="numpy")
class TensorListPopOrZeros(_StackOp):
    """Pops a stack of gradients, where an empty one holds zeros for ever."""

    def shape_rule(self, stack: Spec, like: Spec) -> list[Shape]:
        return [SCALAR, like.shape]

    def kernel(self, xp: Namespace, stack: Stack, like: Array) -> tuple[Stack, Any]:
        if stack is None:
            return None, xp.zeros_like(xp.asarray(like)) if hasattr(like, "shape") else None
        return stack[1], stack[0]

    grad = TensorListPopBack.grad


@op("inputs: N*variant", "sum: variant", on="numpy")
class TensorListAdd(_StackOp):
    def shape_rule(self, inputs: list[Spec]) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace, inputs: list[Stack]) -> Stack:
        tops = []
        while len(inputs := [stack for stack in inputs if stack is not None]) > 1:
            terms = [stack[0] for stack in inputs]
            is_array = hasattr(terms[0], "shape")
            tops.append(functools.reduce(xp.add, map(xp.asarray, terms)) if is_array else self.kernel(xp, terms))
            inputs = [stack[1] for stack in inputs]
        total = inputs[0] if inputs else None
        for top in reversed(tops):
            total = top, total
        return total

    def grad(self, node: Operation, d_sum: Tensor) -> list[Tensor]:
        return [d_sum] * self.N

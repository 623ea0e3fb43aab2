"""Ops that call graph functions: once, for their gradients, as a branch or as a loop."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.graph import hooks
from stillflow.graph.functions import Function, add_call
from stillflow.graph.scopes import get_default_graph
from stillflow.ops import Array, Context, DType, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import zeros_for_missing

_CALLS: dict[str, Any] = {"context": True, "on": "numpy"}


class _Caller(Op):
    takes_any_array = True


def _through(function: Function, node: Operation, gradients: tuple[Any, ...]) -> list[Tensor]:
    """The gradients of the inputs of a node that calls a function."""
    inputs = [*node.inputs, *zeros_for_missing(node.outputs, gradients)]
    gradient = hooks.gradient_of_function(function)
    if function.has_own_gradient:
        return add_call(get_default_graph(), gradient, [*inputs, *gradient.captured]).outputs
    return raw.SymbolicGradient(inputs, Tout=[tensor.dtype for tensor in gradient.results], f=function)


@op("args: *Tin", "output: *Tout", **_CALLS)
class StatefulPartitionedCall(_Caller):
    Tout: Sequence[DType]
    f: Function
    config: str = ""
    config_proto: bytes = b""
    executor_type: str = ""

    def shape_rule(self, args: list[Spec]) -> list[Shape]:
        if len(args) != len(self.f.arguments):
            raise ValueError(f"The function {self.f.name} takes {len(self.f.arguments)} inputs, not {len(args)}")
        return [tensor.static_shape for tensor in self.f.results]

    def kernel(self, xp: Namespace, run: Context, args: list[Array]) -> list[Array]:
        return run.function(self.f)(args)

    def grad(self, node: Operation, *gradients: Any) -> Any:
        if self.f.python_gradient is not None:
            return self.f.python_gradient(node, *zeros_for_missing(node.outputs, gradients))
        return _through(self.f, node, gradients)


@op("args: *Tin", "output: *Tout", **_CALLS)
class PartitionedCall(StatefulPartitionedCall):
    pass


@op("args: *Tin", "output: *Tout", **_CALLS)
class LockedCall(_Caller):
    """A `CriticalSection`. TensorFlow has ops that lock and unlock instead."""

    Tout: Sequence[DType]
    f: Function
    shared_name: str

    def shape_rule(self, args: list[Spec]) -> list[Shape]:
        return [tensor.static_shape for tensor in self.f.results]

    def kernel(self, xp: Namespace, run: Context, args: list[Array]) -> list[Array]:
        lock = run.resource(("critical section", self.shared_name), threading.Lock)
        run.wait(lock, self.shared_name)
        try:
            return run.function(self.f)(args)
        finally:
            lock.release()


@op("input: *Tin", "output: *Tout", **_CALLS)
class SymbolicGradient(_Caller):
    """Takes a function's arguments and the gradients of its results, and gives those of its arguments."""

    Tout: Sequence[DType]
    f: Function

    def shape_rule(self, input: list[Spec]) -> list[Shape]:
        return [spec.shape if spec.dtype is dtype else Shape(None) for spec, dtype in zip(input, self.Tout)]

    def kernel(self, xp: Namespace, run: Context, input: list[Array]) -> list[Array]:
        return run.function(hooks.gradient_of_function(self.f))(input)

    def grad(self, node: Operation, *gradients: Any) -> list[Tensor]:
        return _through(hooks.gradient_of_function(self.f), node, gradients)


def _is_true(value: Array) -> bool:
    """A scalar is true unless it is zero or empty text; anything else, unless it has no elements."""
    return 0 not in value.shape if value.ndim else bool(value[()])


@op("cond: Tcond, input: *Tin", "output: *Tout", **_CALLS)
class If(_Caller):
    Tout: Sequence[DType]
    then_branch: Function
    else_branch: Function
    output_shapes: Sequence[Shape] = ()

    def kernel(self, xp: Namespace, run: Context, cond: Array, input: list[Array]) -> list[Array]:
        return run.function(self.then_branch if _is_true(cond) else self.else_branch)(input)


@op("cond: Tcond, input: *Tin", "output: *Tout", **_CALLS)
class StatelessIf(If):
    pass


@op("branch_index: int32, input: *Tin", "output: *Tout", static="branch_index", **_CALLS)
class Case(_Caller):
    Tout: Sequence[DType]
    branches: Sequence[Function]
    output_shapes: Sequence[Shape] = ()

    def kernel(self, xp: Namespace, run: Context, branch_index: int, input: list[Array]) -> list[Array]:
        return run.function(self.branches[branch_index if 0 <= branch_index < len(self.branches) else -1])(input)


@op("input: *T", "output: *T", **_CALLS)
class While(_Caller):
    cond: Function
    body: Function
    output_shapes: Sequence[Shape] = ()
    parallel_iterations: int = 10

    def kernel(self, xp: Namespace, run: Context, input: list[Array]) -> list[Array]:
        cond, body = run.function(self.cond), run.function(self.body)
        while _is_true(cond(input)[0]):
            run.check()
            input = body(input)
        return input


@op("input: *T", "output: *T", **_CALLS)
class StatelessWhile(While):
    pass


@op("start: int32, limit: int32, delta: int32, input: *T", "output: *T", static="start limit delta", **_CALLS)
class For(_Caller):
    body: Function

    def kernel(
        self, xp: Namespace, run: Context, start: int, limit: int, delta: int, input: list[Array]
    ) -> list[Array]:
        if start != limit and (limit - start) * delta <= 0:
            raise invalid(f"Invalid start/limit/delta: {start} {limit} {delta}")
        body = run.function(self.body)
        for index in range(start, limit, delta or 1):
            run.check()
            input = body([np.int32(index), *input])
        return input

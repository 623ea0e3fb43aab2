"""The bases of ops that work element by element."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, op
from stillflow.ops.gradient_helpers import conjugate, unbroadcast

# `@op` with the signatures that most of these ops have.
unary = functools.partial(op, "x: T", "y: T", on="size", fresh=True)
binary = functools.partial(op, "x: T, y: T", "z: T", on="size", fresh=True)
gradient_of_output = functools.partial(op, "y: T, dy: T", "z: T", on="size", fresh=True)

# The common functions of `xp` that take `out=`, and whose result has the dtype of their inputs.
_TAKE_OUT = ("add", "subtract", "multiply", "divide", "negative", "square", "sqrt", "exp", "log", "tanh")


class Elementwise(Op):
    """Broadcasts its inputs. A subclass names a `function` of `xp`, or defines a kernel."""

    function: ClassVar[str] = ""

    def shape_rule(self, *inputs: Spec) -> Shape:
        shape = inputs[0].shape
        for other in inputs[1:]:
            shape = shape.broadcast(other.shape)
        return shape

    def kernel(self, xp: Namespace, *inputs: Array) -> Array:
        return getattr(xp, self.function)(*inputs)

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Any] | None:
        return getattr(xp, self.function) if type(self).kernel is Elementwise.kernel else None

    def bind_overwriting(self, xp: Namespace, spare: list[int]) -> Callable[..., Any] | None:
        if self.function not in _TAKE_OUT or self.bind(xp, [None, None]) is not getattr(xp, self.function):
            return None
        function = getattr(xp, self.function)

        def kernel(*inputs: Array) -> Array:
            for at in spare:
                if _covers(inputs[at].shape, inputs[at - 1].shape):
                    return function(*inputs, out=inputs[at])
            return function(*inputs)

        return kernel


def _covers(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether broadcasting with `other` leaves `shape` as it is."""
    return len(shape) >= len(other) and all(theirs in (1, ours) for ours, theirs in zip(shape[::-1], other[::-1]))


class Unary(Elementwise):
    """A function y of x that is analytic, if it takes complex numbers."""

    def chain(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        """`dy` times the derivative. `x` and `y` are already conjugated."""
        raise NotImplementedError

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return self.chain(conjugate(node.inputs[0]), conjugate(node.outputs[0]), dy)


class Binary(Elementwise):
    """A function z of x and y that is analytic, if it takes complex numbers."""

    def chain(self, x: Tensor, y: Tensor, z: Tensor, dz: Tensor, /) -> tuple[Tensor | None, Tensor | None]:
        """`dz` times each partial derivative, in the shape of z. `x`, `y` and `z` are already conjugated."""
        raise NotImplementedError

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor | None, Tensor | None]:
        x, y = node.inputs
        dx, dy = self.chain(conjugate(x), conjugate(y), conjugate(node.outputs[0]), dz)
        return None if dx is None else unbroadcast(dx, x, y), None if dy is None else unbroadcast(dy, y, x)

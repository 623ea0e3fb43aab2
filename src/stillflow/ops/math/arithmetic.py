"""Sums, differences, products and quotients."""

from stillflow.graph.dtypes import NUMERIC, string
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op
from stillflow.ops.gradient_helpers import conjugate, unbroadcast
from stillflow.ops.math.elementwise import Elementwise


@op("x: T, y: T", "z: T", T=(*NUMERIC, string), on="size", fresh=True)
class Add(Elementwise):
    function = "add"

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor, Tensor]:
        x, y = node.inputs
        return unbroadcast(dz, x, y), unbroadcast(dz, y, x)


@op("x: T, y: T", "z: T", T=NUMERIC, on="size", fresh=True)
class AddV2(Add):
    pass


@op("x: T, y: T", "z: T", T=NUMERIC, on="size", fresh=True)
class Sub(Elementwise):
    function = "subtract"

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor, Tensor]:
        x, y = node.inputs
        return unbroadcast(dz, x, y), -unbroadcast(dz, y, x)


@op("x: T, y: T", "z: T", T=NUMERIC, on="size", fresh=True)
class Mul(Elementwise):
    function = "multiply"

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor, Tensor]:
        x, y = node.inputs
        return unbroadcast(dz * conjugate(y), x, y), unbroadcast(dz * conjugate(x), y, x)


@op("x: T", "y: T", T=NUMERIC, on="size", fresh=True)
class Neg(Elementwise):
    function = "negative"

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return -dy


@op("inputs: N*T", "sum: T", T=NUMERIC, on="size", fresh=True, sparse_gradient=True)
class AddN(Op):
    def shape_rule(self, inputs: list[Spec]) -> Shape:
        shape = inputs[0].shape
        for other in inputs[1:]:
            shape = shape.merge(other.shape)
        return shape

    def kernel(self, xp: Namespace, inputs: list[Array]) -> Array:
        shape = inputs[0].shape
        for other in inputs:
            if other.shape != shape:
                raise invalid(f"Inputs must have the same size and shape: {list(shape)} != {list(other.shape)}")
        total = inputs[0] + inputs[1] if len(inputs) > 1 else xp.copy(inputs[0])
        for other in inputs[2:]:
            total += other
        return total

    def grad(self, node: Operation, dy: Tensor) -> list[Tensor]:
        return [dy] * self.N

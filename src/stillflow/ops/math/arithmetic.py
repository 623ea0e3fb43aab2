"""Sums, differences and products."""

import functools
from collections.abc import Callable
from typing import Any

from stillflow.graph.dtypes import INEXACT, NUMERIC, REAL, string
from stillflow.graph.errors import FailedPreconditionError
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import conjugate, unbroadcast
from stillflow.ops.math.elementwise import Binary, Elementwise, binary, unary


@binary(T=(*NUMERIC, string))
class Add(Elementwise):
    function = "add"

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor, Tensor]:
        x, y = node.inputs
        return unbroadcast(dz, x, y), unbroadcast(dz, y, x)


@binary(T=NUMERIC)
class AddV2(Add):
    pass


@binary(T=NUMERIC)
class Sub(Elementwise):
    function = "subtract"

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor, Tensor]:
        x, y = node.inputs
        return unbroadcast(dz, x, y), -unbroadcast(dz, y, x)


@binary(T=NUMERIC)
class Mul(Elementwise):
    function = "multiply"

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor, Tensor]:
        x, y = node.inputs
        return unbroadcast(dz * conjugate(y), x, y), unbroadcast(dz * conjugate(x), y, x)


@binary(T=INEXACT)
class MulNoNan(Binary):
    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        return xp.where(y == 0, y, x * y)

    def chain(self, x: Tensor, y: Tensor, z: Tensor, dz: Tensor) -> tuple[Tensor, Tensor]:
        return raw.MulNoNan(dz, y), raw.MulNoNan(x, dz)


@binary(T=NUMERIC)
class SquaredDifference(Elementwise):
    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        difference = x - y
        difference *= xp.conj(difference) if self.T.is_complex else difference
        return difference

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor, Tensor]:
        x, y = node.inputs
        dx = dz * 2 * (x - y)
        return unbroadcast(dx, x, y), -unbroadcast(dx, y, x)


@unary(T=NUMERIC)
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

    def kernel(self, xp: Namespace, inputs: list[Array], into: int | None = None) -> Array:
        shape = inputs[0].shape
        for other in inputs:
            if other.shape != shape:
                raise invalid(f"Inputs must have the same size and shape: {list(shape)} != {list(other.shape)}")
        if len(inputs) == 1:
            return xp.copy(inputs[0])
        total = inputs[0] + inputs[1] if into is None else xp.add(inputs[0], inputs[1], out=inputs[into])
        for other in inputs[2:]:
            total += other
        return total

    def bind_overwriting(self, xp: Namespace, spare: list[int]) -> Callable[..., Any] | None:
        return functools.partial(self.kernel, xp, into=spare[0]) if spare[0] < 2 else None

    def grad(self, node: Operation, dy: Tensor) -> list[Tensor]:
        return [dy] * self.N


@op("inputs: N*T", "sum: T", T=NUMERIC, on="size", fresh=True, sparse_gradient=True)
class AccumulateNV2(AddN):
    shape: Shape

    def shape_rule(self, inputs: list[Spec]) -> Shape:
        return super().shape_rule(inputs).merge(self.shape)


@op("a: T, b: T", "product: T", T=REAL, fresh=True)
class Cross(Op):
    def shape_rule(self, a: Spec, b: Spec) -> Shape:
        shape = a.shape.with_rank_at_least(1).merge(b.shape)
        return shape.merge(shape.with_dim(-1, 3))

    def kernel(self, xp: Namespace, a: Array, b: Array) -> Array:
        if a.shape != b.shape:
            raise invalid(f"Both inputs must be of same shape: {list(a.shape)} vs. {list(b.shape)}")
        if not a.ndim:
            raise invalid("Input must be at least 1D")
        if a.shape[-1] != 3:
            raise FailedPreconditionError.of("Cross-products are only defined for 3-element vectors.")
        return xp.stack([a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))], -1)

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, Tensor]:
        a, b = node.inputs
        return raw.Cross(b, dy), raw.Cross(dy, a)

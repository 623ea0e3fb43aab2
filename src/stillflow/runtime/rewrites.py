"""Patterns of calls that have a cheaper form. The ops that replace them exist only in plans."""

from __future__ import annotations

from collections.abc import Callable

from stillflow.ops import Array, Namespace, Op, invalid, op
from stillflow.runtime.steps import Call, Use, Value

_FEWEST_FUSED_PRODUCTS = 8


def rewrite(call: Call) -> list[Value] | None:
    """Makes a call cheaper in place, or returns the values that make it needless."""
    pattern = _PATTERNS.get(call.node.type)
    return None if pattern is None else pattern(call)


def _maker(user: Call, use: Use, op_type: str) -> Call | None:
    """The call of this type that made a value, if the user could take over that call's inputs."""
    maker = use.value.maker
    if not isinstance(maker, Call) or maker.rule.signature.type != op_type:
        return None
    # A variable must be read at its own time, and a loop holds on only to what it is known to capture.
    return maker if not maker.reads and maker.node.loop is user.node.loop else None


@op("gradient: T, shape: int32", "output: T", name="_SumToShape", static="shape", on="size")
class SumToShape(Op):
    def kernel(self, xp: Namespace, gradient: Array, shape: list[int]) -> Array:
        if gradient.shape == tuple(shape):
            return gradient
        extra = gradient.ndim - len(shape)
        axes = (*range(extra), *[axis for axis, size in enumerate(shape, extra) if size == 1])
        return xp.accurate_sum(gradient, axes).reshape(shape)


def _fuse_unbroadcast(reshape: Call) -> None:
    """`Reshape(Sum(g, BroadcastGradientArgs(s, ...)), s)`, which follows the gradient of most binary ops."""
    summed, shape = reshape.inputs
    total = _maker(reshape, summed, "Sum")
    axes = total and _maker(reshape, total.inputs[1], "BroadcastGradientArgs")
    if total and axes and axes.inputs[axes.outputs.index(total.inputs[1].value)].value is shape.value:
        reshape.rule = SumToShape(reshape.node.name, {"T": reshape.rule.T})
        reshape.take([total.inputs[0], shape])


@op("a: N*T, b: N*T, others: M*T", "sum: T", name="_SumOfProducts", on="size", fresh=True)
class SumOfProducts(Op):
    """The sum of each `a[i].T @ b[i]` and of the others."""

    def kernel(self, xp: Namespace, a: list[Array], b: list[Array], others: list[Array]) -> Array:
        if any(left.ndim != 2 or right.ndim != 2 or left.shape[0] != right.shape[0] for left, right in zip(a, b)):
            raise invalid("Matrix size-incompatible in a sum of products")
        total = xp.dot(xp.concatenate(a, 0).T, xp.concatenate(b, 0))
        for other in others:
            if other.shape != total.shape:
                raise invalid(f"Inputs must have the same size and shape: {list(total.shape)} != {list(other.shape)}")
            total += other
        return total


def _fuse_products(total: Call) -> None:
    """An unrolled network sums a small product for each step into a weight's gradient; one large one is quicker."""
    products, others = [], []
    for use in total.inputs:
        product = _maker(total, use, "MatMul")
        if product and product.rule.transpose_a and not product.rule.transpose_b:
            products.append(product.inputs)
        else:
            others.append(use)
    if len(products) >= _FEWEST_FUSED_PRODUCTS:
        total.rule = SumOfProducts(total.node.name, {"T": total.rule.T, "N": len(products), "M": len(others)})
        total.take([*(a for a, _ in products), *(b for _, b in products), *others])


_PATTERNS: dict[str, Callable[[Call], list[Value] | None]] = {"Reshape": _fuse_unbroadcast, "AddN": _fuse_products}

"""Matrix products."""

import math
from collections.abc import Callable
from typing import Any

from stillflow.graph.dtypes import INDEX, INEXACT
from stillflow.graph.shapes import merge_dims
from stillflow.ops import UNKNOWN, Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import conjugate, shape_of

_TYPES = INEXACT + INDEX
_PRODUCTS_PER_ELEMENT = 64  # BLAS multiplies and adds this many in the time that an elementwise op takes for one


def _product_shape(a: Shape, b: Shape, flip_a: bool, flip_b: bool) -> Shape:
    rows, inner_a = (a[-1], a[-2]) if flip_a else (a[-2], a[-1])
    inner_b, columns = (b[-1], b[-2]) if flip_b else (b[-2], b[-1])
    merge_dims(inner_a, inner_b)
    return Shape([rows, columns])


@op("a: T, b: T", "product: T", T=_TYPES, on="size", fresh=True)
class MatMul(Op):
    transpose_a: bool = False
    transpose_b: bool = False

    def shape_rule(self, a: Spec, b: Spec) -> Shape:
        return _product_shape(a.shape.with_rank(2), b.shape.with_rank(2), self.transpose_a, self.transpose_b)

    def kernel(self, xp: Namespace, a: Array, b: Array) -> Array:
        if a.ndim != 2 or b.ndim != 2:
            raise invalid(f"In[{int(a.ndim == 2)}] is not a matrix: the shapes are {list(a.shape)} and {list(b.shape)}")
        left, right = a.T if self.transpose_a else a, b.T if self.transpose_b else b
        if left.shape[1] != right.shape[0]:
            raise invalid(f"Matrix size-incompatible: In[0]: {Shape(a.shape)}, In[1]: {Shape(b.shape)}")
        return xp.dot(left, right)

    def work(self, a: tuple[int, ...], b: tuple[int, ...]) -> int:
        return math.prod(a) * b[not self.transpose_b] // _PRODUCTS_PER_ELEMENT if len(b) == 2 else 0

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, Tensor]:
        def product(a: Tensor, b: Tensor, flip_a: bool, flip_b: bool) -> Tensor:
            return raw.MatMul(a, b, transpose_a=flip_a, transpose_b=flip_b)

        a, b = map(conjugate, node.inputs)
        return _product_gradients(product, a, b, dy, self.transpose_a, self.transpose_b)


def _product_gradients(
    product: Callable[..., Any], a: Tensor, b: Tensor, dy: Tensor, flip_a: bool, flip_b: bool
) -> tuple[Tensor, Tensor]:
    da = product(b, dy, flip_b, True) if flip_a else product(dy, b, False, not flip_b)
    db = product(dy, a, True, flip_a) if flip_b else product(a, dy, not flip_a, False)
    return da, db


@op("x: T, y: T", "output: T", T=_TYPES, on="size", fresh=True)
class BatchMatMulV2(Op):
    adj_x: bool = False
    adj_y: bool = False

    def shape_rule(self, x: Spec, y: Spec) -> Shape:
        matrix = _product_shape(x.shape.with_rank_at_least(2), y.shape.with_rank_at_least(2), self.adj_x, self.adj_y)
        return UNKNOWN if None in (x.shape.rank, y.shape.rank) else x.shape[:-2].broadcast(y.shape[:-2]) + matrix

    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        if x.ndim < 2 or y.ndim < 2:
            raise invalid(f"Both inputs must have ndims >= 2: the shapes are {list(x.shape)} and {list(y.shape)}")
        return xp.matmul(self._adjoint(xp, x) if self.adj_x else x, self._adjoint(xp, y) if self.adj_y else y)

    def work(self, x: tuple[int, ...], y: tuple[int, ...]) -> int:
        if len(x) < 2 or len(y) < 2:
            return 0
        rows, columns = x[-1 if self.adj_x else -2], y[-2 if self.adj_y else -1]
        return max(math.prod(x) * columns, math.prod(y) * rows) // _PRODUCTS_PER_ELEMENT

    def _adjoint(self, xp: Namespace, x: Array) -> Array:
        return (xp.conj(x) if self.T.is_complex else x).swapaxes(-1, -2)

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, Tensor]:
        def product(x: Tensor, y: Tensor, adj_x: bool, adj_y: bool) -> Tensor:
            return raw.BatchMatMulV2(x, y, adj_x=adj_x, adj_y=adj_y)

        x, y = node.inputs
        dx, dy = _product_gradients(product, x, y, dy, self.adj_x, self.adj_y)
        if x.static_shape[:-2].is_known and x.static_shape[:-2] == y.static_shape[:-2]:
            return dx, dy
        x_shape, y_shape = shape_of(x), shape_of(y)
        x_axes, y_axes = raw.BroadcastGradientArgs(x_shape[:-2], y_shape[:-2])
        return raw.Reshape(raw.Sum(dx, x_axes), x_shape), raw.Reshape(raw.Sum(dy, y_axes), y_shape)


@op("x: T, y: T", "output: T", T=_TYPES, on="size", fresh=True)
class BatchMatMul(BatchMatMulV2):
    """The older op, whose batch axes must match."""

    def shape_rule(self, x: Spec, y: Spec) -> Shape:
        return x.shape[:-2].merge(y.shape[:-2]) + Shape(super().shape_rule(x, y)[-2:].with_rank(2))

    def kernel(self, xp: Namespace, x: Array, y: Array) -> Array:
        if x.shape[:-2] != y.shape[:-2]:
            raise invalid(f"In[0] and In[1] must have the same batch dimensions: {list(x.shape)} vs. {list(y.shape)}")
        return super().kernel(xp, x, y)

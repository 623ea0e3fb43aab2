"""Arithmetic between a sparse tensor and a dense one. The indices may come in any order, and repeats add up."""

from typing import Any

import numpy as np

from stillflow.graph.dtypes import INDEX, NUMERIC, int64
from stillflow.graph.shapes import merge_dims
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gather.indexing import truncating_divide
from stillflow.ops.gradient_helpers import conjugate, shape_of
from stillflow.ops.sparse.parts import check_bounds, check_parts, indices_shape, offsets

_MOST_TERMS = 1 << 26  # of a product that a GPU holds at a time


@op(
    "a_indices: Tindices, a_values: T, a_shape: int64, b: T",
    "product: T",
    T=NUMERIC,
    Tindices=INDEX,
    static="a_shape",
    on="numpy",
    fresh=True,
)
class SparseTensorDenseMatMul(Op):
    adjoint_a: bool = False
    adjoint_b: bool = False

    def shape_rule(self, a_indices: Spec, a_values: Spec, a_shape: Spec, b: Spec) -> Shape:
        indices_shape(a_indices, a_values, a_shape)
        rows, inner_a = a_shape.as_shape().with_rank(2)[:: -1 if self.adjoint_a else 1]
        inner_b, columns = b.shape.with_rank(2)[:: -1 if self.adjoint_b else 1]
        merge_dims(inner_a, inner_b)
        return Shape([rows, columns])

    def kernel(self, xp: Namespace, indices: Array, values: Array, shape: list[int], b: Array) -> Array:
        import scipy.sparse

        self._check(indices, values, shape, b)
        if self.adjoint_a:
            indices, values, shape = indices[:, ::-1], values.conj(), shape[::-1]
        if self.adjoint_b:
            b = b.T.conj()
        if self.T.is_floating and self.T.size < 4:  # SciPy has no half precision.
            values, b = values.astype(np.float32), b.astype(np.float32)
        product = scipy.sparse.coo_array((values, tuple(indices.T)), shape=tuple(shape)) @ b
        return product.reshape(shape[0], b.shape[1]).astype(self.T.numpy, copy=False)

    def native_kernel(self, xp: Namespace, indices: Array, values: Array, shape: list[int], b: Array) -> Array:
        (height, inner), b = shape[:: -1 if self.adjoint_a else 1], b.T if self.adjoint_b else b
        if (*values.shape, 2) != indices.shape or b.ndim != 2 or b.shape[0] != inner:
            raise invalid("The shapes do not fit")
        rows, columns = indices[:, int(self.adjoint_a)], indices[:, int(not self.adjoint_a)]
        product = xp.zeros((height, b.shape[1]), b.dtype)
        xp.nest(xp.picked(product, (rows,)), "multiply", [xp.picked(b, (columns,)), values[:, None]], b.dtype, "add")
        return product

    def gpu_kernel(self, xp: Namespace, indices: Array, values: Array, shape: list[int], b: Array) -> Array:
        self._check(xp.to_numpy(indices), values, shape, b)
        rows, columns = indices[:, int(self.adjoint_a)], indices[:, int(not self.adjoint_a)]
        values, b = xp.conj(values) if self.adjoint_a else values, xp.conj(b.T) if self.adjoint_b else b
        product = xp.zeros((shape[self.adjoint_a], b.shape[1]), self.T.numpy)
        stride = _MOST_TERMS // max(b.shape[1], 1) + 1
        for part in (slice(start, start + stride) for start in range(0, len(values), stride)):
            xp.add_rows(product, rows[part], xp.take(b, columns[part], 0) * values[part, None])
        return product

    def _check(self, indices: Array, values: Array, shape: list[int], b: Array) -> None:
        check_parts(indices, values, shape)
        if len(shape) != 2 or b.ndim != 2:
            raise invalid(f"Both operands must be matrices, but their shapes are {Shape(shape)} and {Shape(b.shape)}")
        check_bounds(indices, shape)
        inner_a, inner_b = shape[not self.adjoint_a], b.shape[self.adjoint_b]
        if inner_a != inner_b:
            raise invalid(
                f"Cannot multiply A and B because inner dimension does not match: {inner_a} vs. {inner_b}. "
                "Did you forget a transpose?"
            )

    def grad(self, node: Operation, dy: Tensor) -> tuple[None, Tensor, None, Tensor]:
        indices, values, shape, b = node.inputs
        db = raw.SparseTensorDenseMatMul(indices, values, shape, dy, adjoint_a=not self.adjoint_a)
        if self.adjoint_b:
            b, db = conjugate(raw.Transpose(b, [1, 0])), conjugate(raw.Transpose(db, [1, 0]))
        rows, columns = raw.Unpack(indices, num=2, axis=1)[:: -1 if self.adjoint_a else 1]
        da = raw.Sum(raw.GatherV2(dy, rows, 0) * conjugate(raw.GatherV2(b, columns, 0)), 1)
        return None, conjugate(da) if self.adjoint_a else da, None, db


@op(
    "a_indices: Tindices, a_values: T, a_shape: Tindices, b: T",
    "output: T",
    T=NUMERIC,
    Tindices=INDEX,
    static="a_shape",
    on="numpy",
    fresh=True,
)
class SparseTensorDenseAdd(Op):
    def shape_rule(self, a_indices: Spec, a_values: Spec, a_shape: Spec, b: Spec) -> Shape:
        return b.shape

    def kernel(self, xp: Namespace, indices: Array, values: Array, shape: list[int], b: Array) -> Array:
        check_parts(indices, values, shape)
        if b.shape != tuple(shape):
            raise invalid(f"The two operands have different shapes: {Shape(shape)} vs. {Shape(b.shape)}")
        output = xp.copy(b)
        xp.add_rows(output.reshape(-1), offsets(indices, shape), values)
        return output

    def grad(self, node: Operation, dy: Tensor) -> tuple[None, Tensor, None, Tensor]:
        return None, raw.GatherNd(dy, node.inputs[0]), None, dy


class _SparseDenseCwise(Op):
    """Gives the new values. The dense operand is broadcast to the sparse one, and never the other way."""

    def apply(self, values: Array, partners: Array) -> Array:
        raise NotImplementedError

    def partials(self, values: Tensor, partners: Tensor, dy: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def shape_rule(self, sp_indices: Spec, sp_values: Spec, sp_shape: Spec, dense: Spec) -> Shape:
        return indices_shape(sp_indices, sp_values, sp_shape)[:1]

    def kernel(self, xp: Namespace, indices: Array, values: Array, shape: list[int], dense: Array) -> Array:
        check_parts(indices, values, shape)
        check_bounds(indices, shape)
        aligned = shape[len(shape) - dense.ndim :]
        if dense.ndim > len(shape) or any(size not in (1, wanted) for size, wanted in zip(dense.shape, aligned)):
            raise invalid(
                "SparseDenseBinaryOpShared broadcasts dense to sparse only; got incompatible shapes: "
                f"{Shape(shape)} vs. {Shape(dense.shape)}"
            )
        return self.apply(values, np.broadcast_to(dense, aligned)[tuple(indices.T[len(shape) - dense.ndim :])])

    def grad(self, node: Operation, dy: Tensor) -> tuple[None, Tensor, None, Tensor]:
        indices, values, shape, dense = node.inputs
        dense_shape = shape_of(dense, int64)
        full_rank = raw.ConcatV2([raw.OnesLike(shape)[raw.Rank(dense) :], dense_shape], 0)
        coordinates = raw.Minimum(indices, full_rank - 1)
        partners = raw.GatherNd(raw.Reshape(dense, full_rank), coordinates)
        d_values, d_partners = self.partials(conjugate(values), conjugate(partners), dy)
        return None, d_values, None, raw.Reshape(raw.ScatterNd(coordinates, d_partners, full_rank), dense_shape)


_cwise: Any = op(
    "sp_indices: int64, sp_values: T, sp_shape: int64, dense: T", "output: T", T=NUMERIC, static="sp_shape", on="numpy"
)


@_cwise
class SparseDenseCwiseAdd(_SparseDenseCwise):
    def apply(self, values: Array, partners: Array) -> Array:
        return values + partners

    def partials(self, values: Tensor, partners: Tensor, dy: Tensor) -> tuple[Tensor, Tensor]:
        return dy, dy


@_cwise
class SparseDenseCwiseMul(_SparseDenseCwise):
    def apply(self, values: Array, partners: Array) -> Array:
        return values * partners

    def partials(self, values: Tensor, partners: Tensor, dy: Tensor) -> tuple[Tensor, Tensor]:
        return dy * partners, dy * values


@_cwise
class SparseDenseCwiseDiv(_SparseDenseCwise):
    def apply(self, values: Array, partners: Array) -> Array:
        return truncating_divide(values, partners)

    def partials(self, values: Tensor, partners: Tensor, dy: Tensor) -> tuple[Tensor, Tensor]:
        return dy / partners, -dy * values / raw.Square(partners)

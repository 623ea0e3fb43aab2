"""Ops on the diagonals of matrices."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from stillflow.graph.conversion import constant
from stillflow.graph.dtypes import INDEX, INEXACT, string
from stillflow.graph.releases import Change
from stillflow.graph.shapes import Dim
from stillflow.ops import UNKNOWN, Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import zeros_like


def _require_rank(name: str, x: Array, least: int) -> None:
    if x.ndim < least:
        raise invalid(f"{name} must be at least {least}-dim, but its shape is {list(x.shape)}")


class _Band(NamedTuple):
    """Adjacent diagonals. Several are stored as the rows of a matrix, the highest first, each padded at its end."""

    lowest: int = 0
    highest: int = 0

    @staticmethod
    def of(k: Any) -> "_Band":
        ends = k if isinstance(k, list) else [k]
        if len(ends) not in (1, 2) or ends[0] > ends[-1]:
            raise ValueError(f"k must be one diagonal, or a lower and an upper one, but it is {k}")
        return _Band(ends[0], ends[-1])

    @property
    def rows(self) -> tuple[int, ...]:
        """What the band adds to the stored shape before the length."""
        return () if self.lowest == self.highest else (self.highest - self.lowest + 1,)

    def stored_shape(self, matrices: Shape) -> Shape:
        rows, columns = matrices.with_rank_at_least(2)[-2], matrices[-1]
        length = None
        if rows is not None and columns is not None:
            if any(k and not -rows < k < columns for k in self):
                raise ValueError(f"The diagonals {list(self)} are out of bound for a matrix of shape {matrices[-2:]}")
            length = min(rows + min(self.highest, 0), columns - max(self.lowest, 0))
        return matrices[:-2] + Shape([*self.rows, length])

    def matrix_shape(self, stored: Shape, rows: Dim, columns: Dim) -> Shape:
        """A size of -1 is the least that holds the band; when both are, the matrix is square."""
        length = stored.with_rank_at_least(1 + len(self.rows))[-1]
        batch = stored[: -1 - len(self.rows)]
        if length is None or rows is None or columns is None:
            return batch + Shape(None if size == -1 else size for size in (rows, columns))
        least = length - min(self.highest, 0), length + max(self.lowest, 0)
        if rows == columns == -1:
            rows = columns = max(least)
        shape = batch + Shape([least[0] if rows == -1 else rows, least[1] if columns == -1 else columns])
        self.check(stored, shape)
        return shape

    def check(self, stored: Shape, matrices: Shape) -> None:
        if not self.stored_shape(matrices).is_compatible_with(stored):
            raise ValueError(f"Diagonals of shape {stored} do not fit matrices of shape {matrices}")

    def places(self, xp: Namespace, rows: int, columns: int) -> Iterator[tuple[Any, Any]]:
        """For each diagonal, its index in the matrices and its index in the stored form."""
        for position, k in enumerate(range(self.highest, self.lowest - 1, -1)):
            steps = xp.arange(min(rows + min(k, 0), columns - max(k, 0)))
            stored = (..., position, slice(len(steps))) if self.rows else (...,)
            yield (..., steps - min(k, 0), steps + max(k, 0)), stored

    def write(self, xp: Namespace, matrices: Array, diagonals: Array) -> Array:
        for in_matrix, stored in self.places(xp, *matrices.shape[-2:]):
            matrices[in_matrix] = diagonals[stored]
        return matrices

    def read(self, xp: Namespace, matrices: Array, padding: Any) -> Array:
        _require_rank("input", matrices, 2)
        diagonals = xp.full(self.stored_shape(Shape(matrices.shape)).dims, padding, xp.dtype(matrices))
        for in_matrix, stored in self.places(xp, *matrices.shape[-2:]):
            diagonals[stored] = matrices[in_matrix]
        return diagonals

    def replace(self, xp: Namespace, matrices: Array, diagonals: Array) -> Array:
        _require_rank("input", matrices, 2)
        _require_rank("diagonal", diagonals, 1)
        self.check(Shape(diagonals.shape), Shape(matrices.shape))
        return self.write(xp, xp.copy(matrices), diagonals)


_MAIN = _Band()


@op("diagonal: T", "output: T", fresh=True)
class MatrixDiag(Op):
    def shape_rule(self, diagonal: Spec) -> Shape:
        return _MAIN.matrix_shape(diagonal.shape, -1, -1)

    def kernel(self, xp: Namespace, diagonal: Array) -> Array:
        _require_rank("diagonal" if Change.LONGER_ERROR_PHRASES else "input", diagonal, 1)
        shape = _MAIN.matrix_shape(Shape(diagonal.shape), -1, -1)
        return _MAIN.write(xp, xp.full(shape.dims, b"" if self.T is string else 0, self.T.numpy), diagonal)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.MatrixDiagPart(dy)


@op("input: T", "diagonal: T", fresh=True)
class MatrixDiagPart(Op):
    def shape_rule(self, input: Spec) -> Shape:
        return _MAIN.stored_shape(input.shape)

    def kernel(self, xp: Namespace, input: Array) -> Array:
        return _MAIN.read(xp, input, 0)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.MatrixSetDiag(zeros_like(node.inputs[0]), dy)


@op("input: T, diagonal: T", "output: T", fresh=True)
class MatrixSetDiag(Op):
    def shape_rule(self, input: Spec, diagonal: Spec) -> Shape:
        _MAIN.check(diagonal.shape.with_rank_at_least(1), input.shape)
        return input.shape.merge(diagonal.shape[:-1] + Shape.unknown(2))

    def kernel(self, xp: Namespace, input: Array, diagonal: Array) -> Array:
        return _MAIN.replace(xp, input, diagonal)

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, Tensor]:
        return raw.MatrixSetDiag(dy, zeros_like(node.inputs[1])), raw.MatrixDiagPart(dy)


@op(
    "diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T",
    "output: T",
    static="k num_rows num_cols",
    fresh=True,
)
class MatrixDiagV2(Op):
    def shape_rule(self, diagonal: Spec, k: Spec, num_rows: Spec, num_cols: Spec, padding_value: Spec) -> Shape:
        padding_value.shape.with_rank(0)
        if k.value is None:
            return UNKNOWN
        return _Band.of(k.value).matrix_shape(diagonal.shape, num_rows.value, num_cols.value)

    def kernel(self, xp: Namespace, diagonal: Array, k: Any, rows: int, columns: int, padding_value: Array) -> Array:
        _require_rank("diagonal", diagonal, 1)
        band = _Band.of(k)
        shape = band.matrix_shape(Shape(diagonal.shape), rows, columns)
        return band.write(xp, xp.full(shape.dims, padding_value, self.T.numpy), diagonal)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.MatrixDiagPartV2(dy, node.inputs[1], constant(0, self.T))


@op("input: T, k: int32, padding_value: T", "diagonal: T", static="k", fresh=True)
class MatrixDiagPartV2(Op):
    def shape_rule(self, input: Spec, k: Spec, padding_value: Spec) -> Shape:
        padding_value.shape.with_rank(0)
        return UNKNOWN if k.value is None else _Band.of(k.value).stored_shape(input.shape)

    def kernel(self, xp: Namespace, input: Array, k: Any, padding_value: Array) -> Array:
        return _Band.of(k).read(xp, input, padding_value)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.MatrixSetDiagV2(zeros_like(node.inputs[0]), dy, node.inputs[1])


@op("input: T, diagonal: T, k: int32", "output: T", static="k", fresh=True)
class MatrixSetDiagV2(Op):
    def shape_rule(self, input: Spec, diagonal: Spec, k: Spec) -> Shape:
        if k.value is None:
            return input.shape.with_rank_at_least(2)
        band = _Band.of(k.value)
        band.check(diagonal.shape, input.shape)
        return input.shape.merge(diagonal.shape[: -1 - len(band.rows)] + Shape.unknown(2))

    def kernel(self, xp: Namespace, input: Array, diagonal: Array, k: Any) -> Array:
        return _Band.of(k).replace(xp, input, diagonal)

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, Tensor]:
        _, diagonal, k = node.inputs
        return raw.MatrixSetDiagV2(dy, zeros_like(diagonal), k), raw.MatrixDiagPartV2(dy, k, constant(0, self.T))


@op("diagonal: T", "output: T", T=INEXACT + INDEX, fresh=True)
class Diag(Op):
    """Doubles the rank: the input lies where the first half of the coordinates equals the second."""

    def shape_rule(self, diagonal: Spec) -> Shape:
        return diagonal.shape.with_rank_at_least(1) + diagonal.shape

    def kernel(self, xp: Namespace, diagonal: Array) -> Array:
        if not diagonal.ndim:
            raise invalid("Input must be at least rank 1, got 0")
        size = xp.size(diagonal)
        return _MAIN.write(xp, xp.zeros([size, size], self.T.numpy), diagonal.reshape(size)).reshape(diagonal.shape * 2)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.DiagPart(dy)


@op("input: T", "diagonal: T", T=INEXACT + INDEX, fresh=True)
class DiagPart(Op):
    def shape_rule(self, input: Spec) -> Shape:
        return _half(input.shape)

    def kernel(self, xp: Namespace, input: Array) -> Array:
        half = input.shape[: _half(Shape(input.shape)).rank]
        return _MAIN.read(xp, input.reshape(math.prod(half), math.prod(half)), 0).reshape(half)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.Diag(dy)


def _half(shape: Shape) -> Shape:
    if shape.rank is None:
        return UNKNOWN
    if shape.rank % 2 or not shape.rank:
        raise ValueError(f"Input must have even and non-zero rank, input rank is {shape.rank}")
    return shape[: shape.rank // 2].merge(shape[shape.rank // 2 :])


@op("input: T, num_lower: Tindex, num_upper: Tindex", "band: T", Tindex=INDEX, static="num_lower num_upper", fresh=True)
class MatrixBandPart(Op):
    def shape_rule(self, input: Spec, num_lower: Spec, num_upper: Spec) -> Shape:
        return input.shape

    def kernel(self, xp: Namespace, input: Array, num_lower: int, num_upper: int) -> Array:
        Shape(input.shape).with_rank_at_least(2)
        rows, columns = input.shape[-2:]
        if num_lower > rows or num_upper > columns:
            raise invalid(
                f"num_lower and num_upper must be negative or at most {rows} and {columns}, "
                f"but they are {num_lower} and {num_upper}"
            )
        k = xp.arange(columns) - xp.arange(rows)[:, None]
        inside = (k >= -(rows if num_lower < 0 else num_lower)) & (k <= (columns if num_upper < 0 else num_upper))
        return xp.where(inside, input, xp.full((), b"" if self.T is string else 0, self.T.numpy))

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.MatrixBandPart(dy, *node.inputs[1:])

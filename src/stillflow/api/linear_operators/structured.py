"""Operators that a vector or two describe: zeros, reflections and Toeplitz matrices."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones, zeros
from stillflow.api.array.growing import broadcast_to
from stillflow.api.array.joining import concat
from stillflow.api.array.shapes import broadcast_dynamic_shape, constant_value_as_shape
from stillflow.api.assertions.shapes import assert_rank
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.gather.gathers import gather
from stillflow.api.linalg.products import matmul
from stillflow.api.linear_operators.base import Hint, LinearOperator, oriented, settled
from stillflow.api.linear_operators.matrices import _with_rank
from stillflow.api.math.complex_numbers import conj
from stillflow.api.math.reductions import reduce_sum
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.errors import InvalidArgumentError
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Operation, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


class LinearOperatorZeros(LinearOperator):
    def __init__(
        self,
        num_rows: Any,
        num_columns: Any = None,
        batch_shape: Any = None,
        dtype: Any = None,
        is_non_singular: Hint = False,
        is_self_adjoint: Hint = True,
        is_positive_definite: Hint = False,
        is_square: Hint = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorZeros",
    ) -> None:
        if is_non_singular or is_positive_definite:
            raise ValueError("A zero operator is always singular, and never positive definite.")
        if is_square and not is_self_adjoint:
            raise ValueError("A square zero operator is always self adjoint.")
        super().__init__(dtype or dtypes.float32, None, False, is_self_adjoint, False, is_square, name)
        sizes = [cast(size, dtypes.int32) for size in (num_rows, num_rows if num_columns is None else num_columns)]
        batch = cast(convert_to_tensor([] if batch_shape is None else batch_shape, dtype_hint=dtypes.int32), "int32")
        self._sizes = concat([batch, raw.Pack(sizes)], 0)
        self._static = constant_value_as_shape(self._sizes)
        if assert_proper_shapes:
            self._sizes = with_dependencies([assert_rank(batch, 1)], self._sizes)

    def _shape(self) -> TensorShape:
        return self._static

    def _shape_tensor(self) -> Tensor:
        return self._sizes

    def _to_dense(self) -> Tensor:
        return zeros(self._sizes, self.dtype)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        given = shape_of(oriented(x, adjoint_arg))
        batch = broadcast_dynamic_shape(self._sizes[:-2], given[:-2])
        return zeros(concat([batch, [self._sizes[-1 if adjoint else -2], given[-1]]], 0), self.dtype)

    def _determinant(self) -> Tensor:
        return zeros(self._sizes[:-2], self.dtype)

    def _assert_non_singular(self) -> Operation:
        raise InvalidArgumentError(None, None, "Zero operators are always non-invertible.")


class LinearOperatorHouseholder(LinearOperator):
    """The reflection in the plane across `reflection_axis`."""

    def __init__(
        self,
        reflection_axis: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorHouseholder",
    ) -> None:
        self.reflection_axis = axis = _with_rank(reflection_axis, "reflection_axis", 1)
        super().__init__(
            axis.dtype,
            [axis],
            is_non_singular,
            settled(is_self_adjoint, True, "A Householder operator is always self adjoint."),
            settled(is_positive_definite, False, "A Householder operator is always non-positive definite."),
            settled(is_square, True, "A Householder operator is always square."),
            name,
        )

    def _shape(self) -> TensorShape:
        return self.reflection_axis.shape.concatenate(self.reflection_axis.shape[-1:])

    def _shape_tensor(self) -> Tensor:
        sizes = shape_of(convert_to_tensor(self.reflection_axis))
        return concat([sizes, sizes[-1:]], 0)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        axis, x = self.reflection_axis[..., None], oriented(x, adjoint_arg)
        along = reduce_sum(conj(axis) * x, -2, keepdims=True) / reduce_sum(conj(axis) * axis, -2, keepdims=True)
        return x - 2 * axis * along

    _solve = _matmul  # type: ignore[assignment]

    def _determinant(self) -> Tensor:
        return -ones(self.batch_shape_tensor(), self.dtype)

    def _log_abs_determinant(self) -> Tensor:
        return zeros(self.batch_shape_tensor(), self.dtype)


class LinearOperatorToeplitz(LinearOperator):
    """Constant along each diagonal. The first entry of `row` is not used."""

    def __init__(
        self,
        col: Any,
        row: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorToeplitz",
    ) -> None:
        self.col, self.row = _with_rank(col, "col", 1), _with_rank(row, "row", 1)
        self.col.shape[-1:].assert_is_compatible_with(self.row.shape[-1:])
        is_square = settled(is_square, True, "Only square Toeplitz operators currently supported.")
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(self.col.dtype, [self.col, self.row], *hints, name)

    def _shape(self) -> TensorShape:
        vectors = TensorShape(self.col.shape.static.broadcast(self.row.shape.static))
        return vectors.concatenate(vectors[-1:])

    def _to_dense(self) -> Tensor:
        sizes = broadcast_dynamic_shape(*(shape_of(convert_to_tensor(each)) for each in (self.col, self.row)))
        diagonals = concat([broadcast_to(self.row, sizes)[..., :0:-1], broadcast_to(self.col, sizes)], -1)
        steps = raw.Range(0, sizes[-1], 1)
        return gather(diagonals, steps[:, None] - steps + sizes[-1] - 1, axis=-1)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return matmul(self.to_dense(), x, adjoint_a=adjoint, adjoint_b=adjoint_arg)

"""Bijectors to and between triangular and positive definite matrices."""

import math
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import eye, zeros
from stillflow.api.array.diagonals import matrix_band_part, matrix_diag_part
from stillflow.api.assertions.values import assert_equal, assert_positive
from stillflow.api.bijectors.base import Bijector
from stillflow.api.bijectors.combining import Chain
from stillflow.api.bijectors.scalars import AffineScalar, Softplus
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.distributions.matrices import (
    fill_triangular,
    fill_triangular_inverse,
    matrix_diag_transform,
    triangle_side,
)
from stillflow.api.distributions.utilities import checked_positive, int_vector
from stillflow.api.linalg.axes import axis_size
from stillflow.api.linalg.matrices import cholesky, matrix_triangular_solve
from stillflow.api.linalg.products import matmul
from stillflow.api.math.functions import log
from stillflow.api.math.reductions import reduce_sum
from stillflow.graph.tensor_shape import Dimension, TensorShape
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


class FillTriangular(Bijector):
    def __init__(self, upper: bool = False, validate_args: bool = False, name: str = "fill_triangular") -> None:
        self._upper = upper
        super().__init__(None, True, validate_args, None, 1, 2, name)

    def _forward(self, x: Tensor) -> Tensor:
        return fill_triangular(x, self._upper)

    def _inverse(self, y: Tensor) -> Tensor:
        return fill_triangular_inverse(y, self._upper)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return zeros(shape_of(x)[:-1], x.dtype)

    def _forward_event_shape(self, shape: TensorShape) -> TensorShape:
        return shape[:-1].concatenate([(size := shape.static[-1]) and triangle_side(size)] * 2)

    def _inverse_event_shape(self, shape: TensorShape) -> TensorShape:
        side = Dimension(shape[-1]).merge_with(shape[-2])
        return shape[:-2].concatenate([side * (side + 1) // 2])

    def _forward_event_shape_tensor(self, shape: Tensor) -> Tensor:
        return int_vector(shape[:-1], [triangle_side(shape[-1])] * 2)

    def _inverse_event_shape_tensor(self, shape: Tensor) -> Tensor:
        return int_vector(shape[:-2], shape[-1] * (shape[-1] + 1) // 2)


class TransformDiagonal(Bijector):
    def __init__(self, diag_bijector: Bijector, validate_args: bool = False, name: str = "transform_diagonal") -> None:
        self._diag_bijector = diag_bijector
        super().__init__(None, False, validate_args, None, 2, 2, name)

    def _forward(self, x: Tensor) -> Tensor:
        return matrix_diag_transform(x, self._diag_bijector.forward)

    def _inverse(self, y: Tensor) -> Tensor:
        return matrix_diag_transform(y, self._diag_bijector.inverse)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return self._diag_bijector.forward_log_det_jacobian(matrix_diag_part(x), 1)


class ScaleTriL(Chain):
    """From any vector to a lower triangular matrix with a positive diagonal."""

    def __init__(
        self, diag_bijector: Any = None, diag_shift: Any = 1e-5, validate_args: bool = False, name: str = "scale_tril"
    ) -> None:
        diagonal = diag_bijector or Softplus(validate_args=validate_args)
        if diag_shift is not None:
            diagonal = Chain([AffineScalar(shift=diag_shift), diagonal])
        super().__init__([TransformDiagonal(diagonal), FillTriangular()], validate_args, name)


class CholeskyOuterProduct(Bijector):
    def __init__(self, validate_args: bool = False, name: str = "cholesky_outer_product") -> None:
        super().__init__(None, False, validate_args, None, 2, 2, name)

    def _forward(self, x: Tensor) -> Tensor:
        lower = matrix_band_part(x, -1, 0)
        return matmul(lower, lower, adjoint_b=True)

    def _inverse(self, y: Tensor) -> Tensor:
        return cholesky(y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        diagonal = checked_positive(matrix_diag_part(x), self.validate_args, "Input must be positive definite.")
        powers = cast(raw.Range(axis_size(x, -1), 0, -1), x.dtype)
        return reduce_sum(powers * log(diagonal) + math.log(2), -1)


class MatrixInverseTriL(Bijector):
    def __init__(self, validate_args: bool = False, name: str = "matrix_inverse_tril") -> None:
        super().__init__(None, False, validate_args, None, 2, 2, name)

    def _forward(self, x: Tensor) -> Tensor:
        if self.validate_args:
            is_lower = assert_equal(x, matrix_band_part(x, -1, 0), message="Input must be lower triangular.")
            is_regular = assert_positive(
                abs(matrix_diag_part(x)), message="Input must have all diagonal entries nonzero."
            )
            x = with_dependencies([is_lower, is_regular], x)
        return matrix_triangular_solve(x, eye(axis_size(x, -1), batch_shape=shape_of(x)[:-2], dtype=x.dtype))

    _inverse = _forward

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return -cast(axis_size(x, -1) + 1, x.dtype) * reduce_sum(log(abs(matrix_diag_part(x))), -1)

"""Building the matrices that parameterise multivariate distributions."""

import functools
import math
import operator
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones, zeros
from stillflow.api.array.diagonals import matrix_band_part, matrix_diag, matrix_diag_part, matrix_set_diag
from stillflow.api.array.joining import concat
from stillflow.api.array.shapes import reshape
from stillflow.api.distributions.utilities import int_vector
from stillflow.api.gather.gathers import gather
from stillflow.api.gather.sorting import argsort
from stillflow.api.linalg.axes import axis_size
from stillflow.api.linear_operators.base import LinearOperator
from stillflow.api.linear_operators.derived import LinearOperatorLowRankUpdate
from stillflow.api.linear_operators.matrices import (
    LinearOperatorDiag,
    LinearOperatorIdentity,
    LinearOperatorLowerTriangular,
    LinearOperatorScaledIdentity,
)
from stillflow.api.math.functions import sqrt
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import DType, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


def triangle_side(count: Any) -> Any:
    """The size of the matrix that has `count` elements on and below its diagonal."""
    if is_tensor(count):
        return cast(sqrt(2 * cast(count, dtypes.float64)), dtypes.int32)
    side = math.isqrt(2 * count)
    if side * (side + 1) != 2 * count:
        raise ValueError(f"Input right-most shape ({count}) does not correspond to a triangular matrix.")
    return side


def fill_triangular(x: Any, upper: bool = False, name: str | None = None) -> Tensor:
    """Fills in a clockwise spiral, as TensorFlow does."""
    with name_scope(name, "fill_triangular", [x]):
        x = convert_to_tensor(x, name="x")
        side = triangle_side(axis_size(x, -1))
        pieces = [x, x[..., side:][..., ::-1]] if upper else [x[..., side:], x[..., ::-1]]
        square = reshape(concat(pieces, -1), int_vector(shape_of(x)[:-1], side, side))
        return matrix_band_part(square, 0 if upper else -1, -1 if upper else 0)


def fill_triangular_inverse(x: Any, upper: bool = False, name: str | None = None) -> Tensor:
    with name_scope(name, "fill_triangular_inverse", [x]):
        x = convert_to_tensor(x, name="x")
        side = axis_size(x, -1)
        count = side * (side + 1) // 2
        origins = reshape(fill_triangular(raw.Range(1, count + 1, 1), upper), [-1])
        flat = reshape(x, int_vector(shape_of(x)[:-2], side * side))
        return gather(flat, argsort(origins)[side * side - count :], axis=-1)


def matrix_diag_transform(matrix: Any, transform: Any = None, name: str | None = None) -> Tensor:
    with name_scope(name, "matrix_diag_transform", [matrix]):
        matrix = convert_to_tensor(matrix, name="matrix")
        return matrix if transform is None else matrix_set_diag(matrix, transform(matrix_diag_part(matrix)))


def tridiag(below: Any = None, diag: Any = None, above: Any = None, name: str | None = None) -> Tensor:
    def padded(x: Any) -> Tensor:
        x = convert_to_tensor(x)
        zero = zeros(int_vector(shape_of(x)[:-1], 1), x.dtype)
        return matrix_diag(concat([zero, x, zero], -1))

    with name_scope(name, "tridiag", [below, diag, above]):
        bands = [] if diag is None else [matrix_diag(diag)]
        bands += [] if below is None else [padded(below)[..., :-1, 1:]]
        bands += [] if above is None else [padded(above)[..., 1:, :-1]]
        if not bands:
            raise ValueError("Must specify at least one of `below`, `diag`, `above`.")
        return functools.reduce(operator.add, bands)


def outer(x: Tensor) -> Tensor:
    return x[..., :, None] * x[..., None, :]


def scale_operator(
    size: Any,
    dtype: DType,
    multiplier: Any = None,
    diag: Any = None,
    tril: Any = None,
    factor: Any = None,
    factor_diag: Any = None,
) -> LinearOperator:
    """`multiplier * I + diag + tril + factor @ factor_diag @ factor.T`. With none of the first three, I stands in."""
    if multiplier is not None and diag is not None:
        multiplier, diag = None, diag + multiplier[..., None]
    scale: LinearOperator
    if tril is not None:
        diag = diag if multiplier is None else multiplier[..., None] * ones([axis_size(tril, -1)], dtype)
        scale = LinearOperatorLowerTriangular(tril if diag is None else tril + matrix_diag(diag), is_non_singular=True)
    elif diag is not None:
        scale = LinearOperatorDiag(diag, is_non_singular=True)
    elif multiplier is not None:
        scale = LinearOperatorScaledIdentity(size, multiplier, is_non_singular=True)
    else:
        scale = LinearOperatorIdentity(size, dtype=dtype)
    return scale if factor is None else LinearOperatorLowRankUpdate(scale, factor, factor_diag, is_non_singular=True)

"""What ops on batches of matrices share: checks for their rules and kernels, and pieces of their gradients."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from stillflow.graph.dtypes import COMPLEX, float16, float32, float64
from stillflow.graph.shapes import Dim, merge_dims
from stillflow.ops import Array, Shape, Spec, Tensor, invalid, raw
from stillflow.ops.gradient_helpers import conjugate

LAPACK: dict[str, Any] = {"T": (float32, float64, float16, *COMPLEX), "on": "numpy"}


def matrix_shape(x: Spec) -> tuple[Shape, Dim, Dim]:
    """The batch, the rows and the columns."""
    shape = x.shape.with_rank_at_least(2)
    return shape[:-2], shape[-2], shape[-1]


def square_shape(x: Spec) -> tuple[Shape, Dim]:
    batch, rows, columns = matrix_shape(x)
    return batch, merge_dims(rows, columns)


def matrices(x: Array) -> Array:
    """Checks the rank, and widens half precision, which LAPACK lacks."""
    if x.ndim < 2:
        raise invalid(f"Input tensor must have rank >= 2, got {x.ndim}")
    return x.astype(np.float32) if x.dtype == np.float16 else x


def square_matrices(x: Array) -> Array:
    x = matrices(x)
    if x.shape[-1] != x.shape[-2]:
        raise invalid(f"Input matrix must be square, but the shape is {list(x.shape)}")
    return x


def adjoint_array(x: Array) -> Array:
    return x.conj().swapaxes(-1, -2)


@contextmanager
def failing_as(message: str) -> Iterator[None]:
    try:
        yield
    except np.linalg.LinAlgError:
        raise invalid(message) from None


def product(a: Tensor, b: Tensor, adjoint_a: bool = False, adjoint_b: bool = False) -> Tensor:
    return raw.BatchMatMulV2(a, b, adj_x=adjoint_a, adj_y=adjoint_b)


def adjoint(x: Tensor) -> Tensor:
    rank = x.static_shape.rank
    if rank is not None:
        return conjugate(raw.Transpose(x, [*range(rank - 2), rank - 1, rank - 2]))
    last = raw.Rank(x) - 1
    return conjugate(raw.Transpose(x, raw.ConcatV2([raw.Range(0, last - 1, 1), [last, last - 1]], 0)))


def per_matrix(x: Tensor) -> Tensor:
    """Lets one number for each matrix broadcast over it."""
    return raw.ExpandDims(raw.ExpandDims(x, -1), -1)


def lower_half(x: Tensor) -> Tensor:
    """The lower triangle with its diagonal halved."""
    return raw.MatrixSetDiag(raw.MatrixBandPart(x, -1, 0), 0.5 * raw.MatrixDiagPart(x))

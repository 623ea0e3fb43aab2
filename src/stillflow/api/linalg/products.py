"""Products of matrices and tensors."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.linalg.axes import free_axes, product_of, reshaped, sizes_of, transposed
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.graph.shapes import merge_dims, normalize_axis
from stillflow.ops import Spec, Tensor, raw
from stillflow.ops.gradient_helpers import conjugate


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """`a_is_sparse` and `b_is_sparse` only promise a plain matrix: the dense product serves."""
    with name_scope(name, "MatMul", [a, b]) as scope:
        for letter, both in (("a", transpose_a and adjoint_a), ("b", transpose_b and adjoint_b)):
            if both:
                raise ValueError(f"Only one of transpose_{letter} and adjoint_{letter} can be True.")
        a, b = convert_to_tensor(a, name="a"), convert_to_tensor(b, name="b")
        flip_a, flip_b = transpose_a or adjoint_a, transpose_b or adjoint_b
        may_be_batch = not (a_is_sparse or b_is_sparse)
        if dtypes.bfloat16 in (a.dtype, b.dtype) and (
            a.dtype is not b.dtype or not may_be_batch or not Change.BFLOAT16_PRODUCTS
        ):
            return sparse_matmul(a, b, flip_a, flip_b, name=scope)
        if 2 in (a.static_shape.rank, b.static_shape.rank) and not Change.MATRIX_TIMES_BATCH.holds:
            may_be_batch = False
        # One op takes adjoints and the other transposes, so each needs a conjugate for the other kind.
        if any(may_be_batch if x.static_shape.rank is None else x.static_shape.rank > 2 for x in (a, b)):
            a, b = conjugate(a) if transpose_a else a, conjugate(b) if transpose_b else b
            return raw.BatchMatMulV2(a, b, adj_x=flip_a, adj_y=flip_b, name=scope)
        a, b = conjugate(a) if adjoint_a else a, conjugate(b) if adjoint_b else b
        return raw.MatMul(a, b, transpose_a=flip_a, transpose_b=flip_b, name=scope)


def batch_matmul(
    x: Any, y: Any, adj_x: bool | None = None, adj_y: bool | None = None, name: str | None = None
) -> Tensor:
    return raw.BatchMatMul(x, y, adj_x=adj_x, adj_y=adj_y, name=name)


def sparse_matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The product of two dense tensors that hold many zeros. Either may be bfloat16, and the result is float32."""
    a, b = (cast(x, dtypes.float32) if getattr(x, "dtype", None) is dtypes.bfloat16 else x for x in (a, b))
    return raw.MatMul(a, b, transpose_a=transpose_a, transpose_b=transpose_b, name=name or "SparseMatMul")


def matvec(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "MatVec", [a, b]):
        column = matmul(a, raw.ExpandDims(b, -1), transpose_a=transpose_a, adjoint_a=adjoint_a)
        return raw.Squeeze(column, squeeze_dims=[-1])


def tensordot(a: Any, b: Any, axes: Any, name: str | None = None) -> Tensor:
    """Sums products over the last `axes` axes of `a` and the first of `b`, or over a pair of lists of axes."""
    with name_scope(name, "Tensordot", [a, b, axes]) as scope:
        a, b = convert_to_tensor(a, name="a"), convert_to_tensor(b, name="b")
        a_axes, b_axes = _paired_axes(axes)
        if isinstance(a_axes, list) and isinstance(b_axes, list):
            for a_axis, b_axis in zip(a_axes, b_axes):
                merge_dims(a.static_shape[a_axis], b.static_shape[b_axis])
        left, a_sizes = _as_matrix(a, a_axes, summed_first=False)
        right, b_sizes = _as_matrix(b, b_axes, summed_first=True)
        if isinstance(a_sizes, list) and isinstance(b_sizes, list):
            return raw.Reshape(raw.MatMul(left, right), a_sizes + b_sizes, name=scope)
        sizes = [convert_to_tensor(each, dtypes.int32) for each in (a_sizes, b_sizes)]
        return raw.Reshape(raw.MatMul(left, right), raw.ConcatV2(sizes, 0), name=scope)


def _paired_axes(axes: Any) -> tuple[Any, Any]:
    """Two lists of numbers, or two vectors if they are not known yet."""
    given = convert_to_tensor(axes if isinstance(axes, Tensor) else _as_lists(axes), dtypes.int32, "axes")
    known = Spec(given).value
    if known is None:
        return raw.Reshape(given[0], [-1]), raw.Reshape(given[1], [-1])
    a_axes, b_axes = _as_lists(known)
    return a_axes, b_axes


def _as_lists(axes: Any) -> list[list[Any]]:
    if not hasattr(axes, "__len__"):
        if axes < 0:
            raise ValueError("'axes' must be at least 0.")
        return [list(range(-axes, 0)), list(range(axes))]
    if len(axes) != 2:
        raise ValueError("'axes' must be an integer or have length 2.")
    a_axes, b_axes = (each if isinstance(each, Tensor) or hasattr(each, "__len__") else [each] for each in axes)
    if not isinstance(a_axes, Tensor) and not isinstance(b_axes, Tensor) and len(a_axes) != len(b_axes):
        raise ValueError(f"Different number of contraction axes 'a' and 'b', {len(a_axes)} != {len(b_axes)}.")
    return [a_axes, b_axes]


def _as_matrix(x: Tensor, axes: Any, summed_first: bool) -> tuple[Tensor, Any]:
    """Gathers the summed axes into one side of a matrix. Also gives the sizes of the others."""
    rank = x.static_shape.rank
    if rank is not None and isinstance(axes, list):
        sizes, summed = sizes_of(x), [normalize_axis(axis, rank) for axis in axes]
        free = [axis for axis in range(rank) if axis not in summed]
        first, second = (summed, free) if summed_first else (free, summed)
        sides = [product_of(sizes[axis] for axis in side) for side in (first, second)]
        return reshaped(transposed(x, first + second), sides), [sizes[axis] for axis in free]
    shape, (rest, chosen) = raw.Shape(x), free_axes(x, axes)
    groups = [chosen, rest] if summed_first else [rest, chosen]
    sides = [raw.Prod(raw.GatherV2(shape, group, 0), [0]) for group in groups]
    return raw.Reshape(raw.Transpose(x, raw.ConcatV2(groups, 0)), sides), raw.GatherV2(shape, rest, 0)

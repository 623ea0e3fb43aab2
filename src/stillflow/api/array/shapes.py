"""A tensor's shape, and other arrangements of its axes."""

from typing import Any

import numpy as np

from stillflow.api.arguments import either
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor, convert_to_tensor_or_sparse_tensor
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape, to_shape
from stillflow.ops import Spec, Tensor, raw


def shape(input: Any, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    with name_scope(name, "Shape", [input]) as scope:
        input = convert_to_tensor_or_sparse_tensor(input)
        if isinstance(input, SparseTensor):
            return raw.Cast(input.dense_shape, DstT=out_type, name=scope)
        if input.static_shape.is_known:
            return constant(list(input.static_shape), out_type, name=scope)
        return raw.Shape(input, out_type=out_type, name=scope)


def shape_internal(input: Any, name: str | None = None, optimize: bool = True, out_type: Any = dtypes.int32) -> Tensor:
    """Without `optimize` the static shape is not trusted, as for a variable that assignments resize."""
    if optimize or isinstance(input, SparseTensor):
        return shape(input, name, out_type)
    return raw.Shape(input, out_type=out_type, name=name)


def shape_n(input: Any, out_type: Any = dtypes.int32, name: str | None = None) -> list[Tensor]:
    return raw.ShapeN(input, out_type=out_type, name=name)


def size(input: Any, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    with name_scope(name, "Size", [input]) as scope:
        input = convert_to_tensor_or_sparse_tensor(input)
        if isinstance(input, SparseTensor):
            return raw.Prod(raw.Cast(input.dense_shape, DstT=out_type), 0, name=scope)
        if input.static_shape.is_known:
            return constant(input.static_shape.size, out_type, name=scope)
        return raw.Size(input, out_type=out_type, name=scope)


def size_internal(input: Any, name: str | None = None, optimize: bool = True, out_type: Any = dtypes.int32) -> Tensor:
    if optimize or isinstance(input, SparseTensor):
        return size(input, name, out_type)
    return raw.Size(input, out_type=out_type, name=name)


def rank(input: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "Rank", [input]) as scope:
        input = convert_to_tensor_or_sparse_tensor(input)
        if isinstance(input, SparseTensor):
            return raw.Size(input.dense_shape, name=scope)
        if input.static_shape.rank is not None:
            return constant(input.static_shape.rank, name=scope)
        return raw.Rank(input, name=scope)


def constant_value_as_shape(tensor: Any) -> TensorShape:
    """What is known of the shape that a vector describes, in which -1 is an unknown size."""
    spec = Spec(convert_to_tensor(tensor))
    if spec.shape.rank == 0:
        if spec.value != -1:
            raise ValueError("The only scalar that describes a shape is a constant -1, for an unknown rank.")
        return TensorShape(None)
    spec.shape.with_rank(1)
    entries = spec.entries
    return TensorShape(entries and [None if entry is None or entry < 0 else entry for entry in entries])


def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Tensor:
    return raw.BroadcastArgs(shape_x, shape_y)


def broadcast_static_shape(shape_x: Any, shape_y: Any) -> TensorShape:
    return TensorShape(to_shape(shape_x).broadcast(to_shape(shape_y)))


def identity(input: Any, name: str | None = None) -> Tensor:
    return raw.Identity(input, name=name)


def identity_n(input: Any, name: str | None = None) -> list[Tensor]:
    return raw.IdentityN(input, name=name)


def guarantee_const(input: Any, name: str | None = None) -> Tensor:
    return raw.GuaranteeConst(input, name=name)


def ensure_shape(x: Any, shape: Any, name: str | None = None) -> Tensor:
    return raw.EnsureShape(x, shape=shape, name=name)


def reshape(tensor: Any, shape: Any, name: str | None = None) -> Tensor:
    return raw.Reshape(tensor, shape, name=name)


def expand_dims(input: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    axis = either("axis", axis, "dim", dim)
    if axis is None:
        raise ValueError("Must specify an axis argument to tf.expand_dims()")
    return raw.ExpandDims(input, axis, name=name)


def squeeze(input: Any, axis: Any = None, name: str | None = None, squeeze_dims: Any = None) -> Tensor:
    axis = either("axis", axis, "squeeze_dims", squeeze_dims)
    return raw.Squeeze(input, squeeze_dims=[axis] if np.isscalar(axis) else axis, name=name)


def transpose(a: Any, perm: Any = None, name: str | None = "transpose", conjugate: bool = False) -> Tensor:
    with name_scope(name, "transpose", [a]) as scope:
        a = convert_to_tensor(a, name="a")
        if perm is None:
            count = a.static_shape.rank
            perm = raw.Range(rank(a) - 1, -1, -1) if count is None else list(reversed(range(count)))
        return (raw.ConjugateTranspose if conjugate and a.dtype.is_complex else raw.Transpose)(a, perm, name=scope)


def matrix_transpose(a: Any, name: str | None = "matrix_transpose", conjugate: bool = False) -> Tensor:
    """Swaps the last two axes."""
    with name_scope(name, "matrix_transpose", [a]):
        a = convert_to_tensor(a, name="a")
        count = a.static_shape.rank
        if count is None:
            last = rank(a) - 1
            perm = raw.ConcatV2([raw.Range(0, last - 1, 1), [last, last - 1]], 0)
        elif count >= 2:
            perm = [*range(count - 2), count - 1, count - 2]
        else:
            raise ValueError(f"Argument 'a' should be a (batch) matrix, with rank >= 2.  Found: {a.shape}")
        return transpose(a, perm, conjugate=conjugate)


def invert_permutation(x: Any, name: str | None = None) -> Tensor:
    return raw.InvertPermutation(x, name=name)

"""Tensors made from a few numbers."""

from typing import Any

import numpy as np

from stillflow.api.array import shapes
from stillflow.api.array.casts import cast
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor, is_tensor
from stillflow.graph.literals import holds_tensors, to_array
from stillflow.graph.scopes import name_scope
from stillflow.ops import DType, Tensor, raw

_LARGEST_CONSTANT = 999  # elements; more are filled in at run time, which keeps graph files small
_RANGE_DTYPES = (dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64)  # Each widens to those after it.


def fill(dims: Any, value: Any, name: str | None = None) -> Tensor:
    return raw.Fill(dims, value, name=name)


def _filled(shape: Any, value: Any, dtype: DType, scope: str) -> Tensor:
    if is_tensor(shape) or (isinstance(shape, list | tuple) and holds_tensors(shape)):
        sizes = convert_to_tensor(shape)
        sizes = sizes if sizes.static_shape.rank == 1 else raw.Reshape(sizes, [-1])
    else:
        listed = to_array(shape).astype(np.int64).ravel()  # Sizes such as `128 / 2` are floats.
        if (listed >= 0).all() and listed.prod() <= _LARGEST_CONSTANT:
            return constant(value, dtype, listed, scope)
        sizes = constant(listed.tolist(), name="shape_as_tensor")
    return raw.Fill(sizes, constant(value, dtype), name=scope)


def _zero(dtype: DType) -> Any:
    return "" if dtype is dtypes.string else False


def zeros(shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    dtype = dtypes.as_dtype(dtype).base_dtype
    with name_scope(name, "zeros", [shape]) as scope:
        return _filled(shape, _zero(dtype), dtype, scope)


def ones(shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    with name_scope(name, "ones", [shape]) as scope:
        return _filled(shape, True, dtypes.as_dtype(dtype).base_dtype, scope)


def zeros_like(tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True) -> Tensor:
    """With `optimize`, a known static shape is used, so that the tensor need not be computed."""
    with name_scope(name, "zeros_like", [tensor]) as scope:
        tensor = convert_to_tensor(tensor, name="tensor")
        dtype = dtypes.as_dtype(tensor.dtype if dtype is None else dtype).base_dtype
        if optimize and tensor.static_shape.is_known:
            return _filled(tensor.shape, _zero(dtype), dtype, scope)
        if dtype is tensor.dtype.base_dtype:
            return raw.ZerosLike(tensor, name=scope)
        return raw.Fill(raw.Shape(tensor), constant(_zero(dtype), dtype), name=scope)


def ones_like(tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True) -> Tensor:
    with name_scope(name, "ones_like", [tensor]) as scope:
        tensor = convert_to_tensor(tensor, name="tensor")
        sizes = shapes.shape(tensor) if optimize else raw.Shape(tensor)
        return raw.Fill(sizes, constant(True, tensor.dtype if dtype is None else dtype), name=scope)


def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "eye", [num_rows, num_columns, batch_shape]):
        if isinstance(batch_shape, list | tuple):
            batch_shape = list(map(_eye_size, batch_shape))
        batch = cast(() if batch_shape is None else batch_shape, dtypes.int32)
        rows = _eye_size(num_rows)
        if num_columns is None:
            return raw.MatrixDiag(ones(raw.ConcatV2([batch, [rows]], 0), dtype), name="diag")
        columns = _eye_size(num_columns)
        diagonal = ones(raw.ConcatV2([batch, [raw.Minimum(rows, columns)]], 0), dtype)
        return raw.MatrixSetDiag(zeros(raw.ConcatV2([batch, [rows, columns]], 0), dtype), diagonal, name="set_diag")


def _eye_size(size: Any) -> Tensor:
    tensor = convert_to_tensor(size)
    if not tensor.dtype.is_integer:
        raise TypeError(f"The sizes of tf.eye must be positive integer values, not {size!r}.")
    return raw.Reshape(cast(tensor, dtypes.int32), [])


def range(start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: str | None = "range") -> Tensor:
    """Without a dtype, the result has the widest of the arguments'."""
    if limit is None:
        start, limit = 0, start
    with name_scope(name, "Range", [start, limit, delta]) as scope:
        named = {"start": start, "limit": limit, "delta": delta}
        bounds = [convert_to_tensor(value, None if is_tensor(value) else dtype, key) for key, value in named.items()]
        if dtype is None:
            found = {bound.dtype.base_dtype for bound in bounds}
            if not found.issubset(_RANGE_DTYPES):
                raise TypeError(f"tf.range takes int32, int64, float32 and float64, not {found - set(_RANGE_DTYPES)}")
            dtype = max(found, key=_RANGE_DTYPES.index)
        return raw.Range(*[cast(bound, dtype) for bound in bounds], name=scope)


def linspace(start: Any, stop: Any, num: Any, name: str | None = None) -> Tensor:
    return raw.LinSpace(start, stop, num, name=name)


def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    """An index outside `range(depth)` gives a row of `off_value`."""
    with name_scope(name, "one_hot", [indices, depth, on_value, off_value]) as scope:
        given = next((value for value in (on_value, off_value) if value is not None), None)
        if dtype is None:
            dtype = dtypes.float32 if given is None else convert_to_tensor(given).dtype
        on, off = (
            value if is_tensor(value) else convert_to_tensor(default if value is None else value, dtype, key)
            for key, value, default in (("on_value", on_value, True), ("off_value", off_value, False))
        )
        if on.dtype.base_dtype is not dtypes.as_dtype(dtype).base_dtype:
            raise TypeError(f"dtype {on.dtype} of on_value does not match dtype parameter {dtype}")
        if isinstance(indices, np.ndarray | np.generic) and indices.dtype.kind == "f":
            indices = indices.astype(np.int64)  # TensorFlow truncates NumPy's floats, though no others.
        return raw.OneHot(indices, depth, on, off, axis=axis, name=scope)


def sequence_mask(lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool, name: str | None = None) -> Tensor:
    """Adds a last axis, along which the first `length` positions are true."""
    with name_scope(name, "SequenceMask", [lengths, maxlen]):
        lengths = convert_to_tensor(lengths)
        if maxlen is None:
            maxlen = raw.Maximum(raw.Max(raw.Reshape(lengths, [-1]), 0), 0)
        maxlen = convert_to_tensor(maxlen)
        if maxlen.static_shape.rank:
            raise ValueError("maxlen must be scalar for sequence_mask")
        positions = raw.Range(constant(0, maxlen.dtype), maxlen, 1)
        mask = raw.Less(positions, cast(raw.ExpandDims(lengths, -1), maxlen.dtype))
        return mask if dtype is None else cast(mask, dtype)

"""Arrays and shapes to and from `TensorProto` and `TensorShapeProto`."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from stillflow.formats import messages, varints
from stillflow.graph import dtypes
from stillflow.graph.shapes import UNKNOWN, Shape

# The list that holds each type's values, and the type as which its bits are written there.
_LISTS: dict[dtypes.DType, tuple[str, Any]] = {
    dtypes.float32: ("float_val", np.float32),
    dtypes.float64: ("double_val", np.float64),
    dtypes.float16: ("half_val", np.uint16),
    dtypes.bfloat16: ("half_val", np.uint16),
    dtypes.complex64: ("scomplex_val", np.float32),
    dtypes.complex128: ("dcomplex_val", np.float64),
    dtypes.int8: ("int_val", np.int8),
    dtypes.int16: ("int_val", np.int16),
    dtypes.int32: ("int_val", np.int32),
    dtypes.int64: ("int64_val", np.int64),
    dtypes.uint8: ("int_val", np.uint8),
    dtypes.uint16: ("int_val", np.uint16),
    dtypes.uint32: ("uint32_val", np.uint32),
    dtypes.uint64: ("uint64_val", np.uint64),
    dtypes.qint8: ("int_val", np.int8),
    dtypes.qint16: ("int_val", np.int16),
    dtypes.qint32: ("int_val", np.int32),
    dtypes.quint8: ("int_val", np.uint8),
    dtypes.quint16: ("int_val", np.uint16),
    dtypes.bool: ("bool_val", np.bool_),
    dtypes.string: ("string_val", object),
}
_NEVER_RAW = {dtypes.float16, dtypes.bfloat16, dtypes.uint16, dtypes.bool, dtypes.string, *dtypes.COMPLEX}


def to_shape_proto(shape: Shape) -> Any:
    if shape.dims is None:
        return messages.TensorShapeProto(unknown_rank=True)
    return messages.TensorShapeProto(dim=[{"size": -1 if size is None else size} for size in shape.dims])


def from_shape_proto(proto: Any) -> Shape:
    if proto.unknown_rank:
        return UNKNOWN
    if any(dim.size < -1 for dim in proto.dim):
        raise ValueError(f"Shape {[dim.size for dim in proto.dim]} has a size below -1")
    return Shape(None if dim.size == -1 else dim.size for dim in proto.dim)


def dtype_of(array: np.ndarray) -> dtypes.DType:
    return dtypes.string if array.dtype == object else dtypes.as_dtype(array.dtype)


def encode_strings(array: np.ndarray) -> list[bytes]:
    """The elements of a string array in row-major order, with text as UTF-8."""
    items = [item.encode() if isinstance(item, str) else item for item in array.reshape(-1).tolist()]
    for item in items:
        if not isinstance(item, bytes):
            raise TypeError(f"Expected bytes or text in a string tensor, but got {type(item).__name__}")
    return items


def to_tensor_proto(array: np.ndarray) -> Any:
    dtype = dtype_of(array)
    proto = messages.TensorProto(dtype=dtype.as_datatype_enum, tensor_shape=to_shape_proto(Shape(array.shape)))
    if array.size > 1 and dtype not in _NEVER_RAW:
        proto.tensor_content = np.asarray(array, dtype.numpy).tobytes()
    else:
        list_values(proto, array)
    return proto


def list_values(proto: Any, array: np.ndarray) -> None:
    """Puts the elements into the `TensorProto`'s list for their type."""
    dtype = dtype_of(array)
    field, stored = _LISTS[dtype]
    if dtype is dtypes.string:
        proto.string_val.extend(encode_strings(array))
        return
    flat = np.ascontiguousarray(array, dtype.numpy).reshape(-1).view(stored)
    if flat.dtype.kind == "f":  # Packed floats are their own bytes, so none need become a Python object.
        tag = proto.DESCRIPTOR.fields_by_name[field].number << 3 | 2
        proto.MergeFromString(varints.encode(tag, flat.nbytes) + flat.tobytes())
    else:
        getattr(proto, field).extend(flat.tolist())


def from_tensor_proto(proto: Any) -> np.ndarray:
    """A new array. A short list of values is filled out with its last one, and an empty list with zeros."""
    dtype = dtypes.as_dtype(proto.dtype).base_dtype
    if dtype not in _LISTS:
        raise TypeError(f"A tensor of type {dtype.name} has no value as an array")
    shape = from_shape_proto(proto.tensor_shape)
    if not shape.is_known:
        raise ValueError(f"A tensor's shape must be fully known, but is {shape}")
    dims = [dim.size for dim in proto.tensor_shape.dim]
    size = math.prod(dims)
    content = proto.tensor_content
    values = _raw_values(content, dtype, size) if content else listed_values(proto, dtype)
    if len(values) > size:
        raise ValueError(f"A tensor of shape {shape} cannot hold {len(values)} values")
    array = np.full(size, b"", object) if dtype is dtypes.string else np.zeros(size, dtype.numpy)
    if len(values):
        array[: len(values)] = values
        array[len(values) :] = values[-1:]
    return array.reshape(dims)


def listed_values(proto: Any, dtype: dtypes.DType) -> np.ndarray:
    field, stored = _LISTS[dtype]
    listed = getattr(proto, field)
    values = np.fromiter(listed, np.int32 if field in ("int_val", "half_val") else stored, len(listed))
    if dtype.is_complex and len(values) % 2:
        raise ValueError(f"A complex tensor needs pairs of numbers, but has {len(values)} numbers")
    return values if dtype is dtypes.string else values.astype(stored, copy=False).view(dtype.numpy)


def _raw_values(content: bytes, dtype: dtypes.DType, size: int) -> np.ndarray:
    if dtype is dtypes.string:
        lengths, start = varints.decode_many(content, size)
        return split_strings(content, start, lengths)
    if len(content) != size * dtype.size:
        raise ValueError(f"{size} values of type {dtype.name} take {size * dtype.size} bytes, not {len(content)}")
    return np.frombuffer(content, dtype.numpy)


def split_strings(data: bytes, start: int, lengths: list[int]) -> np.ndarray:
    """The strings that lie end to end from `start` to the end of `data`."""
    if start + sum(lengths) != len(data):
        raise ValueError("the lengths of the strings do not add up to their size")
    bounds = itertools.pairwise(itertools.accumulate(lengths, initial=start))
    return np.fromiter((data[begin:end] for begin, end in bounds), object, len(lengths))

"""Python and NumPy values as arrays, by TensorFlow's rules for constants."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from stillflow.graph import dtypes
from stillflow.graph.dtypes import DType
from stillflow.graph.operand import Operand
from stillflow.graph.tensor_shape import Dimension, TensorShape

# For each kind of dtype, the kinds of Python value that it takes.
_ACCEPTED_KINDS = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc", "O": "O", "q": "iu"}


def to_array(value: Any, dtype: DType | None = None) -> np.ndarray:
    """A new array. NumPy values are cast to any dtype; Python values only to one of their own kind or a wider."""
    if isinstance(value, np.ndarray | np.generic) or hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind in "SUT" or (array.dtype == object and not array.size and dtype in (None, dtypes.string)):
            return _checked(to_strings(array), dtype, value)
        if array.dtype != object:
            return np.array(array, (dtype or dtypes.as_dtype(array.dtype)).numpy, order="C")
        value = array.tolist()
    if value is None:
        raise ValueError("None values not supported.")
    array = _from_python(value)
    if isinstance(value, TensorShape | range):
        array = array.astype(np.int64)  # even when empty
    if dtype is None:
        return array.astype(_default_dtype(array), copy=False)
    return _checked(array, dtype, value).astype(dtype.numpy, copy=False)


def _from_python(value: Any) -> np.ndarray:
    if isinstance(value, int | float):
        array = np.array(value)
        return array if array.dtype != object else np.array(float(value))
    if isinstance(value, list | tuple) and not holds_tensors(value):
        try:
            array = np.array(value)
        except UnicodeDecodeError:  # NumPy reads bytes that stand beside text as ASCII.
            return to_strings(_plain(value))
        except ValueError:
            raise ValueError(
                f"Argument must be a dense tensor, but its rows differ in length: {value!r:.200}"
            ) from None
        if array.dtype.kind not in "OSUT":
            return array
    plain = _plain(value)
    array = np.array(plain)
    return to_strings(plain) if array.dtype.kind in "SU" else array


def _plain(value: Any) -> Any:
    """Nested lists of numbers and text, from all that may stand in a constant."""
    if isinstance(value, TensorShape) and not value.is_fully_defined():
        raise ValueError(f"Cannot convert a partially known TensorShape to a Tensor: {value}")
    if isinstance(value, list | tuple | range | TensorShape):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray):
        return _plain(value.tolist())
    if isinstance(value, Dimension):
        if value.value is None:
            raise ValueError("Cannot convert an unknown Dimension to a Tensor: ?")
        return value.value
    if isinstance(value, int | float | complex | str | bytes | np.generic):
        return value
    raise TypeError(f"Failed to convert object of type {type(value)} to Tensor. Contents: {value!r:.200}")


def _default_dtype(array: np.ndarray) -> Any:
    if array.dtype == np.float64:
        return np.float32
    if array.dtype == np.int64 and (array.astype(np.int32) == array).all():
        return np.int32
    return array.dtype


def _checked(array: np.ndarray, dtype: DType | None, value: Any) -> np.ndarray:
    if dtype is not None and array.size and dtypes.as_dtype(array.dtype)._kind not in _ACCEPTED_KINDS[dtype._kind]:
        first = array.ravel()[:1].tolist()[0]
        raise TypeError(f"Expected {dtype.name}, got {value!r:.100} of type '{type(first).__name__}' instead.")
    return array


def to_strings(value: Any) -> np.ndarray:
    """An object array of `bytes`."""
    items = np.array(value, dtype=object)
    result = np.empty(items.shape, object)
    result.reshape(-1)[:] = [_to_bytes(item) for item in items.flat]
    return result


def _to_bytes(item: Any) -> bytes:
    if isinstance(item, str):
        return item.encode(errors="surrogateescape")  # A Python 2 program's text may be any bytes.
    if isinstance(item, bytes | bytearray):
        return bytes(item)
    raise TypeError(f"Expected binary or unicode string, got {item!r:.100}")


def holds_tensors(items: list[Any] | tuple[Any, ...]) -> bool:
    return next(tensors_in(items), None) is not None


def tensors_in(items: list[Any] | tuple[Any, ...]) -> Iterator[Any]:
    """The tensors and variables in nested lists."""
    if not set(map(type, items)) <= {int, float}:  # Long lists of numbers are common, and this sees them quickly.
        for item in items:
            if isinstance(item, Operand):
                yield item
            elif isinstance(item, list | tuple):
                yield from tensors_in(item)


def fit_to_shape(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Reshapes, repeating the last element if there are too few."""
    size = math.prod(shape)
    if array.size == size:
        return array.reshape(shape)
    if array.size > size and array.ndim:
        raise ValueError(f"Too many elements provided. Needed at most {size}, but received {array.size}")
    flat = array.reshape(-1)[:size]
    filled = np.empty(size, array.dtype)
    filled[: flat.size] = flat
    filled[flat.size :] = flat[-1] if flat.size else b"" if array.dtype == object else 0
    return filled.reshape(shape)

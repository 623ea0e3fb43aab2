"""Assertions about types, which always fail while the graph is built."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import DType, as_dtype
from stillflow.graph.scopes import name_scope
from stillflow.ops import Operation, Tensor, raw

NUMERIC_TYPES = frozenset(
    map(as_dtype, ["float32", "float64", "int8", "int16", "int32", "int64", "uint8", "qint8", "qint32", "quint8"])
) | {dtypes.complex64}


def noted(message: str | None, problem: str) -> str:
    return f"{message}.  {problem}" if message else problem


def assert_type(tensor: Any, tf_type: Any, message: str | None = None, name: str | None = None) -> Operation:
    with name_scope(name, "assert_type", [tensor]):
        tensor = convert_to_tensor(tensor, name="tensor")
        if tensor.dtype != tf_type:
            raise TypeError(noted(message, f"{tensor.name} must be of type {tf_type}"))
        return raw.NoOp(name="statically_determined_correct_type")


def assert_integer(x: Any, message: str | None = None, name: str | None = None) -> Operation:
    with name_scope(name, "assert_integer", [x]):
        x = convert_to_tensor(x, name="x")
        if not x.dtype.is_integer:
            raise TypeError(noted(message, f'Expected "x" to be integer type.  Found: {x.name} of dtype {x.dtype}'))
        return raw.NoOp(name="statically_determined_was_integer")


def assert_same_float_dtype(tensors: Iterable[Any] | None = None, dtype: DType | None = None) -> DType:
    """Returns the one floating type of the tensors and `dtype`, or float32 if none is given."""
    for tensor in tensors or ():
        if tensor is not None:
            dtype = dtype or tensor.dtype.base_dtype
            if tensor.dtype.base_dtype != dtype:
                name = getattr(tensor, "name", tensor)
                raise ValueError(f"{name}, type={tensor.dtype.base_dtype}, must be of the same type ({dtype}).")
    if dtype is not None and not dtype.is_floating:
        raise ValueError(f"Expected floating point type, got {dtype}.")
    return dtype or dtypes.float32


def assert_proper_iterable(values: Any) -> None:
    """Refuses what is not iterable, and what is more likely one value than several: tensors, arrays and text."""
    if isinstance(values, Tensor | SparseTensor | np.ndarray | str | bytes):
        raise TypeError(f'Expected argument "values" to be a "proper" iterable.  Found: {type(values)}')
    if not isinstance(values, Iterable):
        raise TypeError(f'Expected argument "values" to be iterable.  Found: {type(values)}')


def is_numeric_tensor(tensor: Any) -> bool:
    return isinstance(tensor, Tensor) and tensor.dtype in NUMERIC_TYPES

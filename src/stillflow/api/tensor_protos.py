"""`tf.make_tensor_proto` and `tf.make_ndarray`."""

from typing import Any

import numpy as np

from stillflow.formats import messages
from stillflow.formats.tensors import from_tensor_proto, to_shape_proto, to_tensor_proto
from stillflow.graph.dtypes import as_dtype
from stillflow.graph.literals import fit_to_shape, to_array
from stillflow.graph.shapes import Shape


def make_tensor_proto(
    values: Any, dtype: Any = None, shape: Any = None, verify_shape: bool = False, allow_broadcast: bool = False
) -> Any:
    if verify_shape and allow_broadcast:
        raise ValueError("allow_broadcast and verify_shape are not both allowed.")
    if isinstance(values, messages.TensorProto):
        return values
    array = to_array(values, None if dtype is None else as_dtype(dtype).base_dtype)
    sizes = array.shape if shape is None else tuple(int(size) for size in shape)
    if verify_shape and sizes != array.shape:
        raise TypeError(f"Expected Tensor's shape: {sizes}, got {array.shape}.")
    if array.size == 1 and 0 not in sizes:  # One value stands for all, however large the shape.
        proto = to_tensor_proto(array)
        proto.tensor_shape.CopyFrom(to_shape_proto(Shape(sizes)))
        return proto
    if allow_broadcast and array.size != Shape(sizes).size and array.size != 1:
        raise TypeError(f"Expected Tensor's shape: {sizes}, got {array.shape}.")
    return to_tensor_proto(fit_to_shape(array, sizes))


def make_ndarray(tensor: Any) -> np.ndarray:
    return from_tensor_proto(messages.adopt(messages.TensorProto, tensor))

"""What `tensor[index]` builds."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert, convert_to_tensor
from stillflow.graph.operand import Operand
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.graph.shapes import Shape
from stillflow.graph.tensor_shape import dimension_value
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of

MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def get_item(operand: Any, index: Any) -> Tensor:
    if isinstance(index, bool) or (isinstance(index, Operand | np.ndarray) and _dtype(index) is dtypes.bool):
        return boolean_mask(operand, index)
    items = index if isinstance(index, list | tuple) else [index]
    masks = dict.fromkeys(MASKS, 0)
    rows = []
    for position, item in enumerate(items):
        row, flags = _encode(item)
        rows.append(row)
        for flag in flags:
            masks[flag] |= 1 << position
    tensors = [bound for row in rows for bound in row if isinstance(bound, Tensor)]
    wide = any(_is_wide(bound) for row in rows for bound in row)
    with name_scope(None, "strided_slice", [operand, *tensors]) as scope:
        vectors = [
            _vector([row[column] for row in rows], dtypes.int64 if wide else dtypes.int32) for column in range(3)
        ]
        variable = None if isinstance(operand, Tensor) else operand
        return strided_slice(operand, vectors, masks, variable, scope)


def _dtype(value: Any) -> dtypes.DType:
    return dtypes.as_dtype(value.dtype).base_dtype


def _encode(item: Any) -> tuple[tuple[Any, Any, Any], list[str]]:
    """An item's begin, end and stride, and the masks in which its bit is set."""
    if item is None or item is Ellipsis:
        return (0, 0, 1), ["new_axis_mask" if item is None else "ellipsis_mask"]
    if not isinstance(item, slice):
        position = _bound(item)
        return (position, position + 1, 1), ["shrink_axis_mask"]
    parts = map(dimension_value, (item.start, item.stop, item.step))  # An unknown Dimension leaves its end open.
    start, stop, step = (None if part is None else _bound(part) for part in parts)
    flags = ["begin_mask"] * (start is None) + ["end_mask"] * (stop is None)
    return (0 if start is None else start, 0 if stop is None else stop, 1 if step is None else step), flags


def _bound(value: Any) -> Tensor | int:
    if isinstance(value, Operand):
        tensor = convert_to_tensor(value)
        if _dtype(tensor) in dtypes.INDEX and not tensor.static_shape.rank:
            return tensor
    elif hasattr(value, "__index__") and np.ndim(value) == 0:
        return operator.index(value)
    raise TypeError(
        "Only integers, slices (`:`), ellipsis (`...`), tf.newaxis (`None`) and scalar tf.int32/tf.int64 tensors "
        f"are valid indices, got {value!r}"
    )


def _is_wide(bound: Tensor | int) -> bool:
    return _dtype(bound) is dtypes.int64 if isinstance(bound, Tensor) else not -(2**31) <= bound < 2**31


def _vector(bounds: list[Any], dtype: dtypes.DType) -> Tensor:
    def cast(bound: Any) -> Any:
        return raw.Cast(bound, DstT=dtype) if isinstance(bound, Tensor) and _dtype(bound) is not dtype else bound

    if not any(isinstance(bound, Tensor) for bound in bounds):
        return constant(bounds, dtype, name="stack")
    return convert_to_tensor(list(map(cast, bounds)), dtype, "stack")


def strided_slice(x: Any, bounds: Sequence[Any], masks: dict[str, int], variable: Any, name: str | None) -> Tensor:
    """The slice has a method `assign`, which writes to that part of `variable`."""
    part = raw.StridedSlice(x, *bounds, name=name, **masks)
    part.assign = functools.partial(_assign, variable, part.op.inputs[1:], masks, f"{part.op.name}/_assign")
    return part


def _assign(
    variable: Any, bounds: Sequence[Tensor], masks: dict[str, int], default_name: str, val: Any, name: str | None = None
) -> Tensor:
    if variable is None:
        raise ValueError("Sliced assignment is only supported for variables")
    handle = getattr(variable, "handle", None)
    with name_scope(name or default_name, values=[variable]) as scope:
        value = convert_to_tensor(val, _dtype(variable), "value")
        if handle is None:
            return raw.StridedSliceAssign(convert(variable, as_ref=True), *bounds, value, name=scope, **masks)
        with control_dependencies([raw.ResourceStridedSliceAssign(handle, *bounds, value, name=scope, **masks)]):
            return raw.ReadVariableOp(handle, dtype=value.dtype)


def boolean_mask(tensor: Any, mask: Any, name: str | None = "boolean_mask", axis: Any = None) -> Tensor:
    """The elements where the mask is true. The mask covers the axes from `axis` on, and they become one."""
    with name_scope(name, "boolean_mask", [tensor, mask]):
        tensor, mask = convert_to_tensor(tensor, name="tensor"), convert_to_tensor(mask, name="mask")
        covered, start = mask.static_shape.rank, 0 if axis is None else axis
        if covered == 0:
            raise ValueError("mask cannot be scalar.")
        if covered is None:
            raise ValueError("Number of mask dimensions must be specified, even if some dimensions are None.")
        if start < 0:
            raise ValueError(f"The axis of boolean_mask cannot be negative, but it is {start}")
        static, stop = tensor.static_shape, start + covered
        if not static[start:stop].is_compatible_with(mask.static_shape):
            raise ValueError(f"Shapes {static[start:stop]} and {mask.static_shape} are incompatible")
        shape = shape_of(tensor)
        if covered > 1:
            merged = raw.Prod(shape[start:stop], [0], keep_dims=True)
            shape, mask = raw.ConcatV2([shape[:start], merged, shape[stop:]], 0), raw.Reshape(mask, [-1])
        rows = raw.Reshape(tensor, shape)  # Even when it changes nothing, this makes the gradient dense.
        rows.set_shape(static[:start] + Shape([None]) + static[stop:])
        return raw.GatherV2(rows, raw.Squeeze(raw.Where(mask), squeeze_dims=[1]), start)

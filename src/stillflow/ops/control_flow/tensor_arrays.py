"""`TensorArray`: a list of tensors that lives for one run. A scalar, the flow, orders the ops that use it.

Each call of `tf.gradients` has its own gradient array, in which writes to one place add up.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.graph.dtypes import name_in_errors, string
from stillflow.graph.errors import UnimplementedError
from stillflow.ops import SCALAR, UNKNOWN, Array, DType, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.declaration import as_array

_FLOW = np.float32(0)
_HANDLE = Shape([2])


class Entries:
    """The value of a handle."""

    def __init__(self, size: int, attrs: TensorArrayV3, forward: Entries | None = None) -> None:
        self.attrs = attrs
        self.forward = forward
        self.items: list[Any] = [None] * size
        self.shapes: list[tuple[int, ...] | None] = [None] * size  # outlive the items that reads clear
        self.element_shape = attrs.element_shape
        self.clears = attrs.clear_after_read and forward is None
        self.learns_shape = attrs.identical_element_shapes
        self.split_count: int | None = None  # of the pieces that a split made, which its gradient joins
        self.gradients: dict[str, Entries] = {}

    @property
    def name(self) -> str:
        return "_".join(filter(None, (self.attrs.tensor_array_name, self.attrs.node_name)))

    def write(self, index: int, value: Array) -> None:
        if not 0 <= index < len(self.items):
            if index < 0 or not self.attrs.dynamic_size:
                raise invalid(
                    f"Tried to write to index {index} but array is not resizeable and size is: {len(self.items)}"
                )
            added = [None] * (index + 1 - len(self.items))
            self.items += added
            self.shapes += added
        if self.shapes[index] is not None:
            if self.forward is None:
                raise invalid(
                    f"TensorArray {self.name}: "
                    f"Could not write to TensorArray index {index} because it has already been written to."
                )
            if self.shapes[index] != value.shape:
                raise invalid(
                    f"Could not aggregate to TensorArray index {index} because the existing shape is "
                    f"{Shape(self.shapes[index])} but the new input shape is {Shape(value.shape)}."
                )
            value = self.items[index] + value
        elif value.shape != self.element_shape.dims:
            self._check_shape(index, Shape(value.shape))
        self.items[index] = value
        self.shapes[index] = value.shape

    def _check_shape(self, index: int, shape: Shape) -> None:
        if not self.element_shape.is_compatible_with(shape):
            raise invalid(
                f"Could not write to TensorArray index {index} because the value shape is {shape} which is "
                f"incompatible with the TensorArray's inferred element shape: {self.element_shape} "
                "(consider setting infer_shape=False)."
            )
        if self.learns_shape:
            self.element_shape = shape

    def read(self, index: int, hint: Shape = UNKNOWN) -> Array:
        if not 0 <= index < len(self.items):
            raise invalid(f"Tried to read from index {index} but array size is: {len(self.items)}")
        value = self.items[index]
        if value is None:
            return self._zeros(index, hint)
        if self.clears:
            self.items[index] = None
        return value

    def _zeros(self, index: int, hint: Shape) -> Array:
        if self.shapes[index] is not None:
            raise invalid(
                f"Could not read index {index} twice because it was cleared after a previous read "
                "(perhaps try setting clear_after_read = false?)."
            )
        source: Entries | None = self
        while source is not None and source.shapes[index] is None:
            source = source.forward
        shape = self.element_shape.merge(hint) if source is None else Shape(source.shapes[index])
        if not shape.is_known and self.forward is not None:
            shape = self.forward.element_shape
        if not shape.is_known:
            raise invalid(
                f"Could not read from TensorArray index {index} because it has not yet been written to, and the "
                f"element shape is not fully defined: {shape}."
            )
        return np.full(shape.dims, b"" if self.attrs.dtype is string else 0, self.attrs.dtype.numpy)

    def empty(self, row_shape: Shape) -> Array:
        if not row_shape.is_known:
            raise UnimplementedError.of(
                f"TensorArray has size zero, but element shape {row_shape} is not fully defined. "
                "Give the array an `element_shape`."
            )
        return np.empty((0, *row_shape), self.attrs.dtype.numpy)

    def check_dtype(self, dtype: DType, action: str = "requested") -> None:
        if dtype is not self.attrs.dtype:
            held, asked = name_in_errors(self.attrs.dtype), name_in_errors(dtype)
            raise invalid(f"TensorArray dtype is {held} but Op {action} dtype {asked}.")


def _gradient_array(node: Operation, flow: Tensor) -> tuple[Tensor, Tensor]:
    return raw.TensorArrayGradV3(node.inputs[0], flow, source=node.graph.scopes.gradient_call)


def _rows(value: Array) -> list[Array]:
    if not value.ndim:
        raise invalid("Input value must be at least a vector but received shape: []")
    return list(map(as_array, value)) if value.dtype == object else list(value)


@op("size: int32", "handle: resource, flow: float32", static="size", stateful=True, on="numpy")
class TensorArrayV3(Op):
    dtype: DType
    element_shape: Shape = UNKNOWN
    dynamic_size: bool = False
    clear_after_read: bool = True
    identical_element_shapes: bool = False
    tensor_array_name: str = ""

    def shape_rule(self, size: Spec) -> list[Shape]:
        size.shape.with_rank(0)
        return [_HANDLE, SCALAR]

    def kernel(self, xp: Namespace, size: int) -> tuple[Entries, Array]:
        if size < 0:
            raise invalid(f"Size should be >= 0, but is {size}.")
        return Entries(size, self), _FLOW


@op("handle: resource, flow_in: float32", "grad_handle: resource, flow_out: float32", stateful=True, on="numpy")
class TensorArrayGradV3(Op):
    source: str

    def shape_rule(self, handle: Spec, flow: Spec) -> list[Shape]:
        return [_HANDLE, SCALAR]

    def kernel(self, xp: Namespace, handle: Entries, flow: Array) -> tuple[Entries, Array]:
        if self.source not in handle.gradients:
            handle.gradients[self.source] = Entries(len(handle.items), handle.attrs, handle)
        return handle.gradients[self.source], _FLOW

    def grad(self, node: Operation, d_handle: None, d_flow: Tensor | None) -> Sequence[Any]:
        return None, d_flow


class _Writer(Op):
    takes_any_array = True

    def gpu_kernel(self, xp: Namespace, handle: Entries, *inputs: Any) -> Array:
        """Writes to a gradient array add up, so they must all be in one place."""
        *others, flow = inputs
        return self.kernel(xp, handle, *(others if handle.forward is None else map(xp.put, others)), flow)

    def shape_rule(self, *inputs: Spec) -> Shape:
        return SCALAR


@op(
    "handle: resource, index: int32, value: T, flow_in: float32",
    "flow_out: float32",
    static="index",
    stateful=True,
    on="numpy",
)
class TensorArrayWriteV3(_Writer):
    def shape_rule(self, *inputs: Spec) -> Shape:
        inputs[1].shape.with_rank(0)
        return SCALAR

    def kernel(self, xp: Namespace, handle: Entries, index: int, value: Array, flow: Array) -> Array:
        if self.T is not handle.attrs.dtype:
            handle.check_dtype(self.T, "is trying to write")
        handle.write(index, value)
        return _FLOW

    def grad(self, node: Operation, d_flow: Tensor) -> Sequence[Any]:
        handle, flow = _gradient_array(node, d_flow)
        return None, None, raw.TensorArrayReadV3(handle, node.inputs[1], flow, dtype=self.T), d_flow


@op("handle: resource, index: int32, flow_in: float32", "value: dtype", static="index", stateful=True, on="numpy")
class TensorArrayReadV3(Op):
    dtype: DType

    def shape_rule(self, handle: Spec, index: Spec, flow: Spec) -> Shape:
        index.shape.with_rank(0)
        return UNKNOWN

    def kernel(self, xp: Namespace, handle: Entries, index: int, flow: Array) -> Array:
        if self.dtype is not handle.attrs.dtype:
            handle.check_dtype(self.dtype)
        return handle.read(index)

    def grad(self, node: Operation, dy: Tensor) -> Sequence[Any]:
        handle, flow = _gradient_array(node, node.inputs[2])
        return None, None, raw.TensorArrayWriteV3(handle, node.inputs[1], dy, flow)


@op(
    "handle: resource, indices: int32, value: T, flow_in: float32",
    "flow_out: float32",
    static="indices",
    stateful=True,
    on="numpy",
)
class TensorArrayScatterV3(_Writer):
    def kernel(self, xp: Namespace, handle: Entries, indices: list[int], value: Array, flow: Array) -> Array:
        handle.check_dtype(self.T)
        rows = _rows(value)
        if len(rows) != len(indices):
            raise invalid(f"Expected len(indices) == values.shape[0], but saw: {len(indices)} vs. {len(rows)}")
        for index, row in zip(indices, rows):
            handle.write(index, row)
        if not rows and not handle.element_shape.is_known:
            handle.element_shape = handle.element_shape.merge(Shape(value.shape[1:]))
        return _FLOW

    def grad(self, node: Operation, d_flow: Tensor) -> Sequence[Any]:
        handle, flow = _gradient_array(node, d_flow)
        row_shape = node.inputs[2].static_shape[1:]
        rows = raw.TensorArrayGatherV3(handle, node.inputs[1], flow, dtype=self.T, element_shape=row_shape)
        return None, None, rows, d_flow


@op("handle: resource, indices: int32, flow_in: float32", "value: dtype", static="indices", stateful=True, on="numpy")
class TensorArrayGatherV3(Op):
    takes_any_array = True
    dtype: DType
    element_shape: Shape = UNKNOWN

    def shape_rule(self, handle: Spec, indices: Spec, flow: Spec) -> Shape:
        return indices.shape.with_rank(1) + self.element_shape

    def kernel(self, xp: Namespace, handle: Entries, indices: list[int], flow: Array) -> Array:
        handle.check_dtype(self.dtype)
        if not indices:
            return handle.empty((handle.forward or handle).element_shape.merge(self.element_shape))
        rows = [handle.read(index, self.element_shape) for index in indices]
        if len({row.shape for row in rows}) > 1:
            raise invalid(f"TensorArray has inconsistent shapes: {sorted({row.shape for row in rows})}")
        return xp.stack(rows, 0)

    def grad(self, node: Operation, dy: Tensor) -> Sequence[Any]:
        handle, flow = _gradient_array(node, node.inputs[2])
        return None, None, raw.TensorArrayScatterV3(handle, node.inputs[1], dy, flow)


@op(
    "handle: resource, value: T, lengths: int64, flow_in: float32",
    "flow_out: float32",
    static="lengths",
    stateful=True,
    on="numpy",
)
class TensorArraySplitV3(_Writer):
    def kernel(self, xp: Namespace, handle: Entries, value: Array, lengths: list[int], flow: Array) -> Array:
        handle.check_dtype(self.T)
        if np.ndim(lengths) != 1:
            raise invalid(f"Expected lengths to be a vector, received shape: {list(np.shape(lengths))}")
        if not value.ndim:
            raise invalid("Expected value to be at least a vector, but received shape: []")
        if sum(lengths) != len(value) or min(lengths, default=0) < 0:
            raise invalid(f"Expected sum of lengths to be equal to values.shape[0]: {lengths} vs. {list(value.shape)}")
        if len(lengths) != len(handle.items) and not handle.attrs.dynamic_size:
            raise invalid(
                f"TensorArray's size is not equal to the size of lengths ({len(handle.items)} vs. {len(lengths)})"
            )
        handle.split_count, handle.learns_shape, start = len(lengths), False, 0
        for index, length in enumerate(lengths):
            handle.write(index, value[start : start + length])
            start += length
        return _FLOW

    def grad(self, node: Operation, d_flow: Tensor) -> Sequence[Any]:
        handle, flow = _gradient_array(node, d_flow)
        row_shape = node.inputs[1].static_shape[1:]
        return (
            None,
            raw.TensorArrayConcatV3(handle, flow, dtype=self.T, element_shape_except0=row_shape)[0],
            None,
            d_flow,
        )


@op("handle: resource, flow_in: float32", "value: dtype, lengths: int64", stateful=True, on="numpy")
class TensorArrayConcatV3(Op):
    takes_any_array = True
    dtype: DType
    element_shape_except0: Shape = UNKNOWN

    def shape_rule(self, handle: Spec, flow: Spec) -> list[Shape]:
        return [Shape([None]) + self.element_shape_except0, Shape([None])]

    def kernel(self, xp: Namespace, handle: Entries, flow: Array) -> tuple[Array, Array]:
        count = None if handle.forward is None else handle.forward.split_count
        pieces = [handle.read(index) for index in range(len(handle.items) if count is None else count)]
        for index, piece in enumerate(pieces):
            if not piece.ndim:
                raise invalid(f"Concat saw a scalar shape at index {index} but requires at least vectors.")
            if piece.shape[1:] != pieces[0].shape[1:]:
                raise invalid(f"TensorArray has inconsistent shapes: {pieces[0].shape} and, at {index}, {piece.shape}")
        joined = xp.concatenate(pieces) if pieces else handle.empty(self.element_shape_except0)
        return joined, np.array([len(piece) for piece in pieces], np.int64)

    def grad(self, node: Operation, dy: Tensor, d_lengths: None) -> Sequence[Any]:
        handle, flow = _gradient_array(node, node.inputs[1])
        return None, raw.TensorArraySplitV3(handle, dy, node.outputs[1], flow)


@op("handle: resource, flow_in: float32", "size: int32", stateful=True, on="numpy")
class TensorArraySizeV3(Op):
    def shape_rule(self, handle: Spec, flow: Spec) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace, handle: Entries, flow: Array) -> Array:
        return np.int32(len(handle.items))


@op("handle: resource", stateful=True, on="numpy")
class TensorArrayCloseV3(Op):
    def kernel(self, xp: Namespace, handle: Entries) -> None:
        handle.items.clear()
        handle.shapes.clear()

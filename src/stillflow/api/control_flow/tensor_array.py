"""`tf.TensorArray`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from stillflow.graph import dtypes
from stillflow.graph.composites import Composite
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import DType
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape, to_shape
from stillflow.ops import SCALAR, Operation, Shape, Spec, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


class TensorArray(Composite):
    """A list of tensors, each written once. A write returns the array to use from then on."""

    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: Tensor | None = None,
        flow: Tensor | None = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        if handle is None and size is None:
            raise ValueError("Size must be provided if handle is not provided")
        if handle is not None and (size, dynamic_size, clear_after_read, element_shape) != (None,) * 4:
            raise ValueError("Cannot provide both a handle and a size, element shape or other option")
        if handle is not None and flow is None:
            raise ValueError("flow must not be None if handle is not None.")
        self._dtype = dtypes.as_dtype(dtype).base_dtype
        self._infer_shape = infer_shape
        self._dynamic_size = bool(dynamic_size)
        # One list serves all versions of the array, so that a write in a loop informs a read after it.
        self._element_shape = [to_shape(element_shape)]
        self._known_size = None
        if handle is None or flow is None:
            handle, flow = raw.TensorArrayV3(
                size,
                dtype=dtype,
                element_shape=element_shape,
                dynamic_size=dynamic_size,
                clear_after_read=clear_after_read,
                identical_element_shapes=infer_shape,
                tensor_array_name=tensor_array_name,
                name=name or "TensorArray",
            )
            assert handle is not None and flow is not None
            self._known_size = None if dynamic_size else Spec(handle.op.inputs[0]).value
        self.handle, self.flow = handle, flow

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def element_shape(self) -> TensorShape:
        return TensorShape(self._element_shape[0])

    @property
    def dynamic_size(self) -> bool:
        return self._dynamic_size

    def components(self) -> list[Tensor]:
        return [self.flow]

    def with_components(self, tensors: Sequence[Tensor]) -> Self:
        version = object.__new__(type(self))
        vars(version).update(vars(self), flow=tensors[0])
        return version

    def component_shapes(self, invariant: Shape) -> list[Shape]:
        return [SCALAR]

    def identity(self) -> Self:
        return self.with_components([raw.Identity(self.flow)])

    def grad(self, source: str, flow: Tensor | None = None, name: str | None = None) -> Self:
        handle, flow = raw.TensorArrayGradV3(self.handle, self.flow if flow is None else flow, source=source, name=name)
        gradient = self.with_components([convert_to_tensor(flow)])
        gradient.handle = handle
        return gradient

    def size(self, name: str | None = None) -> Tensor:
        return raw.TensorArraySizeV3(self.handle, self.flow, name=name)

    def close(self, name: str | None = None) -> Operation:
        return raw.TensorArrayCloseV3(self.handle, name=name)

    def read(self, index: Any, name: str | None = None) -> Tensor:
        value = raw.TensorArrayReadV3(self.handle, index, self.flow, dtype=self._dtype, name=name)
        value.set_shape(self._element_shape[0])
        return value

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        shape = self._element_shape[0]
        return raw.TensorArrayGatherV3(
            self.handle, indices, self.flow, dtype=self._dtype, element_shape=shape, name=name
        )

    def stack(self, name: str | None = None) -> Tensor:
        with name_scope(name, "TensorArrayStack", [self.handle]):
            stacked = self.gather(raw.Range(0, self.size(), 1))
        stacked.set_shape(Shape([self._known_size]) + self._element_shape[0])
        return stacked

    def concat(self, name: str | None = None) -> Tensor:
        rows = self._element_shape[0][1:]
        return raw.TensorArrayConcatV3(
            self.handle, self.flow, dtype=self._dtype, element_shape_except0=rows, name=name
        )[0]

    def write(self, index: Any, value: Any, name: str | None = None) -> Self:
        with name_scope(name, "TensorArrayWrite", [self.handle, index, value]):
            value = self._convert(value)
            self._learn_shape(value.static_shape)
            return self.with_components([raw.TensorArrayWriteV3(self.handle, index, value, self.flow)])

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> Self:
        with name_scope(name, "TensorArrayScatter", [self.handle, value, indices]):
            value = self._convert(value)
            self._learn_shape(value.static_shape[1:])
            return self.with_components([raw.TensorArrayScatterV3(self.handle, indices, value, self.flow)])

    def unstack(self, value: Any, name: str | None = None) -> Self:
        with name_scope(name, "TensorArrayUnstack", [self.handle, value]):
            value = self._convert(value)
            return self.scatter(raw.Range(0, shape_of(value)[0], 1), value)

    pack, unpack = stack, unstack  # their names before 1.0

    def split(self, value: Any, lengths: Any, name: str | None = None) -> Self:
        with name_scope(name, "TensorArraySplit", [self.handle, value, lengths]):
            value, lengths = self._convert(value), raw.Cast(lengths, DstT=dtypes.int64)
            known = Spec(lengths).value
            if isinstance(known, list) and len(set(known)) == 1 and value.static_shape.rank:
                self._learn_shape(value.static_shape.with_dim(0, known[0]))
            return self.with_components([raw.TensorArraySplitV3(self.handle, value, lengths, self.flow)])

    def _convert(self, value: Any) -> Tensor:
        return convert_to_tensor(value, name="value", preferred_dtype=self._dtype)

    def _learn_shape(self, shape: Shape) -> None:
        known = self._element_shape[0]
        if not known.is_compatible_with(shape):
            reason = " (and infer_shape=True)" if self._infer_shape else ""
            raise ValueError(f"Inconsistent shapes: saw {shape} but expected {known}{reason}")
        if self._infer_shape:
            self._element_shape[0] = known.merge(shape)

    def __repr__(self) -> str:
        return f"<tf.TensorArray '{self.handle.op.name}' dtype={self._dtype.name}>"

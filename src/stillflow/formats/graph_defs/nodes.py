"""`Node`: a `NodeDef` as plain values, which is the form in which nodes are rewritten on their way in and out."""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from stillflow.formats import messages
from stillflow.formats.attrs import from_attr_value, to_attr_value
from stillflow.formats.tensors import from_tensor_proto, to_shape_proto, to_tensor_proto
from stillflow.graph import dtypes
from stillflow.graph.operation import Operation
from stillflow.graph.regions import Region
from stillflow.graph.shapes import Shape
from stillflow.graph.tensor import Tensor

_PORT = re.compile(r"(?P<node>[^:]*)(?::(?P<index>[0-9]{1,9}))?")
_MOST_FILLED_ELEMENTS = 1 << 26


class Port(NamedTuple):
    """One output of a node."""

    node: str
    output: int = 0

    @staticmethod
    def parse(text: str) -> Port:
        match = _PORT.fullmatch(text)
        if match is None:
            raise ValueError(f"Cannot convert {text!r} to a tensor name.")
        return Port(match["node"], int(match["index"] or 0))

    @staticmethod
    def of(tensor: Tensor) -> Port:
        return Port(tensor.op.name, tensor.value_index)

    def __str__(self) -> str:
        return f"{self.node}:{self.output}" if self.output else self.node


@dataclasses.dataclass(eq=False)
class Node:
    name: str
    op: str
    inputs: list[Port] = dataclasses.field(default_factory=list)
    controls: list[str] = dataclasses.field(default_factory=list)
    attrs: dict[str, Any] = dataclasses.field(default_factory=dict)
    device: str = ""
    shapes: list[Shape] | None = None  # of the outputs
    region: Region | None = None  # only known on the way out

    @staticmethod
    def of(op: Operation) -> Node:
        inputs, controls = list(map(Port.of, op.inputs)), [other.name for other in op.control_inputs]
        # Of an op that we lack, we may not even know all the outputs.
        shapes = None if "_output_shapes" in op.attrs or op.is_unknown else [each.static_shape for each in op.outputs]
        return Node(op.name, op.type, inputs, controls, dict(op.attrs), op.device, shapes, op.region)

    def to_proto(self) -> Any:
        proto = messages.NodeDef()
        self.fill(proto)
        return proto

    def fill(self, proto: Any, add_shapes: bool = False) -> None:
        proto.name, proto.op, proto.device = self.name, self.op, self.device
        proto.input.extend([*map(str, self.inputs), *(f"^{name}" for name in self.controls)])
        for key, value in self.attrs.items():
            if is_repeated(value):
                proto.attr[key].tensor.CopyFrom(to_tensor_proto(value[(slice(1),) * value.ndim]))
                proto.attr[key].tensor.tensor_shape.CopyFrom(to_shape_proto(Shape(value.shape)))
            else:
                proto.attr[key].CopyFrom(to_attr_value(value))
        if add_shapes and self.shapes:
            proto.attr["_output_shapes"].CopyFrom(to_attr_value(self.shapes))


def is_repeated(value: Any) -> bool:
    """Whether this is an array that holds one element's memory."""
    return isinstance(value, np.ndarray) and value.size > 1 and not any(value.strides)


def constant_node(name: str, value: Any) -> Node:
    return Node(name, "Const", attrs={"value": np.array(value, np.int32), "dtype": dtypes.int32})


def source_name(text: str) -> str:
    """The node that an entry of `NodeDef.input` names."""
    return text.removeprefix("^").partition(":")[0]


def read_nodes(protos: Iterable[Any]) -> list[Node]:
    reader = _Reader()
    return [reader.node(proto) for proto in protos]


class _Reader:
    def __init__(self) -> None:
        self._filled = 0

    def node(self, proto: Any) -> Node:
        node = Node(proto.name, proto.op, device=proto.device)
        try:
            for text in proto.input:
                if text.startswith("^"):
                    node.controls.append(source_name(text))
                else:
                    node.inputs.append(Port.parse(text))
            node.attrs = {key: self._attr(value) for key, value in sorted(proto.attr.items())}
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"Node {proto.name!r}: {error}") from None
        shapes = node.attrs.pop("_output_shapes", None)
        if isinstance(shapes, list) and all(isinstance(shape, Shape) for shape in shapes):
            node.shapes = shapes
        return node

    def _attr(self, value: Any) -> Any:
        if value.WhichOneof("value") == "tensor":
            if value.tensor.dtype in (messages.DT_VARIANT, messages.DT_RESOURCE):
                return messages.AttrValue(tensor=value.tensor)  # It has no array, so its node becomes an unknown op.
            return self._array(value.tensor)
        for tensor in value.list.tensor:
            self._count_filled(tensor)
        return from_attr_value(value)

    def _array(self, proto: Any) -> np.ndarray:
        """A tensor that repeats one value takes no memory, however large it claims to be."""
        dims = [dim.size for dim in proto.tensor_shape.dim]
        if not proto.tensor_content and math.prod(dims) > 2 >= _listed(proto) and min(dims) > 0:
            pair = messages.TensorProto()
            pair.CopyFrom(proto)
            pair.tensor_shape.CopyFrom(to_shape_proto(Shape([2])))
            values = from_tensor_proto(pair)
            if values[0] == values[1]:
                return np.broadcast_to(values[:1].reshape(()), dims)
        self._count_filled(proto)
        return from_tensor_proto(proto)

    def _count_filled(self, proto: Any) -> None:
        if not proto.tensor_content:
            self._filled += max(0, math.prod(dim.size for dim in proto.tensor_shape.dim) - _listed(proto))
        if self._filled > _MOST_FILLED_ELEMENTS:
            raise ValueError(f"the graph's constants leave out more than {_MOST_FILLED_ELEMENTS} of their elements")


def _listed(tensor_proto: Any) -> int:
    return sum(len(values) for field, values in tensor_proto.ListFields() if field.name.endswith("_val"))

"""`Operation`: one node of a graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from stillflow.graph import hooks, origin, registry
from stillflow.graph.devices import device_string
from stillflow.graph.dtypes import DType
from stillflow.graph.errors import OutOfRangeError
from stillflow.graph.inference import infer_shapes
from stillflow.graph.origin import Line
from stillflow.graph.regions import is_visible, leaves_its_loop
from stillflow.graph.shapes import Shape
from stillflow.graph.stacks import session_for
from stillflow.graph.tensor import Tensor

if TYPE_CHECKING:
    from stillflow.graph.graph import Graph
    from stillflow.graph.regions import Loop, Region


class Operation:
    """A node. `attrs` holds plain Python values, and `rule` is the op's declaration with those attrs filled in."""

    region: Region | None
    _original_op: Operation | None  # for a gradient op, the op that it differentiates

    def __init__(
        self,
        node_def: Any,
        g: Graph,
        inputs: Sequence[Tensor] | None = None,
        output_types: Any = None,
        control_inputs: Iterable[Operation | Tensor] | None = None,
        input_types: Any = None,  # They follow from the attrs, as does the `op_def`.
        original_op: Operation | None = None,
        op_def: Any = None,
    ) -> None:
        """TensorFlow's constructor, for programs that copy ops. Of the open scopes, only a loop or branch applies."""
        if not hasattr(g, "add_operation"):
            raise TypeError(f"g needs to be a Graph: {g}")
        inputs = g.admitted(inputs or [])
        blueprint = hooks.blueprint_of(node_def, g, inputs, output_types)
        self._describe(g, blueprint.declared_type, node_def.name, inputs, dict(blueprint.declared_attrs))
        blueprint.label(self)
        self.device, self.region, self._original_op = node_def.device, g.scopes.region, original_op
        for item in control_inputs or ():
            if not isinstance(item, Operation | Tensor):
                raise TypeError(f"Control input must be an Operation or a Tensor: {item}")
            g.check_owns(item)
            self.control_inputs.append(item.op if isinstance(item, Tensor) else item)
        g._add_op(self)

    @classmethod
    def of(cls, graph: Graph, op_type: str, name: str, inputs: Sequence[Tensor], attrs: dict[str, Any]) -> Operation:
        """An op that is not yet in its graph."""
        op = cls.__new__(cls)
        op._describe(graph, op_type, name, inputs, attrs)
        return op

    def _describe(self, graph: Graph, op_type: str, name: str, inputs: Sequence[Tensor], attrs: dict[str, Any]) -> None:
        self.graph = graph
        self.type = op_type
        self.name = name
        self.inputs = list(inputs)
        self.control_inputs: list[Operation] = []
        self.attrs = attrs
        self.rule = registry.declaration_of(op_type)(name, attrs)
        self.device = ""
        self.region = None
        self._callers = origin.callers()
        self._original_op = None
        self._id = 0
        self._outputs = [Tensor(self, index, dtype) for index, dtype in enumerate(self.rule.output_dtypes())]
        infer_shapes(self)

    @property
    def outputs(self) -> list[Tensor]:
        return self._outputs

    @property
    def loop(self) -> Loop | None:
        """The innermost loop that holds this op."""
        return None if self.region is None else self.region.loop

    def _get_control_flow_context(self) -> Region | None:
        return self.region

    _control_flow_context = property(_get_control_flow_context)

    @property
    def origin(self) -> Line | None:
        """The line of the program that made this op."""
        return self._callers[0] if self._callers else None

    @property
    def node_def(self) -> Any:
        return hooks.to_node_def(self)

    @property
    def op_def(self) -> Any:
        return hooks.op_def_of(self.type)

    _node_def, _op_def = node_def, op_def

    @property
    def is_unknown(self) -> bool:
        """Whether this came from a file and stillflow cannot run it."""
        return self.rule.signature.type == "_Unknown"

    @property
    def _input_types(self) -> list[DType]:
        return [dtype for argument in self.rule.signature.inputs for dtype in argument.dtypes(vars(self.rule))]

    @property
    def _output_types(self) -> list[DType]:
        return [tensor.dtype for tensor in self._outputs]

    @property
    def _inputs(self) -> list[Tensor]:
        return self.inputs

    @property
    def _control_inputs(self) -> list[Operation]:
        return self.control_inputs

    @property
    def _control_outputs(self) -> list[Operation]:
        return [op for op in self.graph.get_operations() if self in op.control_inputs]

    @property
    def _graph(self) -> Graph:
        return self.graph

    @property
    def traceback(self) -> list[tuple[str, int, str, str]]:
        return [(*line, origin.source_of(line)) for line in reversed(self._callers)]

    def values(self) -> tuple[Tensor, ...]:
        return tuple(self._outputs)

    def get_attr(self, name: str) -> Any:
        if name not in self.attrs:
            raise ValueError(f"Operation {self.name!r} has no attr named {name!r}.")
        return _public_attr(self.attrs[name])

    def colocation_groups(self) -> list[bytes]:
        return [group.encode() for group in self.attrs.get("_class") or [f"loc:@{self.name}"]]

    def run(self, feed_dict: Any = None, session: Any = None) -> None:
        session_for(self.graph, session, "execute operation using `run()`").run(self, feed_dict)

    def describe(self) -> str:
        """Which op this is and where the program made it, for error messages."""
        text = f"[[node {self.name} ({self.type})]] was made at:\n{self._call_stack()}"
        if (forward := self._original_op) is not None:
            text += f"\nas the gradient of {forward.name} ({forward.type}), made at:\n{forward._call_stack()}"
        return text

    def _call_stack(self) -> str:
        return "\n".join(map(origin.describe, reversed(self._callers))) or origin.describe(None)

    def _set_device(self, device: Any) -> None:
        self.device = device_string(device)

    def _set_attr(self, attr_name: str, attr_value: Any) -> None:
        hooks.set_attr(self, attr_name, attr_value)
        self.graph.note_rewiring()

    def _update_input(self, index: int, tensor: Tensor) -> None:
        if not isinstance(tensor, Tensor):
            raise TypeError(f"tensor must be a Tensor: {tensor}")
        self.graph.check_owns(tensor)
        if not 0 <= index < len(self.inputs):
            raise OutOfRangeError.of(
                f"Cannot update edge. Input index [{index}] is greater than the number of total inputs "
                f"[{len(self.inputs)}]."
            )
        if tensor.dtype.base_dtype is not self.inputs[index].dtype.base_dtype:
            raise TypeError(f"Input {index} of {self.name!r} takes {self.inputs[index].dtype.name}, not {tensor!r}")
        if self.type != "Exit" and not is_visible(tensor.op, self.region):
            raise leaves_its_loop(tensor.op)
        self.inputs[index]._consumers.remove(self)
        self.inputs[index] = tensor
        tensor._consumers.append(self)
        self.graph.note_rewiring()

    def _add_control_input(self, op: Operation) -> None:
        self._add_control_inputs([op])

    def _add_control_inputs(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            if not isinstance(op, Operation):
                raise TypeError(f"op must be an Operation: {op}")
            self.graph.check_owns(op)
            self.control_inputs.append(op)
        self.graph.note_rewiring()

    def _remove_all_control_inputs(self) -> None:
        self.control_inputs.clear()
        self.graph.note_rewiring()

    def __str__(self) -> str:
        return str(self.node_def)

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"


def _public_attr(value: Any) -> Any:
    if isinstance(value, list):
        return [_public_attr(item) for item in value]
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, Shape):
        return hooks.to_shape_proto(value)
    return hooks.to_tensor_proto(value) if isinstance(value, np.ndarray) else value

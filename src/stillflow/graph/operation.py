"""`Operation`: one node of a graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from stillflow.graph import hooks, origin, registry
from stillflow.graph.devices import device_string
from stillflow.graph.inference import infer_shapes
from stillflow.graph.origin import Line
from stillflow.graph.shapes import Shape
from stillflow.graph.stacks import session_for
from stillflow.graph.tensor import Tensor

if TYPE_CHECKING:
    from stillflow.graph.graph import Graph
    from stillflow.graph.regions import Loop, Region


class Operation:
    """A node. `attrs` holds plain Python values, and `rule` is the op's declaration with those attrs filled in."""

    def __init__(self, graph: Graph, op_type: str, name: str, inputs: Sequence[Tensor], attrs: dict[str, Any]) -> None:
        self.graph = graph
        self.type = op_type
        self.name = name
        self.inputs = list(inputs)
        self.control_inputs: list[Operation] = []
        self.attrs = attrs
        self.rule = registry.declaration_of(op_type)(name, attrs)
        self.device = ""
        self.region: Region | None = None
        self._callers = origin.callers()
        self._original_op: Operation | None = None  # for a gradient op, the op that it differentiates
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

    @property
    def origin(self) -> Line | None:
        """The line of the program that made this op."""
        return self._callers[0] if self._callers else None

    @property
    def node_def(self) -> Any:
        return hooks.to_node_def(self)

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

    def _update_input(self, index: int, tensor: Tensor) -> None:
        self.graph.check_owns(tensor)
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

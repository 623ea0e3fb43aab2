"""A fragment is a short list of ops that run in turn at the task that owns their state.

It travels as a `GraphDef` in which an input is written `position:port`. The owner plans it once.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from stillflow.formats import messages
from stillflow.formats.attrs import from_attr_value, to_attr_value
from stillflow.graph import dtypes, registry
from stillflow.graph.errors import PermissionDeniedError
from stillflow.graph.functions import Function
from stillflow.graph.graph import Graph
from stillflow.graph.operation import Operation
from stillflow.graph.tensor import Tensor
from stillflow.ops import Op
from stillflow.runtime.plan import Plan
from stillflow.runtime.state import Run

VARIABLES = frozenset({"Variable", "VariableV2", "VarHandleOp"})
_SERVED = ("FIFOQueue", "PaddingFIFOQueue", "RandomShuffleQueue", "PriorityQueue", "Barrier", "MutableHashTable")
_FEED, _RESULTS = "Placeholder", "IdentityN"


def can_be_served(op_type: str) -> bool:
    """Whether other tasks can use the state that this op makes."""
    is_known = op_type in VARIABLES or op_type.startswith(_SERVED) or op_type.endswith("ConditionalAccumulator")
    return is_known and registry.declaration_of(op_type).traits.once


def can_run_at_owner(rule: Op) -> bool:
    """Arithmetic, and ops on the state that is their first input. Nothing that calls Python or touches a file."""
    if any(isinstance(value, Function) for value in vars(rule).values()) or "File" in rule.signature.type:
        return False
    if not rule.traits.stateful:
        return True
    first = rule.signature.inputs[:1]
    is_on_state = any(argument.is_ref or argument.dtype is dtypes.resource for argument in first)
    return is_on_state and not rule.signature.type.startswith("Reader")


class FragmentWriter:
    def __init__(self) -> None:
        self._graph_def = messages.GraphDef()

    def add(self, op_type: str, attrs: Mapping[str, Any], inputs: Sequence[str] = ()) -> int:
        """Returns the op's position."""
        encoded = {key: to_attr_value(value) for key, value in attrs.items() if not key.startswith("_")}
        self._graph_def.node.add(op=op_type, input=inputs, attr=encoded)
        return len(self._graph_def.node) - 1

    def add_feed(self, like: Tensor) -> str:
        return f"{self.add(_FEED, {'dtype': like.dtype.base_dtype, 'shape': like.static_shape})}:0"

    def finish(self, results: Sequence[str]) -> bytes:
        self.add(_RESULTS, {}, results)
        return self._graph_def.SerializeToString(deterministic=True)


def plan_fragment(definition: bytes, run: Run) -> Plan:
    """Each op is named after its position."""
    *nodes, last = messages.GraphDef.FromString(definition).node
    graph = Graph()
    ops: list[Operation] = []
    previous: list[Operation] = []

    def inputs_of(node: Any) -> list[Tensor]:
        return [ops[int(at)].outputs[int(port)] for at, port in (text.split(":") for text in node.input)]

    for position, node in enumerate(nodes):
        converters = registry.declaration_of(node.op).signature.attrs
        attrs = {key: from_attr_value(value) for key, value in node.attr.items()}
        attrs.update({key: convert(attrs[key]) for key, convert in converters.items() if key in attrs})
        op = graph.add_operation(node.op, inputs_of(node), attrs, str(position))
        ops.append(op)
        if node.op == _FEED or can_be_served(node.op):
            continue
        if not can_run_at_owner(op.rule):
            raise PermissionDeniedError.of(f"A task does not run {node.op} for another.")
        op._add_control_inputs(previous)
        previous = [op]
    return Plan([op.outputs[0] for op in ops if op.type == _FEED], inputs_of(last), previous, run, run.settings)

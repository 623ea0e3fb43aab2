"""The step that runs a fragment, as `splitting` builds it up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from stillflow.graph.guards import Guard
from stillflow.ops import UNKNOWN, DType, Operation, Tensor
from stillflow.runtime.cluster.fragments import VARIABLES, FragmentWriter
from stillflow.runtime.cluster.remote import Fragment, Remote, add_read
from stillflow.runtime.steps import Call, Read, Step, Use, Value

if TYPE_CHECKING:
    from stillflow.runtime.cluster.peers import Peer


def remote_of(use: Use) -> Remote | None:
    return use.value.constant if isinstance(use.value.constant, Remote) else None


def may_block(step: Step) -> bool:
    return isinstance(step, Call) and step.rule.traits.waits and step.rule.traits.context


def _node_like(model: Operation, op_type: str, inputs: Sequence[Tensor], attrs: dict[str, Any]) -> Operation:
    """A node that is in no graph, and that errors and profiles put at the model's line."""
    node = Operation.of(model.graph, op_type, model.name, inputs, attrs)
    node._callers = model._callers
    return node


def fetched(read: Step, copy: Value) -> Call:
    """Takes the place of a read."""
    dtype = read.inputs[0].value.constant.dtype_of_value
    call = Call(_node_like(read.node, "_Fetched", read.node.outputs[:1], {"T": dtype}), [], read.guard)
    call.rule, call.is_needed = call.node.rule, True
    call.take([Use(copy, read.guard)])
    call.make(read.outputs)
    return call


class Batch(Call):
    """It takes from here only what its ops need, and brings back only what is used outside."""

    def __init__(self, peer: Peer, guard: Guard, node: Operation) -> None:
        super().__init__(node, [], guard)
        self.peer, self.is_needed = peer, True
        self.may_block = self._waits = False
        self._writer = FragmentWriter()
        self._nodes: dict[int, Operation] = {}
        self._names: dict[Value | Remote, str] = {}
        self._fed: list[Tensor] = []
        self._dtypes: dict[Value, DType] = {}
        self._exported: dict[Value, None] = {}

    def add(self, step: Step) -> None:
        node = step.node
        self.follows_write |= step.follows_write
        if isinstance(step, Read):
            self._add_read(step.inputs[0].value.constant, step.outputs[0], node)
            return
        inputs = [self._name(use, tensor) for use, tensor in zip(step.inputs, node.inputs)]
        position = self._writer.add(node.type, node.attrs, inputs)
        self._nodes[position] = node
        for port, (value, tensor) in enumerate(zip(step.outputs, node.outputs)):
            self._names[value], self._dtypes[value] = f"{position}:{port}", tensor.dtype
        self.writes |= step.writes
        self._waits |= node.rule.traits.waits
        self.may_block |= may_block(step)

    def add_fetch(self, remote: Remote) -> Value:
        value = Value(remote.node.attrs["shape"] if remote.node.type in VARIABLES - {"Variable"} else UNKNOWN)
        self._add_read(remote, value, remote.node)
        return value

    def export(self, value: Value) -> None:
        self._exported[value] = None

    def finish(self) -> None:
        attrs = {"Tin": [each.dtype.base_dtype for each in self._fed], "Tout": [*map(self._dtypes.get, self._exported)]}
        self.node = _node_like(self.node, "_WaitAtOwner" if self._waits else "_AtOwner", self._fed, attrs)
        self.rule = self.node.rule
        definition = self._writer.finish([self._names[value] for value in self._exported])
        vars(self.rule)["fragment"] = Fragment(self.peer, definition, self._nodes)
        self.make(list(self._exported))
        self.writes = set()

    def _add_read(self, remote: Remote, value: Value, node: Operation) -> None:
        name = add_read(self._writer, remote, self._handle(remote))
        self._names[value], self._dtypes[value] = name, remote.dtype_of_value
        self._nodes[int(name.partition(":")[0])] = node

    def _handle(self, remote: Remote) -> str:
        if remote not in self._names:
            position = remote.add_to(self._writer)
            self._names[remote], self._nodes[position] = f"{position}:0", remote.node
        return self._names[remote]

    def _name(self, use: Use, tensor: Tensor) -> str:
        if remote := remote_of(use):
            return self._handle(remote)
        if use.value not in self._names:
            self._names[use.value] = self._writer.add_feed(tensor)
            self._fed.append(tensor)
            self.inputs.append(use)
            self.reads.update(filter(None, [use.value.cell]))
        return self._names[use.value]

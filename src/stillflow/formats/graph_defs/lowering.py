"""Writes our loop regions as TensorFlow's frames, and their stacks as its tensor lists.

Every op keeps its name. The nodes that TensorFlow needs around it are named under it, as in "while/add/Enter".
"""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

from stillflow.formats.graph_defs.nodes import Node, Port, constant_node
from stillflow.formats.graph_defs.upgrades import ONLY_FOR_TENSORFLOW
from stillflow.graph import dtypes
from stillflow.graph.dtypes import DType
from stillflow.graph.operation import Operation
from stillflow.graph.regions import Loop, loop_left_by
from stillflow.graph.shapes import SCALAR, UNKNOWN
from stillflow.graph.tensor import Tensor
from stillflow.graph.walks import reachable

_PASS_ON = {"Exit", "Identity", "LoopVariable", "Merge", "Switch"}
_STACK_OPS = {"EmptyTensorList", "TensorListPopBack", "TensorListPushBack"}


@dataclasses.dataclass
class Frame:
    """The names of the nodes that make one loop a frame."""

    name: str
    first: Tensor  # the variable from which the pivots come
    head: dict[Operation, None]  # the ops that run to give the predicate, which is once more than the others do
    condition: str
    enters: dict[Tensor, str]
    switches: dict[Tensor, str]
    in_body: dict[Tensor, str]  # TensorFlow's gradient goes wrong if a switch has a second consumer in the body.

    @property
    def body_pivot(self) -> str:
        return self.in_body[self.first]


class _Place(NamedTuple):
    loop: Loop | None
    in_body: bool


def is_written_otherwise(op: Operation) -> bool:
    return op.loop is not None or op.type == "Exit" or op.type in _STACK_OPS or _is_update(op)


class Lowering:
    def __init__(self, ops: Sequence[Operation]) -> None:
        self.nodes: dict[Operation, list[Node]] = {}  # for the ops that are not written as they are
        self.frames: dict[Loop, Frame] = {}
        self._ops = set(ops)
        self._names = {op.name for op in ops}
        self._entered: dict[tuple[Tensor | Operation, Loop | None], Port] = {}
        self._unwrapped: dict[Tensor, Port] = {}
        self._added: list[Node] = []
        # While a loop's condition is being built, its ops can only be shown as they are.
        if all(hasattr(op.loop, "predicate") for op in ops if op.loop is not None):
            for op in filter(is_written_otherwise, ops):
                self._added = self.nodes[op] = []
                self._added.append(self._lower(op))
            self._gate_updates(ops)

    def nodes_of(self, op: Operation) -> list[Node]:
        """The op's own node comes last."""
        return self.nodes.get(op) or [Node.of(op)]

    def _new_name(self, name: str) -> str:
        unique, number = name, 0
        while unique in self._names:
            number += 1
            unique = f"{name}_{number}"
        self._names.add(unique)
        return unique

    def _add(self, node: Node) -> Port:
        self._added.append(node)
        return Port(node.name)

    def _frame(self, loop: Loop) -> Frame:
        if loop not in self.frames:
            variable = next(each for each in loop.variables if each.op in self._ops)
            first, predicate = variable.op.name, loop.predicate
            is_own = predicate.op.type == "Identity" and all(op.type == "Exit" for op in predicate._consumers)
            self.frames[loop] = Frame(
                f"{first}/while_context",
                variable,
                reachable([predicate.op], lambda op: _head_sources(op, loop)),
                predicate.op.name if is_own else self._new_name(f"{first}/LoopCond"),
                *(
                    {each: self._new_name(f"{each.op.name}/{part}") for each in loop.variables}
                    for part in ("Enter", "Switch", "Identity")
                ),
            )
        return self.frames[loop]

    def _place(self, op: Operation, loop: Loop | None) -> _Place:
        return _Place(loop, loop is not None and op not in self._frame(loop).head)

    def _around(self, loop: Loop) -> _Place:
        return self._place(self._frame(loop).first.op, loop.outer_loop)

    def _lower(self, op: Operation) -> Node:
        node = Node.of(op)
        if op.type == "Exit":
            node.region = loop = loop_left_by(op)
            node.inputs = [Port(self._frame(loop).switches[op.inputs[0]])]
            return node
        if op.type == "LoopVariable":
            assert op.loop is not None
            return self._variable(op, node, op.loop)
        place = self._place(op, op.loop)
        node.inputs = [self._seen(tensor, place, op) for tensor in op.inputs]
        node.controls = self._controls(op.control_inputs, place, op)
        if op.type == "Merge":
            node.inputs = [self._anchored(*each, place, op) for each in zip(node.inputs, op.inputs)]
        else:
            node.controls += self._pivot([*(tensor.op for tensor in op.inputs), *op.control_inputs], place)
        if op.type in _STACK_OPS:
            self._complete_stack_op(op, node, place)
        if op.loop is not None and op.name == self._frame(op.loop).condition:
            node.op, node.attrs = "LoopCond", {}
        return node

    def _variable(self, op: Operation, node: Node, loop: Loop) -> Node:
        frame, (first, following), variable = self._frame(loop), op.inputs, op.outputs[0]
        outside, body = self._around(loop), _Place(loop, True)
        typed, shape = {"T": variable.dtype}, variable.static_shape

        def add(name: str, op_type: str, inputs: list[Port], controls: list[str], attrs: dict[str, Any]) -> Port:
            shapes = [SCALAR] if op_type == "LoopCond" else [shape] * len(inputs)
            return self._add(Node(name, op_type, inputs, controls, attrs, op.device, shapes, loop))

        waits = [other for other in op.control_inputs if other.loop is not loop]
        controls = self._controls(waits, outside, op) + self._pivot([first.op], outside)
        attrs = self._enter_attrs(variable.dtype, loop, is_constant=False)
        enter = add(frame.enters[variable], "Enter", [self._seen(first, outside, op)], controls, attrs)
        add(frame.switches[variable], "Switch", [Port(op.name), Port(frame.condition)], [], typed)
        marked = {**typed, ONLY_FOR_TENSORFLOW: True}
        add(frame.in_body[variable], "Identity", [Port(frame.switches[variable], 1)], [], marked)
        if variable is frame.first and frame.condition != loop.predicate.op.name:
            add(frame.condition, "LoopCond", [self._seen(loop.predicate, _Place(loop, False), op)], [], {})
        inputs, controls = [self._seen(following, body, op)], self._pivot([following.op], body)
        back = add(self._new_name(f"{op.name}/NextIteration"), "NextIteration", inputs, controls, typed)
        node.op, node.inputs, node.controls, node.shapes = "Merge", [enter, back], [], [shape, SCALAR]
        node.attrs["N"] = 2
        return node

    def _enter_attrs(self, dtype: DType, loop: Loop, is_constant: bool) -> dict[str, Any]:
        # Our turns run one after another, and a program may have come to rely on that.
        name = self._frame(loop).name
        return {"T": dtype.base_dtype, "frame_name": name, "is_constant": is_constant, "parallel_iterations": 1}

    def _seen(self, item: Tensor | Operation, place: _Place, user: Operation) -> Port:
        """A tensor as a place has it. For an op, a tensor that is there once the op has run."""
        loop, home = place.loop, (item.op if isinstance(item, Tensor) else item).loop
        if isinstance(item, Tensor) and (home is loop or loop is None):
            if item.op.type == "LoopVariable" and place.in_body and loop is not None:
                return Port(self._frame(loop).in_body[item])
            return self._unwrapped.get(item) or Port.of(item)
        if (item, loop) not in self._entered:
            if home is loop or loop is None:
                node = constant_node(self._new_name(f"{user.name}/ready"), 0)
                node.controls, node.shapes, node.region = [item.name], [SCALAR], loop
            else:
                dtype, shape = (item.dtype, item.static_shape) if isinstance(item, Tensor) else (dtypes.int32, SCALAR)
                inputs = [self._seen(item, self._around(loop), user)]
                name, op_type = self._new_name(f"{user.name}/Enter"), "RefEnter" if dtype._is_ref_dtype else "Enter"
                node = Node(name, op_type, inputs, [], self._enter_attrs(dtype, loop, True), "", [shape], loop)
            self._entered[item, loop] = self._add(node)
        return self._entered[item, loop]

    def _controls(self, sources: Sequence[Operation], place: _Place, user: Operation) -> list[str]:
        """A control edge cannot cross into a frame, but a tensor can."""
        names = []
        for op in sources:
            if op.type in ("Const", "LoopVariable"):
                names.append(self._seen(op.outputs[0], place, user).node)
            else:
                names.append(op.name if op.loop is place.loop else self._seen(op, place, user).node)
        return names

    def _pivot(self, sources: Sequence[Operation], place: _Place) -> list[str]:
        """What a node with these sources must also wait for, so that it runs in just the turns of its place."""
        if place.loop is None:
            return []
        frame = self._frame(place.loop)
        inside = [op for op in sources if op.loop is place.loop and op.type != "ControlTrigger"]
        if not place.in_body:
            return [] if inside else [frame.first.op.name]
        return [] if any(op.type == "LoopVariable" or op not in frame.head for op in inside) else [frame.body_pivot]

    def _anchored(self, port: Port, tensor: Tensor, place: _Place, merge: Operation) -> Port:
        """A control edge does not stop a `Merge`, so its inputs take the pivot."""
        if not (pivot := self._pivot([tensor.op], place)):
            return port
        name, attrs = self._new_name(f"{merge.name}/input"), {"T": tensor.dtype.base_dtype}
        return self._add(Node(name, "Identity", [port], pivot, attrs, "", [tensor.static_shape], place.loop))

    def _complete_stack_op(self, op: Operation, node: Node, place: _Place) -> None:
        def add(extra: Node) -> Port:
            extra.name, extra.shapes, extra.region = self._new_name(f"{op.name}/{extra.name}"), [UNKNOWN], op.region
            extra.attrs[ONLY_FOR_TENSORFLOW] = True
            return self._add(extra)

        dtype = _element_dtype(op.outputs[0]) if op.type == "EmptyTensorList" else op.attrs["element_dtype"]
        holds_handles = dtype is dtypes.resource  # TensorFlow's lists cannot, but they can hold an optional that does.
        node.attrs["element_dtype"] = dtypes.variant if holds_handles else dtype
        if op.type != "TensorListPushBack":
            unknown = constant_node("element_shape", -1)
            unknown.controls = self._pivot([], place)
            node.inputs += [add(unknown)] * (2 if op.type == "EmptyTensorList" else 1)
        if op.type == "EmptyTensorList":
            node.attrs["shape_type"] = dtypes.int32
            return
        if op.type == "TensorListPopBack":
            node.attrs["_element_shape"] = node.attrs.pop("element_shape")
        if holds_handles:
            node.attrs["_holds_handles"], node.shapes = True, [SCALAR] * len(op.outputs)
            if op.type == "TensorListPushBack":
                wrap = Node("wrapped", "OptionalFromValue", node.inputs[1:], attrs={"Toutput_types": [dtype]})
                node.inputs[1] = add(wrap)
            else:
                attrs = {"output_types": [dtype], "output_shapes": [UNKNOWN]}
                unwrap = Node("handle", "OptionalGetValue", [Port(op.name, 1)], attrs=attrs)
                self._unwrapped[op.outputs[1]] = add(unwrap)

    def _gate_updates(self, ops: Sequence[Operation]) -> None:
        """Here reads come before writes. TensorFlow must be told not to update what another gradient still reads."""
        for group in ops:
            updates = [op for op in group.control_inputs if _is_update(op)] if group.type == "NoOp" else []
            name = f"{group.name}/gate"
            if len(updates) < 2 or name in self._names or any(op.region is not group.region for op in updates):
                continue
            sources = [tensor.op for op in updates for tensor in op.inputs if tensor.op.loop is group.loop]
            before = reachable(sources, lambda op: [*(tensor.op for tensor in op.inputs), *op.control_inputs])
            if not any(op in before for op in updates):
                controls = list(dict.fromkeys(op.name for op in sources if op.inputs))
                gate = Node(self._new_name(name), "NoOp", controls=controls, region=group.region)
                self.nodes[updates[0]].insert(0, gate)
                for op in updates:
                    self.nodes[op][-1].controls.append(gate.name)


def _is_update(op: Operation) -> bool:
    return op.type.removeprefix("Resource").removeprefix("Sparse").startswith("Apply")


def _head_sources(op: Operation, loop: Loop) -> list[Operation]:
    if op.type == "LoopVariable" and op.loop is loop:
        return []
    sources = [*(tensor.op for tensor in op.inputs), *op.control_inputs]
    if op.type == "Exit":  # An inner loop is in the head as a whole.
        sources += [tensor.op for tensor in loop_left_by(op).exits.values()]
    return [source for source in sources if loop.contains(source.region)]


def _element_dtype(empty: Tensor) -> DType:
    """The type of what is pushed on a stack."""
    versions = reachable(
        [empty], lambda each: [output for op in each._consumers if op.type in _PASS_ON for output in op.outputs[:2]]
    )
    pushes = (op for each in versions for op in each._consumers if op.type == "TensorListPushBack")
    return next((op.attrs["element_dtype"] for op in pushes if op.inputs[0] in versions), dtypes.float32)

"""Raises TensorFlow's loop frames to our loop regions.

A loop's `Merge` becomes its variable, `LoopCond` its predicate, and `Exit` stays. The loop's `Enter`, `Switch` and
`NextIteration` nodes leave no op behind: their consumers take their inputs, and wait for what they waited for.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stillflow.formats.graph_defs.nodes import Node
from stillflow.graph import dtypes
from stillflow.graph.graph import Graph
from stillflow.graph.operation import Operation
from stillflow.graph.regions import Loop, Region
from stillflow.graph.shapes import UNKNOWN
from stillflow.graph.tensor import Tensor

DEEPEST_LOOP = 32


class Edge(NamedTuple):
    """An output of a node, as its consumers get it."""

    tensor: Tensor
    loop: Loop | None = None
    waits: tuple[Operation, ...] = ()
    is_leaving: bool = False  # the side of a loop's switch that only an `Exit` may take


class Made(NamedTuple):
    """What became of a node."""

    op: Operation | None
    edges: list[Edge]
    loop: Loop | None

    @staticmethod
    def of(op: Operation, loop: Loop | None) -> Made:
        return Made(op, [Edge(tensor, loop) for tensor in op.outputs], loop)

    def as_controls(self) -> list[Operation]:
        return [self.op] if self.op is not None else [self.edges[0].tensor.op, *self.edges[0].waits]


class Frames:
    """The loops of one import. The nodes come in an order in which only the edges back to a `Merge` point ahead."""

    def __init__(self, graph: Graph, nodes: dict[str, Node]) -> None:
        self._graph, self._nodes = graph, nodes
        self._outside = graph.scopes.region
        self._loops: dict[tuple[Loop | None, bytes], Loop] = {}
        self._outer: dict[Loop, Loop | None] = {}
        self._depth: dict[Loop | None, int] = {None: 0}
        self._back_edges: dict[Tensor, str] = {}

    def is_back_edge(self, consumer: Node, source: str) -> bool:
        return consumer.op == "Merge" and source in self._nodes and self._nodes[source].op == "NextIteration"

    def region_of(self, loop: Loop | None) -> Region | None:
        return loop or self._outside

    def innermost(self, node: Node, loops: Iterable[Loop | None]) -> Loop | None:
        distinct = set(loops)
        deepest = max(distinct, key=self._depth.__getitem__, default=None)
        if deepest is not None and not all(loop is None or loop.contains(deepest) for loop in distinct):
            raise ValueError(f"Node {node.name!r} has inputs from different frames")
        return deepest

    def leaves_no_op(self, node: Node) -> bool:
        if node.op in ("Switch", "RefSwitch") and len(node.inputs) == 2:
            predicate = self._nodes.get(node.inputs[1].node)
            return predicate is not None and predicate.op == "LoopCond"
        return node.op in ("Enter", "NextIteration")

    def belongs_to_a_frame(self, node: Node, inputs: Sequence[Edge]) -> bool:
        if self.leaves_no_op(node) or node.op in ("Exit", "LoopCond"):
            return True
        if node.op in ("Identity", "RefIdentity"):  # A gated gradient leaves its loop through one.
            return any(edge.is_leaving for edge in inputs)
        return any(self.is_back_edge(node, port.node) for port in node.inputs)

    def add(self, node: Node, inputs: list[Edge], waits: list[Operation], loop: Loop | None, name: str) -> Made:
        """Takes a node that belongs to a frame. For a `Merge`, the inputs lack the edge back."""
        if len(inputs) != (2 if node.op.endswith("Switch") else 1):
            raise ValueError(f"Node {node.name!r} has the wrong number of inputs for a loop's {node.op}")
        edge = inputs[0]
        if edge.is_leaving != (node.op in ("Exit", "Identity", "RefIdentity")):
            raise ValueError(f"Node {node.name!r}: a loop's variable must leave it through a Switch and an Exit")
        if node.op == "Enter":
            inner = self._entered(node, loop)
            return Made(None, [Edge(edge.tensor, inner, tuple(waits))], inner)
        if loop is None:
            raise ValueError(f"Node {node.name!r} is a loop's {node.op}, but is in no frame")
        if node.op.endswith("Switch"):
            passed = Edge(edge.tensor, loop, tuple(waits))
            return Made(None, [passed._replace(is_leaving=True), passed], loop)
        if node.op == "Exit":
            return Made.of(self._exit(node, edge.tensor, loop, name), self._outer[loop])
        if edge.is_leaving or (node.op == "NextIteration" and not waits):
            return Made(None, [edge], loop)
        if node.op == "Merge":
            op = self._variable(node, edge.tensor, loop, name)
        else:
            with self._graph.in_region(loop):
                op = self._graph.add_operation("Identity", [edge.tensor], {"T": edge.tensor.dtype.base_dtype}, name)
        op.control_inputs += waits
        if node.op == "LoopCond":
            if hasattr(loop, "predicate") or op.outputs[0].dtype is not dtypes.bool:
                raise ValueError(f"Node {node.name!r}: a loop needs exactly one LoopCond, of type bool")
            loop.predicate, loop.name = op.outputs[0], f"{op.name.rpartition('/')[0] or 'while'}/"
        return Made.of(op, loop)

    def _entered(self, node: Node, outer: Loop | None) -> Loop:
        frame_name = node.attrs.get("frame_name")
        if not isinstance(frame_name, bytes):
            raise ValueError(f"NodeDef missing attr 'frame_name' from Op<name=Enter>; NodeDef: {node.name!r}")
        if (outer, frame_name) not in self._loops:
            if self._depth[outer] == DEEPEST_LOOP:
                raise ValueError(f"Node {node.name!r}: loops are nested more than {DEEPEST_LOOP} deep")
            loop = self._loops[outer, frame_name] = Loop(self.region_of(outer), "while/")
            self._outer[loop], self._depth[loop] = outer, self._depth[outer] + 1
        return self._loops[outer, frame_name]

    def _variable(self, node: Node, initial: Tensor, loop: Loop, name: str) -> Operation:
        if len(node.inputs) != 2 or initial.op.loop is loop:
            raise ValueError(f"Node {node.name!r}: a loop's Merge must take one Enter and one NextIteration")
        variable = loop.add_variable(initial, node.shapes[0] if node.shapes else UNKNOWN, name)
        self._back_edges[variable] = next(port.node for port in node.inputs if self.is_back_edge(node, port.node))
        return variable.op

    def _exit(self, node: Node, variable: Tensor, loop: Loop, name: str) -> Operation:
        if variable not in self._back_edges or variable.op.loop is not loop:
            raise ValueError(f"Node {node.name!r}: only a loop's variable can leave it")
        if variable not in loop.exits:
            return loop.add_exit(variable, name).op
        with self._graph.in_region(loop.parent):
            return self._graph.add_operation("Identity", [loop.exits[variable]], {"T": variable.dtype}, name)

    def close(self, made: dict[str, Made]) -> None:
        """Adds the edges back, and the exits that pruning took away but a gradient needs."""
        for loop in dict.fromkeys(each.loop for each in made.values() if each.op and each.loop):
            if not (loop.variables and hasattr(loop, "predicate")):
                raise ValueError("The graph has a frame that is not a whole loop: it lacks a Merge or a LoopCond")
        for variable, source in self._back_edges.items():
            home, edge = variable.op.loop, made[source].edges[0]
            if home is None or edge.loop is not home or edge.tensor.dtype.base_dtype is not variable.dtype:
                raise ValueError(f"Node {source!r} does not fit the loop variable {variable.op.name!r}")
            home.set_next(variable, edge.tensor)
            if variable not in home.exits:
                with self._graph.name_scope(f"{variable.op.name}/"):
                    home.add_exit(variable)

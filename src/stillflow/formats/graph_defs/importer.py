"""Adds the nodes of a `GraphDef` to a graph."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from typing import Any

from stillflow.formats.graph_defs import matching
from stillflow.formats.graph_defs.nodes import Node, Port, read_nodes
from stillflow.formats.graph_defs.raising import Edge, Frames, Made
from stillflow.formats.graph_defs.upgrades import upgrade
from stillflow.graph import dtypes
from stillflow.graph.dtypes import DType
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.functions import Function, library_of
from stillflow.graph.graph import Graph
from stillflow.graph.operation import Operation
from stillflow.graph.regions import Loop
from stillflow.graph.tensor import Tensor
from stillflow.graph.walks import CycleError, inputs_first

_MOST_UNNAMED_OUTPUTS = 1 << 18  # beyond a few for each node


class Importer:
    """`input_map` has keys such as "x", "x:1" and "^x". `wanted` names more outputs that unknown ops must have."""

    def __init__(
        self,
        graph: Graph,
        graph_def: Any,
        functions: Mapping[str, Function],
        prefix: str = "",
        input_map: Mapping[str, Any] | None = None,
        wanted: Iterable[Port] = (),
    ) -> None:
        self._graph, self._prefix, self._wanted = graph, prefix, list(wanted)
        self._functions = {**library_of(graph), **functions}
        self._names_in_file = {node.name for node in graph_def.node}
        self._nodes: dict[str, Node] = {}
        for node in upgrade(read_nodes(graph_def.node), graph_def.versions.producer):
            if self._nodes.setdefault(node.name, node) is not node:
                raise ValueError(f"Node {node.name!r} is not unique")
        self._given: dict[Port, Tensor] = {}
        self._given_controls: dict[str, Operation] = {}
        for key, value in (input_map or {}).items():
            if key.startswith("^"):
                self._given_controls[key[1:]] = getattr(value, "op", value)
            else:
                self._given[Port.parse(key)] = value
        self._frames = Frames(graph, self._nodes)
        self._made: dict[str, Made] = {}
        self._spare_outputs = _MOST_UNNAMED_OUTPUTS

    def run(self) -> Importer:
        """Adds all the nodes, or none."""
        try:
            # The nodes that leave no op must not draw others ahead of their place in the file.
            roots = sorted(self._nodes, key=lambda name: self._frames.leaves_no_op(self._nodes[name]))
            order = inputs_first(roots, self._sources)
        except CycleError as error:
            raise ValueError(f"{error}, and it is not a loop's") from None
        with self._graph.all_or_nothing():
            for name in order:
                self._made[name] = self._add(self._nodes[name])
            self._frames.close(self._made)
            self._colocate()
            self._check_input_map()
        return self

    def operation(self, name: str) -> Operation | None:
        return self._made[name].op if name in self._made else None

    def tensor(self, port: Port) -> Tensor | None:
        """An output as its consumers have it, so the mapped tensor if there is one."""
        if port in self._given:
            return self._given[port]
        edges = self._made[port.node].edges if port.node in self._made else []
        return edges[port.output].tensor if port.output < len(edges) else None

    def _sources(self, name: str) -> list[str]:
        node = self._nodes[name]
        ports = [port for port in node.inputs if port.node in self._nodes or port not in self._given]
        controls = [each for each in node.controls if each in self._nodes or each not in self._given_controls]
        for text, source in [*((str(port), port.node) for port in ports), *((f"^{each}", each) for each in controls)]:
            if source not in self._nodes:
                raise ValueError(f"Node {name!r}: Unknown input node {text!r}")
        return [port.node for port in ports if not self._frames.is_back_edge(node, port.node)] + controls

    def _edge(self, node: Node, port: Port) -> Edge:
        source = self._made.get(port.node)
        if source is None or port in self._given:
            return Edge(self._given[port], source and source.loop)
        if port.output >= len(source.edges):
            raise ValueError(
                f"Node {node.name!r}: Connecting to invalid output {port.output} of source node {port.node!r} which "
                f"has {len(source.edges)} outputs"
            )
        return source.edges[port.output]

    def _add(self, node: Node) -> Made:
        inputs = [self._edge(node, port) for port in node.inputs if not self._frames.is_back_edge(node, port.node)]
        waits = [op for edge in inputs for op in edge.waits]
        for name in node.controls:
            waits += [self._given_controls[name]] if name in self._given_controls else self._made[name].as_controls()
        waits = list(dict.fromkeys(waits))
        awaited = [self._made[name].loop for name in node.controls if name in self._made]
        loop = self._frames.innermost(node, [*(edge.loop for edge in inputs), *awaited])
        name = f"{self._graph.claim_name(self._prefix + node.name)}/"
        with self._graph.device(node.device) if node.device else nullcontext():
            if self._frames.belongs_to_a_frame(node, inputs):
                made = self._frames.add(node, inputs, waits, loop, name)
            else:
                made = Made.of(self._add_op(node, inputs, loop, name), loop)
                made.as_controls()[0].control_inputs += waits
        if made.op is not None and node.shapes is not None and node.op not in ("Merge", "Exit"):
            _set_shapes(node, made.op)
        elif made.op is not None and node.shapes:
            made.op.outputs[0].static_shape = node.shapes[0]  # TensorFlow's can say more or less than the inputs do.
        return made

    def _add_op(self, node: Node, edges: list[Edge], loop: Loop | None, name: str) -> Operation:
        if any(edge.is_leaving for edge in edges):
            raise ValueError(f"Node {node.name!r}: a loop's variable must leave it through an Exit")
        inputs = [edge.tensor for edge in edges]
        with self._graph.in_region(self._frames.region_of(loop)):
            try:
                op = matching.match(node, inputs, self._functions).add_to(self._graph, inputs, name)
            except (matching.Lacking, NotInStillflowError) as error:
                what = error if isinstance(error, matching.Lacking) else matching.Lacking(f"this use of {node.op}")
                op = matching.unknown(node, what, inputs, self._guess_outputs(node)).add_to(self._graph, inputs, name)
                if node.shapes is not None:
                    op.attrs["_output_shapes"] = node.shapes
            except (TypeError, LookupError, ArithmeticError) as error:  # what a shape rule makes of senseless attrs
                raise ValueError(f"Node {node.name!r} is not a valid {node.op}: {error}") from None
        self._spare_outputs += 8 - len(op.outputs)
        if self._spare_outputs < 0:
            raise ValueError(f"Node {node.name!r}: the graph has too many outputs for its size")
        return op

    @functools.cached_property
    def _consumers(self) -> dict[str, dict[int, tuple[Node, int] | None]]:
        """For each output that is used, a consumer and the input's position; if possible a consumer that we know."""
        found: dict[str, dict[int, tuple[Node, int] | None]] = defaultdict(dict)
        for port in [*self._wanted, *self._given]:
            found[port.node][port.output] = None
        for node in self._nodes.values():
            for position, port in enumerate(node.inputs):
                if found[port.node].get(port.output) is None or matching.declaration_for(node):
                    found[port.node][port.output] = node, position
        return found

    def _guess_outputs(self, node: Node) -> list[DType]:
        """An unknown op has the outputs that its consumers name, of the types that they take."""
        uses = self._consumers[node.name]
        count = max(len(node.shapes or ()), max(uses, default=0) + 1)
        if count > matching.MOST_OUTPUTS:
            raise ValueError(f"Node {node.name!r} cannot have {count} outputs")
        stated = (node.attrs.get(key) for key in ("out_type", "dtype", "T"))
        types = [next((each for each in stated if isinstance(each, DType)), dtypes.float32)] * count
        for output, use in uses.items():
            if use is not None and use[1] < len(wanted := self._wanted_input_types(use[0])):
                types[output] = wanted[use[1]]
        return types

    @functools.cached_property
    def _wanted_input_types(self) -> Any:
        return functools.cache(matching.wanted_input_types)

    def _colocate(self) -> None:
        for name, made in self._made.items():
            if made.op is None or "_class" not in self._nodes[name].attrs or "_class" not in made.op.attrs:
                continue
            stated = self._nodes[name].attrs["_class"]
            names = [
                group.decode(errors="replace").removeprefix("loc:@") for group in stated if isinstance(group, bytes)
            ]
            for other in names:
                if other not in self._names_in_file and not other.startswith("$unbound_inputs_"):
                    raise ValueError(f"Node {name!r} expects to be colocated with unknown node {other!r}")
            partners = [op for op in map(self.operation, names) if op is not None]
            made.op.attrs["_class"] = [f"loc:@{op.name}" for op in partners]
            made.op.device = next((op.device for op in partners if op.device), made.op.device)

    def _check_input_map(self) -> None:
        used = {port for node in self._nodes.values() for port in node.inputs} if self._given else set()
        awaited = {name for node in self._nodes.values() for name in node.controls} if self._given_controls else set()
        missing = [f"^{name}" for name in self._given_controls if name not in self._made and name not in awaited]
        for port in self._given:
            if port not in used and (port.node not in self._made or port.output >= len(self._made[port.node].edges)):
                missing.append(f"{port.node}:{port.output}")
        if missing:
            raise ValueError(f"Attempted to map inputs that were not found in graph_def: [{', '.join(missing)}]")


def _set_shapes(node: Node, op: Operation) -> None:
    for tensor, shape in zip(op.outputs, node.shapes or ()):
        if tensor.static_shape.is_compatible_with(shape):
            tensor.static_shape = tensor.static_shape.merge(shape)
        elif tensor.dtype.is_numpy_compatible and tensor.dtype is not dtypes.string._as_ref:  # Handles' shapes changed.
            raise ValueError(
                f"Node {node.name!r} has an _output_shapes attribute inconsistent with the GraphDef for output "
                f"#{tensor.value_index}: Shapes {tensor.shape} and {shape} are not compatible"
            )

"""Graphs to and from `GraphDef` and `NodeDef` messages. The steps are in `graph_defs`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from stillflow.formats import functions, messages
from stillflow.formats.attrs import from_attr_value
from stillflow.formats.graph_defs import matching
from stillflow.formats.graph_defs.importer import Importer
from stillflow.formats.graph_defs.lowering import Lowering, is_written_otherwise
from stillflow.formats.graph_defs.nodes import Node, Port, is_repeated, read_nodes
from stillflow.graph import releases
from stillflow.graph.dtypes import as_dtype
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.functions import Function, functions_of, library_of
from stillflow.graph.graph import Graph
from stillflow.graph.operation import Operation
from stillflow.graph.tensor import Tensor

# The first release that wrote each number. Those before 0.12 get one that only says so.
_PRODUCERS = {
    (0, 5): 16, (0, 12): 17, (1, 0): 21, (1, 2): 22, (1, 3): 24, (1, 6): 26, (1, 11): 27, (1, 14): 38, (1, 15): 134,
}  # fmt: skip
NEWEST_VERSION = max(_PRODUCERS.values())
_MOST_CONSTANT_BYTES = 2**31 - 2**24  # protobuf's limit, with room for the nodes around the constants


def producer() -> int:
    """The GraphDef version of the program's release. Op types and attrs are those of 1.15 whatever it is."""
    release = tuple(map(int, releases.version().split(".")))
    return max(number for first, number in _PRODUCERS.items() if first <= release)


def graph_def_versions() -> Any:
    return messages.VersionDef(producer=producer())


def lowering_of(graph: Graph) -> Lowering:
    return graph.kept_until_changed("lowering", lambda: Lowering(graph.get_operations()))


def to_node_def(op: Operation) -> Any:
    # A device function sees an op before it is in its graph.
    node = lowering_of(op.graph).nodes_of(op)[-1] if op._id and is_written_otherwise(op) else Node.of(op)
    return node.to_proto()


def why_too_large(graph: Graph) -> str | None:
    """The cause and the cure, if the graph cannot be a message."""
    values = {op.name: op.attrs["value"] for op in graph.get_operations() if op.type == "Const" and not op.is_unknown}
    sizes = {name: value.nbytes for name, value in values.items() if not is_repeated(value)}
    if sum(sizes.values()) <= _MOST_CONSTANT_BYTES:
        return None
    return (
        "the graph's constants are over protobuf's limit of 2 GB. The largest is "
        f"{max(sizes, key=sizes.__getitem__)!r}. Feed such an array through a placeholder instead."
    )


def to_graph_def(graph: Graph, from_version: int = 0, add_shapes: bool = False) -> Any:
    if cause := why_too_large(graph):
        raise ValueError(f"GraphDef cannot be larger than 2GB: {cause}")
    ops = graph.get_operations()
    lowering, graph_def = Lowering(ops), messages.GraphDef(versions=graph_def_versions())
    for op in ops[from_version:]:
        for node in lowering.nodes_of(op):
            node.fill(graph_def.node.add(), add_shapes)
    if library := [*library_of(graph).values(), *functions_of(ops)]:
        graph_def.library.CopyFrom(functions.to_library(library, _function_nodes))
    return graph_def


def _function_nodes(ops: list[Operation]) -> list[Any]:
    lowering = Lowering(ops)
    return [node.to_proto() for op in ops for node in lowering.nodes_of(op)]


def import_into(
    graph: Graph,
    graph_def: Any,
    prefix: str = "",
    input_map: Mapping[str, Any] | None = None,
    wanted: Iterable[Port] = (),
) -> Importer:
    """Adds a `GraphDef`'s functions and nodes. The result tells what became of each node."""
    versions = graph_def.versions
    if versions.producer < 0:
        raise ValueError(f"GraphDef producer version {versions.producer} below min producer 0 supported by stillflow.")
    if versions.min_consumer > NEWEST_VERSION or NEWEST_VERSION in versions.bad_consumers:
        raise ValueError(
            f"GraphDef min consumer version {versions.min_consumer} above current version {NEWEST_VERSION}: "
            "the graph is for a TensorFlow later than 1.15."
        )

    def read_body(body: Any, inner: Graph, known: Mapping[str, Function]) -> None:
        Importer(inner, body, known).run()

    try:
        library = functions.from_library(graph_def.library, graph, read_body)
    except NotInStillflowError:
        library = {}  # The nodes that name a function are then unknown ops.
    except LookupError as error:
        raise ValueError(f"The graph's function library names something that it lacks: {error}") from None
    return Importer(graph, graph_def, library, prefix, input_map, wanted).run()


def blueprint_of(node_def: Any, graph: Graph, inputs: Sequence[Tensor], output_types: Any) -> matching.Blueprint:
    """For an op that a program makes from a `NodeDef` by hand. With its output types, any op type will do."""
    if not hasattr(node_def, "attr"):
        raise TypeError(f"node_def needs to be a NodeDef: {node_def}")
    (node,) = read_nodes([messages.adopt(messages.NodeDef, node_def)])
    try:
        return matching.match(node, inputs, library_of(graph))
    except matching.Lacking as what:
        if output_types is None:
            raise NotInStillflowError(f"the op {what}") from None
        return matching.unknown(node, what, inputs, [as_dtype(dtype) for dtype in output_types])


def blueprint_for(
    op_type: str, attrs: Mapping[str, Any] | None, graph: Graph, inputs: Sequence[Tensor], output_types: Any
) -> matching.Blueprint:
    given = {key: messages.adopt(messages.AttrValue, value) for key, value in (attrs or {}).items()}
    return blueprint_of(messages.NodeDef(op=op_type, attr=given), graph, inputs, output_types)


def set_attr(op: Operation, key: str, attr_value: Any) -> None:
    value = from_attr_value(messages.adopt(messages.AttrValue, attr_value))
    if key in op.rule.signature.attrs and not op.is_unknown:
        op.attrs[key] = op.rule.signature.attrs[key](value)
        op.rule = type(op.rule)(op.name, {**vars(op.rule), key: op.attrs[key]})
    else:
        op.attrs[key] = matching.carried(key, value)

"""Taking parts out of a `GraphDef`. Each function returns a new one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from stillflow.api.graphs.writing import write_message
from stillflow.api.platform.text import as_text
from stillflow.formats import messages
from stillflow.formats.graph_defs.nodes import Port, source_name
from stillflow.formats.graph_files import read_message
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.devices import DeviceSpec
from stillflow.graph.graph import Graph
from stillflow.graph.tensor_shape import TensorShape
from stillflow.graph.walks import reachable

_VARIABLE_OPS = {
    "Assign", "AssignAdd", "AssignSub", "Queue", "ScatterAdd", "ScatterSub", "ScatterUpdate", "TruncatedNormal",
    "Variable", "VariableV2",
}  # fmt: skip


def with_nodes(graph_def: Any, nodes: Iterable[Any]) -> Any:
    """A `GraphDef` with copies of the nodes, and the functions and versions of the given one."""
    result = messages.GraphDef(node=nodes)
    for field in ("library", "versions"):
        if graph_def.HasField(field):
            getattr(result, field).CopyFrom(getattr(graph_def, field))
    return result


def colocated_names(node: Any) -> list[str]:
    groups = node.attr["_class"].list.s if "_class" in node.attr else ()
    return [group.decode().removeprefix("loc:@") for group in groups]


def extract_sub_graph(graph_def: Any, dest_nodes: Sequence[str]) -> Any:
    """The named nodes and all that they need."""
    try:
        graph_def = messages.adopt(messages.GraphDef, graph_def)
    except TypeError:
        raise TypeError("graph_def must be a graph_pb2.GraphDef proto.") from None
    if isinstance(dest_nodes, str | bytes):
        raise TypeError("dest_nodes must be a list.")
    nodes, names = {node.name: node for node in graph_def.node}, list(map(as_text, dest_nodes))
    for name in names:
        if name not in nodes:
            raise AssertionError(f"{name} is not in graph")

    def sources(name: str) -> list[str]:
        return [*map(source_name, nodes[name].input), *colocated_names(nodes[name])] if name in nodes else []

    kept = reachable(names, sources)
    return with_nodes(graph_def, (node for node in graph_def.node if node.name in kept))


def remove_training_nodes(input_graph: Any, protected_nodes: Sequence[str] | None = None) -> Any:
    """Splices out the `CheckNumerics` nodes, and the `Identity` nodes that order nothing else."""
    graph_def = messages.adopt(messages.GraphDef, input_graph)
    kept = set(protected_nodes or ())
    checks = {f"^{node.name}" for node in graph_def.node if node.op == "CheckNumerics" and node.name not in kept}
    graph_def = with_nodes(graph_def, graph_def.node)
    for node in graph_def.node:
        node.input[:] = [text for text in node.input if text not in checks]
    for node in graph_def.node:
        kept.update(colocated_names(node), (text[1:] for text in node.input if text.startswith("^")))
    sources = {
        node.name: node.input[0]
        for node in graph_def.node
        if node.op in ("Identity", "CheckNumerics") and len(node.input) == 1 and node.name not in kept
    }
    result = with_nodes(graph_def, (node for node in graph_def.node if node.name not in sources))
    for node in result.node:
        for position, text in enumerate(node.input):
            chain = reachable([text], lambda each: [sources[name]] if (name := source_name(each)) in sources else [])
            node.input[position] = last = next(reversed(chain))
            sources.update((source_name(each), last) for each in chain if each != last)
    return result


def strip_unused(
    input_graph_def: Any, input_node_names: Sequence[str], output_node_names: Sequence[str], placeholder_type_enum: Any
) -> Any:
    """Makes placeholders of the inputs, and keeps what the outputs then need. The type may be one for each input."""
    for name in input_node_names:
        if ":" in name:
            raise ValueError(f"Name {name!r} appears to refer to a Tensor, not a Operation.")
    graph_def = messages.adopt(messages.GraphDef, input_graph_def)
    if missing := set(input_node_names) - {node.name for node in graph_def.node}:
        raise KeyError(f"The following input nodes were not found: {missing}")
    is_list = isinstance(placeholder_type_enum, list | tuple)
    types = dict(
        zip(input_node_names, placeholder_type_enum if is_list else [placeholder_type_enum] * len(input_node_names))
    )

    def placeholder(node: Any) -> Any:
        attrs = {key: node.attr[key] for key in ("_output_shapes", "shape") if key in node.attr}
        attrs["dtype"] = messages.AttrValue(type=int(types[node.name]))
        return messages.NodeDef(name=node.name, op="Placeholder", attr=attrs)

    nodes = (placeholder(node) if node.name in types else node for node in graph_def.node)
    return extract_sub_graph(with_nodes(graph_def, nodes), output_node_names)


def strip_unused_from_files(
    input_graph: AnyPath,
    input_binary: bool,  # The file's contents tell.
    output_graph: AnyPath,
    output_binary: bool,
    input_node_names: str,
    output_node_names: str,
    placeholder_type_enum: Any,
) -> None:
    graph_def = read_message(local_path(input_graph), messages.GraphDef)
    result = strip_unused(graph_def, input_node_names.split(","), output_node_names.split(","), placeholder_type_enum)
    write_message(result, output_graph, as_text=not output_binary)


def tensor_shape_from_node_def_name(graph: Graph, input_name: str) -> TensorShape:
    port = Port.parse(input_name)
    return graph.get_tensor_by_name(f"{port.node}:{port.output}").shape


def set_cpu0(device_string: str) -> str:
    return DeviceSpec.from_string(device_string).replace(device_type="CPU", device_index=0).to_string()


def must_run_on_cpu(node: Any, pin_variables_on_cpu: bool = False) -> bool:
    """Whether TensorFlow would have to place the op or `NodeDef` on a CPU."""
    node_def = getattr(node, "node_def", node)
    if pin_variables_on_cpu and node_def.op in _VARIABLE_OPS:
        return True
    if node_def.op == "Const":
        return node_def.attr["dtype"].type in (messages.DT_STRING, messages.DT_INT32)
    if node_def.op in ("DynamicStitch", "ParallelDynamicStitch"):
        return node_def.attr["T"].type == messages.DT_INT32
    return node_def.op == "Cast" and node_def.attr["SrcT"].type == messages.DT_INT32

"""`debug_graphs`: the structure of a partition graph, less the nodes that the debugger added."""

import re
from collections import defaultdict
from typing import Any

from stillflow.formats import messages


def parse_node_or_tensor_name(name: str) -> tuple[str, int | None]:
    node, _, slot = name.rpartition(":")
    return (node, int(slot)) if node and slot.isdigit() else (name, None)


def get_node_name(element_name: str) -> str:
    return parse_node_or_tensor_name(element_name)[0]


def get_output_slot(element_name: str) -> int:
    return parse_node_or_tensor_name(element_name)[1] or 0


def is_copy_node(node_name: str) -> bool:
    return node_name.startswith("__copy_")


def is_debug_node(node_name: str) -> bool:
    return node_name.startswith("__dbg_")


def parse_debug_node_name(node_name: str) -> tuple[str, int, int, str]:
    """The watched node and output, the watch's number, and its debug op."""
    if not is_debug_node(node_name):
        raise ValueError(f"Invalid prefix in debug node name: '{node_name}'")
    if not (match := re.fullmatch(r"__dbg_(.+)_(\d+)_([^_]+)", node_name)):
        raise ValueError(f"Invalid debug node name: '{node_name}'")
    node, slot = parse_node_or_tensor_name(match[1])
    if slot is None:
        raise ValueError(f"Invalid tensor name in debug node name: '{node_name}'")
    return node, slot, int(match[2]), match[3]


def reconstruct_non_debug_graph_def(debug_graph_def: Any) -> Any:
    plain = messages.GraphDef()
    plain.CopyFrom(messages.adopt(messages.GraphDef, debug_graph_def))
    copied = {node.name: node.input[0] for node in plain.node if is_copy_node(node.name)}
    nodes = [node for node in plain.node if node.name not in copied and not is_debug_node(node.name)]
    for node in nodes:
        node.input[:] = [copied.get(each, each) for each in node.input if not is_debug_node(each.lstrip("^"))]
    return messages.GraphDef(node=nodes, library=plain.library, versions=plain.versions)


class DeviceGraph:
    """`inputs` and `recipients` are by node name and whether the edge is a control edge."""

    def __init__(self, graph_def: Any) -> None:
        self.graph_def, self.plain = graph_def, reconstruct_non_debug_graph_def(graph_def)
        self.nodes = {node.name: node for node in self.plain.node}
        self.device = next((node.device for node in graph_def.node if node.device), "")
        self.inputs: dict[tuple[str, bool], list[str]] = defaultdict(list)
        self.recipients: dict[tuple[str, bool], list[str]] = defaultdict(list)
        self.watch_keys: dict[str, list[str]] = defaultdict(list)
        for node in self.plain.node:
            for source in node.input:
                self.inputs[node.name, source[0] == "^"].append(source.lstrip("^"))
                self.recipients[get_node_name(source.lstrip("^")), source[0] == "^"].append(node.name)
        for name, slot, _, op in (
            parse_debug_node_name(node.name) for node in graph_def.node if is_debug_node(node.name)
        ):
            self.watch_keys[name].append(f"{name}:{slot}:{op}")

    def before(self, name: str, include_control: bool, include_reversed_ref: bool) -> list[str]:
        """With `include_reversed_ref`, the ops that assign to a variable count as its inputs."""
        node = get_node_name(name)
        found = self.inputs[node, False] + (self.inputs[node, True] if include_control else [])
        if include_reversed_ref:
            users = (self.nodes[each] for each in self.recipients[node, False])
            found += [
                each.name
                for each in users
                if each.op.startswith(("Assign", "Apply", "Scatter")) and each.input[0] == node
            ]
        return found

"""Assertions about whole graphs."""

import difflib
import re
from collections.abc import Mapping
from typing import Any

from google.protobuf import text_format

from stillflow.formats import messages
from stillflow.graph.graph import Graph

_TEMPORARY_FOLDER = r"_temp_[0-9a-z]{32}/part"
_TABLE_NAME = r"hash_table_[0-9a-z\-]+"


def assert_equal_graph_def(
    actual: Any, expected: Any, checkpoint_v2: bool = False, hash_table_shared_name: bool = False
) -> None:
    """Ignores the order of nodes and of control inputs, and, if asked, the random parts of savers and tables."""
    ignored = [_TEMPORARY_FOLDER] * checkpoint_v2 + [_TABLE_NAME] * hash_table_shared_name
    found, wanted = _nodes_as_text(actual, "actual", ignored), _nodes_as_text(expected, "expected", ignored)
    for name, text in found.items():
        if name not in wanted:
            raise AssertionError(f"Found unexpected node '{name}'")
        if text != wanted[name]:
            lines = difflib.unified_diff(
                wanted[name].splitlines(), text.splitlines(), "expected", "actual", lineterm=""
            )
            raise AssertionError("\n".join([f"Node named '{name}' differs:", *lines]))
    if missing := wanted.keys() - found.keys():
        raise AssertionError(f"Did not find expected node '{min(missing)}'")


def _nodes_as_text(graph_def: Any, role: str, ignored: list[str]) -> dict[str, str]:
    if getattr(getattr(graph_def, "DESCRIPTOR", None), "name", None) != "GraphDef":
        raise TypeError(f"Expected tf.GraphDef for {role}, got {type(graph_def).__name__}")
    texts = {}
    for node in messages.GraphDef.FromString(graph_def.SerializeToString()).node:
        node.input[:] = sorted(node.input, key=lambda name: name if name.startswith("^") else "")
        for hidden in [name for name in node.attr if name.startswith("_")]:
            del node.attr[hidden]
        texts[node.name] = text_format.MessageToString(node)
        for pattern in ignored:
            texts[node.name] = re.sub(pattern, "", texts[node.name])
    return texts


def assert_meta_graph_protos_equal(tester: Any, a: Any, b: Any) -> None:
    assert_equal_graph_def(a.graph_def, b.graph_def, checkpoint_v2=True)
    rests = [type(each).FromString(each.SerializeToString()) for each in (a, b)]
    for rest in rests:
        rest.graph_def.ClearField("node")
    tester.assertProtoEquals(*rests)


def get_node_def_from_graph(node_name: str, graph_def: Any) -> Any:
    return next((node for node in graph_def.node if node.name == node_name), None)


def assert_ops_in_graph(expected_ops: Mapping[str, str], graph: Graph) -> dict[str, Any]:
    """Checks op types by node name, and returns those nodes."""
    nodes = {node.name: node for node in graph.as_graph_def().node if node.name in expected_ops}
    if (types := {name: node.op for name, node in nodes.items()}) != dict(expected_ops):
        raise ValueError(f"Expected the ops {dict(expected_ops)}, but the graph has {types}")
    return nodes

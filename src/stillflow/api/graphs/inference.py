"""`optimize_for_inference`: a frozen graph without what only training needs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.api.graphs.cutting import extract_sub_graph, remove_training_nodes, strip_unused, with_nodes
from stillflow.formats import messages
from stillflow.formats.graph_defs.nodes import Node, Port, source_name
from stillflow.formats.tensors import dtype_of, from_tensor_proto

# The positions of gamma, beta, mean and variance among the inputs, and the attr that holds epsilon.
_FUSED = (1, 2, 3, 4), "epsilon"
_BATCH_NORMS = {
    "BatchNormWithGlobalNormalization": ((4, 3, 1, 2), "variance_epsilon"),
    **dict.fromkeys(["FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"], _FUSED),
}


def optimize_for_inference(
    input_graph_def: Any,
    input_node_names: Sequence[str],
    output_node_names: Sequence[str],
    placeholder_type_enum: Any,
    toco_compatible: bool = False,  # It is anyway, since no resize is fused into a convolution.
) -> Any:
    ensure_graph_is_valid(input_graph_def)
    graph_def = strip_unused(input_graph_def, input_node_names, output_node_names, placeholder_type_enum)
    graph_def = fold_batch_norms(remove_training_nodes(graph_def, output_node_names))
    return extract_sub_graph(graph_def, output_node_names)


def ensure_graph_is_valid(graph_def: Any) -> None:
    counts = Counter(node.name for node in graph_def.node)
    for node in graph_def.node:
        if counts[node.name] > 1:
            raise ValueError(f"Duplicate node names detected for {node.name!r}")
        for text in node.input:
            if source_name(text) not in counts:
                raise ValueError(f"Input for {node.name!r} not found: {text!r}")


def fold_batch_norms(input_graph_def: Any) -> Any:
    """Makes a scaled convolution and a bias of each convolution with a constant normalisation after it."""
    graph_def = messages.adopt(messages.GraphDef, input_graph_def)
    nodes = {node.name: node for node in graph_def.node}
    uses = Counter(source_name(text) for node in graph_def.node for text in node.input)
    ports = (Port.parse(text) for node in graph_def.node for text in node.input)
    gives_statistics = {port.node for port in ports if port.output}
    replaced: dict[str, list[Any]] = {}
    for node in graph_def.node:
        if node.op in _BATCH_NORMS and node.name not in gives_statistics and uses[source_name(node.input[0])] == 1:
            replaced.update(_folded(node, nodes))
    return with_nodes(graph_def, (each for node in graph_def.node for each in replaced.get(node.name, [node])))


def _folded(norm: Any, nodes: dict[str, Any]) -> dict[str, list[Any]]:
    convolution, (positions, epsilon) = nodes[source_name(norm.input[0])], _BATCH_NORMS[norm.op]
    attrs, is_fused = dict(norm.attr), norm.op.startswith("Fused")
    is_training = is_fused and ("is_training" not in attrs or attrs["is_training"].b)
    if convolution.op not in ("Conv2D", "DepthwiseConv2dNative") or is_training:
        return {}
    sources = [nodes[source_name(text)] for text in [convolution.input[1], *(norm.input[at] for at in positions)]]
    if any(source.op != "Const" for source in sources):
        return {}
    weights, gamma, beta, mean, variance = (from_tensor_proto(each.attr["value"].tensor) for each in sources)
    scale = 1 / np.sqrt(variance + (attrs[epsilon].f if epsilon in attrs else 1e-4))
    if is_fused or attrs["scale_after_normalization"].b:
        scale = scale * gamma
    by_channel = scale if convolution.op == "Conv2D" else scale.reshape(weights.shape[2:])
    scaled, offset = (
        Node(
            f"{convolution.name}_bn_{name}",
            "Const",
            attrs={"dtype": dtype_of(weights), "value": value.astype(weights.dtype)},
        )
        for name, value in (("weights", weights * by_channel), ("offset", beta - mean * scale))
    )
    changed = messages.NodeDef()
    changed.CopyFrom(convolution)
    changed.input[1] = scaled.name
    layout = {key: value for key, value in convolution.attr.items() if key in ("T", "data_format")}
    inputs = [changed.name, offset.name, *norm.input[5:]]
    bias = messages.NodeDef(name=norm.name, op="BiasAdd", input=inputs, device=norm.device, attr=layout)
    return {convolution.name: [scaled.to_proto(), changed], norm.name: [offset.to_proto(), bias]}

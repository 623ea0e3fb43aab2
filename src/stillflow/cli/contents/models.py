"""What checkpoints, graphs, meta graphs and SavedModels hold."""

from __future__ import annotations

import math
import os
import re
from collections import Counter
from typing import Any

from stillflow.formats import graphs, messages
from stillflow.formats.checkpoints import CheckpointReader, checkpoint_exists
from stillflow.formats.checkpoints.files import index_path
from stillflow.formats.graph_defs.nodes import source_name
from stillflow.formats.graph_files import read_message
from stillflow.graph import dtypes
from stillflow.graph.errors import OpError
from stillflow.graph.functions import library_of
from stillflow.graph.graph import Graph

_VARIABLES = ("Variable", "VariableV2", "VarHandleOp")
_PLACEHOLDERS = ("Placeholder", "PlaceholderV2", "PlaceholderWithDefault")
_NEVER_OUTPUTS = {*_VARIABLES, *_PLACEHOLDERS, "Assign", "Const", "Exit", "Switch", "VarIsInitializedOp"}
_MACHINERY = re.compile(r"(^|/)(save|gradients|Read)(_\d+)?/|/(read|switch_[ft])$")


def describe_checkpoint(prefix: str) -> dict[str, Any]:
    """Reads every tensor, one at a time, so that damage shows."""
    reader = CheckpointReader(prefix)
    names = reader.names()
    report = {
        "kind": "checkpoint",
        "path": prefix,
        "version": 2 if os.path.exists(index_path(prefix)) else 1,
        "values": sum(math.prod(reader.shape(name)) for name in names),
        "variables": [
            {"name": name, "dtype": reader.dtype(name).name, "shape": [*reader.shape(name)]} for name in names
        ],
    }
    try:
        for name in names:
            if reader.dtype(name).is_numpy_compatible:
                reader.read(name)
    except OpError as error:
        report["problem"] = str(error)
    return report


def describe_saved_model(path: str) -> dict[str, Any]:
    folder, model = os.path.dirname(path), _read(path, messages.SavedModel)
    prefix = os.path.join(folder, "variables", "variables")
    return {
        "kind": "SavedModel",
        "path": folder or os.curdir,
        "meta_graphs": [_describe_meta_graph(meta) for meta in model.meta_graphs],
        "checkpoint": describe_checkpoint(prefix) if checkpoint_exists(prefix) else None,
    }


def describe_graph_file(path: str) -> dict[str, Any]:
    """Nothing marks a file as one message or the other, so each is tried."""
    faults = []
    for message_class in (messages.GraphDef, messages.MetaGraphDef)[:: -1 if path.endswith(".meta") else 1]:
        try:
            message = _read(path, message_class)
        except ValueError as error:
            faults.append(error)
            continue
        if message_class is messages.GraphDef and any(node.op for node in message.node):
            return {"kind": "graph", "path": path, **_describe_graph(message)}
        if message_class is messages.MetaGraphDef and message.graph_def.node:
            return {"kind": "meta graph", "path": path, **_describe_meta_graph(message)}
    raise faults[0] if faults else ValueError(f"{path} is no checkpoint, graph, event file or record file")


def _read(path: str, message_class: Any) -> Any:
    try:
        return read_message(path, message_class)
    except OSError as error:
        raise ValueError(str(error)) from None


def _describe_meta_graph(meta: Any) -> dict[str, Any]:
    signatures = [
        {"name": name, "method": each.method_name, "inputs": _ports(each.inputs), "outputs": _ports(each.outputs)}
        for name, each in sorted(meta.signature_def.items())
    ]
    return {
        "tags": list(meta.meta_info_def.tags),
        "written_by": meta.meta_info_def.tensorflow_version or None,
        "collections": sorted(meta.collection_def),
        "signatures": signatures,
        **_describe_graph(meta.graph_def),
    }


def _ports(infos: Any) -> list[dict[str, Any]]:
    return [
        {
            "key": key,
            "tensor": info.name or info.coo_sparse.values_tensor_name,
            "dtype": _dtype_name(info.dtype),
            "shape": _dims(info.tensor_shape),
        }
        for key, info in sorted(infos.items())
    ]


def _describe_graph(graph_def: Any) -> dict[str, Any]:
    """Importing it is what tells the shapes, and which nodes are beyond us."""
    graph, fault = Graph(), {}
    try:
        with graph.as_default():
            graphs.import_into(graph, graph_def)
    except (ValueError, NotImplementedError) as error:
        fault = {"problem": f"It cannot be imported: {error}"}
    ops = {op.name: op for op in graph.get_operations()}
    used = {source_name(text) for node in graph_def.node for text in node.input}
    own = [node for node in graph_def.node if not _MACHINERY.search(node.name)]
    ends = [node for node in own if node.name not in used and node.op not in _NEVER_OUTPUTS]
    ends = [node for node in ends if (op := ops.get(node.name)) is None or op.outputs or op.is_unknown]
    inner = [op for function in library_of(graph).values() for op in function.body()]
    lacking = Counter(op.rule.what for op in [*ops.values(), *inner] if op.is_unknown)

    def rows(nodes: list[Any]) -> list[dict[str, Any]]:
        return [_row(node, ops.get(node.name)) for node in nodes]

    return {
        "nodes": len(graph_def.node),
        "functions": len(graph_def.library.function),
        "inputs": rows([node for node in own if node.op in _PLACEHOLDERS]),
        "outputs": rows(ends),
        "variables": rows([node for node in graph_def.node if node.op in _VARIABLES]),
        "ops": sorted({node.op for node in graph_def.node}),
        "missing_ops": [{"op": what, "nodes": count} for what, count in sorted(lacking.items())],
        **fault,
    }


def _row(node: Any, op: Any) -> dict[str, Any]:
    if op is not None and op.outputs and node.op != "VarHandleOp":
        dtype, dims = op.outputs[0].dtype.base_dtype.name, op.outputs[0].static_shape.dims
    else:
        dtype = _dtype_name(node.attr["dtype"].type) if "dtype" in node.attr else None
        dims = _dims(node.attr["shape"].shape) if "shape" in node.attr else None
    return {"name": node.name, "op": node.op, "dtype": dtype, "shape": None if dims is None else list(dims)}


def _dims(shape: Any) -> list[int | None] | None:
    return None if shape.unknown_rank else [dim.size if dim.size >= 0 else None for dim in shape.dim]


def _dtype_name(number: int) -> Any:
    try:
        return dtypes.DType(number).base_dtype.name
    except TypeError:
        return None

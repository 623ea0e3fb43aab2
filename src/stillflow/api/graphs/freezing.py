"""Turning a graph's variables into constants."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from stillflow.api.graphs.cutting import extract_sub_graph, with_nodes
from stillflow.api.graphs.importing import import_graph_def
from stillflow.api.graphs.writing import write_message
from stillflow.api.platform import logs
from stillflow.api.saved_model.loader import load
from stillflow.api.saving import state
from stillflow.api.saving.meta_graph_import import import_meta_graph
from stillflow.api.saving.reading import CheckpointReader
from stillflow.api.saving.repairs import meant_prefix
from stillflow.api.saving.saver import Saver
from stillflow.formats import messages
from stillflow.formats.graph_defs.nodes import Node, Port, constant_node, source_name
from stillflow.formats.graph_files import read_message
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.dtypes import DType
from stillflow.graph.graph import Graph
from stillflow.graph.walks import reachable
from stillflow.ops import Tensor, raw
from stillflow.runtime.session import Session

_VARIABLES = ("Variable", "VariableV2", "VarHandleOp")
_PASS_ON = ("Enter", "Identity", "RefEnter", "RefIdentity", "RefSwitch", "Switch")


def convert_variables_to_constants(
    sess: Session,
    input_graph_def: Any,
    output_node_names: Sequence[str],
    variable_names_whitelist: Collection[str] | None = None,
    variable_names_blacklist: Collection[str] | None = None,
) -> Any:
    """The part of the graph that the outputs need, with the session's values in place of its variables."""
    graph_def = extract_sub_graph(input_graph_def, output_node_names)
    chosen = [
        node
        for node in graph_def.node
        if node.op in _VARIABLES
        and (variable_names_whitelist is None or node.name in variable_names_whitelist)
        and node.name not in (variable_names_blacklist or ())
    ]
    values = sess.run([_value_of(sess.graph.get_tensor_by_name(f"{node.name}:0")) for node in chosen])
    consumers = defaultdict(list)
    for node in graph_def.node:
        for text in node.input[:1]:
            consumers[text.partition(":")[0]].append(node)
    added = []
    for node, value in zip(chosen, values):
        dtype = DType(node.attr["dtype"].type)
        aliases = reachable([node.name], lambda name: [each.name for each in consumers[name] if each.op in _PASS_ON])
        for user in (user for name in aliases for user in consumers[name]):
            added += _take_a_value(user, dtype, was_handle=node.op == "VarHandleOp")
        array = np.asarray(value, dtype.numpy)
        node.CopyFrom(Node(node.name, "Const", attrs={"dtype": dtype, "value": array}).to_proto())
    logs.info("Converted %d variables to const ops.", len(chosen))
    return with_nodes(graph_def, [*added, *graph_def.node]) if added else graph_def


def _value_of(variable: Tensor) -> Tensor:
    if variable.op.type != "VarHandleOp":
        return variable
    reads = (op for op in variable.consumers() if op.type == "ReadVariableOp" and not op.control_inputs)
    read = next((op.outputs[0] for op in reads if op.region is None), None)
    return raw.ReadVariableOp(variable, dtype=variable.op.attrs["dtype"]) if read is None else read


def _take_a_value(node: Any, dtype: DType, was_handle: bool) -> list[Any]:
    """Changes a node that took a variable to take its value. Returns the nodes that it now needs too."""
    if node.op in _PASS_ON:
        node.op, node.attr["T"].type = node.op.removeprefix("Ref"), int(dtype)
        if was_handle and "_output_shapes" in node.attr:
            del node.attr["_output_shapes"]
    elif node.op in ("ReadVariableOp", "VariableShape"):
        node.op, node.attr["T"].type = "Identity" if node.op == "ReadVariableOp" else "Shape", int(dtype)
        _drop(node, "dtype")
    elif node.op in ("ResourceGather", "ResourceGatherNd"):
        node.op, node.attr["Tparams"].type = "GatherV2" if node.op == "ResourceGather" else "GatherNd", int(dtype)
        _drop(node, "dtype", "validate_indices")
        if node.op == "GatherV2":
            axis = constant_node(f"{node.name}/axis", node.attr["batch_dims"].i if "batch_dims" in node.attr else 0)
            axis.controls = [source_name(node.input[1])]  # That puts it in the same loop and branch.
            node.input.insert(2, str(Port(axis.name)))
            node.attr["Taxis"].type = messages.DT_INT32
            return [axis.to_proto()]
    return []


def _drop(node: Any, *keys: str) -> None:
    for key in keys:
        if key in node.attr:
            del node.attr[key]


def freeze_graph_with_def_protos(
    input_graph_def: Any,
    input_saver_def: Any,
    input_checkpoint: AnyPath,
    output_node_names: str,
    restore_op_name: Any,  # TensorFlow uses neither this nor the next.
    filename_tensor_name: Any,
    output_graph: AnyPath | None,
    clear_devices: bool,
    initializer_nodes: str,
    variable_names_whitelist: str = "",
    variable_names_blacklist: str = "",
    input_meta_graph_def: Any = None,
    input_saved_model_dir: AnyPath | None = None,
    saved_model_tags: Sequence[str] | None = None,
    checkpoint_version: int = 2,  # The checkpoint's files tell.
) -> Any:
    """Freezes a graph, a meta graph or a SavedModel. Lists of names have commas between them."""
    if not input_saved_model_dir and not state.checkpoint_exists(meant_prefix(input_checkpoint)):
        raise ValueError(f"Input checkpoint {input_checkpoint!r} doesn't exist!")
    if not output_node_names:
        raise ValueError("You need to supply the name of a node to --output_node_names.")
    with Graph().as_default(), Session() as sess:
        if input_saved_model_dir:
            input_graph_def = load(sess, saved_model_tags or [], input_saved_model_dir).graph_def
        elif input_meta_graph_def is not None:
            input_graph_def, saver = input_meta_graph_def.graph_def, import_meta_graph(input_meta_graph_def)
            if saver is not None:
                saver.restore(sess, input_checkpoint)
        else:
            import_graph_def(input_graph_def, name="")
            _restore(sess, input_saver_def, input_checkpoint)
        sess.run(_names(initializer_nodes))
        whitelist, blacklist = _names(variable_names_whitelist) or None, _names(variable_names_blacklist)
        frozen = convert_variables_to_constants(sess, input_graph_def, _names(output_node_names), whitelist, blacklist)
    for node in frozen.node if clear_devices else ():
        node.device = ""
    if output_graph:
        write_message(frozen, output_graph, as_text=False)
    return frozen


def _names(text: str | None) -> list[str]:
    return (text or "").replace(",", " ").split()


def _restore(sess: Session, saver_def: Any, checkpoint: AnyPath) -> None:
    if saver_def is not None:
        Saver(saver_def=saver_def).restore(sess, checkpoint)
        return
    reader = CheckpointReader(checkpoint)
    for op in sess.graph.get_operations():
        if op.type in _VARIABLES and reader.has_tensor(op.name):
            value = raw.Placeholder(dtype=op.attrs["dtype"])
            assign = raw.AssignVariableOp if op.type == "VarHandleOp" else raw.Assign
            sess.run(assign(op.outputs[0], value), {value: reader.get_tensor(op.name)})


def freeze_graph(
    input_graph: AnyPath | None,
    input_saver: AnyPath | None,
    input_binary: bool,  # The files' contents tell.
    input_checkpoint: AnyPath,
    output_node_names: str,
    restore_op_name: Any,
    filename_tensor_name: Any,
    output_graph: AnyPath | None,
    clear_devices: bool,
    initializer_nodes: str,
    variable_names_whitelist: str = "",
    variable_names_blacklist: str = "",
    input_meta_graph: AnyPath | None = None,
    input_saved_model_dir: AnyPath | None = None,
    saved_model_tags: str = "serve",
    checkpoint_version: int = 2,
) -> Any:
    def read(path: AnyPath | None, message_class: Any) -> Any:
        return read_message(local_path(path), message_class) if path else None

    return freeze_graph_with_def_protos(
        read(input_graph, messages.GraphDef),
        read(input_saver, messages.SaverDef),
        input_checkpoint,
        output_node_names,
        restore_op_name,
        filename_tensor_name,
        output_graph,
        clear_devices,
        initializer_nodes,
        variable_names_whitelist,
        variable_names_blacklist,
        read(input_meta_graph, messages.MetaGraphDef),
        input_saved_model_dir,
        _names(saved_model_tags),
        checkpoint_version,
    )

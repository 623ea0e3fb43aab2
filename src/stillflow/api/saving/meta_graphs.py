"""Writing a graph with its collections."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable
from typing import Any

from stillflow.api.graphs.writing import write_message
from stillflow.api.platform import version
from stillflow.api.saving.collection_defs import write_collection
from stillflow.formats import graphs, messages
from stillflow.formats.graph_defs.contexts import write_contexts
from stillflow.formats.graph_defs.nodes import source_name
from stillflow.formats.graph_defs.op_defs import op_def_of
from stillflow.formats.paths import AnyPath
from stillflow.graph import releases
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.graph.proto_functions import strip_name_scope
from stillflow.graph.scopes import get_default_graph
from stillflow.graph.walks import reachable

UNBOUND_PREFIX = "$unbound_inputs_"
_SAVING_OPS = {"Save", "SaveSlices", "SaveV2", "Restore", "RestoreSlice", "RestoreV2"}


def shared_graph_def(graph: Graph) -> Any:
    """The `GraphDef` with shapes, which is kept until the graph changes. The caller must not edit it."""
    return graph.kept_until_changed("graph_def", lambda: graph.as_graph_def(add_shapes=True))


def export_meta_graph(
    filename: AnyPath | None = None,
    meta_info_def: Any = None,
    graph_def: Any = None,
    saver_def: Any = None,
    collection_list: Iterable[str] | None = None,
    as_text: bool = False,
    graph: Graph | None = None,
    export_scope: str | None = None,
    clear_devices: bool = False,
    clear_extraneous_savers: bool = False,
    strip_default_attrs: bool = False,
    save_debug_info: bool = False,
    unbound_inputs_col_name: str | None = "unbound_inputs",
) -> Any:
    """Returns the `MetaGraphDef`, and writes it if there is a filename."""
    if save_debug_info:
        raise NotInStillflowError("save_debug_info")
    graph = graph or get_default_graph()
    meta = messages.MetaGraphDef()
    meta.graph_def.CopyFrom(
        shared_graph_def(graph) if graph_def is None else _given("graph_def", messages.GraphDef, graph_def)
    )
    if meta_info_def is not None:
        meta.meta_info_def.CopyFrom(_given("meta_info_def", messages.MetaGraphDef.MetaInfoDef, meta_info_def))
    if saver_def is not None:
        meta.saver_def.CopyFrom(_given("saver_def", messages.SaverDef, saver_def))
    dropped = _other_savers(meta) if clear_extraneous_savers else ()

    def keeps(name: str) -> bool:
        return name.startswith(f"{export_scope.rstrip('/')}/" if export_scope else "") and not name.startswith(dropped)

    unbound = _narrow(meta.graph_def, keeps, export_scope) if export_scope or dropped else []
    if unbound_inputs_col_name:
        write_collection(meta, unbound_inputs_col_name, unbound, None, keeps)
    for node in meta.graph_def.node if clear_devices else ():
        node.ClearField("device")
    if strip_default_attrs:
        strip_graph_default_valued_attrs(meta)
    _describe(meta)
    keys = None if collection_list is None else list(collection_list)
    for key in graph.get_all_collection_keys() if keys is None else keys:
        if clear_extraneous_savers and key == GraphKeys.SAVERS:
            meta.collection_def[key].bytes_list.value.append(meta.saver_def.SerializeToString())
        elif isinstance(key, str):
            write_collection(meta, key, graph.get_collection(key), export_scope, keeps)
    _add_contexts(meta, graph, keys, export_scope)
    if filename:
        write_message(meta, filename, as_text)
    return meta


def _given(name: str, message_class: Any, message: Any) -> Any:
    try:
        return messages.adopt(message_class, message)
    except TypeError:
        raise TypeError(f"{name} must be of type {message_class.__name__}, not {type(message).__name__}") from None


def _other_savers(meta: Any) -> tuple[str, ...]:
    """The name scopes of the savers other than the meta graph's own."""
    scopes = {posixpath.dirname(node.name) for node in meta.graph_def.node if node.op in _SAVING_OPS}
    scopes -= {"", *map(posixpath.dirname, (meta.saver_def.save_tensor_name, meta.saver_def.restore_op_name))}
    return tuple(f"{scope}/" for scope in scopes)


def _narrow(graph_def: Any, keeps: Callable[[str], bool], scope: str | None) -> list[str]:
    """Keeps some nodes, and takes the scope off their names. Returns the names that stand for inputs from outside."""
    unbound: dict[str, None] = {}

    def rename(text: str) -> str:
        if keeps(source_name(text)):
            return strip_name_scope(text, scope)
        text = "^" * text.startswith("^") + UNBOUND_PREFIX + text.removeprefix("^")
        unbound[text] = None
        return text

    kept = messages.GraphDef(node=(node for node in graph_def.node if keeps(node.name)))
    for node in kept.node:
        node.name, node.input[:] = rename(node.name), list(map(rename, node.input))
        if "_class" in node.attr:
            groups = [group.decode() for group in node.attr["_class"].list.s]
            inside = [group for group in groups if keeps(group.removeprefix("loc:@"))]
            node.attr["_class"].list.s[:] = [strip_name_scope(group, scope).encode() for group in inside]
        if "frame_name" in node.attr:
            node.attr["frame_name"].s = strip_name_scope(node.attr["frame_name"].s.decode(), scope).encode()
    del graph_def.node[:]
    graph_def.node.extend(kept.node)
    return list(unbound)


def _describe(meta: Any) -> None:
    info = meta.meta_info_def
    info.tensorflow_version, info.tensorflow_git_version = releases.version(), version.GIT_VERSION
    if not info.stripped_op_list.op:
        info.stripped_op_list.CopyFrom(stripped_op_list_for_graph(meta.graph_def))


def _add_contexts(meta: Any, graph: Graph, keys: list[str] | None, scope: str | None) -> None:
    ops = graph.get_operations()
    if any(op.region is not None for op in ops):
        prefix = f"{scope.rstrip('/')}/" if scope else ""
        names = {prefix + node.name for node in meta.graph_def.node}
        for key, contexts in write_contexts(ops, graphs.lowering_of(graph), names.__contains__, scope).items():
            if keys is None or key in keys:
                meta.collection_def[key].bytes_list.value.extend(each.SerializeToString() for each in contexts)


def ops_used_by_graph_def(graph_def: Any) -> list[str]:
    """The op types of a graph and of the functions that it uses."""
    functions = {function.signature.name: function.node_def for function in graph_def.library.function}

    def named_by(nodes: Iterable[Any]) -> list[str]:
        values = (value for node in nodes for value in node.attr.values()) if functions else ()
        called = [each.name for value in values for each in (value.func, *value.list.func) if each.name]
        return [*(node.op for node in nodes), *called]

    found = reachable(named_by(graph_def.node), lambda name: named_by(functions.get(name, ())))
    return sorted(name for name in found if name not in functions)


def stripped_op_list_for_graph(graph_def: Any) -> Any:
    op_defs = map(op_def_of, ops_used_by_graph_def(graph_def))
    return messages.OpList(op=[each for each in op_defs if each.input_arg or each.output_arg or each.name == "NoOp"])


def strip_graph_default_valued_attrs(meta_graph_def: Any) -> None:
    graph_def = meta_graph_def.graph_def
    for node in [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]:
        for attr in op_def_of(node.op).attr:
            if attr.HasField("default_value") and attr.name in node.attr and node.attr[attr.name] == attr.default_value:
                del node.attr[attr.name]
    meta_graph_def.meta_info_def.stripped_default_attrs = True


def variables_in(graph: Graph, scope: str | None) -> dict[str, Any]:
    """The global variables of a scope, by their names within it."""
    prefix = f"{scope.rstrip('/')}/" if scope else ""
    variables = graph.get_collection(GraphKeys.GLOBAL_VARIABLES)
    return {each.name.removeprefix(prefix): each for each in variables if each.name.startswith(prefix)}


def export_scoped_meta_graph(
    filename: AnyPath | None = None,
    graph_def: Any = None,
    graph: Graph | None = None,
    export_scope: str | None = None,
    as_text: bool = False,
    unbound_inputs_col_name: str | None = "unbound_inputs",
    clear_devices: bool = False,
    saver_def: Any = None,
    **kwargs: Any,
) -> tuple[Any, dict[str, Any]]:
    meta = export_meta_graph(
        filename,
        graph_def=graph_def,
        saver_def=saver_def,
        as_text=as_text,
        graph=graph,
        export_scope=export_scope,
        clear_devices=clear_devices,
        unbound_inputs_col_name=unbound_inputs_col_name,
        **kwargs,
    )
    return meta, variables_in(graph or get_default_graph(), export_scope)


def create_meta_graph_def(
    meta_info_def: Any = None,
    graph_def: Any = None,
    saver_def: Any = None,
    collection_list: Iterable[str] | None = None,
    graph: Graph | None = None,
    **kwargs: Any,
) -> Any:
    return export_meta_graph(None, meta_info_def, graph_def, saver_def, collection_list, graph=graph, **kwargs)


def add_collection_def(
    meta_graph_def: Any, key: Any, graph: Graph | None = None, export_scope: str | None = None
) -> None:
    if isinstance(key, str):
        items, prefix = (graph or get_default_graph()).get_collection(key), export_scope or ""
        write_collection(meta_graph_def, key, items, export_scope, lambda name: name.startswith(prefix))

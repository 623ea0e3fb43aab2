"""Adding a meta graph's nodes and collections to a graph."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from google.protobuf.message import DecodeError, Message

from stillflow.api.graphs.importing import import_under
from stillflow.api.platform import logs
from stillflow.api.platform.text import as_text
from stillflow.api.saving.collection_defs import read_collection
from stillflow.api.saving.meta_graphs import export_scoped_meta_graph, variables_in
from stillflow.api.saving.saver import Saver
from stillflow.formats import messages
from stillflow.formats.graph_defs import contexts
from stillflow.formats.graph_files import read_message
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_default_graph


def read_meta_graph_file(filename: AnyPath) -> Any:
    path = local_path(filename)
    if not os.path.isfile(path):
        hint = f" There is {path + '.meta'!r}." if os.path.isfile(f"{path}.meta") else ""
        raise OSError(f"File {path} does not exist.{hint}")
    meta = read_message(path, messages.MetaGraphDef)
    if not meta.HasField("graph_def"):
        raise OSError(f"Cannot parse file {path!r}: it holds no graph, so it is cut off or is not a meta graph.")
    return meta


def _message(meta_graph_or_file: Any) -> Any:
    if isinstance(meta_graph_or_file, Message):
        return messages.adopt(messages.MetaGraphDef, meta_graph_or_file)
    return read_meta_graph_file(meta_graph_or_file)


def _import(
    meta: Any,
    clear_devices: bool = False,
    graph: Graph | None = None,
    import_scope: str | None = None,
    input_map: Mapping[str, Any] | None = None,
    unbound_inputs_col_name: str | None = "unbound_inputs",
    restore_collections_predicate: Callable[[str], bool] | None = None,
    return_elements: Iterable[str] | None = None,
) -> tuple[str | None, list[Any] | None]:
    """Returns the scope that the nodes got, and the elements."""
    graph, graph_def = graph or get_default_graph(), meta.graph_def
    collections = dict(sorted(meta.collection_def.items()))
    if unbound := collections.pop(unbound_inputs_col_name, None):
        given = {as_text(key).removesuffix(":0") for key in input_map or ()}
        if missing := [name for name in unbound.bytes_list.value if name.decode(errors="replace") not in given]:
            names = ",".join(repr(name)[2:-1] for name in missing)
            raise ValueError(f"Graph contains unbound inputs: {names}. Must provide these inputs through input_map.")
    if clear_devices and any(node.device for node in graph_def.node):
        graph_def = messages.GraphDef()
        graph_def.CopyFrom(meta.graph_def)
        for node in graph_def.node:
            node.device = ""
    around = graph.get_name_scope()
    with (
        graph.as_default(),
        graph.name_scope(import_scope or (around and f"{around}/")) as prefix,
        graph.all_or_nothing(),
    ):
        op_list = meta.meta_info_def.stripped_op_list
        importer, elements = import_under(prefix, graph_def, input_map, return_elements, op_list)
        contexts.restore_contexts(_contexts(collections), importer.operation)
        scope = prefix[:-1] or None
        variables: dict[bytes, Any] = {}
        found = {
            key: read_collection(key, collection, graph, scope, variables)
            for key, collection in collections.items()
            if key not in contexts.MESSAGES and (restore_collections_predicate or bool)(key)
        }
    for key, items in found.items():
        graph.get_collection_ref(key).extend(items)
    return scope, elements


def _contexts(collections: dict[str, Any]) -> list[Any]:
    stored = [(contexts.MESSAGES[key], each) for key, each in collections.items() if key in contexts.MESSAGES]
    try:
        return [message.FromString(data) for message, each in stored for data in each.bytes_list.value]
    except DecodeError:
        raise ValueError("The meta graph's record of its loops and branches is damaged") from None


def import_scoped_meta_graph_with_return_elements(
    meta_graph_or_file: Any, clear_devices: bool = False, graph: Graph | None = None, *args: Any, **kwargs: Any
) -> tuple[dict[str, Any], list[Any] | None]:
    scope, elements = _import(_message(meta_graph_or_file), clear_devices, graph, *args, **kwargs)
    return variables_in(graph or get_default_graph(), scope), elements


def import_scoped_meta_graph(meta_graph_or_file: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
    """Returns the variables by their names in the file."""
    return import_scoped_meta_graph_with_return_elements(meta_graph_or_file, *args, **kwargs)[0]


def import_with_saver(meta_graph_or_file: Any, **kwargs: Any) -> tuple[Saver | None, list[Any] | None]:
    meta = _message(meta_graph_or_file)
    scope, elements = _import(meta, **kwargs)
    with (kwargs.get("graph") or get_default_graph()).as_default() as graph:
        if meta.HasField("saver_def"):
            return Saver.from_proto(meta.saver_def, scope), elements
        if graph.get_collection(GraphKeys.GLOBAL_VARIABLES, scope):
            return Saver(), elements
    logs.info("Saver not created because there are no variables in the graph to restore")
    return None, elements


def import_meta_graph(
    meta_graph_or_file: Any, clear_devices: bool = False, import_scope: str | None = None, **kwargs: Any
) -> Saver | None:
    """Returns a saver for the variables, if there are any."""
    return import_with_saver(meta_graph_or_file, clear_devices=clear_devices, import_scope=import_scope, **kwargs)[0]


def copy_scoped_meta_graph(
    from_scope: str, to_scope: str, from_graph: Graph | None = None, to_graph: Graph | None = None
) -> dict[str, Any]:
    from_graph, to_graph = from_graph or get_default_graph(), to_graph or get_default_graph()
    if from_graph is to_graph and from_scope == to_scope:
        raise ValueError("'from_scope' and 'to_scope' need to be different when performing copy in the same graph.")
    meta, _ = export_scoped_meta_graph(graph=from_graph, export_scope=from_scope)
    return import_scoped_meta_graph(meta, graph=to_graph, import_scope=to_scope)

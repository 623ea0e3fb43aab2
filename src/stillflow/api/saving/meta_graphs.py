"""Writing a graph to a file, bare or with its collections."""

import numbers
import os
import weakref
from collections.abc import Iterable
from typing import Any

from google.protobuf import text_format

from stillflow.api.platform import logs, version
from stillflow.api.platform.text import as_bytes
from stillflow.formats import messages
from stillflow.formats.atomic import write_atomically
from stillflow.formats.attrs import to_attr_value
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph import registry, releases
from stillflow.graph.errors import NotInStillflowError, file_errors
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_default_graph

# TensorFlow's importer expects a serialized message for each item of these, and names for objects in any other.
_KEYS_OF_MESSAGES = {
    GraphKeys.GLOBAL_STEP,
    GraphKeys.GLOBAL_VARIABLES,
    GraphKeys.LOCAL_VARIABLES,
    GraphKeys.METRIC_VARIABLES,
    GraphKeys.MODEL_VARIABLES,
    GraphKeys.MOVING_AVERAGE_VARIABLES,
    GraphKeys.QUEUE_RUNNERS,
    GraphKeys.SAVERS,
    GraphKeys.TRAINABLE_VARIABLES,
}

_graph_defs: weakref.WeakKeyDictionary[Graph, tuple[tuple[int, int], Any]] = weakref.WeakKeyDictionary()


def shared_graph_def(graph: Graph) -> Any:
    """The `GraphDef` with shapes, which is kept until the graph changes. The caller must not edit it."""
    stamp = graph.version, graph.rewirings
    if graph not in _graph_defs or _graph_defs[graph][0] != stamp:
        _graph_defs[graph] = stamp, graph.as_graph_def(add_shapes=True)
    return _graph_defs[graph][1]


def write_graph(graph_or_graph_def: Any, logdir: AnyPath, name: str, as_text: bool = True) -> str:
    """Writes a graph, or any message, and returns the file's path."""
    message = graph_or_graph_def.as_graph_def() if isinstance(graph_or_graph_def, Graph) else graph_or_graph_def
    path = os.path.join(local_path(logdir), name)
    with file_errors(path):
        os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)

    data = text_format.MessageToString(message, as_utf8=False).encode() if as_text else message.SerializeToString()
    write_atomically(path, data)
    return path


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
) -> Any:
    """Returns the `MetaGraphDef`, and writes it if there is a filename."""
    if export_scope or clear_extraneous_savers or save_debug_info:
        raise NotInStillflowError("export_scope, clear_extraneous_savers or save_debug_info in a meta graph")
    graph = graph or get_default_graph()
    meta = messages.MetaGraphDef(meta_info_def=meta_info_def, saver_def=saver_def)
    meta.graph_def.CopyFrom(
        shared_graph_def(graph) if graph_def is None else messages.adopt(messages.GraphDef, graph_def)
    )
    meta.meta_info_def.tensorflow_version = releases.version()
    meta.meta_info_def.tensorflow_git_version = version.GIT_VERSION
    if clear_devices:
        for node in meta.graph_def.node:
            node.ClearField("device")
    if strip_default_attrs:
        meta.meta_info_def.stripped_default_attrs = True
        _strip_default_attrs(meta.graph_def)
    for key in graph.get_all_collection_keys() if collection_list is None else collection_list:
        if items := graph.get_collection(key):
            try:
                meta.collection_def[key].CopyFrom(_collection_def(key, items))
            except (AttributeError, TypeError, ValueError) as error:
                del meta.collection_def[key]
                logs.warning("The collection %r is left out of the meta graph: %s", key, error)
    if filename:
        write_graph(meta, *os.path.split(local_path(filename)), as_text=as_text)
    return meta


def _collection_def(key: str, items: list[Any]) -> Any:
    if key in _KEYS_OF_MESSAGES:
        kind, values = "bytes_list", [item.to_proto().SerializeToString() for item in items]
    elif isinstance(items[0], str | bytes):
        kind, values = "bytes_list", [as_bytes(item) for item in items]
    elif isinstance(items[0], numbers.Integral):
        kind, values = "int64_list", items
    elif isinstance(items[0], numbers.Real):
        kind, values = "float_list", items
    elif hasattr(items[0], "type_url"):
        kind, values = "any_list", [{"type_url": item.type_url, "value": item.value} for item in items]
    else:
        kind, values = "node_list", [item.name for item in items]
    return messages.CollectionDef(**{kind: {"value": values}})


def _strip_default_attrs(graph_def: Any) -> None:
    declarations = registry.all_declarations()
    for node in graph_def.node:
        for key in list(node.attr):
            default = getattr(declarations.get(node.op), key, None)
            if default is not None and node.attr[key] == to_attr_value(default):
                del node.attr[key]

"""A graph's collections to and from `CollectionDef` messages."""

from __future__ import annotations

import functools
import importlib
import numbers
import operator
from collections.abc import Callable
from typing import Any

from google.protobuf.message import DecodeError

from stillflow.api.platform import logs
from stillflow.api.platform.text import as_bytes, as_text
from stillflow.api.variables.variable import Variable
from stillflow.formats import messages
from stillflow.graph import proto_functions
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.graph.proto_functions import ProtoFunctions, prepend_name_scope, strip_name_scope

VARIABLE_KEYS = (GraphKeys.GLOBAL_STEP, *GraphKeys._VARIABLE_COLLECTIONS)
_MODULE_OF_KEY = {GraphKeys.SAVERS: "saving.saver", GraphKeys.QUEUE_RUNNERS: "queues.runners"}
_CLASS_OF_KEY = {GraphKeys.SAVERS: ("Saver", "SaverDef"), GraphKeys.QUEUE_RUNNERS: ("QueueRunner", "QueueRunnerDef")}
_NAMES_IN_TENSORFLOW = (GraphKeys.CONCATENATED_VARIABLES, GraphKeys.TRAINABLE_RESOURCE_VARIABLES)


def _to_proto_fn(v: Any, export_scope: str | None = None) -> Any:
    return v.to_proto(export_scope=export_scope)


def _from_proto_fn(v: Any, import_scope: str | None = None) -> Variable:
    return Variable.from_proto(v, import_scope=import_scope)


def functions_for(key: str) -> ProtoFunctions | None:
    """What a program registered for a collection, or else what TensorFlow has for it."""
    if key in proto_functions.registered:
        return proto_functions.registered[key]
    if key in _MODULE_OF_KEY:
        owner, message = _CLASS_OF_KEY[key]
        module = importlib.import_module(f"stillflow.api.{_MODULE_OF_KEY[key]}")
        return ProtoFunctions(getattr(messages, message), _to_proto_fn, getattr(module, owner).from_proto)
    if key in VARIABLE_KEYS and key not in _NAMES_IN_TENSORFLOW:
        return ProtoFunctions(messages.VariableDef, _to_proto_fn, _from_proto_fn)
    return None


def _part(field: str, collection_name: str) -> Any:
    return getattr(functions_for(collection_name), field, None)


get_collection_proto_type, get_to_proto_function, get_from_proto_function = (
    functools.partial(_part, field) for field in ProtoFunctions._fields
)


def write_collection(meta: Any, key: str, items: list[Any], scope: str | None, keeps: Callable[[str], bool]) -> None:
    """Objects that have no message or name cannot be written: their collection is left out, with a warning."""
    try:
        kind, values = _values(key, items, scope, keeps)
        if values:
            meta.collection_def[key].CopyFrom(messages.CollectionDef(**{kind: {"value": values}}))
    except (AttributeError, TypeError, ValueError) as error:
        logs.warning("The collection %r is left out of the meta graph: %s", key, error)


def _values(key: str, items: list[Any], scope: str | None, keeps: Callable[[str], bool]) -> tuple[str, list[Any]]:
    functions = functions_for(key)
    items = [item for item in items if not isinstance(getattr(item, "name", None), str) or keeps(item.name)]
    if functions and functions.to_proto:
        protos = (functions.to_proto(item, export_scope=scope) for item in items)
        return "bytes_list", [proto.SerializeToString() for proto in protos if proto is not None]
    if not items or isinstance(items[0], str | bytes):
        return "bytes_list", [as_bytes(item) for item in items]
    if isinstance(items[0], numbers.Integral):
        return "int64_list", list(map(operator.index, items))
    if isinstance(items[0], numbers.Real):
        return "float_list", items
    if hasattr(items[0], "type_url"):
        return "any_list", [{"type_url": item.type_url, "value": item.value} for item in items]
    return "node_list", [strip_name_scope(item.name, scope) for item in items]


def read_collection(
    key: str, collection: Any, graph: Graph, scope: str | None, variables: dict[bytes, Any]
) -> list[Any]:
    """`variables` has those made so far, so that one variable is one object in all its collections."""
    kind, functions = collection.WhichOneof("kind"), functions_for(key)
    values = list(getattr(collection, kind).value) if kind else []
    try:
        if kind == "node_list":
            return [graph.as_graph_element(prepend_name_scope(name, scope)) for name in values]
        if kind != "bytes_list":
            return values
        if not (functions and functions.from_proto):  # Under a scope, TensorFlow takes any text for a node's name.
            return [prepend_name_scope(as_text(data), scope) for data in values] if scope else values
        made = variables if key in VARIABLE_KEYS else {}
        for data in values:
            if data not in made:
                made[data] = functions.from_proto(functions.proto_type.FromString(data), import_scope=scope)
        return [made[data] for data in values]
    except DecodeError:
        raise ValueError(f"The meta graph's collection {key!r} is damaged") from None

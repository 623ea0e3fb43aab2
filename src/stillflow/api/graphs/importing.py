"""`tf.import_graph_def`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from stillflow.api.platform.text import as_text
from stillflow.formats import graphs, messages
from stillflow.formats.graph_defs.importer import Importer
from stillflow.formats.graph_defs.nodes import Port
from stillflow.formats.graph_defs.op_defs import op_def_of
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.operation import Operation
from stillflow.graph.scopes import get_default_graph, name_scope
from stillflow.graph.tensor import Tensor


def import_graph_def(
    graph_def: Any,
    input_map: Mapping[str, Any] | None = None,
    return_elements: Iterable[str] | None = None,
    name: str | None = None,
    op_dict: Any = None,  # TensorFlow ignores it too.
    producer_op_list: Any = None,
) -> list[Any] | None:
    """Adds the nodes to the default graph under the scope `name`, or adds none and raises ValueError."""
    values = list(input_map.values()) if isinstance(input_map, Mapping) else []
    with name_scope(name, "import", values) as prefix:
        return import_under(prefix, graph_def, input_map, return_elements, producer_op_list)[1]


def import_under(
    prefix: str, graph_def: Any, input_map: Any, return_elements: Any, producer_op_list: Any
) -> tuple[Importer, list[Any] | None]:
    try:
        graph_def = messages.adopt(messages.GraphDef, graph_def)
    except TypeError:
        raise TypeError(f"graph_def must be a GraphDef proto, not {type(graph_def).__name__}.") from None
    input_map = {} if input_map is None else input_map
    if not (isinstance(input_map, Mapping) and all(isinstance(key, str | bytes) for key in input_map)):
        raise TypeError("input_map must be a dictionary mapping strings to Tensor objects.")
    names = None if return_elements is None else list(return_elements)
    if not all(isinstance(each, str | bytes) for each in names or ()):
        raise TypeError("return_elements must be a list of strings.")
    names = names and list(map(as_text, names))
    if producer_op_list is not None:
        graph_def = _without_later_attrs(graph_def, producer_op_list)
    graph, wanted = get_default_graph(), [Port.parse(each) for each in names or () if ":" in each]
    with graph.all_or_nothing():
        with name_scope("_inputs" if prefix else None):
            given = {as_text(key): _mapped(value) for key, value in input_map.items()}
        importer = graphs.import_into(graph, graph_def, prefix, given, wanted)
        return importer, names and [_element(importer, each) for each in names]


def _mapped(value: Any) -> Tensor | Operation:
    return value if isinstance(value, Tensor | Operation) else convert_to_tensor(value)


def _element(importer: Importer, name: str) -> Tensor | Operation:
    found = importer.tensor(Port.parse(name)) if ":" in name else importer.operation(name)
    if found is None:
        raise ValueError(f"Requested return {'tensor' if ':' in name else 'node'} {name!r} not found in graph def")
    return found


def _without_later_attrs(graph_def: Any, producer_op_list: Any) -> Any:
    """Drops the attrs that we do not know but that have the default which the graph's producer gave them."""
    defaults = {}
    for op_def in producer_op_list.op:
        ours = {attr.name for attr in op_def_of(op_def.name).attr}
        later = [attr for attr in op_def.attr if ours and attr.name not in ours and attr.HasField("default_value")]
        if later:
            defaults[op_def.name] = {attr.name: attr.default_value for attr in later}
    if not defaults:
        return graph_def
    copy = messages.GraphDef()
    copy.CopyFrom(graph_def)
    for node in copy.node:
        for key, default in defaults.get(node.op, {}).items():
            if key in node.attr and node.attr[key].SerializeToString() == default.SerializeToString():
                del node.attr[key]
    return copy

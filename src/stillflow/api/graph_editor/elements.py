"""Lists of ops and tensors, from whatever a caller gives, and placeholders that stand in for tensors."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from stillflow.api.placeholders import placeholder
from stillflow.graph import nest
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.ops import Operation, Tensor


def is_iterable(obj: Any) -> bool:
    return isinstance(obj, Iterable) and not hasattr(obj, "graph")


def concatenate_unique(la: list[Any], lb: Iterable[Any]) -> list[Any]:
    """Extends `la` by what it lacks of `lb`."""
    present = set(la)
    la.extend(item for item in dict.fromkeys(lb) if item not in present)
    return la


def flatten_tree(tree: Any, leaves: list[Any] | None = None) -> list[Any]:
    leaves = [] if leaves is None else leaves
    leaves += nest.flatten(tree)
    return leaves


def transform_tree(tree: Any, fn: Callable[[Any], Any], iterable_type: Any = tuple) -> Any:
    return nest.map_structure(fn, iterable_type(tree) if is_iterable(tree) and not nest.is_sequence(tree) else tree)


def check_graphs(*args: Any) -> None:
    if len({item.graph for item in args} - {None}) > 1:
        raise ValueError("The arguments are not all of one graph: Wrong graph!")


def get_unique_graph(tops: Any, check_types: Any = None, none_if_empty: bool = False) -> Any:
    if isinstance(tops, Graph):
        return tops
    if not is_iterable(tops):
        raise TypeError(f"{type(tops)} is not iterable")
    types = tuple(check_types) if is_iterable(check_types) else check_types or (Operation, Tensor)
    graphs = set()
    for item in tops:
        if not isinstance(item, types):
            raise TypeError(f"Expected a type in {types}, got: {type(item)}")
        graphs.add(item.graph)
    if len(graphs) > 1:
        raise ValueError("The ops and tensors are not all of one graph.")
    if not graphs and not none_if_empty:
        raise ValueError("Can't find the unique graph of an empty list")
    return next(iter(graphs), None)


def _listed(items: Any, kind: type, check_graph: bool, allow_graph: bool, ignore_others: bool) -> list[Any]:
    if isinstance(items, Graph):
        if not allow_graph:
            raise TypeError("allow_graph is False: cannot convert a tf.Graph.")
        return items.get_operations() if kind is Operation else get_tensors(items)
    items = list(items) if is_iterable(items) else [items]
    if check_graph:
        get_unique_graph(items, None if ignore_others else kind, none_if_empty=True)
    return [item for item in items if isinstance(item, kind)]


def make_list_of_op(
    ops: Any, check_graph: bool = True, allow_graph: bool = True, ignore_ts: bool = False
) -> list[Operation]:
    return _listed(ops, Operation, check_graph, allow_graph, ignore_ts)


def make_list_of_t(
    ts: Any, check_graph: bool = True, allow_graph: bool = True, ignore_ops: bool = False
) -> list[Tensor]:
    return _listed(ts, Tensor, check_graph, allow_graph, ignore_ops)


def get_tensors(graph: Graph) -> list[Tensor]:
    if not isinstance(graph, Graph):
        raise TypeError(f"Expected a graph, got: {type(graph)}")
    return [tensor for op in graph.get_operations() for tensor in op.outputs]


def get_generating_ops(ts: Any) -> list[Operation]:
    return [tensor.op for tensor in make_list_of_t(ts, allow_graph=False)]


def get_consuming_ops(ts: Any) -> list[Operation]:
    return list(dict.fromkeys(op for tensor in make_list_of_t(ts, allow_graph=False) for op in tensor.consumers()))


class ControlOutputs:
    """For each op, those that have it as a control input, as of the last `update`."""

    def __init__(self, graph: Graph) -> None:
        if not isinstance(graph, Graph):
            raise TypeError(f"Expected a tf.Graph, got: {type(graph)}")
        self.graph = graph
        self.update()

    def update(self) -> ControlOutputs:
        self._waiting = self.graph.kept_until_changed("control outputs", self._find)
        return self

    def _find(self) -> dict[Operation, list[Operation]]:
        waiting = defaultdict(list)
        for op in self.graph.get_operations():
            for source in dict.fromkeys(op.control_inputs):
                waiting[source].append(op)
        return dict(waiting)

    def get_all(self) -> dict[Operation, list[Operation]]:
        return self._waiting

    def get(self, op: Operation) -> Any:
        return self._waiting.get(op, ())


def scope_finalize(scope: str) -> str:
    return scope and scope.removesuffix("/") + "/"


def scope_dirname(scope: str) -> str:
    return scope[: scope.rfind("/") + 1]


def scope_basename(scope: str) -> str:
    return posixpath.basename(scope)


def placeholder_name(t: Tensor | None = None, scope: str | None = None, prefix: str = "geph") -> str:
    if t is None:
        return scope_finalize(scope or "") + prefix
    if not isinstance(t, Tensor):
        raise TypeError(f"Expected a tf.Tensor, got: {type(t)}")
    name = scope_basename(t.op.name)
    if not name.startswith(f"{prefix}__"):
        name = f"{prefix}__{name}_{t.value_index}"
    return (scope_dirname(t.op.name) if scope is None else scope_finalize(scope)) + name


def make_placeholder_from_tensor(t: Tensor, scope: str | None = None, prefix: str = "geph") -> Tensor:
    return placeholder(t.dtype.base_dtype, t.shape, placeholder_name(t, scope, prefix))


def make_placeholder_from_dtype_and_shape(
    dtype: Any, shape: Any = None, scope: str | None = None, prefix: str = "geph"
) -> Tensor:
    return placeholder(dtype, shape, placeholder_name(None, scope, prefix))


def get_predefined_collection_names() -> list[Any]:
    return [getattr(GraphKeys, name) for name in dir(GraphKeys) if not name.startswith("_")]


def find_corresponding_elem(target: Any, dst_graph: Graph, dst_scope: str = "", src_scope: str = "") -> Any:
    """The element of the other graph that has the same name, under another scope."""
    if not isinstance(target, Operation | Tensor):
        raise TypeError(f"Expected tf.Tensor or tf.Operation, got: {type(target)}")
    return dst_graph.as_graph_element(scope_finalize(dst_scope) + name_within(scope_finalize(src_scope), target.name))


def find_corresponding(targets: Any, dst_graph: Graph, dst_scope: str = "", src_scope: str = "") -> Any:
    return transform_tree(targets, lambda target: find_corresponding_elem(target, dst_graph, dst_scope, src_scope))


def name_within(scope: str, name: str) -> str:
    if not name.startswith(scope):
        raise ValueError(f"{name} does not belong to source scope: {scope}.")
    return name.removeprefix(scope)

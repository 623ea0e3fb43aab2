"""Copying a view, with handlers that a program can replace."""

from __future__ import annotations

import inspect
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from stillflow.api.graph_editor import elements
from stillflow.api.graph_editor.selection import get_walks_intersection_ops
from stillflow.api.graph_editor.views import SubGraphView, make_view
from stillflow.api.graphs.copying import Copier, in_copying_order, with_whole_loops
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.graph import Graph
from stillflow.ops import Operation, Tensor


class _Progress:
    """The `info` that handlers get. As in TensorFlow, a name that ends in an underscore is of the destination."""

    def __init__(self, transformer: Transformer, view: SubGraphView, graph: Graph, scope: str, src_scope: str) -> None:
        self.transformer, self.sgv, self.sgv_inputs_set = transformer, view, frozenset(view.inputs)
        self.graph, self.graph_, self.scope, self.scope_ = view.graph, graph, src_scope, scope
        self.ops = frozenset(with_whole_loops(view.ops))
        self.transformed_ops: dict[Operation, Operation] = {}
        self.transformed_ts: dict[Tensor, Tensor] = {}
        self.copier = Copier(graph, self.ops, self.transformed_ops.get)
        self.collections = {key: list(items) for key, items in view.graph._collections.items()} if view else {}
        self.keys_by_id: dict[int, list[Any]] = defaultdict(list)
        for key, items in self.collections.items():
            for item in items:
                self.keys_by_id[id(item)].append(key)

    def new_name(self, name: str) -> str:
        return self.scope_ + elements.name_within(self.scope, name)

    def counterpart(self, tensor: Tensor) -> Tensor:
        if tensor not in self.transformed_ts:
            handlers, is_input = self.transformer, tensor in self.sgv_inputs_set
            handle = (
                handlers.transform_external_input_handler
                if is_input
                else handlers.transform_external_hidden_input_handler
            )
            self.transformed_ts[tensor] = handle(self, tensor)
        return self.transformed_ts[tensor]

    def new_inputs(self, op: Operation) -> list[Tensor]:
        return [self.counterpart(tensor) for tensor in (op.inputs[:1] if op.type == "LoopVariable" else op.inputs)]


def replace_t_with_placeholder_handler(info: _Progress, t: Tensor) -> Tensor:
    with info.graph_.as_default():
        return elements.make_placeholder_from_tensor(t, info.scope_)


def keep_t_if_possible_handler(info: _Progress, t: Tensor) -> Tensor:
    return t if info.graph is info.graph_ else replace_t_with_placeholder_handler(info, t)


def assign_renamed_collections_handler(info: _Progress, elem: Any, elem_: Any) -> None:
    """A standard collection keeps its name, and a program's own moves to the new scope."""
    for key in info.keys_by_id.get(id(elem), ()):
        is_kept = not isinstance(key, str) or key in elements.get_predefined_collection_names()
        info.graph_.add_to_collection(key if is_kept else info.scope_ + key.removeprefix(info.scope), elem_)


def transform_op_if_inside_handler(info: _Progress, op: Operation, keep_if_possible: bool = True) -> Operation | None:
    return info.transformed_ops.get(op, op if keep_if_possible and info.graph is info.graph_ else None)


def copy_op_handler(
    info: _Progress,
    op: Operation,
    new_inputs: list[Tensor] | None = None,
    copy_shape: bool = False,
    nodedef_fn: Callable[[Any], Any] | None = None,
) -> Any:
    """The copy and its outputs. With no `new_inputs`, as release 0.12 calls it, the copy alone."""
    inputs, graph = info.new_inputs(op) if new_inputs is None else new_inputs, info.graph_
    name = graph.unique_name(info.new_name(op.name))
    if nodedef_fn is None or op.type in ("LoopVariable", "Exit"):
        made = info.copier.add(op, name, inputs)
    else:
        node_def = op.node_def
        node_def.name = name
        made = Operation(nodedef_fn(node_def), graph, inputs, op._output_types)
    for old, new in zip(op.outputs, made.outputs) if copy_shape else ():
        new.set_shape(old.shape)
    return made if new_inputs is None else (made, made.outputs)


class TransformerInfo:
    """Finds the copy of an op or tensor, and the original of a copy. Both take names and nested structures too."""

    def __init__(self, info: _Progress) -> None:
        self._forward: dict[Any, Any] = {**info.transformed_ops, **info.transformed_ts}
        self._backward = {new: old for old, new in self._forward.items()}
        self._transformed_ops, self._transformed_ts = info.transformed_ops, info.transformed_ts

    def transformed(self, original: Any, missing_fn: Callable[[Any], Any] | None = None) -> Any:
        return _looked_up(self._forward, original, missing_fn)

    def original(self, transformed: Any, missing_fn: Callable[[Any], Any] | None = None) -> Any:
        return _looked_up(self._backward, transformed, missing_fn)

    def __str__(self) -> str:
        pairs = (f"  {old.name} => {new.name}\n" for old, new in self._transformed_ops.items())
        return f"Transform result info:\n{''.join(pairs)}"


def _looked_up(mapping: dict[Any, Any], tree: Any, missing: Callable[[Any], Any] | None) -> Any:
    def find(item: Any) -> Any:
        if not isinstance(item, Operation | Tensor | str):
            raise TypeError(f"Expected a tf.Tensor or a tf.Operation, got a {type(item)}")
        key = next((each for each in mapping if each.name == item), None) if isinstance(item, str) else item
        return mapping[key] if key in mapping else missing(item) if missing else None

    return find(tree) if isinstance(tree, str) else elements.transform_tree(tree, find)


class Transformer:
    def __init__(self) -> None:
        self.transform_op_handler: Callable[..., Any] = copy_op_handler
        self.transform_control_input_handler = transform_op_if_inside_handler
        self.transform_original_op_handler = transform_op_if_inside_handler
        self.assign_collections_handler = assign_renamed_collections_handler
        self.transform_external_input_handler: Callable[..., Tensor] = replace_t_with_placeholder_handler
        self.transform_external_hidden_input_handler: Callable[..., Tensor] = keep_t_if_possible_handler

    def __call__(
        self, sgv: Any, dst_graph: Graph, dst_scope: str, src_scope: str = "", reuse_dst_scope: bool = False
    ) -> tuple[SubGraphView, TransformerInfo]:
        view = make_view(sgv)
        if not isinstance(dst_graph, Graph):
            raise TypeError(f"Expected a tf.Graph, got: {type(dst_graph)}")
        if dst_scope and not reuse_dst_scope:
            dst_scope = dst_graph.unique_name(dst_scope.removesuffix("/"))
        info = _Progress(self, view, dst_graph, elements.scope_finalize(dst_scope), elements.scope_finalize(src_scope))
        takes_inputs = len(inspect.signature(self.transform_op_handler).parameters) != 2
        for op in in_copying_order(info.ops):
            inputs = info.new_inputs(op)
            with dst_graph.building_in(info.copier.region_for(op)):
                made = self.transform_op_handler(info, op, *[inputs] * takes_inputs)
            self._note(info, op, *(made if takes_inputs else (made, made.outputs)))
        info.copier.finish(info.counterpart)
        new_view = SubGraphView([info.transformed_ops[op] for op in view.ops])
        new_view.inputs = _counterparts(info, view.inputs, new_view.inputs)
        new_view.outputs = _counterparts(info, view.outputs, [each for op in new_view.ops for each in op.outputs])
        return new_view, TransformerInfo(info)

    def _note(self, info: _Progress, op: Operation, made: Operation, outputs: list[Tensor]) -> None:
        if made is op:
            raise ValueError("In-place transformation not allowed.")
        info.transformed_ops[op] = made
        info.transformed_ts.update(zip(op.outputs, outputs))
        for old, new in [(op, made), *zip(op.outputs, outputs)]:
            self.assign_collections_handler(info, old, new)
        made.control_inputs += filter(
            None, (self.transform_control_input_handler(info, each) for each in op.control_inputs)
        )
        if op._original_op is not None:
            made._original_op = self.transform_original_op_handler(info, op._original_op)


def _counterparts(info: _Progress, originals: list[Tensor], among: list[Tensor]) -> list[Tensor]:
    known = set(among)
    return [info.transformed_ts[tensor] for tensor in originals if info.transformed_ts.get(tensor) in known]


def copy(
    sgv: Any, dst_graph: Graph | None = None, dst_scope: str = "", src_scope: str = "", reuse_dst_scope: bool = False
) -> tuple[SubGraphView, TransformerInfo]:
    """The copy takes placeholders for the view's inputs."""
    view = make_view(sgv)
    return Transformer()(view, dst_graph or view.graph, dst_scope, src_scope, reuse_dst_scope)


def copy_with_input_replacements(
    sgv: Any,
    replacement_ts: Mapping[Tensor, Tensor],
    dst_graph: Graph | None = None,
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> tuple[SubGraphView, TransformerInfo]:
    """The copy shares the view's inputs, except for those that are replaced."""

    def replaced(info: _Progress, tensor: Tensor) -> Tensor:
        if tensor not in replacement_ts:
            return keep_t_if_possible_handler(info, tensor)
        with info.graph_.as_default():
            return convert_to_tensor(replacement_ts[tensor], tensor.dtype.base_dtype)

    view, transformer = make_view(sgv), Transformer()
    transformer.transform_external_input_handler = replaced
    return transformer(view, dst_graph or view.graph, dst_scope, src_scope, reuse_dst_scope)


def graph_replace(
    target_ts: Any,
    replacement_ts: Mapping[Tensor, Tensor],
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> Any:
    """The targets as they would be computed from the replacements."""
    targets = elements.flatten_tree(target_ts)
    controls = elements.ControlOutputs(elements.get_unique_graph(targets, Tensor))
    between = get_walks_intersection_ops(list(replacement_ts), targets, control_ios=controls)
    if not between:
        raise ValueError("Targets and replacements are not connected!")
    _, info = copy_with_input_replacements(
        with_whole_loops(between), replacement_ts, None, dst_scope, src_scope, reuse_dst_scope
    )
    return info.transformed(target_ts, lambda target: target)

"""`SubGraphView`: some ops, and an order for the tensors that enter and leave them."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import Any

from stillflow.api.graph_editor import selection
from stillflow.api.graph_editor.elements import get_consuming_ops, get_unique_graph, make_list_of_op, make_list_of_t
from stillflow.graph.graph import Graph
from stillflow.ops import Operation, Tensor


class SubGraphView:
    """A passthrough tensor touches none of the ops, and is both an input and an output. Remapping gives a new view."""

    def __init__(self, inside_ops: Any = (), passthrough_ts: Any = ()) -> None:
        self.ops, tensors = make_list_of_op(inside_ops), make_list_of_t(passthrough_ts)
        self.graph: Any = get_unique_graph([*self.ops, *tensors], none_if_empty=True)
        touched = set(selection.filter_ts(self.ops, True))
        self.passthroughs = [tensor for tensor in tensors if tensor not in touched]
        inputs, outputs, _ = selection.compute_boundary_ts(self.ops)
        self.inputs, self.outputs = inputs + self.passthroughs, outputs + self.passthroughs

    def __copy__(self) -> SubGraphView:
        twin = object.__new__(type(self))
        vars(twin).update({key: list(value) if isinstance(value, list) else value for key, value in vars(self).items()})
        return twin

    def copy(self) -> SubGraphView:
        return copy.copy(self)

    def _with(self, **changes: Any) -> SubGraphView:
        twin = self.copy()
        vars(twin).update(changes)
        return twin

    def remap_default(self, remove_input_map: bool = True, remove_output_map: bool = True) -> SubGraphView:
        plain = SubGraphView(self.ops, self.passthroughs)
        return self._with(
            inputs=list((plain if remove_input_map else self).inputs),
            outputs=list((plain if remove_output_map else self).outputs),
        )

    def remap_inputs(self, new_input_indices: Iterable[Any]) -> SubGraphView:
        inputs = [self.inputs[self.input_index(at) if isinstance(at, Tensor) else at] for at in new_input_indices]
        return self._with(inputs=inputs)

    def remap_outputs(self, new_output_indices: Iterable[Any]) -> SubGraphView:
        outputs = [self.outputs[self.output_index(at) if isinstance(at, Tensor) else at] for at in new_output_indices]
        return self._with(outputs=outputs)

    def remap(self, new_input_indices: Any = None, new_output_indices: Any = None) -> SubGraphView:
        view = self.copy() if new_input_indices is None else self.remap_inputs(new_input_indices)
        return view if new_output_indices is None else view.remap_outputs(new_output_indices)

    def remap_outputs_make_unique(self) -> SubGraphView:
        return self._with(outputs=list(dict.fromkeys(self.outputs)))

    def remap_outputs_to_consumers(self) -> SubGraphView:
        return self._with(outputs=[tensor for tensor in dict.fromkeys(self.outputs) for _ in tensor.consumers()])

    def remove_unused_ops(self, control_inputs: bool = True) -> SubGraphView:
        used = selection.get_walks_union_ops(
            self.connected_inputs, self.connected_outputs, within_ops=self.ops, control_inputs=control_inputs
        )
        return self._with(ops=list(filter(set(used).__contains__, self.ops)))

    @property
    def connected_inputs(self) -> list[Tensor]:
        return [tensor for tensor in self.inputs if not self.is_passthrough(tensor)]

    @property
    def connected_outputs(self) -> list[Tensor]:
        return [tensor for tensor in self.outputs if not self.is_passthrough(tensor)]

    def is_passthrough(self, t: Tensor) -> bool:
        return t in self.passthroughs

    def op(self, op_id: int) -> Operation:
        return self.ops[op_id]

    def find_op_by_name(self, op_name: str) -> Operation:
        for op in self.ops:
            if op.name == op_name:
                return op
        raise ValueError(f"{op_name} not in subgraph.")

    def input_index(self, t: Tensor) -> int:
        return _position(t, self.inputs, "inputs")

    def output_index(self, t: Tensor) -> int:
        return _position(t, self.outputs, "outputs")

    def consumers(self) -> list[Operation]:
        """The ops outside that use the outputs."""
        members = set(self.ops)
        return [op for op in get_consuming_ops(self.outputs) if op not in members]

    def __bool__(self) -> bool:
        return self.graph is not None

    def __enter__(self) -> SubGraphView:
        return self

    def __exit__(self, *exception: object) -> None:
        """A `with` block only gives the view a name."""

    def __str__(self) -> str:
        lines = [f"SubGraphView (graphid={id(self.graph)}):"]
        for title, items in (("ops", self.ops), ("inputs", self.inputs), ("outputs", self.outputs)):
            lines += [
                f"** {title}[{len(items)}]:",
                *(f"  {item.name}{' *' * (item in self.passthroughs)}" for item in items),
            ]
        return "\n".join(lines) + "\n" if self else "SubGraphView: empty"


def _position(tensor: Tensor, tensors: list[Tensor], what: str) -> int:
    if tensor not in tensors:
        raise ValueError(f"Can't find {tensor.name} in {what} of subgraph.")
    return tensors.index(tensor)


def make_view(*args: Any, **kwargs: Any) -> SubGraphView:
    """Takes a view, or ops, tensors and patterns as `select_ops_and_ts` does."""
    is_view = len(args) == 1 and isinstance(args[0], SubGraphView)
    view = args[0] if is_view else SubGraphView(*selection.select_ops_and_ts(*args, **kwargs))
    if view and kwargs.get("graph") not in (None, view.graph):
        raise ValueError("Graph mismatch.")
    return view


def make_view_from_scope(scope: str, graph: Graph) -> SubGraphView:
    return SubGraphView(selection.get_name_scope_ops(graph, scope))

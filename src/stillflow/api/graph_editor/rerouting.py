"""Changing which tensors ops take. "A to B" gives A's tensors to the consumers of B's."""

from collections.abc import Callable
from typing import Any

from stillflow.api.graph_editor.elements import (
    ControlOutputs,
    check_graphs,
    get_consuming_ops,
    make_list_of_op,
    make_list_of_t,
    make_placeholder_from_tensor,
)
from stillflow.api.graph_editor.selection import check_cios
from stillflow.api.graph_editor.views import SubGraphView, make_view
from stillflow.ops import Operation, Tensor

Views = tuple[SubGraphView, SubGraphView]


def _reroute(ts0: Any, ts1: Any, swaps: bool, can_modify: Any = None, cannot_modify: Any = None) -> int:
    first, second = make_list_of_t(ts0), make_list_of_t(ts1)
    if len(first) != len(second):
        raise ValueError(f"ts0 and ts1 have different sizes: {len(first)} != {len(second)}")
    pairs = list(zip(first, second))
    for a, b in pairs:
        a.graph.check_owns(b)
        if a.dtype.base_dtype is not b.dtype.base_dtype:
            raise ValueError(f"Dtypes {a.dtype} and {b.dtype} are not compatible.")
        if not a.static_shape.is_compatible_with(b.static_shape):
            raise ValueError(f"Shapes {a.shape} and {b.shape} are not compatible.")
    allowed = None if can_modify is None else set(make_list_of_op(can_modify))
    barred = set(make_list_of_op(() if cannot_modify is None else cannot_modify))
    # All edges are found before any moves, so that none moves twice.
    moves = [
        (op, position, new)
        for new, old in pairs + [(b, a) for a, b in pairs if swaps]
        for op in dict.fromkeys(old.consumers())
        if new is not old and op not in barred and (allowed is None or op in allowed)
        for position, tensor in enumerate(op.inputs)
        if tensor is old
    ]
    for op, position, new in moves:
        op._update_input(position, new)
    return len(moves)


def reroute_ts(ts0: Any, ts1: Any, can_modify: Any = None, cannot_modify: Any = None) -> int:
    """Returns how many edges changed."""
    return _reroute(ts0, ts1, False, can_modify, cannot_modify)


def swap_ts(ts0: Any, ts1: Any, can_modify: Any = None, cannot_modify: Any = None) -> int:
    return _reroute(ts0, ts1, True, can_modify, cannot_modify)


def reroute_b2a_ts(ts0: Any, ts1: Any, can_modify: Any = None, cannot_modify: Any = None) -> int:
    return reroute_ts(ts1, ts0, can_modify, cannot_modify)


def _views(sgv0: Any, sgv1: Any) -> Views:
    views = make_view(sgv0), make_view(sgv1)
    check_graphs(*views)
    return views


def _move_inputs(sgv0: Any, sgv1: Any, swaps: bool) -> Views:
    a, b = _views(sgv0, sgv1)
    _reroute(a.inputs, b.inputs, swaps, [*a.ops, *b.ops, *get_consuming_ops(a.passthroughs + b.passthroughs)])
    for view, inputs in [(b, list(a.inputs)), (a, list(b.inputs))][: 1 + swaps]:
        passing = {old: new for old, new in zip(view.inputs, inputs) if view.is_passthrough(old)}
        view.inputs = inputs
        view.outputs = [passing.get(tensor, tensor) for tensor in view.outputs]
        view.passthroughs = [passing.get(tensor, tensor) for tensor in view.passthroughs]
    return a, b


def _move_outputs(sgv0: Any, sgv1: Any, swaps: bool) -> Views:
    a, b = _views(sgv0, sgv1)
    _reroute(a.outputs, b.outputs, swaps, cannot_modify=a.ops + b.ops)
    return a, b


def _move_both(sgv0: Any, sgv1: Any, swaps: bool) -> Views:
    return _move_inputs(*_move_outputs(sgv0, sgv1, swaps), swaps)


def _three_ways(move: Callable[[Any, Any, bool], Views]) -> list[Callable[[Any, Any], Any]]:
    """Swapping, A to B, and B to A."""
    return [
        lambda sgv0, sgv1: move(sgv0, sgv1, True),
        lambda sgv0, sgv1: move(sgv0, sgv1, False),
        lambda sgv0, sgv1: move(sgv1, sgv0, False)[::-1],
    ]


swap_inputs, reroute_inputs, reroute_b2a_inputs = _three_ways(_move_inputs)
swap_outputs, reroute_outputs, reroute_b2a_outputs = _three_ways(_move_outputs)
swap_ios, reroute_ios, reroute_b2a = _three_ways(_move_both)


def _control_ops(op: Operation, cops: Any, must_be_inputs: bool) -> list[Operation]:
    if not isinstance(op, Operation):
        raise TypeError(f"Expected a tf.Operation, got: {type(op)}")
    cops = make_list_of_op(cops, allow_graph=False)
    for other in cops:
        if (other in op.control_inputs) != must_be_inputs:
            raise ValueError(f"{other.name} is {'not' if must_be_inputs else 'already'} a control_input of {op.name}")
    return cops


def add_control_inputs(op: Operation, cops: Any) -> None:
    cops = _control_ops(op, cops, must_be_inputs=False)
    op._add_control_inputs(cops)


def remove_control_inputs(op: Operation, cops: Any) -> None:
    cops = _control_ops(op, cops, must_be_inputs=True)
    kept = [other for other in op.control_inputs if other not in cops]
    op._remove_all_control_inputs()
    op._add_control_inputs(kept)


def detach_control_inputs(sgv: Any) -> None:
    members = set(make_view(sgv).ops)
    for op in members:
        remove_control_inputs(op, [other for other in op.control_inputs if other not in members])


def detach_control_outputs(sgv: Any, control_outputs: ControlOutputs) -> None:
    check_cios(control_outputs=control_outputs)
    members = set(make_view(sgv).ops)
    for op in members:
        for waiting in set(control_outputs.get(op)) - members:
            remove_control_inputs(waiting, op)


def _stand_ins(view: SubGraphView, tensors: list[Tensor]) -> list[Tensor]:
    with view.graph.as_default():
        return [make_placeholder_from_tensor(tensor) for tensor in tensors]


def detach_inputs(sgv: Any, control_inputs: bool = False) -> tuple[SubGraphView, list[Tensor]]:
    """Gives the view placeholders for its inputs."""
    view = make_view(sgv)
    placeholders = _stand_ins(view, view.inputs)
    reroute_inputs(placeholders, view)
    if control_inputs:
        detach_control_inputs(view)
    return view, placeholders


def detach_outputs(sgv: Any, control_outputs: ControlOutputs | None = None) -> tuple[SubGraphView, list[Tensor]]:
    """Gives the view's consumers placeholders for its outputs."""
    whole = make_view(sgv)
    outside = set(whole.consumers())
    view = whole.remap_outputs([tensor for tensor in whole.outputs if outside.intersection(tensor.consumers())])
    placeholders = _stand_ins(view, view.outputs)
    reroute_ts(placeholders, view.outputs, outside)
    if control_outputs is not None:
        detach_control_outputs(view, control_outputs)
    return view, placeholders


def detach(
    sgv: Any, control_inputs: bool = False, control_outputs: Any = None, control_ios: Any = None
) -> tuple[SubGraphView, list[Tensor], list[Tensor]]:
    control_inputs, control_outputs = check_cios(control_inputs, control_outputs, control_ios)
    view, inputs = detach_inputs(sgv, control_inputs)
    return view, inputs, detach_outputs(view, control_outputs)[1]


def connect(sgv0: Any, sgv1: Any, disconnect_first: bool = False) -> Views:
    """Makes the first view's outputs the second's inputs."""
    a, b = _views(sgv0, sgv1)
    if disconnect_first:
        detach_outputs(a)
    reroute_inputs(SubGraphView(passthrough_ts=a.outputs), b)
    return a, b


def bypass(sgv: Any) -> tuple[SubGraphView, list[Tensor]]:
    """Gives the view's inputs to the consumers of its outputs."""
    view = make_view(sgv)
    reroute_ts(view.inputs, view.outputs, cannot_modify=view.ops)
    return detach_inputs(view)

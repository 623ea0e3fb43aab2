"""Choosing ops and tensors by name, by a test, or by walking the graph."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from stillflow.api.graph_editor.elements import (
    ControlOutputs,
    get_consuming_ops,
    get_generating_ops,
    is_iterable,
    make_list_of_op,
    make_list_of_t,
)
from stillflow.graph.graph import Graph
from stillflow.ops import Operation, Tensor

Ops = list[Operation]
OpTest = Callable[[Operation], bool] | None


def can_be_regex(obj: Any) -> bool:
    return isinstance(obj, str | re.Pattern)


def make_regex(obj: Any) -> re.Pattern[str]:
    if not can_be_regex(obj):
        raise ValueError(f"Expected a string or a regex, got: {type(obj)}")
    return re.compile(obj)


def filter_ops(ops: Any, positive_filter: Any) -> Ops:
    return [op for op in make_list_of_op(ops) if positive_filter is True or positive_filter(op)]


def filter_ops_from_regex(ops: Any, regex: Any) -> Ops:
    pattern = make_regex(regex)
    return filter_ops(ops, lambda op: pattern.search(op.name))


def filter_ts(ops: Any, positive_filter: Any) -> list[Tensor]:
    """Chooses among the inputs and outputs of the ops."""
    ops = make_list_of_op(ops)
    tensors = dict.fromkeys([*(each for op in ops for each in op.inputs), *(each for op in ops for each in op.outputs)])
    return [tensor for tensor in tensors if positive_filter is True or positive_filter(tensor)]


def filter_ts_from_regex(ops: Any, regex: Any) -> list[Tensor]:
    pattern = make_regex(regex)
    return filter_ts(ops, lambda tensor: pattern.search(tensor.name))


def get_name_scope_ops(ops: Any, scope: str) -> Ops:
    return filter_ops_from_regex(ops, f"^{scope.removesuffix('/')}(/.*)?$")


def check_cios(
    control_inputs: bool = False, control_outputs: ControlOutputs | None = None, control_ios: Any = None
) -> tuple[bool, ControlOutputs | None]:
    """`control_ios` stands for both of the others."""
    if control_ios is not None:
        if control_outputs is not None:
            raise ValueError("control_outputs should be None when using control_ios.")
        control_inputs, control_outputs = True, control_ios
    if not isinstance(control_outputs, ControlOutputs | None):
        raise TypeError(f"Expected a util.ControlOutputs, got: {type(control_outputs)}")
    return control_inputs, control_outputs and control_outputs.update()


def get_ops_ios(ops: Any, control_inputs: bool = False, control_outputs: Any = None, control_ios: Any = None) -> Ops:
    """The neighbours of the ops."""
    control_inputs, control_outputs = check_cios(control_inputs, control_outputs, control_ios)
    found: Ops = []
    for op in make_list_of_op(ops):
        found += [tensor.op for tensor in op.inputs] + get_consuming_ops(op.outputs)
        found += [*(control_outputs.get(op) if control_outputs else ()), *(op.control_inputs if control_inputs else ())]
    return list(dict.fromkeys(found))


def compute_boundary_ts(
    ops: Any, ambiguous_ts_are_outputs: bool = True
) -> tuple[list[Tensor], list[Tensor], list[Tensor]]:
    """The tensors that enter the ops, those that leave or that nothing uses, and those that pass between them."""
    ops = make_list_of_op(ops)
    members = set(ops)
    taken = dict.fromkeys(tensor for op in ops for tensor in op.inputs)
    inside = [tensor for tensor in taken if tensor.op in members]
    hidden = {tensor for tensor in inside if not ambiguous_ts_are_outputs or members.issuperset(tensor.consumers())}
    outputs = [tensor for op in dict.fromkeys(ops) for tensor in op.outputs if tensor not in hidden]
    return [tensor for tensor in taken if tensor.op not in members], outputs, inside


def _in_waves(seeds: Ops, neighbours: Callable[[Operation], Iterable[Operation]], inclusive: bool = True) -> Ops:
    """Nearest first."""
    order, seen = list(dict.fromkeys(seeds)), set(seeds)
    count = len(order)
    for op in order:
        fresh = [other for other in dict.fromkeys(neighbours(op)) if other not in seen]
        order += fresh
        seen.update(fresh)
    return order if inclusive else order[count:]


def get_within_boundary_ops(
    ops: Any,
    seed_ops: Any,
    boundary_ops: Any = (),
    inclusive: bool = True,
    control_inputs: bool = False,
    control_outputs: Any = None,
    control_ios: Any = None,
) -> Ops:
    """All that the seeds reach, in either direction, without crossing the boundary."""
    controls = check_cios(control_inputs, control_outputs, control_ios)
    seeds, boundary = make_list_of_op(seed_ops, allow_graph=False), set(make_list_of_op(boundary_ops))
    if boundary.intersection(seeds):
        raise ValueError("Boundary is intersecting with the seeds.")
    reached = set(_in_waves(seeds, lambda op: [] if op in boundary else get_ops_ios([op], *controls)))
    return [op for op in make_list_of_op(ops) if op in reached and (inclusive or op not in boundary)]


def _walk(
    seed_ops: Any,
    from_tensors: Callable[[Any], Ops],
    neighbours: Callable[[Operation], Ops],
    inclusive: bool,
    within_ops: Any,
    within_ops_fn: OpTest,
) -> Ops:
    seeds = list(seed_ops) if is_iterable(seed_ops) else [seed_ops]
    seeds = from_tensors(seeds) if seeds and isinstance(seeds[0], Tensor) else make_list_of_op(seeds)
    within = set(make_list_of_op(within_ops, allow_graph=False)) if within_ops else None

    def is_allowed(op: Operation) -> bool:
        return (within is None or op in within) and (within_ops_fn is None or within_ops_fn(op))

    seeds = [op for op in seeds if within is None or op in within]
    return _in_waves(seeds, lambda op: filter(is_allowed, neighbours(op)), inclusive)


def get_forward_walk_ops(
    seed_ops: Any,
    inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: OpTest = None,
    stop_at_ts: Any = (),
    control_outputs: Any = None,
) -> Ops:
    """A tensor among the seeds stands for its consumers."""
    waiting, stops = check_cios(False, control_outputs)[1], set(make_list_of_t(stop_at_ts))

    def after(op: Operation) -> Ops:
        users = [user for tensor in op.outputs if tensor not in stops for user in tensor.consumers()]
        return [*users, *(waiting.get(op) if waiting else ())]

    return _walk(seed_ops, get_consuming_ops, after, inclusive, within_ops, within_ops_fn)


def get_backward_walk_ops(
    seed_ops: Any,
    inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: OpTest = None,
    stop_at_ts: Any = (),
    control_inputs: bool = False,
) -> Ops:
    """A tensor among the seeds stands for its op."""
    stops = set(make_list_of_t(stop_at_ts))

    def before(op: Operation) -> Ops:
        return [tensor.op for tensor in op.inputs if tensor not in stops] + (
            op.control_inputs if control_inputs else []
        )

    return _walk(seed_ops, get_generating_ops, before, inclusive, within_ops, within_ops_fn)


def _joining_walks(join: Callable[[Ops, Ops], Ops]) -> Callable[..., Ops]:
    def walks(
        forward_seed_ops: Any,
        backward_seed_ops: Any,
        forward_inclusive: bool = True,
        backward_inclusive: bool = True,
        within_ops: Any = None,
        within_ops_fn: OpTest = None,
        control_inputs: bool = False,
        control_outputs: Any = None,
        control_ios: Any = None,
    ) -> Ops:
        control_inputs, control_outputs = check_cios(control_inputs, control_outputs, control_ios)
        return join(
            get_forward_walk_ops(forward_seed_ops, forward_inclusive, within_ops, within_ops_fn, (), control_outputs),
            get_backward_walk_ops(backward_seed_ops, backward_inclusive, within_ops, within_ops_fn, (), control_inputs),
        )

    return walks


get_walks_intersection_ops = _joining_walks(lambda first, second: list(filter(set(second).__contains__, first)))
get_walks_union_ops = _joining_walks(lambda first, second: list(dict.fromkeys(first + second)))


def _select(arguments: Sequence[Any], graph: Graph | None, test: Any, of_ops: bool, needs_prefix: bool) -> list[Any]:
    """A pattern that begins with `(?#ts)` is for tensors alone, and one that begins with `(?#ops)` for ops."""
    if not isinstance(graph, Graph | None):
        raise TypeError(f"Expected a tf.Graph, got: {type(graph)}")
    ours, theirs = ("(?#ops)", "(?#ts)") if of_ops else ("(?#ts)", "(?#ops)")
    found: list[Any] = []
    for argument in arguments:
        if not can_be_regex(argument):
            found += make_list_of_op(argument, ignore_ts=True) if of_ops else make_list_of_t(argument, ignore_ops=True)
            continue
        if graph is None:
            raise ValueError("Use the keyword argument 'graph' to use regex.")
        pattern = make_regex(argument).pattern
        if not pattern.startswith(theirs) and (pattern.startswith(ours) or not needs_prefix):
            found += (filter_ops_from_regex if of_ops else filter_ts_from_regex)(graph, argument)
    return [item for item in dict.fromkeys(found) if test is None or test(item)]


def select_ops(
    *args: Any, graph: Graph | None = None, positive_filter: Any = None, restrict_ops_regex: bool = False
) -> Ops:
    return _select(args, graph, positive_filter, True, restrict_ops_regex)


def select_ts(
    *args: Any, graph: Graph | None = None, positive_filter: Any = None, restrict_ts_regex: bool = False
) -> list[Tensor]:
    return _select(args, graph, positive_filter, False, restrict_ts_regex)


def select_ops_and_ts(*args: Any, **kwargs: Any) -> tuple[Ops, list[Tensor]]:
    return select_ops(*args, **kwargs), select_ts(*args, restrict_ts_regex=True, **kwargs)

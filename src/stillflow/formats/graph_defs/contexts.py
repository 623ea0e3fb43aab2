"""The collections that tell TensorFlow which nodes are in which loop or branch. Its gradients need them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from stillflow.formats import messages
from stillflow.formats.graph_defs.lowering import Frame, Lowering
from stillflow.formats.graph_defs.nodes import Port
from stillflow.graph import dtypes
from stillflow.graph.keys import GraphKeys
from stillflow.graph.operation import Operation
from stillflow.graph.proto_functions import strip_name_scope
from stillflow.graph.regions import Branch, Loop, Region

MESSAGES = {GraphKeys.COND_CONTEXT: messages.CondContextDef, GraphKeys.WHILE_CONTEXT: messages.WhileContextDef}
_DEEPEST = 24  # Protobuf parses 100 levels, and each context takes two or more.


def write_contexts(
    ops: Iterable[Operation], lowering: Lowering, keeps: Callable[[str], bool], scope: str | None
) -> Any:
    """The outermost contexts by collection, for the nodes that `keeps` accepts."""
    values: dict[Region, list[str]] = defaultdict(list)
    for node in (node for op in ops if op.region is not None or op.type == "Exit" for node in lowering.nodes_of(op)):
        region = node.region if keeps(node.name) else None
        while region is not None:
            values[region] += [f"{node.name}:{index}" for index in range(len(node.shapes or ()))]
            region = region.parent

    def named(name: str) -> str:
        return strip_name_scope(name, scope)

    outermost: dict[str, list[Any]] = defaultdict(list)
    written: dict[Region | None, tuple[Any, int]] = {}
    for region in sorted(values, key=_depth):
        if isinstance(region, Branch) and keeps(region.predicate.op.name) and keeps(region.pivot.op.name):
            key, field, fields = GraphKeys.COND_CONTEXT, "cond_ctxt", _cond_fields(region, named)
        elif isinstance(region, Loop) and region in lowering.frames and keeps(lowering.frames[region].condition):
            key, field = GraphKeys.WHILE_CONTEXT, "while_ctxt"
            fields = _while_fields(region, lowering.frames[region], named, keeps)
        else:
            continue
        outer, depth = written.get(region.parent, (None, 0))
        if outer is None or depth == _DEEPEST:
            context, depth = MESSAGES[key](**fields), 0
            outermost[key].append(context)
        else:
            context = getattr(outer.nested_contexts.add(**{field: fields}), field)
        context.values_def.values.extend(map(named, values[region]))
        written[region] = context, depth + 1
    return outermost


def _depth(region: Region | None) -> int:
    depth = 0
    while region is not None:
        region, depth = region.parent, depth + 1
    return depth


def _cond_fields(branch: Branch, named: Callable[[str], str]) -> dict[str, Any]:
    predicate = named(branch.predicate.name)
    return {
        "context_name": named(f"{branch.pivot.op.name}/cond_text"),
        "pred_name": predicate,
        "pivot_name": named(branch.pivot.name),
        "branch": int(branch.taken_when),
        "values_def": {"values": [predicate], "external_values": {predicate: predicate}},
    }


def _while_fields(
    loop: Loop, frame: Frame, named: Callable[[str], str], keeps: Callable[[str], bool]
) -> dict[str, Any]:
    # TensorFlow differentiates through every variable that is listed, and the stacks of our gradient are not its own.
    variables = [each for each in loop.exits if each.dtype is not dtypes.variant and keeps(loop.exits[each].op.name)]
    return {
        "context_name": named(frame.name),
        "parallel_iterations": 1,
        "back_prop": loop.back_prop,
        "pivot_name": named(f"{frame.condition}:0"),
        "pivot_for_pred_name": named(frame.first.name),
        "pivot_for_body_name": named(f"{frame.body_pivot}:0"),
        "loop_exit_names": [named(loop.exits[each].name) for each in variables],
        "loop_enter_names": [named(f"{frame.enters[each]}:0") for each in variables],
    }


def restore_contexts(contexts: Iterable[Any], find: Callable[[str], Operation | None]) -> None:
    """Gives imported ops their branches, so that they can be exported again, and loops their `back_prop`."""
    everything = [each for context in contexts for each in _with_nested(context)]
    for context in everything:
        if isinstance(context, messages.CondContextDef):
            _restore_branch(context, lambda name: find(Port.parse(name).node))
    for context in everything:
        if isinstance(context, messages.WhileContextDef):
            condition = find(Port.parse(context.pivot_name).node)
            if condition is not None and (loop := condition.loop) is not None and loop.exits:
                loop.back_prop = context.back_prop
                loop.parent = next(iter(loop.exits.values())).op.region


def _with_nested(context: Any) -> Iterator[Any]:
    waiting = [context]
    while waiting:
        yield (current := waiting.pop())
        kinds = [(each, each.WhichOneof("ctxt")) for each in reversed(current.nested_contexts)]
        waiting += [getattr(each, kind) for each, kind in kinds if kind]


def _restore_branch(context: Any, find: Callable[[str], Operation | None]) -> None:
    pivot = find(context.pivot_name)
    switch = pivot.inputs[0].op if pivot is not None and pivot.type == "Identity" and pivot.inputs else None
    if pivot is None or switch is None or switch.type != "Switch" or switch.is_unknown or switch.loop is not pivot.loop:
        return
    predicate = find(context.pred_name)
    if predicate is None or [tensor.dtype for tensor in predicate.outputs] != [dtypes.bool]:
        return
    branch = Branch(switch.region, predicate.outputs[0], pivot.outputs[0], bool(context.branch))
    branch.hides_its_ops = False
    inside = set(context.values_def.values) - set(context.values_def.external_values)
    for op in [pivot, *map(find, inside)]:
        if op is not None and op.region is branch.parent and op is not switch and op.type != "LoopVariable":
            op.region = branch

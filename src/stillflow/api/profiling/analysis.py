"""`tf.profiler.profile`: parameters, operations, time and output sizes, by name scope or by op type."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stillflow.api.profiling.flops import float_ops
from stillflow.api.profiling.options import DEFAULTS, TRAINABLE, TRAINABLE_VARS_PARAMS_STAT_OPTIONS, Options
from stillflow.formats import messages
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.graph.operation import Operation
from stillflow.graph.scopes import get_default_graph
from stillflow.graph.shapes import Shape

_ROOT = "_TFProfRoot"
_FIELDS = {"params": "parameters", "float_ops": "float_ops", "micros": "exec_micros", "bytes": "requested_bytes"}
_UNITS = {"params": "params", "float_ops": "flops", "micros": "us", "bytes": "B"}

Figures = Counter[str]  # by the keys of `_FIELDS`


def profile(
    graph: Graph | None = None, run_meta: Any = None, op_log: Any = None, cmd: str = "scope", options: Any = 0
) -> Any:
    chosen = {**DEFAULTS, **(options or TRAINABLE_VARS_PARAMS_STAT_OPTIONS)}
    output, _, path = chosen["output"].partition(":outfile=")
    if op_log is not None or cmd not in ("scope", "op") or output not in ("stdout", "none", "", "file"):
        raise NotInStillflowError("tf.profiler with an op_log, a cmd but scope and op, or an output but text")
    figures = dict(_accounted(graph or get_default_graph(), run_meta, chosen))
    root = _by_scope(figures, chosen) if cmd == "scope" else _by_type(figures, chosen)
    text = "\n".join(_lines(root, [key for key in chosen["select"] if key in _FIELDS], indents=cmd == "scope"))
    if path := path or chosen.get("dump_to_file"):
        Path(path).write_text(text + "\n", encoding="utf-8")
    elif output == "stdout":
        print(text)
    return root


def print_model_analysis(
    graph: Graph, run_meta: Any = None, op_log: Any = None, tfprof_cmd: str = "scope", tfprof_options: Any = 0
) -> Any:
    return profile(graph, run_meta, op_log, tfprof_cmd, tfprof_options)


def _matches(text: str, patterns: list[str]) -> bool:
    return any(re.fullmatch(pattern, text) for pattern in patterns)


def _accounted(graph: Graph, run_meta: Any, options: Options) -> Iterator[tuple[Operation, Figures]]:
    runs, shapes = defaultdict(list), {}
    for device in run_meta.step_stats.dev_stats if run_meta else ():
        for stats in device.node_stats:
            runs[stats.node_name].append(stats)
            for output in stats.output:
                sizes = [dim.size for dim in output.tensor_description.shape.dim]
                shapes[f"{stats.node_name}:{output.slot}"] = Shape(sizes)
    trainable = {variable.op for variable in graph.get_collection(GraphKeys.TRAINABLE_VARIABLES)}
    for node in graph.get_operations():
        kinds = [node.type, *[TRAINABLE] * (node in trainable)]
        if any(_matches(kind, options["account_type_regexes"]) for kind in kinds):
            outputs = [output.tensor_description for stats in runs[node.name] for output in stats.output]
            flops = float_ops(node, lambda tensor: shapes.get(tensor.name, tensor.static_shape))
            figures = Counter(
                params=(_variable_shape(node).size or 0),
                float_ops=flops * max(len(runs[node.name]), 1),
                micros=sum(stats.all_end_rel_micros for stats in runs[node.name]),
                bytes=sum(output.allocation_description.requested_bytes for output in outputs),
            )
            yield node, figures


def _variable_shape(node: Operation) -> Shape:
    return node.attrs["shape"] if node.type in ("Variable", "VariableV2", "VarHandleOp") else Shape(None)


def _scopes(name: str) -> list[str]:
    """Outermost first, and the name itself last."""
    parts = name.split("/")
    return ["/".join(parts[: count + 1]) for count in range(len(parts))]


def _is_shown(name: str, totals: Figures, options: Options) -> bool:
    scopes = _scopes(name)
    return (
        all(totals[key] >= options[f"min_{key}"] for key in _FIELDS)
        and len(scopes) <= options["max_depth"]
        and _matches(name, options["show_name_regexes"])
        and not _matches(name, options["hide_name_regexes"])
        and any(_matches(scope, options["start_name_regexes"]) for scope in scopes)
        and not any(_matches(scope, options["trim_name_regexes"]) for scope in scopes[:-1])
    )


def _fields(own: Figures, totals: Figures) -> dict[str, int]:
    both = (("", own), ("total_", totals))
    return {prefix + field: figures[key] for key, field in _FIELDS.items() for prefix, figures in both}


def _totals(own: dict[str, Figures]) -> dict[str, Figures]:
    totals: dict[str, Figures] = defaultdict(Counter)
    for name, figures in own.items():
        for scope in (_ROOT, *_scopes(name)):
            totals[scope].update(figures)
    return totals


def _by_scope(figures: dict[Operation, Figures], options: Options) -> Any:
    own = {node.name: each for node, each in figures.items()}
    totals = _totals(own)
    shown = [name for name in totals if name != _ROOT and _is_shown(name, totals[name], options)]
    if options["account_displayed_op_only"]:
        totals = _totals({name: own[name] for name in shown if name in own})
    protos = {_ROOT: messages.GraphNodeProto(name=_ROOT, **_fields(Counter(), totals[_ROOT]))}
    for name in sorted(shown, key=lambda name: (name.count("/"), -totals[name][options["order_by"]], name)):
        parent = next(protos[scope] for scope in reversed([_ROOT, *_scopes(name)]) if scope in protos)
        protos[name] = parent.children.add(name=name, **_fields(own.get(name, Counter()), totals[name]))
    for node in figures:
        if node.name in protos and _variable_shape(node).is_known:
            protos[node.name].shapes.add(dim=[{"size": size} for size in _variable_shape(node)])
    return protos[_ROOT]


def _by_type(figures: dict[Operation, Figures], options: Options) -> Any:
    """Each type is the only child of the one before, and its totals include all that follow."""
    sums: dict[str, Figures] = defaultdict(Counter)
    members = defaultdict(list)
    for node, own in figures.items():
        sums[node.type].update(own, occurrence=1)
        members[node.type].append({"name": node.name, **_fields(own, own)})
    frequent = [kind for kind in sums if sums[kind]["occurrence"] >= options["min_occurrence"]]
    shown = [kind for kind in frequent if _is_shown(kind, sums[kind], options)]
    shown = sorted(shown, key=lambda kind: (-sums[kind][options["order_by"]], kind))[: options["max_depth"]]
    rest: Figures = sum((sums[kind] for kind in (shown if options["account_displayed_op_only"] else sums)), Counter())
    last = root = messages.MultiGraphNodeProto(name=_ROOT, **_fields(Counter(), rest))
    for kind in shown:
        last = last.children.add(name=kind, graph_nodes=members[kind], **_fields(sums[kind], rest))
        rest -= sums[kind]
    return root


def _lines(root: Any, keys: list[str], indents: bool) -> Iterator[str]:
    pending = [(root, 0)]
    while pending:
        proto, depth = pending.pop()
        parts = [
            f"{getattr(proto, _FIELDS[key]):,}/{getattr(proto, 'total_' + _FIELDS[key]):,} {_UNITS[key]}"
            for key in keys
        ]
        yield f"{'  ' * depth}{proto.name} ({', '.join(parts)})"
        pending += [(child, depth + indents) for child in reversed(proto.children)]

"""What `stillflow run --profile` prints and writes when the program ends."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator

from stillflow.formats.terminal import printable
from stillflow.graph import origin
from stillflow.graph.operation import Operation
from stillflow.runtime import profiling, step_stats
from stillflow.runtime.runners import ProfiledTiers
from stillflow.runtime.steps import Call, flattened

_ROWS = 15


def report(trace_path: str | None, process: int) -> None:
    if os.getpid() != process:  # A forked child would report its parent's runs again.
        return
    recording = profiling.of_process
    planned, compiled = recording.nanoseconds.copy(), _compiled_nanoseconds(recording.plans)
    lines = [
        f"stillflow: profile: {(planned.total() + compiled.total()) / 1e9:.3f} s in kernels, "
        f"{compiled.total() / 1e9:.3f} s of it in compiled code",
        *_table("op", planned, compiled, lambda node: node.type),
        *_table("line", planned, compiled, _line_of),
        "",
        *_plans(recording.plans, planned + compiled),
    ]
    print("\n".join(map(printable, lines)), file=sys.stderr)
    if trace_path is not None:
        _write_trace(trace_path, list(recording.events))


def _compiled_nanoseconds(plans: list[ProfiledTiers]) -> Counter[Operation]:
    found: Counter[Operation] = Counter()
    for program in [program for plan in plans for program in plan.all_programs]:
        from stillflow.backends.native.clock import nanoseconds_per_tick

        for step, ticks in program.ticks().items():
            if step is not None:
                found[step.node] += round(ticks * nanoseconds_per_tick())
    return found


def _line_of(node: Operation) -> str:
    line = node.origin
    return "unknown" if line is None else f"{os.path.basename(line[0])}:{line[1]}  {origin.source_of(line)[:70]}"


def _table(
    heading: str, planned: Counter[Operation], compiled: Counter[Operation], key: Callable[[Operation], str]
) -> Iterator[str]:
    totals: Counter[str] = Counter()
    in_compiled_code: Counter[str] = Counter()
    for node, nanoseconds in (planned + compiled).items():
        totals[key(node)] += nanoseconds
        in_compiled_code[key(node)] += compiled[node]
    yield from ("", f"        ms  share  compiled  {heading}")
    for name, total in totals.most_common(_ROWS):
        yield f"{total / 1e6:10.2f}  {total / totals.total():5.0%}  {in_compiled_code[name] / total:8.0%}  {name}"


def _plans(plans: list[ProfiledTiers], nanoseconds: Counter[Operation]) -> Iterator[str]:
    """The costliest plans that ran more than once on the CPU."""
    nodes = {plan: [step.node for step in flattened(plan.steps) if isinstance(step, Call)] for plan in plans}
    repeated = [plan for plan in plans if plan.runs > 1 and nodes[plan]]
    for plan in sorted(repeated, key=lambda plan: -sum(nanoseconds[node] for node in nodes[plan]))[:_ROWS]:
        title = f"{len(nodes[plan])} ops up to {nodes[plan][-1].name}, run {plan.runs} times"
        if not plan.programs:
            yield f"{title}: not compiled, since {plan.refusal or 'that would not yet have paid'}"
            continue
        yield f"{title}: compiled for {plan.compiled_runs} of them"
        reasons = Counter((step.node.type, why) for step, why in plan.programs[-1].reasons.items() if why)
        yield from (f"  {count} {op_type} left to Python: {why}" for (op_type, why), count in reasons.most_common())
    if on_gpu := {event.node for event in list(profiling.of_process.events) if event.gpu is not None}:
        yield f"{len(on_gpu)} ops ran on a GPU, where nothing is compiled and each was waited for"


def _write_trace(path: str, events: list[profiling.Event]) -> None:
    from stillflow.api.profiling.timeline import Timeline
    from stillflow.formats.messages import StepStats

    stats = StepStats()
    step_stats.fill(stats, events)
    with open(path, "w", encoding="utf-8") as file:
        file.write(Timeline(stats).generate_chrome_trace_format())

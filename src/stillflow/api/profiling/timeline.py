"""`Timeline`: the `StepStats` of a run as a Chrome trace."""

import json
from collections.abc import Iterator
from typing import Any


class Timeline:
    def __init__(self, step_stats: Any, graph: Any = None) -> None:
        self._step_stats = step_stats

    def generate_chrome_trace_format(self, show_dataflow: bool = True, show_memory: bool = False) -> str:
        """`show_memory` adds the sizes of each op's outputs. `show_dataflow` joins ops of different lanes."""
        events: list[dict[str, Any]] = []
        for pid, device in enumerate(self._step_stats.dev_stats):
            events.append({"name": "process_name", "ph": "M", "pid": pid, "args": {"name": f"{device.device} Compute"}})
            events += [_span(stats, pid, show_memory) for stats in device.node_stats]
        if show_dataflow:
            events += _arrows(sorted((event for event in events if event["ph"] == "X"), key=lambda span: span["ts"]))
        return json.dumps({"traceEvents": events})


def _span(stats: Any, pid: int, show_memory: bool) -> dict[str, Any]:
    op_type, _, inputs = stats.timeline_label.partition(" = ")[2].removesuffix(")").partition("(")
    details = {"name": stats.node_name, "op": op_type or "unknown"}
    details.update((f"input{at}", name) for at, name in enumerate(inputs.split(", ")) if name)
    for output in stats.output if show_memory else ():
        details[f"output{output.slot}_bytes"] = output.tensor_description.allocation_description.requested_bytes
    when = {"ts": stats.all_start_micros, "dur": stats.all_end_rel_micros}
    return {"ph": "X", "cat": "Op", "name": details["op"], "pid": pid, "tid": stats.thread_id, **when, "args": details}


def _arrows(spans: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    latest: dict[str, dict[str, Any]] = {}
    for number, span in enumerate(spans):
        for key, name in span["args"].items():
            maker = latest.get(name.partition(":")[0]) if key.startswith("input") else None
            if maker is not None and (maker["pid"], maker["tid"]) != (span["pid"], span["tid"]):
                for phase, end in (("s", maker), ("t", span)):
                    place = {field: end[field] for field in ("pid", "tid", "ts")}
                    yield {"ph": phase, "cat": "DataFlow", "name": name, "id": f"{number}{key}", **place}
        latest[span["args"]["name"]] = span

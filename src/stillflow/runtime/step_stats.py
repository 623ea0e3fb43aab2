"""Puts a recording into a `StepStats` message."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from stillflow.runtime.devices import SESSION_PREFIX
from stillflow.runtime.profiling import Event

COMPILED = "CompiledPlan"


def fill(step_stats: Any, events: Iterable[Event]) -> None:
    devices: dict[int | None, Any] = {}
    for event in events:
        if event.gpu not in devices:
            name = "CPU:0" if event.gpu is None else f"GPU:{event.gpu}"
            devices[event.gpu] = step_stats.dev_stats.add(device=f"{SESSION_PREFIX}/device:{name}")
        node, micros = event.node, event.duration // 1000
        name = COMPILED if node is None else node.name
        inputs = "" if node is None else ", ".join(tensor.name.removesuffix(":0") for tensor in node.inputs)
        stats = devices[event.gpu].node_stats.add(
            node_name=name,
            timeline_label=f"{name} = {COMPILED if node is None else node.type}({inputs})",
            thread_id=event.thread,
            all_start_micros=event.start // 1000,
            op_end_rel_micros=micros,
            all_end_rel_micros=micros,
            all_start_nanos=event.start,
            op_end_rel_nanos=event.duration,
            all_end_rel_nanos=event.duration,
        )
        for slot, (tensor, shape) in enumerate(zip(node.outputs if node else (), event.shapes)):
            if shape is not None:
                description = stats.output.add(slot=slot).tensor_description
                description.dtype = tensor.dtype.base_dtype.as_datatype_enum
                for size in shape:
                    description.shape.dim.add(size=size)
                description.allocation_description.requested_bytes = math.prod(shape) * tensor.dtype.numpy.itemsize

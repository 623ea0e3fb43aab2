"""A run with `debug_options`: dumps the watched tensors, and describes the part of the graph that ran."""

from __future__ import annotations

import functools
import itertools
import json
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from stillflow.formats import debug_dumps, messages
from stillflow.formats.tensors import to_tensor_proto
from stillflow.graph import dtypes
from stillflow.graph.errors import FailedPreconditionError, NotInStillflowError, OpError
from stillflow.graph.graph import Graph
from stillflow.graph.walks import reachable
from stillflow.ops import Cell, Operation, Tensor
from stillflow.ops.declaration import as_array
from stillflow.runtime.debugging.debug_ops import MUTED, DebugOp, debug_op
from stillflow.runtime.debugging.probes import Probe, observed
from stillflow.runtime.fetches import Fetches
from stillflow.runtime.plan import Plan
from stillflow.runtime.settings import Settings
from stillflow.runtime.state import Run

DEVICE = "/job:localhost/replica:0/task:0/device:CPU:0"
_DEVICE_FOLDER = debug_dumps.device_name_to_device_path(DEVICE)
_run_numbers = itertools.count(1)


class _Watch(NamedTuple):
    name: str
    compute: DebugOp
    urls: list[str]


def _folder(url: str) -> str:
    if not url.startswith("file://"):
        raise NotInStillflowError(f"the debug URL {url!r}; use file://FOLDER")
    return url.removeprefix("file://")


def partition_graph(graph: Graph, feeds: Sequence[Tensor], fetches: Fetches) -> Any:
    """The nodes that the run needs, all on one device, with an `_Arg` for each feed."""
    whole = graph.kept_until_changed("graph_def", graph.as_graph_def)
    nodes = {node.name: node for node in whole.node}
    arguments = {tensor.name: f"_arg_{tensor.op.name}_{tensor.value_index}_{at}" for at, tensor in enumerate(feeds)}

    def inputs(name: str) -> list[str]:
        return [arguments.get(each if ":" in each else f"{each}:0", each) for each in nodes[name].input]

    def sources(name: str) -> list[str]:
        return [each.lstrip("^").partition(":")[0] for each in inputs(name)] if name in nodes else []

    roots = [arguments.get(tensor.name, tensor.op.name) for tensor in fetches.tensors]
    needed = reachable(roots + [op.name for op in fetches.targets], sources)
    part = messages.GraphDef(versions=whole.versions, library=whole.library)
    for at, tensor in enumerate(feeds):
        node = part.node.add(name=arguments[tensor.name], op="_Arg", device=DEVICE)
        node.attr["T"].type, node.attr["index"].i = tensor.dtype.base_dtype.as_datatype_enum, at
    for name in filter(needed.__contains__, nodes):
        part.node.add(name=name, op=nodes[name].op, input=inputs(name), device=DEVICE, attr=nodes[name].attr)
    return part


def watched_plan(
    graph: Graph, feeds: Sequence[Tensor], fetches: Fetches, run: Run, settings: Settings, options: Any, part: Any
) -> Plan:
    """Also adds the debug nodes to the partition graph, and begins each dump with that graph."""
    requests = options.debug_tensor_watch_opts
    folders = {_folder(url) for request in requests for url in request.debug_urls}
    by_node = defaultdict(list)
    for request in requests:
        by_node[request.node_name].append(request)
    others = settings.observer

    def observer(op: Operation) -> Iterator[Probe]:
        for tensor in op.outputs:
            named = [each for each in by_node.get(op.name, ()) if each.output_slot in (tensor.value_index, -1)]
            if tensor not in feeds and (watches := list(_watches(tensor, named or by_node.get("*", [])))):
                _add_debug_nodes(part, tensor, watches)
                yield Probe([tensor], functools.partial(_dump, tensor, watches))
        yield from others(op) if others else ()

    plan = Plan(feeds, fetches.tensors, fetches.targets, run, observed(settings, observer))
    number, now, content = next(_run_numbers), debug_dumps.timestamp(), part.SerializeToString()
    core = {
        "global_step": options.global_step,
        "session_run_index": number,
        "executor_step_index": 0,
        "input_names": [tensor.name for tensor in feeds],
        "output_names": [tensor.name for tensor in fetches.tensors],
        "target_nodes": [op.name for op in fetches.targets],
    }
    events = {
        f"_tfdbg_core_metadata_sessionrun{number:014}_{now}": {"log_message": {"message": json.dumps(core)}},
        f"{_DEVICE_FOLDER}/_tfdbg_graph_hash{zlib.crc32(content)}_{now}": {"graph_def": content},
    }
    for folder, (name, fields) in itertools.product(folders, events.items()):
        debug_dumps.write_event(folder, name, messages.Event(wall_time=now, **fields))
    return plan


def _watches(tensor: Tensor, requests: Sequence[Any]) -> Iterator[_Watch]:
    for request in requests:
        for spec in request.debug_ops:
            try:
                yield _Watch(*debug_op(spec, tensor.dtype.base_dtype), list(request.debug_urls))
            except OpError as error:
                if not request.tolerate_debug_op_creation_failures:
                    message = f"Failed to create debug node {spec} for tensor {tensor.name}, due to: {error}"
                    raise FailedPreconditionError.of(message) from None


def _add_debug_nodes(part: Any, tensor: Tensor, watches: list[_Watch]) -> None:
    """Readers of a dump learn from these which tensors were watched."""
    source = tensor.name.removesuffix(":0")
    nodes = [part.node.add(name=f"__copy_{tensor.op.name}_{tensor.value_index}", op="Copy", input=[source])]
    for at, watch in enumerate(watches):
        nodes.append(part.node.add(name=f"__dbg_{tensor.name}_{at}_{watch.name}", op=watch.name, input=[nodes[0].name]))
        nodes[-1].attr["debug_urls"].list.s.extend(url.encode() for url in watch.urls)
    for node in nodes:
        node.attr["T"].type, node.attr["tensor_name"].s = tensor.dtype.base_dtype.as_datatype_enum, tensor.name.encode()


def _dump(tensor: Tensor, watches: list[_Watch], values: list[Any]) -> None:
    value, dtype = values[0], tensor.dtype.base_dtype
    if isinstance(value, Cell):
        value = value.value if value.is_initialized else None
    has_content = dtype not in (dtypes.resource, dtypes.variant) and isinstance(value, np.ndarray | np.generic | bytes)
    plugin = {
        "plugin_name": "debugger",
        "content": json.dumps({"device": DEVICE, "outputSlot": tensor.value_index}).encode(),
    }
    for name, compute, urls in watches:
        if (result := compute(as_array(value) if has_content else None)) is MUTED:
            continue
        proto = messages.TensorProto(dtype=dtype.as_datatype_enum) if result is None else to_tensor_proto(result)
        if result is not None and result.size == 1 and result.dtype != object:
            # Readers take a tensor with no raw bytes for one that is not initialised.
            proto = messages.TensorProto(
                dtype=proto.dtype, tensor_shape=proto.tensor_shape, tensor_content=result.tobytes()
            )
        event = messages.Event(wall_time=(now := debug_dumps.timestamp()))
        event.summary.value.add(
            tag=tensor.op.name, node_name=f"{tensor.name}:{name}", tensor=proto, metadata={"plugin_data": plugin}
        )
        for url in urls:
            debug_dumps.write_event(
                _folder(url), f"{_DEVICE_FOLDER}/{tensor.op.name}_{tensor.value_index}_{name}_{now}", event
            )

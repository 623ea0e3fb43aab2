"""`DebugDumpDir`: the tensors and the graph of one watched run."""

import collections
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stillflow.api.debugger.data import DebugTensorDatum, read_event
from stillflow.api.debugger.graphs import DeviceGraph, get_node_name
from stillflow.formats import debug_dumps, messages
from stillflow.graph.graph import Graph

Device = str | None
CoreMetadata = collections.namedtuple(
    "CoreMetadata", "global_step session_run_index executor_step_index input_names output_names target_nodes"
)


class WatchKeyDoesNotExistInDebugDumpDirError(ValueError):
    pass


def extract_core_metadata_from_event_proto(event: Any) -> CoreMetadata:
    fields = json.loads(event.log_message.message)
    return CoreMetadata(*(fields[name] for name in CoreMetadata._fields))


class DebugDumpDir:
    def __init__(self, dump_root: str, partition_graphs: Any = None, validate: bool = True) -> None:
        if not os.path.isdir(dump_root):
            raise OSError(f"Dump root directory {dump_root} does not exist")
        files = sorted(path for path in Path(dump_root).rglob("*") if path.is_file())
        self._notes = [path for path in files if path.name.startswith(debug_dumps.METADATA_FILE_PREFIX)]
        data = (DebugTensorDatum(dump_root, str(path.relative_to(dump_root))) for path in set(files) - set(self._notes))
        self.dumped_tensor_data = sorted(data, key=lambda datum: datum.extended_timestamp)
        self.size = len(self.dumped_tensor_data)
        self.t0 = min((datum.timestamp for datum in self.dumped_tensor_data), default=None)
        self._by_key = collections.defaultdict(list)
        for datum in self.dumped_tensor_data:
            self._by_key[datum.watch_key].append(datum)
        dumped = (messages.GraphDef.FromString(event.graph_def) for event in self._events(debug_dumps.GRAPH_FILE_TAG))
        self._graphs = {graph.device: graph for graph in map(DeviceGraph, partition_graphs or dumped)}
        self.python_graph: Graph | None = None
        for datum in self.dumped_tensor_data if validate and self._graphs else ():
            if not self.node_exists(datum.node_name):
                raise ValueError(f"Node name '{datum.node_name}' is not found in partition graphs.")

    def _events(self, tag: str) -> list[Any]:
        return [
            read_event(str(path))
            for path in self._notes
            if path.name.startswith(debug_dumps.METADATA_FILE_PREFIX + tag)
        ]

    def _noted(self, tag: str, read: Callable[[Any], Any] = lambda event: event.log_message.message) -> Any:
        notes = [read(event) for event in self._events(tag)]
        return notes[0] if len(notes) == 1 else notes

    @property
    def core_metadata(self) -> Any:
        return self._noted(debug_dumps.CORE_METADATA_TAG, extract_core_metadata_from_event_proto)

    @property
    def run_fetches_info(self) -> Any:
        return self._noted(debug_dumps.FETCHES_INFO_FILE_TAG)

    @property
    def run_feed_keys_info(self) -> Any:
        return self._noted(debug_dumps.FEED_KEYS_INFO_FILE_TAG)

    # The graph

    def _on(self, device: Device) -> list[DeviceGraph]:
        if not self._graphs:
            raise LookupError("No partition graphs have been loaded.")
        if device is not None and device not in self._graphs:
            raise ValueError(f"Invalid device name: {device}")
        return [graph for graph in self._graphs.values() if device in (None, graph.device)]

    def _home(self, node: str, device: Device) -> DeviceGraph:
        for graph in self._on(device):
            if node in graph.nodes:
                return graph
        raise ValueError(f"None of the {len(self._graphs)} device(s) has a node named '{node}'.")

    def loaded_partition_graphs(self) -> bool:
        return bool(self._graphs)

    def partition_graphs(self) -> list[Any]:
        return [graph.graph_def for graph in self._on(None)]

    def reconstructed_non_debug_partition_graphs(self) -> dict[str, Any]:
        return {device: graph.plain for device, graph in self._graphs.items()}

    def devices(self) -> list[str]:
        return list(
            dict.fromkeys([*self._graphs, *filter(None, (each.device_name for each in self.dumped_tensor_data))])
        )

    def nodes(self, device_name: Device = None) -> list[str]:
        return [name for graph in self._on(device_name) for name in graph.nodes]

    def node_exists(self, node_name: str, device_name: Device = None) -> bool:
        return any(node_name in graph.nodes for graph in self._on(device_name))

    def node_device(self, node_name: str) -> str:
        return self._home(node_name, None).device

    def node_attributes(self, node_name: str, device_name: Device = None) -> Any:
        return self._home(node_name, device_name).nodes[node_name].attr

    def node_op_type(self, node_name: str, device_name: Device = None) -> str:
        return self._home(node_name, device_name).nodes[node_name].op

    def node_inputs(self, node_name: str, is_control: bool = False, device_name: Device = None) -> list[str]:
        return self._home(node_name, device_name).inputs[node_name, is_control]

    def node_recipients(self, node_name: str, is_control: bool = False, device_name: Device = None) -> list[str]:
        return self._home(node_name, device_name).recipients[node_name, is_control]

    def _upstream(self, node: str, device: Device, *kinds: bool) -> dict[str, str]:
        """Each input, near or far, depth first, with the one that it was reached from."""
        graph, reached = self._home(node, device), {}
        stack = [(source, node) for source in reversed(graph.before(node, *kinds))]
        while stack:
            name, user = stack.pop()
            if name not in reached and name != node:
                reached[name] = user
                stack += [(source, name) for source in reversed(graph.before(name, *kinds))]
        return reached

    def transitive_inputs(
        self,
        node_name: str,
        include_control: bool = True,
        include_reversed_ref: bool = False,
        device_name: Device = None,
    ) -> list[str]:
        return list(self._upstream(node_name, device_name, include_control, include_reversed_ref))

    def find_some_path(
        self,
        src_node_name: str,
        dst_node_name: str,
        include_control: bool = True,
        include_reversed_ref: bool = False,
        device_name: Device = None,
    ) -> list[str] | None:
        users = self._upstream(dst_node_name, device_name, include_control, include_reversed_ref)
        path = [name for name in users if get_node_name(name) == src_node_name][:1]
        while path and path[-1] in users:
            path.append(users[path[-1]])
        return list(map(get_node_name, path)) or None

    def debug_watch_keys(self, node_name: str, device_name: Device = None) -> list[str]:
        return [key for graph in self._on(device_name) for key in graph.watch_keys.get(node_name, ())]

    def set_python_graph(self, python_graph: Graph | None) -> None:
        self.python_graph = python_graph

    def node_traceback(self, element_name: str) -> Any:
        if self.python_graph is None:
            raise LookupError("Python graph is not available for traceback lookup")
        if (op := self.python_graph._nodes_by_name.get(get_node_name(element_name))) is None:
            raise KeyError(f'Cannot find node "{get_node_name(element_name)}" in Python graph')
        return op.traceback

    # The tensors

    def watch_key_to_data(self, debug_watch_key: str, device_name: Device = None) -> list[DebugTensorDatum]:
        return [datum for datum in self._by_key.get(debug_watch_key, ()) if device_name in (None, datum.device_name)]

    def find(
        self,
        predicate: Callable[..., Any],
        first_n: int = 0,
        device_name: Device = None,
        exclude_node_names: Any = None,
    ) -> list[DebugTensorDatum]:
        found = []
        for datum in self.dumped_tensor_data:
            is_excluded = exclude_node_names and re.match(exclude_node_names, datum.node_name)
            if not is_excluded and device_name in (None, datum.device_name) and predicate(datum, datum.get_tensor()):
                found.append(datum)
                if len(found) == first_n:
                    break
        return found

    def _data(self, node: str, slot: int, debug_op: str, device: Device) -> list[DebugTensorDatum]:
        if self._graphs:
            self._home(node, device)
        if not (data := self.watch_key_to_data(key := f"{node}:{slot}:{debug_op}", device)):
            raise WatchKeyDoesNotExistInDebugDumpDirError(f'Watch key "{key}" does not exist in the debug dump')
        return data

    def get_tensors(self, node_name: str, output_slot: int, debug_op: str, device_name: Device = None) -> list[Any]:
        return [datum.get_tensor() for datum in self._data(node_name, output_slot, debug_op, device_name)]

    def get_tensor_file_paths(
        self, node_name: str, output_slot: int, debug_op: str, device_name: Device = None
    ) -> list[Any]:
        return [datum.file_path for datum in self._data(node_name, output_slot, debug_op, device_name)]

    def get_rel_timestamps(
        self, node_name: str, output_slot: int, debug_op: str, device_name: Device = None
    ) -> list[Any]:
        return [datum.timestamp - (self.t0 or 0) for datum in self._data(node_name, output_slot, debug_op, device_name)]

    def get_dump_sizes_bytes(
        self, node_name: str, output_slot: int, debug_op: str, device_name: Device = None
    ) -> list[Any]:
        return [datum.dump_size_bytes for datum in self._data(node_name, output_slot, debug_op, device_name)]

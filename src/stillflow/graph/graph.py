"""`Graph`: operations, their names, collections, and the scopes that are open while they are added."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from stillflow.graph import hooks
from stillflow.graph.devices import DeviceSpec, canonical_name, device_string, merge_device
from stillflow.graph.guards import TensorGuards
from stillflow.graph.inference import Known
from stillflow.graph.lookup import element_of
from stillflow.graph.open_blocks import Dependencies, Override, Scopes
from stillflow.graph.operation import Operation
from stillflow.graph.regions import Branch, Region, admit, is_visible, leaves_its_loop
from stillflow.graph.stacks import defaults, pushed
from stillflow.graph.tensor import Tensor

_TOP_LEVEL_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_.\-/]*")
_NESTED_NAME = re.compile(r"[A-Za-z0-9_.\-/]*")


class Graph:
    """A dataflow graph."""

    building_function = False

    def __init__(self) -> None:
        self.seed: int | None = None
        self.scopes = Scopes()
        self.known_values: dict[Tensor, Known] = {}
        self.guards = TensorGuards()
        self.rewirings = 0  # A plan is good for as long as this stays the same.
        self._nodes_by_name: dict[str, Operation] = {}
        self._names_in_use: dict[str, int] = {}
        self._collections: dict[Any, list[Any]] = {}
        self._unfeedable: set[Tensor] = set()
        self._unfetchable: set[Operation] = set()
        self._kept: dict[str, tuple[tuple[int, int], Any]] = {}
        self._finalized = False
        self._lock = threading.RLock()

    # Operations

    def add_operation(
        self, op_type: str, inputs: Sequence[Tensor], attrs: dict[str, Any], name: str | None = None
    ) -> Operation:
        """Adds a node under the open scopes. A name that ends in a slash is used as it is."""
        self._check_not_finalized()
        scopes = self.scopes
        name = name.decode() if isinstance(name, bytes) else name
        name = name[:-1] if name and name.endswith("/") else self.unique_name(name or op_type)
        op = Operation.of(self, op_type, name, self.admitted(inputs), attrs)
        op.region, op._original_op = scopes.region, scopes.original_op
        if scopes.dependencies:
            self._apply_dependencies(op)
        if op_type in scopes.gradient_overrides:
            attrs["_gradient_op_type"] = scopes.gradient_overrides[op_type]
        if scopes.devices or scopes.colocations:
            self._apply_devices(op)
        self._add_op(op)
        return op

    def admitted(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        """The tensors that a new op takes in place of these, in the open loop or branch."""
        for tensor in inputs:
            if not isinstance(tensor, Tensor):
                raise TypeError(f"input needs to be a Tensor: {tensor!r}")
            self.check_owns(tensor)
        return [admit(self.scopes.region, tensor) for tensor in inputs]

    def _add_op(self, op: Operation) -> None:
        if op._id:
            return  # Programs for old releases add the op that they have just constructed.
        self._check_not_finalized()
        if not _TOP_LEVEL_NAME.fullmatch(op.name):
            raise ValueError(f"{op.name!r} is not a valid node name")
        if not op.inputs and isinstance(op.region, Branch):
            op.control_inputs.append(op.region.pivot.op)
        with self._lock:
            if self._nodes_by_name.setdefault(op.name, op) is not op:
                raise ValueError(f"Duplicate node name in graph: '{op.name}'")
            op._id = len(self._nodes_by_name)
        for tensor in op.inputs:
            tensor._consumers.append(op)

    def create_op(
        self,
        op_type: str,
        inputs: Sequence[Tensor],
        dtypes: Any = None,
        input_types: Any = None,  # They follow from the attrs, as does the `op_def`.
        name: str | None = None,
        attrs: dict[str, Any] | None = None,
        op_def: Any = None,
        compute_shapes: bool = True,  # TensorFlow always does, too.
        compute_device: bool = True,
    ) -> Operation:
        """`add_operation` as TensorFlow has it, with an `AttrValue` for each attr."""
        for position, tensor in enumerate(inputs):
            if not isinstance(tensor, Tensor):
                raise TypeError(f"Input #{position} is not a tensor: {tensor!r}")
        with Override(self.scopes, devices=self.scopes.devices if compute_device else ()):
            return hooks.blueprint_for(op_type, attrs, self, inputs, dtypes).add_to(self, inputs, name or op_type)

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Takes the block's ops out again if it raises."""
        before = self.version
        try:
            yield
        except BaseException:
            with self._lock:
                removed = [self._nodes_by_name.popitem()[1] for _ in range(self.version - before)]
            for tensor in {tensor for op in removed for tensor in op.inputs}:
                tensor._consumers[:] = [op for op in tensor._consumers if op._id <= before]
            self.note_rewiring()
            raise

    def _record_op_seen_by_control_dependencies(self, op: Operation) -> None:
        """Lets the op's consumers do without the open control dependencies, if it has them."""
        for block in self.scopes.dependencies:
            if set(block.ops) <= set(op.control_inputs):
                block.made_inside.add(op)

    @property
    def _device_function_stack(self) -> list[Callable[[Operation], Any]]:
        return [each if callable(each) else merge_device(each) for each in self.scopes.devices]

    _device_functions_outer_to_inner = _device_function_stack

    def _apply_dependencies(self, op: Operation) -> None:
        sources = {tensor.op for tensor in op.inputs}
        for block in self.scopes.dependencies:
            # An input that was made in the block already waits for the block's ops.
            if block.made_inside.isdisjoint(sources):
                op.control_inputs += [other for other in block.ops if other not in sources]
                sources.update(block.ops)
            block.made_inside.add(op)

    def _apply_device_functions(self, op: Any) -> None:
        """Keras learns the device of the scope by passing a stand-in for an op, and expects a `DeviceSpec`."""
        for choose in reversed(self._device_function_stack):
            op._set_device(DeviceSpec.from_string(device_string(choose(op))))

    def _apply_devices(self, op: Operation) -> None:
        for choose in reversed(self._device_function_stack):
            op._set_device(choose(op))
        if partners := self.scopes.colocations:
            op.device = op.device or next((other.device for other in reversed(partners) if other.device), "")
            op.attrs["_class"] = sorted({group.decode() for other in partners for group in other.colocation_groups()})

    def check_owns(self, item: Tensor | Operation) -> None:
        if item.graph is not self:
            raise ValueError(f"{item!r} must be from the same graph as the other inputs.")

    def note_rewiring(self) -> None:
        self.rewirings += 1
        self.known_values.clear()
        self.guards = TensorGuards()

    @property
    def version(self) -> int:
        return len(self._nodes_by_name)

    _last_id = version
    _c_graph = property(lambda self: self)  # Libraries hand this to `pywrap_tensorflow`.

    @property
    def finalized(self) -> bool:
        return self._finalized

    def finalize(self) -> None:
        self._finalized = True

    def _unsafe_unfinalize(self) -> None:
        self._finalized = False

    def _check_not_finalized(self) -> None:
        if self._finalized:
            raise RuntimeError("Graph is finalized and cannot be modified.")

    def as_graph_def(self, from_version: int | None = None, add_shapes: bool = False) -> Any:
        return hooks.to_graph_def(self, from_version or 0, add_shapes)

    @property
    def graph_def_versions(self) -> Any:
        return hooks.graph_def_versions()

    def kept_until_changed(self, key: str, make: Callable[[], Any]) -> Any:
        stamp = self.version, self.rewirings
        if key not in self._kept or self._kept[key][0] != stamp:
            self._kept[key] = stamp, make()
        return self._kept[key][1]

    def prevent_feeding(self, tensor: Tensor) -> None:
        self._unfeedable.add(tensor)

    def is_feedable(self, tensor: Tensor) -> bool:
        return tensor not in self._unfeedable and tensor.op.loop is None

    def prevent_fetching(self, op: Operation) -> None:
        self._unfetchable.add(op)

    def is_fetchable(self, tensor_or_op: Tensor | Operation) -> bool:
        op = tensor_or_op.op if isinstance(tensor_or_op, Tensor) else tensor_or_op
        return op not in self._unfetchable and op.loop is None and not (op.region and op.region.hides_its_ops)

    # Lookup

    def get_operations(self) -> list[Operation]:
        with self._lock:
            return list(self._nodes_by_name.values())

    def newest_operation(self) -> Operation:
        with self._lock:
            return next(reversed(self._nodes_by_name.values()))

    def get_operation_by_name(self, name: str) -> Operation:
        if not isinstance(name, str):
            raise TypeError(f"Operation names are strings (or similar), not {type(name).__name__}.")
        return self.as_graph_element(name, allow_tensor=False)

    def get_tensor_by_name(self, name: str) -> Tensor:
        if not isinstance(name, str):
            raise TypeError(f"Tensor names are strings (or similar), not {type(name).__name__}.")
        return self.as_graph_element(name, allow_operation=False)

    def as_graph_element(self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True) -> Any:
        return element_of(self, obj, allow_tensor, allow_operation)

    # Collections

    def add_to_collection(self, name: Any, value: Any) -> None:
        self._check_not_finalized()
        self.get_collection_ref(name).append(value)

    def add_to_collections(self, names: Any, value: Any) -> None:
        for name in dict.fromkeys([names] if isinstance(names, str) else names):
            self.add_to_collection(name, value)

    def get_collection_ref(self, name: Any) -> list[Any]:
        return self._collections.setdefault(name, [])

    def get_collection(self, name: Any, scope: str | None = None) -> list[Any]:
        items = list(self._collections.get(name, ()))
        if scope is None:
            return items
        return [item for item in items if hasattr(item, "name") and re.match(scope, item.name)]

    def clear_collection(self, name: Any) -> None:
        self._check_not_finalized()
        self._collections.pop(name, None)

    def get_all_collection_keys(self) -> list[str]:
        return [key for key in self._collections if isinstance(key, str)]

    @property
    def collections(self) -> list[Any]:
        return list(self._collections)

    # Scopes

    def switch_to_thread_local(self) -> None:
        """Gives each thread device and colocation scopes of its own, which here it always has."""

    def as_default(self) -> AbstractContextManager[Graph]:
        return pushed(defaults.graphs, self)

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """The name in the open name scope, numbered if it is taken. Case does not tell names apart."""
        if self.scopes.name:
            name = f"{self.scopes.name}/{name}"
        key, in_use = name.lower(), self._names_in_use
        with self._lock:
            number = in_use.get(key, 0)
            while number and f"{key}_{number}" in in_use:
                number += 1
            suffix = f"_{number}" if number else ""
            if mark_as_used:
                in_use[key + suffix] = 1
                in_use[key] = number + 1
        return name + suffix

    def claim_name(self, name: str) -> str:
        """A whole name for an imported node, numbered only if a node has it."""
        with self._lock:
            number, claimed = 0, name
            while claimed in self._nodes_by_name:
                number += 1
                claimed = f"{name}_{number}"
            self._names_in_use.setdefault(claimed.lower(), 1)
        return claimed

    def get_name_scope(self) -> str:
        return self.scopes.name

    _name_stack = property(get_name_scope)

    @contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        name = name.decode() if isinstance(name, bytes) else name
        if name and not (_NESTED_NAME if self.scopes.name else _TOP_LEVEL_NAME).fullmatch(name):
            raise ValueError(f"'{name}' is not a valid scope name")
        scope = "" if not name else name[:-1] if name.endswith("/") else self.unique_name(name)
        with Override(self.scopes, name=scope):
            yield f"{scope}/" if scope else ""

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
        """Makes new ops wait for the given ones. None clears that, and also leaves any loop or branch."""
        if control_inputs is None:
            return self.building_in(None)
        ops = []
        for item in control_inputs:
            # IndexedSlices stand for the op that makes them, and resource variables for their handle.
            element = self.as_graph_element(item.op if hasattr(item, "op") else item)
            ops.append(element.op if isinstance(element, Tensor) else element)
            if not is_visible(ops[-1], self.scopes.region):
                raise leaves_its_loop(ops[-1])
        return Override(self.scopes, dependencies=(*self.scopes.dependencies, Dependencies(list(dict.fromkeys(ops)))))

    def in_region(self, region: Region | None) -> AbstractContextManager[None]:
        return Override(self.scopes, region=region)

    def _get_control_flow_context(self) -> Region | None:
        return self.scopes.region

    def building_in(self, region: Region | None) -> AbstractContextManager[None]:
        """Adds ops to a region, free of the open control dependencies."""
        return Override(self.scopes, region=region, dependencies=())

    def device(self, device_name_or_function: Any) -> AbstractContextManager[None]:
        device = device_name_or_function
        if device is None:
            return Override(self.scopes, devices=())
        if isinstance(device, str | DeviceSpec):
            device = canonical_name(device_string(device))
        return Override(self.scopes, devices=(*self.scopes.devices, device))

    def colocate_with(self, op: Any, ignore_existing: bool = False) -> AbstractContextManager[None]:
        if op is None and not ignore_existing:
            raise ValueError("Trying to reset colocation (op is None) but ignore_existing is not True")
        kept = () if ignore_existing else self.scopes.colocations
        return Override(self.scopes, devices=(), colocations=kept if op is None else (*kept, getattr(op, "op", op)))

    def container(self, container_name: str) -> AbstractContextManager[str]:
        return Override(self.scopes, container_name, container=container_name)

    def gradient_override_map(self, op_type_map: dict[str, str]) -> AbstractContextManager[None]:
        if not isinstance(op_type_map, dict) or not all(isinstance(n, str) for p in op_type_map.items() for n in p):
            raise TypeError("op_type_map must be a dictionary mapping strings to strings")
        return Override(self.scopes, gradient_overrides={**self.scopes.gradient_overrides, **op_type_map})

    def differentiating(self, op: Operation, call: str) -> AbstractContextManager[None]:
        return Override(self.scopes, original_op=op, gradient_call=call)

"""The objects that a root depends on, and the checkpoint key of each value."""

from __future__ import annotations

from typing import Any

from stillflow.api.tracking.trackable import Trackable, dependencies_of
from stillflow.api.variables.variable import Variable
from stillflow.formats import messages


class ObjectGraph:
    """Numbers the objects breadth first, and names each by the first path that reaches it. Slots come last."""

    def __init__(self, root: Trackable) -> None:
        self.proto = messages.TrackableObjectGraph()
        self.objects: list[Any] = []
        self._paths: list[str] = []
        self._numbers: dict[int, int] = {}
        self._number(root, "")
        for number, owner in enumerate(self.objects):  # The list grows as it is read.
            for name, child in dependencies_of(owner):
                path = f"{self._paths[number]}/{_escaped(name)}" if number else _escaped(name)
                self.proto.nodes[number].children.add(node_id=self._number(child, path), local_name=name)
        variables = [(number, each) for number, each in enumerate(self.objects) if isinstance(each, Variable)]
        for number, owner in enumerate(list(self.objects)):
            if has_slots(owner):
                self._add_slots(number, owner, variables)

    def _number(self, item: Any, path: str) -> int:
        if id(item) not in self._numbers:
            self._numbers[id(item)] = len(self.objects)
            self.objects.append(item)
            self._paths.append(path)
            self.proto.nodes.add()
        return self._numbers[id(item)]

    def _add_slots(self, number: int, optimizer: Any, variables: list[tuple[int, Variable]]) -> None:
        for name in optimizer.get_slot_names():
            for original, variable in variables:
                if (slot := optimizer.get_slot(variable, name)) is not None:
                    path = f"{self._paths[original]}/.OPTIMIZER_SLOT/{self._paths[number]}/{_escaped(name)}"
                    self.proto.nodes[number].slot_variables.add(
                        original_variable_node_id=original,
                        slot_name=name,
                        slot_variable_node_id=self._number(slot, path),
                    )

    def key(self, number: int, attribute: str) -> str:
        return f"{self._paths[number]}/.ATTRIBUTES/{_escaped(attribute)}"


def has_slots(item: Any) -> bool:
    return hasattr(item, "get_slot_names")


def values_of(item: Any) -> dict[str, Any]:
    return item._gather_saveables_for_checkpoint() if isinstance(item, Trackable) else {}


def list_objects(root_trackable: Trackable) -> list[Any]:
    return ObjectGraph(root_trackable).objects


def match(root: Trackable, stored: Any) -> dict[int, Any]:
    """The object at the same path as each node of a stored `TrackableObjectGraph`, where there is one."""
    found, queue, bound = {0: root}, [0], {id(root)}

    def bind(number: int, item: Any) -> None:
        if item is not None and number not in found and id(item) not in bound and 0 <= number < len(stored.nodes):
            found[number] = item
            bound.add(id(item))
            queue.append(number)

    for number in queue:
        children = dict(dependencies_of(found[number]))
        for child in stored.nodes[number].children:
            bind(child.node_id, children.get(child.local_name))
    for number in list(queue):
        for slot in stored.nodes[number].slot_variables if has_slots(found[number]) else ():
            if isinstance(original := found.get(slot.original_variable_node_id), Variable):
                bind(slot.slot_variable_node_id, found[number].get_slot(original, slot.slot_name))  # type: ignore[attr-defined]
    return found


def _escaped(name: str) -> str:
    return name.replace(".", "..").replace("/", ".S")

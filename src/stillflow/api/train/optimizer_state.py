"""The variables that an optimizer owns: a slot for each variable that it trains, and a few more."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stillflow.api.tracking.trackable import Trackable, TrackableReference
from stillflow.api.train import slots
from stillflow.api.variables.resource import is_resource_variable
from stillflow.api.variables.variable import Variable
from stillflow.graph import scopes
from stillflow.graph.graph import Graph
from stillflow.graph.scopes import get_default_graph
from stillflow.ops import Tensor


class OptimizerState(Trackable):
    def __init__(self, use_locking: bool, name: str) -> None:
        if not name:
            raise ValueError("Must specify the optimizer name")
        self._use_locking = use_locking
        self._name = name
        self._slots: dict[str, dict[tuple[Graph, str], Any]] = {}
        self._non_slot_dict: dict[tuple[str, Graph], Variable] = {}

    def get_name(self) -> str:
        return self._name

    def get_slot(self, var: Any, name: str) -> Any:
        return self._slots.get(name, {}).get(slot_key(var))

    def get_slot_names(self) -> list[str]:
        return sorted(self._slots)

    def variables(self) -> list[Any]:
        """Those of the default graph, by name."""
        owned = [*self._non_slot_variables(), *(slot for named in self._slots.values() for slot in named.values())]
        return sorted((each for each in owned if each.graph is get_default_graph()), key=lambda each: each.name)

    def _slot_dict(self, slot_name: str) -> dict[tuple[Graph, str], Any]:
        return self._slots.setdefault(slot_name, {})

    def _slot_made_by(self, var: Any, slot_name: str, create: Callable[[], Any]) -> Any:
        named, key = self._slot_dict(slot_name), slot_key(var)
        if key not in named:
            named[key] = create()
        return named[key]

    def _get_or_make_slot(self, var: Any, val: Tensor, slot_name: str, op_name: str) -> Any:
        return self._slot_made_by(var, slot_name, lambda: slots.create_slot(var, val, op_name))

    def _get_or_make_slot_with_initializer(
        self, var: Any, initializer: Any, shape: Any, dtype: Any, slot_name: str, op_name: str
    ) -> Any:
        return self._slot_made_by(
            var, slot_name, lambda: slots.create_slot_with_initializer(var, initializer, shape, dtype, op_name)
        )

    def _filled_slot(self, var: Any, fill: float, slot_name: str, op_name: str) -> Any:
        return self._slot_made_by(var, slot_name, lambda: slots.create_filled_slot(var, fill, op_name))

    def _zeros_slot(self, var: Any, slot_name: str, op_name: str) -> Any:
        return self._filled_slot(var, 0, slot_name, op_name)

    def _create_non_slot_variable(self, initial_value: Any, name: str, colocate_with: Any) -> Variable:
        key = name, colocate_with.graph
        if key not in self._non_slot_dict:
            with scopes.colocate_with(colocate_with):
                use_resource = is_resource_variable(colocate_with)
                self._non_slot_dict[key] = Variable(initial_value, False, name=name, use_resource=use_resource)
        return self._non_slot_dict[key]

    def _get_non_slot_variable(self, name: str, graph: Graph | None = None) -> Any:
        return self._non_slot_dict.get((name, graph or get_default_graph()))

    def _non_slot_variables(self) -> list[Variable]:
        return list(self._non_slot_dict.values())

    @property
    def _checkpoint_dependencies(self) -> list[TrackableReference]:
        own = {name: each for (name, graph), each in self._non_slot_dict.items() if graph is get_default_graph()}
        return [*super()._checkpoint_dependencies, *(TrackableReference(name, own[name]) for name in sorted(own))]


def slot_key(var: Any) -> tuple[Graph, str]:
    return var.graph, var.op.name

"""The weights, losses and updates of a layer, with those of the layers that its attributes hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from types import UnionType
from typing import Any

from stillflow.api.tracking.module import Module
from stillflow.api.variables.templates import Template
from stillflow.api.variables.variable import Variable
from stillflow.graph import scopes


class Assignable:
    """A property that gives way to an instance's attribute: cells older than layers use these names for their own."""

    def __init__(self, getter: Callable[[Any], Any]) -> None:
        self._getter = getter

    def __get__(self, instance: Any, owner: type) -> Any:
        return self if instance is None else self._getter(instance)


def add_new(items: list[Any], additions: list[Any]) -> None:
    if additions:
        present = set(items)
        items += [item for item in dict.fromkeys(additions) if item not in present]


def _leaves(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, list | tuple | dict):
            yield from _leaves(value.values() if isinstance(value, dict) else value)
        else:
            yield value


class Owner(Module):
    """Subclasses often skip `__init__`, so all state has a default in the class."""

    _trainable = True
    stateful = False
    _untracked_attributes = frozenset(
        {"_trainable_weights", "_non_trainable_weights", "_losses", "_callable_losses", "_updates", "_calls"}
        | {"_call_parameters", "_initial_weights", "_metric_values"}
    )

    @property
    def trainable(self) -> bool:
        return self._trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        for owner in self._family():
            owner._trainable = value

    @cached_property
    def _metric_values(self) -> list[tuple[str, Any]]:
        return []

    @cached_property
    def _trainable_weights(self) -> list[Any]:
        return []

    @cached_property
    def _non_trainable_weights(self) -> list[Any]:
        return []

    @cached_property
    def _losses(self) -> list[Any]:
        return []

    @cached_property
    def _callable_losses(self) -> list[Callable[[], Any]]:
        return []

    @cached_property
    def _updates(self) -> list[Any]:
        return []

    def _track(self, variable: Any, trainable: bool, name: str | None = None) -> None:
        if isinstance(variable, Variable):
            self._track_trackable(variable, name or variable.op.name.rpartition("/")[2], overwrite=True)
        add_new(self._trainable_weights if trainable else self._non_trainable_weights, [variable])

    def _held(self, kind: type | UnionType) -> list[Any]:
        # The record of calls grows with every step of an unrolled RNN, and owns nothing. Nor do a model's metrics.
        values = [value for key, value in vars(self).items() if key not in ("_calls", "_compile_arguments")]
        return [leaf for leaf in _leaves(values) if isinstance(leaf, kind)]

    def _family(self, include: Callable[[Owner], bool] = lambda owner: True) -> list[Owner]:
        """This layer and those inside it, each before its own. A layer that is left out hides its own."""
        found: dict[int, Owner] = {}
        stack = [self]
        while stack:
            if id(owner := stack.pop()) not in found and include(owner):
                found[id(owner)] = owner
                stack += reversed(owner._held(Owner))
        return list(found.values())

    def _own_weights(self) -> tuple[list[Any], list[Any]]:
        """The trainable ones and the others. A variable that was only in an attribute or its template counts too."""
        tracked = {*self._trainable_weights, *self._non_trainable_weights}
        held = _leaves(getattr(each, "variables", each) for each in self._held(Variable | Template))
        assigned = [variable for variable in held if variable not in tracked]
        return (
            self._trainable_weights + [variable for variable in assigned if variable.trainable],
            self._non_trainable_weights + [variable for variable in assigned if not variable.trainable],
        )

    def _all_trainable(self) -> list[Any]:
        family = self._family(lambda owner: owner.trainable)
        return list(dict.fromkeys(weight for owner in family for weight in owner._own_weights()[0]))

    def _all_frozen(self) -> list[Any]:
        trainable = set(self._all_trainable())
        weights = _leaves(owner._own_weights() for owner in self._family())
        return [weight for weight in dict.fromkeys(weights) if weight not in trainable]

    def _all_losses(self) -> list[Any]:
        losses = _leaves([owner._losses, [loss() for loss in owner._callable_losses]] for owner in self._family())
        return [loss for loss in dict.fromkeys(losses) if loss is not None]

    def _all_updates(self) -> list[Any]:
        family = self._family(lambda owner: owner.trainable or owner.stateful)
        return list(dict.fromkeys(update for owner in family for update in owner._updates))

    trainable_weights = Assignable(_all_trainable)
    non_trainable_weights = Assignable(_all_frozen)
    weights = variables = Assignable(lambda self: self.trainable_weights + self.non_trainable_weights)
    trainable_variables = Assignable(lambda self: self.trainable_weights)
    non_trainable_variables = Assignable(lambda self: self.non_trainable_weights)
    name_scope = Assignable(lambda self: scopes.name_scope(self.name))
    submodules = Assignable(Module.submodules.__get__)
    losses = Assignable(_all_losses)
    updates = Assignable(_all_updates)

"""Exponential moving averages of variables and tensors."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any

from stillflow.api.array.constants import ones, zeros
from stillflow.api.control_flow.ordering import group
from stillflow.api.old_calls import name_came_at
from stillflow.api.train import slots
from stillflow.api.train.update_rule import in_dtype_of
from stillflow.api.variables.assignments import assign, assign_sub
from stillflow.api.variables.initialization import global_variables, moving_average_variables, trainable_variables
from stillflow.api.variables.open_scopes import get_variable_scope
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.api.variables.store import default_store
from stillflow.api.variables.variable import Variable
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.releases import Change
from stillflow.graph.scopes import add_to_collection, colocate_with, get_default_graph, init_scope, name_scope
from stillflow.ops import Operation, Tensor, raw


def assign_moving_average(
    variable: Any, value: Any, decay: Any, zero_debias: bool = True, name: str | None = None
) -> Any:
    """Moves the variable towards the value. With `zero_debias`, its first value has no weight in the average."""
    with name_scope(name, "AssignMovingAvg", [variable, value, decay]) as scope:
        weight = in_dtype_of(convert_to_tensor(1.0 - decay, name="decay"), variable)
        if zero_debias and Change.ZERO_DEBIAS:
            return assign(variable, _debiased_average(variable, value, weight), name=scope)
        return assign_sub(variable, (variable - value) * weight, name=scope)


def _debiased_average(variable: Any, value: Any, weight: Tensor) -> Tensor:
    with variable_scope(variable.op.name):
        with colocate_with(variable):
            biased = _bookkeeping("biased", variable.shape, variable, zeros)
            count = _bookkeeping("local_step", [], variable, zeros if Change.NO_DEBIAS_BY_DEFAULT else ones)
        return biased.assign_sub((biased - value) * weight) / (1 - (1 - weight) ** count.assign_add(1))


def _bookkeeping(name: str, shape: Any, like: Any, initializer: Any) -> Any:
    """A variable that is numbered if the name is taken, unless the scope asks to share it."""
    scope, taken = get_variable_scope(), default_store()._vars
    names = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(1)))
    name = next(each for each in names if scope.reuse or scope.full_name(each) not in taken)
    return get_variable(name, shape, like.dtype, initializer, trainable=False)


def weighted_moving_average(
    value: Tensor, decay: Any, weight: Tensor, truediv: bool = True, collections: Any = None, name: str | None = None
) -> Tensor:
    """Updates the averages of `value * weight` and of `weight`, and gives their ratio.

    Both are floats, for which `truediv` changes nothing.
    """

    def average(name: str, like: Tensor, observed: Tensor) -> Any:
        variable = get_variable(name, like.shape, like.dtype, zeros, trainable=False, collections=collections)
        return assign_moving_average(variable, observed, decay, zero_debias=False)

    with variable_scope(name, "WeightedMovingAvg", [value, weight, decay]) as scope:
        total, total_weight = average("value_x_weight", value, value * weight), average("weight", weight, weight)
        return raw.RealDiv(total, total_weight, name=scope.name)


class ExponentialMovingAverage:
    """Keeps a shadow variable with the average of each variable or tensor that it is applied to."""

    @name_came_at(3)
    def __init__(
        self, decay: Any, num_updates: Any = None, zero_debias: bool = False, name: str = "ExponentialMovingAverage"
    ) -> None:
        self._decay, self._num_updates, self._name = decay, num_updates, name
        self._zero_debias = zero_debias or not Change.NO_DEBIAS_BY_DEFAULT.holds
        self._averages: dict[Any, Any] = {}

    @property
    def name(self) -> str:
        return self._name

    def apply(self, var_list: Iterable[Any] | None = None) -> Operation:
        """An op that updates the averages. A variable's starts at its initial value, and a tensor's at zero."""
        sources = trainable_variables() if var_list is None else list(var_list)
        for source in sources:
            if not source.dtype.is_floating:
                raise TypeError(f"The variables must be half, float, or double: {source.name}")
            if not isinstance(source, Variable):
                Change.NO_DEBIAS_BY_DEFAULT.warn_if_guessed()
            if source not in self._averages:
                with init_scope():
                    self._averages[source] = self._new_shadow(source)
        with name_scope(self.name) as scope:
            decay = convert_to_tensor(self._decay, name="decay")
            if self._num_updates is not None:
                count = raw.Cast(self._num_updates, DstT=dtypes.float32, name="num_updates")
                decay = raw.Minimum(decay, (1.0 + count) / (10.0 + count))
            updates = [
                assign_moving_average(
                    self._averages[source], source, decay, self._zero_debias and not isinstance(source, Variable)
                )
                for source in sources
            ]
            return group(updates, name=scope)

    def _new_shadow(self, source: Any) -> Any:
        if not isinstance(source, Variable):
            return slots.create_zeros_slot(source, self.name, colocate_with_primary=source.dtype._is_ref_dtype)
        add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, source)
        return slots.create_slot(source, source.initialized_value(), self.name)

    def average(self, var: Any) -> Any:
        return self._averages.get(var)

    def average_name(self, var: Any) -> str:
        """The name that the shadow has, or would have."""
        if var in self._averages:
            return self._averages[var].op.name
        return get_default_graph().unique_name(f"{var.op.name}/{self.name}", mark_as_used=False)

    def variables_to_restore(self, moving_avg_variables: Iterable[Any] | None = None) -> dict[str, Any]:
        """For a `Saver`: the averaged variables under their shadows' names, and all others under their own."""
        if moving_avg_variables is None:
            moving_avg_variables = trainable_variables() + moving_average_variables()
        averaged = dict.fromkeys(moving_avg_variables)
        by_name = {self.average_name(variable): variable for variable in averaged}
        for variable in global_variables():
            if variable not in averaged:
                by_name.setdefault(variable.op.name, variable)
        return by_name

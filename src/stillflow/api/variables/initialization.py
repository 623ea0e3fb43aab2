"""The collections of variables, and the ops that initialise them or check that they are."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from stillflow.api.control_flow.ordering import group
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_collection, name_scope
from stillflow.ops import Operation, Tensor, raw


def global_variables(scope: str | None = None) -> list[Any]:
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def local_variables(scope: str | None = None) -> list[Any]:
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Any]:
    return get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def model_variables(scope: str | None = None) -> list[Any]:
    return get_collection(GraphKeys.MODEL_VARIABLES, scope)


def moving_average_variables(scope: str | None = None) -> list[Any]:
    return get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, scope)


def all_saveable_objects(scope: str | None = None) -> list[Any]:
    return global_variables(scope) + get_collection(GraphKeys.SAVEABLE_OBJECTS, scope)


def variables_initializer(var_list: Iterable[Any] | None, name: str = "init") -> Operation:
    return group([variable.initializer for variable in var_list or ()], name=name)


def global_variables_initializer() -> Operation:
    return variables_initializer(global_variables())


def local_variables_initializer() -> Operation:
    return variables_initializer(local_variables())


def tables_initializer(name: str = "init_all_tables") -> Operation:
    return group(get_collection(GraphKeys.TABLE_INITIALIZERS), name=name)


def is_variable_initialized(variable: Any) -> Tensor:
    return raw.IsVariableInitialized(variable) if isinstance(variable, Tensor) else variable.is_initialized()


def report_uninitialized_variables(
    var_list: Iterable[Any] | None = None, name: str = "report_uninitialized_variables"
) -> Tensor:
    """A vector of the names of those variables that have no value."""
    variables = _given_or_all(var_list)
    with name_scope(name, values=variables):
        names = constant([variable.op.name for variable in variables], dtypes.string)
        if not variables:
            return names
        missing = raw.LogicalNot(raw.Pack(list(map(is_variable_initialized, variables))))
        return raw.GatherV2(names, raw.Reshape(raw.Where(missing), [-1]), 0)


def assert_variables_initialized(var_list: Iterable[Any] | None = None) -> Tensor | None:
    """The variables' ranks, which cannot be computed unless all have a value; None if there are no variables."""
    # The identity is the read that fails: a rank alone could be known without one.
    ranks = [raw.Rank(raw.Identity(variable)) for variable in _given_or_all(var_list)]
    return None if not ranks else ranks[0] if len(ranks) == 1 else raw.Pack(ranks, name="stack")


def _given_or_all(var_list: Iterable[Any] | None) -> list[Any]:
    return global_variables() + local_variables() if var_list is None else list(var_list)

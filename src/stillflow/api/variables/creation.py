"""Which kind of variable `tf.Variable(...)` makes, and the creators that may intercept it."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from stillflow.api.variables.open_scopes import get_variable_scope
from stillflow.api.variables.per_graph import state_of
from stillflow.api.variables.resource import ResourceVariable
from stillflow.api.variables.variable import RefVariable, Variable
from stillflow.graph.scopes import get_default_graph
from stillflow.graph.stacks import pushed

_resources_by_default = False

_SIGNATURE = inspect.signature(functools.partial(Variable.__init__, None))  # type: ignore[arg-type]


def enable_resource_variables() -> None:
    global _resources_by_default
    _resources_by_default = True


def disable_resource_variables() -> None:
    global _resources_by_default
    _resources_by_default = False


def resource_variables_enabled() -> bool:
    return _resources_by_default


class _Creators(threading.local):
    def __init__(self) -> None:
        self.stack: list[Callable[..., Any]] = []


def _open_creators() -> list[Callable[..., Any]]:
    return state_of(get_default_graph(), "__variable_creators", _Creators).stack


def variable_creator_scope(variable_creator: Callable[..., Any]) -> AbstractContextManager[Any]:
    """New variables come from `variable_creator(next_creator, **arguments)`, innermost first."""
    return pushed(_open_creators(), variable_creator)


def create_variable(*args: Any, **kwargs: Any) -> Any:
    arguments = _SIGNATURE.bind(*args, **kwargs)
    arguments.apply_defaults()
    create: Callable[..., Any] = _create_by_kind
    for creator in _open_creators():
        create = functools.partial(creator, create)
    return create(**arguments.arguments)


def _create_by_kind(use_resource: bool | None = None, expected_shape: Any = None, **arguments: Any) -> Variable:
    if arguments.get("variable_def") is not None:
        use_resource = arguments["variable_def"].is_resource
    if use_resource is None:
        use_resource = get_variable_scope().use_resource
    if use_resource is None:
        use_resource = _resources_by_default
    return (ResourceVariable if use_resource else RefVariable)(**arguments)

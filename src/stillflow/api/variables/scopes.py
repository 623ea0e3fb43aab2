"""`tf.variable_scope` and `tf.get_variable`."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from stillflow.api.variables.open_scopes import VariableScope, get_variable_scope, open_scopes
from stillflow.api.variables.store import default_store
from stillflow.api.variables.variable import VariableAggregation, VariableSynchronization
from stillflow.graph.keys import GraphKeys
from stillflow.graph.releases import Change
from stillflow.graph.scopes import get_name_scope, graph_of, name_scope

Getter = Callable[..., Any]


class variable_scope:
    """Opens a scope below the current one, or jumps to a `VariableScope`. It may be entered more than once."""

    def __init__(
        self,
        name_or_scope: str | VariableScope | None,
        default_name: Any = None,
        values: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        custom_getter: Getter | None = None,
        reuse: Any = None,
        dtype: Any = None,
        use_resource: bool | None = None,
        constraint: Any = None,
        auxiliary_name_scope: bool = True,
    ) -> None:
        if not Change.SCOPE_TAKES_DEFAULT_NAME and isinstance(default_name, bool):
            reuse, default_name = default_name, None
        if callable(values):  # Before 0.11, the initializer came third.
            initializer, values = values, None
        if name_or_scope is None and default_name is None:
            raise TypeError("If default_name is None then name_or_scope is required")
        if not isinstance(auxiliary_name_scope, bool):
            raise TypeError(f"The auxiliary_name_scope must be `True` or `False`, not {auxiliary_name_scope!r}")
        self._target, self._default_name, self._values = name_or_scope, default_name, values
        self._reuse, self._custom_getter, self._opens_name_scope = reuse, custom_getter, auxiliary_name_scope
        defaults = {
            "initializer": initializer,
            "regularizer": regularizer,
            "caching_device": caching_device,
            "partitioner": partitioner,
            "dtype": dtype,
            "use_resource": use_resource,
        }
        self._defaults = {key: value for key, value in defaults.items() if value is not None}
        self._defaults["constraint"] = constraint  # The one that a scope does not inherit.
        self._first_entry: VariableScope | None = None
        self._entries: list[ExitStack] = []

    def __enter__(self) -> VariableScope:
        if self._target is None and self._reuse:
            raise ValueError("reuse=True cannot be used without a name_or_scope")
        if not isinstance(self._target, str | VariableScope | None):
            raise TypeError("VariableScope: name_or_scope must be a string or VariableScope.")
        with ExitStack() as stack:
            if self._values is not None:
                stack.enter_context(graph_of(self._values).as_default())
            state = open_scopes()
            if isinstance(self._target, VariableScope):
                self._open_name_scope(stack, self._target.name.rpartition("/")[2])
                scope = self._first_entry or self._derive(self._target)
                state.opened.open(scope.name)
                stack.callback(state.opened.go_back_to, state.opened.mark())
            else:
                scope = self._nested_scope(stack, state.current_scope)
                state.opened.open(scope.name)
                stack.callback(state.opened.forget_below, scope.name)
            stack.callback(setattr, state, "current_scope", state.current_scope)
            state.current_scope = scope
            self._first_entry = self._first_entry or scope
            self._entries.append(stack.pop_all())
        return scope

    def __exit__(self, *exception: object) -> None:
        self._entries.pop().close()

    def _nested_scope(self, stack: ExitStack, parent: VariableScope) -> VariableScope:
        name: Any = self._default_name if self._target is None else self._target
        ops_prefix = self._open_name_scope(stack, name)
        if self._target is None:
            if self._first_entry is None:
                self._number = open_scopes().opened.unused_suffix(parent.full_name(name))
            name += self._number
        scope = self._derive(parent)
        scope._name = parent.full_name(name)
        scope.original_name_scope = self._first_entry.original_name_scope if self._first_entry else ops_prefix
        return scope

    def _open_name_scope(self, stack: ExitStack, name: str) -> str:
        if not self._opens_name_scope:
            return get_name_scope() and f"{get_name_scope()}/"
        return name and stack.enter_context(name_scope(name))

    def _derive(self, base: VariableScope) -> VariableScope:
        scope = copy.copy(base)
        vars(scope).update(self._defaults, _reuse=self._reuse or base.reuse)
        if self._reuse is False and base is self._target and not Change.REUSE_CANNOT_BE_UNDONE.may_hold:
            scope._reuse = False
        if self._custom_getter is not None:
            scope.custom_getter = _around(self._custom_getter, base.custom_getter)
        return scope


def _around(getter: Getter, inherited: Getter | None) -> Getter:
    """The inner scope's getter runs first, and what it calls is the inherited one."""
    if inherited is None:
        return getter
    inner = getter
    return lambda getter, *args, **kwargs: inner(functools.partial(inherited, getter), *args, **kwargs)


def pure_variable_scope(name_or_scope: str | VariableScope, reuse: Any = None, **defaults: Any) -> variable_scope:
    """Leaves the names of ops alone."""
    return variable_scope(name_or_scope, reuse=reuse, auxiliary_name_scope=False, **defaults)


def variable_op_scope(
    values: Any,
    name_or_scope: str | VariableScope | None,
    default_name: str | None = None,
    initializer: Any = None,
    regularizer: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    custom_getter: Getter | None = None,
    reuse: Any = None,
    dtype: Any = None,
    use_resource: bool | None = None,
    constraint: Any = None,
) -> variable_scope:
    return variable_scope(**locals())


def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Getter | None = None,
    constraint: Any = None,
    synchronization: Any = VariableSynchronization.AUTO,
    aggregation: Any = VariableAggregation.NONE,
) -> Any:
    """The variable of this name in the open scope: a new one or, under `reuse`, the one made before."""
    return get_variable_scope().get_variable(default_store(), **locals())


def get_local_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = False,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Getter | None = None,
    constraint: Any = None,
    synchronization: Any = VariableSynchronization.AUTO,
    aggregation: Any = VariableAggregation.NONE,
) -> Any:
    """`get_variable` for a local variable, which is never trainable."""
    trainable, collections = False, [*(collections or ()), GraphKeys.LOCAL_VARIABLES]
    return get_variable(**locals())


def no_regularizer(_: Any) -> None:
    """Switches off the regularizer that a scope would give."""

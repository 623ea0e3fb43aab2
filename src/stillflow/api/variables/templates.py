"""`tf.make_template`: a function that makes its variables on the first call and shares them after."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any

from stillflow.api.tracking.trackable import Trackable
from stillflow.api.variables.open_scopes import VariableScope
from stillflow.api.variables.per_graph import state_of
from stillflow.api.variables.scopes import Getter, variable_scope
from stillflow.graph import origin
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_collection, get_collection_ref, get_default_graph
from stillflow.graph.stacks import pushed


class _Calling(threading.local):
    def __init__(self) -> None:
        self.templates: list[Template] = []


class Template(Trackable):
    def __init__(
        self,
        name: str,
        func: Callable[..., Any],
        create_scope_now: bool = False,
        unique_name: str | None = None,
        custom_getter: Getter | None = None,
    ) -> None:
        if name is None:
            raise ValueError("name cannot be None.")
        self.name, self.func = name, func
        self.variable_scope: VariableScope | None = None
        self._new_scope = functools.partial(variable_scope, unique_name, name, custom_getter=custom_getter)
        self._has_variables = False
        self._made_at = origin.callers()
        if create_scope_now:
            with self._new_scope(auxiliary_name_scope=False) as self.variable_scope:
                pass

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        trainable = get_collection_ref(GraphKeys.TRAINABLE_VARIABLES)
        count, shares = len(trainable), self._has_variables
        calling = state_of(get_default_graph(), "__open_templates", _Calling).templates
        opened = self._new_scope() if self.variable_scope is None else variable_scope(self.variable_scope, reuse=shares)
        with opened as scope, pushed(calling, self):
            self.variable_scope = self.variable_scope or scope
            try:
                result = self.func(*args, **kwargs)
            except (TypeError, ValueError) as error:
                self._say_where_made(error)
                raise
        if shares and len(trainable) > count:
            raise ValueError(
                "Trainable variable created when calling a template after the first time, perhaps by tf.Variable "
                f"where tf.get_variable was meant: {trainable[count:]}"
            )
        if not shares:
            self._has_variables = True
            self._track_variables()
            if calling:
                calling[-1]._track_inner(self)
        return result

    def _say_where_made(self, error: Exception) -> None:
        """The traceback shows only the call, which may be far from the module's arguments."""
        if len(error.args) == 1 and isinstance(error.args[0], str):
            lines = "\n".join(map(origin.describe, reversed(self._made_at)))
            error.args = (f"{error.args[0]}\n\noriginally defined at:\n{lines}",)

    def _track_variables(self) -> None:
        inner = [each for _, each in self._checkpoint_dependencies if isinstance(each, Template)]
        theirs = {variable for template in inner for variable in template.variables}
        for variable in self.variables:
            if variable not in theirs:
                self._track_trackable(variable, variable.op.name.removeprefix(self.variable_scope_name), overwrite=True)

    def _track_inner(self, inner: Template) -> None:
        """A checkpoint has a template that was made inside this one as an object of its own."""
        own, other = self.variable_scope_name or "", inner.variable_scope_name or ""
        if not self._has_variables and other.startswith(own) and other != own:
            self._track_trackable(inner, other.removeprefix(own).removesuffix("/"), overwrite=True)

    @property
    def var_scope(self) -> VariableScope | None:
        return self.variable_scope

    @property
    def variable_scope_name(self) -> str | None:
        if self.variable_scope is None:
            return None
        return self.variable_scope.name and f"{self.variable_scope.name.removesuffix('/')}/"

    def _collected(self, key: str) -> list[Any]:
        return get_collection(key, self.variable_scope_name) if self._has_variables else []

    @property
    def global_variables(self) -> list[Any]:
        return self._collected(GraphKeys.GLOBAL_VARIABLES)

    @property
    def local_variables(self) -> list[Any]:
        return self._collected(GraphKeys.LOCAL_VARIABLES)

    @property
    def variables(self) -> list[Any]:
        return self.global_variables + self.local_variables

    @property
    def trainable_variables(self) -> list[Any]:
        return self._collected(GraphKeys.TRAINABLE_VARIABLES)

    @property
    def non_trainable_variables(self) -> list[Any]:
        trainable = set(self.trainable_variables)
        return [variable for variable in self.global_variables if variable not in trainable]

    weights, trainable_weights, non_trainable_weights = variables, trainable_variables, non_trainable_variables


def make_template(
    name_: str,
    func_: Callable[..., Any],
    create_scope_now_: bool = False,
    unique_name_: str | None = None,
    custom_getter_: Getter | None = None,
    **kwargs: Any,
) -> Template:
    function = functools.partial(func_, **kwargs) if kwargs else func_
    return Template(name_, function, create_scope_now_, unique_name_, custom_getter_)

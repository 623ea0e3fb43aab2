"""Before 1.9, a Keras layer used variable scopes and collections as those of `tf.layers` do."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from stillflow.api.keras.ownership import add_new
from stillflow.api.variables.open_scopes import VariableScope
from stillflow.api.variables.per_graph import state_of
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph.releases import Change
from stillflow.graph.scopes import get_collection_ref, init_scope, name_scope


def are_used() -> bool:
    """Not on a mere guess: a later program may give two layers one name, which these rules refuse."""
    return not Change.KERAS_IGNORES_VARIABLE_SCOPES.may_hold


def collect(key: str, items: list[Any]) -> None:
    if are_used():
        add_new(get_collection_ref(key), items)


def first_penalty(variable: Any, penalty: Callable[[], Any]) -> Any:
    """None for a weight that is being reused."""
    penalized: set[Any] = state_of(variable.graph, "penalized weights", set)
    if variable in penalized:
        return None
    penalized.add(variable)
    with init_scope():
        return penalty()


class LayerScope:
    """The variable scope of one layer, which is settled at its first use."""

    def __init__(self, default_name: str) -> None:
        self._default_name = default_name
        self._scope: VariableScope | None = None

    @contextlib.contextmanager
    def opened(self, reuse: bool = False) -> Iterator[None]:
        if self._scope is None:
            with variable_scope(None, self._default_name) as self._scope:
                pass
        with (
            variable_scope(self._scope, reuse=reuse or None, auxiliary_name_scope=False),
            name_scope(self._scope.original_name_scope),
        ):
            yield

    def get_weight(self, initial_value: Any, trainable: bool, name: str | None, shape: Any, **options: Any) -> Any:
        with self.opened():
            return get_variable(
                name or "Variable", shape, initializer=lambda *_, **__: initial_value(), trainable=trainable, **options
            )

"""`tf.layers.Layer`."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from stillflow.api.keras import constraints, initializers, layer, old_scopes, regularizers, state
from stillflow.api.keras.ownership import Assignable, add_new
from stillflow.api.variables.open_scopes import VariableScope, get_variable_scope
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.api.variables.variable import Variable, VariableAggregation, VariableSynchronization, is_trainable
from stillflow.graph import dtypes, nest
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_collection_ref, graph_of, init_scope, name_scope


def parts_of(variable: Any) -> list[Any]:
    """The variables that a partitioned one consists of, or else the one itself."""
    return list(variable._get_variable_list()) if hasattr(variable, "_get_variable_list") else [variable]


class Layer(layer.Layer):
    """A Keras layer that takes a variable scope at its first call, and finds its variables there from then on.

    Its losses and updates also go into the graph's collections.
    """

    _reuse: Any = None
    _scope: Any = None

    def __init__(self, trainable: bool = True, name: Any = None, dtype: Any = None, **kwargs: Any) -> None:
        self._reuse, scope = kwargs.pop("_reuse", None), kwargs.pop("_scope", None)
        if name:
            name = self._base_name = name.name if isinstance(name, VariableScope) else name
        super().__init__(trainable, name, dtype, **kwargs)
        if scope:
            self._set_scope(scope)

    @cached_property
    def _base_name(self) -> str:
        return layer.snake_case(type(self).__name__)

    def _default_name(self) -> str:
        namespace = "" if old_scopes.are_used() else get_variable_scope().name
        return f"{self._base_name}_{layer.count_name(self._base_name, namespace)}"

    @Assignable
    def scope_name(self) -> str:
        if self._scope is None:
            raise ValueError(
                f'No name available for layer scope because the layer "{self._name}" has not been used yet.'
            )
        return self._scope.name

    def _set_scope(self, scope: Any = None) -> None:
        if self._scope is None:
            # A layer that reuses must find the scope of its name, not the next free one.
            named = self._base_name if scope is None and self._reuse else scope
            with variable_scope(named, default_name=self._base_name) as self._scope:
                pass

    def _own_scope(self) -> Any:
        return variable_scope(self._scope, reuse=self.built or self._reuse, auxiliary_name_scope=False)

    def _name_scope(self) -> Any:
        return name_scope(self._scope.original_name_scope)

    def add_weight(  # type: ignore[override]
        self,
        name: str,
        shape: Any,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        trainable: bool | None = None,
        constraint: Any = None,
        use_resource: bool | None = None,
        synchronization: Any = VariableSynchronization.AUTO,
        aggregation: Any = VariableAggregation.NONE,
        partitioner: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Gets a variable in the layer's scope. Only a new one gains a regularization loss."""
        self._set_scope()
        trainable, regularizer = is_trainable(trainable, synchronization), regularizers.get(regularizer)
        existing = set(get_collection_ref(GraphKeys.GLOBAL_VARIABLES)) if regularizer else set()
        with self._own_scope(), self._name_scope():
            variable = get_variable(
                name,
                shape,
                dtype or self._dtype or dtypes.float32,
                initializers.get(initializer) if isinstance(initializer, str | dict) else initializer,
                trainable=trainable and self.trainable,
                partitioner=partitioner,
                use_resource=use_resource,
                constraint=constraints.get(constraint),
                synchronization=synchronization,
                aggregation=aggregation,
                **kwargs,
            )
            frozen_by_getter = self.trainable and not getattr(variable, "trainable", True)
            self._track(variable, trainable and not frozen_by_getter, name)
            for part in parts_of(variable):
                if isinstance(part, Variable):  # A custom getter may give a tensor.
                    state.track_variable(part)
                if regularizer and part not in existing:
                    with init_scope():
                        self.add_loss(self._penalty(name, regularizer, part))
        return variable

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        earlier = len(self._losses)
        super().add_loss([loss() if callable(loss) else loss for loss in nest.flatten(losses)])
        add_new(get_collection_ref(GraphKeys.REGULARIZATION_LOSSES), self._losses[earlier:])

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        with graph_of(nest.flatten(inputs)).as_default():
            self._set_scope(kwargs.pop("scope", None))
            with self._own_scope() as scope:
                if "scope" in self._call_parameters:
                    kwargs["scope"] = scope
                outputs = super().__call__(inputs, *args, **kwargs)
            if updates := self._all_updates():
                add_new(get_collection_ref(GraphKeys.UPDATE_OPS), updates)
            return outputs

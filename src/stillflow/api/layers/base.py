"""`tf.layers.Layer`."""

from __future__ import annotations

import inspect
import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from stillflow.api.variables.open_scopes import VariableScope
from stillflow.api.variables.per_graph import state_of
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph import dtypes, nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_collection_ref, get_default_graph, graph_of, init_scope, name_scope
from stillflow.ops import raw


class _Assignable:
    """A property that gives way to an instance's attribute: cells older than layers use these names for their own."""

    def __init__(self, getter: Callable[[Any], Any]) -> None:
        self._getter = getter

    def __get__(self, instance: Any, owner: type) -> Any:
        return self if instance is None else self._getter(instance)


def snake_case(class_name: str) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z0-9])", "_", class_name).lower()
    return f"private{name}" if name.startswith("_") else name


def _add_new(items: list[Any], additions: list[Any]) -> None:
    items += [item for item in dict.fromkeys(additions) if item not in items]


class Layer:
    """Takes a variable scope at its first call, and finds its variables there from then on.

    Subclasses often skip `__init__`, so all state has a default in the class.
    """

    built = False
    trainable = True
    activity_regularizer: Callable[[Any], Any] | None = None
    _dtype: str | None = None
    _reuse: Any = None
    _scope: Any = None

    def __init__(self, trainable: bool = True, name: Any = None, dtype: Any = None, **kwargs: Any) -> None:
        self.trainable = trainable
        self._dtype = None if dtype is None else dtypes.as_dtype(dtype).base_dtype.name
        self._reuse = kwargs.pop("_reuse", None)
        self.activity_regularizer = kwargs.pop("activity_regularizer", None)
        if name:
            self._name = self._base_name = name.name if isinstance(name, VariableScope) else name
        if scope := kwargs.pop("_scope", None):
            self._set_scope(scope)
        if kwargs:
            raise NotInStillflowError(f"the arguments {', '.join(kwargs)} of {type(self).__name__}")

    @cached_property
    def _base_name(self) -> str:
        return snake_case(type(self).__name__)

    @cached_property
    def _name(self) -> str:
        counts: Counter[str] = state_of(get_default_graph(), "layer names", Counter)
        counts[self._base_name] += 1
        return f"{self._base_name}_{counts[self._base_name]}"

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
    def _updates(self) -> list[Any]:
        return []

    def _gather(self, own: list[Any], attribute: str) -> list[Any]:
        """Joins this layer's items to those of the layers that its attributes hold."""
        held = [
            item for value in vars(self).values() for item in (value if isinstance(value, list | tuple) else [value])
        ]
        inner = [
            item for layer in held if isinstance(layer, Layer) for item in getattr(Layer, attribute)._getter(layer)
        ]
        return list(dict.fromkeys(own + inner))

    name = _Assignable(lambda self: self._name)
    dtype = _Assignable(lambda self: self._dtype)
    losses = _Assignable(lambda self: self._gather(self._losses, "losses"))
    updates = _Assignable(lambda self: self._gather(self._updates, "updates"))

    @_Assignable
    def trainable_weights(self) -> list[Any]:
        return self._gather(self._trainable_weights, "trainable_weights") if self.trainable else []

    @_Assignable
    def non_trainable_weights(self) -> list[Any]:
        trainable = set(self.trainable_weights)
        return [
            each
            for each in self._gather(self._trainable_weights + self._non_trainable_weights, "weights")
            if each not in trainable
        ]

    weights = variables = _Assignable(lambda self: self.trainable_weights + self.non_trainable_weights)
    trainable_variables = _Assignable(lambda self: self.trainable_weights)
    non_trainable_variables = _Assignable(lambda self: self.non_trainable_weights)

    @_Assignable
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

    def _track(self, variable: Any, trainable: bool) -> None:
        _add_new(self._trainable_weights if trainable else self._non_trainable_weights, [variable])

    def add_weight(
        self,
        name: str,
        shape: Any,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Callable[[Any], Any] | None = None,
        trainable: bool | None = None,
        constraint: Any = None,
        use_resource: bool | None = None,
        synchronization: Any = None,
        aggregation: Any = None,
        partitioner: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Gets a variable in the layer's scope. Only a new one gains a regularization loss."""
        self._set_scope()
        trainable = trainable is None or trainable
        kwargs |= {
            key: value for key, value in [("synchronization", synchronization), ("aggregation", aggregation)] if value
        }
        existing = set(get_collection_ref(GraphKeys.GLOBAL_VARIABLES)) if regularizer else set()
        with self._own_scope(), name_scope(self._scope.original_name_scope):
            variable = get_variable(
                name,
                shape,
                dtype or self._dtype or dtypes.float32,
                initializer,
                trainable=trainable and self.trainable,
                partitioner=partitioner,
                use_resource=use_resource,
                constraint=constraint,
                **kwargs,
            )
            self._track(variable, trainable)
            if regularizer and variable not in existing:
                with init_scope(), name_scope(f"{name}/Regularizer"):
                    self.add_loss(regularizer(variable))
        return variable

    def add_variable(self, *args: Any, **kwargs: Any) -> Any:
        return self.add_weight(*args, **kwargs)

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        losses = [loss() if callable(loss) else loss for loss in nest.flatten(losses)]
        for listing in self._losses, get_collection_ref(GraphKeys.REGULARIZATION_LOSSES):
            _add_new(listing, [convert_to_tensor(loss) for loss in losses if loss is not None])

    def add_update(self, updates: Any, inputs: Any = None) -> None:
        updates = [update() if callable(update) else update for update in nest.flatten(updates)]
        for listing in self._updates, get_collection_ref(GraphKeys.UPDATE_OPS):
            _add_new(listing, updates)

    def build(self, input_shape: Any) -> None:
        """Makes the variables, before the first call."""
        self.built = True

    def call(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return inputs

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        with graph_of(nest.flatten(inputs)).as_default():
            self._set_scope(kwargs.pop("scope", None))
            with self._own_scope() as scope, name_scope(scope.original_name_scope):
                inputs = nest.map_structure(
                    lambda x: convert_to_tensor(x) if isinstance(x, np.ndarray | float | int) else x, inputs
                )
                if not self.built:
                    self._build_for(inputs)
                if "scope" in inspect.signature(self.call).parameters:
                    kwargs["scope"] = scope
                outputs = self.call(inputs, *args, **kwargs)
                if self.activity_regularizer:
                    self._regularize_activity(self.activity_regularizer, outputs)
                return outputs

    def _build_for(self, inputs: Any) -> None:
        leaves = nest.flatten(inputs)
        if self._dtype is None and leaves and isinstance(getattr(leaves[0], "dtype", None), dtypes.DType):
            self._dtype = leaves[0].dtype.base_dtype.name
        self.build(nest.map_structure(lambda x: getattr(x, "shape", None), inputs))
        self.built = True

    def _regularize_activity(self, regularizer: Callable[[Any], Any], outputs: Any) -> None:
        with name_scope("ActivityRegularizer"):
            for output in nest.flatten(outputs):
                loss = regularizer(output)
                self.add_loss(loss / raw.Cast(raw.Shape(output)[0], DstT=loss.dtype))

    def apply(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return self(inputs, *args, **kwargs)

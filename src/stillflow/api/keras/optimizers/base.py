"""`tf.keras.optimizers.Optimizer`, and the adapter that lets a model use one of `tf.train`."""

import functools
import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.gather.scatters import scatter_add, scatter_update
from stillflow.api.gradients.backprop import gradients
from stillflow.api.keras import catalogs, initializers, state
from stillflow.api.keras.backend.values import (
    batch_get_value,
    batch_set_value,
    get_value,
    int_shape,
    set_value,
    variable,
)
from stillflow.api.keras.optimizers.schedules import LearningRateSchedule, deserialize_schedule
from stillflow.api.math.clipping import clip_by_norm, clip_by_value
from stillflow.api.tracking.trackable import AutoTrackable, Trackable
from stillflow.api.train.optimizer import sum_repeated_rows
from stillflow.api.variables.assignments import assign_add
from stillflow.api.variables.initialization import global_variables
from stillflow.api.variables.resource import ResourceVariable
from stillflow.api.variables.variable import Variable
from stillflow.graph import dtypes, nest
from stillflow.graph.composites import IndexedSlices
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.scopes import control_dependencies, init_scope, name_scope
from stillflow.ops import Tensor


class Optimizer(Trackable):
    """Keeps its hyperparameters in variables, so that they can change between steps."""

    def __init__(self, name: str, **kwargs: Any) -> None:
        for key, value in kwargs.items():
            if key not in ("clipnorm", "clipvalue", "lr", "decay"):
                raise TypeError(f"Unexpected keyword argument passed to optimizer: {key}")
            if isinstance(value, numbers.Real) and value < 0:
                raise ValueError(f"Expected {key} >= 0, received: {value}")
        self._hyper: dict[str, Any] = {}
        self._name, self._use_locking, self._initial_decay = name, True, kwargs.get("decay", 0.0)
        self._slots: dict[str, dict[Any, Any]] = {}
        self._weights: list[Any] = []
        self._iterations: Any = None
        self.clipnorm, self.clipvalue = kwargs.get("clipnorm"), kwargs.get("clipvalue")

    def _set_hyper(self, name: str, value: Any) -> None:
        is_symbolic = callable(value) or is_tensor(value)
        if isinstance(self._hyper.get(name), Variable) and not is_symbolic:
            set_value(self._hyper[name], value)
        else:
            self._hyper[name] = value
            if isinstance(value, Trackable):
                self._track_trackable(value, name, overwrite=True)

    def _create_hypers(self) -> None:
        for name, value in sorted(self._hyper.items()):
            if not (callable(value) or is_tensor(value)):
                self._hyper[name] = self.add_weight(name, [], initializer=value)

    def _get_hyper(self, name: str, dtype: Any = None) -> Any:
        self._create_hypers()
        if isinstance(value := self._hyper[name], LearningRateSchedule):
            return value
        value = value() if callable(value) else value
        return cast(value, dtype) if dtype else value

    def __getattr__(self, name: str) -> Any:
        if (key := "learning_rate" if name == "lr" else name) in vars(self).get("_hyper", ()):
            return self._get_hyper(key)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if (key := "learning_rate" if name == "lr" else name) in vars(self).get("_hyper", ()):
            self._set_hyper(key, value)
        else:
            super().__setattr__(name, value)

    def _serialize_hyperparameter(self, name: str) -> Any:
        if isinstance(value := self._hyper[name], LearningRateSchedule):
            return catalogs.serialize(value)
        return get_value(value() if callable(value) else value)

    def add_weight(
        self, name: str, shape: Any, dtype: Any = None, initializer: Any = "zeros", trainable: bool | None = None
    ) -> Any:
        made = self._new_variable(name, shape, dtypes.as_dtype(dtype or dtypes.float32), initializer, bool(trainable))
        return self._track_trackable(made, name, overwrite=True)

    def _new_variable(self, name: str, shape: Any, dtype: Any, initializer: Any, trainable: bool = False) -> Any:
        if isinstance(initializer, str) or callable(initializer):
            initializer = functools.partial(initializers.get(initializer), shape, dtype=dtype)
        with init_scope():
            made = ResourceVariable(initializer, trainable, name=name, dtype=dtype)
        state.track_variable(made)
        return made

    @property
    def iterations(self) -> Any:
        if self._iterations is None:
            self.iterations = self.add_weight("iter", [], dtypes.int64)
        return self._iterations

    @iterations.setter
    def iterations(self, variable: Any) -> None:
        if self._iterations is not None:
            raise RuntimeError(
                "Cannot set `iterations` to a new Variable after the Optimizer weights have been created"
            )
        self._iterations = variable
        self._weights.append(variable)

    def add_slot(self, var: Any, slot_name: str, initializer: Any = "zeros") -> Any:
        slots = self._slots.setdefault(slot_name, {})
        if var not in slots:
            slots[var] = self._new_variable(
                f"{var.op.name}/{slot_name}", var.shape.as_list(), var.dtype.base_dtype, initializer
            )
            self._weights.append(slots[var])
        return slots[var]

    def get_slot(self, var: Any, slot_name: str) -> Any:
        return self._slots.get(slot_name, {}).get(var)

    def get_slot_names(self) -> list[str]:
        return list(self._slots)

    def _create_slots(self, var_list: list[Any]) -> None:
        """Subclasses call `add_slot` here."""

    def _prepare(self, var_list: list[Any]) -> None:
        """Subclasses make here the tensors that all their updates share."""

    def _decayed_lr(self, var_dtype: Any) -> Tensor:
        rate = self._get_hyper("learning_rate", var_dtype)
        if isinstance(rate, LearningRateSchedule):
            rate = cast(rate(cast(self.iterations, var_dtype)), var_dtype)
        if self._initial_decay > 0:
            rate /= 1.0 + self._get_hyper("decay", var_dtype) * cast(self.iterations, var_dtype)
        return rate

    def _clipped(self, grads: list[Any]) -> list[Any]:
        if self.clipnorm is not None:
            grads = [grad if grad is None else clip_by_norm(grad, self.clipnorm) for grad in grads]
        if self.clipvalue is not None:
            grads = [grad if grad is None else clip_by_value(grad, -self.clipvalue, self.clipvalue) for grad in grads]
        return grads

    def get_gradients(self, loss: Any, params: Any) -> list[Any]:
        params = nest.flatten(params)
        with name_scope(f"{self._name}/gradients"):
            grads = gradients(loss, params)
            for grad, param in zip(grads, params):
                if grad is None:
                    raise ValueError(
                        f"Variable {param} has `None` for gradient. Please make sure that all of your ops have a "
                        "gradient defined."
                    )
            return self._clipped(grads)

    def get_updates(self, loss: Any, params: Any) -> list[Any]:
        return [self.apply_gradients(zip(self.get_gradients(loss, params), params))]

    def minimize(self, loss: Callable[[], Any], var_list: Any, grad_loss: Any = None, name: str | None = None) -> Any:
        return self.apply_gradients(self._compute_gradients(loss, var_list, grad_loss), name)

    def _compute_gradients(
        self, loss: Callable[[], Any], var_list: Any, grad_loss: Any = None
    ) -> list[tuple[Any, Any]]:
        value = loss()
        variables = nest.flatten(var_list() if callable(var_list) else var_list)
        return list(zip(self._clipped(gradients(value, variables, grad_loss)), variables))

    def apply_gradients(self, grads_and_vars: Iterable[tuple[Any, Any]], name: str | None = None) -> Any:
        given = list(grads_and_vars)
        pairs = [(grad, var) for grad, var in given if grad is not None]
        if given and not pairs:
            raise ValueError(f"No gradients provided for any variable: {[var.name for _, var in given]}.")
        with name_scope(self._name):
            iterations = self.iterations
            self._create_hypers()
            self._create_slots([var for _, var in pairs])
            self._prepare([var for _, var in pairs])
            with name_scope(name or self._name), control_dependencies(self._updates_for(pairs)):
                return assign_add(iterations, 1).op

    def _updates_for(self, pairs: list[tuple[Any, Any]]) -> list[Any]:
        updates = []
        for grad, var in pairs:
            with name_scope(f"update_{var.op.name}"):
                if not isinstance(grad, IndexedSlices):
                    update = self._resource_apply_dense(convert_to_tensor(grad), var)
                elif var.constraint is not None:
                    raise RuntimeError("Cannot use a constraint function on a sparse variable.")
                else:
                    values, indices = sum_repeated_rows(grad.values, grad.indices)
                    update = self._resource_apply_sparse(values, var, indices)
                if var.constraint is not None:
                    with control_dependencies([update]):
                        update = var.assign(var.constraint(var))
                updates.append(update)
        return updates

    def _resource_apply_dense(self, grad: Tensor, var: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define _resource_apply_dense")

    def _resource_apply_sparse(self, grad: Tensor, var: Any, indices: Tensor) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define _resource_apply_sparse")

    def _resource_scatter_add(self, x: Any, i: Any, v: Any) -> Any:
        return convert_to_tensor(scatter_add(x, i, v))

    def _resource_scatter_update(self, x: Any, i: Any, v: Any) -> Any:
        return convert_to_tensor(scatter_update(x, i, v))

    @property
    def weights(self) -> list[Any]:
        return self._weights

    def variables(self) -> list[Any]:
        return self._weights

    def get_weights(self) -> list[np.ndarray]:
        return batch_get_value(self.weights)

    def set_weights(self, weights: Sequence[Any]) -> None:
        if len(weights) != len(self.weights):
            raise ValueError(
                f"You called `set_weights(weights)` on optimizer {self._name} with a weight list of length "
                f"{len(weights)}, but the optimizer was expecting {len(self.weights)} weights."
            )
        for own, value in zip(self.weights, weights):
            if int_shape(own) != np.shape(value):
                raise ValueError(
                    f"Optimizer weight shape {own.shape} not compatible with provided weight shape {np.shape(value)}"
                )
        batch_set_value(zip(self.weights, weights))

    def get_config(self) -> dict[str, Any]:
        limits = {"clipnorm": self.clipnorm, "clipvalue": self.clipvalue}
        return {"name": self._name} | {key: value for key, value in limits.items() if value is not None}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        config = {"learning_rate" if key == "lr" else key: value for key, value in config.items()}
        if isinstance(config.get("learning_rate"), dict):
            config["learning_rate"] = deserialize_schedule(config["learning_rate"], custom_objects)
        return cls(**config)


class TFOptimizer(AutoTrackable):
    def __init__(self, optimizer: Any, iterations: Any = None) -> None:
        self.optimizer = optimizer
        with name_scope("TFOptimizer"):
            self.iterations = variable(0, "int64", "iterations") if iterations is None else iterations
        self._track_trackable(self.iterations, "global_step")

    def get_updates(self, loss: Any, params: Any) -> list[Any]:
        before = set(global_variables())
        update = self.optimizer.apply_gradients(self.optimizer.compute_gradients(loss, params), self.iterations)
        for made in global_variables():
            if made not in before:
                state.track_variable(made)
        return [update]

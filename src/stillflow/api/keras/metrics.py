"""Keras's stateful metrics: the base class, and those that add values up."""

from __future__ import annotations

import abc
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones_like
from stillflow.api.keras import state
from stillflow.api.keras.layer import Layer
from stillflow.api.losses.weights import squeeze_or_expand
from stillflow.api.math.reductions import reduce_mean, reduce_sum
from stillflow.api.variables.variable import VariableAggregation, VariableSynchronization
from stillflow.graph import dtypes, nest
from stillflow.graph.scopes import control_dependencies, init_scope
from stillflow.ops import Tensor, raw


def _noting_update(update_state: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(update_state)
    def noted(self: Metric, *args: Any, **kwargs: Any) -> Any:
        earlier = len(self._updates)
        update = update_state(self, *args, **kwargs)
        if update is not None:
            del self._updates[earlier:]  # What a parent class noted during this call is part of this update.
            self.add_update(update)
        return update

    return noted


class Metric(Layer, abc.ABC):
    """Keeps its state in weights. What `update_state` returns joins `updates`, and `result` only reads."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "update_state" in vars(cls):
            cls.update_state = _noting_update(cls.update_state)  # type: ignore[method-assign]

    def __init__(self, name: str | None = None, dtype: Any = None, **kwargs: Any) -> None:
        super().__init__(name=name, dtype=dtype or dtypes.float32, **kwargs)
        self.stateful = self.built = True

    @abc.abstractmethod
    def update_state(self, *args: Any, **kwargs: Any) -> Any: ...

    @abc.abstractmethod
    def result(self) -> Any: ...

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """The result after an update."""
        update = self.update_state(*args, **kwargs)
        with control_dependencies([] if update is None else nest.flatten(update)):
            result = raw.Identity(self.result())
        result._metric_obj = self
        return result

    def add_weight(  # type: ignore[override]
        self,
        name: str,
        shape: Any = (),
        aggregation: Any = VariableAggregation.SUM,
        synchronization: Any = VariableSynchronization.ON_READ,
        initializer: Any = None,
        dtype: Any = None,
    ) -> Any:
        """The variable is in no collection, so no checkpoint holds it."""
        with init_scope():
            return super().add_weight(
                name,
                shape,
                dtype,
                initializer,
                trainable=False,
                synchronization=synchronization,
                aggregation=aggregation,
                collections=[],
            )

    def reset_states(self) -> None:
        for variable in self.variables:
            variable.load(np.zeros(variable.shape.as_list()), state.get_session([variable]))

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "dtype": self.dtype}


def _weighted(values: Any, sample_weight: Any, dtype: Any, fold: Callable[..., Tensor]) -> tuple[Tensor, Tensor]:
    """The values and a weight for each. Axes that the weights lack at the end are folded away."""
    values, _, weights = squeeze_or_expand(cast(values, dtype), None, cast(sample_weight, dtype))
    rank, weight_rank = values.static_shape.rank, weights.static_shape.rank
    if rank and weight_rank and weight_rank < rank:
        values = fold(values, list(range(weight_rank, rank)))
    return values, weights * ones_like(values)


class Sum(Metric):
    def __init__(self, name: str | None = "sum", dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.total = self.add_weight("total", initializer="zeros")

    def update_state(self, values: Any, sample_weight: Any = None) -> Any:
        if sample_weight is not None:
            values = raw.Mul(*_weighted(values, sample_weight, self.dtype, reduce_sum))
        return self.total.assign_add(reduce_sum(cast(values, self.dtype)))

    def result(self) -> Tensor:
        return raw.Identity(self.total)


class Mean(Metric):
    def __init__(self, name: str | None = "mean", dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.total = self.add_weight("total", initializer="zeros")
        self.count = self.add_weight("count", initializer="zeros")

    def update_state(self, values: Any, sample_weight: Any = None) -> Any:
        if sample_weight is None:
            values = cast(values, self.dtype)
            amount = cast(raw.Size(values), self.dtype)
        else:
            values, weights = _weighted(values, sample_weight, self.dtype, reduce_mean)
            values, amount = values * weights, reduce_sum(weights)
        with control_dependencies([self.total.assign_add(reduce_sum(values))]):
            return self.count.assign_add(amount)

    def result(self) -> Tensor:
        return raw.DivNoNan(self.total, self.count)

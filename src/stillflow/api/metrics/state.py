"""The local variables in which metrics add up, and how a metric is made from them."""

from collections.abc import Callable, Iterable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import zeros
from stillflow.api.losses.weights import broadcast_weights
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.variables.assignments import assign_add
from stillflow.api.variables.creation import create_variable
from stillflow.graph import dtypes
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import add_to_collections
from stillflow.ops import Tensor, raw

Names = Iterable[str] | None  # of collections
Metric = tuple[Any, Any]  # the value so far, and what updates it


def metric_variable(shape: Any, dtype: Any, validate_shape: bool = True, name: str | None = None) -> Any:
    collections = [GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES]
    return create_variable(lambda: zeros(shape, dtype), False, collections, validate_shape, name=name)


def running_total(name: str, amount: Tensor, shape: Any = ()) -> Metric:
    """A new variable, and its value once `amount` has been added."""
    variable = metric_variable(shape, amount.dtype.base_dtype, name=name)
    return variable, assign_add(variable, amount)


def weighted(values: Tensor, weights: Any) -> Tensor:
    return values if weights is None else values * broadcast_weights(cast(weights, values.dtype), values)


def total_weight(values: Tensor, weights: Any) -> Tensor:
    if weights is None:
        return cast(raw.Size(values), values.dtype)
    return reduce_sum(broadcast_weights(cast(weights, values.dtype), values))


def running_count(truths: Tensor, weights: Any) -> Metric:
    return running_total("count", reduce_sum(weighted(cast(truths, dtypes.float32), weights)))


def derived(formula: Callable[..., Any], *parts: Metric) -> Metric:
    """Applies one formula to the values of the parts, and to their updates."""
    values, updates = zip(*parts)
    return raw.Identity(formula(*values), name="value"), raw.Identity(formula(*updates), name="update_op")


def published(metric: Metric, metrics_collections: Names, updates_collections: Names) -> Metric:
    for names, part in zip((metrics_collections, updates_collections), metric):
        if names:
            add_to_collections(names, part)
    return metric


def published_value(v: Any, collections: Names) -> Tensor:
    return published((raw.Identity(v), None), collections, None)[0]


def snapshot(total: Metric) -> Metric:
    """A running total as a metric, whose value is a tensor."""
    return raw.Identity(total[0]), total[1]

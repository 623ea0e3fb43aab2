"""Metrics that are a weighted mean over all batches."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones_like, zeros_like
from stillflow.api.losses.weights import squeeze_or_expand
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.metrics.state import Metric, Names, derived, published, running_total, total_weight, weighted
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import dtypes
from stillflow.ops import Tensor, raw


def safe_ratio(total: Tensor, count: Tensor) -> Tensor:
    """Zero until the count is positive."""
    return raw.DivNoNan(total, raw.Maximum(count, 0))


def mean(
    values: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "mean", [values, weights]):
        values, _, weights = squeeze_or_expand(cast(values, dtypes.float32), None, weights)
        total = running_total("total", reduce_sum(weighted(values, weights)))
        count = running_total("count", total_weight(values, weights))
        return published(derived(safe_ratio, total, count), metrics_collections, updates_collections)


def mean_tensor(
    values: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    """A mean for each element."""
    with variable_scope(name, "mean", [values, weights]):
        values, _, weights = squeeze_or_expand(cast(values, dtypes.float32), None, weights)
        total = running_total("total_tensor", weighted(values, weights), values.get_shape())
        count = running_total("count_tensor", weighted(ones_like(values), weights), values.get_shape())
        return published(derived(safe_ratio, total, count), metrics_collections, updates_collections)


def accuracy(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    predictions, labels, weights = squeeze_or_expand(predictions, labels, weights)
    return mean(
        raw.Equal(cast(predictions, labels.dtype), labels),
        weights,
        metrics_collections,
        updates_collections,
        name or "accuracy",
    )


def percentage_below(
    values: Any,
    threshold: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    return mean(
        raw.Less(values, threshold),
        weights,
        metrics_collections,
        updates_collections,
        name or "percentage_below_threshold",
    )


def mean_absolute_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    predictions, labels, weights = squeeze_or_expand(predictions, labels, weights)
    return mean(
        raw.Abs(predictions - labels), weights, metrics_collections, updates_collections, name or "mean_absolute_error"
    )


def mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    predictions, labels, weights = squeeze_or_expand(predictions, labels, weights)
    return mean(
        raw.SquaredDifference(labels, predictions),
        weights,
        metrics_collections,
        updates_collections,
        name or "mean_squared_error",
    )


def root_mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    value, update = mean_squared_error(labels, predictions, weights, name=name or "root_mean_squared_error")
    return published((raw.Sqrt(value), raw.Sqrt(update)), metrics_collections, updates_collections)


def mean_relative_error(
    labels: Any,
    predictions: Any,
    normalizer: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    """Where the normalizer is zero, so is the error."""
    predictions, labels, weights = squeeze_or_expand(predictions, labels, weights)
    normalizer, predictions, _ = squeeze_or_expand(normalizer, predictions, None)
    errors = raw.Select(raw.Equal(normalizer, 0), zeros_like(labels), raw.Abs(labels - predictions) / normalizer)
    return mean(errors, weights, metrics_collections, updates_collections, name or "mean_relative_error")


def mean_cosine_distance(
    labels: Any,
    predictions: Any,
    dim: int,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    predictions, labels, weights = squeeze_or_expand(predictions, labels, weights)
    cosines = reduce_sum(predictions * labels, [dim], keepdims=True)
    value, update = mean(cosines, weights, name=name or "mean_cosine_distance")
    return published((1 - value, 1 - update), metrics_collections, updates_collections)

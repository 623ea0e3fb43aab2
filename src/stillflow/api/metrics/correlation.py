"""Covariance and correlation, merged batch by batch about the running means (Chan, Golub and LeVeque, 1979)."""

import math
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.losses.weights import squeeze_or_expand
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.metrics.state import Metric, Names, derived, metric_variable, published, total_weight, weighted
from stillflow.api.variables.assignments import assign_add
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import dtypes
from stillflow.graph.scopes import control_dependencies
from stillflow.ops import Tensor, raw


def _unbiased(comoment: Tensor, count: Tensor) -> Tensor:
    return raw.Select(count <= 1, math.nan, comoment / (count - 1))


def streaming_covariance(
    predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    """Weights count as repeats."""
    with variable_scope(name, "covariance", [predictions, labels, weights]):
        x, y, weights = squeeze_or_expand(cast(predictions, dtypes.float32), cast(labels, dtypes.float32), weights)
        names = "count", "mean_prediction", "mean_label", "comoment"
        count, mean_x, mean_y, comoment = (metric_variable([], dtypes.float32, name=each) for each in names)
        added = total_weight(x, weights)
        batch_x, batch_y = (raw.DivNoNan(reduce_sum(weighted(each, weights)), added) for each in (x, y))
        share, shift_x, shift_y = raw.DivNoNan(added, count + added), batch_x - mean_x, batch_y - mean_y
        gained = reduce_sum(weighted((x - batch_x) * (y - batch_y), weights)) + shift_x * shift_y * share * count
        with control_dependencies([gained]):
            moves = [assign_add(mean_x, shift_x * share), assign_add(mean_y, shift_y * share)]
        with control_dependencies(moves):
            totals = (comoment, assign_add(comoment, gained)), (count, assign_add(count, added))
        return published(derived(_unbiased, *totals), metrics_collections, updates_collections)


def streaming_pearson_correlation(
    predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "pearson_r", [predictions, labels, weights]):
        x, y, weights = squeeze_or_expand(predictions, labels, weights)
        pairs = {"covariance": (x, y), "variance_predictions": (x, x), "variance_labels": (y, y)}
        parts = [streaming_covariance(*pair, weights, name=scope) for scope, pair in pairs.items()]
        metric = derived(lambda both, of_x, of_y: both / (raw.Sqrt(of_x) * raw.Sqrt(of_y)), *parts)
        return published(metric, metrics_collections, updates_collections)

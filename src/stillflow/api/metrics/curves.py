"""Areas under, and points on, the ROC and precision-recall curves, from counts at a grid of thresholds."""

from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones_like
from stillflow.api.control_flow.ordering import group
from stillflow.api.math.reductions import argmin, reduce_max, reduce_sum
from stillflow.api.metrics.means import safe_ratio
from stillflow.api.metrics.state import Metric, Names, derived, published
from stillflow.api.metrics.thresholds import EPSILON, fraction, tallies
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import dtypes
from stillflow.ops import Tensor, raw

_CURVE_EPSILON = 1e-6

# The height of the strip between two neighbouring points.
_HEIGHTS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "trapezoidal": lambda left, right: (left + right) / 2,
    "careful_interpolation": lambda left, right: (left + right) / 2,
    "minoring": raw.Minimum,
    "majoring": raw.Maximum,
}


def _grid(count: int, last: float = 1 + EPSILON) -> list[float]:
    return [-EPSILON, *(step / (count - 1) for step in range(1, count - 1)), last]


def check_curve(curve: str) -> None:
    if curve not in ("ROC", "PR"):
        raise ValueError(f"curve must be either ROC or PR, {curve} unknown")


def _check_rate(name: str, rate: float) -> None:
    if not 0 <= rate <= 1:
        raise ValueError(f"`{name}` must be in the range [0, 1].")


def _points(curve: str, epsilon: float, tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> tuple[Tensor, Tensor]:
    recall = (tp + epsilon) / (tp + fn + epsilon)
    return (fp / (fp + tn + epsilon), recall) if curve == "ROC" else (recall, (tp + epsilon) / (tp + fp + epsilon))


def interpolated_pr_area(tp: Tensor, fn: Tensor, fp: Tensor) -> Tensor:
    """Between thresholds the counts are linear, not the precision (Davis and Goadrich, 2006)."""
    predicted, gained = tp + fp, tp[:-1] - tp[1:]
    more, fewer = predicted[:-1], predicted[1:]
    slope = safe_ratio(gained, more - fewer)
    growth = raw.Select((more > 0) & (fewer > 0), safe_ratio(more, fewer), ones_like(fewer))
    return reduce_sum(safe_ratio(slope * (gained + (tp[1:] - slope * fewer) * raw.Log(growth)), (tp + fn)[1:]))


def auc(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    curve: str = "ROC",
    name: str | None = None,
    summation_method: str = "trapezoidal",
    thresholds: Sequence[float] | None = None,
) -> Metric:
    check_curve(curve)
    if summation_method not in _HEIGHTS:
        raise ValueError(f"Invalid summation_method: {summation_method}")

    def area(tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> Tensor:
        if (curve, summation_method) == ("PR", "careful_interpolation"):
            return interpolated_pr_area(tp, fn, fp)
        x, y = _points(curve, _CURVE_EPSILON, tp, fn, tn, fp)
        return reduce_sum((x[:-1] - x[1:]) * _HEIGHTS[summation_method](y[:-1], y[1:]))

    grid = _grid(num_thresholds) if thresholds is None else [-EPSILON, *sorted(thresholds), 1 + EPSILON]
    with variable_scope(name, "auc", [labels, predictions, weights]):
        return published(
            derived(area, *tallies(labels, predictions, grid, weights)), metrics_collections, updates_collections
        )


def streaming_curve_points(
    labels: Any = None,
    predictions: Any = None,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    curve: str = "ROC",
    name: str | None = None,
) -> Metric:
    check_curve(curve)
    with variable_scope(name, "curve_points", [labels, predictions, weights]):
        values, updates = zip(*tallies(labels, predictions, _grid(num_thresholds), weights))
        points = raw.Pack(list(_points(curve, _CURVE_EPSILON, *values)), axis=1)
        return published((points, group(*updates)), metrics_collections, updates_collections)


def _nearest(rates: Tensor, target: float) -> Tensor:
    return argmin(raw.Abs(rates - target), 0, output_type=dtypes.int32)


def sensitivity_at_specificity(
    labels: Any,
    predictions: Any,
    specificity: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    _check_rate("specificity", specificity)

    def sensitivity(tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> Tensor:
        return fraction(tp, fn)[_nearest(fraction(tn, fp), specificity)]

    with variable_scope(name, "sensitivity_at_specificity", [labels, predictions, weights]):
        counts = tallies(labels, predictions, _grid(num_thresholds), weights)
        return published(derived(sensitivity, *counts), metrics_collections, updates_collections)


def specificity_at_sensitivity(
    labels: Any,
    predictions: Any,
    sensitivity: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    _check_rate("sensitivity", sensitivity)

    def specificity(tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> Tensor:
        # Reversed, so that of equally near thresholds the highest wins.
        return fraction(tn, fp)[::-1][_nearest(fraction(tp, fn)[::-1], sensitivity)]

    with variable_scope(name, "specificity_at_sensitivity", [labels, predictions, weights]):
        counts = tallies(labels, predictions, _grid(num_thresholds, 1 - EPSILON), weights)
        return published(derived(specificity, *counts), metrics_collections, updates_collections)


def recall_at_precision(
    labels: Any,
    predictions: Any,
    precision: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
    strict_mode: bool = False,
) -> Metric:
    """At the nearest precision or, with `strict_mode`, at the first threshold that reaches it."""
    _check_rate("precision", precision)

    def recall(tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> Tensor:
        precisions, recalls = fraction(tp, fp), fraction(tp, fn)
        if not strict_mode:
            return recalls[_nearest(precisions, precision)]
        return reduce_max(recalls * cast(precisions >= precision, dtypes.float32))

    with variable_scope(name, "recall_at_precision", [labels, predictions, weights]):
        counts = tallies(labels, predictions, _grid(num_thresholds), weights)
        return published(derived(recall, *counts), metrics_collections, updates_collections)


def precision_at_recall(
    labels: Any,
    predictions: Any,
    target_recall: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    """At the highest threshold that reaches the recall."""
    _check_rate("target_recall", target_recall)

    def precision(tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> Tensor:
        reached = fraction(tp, fn) >= target_recall
        last = reduce_max(raw.Range(0, raw.Size(tp), 1) * cast(reached, dtypes.int32))
        return fraction(tp, fp)[last]

    with variable_scope(name, "precision_at_recall", [labels, predictions, weights]):
        counts = tallies(labels, predictions, _grid(num_thresholds), weights)
        return published(derived(precision, *counts), metrics_collections, updates_collections)


def f1_score(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    """The best at any threshold."""

    def best(tp: Tensor, fn: Tensor, fp: Tensor) -> Tensor:
        precision, recall = fraction(tp, fp), fraction(tp, fn)
        return reduce_max(2 * precision * recall / (precision + recall + EPSILON))

    with variable_scope(name, "f1", [labels, predictions, weights]):
        outcomes = "true_positives", "false_negatives", "false_positives"
        counts = tallies(labels, predictions, _grid(num_thresholds), weights, outcomes)
        return published(derived(best, *counts), metrics_collections, updates_collections)

"""Metrics of predictions that are true or false."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.losses.weights import squeeze_or_expand
from stillflow.api.metrics.means import safe_ratio
from stillflow.api.metrics.state import Metric, Names, derived, published, running_count, snapshot
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import dtypes

# For each outcome, the label and the prediction that make it.
OUTCOMES = {
    "true_positives": (True, True),
    "false_negatives": (True, False),
    "true_negatives": (False, False),
    "false_positives": (False, True),
}


def _tally(outcome: str, labels: Any, predictions: Any, weights: Any) -> Metric:
    predictions, labels, weights = squeeze_or_expand(cast(predictions, dtypes.bool), cast(labels, dtypes.bool), weights)
    label, prediction = OUTCOMES[outcome]
    return running_count((labels if label else ~labels) & (predictions if prediction else ~predictions), weights)


def share(outcome: str, rest: str, labels: Any, predictions: Any, weights: Any) -> Metric:
    """How often the first of two outcomes came about."""
    counts = []
    for each in (outcome, rest):
        with variable_scope(None, each):
            counts.append(_tally(each, labels, predictions, weights))
    return derived(lambda part, other: safe_ratio(part, part + other), *counts)


def true_positives(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "true_positives", [labels, predictions, weights]):
        return published(
            snapshot(_tally("true_positives", labels, predictions, weights)), metrics_collections, updates_collections
        )


def false_negatives(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "false_negatives", [labels, predictions, weights]):
        return published(
            snapshot(_tally("false_negatives", labels, predictions, weights)), metrics_collections, updates_collections
        )


def true_negatives(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "true_negatives", [labels, predictions, weights]):
        return published(
            snapshot(_tally("true_negatives", labels, predictions, weights)), metrics_collections, updates_collections
        )


def false_positives(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "false_positives", [labels, predictions, weights]):
        return published(
            snapshot(_tally("false_positives", labels, predictions, weights)), metrics_collections, updates_collections
        )


def precision(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "precision", [labels, predictions, weights]):
        metric = share("true_positives", "false_positives", labels, predictions, weights)
        return published(metric, metrics_collections, updates_collections)


def recall(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "recall", [labels, predictions, weights]):
        metric = share("true_positives", "false_negatives", labels, predictions, weights)
        return published(metric, metrics_collections, updates_collections)

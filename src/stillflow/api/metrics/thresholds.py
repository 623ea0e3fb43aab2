"""Metrics of probabilities, each of which counts as true at the thresholds that it exceeds."""

from collections.abc import Iterable, Sequence
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.assertions.values import assert_greater_equal, assert_less_equal
from stillflow.api.losses.weights import squeeze_or_expand
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.metrics.binary import OUTCOMES
from stillflow.api.metrics.state import Metric, Names, derived, published, running_total, snapshot, weighted
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import control_dependencies
from stillflow.ops import Tensor, raw

EPSILON = 1e-7


def checked_probabilities(predictions: Any) -> Tensor:
    predictions, message = convert_to_tensor(predictions), "predictions must be in [0, 1]"
    low, high = (cast(limit, predictions.dtype) for limit in (0.0, 1.0))
    checks = [
        assert_greater_equal(predictions, low, message=message),
        assert_less_equal(predictions, high, message=message),
    ]
    with control_dependencies(checks):
        return raw.Identity(predictions)


def tallies(
    labels: Any, predictions: Any, thresholds: Sequence[float], weights: Any, outcomes: Iterable[str] = OUTCOMES
) -> list[Metric]:
    """For each outcome, its running count at each threshold."""
    predictions = cast(checked_probabilities(predictions), dtypes.float32)
    predictions, labels, weights = squeeze_or_expand(predictions, cast(labels, dtypes.bool), weights)
    outcomes = list(outcomes)
    counts = outcome_counts(labels, predictions, thresholds, weights, outcomes)
    return [running_total(outcome, count, [len(thresholds)]) for outcome, count in zip(outcomes, counts)]


def confusion_matrix_at_thresholds(
    labels: Any, predictions: Any, thresholds: Sequence[float], weights: Any = None, includes: Any = None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The running counts and their updates, under the initials of the outcomes."""
    outcomes = {"".join(word[0] for word in outcome.split("_")): outcome for outcome in OUTCOMES}
    if unknown := set(includes or ()) - outcomes.keys():
        raise ValueError(f"Invalid key: {sorted(unknown)}. The keys are {list(outcomes)}.")
    keys = [key for key in outcomes if includes is None or key in includes]
    totals = dict(zip(keys, tallies(labels, predictions, thresholds, weights, map(outcomes.__getitem__, keys))))
    return {key: total[0] for key, total in totals.items()}, {key: total[1] for key, total in totals.items()}


def outcome_counts(
    labels: Tensor, predictions: Tensor, thresholds: Sequence[float], weights: Any, outcomes: Iterable[str]
) -> list[Tensor]:
    """For each outcome, its count in one batch at each threshold."""
    above = raw.Reshape(predictions, [1, -1]) > raw.Reshape(cast(list(thresholds), dtypes.float32), [-1, 1])
    totals = []
    for outcome in outcomes:
        label, prediction = OUTCOMES[outcome]
        amounts = weighted(cast(labels if label else ~labels, dtypes.float32), weights)
        counts = reduce_sum(cast(above if prediction else ~above, dtypes.float32) * raw.Reshape(amounts, [1, -1]), 1)
        totals.append(counts)
    return totals


def fraction(part: Tensor, rest: Tensor) -> Tensor:
    return part / (part + rest + EPSILON)


def shares(outcome: str, rest: str, labels: Any, predictions: Any, thresholds: Sequence[float], weights: Any) -> Metric:
    """At each threshold, how often the first of two outcomes came about."""
    order = [each for each in OUTCOMES if each in (outcome, rest)]
    totals = dict(zip(order, tallies(labels, predictions, thresholds, weights, order)))
    return derived(fraction, totals[outcome], totals[rest])


def true_positives_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Sequence[float],
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "true_positives", [labels, predictions, weights]):
        (total,) = tallies(labels, predictions, thresholds, weights, ["true_positives"])
        return published(snapshot(total), metrics_collections, updates_collections)


def false_negatives_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Sequence[float],
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "false_negatives", [labels, predictions, weights]):
        (total,) = tallies(labels, predictions, thresholds, weights, ["false_negatives"])
        return published(snapshot(total), metrics_collections, updates_collections)


def true_negatives_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Sequence[float],
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "true_negatives", [labels, predictions, weights]):
        (total,) = tallies(labels, predictions, thresholds, weights, ["true_negatives"])
        return published(snapshot(total), metrics_collections, updates_collections)


def false_positives_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Sequence[float],
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "false_positives", [labels, predictions, weights]):
        (total,) = tallies(labels, predictions, thresholds, weights, ["false_positives"])
        return published(snapshot(total), metrics_collections, updates_collections)


def precision_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Sequence[float],
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "precision_at_thresholds", [labels, predictions, weights]):
        metric = shares("true_positives", "false_positives", labels, predictions, thresholds, weights)
        return published(metric, metrics_collections, updates_collections)


def recall_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Sequence[float],
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "recall_at_thresholds", [labels, predictions, weights]):
        metric = shares("true_positives", "false_negatives", labels, predictions, thresholds, weights)
        return published(metric, metrics_collections, updates_collections)

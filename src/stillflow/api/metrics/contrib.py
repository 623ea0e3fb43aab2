"""`contrib.metrics`: mostly `tf.metrics` with the predictions first."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones_like
from stillflow.api.gather.sorting import in_top_k
from stillflow.api.losses.weights import squeeze_or_expand
from stillflow.api.math.reductions import reduce_mean, reduce_sum
from stillflow.api.metrics import binary, classes, curves, means, ranking
from stillflow.api.metrics import thresholds as at_thresholds
from stillflow.api.metrics.state import Metric, Names, published, running_count, snapshot
from stillflow.api.old_calls import also_called_as
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def _predictions_first(metric: Callable[..., Metric]) -> Callable[..., Metric]:
    labels, predictions, *others = inspect.signature(metric).parameters.values()
    signature = inspect.Signature([predictions, labels, *others])

    @functools.wraps(metric)
    def streaming(*args: Any, **kwargs: Any) -> Metric:
        return metric(**signature.bind(*args, **kwargs).arguments)

    streaming.__signature__ = signature  # type: ignore[attr-defined]
    return streaming


streaming_accuracy = _predictions_first(means.accuracy)
streaming_mean_absolute_error = _predictions_first(means.mean_absolute_error)
streaming_mean_cosine_distance = _predictions_first(means.mean_cosine_distance)
streaming_mean_relative_error = _predictions_first(means.mean_relative_error)
streaming_mean_squared_error = _predictions_first(means.mean_squared_error)
streaming_root_mean_squared_error = _predictions_first(means.root_mean_squared_error)
streaming_true_positives = _predictions_first(binary.true_positives)
streaming_false_negatives = _predictions_first(binary.false_negatives)
streaming_true_negatives = _predictions_first(binary.true_negatives)
streaming_false_positives = _predictions_first(binary.false_positives)
streaming_precision = _predictions_first(binary.precision)
streaming_recall = _predictions_first(binary.recall)
streaming_precision_at_thresholds = _predictions_first(at_thresholds.precision_at_thresholds)
streaming_recall_at_thresholds = _predictions_first(at_thresholds.recall_at_thresholds)
streaming_auc = _predictions_first(curves.auc)
streaming_sensitivity_at_specificity = _predictions_first(curves.sensitivity_at_specificity)
streaming_specificity_at_sensitivity = _predictions_first(curves.specificity_at_sensitivity)
streaming_mean_iou = _predictions_first(classes.mean_iou)
streaming_sparse_average_precision_at_k = _predictions_first(ranking.average_precision_at_k)
streaming_sparse_precision_at_k = _predictions_first(ranking.precision_at_k)
streaming_sparse_recall_at_k = _predictions_first(ranking.recall_at_k)


def _count_at_thresholds(outcome: str) -> Callable[..., Metric]:
    def streaming(predictions: Any, labels: Any, thresholds: Sequence[float], weights: Any = None) -> Metric:
        return at_thresholds.tallies(labels, predictions, thresholds, weights, [outcome])[0]

    return streaming


streaming_true_positives_at_thresholds = _count_at_thresholds("true_positives")
streaming_false_negatives_at_thresholds = _count_at_thresholds("false_negatives")
streaming_true_negatives_at_thresholds = _count_at_thresholds("true_negatives")
streaming_false_positives_at_thresholds = _count_at_thresholds("false_positives")


def streaming_false_positive_rate(
    predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "false_positive_rate", [predictions, labels, weights]):
        metric = binary.share("false_positives", "true_negatives", labels, predictions, weights)
        return published(metric, metrics_collections, updates_collections)


def streaming_false_positive_rate_at_thresholds(
    predictions: Any,
    labels: Any,
    thresholds: Sequence[float],
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "false_positive_rate_at_thresholds", [predictions, labels, weights]):
        metric = at_thresholds.shares("false_positives", "true_negatives", labels, predictions, thresholds, weights)
        return published(metric, metrics_collections, updates_collections)


def streaming_false_negative_rate(
    predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "false_negative_rate", [predictions, labels, weights]):
        metric = binary.share("false_negatives", "true_positives", labels, predictions, weights)
        return published(metric, metrics_collections, updates_collections)


def streaming_false_negative_rate_at_thresholds(
    predictions: Any,
    labels: Any,
    thresholds: Sequence[float],
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "false_negative_rate_at_thresholds", [predictions, labels, weights]):
        metric = at_thresholds.shares("false_negatives", "true_positives", labels, predictions, thresholds, weights)
        return published(metric, metrics_collections, updates_collections)


def streaming_recall_at_k(
    predictions: Any,
    labels: Any,
    k: int,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    return means.mean(
        in_top_k(predictions, labels, k), weights, metrics_collections, updates_collections, name or f"recall_at_{k}"
    )


def streaming_sparse_precision_at_top_k(
    top_k_predictions: Any,
    labels: Any,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    return ranking.precision_at_top_k(
        labels, top_k_predictions, None, class_id, weights, metrics_collections, updates_collections, name
    )


def sparse_recall_at_top_k(
    labels: Any,
    top_k_predictions: Any,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    return ranking.recall_at_top_k(
        labels, top_k_predictions, None, class_id, weights, metrics_collections, updates_collections, name
    )


def count(
    values: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "count", [values, weights]):
        values, _, weights = squeeze_or_expand(values, None, weights)
        total = running_count(ones_like(values, dtypes.float32), weights)
        return published(snapshot(total), metrics_collections, updates_collections)


def accuracy(predictions: Any, labels: Any, weights: Any = None, name: str | None = None) -> Tensor:
    """Of this batch alone."""
    predictions, labels = convert_to_tensor(predictions), convert_to_tensor(labels)
    if not (labels.dtype.is_integer or labels.dtype in (dtypes.bool, dtypes.string)):
        raise ValueError(f"Labels should have bool, integer, or string dtype, not {labels.dtype!r}")
    if not labels.dtype.is_compatible_with(predictions.dtype):
        raise ValueError(
            f"Dtypes of predictions and labels should match. "
            f"Given: predictions ({predictions.dtype!r}) and labels ({labels.dtype!r})"
        )
    with name_scope(name, "accuracy", [predictions, labels]):
        right = cast(raw.Equal(predictions, labels), dtypes.float32)
        if weights is None:
            return reduce_mean(right)
        return reduce_sum(right * weights) / reduce_sum(ones_like(right) * weights)


def _rows_of_predictions(predictions: Any, labels: Any, *args: Any, **kwargs: Any) -> Tensor:
    return classes.confusion_matrix(predictions, labels, *args, **kwargs)


confusion_matrix = also_called_as(
    _rows_of_predictions, when=lambda *args, **kwargs: len(args) < 2 and not Change.CONFUSION_ROWS_ARE_LABELS
)(classes.confusion_matrix)


def aggregate_metrics(*value_update_tuples: Metric) -> tuple[list[Any], list[Any]]:
    if not value_update_tuples:
        raise ValueError("Expected at least one value_tensor/update_op pair")
    return [value for value, _ in value_update_tuples], [update for _, update in value_update_tuples]


def aggregate_metric_map(names_to_tuples: Mapping[str, Metric]) -> tuple[dict[str, Any], dict[str, Any]]:
    values, updates = aggregate_metrics(*names_to_tuples.values())
    return dict(zip(names_to_tuples, values)), dict(zip(names_to_tuples, updates))

"""Metrics of predictions that name one of several classes."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones_like
from stillflow.api.assertions.values import assert_less, assert_non_negative
from stillflow.api.losses.weights import remove_squeezable_dimensions
from stillflow.api.math.reductions import reduce_max, reduce_mean, reduce_sum
from stillflow.api.metrics.means import safe_ratio
from stillflow.api.metrics.state import Metric, Names, derived, published, running_total
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.ops import Tensor, raw


def confusion_matrix(
    labels: Any,
    predictions: Any,
    num_classes: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    weights: Any = None,
) -> Tensor:
    """A row for each label and a column for each prediction."""
    with name_scope(name, "confusion_matrix", [labels, predictions, num_classes, weights]):
        rows, columns = (cast(each, dtypes.int64) for each in remove_squeezable_dimensions(labels, predictions))
        if num_classes is None:
            size = raw.Maximum(raw.Maximum(reduce_max(rows), reduce_max(columns)), -1) + 1
        else:
            size = raw.Maximum(cast(num_classes, dtypes.int64), 0)
        checks = []
        for role, classes in (("labels", rows), ("predictions", columns)):
            checks.append(assert_non_negative(classes, message=f"`{role}` contains negative values"))
            checks.append(assert_less(classes, size, message=f"`{role}` out of bound"))
        amounts = ones_like(columns, dtype) if weights is None else cast(weights, dtype)
        columns.get_shape().assert_is_compatible_with(amounts.get_shape())
        with control_dependencies(checks):
            cells = raw.Pack([rows, columns], axis=1)
        cells.static_shape.with_rank(2)
        return raw.ScatterNd(cells, amounts, [size, size])


def _vectors(labels: Any, predictions: Any, weights: Any) -> tuple[Tensor, Tensor, Any]:
    labels, predictions = (raw.Reshape(cast(each, dtypes.int64), [-1]) for each in (labels, predictions))
    predictions.get_shape().assert_is_compatible_with(labels.get_shape())
    if weights is not None and (weights := convert_to_tensor(weights)).static_shape.rank != 0:
        weights = raw.Reshape(weights, [-1])
    return labels, predictions, weights


def mean_iou(
    labels: Any,
    predictions: Any,
    num_classes: int,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    """Over the classes that have been seen or predicted. The update gives the confusion matrix."""
    with variable_scope(name, "mean_iou", [labels, predictions, weights]):
        convert_to_tensor(predictions).get_shape().assert_is_compatible_with(convert_to_tensor(labels).get_shape())
        labels, predictions, weights = _vectors(labels, predictions, weights)
        batch = confusion_matrix(labels, predictions, num_classes, dtypes.float64, weights=weights)
        matrix, update = running_total("total_confusion_matrix", batch, [num_classes, num_classes])
        overlaps = raw.DiagPart(matrix)
        unions = reduce_sum(matrix, 0) + reduce_sum(matrix, 1) - overlaps
        seen = reduce_sum(cast(raw.NotEqual(unions, 0), dtypes.float64))
        value = cast(safe_ratio(reduce_sum(safe_ratio(overlaps, unions)), seen), dtypes.float32, "mean_iou")
        return published((value, update), metrics_collections, updates_collections)


def _by_class(name: str, amounts: Tensor, classes: Tensor, count: int) -> Metric:
    return running_total(name, raw.ScatterNd(classes[:, None], amounts, [count]), [count])


def mean_per_class_accuracy(
    labels: Any,
    predictions: Any,
    num_classes: int,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    """The update gives the accuracy of each class."""
    with variable_scope(name, "mean_accuracy", [labels, predictions, weights]):
        labels, predictions, weights = _vectors(labels, predictions, weights)
        amounts = ones_like(labels, dtypes.float32) * cast(1 if weights is None else weights, dtypes.float32)
        total = _by_class("total", amounts, labels, num_classes)
        right = _by_class("count", amounts * cast(raw.Equal(labels, predictions), dtypes.float32), labels, num_classes)
        accuracies, update = derived(safe_ratio, right, total)
        return published(
            (reduce_mean(accuracies, name="mean_accuracy"), update), metrics_collections, updates_collections
        )


def cohen_kappa(
    labels: Any,
    predictions_idx: Any,
    num_classes: int,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    """How much more often the two agree than chance would have them."""
    if num_classes < 2:
        raise ValueError(f"`num_classes` must be >= 2. Found: {num_classes}")

    def kappa(*counts: Tensor) -> Tensor:
        agreed, rows, columns = (cast(each, dtypes.float64) for each in counts)
        total = reduce_sum(rows)
        by_chance = raw.DivNoNan(reduce_sum(rows * columns), total)
        return raw.DivNoNan(reduce_sum(agreed) - by_chance, total - by_chance)

    with variable_scope(name, "cohen_kappa", [labels, predictions_idx, weights]):
        dtype = dtypes.int64 if weights is None or convert_to_tensor(weights).dtype.is_integer else dtypes.float32
        matrix = confusion_matrix(labels, predictions_idx, num_classes, dtype, weights=weights)
        batch = {"po": raw.DiagPart(matrix), "pe_row": reduce_sum(matrix, 0), "pe_col": reduce_sum(matrix, 1)}
        totals = [running_total(key, amounts, [num_classes]) for key, amounts in batch.items()]
        return published(derived(kappa, *totals), metrics_collections, updates_collections)

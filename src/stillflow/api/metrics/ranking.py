"""Metrics of the top k classes. Labels are sets of class numbers along the last axis, dense or sparse."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones_like
from stillflow.api.gather.sorting import top_k
from stillflow.api.losses.weights import changed_if, rank_of
from stillflow.api.math.reductions import reduce_any, reduce_sum
from stillflow.api.metrics.state import Metric, Names, derived, published, running_total, total_weight, weighted
from stillflow.api.sparse.comparing import set_difference, set_intersection, set_size
from stillflow.api.sparse.creation import sparse_tensor_to_dense
from stillflow.api.sparse.layout import sparse_reshape
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor, convert_to_tensor_or_sparse_tensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def _at_k(name: str, k: int | None, class_id: int | None = None) -> str:
    return f"{name}_at_{'k' if k is None else k}" + ("" if class_id is None else f"_class{class_id}")


def _label_sets(labels: Any, ranked: Tensor) -> Any:
    """A single label for each example becomes a set of one."""
    labels = cast(convert_to_tensor_or_sparse_tensor(labels), dtypes.int64)
    if not isinstance(labels, SparseTensor):
        return changed_if(rank_of(ranked) - rank_of(labels), 1, lambda x: raw.ExpandDims(x, -1), labels)
    if labels.get_shape().ndims is not None and labels.get_shape().ndims == ranked.static_shape.rank:
        return labels
    extra_axis = raw.Fill([cast(raw.Equal(raw.Rank(ranked), raw.Size(labels.dense_shape) + 1), dtypes.int32)], 1)
    return sparse_reshape(labels, raw.ConcatV2([labels.dense_shape, cast(extra_axis, dtypes.int64)], 0))


def _hit_rate(miss: str, labels: Any, ranked: Any, k: int | None, class_id: int | None, weights: Any) -> Metric:
    """True positives as a share of themselves and the `miss`: "false_positive" or "false_negative"."""
    ranked = cast(ranked, dtypes.int64)
    labels, of_predictions = _label_sets(labels, ranked), miss == "false_positive"
    if class_id is None:
        hits = set_size(set_intersection(ranked, labels))
        misses = set_size(set_difference(ranked, labels, aminusb=of_predictions))
    else:
        predicted = cast(reduce_any(raw.Equal(ranked, class_id), -1), dtypes.int32)
        labelled = set_size(set_intersection(ones_like(ranked) * class_id, labels))
        hits = predicted * labelled
        misses = (predicted if of_predictions else labelled) - hits
    totals = [
        running_total(_at_k(name, k, class_id), reduce_sum(weighted(cast(counts, dtypes.float64), weights)))
        for name, counts in (("true_positive", hits), (miss, misses))
    ]
    return derived(lambda right, wrong: right / (right + wrong), *totals)


def precision_at_top_k(
    labels: Any,
    predictions_idx: Any,
    k: int | None = None,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with name_scope(name, _at_k("precision", k, class_id), [labels, predictions_idx, weights]):
        metric = _hit_rate("false_positive", labels, predictions_idx, k, class_id, weights)
        return published(metric, metrics_collections, updates_collections)


def precision_at_k(
    labels: Any,
    predictions: Any,
    k: int,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    ranked = top_k(predictions, k)[1]
    return precision_at_top_k(labels, ranked, k, class_id, weights, metrics_collections, updates_collections, name)


def recall_at_top_k(
    labels: Any,
    predictions_idx: Any,
    k: int | None = None,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with name_scope(name, _at_k("recall", k, class_id), [labels, predictions_idx, weights]):
        metric = _hit_rate("false_negative", labels, predictions_idx, k, class_id, weights)
        return published(metric, metrics_collections, updates_collections)


def recall_at_k(
    labels: Any,
    predictions: Any,
    k: int,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    ranked = top_k(predictions, k)[1]
    return recall_at_top_k(labels, ranked, k, class_id, weights, metrics_collections, updates_collections, name)


def _average_precision(labels: Any, ranked: Tensor, weights: Any, count_name: str, classes: Any = None) -> Metric:
    """A dense label counts as padding if it is negative or, when `classes` is given, not below that."""
    if ranked.static_shape.rank == 0:
        raise ValueError("The rank of predictions_idx must be at least 1.")
    ranked = cast(ranked, dtypes.int64)
    labels, k = _label_sets(labels, ranked), raw.Shape(ranked)[-1]

    def cleaned(values: Tensor) -> Tensor:
        return values if classes is None else raw.Select(values < classes, values, -ones_like(values))

    if isinstance(labels, SparseTensor):
        labels = SparseTensor(labels.indices, cleaned(labels.values), labels.dense_shape)
        relevant, labels = set_size(labels), sparse_tensor_to_dense(labels, dtypes.int64.min)
    else:
        labels = cleaned(labels)
        relevant = reduce_sum(cast(labels >= 0, dtypes.int32), -1)
    hits = cast(reduce_any(raw.Equal(ranked[..., None], labels[..., None, :]), -1), dtypes.float64)
    precisions = raw.Cumsum(hits, -1) / cast(raw.Range(1, k + 1, 1), dtypes.float64)
    averages = reduce_sum(precisions * hits, -1) / cast(raw.Minimum(relevant, k), dtypes.float64)
    count = running_total(count_name, total_weight(averages, weights))
    return derived(raw.DivNoNan, running_total("total", reduce_sum(weighted(averages, weights))), count)


def average_precision_at_k(
    labels: Any,
    predictions: Any,
    k: int,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    if k < 1:
        raise ValueError(f"Invalid k={k}.")
    with name_scope(name, _at_k("average_precision", k), [labels, predictions, weights]):
        classes = raw.Shape(predictions, out_type=dtypes.int64)[-1]
        metric = _average_precision(labels, top_k(predictions, k)[1], weights, "max_1", classes)
        return published(metric, metrics_collections, updates_collections)


def average_precision_at_top_k(labels: Any, predictions_idx: Any, *args: Any, **kwargs: Any) -> Metric:
    return streaming_sparse_average_precision_at_top_k(predictions_idx, labels, *args, **kwargs)


def streaming_sparse_average_precision_at_top_k(
    top_k_predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    with name_scope(name, "average_precision_at_top_k", [top_k_predictions, labels, weights]):
        metric = _average_precision(labels, convert_to_tensor(top_k_predictions), weights, "max")
        return published(metric, metrics_collections, updates_collections)

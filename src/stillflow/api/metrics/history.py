"""Metrics that keep every value that they have seen."""

import statistics
from typing import Any, NamedTuple

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones_like, zeros
from stillflow.api.assertions.values import assert_greater_equal, assert_less_equal
from stillflow.api.control_flow.branches import cond
from stillflow.api.control_flow.ordering import group
from stillflow.api.gather.scatters import scatter_update
from stillflow.api.gather.sorting import top_k
from stillflow.api.losses.weights import squeeze_or_expand
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.metrics.curves import check_curve
from stillflow.api.metrics.state import Metric, Names, metric_variable, published, weighted
from stillflow.api.variables.assignments import assign
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import control_dependencies
from stillflow.ops import Tensor, raw


def streaming_concat(
    values: Any,
    axis: int = 0,
    max_size: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Metric:
    """The update gives the length so far. The store doubles when it is full."""
    with variable_scope(name, "streaming_concat", [values]):
        values = convert_to_tensor(values)
        dims = values.static_shape.dims
        if dims is None:
            raise ValueError("`values` must have known statically known rank")
        if not -len(dims) <= axis < len(dims):
            raise ValueError(f"axis = {axis!r} not in [0, {len(dims)})")
        axis %= len(dims)
        row = [*dims[:axis], *dims[axis + 1 :]]
        if None in row:
            raise ValueError(
                "all dimensions of `values` other than the dimension to concatenate along "
                "must have statically known size"
            )
        store = metric_variable([0, *row], values.dtype, validate_shape=False, name="array")
        size = metric_variable([], dtypes.int32, name="size")
        value = raw.Transpose(store[:size], [*range(1, axis + 1), 0, *range(axis + 1, len(dims))], name="concat")
        value.set_shape(values.static_shape.with_dim(axis, None).dims)

        rows = raw.Transpose(values, [axis, *range(axis), *range(axis + 1, len(dims))])
        rows = rows if max_size is None else rows[: max_size - size]
        needed = size + raw.Shape(rows)[0]

        def grow() -> Tensor:
            larger = raw.ConcatV2([store, zeros([needed, *row], values.dtype)], 0)
            return raw.Size(assign(store, larger, validate_shape=False))

        with control_dependencies([cond(needed > raw.Shape(store)[0], grow, lambda: needed)]):
            written = scatter_update(store, raw.Range(size, needed, 1), rows)
        with control_dependencies([written]):
            return published((value, assign(size, needed)), metrics_collections, updates_collections)


def _scored_history(labels: Any, predictions: Any, weights: Any) -> tuple[Tensor, Tensor, Any]:
    """For each distinct score so far, from the highest down, the weight of its positives and negatives; the update."""
    predictions, labels, weights = squeeze_or_expand(
        cast(predictions, dtypes.float64), cast(labels, dtypes.int64), weights
    )
    checks = [
        assert_greater_equal(labels, 0 * labels, message="labels must be 0 or 1, at least one is <0"),
        assert_less_equal(labels, ones_like(labels), message="labels must be 0 or 1, at least one is >1"),
    ]
    batch = {"preds": predictions, "labels": labels, "weights": weighted(ones_like(labels, dtypes.float32), weights)}
    with control_dependencies(checks):
        batch = {key: raw.Reshape(tensor, [-1]) for key, tensor in batch.items()}
    (scores, truths, amounts), updates = zip(
        *(streaming_concat(tensor, name=f"concat_{key}") for key, tensor in batch.items())
    )
    scores, order = top_k(scores, raw.Size(scores))
    distinct, ties = raw.Unique(scores)
    truths, amounts = (cast(raw.GatherV2(each, order, 0), dtypes.float64) for each in (truths, amounts))
    positives, negatives = (
        raw.UnsortedSegmentSum(amounts * each, ties, raw.Size(distinct)) for each in (truths, 1 - truths)
    )
    return positives, negatives, group(*updates)


def _share_before(amounts: Tensor) -> Tensor:
    """Ties count as half."""
    return raw.DivNoNan(raw.Cumsum(amounts, 0) - amounts / 2, reduce_sum(amounts))


def _roc_area(positives: Tensor, negatives: Tensor) -> Tensor:
    return raw.DivNoNan(reduce_sum(negatives * _share_before(positives)), reduce_sum(negatives))


def streaming_dynamic_auc(
    labels: Any,
    predictions: Any,
    curve: str = "ROC",
    metrics_collections: Names = (),
    updates_collections: Names = (),
    name: str | None = None,
    weights: Any = None,
) -> Metric:
    """With a threshold at every score. It is 0 until both labels have been seen."""
    check_curve(curve)
    with variable_scope(name, "dynamic_auc", [labels, predictions, weights]):
        positives, negatives, update = _scored_history(labels, predictions, weights)
        if curve == "ROC":
            area = _roc_area(positives, negatives)
        else:
            precisions = raw.DivNoNan(raw.Cumsum(positives, 0), raw.Cumsum(positives + negatives, 0))
            heights = (precisions + raw.PadV2(precisions, [[1, 0]], 1)[:-1]) / 2
            area = raw.DivNoNan(reduce_sum(positives * heights), reduce_sum(positives))
            area *= raw.Sign(reduce_sum(negatives))
        return published((area, update), metrics_collections, updates_collections)


class AucData(NamedTuple):
    auc: Any
    lower: Any
    upper: Any


def auc_with_confidence_intervals(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    alpha: float = 0.95,
    logit_transformation: bool = True,
    metrics_collections: Names = (),
    updates_collections: Names = (),
    name: str | None = None,
) -> Metric:
    """The area under the ROC curve, with the interval of DeLong et al. (1988)."""
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be between 0 and 1; currently {alpha:.02f}")
    with variable_scope(name, "auc_with_confidence_intervals", [labels, predictions, weights]):
        positives, negatives, update = _scored_history(labels, predictions, weights)
        area = _roc_area(positives, negatives)

        def variance(amounts: Tensor, placements: Tensor) -> Tensor:
            total = reduce_sum(amounts)
            return raw.DivNoNan(reduce_sum(amounts * raw.Square(placements - area)), total * (total - 1))

        error = raw.Sqrt(
            variance(negatives, _share_before(positives)) + variance(positives, 1 - _share_before(negatives))
        )
        margin = statistics.NormalDist().inv_cdf((1 + alpha) / 2) * error
        bounds = [area - margin, area + margin]
        if logit_transformation:
            logit, margin = raw.Log(area / (1 - area)), raw.DivNoNan(margin, area * (1 - area))
            bounds = [raw.Sigmoid(logit - margin), raw.Sigmoid(logit + margin)]
        value = AucData(*(cast(raw.ClipByValue(each, 0, 1), dtypes.float32) for each in (area, *bounds)))
        return published((value, update), metrics_collections, updates_collections)

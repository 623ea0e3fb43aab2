"""Metrics that count scores in equal bins, which costs the same for any number of thresholds."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones_like, zeros_like
from stillflow.api.assertions.shapes import assert_rank
from stillflow.api.assertions.types import assert_type
from stillflow.api.control_flow.ordering import group
from stillflow.api.gather.counting import histogram_fixed_width_bins
from stillflow.api.losses.weights import squeeze_or_expand
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.metrics.state import Metric, running_total, weighted
from stillflow.api.metrics.thresholds import EPSILON, checked_probabilities
from stillflow.api.random.initializers import Zeros
from stillflow.api.variables.assignments import assign_add
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import control_dependencies
from stillflow.ops import raw


def auc_using_histogram(
    boolean_labels: Any,
    scores: Any,
    score_range: Any,
    nbins: int = 100,
    collections: Iterable[str] | None = None,
    check_shape: bool = True,
    name: str | None = None,
) -> Metric:
    with variable_scope(name, "auc_using_histogram", [boolean_labels, scores, score_range]):
        scores, labels, _ = squeeze_or_expand(scores, boolean_labels, None)
        if labels.dtype.base_dtype is not dtypes.bool:
            raise ValueError(f"Argument boolean_labels should have dtype bool.  Found: {labels.dtype}")
        with control_dependencies([assert_rank(each, 1) for each in (labels, scores) if check_shape]):
            bins = histogram_fixed_width_bins(scores, score_range, nbins)
        collections = [GraphKeys.LOCAL_VARIABLES] if collections is None else list(collections)
        totals, updates = [], []
        with variable_scope(None, "hist_accumulate"):
            for kind, chosen in (("true", labels), ("false", ~labels)):
                total = get_variable(
                    f"hist_{kind}_acc", [nbins], dtypes.int64, Zeros(), trainable=False, collections=collections
                )
                updates.append(assign_add(total, raw.UnsortedSegmentSum(cast(chosen, dtypes.int64), bins, nbins)))
                totals.append(cast(total, dtypes.float32))
        positives, negatives = (each / reduce_sum(each) for each in totals)
        return reduce_sum(negatives * (raw.Cumsum(positives, 0, reverse=True) - positives / 2)), group(*updates)


class PrecisionRecallData(NamedTuple):
    tp: Any
    fp: Any
    tn: Any
    fn: Any
    precision: Any
    recall: Any
    thresholds: Any


def precision_recall_at_equal_thresholds(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Metric:
    """A score that equals a threshold counts as true. Updates always hold the lock."""
    count = 201 if num_thresholds is None else num_thresholds
    with variable_scope(name, "precision_recall_at_equal_thresholds", [labels, predictions, weights]):
        assert_type(convert_to_tensor(labels), dtypes.bool)
        scores, labels, weights = squeeze_or_expand(checked_probabilities(predictions), labels, weights)
        bins = cast(raw.Floor(scores * (count - 1)), dtypes.int32)
        amounts = weighted(ones_like(scores, dtypes.float64), weights)
        with variable_scope(None, "variables"):
            totals, updates = zip(
                *(
                    running_total(
                        f"{kind}_buckets",
                        raw.UnsortedSegmentSum(raw.Select(chosen, amounts, zeros_like(amounts)), bins, count),
                        [count],
                    )
                    for kind, chosen in (("tp", labels), ("fp", ~labels))
                )
            )
        tp, fp = (raw.Cumsum(each, 0, reverse=True) for each in totals)
        tn, fn = fp[0] - fp, tp[0] - tp
        rates = [tp / raw.Maximum(tp + other, EPSILON) for other in (fp, fn)]
        parts = tp, fp, tn, fn, *rates, constant(np.linspace(0, 1, count))
        return PrecisionRecallData(*(cast(each, scores.dtype) for each in parts)), group(*updates)

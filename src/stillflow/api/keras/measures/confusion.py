"""Metrics of the counts of true and false positives and negatives."""

from typing import Any

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import one_hot, ones_like
from stillflow.api.array.diagonals import diag_part
from stillflow.api.array.shapes import reshape, shape
from stillflow.api.control_flow.ordering import group
from stillflow.api.gather.gathers import gather
from stillflow.api.gather.sorting import top_k
from stillflow.api.keras import settings
from stillflow.api.keras.metrics import Metric
from stillflow.api.losses.weights import squeeze_or_expand
from stillflow.api.math.arithmetic import divide_no_nan
from stillflow.api.math.functions import maximum, minimum
from stillflow.api.math.reductions import argmin, reduce_sum
from stillflow.api.metrics import curves
from stillflow.api.metrics.classes import confusion_matrix
from stillflow.api.metrics.thresholds import checked_probabilities, outcome_counts
from stillflow.graph import dtypes, nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor, raw

_ALL = "true_positives", "true_negatives", "false_positives", "false_negatives"


class _Counts(Metric):
    """Keeps, for each outcome that it needs, a count at each threshold."""

    _outcomes: tuple[str, ...] = _ALL
    top_k: int | None = None
    class_id: int | None = None
    true_positives: Any
    true_negatives: Any
    false_positives: Any
    false_negatives: Any

    def __init__(self, thresholds: list[float], name: str | None, dtype: Any, config: dict[str, Any]) -> None:
        super().__init__(name, dtype)
        self.thresholds, self._config = thresholds, config
        for outcome in self._outcomes:
            weight_name = outcome if len(self._outcomes) > 1 else "accumulator"
            setattr(self, weight_name, self.add_weight(weight_name, [len(thresholds)], initializer="zeros"))

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        weights = None if sample_weight is None else cast(sample_weight, dtypes.float32)
        y_pred = checked_probabilities(cast(y_pred, dtypes.float32))
        y_pred, y_true, weights = squeeze_or_expand(y_pred, cast(y_true, dtypes.bool), weights)
        weights = None if weights is None else weights * ones_like(y_pred)
        if self.top_k is not None:
            chosen = reduce_sum(one_hot(top_k(y_pred, self.top_k)[1], shape(y_pred)[-1]), -2)
            y_pred = y_pred * chosen - 2 * (1 - chosen)
        if self.class_id is not None:
            y_pred, y_true, weights = (None if x is None else x[..., self.class_id] for x in (y_pred, y_true, weights))
        counts = outcome_counts(y_true, y_pred, self.thresholds, weights, self._outcomes)
        return group(*(total.assign_add(cast(count, self.dtype)) for total, count in zip(self.weights, counts)))

    def _share(self, part: Any, rest: Any) -> Tensor:
        return divide_no_nan(part, part + rest)

    def _per_threshold(self, values: Any) -> Tensor:
        return values[0] if len(self.thresholds) == 1 else convert_to_tensor(values)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self._config


def _listed(thresholds: Any, default: float = 0.5) -> list[float]:
    if thresholds is None:
        return [default]
    if invalid := [each for each in nest.flatten(thresholds) if each is None or not 0 <= each <= 1]:
        raise ValueError(f"Threshold values must be in [0, 1]. Invalid values: {invalid}")
    return nest.flatten(thresholds)


class _Outcome(_Counts):
    accumulator: Any

    def __init__(self, thresholds: Any = None, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(_listed(thresholds), name, dtype, {"thresholds": thresholds})

    def result(self) -> Tensor:
        return self._per_threshold(self.accumulator)


class TruePositives(_Outcome):
    _outcomes = ("true_positives",)


class TrueNegatives(_Outcome):
    _outcomes = ("true_negatives",)


class FalsePositives(_Outcome):
    _outcomes = ("false_positives",)


class FalseNegatives(_Outcome):
    _outcomes = ("false_negatives",)


class _Share(_Counts):
    def __init__(
        self,
        thresholds: Any = None,
        top_k: int | None = None,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        config = {"thresholds": thresholds, "top_k": top_k, "class_id": class_id}
        super().__init__(_listed(thresholds, 0.5 if top_k is None else -1.0), name, dtype, config)
        self.top_k, self.class_id = top_k, class_id

    def result(self) -> Tensor:
        return self._per_threshold(self._share(*self.weights))


class Precision(_Share):
    _outcomes = "true_positives", "false_positives"


class Recall(_Share):
    _outcomes = "true_positives", "false_negatives"


class _AtRate(_Counts):
    def __init__(self, key: str, rate: float, num_thresholds: int, name: str | None, dtype: Any) -> None:
        if not 0 <= rate <= 1:
            raise ValueError(f"`{key}` must be in the range [0, 1].")
        if num_thresholds <= 0:
            raise ValueError("`num_thresholds` must be > 0.")
        grid = np.linspace(0, 1, num_thresholds).tolist() if num_thresholds > 1 else [0.5]
        super().__init__(grid, name, dtype, {key: rate, "num_thresholds": num_thresholds})
        self._key = key

    def result(self) -> Tensor:
        rates = {
            "sensitivity": self._share(self.true_positives, self.false_negatives),
            "specificity": self._share(self.true_negatives, self.false_positives),
        }
        nearest = argmin(raw.Abs(rates.pop(self._key) - self._config[self._key]), 0)
        return gather(rates.popitem()[1], nearest)


class SensitivityAtSpecificity(_AtRate):
    def __init__(
        self, specificity: float, num_thresholds: int = 200, name: str | None = None, dtype: Any = None
    ) -> None:
        super().__init__("specificity", specificity, num_thresholds, name, dtype)


class SpecificityAtSensitivity(_AtRate):
    def __init__(
        self, sensitivity: float, num_thresholds: int = 200, name: str | None = None, dtype: Any = None
    ) -> None:
        super().__init__("sensitivity", sensitivity, num_thresholds, name, dtype)


_HEIGHTS = {"interpolation": lambda left, right: (left + right) / 2, "minoring": minimum, "majoring": maximum}


class AUC(_Counts):
    def __init__(
        self,
        num_thresholds: int = 200,
        curve: str = "ROC",
        summation_method: str = "interpolation",
        name: str | None = None,
        dtype: Any = None,
        thresholds: Any = None,
    ) -> None:
        self.curve, self.summation_method = curve.upper(), summation_method.lower()
        curves.check_curve(self.curve)
        if self.summation_method not in _HEIGHTS:
            raise ValueError(f'Invalid AUC summation method value "{summation_method}".')
        if thresholds is None and num_thresholds <= 1:
            raise ValueError("`num_thresholds` must be > 1.")
        inner = np.linspace(0, 1, num_thresholds)[1:-1].tolist() if thresholds is None else sorted(thresholds)
        self.num_thresholds = len(inner) + 2
        config = {
            "num_thresholds": self.num_thresholds,
            "curve": self.curve,
            "summation_method": self.summation_method,
            "thresholds": inner,
        }
        super().__init__([-settings.epsilon(), *inner, 1 + settings.epsilon()], name, dtype, config)

    def result(self) -> Tensor:
        tp, tn, fp, fn = map(convert_to_tensor, self.weights)
        if (self.curve, self.summation_method) == ("PR", "interpolation"):
            return curves.interpolated_pr_area(tp, fn, fp)
        x, y = (
            (self._share(fp, tn), self._share(tp, fn))
            if self.curve == "ROC"
            else (self._share(tp, fn), self._share(tp, fp))
        )
        return reduce_sum((x[:-1] - x[1:]) * _HEIGHTS[self.summation_method](y[:-1], y[1:]))


class MeanIoU(Metric):
    def __init__(self, num_classes: int, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.num_classes = num_classes
        self.total_cm = self.add_weight(
            "total_confusion_matrix", [num_classes] * 2, initializer="zeros", dtype=dtypes.float64
        )

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        labels, guesses, weights = (None if x is None else reshape(x, [-1]) for x in (y_true, y_pred, sample_weight))
        return self.total_cm.assign_add(
            confusion_matrix(labels, guesses, self.num_classes, dtype=dtypes.float64, weights=weights)
        )

    def result(self) -> Tensor:
        counts = cast(self.total_cm, self.dtype)
        unions = reduce_sum(counts, 0) + reduce_sum(counts, 1) - diag_part(counts)
        return divide_no_nan(
            reduce_sum(divide_no_nan(diag_part(counts), unions)), reduce_sum(cast(unions > 0, self.dtype))
        )

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"num_classes": self.num_classes}

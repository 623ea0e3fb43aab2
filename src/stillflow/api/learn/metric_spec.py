"""The metrics that `evaluate` is asked for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stillflow.api.callables import fn_args

_SPELLINGS = {
    "labels": ("labels", "label", "targets", "target"),
    "predictions": ("predictions", "prediction", "logits", "logit"),
    "weights": ("weights", "weight"),
}


def _parameter(metric_fn: Callable[..., Any], role: str) -> str | None:
    names = [name for name in fn_args(metric_fn) if name in _SPELLINGS[role]]
    if len(names) > 1:
        raise ValueError(f"Please provide only one of {_SPELLINGS[role]} in metric_fn {metric_fn}.")
    return names[0] if names else None


def _picked(values: Any, key: Any, kind: str) -> Any:
    if key:
        if not isinstance(values, dict):
            raise ValueError(f"MetricSpec with {kind}_key specified requires {kind}s dict, got {values}.")
        if key not in values:
            raise KeyError(f"Key '{key}' missing from {list(values)}.")
        return values[key]
    if not isinstance(values, dict):
        return values
    if len(values) != 1:
        raise ValueError(f"MetricSpec without specified {kind}_key requires {kind}s tensor or single element dict.")
    return next(iter(values.values()))


class MetricSpec:
    """Says which prediction, label and feature go to `metric_fn`, whose parameters' names tell which is which."""

    def __init__(
        self, metric_fn: Callable[..., Any], prediction_key: Any = None, label_key: Any = None, weight_key: Any = None
    ) -> None:
        self._metric_fn = metric_fn
        self.prediction_key, self.label_key, self.weight_key = prediction_key, label_key, weight_key
        self._names = {role: _parameter(metric_fn, role) for role in _SPELLINGS}
        self._check_first_parameter()

    def _check_first_parameter(self) -> None:
        """The one of labels and predictions that is not named goes first, so the other may not stand there."""
        named = [self._names[role] for role in ("labels", "predictions") if self._names[role]]
        if len(named) == 1 and fn_args(self._metric_fn)[0] == named[0]:
            raise ValueError(f"Missing the other of labels and predictions before {named[0]} in {self._metric_fn}.")

    def metric_fn(self, _sentinel: Any = None, labels: Any = None, predictions: Any = None, weights: Any = None) -> Any:
        if _sentinel is not None:
            raise ValueError("`metric_fn` requires named args: `labels`, `predictions`, and optionally `weights`.")
        given = {"labels": labels, "predictions": predictions}
        keywords = {name: given[role] for role in given if (name := self._names[role])}
        if weights is not None:
            keywords[self._names["weights"] or "weights"] = weights
        return self._metric_fn(*(value for role, value in given.items() if not self._names[role]), **keywords)

    def create_metric_ops(self, inputs: Any, labels: Any, predictions: Any) -> Any:
        return self.metric_fn(
            labels=_picked(labels, self.label_key, "label"),
            predictions=_picked(predictions, self.prediction_key, "prediction"),
            weights=inputs[self.weight_key] if self.weight_key else None,
        )

    def __str__(self) -> str:
        name = getattr(self._metric_fn, "__name__", self._metric_fn)
        keys = f"prediction_key={self.prediction_key}, label_key={self.label_key}, weight_key={self.weight_key}"
        return f"MetricSpec(metric_fn={name}, {keys})"


def metric_ops(metrics: dict[Any, Any] | None, features: Any, labels: Any, predictions: Any) -> dict[str, Any]:
    """A plain function takes the predictions and then the labels. Its name may be a pair with a prediction's key."""
    made = {}
    only_label = next(iter(labels.values())) if isinstance(labels, dict) and len(labels) == 1 else labels
    for name, metric in (metrics or {}).items():
        if isinstance(metric, MetricSpec):
            made[name] = metric.create_metric_ops(features, labels, predictions)
        elif not isinstance(name, tuple):
            if isinstance(predictions, dict):
                raise ValueError(f"Metrics passed provide only name, no prediction, but predictions are dict: {name}")
            made[name] = metric(predictions, only_label)
        elif len(name) != 2:
            raise ValueError(f"Invalid metric for {name}. It returned a tuple with len {len(name)}, expected 2.")
        elif not isinstance(predictions, dict):
            raise ValueError(f"Metrics passed provide (name, prediction), but predictions are not dict: {name}")
        else:
            label = labels[name[1]] if isinstance(labels, dict) and name[1] in labels else only_label
            made[name[0]] = metric(predictions[name[1]], label)
    return made

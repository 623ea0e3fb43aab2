"""The heads of `contrib.estimator`, whose loss is by default a mean over the batch."""

from collections.abc import Sequence
from typing import Any

from stillflow.api.assertions.values import assert_less_equal, assert_non_negative
from stillflow.api.canned.head_protocol import Head, Named
from stillflow.api.canned.heads import BinaryHead, MultiClassHead, RegressionHead
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.losses.weighted import Reduction
from stillflow.api.metrics.curves import auc
from stillflow.api.metrics.means import mean
from stillflow.api.nn.losses import log_poisson_loss, sigmoid_cross_entropy_with_logits
from stillflow.api.sparse.creation import sparse_to_indicator
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.ops import Tensor, raw

_MEAN = Reduction.SUM_OVER_BATCH_SIZE


def multi_class_head(
    n_classes: int,
    weight_column: Any = None,
    label_vocabulary: Any = None,
    loss_reduction: str = _MEAN,
    loss_fn: Any = None,
    name: str | None = None,
) -> Head:
    if n_classes is None or n_classes <= 2:
        raise ValueError(f"n_classes must be > 2: {n_classes}.")
    return MultiClassHead(n_classes, weight_column, label_vocabulary, loss_reduction, loss_fn, name)


def binary_classification_head(
    weight_column: Any = None,
    thresholds: Any = None,
    label_vocabulary: Any = None,
    loss_reduction: str = _MEAN,
    loss_fn: Any = None,
    name: str | None = None,
) -> Head:
    return BinaryHead(weight_column, thresholds, label_vocabulary, loss_reduction, loss_fn, name)


def regression_head(
    weight_column: Any = None,
    label_dimension: int = 1,
    loss_reduction: str = _MEAN,
    loss_fn: Any = None,
    inverse_link_fn: Any = None,
    name: str | None = None,
) -> Head:
    return RegressionHead(weight_column, label_dimension, loss_reduction, loss_fn, inverse_link_fn, name)


def poisson_regression_head(
    weight_column: Any = None,
    label_dimension: int = 1,
    loss_reduction: str = _MEAN,
    compute_full_loss: bool = True,
    name: str | None = None,
) -> Head:
    def loss_fn(labels: Tensor, logits: Tensor) -> Tensor:
        return log_poisson_loss(targets=labels, log_input=logits, compute_full_loss=compute_full_loss)

    return RegressionHead(weight_column, label_dimension, loss_reduction, loss_fn, raw.Exp, name)


def _within_unit_range(labels: Tensor, message: str) -> Tensor:
    checks = [assert_less_equal(labels, 1.0, message=message), assert_non_negative(labels, message=message)]
    return with_dependencies(checks, labels)


def logistic_regression_head(weight_column: Any = None, loss_reduction: str = _MEAN, name: str | None = None) -> Head:
    def loss_fn(labels: Tensor, logits: Tensor) -> Tensor:
        labels = _within_unit_range(labels, "Labels must be in range [0, 1]")
        return sigmoid_cross_entropy_with_logits(labels=labels, logits=logits)

    return RegressionHead(weight_column, 1, loss_reduction, loss_fn, raw.Sigmoid, name)


class MultiLabelHead(MultiClassHead):
    """The labels are indicators, or a `SparseTensor` of each example's classes."""

    def __init__(
        self,
        n_classes: int,
        weight_column: Any = None,
        thresholds: Any = None,
        label_vocabulary: Any = None,
        loss_reduction: str = _MEAN,
        loss_fn: Any = None,
        classes_for_class_based_metrics: Sequence[Any] | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(n_classes, weight_column, label_vocabulary, loss_reduction, loss_fn, name, thresholds)
        self.label_dimension = n_classes
        self._measured_ids = list(map(self._id_of, classes_for_class_based_metrics or ()))

    def _id_of(self, label: int | str) -> int:
        if isinstance(label, str):
            if not self._vocabulary:
                raise ValueError("label_vocabulary must be provided when classes_for_class_based_metrics are strings.")
            return self._vocabulary.index(label)
        if not 0 <= label < self._n_classes:
            raise ValueError(f"All classes_for_class_based_metrics must be in range [0, {self._n_classes - 1}].")
        return label

    def predictions(self, logits: Tensor) -> Named:
        return {"logits": logits, "probabilities": raw.Sigmoid(logits, name="probabilities")}

    def _dense(self, labels: Any) -> Tensor:
        if not isinstance(labels, SparseTensor):
            return labels
        ids = SparseTensor(labels.indices, self._class_ids(labels.values, dtypes.int64), labels.dense_shape)
        return sparse_to_indicator(ids, self._n_classes)

    def targets(self, labels: Tensor) -> Tensor:
        message = "labels must be an integer indicator Tensor with values in [0, 1]"
        return _within_unit_range(raw.Cast(labels, DstT=dtypes.float32), message)

    def losses(self, targets: Tensor, logits: Tensor) -> Tensor:
        return raw.Mean(sigmoid_cross_entropy_with_logits(labels=targets, logits=logits), -1, keep_dims=True)

    def metrics(self, targets: Tensor, predictions: Named, weights: Tensor) -> Named:
        chances = predictions["probabilities"]
        made = _areas("", targets, chances, weights) | self._threshold_metrics(targets, chances, weights)
        for at in self._measured_ids:
            suffix = f"/{self._vocabulary[at]}" if self._vocabulary else f"/class{at}"
            made[f"probability_mean{suffix}"] = mean(chances[..., at : at + 1], weights)
            made |= _areas(suffix, targets[..., at : at + 1], chances[..., at : at + 1], weights)
        return made


def _areas(suffix: str, targets: Tensor, chances: Tensor, weights: Tensor) -> Named:
    curves = {"auc": "ROC", "auc_precision_recall": "PR"}
    return {key + suffix: auc(targets, chances, weights, curve=curve) for key, curve in curves.items()}

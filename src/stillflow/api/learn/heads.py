"""The kinds of head in `contrib.learn`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.canned.head_protocol import Named, metrics_at
from stillflow.api.learn.head_protocol import SingleHead, as_columns, as_floats
from stillflow.api.learn.keys import MetricKey, ProblemType
from stillflow.api.lookup.vocabularies import index_table_from_tensor
from stillflow.api.metrics.curves import auc
from stillflow.api.metrics.means import accuracy, mean
from stillflow.api.nn import losses
from stillflow.api.sparse.creation import sparse_to_indicator
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.ops import Tensor, raw


class RegressionHead(SingleHead):
    scope_name, problem_type = "regression_head", ProblemType.LINEAR_REGRESSION
    link_fn: Callable[[Tensor], Tensor] = staticmethod(raw.Identity)

    def predictions(self, logits: Tensor) -> Named:
        return {"scores": self.link_fn(logits[:, 0] if self.logits_dimension == 1 else logits)}

    def targets(self, labels: Any) -> Tensor:
        return as_columns(as_floats(super().targets(labels)))

    def losses(self, labels: Tensor, logits: Tensor) -> Tensor:
        logits.shape.assert_is_compatible_with(labels.shape)
        return raw.SquaredDifference(logits, labels)


class PoissonHead(RegressionHead):
    link_fn = staticmethod(raw.Exp)

    def losses(self, labels: Tensor, logits: Tensor) -> Tensor:
        return losses.log_poisson_loss(targets=labels, log_input=logits, compute_full_loss=True)


class MultiClassHead(SingleHead):
    scope_name = "multi_class_head"
    label_keys: Sequence[str] | None = None
    metric_class_ids: Sequence[int] = ()

    def predictions(self, logits: Tensor) -> Named:
        ids = raw.ArgMax(logits, 1)
        classes = raw.GatherV2(list(self.label_keys), ids, 0) if self.label_keys else ids
        return {"logits": logits, "probabilities": raw.Softmax(logits), "classes": classes}

    def served(self, predictions: Named) -> Named:
        chances = predictions["probabilities"]
        names = list(self.label_keys or map(str, range(max(2, self.logits_dimension))))
        return {"probabilities": chances, "classes": raw.Tile([names], [raw.Shape(chances)[0], 1])}

    def targets(self, labels: Any) -> Tensor:
        labels = super().targets(labels)
        if self.label_keys:
            labels = index_table_from_tensor(self.label_keys, name="label_id_lookup").lookup(labels)
        elif not labels.dtype.is_integer:
            raise ValueError(f"Labels dtype should be integer. Instead got {labels.dtype}.")
        return raw.Cast(as_columns(labels), DstT=dtypes.int64)

    def losses(self, labels: Tensor, logits: Tensor) -> Tensor:
        ids = raw.Squeeze(labels, squeeze_dims=[1])
        return as_columns(losses.sparse_softmax_cross_entropy_with_logits(labels=ids, logits=logits))

    def metrics(self, labels: Tensor, predictions: Named, weights: Any) -> Named:
        ids = as_columns(raw.ArgMax(predictions["logits"], 1))
        made = {MetricKey.ACCURACY: accuracy(labels, ids, weights)}
        for at in self.metric_class_ids:
            made |= _class_means(at, raw.Equal(labels, at), raw.Equal(ids, at), predictions, weights)
        return made


def _class_means(at: int, is_label: Tensor, is_predicted: Tensor, predictions: Named, weights: Any) -> Named:
    values = {
        MetricKey.CLASS_LABEL_MEAN: is_label,
        MetricKey.CLASS_PREDICTION_MEAN: is_predicted,
        MetricKey.CLASS_PROBABILITY_MEAN: predictions["probabilities"][:, at : at + 1],
        MetricKey.CLASS_LOGITS_MEAN: predictions["logits"][:, at : at + 1],
    }
    return {key % at: mean(as_floats(value), weights) for key, value in values.items()}


class BinaryHead(MultiClassHead):
    """Has one logit, which is that of the second class."""

    scope_name, problem_type = "binary_logistic_head", ProblemType.LOGISTIC_REGRESSION
    thresholds: Sequence[float] = (0.5,)

    def predictions(self, logits: Tensor) -> Named:
        both = super().predictions(raw.ConcatV2([raw.ZerosLike(logits), logits], 1))
        return both | {"logits": logits, "logistic": raw.Sigmoid(logits)}

    def targets(self, labels: Any) -> Tensor:
        return as_columns(as_floats(SingleHead.targets(self, labels)))

    def losses(self, labels: Tensor, logits: Tensor) -> Tensor:
        return losses.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits)

    def metrics(self, labels: Tensor, predictions: Named, weights: Any) -> Named:
        chances = predictions["logistic"]
        made = {
            MetricKey.ACCURACY: accuracy(labels, as_columns(as_floats(predictions["classes"])), weights),
            MetricKey.PREDICTION_MEAN: mean(chances, weights),
            MetricKey.LABEL_MEAN: mean(labels, weights),
            MetricKey.ACCURACY_BASELINE: mean(labels, weights),
            MetricKey.AUC: auc(labels, chances, weights),
            MetricKey.AUC_PR: auc(labels, chances, weights, curve="PR"),
        }
        keys = MetricKey.ACCURACY_MEAN, MetricKey.PRECISION_MEAN, MetricKey.RECALL_MEAN
        for threshold in self.thresholds:
            made |= {key % threshold: each for key, each in zip(keys, metrics_at(threshold, labels, chances, weights))}
            decisions = as_floats(chances >= threshold)  # Unlike the precision and the recall, this counts a tie.
            made[MetricKey.ACCURACY_MEAN % threshold] = accuracy(labels, decisions, weights)
        return made


def _checked_class_ids(ids: Sequence[int] | None, n_classes: int) -> tuple[int, ...]:
    if strangers := [each for each in ids or () if not 0 <= each < n_classes]:
        raise ValueError(f"Class ID {strangers[0]} not in [0, {n_classes}).")
    return tuple(ids or ())


class MultiLabelHead(MultiClassHead):
    scope_name = "multi_label_head"

    def __init__(
        self,
        n_classes: int,
        label_name: Any = None,
        weight_column_name: Any = None,
        enable_centered_bias: bool = False,
        head_name: Any = None,
        thresholds: Any = None,  # TensorFlow has no metric that uses them either.
        metric_class_ids: Any = None,
        loss_fn: Any = None,
    ) -> None:
        if n_classes < 2:
            raise ValueError("n_classes must be > 1 for classification.")
        super().__init__(n_classes, label_name, weight_column_name, enable_centered_bias, head_name)
        self.metric_class_ids, self.loss_fn = _checked_class_ids(metric_class_ids, n_classes), loss_fn

    def predictions(self, logits: Tensor) -> Named:
        classes = raw.Cast(logits > 0, DstT=dtypes.int64)
        return {"logits": logits, "probabilities": raw.Sigmoid(logits), "classes": classes}

    def targets(self, labels: Any) -> Tensor:
        return as_floats(
            sparse_to_indicator(labels, self.logits_dimension) if isinstance(labels, SparseTensor) else labels
        )

    losses = BinaryHead.losses

    def metrics(self, labels: Tensor, predictions: Named, weights: Any) -> Named:
        classes, chances = as_floats(predictions["classes"]), predictions["probabilities"]
        made = {
            MetricKey.ACCURACY: accuracy(labels, classes, weights),
            MetricKey.AUC: auc(labels, chances, weights),
            MetricKey.AUC_PR: auc(labels, chances, weights, curve="PR"),
        }
        for at in self.metric_class_ids:
            column = slice(None), slice(at, at + 1)
            made |= _class_means(at, labels[column], classes[column], predictions, weights)
            made[MetricKey.CLASS_AUC % at] = auc(labels[column], chances[column], weights)
            made[MetricKey.CLASS_AUC_PR % at] = auc(labels[column], chances[column], weights, curve="PR")
        return made


def regression_head(
    label_name: Any = None,
    weight_column_name: Any = None,
    label_dimension: int = 1,
    enable_centered_bias: bool = False,
    head_name: Any = None,
    link_fn: Any = None,
) -> RegressionHead:
    head = RegressionHead(label_dimension, label_name, weight_column_name, enable_centered_bias, head_name)
    head.link_fn = link_fn or raw.Identity
    return head


def poisson_regression_head(
    label_name: Any = None,
    weight_column_name: Any = None,
    label_dimension: int = 1,
    enable_centered_bias: bool = False,
    head_name: Any = None,
) -> PoissonHead:
    return PoissonHead(label_dimension, label_name, weight_column_name, enable_centered_bias, head_name)


def multi_class_head(
    n_classes: int,
    label_name: Any = None,
    weight_column_name: Any = None,
    enable_centered_bias: bool = False,
    head_name: Any = None,
    thresholds: Any = None,
    metric_class_ids: Any = None,
    loss_fn: Any = None,
    label_keys: Any = None,
) -> MultiClassHead:
    if n_classes is None or n_classes < 2:
        raise ValueError(f"n_classes must be > 1 for classification: {n_classes}.")
    common = label_name, weight_column_name, enable_centered_bias, head_name
    head: MultiClassHead
    if n_classes == 2:
        if metric_class_ids or label_keys:
            raise ValueError("metric_class_ids and label_keys are not supported for n_classes=2.")
        head = BinaryHead(1, *common)
        head.thresholds = thresholds or head.thresholds
    else:
        if label_keys and len(label_keys) != n_classes:
            raise ValueError("Length of label_keys must equal n_classes.")
        head = MultiClassHead(n_classes, *common)
        head.label_keys, head.metric_class_ids = label_keys, _checked_class_ids(metric_class_ids, n_classes)
    head.loss_fn = loss_fn
    return head

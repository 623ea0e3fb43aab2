"""The target columns of `contrib.layers`, from which the heads of estimators grew."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.math.reductions import reduce_mean, reduce_sum
from stillflow.api.metrics.binary import precision, recall
from stillflow.api.metrics.curves import auc
from stillflow.api.metrics.means import accuracy, mean
from stillflow.api.nn.losses import sigmoid_cross_entropy_with_logits, sparse_softmax_cross_entropy_with_logits
from stillflow.graph import dtypes
from stillflow.graph.errors import NotInStillflowError
from stillflow.ops import Tensor, raw

Loss = Callable[[Tensor, Tensor], Tensor]


class ProblemType:
    UNSPECIFIED, CLASSIFICATION, LINEAR_REGRESSION, LOGISTIC_REGRESSION = range(4)


def _floats_like(logits: Tensor, target: Any) -> Tensor:
    return raw.Reshape(cast(target, dtypes.float32), raw.Shape(logits))


class TargetColumn:
    problem_type = ProblemType.LINEAR_REGRESSION

    def __init__(self, loss: Loss, width: int, label_name: str | None, weight_column_name: str | None) -> None:
        self._loss, self.num_label_columns = loss, width
        self.label_name, self.weight_column_name = label_name, weight_column_name

    def get_weight_tensor(self, features: Any) -> Tensor | None:
        if not self.weight_column_name:
            return None
        return raw.Reshape(cast(features[self.weight_column_name], dtypes.float32), [-1])

    def _weighted_losses(self, logits: Tensor, target: Any, features: Any) -> Tensor:
        losses = self._loss(logits, target[self.label_name] if isinstance(target, Mapping) else target)
        weights = self.get_weight_tensor(features)
        return losses if weights is None else raw.Reshape(losses, [-1]) * weights

    def training_loss(self, logits: Tensor, target: Any, features: Any, name: str = "training_loss") -> Tensor:
        """Divided by the number of examples, so that weights scale the gradient."""
        return reduce_mean(self._weighted_losses(logits, target, features), name=name)

    def loss(self, logits: Tensor, target: Any, features: Any) -> Tensor:
        losses, weights = self._weighted_losses(logits, target, features), self.get_weight_tensor(features)
        if weights is None:
            return reduce_mean(losses, name="loss")
        return raw.RealDiv(reduce_sum(losses), reduce_sum(weights), name="loss")

    def logits_to_predictions(self, logits: Tensor, proba: bool = False) -> Tensor:
        return logits[:, 0] if self.num_label_columns == 1 else logits

    def get_eval_ops(self, features: Any, logits: Tensor, labels: Any, metrics: Any = None) -> dict[str, Any]:
        if metrics:
            raise NotInStillflowError("a target column with metrics of the program's own")
        return {"loss": mean(self.loss(logits, labels, features))}


class _ClassTarget(TargetColumn):
    problem_type = ProblemType.CLASSIFICATION

    def logits_to_predictions(self, logits: Tensor, proba: bool = False) -> Tensor:
        if self.num_label_columns == 1:
            logits = raw.ConcatV2([raw.ZerosLike(logits), logits], 1)
        return raw.Softmax(logits) if proba else raw.ArgMax(logits, 1)

    def get_eval_ops(self, features: Any, logits: Tensor, labels: Any, metrics: Any = None) -> dict[str, Any]:
        made = super().get_eval_ops(features, logits, labels, metrics)
        labels = raw.Reshape(labels[self.label_name] if isinstance(labels, Mapping) else labels, [-1])
        if self.num_label_columns == 1:
            arguments = raw.Sigmoid(logits[:, 0]), cast(labels, dtypes.float32)
            made |= {name: metric(*arguments) for name, metric in get_default_binary_metrics_for_eval([0.5]).items()}
        classes = self.logits_to_predictions(logits)
        return made | {"accuracy": accuracy(cast(labels, dtypes.int64), classes, self.get_weight_tensor(features))}


class _SvmTarget(_ClassTarget):
    def logits_to_predictions(self, logits: Tensor, proba: bool = False) -> Tensor:
        if proba:
            raise ValueError("logits to probabilities is not supported for a binary SVM target")
        return super().logits_to_predictions(logits)


def regression_target(
    label_name: str | None = None, weight_column_name: str | None = None, label_dimension: int = 1
) -> TargetColumn:
    def loss(logits: Tensor, target: Tensor) -> Tensor:
        return raw.SquaredDifference(logits, _floats_like(logits, target))

    return TargetColumn(loss, label_dimension, label_name, weight_column_name)


def multi_class_target(
    n_classes: int, label_name: str | None = None, weight_column_name: str | None = None
) -> TargetColumn:
    def loss(logits: Tensor, target: Tensor) -> Tensor:
        if n_classes == 2:
            return sigmoid_cross_entropy_with_logits(labels=_floats_like(logits, target), logits=logits)
        return sparse_softmax_cross_entropy_with_logits(labels=raw.Reshape(target, [-1]), logits=logits)

    if n_classes < 2:
        raise ValueError("n_classes must be > 1 for classification.")
    return _ClassTarget(loss, 1 if n_classes == 2 else n_classes, label_name, weight_column_name)


def binary_svm_target(label_name: str | None = None, weight_column_name: str | None = None) -> TargetColumn:
    def loss(logits: Tensor, target: Tensor) -> Tensor:
        return raw.Relu(1 - (2 * _floats_like(logits, target) - 1) * logits)

    return _SvmTarget(loss, 1, label_name, weight_column_name)


def get_default_binary_metrics_for_eval(thresholds: Sequence[float]) -> dict[str, Callable[..., Any]]:
    """Each takes the predictions, the labels and optionally weights."""

    def above(threshold: float, metric: Callable[..., Any]) -> Callable[..., Any]:
        return lambda predictions, labels, weights=None: metric(
            cast(labels, dtypes.bool), predictions >= threshold, weights
        )

    metrics: dict[str, Callable[..., Any]] = {
        "labels/prediction_mean": lambda predictions, labels, weights=None: mean(predictions, weights),
        "labels/actual_target_mean": lambda predictions, labels, weights=None: mean(labels, weights),
        "accuracy/baseline_target_mean": lambda predictions, labels, weights=None: mean(labels, weights),
        "auc": lambda predictions, labels, weights=None: auc(labels, predictions, weights),
    }
    for threshold in thresholds:
        metrics[f"accuracy/threshold_{threshold:f}_mean"] = above(threshold, accuracy)
        metrics[f"precision/positive_threshold_{threshold:f}_mean"] = above(threshold, precision)
        metrics[f"recall/positive_threshold_{threshold:f}_mean"] = above(threshold, recall)
    return metrics

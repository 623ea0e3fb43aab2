"""Heads turn logits into predictions, a loss and metrics."""

from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.assertions.values import assert_equal, assert_less_equal, assert_non_negative
from stillflow.api.control_flow.ordering import group, with_dependencies
from stillflow.api.estimator.export.outputs import ClassificationOutput, PredictOutput, RegressionOutput
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.estimator.spec import EstimatorSpec
from stillflow.api.feature_columns.base import LazyBuilder
from stillflow.api.feature_columns.numeric import NumericColumn, numeric_column
from stillflow.api.lookup.vocabularies import index_table_from_tensor
from stillflow.api.losses.weighted import Reduction, compute_weighted_loss
from stillflow.api.metrics.binary import precision, recall
from stillflow.api.metrics.curves import auc
from stillflow.api.metrics.means import accuracy, mean
from stillflow.api.nn.losses import sigmoid_cross_entropy_with_logits, sparse_softmax_cross_entropy_with_logits
from stillflow.api.summary.summaries import scalar
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor, convert_to_tensor_or_sparse_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_collection, name_scope
from stillflow.ops import Tensor, raw

Named = dict[str, Any]


def weight_column_of(weight_column: Any) -> NumericColumn:
    if isinstance(weight_column, str):
        return numeric_column(weight_column)
    if not isinstance(weight_column, NumericColumn):
        raise TypeError(f"Weight column must be either a string or _NumericColumn. Given type: {type(weight_column)}.")
    return weight_column


def _total(x: Tensor) -> Tensor:
    return raw.Sum(raw.Reshape(x, [-1]), 0)


class Head:
    logits_dimension: int
    label_dimension = 1

    def __init__(self, weight_column: Any, loss_reduction: str) -> None:
        if loss_reduction not in Reduction.all() or loss_reduction == Reduction.NONE:
            raise ValueError(f"Invalid loss_reduction: {loss_reduction}")
        self._weight_column = None if weight_column is None else weight_column_of(weight_column)
        self._loss_reduction = loss_reduction

    def predictions(self, logits: Tensor) -> Named:
        raise NotImplementedError

    def served(self, predictions: Named) -> Named:
        """The first is the default."""
        raise NotImplementedError

    def targets(self, labels: Tensor) -> Tensor:
        return raw.Cast(labels, DstT=dtypes.float32)

    def losses(self, targets: Tensor, logits: Tensor) -> Tensor:
        raise NotImplementedError

    def metrics(self, targets: Tensor, predictions: Named, weights: Tensor) -> Named:
        raise NotImplementedError

    def spec(self, features: Any, labels: Any, mode: str, logits: Tensor, train: Callable[[Tensor], Any]) -> Any:
        with name_scope("head"):
            with name_scope("predictions"):
                predictions = self.predictions(logits)
            if mode == ModeKeys.PREDICT:
                served = self.served(predictions)
                outputs = {"serving_default": next(iter(served.values())), "predict": PredictOutput(predictions)}
                return EstimatorSpec(mode, predictions, export_outputs=outputs | served)
            targets = self.targets(self._shaped(labels, logits))
            losses, weights = self.losses(targets, logits), raw.OnesLike(logits[:, :1])
            if self._weight_column:
                weights = LazyBuilder(features).get(self._weight_column)
            loss = compute_weighted_loss(losses, weights, reduction=self._loss_reduction)
            if mode == ModeKeys.EVAL:
                metrics = {"average_loss": mean(losses, weights), **self.metrics(targets, predictions, weights)}
                return EstimatorSpec(mode, predictions, loss, eval_metric_ops=metrics)
            train_op = group([train(loss), *get_collection(GraphKeys.UPDATE_OPS)])
        with name_scope(""):
            scalar("loss", loss)
            if self._loss_reduction == Reduction.SUM:
                scalar("average_loss", loss / _total(weights * raw.OnesLike(losses)))
        return EstimatorSpec(mode, predictions, loss, train_op)

    def _shaped(self, labels: Any, logits: Tensor) -> Tensor:
        if labels is None:
            raise ValueError("You must provide a labels Tensor. Given: None. Check what your input function returns.")
        if isinstance(labels := convert_to_tensor_or_sparse_tensor(labels), SparseTensor):
            raise ValueError("SparseTensor labels are not supported. labels must be a Tensor of shape [batch_size, n].")
        if labels.static_shape.rank == 1:
            labels = raw.ExpandDims(labels, -1)
        if labels.static_shape[-1] not in (None, self.label_dimension):
            raise ValueError(
                f"Mismatched label shape. Expected labels dimension={self.label_dimension}. "
                f"Received {labels.static_shape[-1]}. Check n_classes or label_dimension."
            )
        wanted = raw.Pack([raw.Shape(logits)[0], self.label_dimension])
        return with_dependencies([assert_equal(wanted, raw.Shape(labels), message="Mismatched label shape.")], labels)


class RegressionHead(Head):
    def __init__(self, label_dimension: int, weight_column: Any, loss_reduction: str) -> None:
        super().__init__(weight_column, loss_reduction)
        if label_dimension < 1:
            raise ValueError(f"Invalid label_dimension {label_dimension}.")
        self.logits_dimension = self.label_dimension = label_dimension

    def predictions(self, logits: Tensor) -> Named:
        return {"predictions": logits}

    def served(self, predictions: Named) -> Named:
        return {"regression": RegressionOutput(predictions["predictions"])}

    def losses(self, targets: Tensor, logits: Tensor) -> Tensor:
        return raw.SquaredDifference(targets, logits)

    def metrics(self, targets: Tensor, predictions: Named, weights: Tensor) -> Named:
        return {"label/mean": mean(targets, weights), "prediction/mean": mean(predictions["predictions"], weights)}


class MultiClassHead(Head):
    def __init__(
        self, n_classes: int, weight_column: Any, label_vocabulary: Sequence[str] | None, loss_reduction: str
    ) -> None:
        super().__init__(weight_column, loss_reduction)
        if n_classes is None or n_classes < 2:
            raise ValueError(f"n_classes must be at least 2: {n_classes}.")
        if label_vocabulary is not None and not isinstance(label_vocabulary, list | tuple):
            raise ValueError(f"label_vocabulary should be a list or a tuple. Given type: {type(label_vocabulary)}")
        self.logits_dimension = self._n_classes = n_classes
        self._vocabulary = label_vocabulary

    def predictions(self, logits: Tensor) -> Named:
        names = list(self._vocabulary or map(str, range(self._n_classes)))
        ids, rows = raw.ExpandDims(raw.ArgMax(logits, -1), -1), [raw.Shape(logits)[0], 1]
        return {
            "logits": logits,
            "probabilities": raw.Softmax(logits, name="probabilities"),
            "class_ids": ids,
            "classes": raw.GatherV2(names, ids, 0),
            "all_class_ids": raw.Tile([list(range(self._n_classes))], rows),
            "all_classes": raw.Tile([names], rows),
        }

    def served(self, predictions: Named) -> Named:
        return {"classification": ClassificationOutput(predictions["probabilities"], predictions["all_classes"])}

    def targets(self, labels: Tensor) -> Tensor:
        if not self._vocabulary and not labels.dtype.is_integer:
            raise ValueError(f"Labels dtype should be integer. Instead got {labels.dtype}.")
        return self._class_ids(labels, dtypes.int64)

    def _class_ids(self, labels: Tensor, dtype: Any) -> Tensor:
        if self._vocabulary:
            if labels.dtype.base_dtype is not dtypes.string:
                raise ValueError(f"Labels dtype should be string if there is a vocabulary. Instead got {labels.dtype}.")
            labels = index_table_from_tensor(self._vocabulary, name="class_id_lookup").lookup(labels)
        ids, last = raw.Cast(labels, DstT=dtype), raw.Cast(self._n_classes - 1, DstT=dtype)
        checks = [
            assert_less_equal(ids, last, message="Labels must <= n_classes - 1"),
            assert_non_negative(ids, message="Labels must >= 0"),
        ]
        return with_dependencies(checks, ids)

    def losses(self, targets: Tensor, logits: Tensor) -> Tensor:
        return raw.ExpandDims(sparse_softmax_cross_entropy_with_logits(labels=targets[:, 0], logits=logits), -1)

    def metrics(self, targets: Tensor, predictions: Named, weights: Tensor) -> Named:
        return {"accuracy": accuracy(targets, predictions["class_ids"], weights)}


class BinaryHead(MultiClassHead):
    """Has one logit, which is that of the second class."""

    def __init__(self, weight_column: Any, label_vocabulary: Sequence[str] | None, loss_reduction: str) -> None:
        super().__init__(2, weight_column, label_vocabulary, loss_reduction)
        self.logits_dimension = 1

    def predictions(self, logits: Tensor) -> Named:
        both = super().predictions(raw.ConcatV2([raw.ZerosLike(logits), logits], -1))
        return both | {"logits": logits, "logistic": raw.Sigmoid(logits, name="logistic")}

    def served(self, predictions: Named) -> Named:
        return super().served(predictions) | {"regression": RegressionOutput(predictions["logistic"])}

    def targets(self, labels: Tensor) -> Tensor:
        return self._class_ids(labels, dtypes.float32)

    def losses(self, targets: Tensor, logits: Tensor) -> Tensor:
        return sigmoid_cross_entropy_with_logits(labels=targets, logits=logits)

    def metrics(self, targets: Tensor, predictions: Named, weights: Tensor) -> Named:
        ids, chances, label_mean = predictions["class_ids"], predictions["logistic"], mean(targets, weights)
        return super().metrics(targets, predictions, weights) | {
            "precision": precision(targets, ids, weights),
            "recall": recall(targets, ids, weights),
            "prediction/mean": mean(chances, weights),
            "label/mean": label_mean,
            "accuracy_baseline": tuple(raw.Maximum(part, 1 - part) for part in label_mean),
            "auc": auc(targets, chances, weights),
            "auc_precision_recall": auc(targets, chances, weights, curve="PR"),
        }


def classification_head(n_classes: int, weight_column: Any, label_vocabulary: Any, loss_reduction: str) -> Head:
    if n_classes == 2:
        return BinaryHead(weight_column, label_vocabulary, loss_reduction)
    return MultiClassHead(n_classes, weight_column, label_vocabulary, loss_reduction)

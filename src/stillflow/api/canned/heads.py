"""The heads of the ready-made estimators."""

from collections.abc import Sequence
from typing import Any

from stillflow.api.assertions.values import assert_less_equal, assert_non_negative
from stillflow.api.canned.head_protocol import Head, Named
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.estimator.export.outputs import ClassificationOutput, RegressionOutput
from stillflow.api.lookup.vocabularies import index_table_from_tensor
from stillflow.api.losses.weighted import Reduction
from stillflow.api.metrics.binary import precision, recall
from stillflow.api.metrics.curves import auc
from stillflow.api.metrics.means import accuracy, mean
from stillflow.api.nn.losses import sigmoid_cross_entropy_with_logits, sparse_softmax_cross_entropy_with_logits
from stillflow.graph import dtypes
from stillflow.graph.releases import Change
from stillflow.ops import Tensor, raw


class RegressionHead(Head):
    def __init__(
        self,
        weight_column: Any = None,
        label_dimension: int = 1,
        loss_reduction: str = Reduction.SUM,
        loss_fn: Any = None,
        inverse_link_fn: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(weight_column, loss_reduction, loss_fn, name)
        self._inverse_link_fn = inverse_link_fn
        if label_dimension < 1:
            raise ValueError(f"Invalid label_dimension {label_dimension}.")
        self.logits_dimension = self.label_dimension = self.losses_per_example = label_dimension

    def predictions(self, logits: Tensor) -> Named:
        if self._inverse_link_fn:
            return {"predictions": self._inverse_link_fn(logits), "logits": logits}
        return {"predictions": logits}

    def served(self, predictions: Named) -> Named:
        return {"regression": RegressionOutput(predictions["predictions"])}

    def losses(self, targets: Tensor, logits: Tensor) -> Tensor:
        return raw.SquaredDifference(targets, logits)

    def metrics(self, targets: Tensor, predictions: Named, weights: Tensor) -> Named:
        if not Change.REGRESSORS_REPORT_MEANS.may_hold:
            return {}
        return {"label/mean": mean(targets, weights), "prediction/mean": mean(predictions["predictions"], weights)}


def _for_each_row(items: Sequence[Any], batch: Tensor) -> Tensor:
    return raw.Tile([list(items)], [raw.Shape(batch)[0], 1])


class MultiClassHead(Head):
    def __init__(
        self,
        n_classes: int,
        weight_column: Any = None,
        label_vocabulary: Sequence[str] | None = None,
        loss_reduction: str = Reduction.SUM,
        loss_fn: Any = None,
        name: str | None = None,
        thresholds: Sequence[float] | None = None,
    ) -> None:
        super().__init__(weight_column, loss_reduction, loss_fn, name, thresholds)
        if n_classes is None or n_classes < 2:
            raise ValueError(f"n_classes must be at least 2: {n_classes}.")
        if label_vocabulary is not None and not isinstance(label_vocabulary, list | tuple):
            raise ValueError(f"label_vocabulary should be a list or a tuple. Given type: {type(label_vocabulary)}")
        if label_vocabulary is not None and len(label_vocabulary) != n_classes:
            raise ValueError(f"Length of label_vocabulary must be n_classes ({n_classes}). Given: {label_vocabulary}")
        self.logits_dimension = self._n_classes = n_classes
        self._vocabulary, self._names = label_vocabulary, list(label_vocabulary or map(str, range(n_classes)))

    def predictions(self, logits: Tensor) -> Named:
        ids = raw.ExpandDims(raw.ArgMax(logits, -1), -1)
        predictions = {
            "logits": logits,
            "probabilities": raw.Softmax(logits, name="probabilities"),
            "class_ids": ids,
            "classes": raw.GatherV2(self._names, ids, 0),
        }
        if Change.PREDICTIONS_LIST_ALL_CLASSES.may_hold:
            predictions["all_class_ids"] = _for_each_row(range(self._n_classes), logits)
            predictions["all_classes"] = _for_each_row(self._names, logits)
        return predictions

    def served(self, predictions: Named) -> Named:
        chances = predictions["probabilities"]
        return {"classification": ClassificationOutput(chances, _for_each_row(self._names, chances))}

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
        return raw.ExpandDims(sparse_softmax_cross_entropy_with_logits(labels=targets[..., 0], logits=logits), -1)

    def metrics(self, targets: Tensor, predictions: Named, weights: Tensor) -> Named:
        return {"accuracy": accuracy(targets, predictions["class_ids"], weights)}


class BinaryHead(MultiClassHead):
    """Has one logit, which is that of the second class."""

    def __init__(
        self,
        weight_column: Any = None,
        thresholds: Sequence[float] | None = None,
        label_vocabulary: Sequence[str] | None = None,
        loss_reduction: str = Reduction.SUM,
        loss_fn: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(2, weight_column, label_vocabulary, loss_reduction, loss_fn, name, thresholds)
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
        metrics = super().metrics(targets, predictions, weights)
        if Change.CLASSIFIERS_REPORT_PRECISION.may_hold:
            metrics |= {"precision": precision(targets, ids, weights), "recall": recall(targets, ids, weights)}
        return metrics | {
            "prediction/mean": mean(chances, weights),
            "label/mean": label_mean,
            "accuracy_baseline": tuple(raw.Maximum(part, 1 - part) for part in label_mean),
            "auc": auc(targets, chances, weights),
            "auc_precision_recall": auc(targets, chances, weights, curve="PR"),
            **self._threshold_metrics(targets, chances, weights),
        }


def classification_head(n_classes: int, weight_column: Any, label_vocabulary: Any, loss_reduction: str) -> Head:
    if n_classes == 2:
        return BinaryHead(weight_column, None, label_vocabulary, loss_reduction)
    return MultiClassHead(n_classes, weight_column, label_vocabulary, loss_reduction)

"""What all heads share: the steps from logits to an `EstimatorSpec`."""

from collections import namedtuple
from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.assertions.values import Assert, assert_equal
from stillflow.api.callables import call_with_named, fn_args
from stillflow.api.control_flow.ordering import group, with_dependencies
from stillflow.api.estimator.export.outputs import PredictOutput
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.estimator.spec import EstimatorSpec
from stillflow.api.feature_columns.base import LazyBuilder
from stillflow.api.feature_columns.numeric import NumericColumn, numeric_column
from stillflow.api.losses.weighted import Reduction, compute_weighted_loss
from stillflow.api.metrics.means import accuracy, mean
from stillflow.api.metrics.thresholds import precision_at_thresholds, recall_at_thresholds
from stillflow.api.summary.summaries import scalar
from stillflow.api.train.global_step import get_global_step
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor, convert_to_tensor_or_sparse_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_collection, name_scope
from stillflow.ops import Tensor, raw

Named = dict[str, Any]
LossSpec = namedtuple("LossSpec", "training_loss unreduced_loss weights processed_labels")


def weight_column_of(weight_column: Any) -> NumericColumn:
    if isinstance(weight_column, str):
        return numeric_column(weight_column)
    if not isinstance(weight_column, NumericColumn):
        raise TypeError(f"Weight column must be either a string or _NumericColumn. Given type: {type(weight_column)}.")
    return weight_column


def _total(x: Tensor) -> Tensor:
    return raw.Sum(raw.Reshape(x, [-1]), 0)


def _ending_in(size: int, tensor: Tensor) -> Tensor:
    return raw.ConcatV2([raw.Shape(tensor)[:-1], [size]], 0)


def _checked_shape(tensor: Tensor, allowed: list[Tensor], shown: list[Any]) -> Tensor:
    """If its shape is none of the allowed ones, the error has that shape after what is `shown`."""
    actual = raw.Shape(tensor)
    # -1 marks the end of each shape, since their ranks may differ.
    marked = raw.ConcatV2([actual, raw.Fill([raw.Size(allowed[0]) + 1], -1)], 0)[: raw.Size(allowed[0]) + 1]
    fits = [raw.All(raw.Equal(raw.ConcatV2([shape, [-1]], 0), marked), 0) for shape in allowed]
    return with_dependencies([Assert(raw.Any(raw.Pack(fits), 0), [*shown, actual], summarize=8)], tensor)


def metrics_at(threshold: float, targets: Tensor, chances: Tensor, weights: Any) -> list[Any]:
    """The accuracy, the precision and the recall, if what is above the threshold counts as true."""
    curves = [
        metric(targets, chances, [threshold], weights) for metric in (precision_at_thresholds, recall_at_thresholds)
    ]
    decisions = raw.Cast(chances > threshold, DstT=dtypes.float32)
    return [accuracy(targets, decisions, weights), *(tuple(part[0] for part in curve) for curve in curves)]


def train_op_of(loss: Tensor, optimizer: Any, train_op_fn: Any) -> Any:
    if optimizer is not None and train_op_fn is not None:
        raise ValueError("train_op_fn and optimizer cannot both be set.")
    if optimizer is None and train_op_fn is None:
        raise ValueError("train_op_fn and optimizer cannot both be None.")
    step = train_op_fn(loss) if optimizer is None else optimizer.minimize(loss, get_global_step())
    updates = get_collection(GraphKeys.UPDATE_OPS)
    return group([step, *updates]) if updates else step


class Head:
    logits_dimension: int
    label_dimension = losses_per_example = 1

    def __init__(
        self,
        weight_column: Any,
        loss_reduction: str,
        loss_fn: Any = None,
        name: str | None = None,
        thresholds: Sequence[float] | None = None,
    ) -> None:
        if loss_reduction not in Reduction.all() or loss_reduction == Reduction.NONE:
            raise ValueError(f"Invalid loss_reduction: {loss_reduction}")
        if not all(0 < threshold < 1 for threshold in thresholds or ()):
            raise ValueError(f"thresholds must be in (0, 1) range. Given: {thresholds}.")
        if loss_fn:
            _check_loss_fn(loss_fn)
        self._weight_column = None if weight_column is None else weight_column_of(weight_column)
        self._loss_reduction, self._loss_fn, self._thresholds = loss_reduction, loss_fn, tuple(thresholds or ())
        self.name = name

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

    def create_loss(self, features: Any, mode: str, logits: Any, labels: Any) -> LossSpec:
        if labels is None:
            raise ValueError("You must provide a labels Tensor. Given: None. Check what your input function returns.")
        logits = cast(logits, dtypes.float32)
        targets = self.targets(self._shaped(self._dense(convert_to_tensor_or_sparse_tensor(labels)), logits))
        if self._loss_fn:
            losses = call_with_named(self._loss_fn, labels=targets, logits=logits, features=features)
            demand = f"loss_fn must return Tensor of shape [D0, D1, ... DN, {self.losses_per_example}]. "
            wanted = _ending_in(self.losses_per_example, logits)
            losses = _checked_shape(losses, [wanted], [demand, "logits_shape: ", raw.Shape(logits), "loss_shape: "])
        else:
            losses = self.losses(targets, logits)
        weights = self._weights(features, logits)
        return LossSpec(
            compute_weighted_loss(losses, weights, reduction=self._loss_reduction), losses, weights, targets
        )

    def create_estimator_spec(
        self,
        features: Any,
        mode: str,
        logits: Any,
        labels: Any = None,
        optimizer: Any = None,
        train_op_fn: Any = None,
        regularization_losses: Any = None,
    ) -> EstimatorSpec:
        with name_scope(self.name, "head"):
            logits = self._checked(raw.Cast(logits, DstT=dtypes.float32))
            with name_scope("predictions"):
                predictions = self.predictions(logits)
            if mode == ModeKeys.PREDICT:
                served = self.served(predictions)
                outputs = {"serving_default": next(iter(served.values())), "predict": PredictOutput(predictions)}
                return EstimatorSpec(mode, predictions, export_outputs=outputs | served)
            loss, losses, weights, targets = self.create_loss(features, mode, logits, labels)
            penalties = {"regularization_loss": raw.AddN(regularization_losses)} if regularization_losses else {}
            total = sum(penalties.values(), loss)
            if mode == ModeKeys.EVAL:
                metrics = {"average_loss": mean(losses, weights), **self.metrics(targets, predictions, weights)}
                metrics |= {key: mean(penalty) for key, penalty in penalties.items()}
                return EstimatorSpec(mode, predictions, total, eval_metric_ops=self._labelled(metrics))
            train_op = train_op_of(total, optimizer, train_op_fn)
        shown = {"loss": total, **penalties}
        if self._loss_reduction == Reduction.SUM:
            shown["average_loss"] = loss / _total(weights * raw.OnesLike(losses))
        with name_scope(""):
            for tag, value in self._labelled(shown).items():
                scalar(tag, value)
        return EstimatorSpec(mode, predictions, total, train_op)

    def _labelled(self, values: Named) -> Named:
        return {f"{key}/{self.name}" if self.name else key: value for key, value in values.items()}

    def _threshold_metrics(self, targets: Tensor, chances: Tensor, weights: Tensor) -> Named:
        return {
            f"{kind}/positive_threshold_{threshold:g}": metric
            for threshold in self._thresholds
            for kind, metric in zip(
                ("accuracy", "precision", "recall"), metrics_at(threshold, targets, chances, weights)
            )
        }

    def _checked(self, logits: Tensor) -> Tensor:
        shape, demand = logits.static_shape, f"logits shape must be [D0, D1, ... DN, {self.logits_dimension}]"
        if shape.rank in (0, 1) or shape[-1] not in (None, self.logits_dimension):
            raise ValueError(f"{demand}, got {logits.shape}.")
        if shape[-1] is not None:
            return logits
        return with_dependencies([assert_equal(raw.Shape(logits)[-1], self.logits_dimension, message=demand)], logits)

    def _weights(self, features: Any, logits: Tensor) -> Any:
        """One for each example, or one for each of its losses."""
        if not self._weight_column:
            return 1.0
        weights, rank = LazyBuilder(features).get(self._weight_column), logits.static_shape.rank
        shown = ["logits_shape: ", raw.Shape(logits), "weights_shape: "]
        if rank and weights.static_shape.rank == rank - 1:
            return raw.ExpandDims(_checked_shape(weights, [raw.Shape(logits)[:-1]], shown), -1)
        return _checked_shape(weights, [_ending_in(size, logits) for size in {1, self.losses_per_example}], shown)

    def _dense(self, labels: Any) -> Tensor:
        if isinstance(labels, SparseTensor):
            raise ValueError("SparseTensor labels are not supported. labels must be a Tensor of shape [batch_size, n].")
        return labels

    def _shaped(self, labels: Tensor, logits: Tensor) -> Tensor:
        if labels.static_shape.rank == (logits.static_shape.rank or 2) - 1:
            labels = raw.ExpandDims(labels, -1)
        if labels.static_shape[-1] not in (None, self.label_dimension):
            raise ValueError(
                f"Mismatched label shape. Expected labels dimension={self.label_dimension}. "
                f"Received {labels.static_shape[-1]}. Check n_classes or label_dimension."
            )
        wanted = _ending_in(self.label_dimension, logits)
        return _checked_shape(labels, [wanted], ["expected_labels_shape: ", wanted, "labels_shape: "])


def _check_loss_fn(loss_fn: Callable[..., Any]) -> None:
    names = fn_args(loss_fn)
    for needed in "labels", "logits":
        if needed not in names:
            raise ValueError(f"loss_fn must contain argument: {needed}. Given arguments: {names}")
    if unexpected := [name for name in names if name not in ("labels", "logits", "features")]:
        raise ValueError(f"loss_fn has unexpected args: {unexpected}")

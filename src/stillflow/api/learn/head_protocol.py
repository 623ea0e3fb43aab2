"""What `contrib.learn`'s heads share. They train on the mean of the weighted losses, and report their weighted mean."""

from __future__ import annotations

from typing import Any

from stillflow.api.canned.head_protocol import Named
from stillflow.api.control_flow.ordering import group
from stillflow.api.learn.keys import MetricKey, ModeKeys, ProblemType
from stillflow.api.learn.model_fn_ops import ModelFnOps
from stillflow.api.math.reductions import reduce_mean, reduce_sum
from stillflow.api.metrics.means import mean
from stillflow.api.slim.weighted import fully_connected
from stillflow.api.summary.summaries import scalar
from stillflow.api.train.optimizers import AdagradOptimizer
from stillflow.api.variables.scopes import variable_scope
from stillflow.api.variables.variable import Variable
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Operation, Tensor, raw

_CENTERING_RATE = 0.1


def no_op_train_fn(loss: Tensor) -> Operation:
    return raw.NoOp()


def as_floats(values: Any) -> Tensor:
    return raw.Cast(values, DstT=dtypes.float32)


def as_columns(values: Tensor) -> Tensor:
    return raw.ExpandDims(values, 1) if values.static_shape.rank == 1 else values


class Head:
    """A subclass gives `logits_dimension` and `create_model_fn_ops`."""


class SingleHead(Head):
    scope_name: str
    problem_type = ProblemType.CLASSIFICATION
    loss_fn: Any = None

    def __init__(
        self, dimension: int, label_name: Any, weight_column_name: Any, enable_centered_bias: bool, head_name: Any
    ) -> None:
        if dimension is None or dimension < 1:
            raise ValueError(f"Invalid logits_dimension {dimension}.")
        self.logits_dimension, self.label_name, self.weight_column_name = dimension, label_name, weight_column_name
        self._is_centered, self.head_name, self.name = enable_centered_bias, head_name, head_name

    def predictions(self, logits: Tensor) -> Named:
        raise NotImplementedError

    def losses(self, labels: Tensor, logits: Tensor) -> Tensor:
        raise NotImplementedError

    def metrics(self, labels: Tensor, predictions: Named, weights: Any) -> Named:
        return {}

    def served(self, predictions: Named) -> Named:
        return predictions

    def targets(self, labels: Any) -> Tensor:
        if isinstance(labels, SparseTensor):
            raise ValueError("SparseTensor is not supported as labels.")
        return convert_to_tensor(labels)

    def create_model_fn_ops(
        self,
        features: Any,
        mode: str,
        labels: Any = None,
        train_op_fn: Any = None,
        logits: Any = None,
        logits_input: Any = None,
        scope: Any = None,
    ) -> ModelFnOps:
        ModeKeys.validate(mode)
        with variable_scope(scope, self.head_name or self.scope_name):
            logits, bias = self._logits(logits, logits_input), None
            if self._is_centered:
                bias = Variable([0.0] * self.logits_dimension, name="centered_bias_weight")
                logits = logits + bias
            with name_scope("predictions"):
                predictions = self.predictions(logits)
            alternatives = {self.head_name: (self.problem_type, self.served(predictions))}
            if mode == ModeKeys.INFER or labels is None:
                return ModelFnOps(mode, predictions, output_alternatives=alternatives)
            labels = self.targets(labels[self.label_name] if isinstance(labels, dict) else labels)
            weights = as_columns(as_floats(features[self.weight_column_name])) if self.weight_column_name else None
            loss, reported = self._loss_pair(labels, logits, weights)
            with name_scope(""):
                scalar(self._labelled(MetricKey.LOSS), reported)
            train_op = (
                self._train_op(loss, train_op_fn, bias, labels, logits, weights) if mode == ModeKeys.TRAIN else None
            )
            metrics = {MetricKey.LOSS: mean(reported), **self.metrics(labels, predictions, weights)}
        metrics = {self._labelled(key): metric for key, metric in metrics.items()}
        return ModelFnOps(mode, predictions, loss, train_op, metrics, alternatives)

    def _labelled(self, key: str) -> str:
        return f"{key}/{self.head_name}" if self.head_name else key

    def _logits(self, logits: Any, logits_input: Any) -> Tensor:
        if logits is None and logits_input is None:
            raise ValueError("Neither logits nor logits_input supplied.")
        if logits is None:
            return fully_connected(logits_input, self.logits_dimension, None, scope="logits")
        if logits_input is not None:
            raise ValueError("Both logits and logits_input supplied.")
        logits = convert_to_tensor(logits)
        logits.shape[-1:].assert_is_compatible_with([self.logits_dimension])
        return logits

    def _loss_pair(self, labels: Tensor, logits: Tensor, weights: Any) -> tuple[Tensor, Tensor]:
        """The loss to train on, and the one to report."""
        if self.loss_fn:
            loss = self.loss_fn(labels, logits) if weights is None else self.loss_fn(labels, logits, weights)
            return loss, loss
        each = self.losses(labels, logits)
        if weights is None:
            return (reduce_mean(each),) * 2
        return reduce_mean(each * weights), reduce_sum(each * weights) / reduce_sum(raw.OnesLike(each) * weights)

    def _train_op(self, loss: Tensor, train_op_fn: Any, bias: Any, labels: Tensor, logits: Tensor, weights: Any) -> Any:
        if train_op_fn is None:
            raise ValueError("train_op_fn can not be None in TRAIN mode")
        if bias is None:
            return train_op_fn(loss)
        # The centering bias learns to predict the labels by itself.
        own_loss = reduce_mean(raw.Pack(list(self._loss_pair(labels, raw.ZerosLike(logits) + bias, weights))))
        return group(AdagradOptimizer(_CENTERING_RATE).minimize(own_loss, var_list=[bias]), train_op_fn(loss))

"""The head classes of `tf.estimator`, whose metrics and optimizers are Keras's."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.canned import contrib_heads, head_protocol, heads
from stillflow.api.canned.head_protocol import Named
from stillflow.api.canned.multi_head import HeadGroup, served_together
from stillflow.api.control_flow.ordering import group
from stillflow.api.estimator.export.outputs import DEFAULT_SIGNATURE, PredictOutput
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.estimator.spec import EstimatorSpec
from stillflow.api.keras.measures import confusion, means
from stillflow.api.keras.metrics import Mean
from stillflow.api.losses.weighted import Reduction
from stillflow.api.summary.summaries import scalar
from stillflow.graph import dtypes
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw

_MEAN = "sum_over_batch_size"
_REDUCTIONS = {"sum": Reduction.SUM, _MEAN: Reduction.SUM_OVER_BATCH_SIZE}

# Makes a metric, and picks its arguments from the targets and the predictions.
Measure = tuple[Callable[..., Any], Callable[[Tensor, Named], tuple[Tensor, ...]]]


class Head:
    """A subclass gives `name`, `logits_dimension`, `loss`, `predictions`, `metrics` and `update_metrics`."""

    name: Any
    logits_dimension: int
    loss_reduction: str

    def loss(
        self, labels: Any, logits: Any, features: Any = None, mode: Any = None, regularization_losses: Any = None
    ) -> Tensor:
        raise NotImplementedError("Calling an abstract method.")

    def predictions(self, logits: Any, keys: Any = None) -> dict[Any, Any]:
        raise NotImplementedError("Calling an abstract method.")

    def metrics(self, regularization_losses: Any = None) -> Named:
        raise NotImplementedError("Calling an abstract method.")

    def update_metrics(
        self, eval_metrics: Named, features: Any, logits: Any, labels: Any, regularization_losses: Any = None
    ) -> Named:
        raise NotImplementedError("Calling an abstract method.")

    def _served(self, predictions: dict[Any, Any]) -> Named | None:
        return None

    def _labelled(self, key: str) -> str:
        return f"{key}/{self.name}" if self.name else key

    def create_estimator_spec(
        self,
        features: Any,
        mode: str,
        logits: Any,
        labels: Any = None,
        optimizer: Any = None,
        trainable_variables: Any = None,
        train_op_fn: Any = None,
        update_ops: Any = None,
        regularization_losses: Any = None,
    ) -> EstimatorSpec:
        with name_scope(self.name, "head"):
            predictions = self.predictions(logits)
            if mode == ModeKeys.PREDICT:
                return EstimatorSpec(mode, predictions, export_outputs=self._served(predictions))
            loss = self.loss(labels, logits, features, mode, regularization_losses)
            if mode == ModeKeys.EVAL:
                penalties = {"regularization_losses": regularization_losses}
                metrics = self.update_metrics(self.metrics(**penalties), features, logits, labels, **penalties)
                spec = EstimatorSpec(mode, predictions, loss, eval_metric_ops=metrics)  # It collects their variables.
                return spec._replace(
                    eval_metric_ops={key: (it.result(), group(it.updates)) for key, it in metrics.items()}
                )
            step = _training_step(loss, optimizer, trainable_variables, train_op_fn)
        with name_scope(""):
            scalar(self._labelled("loss"), loss)
        return EstimatorSpec(mode, predictions, loss, group([step, *update_ops]) if update_ops else step)


def _training_step(loss: Tensor, optimizer: Any, variables: Any, train_op_fn: Any) -> Any:
    if (optimizer is None) == (train_op_fn is None):
        raise ValueError(f"train_op_fn and optimizer cannot both be {'None' if optimizer is None else 'set'}.")
    if optimizer is None:
        return train_op_fn(loss)
    if not hasattr(optimizer, "get_updates"):
        raise ValueError(f"The given optimizer is not a tf.keras.optimizers.Optimizer instance. Given: {optimizer}")
    if variables is None:
        raise ValueError("trainable_variables cannot be None when an optimizer is given.")
    return optimizer.get_updates(loss, variables)[0]


def _with_penalties(loss: Tensor, regularization_losses: Any) -> Tensor:
    return loss + raw.AddN(regularization_losses) if regularization_losses else loss


def _reduction(loss_reduction: str) -> str:
    if loss_reduction not in _REDUCTIONS:
        raise ValueError(f"Invalid loss_reduction: {loss_reduction}. It must be one of {list(_REDUCTIONS)}.")
    return _REDUCTIONS[loss_reduction]


class _SingleHead(Head):
    """Takes its predictions and losses from a head of the older kind."""

    def __init__(self, inner: head_protocol.Head, loss_reduction: str, measures: dict[str, Measure]) -> None:
        self._inner, self.loss_reduction, self._measures = inner, loss_reduction, measures
        self.name, self.logits_dimension = inner.name, inner.logits_dimension

    def _checked(self, logits: Any) -> Tensor:
        return self._inner._checked(raw.Cast(logits, DstT=dtypes.float32))

    def loss(
        self, labels: Any, logits: Any, features: Any = None, mode: Any = None, regularization_losses: Any = None
    ) -> Tensor:
        losses = self._inner.create_loss(features, mode, self._checked(logits), labels)
        return _with_penalties(losses.training_loss, regularization_losses)

    def predictions(self, logits: Any, keys: Any = None) -> Named:
        every = self._inner.predictions(self._checked(logits))
        if unknown := set(keys or ()) - every.keys():
            raise ValueError(f"Prediction key must be in {list(every)}, given: {unknown}.")
        return {key: every[key] for key in keys or every}

    def _served(self, predictions: Named) -> Named:
        served = self._inner.served(predictions)
        return {DEFAULT_SIGNATURE: next(iter(served.values())), "predict": PredictOutput(predictions)} | served

    def metrics(self, regularization_losses: Any = None) -> Named:
        makers = {"average_loss": Mean} | {key: make for key, (make, _) in self._measures.items()}
        if regularization_losses is not None:
            makers["regularization_loss"] = Mean
        return {self._labelled(key): make(name=self._labelled(key)) for key, make in makers.items()}

    def update_metrics(
        self, eval_metrics: Named, features: Any, logits: Any, labels: Any, regularization_losses: Any = None
    ) -> Named:
        _, losses, weights, targets = self._inner.create_loss(features, ModeKeys.EVAL, self._checked(logits), labels)
        predictions = self.predictions(logits)
        arguments: Named = {"average_loss": (losses,)}
        arguments |= {key: pick(targets, predictions) for key, (_, pick) in self._measures.items()}
        for key, given in arguments.items():
            spread = raw.BroadcastTo(raw.Cast(weights, DstT=dtypes.float32), raw.Shape(given[0]))
            if key.startswith("accuracy/"):  # This metric averages over the last axis before it weighs.
                given = tuple(each[..., None] for each in given)
            eval_metrics[self._labelled(key)].update_state(*given, sample_weight=spread)
        if regularization_losses is not None:
            eval_metrics[self._labelled("regularization_loss")].update_state(raw.AddN(regularization_losses))
        return eval_metrics


class _Baseline(Mean):
    """The accuracy of always giving the commoner label."""

    def result(self) -> Tensor:
        share = super().result()
        return raw.Maximum(share, 1 - share)


def _against(key: str, make: Callable[..., Any], **options: Any) -> Measure:
    return functools.partial(make, **options), lambda targets, predictions: (targets, predictions[key])


def _means(key: str) -> dict[str, Measure]:
    return {
        "prediction/mean": (Mean, lambda targets, predictions: (predictions[key],)),
        "label/mean": (Mean, lambda targets, predictions: (targets,)),
    }


def _curves(key: str, thresholds: Sequence[float] | None) -> dict[str, Measure]:
    measures = {"auc": _against(key, confusion.AUC), "auc_precision_recall": _against(key, confusion.AUC, curve="PR")}
    for threshold in thresholds or ():
        measures[f"accuracy/positive_threshold_{threshold:g}"] = _against(
            key, means.BinaryAccuracy, threshold=threshold
        )
        for kind, make in ("precision", confusion.Precision), ("recall", confusion.Recall):
            measures[f"{kind}/positive_threshold_{threshold:g}"] = _against(key, make, thresholds=threshold)
    return measures


def _of_one_class(index: int, suffix: str) -> dict[str, Measure]:
    def pair(targets: Tensor, predictions: Named) -> tuple[Tensor, ...]:
        return targets[..., index : index + 1], predictions["probabilities"][..., index : index + 1]

    return {
        f"probability_mean/{suffix}": (Mean, lambda targets, predictions: pair(targets, predictions)[1:]),
        f"auc/{suffix}": (confusion.AUC, pair),
        f"auc_precision_recall/{suffix}": (functools.partial(confusion.AUC, curve="PR"), pair),
    }


class RegressionHead(_SingleHead):
    def __init__(
        self,
        label_dimension: int = 1,
        weight_column: Any = None,
        loss_reduction: str = _MEAN,
        loss_fn: Any = None,
        inverse_link_fn: Any = None,
        name: str | None = None,
    ) -> None:
        how = _reduction(loss_reduction)
        inner = heads.RegressionHead(weight_column, label_dimension, how, loss_fn, inverse_link_fn, name)
        super().__init__(inner, loss_reduction, _means("predictions"))


class PoissonRegressionHead(_SingleHead):
    def __init__(
        self,
        label_dimension: int = 1,
        weight_column: Any = None,
        loss_reduction: str = _MEAN,
        compute_full_loss: bool = True,
        name: str | None = None,
    ) -> None:
        how = _reduction(loss_reduction)
        inner = contrib_heads.poisson_regression_head(weight_column, label_dimension, how, compute_full_loss, name)
        super().__init__(inner, loss_reduction, _means("predictions"))


class LogisticRegressionHead(_SingleHead):
    def __init__(self, weight_column: Any = None, loss_reduction: str = _MEAN, name: str | None = None) -> None:
        inner = contrib_heads.logistic_regression_head(weight_column, _reduction(loss_reduction), name)
        super().__init__(inner, loss_reduction, _means("predictions"))


class MultiClassHead(_SingleHead):
    def __init__(
        self,
        n_classes: int,
        weight_column: Any = None,
        label_vocabulary: Any = None,
        loss_reduction: str = _MEAN,
        loss_fn: Any = None,
        name: str | None = None,
    ) -> None:
        how = _reduction(loss_reduction)
        inner = contrib_heads.multi_class_head(n_classes, weight_column, label_vocabulary, how, loss_fn, name)
        super().__init__(inner, loss_reduction, {"accuracy": _against("class_ids", means.Accuracy)})


class BinaryClassHead(_SingleHead):
    def __init__(
        self,
        weight_column: Any = None,
        thresholds: Sequence[float] | None = None,
        label_vocabulary: Any = None,
        loss_reduction: str = _MEAN,
        loss_fn: Any = None,
        name: str | None = None,
    ) -> None:
        inner = heads.BinaryHead(weight_column, thresholds, label_vocabulary, _reduction(loss_reduction), loss_fn, name)
        measures: dict[str, Measure] = {
            "accuracy": _against("class_ids", means.Accuracy),
            "precision": _against("class_ids", confusion.Precision),
            "recall": _against("class_ids", confusion.Recall),
            "accuracy_baseline": (_Baseline, lambda targets, predictions: (targets,)),
        }
        super().__init__(inner, loss_reduction, measures | _means("logistic") | _curves("logistic", thresholds))


class MultiLabelHead(_SingleHead):
    def __init__(
        self,
        n_classes: int,
        weight_column: Any = None,
        thresholds: Sequence[float] | None = None,
        label_vocabulary: Any = None,
        loss_reduction: str = _MEAN,
        loss_fn: Any = None,
        classes_for_class_based_metrics: Any = None,
        name: str | None = None,
    ) -> None:
        options = _reduction(loss_reduction), loss_fn, classes_for_class_based_metrics, name
        inner = contrib_heads.MultiLabelHead(n_classes, weight_column, thresholds, label_vocabulary, *options)
        measures = _curves("probabilities", thresholds)
        for index in inner._measured_ids:
            measures |= _of_one_class(index, label_vocabulary[index] if label_vocabulary else f"class{index}")
        super().__init__(inner, loss_reduction, measures)


class MultiHead(HeadGroup, Head):
    """Labels are a dict by the heads' names, and predictions have pairs of such a name and a key."""

    def __init__(self, heads: Sequence[Head], head_weights: Sequence[float] | None = None) -> None:
        super().__init__(heads, head_weights)
        if len(reductions := {head.loss_reduction for head in heads}) > 1:
            raise ValueError(f"The loss_reduction must be the same for different heads. Given: {reductions}")
        self.loss_reduction = reductions.pop()

    def _losses(self, labels: Named, logits: Any, features: Any) -> Named:
        shares = self._shares(logits)
        return {name: head.loss(labels[name], shares[name], features) for name, head in self._heads.items()}

    def loss(
        self, labels: Any, logits: Any, features: Any = None, mode: Any = None, regularization_losses: Any = None
    ) -> Tensor:
        return _with_penalties(self._total(self._losses(labels, logits, features)), regularization_losses)

    def predictions(self, logits: Any, keys: Any = None) -> dict[Any, Any]:
        shares = self._shares(logits)
        each = {name: head.predictions(shares[name], keys) for name, head in self._heads.items()}
        return {(name, key): value for name, own in each.items() for key, value in own.items()}

    def _served(self, predictions: dict[Any, Any]) -> Named:
        outputs = {
            name: head._served({key: value for (owner, key), value in predictions.items() if owner == name})
            for name, head in self._heads.items()
        }
        return served_together(outputs, predictions)

    def metrics(self, regularization_losses: Any = None) -> Named:
        keys = [f"loss/{name}" for name in self._heads]
        keys += [] if regularization_losses is None else [self._labelled("regularization_loss")]
        return {key: Mean(name=key) for key in keys}

    def update_metrics(
        self, eval_metrics: Named, features: Any, logits: Any, labels: Any, regularization_losses: Any = None
    ) -> Named:
        if regularization_losses is not None:
            eval_metrics[self._labelled("regularization_loss")].update_state(raw.AddN(regularization_losses))
        shares = self._shares(logits)
        for name, loss in self._losses(labels, logits, features).items():
            eval_metrics[f"loss/{name}"].update_state(loss)
            head = self._heads[name]
            eval_metrics.update(head.update_metrics(head.metrics(), features, shares[name], labels[name]))
        return eval_metrics

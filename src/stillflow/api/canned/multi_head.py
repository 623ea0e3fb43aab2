"""Several named heads over one model."""

from collections.abc import Sequence
from typing import Any

from stillflow.api.array.joining import split
from stillflow.api.canned.head_protocol import LossSpec, Named, train_op_of
from stillflow.api.estimator.export.outputs import DEFAULT_SIGNATURE, PredictOutput
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.estimator.spec import EstimatorSpec
from stillflow.api.metrics.means import mean
from stillflow.api.summary.summaries import scalar
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


class HeadGroup:
    """Shares out the logits, and weighs the losses."""

    def __init__(self, heads: Sequence[Any], head_weights: Sequence[float] | None = None) -> None:
        if not heads:
            raise ValueError(f"Must specify heads. Given: {heads}")
        if head_weights and len(head_weights) != len(heads):
            raise ValueError(
                f"heads and head_weights must have the same size, not {len(heads)} and {len(head_weights)}."
            )
        if unnamed := [head for head in heads if not head.name]:
            raise ValueError(f"All given heads must have name specified. Given: {unnamed}")
        self._heads = {head.name: head for head in heads}
        if len(self._heads) != len(heads):
            raise ValueError(f"The heads must have different names. Given: {[head.name for head in heads]}")
        self._head_weights = dict(zip(self._heads, head_weights or [1.0] * len(heads)))
        self.name = "_".join(self._heads)
        self.logits_dimension = sum(head.logits_dimension for head in heads)

    def _shares(self, logits: Any) -> Named:
        if isinstance(logits, dict):
            return logits
        return dict(zip(self._heads, split(logits, [head.logits_dimension for head in self._heads.values()], -1)))

    def _total(self, losses: Named) -> Tensor:
        return raw.AddN([loss * self._head_weights[name] for name, loss in losses.items()])


class MultiHead(HeadGroup):
    """Labels are a dict by the heads' names, and predictions have pairs of such a name and a key."""

    def create_loss(self, features: Any, mode: str, logits: Any, labels: Named) -> LossSpec:
        shares = self._shares(logits)
        specs = {
            name: head.create_loss(features, mode, shares[name], labels[name]) for name, head in self._heads.items()
        }
        losses, unreduced, weights, targets = (dict(zip(specs, field)) for field in zip(*specs.values()))
        weights = {name: weight * self._head_weights[name] for name, weight in weights.items()}
        return LossSpec(self._total(losses), unreduced, weights, targets)

    def create_estimator_spec(
        self,
        features: Any,
        mode: str,
        logits: Any,
        labels: Any = None,
        optimizer: Any = None,
        train_op_fn: Any = None,
    ) -> EstimatorSpec:
        if not isinstance(labels, dict | None):
            raise ValueError(f"labels must be a dict. Given: {labels}")
        shares = self._shares(logits)
        specs = {
            name: head.create_estimator_spec(
                features, mode, shares[name], labels and labels[name], train_op_fn=lambda loss: raw.NoOp()
            )
            for name, head in self._heads.items()
        }
        predictions = {(name, key): value for name, spec in specs.items() for key, value in spec.predictions.items()}
        if mode == ModeKeys.PREDICT:
            outputs = {name: spec.export_outputs for name, spec in specs.items()}
            return EstimatorSpec(mode, predictions, export_outputs=served_together(outputs, predictions))
        loss = self._total({name: spec.loss for name, spec in specs.items()})
        if mode == ModeKeys.EVAL:
            metrics = {key: metric for spec in specs.values() for key, metric in spec.eval_metric_ops.items()}
            metrics |= {f"loss/{name}": mean(spec.loss) for name, spec in specs.items()}
            return EstimatorSpec(mode, predictions, loss, eval_metric_ops=metrics)
        with name_scope(""):
            scalar("loss", loss)
        return EstimatorSpec(mode, predictions, loss, train_op_of(loss, optimizer, train_op_fn))


def served_together(outputs_by_head: Named, predictions: dict[Any, Any]) -> Named:
    outputs = {
        name if key == DEFAULT_SIGNATURE else f"{name}/{key}": output
        for name, own in outputs_by_head.items()
        for key, output in own.items()
    }
    everything = PredictOutput({"/".join(pair): value for pair, value in predictions.items()})
    return outputs | {DEFAULT_SIGNATURE: outputs[next(iter(outputs_by_head))], "predict": everything}

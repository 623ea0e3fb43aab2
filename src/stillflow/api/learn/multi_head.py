"""Several named heads of `contrib.learn` over one model."""

from collections.abc import Sequence
from typing import Any

from stillflow.api.canned.multi_head import HeadGroup
from stillflow.api.control_flow.ordering import group
from stillflow.api.learn.head_protocol import Head, no_op_train_fn
from stillflow.api.learn.keys import ModeKeys
from stillflow.api.learn.model_fn_ops import ModelFnOps


class MultiHead(HeadGroup, Head):
    """Predictions have pairs of a head's name and a key."""

    def __init__(self, heads: Sequence[Any], loss_weights: Sequence[float] | None = None) -> None:
        super().__init__(heads, loss_weights)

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
        shares = {} if logits is None else self._shares(logits)
        parts = {
            name: head.create_model_fn_ops(
                features, mode, labels, no_op_train_fn, shares.get(name), logits_input, scope
            )
            for name, head in self._heads.items()
        }
        predictions = {(name, key): value for name, ops in parts.items() for key, value in ops.predictions.items()}
        alternatives = {key: each for ops in parts.values() for key, each in ops.output_alternatives.items()}
        if mode == ModeKeys.INFER:
            return ModelFnOps(mode, predictions, output_alternatives=alternatives)
        loss = self._total({name: ops.loss for name, ops in parts.items()})
        if mode == ModeKeys.EVAL:
            metrics = {key: metric for ops in parts.values() for key, metric in ops.eval_metric_ops.items()}
            return ModelFnOps(mode, predictions, loss, eval_metric_ops=metrics)
        if train_op_fn is None:
            raise ValueError("train_op_fn can not be None in TRAIN mode.")
        return ModelFnOps(mode, None, loss, group(train_op_fn(loss), *(ops.train_op for ops in parts.values())))

"""What a model function of `contrib.learn` returns."""

from __future__ import annotations

from collections import namedtuple
from typing import Any, Self

from stillflow.api.estimator.export import outputs
from stillflow.api.estimator.spec import EstimatorSpec
from stillflow.api.learn.keys import MetricKey, ModeKeys, PredictionKey, ProblemType
from stillflow.api.monitored.hooks.protocol import SessionRunHook
from stillflow.graph import dtypes
from stillflow.graph.composites import convert_to_tensor_or_sparse_tensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Operation, Tensor, raw

CLASSIFYING = (ProblemType.CLASSIFICATION, ProblemType.LOGISTIC_REGRESSION)


class ModelFnOps(
    namedtuple(
        "ModelFnOps",
        "predictions loss train_op eval_metric_ops output_alternatives training_chief_hooks training_hooks "
        "scaffold mode",
    )
):
    """`output_alternatives` maps the name of each head to its `ProblemType` and the tensors that it serves."""

    def __new__(
        cls,
        mode: str,
        predictions: Any = None,
        loss: Any = None,
        train_op: Any = None,
        eval_metric_ops: Any = None,
        output_alternatives: Any = None,
        training_chief_hooks: Any = None,
        training_hooks: Any = None,
        scaffold: Any = None,
    ) -> Self:
        ModeKeys.validate(mode)
        for name, value, is_needed in (
            ("train_op", train_op, mode == ModeKeys.TRAIN),
            ("loss", loss, mode != ModeKeys.INFER),
            ("predictions", predictions, mode != ModeKeys.TRAIN),
        ):
            if value is None and is_needed:
                raise ValueError(f"Missing {name}.")
        if not isinstance(train_op, Operation | None):
            train_op = convert_to_tensor(train_op).op
        if isinstance(predictions, dict):
            predictions = {key: convert_to_tensor_or_sparse_tensor(value) for key, value in predictions.items()}
        elif predictions is not None:
            predictions = convert_to_tensor_or_sparse_tensor(predictions)
        if not isinstance(eval_metric_ops, dict | None):
            raise ValueError("eval_metric_ops must be a dict.")
        hooks = _hooks(training_chief_hooks), _hooks(training_hooks)
        loss = None if loss is None else _scalar(convert_to_tensor(loss))
        return super().__new__(
            cls,
            predictions,
            loss,
            train_op,
            eval_metric_ops or {},
            output_alternatives,
            hooks[0],
            hooks[1],
            scaffold,
            mode,
        )

    def estimator_spec(self, default_serving_output_alternative_key: str | None = None) -> EstimatorSpec:
        """The same model for `tf.estimator`. Among several output alternatives, the key names the default."""
        served = {key: _export_output(*each) for key, each in (self.output_alternatives or {}).items()}
        if len(served) > 1 and outputs.DEFAULT_SIGNATURE not in served:
            served[outputs.DEFAULT_SIGNATURE] = served[default_serving_output_alternative_key]
        return EstimatorSpec(
            self.mode,
            self.predictions,
            self.loss,
            self.train_op,
            {key: metric for key, metric in self.eval_metric_ops.items() if key != MetricKey.LOSS},
            served or None,
            self.training_chief_hooks,
            self.training_hooks,
            self.scaffold,
        )


def _scalar(loss: Tensor) -> Tensor:
    if loss.shape.num_elements() not in (None, 1):
        raise ValueError(f"Loss must be scalar: {loss}.")
    return raw.Reshape(loss, []) if loss.shape.rank else loss


def _hooks(given: Any) -> list[SessionRunHook]:
    hooks = list(given or ())
    if strangers := [hook for hook in hooks if not isinstance(hook, SessionRunHook)]:
        raise TypeError(f"All hooks returned from model_fn must be SessionRunHook instances, got {strangers}")
    return hooks


def scores_and_classes(tensors: dict[str, Any]) -> tuple[Any, Any]:
    """What a classification can serve: classes only if they are strings."""
    classes = tensors.get(PredictionKey.CLASSES)
    scores = tensors.get(PredictionKey.SCORES, tensors.get(PredictionKey.PROBABILITIES))
    return scores, classes if classes is not None and classes.dtype is dtypes.string else None


def _export_output(problem_type: int, tensors: dict[str, Any]) -> outputs.ExportOutput:
    if problem_type == ProblemType.UNSPECIFIED:
        return outputs.PredictOutput(tensors)
    if problem_type == ProblemType.LINEAR_REGRESSION:
        return outputs.RegressionOutput(scores_and_classes(tensors)[0])
    if problem_type in CLASSIFYING:
        return outputs.ClassificationOutput(*scores_and_classes(tensors))
    raise ValueError(f"Unknown problem_type={problem_type}")

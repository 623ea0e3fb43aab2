"""What a SavedModel's signatures give back."""

from __future__ import annotations

from typing import Any

from stillflow.api.control_flow.ordering import group
from stillflow.api.estimator.metric_ops import is_metric_object
from stillflow.api.saved_model import signatures
from stillflow.api.saved_model.constants import DEFAULT_SERVING_SIGNATURE_DEF_KEY as DEFAULT_SIGNATURE
from stillflow.api.variables.variable import Variable
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.scopes import control_dependencies
from stillflow.ops import Operation, Tensor


class ExportOutput:
    _SEPARATOR_CHAR = "/"

    def as_signature_def(self, receiver_tensors: dict[str, Any]) -> Any:
        """Raises ValueError if this kind of signature cannot take those inputs."""
        raise NotImplementedError(f"{type(self).__name__} does not define as_signature_def")

    def _check_output_key(self, key: Any, error_label: str) -> str:
        """A head of several gives tuples as keys."""
        if isinstance(key, tuple):
            key = self._SEPARATOR_CHAR.join(key)
        if not isinstance(key, str):
            raise ValueError(f"{error_label} output key must be a string; got {key}.")
        return key

    def _wrap_and_check_outputs(self, outputs: Any, default_name: str, error_label: str) -> dict[str, Tensor]:
        checked = {}
        for key, value in outputs.items() if isinstance(outputs, dict) else [(default_name, outputs)]:
            checked[self._check_output_key(key, error_label)] = value
            _check_output(value, error_label)
        return checked


def _check_output(value: Any, label: str) -> None:
    if not isinstance(value, Tensor):
        raise ValueError(f"{label} output value must be a Tensor; got {value}.")


def _is_floating(value: Any) -> bool:
    return isinstance(value, Tensor) and value.dtype.is_floating


def _serialized_examples(receiver_tensors: dict[str, Any], label: str) -> Tensor:
    tensors = list(receiver_tensors.values())
    if len(tensors) != 1 or tensors[0].dtype != dtypes.string:
        raise ValueError(f"{label} input must be a single string Tensor; got {receiver_tensors}")
    return tensors[0]


class ClassificationOutput(ExportOutput):
    def __init__(self, scores: Any = None, classes: Any = None) -> None:
        if scores is not None and not _is_floating(scores):
            raise ValueError(f"Classification scores must be a float32 Tensor; got {scores}")
        if classes is not None and not (isinstance(classes, Tensor) and classes.dtype == dtypes.string):
            raise ValueError(f"Classification classes must be a string Tensor; got {classes}")
        if scores is None and classes is None:
            raise ValueError("At least one of scores and classes must be set.")
        self.scores, self.classes = scores, classes

    def as_signature_def(self, receiver_tensors: dict[str, Any]) -> Any:
        examples = _serialized_examples(receiver_tensors, "Classification")
        return signatures.classification_signature_def(examples, self.classes, self.scores)


class RegressionOutput(ExportOutput):
    def __init__(self, value: Any) -> None:
        if not _is_floating(value):
            raise ValueError(f"Regression output value must be a float32 Tensor; got {value}")
        self.value = value

    def as_signature_def(self, receiver_tensors: dict[str, Any]) -> Any:
        return signatures.regression_signature_def(_serialized_examples(receiver_tensors, "Regression"), self.value)


class PredictOutput(ExportOutput):
    _SINGLE_OUTPUT_DEFAULT_NAME = "output"

    def __init__(self, outputs: Any) -> None:
        self.outputs = self._wrap_and_check_outputs(outputs, self._SINGLE_OUTPUT_DEFAULT_NAME, "Prediction")

    def as_signature_def(self, receiver_tensors: dict[str, Any]) -> Any:
        return signatures.predict_signature_def(receiver_tensors, self.outputs)


class SupervisedOutput(ExportOutput):
    """The loss, predictions and metrics of a graph that takes labels, each under keys that start with its kind."""

    LOSS_NAME = "loss"
    PREDICTIONS_NAME = "predictions"
    METRICS_NAME = "metrics"
    METRIC_VALUE_SUFFIX = "value"
    METRIC_UPDATE_SUFFIX = "update_op"

    def __init__(self, loss: Any = None, predictions: Any = None, metrics: Any = None) -> None:
        self.loss = self._named(loss, self.LOSS_NAME)
        self.predictions = self._named(predictions, self.PREDICTIONS_NAME)
        self.metrics = None if metrics is None else self._named_metrics(metrics)

    def _prefixed(self, key: str, kind: str) -> str:
        return key if key.startswith(kind) else f"{kind}{self._SEPARATOR_CHAR}{key}"

    def _named(self, outputs: Any, kind: str) -> dict[str, Tensor] | None:
        if outputs is None:
            return None
        return {
            self._prefixed(key, kind): each for key, each in self._wrap_and_check_outputs(outputs, kind, kind).items()
        }

    def _named_metrics(self, metrics: Any) -> dict[str, Tensor]:
        named = {}
        for key, metric in metrics.items() if isinstance(metrics, dict) else [(self.METRICS_NAME, metrics)]:
            name = self._prefixed(self._check_output_key(key, self.METRICS_NAME), self.METRICS_NAME)
            value, update = (metric.result(), group(metric.updates)) if is_metric_object(metric) else metric
            _check_output(value, name)
            if not isinstance(update, Tensor | Variable | Operation):
                raise ValueError(f"{name} update_op must be a Tensor or Operation; got {update}.")
            if isinstance(update, Operation):  # A signature can name only tensors.
                with control_dependencies([update]):
                    update = constant([], name="metric_op_wrapper")
            named[f"{name}{self._SEPARATOR_CHAR}{self.METRIC_VALUE_SUFFIX}"] = value
            named[f"{name}{self._SEPARATOR_CHAR}{self.METRIC_UPDATE_SUFFIX}"] = convert_to_tensor(update)
        return named

    def _get_signature_def_fn(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define _get_signature_def_fn")

    def as_signature_def(self, receiver_tensors: dict[str, Any]) -> Any:
        return self._get_signature_def_fn()(receiver_tensors, self.loss, self.predictions, self.metrics)


class TrainOutput(SupervisedOutput):
    def _get_signature_def_fn(self) -> Any:
        return signatures.supervised_train_signature_def


class EvalOutput(SupervisedOutput):
    def _get_signature_def_fn(self) -> Any:
        return signatures.supervised_eval_signature_def


def get_export_outputs(export_outputs: Any, predictions: Any) -> dict[str, ExportOutput]:
    """Makes sure that there is a default output: the only one given, or else the predictions."""
    if export_outputs is None:
        return {DEFAULT_SIGNATURE: PredictOutput(predictions)}
    if not isinstance(export_outputs, dict):
        raise TypeError(f"export_outputs must be dict, given: {export_outputs}")
    if not all(isinstance(output, ExportOutput) for output in export_outputs.values()):
        raise TypeError(f"Values in export_outputs must be ExportOutput objects. Given: {export_outputs}")
    if len(export_outputs) == 1:
        export_outputs.setdefault(DEFAULT_SIGNATURE, *export_outputs.values())
    if export_outputs and DEFAULT_SIGNATURE not in export_outputs:
        raise ValueError(
            "Multiple export_outputs were provided, but none of them is specified as the default.  Do this by naming "
            "one of them with signature_constants.DEFAULT_SERVING_SIGNATURE_DEF_KEY."
        )
    return export_outputs

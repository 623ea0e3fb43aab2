"""What a model function takes, and the `EstimatorSpec` that it returns."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable, Iterable
from typing import Any, Self

from stillflow.api.callables import fn_args
from stillflow.api.estimator.export.outputs import get_export_outputs
from stillflow.api.estimator.metric_ops import is_metric_object
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.monitored.hooks.protocol import SessionRunArgs, SessionRunContext, SessionRunHook
from stillflow.api.monitored.scaffold import Scaffold
from stillflow.api.platform import logs
from stillflow.api.variables.variable import Variable
from stillflow.graph import nest
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_collection_ref, get_default_graph
from stillflow.ops import Operation, Tensor, raw

LOSS_METRIC_KEY = "loss"
AVERAGE_LOSS_METRIC_KEY = "average_loss"
MODEL_FN_ARGS = {"features", "labels", "mode", "params", "self", "config"}


def verify_model_fn_args(model_fn: Callable[..., Any], params: Any) -> None:
    names = fn_args(model_fn)
    if "features" not in names:
        raise ValueError(f"model_fn ({model_fn}) must include features argument.")
    if params is not None and "params" not in names:
        raise ValueError(
            f"model_fn ({model_fn}) does not include params argument, but params ({params}) is passed to Estimator."
        )
    if params is None and "params" in names:
        logs.warning("Estimator's model_fn (%s) includes params argument, but params are not passed.", model_fn)
    if unexpected := [name for name in names if name not in MODEL_FN_ARGS]:
        raise ValueError(f"model_fn ({model_fn}) has following not expected args: {unexpected}")


def _check_tensor(value: Any, name: str) -> None:
    if not isinstance(value, Tensor | Variable):
        raise TypeError(f"{name} must be Tensor, given: {value}")


def _check_runnable(value: Any, name: str) -> None:
    if not isinstance(value, Operation | Tensor | Variable):
        raise TypeError(f"{name} must be Operation or Tensor, given: {value}")


def _check_graph(value: Any, name: str, key: Any = None) -> None:
    if value.graph is not get_default_graph():
        label = value.name if key is None else f"{key}: {value.name}"
        raise ValueError(
            f'{name} with "{label}" must be from the default graph. '
            "An Estimator makes a new graph for each call of model_fn, so model_fn must build everything anew."
        )


def _is_given(value: Any, name: str, is_needed: bool) -> bool:
    if value is None and is_needed:
        raise ValueError(f"Missing {name}.")
    return value is not None


def _checked_train_op(train_op: Any, mode: str) -> Any:
    if _is_given(train_op, "train_op", mode == ModeKeys.TRAIN):
        _check_runnable(train_op, "train_op")
        _check_graph(train_op, "train_op")
    return train_op.op if isinstance(train_op, Variable) else train_op


def _checked_loss(loss: Any, mode: str) -> Any:
    if not _is_given(loss, "loss", mode in (ModeKeys.TRAIN, ModeKeys.EVAL)):
        return None
    _check_tensor(loss, "loss")
    if loss.shape.num_elements() not in (None, 1):
        raise ValueError(f"Loss must be scalar, given: {loss}")
    _check_graph(loss, "loss")
    return raw.Reshape(loss, []) if loss.shape.rank else loss


def _checked_predictions(predictions: Any, mode: str) -> Any:
    if not _is_given(predictions, "predictions", mode == ModeKeys.PREDICT):
        return {}
    for key, value in predictions.items() if isinstance(predictions, dict) else [(None, predictions)]:
        _check_tensor(value, "predictions" if key is None else f"predictions[{key}]")
        _check_graph(value, "prediction values", key)
    return dict(predictions) if isinstance(predictions, dict) else predictions


def _checked_metrics(metrics: Any) -> dict[Any, Any]:
    if metrics is None:
        return {}
    if not isinstance(metrics, dict):
        raise TypeError(f"eval_metric_ops must be a dict, given: {metrics}")
    for key, metric in metrics.items():
        if is_metric_object(metric):
            if not (parts := metric.updates):
                raise ValueError(f'Please call update_state(...) on the "{metric.name}" metric')
            local_variables = get_collection_ref(GraphKeys.LOCAL_VARIABLES)
            local_variables += [variable for variable in metric.variables if variable not in local_variables]
        elif isinstance(metric, tuple) and len(metric) == 2:
            parts = nest.flatten(metric)
        else:
            raise TypeError(
                f"Values of eval_metric_ops must be (metric_value, update_op) tuples, given: {metric} for key: {key}"
            )
        for part in parts:
            if not hasattr(part, "graph"):  # A sparse value will do too.
                _check_runnable(part, f"eval_metric_ops[{key}]")
            _check_graph(part, "eval_metric_ops", key)
    return metrics


def checked_hooks(hooks: Iterable[Any] | None) -> tuple[SessionRunHook, ...]:
    hooks = tuple(hooks or ())
    for hook in hooks:
        if not isinstance(hook, SessionRunHook):
            raise TypeError(f"All hooks must be SessionRunHook instances, given: {hook}")
    return hooks


class EstimatorSpec(
    namedtuple(
        "EstimatorSpec",
        "mode predictions loss train_op eval_metric_ops export_outputs training_chief_hooks training_hooks "
        "scaffold evaluation_hooks prediction_hooks",
    )
):
    """Training needs a loss and a train op, evaluation a loss, and prediction predictions."""

    def __new__(
        cls,
        mode: str,
        predictions: Any = None,
        loss: Any = None,
        train_op: Any = None,
        eval_metric_ops: Any = None,
        export_outputs: Any = None,
        training_chief_hooks: Any = None,
        training_hooks: Any = None,
        scaffold: Scaffold | None = None,
        evaluation_hooks: Any = None,
        prediction_hooks: Any = None,
    ) -> Self:
        train_op, loss = _checked_train_op(train_op, mode), _checked_loss(loss, mode)
        predictions = _checked_predictions(predictions, mode)
        scaffold = scaffold or Scaffold()
        if not isinstance(scaffold, Scaffold):
            raise TypeError(f"scaffold must be tf.train.Scaffold. Given: {scaffold}")
        return super().__new__(
            cls,
            mode,
            predictions,
            loss,
            train_op,
            _checked_metrics(eval_metric_ops),
            get_export_outputs(export_outputs, predictions) if mode == ModeKeys.PREDICT else export_outputs,
            checked_hooks(training_chief_hooks),
            checked_hooks(training_hooks),
            scaffold,
            checked_hooks(evaluation_hooks),
            checked_hooks(prediction_hooks),
        )

    def _replace(self, **changes: Any) -> EstimatorSpec:
        if changes.get("mode", self.mode) != self.mode:
            raise ValueError("mode of EstimatorSpec cannot be changed.")
        return EstimatorSpec(**self._asdict() | changes)


class _FetchingHook(SessionRunHook):
    def __init__(self, fetches: Any) -> None:
        self._fetches = fetches

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(self._fetches)


def _check_host_call(call: Any, name: str) -> None:
    if not isinstance(call, tuple | list):
        raise ValueError(f"{name} should be tuple or list")
    if len(call) != 2:
        raise ValueError(f"{name} should have two elements.")
    if not callable(call[0]):
        raise TypeError(f"{name}[0] should be callable.")
    if not isinstance(call[1], tuple | list | dict):
        raise ValueError(f"{name}[1] should be tuple or list, or dict.")


def _make_call(function: Any, tensors: Any) -> Any:
    return function(**tensors) if isinstance(tensors, dict) else function(*tensors)


class BaseTPUEstimatorSpec(
    namedtuple(
        "TPUEstimatorSpec",
        "mode predictions loss train_op eval_metrics export_outputs scaffold_fn host_call training_hooks "
        "evaluation_hooks prediction_hooks",
        defaults=(
            None,
            None,
            None,
            None,
            None,
            None,
            None,
            None,
            None,
            None,
        ),
    )
):
    """Holds its metrics and its host call each as a function and the tensors to give it."""

    def as_estimator_spec(self) -> EstimatorSpec:
        extra = [_FetchingHook(_make_call(*self.host_call))] if self.host_call else []
        return EstimatorSpec(
            self.mode,
            self.predictions,
            self.loss,
            self.train_op,
            _make_call(*self.eval_metrics) if self.eval_metrics else None,
            self.export_outputs,
            scaffold=self.scaffold_fn() if self.scaffold_fn else None,
            training_hooks=[*(self.training_hooks or ()), *extra],
            evaluation_hooks=[*(self.evaluation_hooks or ()), *extra],
            prediction_hooks=[*(self.prediction_hooks or ()), *extra],
        )


class TPUEstimatorSpec(BaseTPUEstimatorSpec):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        for name in "eval_metrics", "host_call":
            if getattr(self, name) is not None:
                _check_host_call(getattr(self, name), name)
        for hooks in self.training_hooks, self.evaluation_hooks, self.prediction_hooks:
            checked_hooks(hooks)

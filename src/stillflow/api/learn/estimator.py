"""`contrib.learn`'s `Estimator`. Programs subclass it, so its protected methods are TensorFlow's too."""

from __future__ import annotations

import contextlib
import copy
import inspect
import itertools
import os
import tempfile
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from stillflow.api.callables import fn_args
from stillflow.api.control_flow.ordering import group
from stillflow.api.estimator import predictions
from stillflow.api.estimator.cluster_task import training_devices
from stillflow.api.estimator.estimator import load_global_step_from_checkpoint_dir
from stillflow.api.estimator.eval_records import write_results
from stillflow.api.estimator.inputs import features_and_labels
from stillflow.api.estimator.run_config import RunConfig as CoreRunConfig
from stillflow.api.estimator.training_run import run_training
from stillflow.api.feature_columns.contrib_columns import infer_real_valued_columns
from stillflow.api.learn import exports
from stillflow.api.learn.feeding import Feeder, input_and_hooks
from stillflow.api.learn.keys import MetricKey, ModeKeys
from stillflow.api.learn.metric_spec import metric_ops
from stillflow.api.learn.model_fn_ops import ModelFnOps
from stillflow.api.learn.monitor_protocol import replace_monitors_with_hooks
from stillflow.api.learn.run_config import RunConfig
from stillflow.api.learn.tensor_signatures import create_placeholders_from_signatures, create_signatures
from stillflow.api.metrics.means import mean
from stillflow.api.monitored.creators import ChiefSessionCreator
from stillflow.api.monitored.evaluation import StopAfterNEvalsHook, evaluate_once
from stillflow.api.monitored.hooks.control import FeedFnHook, StopAtStepHook
from stillflow.api.platform import logs
from stillflow.api.platform.text import path_to_str
from stillflow.api.saving import reading, state
from stillflow.api.train.global_step import create_global_step, get_global_step
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys


class NotFittedError(ValueError, AttributeError):
    pass


class Trainable:
    """Marks what has `fit`."""


class Evaluable:
    """Marks what has `evaluate` and `model_dir`."""


class BaseEstimator(Evaluable, Trainable):
    """A subclass gives `_get_train_ops`, `_get_eval_ops` and `_get_predict_ops`."""

    _get_train_ops: Callable[..., ModelFnOps]
    _get_eval_ops: Callable[..., ModelFnOps]
    _get_predict_ops: Callable[..., ModelFnOps]

    def __init__(self, model_dir: Any = None, config: Any = None) -> None:
        config, model_dir = RunConfig() if config is None else config, path_to_str(model_dir)
        if model_dir is not None and config.model_dir not in (None, model_dir):
            raise ValueError(
                "model_dir are set both in constructor and RunConfig, but with different values. "
                f"In constructor: {model_dir!r}, in RunConfig: {config.model_dir!r}"
            )
        self._model_dir = model_dir or config.model_dir
        if self._model_dir is None:
            self._model_dir = tempfile.mkdtemp()
            logs.warning("Using temporary folder as model directory: %s", self._model_dir)
        self._config = CoreRunConfig.replace(config, model_dir=self._model_dir)
        self._session_config = config.session_config
        self._labels_info: Any = None
        logs.info("Using config: %s", vars(self._config))

    @property
    def model_dir(self) -> str:
        return self._model_dir

    @property
    def config(self) -> Any:
        return copy.deepcopy(self._config)

    def get_variable_names(self) -> list[str]:
        return [name for name, _ in reading.list_variables(self._model_dir)]

    def get_variable_value(self, name: str) -> Any:
        return reading.load_variable(self._model_dir, name)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments that are also attributes, as scikit-learn asks for them."""
        names = [name for name in inspect.signature(type(self)).parameters if hasattr(self, name)]
        found = {name: getattr(self, name) for name in names if not callable(getattr(self, name))}
        inner = {name: value.get_params() for name, value in found.items() if deep and hasattr(value, "get_params")}
        return found | {f"{name}__{key}": value for name in inner for key, value in inner[name].items()}

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        steps: int | None = None,
        batch_size: int | None = None,
        monitors: Any = None,
        max_steps: int | None = None,
    ) -> Self:
        """Takes `steps` more steps, or goes on to the global step `max_steps`, or to the end of the input."""
        if steps is not None and max_steps is not None:
            raise ValueError("Can not provide both steps and max_steps.")
        input_fn, hooks = input_and_hooks(x, y, input_fn, batch_size, is_training=True)
        if max_steps is not None and max_steps <= load_global_step_from_checkpoint_dir(self._model_dir):
            logs.info("Skipping training since max_steps has already saved.")
            return self
        hooks += replace_monitors_with_hooks(monitors, self)
        if steps is not None or max_steps is not None:
            hooks.append(StopAtStepHook(steps, max_steps))
        logs.info("Loss for final step: %s.", self._train_model(input_fn, hooks))
        return self

    def partial_fit(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        steps: int = 1,
        batch_size: int | None = None,
        monitors: Any = None,
    ) -> Self:
        return self.fit(x, y, input_fn, steps, batch_size, monitors)

    def _train_model(self, input_fn: Callable[[], Any], hooks: list[Any]) -> Any:
        devices = training_devices(self._config)
        with self._new_graph(devices) as graph, graph.device(devices):
            features, labels, input_hooks = self._inputs(input_fn)
            ops = self._get_train_ops(features, labels)
            spec = ops._replace(predictions=None, eval_metric_ops={}, output_alternatives=None).estimator_spec()
            return run_training(spec, self._config, input_hooks + hooks, [])

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        feed_fn: Any = None,
        batch_size: int | None = None,
        steps: int | None = None,
        metrics: dict[Any, Any] | None = None,
        name: str | None = None,
        checkpoint_path: Any = None,
        hooks: Any = None,
        log_progress: bool = True,
    ) -> dict[str, Any]:
        if x is not None and feed_fn is not None:
            raise ValueError("Can not provide both feed_fn and x or y.")
        if not isinstance(metrics, dict | None):
            raise ValueError(f"Metrics argument should be None or dict. Got {metrics}.")
        input_fn, all_hooks = input_and_hooks(x, y, input_fn, batch_size)
        checkpoint_path = self._fitted_checkpoint(checkpoint_path)
        with self._new_graph():
            features, labels, input_hooks = self._inputs(input_fn)
            ops = self._get_eval_ops(features, labels, metrics)
            pairs = {key: each for key, each in ops.eval_metric_ops.items() if isinstance(each, list | tuple)}
            values = ops.eval_metric_ops | {key: pair[0] for key, pair in pairs.items()}
            all_hooks += [*input_hooks, *(hooks or ())]
            if feed_fn:
                all_hooks.append(FeedFnHook(feed_fn))
            if steps:
                all_hooks.append(StopAfterNEvalsHook(steps, log_progress))
            results = evaluate_once(
                checkpoint_path,
                self._config.evaluation_master,
                ops.scaffold,
                group(*(pair[1] for pair in pairs.values())),
                final_ops=values | {GraphKeys.GLOBAL_STEP: get_global_step()},
                hooks=all_hooks,
                config=self._session_config,
            )
        folder = os.path.join(self._model_dir, f"eval_{name}" if name else "eval")
        write_results(folder, results, results[GraphKeys.GLOBAL_STEP])
        return results

    def predict(
        self,
        x: Any = None,
        input_fn: Any = None,
        batch_size: int | None = None,
        outputs: Any = None,
        as_iterable: bool = True,
        iterate_batches: bool = False,
    ) -> Any:
        """An iterator over the examples, or else arrays: for all of `x`, or for the first batch of `input_fn`."""
        input_fn, hooks = input_and_hooks(x, None, input_fn, batch_size)
        checkpoint_path = self._fitted_checkpoint(None)
        with self._new_graph() as graph:
            features, _, input_hooks = features_and_labels(input_fn())
            ops = self._get_predict_ops(features)
        wanted = predictions.chosen_predictions(ops.predictions, outputs)
        creator = ChiefSessionCreator(ops.scaffold, "", self._session_config, None, checkpoint_path)
        batches = predictions.predicted_batches(graph, wanted, creator, hooks + input_hooks)
        if x is None and not (as_iterable and _has_changing_input(graph)):
            batches = itertools.islice(batches, 1)
        if not as_iterable:
            return _joined(list(batches))
        return (
            row for batch in batches for row in ([batch] if iterate_batches else predictions.single_examples(batch))
        )

    def _inputs(self, input_fn: Callable[[], Any]) -> tuple[Any, Any, list[Any]]:
        features, labels, hooks = features_and_labels(input_fn())
        if labels is not None:
            self._labels_info = create_signatures(labels)
        return features, labels, hooks

    def _fitted_checkpoint(self, given: Any) -> str:
        if not (path := path_to_str(given) or state.latest_checkpoint(self._model_dir)):
            raise NotFittedError(f"Couldn't find trained model at {self._model_dir}.")
        return path

    @contextlib.contextmanager
    def _new_graph(self, devices: Any = None) -> Iterator[Graph]:
        with Graph().as_default() as graph:
            graph.seed = self._config.tf_random_seed
            with graph.device(devices):
                create_global_step(graph)
            yield graph


def _has_changing_input(graph: Graph) -> bool:
    has_iterator = any(op.type.startswith("IteratorGetNext") for op in graph.get_operations())
    return has_iterator or bool(graph.get_collection(GraphKeys.QUEUE_RUNNERS))


def _joined(batches: list[Any]) -> Any:
    if not batches:
        raise ValueError("The input has no examples to predict for.")
    if len(batches) == 1:
        return batches[0]
    if isinstance(batches[0], dict):
        return {key: np.concatenate([batch[key] for batch in batches]) for key in batches[0]}
    return np.concatenate(batches)


class Estimator(BaseEstimator):
    """`model_fn` returns `ModelFnOps`, or a triple of the predictions, the loss and the train op."""

    def __init__(
        self,
        model_fn: Any = None,
        model_dir: Any = None,
        config: Any = None,
        params: Any = None,
        feature_engineering_fn: Any = None,
    ) -> None:
        super().__init__(model_dir, config)
        if model_fn is not None and params is not None and "params" not in fn_args(model_fn):
            raise ValueError(
                f"Estimator's model_fn ({model_fn}) does not have a params argument, but params ({params}) were passed "
                "to the Estimator's constructor."
            )
        self._model_fn, self.params = model_fn, params
        self._feature_engineering_fn = feature_engineering_fn or (lambda features, labels: (features, labels))

    @property
    def model_fn(self) -> Callable[..., ModelFnOps]:
        """The model function with `params` bound."""
        return lambda features, labels, mode, config: self._call_model_fn(features, labels, mode, config=config)

    def _call_model_fn(
        self, features: Any, labels: Any, mode: str, metrics: Any = None, config: Any = None
    ) -> ModelFnOps:
        features, labels = self._feature_engineering_fn(features, labels)
        offered = {"mode": mode, "params": self.params, "config": config or self.config, "model_dir": self._model_dir}
        asked = {name: offered[name] for name in fn_args(self._model_fn) if name in offered}
        ops = self._model_fn(features, labels, **asked)
        if not isinstance(ops, ModelFnOps):
            if not isinstance(ops, list | tuple) or len(ops) != 3:
                raise ValueError("Unrecognized value returned by model_fn, please return ModelFnOps.")
            ops = ModelFnOps(mode, *ops)
        ops.eval_metric_ops.update(metric_ops(metrics, features, labels, ops.predictions))
        return ops

    def _get_train_ops(self, features: Any, labels: Any) -> ModelFnOps:
        return self._call_model_fn(features, labels, ModeKeys.TRAIN)

    def _get_eval_ops(self, features: Any, labels: Any, metrics: Any) -> ModelFnOps:
        ops = self._call_model_fn(features, labels, ModeKeys.EVAL, metrics)
        if MetricKey.LOSS not in ops.eval_metric_ops:
            ops.eval_metric_ops[MetricKey.LOSS] = mean(ops.loss)
        return ops

    def _get_predict_ops(self, features: Any) -> ModelFnOps:
        # Old model functions build their loss in every mode, so they get placeholders like the last labels.
        return self._call_model_fn(features, create_placeholders_from_signatures(self._labels_info), ModeKeys.INFER)

    export_savedmodel = exports.export_savedmodel


class SKCompat:
    """An estimator with scikit-learn's methods."""

    def __init__(self, estimator: BaseEstimator) -> None:
        self._estimator = estimator

    def fit(
        self,
        x: Any,
        y: Any,
        batch_size: int | None = 128,
        steps: int | None = None,
        max_steps: int | None = None,
        monitors: Any = None,
    ) -> Self:
        BaseEstimator.fit(self._estimator, x, y, None, steps, batch_size, monitors, max_steps)
        return self

    def score(
        self,
        x: Any,
        y: Any,
        batch_size: int | None = 128,
        steps: int | None = None,
        metrics: Any = None,
        name: str | None = None,
    ) -> dict[str, Any]:
        return BaseEstimator.evaluate(self._estimator, x, y, None, None, batch_size, steps, metrics, name)

    def predict(self, x: Any, batch_size: int | None = 128, outputs: Any = None) -> Any:
        return BaseEstimator.predict(self._estimator, x, None, batch_size, outputs, as_iterable=False)


def infer_real_valued_columns_from_input_fn(input_fn: Callable[[], Any]) -> list[Any]:
    with Graph().as_default():
        return infer_real_valued_columns(features_and_labels(input_fn())[0])


def infer_real_valued_columns_from_input(x: Any) -> list[Any]:
    return infer_real_valued_columns_from_input_fn(Feeder(x, None, None).input_fn)

"""`Estimator`. Programs subclass it, so its protected methods are TensorFlow's too."""

from __future__ import annotations

import contextlib
import copy
import os
import tempfile
from collections.abc import Callable, Iterator
from typing import Any, Self

from stillflow.api.callables import call_with_named, fn_args
from stillflow.api.control_flow.ordering import group
from stillflow.api.estimator import predictions
from stillflow.api.estimator.cluster_task import training_devices
from stillflow.api.estimator.eval_records import write_results
from stillflow.api.estimator.export.saved_models import export_modes
from stillflow.api.estimator.inputs import features_and_labels
from stillflow.api.estimator.metric_ops import value_and_update
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.estimator.run_config import RunConfig, default_session_config
from stillflow.api.estimator.spec import LOSS_METRIC_KEY, EstimatorSpec, verify_model_fn_args
from stillflow.api.estimator.training_run import run_training
from stillflow.api.estimator.warm_starts import settings_from
from stillflow.api.metrics.means import mean
from stillflow.api.monitored.creators import ChiefSessionCreator
from stillflow.api.monitored.evaluation import StopAfterNEvalsHook, evaluate_once, get_or_create_eval_step
from stillflow.api.monitored.hooks.checkpoints import CheckpointSaverListener
from stillflow.api.monitored.hooks.control import StopAtStepHook
from stillflow.api.monitored.hooks.protocol import SessionRunHook
from stillflow.api.monitored.scaffold import Scaffold
from stillflow.api.monitored.sessions import Hooks
from stillflow.api.platform import logs
from stillflow.api.platform.text import path_to_str
from stillflow.api.saving import reading, state
from stillflow.api.saving.warm_starts import warm_start
from stillflow.api.train.global_step import create_global_step, get_global_step
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.graph.releases import Change

InputFn = Callable[..., Any]


def check_positive(name: str, steps: int | None) -> None:
    if steps is not None and steps <= 0:
        raise ValueError(f"Must specify {name} > 0, given: {steps}")


def load_global_step_from_checkpoint_dir(checkpoint_dir: str) -> int:
    """0 if there is no checkpoint, or no step in it."""
    latest = state.latest_checkpoint(checkpoint_dir)
    reader = reading.CheckpointReader(latest) if latest else None
    return reader.get_tensor(GraphKeys.GLOBAL_STEP) if reader and reader.has_tensor(GraphKeys.GLOBAL_STEP) else 0


def _all_of_kind(items: Any, kind: type, demand: str) -> list[Any]:
    items = list(items or ())
    for item in items:
        if not isinstance(item, kind):
            raise TypeError(f"{demand}, given: {item}")
    return items


def _hook_list(hooks: Hooks) -> list[SessionRunHook]:
    return _all_of_kind(hooks, SessionRunHook, "Hooks must be a SessionRunHook")


def _completed_config(config: RunConfig | None, model_dir: Any) -> RunConfig:
    config, model_dir = RunConfig() if config is None else config, path_to_str(model_dir)
    if not isinstance(config, RunConfig):
        raise ValueError(f"config must be an instance of `RunConfig`, but provided {config}.")
    if config.session_config is None:
        config = RunConfig.replace(config, session_config=default_session_config())
    if model_dir is None and config.model_dir is None:
        model_dir = tempfile.mkdtemp()
        logs.warning("Using temporary folder as model directory: %s", model_dir)
    if model_dir is not None and config.model_dir not in (None, model_dir):
        raise ValueError(
            "`model_dir` are set both in constructor and `RunConfig`, but with different values. "
            f"In constructor: {model_dir!r}, in `RunConfig`: {config.model_dir!r}"
        )
    return config if model_dir is None else RunConfig.replace(config, model_dir=model_dir)


class Estimator:
    """Each call builds a new graph from `model_fn`, and takes the variables from the newest checkpoint."""

    def __init__(
        self,
        model_fn: Callable[..., Any],
        model_dir: Any = None,
        config: RunConfig | None = None,
        params: Any = None,
        warm_start_from: Any = None,
    ) -> None:
        self._assert_members_are_not_overridden()
        self._config = _completed_config(config, model_dir)
        self._model_dir, self._session_config = self._config.model_dir, self._config.session_config
        self._device_fn = self._config.device_fn
        logs.info("Using config: %s", vars(self._config))
        if model_fn is None:
            raise ValueError("model_fn must be provided to Estimator.")
        verify_model_fn_args(model_fn, params)
        self._model_fn, self._params = model_fn, copy.deepcopy(params or {})
        self._warm_start_settings = settings_from(warm_start_from)

    def _assert_members_are_not_overridden(self) -> None:
        kind = type(self)
        fixed = [name for name in vars(Estimator) if not name.startswith("_") and name != "model_fn"]
        overridden = sorted(name for name in fixed if getattr(kind, name) is not getattr(Estimator, name))
        if overridden and not kind.__name__.endswith("TPUEstimator"):  # Programs carry their own copies of that one.
            raise ValueError(
                f"Subclasses of Estimator cannot override members of Estimator. {kind} does override {overridden}"
            )

    @property
    def model_dir(self) -> str:
        return self._model_dir

    @property
    def config(self) -> RunConfig:
        return copy.deepcopy(self._config)

    @property
    def params(self) -> Any:
        return copy.deepcopy(self._params)

    @property
    def model_fn(self) -> Callable[..., EstimatorSpec]:
        """The model function with `params` bound."""
        return lambda features, labels, mode, config: self._call_model_fn(features, labels, mode, config)

    def latest_checkpoint(self) -> str | None:
        return state.latest_checkpoint(self.model_dir)

    def eval_dir(self, name: str | None = None) -> str:
        return os.path.join(self._model_dir, f"eval_{name}" if name else "eval")

    def get_variable_names(self) -> list[str]:
        return [name for name, _ in reading.list_variables(self._trained_checkpoint())]

    def get_variable_value(self, name: str) -> Any:
        return reading.load_variable(self._trained_checkpoint(), name)

    def _trained_checkpoint(self) -> str:
        if not (latest := self.latest_checkpoint()):
            raise ValueError(f"Could not find trained model in model_dir: {self.model_dir}.")
        return latest

    def train(
        self,
        input_fn: InputFn,
        hooks: Hooks = None,
        steps: int | None = None,
        max_steps: int | None = None,
        saving_listeners: Any = None,
    ) -> Self:
        """Takes `steps` more steps, or goes on to the global step `max_steps`, or to the end of the input."""
        if self._config.task_type in ("evaluator", "ps"):
            raise ValueError("Train has been called wrong configuration: such a task needs train_and_evaluate.")
        if steps is not None and max_steps is not None:
            raise ValueError("Can not provide both steps and max_steps.")
        check_positive("steps", steps)
        check_positive("max_steps", max_steps)
        if max_steps is not None and max_steps <= load_global_step_from_checkpoint_dir(self._model_dir):
            logs.info("Skipping training since max_steps has already saved.")
            return self
        all_hooks = _hook_list(hooks) + self._convert_train_steps_to_hooks(steps, max_steps)
        demand = "saving_listeners must be a list of CheckpointSaverListener"
        loss = self._train_model(input_fn, all_hooks, _all_of_kind(saving_listeners, CheckpointSaverListener, demand))
        logs.info("Loss for final step: %s.", loss)
        return self

    def _convert_train_steps_to_hooks(self, steps: int | None, max_steps: int | None) -> list[SessionRunHook]:
        return [] if steps is None and max_steps is None else [StopAtStepHook(steps, max_steps)]

    def _train_model(self, input_fn: InputFn, hooks: list[SessionRunHook], saving_listeners: list[Any]) -> Any:
        devices = self._device_fn or training_devices(self._config)
        with self._new_graph(devices) as graph, graph.device(devices):
            features, labels, input_hooks = self._get_features_and_labels_from_input_fn(input_fn, ModeKeys.TRAIN)
            spec = self._call_model_fn(features, labels, ModeKeys.TRAIN, self.config)
            self._maybe_warm_start(self.latest_checkpoint())
            return run_training(spec, self._config, input_hooks + hooks, saving_listeners)

    def evaluate(
        self,
        input_fn: InputFn,
        steps: int | None = None,
        hooks: Hooks = None,
        checkpoint_path: Any = None,
        name: str | None = None,
    ) -> dict[str, Any]:
        """The metrics, the mean of the batches' losses and the global step, which also go into `eval_dir(name)`."""
        all_hooks = _hook_list(hooks) + self._convert_eval_steps_to_hooks(steps)
        checkpoint_path = self._checkpoint_to_use(checkpoint_path, "evaluate")
        with self._new_graph():
            scaffold, update_op, values, model_hooks = self._evaluate_build_graph(input_fn, all_hooks, checkpoint_path)
            return self._evaluate_run(checkpoint_path, scaffold, update_op, values, model_hooks, self.eval_dir(name))

    def _convert_eval_steps_to_hooks(self, steps: int | None) -> list[SessionRunHook]:
        check_positive("steps", steps)
        return [] if steps is None else [StopAfterNEvalsHook(steps)]

    def _evaluate_build_graph(
        self, input_fn: InputFn, hooks: Hooks = None, checkpoint_path: str | None = None
    ) -> tuple[Scaffold, Any, dict[str, Any], list[SessionRunHook]]:
        features, labels, input_hooks = self._get_features_and_labels_from_input_fn(input_fn, ModeKeys.EVAL)
        spec = self._call_model_fn(features, labels, ModeKeys.EVAL, self.config)
        for name in LOSS_METRIC_KEY, GraphKeys.GLOBAL_STEP:
            if name in spec.eval_metric_ops:
                raise ValueError(
                    f'Metric with name "{name}" is not allowed, because Estimator already defines a default metric '
                    "with the same name."
                )
        metrics = spec.eval_metric_ops | {LOSS_METRIC_KEY: mean(spec.loss)}
        pairs = {name: value_and_update(metrics[name]) for name in sorted(metrics)}
        self._maybe_warm_start(checkpoint_path)
        scaffold = spec.scaffold
        if scaffold.local_init_op is not None:  # It cannot know of the local variables that evaluation adds.
            get_or_create_eval_step()
            local_init_op = group(scaffold.local_init_op, Scaffold.default_local_init_op())
            scaffold = Scaffold(local_init_op=local_init_op, copy_from_scaffold=scaffold)
        values = {name: value for name, (value, _) in pairs.items()} | {GraphKeys.GLOBAL_STEP: get_global_step()}
        update_op = group(*(update for _, update in pairs.values()))
        return scaffold, update_op, values, [*input_hooks, *(hooks or ()), *spec.evaluation_hooks]

    def _evaluate_run(
        self,
        checkpoint_path: str | None,
        scaffold: Scaffold,
        update_op: Any,
        eval_dict: dict[str, Any],
        all_hooks: Hooks,
        output_dir: str,
    ) -> dict[str, Any]:
        results = evaluate_once(
            checkpoint_path,
            self._config.evaluation_master,
            scaffold,
            update_op,
            final_ops=eval_dict,
            hooks=all_hooks,
            config=self._session_config,
        )
        write_results(output_dir, results, results[GraphKeys.GLOBAL_STEP], checkpoint_path)
        return results

    def predict(
        self,
        input_fn: InputFn,
        predict_keys: Any = None,
        hooks: Hooks = None,
        checkpoint_path: Any = None,
        yield_single_examples: bool = True,
    ) -> Iterator[Any]:
        """Nothing happens until the first prediction is asked for."""
        given_hooks = _hook_list(hooks)
        checkpoint_path = self._checkpoint_to_use(checkpoint_path, "predict")
        with self._new_graph() as graph:
            features, _, input_hooks = self._get_features_and_labels_from_input_fn(input_fn, ModeKeys.PREDICT)
            spec = self._call_model_fn(features, None, ModeKeys.PREDICT, self.config)
            self._maybe_warm_start(checkpoint_path)
        wanted = predictions.chosen_predictions(spec.predictions, predict_keys)
        creator = ChiefSessionCreator(spec.scaffold, self._config.master, self._session_config, None, checkpoint_path)
        all_hooks = [*input_hooks, *given_hooks, *spec.prediction_hooks]
        for batch in predictions.predicted_batches(graph, wanted, creator, all_hooks):
            yield from predictions.single_examples(batch) if yield_single_examples else [batch]

    def export_saved_model(
        self,
        export_dir_base: Any,
        serving_input_receiver_fn: Callable[[], Any],
        assets_extra: dict[str, str] | None = None,
        as_text: bool = False,
        checkpoint_path: Any = None,
        experimental_mode: str = ModeKeys.PREDICT,
    ) -> bytes:
        """Returns the new folder, which is named after the time."""
        receivers = {experimental_mode: serving_input_receiver_fn}
        return self._export_all_saved_models(export_dir_base, receivers, assets_extra, as_text, checkpoint_path)

    def export_savedmodel(
        self,
        export_dir_base: Any,
        serving_input_receiver_fn: Callable[[], Any],
        assets_extra: dict[str, str] | None = None,
        as_text: bool = False,
        checkpoint_path: Any = None,
        strip_default_attrs: bool = False,
    ) -> bytes:
        receivers = {ModeKeys.PREDICT: serving_input_receiver_fn}
        return self._export_all_saved_models(
            export_dir_base, receivers, assets_extra, as_text, checkpoint_path, strip_default_attrs
        )

    def experimental_export_all_saved_models(
        self,
        export_dir_base: Any,
        input_receiver_fn_map: dict[str, Callable[[], Any]],
        assets_extra: dict[str, str] | None = None,
        as_text: bool = False,
        checkpoint_path: Any = None,
    ) -> bytes:
        """One SavedModel with a graph for each mode in the map."""
        return self._export_all_saved_models(
            export_dir_base, input_receiver_fn_map, assets_extra, as_text, checkpoint_path
        )

    _export_all_saved_models = export_modes

    @contextlib.contextmanager
    def _new_graph(self, devices: Any = None) -> Iterator[Graph]:
        with Graph().as_default() as graph:
            graph.seed = self._config.tf_random_seed
            with graph.device(devices or self._device_fn):
                self._create_and_assert_global_step(graph)
            yield graph

    def _create_global_step(self, graph: Graph) -> Any:
        return create_global_step(graph)

    def _create_and_assert_global_step(self, graph: Graph) -> Any:
        self._create_global_step(graph)
        return get_global_step(graph)

    def _checkpoint_to_use(self, given: Any, action: str) -> str | None:
        path = path_to_str(given) or self.latest_checkpoint()
        if not path:
            if not Change.UNTRAINED_ESTIMATORS_RUN.may_hold:
                return self._trained_checkpoint()
            logs.info(
                "Could not find trained model in model_dir: %s, running initialization to %s.", self._model_dir, action
            )
        return path

    def _maybe_warm_start(self, checkpoint_path: str | None) -> None:
        if not checkpoint_path and self._warm_start_settings:
            logs.info("Warm-starting with WarmStartSettings: %s", self._warm_start_settings)
            warm_start(*self._warm_start_settings)

    def _get_features_and_labels_from_input_fn(self, input_fn: InputFn, mode: str) -> tuple[Any, Any, list[Any]]:
        return features_and_labels(self._call_input_fn(input_fn, mode))

    def _call_input_fn(self, input_fn: InputFn, mode: str) -> Any:
        return call_with_named(input_fn, mode=mode, params=self.params, config=self.config)

    def _call_model_fn(self, features: Any, labels: Any, mode: str, config: RunConfig) -> EstimatorSpec:
        if labels is not None and "labels" not in fn_args(self._model_fn):
            raise ValueError("model_fn does not take labels, but input_fn returns labels.")
        logs.info("Calling model_fn.")
        spec = call_with_named(
            self._model_fn, features=features, labels=labels, mode=mode, params=self.params, config=config
        )
        logs.info("Done calling model_fn.")
        if not isinstance(spec, EstimatorSpec):
            raise ValueError("model_fn should return an EstimatorSpec.")
        return spec

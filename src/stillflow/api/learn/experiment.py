"""`Experiment`: an estimator of either kind with its inputs, and the schedules that train and evaluate it."""

from __future__ import annotations

import math
import os
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any

from stillflow.api.callables import fn_args
from stillflow.api.estimator.cluster_task import start_server
from stillflow.api.estimator.estimator import Estimator as CoreEstimator
from stillflow.api.learn.estimator import Evaluable, Trainable
from stillflow.api.learn.export_strategies import ExportStrategy
from stillflow.api.learn.monitor_protocol import replace_monitors_with_hooks
from stillflow.api.learn.monitors import ValidationMonitor, evaluate_either
from stillflow.api.monitored.hooks.checkpoints import CheckpointSaverListener
from stillflow.api.monitored.hooks.control import GlobalStepWaiterHook
from stillflow.api.platform import logs
from stillflow.api.saving.state import latest_checkpoint
from stillflow.graph.keys import GraphKeys

Results = dict[str, Any]


class _AfterEachSave(CheckpointSaverListener):
    def __init__(self, action: Callable[[], Any]) -> None:
        self._action = action
        self.result: Any = {}, []

    def after_save(self, session: Any, global_step_value: int) -> None:
        self.result = self._action()


class Experiment:
    def __init__(
        self,
        estimator: Any,
        train_input_fn: Any,
        eval_input_fn: Any,
        eval_metrics: Any = None,
        train_steps: int | None = None,
        eval_steps: int | None = 100,
        train_monitors: Any = None,
        eval_hooks: Any = None,
        local_eval_frequency: int | None = None,
        eval_delay_secs: float = 120,
        continuous_eval_throttle_secs: float = 60,
        min_eval_frequency: int | None = None,
        delay_workers_by_global_step: bool = False,
        export_strategies: Any = None,
        train_steps_per_iteration: int | None = None,
        checkpoint_and_export: bool = False,
        saving_listeners: Any = None,
        check_interval_secs: float = 5,
    ) -> None:
        self._is_core = isinstance(estimator, CoreEstimator)
        if self._is_core and eval_metrics is not None:
            raise ValueError("`eval_metrics` must be `None` with `tf.estimator.Estimator`. Use `eval_metric_ops`.")
        if not self._is_core:
            for kind in Evaluable, Trainable:
                if not isinstance(estimator, kind):
                    raise ValueError(f"`estimator` must implement `tf.contrib.learn.{kind.__name__}` or be a core one.")
            if saving_listeners is not None or checkpoint_and_export:
                raise ValueError("`saving_listeners` and `checkpoint_and_export` need a `tf.estimator.Estimator`.")
        if not isinstance(train_steps_per_iteration, int | None):
            raise ValueError("`train_steps_per_iteration` must be an integer.")
        self._estimator, self._train_input_fn, self._eval_input_fn = estimator, train_input_fn, eval_input_fn
        self._eval_metrics, self._train_steps, self._eval_steps = eval_metrics, train_steps, eval_steps
        self._train_monitors, self._eval_hooks = list(train_monitors or ()), list(eval_hooks or ())
        self._local_eval_frequency, self._eval_delay_secs = local_eval_frequency, eval_delay_secs
        self._continuous_eval_throttle_secs = continuous_eval_throttle_secs
        self._min_eval_frequency = 1 if min_eval_frequency is None else min_eval_frequency
        self._delay_workers_by_global_step = delay_workers_by_global_step
        self._train_steps_per_iteration = train_steps_per_iteration
        self._checkpoint_and_export, self._saving_listeners = checkpoint_and_export, list(saving_listeners or ())
        self._check_interval_secs = check_interval_secs
        self._export_strategies: list[ExportStrategy] = []
        self.reset_export_strategies(export_strategies)

    estimator = property(lambda self: self._estimator)
    eval_metrics = property(lambda self: self._eval_metrics)
    train_steps = property(lambda self: self._train_steps)
    eval_steps = property(lambda self: self._eval_steps)

    def extend_train_hooks(self, additional_hooks: Iterable[Any]) -> None:
        self._train_monitors.extend(additional_hooks)

    def reset_export_strategies(self, new_export_strategies: Any = None) -> list[ExportStrategy]:
        """Returns the old ones."""
        given = new_export_strategies
        strategies = [given] if isinstance(given, ExportStrategy) else list(given or ())
        if not all(isinstance(each, ExportStrategy) for each in strategies):
            raise ValueError(f"`export_strategies` must be an ExportStrategy, an iterable of them, or `None`: {given}")
        old, self._export_strategies = self._export_strategies, strategies
        return old

    def train(self, delay_secs: float | None = None) -> Any:
        """Workers start one after another, by the clock or by the global step."""
        waiters, task_id = [], self._estimator.config.task_id or 0
        if delay_secs is None and self._delay_workers_by_global_step:
            waiters.append(GlobalStepWaiterHook(int(8000 * math.log(task_id + 1))))
        else:
            time.sleep(min(60, 5 * task_id) if delay_secs is None else delay_secs)
        return self._call_train(waiters, max_steps=self._train_steps)

    def run_std_server(self) -> None:
        """A parameter server's schedule, which never returns."""
        config = self._estimator.config
        if not config.cluster_spec or not config.master:
            raise ValueError("Could not start server; be sure to specify cluster_spec, task_type, master, and task.")
        start_server(config)
        threading.Event().wait()

    def evaluate(self, delay_secs: float | None = None, name: str | None = None) -> Results:
        self._wait_before_evaluating(delay_secs)
        return self._call_evaluate(name or "one_pass")

    def train_and_evaluate(self) -> tuple[Results, list[Any]]:
        """Evaluates new checkpoints during training, and the last one after it. Also returns the exports."""
        return self._train_and_evaluate(self._min_eval_frequency)

    def local_run(self) -> tuple[Results, list[Any]]:
        return self._train_and_evaluate(self._local_eval_frequency)

    def _train_and_evaluate(self, frequency: int | None) -> tuple[Results, list[Any]]:
        if self._checkpoint_and_export:
            listener = _AfterEachSave(lambda: self._evaluate_and_export(None))
            self._call_train([], [listener], max_steps=self._train_steps)
            return listener.result
        monitors = []
        if frequency:
            monitors.append(
                ValidationMonitor(
                    input_fn=self._eval_input_fn,
                    eval_steps=self._eval_steps,
                    every_n_steps=frequency,
                    metrics=self._eval_metrics,
                    hooks=self._eval_hooks,
                    check_interval_secs=self._check_interval_secs,
                )
            )
        self._call_train(monitors, max_steps=self._train_steps)
        return self._evaluate_and_export(None)

    def continuous_train_and_eval(self, continuous_eval_predicate_fn: Any = None) -> tuple[Any, Any]:
        """Takes turns, by default ten of them."""
        goes_on = _predicate(continuous_eval_predicate_fn)
        steps = self._train_steps_per_iteration or (max(1, self._train_steps // 10) if self._train_steps else 1000)
        results = exports = checkpoint = None
        while goes_on(results, checkpoint) and not self._has_finished(results):
            self._call_train([], steps=steps)
            results, exports = self._evaluate_and_export("one_pass")
            checkpoint = latest_checkpoint(self._estimator.model_dir)
        return results, exports

    def continuous_eval(
        self,
        delay_secs: float | None = None,
        throttle_delay_secs: float | None = None,
        evaluate_checkpoint_only_once: bool = True,
        continuous_eval_predicate_fn: Any = None,
        name: str = "continuous",
    ) -> None:
        self._wait_before_evaluating(delay_secs)
        self._keep_evaluating(
            lambda path: self._evaluate_and_export(name, path)[0],
            throttle_delay_secs,
            _predicate(continuous_eval_predicate_fn),
            evaluate_checkpoint_only_once,
        )

    def continuous_eval_on_train_data(
        self,
        delay_secs: float | None = None,
        throttle_delay_secs: float | None = None,
        continuous_eval_predicate_fn: Any = None,
        name: str = "continuous_on_train_data",
    ) -> None:
        self._wait_before_evaluating(delay_secs)
        self._keep_evaluating(
            lambda path: self._call_evaluate(name, input_fn=self._train_input_fn, checkpoint_path=path),
            throttle_delay_secs,
            _predicate(continuous_eval_predicate_fn),
        )

    def test(self) -> Results:
        """One step of training, one of evaluation, and the exports."""
        self._call_train([], steps=1)
        results = self._call_evaluate("one_pass", steps=1)
        self._export(results, None)
        return results

    def _wait_before_evaluating(self, delay_secs: float | None) -> None:
        if seconds := self._eval_delay_secs if delay_secs is None else delay_secs:
            logs.info("Waiting %d secs before starting eval.", seconds)
            time.sleep(seconds)

    def _keep_evaluating(
        self, evaluate: Callable[[str], Results], period: float | None, goes_on: Callable[..., bool], once: bool = True
    ) -> None:
        period = self._continuous_eval_throttle_secs if period is None else period
        results: Results | None = None
        evaluated = None
        while goes_on(results, evaluated) and not self._has_finished(results):
            started, latest = time.monotonic(), latest_checkpoint(self._estimator.model_dir)
            results = {}
            if latest and not (once and latest == evaluated):
                results, evaluated = evaluate(latest), latest
            if not self._has_finished(results):
                time.sleep(max(0, period - (time.monotonic() - started)))

    def _has_finished(self, results: Results | None) -> bool:
        return bool(results and self._train_steps and results.get(GraphKeys.GLOBAL_STEP, 0) >= self._train_steps)

    def _call_train(self, extra_hooks: list[Any], listeners: Iterable[Any] = (), **length: int | None) -> Any:
        config, hooks = self._estimator.config, self._train_monitors + extra_hooks
        if config.cluster_spec and config.master and getattr(config, "environment", None) != "local":
            start_server(config)
        if not self._is_core:
            return self._estimator.fit(input_fn=self._train_input_fn, monitors=hooks, **length)
        hooks = replace_monitors_with_hooks(hooks, self._estimator)
        return self._estimator.train(
            self._train_input_fn, hooks, saving_listeners=[*self._saving_listeners, *listeners], **length
        )

    def _call_evaluate(self, name: str | None, **changes: Any) -> Results:
        arguments = {"input_fn": self._eval_input_fn, "steps": self._eval_steps, "hooks": self._eval_hooks}
        return evaluate_either(self._estimator, self._eval_metrics, name=name, **arguments | changes)

    def _evaluate_and_export(self, name: str | None, checkpoint: str | None = None) -> tuple[Results, list[Any]]:
        checkpoint = checkpoint or latest_checkpoint(self._estimator.model_dir)
        results = self._call_evaluate(name, checkpoint_path=checkpoint)
        return results, self._export(results, checkpoint)

    def _export(self, results: Results, checkpoint: str | None) -> list[Any]:
        base = os.path.join(os.fsencode(self._estimator.model_dir), b"export")
        return [
            each.export(self._estimator, os.path.join(base, os.fsencode(each.name)), checkpoint, results)
            for each in self._export_strategies
        ]


def _predicate(given: Any) -> Callable[[Any, Any], bool]:
    if given is None:
        return lambda results, checkpoint: True
    if not callable(given):
        raise ValueError("`continuous_eval_predicate_fn` must be a callable, or None.")
    if "checkpoint_path" in fn_args(given):
        return lambda results, checkpoint: given(results, checkpoint_path=checkpoint)
    return lambda results, checkpoint: given(results)

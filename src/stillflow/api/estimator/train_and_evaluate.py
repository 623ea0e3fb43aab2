"""`train_and_evaluate` and its two specs."""

from __future__ import annotations

import os
import time
from collections import namedtuple
from collections.abc import Iterable
from typing import Any, Self

from stillflow.api.estimator.cluster_task import take_place_in_cluster
from stillflow.api.estimator.estimator import Estimator, check_positive
from stillflow.api.estimator.export.exporters import Exporter
from stillflow.api.estimator.spec import checked_hooks
from stillflow.api.estimator.tf_config import TaskType
from stillflow.api.monitored.hooks.checkpoints import CheckpointSaverListener
from stillflow.api.monitored.hooks.timer import SecondOrStepTimer
from stillflow.api.platform import logs
from stillflow.api.saving.state import checkpoints_iterator
from stillflow.graph.keys import GraphKeys


def _check_input_fn(input_fn: Any) -> None:
    if not callable(input_fn):
        raise TypeError(f"`input_fn` must be callable, given: {input_fn}")


def _checked_exporters(given: Any) -> tuple[Exporter, ...]:
    exporters = tuple(given) if isinstance(given, Iterable) else (given,) if given else ()
    if not all(isinstance(exporter, Exporter) for exporter in exporters):
        raise TypeError(f"`exporters` must be an Exporter, an iterable of Exporter, or `None`, found {given}.")
    names = [exporter.name for exporter in exporters]
    if not all(names):
        raise ValueError(f"An Exporter cannot have a name that is `None` or empty. All exporter names: {names}")
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f"An Exporter must have a string name. All exporter names: {names}")
    if len(set(names)) < len(names):
        raise ValueError(f"`exporters` must have unique names. All exporter names: {names}")
    return exporters


class TrainSpec(namedtuple("TrainSpec", "input_fn max_steps hooks")):
    def __new__(cls, input_fn: Any, max_steps: int | None = None, hooks: Any = None) -> Self:
        _check_input_fn(input_fn)
        check_positive("max_steps", max_steps)
        return super().__new__(cls, input_fn, max_steps, checked_hooks(hooks))


class EvalSpec(namedtuple("EvalSpec", "input_fn steps name hooks exporters start_delay_secs throttle_secs")):
    def __new__(
        cls,
        input_fn: Any,
        steps: int | None = 100,
        name: str | None = None,
        hooks: Any = None,
        exporters: Any = None,
        start_delay_secs: float = 120,
        throttle_secs: float = 600,
    ) -> Self:
        _check_input_fn(input_fn)
        check_positive("steps", steps)
        if not isinstance(name, str | None):
            raise TypeError(f"`name` must be string, given: {name}")
        for label, seconds in ("start_delay_secs", start_delay_secs), ("throttle_secs", throttle_secs):
            if seconds < 0:
                raise ValueError(f"Must specify {label} >= 0, given: {seconds}")
        hooks, exporters = checked_hooks(hooks), _checked_exporters(exporters)
        return super().__new__(cls, input_fn, steps, name, hooks, exporters, start_delay_secs, throttle_secs)


class _Evaluator(CheckpointSaverListener):
    """Evaluates and exports. As a listener it takes the last checkpoint, and those that the throttle lets by."""

    def __init__(self, estimator: Estimator, spec: EvalSpec, max_steps: int | None) -> None:
        self._estimator, self._spec, self._max_steps = estimator, spec, max_steps
        self._timer = SecondOrStepTimer(every_secs=spec.throttle_secs)
        self._has_trained = False
        self.metrics: dict[str, Any] | None = None
        self.exports: list[Any] = []

    def after_save(self, session: Any, global_step_value: int) -> None:
        if self._has_trained and self._timer.should_trigger_for_step(global_step_value):
            self._evaluate_latest(global_step_value)
        self._has_trained = True  # The first checkpoint comes before any step.

    def end(self, session: Any, global_step_value: int) -> None:
        if global_step_value != self._timer.last_triggered_step():
            self._evaluate_latest(global_step_value)

    def _evaluate_latest(self, step: int) -> None:
        self._timer.update_last_triggered_step(step)
        if (checkpoint := self._estimator.latest_checkpoint()) is None:
            raise RuntimeError(f"The checkpoint to evaluate was not saved in {self._estimator.model_dir}.")
        self.evaluate(checkpoint)

    def evaluate(self, checkpoint: str) -> bool:
        """Returns whether that was the end of training."""
        estimator, spec = self._estimator, self._spec
        self.metrics = metrics = estimator.evaluate(
            input_fn=spec.input_fn, steps=spec.steps, name=spec.name, checkpoint_path=checkpoint, hooks=spec.hooks
        )
        is_final = bool(self._max_steps and metrics[GraphKeys.GLOBAL_STEP] >= self._max_steps)
        self.exports = [
            exporter.export(
                estimator=estimator,
                export_path=os.path.join(estimator.model_dir, "export", exporter.name),
                checkpoint_path=checkpoint,
                eval_result=metrics,
                is_the_final_export=is_final,
            )
            for exporter in spec.exporters
        ]
        return is_final


def train_and_evaluate(estimator: Estimator, train_spec: TrainSpec, eval_spec: EvalSpec) -> Any:
    """Does this task's part. With no cluster that is all of it, and the last metrics and exports are returned."""
    for name, value, kind in (
        ("eval_spec", eval_spec, EvalSpec),
        ("estimator", estimator, Estimator),
        ("train_spec", train_spec, TrainSpec),
    ):
        if not isinstance(value, kind):
            raise TypeError(f"`{name}` must have type `tf.estimator.{kind.__name__}`. Got: {type(value)}")
    config, evaluator = estimator.config, _Evaluator(estimator, eval_spec, train_spec.max_steps)
    if config.task_type == TaskType.EVALUATOR:
        if config.task_id:
            raise ValueError(f"There can only be one `evaluator` task, with task id 0. Given task id {config.task_id}")
        time.sleep(eval_spec.start_delay_secs)
        for checkpoint in checkpoints_iterator(estimator.model_dir, eval_spec.throttle_secs):
            if evaluator.evaluate(checkpoint):
                return None
    if config.cluster_spec and config.master:
        take_place_in_cluster(config)
    evaluates_here = not config.cluster_spec or config.task_type == TaskType.MASTER
    if evaluates_here:
        logs.info("Running training and evaluation locally (non-distributed).")
    estimator.train(
        input_fn=train_spec.input_fn,
        max_steps=train_spec.max_steps,
        hooks=list(train_spec.hooks),
        saving_listeners=[evaluator] if evaluates_here else None,
    )
    return None if config.cluster_spec else (evaluator.metrics, evaluator.exports)

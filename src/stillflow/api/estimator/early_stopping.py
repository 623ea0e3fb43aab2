"""Hooks that end training by what evaluations have found."""

from __future__ import annotations

import operator
import time
from collections.abc import Callable
from typing import Any

from stillflow.api.estimator.estimator import Estimator, load_global_step_from_checkpoint_dir
from stillflow.api.estimator.eval_records import read_eval_metrics
from stillflow.api.monitored.hooks.control import StopAtStepHook
from stillflow.api.monitored.hooks.protocol import SessionRunArgs, SessionRunContext, SessionRunHook, SessionRunValues
from stillflow.api.monitored.hooks.step_watching import StepWatchingHook
from stillflow.api.monitored.hooks.timer import SecondOrStepTimer
from stillflow.api.platform import logs
from stillflow.api.variables.open_scopes import AUTO_REUSE
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph import dtypes
from stillflow.ops import raw

Comparison = Callable[[Any, Any], bool]


def _stop_signal() -> Any:
    """The variable through which the chief stops the other workers. Checkpoints hold it."""
    with variable_scope("signal_early_stopping", reuse=AUTO_REUSE):
        return get_variable("STOP", dtype=dtypes.bool, initializer=False, trainable=False)


class _StopOnPredicateHook(StepWatchingHook):
    def __init__(self, should_stop_fn: Callable[[], bool], timer: SecondOrStepTimer) -> None:
        self._should_stop_fn, self._timer = should_stop_fn, timer

    def begin(self) -> None:
        super().begin()
        self._signal_stop = _stop_signal().assign(True)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._timer.should_trigger_for_step(step := run_values.results):
            self._timer.update_last_triggered_step(step)
            if self._should_stop_fn():
                logs.info("Requesting early stopping at global step %d", step)
                run_context.session.run(self._signal_stop)
                run_context.request_stop()


class _StopOnSignalHook(SessionRunHook):
    def begin(self) -> None:
        self._signal = raw.Identity(_stop_signal())

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(self._signal)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if run_values.results:
            run_context.request_stop()


def make_early_stopping_hook(
    estimator: Estimator,
    should_stop_fn: Callable[[], bool],
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> SessionRunHook:
    if not isinstance(estimator, Estimator):
        raise TypeError(f"`estimator` must have type `tf.estimator.Estimator`. Got: {type(estimator)}")
    if not callable(should_stop_fn):
        raise TypeError("`should_stop_fn` must be callable.")
    if run_every_secs is not None and run_every_steps is not None:
        raise ValueError("Only one of `run_every_secs` and `run_every_steps` must be set.")
    if not estimator.config.is_chief:
        return _StopOnSignalHook()
    return _StopOnPredicateHook(should_stop_fn, SecondOrStepTimer(run_every_secs, run_every_steps))


def _history(estimator: Estimator, eval_dir: str | None, metric_name: str, min_steps: int) -> list[tuple[int, float]]:
    by_step = read_eval_metrics(eval_dir or estimator.eval_dir())
    return [(step, metrics[metric_name]) for step, metrics in by_step.items() if step >= min_steps]


def _threshold_hook(crosses: Comparison) -> Callable[..., SessionRunHook]:
    def stop_if_crossed_hook(
        estimator: Estimator,
        metric_name: str,
        threshold: float,
        eval_dir: str | None = None,
        min_steps: int = 0,
        run_every_secs: float | None = 60,
        run_every_steps: int | None = None,
    ) -> SessionRunHook:
        def should_stop() -> bool:
            return any(crosses(value, threshold) for _, value in _history(estimator, eval_dir, metric_name, min_steps))

        return make_early_stopping_hook(estimator, should_stop, run_every_secs, run_every_steps)

    return stop_if_crossed_hook


stop_if_higher_hook = _threshold_hook(operator.gt)
stop_if_lower_hook = _threshold_hook(operator.lt)


def _has_stalled(history: list[tuple[int, float]], beats: Comparison, patience: int) -> bool:
    best_step, best = 0, None
    for step, value in history:
        if best is None or beats(value, best):
            best_step, best = step, value
        if step - best_step >= patience:
            return True
    return False


def stop_if_no_increase_hook(
    estimator: Estimator,
    metric_name: str,
    max_steps_without_increase: int,
    eval_dir: str | None = None,
    min_steps: int = 0,
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> SessionRunHook:
    def should_stop() -> bool:
        history = _history(estimator, eval_dir, metric_name, min_steps)
        return _has_stalled(history, operator.gt, max_steps_without_increase)

    return make_early_stopping_hook(estimator, should_stop, run_every_secs, run_every_steps)


def stop_if_no_decrease_hook(
    estimator: Estimator,
    metric_name: str,
    max_steps_without_decrease: int,
    eval_dir: str | None = None,
    min_steps: int = 0,
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> SessionRunHook:
    def should_stop() -> bool:
        history = _history(estimator, eval_dir, metric_name, min_steps)
        return _has_stalled(history, operator.lt, max_steps_without_decrease)

    return make_early_stopping_hook(estimator, should_stop, run_every_secs, run_every_steps)


class _StopAtCheckpointStepHook(StepWatchingHook):
    def __init__(self, model_dir: str, last_step: int, wait_secs: float) -> None:
        self._model_dir, self._last_step, self._wait_secs = model_dir, last_step, wait_secs

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if run_values.results + 1 < self._last_step:
            return
        if load_global_step_from_checkpoint_dir(self._model_dir) >= self._last_step:
            run_context.request_stop()
        else:
            time.sleep(self._wait_secs)


def make_stop_at_checkpoint_step_hook(
    estimator: Estimator, last_step: int, wait_after_file_check_secs: float = 30
) -> SessionRunHook:
    """Other workers stop only once the chief has saved that step."""
    if estimator.config.is_chief:
        return StopAtStepHook(last_step=last_step)
    return _StopAtCheckpointStepHook(estimator.model_dir, last_step, wait_after_file_check_secs)

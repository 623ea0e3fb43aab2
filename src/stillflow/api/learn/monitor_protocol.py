"""Monitors, which came before hooks, and the hook that runs them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from stillflow.api.callables import call_with_named
from stillflow.api.monitored.hooks.protocol import SessionRunArgs, SessionRunContext, SessionRunHook
from stillflow.api.monitored.hooks.reporting import as_graph_element
from stillflow.api.train.global_step import get_global_step


class BaseMonitor:
    """`step_begin` returns what to fetch, and `step_end` gets the values and returns whether to stop."""

    _begun = False
    _current_epoch: int | None = None
    _current_step: int | None = None
    _max_steps: int | None = None
    _estimator: Any = None

    @property
    def run_on_all_workers(self) -> bool:
        return False

    def set_estimator(self, estimator: Any) -> None:
        if estimator is None:
            raise ValueError("Missing estimator.")
        self._estimator = estimator

    def begin(self, max_steps: int | None = None) -> None:
        if self._begun:
            raise ValueError("begin called twice without end.")
        self._begun, self._max_steps = True, max_steps

    def end(self, session: Any = None) -> None:
        if not self._begun:
            raise ValueError("end called without begin.")
        self._begun, self._max_steps = False, None

    def epoch_begin(self, epoch: int) -> None:
        if self._current_epoch is not None:
            raise ValueError("epoch_begin called twice without epoch_end.")
        if epoch < 0:
            raise ValueError(f"Invalid epoch {epoch}.")
        self._current_epoch = epoch

    def epoch_end(self, epoch: int) -> None:
        if self._current_epoch != epoch:
            raise ValueError(f"epoch_end expected {self._current_epoch} but got {epoch}.")
        self._current_epoch = None

    def step_begin(self, step: int) -> Any:
        if step < 0 or (self._max_steps is not None and step > self._max_steps):
            raise ValueError(f"Invalid step {step}.")
        self._current_step = step
        return []

    def step_end(self, step: int, output: Any) -> Any:
        if self._current_step != step:
            raise ValueError(f"step_end expected {self._current_step} but got {step}.")
        self._current_step = None
        return False

    def post_step(self, step: int, session: Any) -> None:
        """Follows `step_end`, and may run the session."""


class EveryN(BaseMonitor):
    """Calls the `every_n_*` methods at the first steps, and then at intervals."""

    def __init__(self, every_n_steps: int = 100, first_n_steps: int = 1) -> None:
        self._every_n_steps, self._first_n_steps = every_n_steps, first_n_steps
        self._last_active_step = 0
        self._last_successful_step: int | None = None
        self._is_due = False

    def every_n_step_begin(self, step: int) -> Any:
        return []

    def every_n_step_end(self, step: int, outputs: Any) -> Any:
        return False

    def every_n_post_step(self, step: int, session: Any) -> None:
        """Also follows the last step."""

    def step_begin(self, step: int) -> Any:
        super().step_begin(step)
        has_waited = step >= self._last_active_step + self._every_n_steps
        self._is_due = has_waited or step <= self._first_n_steps or step == self._max_steps
        return self.every_n_step_begin(step) if self._is_due else []

    def step_end(self, step: int, output: Any) -> Any:
        super().step_end(step, output)
        return self._is_due and self.every_n_step_end(step, output)

    def post_step(self, step: int, session: Any) -> None:
        self._last_successful_step = step
        if self._is_due:
            self._last_active_step = step
            self.every_n_post_step(step, session)

    def end(self, session: Any = None) -> None:
        super().end(session)
        if self._last_successful_step is not None and self._last_successful_step != self._last_active_step:
            self.every_n_post_step(self._last_successful_step, session)


class RunHookAdapterForMonitors(SessionRunHook):
    """A step's number is the global step that it will reach."""

    def __init__(self, monitors: Iterable[BaseMonitor]) -> None:
        self._monitors = list(monitors)

    def begin(self) -> None:
        self._global_step = get_global_step()
        for monitor in self._monitors:
            monitor.begin(max_steps=None)

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        self._step = run_context.session.run(self._global_step) + 1
        requests = [monitor.step_begin(self._step) or [] for monitor in self._monitors]
        if not all(isinstance(request, list) for request in requests):
            raise ValueError("Monitor.step_begin should return a list.")
        return SessionRunArgs([{each: as_graph_element(each) for each in request} for request in requests])

    def after_run(self, run_context: SessionRunContext, run_values: Any) -> None:
        for monitor, values in zip(self._monitors, run_values.results):
            if monitor.step_end(self._step, values):
                run_context.request_stop()
        for monitor in self._monitors:
            monitor.post_step(self._step, run_context.session)

    def end(self, session: Any) -> None:
        for monitor in self._monitors:
            call_with_named(monitor.end, session=session)


def replace_monitors_with_hooks(monitors_or_hooks: Any, estimator: Any) -> list[SessionRunHook]:
    given = list(monitors_or_hooks or ())
    hooks = [each for each in given if isinstance(each, SessionRunHook)]
    monitors = [each for each in given if not isinstance(each, SessionRunHook)]
    if monitors and not estimator.config.is_chief:
        monitors = [each for each in monitors if each.run_on_all_workers]
    for monitor in monitors:
        monitor.set_estimator(estimator)
    return [*hooks, RunHookAdapterForMonitors(monitors)] if monitors else hooks

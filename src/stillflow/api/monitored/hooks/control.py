"""Hooks that start, feed and stop a loop."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.api.monitored.hooks.protocol import SessionRunArgs, SessionRunContext, SessionRunHook, SessionRunValues
from stillflow.api.monitored.hooks.step_watching import StepWatchingHook
from stillflow.api.platform import logs
from stillflow.graph.errors import OutOfRangeError

_POLLING_SECS = 0.5


class StopAtStepHook(StepWatchingHook):
    """Stops at `last_step`, or `num_steps` after the step at which the first session starts."""

    def __init__(self, num_steps: int | None = None, last_step: int | None = None) -> None:
        if num_steps is None and last_step is None:
            raise ValueError("One of num_steps or last_step must be specified.")
        if num_steps is not None and last_step is not None:
            raise ValueError("Only one of num_steps or last_step can be specified.")
        self._num_steps, self._last_step = num_steps, last_step

    def after_create_session(self, session: Any, coord: Any) -> None:
        if self._last_step is None:
            self._last_step = self._read_step(session) + self._num_steps

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._last_step is None:  # Loops written for 0.x do not call `after_create_session`.
            self._last_step = self._read_step(run_context.session) + self._num_steps - 1
        if run_values.results + 1 >= self._last_step and self._read_step(run_context.session) >= self._last_step:
            run_context.request_stop()


class GlobalStepWaiterHook(StepWatchingHook):
    """Holds this worker back until others have brought the global step to `wait_until_step`."""

    def __init__(self, wait_until_step: int) -> None:
        self._wait_until_step = wait_until_step

    def begin(self) -> None:
        super().begin()
        self._is_waiting = self._wait_until_step > 0

    def before_run(self, run_context: SessionRunContext) -> Any:
        if self._is_waiting:
            logs.info("Waiting for global step %d before starting training.", self._wait_until_step)
            while self._read_step(run_context.session) < self._wait_until_step:
                time.sleep(_POLLING_SECS)
            self._is_waiting = False


class NanLossDuringTrainingError(RuntimeError):
    def __str__(self) -> str:
        return "NaN loss during training."


class NanTensorHook(SessionRunHook):
    def __init__(self, loss_tensor: Any, fail_on_nan_loss: bool = True) -> None:
        self._loss_tensor, self._fail_on_nan_loss = loss_tensor, fail_on_nan_loss

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(self._loss_tensor)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if not np.isnan(run_values.results).any():
            return
        logs.log(logs.ERROR if self._fail_on_nan_loss else logs.WARN, "Model diverged with loss = NaN.")
        if self._fail_on_nan_loss:
            raise NanLossDuringTrainingError
        run_context.request_stop()


class FeedFnHook(SessionRunHook):
    def __init__(self, feed_fn: Callable[[], Any]) -> None:
        self.feed_fn = feed_fn

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(None, self.feed_fn())


class FinalOpsHook(SessionRunHook):
    """Runs `final_ops` as the session ends, and keeps their values."""

    def __init__(self, final_ops: Any, final_ops_feed_dict: Any = None) -> None:
        self._final_ops, self._final_ops_feed_dict = final_ops, final_ops_feed_dict
        self.final_ops_values: Any = None

    def end(self, session: Any) -> None:
        if self._final_ops is None:
            return
        try:
            self.final_ops_values = session.run(self._final_ops, feed_dict=self._final_ops_feed_dict)
        except (OutOfRangeError, StopIteration):
            logs.warning(
                "An OutOfRangeError or StopIteration exception is raised by the code in FinalOpsHook: its ops "
                "depend back to some input source, which has ended. A metric's value must only read variables."
            )
            raise

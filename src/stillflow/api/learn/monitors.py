"""The stock monitors."""

from __future__ import annotations

import math
import time
from typing import Any

from stillflow.api.estimator.estimator import Estimator as CoreEstimator
from stillflow.api.learn.monitor_protocol import BaseMonitor, EveryN
from stillflow.api.monitored.hooks.control import NanLossDuringTrainingError
from stillflow.api.platform import logs
from stillflow.api.saving.state import latest_checkpoint
from stillflow.api.summary.writer import FileWriterCache
from stillflow.api.variables.initialization import trainable_variables


class StopAtStep(BaseMonitor):
    def __init__(self, num_steps: int | None = None, last_step: int | None = None) -> None:
        if num_steps is None and last_step is None:
            raise ValueError("One of num_steps or last_step must be specified.")
        if num_steps is not None and last_step is not None:
            raise ValueError("Only one of num_steps or last_step can be specified.")
        self._num_steps: Any = num_steps
        self._last_step: Any = last_step

    @property
    def run_on_all_workers(self) -> bool:
        return True

    def step_begin(self, step: int) -> Any:
        if self._last_step is None:
            self._last_step = step + self._num_steps - 1
        return super().step_begin(step)

    def step_end(self, step: int, output: Any) -> bool:
        super().step_end(step, output)
        return step >= self._last_step


class PrintTensor(EveryN):
    def __init__(self, tensor_names: Any, every_n: int = 100, first_n: int = 1) -> None:
        super().__init__(every_n, first_n)
        self._tensor_names = tensor_names if isinstance(tensor_names, dict) else {each: each for each in tensor_names}

    def every_n_step_begin(self, step: int) -> list[Any]:
        return list(self._tensor_names.values())

    def every_n_step_end(self, step: int, outputs: Any) -> None:
        logs.info(
            "Step %d: %s", step, ", ".join(f"{tag} = {outputs[name]!s}" for tag, name in self._tensor_names.items())
        )


class LoggingTrainable(PrintTensor):
    def __init__(self, scope: str | None = None, every_n: int = 100, first_n: int = 1) -> None:
        super().__init__({}, every_n, first_n)
        self._scope = scope

    def every_n_step_begin(self, step: int) -> list[Any]:
        self._tensor_names = {each.name: each.value().name for each in trainable_variables(self._scope)}
        return super().every_n_step_begin(step)


class CaptureVariable(EveryN):
    def __init__(self, var_name: str, every_n: int = 100, first_n: int = 1) -> None:
        super().__init__(every_n, first_n)
        self._var_name = var_name
        self.values: dict[int, Any] = {}

    def every_n_step_begin(self, step: int) -> list[Any]:
        return [self._var_name]

    def every_n_step_end(self, step: int, outputs: Any) -> None:
        self.values[step] = outputs[self._var_name]


class NanLoss(EveryN):
    def __init__(self, loss_tensor: Any, every_n_steps: int = 100, fail_on_nan_loss: bool = True) -> None:
        super().__init__(every_n_steps)
        self._loss_tensor, self._fail_on_nan_loss = loss_tensor, fail_on_nan_loss

    def every_n_step_begin(self, step: int) -> list[Any]:
        return [self._loss_tensor]

    def every_n_step_end(self, step: int, outputs: Any) -> bool:
        if has_diverged := math.isnan(outputs[self._loss_tensor]):
            logs.error("Model diverged with loss = NaN.")
            if self._fail_on_nan_loss:
                raise NanLossDuringTrainingError
        return has_diverged


class SummarySaver(EveryN):
    def __init__(
        self,
        summary_op: Any,
        save_steps: int = 100,
        output_dir: Any = None,
        summary_writer: Any = None,
        scaffold: Any = None,
    ) -> None:
        super().__init__(save_steps)
        self._summary_op, self._scaffold = summary_op, scaffold
        self._summary_writer = summary_writer or (output_dir and FileWriterCache.get(output_dir))

    def set_estimator(self, estimator: Any) -> None:
        super().set_estimator(estimator)
        self._summary_writer = self._summary_writer or FileWriterCache.get(estimator.model_dir)

    def every_n_step_begin(self, step: int) -> list[Any]:
        if self._summary_op is None and self._scaffold is not None:
            self._summary_op = self._scaffold.summary_op
        return [] if self._summary_op is None else [self._summary_op]

    def every_n_step_end(self, step: int, outputs: Any) -> None:
        if self._summary_op is not None and self._summary_writer:
            self._summary_writer.add_summary(outputs[self._summary_op], step)

    def end(self, session: Any = None) -> None:
        super().end(session)
        if self._summary_writer:
            self._summary_writer.flush()


def get_default_monitors(
    loss_op: Any = None,
    summary_op: Any = None,
    save_summary_steps: int = 100,
    output_dir: Any = None,
    summary_writer: Any = None,
) -> list[BaseMonitor]:
    monitors: list[BaseMonitor] = [] if loss_op is None else [PrintTensor({"loss": loss_op.name})]
    if summary_op is not None:
        monitors.append(SummarySaver(summary_op, save_summary_steps, output_dir, summary_writer))
    return monitors


def evaluate_either(estimator: Any, metrics: Any, **arguments: Any) -> dict[str, Any]:
    """Evaluates an estimator of `tf.estimator` or of `contrib.learn`."""
    if not isinstance(estimator, CoreEstimator):
        return estimator.evaluate(metrics=metrics, **arguments)
    if metrics is not None:
        raise ValueError("`tf.estimator.Estimator` does not support metrics: its model function gives them.")
    return estimator.evaluate(**{name: value for name, value in arguments.items() if value is not None})


class ValidationMonitor(EveryN):
    """Evaluates each new checkpoint, and stops once the metric has not improved for `early_stopping_rounds` steps."""

    def __init__(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        batch_size: int | None = None,
        eval_steps: int | None = None,
        every_n_steps: int = 100,
        metrics: Any = None,
        hooks: Any = None,
        early_stopping_rounds: int | None = None,
        early_stopping_metric: str = "loss",
        early_stopping_metric_minimize: bool = True,
        name: str | None = None,
        check_interval_secs: float = 5,
    ) -> None:
        super().__init__(every_n_steps, first_n_steps=-1)
        if x is None and input_fn is None:
            raise ValueError("Either x or input_fn should be provided.")
        self.x, self.y, self.input_fn, self.batch_size = x, y, input_fn, batch_size
        self.eval_steps, self.metrics, self.hooks, self.name = eval_steps, metrics, hooks, name
        self.early_stopping_rounds, self.early_stopping_metric = early_stopping_rounds, early_stopping_metric
        self.early_stopping_metric_minimize = early_stopping_metric_minimize
        self.early_stopped = False
        self.best_step: Any = None
        self.best_value: Any = None
        self.best_metrics: Any = None
        self._check_interval_secs, self._checked_at = check_interval_secs, -math.inf
        self._latest_path: str | None = None

    def _has_new_checkpoint(self) -> bool:
        if time.monotonic() - self._checked_at < self._check_interval_secs:
            return False
        self._checked_at = time.monotonic()
        earlier, self._latest_path = self._latest_path, latest_checkpoint(self._estimator.model_dir)
        return self._latest_path not in (None, earlier)

    def every_n_step_end(self, step: int, outputs: Any) -> bool:
        if self._estimator is None:
            raise ValueError("Missing call to set_estimator.")
        if not self._has_new_checkpoint():
            return False
        inputs = {"x": self.x, "y": self.y, "input_fn": self.input_fn, "batch_size": self.batch_size}
        results = evaluate_either(
            self._estimator, self.metrics, **inputs, steps=self.eval_steps, hooks=self.hooks, name=self.name
        )
        logs.info("Validation (step %d): %s", step, ", ".join(f"{key} = {value!s}" for key, value in results.items()))
        if self.early_stopping_rounds is None:
            return False
        if self.early_stopping_metric not in results:
            raise ValueError(f"Metric {self.early_stopping_metric} missing from outputs {set(results)}.")
        value, sign = results[self.early_stopping_metric], 1 if self.early_stopping_metric_minimize else -1
        if self.best_value is None or sign * value < sign * self.best_value:
            self.best_step, self.best_value, self.best_metrics = step, value, results
        self.early_stopped = bool(step - self.best_step >= self.early_stopping_rounds)
        if self.early_stopped:
            best = self.best_step, self.early_stopping_metric, self.best_value
            logs.info("Stopping. Best step: %s with %s = %s.", *best)
        return self.early_stopped

"""The progress line of `fit`, which programs also use by themselves."""

import sys
import time
from typing import Any

import numpy as np

from stillflow.api.keras.callbacks.base import Callback


class Progbar:
    """Averages the values that it is given, except for `stateful_metrics`."""

    def __init__(
        self,
        target: int | None,
        width: int = 30,
        verbose: int = 1,
        interval: float = 0.05,
        stateful_metrics: Any = None,
        unit_name: str = "step",
    ) -> None:
        self.target, self.width, self.verbose, self.interval, self.unit_name = (
            target,
            width,
            verbose,
            interval,
            unit_name,
        )
        self.stateful_metrics = set(stateful_metrics or ())
        self._sums: dict[str, tuple[Any, int]] = {}
        self._seen_so_far, self._start, self._shown_at = 0, time.monotonic(), 0.0

    def add(self, n: int, values: Any = None) -> None:
        self.update(self._seen_so_far + n, values)

    def update(self, current: int, values: Any = None) -> None:
        gained, self._seen_so_far = max(current - self._seen_so_far, 1), current
        for name, value in values or ():
            total, count = (0, 0) if name in self.stateful_metrics else self._sums.get(name, (0, 0))
            self._sums[name] = total + value * gained, count + gained
        now, is_done = time.monotonic(), self.target is not None and current >= self.target
        is_live = self.verbose == 1 and sys.stdout.isatty()
        if self.verbose and (is_done or (is_live and now - self._shown_at >= self.interval)):
            self._shown_at = now
            print("\r\x1b[K" * is_live + self._line(now - self._start, is_done), end="\n" * is_done, flush=True)

    def _line(self, seconds: float, is_done: bool) -> str:
        current = self._seen_so_far
        parts = [f"{current}/{self.target or 'Unknown'}", f"{seconds:.0f}s"]
        if self.verbose == 1 and self.target:
            parts[0] += f" [{'=' * int(self.width * current / self.target):.<{self.width}}]"
            each = seconds / max(current, 1)
            parts[1] = (
                f"{parts[1]} {each * 1000:.3g}ms/{self.unit_name}"
                if is_done
                else f"ETA: {each * (self.target - current):.0f}s"
            )
        means = {name: np.mean(total / count) for name, (total, count) in self._sums.items()}
        return " - ".join(
            [*parts, *(f"{name}: {mean:{'.4f' if abs(mean) > 1e-3 else '.4e'}}" for name, mean in means.items())]
        )


class ProgbarLogger(Callback):
    def __init__(self, count_mode: str = "samples", stateful_metrics: Any = None) -> None:
        if count_mode not in ("samples", "steps"):
            raise ValueError(f"Unknown `count_mode`: {count_mode}")
        self._mode, self.stateful_metrics = count_mode, stateful_metrics

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        if self.params["epochs"] > 1:
            print(f"Epoch {epoch + 1}/{self.params['epochs']}")
        self._open()

    def _open(self, logs: Any = None) -> None:
        self.seen, self._held_back = 0, None
        self.progbar = Progbar(
            self.params[self._mode],
            verbose=self.params["verbose"],
            stateful_metrics=self.stateful_metrics,
            unit_name=self._mode[:-1],
        )

    def _values(self, logs: Any) -> list[tuple[str, Any]]:
        return [(name, logs[name]) for name in self.params["metrics"] if name in logs]

    def _advance(self, batch: int, logs: Any = None) -> None:
        self.seen += 1 if self._mode == "steps" else logs["size"]
        if self.progbar.target is None or self.seen < self.progbar.target:
            self.progbar.update(self.seen, self._values(logs))
        else:
            self._held_back = logs  # The last line waits for the validation.

    def _close(self, logs: Any = None) -> None:
        self.progbar.stateful_metrics |= set(logs or ())
        self.progbar.target = self.seen
        self.progbar.update(self.seen, self._values(logs or self._held_back or {}))

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._close(logs)

    on_test_begin = on_predict_begin = _open
    on_batch_end = on_test_batch_end = on_predict_batch_end = _advance
    on_test_end = on_predict_end = _close

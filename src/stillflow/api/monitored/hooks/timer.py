"""Deciding when a periodic hook is due."""

from __future__ import annotations

import time


class SecondOrStepTimer:
    """Due at the first step, and then after each interval of seconds or of steps."""

    def __init__(self, every_secs: float | None = None, every_steps: int | None = None) -> None:
        if every_secs is None and every_steps is None:
            raise ValueError("Either every_secs or every_steps should be provided.")
        if every_secs is not None and every_steps is not None:
            raise ValueError("Can not provide both every_secs and every_steps.")
        self._every_secs, self._every_steps = every_secs, every_steps
        self.reset()

    def reset(self) -> None:
        self._last_triggered_step: int | None = None
        self._last_triggered_time = 0.0

    def should_trigger_for_step(self, step: int) -> bool:
        last = self._last_triggered_step
        if last is None:
            return True
        if self._every_steps is not None:
            return bool(step != last and step >= last + self._every_steps)
        assert self._every_secs is not None
        return bool(step != last and time.time() >= self._last_triggered_time + self._every_secs)

    def update_last_triggered_step(self, step: int) -> tuple[float, int] | tuple[None, None]:
        """Returns the seconds and steps since the previous call."""
        last, then = self._last_triggered_step, self._last_triggered_time
        self._last_triggered_step, self._last_triggered_time = step, time.time()
        return (None, None) if last is None else (self._last_triggered_time - then, step - last)

    def last_triggered_step(self) -> int | None:
        return self._last_triggered_step


class NeverTriggerTimer(SecondOrStepTimer):
    def __init__(self) -> None:
        self.reset()

    def should_trigger_for_step(self, step: int) -> bool:
        return False

"""Turns ordered steps into the function that runs them, as the settings ask."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

from stillflow.runtime import profiling
from stillflow.runtime.native.tiers import Tiers
from stillflow.runtime.settings import Settings
from stillflow.runtime.steps import Step, Use, Value

PlanFunction = Callable[..., list[Any]]


def runner(steps: list[Step], parameters: Sequence[Value], results: Sequence[Use], settings: Settings) -> PlanFunction:
    if settings.on_gpu:
        from stillflow.runtime.gpu.source import GpuSource

        return GpuSource(steps, parameters, results, settings).function
    return (ProfiledTiers if settings.profile else Tiers)(steps, parameters, results, settings)


class ProfiledTiers(Tiers):
    """Counts its runs, and keeps every program that it has had for the sake of their clocks."""

    def __init__(self, steps: list[Step], parameters: Sequence[Value], results: Sequence[Use], settings: Settings):
        super().__init__(steps, parameters, results, settings)
        self.steps = steps
        self.runs = self.compiled_runs = 0
        self.all_programs: dict[Any, None] = {}

    def __call__(self, run: Any, *values: Any) -> list[Any]:
        recording, was_compiled, start = profiling.current.get(), bool(self.programs), time.perf_counter_ns()
        if not self.runs:
            recording.plans.append(self)
        self.runs += 1
        results = super().__call__(run, *values)
        if was_compiled:
            self.compiled_runs += 1
            recording.add(None, start, time.perf_counter_ns())
        self.all_programs.update(dict.fromkeys(self.programs))
        self.self_contained = None  # `Plan` would call it directly.
        return results

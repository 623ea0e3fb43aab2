"""`Tiers`: runs a plan in the planned tier at first, and as native code once that will repay the compiling.

The tiers round differently, so each decision here follows from the graph, the shapes and the count of runs alone.
"""

from __future__ import annotations

import dataclasses
import functools
import math
import os
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any

from stillflow.runtime.native.observation import Journal, Observation, Observer
from stillflow.runtime.settings import Settings
from stillflow.runtime.source import Source
from stillflow.runtime.steps import Call, Step, Use, Value, flattened

if TYPE_CHECKING:
    from stillflow.runtime.native.program import Failure, Program

_FIRST_OBSERVED_RUN = 3
_MOST_STEPS = 40_000
_MOST_COMPILATIONS = 8
# A plan is compiled when its planned runs have taken about as long as compiling will, by estimates that are both low.
_SECONDS_BEFORE_ANY_PLAN = 0.3
_SECONDS_BEFORE_EACH_STEP = 1e-4

_compiling = threading.RLock()


def _renew_lock() -> None:
    global _compiling
    _compiling = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


class Tiers:
    """Call it as the function of a `Source`."""

    def __init__(self, steps: list[Step], parameters: Sequence[Value], results: Sequence[Use], settings: Settings):
        self._work = steps, parameters, results, settings
        everything = list(flattened(steps))
        self._price = _SECONDS_BEFORE_ANY_PLAN + _SECONDS_BEFORE_EACH_STEP * len(everything)
        self.refusal = "the native tier is turned off" if settings.native == "off" else None
        if len(everything) > _MOST_STEPS:
            self.refusal = f"it has over {_MOST_STEPS:,} ops"
        # Native code will not need PyTorch, so until then a plan that can do without is spared its import.
        needs_torch = any(isinstance(step, Call) and step.rule.traits.on == "torch" for step in everything)
        self._is_numpy_only = settings.backend == "auto" and not needs_torch and self.refusal is None
        self._planned = self._source(monitored=False)
        self.programs: list[Program] = []
        self.self_contained: Program | None = None  # the only program, if it runs no kernel in Python
        self._observation = Observation()
        self._planned_runs = 0
        self._next_observed: float = _FIRST_OBSERVED_RUN
        self._compilations = 0
        self._failures: Counter[Step | None] = Counter()
        self._outdated: set[Program] = set()
        self._in_python: dict[Hashable, str] = {}
        if settings.native == "always":
            self._next_observed = 0

    def _source(self, monitored: bool) -> Callable[..., list[Any]]:
        *work, settings = self._work
        if self._is_numpy_only:
            settings = dataclasses.replace(settings, backend="numpy")
        return Source(*work, settings, monitored).function  # type: ignore[call-arg, arg-type]

    @functools.cached_property
    def _monitored(self) -> Callable[..., list[Any]]:
        return self._source(monitored=True)

    def __call__(self, run: Any, *values: Any) -> list[Any]:
        for program in self.programs:
            results = program(run, values)
            if isinstance(results, list):
                return results
            if not results.at_entry:
                return self._after_failure(program, results, run, values)
        self._planned_runs += 1
        if self.refusal is not None or self._planned_runs < self._next_observed:
            return self._planned(run, *values)
        if self._work[3].native == "always":
            return self._compiled_at_once(run, values)
        return self._observed(run, values, None)

    def _after_failure(self, program: Program, failure: Failure, run: Any, values: Sequence[Any]) -> list[Any]:
        observer = self._observer(values, failure.journal)
        results = self._monitored(run, observer, *values)  # If this raises, the guard was right to fail.
        self._blame(program, failure)
        self._planned_runs += 1
        self._consider_compiling(observer.seconds)
        return results

    def _blame(self, program: Program, failure: Failure) -> None:
        """What has been observed since may be enough for the next program. If not, the one after does without."""
        if program not in self._outdated:
            self._outdated.add(program)
            self.self_contained = None
            self._failures[failure.origin] += 1
            if self._failures[failure.origin] > 1 and isinstance(failure.origin, Call):
                self._in_python[failure.origin] = "what its kernel does depends on its data"

    def _observer(self, values: Sequence[Any], journal: Journal | None, records: bool = False) -> Observer:
        self._observation.note(self._work[1], values)
        return Observer(self._observation, journal, records)

    def _observed(self, run: Any, values: Sequence[Any], journal: Journal | None) -> list[Any]:
        observer = self._observer(values, journal)
        results = self._monitored(run, observer, *values)
        self._consider_compiling(observer.seconds)
        return results

    def _consider_compiling(self, seconds: float) -> None:
        self._next_observed = math.ceil(self._price * 1.5**self._compilations / seconds) if seconds else math.inf
        if self.refusal is None and (self._planned_runs >= self._next_observed or self._work[3].native == "always"):
            self._compile(seconds)

    def _compile(self, seconds: float) -> None:
        from stillflow.runtime.native.compiler import compile_plan
        from stillflow.runtime.native.values import Refused

        runs = self._planned_runs
        with _compiling:
            if self._planned_runs < runs:  # Another thread has just done it.
                return
            programs = [program for program in self.programs if program not in self._outdated]
            try:
                if self._compilations >= _MOST_COMPILATIONS:
                    raise Refused("its shapes or branches keep changing")
                distrusted = {step for step in self._failures if step is not None}
                seen = self._observation.frozen()
                programs.append(compile_plan(self._work, seen, self._in_python, distrusted, seconds))
            except Refused as refused:
                self.refusal = str(refused)
            self._compilations += 1
            self.programs, self._outdated, self._planned_runs = programs, set(), 0
            self.self_contained = programs[0] if len(programs) == 1 and not programs[0].calls_python else None
            self._next_observed = 0 if self._work[3].native == "always" else 1
            if self.refusal is not None and self._is_numpy_only:
                self._is_numpy_only = False
                self._planned = self._source(monitored=False)

    def _compiled_at_once(self, run: Any, values: Sequence[Any]) -> list[Any]:
        """Observes a planned run, undoes it, and returns what native code gives in its place."""
        cells = {cell for step in self._work[0] for cell in step.writes}
        saved = [(cell, cell.value) for cell in cells if cell.is_initialized]
        observer = self._observer(values, None, records=True)
        results = self._monitored(run, observer, *values)
        if len(saved) < len(cells):
            return results
        finished = [(cell, cell.value) for cell in cells]
        for cell, value in saved:
            cell.value = value
        self._compile(observer.seconds)
        native = self.programs[-1](run, values, observer.journal) if self.programs and not self.refusal else None
        if isinstance(native, list):
            return native
        if native is not None:
            self._blame(self.programs[-1], native)
        for cell, value in finished:
            cell.value = value
        return results

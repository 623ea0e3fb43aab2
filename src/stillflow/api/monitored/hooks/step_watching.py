"""How hooks learn the global step without a second run after every step."""

from __future__ import annotations

from typing import Any

from stillflow.api.monitored.hooks.protocol import SessionRunArgs, SessionRunContext, SessionRunHook
from stillflow.api.monitored.hooks.timer import SecondOrStepTimer
from stillflow.api.train.global_step import get_global_step
from stillflow.api.variables.assignments import assign_add
from stillflow.api.variables.variable import Variable
from stillflow.graph.graph import Graph
from stillflow.graph.scopes import control_dependencies, get_default_graph
from stillflow.ops import Tensor, raw

GLOBAL_STEP_READ_KEY = "global_step_read_op_cache"


def global_step_before_run(graph: Graph | None = None) -> Tensor | None:
    """A snapshot of the global step, which nothing orders after the step's update and so comes before it."""
    graph = graph or get_default_graph()
    if cached := graph.get_collection(GLOBAL_STEP_READ_KEY):
        return cached[0]
    step = get_global_step(graph)
    if step is None or graph.finalized:  # The variable will do, since hooks check their guess before they act.
        return step
    with graph.as_default(), graph.name_scope(None), graph.name_scope(f"{step.op.name}/"):
        snapshot = step.read_value() if isinstance(step, Variable) else raw.Identity(step)
    graph.add_to_collection(GLOBAL_STEP_READ_KEY, snapshot)
    return snapshot


def increment_global_step(increment: Any, graph: Graph | None = None) -> Any:
    graph = graph or get_default_graph()
    snapshot = global_step_before_run(graph)
    if snapshot is None:
        raise ValueError("Global step tensor should be created by tf.train.get_or_create_global_step first.")
    with graph.as_default(), control_dependencies([snapshot]):
        return assign_add(get_global_step(graph), increment)


class StepWatchingHook(SessionRunHook):
    """Fetches the global step beside every run."""

    _steps_per_run = 1

    def _set_steps_per_run(self, steps_per_run: int) -> None:
        self._steps_per_run = steps_per_run

    def begin(self) -> None:
        self._global_step_tensor = global_step_before_run()
        if self._global_step_tensor is None:
            raise RuntimeError(f"Global step should be created to use {type(self).__name__.lstrip('_')}.")

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(self._global_step_tensor)

    def _read_step(self, session: Any) -> Any:
        return session.run(self._global_step_tensor)

    def _step_if_due(self, timer: SecondOrStepTimer, session: Any, step_before: int) -> Any:
        """Guesses that the run took one step, and reads the true step only if that makes the timer due."""
        if not timer.should_trigger_for_step(step_before + self._steps_per_run):
            return None
        step = self._read_step(session)
        return step if timer.should_trigger_for_step(step) else None

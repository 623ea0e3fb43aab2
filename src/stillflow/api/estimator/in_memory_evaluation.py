"""Evaluating during training, with no checkpoint in between."""

from __future__ import annotations

from typing import Any

from stillflow.api.estimator.estimator import Estimator
from stillflow.api.monitored.hooks.protocol import SessionRunContext, SessionRunHook, SessionRunValues
from stillflow.api.monitored.scaffold import Scaffold
from stillflow.api.monitored.sessions import Hooks
from stillflow.api.variables.initialization import global_variables


class InMemoryEvaluatorHook(SessionRunHook):
    """Evaluates before the first step, every `every_n_iter` runs, and at the end."""

    def __init__(
        self,
        estimator: Estimator,
        input_fn: Any,
        steps: int | None = None,
        hooks: Hooks = None,
        name: str | None = None,
        every_n_iter: int = 100,
    ) -> None:
        if every_n_iter is None or every_n_iter <= 0:
            raise ValueError(f"invalid every_n_iter={every_n_iter}.")
        if estimator.config.num_ps_replicas or estimator.config.num_worker_replicas > 1:
            raise ValueError("InMemoryEvaluator supports only single machine (aka Local) setting.")
        self._estimator, self._input_fn, self._name, self._every_n_iter = estimator, input_fn, name, every_n_iter
        self._hooks = [*(hooks or ()), *estimator._convert_eval_steps_to_hooks(steps)]

    def begin(self) -> None:
        self._runs = 0
        with self._estimator._new_graph() as self._graph:
            self._evaluation = self._estimator._evaluate_build_graph(self._input_fn, self._hooks)
            self._copies = global_variables()
        for part in "saver", "init_fn":
            if getattr(self._evaluation[0], part):
                raise ValueError(f"InMemoryEvaluator does not support custom {part}")

    def after_create_session(self, session: Any, coord: Any) -> None:
        trained = {variable.name: variable for variable in global_variables()}
        self._sources = {copy: trained[copy.name] for copy in self._copies if copy.name in trained}
        self._evaluate(session)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        self._runs += 1
        if self._runs % self._every_n_iter == 0:
            self._evaluate(run_context.session)

    def end(self, session: Any) -> None:
        self._evaluate(session)

    def _evaluate(self, training_session: Any) -> None:
        values = training_session.run(list(self._sources.values()))

        def load(scaffold: Scaffold, session: Any) -> None:
            for copy, value in zip(self._sources, values):
                copy.load(value, session)

        scaffold, update_op, results, hooks = self._evaluation
        with self._graph.as_default():
            scaffold = Scaffold(init_fn=load, copy_from_scaffold=scaffold)
            self._estimator._evaluate_run(
                None, scaffold, update_op, results, hooks, self._estimator.eval_dir(self._name)
            )

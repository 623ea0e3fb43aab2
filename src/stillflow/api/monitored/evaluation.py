"""Evaluating a checkpoint, once or whenever a new one appears."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable
from typing import Any

from stillflow.api.array.constants import zeros
from stillflow.api.monitored.creators import ChiefSessionCreator
from stillflow.api.monitored.hooks.control import FinalOpsHook
from stillflow.api.monitored.hooks.protocol import SessionRunArgs, SessionRunContext, SessionRunHook, SessionRunValues
from stillflow.api.monitored.scaffold import Scaffold
from stillflow.api.monitored.sessions import Hooks, MonitoredSession
from stillflow.api.platform import logs
from stillflow.api.saving.saver import Saver
from stillflow.api.saving.state import checkpoints_iterator
from stillflow.api.variables.assignments import assign_add
from stillflow.api.variables.scopes import get_variable
from stillflow.formats.paths import AnyPath
from stillflow.graph import dtypes
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_collection


def get_or_create_eval_step() -> Any:
    collected = get_collection(GraphKeys.EVAL_STEP)
    if len(collected) > 1:
        raise ValueError("Multiple tensors added to tf.GraphKeys.EVAL_STEP")
    if collected:
        return collected[0]
    collections = [GraphKeys.LOCAL_VARIABLES, GraphKeys.EVAL_STEP]
    return get_variable("eval_step", [], dtypes.int64, zeros, trainable=False, collections=collections)


class StopAfterNEvalsHook(SessionRunHook):
    """Stops when the evaluation step reaches `num_evals`; with None it only logs."""

    def __init__(self, num_evals: int | None, log_progress: bool = True) -> None:
        self._num_evals, self._log_progress = num_evals, log_progress
        self._evals_completed: Any = None

    def _set_evals_completed_tensor(self, updated_eval_step: Any) -> None:
        self._evals_completed = updated_eval_step

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(self._evals_completed)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        done, limit = run_values.results, self._num_evals
        if self._log_progress and (limit is None or limit < 20 or done % (limit // 10) == 0 or done == limit):
            logs.info("Evaluation [%s]", done if limit is None else f"{done}/{limit}")
        if limit is not None and done >= limit:
            run_context.request_stop()


def _log_time(event: str) -> None:
    logs.info("%s evaluation at %s", event, time.strftime("%Y-%m-%d-%H:%M:%S"))


def _evaluator(
    master: str,
    scaffold: Scaffold | None,
    eval_ops: Any,
    feed_dict: Any,
    final_ops: Any,
    final_ops_feed_dict: Any,
    hooks: Hooks,
    config: Any,
) -> Callable[[AnyPath | None], Any]:
    """Adds the counting to the graph once, and returns a function that evaluates one checkpoint."""
    final = FinalOpsHook(final_ops, final_ops_feed_dict)
    all_hooks = [*(hooks or ()), final]
    eval_step = get_or_create_eval_step()
    if eval_ops is not None:
        counted = assign_add(eval_step, 1)
        eval_ops = [eval_ops, counted]
        for hook in all_hooks:
            if isinstance(hook, StopAfterNEvalsHook):
                hook._set_evals_completed_tensor(counted)

    def evaluate(checkpoint_path: AnyPath | None) -> Any:
        _log_time("Starting")
        creator = ChiefSessionCreator(scaffold, master, config, checkpoint_filename_with_path=checkpoint_path)
        with MonitoredSession(creator, all_hooks) as session:
            while eval_ops is not None and not session.should_stop():
                session.run(eval_ops, feed_dict)
        _log_time("Finished")
        return final.final_ops_values

    return evaluate


def _restoring(variables: Any, scaffold: Scaffold | None) -> Scaffold | None:
    """0.12 takes the variables, where later releases take a scaffold with a saver."""
    return scaffold if variables is None else Scaffold(saver=Saver(variables), copy_from_scaffold=scaffold)


def evaluate_once(
    checkpoint_path: AnyPath | None,
    master: str = "",
    scaffold: Scaffold | None = None,
    eval_ops: Any = None,
    feed_dict: Any = None,
    final_ops: Any = None,
    final_ops_feed_dict: Any = None,
    hooks: Hooks = None,
    config: Any = None,
    *,
    variables_to_restore: Any = None,
) -> Any:
    """Runs `eval_ops` until a hook or the input stops it, and returns the values of `final_ops`."""
    scaffold = _restoring(variables_to_restore, scaffold)
    evaluate = _evaluator(master, scaffold, eval_ops, feed_dict, final_ops, final_ops_feed_dict, hooks, config)
    return evaluate(checkpoint_path)


def evaluate_repeatedly(
    checkpoint_dir: AnyPath,
    master: str = "",
    scaffold: Scaffold | None = None,
    eval_ops: Any = None,
    feed_dict: Any = None,
    final_ops: Any = None,
    final_ops_feed_dict: Any = None,
    eval_interval_secs: float = 60,
    hooks: Hooks = None,
    config: Any = None,
    max_number_of_evaluations: int | None = None,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
    *,
    variables_to_restore: Any = None,
) -> Any:
    """Evaluates each new checkpoint, and returns the last one's values of `final_ops`."""
    scaffold = _restoring(variables_to_restore, scaffold)
    evaluate = _evaluator(master, scaffold, eval_ops, feed_dict, final_ops, final_ops_feed_dict, hooks, config)
    paths = checkpoints_iterator(checkpoint_dir, eval_interval_secs, timeout, timeout_fn)
    values = None
    for path in itertools.islice(paths, max_number_of_evaluations):
        values = evaluate(path)
    return values

"""`slim.evaluation`: older signatures over `evaluation`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stillflow.api.monitored import evaluation
from stillflow.api.monitored.hooks.protocol import SessionRunHook
from stillflow.api.monitored.hooks.reporting import SummaryAtEndHook
from stillflow.api.monitored.scaffold import Scaffold
from stillflow.api.monitored.sessions import Hooks
from stillflow.api.monitored.supervisor import USE_DEFAULT, is_default
from stillflow.api.saving.saver import Saver
from stillflow.api.summary.summaries import merge_all
from stillflow.formats.paths import AnyPath


def _hooks(num_evals: int, logdir: AnyPath, summary_op: Any, feed_dict: Any, extra: Hooks) -> list[SessionRunHook]:
    hooks: list[SessionRunHook] = [evaluation.StopAfterNEvalsHook(num_evals)]
    if is_default(summary_op):
        summary_op = merge_all()
    if summary_op is not None:
        hooks.append(SummaryAtEndHook(logdir, summary_op=summary_op, feed_dict=feed_dict))
    return [*hooks, *(extra or ())]


def _scaffold(initial_op: Any, feed_dict: Any, init_fn: Any, variables_to_restore: Any) -> Scaffold:
    saver = None if variables_to_restore is None else Saver(variables_to_restore)
    return Scaffold(initial_op, feed_dict, init_fn, saver=saver)


def evaluate_once(
    master: str,
    checkpoint_path: AnyPath,
    logdir: AnyPath,
    num_evals: int = 1,
    initial_op: Any = None,
    initial_op_feed_dict: Any = None,
    eval_op: Any = None,
    eval_op_feed_dict: Any = None,
    final_op: Any = None,
    final_op_feed_dict: Any = None,
    summary_op: Any = USE_DEFAULT,
    summary_op_feed_dict: Any = None,
    variables_to_restore: Any = None,
    session_config: Any = None,
    hooks: Hooks = None,
) -> Any:
    return evaluation.evaluate_once(
        checkpoint_path,
        master,
        _scaffold(initial_op, initial_op_feed_dict, None, variables_to_restore),
        eval_op,
        eval_op_feed_dict,
        final_op,
        final_op_feed_dict,
        _hooks(num_evals, logdir, summary_op, summary_op_feed_dict, hooks),
        session_config,
    )


def evaluation_loop(
    master: str,
    checkpoint_dir: AnyPath,
    logdir: AnyPath,
    num_evals: int = 1,
    initial_op: Any = None,
    initial_op_feed_dict: Any = None,
    init_fn: Any = None,
    eval_op: Any = None,
    eval_op_feed_dict: Any = None,
    final_op: Any = None,
    final_op_feed_dict: Any = None,
    summary_op: Any = USE_DEFAULT,
    summary_op_feed_dict: Any = None,
    variables_to_restore: Any = None,
    eval_interval_secs: float = 60,
    max_number_of_evaluations: int | None = None,
    session_config: Any = None,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
    hooks: Hooks = None,
) -> Any:
    return evaluation.evaluate_repeatedly(
        checkpoint_dir,
        master,
        _scaffold(initial_op, initial_op_feed_dict, init_fn, variables_to_restore),
        eval_op,
        eval_op_feed_dict,
        final_op,
        final_op_feed_dict,
        eval_interval_secs,
        _hooks(num_evals, logdir, summary_op, summary_op_feed_dict, hooks),
        session_config,
        max_number_of_evaluations,
        timeout,
        timeout_fn,
    )

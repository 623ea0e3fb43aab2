"""`MonitoredTrainingSession`: a monitored session with the usual hooks."""

from __future__ import annotations

from typing import Any

from stillflow.api.monitored.creators import ChiefSessionCreator, WorkerSessionCreator
from stillflow.api.monitored.hooks.checkpoints import CheckpointSaverHook
from stillflow.api.monitored.hooks.reporting import StepCounterHook, SummarySaverHook
from stillflow.api.monitored.scaffold import Scaffold
from stillflow.api.monitored.sessions import Hooks, MonitoredSession
from stillflow.formats.paths import AnyPath

USE_DEFAULT: Any = object()


def given_or_default(first: Any, second: Any, defaults: tuple[Any, Any]) -> tuple[Any, Any]:
    """Of two ways to give an interval, naming one switches the other's default off."""
    if first is USE_DEFAULT and second is USE_DEFAULT:
        return defaults
    return None if first is USE_DEFAULT else first, None if second is USE_DEFAULT else second


def _is_on(*intervals: float | None) -> bool:
    return any(interval and interval > 0 for interval in intervals)


def MonitoredTrainingSession(
    master: str = "",
    is_chief: bool = True,
    checkpoint_dir: AnyPath | None = None,
    scaffold: Scaffold | None = None,
    hooks: Hooks = None,
    chief_only_hooks: Hooks = None,
    save_checkpoint_secs: float | None = USE_DEFAULT,
    save_summaries_steps: int | None = USE_DEFAULT,
    save_summaries_secs: float | None = USE_DEFAULT,
    config: Any = None,
    stop_grace_period_secs: float = 120,
    log_step_count_steps: int | None = 100,
    max_wait_secs: float = 7200,
    save_checkpoint_steps: int | None = USE_DEFAULT,
    summary_dir: AnyPath | None = None,
) -> MonitoredSession:
    """The chief restores or initialises, and by default saves every 600 s and summarises every 100 steps."""
    scaffold = scaffold or Scaffold()
    if not is_chief:
        worker = WorkerSessionCreator(scaffold, master, config, max_wait_secs)
        return MonitoredSession(worker, hooks, stop_grace_period_secs)
    all_hooks = list(chief_only_hooks or ())
    if summary_dir := summary_dir or checkpoint_dir:
        if _is_on(log_step_count_steps):
            all_hooks.append(StepCounterHook(log_step_count_steps, output_dir=summary_dir))
        steps, secs = given_or_default(save_summaries_steps, save_summaries_secs, (100, None))
        if _is_on(steps, secs):
            all_hooks.append(SummarySaverHook(steps, secs, summary_dir, scaffold=scaffold))
    steps, secs = given_or_default(save_checkpoint_steps, save_checkpoint_secs, (None, 600))
    if checkpoint_dir and _is_on(steps, secs):
        all_hooks.append(CheckpointSaverHook(checkpoint_dir, secs, steps, scaffold=scaffold))
    chief = ChiefSessionCreator(scaffold, master, config, checkpoint_dir)
    return MonitoredSession(chief, [*all_hooks, *(hooks or ())], stop_grace_period_secs)

"""The session and the hooks with which an Estimator trains."""

from __future__ import annotations

from typing import Any

from stillflow.api.estimator.run_config import RunConfig
from stillflow.api.estimator.spec import EstimatorSpec
from stillflow.api.monitored.hooks.checkpoints import CheckpointSaverHook, CheckpointSaverListener
from stillflow.api.monitored.hooks.control import NanTensorHook
from stillflow.api.monitored.hooks.protocol import SessionRunHook
from stillflow.api.monitored.hooks.reporting import LoggingTensorHook
from stillflow.api.monitored.hooks.step_watching import global_step_before_run
from stillflow.api.monitored.training_session import MonitoredTrainingSession
from stillflow.api.platform import logs
from stillflow.api.saving.saver import Saver
from stillflow.api.summary import summaries
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import add_to_collection, get_collection


def run_training(
    spec: EstimatorSpec, config: RunConfig, hooks: list[SessionRunHook], listeners: list[CheckpointSaverListener]
) -> Any:
    """Trains the default graph until a hook or the input stops it, and returns the last loss."""
    if not any(summary.op.name == "loss" for summary in get_collection(GraphKeys.SUMMARIES)):
        summaries.scalar("loss", spec.loss)
    add_to_collection(GraphKeys.LOSSES, spec.loss)
    hooks = [*hooks, NanTensorHook(spec.loss)]
    if config.log_step_count_steps is not None:
        logged = {"loss": spec.loss, "step": global_step_before_run()}
        hooks.append(LoggingTensorHook(logged, every_n_iter=config.log_step_count_steps))
    hooks += spec.training_hooks
    if not (spec.scaffold.saver or get_collection(GraphKeys.SAVERS)):
        add_to_collection(GraphKeys.SAVERS, _saver(config))
    chief_hooks = [*_saving_hooks(spec, config, hooks, listeners), *spec.training_chief_hooks]
    loss = None
    with MonitoredTrainingSession(
        config.master,
        config.is_chief,
        config.model_dir,
        spec.scaffold,
        hooks,
        chief_hooks,
        save_checkpoint_secs=0,
        save_summaries_steps=config.save_summary_steps,
        config=config.session_config,
        log_step_count_steps=config.log_step_count_steps,
        max_wait_secs=config.session_creation_timeout_secs,
    ) as session:
        while not session.should_stop():
            _, loss = session.run([spec.train_op, spec.loss])
    if loss is None:
        logs.warning("Training with estimator made no steps. Perhaps input is empty or misspecified.")
    return loss


def _saver(config: RunConfig) -> Saver:
    return Saver(
        sharded=True,
        max_to_keep=config.keep_checkpoint_max,
        keep_checkpoint_every_n_hours=config.keep_checkpoint_every_n_hours,
        defer_build=True,  # Hooks may still add variables.
        save_relative_paths=True,
    )


def _saving_hooks(
    spec: EstimatorSpec, config: RunConfig, hooks: list[SessionRunHook], listeners: list[CheckpointSaverListener]
) -> list[CheckpointSaverHook]:
    """The hook to add, if the program has none of its own. Either gets the listeners."""
    own = [hook for hook in (*hooks, *spec.training_chief_hooks) if isinstance(hook, CheckpointSaverHook)]
    secs, steps = config.save_checkpoints_secs, config.save_checkpoints_steps
    if own:
        own[0]._listeners += [listener for listener in listeners if listener not in own[0]._listeners]
    elif secs or steps:
        return [CheckpointSaverHook(config.model_dir, secs, steps, scaffold=spec.scaffold, listeners=listeners)]
    elif listeners:
        raise ValueError(
            "There should be a CheckpointSaverHook to use saving_listeners. Please set one of the "
            "RunConfig.save_checkpoints_steps or RunConfig.save_checkpoints_secs."
        )
    return []

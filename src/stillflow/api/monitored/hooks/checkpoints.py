"""The hook that saves checkpoints."""

from __future__ import annotations

import os
from typing import Any

from stillflow.api.monitored.hooks.protocol import SessionRunContext, SessionRunValues
from stillflow.api.monitored.hooks.step_watching import StepWatchingHook
from stillflow.api.monitored.hooks.timer import SecondOrStepTimer
from stillflow.api.monitored.records import log_checkpoint, record_graph
from stillflow.api.platform import logs
from stillflow.api.summary.writer import FileWriterCache
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.keys import GraphKeys
from stillflow.graph.releases import Change
from stillflow.graph.scopes import get_collection


class CheckpointSaverListener:
    """A subclass overrides the moments that it cares about."""

    def begin(self) -> None:
        """The last moment at which the graph may change."""

    def before_save(self, session: Any, global_step_value: int) -> None:
        """Precedes each checkpoint."""

    def after_save(self, session: Any, global_step_value: int) -> bool | None:
        """Returns True to stop the training."""
        return None

    def end(self, session: Any, global_step_value: int) -> None:
        """Follows the last checkpoint."""


class CheckpointSaverHook(StepWatchingHook):
    """Saves when a session starts, after each interval, and when it ends."""

    def __init__(
        self,
        checkpoint_dir: AnyPath,
        save_secs: float | None = None,
        save_steps: int | None = None,
        saver: Any = None,
        checkpoint_basename: str = "model.ckpt",
        scaffold: Any = None,
        listeners: list[CheckpointSaverListener] | None = None,
    ) -> None:
        logs.info("Create CheckpointSaverHook.")
        if saver is not None and scaffold is not None:
            raise ValueError("You cannot provide both saver and scaffold.")
        self._saver, self._scaffold = saver, scaffold
        self._checkpoint_dir = local_path(checkpoint_dir)
        self._save_path = os.path.join(self._checkpoint_dir, checkpoint_basename)
        self._timer = SecondOrStepTimer(save_secs, save_steps)
        self._listeners = listeners or []

    def begin(self) -> None:
        super().begin()
        self._summary_writer = FileWriterCache.get(self._checkpoint_dir)
        for listener in self._listeners:
            listener.begin()

    def after_create_session(self, session: Any, coord: Any) -> None:
        step = self._read_step(session)
        record_graph(session.graph, self._get_saver(), self._checkpoint_dir, self._summary_writer)
        self._save(session, step)
        self._timer.update_last_triggered_step(step)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        step = self._step_if_due(self._timer, run_context.session, run_values.results)
        if step is not None:
            self._timer.update_last_triggered_step(step)
            if self._save(run_context.session, step):
                run_context.request_stop()

    def end(self, session: Any) -> None:
        step = self._read_step(session)
        if step != self._timer.last_triggered_step():
            self._save(session, step)
        for listener in self._listeners:
            listener.end(session, step)

    def _save(self, session: Any, step: int) -> bool:
        """Returns whether a listener asks to stop."""
        logs.info("Saving checkpoints for %d into %s.", step, self._save_path)
        for listener in self._listeners:
            listener.before_save(session, step)
        self._get_saver().save(session, self._save_path, global_step=step)
        log_checkpoint(self._summary_writer, self._save_path, step)
        wishes = [listener.after_save(session, step) for listener in self._listeners]
        return any(wishes) and Change.LISTENERS_CAN_STOP.may_hold

    def _get_saver(self) -> Any:
        if self._scaffold is not None:
            return self._scaffold.saver
        if self._saver is None:
            savers = get_collection(GraphKeys.SAVERS)
            if len(savers) != 1:
                raise RuntimeError(
                    f"{'More than one item' if savers else 'No items'} in collection {GraphKeys.SAVERS}. "
                    "Give CheckpointSaverHook a saver or a scaffold."
                )
            self._saver = savers[0]
        return self._saver

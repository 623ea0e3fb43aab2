"""Keeps iterators' places in checkpoints."""

import os
from collections.abc import Sequence
from typing import Any

from stillflow.api.data.iterators import GLOBAL_ITERATORS
from stillflow.api.monitored.hooks.protocol import SessionRunHook
from stillflow.api.monitored.hooks.timer import SecondOrStepTimer
from stillflow.api.saving.saveables import SaveableObject, SaveSpec
from stillflow.api.saving.saver import Saver
from stillflow.api.saving.state import latest_checkpoint
from stillflow.api.train.global_step import get_global_step
from stillflow.graph.scopes import get_collection
from stillflow.ops import Operation, Tensor, raw


class IteratorSaveable(SaveableObject):
    def __init__(self, resource: Tensor) -> None:
        name = resource.op.name
        super().__init__(resource, [SaveSpec(raw.IteratorProgress(resource), "", f"{name}_PROGRESS")], name)

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Any) -> Operation:
        return raw.ReplayIterator(self.op, restored_tensors[0])


def make_saveable_from_iterator(iterator: Any) -> IteratorSaveable:
    return IteratorSaveable(iterator._iterator_resource)


class CheckpointInputPipelineHook(SessionRunHook):
    """Saves an estimator's iterators as often as its model, in files of their own, and restores them at the start."""

    def __init__(self, estimator: Any) -> None:
        config, self._folder = estimator.config, estimator.model_dir
        self._name = f"input_{config.task_type}_{config.task_id}" if config.num_worker_replicas > 1 else "input"
        self._timer = SecondOrStepTimer(config.save_checkpoints_secs, config.save_checkpoints_steps)

    def begin(self) -> None:
        self._saver = Saver([IteratorSaveable(each) for each in get_collection(GLOBAL_ITERATORS)])
        self._step = get_global_step()

    def after_create_session(self, session: Any, coord: Any) -> None:
        self._is_restored = False  # Not yet, since the hook that initializes the iterators may come after this one.

    def before_run(self, run_context: Any) -> None:
        if not self._is_restored:
            if path := latest_checkpoint(self._folder, f"checkpoint_{self._name}"):
                self._saver.restore(run_context.session, path)
            self._timer.update_last_triggered_step(run_context.session.run(self._step))
            self._is_restored = True

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if self._timer.should_trigger_for_step(step := run_context.session.run(self._step)):
            self._timer.update_last_triggered_step(step)
            self._save(run_context.session)

    def end(self, session: Any) -> None:
        if self._is_restored:
            self._save(session)

    def _save(self, session: Any) -> None:
        path = os.path.join(self._folder, f"{self._name}.ckpt")
        self._saver.save(session, path, self._step, f"checkpoint_{self._name}", write_meta_graph=False)

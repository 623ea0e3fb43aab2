"""`tf.train.Checkpoint` and its manager, in graph mode."""

from __future__ import annotations

import numbers
import os
import time
from typing import Any

from stillflow.api.saving import state
from stillflow.api.saving.keys import object_graph
from stillflow.api.saving.repairs import meant_prefix
from stillflow.api.tracking.savers import Savers
from stillflow.api.tracking.status import LoadStatus, session_or_default
from stillflow.api.tracking.trackable import AutoTrackable, is_trackable
from stillflow.api.variables.resource import ResourceVariable
from stillflow.formats import checkpoints
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph import dtypes
from stillflow.graph.scopes import init_scope, name_scope


class Checkpoint(AutoTrackable):
    """Saves what its keyword arguments hold, each value under the path of attributes that leads to it."""

    _untracked_attributes = frozenset({"_save_counter"})

    def __init__(self, **kwargs: Any) -> None:
        self._savers = Savers()
        self._save_counter: Any = None
        for name, value in sorted(kwargs.items()):
            if not is_trackable(value):
                raise ValueError(f"`Checkpoint` was expecting a trackable object for {name!r}, got {value!r}.")
            setattr(self, name, value)

    @property
    def save_counter(self) -> Any:
        if self._save_counter is None:
            with init_scope(), name_scope(None):
                counter = ResourceVariable(0, trainable=False, dtype=dtypes.int64, name="save_counter")
                self._count_a_save = counter.assign_add(1).value()
                self._has_count = counter.is_initialized()
            self._save_counter = self._track_trackable(counter, "save_counter")
        return self._save_counter

    def _next_number(self, session: Any) -> int:
        with session.graph.as_default():
            counter = self.save_counter
        if not session.run(self._has_count):
            session.run(counter.initializer)
        return int(session.run(self._count_a_save))

    def write(self, file_prefix: AnyPath, session: Any = None) -> str:
        """Writes under this very prefix, and leaves the counter and the state file alone."""
        session = session_or_default(session)
        with session.graph.as_default():
            saver = self._savers.for_saving(self)
        return str(saver.save(session, file_prefix, write_meta_graph=False, write_state=False))

    def save(self, file_prefix: AnyPath, session: Any = None) -> str:
        session = session_or_default(session)
        prefix = self.write(f"{local_path(file_prefix)}-{self._next_number(session)}", session)
        state.record_relative(os.path.dirname(prefix), prefix, [prefix])
        return prefix

    def restore(self, save_path: AnyPath | None) -> LoadStatus:
        """Changes no variable until `run_restore_ops` or `initialize_or_restore` is called on the result."""
        _ = self.save_counter
        return LoadStatus(self, self._savers, None if save_path is None else meant_prefix(save_path))


def object_metadata(save_path: AnyPath) -> Any:
    return object_graph(checkpoints.CheckpointReader(meant_prefix(save_path)))


class CheckpointManager:
    """Keeps a folder's newest checkpoints, also those of an earlier run."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: AnyPath,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
    ) -> None:
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError(f"Expected a positive integer or `None` for `max_to_keep`, got {max_to_keep}.")
        self._checkpoint, self._directory = checkpoint, local_path(directory)
        self._max_to_keep, self._keep_checkpoint_every_n_hours = max_to_keep, keep_checkpoint_every_n_hours
        self._prefix = os.path.join(self._directory, checkpoint_name)
        self.latest_checkpoint: str | None = None
        self._saved_at: dict[str, float] = {}  # of those that may yet be deleted, oldest first
        now = time.time()
        self._last_preserved = now - 1
        if (found := state.get_checkpoint_state(self._directory)) is not None:
            self.latest_checkpoint = found.model_checkpoint_path
            self._last_preserved = min(found.last_preserved_timestamp, now)
            for prefix, saved_at in zip(found.all_model_checkpoint_paths, found.all_model_checkpoint_timestamps):
                if min(saved_at, now) > self._last_preserved:
                    self._saved_at[prefix] = min(saved_at, now)

    @property
    def checkpoints(self) -> list[str]:
        return list(self._saved_at)

    def save(self, checkpoint_number: Any = None) -> str:
        session = session_or_default(None)
        counted = self._checkpoint._next_number(session)
        number = counted if checkpoint_number is None else checkpoint_number
        number = number if isinstance(number, numbers.Integral) else session.run(number)
        prefix = self.latest_checkpoint = self._checkpoint.write(f"{self._prefix}-{int(number)}", session)
        # Another spelling of the same prefix must not stay in the list, where it would be deleted.
        self._saved_at = {path: at for path, at in self._saved_at.items() if not state.is_same_checkpoint(path, prefix)}
        self._saved_at[prefix] = time.time()
        expired = self._drop_the_oldest()
        state.record_relative(
            self._directory, prefix, self.checkpoints, [*self._saved_at.values()], self._last_preserved
        )
        for old in expired:
            # A state file may name any path, and only the folder's own checkpoints are ours to delete.
            if os.path.realpath(os.path.dirname(old)) == os.path.realpath(os.path.dirname(prefix)):
                checkpoints.remove_checkpoint(old)
        return prefix

    def _drop_the_oldest(self) -> list[str]:
        """Returns those that are not kept for good."""
        expired, hours = [], self._keep_checkpoint_every_n_hours
        for prefix in self.checkpoints[: -self._max_to_keep] if self._max_to_keep else ():
            saved_at = self._saved_at.pop(prefix)
            if hours and saved_at - hours * 3600 >= self._last_preserved:
                self._last_preserved = saved_at
            else:
                expired.append(prefix)
        return expired

"""`tf.train.Saver`."""

from __future__ import annotations

import numbers
import os
import time
from collections.abc import Callable, Iterable
from typing import Any

from stillflow.api.platform import logs
from stillflow.api.saving import meta_graphs, state
from stillflow.api.saving.graph_size import fits_a_message
from stillflow.api.saving.keys import feeds_for_other_keys
from stillflow.api.saving.repairs import meant_prefix, what_is_there
from stillflow.api.saving.saver_ops import BulkSaverBuilder
from stillflow.formats import atomic, checkpoints, messages
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.errors import InvalidArgumentError, NotFoundError, NotInStillflowError, OpError
from stillflow.graph.keys import GraphKeys
from stillflow.graph.proto_functions import prepend_name_scope, strip_name_scope
from stillflow.graph.releases import Change
from stillflow.graph.scopes import get_collection
from stillflow.runtime.session import Session

_NODE_FIELDS = "filename_tensor_name", "save_tensor_name", "restore_op_name"
_Saved = tuple[str, float]  # a prefix and when it was saved


class Saver:
    """Saves and restores variables, and keeps a folder's newest checkpoints."""

    def __init__(
        self,
        var_list: Any = None,
        reshape: bool = False,
        sharded: bool = False,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,
        saver_def: Any = None,
        builder: Any = None,
        defer_build: bool = False,
        allow_empty: bool = False,
        write_version: int | None = None,
        pad_step_number: bool = False,
        save_relative_paths: bool = False,
        filename: str | None = None,
    ) -> None:
        if defer_build and var_list:
            raise ValueError("If `var_list` is provided then build cannot be deferred. Leave `defer_build` off.")
        if write_version is None:
            write_version = messages.SaverDef.V2 if Change.V2_CHECKPOINTS else messages.SaverDef.V1
        if write_version not in (messages.SaverDef.V1, messages.SaverDef.V2):
            raise ValueError(f"write_version must be SaverDef.V1 or SaverDef.V2, not {write_version!r}")
        self._write_version = write_version
        self.saver_def = None if saver_def is None else messages.adopt(messages.SaverDef, saver_def)
        self._var_list = var_list
        self._builder = builder
        self._restore_sequentially = restore_sequentially
        self._reshape = reshape
        self._sharded = sharded
        self._max_to_keep = max_to_keep
        self._keep_checkpoint_every_n_hours = keep_checkpoint_every_n_hours
        self._name = name
        self._allow_empty = allow_empty
        self._pad_step_number = pad_step_number
        self._save_relative_paths = save_relative_paths
        self._filename = filename
        self._is_built = False
        self._last_checkpoints: list[_Saved] = []
        if not defer_build:
            self.build()

    def build(self) -> None:
        if self._is_built:
            return
        if self.saver_def is None:
            if self._var_list is None:
                self._var_list = get_collection(GraphKeys.GLOBAL_VARIABLES) + get_collection(GraphKeys.SAVEABLE_OBJECTS)
            if self._var_list:
                self._builder = self._builder or BulkSaverBuilder(self._write_version)
                self.saver_def = self._builder.build(
                    self._var_list,
                    reshape=self._reshape,
                    sharded=self._sharded,
                    max_to_keep=self._max_to_keep,
                    keep_checkpoint_every_n_hours=self._keep_checkpoint_every_n_hours,
                    name=self._name,
                    restore_sequentially=self._restore_sequentially,
                    filename=self._filename,
                )
            elif not self._allow_empty:
                raise ValueError("No variables to save")
        elif not (self.saver_def.save_tensor_name and self.saver_def.restore_op_name):
            raise ValueError(f"saver_def must specify the save_tensor_name and the restore_op_name: {self.saver_def}")
        self._is_built = True
        self._last_kept_for_good = time.time()

    def save(
        self,
        sess: Session,
        save_path: AnyPath,
        global_step: Any = None,
        latest_filename: str | None = None,
        meta_graph_suffix: str = "meta",
        write_meta_graph: bool = True,
        write_state: bool = True,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> str | None:
        """Returns the checkpoint's prefix. The state file names it only once it is whole, and pruning comes last."""
        self._check_built()
        if not isinstance(sess, Session):
            raise TypeError(f"'sess' must be a Session; {sess}")
        if os.path.dirname(latest_filename or ""):
            raise ValueError("'latest_filename' must not contain path components")
        if save_debug_info:
            raise NotInStillflowError("save_debug_info")
        prefix = local_path(save_path) + self._step_suffix(sess, global_step)
        state_path = state.state_path(os.path.dirname(prefix), latest_filename)
        if prefix == state_path and not self._sharded:
            raise ValueError(f"'latest_filename' collides with 'save_path': {prefix!r}")
        if self.saver_def is not None:
            feeds = {self.saver_def.filename_tensor_name: os.fsencode(prefix)}
            prefix = os.fsdecode(sess.run(self.saver_def.save_tensor_name, feeds))  # V1 shards get a pattern.
        if write_meta_graph and Change.META_GRAPH_FILES.may_hold:
            meta_path = state.meta_path(prefix, meta_graph_suffix)
            if fits_a_message(sess.graph, f"The weights are saved in {prefix!r}, but there is no {meta_path!r}"):
                with sess.graph.as_default():
                    self.export_meta_graph(meta_path, strip_default_attrs=strip_default_attrs)
            else:
                atomic.discard(meta_path)  # It would describe an older graph.
        if self.saver_def is None:
            return None  # With no variables, the graph is all there is to save.
        if write_state:
            self._record(prefix, state_path, meta_graph_suffix)
        return prefix

    def _step_suffix(self, sess: Session, global_step: Any) -> str:
        if global_step is None:
            return ""
        step = int(global_step if isinstance(global_step, numbers.Integral) else sess.run(global_step).item())
        return f"-{step:08}" if self._pad_step_number else f"-{step}"

    def _record(self, prefix: str, state_path: str, meta_graph_suffix: str) -> None:
        limit = self.as_saver_def().max_to_keep
        # Another spelling of the same prefix must not be left in the list, where it would be pruned.
        saved = [each for each in self._last_checkpoints if not state.is_same_checkpoint(each[0], prefix)]
        saved.append((prefix, time.time()))
        expired = saved.pop(0) if 0 < limit < len(saved) else None
        folder, paths = os.path.dirname(prefix), [path for path, _ in saved] if limit else [prefix]
        if self._save_relative_paths:
            state.record_relative(folder, prefix, paths, path=state_path)
        else:
            checkpoints.write_state(state_path, state.generate_checkpoint_state_proto(folder, prefix, paths))
        self._last_checkpoints = saved if limit else []
        if expired is not None:
            self._prune(*expired, meta_graph_suffix)

    def _prune(self, prefix: str, saved_at: float, meta_graph_suffix: str) -> None:
        interval = self.as_saver_def().keep_checkpoint_every_n_hours * 3600
        if saved_at > self._last_kept_for_good + interval:
            self._last_kept_for_good += interval
            return
        try:
            state.remove_checkpoint(prefix, self.as_saver_def().version, meta_graph_suffix)
        except OpError as error:
            logs.warning("The old checkpoint %s could not be removed: %s", prefix, error)

    def restore(self, sess: Session, save_path: AnyPath | None) -> None:
        self._check_built()
        if self.saver_def is None:
            return
        if save_path is None:
            raise ValueError("Can't load save_path when it is None.")
        prefix = meant_prefix(save_path)
        if not state.checkpoint_exists(prefix) or (os.path.isdir(prefix) and not checkpoints.checkpoint_exists(prefix)):
            hint = what_is_there(prefix if os.path.isdir(prefix) else os.path.dirname(prefix))
            if not Change.RESTORE_CHECKS_THE_PATH:
                raise NotFoundError.of(f"Failed to find any matching files for {prefix}.{hint}")
            raise ValueError(f"The passed save_path is not a valid checkpoint: {prefix}" + (hint and f".{hint}"))
        logs.info("Restoring parameters from %s", prefix)
        try:
            feeds = feeds_for_other_keys(sess.graph.as_graph_element(self.saver_def.restore_op_name), prefix)
            sess.run(
                self.saver_def.restore_op_name, {self.saver_def.filename_tensor_name: os.fsencode(prefix), **feeds}
            )
        except (NotFoundError, InvalidArgumentError) as error:
            raise type(error)(None, error.op, f"Restoring from checkpoint failed{_target(error)}: {error}") from None

    def _check_built(self) -> None:
        if not self._is_built:
            raise RuntimeError("`build()` should be called before save or restore if defer_build==True")

    def export_meta_graph(
        self,
        filename: AnyPath | None = None,
        collection_list: Iterable[str] | None = None,
        as_text: bool = False,
        export_scope: str | None = None,
        clear_devices: bool = False,
        clear_extraneous_savers: bool = False,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> Any:
        return meta_graphs.export_meta_graph(
            filename,
            saver_def=self.saver_def,
            collection_list=collection_list,
            as_text=as_text,
            export_scope=export_scope,
            clear_devices=clear_devices,
            clear_extraneous_savers=clear_extraneous_savers,
            strip_default_attrs=strip_default_attrs,
            save_debug_info=save_debug_info,
        )

    @property
    def last_checkpoints(self) -> list[str]:
        """The prefixes that are not yet pruned, oldest first."""
        return [prefix for prefix, _ in self._last_checkpoints]

    def set_last_checkpoints(self, last_checkpoints: Iterable[str]) -> None:
        """With their times unknown, these are never deleted."""
        self._last_checkpoints = [(prefix, float("inf")) for prefix in last_checkpoints]

    def set_last_checkpoints_with_time(self, last_checkpoints_with_time: Iterable[_Saved]) -> None:
        self._last_checkpoints = list(last_checkpoints_with_time)

    def recover_last_checkpoints(self, checkpoint_paths: Iterable[str]) -> None:
        self._last_checkpoints = [
            (prefix, saved_at) for prefix in checkpoint_paths for saved_at in state.get_checkpoint_mtimes([prefix])
        ]

    @staticmethod
    def _add_collection_def(meta_graph_def: Any, key: str, export_scope: str | None = None) -> None:
        meta_graphs.add_collection_def(meta_graph_def, key, export_scope=export_scope)

    def _MetaGraphFilename(self, checkpoint_filename: str, meta_graph_suffix: str = "meta") -> str:
        return state.meta_path(checkpoint_filename, meta_graph_suffix)

    def as_saver_def(self) -> Any:
        return self.saver_def

    def to_proto(self, export_scope: str | None = None) -> Any:
        """None if the saver's ops are outside the scope."""
        if not export_scope:
            return self.saver_def
        if not all(getattr(self.saver_def, field).startswith(export_scope) for field in _NODE_FIELDS):
            return None
        return _renamed(self.saver_def, strip_name_scope, export_scope)

    @staticmethod
    def from_proto(saver_def: Any, import_scope: str | None = None) -> Saver:
        return Saver(saver_def=_renamed(saver_def, prepend_name_scope, import_scope))


def _renamed(saver_def: Any, rename: Callable[[str, str | None], str], scope: str | None) -> Any:
    copy = messages.SaverDef.FromString(saver_def.SerializeToString())
    for field in _NODE_FIELDS:
        setattr(copy, field, getattr(copy, field) and rename(getattr(copy, field), scope))
    return copy


def _target(error: OpError) -> str:
    """Which variable a failed op was restoring, since its own name, such as "save/Assign_7", does not say."""
    node = error.op
    if node is not None and node.type == "EnsureShape":
        node = node.outputs[0].consumers()[0]
    return f" for {node.inputs[0].op.name}" if node is not None and node.type.startswith("Assign") else ""

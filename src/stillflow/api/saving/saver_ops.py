"""The part of a graph that saves and restores. Programs subclass it, so its methods are TensorFlow's."""

from __future__ import annotations

import math
import secrets
from collections.abc import Iterator
from typing import Any

from stillflow.api.control_flow.ordering import group, with_dependencies
from stillflow.api.saving import saveables as kinds
from stillflow.formats import messages
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.devices import canonical_name
from stillflow.graph.scopes import control_dependencies, device, name_scope
from stillflow.ops import SCALAR, Operation, Tensor, raw

Saveables = list[kinds.SaveableObject]
_BATCH_BYTES = 32 << 20  # Restoring holds about this much beside the variables, or else the largest of them.


class BaseSaverBuilder:
    SaveSpec = kinds.SaveSpec
    SaveableObject = kinds.SaveableObject
    VariableSaveable = ResourceVariableSaveable = kinds.VariableSaveable
    OpListToDict = staticmethod(kinds.op_list_to_dict)

    _write_version = messages.SaverDef.V2

    def __init__(self, write_version: int = messages.SaverDef.V2) -> None:
        self._write_version = write_version

    def build(
        self,
        names_to_saveables: Any,
        reshape: bool = False,
        sharded: bool = False,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,
        filename: str | None = "model",
    ) -> Any:
        """Returns a `SaverDef` with the names of the new nodes."""
        saveables = kinds.validate_and_slice_inputs(names_to_saveables)
        with name_scope(name, "save", [saveable.op for saveable in saveables]):
            default = raw.PlaceholderWithDefault(filename or "model", shape=SCALAR, name="filename")
            prefix = raw.PlaceholderWithDefault(default, shape=SCALAR, name="Const")
            saved = self._save_shards(prefix, saveables) if sharded else self._save_whole(prefix, saveables)
            restore = self._restore_all(prefix, saveables, restore_sequentially, reshape)
        return messages.SaverDef(
            filename_tensor_name=prefix.name,
            save_tensor_name=saved.name,
            restore_op_name=restore.name,
            max_to_keep=max_to_keep or 0,
            sharded=bool(sharded),
            keep_checkpoint_every_n_hours=keep_checkpoint_every_n_hours or 0,
            version=self._write_version,
        )

    def save_op(self, filename_tensor: Any, saveables: Saveables) -> Operation:
        specs = [spec for saveable in saveables for spec in saveable.specs]
        save = raw.SaveSlices if self._write_version == messages.SaverDef.V1 else raw.SaveV2
        return save(filename_tensor, *_keys_and_slices(specs), [spec.tensor for spec in specs])

    def restore_op(self, filename_tensor: Any, saveable: kinds.SaveableObject, preferred_shard: int) -> list[Tensor]:
        return _read(filename_tensor, saveable.specs)

    def bulk_restore(
        self, filename_tensor: Any, saveables: Saveables, preferred_shard: int, restore_sequentially: bool
    ) -> list[Tensor]:
        """A tensor for each spec of each saveable."""
        return [tensor for each in saveables for tensor in self.restore_op(filename_tensor, each, preferred_shard)]

    def sharded_filename(self, filename_tensor: Any, shard: Any, num_shards: Any) -> Tensor:
        return raw.ShardedFilename(filename_tensor, shard, num_shards)

    def _save_whole(self, prefix: Tensor, saveables: Saveables) -> Tensor:
        return with_dependencies([self.save_op(prefix, saveables)], prefix)

    def _save_shards(self, prefix: Tensor, saveables: Saveables) -> Tensor:
        """One file for each device. Returns the name by which they are restored."""
        by_device: dict[str, Saveables] = {}
        for saveable in saveables:
            by_device.setdefault(canonical_name(saveable.device), []).append(saveable)
        is_v1, count = self._write_version == messages.SaverDef.V1, len(by_device)
        if count == 1 and not is_v1:
            return self._save_whole(prefix, saveables)
        base = prefix if is_v1 else raw.StringJoin([prefix, f"_temp_{secrets.token_hex(16)}/part"])
        names, saves = [self.sharded_filename(base, shard, count) for shard in range(count)], []
        for shard_name, place in zip(names, sorted(by_device)):
            with device(place):
                saves.append(self.save_op(shard_name, by_device[place]))
        with control_dependencies(saves):
            if is_v1:
                return raw.ShardedFilespec(prefix, count)
            merge = raw.MergeV2Checkpoints(raw.Pack(names), prefix)
        return with_dependencies([merge], prefix)

    def _restore_all(self, prefix: Tensor, saveables: Saveables, sequentially: bool, reshape: bool) -> Operation:
        assignments: list[Any] = []
        previous: list[Any] = []
        for batch in _batches(saveables):
            with control_dependencies(previous):
                tensors = iter(self.bulk_restore(prefix, batch, -1, sequentially))
            previous = [
                each.restore([next(tensors) for _ in each.specs], _shapes(each) if reshape else None) for each in batch
            ]
            assignments += previous
        return group(assignments, name="restore_all")


class BulkSaverBuilder(BaseSaverBuilder):
    """Reads many tensors with one op."""

    def bulk_restore(
        self, filename_tensor: Any, saveables: Saveables, preferred_shard: int, restore_sequentially: bool
    ) -> list[Tensor]:
        return _read(filename_tensor, [spec for saveable in saveables for spec in saveable.specs])


def _keys_and_slices(specs: list[kinds.SaveSpec]) -> tuple[list[str], list[str]]:
    return [spec.name for spec in specs], [spec.slice_spec for spec in specs]


def _read(prefix: Any, specs: list[kinds.SaveSpec]) -> list[Tensor]:
    return list(raw.RestoreV2(prefix, *_keys_and_slices(specs), dtypes=[spec.dtype.base_dtype for spec in specs]))


def _shapes(saveable: kinds.SaveableObject) -> list[Any]:
    tensors = [convert_to_tensor(spec.tensor) for spec in saveable.specs]
    return [list(each.static_shape) if each.static_shape.is_known else raw.Shape(each) for each in tensors]


def _batches(saveables: Saveables) -> Iterator[Saveables]:
    batch: Saveables = []
    total = 0
    for saveable in saveables:
        size = 0
        if isinstance(saveable, kinds.VariableSaveable) and saveable.op.dtype.base_dtype is not dtypes.string:
            shape = saveable.op.static_shape
            size = math.prod(shape) * saveable.op.dtype.size if shape.is_known else 0
        if batch and total + size > _BATCH_BYTES:
            yield batch
            batch, total = [], 0
        batch.append(saveable)
        total += size
    yield batch

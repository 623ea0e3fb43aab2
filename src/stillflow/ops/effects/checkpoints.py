"""Ops that read and write checkpoints."""

from collections.abc import Sequence

import numpy as np

from stillflow.formats.paths import local_path
from stillflow.ops import SCALAR, UNKNOWN, Array, DType, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.context import give_away
from stillflow.ops.effects.files import scalar_input


def _texts(array: Array, count: int) -> list[str]:
    if array.shape != (count,):
        raise invalid(f"Expected {count} names or slices, one for each tensor, but got shape {Shape(array.shape)}")
    return [item.decode(errors="surrogateescape") for item in array]


def _restore(prefix: Array, names: Array, slices: Array, types: Sequence[DType]) -> list[Array]:
    from stillflow.formats.checkpoints import CheckpointReader

    reader, keys = CheckpointReader(local_path(scalar_input("prefix", prefix))), _texts(names, len(types))
    for key, wanted in zip(keys, types):
        if (stored := reader.dtype(key)) is not wanted:
            raise invalid(
                f"tensor_name = {key}; expected dtype {wanted.name} does not equal original dtype {stored.name}"
            )
    return [give_away(reader.read(key, spec)) for key, spec in zip(keys, _texts(slices, len(keys)))]


def _save_v1(filename: Array, names: Array, slices: Array, data: list[Array]) -> None:
    from stillflow.formats.checkpoints import write_single_file

    saved = zip(_texts(names, len(data)), data, _texts(slices, len(data)))
    write_single_file(local_path(scalar_input("filename", filename)), saved)


def _scalars(*inputs: Spec) -> None:
    for each in inputs:
        each.shape.with_rank(0)


def _sliced_shape(spec: bytes) -> Shape:
    from stillflow.formats.checkpoints.slices import Slice

    return Shape(Slice.parse(spec.decode()).shape) if spec else UNKNOWN


@op("prefix: string, tensor_names: string, shape_and_slices: string, tensors: *dtypes", stateful=True, on="numpy")
class SaveV2(Op):
    def shape_rule(self, prefix: Spec, names: Spec, slices: Spec, tensors: list[Spec]) -> None:
        _scalars(prefix)
        Shape([len(tensors)]).merge(names.shape).merge(slices.shape)

    def kernel(self, xp: Namespace, prefix: Array, names: Array, slices: Array, tensors: list[Array]) -> None:
        from stillflow.formats.checkpoints import write_checkpoint

        saved = zip(_texts(names, len(tensors)), tensors, _texts(slices, len(tensors)))
        write_checkpoint(local_path(scalar_input("prefix", prefix)), saved)


@op("filename: string, tensor_names: string, shapes_and_slices: string, data: *T", stateful=True, on="numpy")
class SaveSlices(SaveV2):
    """Writes a V1 checkpoint."""

    def kernel(self, xp: Namespace, filename: Array, names: Array, slices: Array, data: list[Array]) -> None:
        _save_v1(filename, names, slices, data)


@op("filename: string, tensor_names: string, data: *T", stateful=True, on="numpy")
class Save(Op):
    def shape_rule(self, filename: Spec, names: Spec, data: list[Spec]) -> None:
        _scalars(filename)
        Shape([len(data)]).merge(names.shape)

    def kernel(self, xp: Namespace, filename: Array, names: Array, data: list[Array]) -> None:
        _save_v1(filename, names, np.full(len(data), b"", object), data)


@op("checkpoint_prefixes: string, destination_prefix: string", stateful=True, on="numpy")
class MergeV2Checkpoints(Op):
    delete_old_dirs: bool = True

    def shape_rule(self, prefixes: Spec, destination: Spec) -> None:
        prefixes.shape.with_rank(1)
        _scalars(destination)

    def kernel(self, xp: Namespace, prefixes: Array, destination: Array) -> None:
        from stillflow.formats.checkpoints import merge_checkpoints

        target = local_path(scalar_input("destination_prefix", destination))
        merge_checkpoints([local_path(prefix) for prefix in prefixes.flat], target, self.delete_old_dirs)


@op("prefix: string, tensor_names: string, shape_and_slices: string", "tensors: *dtypes", stateful=True, on="numpy")
class RestoreV2(Op):
    dtypes: Sequence[DType]

    def shape_rule(self, prefix: Spec, names: Spec, slices: Spec) -> list[Shape]:
        _scalars(prefix)
        Shape([len(self.dtypes)]).merge(names.shape).merge(slices.shape)
        return [UNKNOWN] * len(self.dtypes) if slices.value is None else list(map(_sliced_shape, slices.value))

    def kernel(self, xp: Namespace, prefix: Array, names: Array, slices: Array) -> list[Array]:
        return _restore(prefix, names, slices, self.dtypes)


@op("file_pattern: string, tensor_name: string, shape_and_slice: string", "tensor: dt", stateful=True, on="numpy")
class RestoreSlice(Op):
    dt: DType
    preferred_shard: int = -1  # Only a hint where to look first.

    def shape_rule(self, pattern: Spec, name: Spec, spec: Spec) -> Shape:
        _scalars(pattern, name, spec)
        return UNKNOWN if spec.value is None else _sliced_shape(np.asarray(spec.value, object).item())

    def kernel(self, xp: Namespace, pattern: Array, name: Array, spec: Array) -> Array:
        return _restore(pattern, name.reshape(-1), spec.reshape(-1), [self.dt])[0]


@op("file_pattern: string, tensor_name: string", "tensor: dt", stateful=True, on="numpy")
class Restore(Op):
    dt: DType
    preferred_shard: int = -1

    def shape_rule(self, pattern: Spec, name: Spec) -> Shape:
        _scalars(pattern, name)
        return UNKNOWN

    def kernel(self, xp: Namespace, pattern: Array, name: Array) -> Array:
        return _restore(pattern, name.reshape(-1), np.array([b""], object), [self.dt])[0]


@op("basename: string, shard: int32, num_shards: int32", "filename: string", differentiable=False, on="numpy")
class ShardedFilename(Op):
    def shape_rule(self, *inputs: Spec) -> Shape:
        _scalars(*inputs)
        return SCALAR

    def kernel(self, xp: Namespace, basename: Array, shard: Array, num_shards: Array) -> Array:
        return np.array(b"%s-%05d-of-%05d" % (scalar_input("basename", basename), shard, num_shards), object)


@op("basename: string, num_shards: int32", "filename: string", differentiable=False, on="numpy")
class ShardedFilespec(Op):
    def shape_rule(self, *inputs: Spec) -> Shape:
        _scalars(*inputs)
        return SCALAR

    def kernel(self, xp: Namespace, basename: Array, num_shards: Array) -> Array:
        return np.array(b"%s-?????-of-%05d" % (scalar_input("basename", basename), num_shards), object)

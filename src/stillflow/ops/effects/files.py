"""Ops that read and write whole files and checkpoints."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stillflow.formats.paths import local_path
from stillflow.graph.errors import file_errors
from stillflow.ops import SCALAR, UNKNOWN, Array, DType, Namespace, Op, Shape, Spec, invalid, op


def _scalar(what: str, array: Array) -> bytes:
    if array.ndim:
        raise invalid(f"Input {what} tensor must be scalar, but had shape: {Shape(array.shape)}")
    return array.item()


def _texts(array: Array, count: int) -> list[str]:
    if array.shape != (count,):
        raise invalid(f"Expected {count} names or slices, one for each tensor, but got shape {Shape(array.shape)}")
    return [item.decode(errors="surrogateescape") for item in array]


# Stateful, unlike TensorFlow's, so that each run sees the file as it then is.
@op("filename: string", "contents: string", stateful=True, differentiable=False, on="numpy")
class ReadFile(Op):
    def shape_rule(self, filename: Spec) -> Shape:
        return filename.shape.with_rank(0)

    def kernel(self, xp: Namespace, filename: Array) -> Array:
        path = local_path(_scalar("filename", filename))
        with file_errors(path), open(path, "rb") as file:
            return np.array(file.read(), object)


@op("filename: string, contents: string", stateful=True, on="numpy")
class WriteFile(Op):
    def shape_rule(self, filename: Spec, contents: Spec) -> None:
        SCALAR.merge(filename.shape).merge(contents.shape)

    def kernel(self, xp: Namespace, filename: Array, contents: Array) -> None:
        path, data = Path(local_path(_scalar("filename", filename))), _scalar("contents", contents)
        with file_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)


@op("prefix: string, tensor_names: string, shape_and_slices: string, tensors: *dtypes", stateful=True, on="numpy")
class SaveV2(Op):
    def shape_rule(self, prefix: Spec, names: Spec, slices: Spec, tensors: list[Spec]) -> None:
        prefix.shape.with_rank(0)
        Shape([len(tensors)]).merge(names.shape).merge(slices.shape)

    def kernel(self, xp: Namespace, prefix: Array, names: Array, slices: Array, tensors: list[Array]) -> None:
        from stillflow.formats.checkpoints import write_checkpoint

        saved = zip(_texts(names, len(tensors)), tensors, _texts(slices, len(tensors)))
        write_checkpoint(local_path(_scalar("prefix", prefix)), saved)


@op("filename: string, tensor_names: string, shapes_and_slices: string, data: *T", stateful=True, on="numpy")
class SaveSlices(SaveV2):
    """Writes a V1 checkpoint."""

    def kernel(self, xp: Namespace, filename: Array, names: Array, slices: Array, data: list[Array]) -> None:
        from stillflow.formats.checkpoints import write_single_file

        saved = zip(_texts(names, len(data)), data, _texts(slices, len(data)))
        write_single_file(local_path(_scalar("filename", filename)), saved)


@op("prefix: string, tensor_names: string, shape_and_slices: string", "tensors: *dtypes", stateful=True, on="numpy")
class RestoreV2(Op):
    dtypes: Sequence[DType]

    def shape_rule(self, prefix: Spec, names: Spec, slices: Spec) -> list[Shape]:
        prefix.shape.with_rank(0)
        Shape([len(self.dtypes)]).merge(names.shape).merge(slices.shape)
        return [UNKNOWN] * len(self.dtypes)

    def kernel(self, xp: Namespace, prefix: Array, names: Array, slices: Array) -> list[Array]:
        from stillflow.formats.checkpoints import CheckpointReader

        reader, keys = CheckpointReader(local_path(_scalar("prefix", prefix))), _texts(names, len(self.dtypes))
        for key, wanted in zip(keys, self.dtypes):
            if (stored := reader.dtype(key)) is not wanted:
                raise invalid(
                    f"tensor_name = {key}; expected dtype {wanted.name} does not equal original dtype {stored.name}"
                )
        return list(map(reader.read, keys, _texts(slices, len(keys))))

"""Ops that read and write whole files."""

import os
from pathlib import Path

import numpy as np

from stillflow.formats.paths import local_path, matching_paths
from stillflow.graph.errors import file_errors
from stillflow.ops import SCALAR, Array, Namespace, Op, Shape, Spec, invalid, op


def scalar_input(what: str, array: Array) -> bytes:
    if array.ndim:
        raise invalid(f"Input {what} tensor must be scalar, but had shape: {Shape(array.shape)}")
    return array.item()


# Stateful, unlike TensorFlow's, so that each run sees the file as it then is.
@op("filename: string", "contents: string", stateful=True, differentiable=False, on="numpy")
class ReadFile(Op):
    def shape_rule(self, filename: Spec) -> Shape:
        return filename.shape.with_rank(0)

    def kernel(self, xp: Namespace, filename: Array) -> Array:
        path = local_path(scalar_input("filename", filename))
        with file_errors(path), open(path, "rb") as file:
            return np.array(file.read(), object)


@op("pattern: string", "filenames: string", stateful=True, differentiable=False, on="numpy")
class MatchingFiles(Op):
    def shape_rule(self, pattern: Spec) -> Shape:
        pattern.shape.with_rank_at_most(1)
        return Shape([None])

    def kernel(self, xp: Namespace, pattern: Array) -> Array:
        paths = [path for each in pattern.flat for path in matching_paths(local_path(each))]
        return np.array(sorted(map(os.fsencode, paths)), object)


@op("filename: string, contents: string", stateful=True, on="numpy")
class WriteFile(Op):
    def shape_rule(self, filename: Spec, contents: Spec) -> None:
        SCALAR.merge(filename.shape).merge(contents.shape)

    def kernel(self, xp: Namespace, filename: Array, contents: Array) -> None:
        path, data = Path(local_path(scalar_input("filename", filename))), scalar_input("contents", contents)
        with file_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)

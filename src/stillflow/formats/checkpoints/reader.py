"""Reads tensors, whole or in part, from a checkpoint of either version."""

from __future__ import annotations

import math
import os
from typing import Any

import numpy as np

from stillflow.formats.atomic import PathLike
from stillflow.formats.checkpoints.bundle import Bundle
from stillflow.formats.checkpoints.files import index_path, v1_paths
from stillflow.formats.checkpoints.single_file import SingleFiles, open_single_files
from stillflow.formats.checkpoints.slices import Slice
from stillflow.formats.checkpoints.stored import Part, reading, shape_of
from stillflow.graph import dtypes
from stillflow.graph.errors import DataLossError, NotFoundError, NotInStillflowError, invalid


class CheckpointReader:
    """Holds no file open, and is safe to share between threads."""

    def __init__(self, prefix: PathLike) -> None:
        self.prefix = os.fspath(prefix)
        self._stored: Bundle | SingleFiles
        if os.path.exists(index := index_path(self.prefix)):
            self._stored = Bundle(self.prefix)
        elif paths := v1_paths(self.prefix):
            self._stored = open_single_files(self.prefix, paths)
        else:
            raise NotFoundError.of(
                f"Unsuccessful TensorSliceReader constructor: Failed to find any matching files for {self.prefix}: "
                f"there is no {index}"
            )

    def names(self) -> list[str]:
        """Sorted. A partitioned variable appears once."""
        return [key.decode(errors="surrogateescape") for key in self._stored.entries if not key.startswith(b"\0")]

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._stored.entries

    def shape(self, name: str) -> tuple[int, ...]:
        with reading(self._stored.path, name):
            return shape_of(self._entry(name))

    def dtype(self, name: str) -> dtypes.DType:
        number = self._entry(name).dtype
        try:
            return dtypes.DType(number).base_dtype
        except TypeError:
            raise DataLossError.of(f"{self._stored.path} gives {name!r} the unknown type {number}") from None

    def read(self, name: str, slice_spec: str = "") -> np.ndarray:
        """A new array with the tensor, or with the part of it that `slice_spec` names, as in "7 2 3,4:-"."""
        shape, dtype = self.shape(name), self.dtype(name)
        if not dtype.is_numpy_compatible:
            raise NotInStillflowError(f"reading {name!r}, of type {dtype.name}, from a checkpoint")
        wanted = Slice.parse(slice_spec) if slice_spec else Slice.whole(shape)
        if wanted.full_shape != shape:
            raise invalid(
                f"tensor_name = {name}; shape in shape_and_slice spec {list(wanted.full_shape)} "
                f"does not match the shape stored in checkpoint: {list(shape)}"
            )
        with reading(self._stored.path, name):
            parts = self._stored.parts(name, _key(name), dtype, wanted)
            if len(parts) == 1 and parts[0][0].ranges == wanted.ranges:
                return parts[0][1]()
            return self._assemble(name, wanted, parts)

    def _entry(self, name: str) -> Any:
        if name not in self:
            raise NotFoundError.of(f"Key {name} not found in checkpoint {self.prefix}")
        return self._stored.entries[_key(name)]

    def _assemble(self, name: str, wanted: Slice, parts: list[Part]) -> np.ndarray:
        shared = [(box, part, load) for part, load in parts if (box := part.overlap(wanted))]
        gap = invalid(f"The slices of {name!r} in {self.prefix} do not cover what was asked for exactly once")
        if sum(math.prod(box.shape) for box, _, _ in shared) != math.prod(wanted.shape):
            raise gap
        array, filled = np.empty(wanted.shape, self.dtype(name).numpy), np.zeros(wanted.shape, bool)
        for box, part, load in shared:
            array[box.index_in(wanted)] = load()[box.index_in(part)]
            filled[box.index_in(wanted)] = True
        if not filled.all():
            raise gap
        return array


def _key(name: str) -> bytes:
    return name.encode(errors="surrogateescape")

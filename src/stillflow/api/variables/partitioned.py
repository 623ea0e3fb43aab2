"""A variable that is kept as several, each with a run of one axis."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from stillflow.api.variables.slice_info import SaveSliceInfo
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor, register_tensor_conversion_function
from stillflow.graph.scopes import control_dependencies, graph_of, name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import DType, Tensor, raw


class PartitionedVariable:
    """Iterating gives the parts. As a tensor it is the parts joined."""

    def __init__(self, name: str, shape: Any, dtype: Any, variable_list: Sequence[Any], partitions: Any) -> None:
        if not isinstance(variable_list, list | tuple):
            raise TypeError(f"variable_list is not a list or tuple: {variable_list}")
        if not isinstance(partitions, list | tuple):
            raise TypeError(f"partitions is not a list or tuple: {partitions}")
        if any(count < 1 for count in partitions):
            raise ValueError(f"partition values must be positive: {partitions}")
        if not variable_list:
            raise ValueError("variable_list may not be empty")
        if any(part._save_slice_info is None for part in variable_list):
            raise ValueError(f"All variables must have a save_slice_info available: {variable_list}")
        if len(shape) != len(partitions):
            raise ValueError(f"len(shape) != len(partitions): {shape} vs. {partitions}")
        if any(list(part._save_slice_info.full_shape) != list(shape) for part in variable_list):
            raise ValueError(f"All variables' full shapes must match shape: {shape}")
        self.name, self.shape, self.dtype = name, TensorShape(shape), dtypes.as_dtype(dtype)
        self._variable_list = sorted(variable_list, key=lambda part: part._save_slice_info.var_offset)
        self._partitions = partitions

    def __iter__(self) -> Iterator[Any]:
        return iter(self._variable_list)

    def __len__(self) -> int:
        return len(self._variable_list)

    def get_shape(self) -> TensorShape:
        return self.shape

    def _get_variable_list(self) -> list[Any]:
        return self._variable_list

    def _get_partitions(self) -> Any:
        return self._partitions

    def _axis(self) -> int:
        axes = [axis for axis, count in enumerate(self._partitions) if count > 1] or [0]
        if len(axes) > 1:
            raise NotImplementedError(f"Cannot concatenate along more than one dimension: {axes}.")
        return axes[0]

    def _concat(self) -> Tensor:
        parts = self._variable_list
        with name_scope(f"{self.name}/ConcatPartitions/"):
            joined = raw.ConcatV2(parts, self._axis(), name="concat") if len(parts) > 1 else parts[0]
        with name_scope(None):
            return raw.Identity(joined, name=self.name)

    def as_tensor(self) -> Tensor:
        with graph_of(self._variable_list).as_default(), control_dependencies(None):
            return self._concat()

    def assign(self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True) -> Any:
        return self._write("assign", value, use_locking, name, read_value)

    def assign_add(
        self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._write("assign_add", value, use_locking, name, read_value)

    def assign_sub(
        self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._write("assign_sub", value, use_locking, name, read_value)

    def _write(self, method: str, value: Any, use_locking: bool, name: str | None, read_value: bool) -> list[Any]:
        """`value` is a list with an item for each part, or one value of the whole shape."""
        if not isinstance(value, list | PartitionedVariable):
            axis = self._axis()
            sizes = [part._save_slice_info.var_shape[axis] for part in self]
            value = raw.SplitV(convert_to_tensor(value, self.dtype), sizes, axis, num_split=len(sizes))
        if len(value) != len(self):
            raise ValueError(f"{self.name} has {len(self)} parts, but was given {len(value)} values")
        return [getattr(part, method)(each, use_locking, name, read_value) for part, each in zip(self, value)]


def parts_of(variables: Any) -> list[Any]:
    """The parts of a partitioned variable, the items of a list, or else the one variable."""
    return list(variables) if isinstance(variables, PartitionedVariable | list | tuple) else [variables]


def partitions_by(partitioner: Callable[..., Any], shape: TensorShape, dtype: DType) -> list[int]:
    """The number of parts on each axis."""
    if not callable(partitioner):
        raise ValueError(f"Partitioner must be callable, but received: {partitioner}")
    counts = partitioner(shape=shape, dtype=dtype)
    if not isinstance(counts, Sequence):
        raise ValueError(f"Partitioner must return a sequence, but saw: {counts}")
    if len(counts) != shape.rank:
        raise ValueError(f"Partitioner returned a partition list that does not match the Variable's rank: {counts}")
    if any(count < 1 for count in counts):
        raise ValueError(f"Partitioner returned zero partitions for some axes: {counts}")
    if sum(count > 1 for count in counts) > 1:
        raise ValueError(f"Can only slice a variable along one dimension: shape: {shape}, partitioning: {counts}")
    if any(count > (size or 1) for count, size in zip(counts, shape.as_list())):
        raise ValueError(f"Cannot have more slices than elements: shape: {shape}, partitioning: {counts}")
    return list(map(int, counts))


def slices_of(name: str, shape: list[int], partitions: list[int]) -> Iterator[SaveSliceInfo]:
    """The first parts take one each of the elements left over."""
    axis = partitions.index(max(partitions))
    size, extra = divmod(shape[axis], partitions[axis])
    bounds = itertools.accumulate((size + (index < extra) for index in range(partitions[axis])), initial=0)
    for start, end in itertools.pairwise(bounds):
        offset, part_shape = [0] * len(shape), list(shape)
        offset[axis], part_shape[axis] = start, end - start
        yield SaveSliceInfo(name, list(shape), offset, part_shape)


def _to_tensor(variable: Any, dtype: DType | None = None, name: str | None = None, as_ref: bool = False) -> Tensor:
    if as_ref:
        raise NotImplementedError("PartitionedVariable doesn't support being used as a reference.")
    return convert_to_tensor(variable.as_tensor(), dtype)


register_tensor_conversion_function(PartitionedVariable, _to_tensor)

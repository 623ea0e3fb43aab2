"""Where a part of a variable lies within the whole."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


class SaveSliceInfo:
    """Makes a `Saver` store a variable as a slice of the tensor `full_name`."""

    def __init__(
        self,
        full_name: Any = None,
        full_shape: Any = None,
        var_offset: Any = None,
        var_shape: Any = None,
        save_slice_info_def: Any = None,
        import_scope: str | None = None,
    ) -> None:
        if (proto := save_slice_info_def) is not None:
            full_name = f"{import_scope.rstrip('/')}/{proto.full_name}" if import_scope else proto.full_name
            full_shape, var_offset, var_shape = map(list, (proto.full_shape, proto.var_offset, proto.var_shape))
        self.full_name, self.full_shape, self.var_offset, self.var_shape = full_name, full_shape, var_offset, var_shape

    @property
    def spec(self) -> str:
        extents = ":".join(f"{int(start)},{int(size)}" for start, size in zip(self.var_offset, self.var_shape))
        return " ".join([*(str(int(size)) for size in self.full_shape), extents])

    def to_proto(self, export_scope: str | None = None) -> Any:
        from stillflow.formats import messages

        if export_scope and not self.full_name.startswith(export_scope):
            return None
        return messages.SaveSliceInfoDef(
            full_name=self.full_name.removeprefix(f"{export_scope.rstrip('/')}/") if export_scope else self.full_name,
            full_shape=map(int, self.full_shape),
            var_offset=map(int, self.var_offset),
            var_shape=map(int, self.var_shape),
        )


class PartitionInfo:
    """What an initializer is told about the part that it makes."""

    def __init__(self, full_shape: Sequence[int], var_offset: Sequence[int]) -> None:
        for name, value in ("full_shape", full_shape), ("var_offset", var_offset):
            if not isinstance(value, Sequence) or isinstance(value, str):
                raise TypeError(f"`{name}` must be a sequence (like tuple or list) instead of {type(value).__name__}")
        if len(var_offset) != len(full_shape) or not all(0 <= at < size for at, size in zip(var_offset, full_shape)):
            raise ValueError(f"Expected var_offset {var_offset} to lie within full_shape {full_shape}")
        self.full_shape, self.var_offset = full_shape, var_offset

    def single_offset(self, shape: Sequence[int]) -> int:
        axis = self.single_slice_dim(shape)
        return 0 if axis is None else self.var_offset[axis]

    def single_slice_dim(self, shape: Sequence[int]) -> int | None:
        """The one axis on which a part of this shape is smaller than the whole, if any."""
        if not isinstance(shape, Sequence) or isinstance(shape, str):
            raise TypeError(f"`shape` must be a sequence (like tuple or list) instead of {type(shape).__name__}")
        ends = [start + size for start, size in zip(self.var_offset, shape)]
        if len(shape) != len(self.full_shape) or any(end > size for end, size in zip(ends, self.full_shape)):
            raise ValueError(f"A part of shape {shape} at {self.var_offset} does not fit {self.full_shape}")
        axes = [axis for axis, size in enumerate(shape) if size != self.full_shape[axis]]
        if len(axes) > 1:
            raise ValueError(f"A part of shape {shape} is cut from {self.full_shape} along more than one axis")
        return axes[0] if axes else None

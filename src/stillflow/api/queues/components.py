"""What queues and staging areas share: elements made of typed, shaped and perhaps named components."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from stillflow.graph.conversion import constant_value, convert_to_tensor
from stillflow.graph.dtypes import DType, as_dtype
from stillflow.graph.scopes import get_default_graph
from stillflow.graph.tensor import Tensor
from stillflow.graph.tensor_shape import Dimension, TensorShape, as_shape


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def dtype_list(dtypes: Any) -> list[DType]:
    return [as_dtype(dtype) for dtype in as_list(dtypes)]


def shape_list(shapes: Any, must_be_known: bool = True) -> list[TensorShape] | None:
    """Takes a list of shapes or, as a list of sizes or a `TensorShape`, a single one."""
    if shapes is None:
        return None
    if isinstance(shapes, TensorShape):
        shapes = [shapes]
    if not isinstance(shapes, list | tuple):
        raise TypeError("shapes must be a TensorShape or a list or tuple of TensorShapes.")
    if all(isinstance(size, int | Dimension) for size in shapes):
        shapes = [shapes]
    converted = [as_shape(shape) for shape in shapes]
    if must_be_known and not all(shape.is_fully_defined() for shape in converted):
        raise ValueError(f"All shapes must be fully defined: {converted}")
    return converted


class Components:
    def __init__(self, dtypes: Any, shapes: Sequence[Any] | None, names: Any) -> None:
        self._dtypes = dtype_list(dtypes)
        self._shapes = [as_shape(shape) for shape in ([None] * len(self._dtypes) if shapes is None else shapes)]
        self._names = None if names is None else as_list(names)
        if len(self._shapes) != len(self._dtypes):
            raise ValueError("Queue shapes must have the same length as dtypes")
        if self._names is not None and len(self._names) != len(self._dtypes):
            raise ValueError("Queue names must have the same length as dtypes")

    @property
    def dtypes(self) -> list[DType]:
        return self._dtypes

    @property
    def shapes(self) -> list[TensorShape]:
        return self._shapes

    @property
    def names(self) -> list[str] | None:
        return self._names

    def _in_order(self, values: Any) -> list[Any]:
        if not isinstance(values, Mapping):
            if self._names:
                raise ValueError("You must enqueue a dictionary in a Queue with names")
            return as_list(values)
        if not self._names:
            raise ValueError("Queue must have names to enqueue a dictionary")
        if sorted(values, key=str) != sorted(self._names, key=str):
            raise ValueError(
                "Keys in dictionary to enqueue do not match names of Queue.  "
                f"Dictionary: ({sorted(values, key=str)}), Queue: ({sorted(self._names, key=str)})"
            )
        return [values[name] for name in self._names]

    def _converted(self, values: Sequence[Any], positions: Sequence[int] | None = None) -> list[Tensor]:
        positions = range(len(self._dtypes)) if positions is None else positions
        if len(values) != len(positions):
            raise ValueError(f"Unexpected number of inputs: {len(values)} for {len(positions)} components")
        return [convert_to_tensor(value, self._dtypes[at], f"component_{at}") for value, at in zip(values, positions)]

    def _shaped(self, tensors: list[Tensor], *batch: int | None, positions: Sequence[int] | None = None) -> Any:
        """Gives the tensors their static shapes, and returns a dictionary, or else a list."""
        positions = range(len(tensors)) if positions is None else positions
        for tensor, at in zip(tensors, positions):
            tensor.set_shape(TensorShape(batch).concatenate(self._shapes[at]))
        return {self._names[at]: tensor for tensor, at in zip(tensors, positions)} if self._names else tensors


def unwrapped(values: Any) -> Any:
    return values[0] if isinstance(values, list) and len(values) == 1 else values


def static_count(count: Tensor) -> int | None:
    value = constant_value(count)
    return None if value is None else int(value)


def sharing(shared_name: str | None) -> dict[str, Any]:
    """The attrs that say which state an op stands for."""
    return {"container": get_default_graph().scopes.container, "shared_name": shared_name}


def short_name(handle: Tensor) -> str:
    return handle.op.name.rpartition("/")[2]

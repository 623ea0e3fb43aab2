"""What is known of a tensor before it runs: its shape and, for the small ones that describe shapes, its value."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from stillflow.graph.errors import OpError
from stillflow.graph.registry import registered_shapes
from stillflow.graph.shapes import Dim, Shape

if TYPE_CHECKING:
    from stillflow.graph.operation import Operation
    from stillflow.graph.tensor import Tensor

_LARGEST_INFERRED_VALUE = 1024
_LARGEST_USED_CONSTANT = 1 << 20  # A file can claim any size at no cost.

# An array; for integers that are only partly known, an object array with None in the gaps; or None.
Known = np.ndarray | None


class Spec:
    """An input as a shape rule sees it."""

    __slots__ = ("dtype", "shape", "tensor")

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor
        self.shape = tensor.static_shape
        self.dtype = tensor.dtype.base_dtype

    @property
    def value(self) -> Any:
        """The value as a Python number or nested list, or None unless all of it is known."""
        known = self._known()
        return None if known is None or is_partial(known) else known.tolist()

    @property
    def entries(self) -> list[Dim] | None:
        """The elements of an integer vector, with None for each unknown one; None if even their number is unknown."""
        known = self._known()
        if known is not None:
            return known.ravel().tolist()
        size = self.shape.size
        return None if size is None or size > _LARGEST_USED_CONSTANT else [None] * size

    def as_shape(self) -> Shape:
        """The shape that this vector describes."""
        self.shape.with_rank_at_most(1)
        shape = Shape(self.entries)
        if any(size is not None and size < 0 for size in shape.dims or ()):
            raise ValueError(f"Dimension sizes must be >= 0, but the shape is {shape}")
        return shape

    def _known(self) -> Known:
        return evaluate(self.tensor, _is_small, self.tensor.graph.known_values)


def _is_small(op: Operation) -> bool:
    sizes = (output.static_shape.size for output in op.outputs)
    limit = _LARGEST_USED_CONSTANT if op.type == "Const" else _LARGEST_INFERRED_VALUE
    return all(size is not None and size <= limit for size in sizes)


def is_partial(known: np.ndarray) -> bool:
    return known.dtype == object and any(item is None for item in known.flat)


def evaluate(tensor: Tensor, usable: Callable[[Operation], bool], known: dict[Tensor, Known]) -> Known:
    """Works out a tensor's value through the usable ops before it, and notes each result in `known`."""
    stack = [tensor]
    while stack:
        op = stack[-1].op
        if stack[-1] in known:
            stack.pop()
            continue
        needed = op.rule.inputs_for_known_values(op) if usable(op) else None
        missing = [source for source in needed or () if source not in known]
        if missing:
            stack.extend(missing)
            continue
        values = None if needed is None else op.rule.known_values(op, [known[source] for source in needed])
        known.update(zip(op.outputs, values or [None] * len(op.outputs)))
    return known[tensor]


def infer_shapes(op: Operation) -> None:
    try:
        shapes = op.rule.inferred_shapes([Spec(tensor) for tensor in op.inputs])
    except (ValueError, OpError) as error:
        given = ", ".join(str(tensor.static_shape) for tensor in op.inputs)
        raise ValueError(f"{error} for '{op.name}' (op: '{op.type}') with input shapes: {given}.") from None
    for output, shape in zip(op.outputs, shapes, strict=True):
        output.static_shape = shape
    if registered := registered_shapes.get(op.type):
        for output, refined in zip(op.outputs, registered(op), strict=True):
            output.set_shape(refined)

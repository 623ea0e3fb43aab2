"""Arguments that have an entry for each axis of an image."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.graph.conversion import is_tensor
from stillflow.ops import Tensor, raw
from stillflow.ops.nn.windows import Layout

_FORMATS = {1: ("NWC", "NCW"), 2: ("NHWC", "NCHW"), 3: ("NDHWC", "NCDHW")}


def format_for(data_format: str | None, spatial_rank: int) -> str:
    """The format of this rank that has its channels where the given one does."""
    if spatial_rank not in _FORMATS:
        raise ValueError(f"Input tensor must be of rank 3, 4 or 5 but was {spatial_rank + 2}.")
    if data_format is not None and not any(data_format in pair for pair in _FORMATS.values()):
        raise ValueError(f"{data_format!r} is not a data_format such as 'NHWC' or 'NCHW'")
    return _FORMATS[spatial_rank][(data_format or "").startswith("NC")]


def spatial_rank_of(*tensors: Tensor) -> int:
    for tensor in tensors:
        if tensor.static_shape.rank is not None:
            return tensor.static_shape.rank - 2
    raise ValueError("The rank of the input must be known.")


def per_axis(value: Any, data_format: str, name: str) -> list[Any]:
    """Takes one number, one for each spatial axis, or one for each axis. None means 1."""
    if is_tensor(value):
        raise TypeError(f"Expected list for '{name}' argument, not {value!r}.")
    values = [1] if value is None else list(value) if np.iterable(value) else [value]
    rank = len(data_format)
    if len(values) == rank:
        return values
    if len(values) not in (1, rank - 2):
        raise ValueError(f"{name} should be of length 1, {rank - 2} or {rank} but was {len(values)}")
    return Layout(data_format).join(1, values * (rank - 2) if len(values) == 1 else values, 1)


def per_spatial_axis(value: Any, data_format: str, name: str) -> Sequence[Any]:
    return Layout(data_format).split(per_axis(value, data_format, name))[1]


class Line:
    """Treats sequences as images with a height of 1."""

    def __init__(self, data_format: str | None) -> None:
        self.data_format = format_for(data_format, 2)
        self.axis = self.data_format.index("H")

    def per_axis(self, value: Any, name: str) -> list[Any]:
        values = per_axis(value, format_for(self.data_format, 1), name)
        return [*values[: self.axis], 1, *values[self.axis :]]

    def as_image(self, sequence: Any) -> Tensor:
        return raw.ExpandDims(sequence, self.axis)

    def from_image(self, image: Tensor) -> Tensor:
        return raw.Squeeze(image, squeeze_dims=[self.axis])

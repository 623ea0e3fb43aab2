"""`inplace_ops`: a tensor with some of its rows changed. The original stays as it is."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import zeros, zeros_like
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import int32
from stillflow.ops import Tensor, raw


def _changed(scatter: Any, x: Any, i: Any, v: Any) -> Tensor:
    """`i` is one row, a vector of them, or None for the whole tensor."""
    x = convert_to_tensor(x)
    v = convert_to_tensor(v, x.dtype)
    if i is None:
        return scatter(raw.ExpandDims(x, 0), [[0]], raw.ExpandDims(v, 0))[0]
    rows = cast(i, int32)
    if rows.static_shape.rank == 0:
        rows, v = raw.ExpandDims(rows, 0), raw.ExpandDims(v, 0)
    return scatter(x, raw.ExpandDims(raw.FloorMod(rows, raw.Shape(x)[0]), -1), v)


def inplace_update(x: Any, i: Any, v: Any) -> Tensor:
    return _changed(raw.TensorScatterUpdate, x, i, v)


def inplace_add(x: Any, i: Any, v: Any) -> Tensor:
    return _changed(raw.TensorScatterAdd, x, i, v)


def inplace_sub(x: Any, i: Any, v: Any) -> Tensor:
    return _changed(raw.TensorScatterSub, x, i, v)


def empty(shape: Any, dtype: Any, init: bool = False, name: str | None = None) -> Tensor:
    """Zeros, which serve as well where any values would do."""
    return zeros(shape, dtype, name)


def empty_like(x: Any, init: bool | None = None) -> Tensor:
    return zeros_like(x)

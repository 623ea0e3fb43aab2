"""Taking parts of a tensor, by position or by condition."""

from typing import Any

from stillflow.api.array.constants import ones_like
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, indexing, raw

newaxis = None


def slice(input_: Any, begin: Any, size: Any, name: str | None = None) -> Tensor:
    return raw.Slice(input_, begin, size, name=name)


def strided_slice(
    input_: Any,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: str | None = None,
) -> Tensor:
    masks = dict(zip(indexing.MASKS, (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)))
    bounds = [begin, end, ones_like(begin) if strides is None else strides]
    return indexing.strided_slice(input_, bounds, masks, var, name)


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """Chooses between `x` and `y` with no broadcasting; without them, the coordinates of the true elements."""
    return _coordinates(condition, x, y, name) if x is None or y is None else select(condition, x, y, name)


def where_v2(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """`where`, with broadcasting."""
    return _coordinates(condition, x, y, name) if x is None or y is None else raw.SelectV2(condition, x, y, name=name)


def _coordinates(condition: Any, x: Any, y: Any, name: str | None) -> Tensor:
    if x is not None or y is not None:
        raise ValueError("x and y must both be non-None or both be None.")
    with name_scope(name, "Where", [condition]) as scope:
        return raw.Where(convert_to_tensor(condition, name="condition"), name=scope)


def select(condition: Any, t: Any, e: Any, name: str | None = None) -> Tensor:
    return raw.Select(condition, t, e, name=name)


def setdiff1d(x: Any, y: Any, index_dtype: Any = dtypes.int32, name: str | None = None) -> Any:
    """The elements of `x` that `y` lacks, and their positions."""
    return raw.ListDiff(x, y, out_idx=index_dtype, name=name)


def listdiff(x: Any, y: Any, out_idx: Any = None, name: str | None = None) -> Any:
    return raw.ListDiff(x, y, out_idx=out_idx, name=name)


def unravel_index(indices: Any, dims: Any, name: str | None = None) -> Tensor:
    return raw.UnravelIndex(indices, dims, name=name)

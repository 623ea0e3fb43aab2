"""Sorting, ranking and searching."""

from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Spec, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


def top_k(input: Any, k: Any = 1, sorted: bool = True, name: str | None = None) -> Any:
    """The `values` and `indices` of the k largest along the last axis; of equals, the first comes first."""
    return raw.TopKV2(input, k, sorted=sorted, name=name)


def in_top_k(predictions: Any, targets: Any, k: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "in_top_k", [predictions, targets]):
        return raw.InTopKV2(predictions, targets, k, name=name)


def nth_element(input: Any, n: Any, reverse: bool = False, name: str | None = None) -> Tensor:
    return raw.NthElement(input, n, reverse=reverse, name=name)


def sort(values: Any, axis: Any = -1, direction: str = "ASCENDING", name: str | None = None) -> Tensor:
    with name_scope(name, "sort", [values]):
        return _sort(values, axis, direction, wants_indices=False)


def argsort(
    values: Any, axis: Any = -1, direction: str = "ASCENDING", stable: bool = False, name: str | None = None
) -> Tensor:
    """Always stable."""
    with name_scope(name, "argsort", [values]):
        return _sort(values, axis, direction, wants_indices=True)


def _sort(values: Any, axis: Any, direction: str, wants_indices: bool) -> Tensor:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"{direction} should be one of ASCENDING, DESCENDING")
    values, axis = convert_to_tensor(values, name="values"), Spec(convert_to_tensor(axis, name="axis")).value
    if not isinstance(axis, int | float):
        raise ValueError("axis must be a constant scalar")
    axis, ascending = int(axis), direction == "ASCENDING"
    keys = _swap_with_last(_reverse_order(values) if ascending else values, axis)
    top = raw.TopKV2(keys, shape_of(values)[axis])
    result = _swap_with_last(top.indices if wants_indices else top.values, axis)
    result.set_shape(values.static_shape)
    return _reverse_order(result) if ascending and not wants_indices else result


def _reverse_order(x: Tensor) -> Tensor:
    """Its own inverse. Negating an integer could overflow."""
    return x.dtype.min + x.dtype.max - x if x.dtype.is_integer else -x


def _swap_with_last(x: Tensor, axis: int) -> Tensor:
    if axis == -1 or axis + 1 == x.static_shape.rank:
        return x
    axes = raw.Range(0, raw.Rank(x), 1)
    return raw.Transpose(x, raw.DynamicStitch([axes, axes[axis], axes[-1]], [axes, axes[-1], axes[axis]]))


def searchsorted(
    sorted_sequence: Any, values: Any, side: str = "left", out_type: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """Searches along the last axis; the other axes pair each row of values with a sequence."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be either 'right' or 'left'. Saw: {side}.")
    search = raw.LowerBound if side == "left" else raw.UpperBound
    sorted_sequence, values = convert_to_tensor(sorted_sequence), convert_to_tensor(values)
    found = search(_as_matrix(sorted_sequence), _as_matrix(values), out_type=out_type, name=name)
    return raw.Reshape(found, shape_of(values))


def _as_matrix(x: Tensor) -> Tensor:
    shape = shape_of(x)
    return raw.Reshape(x, [raw.Prod(shape[:-1], 0), shape[-1]])

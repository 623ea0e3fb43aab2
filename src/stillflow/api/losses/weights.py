"""How labels, predictions and weights are matched up, for losses and metrics alike."""

from collections.abc import Callable
from typing import Any

from stillflow.api.array.constants import ones_like
from stillflow.api.control_flow.branches import cond
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.ops import Operation, Tensor, raw

_MISMATCH = "weights can not be broadcast to values."


def broadcast_checks(weights: Tensor, values: Tensor) -> list[Operation]:
    """Weights are a scalar, or have the values' rank with 1 for any size. Empty if the static shapes settle that."""
    ours, theirs = weights.static_shape.dims, values.static_shape.dims
    if ours == ():
        return []
    if ours is not None and theirs is not None:
        shapes = f"values.shape={values.get_shape()}. weights.shape={weights.get_shape()}."
        if len(ours) != len(theirs):
            raise ValueError(f"{_MISMATCH} values.rank={len(theirs)}. weights.rank={len(ours)}. {shapes}")
        if None not in ours + theirs:
            for axis, (size, wanted) in enumerate(zip(ours, theirs)):
                if size not in (1, wanted):
                    raise ValueError(f"{_MISMATCH} Mismatch at dim {axis}. {shapes}")
            return []
    given, full = raw.Shape(weights), raw.Shape(values)
    rank = raw.Size(given)
    aligned = raw.ConcatV2([given, full], 0)[: raw.Size(full)]  # as long as `full`, whatever the two ranks
    fits = raw.Equal(rank, raw.Size(full)) & raw.All(raw.Equal(aligned, 1) | raw.Equal(aligned, full), 0)
    shown = [_MISMATCH, "weights.shape=", weights.name, given, "values.shape=", values.name, full]
    return [raw.Assert(raw.Equal(rank, 0) | fits, shown, summarize=8)]


def assert_broadcastable(weights: Any, values: Any) -> Operation:
    with name_scope(None, "assert_broadcastable", [weights, values]):
        checks = broadcast_checks(convert_to_tensor(weights, name="weights"), convert_to_tensor(values, name="values"))
        return checks[0] if checks else raw.NoOp()


def broadcast_weights(weights: Any, values: Any) -> Tensor:
    with name_scope(None, "broadcast_weights", [weights, values]) as scope:
        values = convert_to_tensor(values, name="values")
        weights = convert_to_tensor(weights, values.dtype.base_dtype, "weights")
        with control_dependencies(broadcast_checks(weights, values)):
            return raw.Mul(weights, ones_like(values), name=scope)


def rank_of(tensor: Tensor) -> Any:
    """A number if it is known, and otherwise a tensor."""
    rank = tensor.static_shape.rank
    return raw.Rank(tensor) if rank is None else rank


def changed_if(gap: Any, wanted: int, change: Callable[[Tensor], Tensor], tensor: Tensor) -> Tensor:
    """Applies `change` if a difference of ranks is the one wanted, which may only show in a run."""
    if is_tensor(gap):
        return cond(raw.Equal(gap, wanted), lambda: change(tensor), lambda: tensor)
    return change(tensor) if gap == wanted else tensor


def squeezed_if(gap: Any, wanted: int, tensor: Tensor) -> Tensor:
    if tensor.static_shape.rank == 0 or tensor.static_shape[-1] not in (1, None):
        return tensor
    return changed_if(gap, wanted, lambda x: raw.Squeeze(x, squeeze_dims=[-1]), tensor)


def remove_squeezable_dimensions(
    labels: Any, predictions: Any, expected_rank_diff: int = 0, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """Drops a last axis of size 1 from whichever has one axis too many."""
    with name_scope(name, "remove_squeezable_dimensions", [labels, predictions]):
        predictions, labels = convert_to_tensor(predictions), convert_to_tensor(labels)
        gap = rank_of(predictions) - rank_of(labels)
        return squeezed_if(gap, expected_rank_diff - 1, labels), squeezed_if(gap, expected_rank_diff + 1, predictions)


def squeeze_or_expand(predictions: Any, labels: Any, weights: Any) -> tuple[Any, Any, Any]:
    """Also gives the weights the predictions' rank, where a last axis of size 1 makes the difference."""
    predictions = convert_to_tensor(predictions)
    if labels is not None:
        labels, predictions = remove_squeezable_dimensions(labels, predictions)
        predictions.get_shape().assert_is_compatible_with(labels.get_shape())
    if weights is not None and (weights := convert_to_tensor(weights)).static_shape.rank != 0:
        rank = rank_of(weights)
        gap = rank - rank_of(predictions)
        if is_tensor(rank):
            gap *= raw.Minimum(rank, 1)  # A scalar stays one.
        weights = changed_if(gap, -1, lambda x: raw.ExpandDims(x, -1), squeezed_if(gap, 1, weights))
    return predictions, labels, weights

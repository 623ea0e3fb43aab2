"""The cross entropy of a batch of sequences."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stillflow.api.math.reductions import count_nonzero, reduce_sum
from stillflow.api.nn.losses import sparse_softmax_cross_entropy_with_logits
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def sequence_loss(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Callable[..., Tensor] | None = None,
    name: str | None = None,
) -> Tensor:
    """An average divides by the sum of the weights, and a "sum" by the number of weights that are not zero."""
    if callable(sum_over_timesteps):  # The function came sixth until the two sums were added.
        softmax_loss_function, sum_over_timesteps = sum_over_timesteps, False
    logits, targets, weights = map(convert_to_tensor, (logits, targets, weights))
    if logits.static_shape.rank != 3:
        raise ValueError("Logits must be a [batch_size x sequence_length x logits] tensor")
    for label, tensor in ("Targets", targets), ("Weights", weights):
        if tensor.static_shape.rank != 2:
            raise ValueError(f"{label} must be a [batch_size x sequence_length] tensor")
    averaged = average_across_batch, average_across_timesteps
    summed = sum_over_batch, sum_over_timesteps
    if any(averaged) and any(summed):
        axes = "batch", "timesteps"
        raise ValueError(
            f"average_across_{axes[not averaged[0]]} and sum_over_{axes[not summed[0]]} cannot be set to True at "
            "same time."
        )
    with name_scope(name, "sequence_loss", [logits, targets, weights]):
        shape = raw.Shape(logits)
        rows, labels = raw.Reshape(logits, [-1, logits.static_shape[2] or shape[2]]), raw.Reshape(targets, [-1])
        if softmax_loss_function is None or Change.SEQUENCE_LOSS_KEYWORDS:
            losses = (softmax_loss_function or sparse_softmax_cross_entropy_with_logits)(labels=labels, logits=rows)
        else:
            losses = softmax_loss_function(labels, rows)
        losses = raw.Reshape(losses * raw.Reshape(weights, [-1]), shape[:2])
        if not (reduced := [axis for axis in (0, 1) if averaged[axis] or summed[axis]]):
            return losses
        total = reduce_sum(weights, reduced) if any(averaged) else count_nonzero(weights, reduced, dtype=losses.dtype)
        return raw.DivNoNan(reduce_sum(losses, reduced), total)

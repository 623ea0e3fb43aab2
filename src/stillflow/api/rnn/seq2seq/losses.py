"""The loss of a sequence, and of a model built once for each bucket of lengths."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.math.reductions import reduce_sum
from stillflow.api.nn.losses import sparse_softmax_cross_entropy_with_logits
from stillflow.api.variables.open_scopes import get_variable_scope
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw

LossFunction = Callable[..., Tensor]


def _step_loss(function: LossFunction | None, logits: Any, labels: Any) -> Tensor:
    if function is None:
        return sparse_softmax_cross_entropy_with_logits(labels=raw.Reshape(labels, [-1]), logits=logits)
    if Change.SEQUENCE_LOSS_KEYWORDS:
        return function(labels=labels, logits=logits)
    return function(labels, logits) if Change.SEQUENCE_LOSS_LABELS_FIRST else function(logits, labels)


def sequence_loss_by_example(
    logits: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    average_across_timesteps: bool = True,
    softmax_loss_function: LossFunction | None = None,
    name: str | None = None,
) -> Tensor:
    """Each sequence's weighted cross entropy, summed or averaged over its steps."""
    if not len(logits) == len(targets) == len(weights):
        raise ValueError(
            f"Lengths of logits, weights, and targets must be the same {len(logits)}, {len(weights)}, {len(targets)}."
        )
    with name_scope(name, "sequence_loss_by_example", [*logits, *targets, *weights]):
        total = raw.AddN(
            [_step_loss(softmax_loss_function, *step) * weight for *step, weight in zip(logits, targets, weights)]
        )
        return total / (raw.AddN(list(weights)) + 1e-12) if average_across_timesteps else total


def sequence_loss(
    logits: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: LossFunction | None = None,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "sequence_loss", [*logits, *targets, *weights]):
        total = reduce_sum(
            sequence_loss_by_example(logits, targets, weights, average_across_timesteps, softmax_loss_function)
        )
        return total / raw.Cast(raw.Shape(targets[0])[0], DstT=total.dtype) if average_across_batch else total


def model_with_buckets(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    buckets: Sequence[tuple[int, int]],
    seq2seq: Callable[[Any, Any], Any],
    softmax_loss_function: LossFunction | None = None,
    per_example_loss: bool = False,
    name: str | None = None,
) -> tuple[list[Any], list[Tensor]]:
    """The outputs and the loss for each pair of lengths, all with the same weights."""
    for what, steps, side in ("encoder_inputs", encoder_inputs, 0), ("targets", targets, 1), ("weights", weights, 1):
        if len(steps) < buckets[-1][side]:
            raise ValueError(
                f"Length of {what} ({len(steps)}) must be at least that of last bucket ({buckets[-1][side]})."
            )
    loss: LossFunction = sequence_loss_by_example if per_example_loss else sequence_loss
    outputs, losses = [], []
    with name_scope(name, "model_with_buckets", [*encoder_inputs, *decoder_inputs, *targets, *weights]):
        for index, (source_length, length) in enumerate(buckets):
            with variable_scope(get_variable_scope(), reuse=True if index else None):
                outputs.append(seq2seq(encoder_inputs[:source_length], decoder_inputs[:length])[0])
                losses.append(
                    loss(outputs[-1], targets[:length], weights[:length], softmax_loss_function=softmax_loss_function)
                )
    return outputs, losses

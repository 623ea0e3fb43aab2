"""Losses that set the true classes against a sample of the others."""

import functools
from collections.abc import Callable
from typing import Any

from stillflow.api.gather.embeddings import embedding_lookup
from stillflow.api.random.candidates import compute_accidental_hits, log_uniform_candidate_sampler
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of, zeros_like


def _inputs_may_come_first(loss: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """As they did in 0.x. Labels are nearly always integers, which shows the order."""

    @functools.wraps(loss)
    def call(*args: Any, **kwargs: Any) -> Tensor:
        if len(args) == 3 and "labels" in kwargs:
            return loss(*args[:2], inputs=args[2], **kwargs)
        if len(args) > 3:
            third, fourth = map(convert_to_tensor, args[2:4])
            is_old = not third.dtype.is_integer and (fourth.dtype.is_integer or not Change.LABELS_BEFORE_LOGITS)
            args = (*args[:2], *((fourth, third) if is_old else (third, fourth)), *args[4:])
        return loss(*args, **kwargs)

    return call


def _true_and_sampled_logits(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int,
    sampled_values: Any,
    remove_accidental_hits: bool,
    partition_strategy: str,
    seed: int | None = None,
    subtract_log_q: bool = True,
) -> tuple[Tensor, Tensor]:
    """The two are kept apart throughout, since joining and cutting them would cost more than the arithmetic."""
    labels, inputs = raw.Cast(labels, DstT=dtypes.int64), convert_to_tensor(inputs)
    if sampled_values is None:
        sampled_values = log_uniform_candidate_sampler(labels, num_true, num_sampled, True, num_classes, seed)
    sampled, true_counts, sampled_counts = (raw.StopGradient(part) for part in sampled_values)
    sampled, true = raw.Cast(sampled, DstT=dtypes.int64), raw.Reshape(labels, [-1])

    def rows(table: Any, ids: Tensor) -> Tensor:
        found = embedding_lookup(table, ids, partition_strategy)
        return found if found.dtype.base_dtype is inputs.dtype.base_dtype else raw.Cast(found, DstT=inputs.dtype)

    def offsets(ids: Tensor, counts: Tensor, shape: list[int]) -> Tensor:
        found = raw.Reshape(rows(biases, ids), shape)
        return found - raw.Cast(raw.Log(counts), DstT=inputs.dtype) if subtract_log_q else found

    true_rows = raw.Reshape(rows(weights, true), [-1, num_true, shape_of(inputs)[1]])
    true_logits = raw.Sum(true_rows * raw.ExpandDims(inputs, 1), 2) + offsets(true, true_counts, [-1, num_true])
    products = raw.MatMul(inputs, rows(weights, sampled), transpose_b=True)
    sampled_logits = products + offsets(sampled, sampled_counts, [-1])
    # A single row of labels serves the whole batch.
    true_logits.set_shape([(inputs if labels.static_shape[0] == 1 else labels).static_shape[0], num_true])
    sampled_logits.set_shape([None, sampled.static_shape.size])
    if remove_accidental_hits:
        hit_rows, hit_columns, least = compute_accidental_hits(labels, sampled, num_true)
        places = raw.Pack([hit_rows, raw.Cast(hit_columns, DstT=dtypes.int32)], axis=1)
        least = raw.Cast(least, DstT=inputs.dtype)
        sampled_logits += raw.SparseToDense(places, shape_of(products), least, 0, validate_indices=False)
    return true_logits, sampled_logits


def _with_targets(true: Tensor, sampled: Tensor, num_true: int) -> tuple[Tensor, Tensor]:
    targets = raw.ConcatV2([zeros_like(true) + 1 / num_true, zeros_like(sampled)], 1)
    return raw.ConcatV2([true, sampled], 1), targets


def compute_sampled_logits(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    subtract_log_q: bool = True,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str | None = None,
    seed: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The logits of the true classes and then of the sampled ones, and their targets."""
    with name_scope(name, "compute_sampled_logits", [weights, biases, labels, inputs]):
        sampling = num_sampled, num_classes, num_true, sampled_values, remove_accidental_hits, partition_strategy, seed
        logits = _true_and_sampled_logits(weights, biases, labels, inputs, *sampling, subtract_log_q)
        return _with_targets(*logits, num_true)


@_inputs_may_come_first
def nce_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str | None = "nce_loss",
) -> Tensor:
    with name_scope(name, "nce_loss", [weights, biases, labels, inputs]):
        sampling = num_sampled, num_classes, num_true, sampled_values, remove_accidental_hits, partition_strategy
        true, sampled = _true_and_sampled_logits(weights, biases, labels, inputs, *sampling)
        true_losses = raw.Softplus(-true)
        if num_true > 1:
            true_losses += (1 - 1 / num_true) * true
        return raw.Sum(true_losses, 1) + raw.Sum(raw.Softplus(sampled), 1)


@_inputs_may_come_first
def sampled_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str | None = "sampled_softmax_loss",
    seed: int | None = None,
) -> Tensor:
    with name_scope(name, "sampled_softmax_loss", [weights, biases, labels, inputs]):
        sampling = num_sampled, num_classes, num_true, sampled_values, remove_accidental_hits, partition_strategy, seed
        logits = _true_and_sampled_logits(weights, biases, labels, inputs, *sampling)
        return raw.SoftmaxCrossEntropyWithLogits(*_with_targets(*logits, num_true)).loss

"""Losses that are weighted, reduced, and added to a collection."""

from typing import Any

from stillflow.api.arguments import either
from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones_like
from stillflow.api.losses import terms
from stillflow.api.losses.collected import add_loss
from stillflow.api.losses.weights import broadcast_checks, rank_of, remove_squeezable_dimensions, squeezed_if
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.nn.losses import sparse_softmax_cross_entropy_with_logits
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.releases import Change
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.ops import Spec, Tensor, raw


class Reduction:
    NONE = "none"
    SUM = "weighted_sum"
    MEAN = "weighted_mean"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"

    @classmethod
    def all(cls) -> tuple[str, ...]:
        by_nonzero = cls.SUM_OVER_NONZERO_WEIGHTS, cls.SUM_BY_NONZERO_WEIGHTS
        return cls.NONE, cls.SUM, cls.MEAN, cls.SUM_OVER_BATCH_SIZE, *by_nonzero

    @classmethod
    def validate(cls, key: Any) -> None:
        if key not in cls.all():
            raise ValueError(f"Invalid Reduction Key {key}.")


def presence(weights: Tensor) -> Tensor:
    return cast(raw.NotEqual(weights, 0), dtypes.float32)


def _spread_total(amounts: Tensor, losses: Tensor) -> Tensor:
    """The sum of the amounts, as if broadcast to the losses."""
    if amounts.static_shape.rank == 0:
        return amounts * cast(raw.Size(losses), dtypes.float32)
    return reduce_sum(amounts * ones_like(losses))


def _reduced(losses: Tensor, weights: Tensor, reduction: str) -> Tensor:
    is_plain = weights.static_shape.rank == 0 and weights.op.type == "Const" and Spec(weights).value == 1
    weighted = losses if is_plain else losses * weights
    if reduction == Reduction.NONE:
        return weighted
    total = reduce_sum(weighted)
    if reduction == Reduction.SUM:
        return total
    if is_plain or reduction == Reduction.SUM_OVER_BATCH_SIZE:
        count = cast(raw.Size(losses), dtypes.float32)
    else:
        count = _spread_total(weights if reduction == Reduction.MEAN else presence(weights), losses)
    return raw.DivNoNan(total, count, name="value")


def compute_weighted_loss(
    losses: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """Works in float32, and returns the losses' own dtype."""
    Reduction.validate(reduction)
    with name_scope(scope, "weighted_loss", [losses, weights]):
        losses, weights = convert_to_tensor(losses), cast(weights, dtypes.float32)
        with control_dependencies(broadcast_checks(weights, losses)):
            loss = cast(_reduced(cast(losses, dtypes.float32), weights, reduction), losses.dtype)
        add_loss(loss, loss_collection)
        return loss


def absolute_difference(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    terms.check_given(labels=labels, predictions=predictions)
    with name_scope(scope, "absolute_difference", [labels, predictions, weights]) as scope:
        losses = terms.absolute(labels, predictions)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def cosine_distance(
    labels: Any,
    predictions: Any,
    axis: int | None = None,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
    dim: int | None = None,
) -> Tensor:
    """Of vectors that already have unit length."""
    terms.check_given(labels=labels, predictions=predictions)
    with name_scope(scope, "cosine_distance_loss", [labels, predictions, weights]) as scope:
        losses = terms.cosine(labels, predictions, either("axis", axis, "dim", dim))
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def hinge_loss(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    terms.check_given(labels=labels, logits=logits)
    with name_scope(scope, "hinge_loss", [labels, logits, weights]) as scope:
        losses = terms.hinge(labels, logits)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def huber_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    delta: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    terms.check_given(labels=labels, predictions=predictions)
    with name_scope(scope, "huber_loss", [labels, predictions, weights]) as scope:
        losses = terms.huber(labels, predictions, delta)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def log_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    epsilon: Any = 1e-7,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    terms.check_given(labels=labels, predictions=predictions)
    with name_scope(scope, "log_loss", [labels, predictions, weights]) as scope:
        losses = terms.logarithmic(labels, predictions, epsilon)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    terms.check_given(labels=labels, predictions=predictions)
    with name_scope(scope, "mean_squared_error", [labels, predictions, weights]) as scope:
        losses = terms.squared(labels, predictions)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def sigmoid_cross_entropy(
    multi_class_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    terms.check_given(multi_class_labels=multi_class_labels, logits=logits)
    with name_scope(scope, "sigmoid_cross_entropy_loss", [multi_class_labels, logits, weights]) as scope:
        losses = terms.sigmoid(multi_class_labels, logits, label_smoothing)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def softmax_cross_entropy(
    onehot_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    terms.check_given(onehot_labels=onehot_labels, logits=logits)
    with name_scope(scope, "softmax_cross_entropy_loss", [onehot_labels, logits, weights]) as scope:
        losses = terms.softmax(onehot_labels, logits, label_smoothing)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def sparse_softmax_cross_entropy(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    terms.check_given(labels=labels, logits=logits)
    with name_scope(scope, "sparse_softmax_cross_entropy_loss", [labels, logits, weights]) as scope:
        labels, logits = remove_squeezable_dimensions(labels, logits, expected_rank_diff=1)
        weights = convert_to_tensor(weights)
        weights = squeezed_if(rank_of(weights) - rank_of(labels), 1, weights)
        losses = sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name="xentropy")
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def mean_pairwise_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
) -> Tensor:
    """For each example, the mean over pairs of its elements of the squared error in their difference; summed."""
    terms.check_given(labels=labels, predictions=predictions)
    with name_scope(scope, "mean_pairwise_squared_error", [labels, predictions, weights]):
        (labels, predictions), weights = terms.paired(labels, predictions), cast(weights, dtypes.float32)
        with control_dependencies(broadcast_checks(weights, labels)):
            errors = predictions - labels
            present = presence(weights) * ones_like(errors)
        axes = raw.Range(1, rank_of(errors), 1)
        count, total, squares = (reduce_sum(each, axes, True) for each in (present, errors, raw.Square(errors)))
        others = raw.Maximum(count - 1, 0) if Change.PAIRS_OF_DISTINCT_ELEMENTS else count
        per_example = 2 * (raw.DivNoNan(squares, others) - raw.DivNoNan(raw.Square(total), count * others))
        loss = reduce_sum(per_example * weights, name="value")
        add_loss(loss, loss_collection)
        return loss

"""`contrib.losses`, which take the predictions first, and weights for the leading axes only."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from stillflow.api.arguments import either
from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones_like
from stillflow.api.losses import collected, terms
from stillflow.api.losses.weighted import presence
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.nn.losses import sparse_softmax_cross_entropy_with_logits
from stillflow.api.slim.arg_scope import add_arg_scope
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw

_RENAMED = {"weight": "weights", "target": "labels", "targets": "labels"}

add_loss = add_arg_scope(collected.add_loss)


def _old_keywords(loss: Callable[..., Tensor]) -> Callable[..., Tensor]:
    @functools.wraps(loss)
    def call(*args: Any, **kwargs: Any) -> Tensor:
        for old in _RENAMED.keys() & kwargs.keys():
            given = dict(zip(inspect.signature(loss).parameters, args), **kwargs)
            given[_RENAMED[old]] = either(_RENAMED[old], given.get(_RENAMED[old]), old, given.pop(old))
            args, kwargs = (), given
        return loss(*args, **kwargs)

    return call


def _known_rank(name: str, tensor: Tensor) -> int:
    if tensor.static_shape.rank is None:
        raise ValueError(f"{name}.get_shape().ndims cannot be None")
    return tensor.static_shape.rank


def _weighted_total(losses: Tensor, weights: Tensor) -> Tensor:
    trailing = list(range(_known_rank("weights", weights), _known_rank("losses", losses)))
    return reduce_sum(reduce_sum(losses, trailing) * weights)


@_old_keywords
def compute_weighted_loss(losses: Any, weights: Any = 1.0, scope: str | None = None) -> Tensor:
    """Divides by the number of elements whose weight is not zero."""
    with name_scope(scope, "weighted_loss", [losses, weights]):
        losses, weights = convert_to_tensor(losses), cast(convert_to_tensor(weights), dtypes.float32)
        if _known_rank("weights", weights) > 1 and weights.static_shape[-1] in (1, None):
            weights = raw.Squeeze(weights, squeeze_dims=[-1])
        total = _weighted_total(cast(losses, dtypes.float32), weights)
        per_weight = cast(raw.Prod(raw.Shape(losses)[weights.static_shape.rank :], 0), dtypes.float32)
        loss = cast(raw.DivNoNan(total, reduce_sum(presence(weights)) * per_weight, name="value"), losses.dtype)
        add_loss(loss)
        return loss


@_old_keywords
def absolute_difference(predictions: Any, labels: Any = None, weights: Any = 1.0, scope: str | None = None) -> Tensor:
    with name_scope(scope, "absolute_difference", [predictions, labels, weights]) as scope:
        losses = terms.absolute(labels, predictions)
        return compute_weighted_loss(losses, weights, scope)


@_old_keywords
def cosine_distance(
    predictions: Any,
    labels: Any = None,
    axis: int | None = None,
    weights: Any = 1.0,
    scope: str | None = None,
    dim: int | None = None,
) -> Tensor:
    with name_scope(scope, "cosine_distance_loss", [predictions, labels, weights]) as scope:
        losses = terms.cosine(labels, predictions, either("axis", axis, "dim", dim))
        return compute_weighted_loss(losses, weights, scope)


@_old_keywords
def log_loss(
    predictions: Any, labels: Any = None, weights: Any = 1.0, epsilon: Any = 1e-7, scope: str | None = None
) -> Tensor:
    with name_scope(scope, "log_loss", [predictions, labels, weights]) as scope:
        losses = terms.logarithmic(labels, predictions, epsilon)
        return compute_weighted_loss(losses, weights, scope)


@_old_keywords
def mean_squared_error(predictions: Any, labels: Any = None, weights: Any = 1.0, scope: str | None = None) -> Tensor:
    with name_scope(scope, "mean_squared_error", [predictions, labels, weights]) as scope:
        losses = terms.squared(labels, predictions)
        return compute_weighted_loss(losses, weights, scope)


@_old_keywords
def sigmoid_cross_entropy(
    logits: Any, multi_class_labels: Any, weights: Any = 1.0, label_smoothing: float = 0, scope: str | None = None
) -> Tensor:
    with name_scope(scope, "sigmoid_cross_entropy_loss", [logits, multi_class_labels, weights]) as scope:
        losses = terms.sigmoid(multi_class_labels, logits, label_smoothing)
        return compute_weighted_loss(losses, weights, scope)


@_old_keywords
def softmax_cross_entropy(
    logits: Any, onehot_labels: Any, weights: Any = 1.0, label_smoothing: float = 0, scope: str | None = None
) -> Tensor:
    with name_scope(scope, "softmax_cross_entropy_loss", [logits, onehot_labels, weights]) as scope:
        losses = terms.softmax(onehot_labels, logits, label_smoothing)
        return compute_weighted_loss(losses, weights, scope)


@_old_keywords
def sparse_softmax_cross_entropy(logits: Any, labels: Any, weights: Any = 1.0, scope: str | None = None) -> Tensor:
    with name_scope(scope, "sparse_softmax_cross_entropy_loss", [logits, labels, weights]) as scope:
        labels = raw.Reshape(labels, raw.Shape(labels)[:1])
        losses = sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name="xentropy")
        return compute_weighted_loss(losses, weights, scope)


@_old_keywords
def hinge_loss(logits: Any, labels: Any = None, scope: str | None = None) -> Tensor:
    """For each element, and in no collection."""
    with name_scope(scope, "hinge_loss", [logits, labels]):
        return terms.hinge(labels, logits)


@_old_keywords
def mean_pairwise_squared_error(
    predictions: Any, labels: Any = None, weights: Any = 1.0, scope: str | None = None
) -> Tensor:
    """Unlike in `tf.losses`, an element also pairs with itself."""
    with name_scope(scope, "mean_pairwise_squared_error", [predictions, labels, weights]):
        (labels, predictions), weights = (
            terms.paired(labels, predictions),
            cast(convert_to_tensor(weights), dtypes.float32),
        )
        errors = predictions - labels
        rank = _known_rank("diffs", errors)
        present = presence(weights)[(..., *[None] * (rank - _known_rank("weights", weights)))] * ones_like(errors)
        count, total, squares = (
            reduce_sum(each, list(range(1, rank))) for each in (present, errors, raw.Square(errors))
        )
        per_example = 2 * (raw.DivNoNan(squares, count) - raw.DivNoNan(raw.Square(total), raw.Square(count)))
        loss = raw.Identity(_weighted_total(per_example, weights), name="value")
        add_loss(loss)
        return loss

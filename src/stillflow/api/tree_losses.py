"""The losses of `contrib.boosted_trees`. Each comes with an update op, which has nothing to do."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import one_hot
from stillflow.api.control_flow.ordering import no_op
from stillflow.api.losses.weighted import hinge_loss
from stillflow.api.math.clipping import clip_by_value
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.nn.activations import softmax
from stillflow.api.nn.losses import sigmoid_cross_entropy_with_logits
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import float32, int64
from stillflow.graph.scopes import name_scope
from stillflow.ops import Operation, Tensor, raw

Loss = tuple[Tensor, Operation]


def per_example_squared_hinge_loss(labels: Any, weights: Any, predictions: Any) -> Loss:
    """In spite of its name, one number: the square of the batch's mean hinge loss."""
    return raw.Square(hinge_loss(labels, predictions, weights)), no_op()


def per_example_logistic_loss(labels: Any, weights: Any, predictions: Any) -> Loss:
    return sigmoid_cross_entropy_with_logits(labels=cast(labels, float32), logits=predictions) * weights, no_op()


def per_example_quantile_regression_loss(labels: Any, weights: Any, predictions: Any, quantile: float) -> Loss:
    """The square of the pinball loss, which has a second derivative."""
    error = cast(labels, float32) - predictions
    loss = raw.Square(raw.Select(error < 0, (1 - quantile) * error, quantile * error))
    return loss if weights is None else loss * weights, no_op()


def per_example_maxent_loss(labels: Any, weights: Any, logits: Any, num_classes: int, eps: float = 1e-15) -> Loss:
    classes = one_hot(raw.Reshape(cast(labels, int64), [-1]), num_classes)
    chance = reduce_sum(classes * softmax(logits), 1, keepdims=True)
    loss = -raw.Log(clip_by_value(chance, eps, 1 - eps))
    return loss if weights is None else loss * weights, no_op()


def per_example_squared_loss(labels: Any, weights: Any, predictions: Any) -> Loss:
    return reduce_sum(raw.SquaredDifference(predictions, labels), 1, keepdims=True) * weights, no_op()


def per_example_exp_loss(
    labels: Any, weights: Any, predictions: Any, name: str | None = None, eps: float = 0.1
) -> Loss:
    """The exponential loss of a vote that goes from -1 to 1 as the probability goes from 0.5 - eps to 0.5 + eps."""
    with name_scope(name, "exp_loss", [labels, predictions]):
        votes = clip_by_value((raw.Sigmoid(predictions) - 0.5) / eps, -1, 1)
        return _exponential(labels, votes) * weights, no_op()


def per_example_full_exp_loss(labels: Any, weights: Any, predictions: Any, name: str | None = None) -> Loss:
    with name_scope(name, "full_exp_loss", [labels, predictions]):
        return _exponential(labels, convert_to_tensor(predictions)) * weights, no_op()


def _exponential(labels: Any, votes: Tensor) -> Tensor:
    labels = cast(labels, float32)
    if not labels.shape.is_compatible_with(votes.shape):
        raise ValueError(f"logits and labels must have the same shape ({votes.shape} vs {labels.shape})")
    return raw.Exp(raw.Select(labels > 0, -votes, votes))

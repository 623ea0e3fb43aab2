"""The loss of each element or example, before weights."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.nn.losses import sigmoid_cross_entropy_with_logits, softmax_cross_entropy_with_logits_v2
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import DType, Tensor, raw


def check_given(**arguments: Any) -> None:
    for name, value in arguments.items():
        if value is None:
            raise ValueError(f"{name} must not be None.")


def paired(labels: Any, predictions: Any, dtype: DType | None = dtypes.float32) -> tuple[Tensor, Tensor]:
    """Both in one dtype, which for None is that of the predictions. Their shapes must agree."""
    predictions = convert_to_tensor(predictions) if dtype is None else cast(predictions, dtype)
    labels = cast(labels, predictions.dtype)
    predictions.get_shape().assert_is_compatible_with(labels.get_shape())
    return labels, predictions


def absolute(labels: Any, predictions: Any) -> Tensor:
    labels, predictions = paired(labels, predictions)
    return raw.Abs(predictions - labels)


def squared(labels: Any, predictions: Any) -> Tensor:
    labels, predictions = paired(labels, predictions)
    return raw.SquaredDifference(predictions, labels)


def cosine(labels: Any, predictions: Any, axis: int | None) -> Tensor:
    if axis is None:
        raise ValueError("You must specify 'axis'.")
    labels, predictions = paired(labels, predictions)
    return 1 - reduce_sum(predictions * labels, [axis], keepdims=True)


def hinge(labels: Any, logits: Any) -> Tensor:
    labels, logits = paired(labels, logits)
    return raw.Relu(1 - (2 * labels - 1) * logits)


def huber(labels: Any, predictions: Any, delta: Any) -> Tensor:
    error = absolute(labels, predictions)
    within = raw.Minimum(error, delta)
    return 0.5 * raw.Square(within) + delta * (error - within)


def logarithmic(labels: Any, predictions: Any, epsilon: Any) -> Tensor:
    labels, predictions = paired(labels, predictions)
    return -labels * raw.Log(predictions + epsilon) - (1 - labels) * raw.Log(1 - predictions + epsilon)


def sigmoid(labels: Any, logits: Any, smoothing: float) -> Tensor:
    labels, logits = paired(labels, logits, None)
    if smoothing > 0:
        labels = labels * (1 - smoothing) + smoothing / 2
    return sigmoid_cross_entropy_with_logits(labels=labels, logits=logits, name="xentropy")


def softmax(labels: Any, logits: Any, smoothing: float) -> Tensor:
    labels, logits = paired(labels, logits, None)
    if smoothing > 0:
        labels = labels * (1 - smoothing) + smoothing / cast(raw.Shape(labels)[-1], logits.dtype)
    labels = raw.StopGradient(labels, name="labels_stop_gradient")
    return softmax_cross_entropy_with_logits_v2(labels=labels, logits=logits, name="xentropy")

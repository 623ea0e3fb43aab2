"""Cross entropies and other losses."""

import math
from typing import Any

from stillflow.api.arguments import either
from stillflow.api.old_calls import ordered_before
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.graph.shapes import Shape, normalize_axis
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of, zeros_like


def l2_loss(t: Any, name: str | None = None) -> Tensor:
    """Half the sum of squares."""
    return raw.L2Loss(t, name=name)


def _labels_and_logits(first: Any, labels: Any, logits: Any, name: str | None) -> tuple[Any, Any, str | None]:
    """From 1.0 both are keywords, so a first argument by position is 0.x's `(logits, labels, name)`."""
    if first is not None:
        if logits is not None and not isinstance(logits, str):
            raise ValueError("Only call a cross entropy with named arguments (labels=..., logits=..., ...)")
        logits, name = first, logits or name
    if labels is None or logits is None:
        raise ValueError("Both labels and logits must be provided.")
    return labels, logits, name


def softmax_cross_entropy_with_logits(
    _sentinel: Any = None,
    labels: Any = None,
    logits: Any = None,
    dim: int = -1,
    name: str | None = None,
    axis: int | None = None,
) -> Tensor:
    """Gives the labels no gradient."""
    if _sentinel is not None and isinstance(logits, int):  # In 0.12 the third parameter is `dim`.
        logits, dim, name = None, logits, dim if isinstance(dim, str) else name
    labels, logits, name = _labels_and_logits(_sentinel, labels, logits, name)
    axis = either("axis", axis, "dim", None if dim == -1 else dim)
    with name_scope(name, "softmax_cross_entropy_with_logits_sg", [logits, labels]) as scope:
        labels = raw.StopGradient(labels, name="labels_stop_gradient")
    return softmax_cross_entropy_with_logits_v2(labels, logits, axis, scope)


def softmax_cross_entropy_with_logits_v2(
    labels: Any, logits: Any, axis: int | None = None, name: str | None = None, dim: int | None = None
) -> Tensor:
    axis = either("axis", axis, "dim", dim)
    with name_scope(name, "softmax_cross_entropy_with_logits", [logits, labels]) as scope:
        logits, labels = convert_to_tensor(logits, name="logits"), convert_to_tensor(labels, name="labels")
        precise = _at_least_float32(logits)
        labels = _cast(labels, precise)
        if axis not in (None, -1):
            precise, labels = _move_to_end(precise, axis), _move_to_end(labels, axis)
        loss = raw.SoftmaxCrossEntropyWithLogits(_as_rows(precise), _as_rows(labels), name=scope).loss
        loss = raw.Reshape(loss, shape_of(precise)[:-1], name="Reshape_2")  # Programs fetch it by this name.
        loss.set_shape(precise.static_shape[:-1])
        return _cast(loss, logits)


def sparse_softmax_cross_entropy_with_logits(
    _sentinel: Any = None, labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    labels, logits, name = _labels_and_logits(_sentinel, labels, logits, name)
    with name_scope(name, "SparseSoftmaxCrossEntropyWithLogits", [labels, logits]):
        labels, logits = convert_to_tensor(labels), convert_to_tensor(logits)
        _check_sparse_labels(labels.static_shape, logits.static_shape)
        precise = _at_least_float32(logits)
        if logits.static_shape.rank == 2:
            return _cast(raw.SparseSoftmaxCrossEntropyWithLogits(precise, labels, name=name).loss, logits)
        checks = []
        if not (labels.static_shape.is_known and logits.static_shape[:-1].is_known):
            shapes = [shape_of(labels), shape_of(logits)[:-1]]
            message = "The shape of labels should equal the shape of logits except for the last dimension"
            checks.append(raw.Assert(raw.All(raw.Equal(*shapes), 0), [message, *shapes], summarize=8))
        with logits.graph.control_dependencies(checks):
            loss = raw.SparseSoftmaxCrossEntropyWithLogits(_as_rows(precise), raw.Reshape(labels, [-1]), name=name).loss
            loss = raw.Reshape(loss, shape_of(labels))
        loss.set_shape(labels.static_shape)
        return _cast(loss, logits)


def _check_sparse_labels(labels: Shape, logits: Shape) -> None:
    if logits.rank == 0:
        raise ValueError("Logits cannot be scalars - received shape [].")
    if labels.rank is not None and logits.rank not in (None, labels.rank + 1):
        raise ValueError(
            f"Rank mismatch: Rank of labels (received {labels.rank}) should equal rank of logits minus 1 "
            f"(received {logits.rank})."
        )
    if not labels.is_compatible_with(logits[:-1]):
        raise ValueError(
            f"Shape mismatch: The shape of labels (received {labels}) should equal the shape of logits except for "
            f"the last dimension (received {logits})."
        )


def _cast(x: Tensor, like: Tensor) -> Tensor:
    return x if x.dtype.base_dtype is like.dtype.base_dtype else raw.Cast(x, DstT=like.dtype)


def _at_least_float32(x: Tensor) -> Tensor:
    return raw.Cast(x, DstT=dtypes.float32) if x.dtype.is_floating and x.dtype.size == 2 else x


def _as_rows(x: Tensor) -> Tensor:
    if x.static_shape.rank == 2:
        return x
    classes = x.static_shape[-1]
    rows = raw.Reshape(x, [-1, shape_of(x)[-1] if classes is None else classes])
    rows.set_shape(Shape([x.static_shape[:-1].size, classes]))
    return rows


def _move_to_end(x: Tensor, axis: Any) -> Tensor:
    rank = x.static_shape.rank
    if rank is not None:
        axis = normalize_axis(axis, rank)
        return raw.Transpose(x, [*range(axis), *range(axis + 1, rank), axis])
    axes = raw.Range(0, raw.Rank(x), 1)
    return raw.Transpose(x, raw.ConcatV2([axes[:axis], axes[axis + 1 :], [axes[axis]]], 0))


def _same_shaped(logits: Any, labels: Any, names: tuple[str, str] = ("logits", "labels")) -> tuple[Tensor, Tensor]:
    logits, labels = convert_to_tensor(logits, name=names[0]), convert_to_tensor(labels, name=names[1])
    if not logits.static_shape.is_compatible_with(labels.static_shape):
        raise ValueError(f"{names[0]} and {names[1]} must have the same shape ({logits.shape} vs {labels.shape})")
    return logits, labels


def sigmoid_cross_entropy_with_logits(
    _sentinel: Any = None, labels: Any = None, logits: Any = None, name: str | None = None, *, targets: Any = None
) -> Tensor:
    labels, logits, name = _labels_and_logits(_sentinel, either("labels", labels, "targets", targets), logits, name)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        logits, labels = _same_shaped(logits, labels)
        # Softplus in two parts, so that a small loss is not rounded away against a large logit.
        is_positive = logits >= 0
        linear = raw.Select(is_positive, logits, zeros_like(logits)) - logits * labels
        return raw.Add(linear, raw.Softplus(raw.Select(is_positive, -logits, logits)), name=scope)


def weighted_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, pos_weight: Any = None, name: str | None = None, targets: Any = None
) -> Tensor:
    """The sigmoid cross entropy, with the term of the positive class weighted."""
    if not Change.LABELS_BEFORE_LOGITS and labels is not None:  # 0.x has no keyword `labels`: this came first.
        labels, logits = logits, labels
    labels = either("labels", labels, "targets", targets)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        logits, labels = _same_shaped(logits, labels)
        weight = 1 + (pos_weight - 1) * labels
        # Softplus in two parts, whose slopes at a logit of zero are both zero, as TensorFlow's are.
        softplus = raw.Softplus(-abs(logits)) + raw.Relu(-logits)
        return raw.Add((1 - labels) * logits, weight * softplus, name=scope)


@ordered_before(Change.LABELS_BEFORE_LOGITS, "log_input targets compute_full_loss name")
def log_poisson_loss(targets: Any, log_input: Any, compute_full_loss: bool = False, name: str | None = None) -> Tensor:
    """With `compute_full_loss`, includes Stirling's approximation of log(targets!)."""
    with name_scope(name, "log_poisson_loss", [log_input, targets]):
        log_input, targets = _same_shaped(log_input, targets, ("log_input", "targets"))
        loss = raw.Exp(log_input) - log_input * targets
        if not compute_full_loss:
            return loss
        stirling = targets * raw.Log(targets) - targets + 0.5 * raw.Log(2 * math.pi * targets)
        return loss + raw.Select((targets >= 0) & (targets <= 1), zeros_like(targets), stirling)

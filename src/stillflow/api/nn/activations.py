"""Activation functions."""

from collections.abc import Callable
from typing import Any

from stillflow.api.arguments import either
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.errors import invalid
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def relu(features: Any, name: str | None = None) -> Tensor:
    return raw.Relu(features, name=name)


def relu6(features: Any, name: str | None = None) -> Tensor:
    return raw.Relu6(features, name=name)


def leaky_relu(features: Any, alpha: Any = 0.2, name: str | None = None) -> Tensor:
    with name_scope(name, "LeakyRelu", [features, alpha]) as scope:
        features = convert_to_tensor(features, name="features")
        if features.dtype.is_integer:
            features = raw.Cast(features, DstT=dtypes.float32)
        if is_tensor(alpha):  # Until 1.13 the slope could be learnt.
            return raw.Maximum(alpha * features, features, name=scope)
        return raw.LeakyRelu(features, alpha=alpha, name=scope)


def crelu(features: Any, name: str | None = None, axis: Any = -1) -> Tensor:
    """The positive and the negative parts, side by side."""
    with name_scope(name, "CRelu", [features]) as scope:
        features = convert_to_tensor(features, name="features")
        return raw.Relu(raw.ConcatV2([features, -features], axis, name=scope))


def elu(features: Any, name: str | None = None) -> Tensor:
    return raw.Elu(features, name=name)


def selu(features: Any, name: str | None = None) -> Tensor:
    return raw.Selu(features, name=name)


def softplus(features: Any, name: str | None = None) -> Tensor:
    return raw.Softplus(features, name=name)


def softsign(features: Any, name: str | None = None) -> Tensor:
    return raw.Softsign(features, name=name)


def swish(features: Any) -> Tensor:
    features = convert_to_tensor(features, name="features")
    return features * raw.Sigmoid(features)


def log_sigmoid(x: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "LogSigmoid", [x]) as scope:
        return raw.Neg(raw.Softplus(-convert_to_tensor(x, name="x")), name=scope)


def softmax(logits: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    return _along_axis(raw.Softmax, logits, either("axis", axis, "dim", dim), name)


def log_softmax(logits: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    return _along_axis(raw.LogSoftmax, logits, either("axis", axis, "dim", dim), name)


def _along_axis(build: Callable[..., Tensor], logits: Any, axis: Any, name: str | None) -> Tensor:
    if isinstance(axis, str):  # Until 0.11 the second parameter was the name.
        axis, name = None, axis
    logits = convert_to_tensor(logits)
    rank = logits.static_shape.rank
    if axis is None or (not is_tensor(axis) and axis in (-1, rank and rank - 1)):
        return build(logits, name=name)
    order = _swap_with_last(logits, axis)
    result = raw.Transpose(build(raw.Transpose(logits, order)), order, name=name or "transpose")
    result.set_shape(logits.static_shape)
    return result


def _swap_with_last(x: Tensor, axis: Any) -> Any:
    """The permutation that exchanges an axis with the last."""
    rank = x.static_shape.rank
    if rank is not None and not is_tensor(axis):
        if not -rank <= axis < rank:
            raise invalid(f"Dimension ({axis}) must be in the range [{-rank}, {rank}) where {rank} is the rank.")
        order = list(range(rank))
        order[axis], order[-1] = order[-1], order[axis]
        return order
    axes = raw.Range(0, raw.Rank(x), 1)
    chosen, last = axes[axis], axes[-1]
    is_chosen, is_last = (raw.Cast(raw.Equal(axes, each), DstT=dtypes.int32) for each in (chosen, last))
    return axes + (is_chosen - is_last) * (last - chosen)

"""`tf.keras.activations`."""

from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.selection import where
from stillflow.api.keras.catalogs import Catalog
from stillflow.api.math import functions
from stillflow.api.math.clipping import clip_by_value
from stillflow.api.nn import activations
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor


def linear(x: Any) -> Any:
    return x


def relu(x: Any, alpha: Any = 0.0, max_value: Any = None, threshold: Any = 0) -> Tensor:
    """`x` above the threshold, up to `max_value`, and a line of slope `alpha` below it."""
    x = convert_to_tensor(x)
    if alpha != 0 and max_value is None and threshold == 0:
        return activations.leaky_relu(x, alpha)
    if threshold != 0:
        result = x * cast(x > threshold, x.dtype)
    else:
        result = activations.relu6(x) if max_value == 6 else activations.relu(x)
    if max_value is not None and (max_value != 6 or threshold != 0):
        result = clip_by_value(result, 0, max_value)
    return result if alpha == 0 else result - alpha * activations.relu(threshold - x)


def elu(x: Any, alpha: Any = 1.0) -> Tensor:
    result = activations.elu(x)
    return result if alpha == 1 else where(result > 0, result, alpha * result)


def selu(x: Any) -> Tensor:
    return activations.selu(x)


def softmax(x: Any, axis: int = -1) -> Tensor:
    x = convert_to_tensor(x)
    if x.static_shape.rank in (0, 1):
        raise ValueError(f"Cannot apply softmax to a tensor that is 1D. Received input: {x}")
    return activations.softmax(x, -1 if x.static_shape.rank == 2 else axis)


def softplus(x: Any) -> Tensor:
    return activations.softplus(x)


def softsign(x: Any) -> Tensor:
    return activations.softsign(x)


def tanh(x: Any) -> Tensor:
    return functions.tanh(x)


def sigmoid(x: Any) -> Tensor:
    return functions.sigmoid(x)


def exponential(x: Any) -> Tensor:
    return functions.exp(x)


def hard_sigmoid(x: Any) -> Tensor:
    return clip_by_value(convert_to_tensor(x) * 0.2 + 0.5, 0.0, 1.0)


_ALL = linear, relu, elu, selu, softmax, softplus, softsign, tanh, sigmoid, exponential, hard_sigmoid
_CATALOG = Catalog("activation function", {function.__name__: function for function in _ALL})


def serialize(activation: Callable[..., Any]) -> str:
    return activation.__name__


def deserialize(name: Any, custom_objects: dict[str, Any] | None = None) -> Any:
    return _CATALOG.deserialize(name, custom_objects)


def get(identifier: Any) -> Any:
    if isinstance(identifier, str):
        return deserialize(identifier)
    return linear if identifier is None else _CATALOG.get(identifier)

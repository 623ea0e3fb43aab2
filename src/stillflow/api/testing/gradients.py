"""Checks a graph's gradients against finite differences, in the default session."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from stillflow.api.gradients.backprop import gradients
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import raw

Jacobians = tuple[np.ndarray, np.ndarray]


def compute_gradient(
    x: Any,
    x_shape: Sequence[Any],
    y: Any,
    y_shape: Sequence[int],
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Iterable[Any] | None = None,
    extra_feed_dict: dict[Any, Any] | None = None,
) -> Jacobians | list[Jacobians]:
    """The symbolic and the numeric Jacobian, or those of each `x` in a list.

    They have a row for each number in `x` and a column for each in `y`. A complex element is two numbers.
    """
    for target in init_targets or ():
        target.run()
    feeds = extra_feed_dict or {}
    if not isinstance(x, list):
        return _jacobians(x, x_shape, y, y_shape, x_init_value, delta, feeds)
    points = [None] * len(x) if x_init_value is None else x_init_value
    return [
        _jacobians(each, shape, y, y_shape, point, delta, feeds)
        for each, shape, point in zip(x, x_shape, points, strict=True)
    ]


def compute_gradient_error(
    x: Any,
    x_shape: Sequence[Any],
    y: Any,
    y_shape: Sequence[int],
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Iterable[Any] | None = None,
    extra_feed_dict: dict[Any, Any] | None = None,
) -> float:
    """The largest difference between the two Jacobians."""
    found = compute_gradient(x, x_shape, y, y_shape, x_init_value, delta, init_targets, extra_feed_dict)
    pairs = found if isinstance(found, list) else [found]
    return max_error(*zip(*pairs))


def _jacobians(
    x: Any, x_shape: Any, y: Any, y_shape: Any, start: Any, delta: float, feeds: dict[Any, Any]
) -> Jacobians:
    for tensor in (x, y):
        if not (tensor.dtype.is_floating or tensor.dtype.is_complex):
            raise TypeError(f"Cannot differentiate {tensor.name}, of type {tensor.dtype.name}")
    x_shape, y_shape = tuple(map(int, x_shape)), tuple(map(int, y_shape))
    point = np.zeros(x_shape, x.dtype.numpy)
    if start is None:
        _numbers(point)[:] = np.random.random_sample(_numbers(point).shape)
    elif np.shape(start) == x_shape:
        point[...] = start
    else:
        raise ValueError(f"x_shape is {x_shape}, but x_init_value has shape {np.shape(start)}")
    feeds, seed = {**feeds, x: point}, np.zeros(y_shape, y.dtype.numpy)
    symbolic, numeric = np.zeros((2, _numbers(point).size, _numbers(seed).size), _numbers(point).dtype)

    with x.graph.as_default():
        dy = raw.Placeholder(dtype=y.dtype, shape=y_shape)
        # Tests give any shape of the right size, such as [1] for a scalar.
        fitted = dy if y.get_shape().is_compatible_with(y_shape) else raw.Reshape(dy, raw.Shape(y))
        dx = convert_to_tensor(gradients(y, x, fitted, unconnected_gradients="zero")[0])

    def gradient() -> np.ndarray:
        found = dx.eval({**feeds, dy: seed})
        if found.shape != x_shape:
            kind = "Gradient" if seed.size else "Empty gradient"
            raise ValueError(f"{kind} has wrong shape: expected {x_shape}, got {found.shape}, for {x.name}")
        return _numbers(found)

    if not seed.size and gradient().any():
        raise ValueError(f"Empty tensor with nonzero gradients for {x.name}")
    for column in range(symbolic.shape[1]):
        _numbers(seed)[column] = 1
        symbolic[:, column] = gradient()
        _numbers(seed)[column] = 0

    value = convert_to_tensor(y)
    for row, centre in enumerate(_numbers(point).copy()):
        _numbers(point)[row] = centre + delta
        above = _numbers(value.eval(feeds))
        _numbers(point)[row] = centre - delta
        numeric[row] = (above - _numbers(value.eval(feeds))) / (2 * delta)
        _numbers(point)[row] = centre
    return symbolic, numeric


def _numbers(array: Any) -> np.ndarray:
    """A flat view, with a complex element as its two parts."""
    return np.ravel(array).view(array.real.dtype)


def compute_gradient_of_function(
    f: Callable[..., Any], x: Sequence[Any], delta: float = 1e-3
) -> tuple[tuple[np.ndarray, ...], ...]:
    """The symbolic Jacobians of `f` for each argument in `x`, and then the numeric ones."""
    if not isinstance(x, list | tuple):
        raise ValueError(f"`x` must be a list or tuple of the arguments of `f`, not {type(x).__name__}")
    tensors = [convert_to_tensor(each) for each in x]
    arguments = [raw.Placeholder(dtype=tensor.dtype.base_dtype, shape=tensor.shape) for tensor in tensors]
    y = convert_to_tensor(f(*arguments))
    feeds = {argument: np.asarray(tensor.eval()) for argument, tensor in zip(arguments, tensors)}
    y_shape = np.shape(y.eval(feeds))
    pairs = [_jacobians(argument, point.shape, y, y_shape, point, delta, feeds) for argument, point in feeds.items()]
    return tuple(zip(*pairs))


def max_error(grad1: Iterable[np.ndarray], grad2: Iterable[np.ndarray]) -> float:
    return np.max([np.abs(first - second).max(initial=0) for first, second in zip(grad1, grad2)], initial=0)

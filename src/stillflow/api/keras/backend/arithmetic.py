"""Products, statistics, choices and random numbers, with Keras's conventions."""

import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.api.array import constants
from stillflow.api.array.casts import cast
from stillflow.api.array.selection import where_v2
from stillflow.api.array.shapes import expand_dims, reshape, squeeze, transpose
from stillflow.api.control_flow.branches import cond
from stillflow.api.keras import settings, state
from stillflow.api.keras.layers.core import product_with
from stillflow.api.linalg.axes import sizes_of
from stillflow.api.linalg.products import matmul, tensordot
from stillflow.api.math import functions, reductions
from stillflow.api.math.clipping import clip_by_value
from stillflow.api.math.functions import maximum
from stillflow.api.math.reductions import reduce_all, reduce_any, reduce_mean, reduce_std, reduce_sum, reduce_variance
from stillflow.api.nn.dropout import dropout
from stillflow.api.random import sampling
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.ops import Tensor


def dot(x: Any, y: Any) -> Tensor:
    """As NumPy's: the last axis of `x` meets the second last of `y`."""
    if (rank := len(y.shape)) == 2:
        return product_with(x, y)
    return tensordot(x, y, [[len(x.shape) - 1], [max(rank - 2, 0)]])


def batch_dot(x: Any, y: Any, axes: Any = None) -> Tensor:
    x, y = convert_to_tensor(x), convert_to_tensor(y)
    x_rank, y_rank = len(x.shape), len(y.shape)
    if axes is None:
        axes = x_rank - 1, y_rank - 2
    left, right = (axes, axes) if isinstance(axes, int) else axes
    left, right = left % x_rank, right % y_rank
    if x_rank == y_rank == 2:
        return expand_dims(reduce_sum(x * y if left == right else transpose(x) * y, right), 1)
    rank = max(x_rank, y_rank)
    x, y = (reshape(t, sizes_of(t) + [1] * (rank - len(t.shape))) if len(t.shape) < rank else t for t in (x, y))
    product = matmul(x, y, adjoint_a=left != rank - 1, adjoint_b=right == rank - 1)
    if x_rank != y_rank:
        first = x_rank + y_rank - 3 if x_rank > y_rank else x_rank - 1
        product = squeeze(product, list(range(first, first + abs(x_rank - y_rank))))
    return product


def as_numbers(x: Any) -> Tensor:
    x = convert_to_tensor(x)
    return cast(x, settings.floatx()) if x.dtype.base_dtype is dtypes.bool else x


def mean(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    return reduce_mean(as_numbers(x), axis, keepdims)


def var(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    return reduce_variance(as_numbers(x), axis, keepdims)


def std(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    return reduce_std(as_numbers(x), axis, keepdims)


def any_of(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    return reduce_any(cast(x, dtypes.bool), axis, keepdims)


def all_of(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    return reduce_all(cast(x, dtypes.bool), axis, keepdims)


def argmax(x: Any, axis: int = -1) -> Tensor:
    return reductions.argmax(x, axis)


def argmin(x: Any, axis: int = -1) -> Tensor:
    return reductions.argmin(x, axis)


def sqrt(x: Any) -> Tensor:
    return functions.sqrt(maximum(x, 0.0))


def power(x: Any, a: Any) -> Tensor:
    return functions.pow(x, a)


def clip(x: Any, min_value: Any, max_value: Any) -> Tensor:
    if isinstance(min_value, numbers.Real) and isinstance(max_value, numbers.Real):
        max_value = max(min_value, max_value)
    return clip_by_value(x, -np.inf if min_value is None else min_value, np.inf if max_value is None else max_value)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = "int32") -> Tensor:
    if stop is None and isinstance(start, numbers.Real):
        start = max(start, 0)
    return cast(constants.range(start, stop, step, name="arange"), dtype)


def switch(condition: Any, then_expression: Any, else_expression: Any) -> Any:
    """A scalar condition picks a branch. Any other picks elements, along the leading axes."""
    condition = cast(condition, dtypes.bool)
    first, second = (_thunk(each) for each in (then_expression, else_expression))
    if not (rank := condition.static_shape.rank):
        return cond(condition, first, second)
    chosen, other = convert_to_tensor(first()), second()
    if rank > len(chosen.shape):
        raise ValueError("Rank of `condition` should be less than or equal to rank of `then_expression`.")
    return where_v2(with_rank_of(condition, chosen), chosen, other)


def with_rank_of(x: Tensor, like: Tensor) -> Tensor:
    """Adds axes of size 1 at the end."""
    for _ in range(len(like.shape) - len(x.shape)):
        x = expand_dims(x, -1)
    return x


def _thunk(value: Any) -> Callable[[], Any]:
    return value if callable(value) else lambda: value


def in_train_phase(x: Any, alt: Any, training: Any = None) -> Any:
    training = state.learning_phase() if training is None else training
    if is_tensor(training):
        return switch(training, x, alt)
    return _thunk(x if training else alt)()


def in_test_phase(x: Any, alt: Any, training: Any = None) -> Any:
    return in_train_phase(alt, x, training)


def _seed(seed: int | None) -> int:
    """Keras draws its seeds from NumPy, so seeding NumPy fixes them."""
    return int(np.random.randint(10_000_000)) if seed is None else seed


def random_normal(shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: int | None = None) -> Tensor:
    return sampling.random_normal(shape, mean, stddev, dtype or settings.floatx(), _seed(seed))


def truncated_normal(
    shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: int | None = None
) -> Tensor:
    return sampling.truncated_normal(shape, mean, stddev, dtype or settings.floatx(), _seed(seed))


def random_uniform(
    shape: Any, minval: Any = 0.0, maxval: Any = 1.0, dtype: Any = None, seed: int | None = None
) -> Tensor:
    return sampling.random_uniform(shape, minval, maxval, dtype or settings.floatx(), _seed(seed))


def random_binomial(shape: Any, p: Any = 0.0, dtype: Any = None, seed: int | None = None) -> Tensor:
    return cast(random_uniform(shape, dtype=dtype, seed=seed) <= p, dtype or settings.floatx())


def keras_dropout(x: Any, level: Any, noise_shape: Any = None, seed: int | None = None) -> Tensor:
    return dropout(x, rate=level, noise_shape=noise_shape, seed=_seed(seed))

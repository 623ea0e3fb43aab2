"""Means, variances and other statistics of activations."""

from typing import Any

import numpy as np

from stillflow.api.arguments import either
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor, is_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.shapes import product
from stillflow.ops import Spec, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of, zeros_like


def _widened(x: Tensor) -> Tensor:
    """Sums of squares overflow half precision."""
    return raw.Cast(x, DstT=dtypes.float32) if x.dtype.base_dtype is dtypes.float16 else x


def _axes(x: Tensor, axes: Any) -> Any:
    if axes is not None:
        return axes
    return raw.Range(0, raw.Rank(x), 1) if x.static_shape.rank is None else list(range(x.static_shape.rank))


def _finished(x: Tensor, axes: Any, keepdims: bool | None, mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
    if not keepdims:
        known = Spec(convert_to_tensor(axes)).value if is_tensor(axes) else axes
        if known is None or not np.size(known):  # Squeeze needs constant axes, and to it none means all.
            mean, variance = raw.Sum(mean, axes), raw.Sum(variance, axes)
        else:
            mean, variance = (raw.Squeeze(each, squeeze_dims=np.ravel(known)) for each in (mean, variance))
    if x.dtype.base_dtype is dtypes.float16:
        return raw.Cast(mean, DstT=x.dtype), raw.Cast(variance, DstT=x.dtype)
    return mean, variance


def moments(
    x: Any,
    axes: Any,
    shift: Any = None,
    name: str | None = None,
    keep_dims: bool | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance. `shift` cannot change them, and this two-pass form does not need it."""
    if isinstance(shift, str):  # Until 0.9 the name came here.
        name, keep_dims = shift, keep_dims if name is None else bool(name)
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "moments", [x, axes]):
        x = convert_to_tensor(x, name="x")
        wide, axes = _widened(x), _axes(x, axes)
        mean = raw.Mean(wide, axes, keep_dims=True, name="mean")
        # The variance is flat in the mean. As in TensorFlow, its second derivative also leaves that path out.
        squares = raw.SquaredDifference(wide, raw.StopGradient(mean))
        return _finished(x, axes, keepdims, mean, raw.Mean(squares, axes, keep_dims=True, name="variance"))


def weighted_moments(
    x: Any,
    axes: Any,
    frequency_weights: Any,
    name: str | None = None,
    keep_dims: bool | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor]:
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "weighted_moments", [x, frequency_weights, axes]):
        x = convert_to_tensor(x, name="x")
        wide, axes = _widened(x), _axes(x, axes)
        weights = raw.Cast(convert_to_tensor(frequency_weights, name="frequency_weights"), DstT=wide.dtype)
        total = raw.Sum(weights + zeros_like(wide), axes, keep_dims=True, name="sum_of_weights")
        mean = raw.Sum(weights * wide, axes, keep_dims=True) / total
        variance = raw.Sum(weights * raw.SquaredDifference(wide, mean), axes, keep_dims=True) / total
        return _finished(x, axes, keepdims, mean, variance)


def sufficient_statistics(
    x: Any,
    axes: Any,
    shift: Any = None,
    keep_dims: bool | None = None,
    name: str | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
    """The count, the sum and the sum of squares of `x - shift`, and the shift."""
    axes, keepdims = sorted(set(axes)), either("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "sufficient_statistics", [x, shift]):
        x = convert_to_tensor(x, name="x")
        known = product(x.static_shape[axis] for axis in axes)
        if known is None:
            count = raw.Prod(raw.Cast([shape_of(x)[axis] for axis in axes], DstT=x.dtype), 0, name="count")
        else:
            count = constant(known, x.dtype)
        if shift is not None:
            shift = convert_to_tensor(shift, name="shift")
            x = x - shift
        total = raw.Sum(x, axes, keep_dims=keepdims, name="mean_ss")
        return count, total, raw.Sum(raw.Square(x), axes, keep_dims=keepdims, name="var_ss"), shift


def normalize_moments(
    counts: Any, mean_ss: Any, variance_ss: Any, shift: Any, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance, from what `sufficient_statistics` gives."""
    with name_scope(name, "normalize", [counts, mean_ss, variance_ss, shift]):
        divisor = raw.Reciprocal(counts, name="divisor")
        shifted = raw.Mul(mean_ss, divisor, name="mean" if shift is None else "shifted_mean")
        mean = shifted if shift is None else raw.Add(shifted, shift, name="mean")
        return mean, raw.Sub(raw.Mul(variance_ss, divisor), raw.Square(shifted), name="variance")


def zero_fraction(value: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "zero_fraction", [value]):
        value = convert_to_tensor(value, name="value")
        zeros = raw.Sum(raw.Cast(raw.Reshape(raw.Equal(value, zeros_like(value)), [-1]), DstT=dtypes.int64), 0)
        size = raw.Size(value, out_type=dtypes.int64)
        return raw.Identity(raw.Cast(zeros, DstT=dtypes.float32) / raw.Cast(size, DstT=dtypes.float32), name="fraction")

"""Distinct elements, counts and histograms."""

from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def bucketize(input: Any, boundaries: Any, name: str | None = None) -> Tensor:
    return raw.Bucketize(input, boundaries=boundaries, name=name)


def contrib_bucketize(input_tensor: Any, boundaries: Any, name: str | None = None) -> Tensor:
    return bucketize(input_tensor, boundaries, name)


def unique(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Any:
    """`y`, the distinct elements in order of first appearance, and `idx`, where each of `x` is among them."""
    return raw.Unique(x, out_idx=out_idx, name=name)


def unique_with_counts(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Any:
    return raw.UniqueWithCounts(x, out_idx=out_idx, name=name)


def bincount(
    arr: Any, weights: Any = None, minlength: Any = None, maxlength: Any = None, dtype: Any = dtypes.int32
) -> Tensor:
    """With weights, the result has their dtype."""
    with name_scope(None, "bincount", [arr, weights]):
        arr = convert_to_tensor(arr, dtypes.int32, "arr")
        size = _one_past_largest(arr)
        if minlength is not None:
            size = raw.Maximum(size, minlength)
        if maxlength is not None:
            size = raw.Minimum(size, maxlength)
        if weights is None:
            return raw.Bincount(arr, size, constant([], dtype))
        return raw.UnsortedSegmentSum(weights, arr, size)


def _one_past_largest(x: Tensor) -> Tensor:
    return raw.Maximum(raw.Max(raw.Reshape(x, [-1]), 0), -1) + 1


def histogram_fixed_width(
    values: Any, value_range: Any, nbins: Any = 100, dtype: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    with name_scope(name, "histogram_fixed_width", [values, value_range, nbins]) as scope:
        return raw.HistogramFixedWidth(values, value_range, nbins, dtype=dtype, name=scope)


def histogram_fixed_width_bins(
    values: Any, value_range: Any, nbins: Any = 100, dtype: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """The bin of each value, as int32 whatever `dtype` says, as in TensorFlow."""
    with name_scope(name, "histogram_fixed_width_bins", [values, value_range, nbins]):
        values = convert_to_tensor(values, name="values")
        value_range = convert_to_tensor(value_range, values.dtype.base_dtype, "value_range")
        fractions = (values - value_range[0]) / (value_range[1] - value_range[0])
        count = raw.Cast(convert_to_tensor(nbins, dtypes.int32, "nbins"), DstT=fractions.dtype)
        return raw.Cast(raw.Maximum(raw.Minimum(raw.Floor(count * fractions), count - 1), 0), DstT=dtypes.int32)

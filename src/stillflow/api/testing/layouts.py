"""Moves the channels of a tensor, or of a list such as a shape or strides, between the data formats."""

from typing import Any

from stillflow.graph.conversion import is_tensor
from stillflow.ops import raw

_LANES = 4  # The channels that NCHW_VECT_C keeps together in its last axis.


def _permuted(value: Any, order: list[int]) -> Any:
    return raw.Transpose(value, order) if is_tensor(value) else [value[axis] for axis in order]


def _sizes(value: Any) -> list[Any]:
    return list(value.get_shape().as_list() if is_tensor(value) else value)


def _reshaped(value: Any, sizes: list[int]) -> Any:
    return raw.Reshape(value, sizes) if is_tensor(value) else sizes


def channels_first(input_tensor: Any) -> Any:
    last = len(_sizes(input_tensor)) - 1
    return _permuted(input_tensor, [0, last, *range(1, last)])


def channels_last(input_tensor: Any) -> Any:
    return _permuted(input_tensor, [0, *range(2, len(_sizes(input_tensor))), 1])


def into_lanes(input_shape_or_tensor: Any) -> Any:
    *others, channels = _sizes(input_shape_or_tensor)
    if channels % _LANES:
        raise ValueError(f"NCHW_VECT_C needs a number of channels that is divisible by {_LANES}, not {channels}")
    split, last = _reshaped(input_shape_or_tensor, [*others, channels // _LANES, _LANES]), len(others)
    return _permuted(split, [0, last, *range(1, last), last + 1])


def out_of_lanes(input_shape_or_tensor: Any) -> Any:
    batch, groups, *space, lanes = _sizes(input_shape_or_tensor)
    if lanes != _LANES:
        raise ValueError(f"The last dimension of NCHW_VECT_C must be {_LANES}, not {lanes}")
    last = len(space) + 2
    moved = _permuted(input_shape_or_tensor, [0, *range(2, last), 1, last])
    return _reshaped(moved, [batch, *space, groups * lanes])

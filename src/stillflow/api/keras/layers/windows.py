"""The arguments and sizes of layers that slide a window over their input."""

import operator
from collections.abc import Sequence
from typing import Any

from stillflow.api.keras.settings import image_data_format
from stillflow.api.nn.layouts import format_for


def normalize_tuple(value: Any, n: int, name: str) -> tuple[int, ...]:
    try:
        sizes = tuple(map(int, value)) if hasattr(value, "__iter__") else (operator.index(value),) * n
    except (TypeError, ValueError):
        sizes = ()
    if len(sizes) != n:
        raise ValueError(f"The `{name}` argument must be a tuple of {n} integers. Received: {value}")
    return sizes


def normalize_data_format(value: str | None) -> str:
    if value is None:
        return image_data_format()
    if value.lower() not in ("channels_first", "channels_last"):
        raise ValueError(
            f'The `data_format` argument must be one of "channels_first", "channels_last". Received: {value}'
        )
    return value.lower()


def normalize_padding(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return value
    if value.lower() not in ("valid", "same", "causal"):
        raise ValueError(
            f'The `padding` argument must be a list/tuple or one of "valid", "same" (or "causal", only for `Conv1D`). '
            f"Received: {value}"
        )
    return value.lower()


def convert_data_format(data_format: str, ndim: int) -> str:
    if data_format not in ("channels_first", "channels_last"):
        raise ValueError(f"Invalid data_format: {data_format}")
    return format_for("NCHW" if data_format == "channels_first" else "NHWC", ndim - 2)


def conv_output_length(input_length: Any, filter_size: int, padding: str, stride: int, dilation: int = 1) -> Any:
    if input_length is None:
        return None
    reach = (filter_size - 1) * dilation
    positions = input_length + {"same": 0, "causal": 0, "valid": -reach, "full": reach}[padding]
    return (positions + stride - 1) // stride


def conv_input_length(output_length: Any, filter_size: int, padding: str, stride: int) -> Any:
    if output_length is None:
        return None
    return (output_length - 1) * stride + filter_size - 2 * _margin(filter_size, padding)


def _margin(filter_size: int, padding: str) -> int:
    return {"same": filter_size // 2, "valid": 0, "full": filter_size - 1}[padding]


def keras_deconv_output_length(
    input_length: Any,
    filter_size: int,
    padding: str,
    output_padding: int | None = None,
    stride: int = 0,
    dilation: int = 1,
) -> Any:
    if input_length is None:
        return None
    span = (filter_size - 1) * dilation + 1
    if output_padding is not None:
        return conv_input_length(input_length, span, padding, stride) + output_padding
    return input_length * stride + {"same": 0, "valid": max(span - stride, 0), "full": 2 - stride - span}[padding]


def deconv_output_length(input_length: Any, filter_size: int, padding: str, stride: int) -> Any:
    return keras_deconv_output_length(input_length, filter_size, padding, None, stride)


def split_axes(sizes: Sequence[Any], data_format: str) -> tuple[Any, list[Any], Any]:
    """The entries of the batch, of the spatial axes and of the channels."""
    if data_format == "channels_first":
        return sizes[0], list(sizes[2:]), sizes[1]
    return sizes[0], list(sizes[1:-1]), sizes[-1]


def join_axes(batch: Any, spatial: Sequence[Any], channels: Any, data_format: str) -> list[Any]:
    return [batch, channels, *spatial] if data_format == "channels_first" else [batch, *spatial, channels]

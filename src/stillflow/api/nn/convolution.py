"""Convolutions in one, two and three dimensions, with their transposes."""

from typing import Any

from stillflow.api.arguments import either
from stillflow.api.nn.layouts import Line, format_for, per_axis, per_spatial_axis, spatial_rank_of
from stillflow.api.old_calls import name_came_at
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw


def _attrs(rank: int, strides: Any, padding: Any, data_format: str | None, dilations: Any) -> dict[str, Any]:
    layout = format_for(data_format, rank)
    attrs = {
        "strides": per_axis(strides, layout, "strides"),
        "dilations": per_axis(dilations, layout, "dilations"),
        "data_format": data_format,
        "padding": padding,
    }
    if rank == 2 and isinstance(padding, list | tuple):
        if len(padding) != 4 or not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in padding):
            raise ValueError(f"When padding is a list, it must hold four pairs. Got padding: {padding}")
        attrs.update(padding="EXPLICIT", explicit_paddings=[amount for pair in padding for amount in pair])
    return attrs


def conv1d(
    value: Any = None,
    filters: Any = None,
    stride: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool | None = None,
    data_format: str | None = None,
    name: str | None = None,
    input: Any = None,
    dilations: Any = None,
) -> Tensor:
    value, line = either("input", input, "value", value), Line(data_format)
    with name_scope(name, "conv1d", [value, filters]) as scope:
        strides, dilations = line.per_axis(stride, "stride"), line.per_axis(dilations, "dilations")
        image, filters = line.as_image(value), raw.ExpandDims(filters, 0)
        result = conv2d(image, filters, strides, padding, use_cudnn_on_gpu, line.data_format, dilations, scope)
        return line.from_image(result)


@name_came_at(5, 6)
def conv2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool | None = True,
    data_format: str | None = "NHWC",
    dilations: Any = (1, 1, 1, 1),
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    if isinstance(dilations, str):  # Until 1.5 the name came here.
        dilations, name = None, dilations
    filter, attrs = either("filters", filters, "filter", filter), _attrs(2, strides, padding, data_format, dilations)
    return raw.Conv2D(input, filter, use_cudnn_on_gpu=use_cudnn_on_gpu, name=name, **attrs)


@name_came_at(4)
def conv3d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    data_format: str | None = "NDHWC",
    dilations: Any = (1, 1, 1, 1, 1),
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    filter = either("filters", filters, "filter", filter)
    return raw.Conv3D(input, filter, name=name, **_attrs(3, strides, padding, data_format, dilations))


def convolution(
    input: Any,
    filter: Any,
    padding: Any,
    strides: Any = None,
    dilation_rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """In as many dimensions as the input has."""
    filter = either("filters", filters, "filter", filter)
    dilations = either("dilations", dilations, "dilation_rate", dilation_rate)
    with name_scope(name, "convolution", [input, filter]) as scope:
        input = convert_to_tensor(input, name="input")
        filter = convert_to_tensor(filter, name="filter", preferred_dtype=input.dtype.base_dtype)
        rank = spatial_rank_of(input, filter)
        layout = format_for(data_format, rank)
        strides, dilations = (
            per_spatial_axis(strides, layout, "strides"),
            per_spatial_axis(dilations, layout, "dilations"),
        )
        if max(strides) > 1 and max(dilations) > 1:
            raise ValueError("strides > 1 not supported in conjunction with dilation_rate > 1")
        convolve: Any = (conv1d, conv2d, conv3d)[rank - 1]
        return convolve(input, filter, strides, padding, data_format=layout, dilations=dilations, name=scope)


class Convolution:
    """`convolution`, with its settings given beforehand."""

    def __init__(
        self,
        input_shape: Any,
        filter_shape: Any,
        padding: Any,
        strides: Any = None,
        dilation_rate: Any = None,
        name: str | None = None,
        data_format: str | None = None,
    ) -> None:
        TensorShape(input_shape).assert_same_rank(filter_shape)
        self._settings = padding, strides, dilation_rate, name, data_format

    def __call__(self, inp: Any, filter: Any) -> Tensor:
        return convolution(inp, filter, *self._settings)


def atrous_conv2d(value: Any, filters: Any, rate: Any, padding: Any, name: str | None = None) -> Tensor:
    return convolution(value, filters, padding, dilation_rate=rate, name=name)


@name_came_at(7)
def conv2d_backprop_input(
    input_sizes: Any,
    filter: Any = None,
    out_backprop: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool | None = True,
    data_format: str | None = "NHWC",
    dilations: Any = (1, 1, 1, 1),
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    filter, attrs = either("filters", filters, "filter", filter), _attrs(2, strides, padding, data_format, dilations)
    return raw.Conv2DBackpropInput(
        input_sizes, filter, out_backprop, use_cudnn_on_gpu=use_cudnn_on_gpu, name=name, **attrs
    )


@name_came_at(7)
def conv2d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    use_cudnn_on_gpu: bool | None = True,
    data_format: str | None = "NHWC",
    dilations: Any = (1, 1, 1, 1),
    name: str | None = None,
) -> Tensor:
    attrs = _attrs(2, strides, padding, data_format, dilations)
    return raw.Conv2DBackpropFilter(
        input, filter_sizes, out_backprop, use_cudnn_on_gpu=use_cudnn_on_gpu, name=name, **attrs
    )


def conv3d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = "NDHWC",
    dilations: Any = (1, 1, 1, 1, 1),
    name: str | None = None,
) -> Tensor:
    attrs = _attrs(3, strides, padding, data_format, dilations)
    return raw.Conv3DBackpropFilterV2(input, filter_sizes, out_backprop, name=name, **attrs)


def conv1d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str | None = "NWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    line = Line(data_format)
    with name_scope(name, "conv1d_transpose", [input, filters, output_shape]) as scope:
        shape = convert_to_tensor(output_shape, name="output_shape")
        shape = raw.ConcatV2([shape[: line.axis], [1], shape[line.axis :]], 0)
        strides, dilations = line.per_axis(strides, "strides"), line.per_axis(dilations, "dilations")
        image, filters = line.as_image(input), raw.ExpandDims(filters, 0)
        result = conv2d_backprop_input(
            shape, filters, image, strides, padding, True, line.data_format, dilations, scope
        )
        return line.from_image(result)


@name_came_at(5)
def conv2d_transpose(
    value: Any = None,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: Any = "SAME",
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    value, filter = either("input", input, "value", value), either("filters", filters, "filter", filter)
    attrs = _attrs(2, strides, padding, data_format, dilations)
    return raw.Conv2DBackpropInput(output_shape, filter, value, name=name or "conv2d_transpose", **attrs)


@name_came_at(5)
def conv3d_transpose(
    value: Any,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: Any = "SAME",
    data_format: str | None = "NDHWC",
    name: str | None = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    value, filter = either("input", input, "value", value), either("filters", filters, "filter", filter)
    attrs = _attrs(3, strides, padding, data_format, dilations)
    return raw.Conv3DBackpropInputV2(output_shape, filter, value, name=name or "conv3d_transpose", **attrs)


def conv_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """In as many dimensions as `output_shape` has."""
    with name_scope(name, "conv_transpose", [input, filters, output_shape]) as scope:
        output_shape = convert_to_tensor(output_shape, name="output_shape")
        length = output_shape.static_shape.size
        if length not in (3, 4, 5):
            raise ValueError(f"output_shape must be of length 3, 4 or 5 but was {length}.")
        transpose: Any = (conv1d_transpose, conv2d_transpose, conv3d_transpose)[length - 3]
        layout = format_for(data_format, length - 2)
        return transpose(input, filters, output_shape, strides, padding, layout, dilations=dilations, name=scope)


def atrous_conv2d_transpose(
    value: Any, filters: Any, output_shape: Any, rate: Any, padding: Any, name: str | None = None
) -> Tensor:
    return conv2d_transpose(
        value, filters, output_shape, 1, padding, name=name or "atrous_conv2d_transpose", dilations=rate
    )

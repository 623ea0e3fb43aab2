"""Convolutions that treat each channel by itself."""

from typing import Any

from stillflow.api.arguments import either
from stillflow.api.nn.convolution import conv2d
from stillflow.api.nn.dilation import with_space_to_batch
from stillflow.api.nn.layouts import format_for, per_axis, per_spatial_axis
from stillflow.api.old_calls import name_came_at
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


@name_came_at(4)
def depthwise_conv2d(
    input: Any,
    filter: Any,
    strides: Any,
    padding: str,
    rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    if isinstance(rate, str):  # In 0.x the name came here.
        rate, name = None, rate
    rate, layout = either("dilations", dilations, "rate", rate), format_for(data_format, 2)
    with name_scope(name, "depthwise", [input, filter]) as scope:
        input, filter = convert_to_tensor(input, name="tensor_in"), convert_to_tensor(filter, name="filter_in")
        if max(strides) == 1:
            return depthwise_conv2d_native(
                input, filter, strides, padding, layout, per_axis(rate, layout, "rate"), scope
            )

        # TensorFlow strides over each interleaved grid by itself, which is not what the op's `dilations` do.
        def convolve(grids: Tensor, rank: int, padding: str) -> Tensor:
            return depthwise_conv2d_native(grids, filter, strides, padding, layout, name=scope)

        rates = per_spatial_axis(rate, layout, "rate")
        return with_space_to_batch(input, rates, padding, convolve, shape_of(filter), data_format=layout)


@name_came_at(5)
def separable_conv2d(
    input: Any,
    depthwise_filter: Any,
    pointwise_filter: Any,
    strides: Any,
    padding: str,
    rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    """A depthwise convolution, then a 1x1 convolution that mixes the channels."""
    if isinstance(rate, str):  # In 0.x the name came here.
        rate, name = None, rate
    with name_scope(name, "separable_conv2d", [input, depthwise_filter, pointwise_filter]) as scope:
        pointwise_filter = convert_to_tensor(pointwise_filter, name="pointwise_filter")
        pointwise_filter.get_shape().assert_is_compatible_with([1, 1, None, None])
        spread = depthwise_conv2d(input, depthwise_filter, strides, padding, rate, None, data_format, dilations)
        return conv2d(spread, pointwise_filter, 1, "VALID", data_format=data_format, name=scope)


@name_came_at(4)
def depthwise_conv2d_native(
    input: Any,
    filter: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    dilations: Any = (1, 1, 1, 1),
    name: str | None = None,
) -> Tensor:
    attrs = {"strides": strides, "padding": padding, "data_format": data_format, "dilations": dilations}
    return raw.DepthwiseConv2dNative(input, filter, name=name, **attrs)


def depthwise_conv2d_backprop_input(
    input_sizes: Any,
    filter: Any,
    out_backprop: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    dilations: Any = (1, 1, 1, 1),
    name: str | None = None,
) -> Tensor:
    attrs = {"strides": strides, "padding": padding, "data_format": data_format, "dilations": dilations}
    return raw.DepthwiseConv2dNativeBackpropInput(input_sizes, filter, out_backprop, name=name, **attrs)


def depthwise_conv2d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    dilations: Any = (1, 1, 1, 1),
    name: str | None = None,
) -> Tensor:
    attrs = {"strides": strides, "padding": padding, "data_format": data_format, "dilations": dilations}
    return raw.DepthwiseConv2dNativeBackpropFilter(input, filter_sizes, out_backprop, name=name, **attrs)

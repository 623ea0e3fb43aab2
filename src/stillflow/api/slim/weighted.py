"""slim's layers with weights: fully connected ones and convolutions."""

import functools
import numbers
from collections.abc import Callable
from typing import Any

from stillflow.api.array.growing import tile
from stillflow.api.keras.layers.core import product_with
from stillflow.api.keras.layers.windows import join_axes
from stillflow.api.layers import classes
from stillflow.api.nn import activations, dense
from stillflow.api.nn.activations import relu
from stillflow.api.nn.depthwise import depthwise_conv2d
from stillflow.api.random.initializers import Zeros, xavier_initializer
from stillflow.api.slim import utils
from stillflow.api.slim.arg_scope import add_arg_scope
from stillflow.api.slim.framing import channel_order, collect, finish, in_scope, layer_scope
from stillflow.api.slim.variables import model_variable
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.releases import Change
from stillflow.graph.scopes import add_to_collections
from stillflow.ops import Tensor

_XAVIER, _ZEROS = xavier_initializer(), Zeros()
_SLIM_NAMES = {"kernel": "weights", "bias": "biases"}
_SEPARABLE_NAMES = {"depthwise_kernel": "depthwise_weights", "pointwise_kernel": "pointwise_weights", "bias": "biases"}


def _has_biases(options: dict[str, Any]) -> bool:
    return not options["normalizer_fn"] and options["biases_initializer"] is not None


def _through(make_layer: Callable[..., Any], default_name: str, options: dict[str, Any], **kernels: Any) -> Tensor:
    """Runs a `tf.layers` layer for the arguments of a slim function. `kernels` replaces the one plain kernel."""
    inputs, reuse = options["inputs"], options["reuse"]
    names = _SEPARABLE_NAMES if kernels else _SLIM_NAMES
    kernels = kernels or {
        "kernel_initializer": options["weights_initializer"],
        "kernel_regularizer": options["weights_regularizer"],
    }
    with layer_scope(options["scope"], default_name, inputs, reuse, **names) as scope:
        inputs = convert_to_tensor(inputs)
        layer = make_layer(
            use_bias=_has_biases(options),
            bias_initializer=options["biases_initializer"],
            bias_regularizer=options["biases_regularizer"],
            trainable=options["trainable"],
            **kernels,
            **in_scope(scope, inputs, reuse),
        )
        outputs = layer.apply(inputs)
        for name in names:
            collect(options["variables_collections"], "biases" if name == "bias" else "weights", getattr(layer, name))
        return finish(outputs, scope, options)


@add_arg_scope
def fully_connected(
    inputs: Any,
    num_outputs: int,
    activation_fn: Any = relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = _XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = _ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Tensor:
    options = dict(locals())
    if not isinstance(num_outputs, numbers.Integral):
        raise ValueError(f"num_outputs type should be one of [int], got {type(num_outputs)}.")
    return _through(functools.partial(classes.Dense, num_outputs), "fully_connected", options)


linear = functools.partial(fully_connected, activation_fn=None)
relu_layer = functools.partial(fully_connected, activation_fn=relu)
relu6_layer = functools.partial(fully_connected, activation_fn=activations.relu6)
elu_layer = functools.partial(fully_connected, activation_fn=activations.elu)


def _convolve(options: dict[str, Any], spatial_rank: int | None) -> Tensor:
    options["inputs"] = convert_to_tensor(options["inputs"])
    order, rank = channel_order(options["data_format"]), options["inputs"].static_shape.rank
    if spatial_rank is not None and rank != spatial_rank + 2:
        raise ValueError(f"Convolution expects input with rank {spatial_rank + 2}, got {rank}")
    if rank not in (3, 4, 5):
        raise ValueError(f"Convolution not supported for input with rank {rank}")
    kind = (classes.Conv1D, classes.Conv2D, classes.Conv3D)[rank - 3]
    window = [options[key] for key in ("num_outputs", "kernel_size", "stride", "padding")]
    return _through(functools.partial(kind, *window, order, options["rate"]), "Conv", options)


@add_arg_scope
def convolution(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    rate: Any = 1,
    activation_fn: Any = relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = _XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = _ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    conv_dims: int | None = None,
) -> Tensor:
    return _convolve(dict(locals()), conv_dims)


def _convolution_in(spatial_rank: int) -> Callable[..., Tensor]:
    def convolve(
        inputs: Any,
        num_outputs: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: str = "SAME",
        data_format: str | None = None,
        rate: Any = 1,
        activation_fn: Any = relu,
        normalizer_fn: Any = None,
        normalizer_params: Any = None,
        weights_initializer: Any = _XAVIER,
        weights_regularizer: Any = None,
        biases_initializer: Any = _ZEROS,
        biases_regularizer: Any = None,
        reuse: Any = None,
        variables_collections: Any = None,
        outputs_collections: Any = None,
        trainable: bool = True,
        scope: Any = None,
    ) -> Tensor:
        return _convolve(dict(locals()), spatial_rank if spatial_rank != 2 or Change.CONV2D_TAKES_IMAGES_ONLY else None)

    convolve.__name__ = convolve.__qualname__ = f"convolution{spatial_rank}d"  # `repeat` names scopes after it.
    return add_arg_scope(convolve)


def _transposed_in(spatial_rank: int, kind: Any, usual_format: str) -> Callable[..., Tensor]:
    def convolve(
        inputs: Any,
        num_outputs: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: str = "SAME",
        data_format: str = usual_format,
        activation_fn: Any = relu,
        normalizer_fn: Any = None,
        normalizer_params: Any = None,
        weights_initializer: Any = _XAVIER,
        weights_regularizer: Any = None,
        biases_initializer: Any = _ZEROS,
        biases_regularizer: Any = None,
        reuse: Any = None,
        variables_collections: Any = None,
        outputs_collections: Any = None,
        trainable: bool = True,
        scope: Any = None,
    ) -> Tensor:
        options, order = dict(locals()), channel_order(data_format, spatial_rank)
        layer = functools.partial(kind, num_outputs, kernel_size, stride, padding, order)
        return _through(layer, f"Conv{spatial_rank}d_transpose", options)

    convolve.__name__ = convolve.__qualname__ = f"convolution{spatial_rank}d_transpose"
    return add_arg_scope(convolve)


conv1d, conv2d, conv3d = map(_convolution_in, (1, 2, 3))
conv2d_transpose = _transposed_in(2, classes.Conv2DTranspose, "NHWC")
conv3d_transpose = _transposed_in(3, classes.Conv3DTranspose, "NDHWC")


def _parameter(name: str, role: str, shape: list[Any], like: Tensor, options: dict[str, Any]) -> Any:
    """A model variable for the role of "weights" or of "biases"."""
    return model_variable(
        name,
        shape=shape,
        dtype=like.dtype.base_dtype,
        initializer=options[f"{role}_initializer"],
        regularizer=options[f"{role}_regularizer"],
        trainable=options["trainable"],
        collections=utils.get_variable_collections(options["variables_collections"], role),
    )


def _add_biases(inputs: Tensor, data_format: str, options: dict[str, Any]) -> Tensor:
    depth = utils.channel_dimension(inputs.shape, data_format)
    return dense.bias_add(inputs, _parameter("biases", "biases", [depth], inputs, options), data_format)


@add_arg_scope
def separable_convolution2d(
    inputs: Any,
    num_outputs: int | None,
    kernel_size: Any,
    depth_multiplier: Any = 1,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NHWC",
    rate: Any = 1,
    activation_fn: Any = relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = _XAVIER,
    pointwise_initializer: Any = None,
    weights_regularizer: Any = None,
    biases_initializer: Any = _ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Tensor:
    """With no `num_outputs`, only the depthwise half."""
    options, order = dict(locals()), channel_order(data_format, 2)
    if num_outputs is not None:
        return _through(
            functools.partial(classes.SeparableConv2D, num_outputs, kernel_size, stride, padding, order, rate),
            "SeparableConv2d",
            options,
            depth_multiplier=depth_multiplier,
            depthwise_initializer=weights_initializer,
            pointwise_initializer=pointwise_initializer or weights_initializer,
            depthwise_regularizer=weights_regularizer,
            pointwise_regularizer=weights_regularizer,
        )
    with layer_scope(scope, "SeparableConv2d", inputs, reuse, **_SEPARABLE_NAMES) as opened:
        inputs = convert_to_tensor(inputs)
        depth = utils.channel_dimension(inputs.shape, data_format, min_rank=4)
        shape = [*utils.two_element_tuple(kernel_size), depth, depth_multiplier]
        weights = _parameter("depthwise_weights", "weights", shape, inputs, options)
        strides = join_axes(1, utils.two_element_tuple(stride), 1, order)
        outputs = depthwise_conv2d(inputs, weights, strides, padding, rate, data_format=data_format)
        return finish(_add_biases(outputs, data_format, options) if _has_biases(options) else outputs, opened, options)


@add_arg_scope
def convolution2d_in_plane(
    inputs: Any,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    activation_fn: Any = relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = _XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = _ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Tensor:
    """Applies one filter to each channel by itself."""
    options = dict(locals())
    with variable_scope(scope, "ConvInPlane", [inputs], reuse=reuse) as opened:
        inputs = convert_to_tensor(inputs)
        weights = _parameter("weights", "weights", [*utils.two_element_tuple(kernel_size), 1, 1], inputs, options)
        filters = tile(weights, [1, 1, utils.last_dimension(inputs.shape, min_rank=4), 1])
        outputs = depthwise_conv2d(inputs, filters, [1, *utils.two_element_tuple(stride), 1], padding)
        return finish(_add_biases(outputs, "NHWC", options) if _has_biases(options) else outputs, opened, options)


@add_arg_scope
def bias_add(
    inputs: Any,
    activation_fn: Any = None,
    initializer: Any = _ZEROS,
    regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Tensor:
    options = dict(locals(), biases_initializer=initializer, biases_regularizer=regularizer)
    channel_order(data_format, 2)
    with variable_scope(scope, "BiasAdd", [inputs], reuse=reuse) as opened:
        inputs = convert_to_tensor(inputs)
        if inputs.static_shape.rank is None:
            raise ValueError("Dims of shape must be known but is None")
        if data_format == "NCHW" and inputs.static_shape.rank != 4:
            raise ValueError("Data format NCHW only supports 4D Tensor")
        if inputs.static_shape[1 if data_format == "NCHW" else -1] is None:
            raise ValueError("`C` dimension must be known but is None")
        return finish(_add_biases(inputs, data_format, options), opened, options)


def legacy_fully_connected(
    x: Any,
    num_output_units: int,
    activation_fn: Any = None,
    weight_init: Any = _XAVIER,
    bias_init: Any = _ZEROS,
    name: Any = None,
    weight_collections: Any = (GraphKeys.WEIGHTS,),
    bias_collections: Any = (GraphKeys.BIASES,),
    output_collections: Any = (GraphKeys.ACTIVATIONS,),
    trainable: bool = True,
    weight_regularizer: Any = None,
    bias_regularizer: Any = None,
) -> Tensor:
    with variable_scope(name, "fully_connected", [x]):
        x = convert_to_tensor(x)

        def make(name: str, shape: list[int], initializer: Any, regularizer: Any, collections: Any) -> Any:
            keys = list(dict.fromkeys([*(collections or ()), GraphKeys.GLOBAL_VARIABLES]))
            return get_variable(name, shape, x.dtype.base_dtype, initializer, regularizer, trainable, keys)

        shape = [utils.known_size(x.shape, -1, 2, "x"), num_output_units]
        y = product_with(x, make("weights", shape, weight_init, weight_regularizer, weight_collections))
        if bias_init is not None:
            y = dense.bias_add(y, make("bias", [num_output_units], bias_init, bias_regularizer, bias_collections))
        y = y if activation_fn is None else activation_fn(y)
        add_to_collections(output_collections or (), y)
        return y


legacy_linear = functools.partial(legacy_fully_connected, activation_fn=None)
legacy_relu = functools.partial(legacy_fully_connected, activation_fn=relu)

"""Gradient ops that programs call by hand, for guided backpropagation and unpooling."""

from typing import Any

from stillflow.ops import Tensor, raw


def relu_grad(gradients: Any, features: Any, name: str | None = None) -> Tensor:
    return raw.ReluGrad(gradients, features, name=name)


def elu_grad(gradients: Any, outputs: Any, name: str | None = None) -> Tensor:
    return raw.EluGrad(gradients, outputs, name=name)


def max_pool_grad(
    orig_input: Any,
    orig_output: Any,
    grad: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
) -> Tensor:
    attrs = {"ksize": ksize, "strides": strides, "padding": padding, "data_format": data_format}
    return raw.MaxPoolGrad(orig_input, orig_output, grad, name=name, **attrs)


def avg_pool_grad(
    orig_input_shape: Any,
    grad: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
) -> Tensor:
    attrs = {"ksize": ksize, "strides": strides, "padding": padding, "data_format": data_format}
    return raw.AvgPoolGrad(orig_input_shape, grad, name=name, **attrs)

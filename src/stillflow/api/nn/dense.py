"""Biases and fully connected layers."""

from typing import Any

from stillflow.api.old_calls import name_came_at
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.operators import matmul


@name_came_at(2)
def bias_add(value: Any, bias: Any, data_format: str | None = None, name: str | None = None) -> Tensor:
    if data_format is not None:
        if not (data_format.startswith("N") and "C" in (data_format[1:2], data_format[-1])):
            raise ValueError(f"data_format must be of the form `N...C` or `NC...`, not {data_format!r}")
        data_format = "NCHW" if data_format.startswith("NC") else "NHWC"
    with name_scope(name, "BiasAdd", [value, bias]) as scope:
        value = convert_to_tensor(value, name="input")
        return raw.BiasAdd(value, convert_to_tensor(bias, value.dtype, "bias"), data_format=data_format, name=scope)


def xw_plus_b(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "xw_plus_b", [x, weights, biases]) as scope:
        return _affine(x, weights, biases, scope)


def relu_layer(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "relu_layer", [x, weights, biases]) as scope:
        return raw.Relu(_affine(x, weights, biases), name=scope)


def _affine(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    product = matmul(convert_to_tensor(x, name="x"), convert_to_tensor(weights, name="weights"), "MatMul")
    return bias_add(product, biases, name=name)

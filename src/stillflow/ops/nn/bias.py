"""Adds one number to each channel."""

from typing import Literal

import numpy as np

from stillflow.graph.dtypes import NUMERIC
from stillflow.graph.shapes import merge_dims
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import zeros_like

_CHANNEL_AXIS = {"NHWC": -1, "NCHW": 1}


def _check_rank(x: Array) -> None:
    if x.ndim < 2:
        raise invalid(f"Input tensor must be at least 2D: {list(x.shape)}")


@op("value: T, bias: T", "output: T", T=NUMERIC, on="size", fresh=True)
class BiasAddV1(Op):
    @property
    def layout(self) -> str:
        return "NHWC"

    def shape_rule(self, value: Spec, bias: Spec) -> Shape:
        axis = _CHANNEL_AXIS[self.layout]
        shape = value.shape.with_rank_at_least(2)
        return shape.with_dim(axis, merge_dims(shape[axis], bias.shape.with_rank(1)[0]))

    def kernel(self, xp: Namespace, value: Array, bias: Array) -> Array:
        _check_rank(value)
        axis = _CHANNEL_AXIS[self.layout]
        if bias.shape != (value.shape[axis],):
            raise invalid(
                "Biases must be 1D. Must provide as many biases as the channel dimension of the input tensor: "
                f"{list(bias.shape)} vs. {list(value.shape)}"
            )
        return value + (bias if axis == -1 else bias.reshape(len(bias), *[1] * (value.ndim - 2)))

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, Tensor]:
        return dy, raw.BiasAddGrad(dy, data_format=self.layout)


@op("value: T, bias: T", "output: T", T=NUMERIC, on="size", fresh=True)
class BiasAdd(BiasAddV1):
    data_format: Literal["NHWC", "NCHW"] = "NHWC"

    @property
    def layout(self) -> str:
        return self.data_format


@op("out_backprop: T", "output: T", T=NUMERIC, on="size", fresh=True)
class BiasAddGrad(Op):
    data_format: Literal["NHWC", "NCHW"] = "NHWC"

    def shape_rule(self, out_backprop: Spec) -> Shape:
        return Shape([out_backprop.shape.with_rank_at_least(2)[_CHANNEL_AXIS[self.data_format]]])

    def kernel(self, xp: Namespace, out_backprop: Array) -> Array:
        _check_rank(out_backprop)
        rank = out_backprop.ndim
        axes = tuple(range(rank - 1)) if self.data_format == "NHWC" else (0, *range(2, rank))
        if self.T.size == 2 and self.T.is_floating:  # A long sum in half precision stops growing.
            return xp.astype(xp.sum(xp.astype(out_backprop, np.float32), axes), self.T.numpy)
        return xp.sum(out_backprop, axes)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.BiasAdd(zeros_like(node.inputs[0]), dy, data_format=self.data_format)

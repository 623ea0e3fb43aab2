"""Fused batch normalisation.

The first two `reserve_space` outputs carry the mean and the uncorrected variance to the gradient; the rest are empty.
"""

import functools
from typing import Any, Literal

from stillflow.graph.dtypes import float16, float32, float64
from stillflow.graph.shapes import Dim, merge_dims
from stillflow.ops import UNKNOWN, Array, DType, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import zeros_for_missing
from stillflow.ops.nn.windows import Layout, for_aten, from_aten

_WIDE = (float32, float64)
_single = functools.partial(op, T=_WIDE, on="torch", fresh=True)
_mixed = functools.partial(op, T=(*_WIDE, float16), U=_WIDE, on="torch", fresh=True)


def _cast(x: Tensor, dtype: DType) -> Tensor:
    return x if x.dtype.base_dtype is dtype.base_dtype else raw.Cast(x, DstT=dtype)


class _BatchNorm(Op):
    epsilon: float = 1e-4
    data_format: Literal["NHWC", "NCHW"] = "NHWC"
    is_training: bool = True

    @functools.cached_property
    def layout(self) -> Layout:
        return Layout(self.data_format)

    def merged_shapes(self, x: Shape, *vectors: Spec) -> tuple[Shape, Shape]:
        """The shapes of the images and of a vector with a number for each channel."""
        batch, sizes, channels = self.layout.split_shape(x)
        merged: Dim = functools.reduce(merge_dims, (each.shape.with_rank(1)[0] for each in vectors), channels)
        return Shape(self.layout.join(batch, sizes, merged)), Shape([merged])

    def check(self, x: Array, **vectors: Array) -> None:
        channels = self.layout.split(x.shape)[2]
        for name, vector in vectors.items():
            if vector.shape != (channels,):
                raise invalid(f"{name} must have the shape [{channels}] of the channels of x, not {list(vector.shape)}")


_INPUTS = "x: T, scale: U, offset: U, mean: U, variance: U"
_OUTPUTS = "y: T, batch_mean: U, batch_variance: U, reserve_space_1: U, reserve_space_2: U"


@_single(_INPUTS.replace("U", "T"), _OUTPUTS.replace("U", "T"))
class FusedBatchNorm(_BatchNorm):
    def shape_rule(self, x: Spec, scale: Spec, offset: Spec, mean: Spec, variance: Spec) -> list[Shape]:
        images, vector = self.merged_shapes(x.shape, scale, offset, *([] if self.is_training else [mean, variance]))
        return [images, *[vector] * 4, UNKNOWN][: len(self.signature.outputs)]

    def kernel(self, xp: Namespace, x: Array, scale: Array, offset: Array, mean: Array, variance: Array) -> list[Array]:
        import torch

        self.check(x, scale=scale, offset=offset)
        if not self.is_training:
            self.check(x, mean=mean, variance=variance)
        elif mean.numel() or variance.numel():
            raise invalid("estimated_mean and estimated_variance must be empty for training")
        if not x.numel():
            y, (mean, variance) = x.clone(), scale.new_full((2, len(scale)), torch.nan)
            uncorrected = variance.clone()
        else:
            # With a momentum of 1, training leaves the batch's statistics in these two.
            mean, variance = (
                torch.zeros_like(scale) if self.is_training else each.clone() for each in (mean, variance)
            )
            scale, offset, options = scale.contiguous(), offset.contiguous(), (self.is_training, 1.0, self.epsilon)
            y = torch.native_batch_norm(for_aten(self.layout.view(x)), scale, offset, mean, variance, *options)[0]
            y, count = self.layout.restore(from_aten(y)), x.numel() // len(scale)
            if self.is_training and count == 1:
                variance.zero_()
            uncorrected = variance * ((count - 1) / count if self.is_training else 1)
        return [y, mean, variance, mean.clone(), uncorrected, scale.new_zeros(())][: len(self.signature.outputs)]

    def native_kernel(self, xp: Namespace, x: Array, scale: Array, offset: Array, mean: Array, variance: Array) -> list:
        self.check(x, scale=scale, offset=offset, **({} if self.is_training else {"mean": mean, "variance": variance}))
        if not x.size or (self.is_training and mean.size + variance.size):
            raise invalid("The input is empty, or the statistics are not")
        x, count = self.layout.view(x), x.size // len(scale)
        corrected = variance
        if self.is_training:
            mean = xp.sum(x, (0, 1, 2)) / count
            squares = xp.sum(xp.square(x - mean), (0, 1, 2))
            variance, corrected = squares / count, squares / max(count - 1, 1)
        factor = scale * xp.rsqrt(variance + self.epsilon)
        y = self.layout.restore((x - mean) * factor + offset)
        return [y, mean, corrected, mean, variance, xp.zeros((), scale.dtype)][: len(self.signature.outputs)]

    def grad(self, node: Operation, dy: Tensor | None, *ignored: Any) -> tuple[Tensor, ...]:
        """As in TensorFlow, nothing flows back through the statistics."""
        x, scale = node.inputs[:2]
        (gradient,) = zeros_for_missing([node.outputs[0]], (dy,))
        build = getattr(raw, node.type.replace("Norm", "NormGrad"))
        attrs = {name: getattr(self, name) for name in self.signature.attrs}
        return tuple(build(gradient, x, scale, *node.outputs[3:], **attrs)[:3])


@_mixed(_INPUTS, _OUTPUTS)
class FusedBatchNormV2(FusedBatchNorm):
    pass


@_mixed(_INPUTS, f"{_OUTPUTS}, reserve_space_3: U")
class FusedBatchNormV3(FusedBatchNorm):
    pass


_GRAD_INPUTS = "y_backprop: T, x: T, scale: U, reserve_space_1: U, reserve_space_2: U"
_GRADIENTS = "x_backprop: T, scale_backprop: U, offset_backprop: U"
_GRAD_OUTPUTS = f"{_GRADIENTS}, reserve_space_3: U, reserve_space_4: U"


@_single(_GRAD_INPUTS.replace("U", "T"), _GRAD_OUTPUTS.replace("U", "T"))
class FusedBatchNormGrad(_BatchNorm):
    def shape_rule(self, dy: Spec, x: Spec, scale: Spec, mean: Spec, variance: Spec, *unused: Spec) -> list[Shape]:
        images, vector = self.merged_shapes(dy.shape.merge(x.shape), scale, mean, variance)
        return [images, vector, vector, Shape([0]), Shape([0])]

    def kernel(
        self, xp: Namespace, dy: Array, x: Array, scale: Array, mean: Array, variance: Array, *unused: Array
    ) -> list[Array]:
        import torch

        self.check(x, scale=scale, reserve_space_1=mean, reserve_space_2=variance)
        if dy.shape != x.shape:
            raise invalid(f"x and y_backprop must have same shape, but have {list(x.shape)} and {list(dy.shape)}")
        spare = [scale.new_empty(0), scale.new_empty(0)]
        if not x.numel():
            return [x.clone(), torch.zeros_like(scale), torch.zeros_like(scale), *spare]
        scale, mean = scale.contiguous(), mean.contiguous()  # ATen reads these without regard to their strides.
        images = (for_aten(self.layout.view(each)) for each in (dy, x))
        statistics = mean, variance, mean, torch.rsqrt(variance + self.epsilon)
        dx, dscale, doffset = torch.ops.aten.native_batch_norm_backward(
            *images, scale, *statistics, self.is_training, self.epsilon, [True] * 3
        )
        return [self.layout.restore(from_aten(dx)), dscale, doffset, *spare]

    def native_kernel(self, xp: Namespace, dy: Array, x: Array, scale: Array, *statistics: Array) -> list[Array]:
        mean, variance = statistics[:2]
        self.check(x, scale=scale, reserve_space_1=mean, reserve_space_2=variance)
        if dy.shape != x.shape or not x.size:
            raise invalid("The shapes are empty or do not fit")
        dy, x, count = self.layout.view(dy), self.layout.view(x), x.size // len(scale)
        inverse = xp.rsqrt(variance + self.epsilon)
        doffset, covariance = xp.sum(dy, (0, 1, 2)), xp.sum(dy * (x - mean), (0, 1, 2))
        factor, shift, slope = scale * inverse, doffset / count, covariance * inverse * inverse / count
        dx = (dy - shift - (x - mean) * slope if self.is_training else dy) * factor
        return [self.layout.restore(dx), covariance * inverse, doffset, *[xp.zeros(0, scale.dtype)] * 2]

    def grad(self, node: Operation, *gradients: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        axes, vector_shape = [0, *self.layout.split(range(4))[1]], self.layout.join(1, [1, 1], -1)

        def average(values: Tensor) -> Tensor:
            return raw.Mean(values, axes, keep_dims=True)

        ddx, ddscale, ddoffset = zeros_for_missing(list(node.outputs[:3]), gradients)
        scale, mean, variance, ddscale, ddoffset = (
            raw.Reshape(vector, vector_shape) for vector in (*node.inputs[2:5], ddscale, ddoffset)
        )
        dy, x, ddx = (_cast(images, scale.dtype) for images in (*node.inputs[:2], ddx))
        if self.is_training:  # The statistics are functions of x, which further derivatives must see.
            mean = average(x)
            variance = average(raw.Square(x - mean))
        precision = raw.Rsqrt(variance + self.epsilon)
        normal = (x - mean) * precision

        def pull_back(values: Tensor) -> Tensor:
            """Applies the Jacobian of `normal` for x, which is symmetric."""
            if self.is_training:
                values = values - average(values) - normal * average(values * normal)
            return values * precision

        per_scale = ddx * pull_back(dy)
        for_x = pull_back(ddscale * dy)
        if self.is_training:
            for_normal = ddx * average(dy * normal) + dy * average(ddx * normal)
            for_x -= scale * precision * (pull_back(for_normal) + normal * average(per_scale))
        for_dy = scale * pull_back(ddx) + ddscale * normal + ddoffset
        return _cast(for_dy, self.T), _cast(for_x, self.T), raw.Sum(per_scale, axes)


@_mixed(_GRAD_INPUTS, _GRAD_OUTPUTS)
class FusedBatchNormGradV2(FusedBatchNormGrad):
    pass


@_mixed(f"{_GRAD_INPUTS}, reserve_space_3: U", f"{_GRADIENTS}, reserve_space_4: U, reserve_space_5: U")
class FusedBatchNormGradV3(FusedBatchNormGrad):
    pass

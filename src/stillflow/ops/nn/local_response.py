"""Local response normalisation: `x * (bias + alpha * s) ** -beta`, where `s` sums squares over nearby channels."""

import functools

import numpy as np

from stillflow.graph.conversion import constant
from stillflow.graph.dtypes import float16, float32, float64
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import shape_of

_TYPES = (float32, float64, float16)

# Up to this many channels, a product with a band matrix is quicker than adding shifted copies.
_WIDEST_BAND = 256


@functools.lru_cache(32)
def _band(channels: int, radius: int, weight: float, dtype: np.dtype) -> np.ndarray:
    index = np.arange(channels)
    return ((abs(index[:, None] - index) <= radius) * weight).astype(dtype)


class _LocalResponse(Op):
    depth_radius: int = 5
    bias: float = 1.0
    alpha: float = 1.0
    beta: float = 0.5

    def nearby_sum(self, xp: Namespace, x: Array, weight: float) -> Array:
        if x.ndim != 4 or self.depth_radius < 0:
            raise invalid(f"in must be 4-dimensional and depth_radius >= 0: {list(x.shape)}, {self.depth_radius}")
        channels = x.shape[3]
        if 0 < channels <= _WIDEST_BAND:
            band = xp.asarray(_band(channels, self.depth_radius, weight, self.T.numpy))
            return xp.matmul(x.reshape(-1, channels), band).reshape(x.shape)
        total = xp.copy(x)
        for shift in range(1, min(self.depth_radius + 1, channels)):
            total[..., shift:] += x[..., :-shift]
            total[..., :-shift] += x[..., shift:]
        total *= weight
        return total

    def norm(self, xp: Namespace, x: Array) -> Array:
        norm = self.nearby_sum(xp, x * x, self.alpha)
        norm += self.bias
        return norm

    def factor(self, xp: Namespace, norm: Array) -> Array:
        """`norm ** -beta`. Roots are several times quicker than a general power."""
        if self.beta not in (0.5, 0.75):
            return norm**-self.beta
        factor = xp.rsqrt(norm)
        if self.beta == 0.75:
            factor /= xp.rsqrt(factor)
        return factor


@op("input: T", "output: T", T=_TYPES, prefers=float32, on="size", fresh=True)
class LRN(_LocalResponse):
    def shape_rule(self, input: Spec) -> Shape:
        return input.shape.with_rank(4)

    def kernel(self, xp: Namespace, input: Array) -> Array:
        output = self.factor(xp, self.norm(xp, input))
        output *= input
        return output

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        attrs = {name: getattr(self, name) for name in self.signature.attrs}
        return raw.LRNGrad(dy, node.inputs[0], node.outputs[0], **attrs)


@op("input_grads: T, input_image: T, output_image: T", "output: T", T=_TYPES, on="size", fresh=True)
class LRNGrad(_LocalResponse):
    def shape_rule(self, input_grads: Spec, input_image: Spec, output_image: Spec) -> Shape:
        return input_grads.shape.merge(input_image.shape).merge(output_image.shape).with_rank(4)

    def kernel(self, xp: Namespace, input_grads: Array, input_image: Array, output_image: Array) -> Array:
        if not input_grads.shape == input_image.shape == output_image.shape:
            raise invalid("input_grads, input_image, and out_image should have the same shape")
        norm = self.norm(xp, input_image)
        share = input_grads * output_image
        share /= norm
        through_norm = self.nearby_sum(xp, share, -2 * self.alpha * self.beta)
        through_norm *= input_image
        direct = self.factor(xp, norm)
        direct *= input_grads
        direct += through_norm
        return direct

    def grad(self, node: Operation, dz: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        dy, x, y = node.inputs
        shape = shape_of(x)
        ones = constant(1, self.T, [1, 2 * self.depth_radius + 1, 1, 1])

        def nearby_sum(values: Tensor) -> Tensor:
            rows = raw.Reshape(values, [-1, 1, shape[3], 1])
            return raw.Reshape(raw.Conv2D(rows, ones, strides=[1] * 4, padding="SAME"), shape)

        weight = -2 * self.alpha * self.beta
        norm = self.bias + self.alpha * nearby_sum(x * x)
        share, direct = dy * y / norm, dz * norm**-self.beta
        dshare = weight * nearby_sum(dz * x)
        dnorm = -(self.beta * direct * dy + dshare * share) / norm
        dx = weight * dz * nearby_sum(share) + 2 * self.alpha * x * nearby_sum(dnorm)
        return direct + dshare * y / norm, dx, dshare * dy / norm

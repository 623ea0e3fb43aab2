"""Gradient ops that only the graphs of old releases hold."""

import numpy as np

from stillflow.graph.dtypes import FLOATS
from stillflow.ops import Array, Namespace, Op, Shape, Spec, op


@op("t: T, m: T, v: T, gamma: T, backprop: T", "dx: T, dm: T, dv: T, db: T, dg: T", T=FLOATS, on="numpy")
class BatchNormWithGlobalNormalizationGrad(Op):
    variance_epsilon: float
    scale_after_normalization: bool

    def shape_rule(self, t: Spec, m: Spec, v: Spec, gamma: Spec, backprop: Spec) -> list[Shape]:
        return [t.shape.with_rank(4).merge(backprop.shape), *[m.shape.with_rank(1)] * 4]

    def kernel(self, xp: Namespace, t: Array, m: Array, v: Array, gamma: Array, backprop: Array) -> list[Array]:
        inverse = 1 / np.sqrt(v + self.variance_epsilon)
        scale = inverse * gamma if self.scale_after_normalization else inverse
        total, weighted = backprop.sum((0, 1, 2)), (backprop * (t - m)).sum((0, 1, 2))
        d_gamma = weighted * inverse if self.scale_after_normalization else np.zeros_like(gamma)
        return [backprop * scale, -total * scale, -0.5 * weighted * scale * inverse**2, total, d_gamma]


@op("l: T, grad: T", "output: T", T=FLOATS, on="numpy")
class CholeskyGrad(Op):
    def shape_rule(self, lower: Spec, grad: Spec) -> Shape:
        return lower.shape.with_rank_at_least(2).merge(grad.shape)

    def kernel(self, xp: Namespace, lower: Array, grad: Array) -> Array:
        lower = np.tril(lower)
        inner = np.tril(lower.mT @ np.tril(grad))
        inner -= inner * np.eye(inner.shape[-1], dtype=inner.dtype) / 2
        inverse = np.linalg.inv(lower)
        one_sided = inverse.mT @ inner @ inverse
        return (one_sided + one_sided.mT) / 2

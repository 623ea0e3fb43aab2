"""The first batch normalisation op, which graphs frozen in 2015 and 2016 hold."""

from stillflow.graph.dtypes import FLOATS
from stillflow.graph.shapes import merge_dims
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import zeros_like


@op("t: T, m: T, v: T, beta: T, gamma: T", "result: T", T=FLOATS, on="size", fresh=True)
class BatchNormWithGlobalNormalization(Op):
    variance_epsilon: float
    scale_after_normalization: bool

    def shape_rule(self, t: Spec, *vectors: Spec) -> Shape:
        shape = t.shape.with_rank(4)
        for vector in vectors:
            shape = shape.with_dim(3, merge_dims(shape[3], vector.shape.with_rank(1)[0]))
        return shape

    def kernel(self, xp: Namespace, t: Array, m: Array, v: Array, beta: Array, gamma: Array) -> Array:
        if t.ndim != 4 or any(vector.shape != t.shape[3:] for vector in (m, v, beta, gamma)):
            raise invalid(f"input must be 4-dimensional, and the others vectors over its channels: {list(t.shape)}")
        factor = xp.rsqrt(v + self.variance_epsilon)
        return (t - m) * (factor * gamma if self.scale_after_normalization else factor) + beta

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, ...]:
        t, m, v, _, gamma = node.inputs
        precision = raw.Rsqrt(v + self.variance_epsilon)
        factor = precision * gamma if self.scale_after_normalization else precision
        dbeta, dfactor = raw.Sum(dy, [0, 1, 2]), raw.Sum(dy * (t - m), [0, 1, 2])
        dgamma = dfactor * precision if self.scale_after_normalization else zeros_like(gamma)
        return dy * factor, -dbeta * factor, -0.5 * dfactor * factor * precision * precision, dbeta, dgamma

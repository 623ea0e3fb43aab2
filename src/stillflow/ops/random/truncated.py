"""Normal numbers between bounds of one's choice."""

import numpy as np

from stillflow.graph.dtypes import FLOATS, INDEX
from stillflow.ops import Array, Context, Namespace, Shape, Spec, invalid, op
from stillflow.ops.random.sampling import DRAWS, Seeded, count_of, requested_shape


@op(
    "shape: T, means: dtype, stdevs: dtype, minvals: dtype, maxvals: dtype",
    "output: dtype",
    T=INDEX,
    dtype=FLOATS,
    static="shape",
    differentiable=False,
    **DRAWS,
)
class ParameterizedTruncatedNormal(Seeded):
    """Each parameter is one number, or has one for each row."""

    def shape_rule(self, shape: Spec, *parameters: Spec) -> Shape:
        for parameter in parameters:
            parameter.shape.with_rank_at_most(1)
        return requested_shape(shape)

    def kernel(self, xp: Namespace, run: Context, shape: list[int], *parameters: Array) -> Array:
        from scipy.stats import truncnorm

        if not count_of(shape):
            return np.empty(shape, self.dtype.numpy)
        if any(each.ndim > 1 or each.size not in (1, *shape[:1]) for each in parameters):
            raise invalid(f"Each parameter should be a scalar, or a vector with an entry for each row of {shape}")
        per_row = [-1, *[1] * (len(shape) - 1)]
        mean, spread, low, high = (each.astype(np.float64).reshape(per_row) for each in parameters)
        if not ((spread > 0) & (low < high)).all():
            raise invalid("Invalid parameters: stdevs must be positive, and minvals below maxvals")
        generator = self.stream(run).generator()
        numbers = truncnorm.rvs(
            (low - mean) / spread, (high - mean) / spread, mean, spread, size=shape or 1, random_state=generator
        )
        return np.clip(numbers, low, high).astype(self.dtype.numpy).reshape(shape)

"""Gamma and Poisson draws. NumPy's samplers make them, so a seed repeats them but does not give TensorFlow's."""

import numpy as np

from stillflow.graph.dtypes import INDEX, float16, float32, float64, int64
from stillflow.ops import Array, Context, DType, Namespace, Operation, Shape, Spec, Tensor, op, raw
from stillflow.ops.math.elementwise import Elementwise
from stillflow.ops.random.sampling import DRAWS, Seeded, count_of, requested_shape

_FLOATS = (float16, float32, float64)


class _PerParameter(Seeded):
    """Draws a tensor of the given shape for each value of the parameter, whose axes come last."""

    def shape_rule(self, shape: Spec, parameter: Spec) -> Shape:
        return requested_shape(shape) + parameter.shape

    def kernel(self, xp: Namespace, run: Context, shape: list[int], parameter: Array) -> Array:
        size = (count_of(shape), *parameter.shape)
        samples = self.sample(self.stream(run).generator(), np.maximum(parameter.astype(np.float64), 0), size)
        return samples.reshape((*shape, *parameter.shape))


@op("shape: S, alpha: T", "output: T", S=INDEX, T=_FLOATS, static="shape", **DRAWS)
class RandomGamma(_PerParameter):
    def sample(self, generator: np.random.Generator, alpha: Array, size: tuple[int, ...]) -> Array:
        return generator.standard_gamma(alpha, size).astype(self.T.numpy)

    def grad(self, node: Operation, dy: Tensor) -> tuple[None, Tensor]:
        shape, alpha = node.inputs
        sample_axes = raw.Range(0, raw.Size(shape), 1)
        return None, raw.Sum(dy * raw.RandomGammaGrad(alpha, node.outputs[0]), sample_axes)


@op("alpha: T, sample: T", "output: T", T=(float32, float64), on="numpy", fresh=True)
class RandomGammaGrad(Elementwise):
    """How a sample moves with alpha while its quantile stays the same."""

    def kernel(self, xp: Namespace, *inputs: Array) -> Array:
        from scipy import special

        alpha, sample = (value.astype(np.float64) for value in inputs)

        def tail(moved: Array) -> Array:
            # Equal to the upper tail up to a constant. Each form is precise on its own side.
            return np.where(sample > alpha, special.gammaincc(moved, sample), -special.gammainc(moved, sample))

        step = 1e-4 * np.minimum(alpha, np.sqrt(alpha))
        # SciPy has no derivative of the incomplete gamma function, so this is a fourth-order central difference.
        near, far = (tail(alpha + step * reach) - tail(alpha - step * reach) for reach in (1, 2))
        density = np.exp(special.xlogy(alpha - 1, sample) - sample - special.gammaln(alpha))
        return np.where(sample == 0, 0, (8 * near - far) / (12 * step * density)).astype(self.T.numpy)


class _Poisson(_PerParameter):
    def sample(self, generator: np.random.Generator, rate: Array, size: tuple[int, ...]) -> Array:
        return generator.poisson(rate, size).astype(self.dtype.numpy)


@op("shape: S, rate: dtype", "output: dtype", S=INDEX, dtype=_FLOATS, static="shape", **DRAWS)
class RandomPoisson(_Poisson):
    pass


@op("shape: S, rate: R", "output: dtype", S=INDEX, R=_FLOATS + INDEX, dtype=_FLOATS + INDEX, static="shape", **DRAWS)
class RandomPoissonV2(_Poisson):
    dtype: DType = int64

"""Distributions that shift and stretch a standard one."""

import math
from typing import Any

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones_like, zeros_like
from stillflow.api.array.selection import where_v2
from stillflow.api.array.shapes import identity
from stillflow.api.assertions.values import assert_less
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.distributions.divergences import divergence_within
from stillflow.api.distributions.parametric import Parametric, with_softplus
from stillflow.api.distributions.special import HALF_LOG_2PI, erfinv, log_cdf_laplace, log_ndtr, ndtr, ndtri
from stillflow.api.distributions.utilities import as_floats, formerly, gen_new_seed
from stillflow.api.math.functions import atan, exp, log, log1p, rsqrt, sigmoid, sign, sqrt, square, tan
from stillflow.api.math.logic import is_nan
from stillflow.api.math.special import betainc, digamma, erf, lgamma
from stillflow.api.nn.activations import relu, softplus
from stillflow.api.random.sampling import random_gamma, random_normal
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.ops import Tensor


class _Symmetric(Parametric):
    """A subclass describes its standard form, which is symmetric about zero."""

    _positive = ("scale",)

    def _z(self, x: Tensor) -> Tensor:
        return (x - self.loc) / self.scale

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self._standard_sample(self._draws(n), seed) * self.scale + self.loc

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._standard_log_prob(self._z(x)) - log(self.scale)

    def _cdf(self, x: Tensor) -> Tensor:
        return self._standard_cdf(self._z(x))

    def _log_cdf(self, x: Tensor) -> Tensor:
        return self._standard_log_cdf(self._z(x))

    def _survival_function(self, x: Tensor) -> Tensor:
        return self._standard_cdf(-self._z(x))

    def _log_survival_function(self, x: Tensor) -> Tensor:
        return self._standard_log_cdf(-self._z(x))

    def _standard_log_cdf(self, z: Tensor) -> Tensor:
        return log(self._standard_cdf(z))

    def _entropy(self) -> Tensor:
        return self._batched(log(self.scale) + self._standard_entropy)

    def _stddev(self) -> Tensor:
        return self._batched(self.scale * self._standard_stddev)

    def _mean(self) -> Tensor:
        return self._batched(self.loc)

    def _mode(self) -> Tensor:
        return self._batched(self.loc)


@formerly(mu="loc", sigma="scale")
class Normal(_Symmetric):
    _standard_entropy, _standard_stddev = 0.5 + HALF_LOG_2PI, 1.0

    def __init__(
        self, loc: Any, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Normal"
    ) -> None:
        super().__init__(validate_args, allow_nan_stats, name, loc=loc, scale=scale)

    def _standard_sample(self, shape: Tensor, seed: int | None) -> Tensor:
        return random_normal(shape, dtype=self.dtype, seed=seed)

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        return -0.5 * square(z) - HALF_LOG_2PI

    def _standard_cdf(self, z: Tensor) -> Tensor:
        return ndtr(z)

    def _standard_log_cdf(self, z: Tensor) -> Tensor:
        return log_ndtr(z)

    def _quantile(self, p: Tensor) -> Tensor:
        return ndtri(p) * self.scale + self.loc


@divergence_within(Normal)
def _between_normals(a: Normal, b: Normal) -> Tensor:
    ratio = square(a.scale / b.scale)
    return 0.5 * (square((a.loc - b.loc) / b.scale) + (ratio - 1 - log(ratio)))


def normal_conjugates_known_scale_posterior(prior: Normal, scale: Any, s: Any, n: Any) -> Normal:
    """The mean's distribution, after `n` observations with this scale whose sum is `s`."""
    if not isinstance(prior, Normal):
        raise TypeError("Expected prior to be an instance of type Normal")
    scale, s = as_floats(prior.dtype, scale=scale, s=s)
    variance = 1 / (1 / square(prior.scale) + cast(n, prior.dtype) / square(scale))
    return Normal((prior.loc / square(prior.scale) + s / square(scale)) * variance, sqrt(variance))


def normal_conjugates_known_scale_predictive(prior: Normal, scale: Any, s: Any, n: Any) -> Normal:
    posterior = normal_conjugates_known_scale_posterior(prior, scale, s, n)
    return Normal(posterior.loc, sqrt(square(posterior.scale) + square(convert_to_tensor(scale, prior.dtype))))


class Laplace(_Symmetric):
    _standard_entropy, _standard_stddev = 1 + math.log(2), math.sqrt(2)

    def __init__(
        self, loc: Any, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Laplace"
    ) -> None:
        super().__init__(validate_args, allow_nan_stats, name, loc=loc, scale=scale)

    def _standard_sample(self, shape: Tensor, seed: int | None) -> Tensor:
        uniform = self._uniform(shape, seed, np.finfo(self.dtype.numpy).epsneg - 1)
        return -sign(uniform) * log1p(-abs(uniform))

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        return -abs(z) - math.log(2)

    def _standard_cdf(self, z: Tensor) -> Tensor:
        return exp(log_cdf_laplace(z))

    def _standard_log_cdf(self, z: Tensor) -> Tensor:
        return log_cdf_laplace(z)


class Logistic(_Symmetric):
    _standard_entropy, _standard_stddev = 2.0, math.pi / math.sqrt(3)

    def __init__(
        self, loc: Any, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Logistic"
    ) -> None:
        super().__init__(validate_args, allow_nan_stats, name, loc=loc, scale=scale)

    def _standard_sample(self, shape: Tensor, seed: int | None) -> Tensor:
        uniform = self._uniform(shape, seed)
        return log(uniform) - log1p(-uniform)

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        return -z - 2 * softplus(-z)

    def _standard_cdf(self, z: Tensor) -> Tensor:
        return sigmoid(z)

    def _standard_log_cdf(self, z: Tensor) -> Tensor:
        return -softplus(-z)


class Cauchy(_Symmetric):
    _standard_entropy = math.log(4 * math.pi)

    def __init__(
        self, loc: Any, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Cauchy"
    ) -> None:
        super().__init__(validate_args, allow_nan_stats, name, loc=loc, scale=scale)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self._quantile(self._uniform(self._draws(n), seed, 0.0))

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        return -log1p(square(z)) - math.log(math.pi)

    def _standard_cdf(self, z: Tensor) -> Tensor:
        return atan(z) / math.pi + 0.5

    def _quantile(self, p: Tensor) -> Tensor:
        return self.loc + self.scale * tan(math.pi * (p - 0.5))

    def _mean(self) -> Tensor:
        if not self.allow_nan_stats:
            raise ValueError("The mean and stddev are undefined for Cauchy distribution.")
        return self._batched(math.nan)

    _stddev = _mean


@formerly(mu="loc", sigma="scale")
class StudentT(_Symmetric):
    _positive = ("df",)

    def __init__(
        self,
        df: Any,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "StudentT",
    ) -> None:
        super().__init__(validate_args, allow_nan_stats, name, df=df, loc=loc, scale=scale)

    def _z(self, x: Tensor) -> Tensor:
        return (x - self.loc) / abs(self.scale)

    def _standard_sample(self, shape: Tensor, seed: int | None) -> Tensor:
        normal = random_normal(shape, dtype=self.dtype, seed=seed)
        chi2 = random_gamma(shape[:1], self._batched(0.5 * self.df), 0.5, self.dtype, gen_new_seed(seed, "student_t"))
        return normal * rsqrt(chi2 / self.df)

    def _log_normalization(self) -> Tensor:
        return log(abs(self.scale)) + 0.5 * log(self.df * math.pi) + lgamma(0.5 * self.df) - lgamma(0.5 * (self.df + 1))

    def _log_prob(self, x: Tensor) -> Tensor:
        return -0.5 * (self.df + 1) * log1p(square(self._z(x)) / self.df) - self._log_normalization()

    def _standard_cdf(self, z: Tensor) -> Tensor:
        share = self.df / (square(z) + self.df)
        half = 0.5 * ones_like(share)
        tail = 0.5 * betainc(half * self.df, half, share)
        return where_v2(z < 0, tail, 1 - tail)

    def _entropy(self) -> Tensor:
        half = 0.5 * (self.df + 1)
        return self._batched(self._log_normalization() + half * (digamma(half) - digamma(0.5 * self.df)))

    def _mean(self) -> Tensor:
        return self._defined_above(1, self.df, self._batched(self.loc), "mean")

    def _mode(self) -> Tensor:
        return identity(self.loc)

    def _variance(self) -> Tensor:
        has_variance = self.df > 2
        finite = square(self.scale) * self.df / where_v2(has_variance, self.df - 2, ones_like(self.df))
        variance = where_v2(has_variance, finite, constant(math.inf, self.dtype))
        return self._defined_above(1, self.df, self._batched(variance), "variance")

    def _stddev(self) -> Tensor:
        return sqrt(self._variance())


@formerly(a="low", b="high")
class Uniform(Parametric):
    def __init__(
        self,
        low: Any = 0.0,
        high: Any = 1.0,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Uniform",
    ) -> None:
        if validate_args:
            low, high = as_floats(low=low, high=high)
            ordered = assert_less(low, high, message="uniform not defined when low >= high.")
            low, high = with_dependencies([ordered], low), with_dependencies([ordered], high)
        super().__init__(validate_args, allow_nan_stats, name, low=low, high=high)

    def range(self, name: str = "range") -> Tensor:
        with self._name_scope(name):
            return self.high - self.low

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self.low + self.range() * self._uniform(self._draws(n), seed, 0.0)

    def _prob(self, x: Tensor) -> Tensor:
        density = where_v2((x >= self.low) & (x < self.high), 1 / self.range(), zeros_like(x))
        return where_v2(is_nan(x), x, density)

    def _cdf(self, x: Tensor) -> Tensor:
        share = where_v2(x < self.low, zeros_like(x), (x - self.low) / self.range())
        return where_v2(x >= self.high, ones_like(x), share)

    def _entropy(self) -> Tensor:
        return log(self.range())

    def _mean(self) -> Tensor:
        return (self.low + self.high) / 2

    def _stddev(self) -> Tensor:
        return self.range() / math.sqrt(12)


class HalfNormal(Parametric):
    _positive = ("scale",)

    def __init__(
        self, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "HalfNormal"
    ) -> None:
        super().__init__(validate_args, allow_nan_stats, name, scale=scale)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return abs(random_normal(self._draws(n), dtype=self.dtype, seed=seed) * self.scale)

    def _log_prob(self, x: Tensor) -> Tensor:
        inside = math.log(2) - HALF_LOG_2PI - log(self.scale) - 0.5 * square(x / self.scale)
        return where_v2(x < 0, constant(-math.inf, self.dtype), inside)

    def _cdf(self, x: Tensor) -> Tensor:
        return erf(relu(x) / self.scale / math.sqrt(2))

    def _quantile(self, p: Tensor) -> Tensor:
        return math.sqrt(2) * self.scale * erfinv(p)

    def _entropy(self) -> Tensor:
        return log(self.scale) + 0.5 * math.log(math.pi / 2) + 0.5

    def _mean(self) -> Tensor:
        return self.scale * math.sqrt(2 / math.pi)

    def _mode(self) -> Tensor:
        return zeros_like(self.scale)

    def _variance(self) -> Tensor:
        return square(self.scale) * (1 - 2 / math.pi)


NormalWithSoftplusScale = with_softplus(Normal, "NormalWithSoftplusScale", "scale")
LaplaceWithSoftplusScale = with_softplus(Laplace, "LaplaceWithSoftplusScale", "scale")
StudentTWithAbsDfSoftplusScale = with_softplus(StudentT, "StudentTWithAbsDfSoftplusScale", "scale", whole="df")

"""The gamma distribution, and those that are made from its draws."""

from typing import Any

from stillflow.api.array.constants import ones, ones_like
from stillflow.api.array.diagonals import matrix_set_diag
from stillflow.api.array.joining import stack
from stillflow.api.assertions.values import assert_less, assert_near, assert_positive
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.distributions.base import NOT_REPARAMETERIZED
from stillflow.api.distributions.divergences import divergence_within
from stillflow.api.distributions.matrices import outer
from stillflow.api.distributions.parametric import Parametric, with_softplus
from stillflow.api.distributions.utilities import as_floats, checked_positive, formerly, gen_new_seed
from stillflow.api.math.functions import log, log1p, minimum, square, xlogy
from stillflow.api.math.reductions import reduce_min, reduce_sum
from stillflow.api.math.special import betainc, digamma, igamma, igammac, lbeta, lgamma
from stillflow.api.random.sampling import random_gamma
from stillflow.ops import Tensor


@formerly(alpha="concentration", beta="rate")
class Gamma(Parametric):
    _positive = ("concentration", "rate")

    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Gamma",
    ) -> None:
        super().__init__(validate_args, allow_nan_stats, name, concentration=concentration, rate=rate)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return random_gamma([n], self.concentration, self.rate, self.dtype, seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        x = checked_positive(x, self.validate_args)
        normalization = lgamma(self.concentration) - self.concentration * log(self.rate)
        return xlogy(self.concentration - 1, x) - self.rate * x - normalization

    def _cdf(self, x: Tensor) -> Tensor:
        return igamma(self.concentration, self.rate * checked_positive(x, self.validate_args))

    def _entropy(self) -> Tensor:
        shape = self.concentration
        return shape - log(self.rate) + lgamma(shape) + (1 - shape) * digamma(shape)

    def _mean(self) -> Tensor:
        return self.concentration / self.rate

    def _variance(self) -> Tensor:
        return self.concentration / square(self.rate)

    def _mode(self) -> Tensor:
        return self._defined_above(1, self.concentration, (self.concentration - 1) / self.rate, "mode")


@divergence_within(Gamma)
def _between_gammas(a: Gamma, b: Gamma) -> Tensor:
    shapes = (
        (a.concentration - b.concentration) * digamma(a.concentration)
        + lgamma(b.concentration)
        - lgamma(a.concentration)
    )
    return shapes + b.concentration * (log(a.rate) - log(b.rate)) + a.concentration * (b.rate / a.rate - 1)


@formerly(lam="rate")
class Exponential(Gamma):
    def __init__(
        self, rate: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Exponential"
    ) -> None:
        super().__init__(1.0, rate, validate_args, allow_nan_stats, name)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return -log(self._uniform(self._draws(n), seed)) / self.rate

    def _log_survival_function(self, x: Tensor) -> Tensor:
        return -self.rate * x


class Chi2(Gamma):
    def __init__(self, df: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Chi2") -> None:
        (self.df,) = as_floats(df=df)
        super().__init__(0.5 * self.df, 0.5, validate_args, allow_nan_stats, name)


@formerly(alpha="concentration", beta="rate")
class InverseGamma(Parametric):
    _positive = ("concentration", "rate")
    _reparameterization = NOT_REPARAMETERIZED

    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "InverseGamma",
    ) -> None:
        super().__init__(validate_args, allow_nan_stats, name, concentration=concentration, rate=rate)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return 1 / random_gamma([n], self.concentration, self.rate, self.dtype, seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        x = checked_positive(x, self.validate_args)
        normalization = lgamma(self.concentration) - self.concentration * log(self.rate)
        return -(self.concentration + 1) * log(x) - self.rate / x - normalization

    def _cdf(self, x: Tensor) -> Tensor:
        return igammac(self.concentration, self.rate / checked_positive(x, self.validate_args))

    def _entropy(self) -> Tensor:
        shape = self.concentration
        return shape + log(self.rate) + lgamma(shape) - (1 + shape) * digamma(shape)

    def _mean(self) -> Tensor:
        return self._defined_above(1, self.concentration, self.rate / (self.concentration - 1), "mean")

    def _variance(self) -> Tensor:
        variance = square(self.rate / (self.concentration - 1)) / (self.concentration - 2)
        return self._defined_above(2, self.concentration, variance, "variance")

    def _mode(self) -> Tensor:
        return self.rate / (1 + self.concentration)


def _log_beta(a: Tensor, b: Tensor) -> Tensor:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


@formerly(a="concentration1", b="concentration0")
class Beta(Parametric):
    _positive = ("concentration1", "concentration0")

    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Beta",
    ) -> None:
        super().__init__(
            validate_args, allow_nan_stats, name, concentration1=concentration1, concentration0=concentration0
        )
        self.total_concentration = self.concentration1 + self.concentration0

    def _valid(self, x: Tensor) -> Tensor:
        if not self.validate_args:
            return x
        below_one = assert_less(x, ones([], self.dtype), message="sample must be less than `1`.")
        return with_dependencies([assert_positive(x, message="sample must be positive"), below_one], x)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        heads = random_gamma([n], self._batched(self.concentration1), None, self.dtype, seed)
        tails = random_gamma([n], self._batched(self.concentration0), None, self.dtype, gen_new_seed(seed, "beta"))
        return heads / (heads + tails)

    def _log_prob(self, x: Tensor) -> Tensor:
        a, b, x = self.concentration1, self.concentration0, self._valid(x)
        return xlogy(a - 1, x) + (b - 1) * log1p(-x) - _log_beta(a, b)

    def _cdf(self, x: Tensor) -> Tensor:
        one = self._batched(ones_like(x))
        return betainc(self.concentration1 * one, self.concentration0 * one, x * one)

    def _entropy(self) -> Tensor:
        a, b, total = self.concentration1, self.concentration0, self.total_concentration
        return _log_beta(a, b) - (a - 1) * digamma(a) - (b - 1) * digamma(b) + (total - 2) * digamma(total)

    def _mean(self) -> Tensor:
        return self.concentration1 / self.total_concentration

    def _variance(self) -> Tensor:
        return self._mean() * (1 - self._mean()) / (1 + self.total_concentration)

    def _mode(self) -> Tensor:
        mode = (self.concentration1 - 1) / (self.total_concentration - 2)
        return self._defined_above(1, minimum(self.concentration1, self.concentration0), mode, "mode")


@divergence_within(Beta)
def _between_betas(p: Beta, q: Beta) -> Tensor:
    a, b = (stack([each._batched(each.concentration1), each._batched(each.concentration0)], -1) for each in (p, q))
    return _dirichlet_divergence(a, b)


@formerly(alpha="concentration")
class Dirichlet(Parametric):
    _positive = ("concentration",)
    _vector, _has_vector_events = "concentration", True

    def __init__(
        self, concentration: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Dirichlet"
    ) -> None:
        super().__init__(validate_args, allow_nan_stats, name, concentration=concentration)
        self.total_concentration = reduce_sum(self.concentration, -1)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        draws = random_gamma([n], self.concentration, None, self.dtype, seed)
        return draws / reduce_sum(draws, -1, True)

    def _log_prob(self, x: Tensor) -> Tensor:
        if self.validate_args:
            whole = assert_near(
                ones([], self.dtype), reduce_sum(x, -1), message="sample last-dimension must sum to `1`"
            )
            x = with_dependencies([assert_positive(x, message="samples must be positive"), whole], x)
        return reduce_sum(xlogy(self.concentration - 1, x), -1) - lbeta(self.concentration)

    def _entropy(self) -> Tensor:
        alpha = self.concentration
        return lbeta(alpha) - reduce_sum((alpha - 1) * _expected_log(alpha), -1)

    def _mean(self) -> Tensor:
        return self.concentration / self.total_concentration[..., None]

    def _variance(self) -> Tensor:
        return self._mean() * (1 - self._mean()) / (1 + self.total_concentration[..., None])

    def _covariance(self) -> Tensor:
        return matrix_set_diag(-outer(self._mean()) / (1 + self.total_concentration[..., None, None]), self._variance())

    def _mode(self) -> Tensor:
        excess = self.concentration - 1
        return self._defined_above(
            1, reduce_min(self.concentration, -1, True), excess / reduce_sum(excess, -1, True), "mode"
        )


def _expected_log(concentration: Tensor) -> Tensor:
    return digamma(concentration) - digamma(reduce_sum(concentration, -1, True))


def _dirichlet_divergence(a: Tensor, b: Tensor) -> Tensor:
    return reduce_sum((a - b) * _expected_log(a), -1) - lbeta(a) + lbeta(b)


@divergence_within(Dirichlet)
def _between_dirichlets(a: Dirichlet, b: Dirichlet) -> Tensor:
    return _dirichlet_divergence(a.concentration, b.concentration)


BetaWithSoftplusConcentration = with_softplus(Beta, "BetaWithSoftplusConcentration", "concentration1", "concentration0")
Chi2WithAbsDf = with_softplus(Chi2, "Chi2WithAbsDf", whole="df")
ExponentialWithSoftplusRate = with_softplus(Exponential, "ExponentialWithSoftplusRate", "rate")
GammaWithSoftplusConcentrationRate = with_softplus(Gamma, "GammaWithSoftplusConcentrationRate", "concentration", "rate")
InverseGammaWithSoftplusConcentrationRate = with_softplus(
    InverseGamma, "InverseGammaWithSoftplusConcentrationRate", "concentration", "rate"
)

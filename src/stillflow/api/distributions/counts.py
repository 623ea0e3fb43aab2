"""Distributions of coin flips and counts."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones_like, zeros, zeros_like
from stillflow.api.array.growing import broadcast_to
from stillflow.api.array.selection import where_v2
from stillflow.api.array.shapes import identity
from stillflow.api.assertions.values import assert_less_equal, assert_non_negative
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.distributions.base import NOT_REPARAMETERIZED, Distribution
from stillflow.api.distributions.divergences import divergence_within
from stillflow.api.distributions.parametric import Parametric
from stillflow.api.distributions.utilities import (
    checked_counts,
    checked_positive,
    formerly,
    gen_new_seed,
    get_logits_and_probs,
    int_vector,
)
from stillflow.api.math.functions import exp, expm1, floor, log, log1p, sigmoid
from stillflow.api.math.logic import equal, is_inf
from stillflow.api.math.reductions import reduce_all
from stillflow.api.math.special import betainc, igammac, lgamma
from stillflow.api.nn.activations import relu, softplus
from stillflow.api.random.sampling import random_gamma, random_poisson
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor
from stillflow.ops.gradient_helpers import shape_of


class _Trials(Parametric):
    _reparameterization = NOT_REPARAMETERIZED

    def __init__(
        self, logits: Any, probs: Any, validate_args: bool, allow_nan_stats: bool, name: str, **others: Any
    ) -> None:
        logits, self.probs = get_logits_and_probs(logits, probs, validate_args=validate_args, name=name)
        super().__init__(validate_args, allow_nan_stats, name, logits=logits, **others)

    def _counts(self, x: Tensor) -> Tensor:
        return checked_counts(cast(x, self._float), self.validate_args)

    def _log_odds(self, successes: Any, failures: Any) -> Tensor:
        """Of one order of outcomes. An impossible outcome that never happens costs nothing."""
        successes, failures = convert_to_tensor(successes, self._float), convert_to_tensor(failures, self._float)
        costs = softplus(-self.logits), softplus(self.logits)
        finite = [
            where_v2(is_inf(cost) & equal(count, 0), zeros_like(cost), cost)
            for cost, count in zip(costs, (successes, failures))
        ]
        return -(successes * finite[0] + failures * finite[1])


@formerly(p="probs")
class Bernoulli(_Trials):
    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Bernoulli",
    ) -> None:
        super().__init__(logits, probs, validate_args, allow_nan_stats, name, dtype=dtype)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return cast(self._uniform(self._draws(n), seed, 0.0) < self.probs, self.dtype)

    def _log_prob(self, x: Tensor) -> Tensor:
        x = self._counts(x)
        if self.validate_args:
            x = with_dependencies([assert_less_equal(x, ones_like(x), message="Elements cannot exceed 1.")], x)
        return self._log_odds(x, 1 - x)

    def _entropy(self) -> Tensor:
        return -self._log_odds(sigmoid(self.logits), sigmoid(-self.logits))

    def _mean(self) -> Tensor:
        return identity(self.probs)

    def _variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def _mode(self) -> Tensor:
        return cast(self.probs > 0.5, self.dtype)


@divergence_within(Bernoulli)
def _between_bernoullis(a: Bernoulli, b: Bernoulli) -> Tensor:
    return -b._log_odds(sigmoid(a.logits), sigmoid(-a.logits)) - a.entropy()


@formerly(n="total_count", p="probs")
class Binomial(_Trials):
    """As in TensorFlow, it cannot be sampled."""

    def __init__(
        self,
        total_count: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Binomial",
    ) -> None:
        super().__init__(
            logits, probs, validate_args, allow_nan_stats, name, total_count=checked_counts(total_count, validate_args)
        )

    def _successes(self, x: Tensor) -> Tensor:
        x = self._counts(x)
        if not self.validate_args:
            return x
        return with_dependencies(
            [assert_less_equal(x, self.total_count, message="counts are not less than or equal to n.")], x
        )

    def _log_prob(self, x: Tensor) -> Tensor:
        x, n = self._successes(x), self.total_count
        return self._log_odds(x, n - x) + lgamma(n + 1) - lgamma(x + 1) - lgamma(n - x + 1)

    def _cdf(self, x: Tensor) -> Tensor:
        x = self._batched(self._successes(x))
        is_all, one = equal(x, self.total_count), ones_like(x)
        below = betainc(where_v2(is_all, one, self.total_count - x), x + 1, (1 - self.probs) * one)
        return where_v2(is_all, one, below)

    def _mean(self) -> Tensor:
        return self.total_count * self.probs

    def _variance(self) -> Tensor:
        return self._mean() * (1 - self.probs)

    def _mode(self) -> Tensor:
        return floor((1 + self.total_count) * self.probs)


class NegativeBinomial(_Trials):
    """The successes before `total_count` failures."""

    _positive = ("total_count",)

    def __init__(
        self,
        total_count: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "NegativeBinomial",
    ) -> None:
        super().__init__(logits, probs, validate_args, allow_nan_stats, name, total_count=total_count)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        rate = random_gamma([n], self.total_count, exp(-self.logits), self.dtype, seed)
        return random_poisson(rate, [], self.dtype, gen_new_seed(seed, "negative_binom"))

    def _log_prob(self, x: Tensor) -> Tensor:
        x, n = self._counts(x), self.total_count
        return self._log_odds(x, n) + lgamma(n + x) - lgamma(1 + x) - lgamma(n)

    def _cdf(self, x: Tensor) -> Tensor:
        one = self._batched(ones_like(x))
        return betainc(self.total_count * one, one + self._counts(x), sigmoid(-self.logits) * one)

    def _mean(self) -> Tensor:
        return self.total_count * exp(self.logits)

    def _variance(self) -> Tensor:
        return self._mean() / sigmoid(-self.logits)

    def _mode(self) -> Tensor:
        return floor(relu(self.total_count - 1) * exp(self.logits))


class Geometric(_Trials):
    """The failures before the first success."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Geometric",
    ) -> None:
        super().__init__(logits, probs, validate_args, allow_nan_stats, name)
        self.probs = checked_positive(self.probs, validate_args)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return floor(log(self._uniform(self._draws(n), seed)) / log1p(-self.probs))

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._log_odds(1.0, floor(self._counts(x)))

    def _cdf(self, x: Tensor) -> Tensor:
        return -expm1(self._log_odds(0.0, relu(1 + floor(self._counts(x)))))

    def _entropy(self) -> Tensor:
        return -self._log_odds(1.0, exp(-self.logits))

    def _mean(self) -> Tensor:
        return exp(-self.logits)

    def _variance(self) -> Tensor:
        return self._mean() / self.probs

    def _mode(self) -> Tensor:
        return zeros_like(self.probs)


@formerly(lam="rate")
class Poisson(Parametric):
    _reparameterization = NOT_REPARAMETERIZED
    _positive = ("rate",)

    def __init__(
        self,
        rate: Any = None,
        log_rate: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Poisson",
    ) -> None:
        if (rate is None) == (log_rate is None):
            raise ValueError("Must specify exactly one of `rate` and `log_rate`.")
        super().__init__(validate_args, allow_nan_stats, name, rate=exp(log_rate) if rate is None else rate)
        self.log_rate = log(self.rate) if log_rate is None else convert_to_tensor(log_rate)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return random_poisson(self.rate, [n], self.dtype, seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        x = checked_counts(x, self.validate_args)
        return x * self.log_rate - lgamma(1 + x) - self.rate

    def _cdf(self, x: Tensor) -> Tensor:
        return igammac(1 + checked_counts(x, self.validate_args), self.rate)

    def _mean(self) -> Tensor:
        return identity(self.rate)

    _variance = _mean

    def _mode(self) -> Tensor:
        return floor(self.rate)


class Deterministic(Parametric):
    _reparameterization = NOT_REPARAMETERIZED

    def __init__(
        self,
        loc: Any,
        atol: Any = None,
        rtol: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Deterministic",
    ) -> None:
        self.loc = convert_to_tensor(loc, name="loc")
        self._tensors, self._float = {"loc": self.loc}, self.loc.dtype.base_dtype
        self.atol, self.rtol = (convert_to_tensor(0 if each is None else each, self._float) for each in (atol, rtol))
        if self._vector and self.loc.static_shape.rank == 0:
            raise ValueError("Argument loc must be at least rank 1.")
        self._slack = self.atol + self.rtol * abs(self.loc)
        if validate_args:
            self._slack = with_dependencies(
                [assert_non_negative(self.atol), assert_non_negative(self.rtol)], self._slack
            )
        Distribution.__init__(
            self, self._float, NOT_REPARAMETERIZED, validate_args, allow_nan_stats, None, [self.loc], name
        )

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return broadcast_to(self.loc, int_vector(n, shape_of(self.loc)))

    def _prob(self, x: Tensor) -> Tensor:
        near = abs(x - self.loc) <= self._slack
        return cast(reduce_all(near, -1) if self._vector else near, self.dtype)

    def _cdf(self, x: Tensor) -> Tensor:
        return super()._cdf(x) if self._vector else cast(x >= self.loc - self._slack, self.dtype)

    def _entropy(self) -> Tensor:
        return zeros(self.batch_shape_tensor(), self.dtype)

    def _mean(self) -> Tensor:
        return identity(self.loc)

    _mode = _mean

    def _variance(self) -> Tensor:
        return zeros_like(self.loc)


class VectorDeterministic(Deterministic):
    _vector, _has_vector_events = "loc", True

    def __init__(
        self,
        loc: Any,
        atol: Any = None,
        rtol: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "VectorDeterministic",
    ) -> None:
        super().__init__(loc, atol, rtol, validate_args, allow_nan_stats, name)

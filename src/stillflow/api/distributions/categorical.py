"""Distributions over classes: one choice, counts of many, and relaxed choices that have gradients."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import one_hot, ones, zeros, zeros_like
from stillflow.api.array.diagonals import matrix_set_diag
from stillflow.api.array.selection import where_v2
from stillflow.api.array.shapes import reshape, transpose
from stillflow.api.assertions.values import assert_equal, assert_near, assert_non_positive
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.distributions.base import FULLY_REPARAMETERIZED, NOT_REPARAMETERIZED
from stillflow.api.distributions.divergences import divergence_within
from stillflow.api.distributions.matrices import outer
from stillflow.api.distributions.parametric import Parametric
from stillflow.api.distributions.utilities import (
    as_floats,
    checked_counts,
    embed_check_nonnegative_integer_form,
    formerly,
    gen_new_seed,
    get_logits_and_probs,
    int_vector,
    log_combinations,
)
from stillflow.api.linalg.axes import axis_size
from stillflow.api.math.functions import log
from stillflow.api.math.logic import equal, is_inf
from stillflow.api.math.reductions import argmax, reduce_logsumexp, reduce_max, reduce_sum
from stillflow.api.math.special import lbeta, lgamma
from stillflow.api.nn.activations import log_softmax, softmax
from stillflow.api.nn.losses import sparse_softmax_cross_entropy_with_logits
from stillflow.api.random.sampling import multinomial, random_gamma
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


def _choices(logits: Tensor, n: Any, seed: int | None) -> Tensor:
    """`n` classes for each row of logits, along a new first axis."""
    drawn = multinomial(reshape(logits, [-1, axis_size(logits, -1)]), n, seed, output_dtype=dtypes.int32)
    return reshape(transpose(drawn), int_vector(n, shape_of(logits)[:-1]))


def _tallies(logits: Tensor, trials: Tensor, seed: int | None) -> Tensor:
    """How often each class comes up, with a number of trials for each row of logits."""
    classes, trials = axis_size(logits, -1), reshape(cast(trials, dtypes.int32), [-1])
    drawn = _choices(reshape(logits, [-1, classes]), reduce_max(trials), seed)
    counted = cast(raw.Range(0, reduce_max(trials), 1)[:, None] < trials, logits.dtype)
    cells = drawn + raw.Range(0, raw.Size(trials), 1) * classes
    return reshape(raw.UnsortedSegmentSum(counted, cells, raw.Size(logits)), shape_of(logits))


def _expectation(weights: Tensor, logs: Tensor) -> Tensor:
    """A class of no weight adds nothing, even if it is impossible."""
    return reduce_sum(weights * where_v2(is_inf(logs) & equal(weights, 0), zeros_like(logs), logs), -1)


def _checked_total(counts: Tensor, total: Any, validate: bool) -> Tensor:
    if not validate:
        return counts
    whole = assert_equal(total, reduce_sum(counts, -1), message="counts must sum to `self.total_count`")
    return with_dependencies([whole], embed_check_nonnegative_integer_form(counts))


class _Classes(Parametric):
    _reparameterization = NOT_REPARAMETERIZED
    _vector = "logits"

    def __init__(
        self, logits: Any, probs: Any, validate_args: bool, allow_nan_stats: bool, name: str, **others: Any
    ) -> None:
        logits, self.probs = get_logits_and_probs(logits, probs, True, validate_args, name)
        if validate_args and logits.static_shape[-1] in (0, 1):
            raise ValueError("A categorical-distribution parameter must have at least 2 events.")
        super().__init__(validate_args, allow_nan_stats, name, logits=logits, **others)
        self.event_size = convert_to_tensor(axis_size(self.logits, -1), name="event_size")


class _Choice(_Classes):
    def _entropy(self) -> Tensor:
        return -_expectation(self.probs, log_softmax(self.logits))  # as given, even if they do not sum to 1


def _between_choices(a: _Choice, b: _Choice) -> Tensor:
    weights = softmax(a.logits)
    return _expectation(weights, log_softmax(a.logits)) - _expectation(weights, log_softmax(b.logits))


@formerly(p="probs", num_classes="event_size")
class Categorical(_Choice):
    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Categorical",
    ) -> None:
        super().__init__(logits, probs, validate_args, allow_nan_stats, name, dtype=dtype)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return cast(_choices(self.logits, n, seed), self.dtype)

    def _log_prob(self, x: Tensor) -> Tensor:
        labels = cast(checked_counts(x, self.validate_args), dtypes.int32) + zeros(
            self.batch_shape_tensor(), dtypes.int32
        )
        logits = self.logits + zeros(int_vector(shape_of(labels), 1), self._float)
        return -sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)

    def _cdf(self, x: Tensor) -> Tensor:
        """As in TensorFlow, this leaves out the class itself."""
        below = raw.Range(0, self.event_size, 1) < cast(checked_counts(x, self.validate_args), dtypes.int32)[..., None]
        return reduce_sum(self.probs * cast(below, self._float), -1)

    def _mode(self) -> Tensor:
        return cast(argmax(self.logits, -1), self.dtype)


@formerly(p="probs")
class OneHotCategorical(_Choice):
    _has_vector_events = True

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "OneHotCategorical",
    ) -> None:
        super().__init__(logits, probs, validate_args, allow_nan_stats, name, dtype=dtype)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return one_hot(_choices(self.logits, n, seed), self.event_size, dtype=self.dtype)

    def _log_prob(self, x: Tensor) -> Tensor:
        return _expectation(
            _checked_total(cast(x, self._float), ones([], self._float), self.validate_args), log_softmax(self.logits)
        )

    def _mode(self) -> Tensor:
        return one_hot(argmax(self.logits, -1), self.event_size, dtype=self.dtype)

    def _variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def _covariance(self) -> Tensor:
        return matrix_set_diag(-outer(self.probs), self._variance())


divergence_within(Categorical)(_between_choices)
divergence_within(OneHotCategorical)(_between_choices)


@formerly(n="total_count", p="probs")
class Multinomial(_Classes):
    _has_vector_events = True

    def __init__(
        self,
        total_count: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Multinomial",
    ) -> None:
        super().__init__(
            logits, probs, validate_args, allow_nan_stats, name, total_count=checked_counts(total_count, validate_args)
        )

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        every = zeros(self._draws(n), self.dtype)
        return _tallies(self.logits + every[..., None], self.total_count + every, seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        x = _checked_total(x, self.total_count, self.validate_args)
        return _expectation(x, log_softmax(self.logits)) + log_combinations(self.total_count, x)

    def _mean(self) -> Tensor:
        return self.total_count[..., None] * self.probs

    def _variance(self) -> Tensor:
        return self._mean() * (1 - self.probs)

    def _covariance(self) -> Tensor:
        return matrix_set_diag(-self.total_count[..., None, None] * outer(self.probs), self._variance())


@formerly(n="total_count", alpha="concentration")
class DirichletMultinomial(Parametric):
    _reparameterization = NOT_REPARAMETERIZED
    _positive = ("concentration",)
    _vector, _has_vector_events = "concentration", True

    def __init__(
        self,
        total_count: Any,
        concentration: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "DirichletMultinomial",
    ) -> None:
        super().__init__(
            validate_args,
            allow_nan_stats,
            name,
            total_count=checked_counts(total_count, validate_args),
            concentration=concentration,
        )
        self.total_concentration = reduce_sum(self.concentration, -1)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        weights = random_gamma([n], self.concentration * self._batched(1.0)[..., None], None, self.dtype, seed)
        trials = self.total_count + zeros(self._draws(n), self.dtype)
        return _tallies(log(weights), trials, gen_new_seed(seed, "dirichlet_multinomial"))

    def _log_prob(self, x: Tensor) -> Tensor:
        x = _checked_total(x, self.total_count, self.validate_args)
        return lbeta(self.concentration + x) - lbeta(self.concentration) + log_combinations(self.total_count, x)

    def _shares(self) -> Tensor:
        return self.concentration / self.total_concentration[..., None]

    def _spread(self) -> Tensor:
        return self.total_count * (self.total_count + self.total_concentration) / (1 + self.total_concentration)

    def _mean(self) -> Tensor:
        return self.total_count[..., None] * self._shares()

    def _variance(self) -> Tensor:
        return self._spread()[..., None] * self._shares() * (1 - self._shares())

    def _covariance(self) -> Tensor:
        return matrix_set_diag(-self._spread()[..., None, None] * outer(self._shares()), self._variance())


@formerly(p="probs")
class ExpRelaxedOneHotCategorical(_Classes):
    """The logarithm of a Gumbel-softmax draw."""

    _reparameterization = FULLY_REPARAMETERIZED
    _positive = ("temperature",)
    _has_vector_events = True

    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "ExpRelaxedOneHotCategorical",
    ) -> None:
        logits, probs, temperature = as_floats(dtype, logits=logits, probs=probs, temperature=temperature)
        super().__init__(logits, probs, validate_args, allow_nan_stats, name, temperature=temperature)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        gumbel = -log(-log(self._uniform(int_vector(self._draws(n), self.event_size), seed)))
        return log_softmax((gumbel + self.logits) / self.temperature[..., None])

    def _log_prob(self, x: Tensor) -> Tensor:
        if self.validate_args:
            x = with_dependencies(
                [assert_non_positive(x), assert_near(zeros([], self.dtype), reduce_logsumexp(x, -1))], x
            )
        classes = cast(self.event_size, self.dtype)
        kernel = reduce_sum(log_softmax(self.logits - x * self.temperature[..., None]), -1)
        return kernel + lgamma(classes) + (classes - 1) * log(self.temperature)

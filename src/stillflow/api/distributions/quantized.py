"""A continuous distribution, rounded up to whole numbers."""

import functools
import math
from collections.abc import Callable
from typing import Any

from stillflow.api.array.selection import where_v2
from stillflow.api.assertions.values import assert_less
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.distributions.base import NOT_REPARAMETERIZED, Distribution
from stillflow.api.distributions.utilities import as_floats, assert_integer_form, formerly
from stillflow.api.math.functions import ceil, exp, floor, log1p, maximum, minimum
from stillflow.api.math.logic import is_inf
from stillflow.graph.conversion import constant
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor


@formerly(lower_cutoff="low", upper_cutoff="high")
class QuantizedDistribution(Distribution):
    """What lies beyond `low` or `high` goes to that end."""

    def __init__(
        self,
        distribution: Distribution,
        low: Any = None,
        high: Any = None,
        validate_args: bool = False,
        name: str = "QuantizedDistribution",
    ) -> None:
        self.distribution = distribution
        self.low, self.high = as_floats(distribution.dtype, low=low, high=high)
        self._low, self._high = as_floats(
            distribution.dtype, low=-math.inf if low is None else low, high=math.inf if high is None else high
        )
        if validate_args:
            ordered = assert_less(self._low, self._high, message="low must be strictly less than high.")
            self._low = with_dependencies(
                [ordered, assert_integer_form(self._low), assert_integer_form(self._high)], self._low
            )
        super().__init__(
            distribution.dtype,
            NOT_REPARAMETERIZED,
            validate_args,
            distribution.allow_nan_stats,
            None,
            distribution._graph_parents,
            name,
        )

    def _batch_shape(self) -> TensorShape:
        return self.distribution.get_batch_shape()

    def _batch_shape_tensor(self) -> Tensor:
        return self.distribution.batch_shape_tensor()

    def _event_shape(self) -> TensorShape:
        return self.distribution.get_event_shape()

    def _event_shape_tensor(self) -> Tensor:
        return self.distribution.event_shape_tensor()

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return minimum(maximum(ceil(self.distribution.sample(n, seed)), self._low), self._high)

    def _clamped(
        self, method: str, rounded: Callable[[Tensor], Tensor], below: float, above: float, x: Tensor
    ) -> Tensor:
        x = rounded(x)
        inside = getattr(self.distribution, method)(x)
        return where_v2(
            x < self._low, constant(below, self.dtype), where_v2(x >= self._high, constant(above, self.dtype), inside)
        )

    _cdf = functools.partialmethod(_clamped, "cdf", floor, 0.0, 1.0)
    _log_cdf = functools.partialmethod(_clamped, "log_cdf", floor, -math.inf, 0.0)
    _survival_function = functools.partialmethod(_clamped, "survival_function", ceil, 1.0, 0.0)
    _log_survival_function = functools.partialmethod(_clamped, "log_survival_function", ceil, 0.0, -math.inf)

    def _log_prob(self, x: Tensor) -> Tensor:
        """A difference of whichever tail is the smaller, and so the more precise."""
        if self.validate_args:
            x = with_dependencies([assert_integer_form(x)], x)
        below, above = self._log_cdf(x), self._log_survival_function(x)
        larger = where_v2(above < below, self._log_survival_function(x - 1), below)
        smaller = where_v2(above < below, above, self._log_cdf(x - 1))
        return where_v2(is_inf(larger), larger, larger + log1p(-exp(smaller - larger)))

"""`TransformedDistribution`, and the named distributions that are made with it."""

import functools
import math
from typing import Any

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones, zeros, zeros_like
from stillflow.api.array.joining import stack
from stillflow.api.array.shapes import (
    broadcast_dynamic_shape,
    constant_value_as_shape,
    matrix_transpose,
    rank,
    reshape,
    size,
)
from stillflow.api.bijectors import scalars
from stillflow.api.bijectors.combining import Chain
from stillflow.api.bijectors.reshape import require
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.distributions.base import Distribution
from stillflow.api.distributions.categorical import ExpRelaxedOneHotCategorical
from stillflow.api.distributions.location_scale import Logistic, Normal, Uniform
from stillflow.api.distributions.utilities import (
    as_floats,
    checked_positive,
    formerly,
    get_logits_and_probs,
    int_vector,
    last_axes,
    length_of,
    rotate_transpose,
)
from stillflow.api.math.functions import exp, log, minimum, sinh, square
from stillflow.api.math.logic import equal
from stillflow.api.math.reductions import reduce_logsumexp, reduce_prod, reduce_sum
from stillflow.api.math.special import digamma, lgamma
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


class TransformedDistribution(Distribution):
    """`batch_shape` and `event_shape` repeat a distribution whose own is scalar."""

    def __init__(
        self,
        distribution: Distribution,
        bijector: Any = None,
        batch_shape: Any = None,
        event_shape: Any = None,
        validate_args: bool = False,
        name: str | None = None,
    ) -> None:
        name = name or ("" if bijector is None else bijector.name) + distribution.name.rstrip("/").rpartition("/")[2]
        self.distribution, self.bijector = distribution, bijector or scalars.Identity(validate_args=validate_args)
        with name_scope(name, values=[batch_shape, event_shape]) as scope:
            self._extra_batch = _override(batch_shape, distribution.is_scalar_batch(), "batch_shape", validate_args)
            self._extra_event = _override(event_shape, distribution.is_scalar_event(), "event_shape", validate_args)
        parents = [*distribution._graph_parents, *self.bijector.graph_parents]
        super().__init__(
            distribution.dtype,
            distribution.reparameterization_type,
            validate_args,
            distribution.allow_nan_stats,
            None,
            parents,
            scope,
        )

    def _batch_shape(self) -> TensorShape:
        return _joined(self._extra_batch, self.distribution.get_batch_shape())

    def _batch_shape_tensor(self) -> Tensor:
        return int_vector(self._extra_batch, self.distribution.batch_shape_tensor())

    def _event_shape(self) -> TensorShape:
        return self.bijector.forward_event_shape(_joined(self._extra_event, self.distribution.get_event_shape()))

    def _base_event_shape(self) -> Tensor:
        return int_vector(self._extra_event, self.distribution.event_shape_tensor())

    def _event_shape_tensor(self) -> Tensor:
        return self.bijector.forward_event_shape_tensor(self._base_event_shape())

    @property
    def _repeats_events(self) -> bool:
        return self._extra_event.static_shape[0] != 0

    def sample(
        self,
        sample_shape: Any = (),
        seed: int | None = None,
        name: str = "sample",
        bijector_kwargs: Any = None,
        distribution_kwargs: Any = None,
        **conditions: Any,
    ) -> Tensor:
        """The bijector comes last, so that it remembers where these very samples came from."""
        with self._name_scope(name, [sample_shape]):
            leading, known = (
                int_vector(sample_shape, self._extra_batch),
                constant_value_as_shape(int_vector(sample_shape)),
            )
            x = self.distribution.sample(
                int_vector(leading, self._extra_event), seed, **distribution_kwargs or {}, **conditions
            )
            if self._repeats_events and self.distribution.get_batch_shape().ndims != 0:
                x = matrix_transpose(reshape(x, int_vector(reduce_prod(leading), reduce_prod(self._extra_event), -1)))
                x = reshape(x, int_vector(sample_shape, self.batch_shape_tensor(), self._base_event_shape()))
            y = self.bijector.forward(x, **bijector_kwargs or {})
            y.set_shape(known.concatenate(self.get_batch_shape()).concatenate(self.get_event_shape()))
            return y

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self.sample([n], seed)

    def _base_log_prob(self, x: Tensor, conditions: dict[str, Any]) -> Tensor:
        count = length_of(self._extra_event)
        if not self._repeats_events:
            return self.distribution.log_prob(x, **conditions)
        if self.distribution.get_batch_shape().ndims == 0:
            return reduce_sum(self.distribution.log_prob(x, **conditions), last_axes(count))
        x += zeros(int_vector(self.batch_shape_tensor(), self._base_event_shape()), x.dtype)
        return reduce_sum(self.distribution.log_prob(rotate_transpose(x, count), **conditions), raw.Range(0, count, 1))

    def _log_prob(self, y: Tensor, bijector_kwargs: Any = None, distribution_kwargs: Any = None) -> Tensor:
        x = self.bijector.inverse(y, **bijector_kwargs or {})
        log_det = self.bijector.inverse_log_det_jacobian(
            y, length_of(self.event_shape_tensor()), **bijector_kwargs or {}
        )
        branches = [(x, log_det)] if self.bijector._is_injective else zip(x, log_det)
        terms = [self._base_log_prob(x, distribution_kwargs or {}) + log_det for x, log_det in branches]
        total = terms[0] if len(terms) == 1 else reduce_logsumexp(stack(terms), 0)
        return total + zeros(self._extra_batch, total.dtype)

    def _require_monotonic(self, method: str) -> None:
        if self._repeats_events:
            raise NotImplementedError(f"{method} is not implemented when overriding event_shape")
        if not self.bijector._is_injective:
            raise NotImplementedError(f"{method} is not implemented when bijector is not injective.")

    def _of_preimage(
        self, method: str, y: Tensor, bijector_kwargs: Any = None, distribution_kwargs: Any = None
    ) -> Tensor:
        """As in TensorFlow, this takes the bijector to be increasing."""
        self._require_monotonic(method)
        return getattr(self.distribution, method)(
            self.bijector.inverse(y, **bijector_kwargs or {}), **distribution_kwargs or {}
        )

    _cdf = functools.partialmethod(_of_preimage, "cdf")
    _log_cdf = functools.partialmethod(_of_preimage, "log_cdf")
    _survival_function = functools.partialmethod(_of_preimage, "survival_function")
    _log_survival_function = functools.partialmethod(_of_preimage, "log_survival_function")

    def _quantile(self, p: Tensor) -> Tensor:
        self._require_monotonic("quantile")
        return self.bijector.forward(self.distribution.quantile(p))

    def _entropy(self) -> Tensor:
        if not (self.bijector.is_constant_jacobian and self.bijector._is_injective):
            raise NotImplementedError(
                "entropy is not implemented unless the bijector is injective with a constant Jacobian"
            )
        entropy = self.distribution.entropy() * cast(reduce_prod(self._extra_event), self.dtype)
        anywhere = zeros(int_vector(self.batch_shape_tensor(), self.event_shape_tensor()), self.dtype)
        log_det = self.bijector.inverse_log_det_jacobian(anywhere, length_of(self.event_shape_tensor()))
        entropy += zeros(self._extra_batch, self.dtype) - log_det
        entropy.set_shape(self.get_batch_shape())
        return entropy


def _override(shape: Any, base_is_scalar: Tensor, name: str, validate: bool) -> Tensor:
    shape = convert_to_tensor([] if shape is None else shape, name=name, preferred_dtype=dtypes.int32)
    if not shape.dtype.is_integer:
        raise TypeError("shape override must be an integer")
    checks = require(equal(rank(shape), 1), "shape override must be a vector", validate)
    checks += require(shape > 0, "shape override must have positive elements", validate)
    checks += require(base_is_scalar | equal(size(shape), 0), "base distribution not scalar", validate)
    shape = with_dependencies(checks, shape) if checks else shape
    return int_vector(shape)


def _joined(override: Tensor, base: TensorShape) -> TensorShape:
    known = constant_value_as_shape(override)
    return known if known.ndims else known.concatenate(base)


@formerly(p="probs")
class RelaxedBernoulli(TransformedDistribution):
    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "RelaxedBernoulli",
    ) -> None:
        self.logits, self.probs = get_logits_and_probs(logits, probs, validate_args=validate_args)
        self.temperature = checked_positive(convert_to_tensor(temperature, self.logits.dtype), validate_args)
        logistic = Logistic(
            self.logits / self.temperature, 1 / self.temperature, validate_args, allow_nan_stats, f"{name}/Logistic"
        )
        super().__init__(logistic, scalars.Sigmoid(validate_args), validate_args=validate_args, name=name)


class RelaxedOneHotCategorical(TransformedDistribution):
    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "RelaxedOneHotCategorical",
    ) -> None:
        logarithms = ExpRelaxedOneHotCategorical(temperature, logits, probs, dtype, validate_args, allow_nan_stats)
        super().__init__(logarithms, scalars.Exp(), name=name)


class SinhArcsinh(TransformedDistribution):
    def __init__(
        self,
        loc: Any,
        scale: Any,
        skewness: Any = None,
        tailweight: Any = None,
        distribution: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "SinhArcsinh",
    ) -> None:
        given = as_floats(
            loc=loc,
            scale=scale,
            skewness=0.0 if skewness is None else skewness,
            tailweight=1.0 if tailweight is None else tailweight,
        )
        self.loc, self.scale, self.skewness, self.tailweight = given
        dtype = self.loc.dtype
        base = distribution or Normal(zeros([], dtype), ones([], dtype), allow_nan_stats=allow_nan_stats)
        # Scaled so that, without skew, 2 maps to 2 whatever the tails.
        stretch = 2 * self.scale / sinh(math.asinh(2) * self.tailweight)
        steps = [
            scalars.AffineScalar(self.loc, stretch, validate_args),
            scalars.SinhArcsinh(self.skewness, self.tailweight, validate_args),
        ]
        batch = functools.reduce(broadcast_dynamic_shape, map(shape_of, given))
        super().__init__(base, Chain(steps), batch, None, validate_args, name)


class Kumaraswamy(TransformedDistribution):
    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Kumaraswamy",
    ) -> None:
        quantile = scalars.Kumaraswamy(concentration1, concentration0, validate_args)
        self.concentration1, self.concentration0 = quantile.concentration1, quantile.concentration0
        zero = zeros_like(self.concentration1 + self.concentration0)
        self._uniform = Uniform(zero, zero + 1, allow_nan_stats=allow_nan_stats)
        super().__init__(self._uniform, quantile, name=name)

    def _log_prob(self, y: Tensor, bijector_kwargs: Any = None, distribution_kwargs: Any = None) -> Tensor:
        return self.bijector.inverse_log_det_jacobian(y, 0)

    def _entropy(self) -> Tensor:
        a, b = self.concentration1, self.concentration0
        harmonic_number = digamma(b + 1) + np.euler_gamma
        return 1 - 1 / b + (1 - 1 / a) * harmonic_number - log(a * b)

    def _moment(self, order: int) -> Tensor:
        a, b = 1 + order / self.concentration1, self.concentration0
        return b * exp(lgamma(a) + lgamma(b) - lgamma(a + b))

    def _mean(self) -> Tensor:
        return self._moment(1)

    def _variance(self) -> Tensor:
        return self._moment(2) - square(self._moment(1))

    def _mode(self) -> Tensor:
        a, b = self.concentration1, self.concentration0
        return self._uniform._defined_above(1, minimum(a, b), ((a - 1) / (a * b - 1)) ** (1 / a), "mode")

"""Distributions that arrange another's batch anew."""

import functools
from typing import Any

from stillflow.api.array.shapes import constant_value_as_shape, rank, reshape
from stillflow.api.bijectors.reshape import checked_shape, completed, require
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.distributions.base import Distribution
from stillflow.api.distributions.divergences import divergence_within, kl_divergence
from stillflow.api.distributions.utilities import int_vector, last_axes, length_of, prefer_static_rank
from stillflow.api.math.functions import maximum
from stillflow.api.math.logic import equal, not_equal
from stillflow.api.math.reductions import reduce_prod, reduce_sum
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.scopes import control_dependencies
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Spec, Tensor
from stillflow.ops.gradient_helpers import shape_of


class _Wrapper(Distribution):
    """A subclass says how a statistic of the inner distribution becomes its own, in `_adapted`."""

    def __init__(self, distribution: Distribution, validate_args: bool, allow_nan_stats: bool, name: str) -> None:
        self.distribution = distribution
        kind, parents = distribution.reparameterization_type, distribution._graph_parents
        super().__init__(distribution.dtype, kind, validate_args, allow_nan_stats, None, parents, name)

    def _adapted(self, statistic: Tensor, event_copies: int = 1) -> Tensor:
        return statistic

    def _mean(self) -> Tensor:
        return self._adapted(self.distribution.mean())

    def _mode(self) -> Tensor:
        return self._adapted(self.distribution.mode())

    def _stddev(self) -> Tensor:
        return self._adapted(self.distribution.stddev())

    def _variance(self) -> Tensor:
        return self._adapted(self.distribution.variance())


class Independent(_Wrapper):
    """Takes the last axes of the batch as part of the event: by default, all but the first."""

    def __init__(
        self,
        distribution: Distribution,
        reinterpreted_batch_ndims: Any = None,
        validate_args: bool = False,
        name: str | None = None,
    ) -> None:
        available = length_of(distribution.batch_shape_tensor())
        count = maximum(0, available - 1) if reinterpreted_batch_ndims is None else reinterpreted_batch_ndims
        count = convert_to_tensor(count, dtypes.int32)
        checks = require(
            count <= available, "reinterpreted_batch_ndims cannot exceed distribution.batch_ndims", validate_args
        )
        known = Spec(count).value
        self.reinterpreted_batch_ndims = with_dependencies(checks, count) if known is None or checks else int(known)
        self._kept = available - self.reinterpreted_batch_ndims
        name = name or "Independent" + distribution.name.rstrip("/").rpartition("/")[2]
        super().__init__(distribution, validate_args, distribution.allow_nan_stats, name)

    def _batch_shape(self) -> TensorShape:
        return TensorShape(None) if is_tensor(self._kept) else self.distribution.get_batch_shape()[: self._kept]

    def _event_shape(self) -> TensorShape:
        if is_tensor(self._kept):
            return TensorShape(None)
        return self.distribution.get_batch_shape()[self._kept :].concatenate(self.distribution.get_event_shape())

    def _batch_shape_tensor(self) -> Tensor:
        return self.distribution.batch_shape_tensor()[: self._kept]

    def _event_shape_tensor(self) -> Tensor:
        return int_vector(self.distribution.batch_shape_tensor()[self._kept :], self.distribution.event_shape_tensor())

    def _summed(self, x: Tensor) -> Tensor:
        return reduce_sum(x, last_axes(self.reinterpreted_batch_ndims))

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self.distribution.sample(n, seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._summed(self.distribution.log_prob(x))

    def _entropy(self) -> Tensor:
        return self._summed(self.distribution.entropy())


@divergence_within(Independent)
def _between_independents(a: Independent, b: Independent) -> Tensor:
    if not a.get_event_shape().is_compatible_with(b.get_event_shape()):
        raise ValueError("Event shapes do not match.")
    if not a.distribution.get_event_shape().is_compatible_with(b.distribution.get_event_shape()):
        raise NotImplementedError("KL between Independents with different event shapes not supported.")
    return a._summed(kl_divergence(a.distribution, b.distribution))


class BatchReshape(_Wrapper):
    def __init__(
        self,
        distribution: Distribution,
        batch_shape: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str | None = None,
    ) -> None:
        name = name or "BatchReshape" + distribution.name.rstrip("/").rpartition("/")[2]
        wanted = convert_to_tensor(batch_shape, dtypes.int32, "batch_shape")
        checks = require(equal(rank(wanted), 1), "`batch_shape` must be a vector.", validate_args)
        in_range = (wanted >= -1) & not_equal(wanted, 0)
        checks += require(in_range, "`batch_shape` elements must be >=-1, and not 0.", validate_args)
        wanted = checked_shape(with_dependencies(checks, wanted) if checks else wanted, "batch_shape", validate_args)
        old_size = reduce_prod(distribution.batch_shape_tensor())
        self._new_shape = completed(wanted, old_size)
        new_size = reduce_prod(self._new_shape)
        sizes = Spec(new_size).value, Spec(old_size).value
        message = "Shape sizes do not match."
        if all(each is not None for each in sizes):
            message = "`batch_shape` size ({}) must match `distribution.batch_shape` size ({}).".format(*sizes)
        checks = require(equal(new_size, old_size), message, validate_args)
        self._known_batch = constant_value_as_shape(wanted)
        self._new_shape = with_dependencies(checks, self._new_shape)
        super().__init__(distribution, validate_args, allow_nan_stats, name)

    def _batch_shape(self) -> TensorShape:
        return self._known_batch

    def _batch_shape_tensor(self) -> Tensor:
        return self._new_shape

    def _event_shape(self) -> TensorShape:
        return self.distribution.get_event_shape()

    def _event_shape_tensor(self) -> Tensor:
        return self.distribution.event_shape_tensor()

    def _adapted(self, statistic: Tensor, event_copies: int = 1) -> Tensor:
        result = reshape(statistic, int_vector(self._new_shape, *[self.event_shape_tensor()] * event_copies))
        result.set_shape(
            functools.reduce(TensorShape.concatenate, [self.get_event_shape()] * event_copies, self._known_batch)
        )
        return result

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return reshape(self.distribution.sample(n, seed), int_vector(n, self._new_shape, self.event_shape_tensor()))

    def _of_value(self, method: str, x: Tensor) -> Tensor:
        """`x` must end in the whole batch and event shape, since broadcasting would not survive the reshape."""
        expected = int_vector(self.batch_shape_tensor(), self.event_shape_tensor())
        leading = prefer_static_rank(x) - length_of(expected)
        refuse = functools.partial(require, validate=self.validate_args, error=NotImplementedError)
        checks = refuse(leading >= 0, "Broadcasting is not supported; too few batch and event dims.")
        start = with_dependencies(checks, leading) if checks else leading
        checks = refuse(
            equal(shape_of(x)[start:], expected), "Broadcasting is not supported; unexpected batch and event shape."
        )
        with control_dependencies(checks):
            inner = int_vector(shape_of(x)[:start], self.distribution.batch_shape_tensor(), self.event_shape_tensor())
            result = getattr(self.distribution, method)(reshape(x, inner))
        result = reshape(result, int_vector(shape_of(x)[:start], self._new_shape))
        if not is_tensor(leading):
            result.set_shape(x.shape[:leading].concatenate(self._known_batch))
        return result

    _log_prob = functools.partialmethod(_of_value, "log_prob")
    _prob = functools.partialmethod(_of_value, "prob")
    _log_cdf = functools.partialmethod(_of_value, "log_cdf")
    _cdf = functools.partialmethod(_of_value, "cdf")
    _log_survival_function = functools.partialmethod(_of_value, "log_survival_function")
    _survival_function = functools.partialmethod(_of_value, "survival_function")

    def _entropy(self) -> Tensor:
        return self._adapted(self.distribution.entropy(), 0)

    def _covariance(self) -> Tensor:
        return self._adapted(self.distribution.covariance(), 2)

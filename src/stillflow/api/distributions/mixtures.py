"""Weighted mixtures of distributions."""

import functools
from collections.abc import Sequence
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import one_hot, ones, zeros
from stillflow.api.array.joining import stack
from stillflow.api.array.shapes import expand_dims, reshape
from stillflow.api.distributions.base import NOT_REPARAMETERIZED, Distribution
from stillflow.api.distributions.categorical import Categorical
from stillflow.api.distributions.matrices import outer
from stillflow.api.distributions.utilities import gen_new_seed, int_vector, length_of
from stillflow.api.linalg.axes import axis_size
from stillflow.api.math.functions import square
from stillflow.api.math.reductions import reduce_logsumexp, reduce_sum
from stillflow.api.nn.activations import log_softmax
from stillflow.graph import dtypes
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor
from stillflow.ops.gradient_helpers import shape_of


class _Mixture(Distribution):
    """A subclass gives each quantity of all its components, along an axis between the batch and the event."""

    def __init__(
        self, weights: Any, components: Sequence[Distribution], validate_args: bool, allow_nan_stats: bool, name: str
    ) -> None:
        self._weights, self._example = weights, components[0]
        self._event_rank = length_of(self._example.event_shape_tensor())
        parents = [parent for each in (weights, *components) for parent in each._graph_parents]
        super().__init__(self._example.dtype, NOT_REPARAMETERIZED, validate_args, allow_nan_stats, None, parents, name)

    def _of_components(self, method: str, x: Tensor) -> Tensor:
        raise NotImplementedError

    def _statistics(self, method: str, event_copies: int = 1) -> Tensor:
        raise NotImplementedError

    def _event_shape(self) -> TensorShape:
        return self._example.get_event_shape()

    def _event_shape_tensor(self) -> Tensor:
        return self._example.event_shape_tensor()

    def _weighted(self, values: Tensor, weights: Any = None, event_copies: int = 1) -> Tensor:
        weights = cast(self._weights.probs if weights is None else weights, values.dtype)
        trailing = self._event_rank * event_copies
        return reduce_sum(
            reshape(weights, int_vector(shape_of(weights), ones([trailing], dtypes.int32))) * values, -1 - trailing
        )

    def _log_prob(self, x: Tensor) -> Tensor:
        return reduce_logsumexp(self._of_components("log_prob", x) + log_softmax(self._weights.logits), -1)

    def _log_cdf(self, x: Tensor) -> Tensor:
        return reduce_logsumexp(self._of_components("log_cdf", x) + log_softmax(self._weights.logits), -1)

    def _mean(self) -> Tensor:
        return self._weighted(self._statistics("mean"))

    def _offsets(self) -> Tensor:
        return self._statistics("mean") - expand_dims(self._mean(), -1 - self._event_rank)

    def _variance(self) -> Tensor:
        return self._weighted(self._statistics("variance") + square(self._offsets()))

    def _covariance(self) -> Tensor:
        if self.get_event_shape().ndims not in (1, None):
            raise NotImplementedError("covariance is only implemented for vector events")
        return self._weighted(self._statistics("covariance", 2) + outer(self._offsets()), event_copies=2)

    def _chosen(self, draws: Tensor, n: Tensor, seed: int | None) -> Tensor:
        """Keeps one component's draw for each sample and member of the batch."""
        logits = self._weights.logits + zeros(int_vector(self.batch_shape_tensor(), 1), self._weights.logits.dtype)
        return self._weighted(draws, one_hot(Categorical(logits).sample(n, seed), axis_size(logits, -1)))


class Mixture(_Mixture):
    """`use_static_graph` changes nothing: every component is always sampled."""

    def __init__(
        self,
        cat: Categorical,
        components: Sequence[Distribution],
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        use_static_graph: bool = False,
        name: str = "Mixture",
    ) -> None:
        if not isinstance(cat, Categorical):
            raise TypeError(f"cat must be a Categorical distribution, but saw: {cat}")
        if not components:
            raise ValueError("components must be a non-empty list or tuple")
        if not isinstance(components, list | tuple) or not all(isinstance(each, Distribution) for each in components):
            raise TypeError(
                f"components must be a list or tuple, and all entries must be Distribution instances: {components}"
            )
        if len({each.dtype for each in components}) > 1:
            raise TypeError(
                f"All components must have the same dtype, but saw dtypes: {[each.dtype for each in components]}"
            )
        self._known_batch = functools.reduce(
            TensorShape.merge_with, [each.get_batch_shape() for each in (cat, *components)]
        )
        if functools.reduce(TensorShape.merge_with, [each.get_event_shape() for each in components]).ndims is None:
            raise ValueError("Expected to know rank(event_shape) from components, but none of them provide it")
        self.cat, self.components, self.num_components = cat, list(components), cat.logits.static_shape[-1]
        if self.num_components is None:
            raise ValueError("Could not infer number of classes from cat, to compare with the number of components.")
        if self.num_components != len(components):
            raise ValueError(f"cat.num_classes != len(components): {self.num_components} vs. {len(components)}")
        super().__init__(cat, components, validate_args, allow_nan_stats, name)

    def _batch_shape(self) -> TensorShape:
        return self._known_batch

    def _batch_shape_tensor(self) -> Tensor:
        return self.cat.batch_shape_tensor()

    def _of_components(self, method: str, x: Tensor) -> Tensor:
        return stack([getattr(each, method)(x) for each in self.components], -1)

    def _statistics(self, method: str, event_copies: int = 1) -> Tensor:
        return stack([getattr(each, method)() for each in self.components], -1 - self._event_rank * event_copies)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        draws = [each.sample(n, gen_new_seed(seed, f"mixture{index}")) for index, each in enumerate(self.components)]
        return self._chosen(stack(draws, -1 - self._event_rank), n, seed)

    def entropy_lower_bound(self, name: str = "entropy_lower_bound") -> Tensor:
        with self._name_scope(name):
            return self._weighted(self._statistics("entropy", 0), event_copies=0)


class MixtureSameFamily(_Mixture):
    """The last axis of the components' batch counts the components."""

    def __init__(
        self,
        mixture_distribution: Any,
        components_distribution: Distribution,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MixtureSameFamily",
    ) -> None:
        self.mixture_distribution, self.components_distribution = mixture_distribution, components_distribution
        own, theirs = (
            mixture_distribution.get_batch_shape(),
            components_distribution.get_batch_shape().with_rank_at_least(1),
        )
        if not mixture_distribution.dtype.is_integer or mixture_distribution.get_event_shape().ndims:
            raise ValueError("`mixture_distribution` must have an integer dtype and scalar `event_dim`s")
        if own.ndims != 0 and not own.is_compatible_with(theirs[:-1]):
            raise ValueError(
                f"`mixture_distribution.batch_shape` {own} is not compatible with that of the components, {theirs}"
            )
        count = mixture_distribution.logits.shape[-1]
        if not count.is_compatible_with(theirs[-1]):
            raise ValueError(
                f"`mixture_distribution components` ({count}) does not equal the last of the batch shape {theirs}"
            )
        super().__init__(mixture_distribution, [components_distribution], validate_args, allow_nan_stats, name)

    def _batch_shape(self) -> TensorShape:
        return self._example.get_batch_shape()[:-1]

    def _batch_shape_tensor(self) -> Tensor:
        return self._example.batch_shape_tensor()[:-1]

    def _of_components(self, method: str, x: Tensor) -> Tensor:
        return getattr(self._example, method)(expand_dims(x, -1 - self._event_rank))

    def _statistics(self, method: str, event_copies: int = 1) -> Tensor:
        return getattr(self._example, method)()

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self._chosen(self._example.sample(n, seed), n, gen_new_seed(seed, "mixture"))

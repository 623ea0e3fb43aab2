"""The registry of Kullback-Leibler divergences. Each formula stands beside its distribution."""

import itertools
from collections.abc import Callable
from typing import Any

from stillflow.api.assertions.values import Assert
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.math.logic import is_nan
from stillflow.api.math.reductions import reduce_any
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor

_FORMULAS: dict[tuple[type, type], Callable[..., Tensor]] = {}


class RegisterKL:
    def __init__(self, dist_cls_a: type, dist_cls_b: type) -> None:
        self._key = dist_cls_a, dist_cls_b

    def __call__(self, kl_fn: Any) -> Any:
        if not callable(kl_fn):
            raise TypeError(f"kl_fn must be callable, received: {kl_fn}")
        if self._key in _FORMULAS:
            a, b = self._key
            raise ValueError(f"KL({a.__name__} || {b.__name__}) has already been registered to: {_FORMULAS[self._key]}")
        _FORMULAS[self._key] = kl_fn
        return kl_fn


def registered_kl(type_a: type, type_b: type) -> Callable[..., Tensor] | None:
    """The formula for the nearest pair of base classes."""
    pairs = [pair for pair in itertools.product(type_a.__mro__, type_b.__mro__) if pair in _FORMULAS]
    if not pairs:
        return None
    return _FORMULAS[min(pairs, key=lambda pair: type_a.__mro__.index(pair[0]) + type_b.__mro__.index(pair[1]))]


def kl_divergence(
    distribution_a: Any, distribution_b: Any, allow_nan_stats: bool = True, name: str | None = None
) -> Tensor:
    a, b = distribution_a, distribution_b
    formula = registered_kl(type(a), type(b))
    if formula is None:
        raise NotImplementedError(
            "No KL(distribution_a || distribution_b) registered for "
            f"distribution_a type {type(a).__name__} and distribution_b type {type(b).__name__}"
        )
    with name_scope("KullbackLeibler"):
        divergence = formula(a, b, name=name)
        if allow_nan_stats:
            return divergence
        message = f"KL calculation between {a.name} and {b.name} returned NaN values (and allow_nan_stats=False)."
        return with_dependencies([Assert(~reduce_any(is_nan(divergence)), [message, divergence])], divergence)


def kl(dist_a: Any, dist_b: Any, allow_nan: bool = False, name: str | None = None) -> Tensor:
    return kl_divergence(dist_a, dist_b, allow_nan, name)


def cross_entropy(ref: Any, other: Any, allow_nan_stats: bool = True, name: str | None = None) -> Tensor:
    with name_scope(name, "cross_entropy"):
        return ref.entropy() + kl_divergence(ref, other, allow_nan_stats)


def divergence_within(cls: type) -> Callable[[Callable[[Any, Any], Tensor]], Any]:
    """Registers a formula for two distributions of one class."""

    def register(formula: Callable[[Any, Any], Tensor]) -> Any:
        def scoped(a: Any, b: Any, name: str | None = None) -> Tensor:
            with name_scope(name, f"kl_{cls.__name__.lower()}", [*a._graph_parents, *b._graph_parents]):
                return formula(a, b)

        return RegisterKL(cls, cls)(scoped)

    return register

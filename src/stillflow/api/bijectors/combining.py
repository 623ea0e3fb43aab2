"""Bijectors that are made of other bijectors or of functions."""

import functools
from collections.abc import Iterable
from typing import Any

from stillflow.api.array.constants import zeros
from stillflow.api.bijectors.base import Bijector
from stillflow.ops import Tensor


class Invert(Bijector):
    def __init__(self, bijector: Bijector, validate_args: bool = False, name: str | None = None) -> None:
        if not bijector._is_injective:
            raise NotImplementedError("Invert is not implemented for non-injective bijectors.")
        self.bijector = bijector
        ndims = bijector.inverse_min_event_ndims, bijector.forward_min_event_ndims
        super().__init__(
            bijector.graph_parents,
            bijector.is_constant_jacobian,
            validate_args,
            bijector.dtype,
            *ndims,
            name or f"invert_{bijector.name}",
        )
        for own, theirs in ("forward", "inverse"), ("inverse", "forward"):
            for method in ("", "_log_det_jacobian", "_event_shape", "_event_shape_tensor"):
                delegate = getattr(bijector, theirs + method)
                if method == "_log_det_jacobian":
                    delegate = functools.partial(delegate, event_ndims=getattr(bijector, f"{theirs}_min_event_ndims"))
                setattr(self, f"_{own}{method}", delegate)


def _least_ndims(changes: Iterable[tuple[int, int]]) -> int:
    """The lowest rank of event for which each step, taking one rank and giving another, has enough axes."""
    least = gained = 0
    for taken, given in changes:
        least, gained = max(least, taken - gained), gained + given - taken
    return least


class Chain(Bijector):
    """The last bijector is applied first. Conditions go to a bijector under its name."""

    def __init__(self, bijectors: Any = None, validate_args: bool = False, name: str | None = None) -> None:
        self.bijectors = steps = list(bijectors or ())
        if not all(each._is_injective for each in steps):
            raise NotImplementedError("Chain is not implemented for non-injective bijectors.")
        if len(found := {each.dtype for each in steps} - {None}) > 1:
            raise ValueError(f"incompatible dtypes: {found}")
        super().__init__(
            [parent for each in steps for parent in each.graph_parents],
            all(each.is_constant_jacobian for each in steps),
            validate_args,
            next(iter(found), None),
            _least_ndims((each.forward_min_event_ndims, each.inverse_min_event_ndims) for each in reversed(steps)),
            _least_ndims((each.inverse_min_event_ndims, each.forward_min_event_ndims) for each in steps),
            name or ("_of_".join(["chain", *(each.name for each in steps)]) if steps else "identity"),
        )
        for direction in "forward", "inverse":
            for method in "", "_event_shape", "_event_shape_tensor":
                setattr(self, f"_{direction}{method}", functools.partial(self._through, direction + method))
            setattr(self, f"_{direction}_log_det_jacobian", functools.partial(self._total_log_det, direction))

    def _steps(self, method: str) -> list[Bijector]:
        return self.bijectors[::-1] if method.startswith("forward") else self.bijectors

    def _through(self, method: str, value: Any, **conditions: Any) -> Any:
        for each in self._steps(method):
            value = getattr(each, method)(value, **conditions.get(each.name, {}))
        return value

    def _total_log_det(self, direction: str, value: Tensor, **conditions: Any) -> Tensor:
        total, ndims = zeros([], value.dtype), getattr(self, f"{direction}_min_event_ndims")
        for each in self._steps(direction):
            own = conditions.get(each.name, {})
            total += getattr(each, f"{direction}_log_det_jacobian")(value, ndims, **own)
            value = getattr(each, direction)(value, **own)
            gain = each.inverse_min_event_ndims - each.forward_min_event_ndims
            ndims += gain if direction == "forward" else -gain
        return total


class Inline(Bijector):
    def __init__(
        self,
        forward_fn: Any = None,
        inverse_fn: Any = None,
        inverse_log_det_jacobian_fn: Any = None,
        forward_log_det_jacobian_fn: Any = None,
        forward_event_shape_fn: Any = None,
        forward_event_shape_tensor_fn: Any = None,
        inverse_event_shape_fn: Any = None,
        inverse_event_shape_tensor_fn: Any = None,
        is_constant_jacobian: bool = False,
        validate_args: bool = False,
        forward_min_event_ndims: int | None = None,
        inverse_min_event_ndims: int | None = None,
        name: str = "inline",
    ) -> None:
        super().__init__(
            None, is_constant_jacobian, validate_args, None, forward_min_event_ndims, inverse_min_event_ndims, name
        )
        functions = {
            "_forward": forward_fn,
            "_inverse": inverse_fn,
            "_forward_log_det_jacobian": forward_log_det_jacobian_fn,
            "_inverse_log_det_jacobian": inverse_log_det_jacobian_fn,
            "_forward_event_shape": forward_event_shape_fn,
            "_inverse_event_shape": inverse_event_shape_fn,
            "_forward_event_shape_tensor": forward_event_shape_tensor_fn,
            "_inverse_event_shape_tensor": inverse_event_shape_tensor_fn,
        }
        vars(self).update({method: function for method, function in functions.items() if function is not None})

"""`Bijector`. A subclass defines `_forward`, `_inverse` and at least one of the two log-determinants."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from stillflow.api.array.constants import ones
from stillflow.api.assertions.values import assert_greater_equal
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.distributions.utilities import last_axes, prefer_static_rank
from stillflow.api.math.reductions import reduce_sum
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant_value, convert_to_tensor, is_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor
from stillflow.ops.gradient_helpers import shape_of


def takes_event_ndims(cls: Any) -> Any:
    """Before 1.8 the constructor took `event_ndims`, and the log-determinants did not."""
    initialize = cls.__init__
    comes_first = list(inspect.signature(initialize).parameters)[1] == "validate_args"

    @functools.wraps(initialize)
    def __init__(self: Bijector, *args: Any, event_ndims: Any = None, **kwargs: Any) -> None:
        if comes_first and args and type(args[0]) is int:
            event_ndims, args = args[0], args[1:]
        initialize(self, *args, **kwargs)
        self._event_ndims = event_ndims

    cls.__init__ = __init__
    return cls


class Bijector:
    _is_injective = True

    def __init__(
        self,
        graph_parents: Any = None,
        is_constant_jacobian: bool = False,
        validate_args: bool = False,
        dtype: Any = None,
        forward_min_event_ndims: int | None = None,
        inverse_min_event_ndims: int | None = None,
        name: str | None = None,
        *,
        event_ndims: int | None = None,
    ) -> None:
        given = [
            ndims for ndims in (forward_min_event_ndims, inverse_min_event_ndims, event_ndims) if ndims is not None
        ]
        if not given:
            raise ValueError("Must specify at least one of `forward_min_event_ndims` and `inverse_min_event_ndims`.")
        for ndims in given:
            if not isinstance(ndims, int):
                raise TypeError(f"Expected min_event_ndims to be of type int, got {type(ndims).__name__}")
            if ndims < 0:
                raise ValueError("min_event_ndims must be a non-negative integer.")
        self._forward_min_event_ndims, self._inverse_min_event_ndims, self._event_ndims = (
            given[0],
            given[-1],
            event_ndims,
        )
        self._graph_parents = list(graph_parents or ())
        for index, parent in enumerate(self._graph_parents):
            if not is_tensor(parent):
                raise ValueError(f"Graph parent item {index} is not a Tensor; {parent}.")
        self._is_constant_jacobian, self._validate_args, self._dtype = is_constant_jacobian, validate_args, dtype
        self._name = name or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(self).__name__.lstrip("_")).lower()
        self._results: dict[tuple[Any, ...], Any] = {}

    graph_parents = property(lambda self: self._graph_parents)
    forward_min_event_ndims = property(lambda self: self._forward_min_event_ndims)
    inverse_min_event_ndims = property(lambda self: self._inverse_min_event_ndims)
    is_constant_jacobian = property(lambda self: self._is_constant_jacobian)
    validate_args = property(lambda self: self._validate_args)
    dtype = property(lambda self: self._dtype)
    name = property(lambda self: self._name)

    @contextmanager
    def _name_scope(self, name: str | None = None, values: Any = None) -> Iterator[str]:
        with name_scope(self.name, values=[*(values or ()), *self.graph_parents]), name_scope(name) as scope:
            yield scope

    def _argument(self, value: Any) -> Tensor:
        tensor = convert_to_tensor(value, preferred_dtype=self.dtype)
        if self.dtype is not None and self.dtype.base_dtype != tensor.dtype.base_dtype:
            raise TypeError(f"Input had dtype {tensor.dtype!r} but expected {self.dtype!r}.")
        return tensor

    def _mapped(self, direction: str, opposite: str, value: Any, name: str, conditions: dict[str, Any]) -> Any:
        """Remembers each pair, so that going back gives the very tensor, at no cost and with no rounding."""
        with self._name_scope(name, [value]):
            value = self._argument(value)
            if conditions or not self._is_injective:
                return getattr(self, direction)(value, **conditions)
            if (direction, value) not in self._results:
                result = self._results[direction, value] = getattr(self, direction)(value)
                self._results.setdefault((opposite, result), value)
            return self._results[direction, value]

    def forward(self, x: Any, name: str = "forward", **conditions: Any) -> Any:
        return self._mapped("_forward", "_inverse", x, name, conditions)

    def inverse(self, y: Any, name: str = "inverse", **conditions: Any) -> Any:
        """If several points map to `y`, a tuple of them."""
        return self._mapped("_inverse", "_forward", y, name, conditions)

    def forward_log_det_jacobian(
        self, x: Any, event_ndims: Any = None, name: str = "forward_log_det_jacobian", **conditions: Any
    ) -> Any:
        if not self._is_injective:
            raise NotImplementedError("forward_log_det_jacobian cannot be implemented for non-injective transforms.")
        return self._log_det("forward", "inverse", x, event_ndims, name, conditions)

    def inverse_log_det_jacobian(
        self, y: Any, event_ndims: Any = None, name: str = "inverse_log_det_jacobian", **conditions: Any
    ) -> Any:
        return self._log_det("inverse", "forward", y, event_ndims, name, conditions)

    def _log_det(
        self, direction: str, opposite: str, value: Any, event_ndims: Any, name: str, conditions: dict[str, Any]
    ) -> Any:
        least = getattr(self, f"{direction}_min_event_ndims")
        with self._name_scope(name, [value]):
            value = self._argument(value)
            extra = self._extra_ndims(self._event_ndims if event_ndims is None else event_ndims, least)
            try:
                log_det = getattr(self, f"_{direction}_log_det_jacobian")(value, **conditions)
            except NotImplementedError:
                image = getattr(self, direction)(value, **conditions)
                log_det = -getattr(self, f"_{opposite}_log_det_jacobian")(image, **conditions)
            if self._is_injective:
                return _summed_over_event(log_det, value, least, extra)
            return tuple(_summed_over_event(each, value, least, extra) for each in log_det)

    def _extra_ndims(self, event_ndims: Any, least: int) -> Any:
        if event_ndims is None:
            return 0
        known = constant_value(event_ndims)
        if known is None:
            check = [assert_greater_equal(event_ndims, least)] if self.validate_args else []
            return with_dependencies(check, event_ndims - least)
        if np.ndim(known) or np.asarray(known).dtype.kind not in "iu":
            raise ValueError(f"Expected scalar event_ndims of integer dtype, got {known!r}")
        if known < least:
            raise ValueError(f"event_ndims ({known}) must be larger than min_event_ndims ({least})")
        return int(known) - least

    def forward_event_shape(self, input_shape: Any) -> TensorShape:
        return self._forward_event_shape(TensorShape(input_shape))

    def inverse_event_shape(self, output_shape: Any) -> TensorShape:
        return self._inverse_event_shape(TensorShape(output_shape))

    def forward_event_shape_tensor(self, input_shape: Any, name: str = "forward_event_shape_tensor") -> Tensor:
        with self._name_scope(name, [input_shape]):
            return self._forward_event_shape_tensor(convert_to_tensor(input_shape, dtypes.int32))

    def inverse_event_shape_tensor(self, output_shape: Any, name: str = "inverse_event_shape_tensor") -> Tensor:
        with self._name_scope(name, [output_shape]):
            return self._inverse_event_shape_tensor(convert_to_tensor(output_shape, dtypes.int32))

    def _same_shape(self, shape: Any) -> Any:
        return shape

    def _lacking(self, value: Tensor, **conditions: Any) -> Any:
        raise NotImplementedError(f"This direction or log-determinant of {type(self).__name__} is not implemented.")

    _forward_event_shape: Callable[..., Any] = _same_shape
    _inverse_event_shape: Callable[..., Any] = _same_shape
    _forward_event_shape_tensor: Callable[..., Any] = _same_shape
    _inverse_event_shape_tensor: Callable[..., Any] = _same_shape
    _forward: Callable[..., Any] = _lacking
    _inverse: Callable[..., Any] = _lacking
    _forward_log_det_jacobian: Callable[..., Any] = _lacking
    _inverse_log_det_jacobian: Callable[..., Any] = _lacking


def _summed_over_event(log_det: Any, value: Tensor, least: int, extra: Any) -> Tensor:
    """Sums over the `extra` axes of the event that the bijector treats as a batch. A constant counts once for each."""
    log_det = convert_to_tensor(log_det, preferred_dtype=value.dtype.base_dtype)
    if not is_tensor(extra) and extra == 0:
        return log_det
    end = prefer_static_rank(value) - least
    return reduce_sum(ones(shape_of(value)[end - extra : end], log_det.dtype) * log_det, last_axes(extra))

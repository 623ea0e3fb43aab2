"""The base of distributions whose shapes follow from broadcasting their parameters."""

import functools
import inspect
import math
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from stillflow.api.array.constants import ones
from stillflow.api.array.selection import where_v2
from stillflow.api.array.shapes import broadcast_dynamic_shape, broadcast_static_shape
from stillflow.api.assertions.values import assert_less
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.distributions.base import FULLY_REPARAMETERIZED, Distribution
from stillflow.api.distributions.utilities import as_floats, checked_positive, int_vector
from stillflow.api.math.functions import floor
from stillflow.api.nn.activations import softplus
from stillflow.api.random.sampling import random_uniform
from stillflow.graph.conversion import constant
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


class Parametric(Distribution):
    """Each parameter becomes an attribute. With a `_vector` parameter, its last axis counts classes or coordinates."""

    _reparameterization: ClassVar[Any] = FULLY_REPARAMETERIZED
    _positive: ClassVar[tuple[str, ...]] = ()  # what `validate_args` checks
    _vector: ClassVar[str] = ""
    _has_vector_events: ClassVar[bool] = False

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __init__(self, validate_args: bool, allow_nan_stats: bool, name: str, dtype: Any = None, **values: Any) -> None:
        with name_scope(name, type(self).__name__, list(values.values())) as scope:
            self._tensors = {
                key: checked_positive(tensor, validate_args and key in self._positive)
                for key, tensor in zip(values, as_floats(**values))
            }
        for key, tensor in self._tensors.items():
            setattr(self, key, tensor)
        parents = list(self._tensors.values())
        self._float = parents[0].dtype.base_dtype
        super().__init__(
            dtype or self._float, self._reparameterization, validate_args, allow_nan_stats, None, parents, scope
        )
        if self._vector:
            self._tensors[self._vector].static_shape.with_rank_at_least(1)
        self._batch_shape()  # Raises if the parameters do not broadcast.

    @classmethod
    def _param_shapes(cls, sample_shape: Any) -> dict[str, Tensor]:
        if cls._vector:
            return super()._param_shapes(sample_shape)
        names = inspect.signature(cls.__init__).parameters
        others = {"self", "probs", "dtype", "validate_args", "allow_nan_stats", "name"}
        return {name: int_vector(sample_shape) for name in names if name not in others}

    def _batch_shape(self) -> TensorShape:
        shapes = [x.shape[:-1] if key == self._vector else x.shape for key, x in self._tensors.items()]
        return functools.reduce(broadcast_static_shape, shapes)

    def _batch_shape_tensor(self) -> Tensor:
        shapes = [shape_of(x)[:-1] if key == self._vector else shape_of(x) for key, x in self._tensors.items()]
        return functools.reduce(broadcast_dynamic_shape, shapes)

    def _event_shape(self) -> TensorShape:
        return TensorShape([self._tensors[self._vector].shape[-1]] if self._has_vector_events else [])

    def _event_shape_tensor(self) -> Tensor:
        return shape_of(self._tensors[self._vector])[-1:]

    def _batched(self, x: Any) -> Tensor:
        """Broadcasts a statistic that does not depend on every parameter."""
        unit = ones(self.batch_shape_tensor(), self._float)
        unit.set_shape(self.get_batch_shape())
        return x * unit

    def _draws(self, n: Tensor) -> Tensor:
        return int_vector(n, self.batch_shape_tensor())

    def _uniform(self, shape: Tensor, seed: int | None, lowest: Any = None) -> Tensor:
        """By default never zero, so that its logarithm is finite."""
        return random_uniform(
            shape, np.finfo(self._float.numpy).tiny if lowest is None else lowest, 1.0, self._float, seed
        )

    def _defined_above(self, bound: float, parameter: Tensor, value: Tensor, statistic: str) -> Tensor:
        """A statistic that is NaN, or an error, unless the parameter is above the bound."""
        if self.allow_nan_stats:
            return where_v2(parameter > bound, value, constant(math.nan, value.dtype))
        message = f"{statistic} not defined for parameters <= {bound}"
        return with_dependencies([assert_less(constant(bound, parameter.dtype), parameter, message=message)], value)


def with_softplus(base: Any, name: str, *through_softplus: str, whole: str = "") -> Any:
    """A subclass that makes some parameters positive, and rounds the magnitude of the `whole` one down."""
    signature = inspect.signature(base.__init__)

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        bound = signature.bind(self, *args, **self._renamed(kwargs))
        bound.arguments.setdefault("name", name)
        for key in through_softplus:
            bound.arguments[key] = softplus(bound.arguments[key])
        if whole:
            bound.arguments[whole] = floor(raw.Abs(bound.arguments[whole]))
        base.__init__(*bound.args, **bound.kwargs)

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    return type(name, (base,), {"__init__": __init__, "__module__": base.__module__})

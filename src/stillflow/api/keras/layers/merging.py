"""Layers that make one tensor of several."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from stillflow.api.array.constants import ones_like
from stillflow.api.array.joining import concat
from stillflow.api.array.shapes import expand_dims
from stillflow.api.keras.backend import arrays
from stillflow.api.keras.backend.arithmetic import batch_dot, with_rank_of
from stillflow.api.keras.layers import windows
from stillflow.api.keras.layers.traced import TracedLayer
from stillflow.api.math.logic import logical_and
from stillflow.api.math.reductions import reduce_all
from stillflow.api.nn.normalization import l2_normalize
from stillflow.graph import dtypes
from stillflow.ops import Tensor, raw


class _Merge(TracedLayer):
    supports_masking = True
    _combine: Any

    def __init__(self, **kwargs: Any) -> None:
        self._configure(locals())

    def _checked(self, inputs: Any, exactly_two: bool = False) -> list[Any]:
        if not isinstance(inputs, list | tuple) or len(inputs) < 2 or (exactly_two and len(inputs) != 2):
            count = "exactly" if exactly_two else "at least"
            raise ValueError(f"A `{type(self).__name__}` layer should be called on a list of {count} 2 inputs.")
        return list(inputs)

    def call(self, inputs: Any) -> Tensor:
        inputs = self._checked(inputs)
        rank = max(x.shape.ndims or 0 for x in inputs)
        for index in range(len(inputs)):
            while 0 < (inputs[index].shape.ndims or 0) < rank:  # The batch axes must meet.
                inputs[index] = expand_dims(inputs[index], 1)
        return functools.reduce(type(self)._combine, inputs)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        masks = [each for each in mask or () if each is not None]
        return functools.reduce(logical_and, masks) if masks else None


class Add(_Merge):
    _combine = operator.add


class Subtract(_Merge):
    _combine = operator.sub

    def call(self, inputs: Any) -> Tensor:
        return super().call(self._checked(inputs, exactly_two=True))


class Multiply(_Merge):
    _combine = operator.mul


class Average(_Merge):
    _combine = operator.add

    def call(self, inputs: Any) -> Tensor:
        return super().call(inputs) / len(inputs)


class Maximum(_Merge):
    _combine = raw.Maximum


class Minimum(_Merge):
    _combine = raw.Minimum


class Concatenate(_Merge):
    axis: int

    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        self._configure(locals())

    def call(self, inputs: Any) -> Tensor:
        try:
            return arrays.concatenate(self._checked(inputs), self.axis)
        except ValueError as error:
            raise ValueError(
                f"A `Concatenate` layer requires inputs with matching shapes except for the concat axis. {error}"
            ) from None

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        if mask is None:
            return None
        parts = [ones_like(x, dtypes.bool) if each is None else with_rank_of(each, x) for x, each in zip(inputs, mask)]
        return reduce_all(concat(parts, self.axis), -1)


class Dot(_Merge):
    axes: Any
    normalize: bool

    def __init__(self, axes: Any, normalize: bool = False, **kwargs: Any) -> None:
        self._configure(locals())
        windows.normalize_tuple(axes, 2, "axes")

    def call(self, inputs: Any) -> Tensor:
        inputs, axes = self._checked(inputs, exactly_two=True), windows.normalize_tuple(self.axes, 2, "axes")
        x, y = (l2_normalize(each, axis) for each, axis in zip(inputs, axes)) if self.normalize else inputs
        return batch_dot(x, y, axes)

    def compute_mask(self, inputs: Any, mask: Any = None) -> None:
        return None


def _as_function(kind: type[_Merge]) -> Callable[..., Tensor]:
    return lambda inputs, *args, **kwargs: kind(*args, **kwargs)(inputs)


add, subtract, multiply, average, maximum, minimum, concatenate, dot = map(
    _as_function, [Add, Subtract, Multiply, Average, Maximum, Minimum, Concatenate, Dot]
)

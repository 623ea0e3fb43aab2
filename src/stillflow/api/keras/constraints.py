"""`tf.keras.constraints`: projections that an optimizer applies after each update."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.keras.catalogs import Catalog
from stillflow.api.math.clipping import clip_by_value
from stillflow.api.math.functions import sqrt, square
from stillflow.api.math.reductions import reduce_sum
from stillflow.ops import Tensor

_EPSILON = 1e-7


def _norms(w: Any, axis: Any) -> Tensor:
    return sqrt(reduce_sum(square(w), axis, keepdims=True))


class Constraint:
    def __call__(self, w: Any) -> Any:
        return w

    def get_config(self) -> dict[str, Any]:
        return {}


class NonNeg(Constraint):
    def __call__(self, w: Any) -> Tensor:
        return w * cast(w >= 0.0, w.dtype.base_dtype)


class UnitNorm(Constraint):
    def __init__(self, axis: Any = 0) -> None:
        self.axis = axis

    def __call__(self, w: Any) -> Tensor:
        return w / (_EPSILON + _norms(w, self.axis))

    def get_config(self) -> dict[str, Any]:
        return {"axis": self.axis}


class MinMaxNorm(Constraint):
    """Moves each norm the fraction `rate` of its way into the range."""

    def __init__(self, min_value: float = 0.0, max_value: float = 1.0, rate: float = 1.0, axis: Any = 0) -> None:
        self.min_value, self.max_value, self.rate, self.axis = min_value, max_value, rate, axis

    def __call__(self, w: Any) -> Tensor:
        norms = _norms(w, self.axis)
        wanted = self.rate * clip_by_value(norms, self.min_value, self.max_value) + (1 - self.rate) * norms
        return w * (wanted / (_EPSILON + norms))

    def get_config(self) -> dict[str, Any]:
        return {"min_value": self.min_value, "max_value": self.max_value, "rate": self.rate, "axis": self.axis}


class MaxNorm(MinMaxNorm):
    def __init__(self, max_value: float = 2, axis: Any = 0) -> None:
        super().__init__(0.0, max_value, 1.0, axis)

    def get_config(self) -> dict[str, Any]:
        return {"max_value": self.max_value, "axis": self.axis}


_BY_NAME = {"non_neg": NonNeg, "unit_norm": UnitNorm, "min_max_norm": MinMaxNorm, "max_norm": MaxNorm}
_CATALOG = Catalog("constraint", _BY_NAME | {each.__name__: each for each in _BY_NAME.values()})
get, deserialize = _CATALOG.get, _CATALOG.deserialize

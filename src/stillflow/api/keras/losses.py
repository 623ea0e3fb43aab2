"""`tf.keras.losses`. A function gives a loss for each sample, and a class also weighs and reduces them."""

import math
import operator
from collections.abc import Callable
from typing import Any, Self

from stillflow.api.array.casts import cast
from stillflow.api.array.selection import where_v2
from stillflow.api.array.shapes import shape
from stillflow.api.keras import settings
from stillflow.api.keras.backend import neural
from stillflow.api.keras.catalogs import Catalog, by_name
from stillflow.api.losses.weights import remove_squeezable_dimensions, squeeze_or_expand
from stillflow.api.math.arithmetic import divide_no_nan
from stillflow.api.math.clipping import clip_by_value
from stillflow.api.math.functions import log, maximum, minimum, square
from stillflow.api.math.logic import equal
from stillflow.api.math.reductions import reduce_all, reduce_max, reduce_mean, reduce_sum
from stillflow.api.nn.activations import softplus
from stillflow.api.nn.normalization import l2_normalize
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def _alike(y_true: Any, y_pred: Any) -> tuple[Tensor, Tensor]:
    y_pred = convert_to_tensor(y_pred)
    return cast(y_true, y_pred.dtype), y_pred


def _errors(y_true: Any, y_pred: Any) -> Tensor:
    return operator.sub(*_alike(y_true, y_pred))


def mean_squared_error(y_true: Any, y_pred: Any) -> Tensor:
    return reduce_mean(raw.SquaredDifference(*_alike(y_true, y_pred)), -1)


def mean_absolute_error(y_true: Any, y_pred: Any) -> Tensor:
    return reduce_mean(raw.Abs(_errors(y_true, y_pred)), -1)


def mean_absolute_percentage_error(y_true: Any, y_pred: Any) -> Tensor:
    y_true, y_pred = _alike(y_true, y_pred)
    return 100.0 * reduce_mean(raw.Abs((y_true - y_pred) / maximum(raw.Abs(y_true), settings.epsilon())), -1)


def mean_squared_logarithmic_error(y_true: Any, y_pred: Any) -> Tensor:
    return mean_squared_error(*(log(maximum(each, settings.epsilon()) + 1.0) for each in _alike(y_true, y_pred)))


def _shortfalls(y_true: Any, y_pred: Any) -> Tensor:
    """Labels that are all 0 or 1 stand for -1 and 1."""
    y_true, y_pred = _alike(y_true, y_pred)
    is_binary = reduce_all(equal(y_true, 0) | equal(y_true, 1))
    return maximum(1.0 - where_v2(is_binary, 2.0 * y_true - 1.0, y_true) * y_pred, 0.0)


def hinge(y_true: Any, y_pred: Any) -> Tensor:
    return reduce_mean(_shortfalls(y_true, y_pred), -1)


def squared_hinge(y_true: Any, y_pred: Any) -> Tensor:
    return reduce_mean(square(_shortfalls(y_true, y_pred)), -1)


def categorical_hinge(y_true: Any, y_pred: Any) -> Tensor:
    y_true, y_pred = _alike(y_true, y_pred)
    return maximum(0.0, reduce_max((1.0 - y_true) * y_pred, -1) - reduce_sum(y_true * y_pred, -1) + 1.0)


def huber_loss(y_true: Any, y_pred: Any, delta: float = 1.0) -> Tensor:
    sizes = raw.Abs(_errors(y_true, y_pred))
    within = minimum(sizes, delta)
    return 0.5 * square(within) + delta * (sizes - within)


def logcosh(y_true: Any, y_pred: Any) -> Tensor:
    errors = _errors(y_true, y_pred)
    return reduce_mean(softplus(2.0 * errors) - errors - math.log(2), -1)


def categorical_crossentropy(y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: Any = 0) -> Tensor:
    y_true, y_pred = _alike(y_true, y_pred)
    if is_tensor(label_smoothing) or label_smoothing:
        y_true = y_true * (1.0 - label_smoothing) + label_smoothing / cast(shape(y_true)[1], y_pred.dtype)
    return neural.categorical_crossentropy(y_true, y_pred, from_logits)


def sparse_categorical_crossentropy(y_true: Any, y_pred: Any, from_logits: bool = False, axis: int = -1) -> Tensor:
    return neural.sparse_categorical_crossentropy(y_true, y_pred, from_logits, axis)


def binary_crossentropy(y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: Any = 0) -> Tensor:
    y_true, y_pred = _alike(y_true, y_pred)
    if is_tensor(label_smoothing) or label_smoothing:
        y_true = y_true * (1.0 - label_smoothing) + 0.5 * label_smoothing
    return reduce_mean(neural.binary_crossentropy(y_true, y_pred, from_logits), -1)


def kullback_leibler_divergence(y_true: Any, y_pred: Any) -> Tensor:
    y_true, y_pred = (clip_by_value(each, settings.epsilon(), 1) for each in _alike(y_true, y_pred))
    return reduce_sum(y_true * log(y_true / y_pred), -1)


def poisson(y_true: Any, y_pred: Any) -> Tensor:
    y_true, y_pred = _alike(y_true, y_pred)
    return reduce_mean(y_pred - y_true * log(y_pred + settings.epsilon()), -1)


def cosine_similarity(y_true: Any, y_pred: Any, axis: int = -1) -> Tensor:
    """As in 1.15, it is 1 for vectors that agree. TensorFlow 2 negates it."""
    return reduce_sum(l2_normalize(y_true, axis) * l2_normalize(y_pred, axis), axis)


def aligned(y_true: Any, y_pred: Any) -> tuple[Any, Any]:
    """Drops a last axis of size 1 that only one of the two has."""
    if isinstance(y_true, Tensor) and isinstance(y_pred, Tensor) and y_true.static_shape.rank is not None:
        return remove_squeezable_dimensions(y_true, y_pred)
    return y_true, y_pred


class Loss:
    def __init__(self, reduction: str = "auto", name: str | None = None) -> None:
        if reduction not in ("auto", "none", "sum", "sum_over_batch_size"):
            raise ValueError(f"Invalid Reduction Key {reduction}.")
        self.reduction, self.name = reduction, name

    def call(self, y_true: Any, y_pred: Any) -> Any:
        raise NotImplementedError("Must be implemented in subclasses.")

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Tensor:
        with name_scope("lambda" if self.name == "<lambda>" else self.name or type(self).__name__):
            values = convert_to_tensor(self.call(y_true, y_pred))
            if sample_weight is not None:
                values, _, weights = squeeze_or_expand(values, None, cast(sample_weight, values.dtype))
                values *= weights
            if self.reduction == "none":
                return values
            total = reduce_sum(values)
            return total if self.reduction == "sum" else divide_no_nan(total, cast(raw.Size(values), total.dtype))

    def get_config(self) -> dict[str, Any]:
        return {"reduction": self.reduction, "name": self.name}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config)


class LossFunctionWrapper(Loss):
    def __init__(self, fn: Callable[..., Any], reduction: str = "auto", name: str | None = None, **kwargs: Any) -> None:
        super().__init__(reduction, name)
        self.fn, self._fn_kwargs = fn, kwargs

    def call(self, y_true: Any, y_pred: Any) -> Any:
        return self.fn(*aligned(y_true, y_pred), **self._fn_kwargs)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self._fn_kwargs


class _Plain(LossFunctionWrapper):
    _function: Any

    def __init__(self, reduction: str = "auto", name: str | None = None) -> None:
        function = type(self)._function
        super().__init__(function, reduction, name or function.__name__)


class MeanSquaredError(_Plain):
    _function = mean_squared_error


class MeanAbsoluteError(_Plain):
    _function = mean_absolute_error


class MeanAbsolutePercentageError(_Plain):
    _function = mean_absolute_percentage_error


class MeanSquaredLogarithmicError(_Plain):
    _function = mean_squared_logarithmic_error


class Hinge(_Plain):
    _function = hinge


class SquaredHinge(_Plain):
    _function = squared_hinge


class CategoricalHinge(_Plain):
    _function = categorical_hinge


class Poisson(_Plain):
    _function = poisson


class LogCosh(_Plain):
    _function = logcosh


class KLDivergence(_Plain):
    _function = kullback_leibler_divergence


class BinaryCrossentropy(LossFunctionWrapper):
    def __init__(
        self,
        from_logits: bool = False,
        label_smoothing: Any = 0,
        reduction: str = "auto",
        name: str = "binary_crossentropy",
    ) -> None:
        super().__init__(binary_crossentropy, reduction, name, from_logits=from_logits, label_smoothing=label_smoothing)


class CategoricalCrossentropy(LossFunctionWrapper):
    def __init__(
        self,
        from_logits: bool = False,
        label_smoothing: Any = 0,
        reduction: str = "auto",
        name: str = "categorical_crossentropy",
    ) -> None:
        super().__init__(
            categorical_crossentropy, reduction, name, from_logits=from_logits, label_smoothing=label_smoothing
        )


class SparseCategoricalCrossentropy(LossFunctionWrapper):
    def __init__(
        self, from_logits: bool = False, reduction: str = "auto", name: str = "sparse_categorical_crossentropy"
    ) -> None:
        super().__init__(sparse_categorical_crossentropy, reduction, name, from_logits=from_logits)


class Huber(LossFunctionWrapper):
    def __init__(self, delta: float = 1.0, reduction: str = "auto", name: str = "huber_loss") -> None:
        super().__init__(huber_loss, reduction, name, delta=delta)


class CosineSimilarity(LossFunctionWrapper):
    def __init__(self, axis: int = -1, reduction: str = "auto", name: str = "cosine_similarity") -> None:
        super().__init__(cosine_similarity, reduction, name, axis=axis)


_SHORT = {
    "mse": mean_squared_error,
    "mae": mean_absolute_error,
    "mape": mean_absolute_percentage_error,
    "msle": mean_squared_logarithmic_error,
    "kld": kullback_leibler_divergence,
}
FUNCTIONS: dict[str, Any] = _SHORT | {name.upper(): function for name, function in _SHORT.items()}
FUNCTIONS |= by_name(
    *_SHORT.values(),
    hinge,
    squared_hinge,
    categorical_hinge,
    huber_loss,
    logcosh,
    poisson,
    cosine_similarity,
    categorical_crossentropy,
    sparse_categorical_crossentropy,
    binary_crossentropy,
)
FUNCTIONS |= {"cosine": cosine_similarity, "cosine_proximity": cosine_similarity}
_CATALOG = Catalog(
    "loss function", FUNCTIONS | by_name(*_Plain.__subclasses__(), *LossFunctionWrapper.__subclasses__())
)
get = _CATALOG.resolve

"""Metrics that average a function of labels and predictions."""

import inspect
from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.shapes import reshape, shape
from stillflow.api.gather.sorting import in_top_k
from stillflow.api.keras import losses, settings
from stillflow.api.keras.metrics import Mean
from stillflow.api.math.arithmetic import divide_no_nan
from stillflow.api.math.logic import equal
from stillflow.api.math.reductions import argmax, reduce_mean
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor, raw


def accuracy(y_true: Any, y_pred: Any) -> Tensor:
    y_true = convert_to_tensor(y_true)
    return cast(equal(y_true, cast(y_pred, y_true.dtype)), settings.floatx())


def binary_accuracy(y_true: Any, y_pred: Any, threshold: float = 0.5) -> Tensor:
    y_pred = convert_to_tensor(y_pred)
    return reduce_mean(accuracy(y_true, y_pred > cast(threshold, y_pred.dtype)), -1)


def categorical_accuracy(y_true: Any, y_pred: Any) -> Tensor:
    return accuracy(argmax(y_true, -1), argmax(y_pred, -1))


def sparse_categorical_accuracy(y_true: Any, y_pred: Any) -> Tensor:
    guesses = argmax(y_pred, -1)
    return accuracy(reshape(y_true, shape(guesses)), guesses)


def top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Tensor:
    return sparse_top_k_categorical_accuracy(argmax(y_true, -1), y_pred, k)


def sparse_top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Tensor:
    rows = reshape(y_pred, [-1, shape(y_pred)[-1]])
    return cast(in_top_k(rows, cast(reshape(y_true, [-1]), dtypes.int32), k), settings.floatx())


class MeanMetricWrapper(Mean):
    def __init__(self, fn: Callable[..., Any], name: str | None = None, dtype: Any = None, **kwargs: Any) -> None:
        super().__init__(name, dtype)
        self._fn, self._fn_kwargs = fn, kwargs

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:  # type: ignore[override]
        values = self._fn(*losses.aligned(cast(y_true, self.dtype), cast(y_pred, self.dtype)), **self._fn_kwargs)
        return super().update_state(values, sample_weight)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self._fn_kwargs


def _mean_of(class_name: str, function: Any, **options: Any) -> Any:
    """A class that takes `name`, `dtype` and then the function's `options`, except that `k` comes first."""
    common = {"name": function.__name__, "dtype": None}
    defaults = options | common if "k" in options else common | options
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(key, kind, default=value) for key, value in defaults.items()])

    def construct(self: MeanMetricWrapper, *args: Any, **kwargs: Any) -> None:
        MeanMetricWrapper.__init__(self, function, **defaults | signature.bind(*args, **kwargs).arguments)

    return type(class_name, (MeanMetricWrapper,), {"__init__": construct, "__module__": __name__})


Accuracy = _mean_of("Accuracy", accuracy)
BinaryAccuracy = _mean_of("BinaryAccuracy", binary_accuracy, threshold=0.5)
CategoricalAccuracy = _mean_of("CategoricalAccuracy", categorical_accuracy)
SparseCategoricalAccuracy = _mean_of("SparseCategoricalAccuracy", sparse_categorical_accuracy)
TopKCategoricalAccuracy = _mean_of("TopKCategoricalAccuracy", top_k_categorical_accuracy, k=5)
SparseTopKCategoricalAccuracy = _mean_of("SparseTopKCategoricalAccuracy", sparse_top_k_categorical_accuracy, k=5)
BinaryCrossentropy = _mean_of("BinaryCrossentropy", losses.binary_crossentropy, from_logits=False, label_smoothing=0)
CategoricalCrossentropy = _mean_of(
    "CategoricalCrossentropy", losses.categorical_crossentropy, from_logits=False, label_smoothing=0
)
SparseCategoricalCrossentropy = _mean_of(
    "SparseCategoricalCrossentropy", losses.sparse_categorical_crossentropy, from_logits=False, axis=-1
)
CategoricalHinge = _mean_of("CategoricalHinge", losses.categorical_hinge)
CosineSimilarity = _mean_of("CosineSimilarity", losses.cosine_similarity, axis=-1)
Hinge = _mean_of("Hinge", losses.hinge)
SquaredHinge = _mean_of("SquaredHinge", losses.squared_hinge)
KLDivergence = _mean_of("KLDivergence", losses.kullback_leibler_divergence)
LogCoshError = _mean_of("LogCoshError", losses.logcosh)
MeanAbsoluteError = _mean_of("MeanAbsoluteError", losses.mean_absolute_error)
MeanAbsolutePercentageError = _mean_of("MeanAbsolutePercentageError", losses.mean_absolute_percentage_error)
MeanSquaredError = _mean_of("MeanSquaredError", losses.mean_squared_error)
MeanSquaredLogarithmicError = _mean_of("MeanSquaredLogarithmicError", losses.mean_squared_logarithmic_error)
Poisson = _mean_of("Poisson", losses.poisson)


class RootMeanSquaredError(MeanMetricWrapper):
    def __init__(self, name: str = "root_mean_squared_error", dtype: Any = None) -> None:
        super().__init__(raw.SquaredDifference, name, dtype)

    def result(self) -> Tensor:
        return raw.Sqrt(super().result())


class MeanRelativeError(MeanMetricWrapper):
    def __init__(self, normalizer: Any, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(self._relative_errors, name, dtype, normalizer=normalizer)

    def _relative_errors(self, y_true: Tensor, y_pred: Tensor, normalizer: Any) -> Tensor:
        return divide_no_nan(*losses.aligned(raw.Abs(y_true - y_pred), cast(normalizer, self.dtype)))

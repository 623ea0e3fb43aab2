"""What the ready-made estimators share: their logits, their training and their ways to predict."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from stillflow.api.feature_columns import contrib_columns, models
from stillflow.api.feature_columns.contrib_columns import EmbeddingColumn
from stillflow.api.feature_columns.contrib_models import input_from_feature_columns, weighted_sum_from_feature_columns
from stillflow.api.learn.estimator import Estimator
from stillflow.api.learn.keys import ModeKeys, PredictionKey
from stillflow.api.nn.dropout import dropout
from stillflow.api.slim.optimizers import optimize_loss
from stillflow.api.slim.weighted import fully_connected
from stillflow.api.train.global_step import get_global_step
from stillflow.api.variables.initialization import trainable_variables
from stillflow.api.variables.partitioners import min_max_variable_partitioner
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph.errors import NotInStillflowError
from stillflow.ops import Tensor

LINEAR_RATE, DEEP_RATE = 0.2, 0.05
_LEAST_SLICE = 64 << 20


def by_name(features: Any) -> dict[Any, Any]:
    """A lone tensor belongs to the column with no name."""
    return features if isinstance(features, dict) else {"": features}


def chosen_optimizer(given: Any, default: Any) -> Any:
    return given() if callable(given) else given or default


def slicing(config: Any, least_slice: int | None = None) -> Any:
    return min_max_variable_partitioner(config.num_ps_replicas, min_slice_size=least_slice or _LEAST_SLICE)


def _is_of_contrib(column: Any) -> bool:
    source = getattr(column, "categorical_column", None) or getattr(column, "source_column", column)
    return contrib_columns.__name__ in (type(column).__module__, type(source).__module__)


@dataclass
class Wide:
    columns: Sequence[Any]
    has_joint_weights: bool

    def __post_init__(self) -> None:
        if self.has_joint_weights:
            raise NotInStillflowError("a linear model with joint weights")
        self.columns = tuple(self.columns or ())
        self.rate = min(LINEAR_RATE, 1 / math.sqrt(len(self.columns) or 1))

    def logits(self, features: Any, units: int, scope: Any) -> Tensor:
        if not any(map(_is_of_contrib, self.columns)):
            return models.linear_model(features, self.columns, units)
        return weighted_sum_from_feature_columns(features, self.columns, units, scope=scope)[0]


@dataclass
class Deep:
    columns: Sequence[Any]
    hidden_units: Sequence[int]
    optimizer: Any
    activation_fn: Any
    dropout: float | None
    embedding_lr_multipliers: dict[Any, float] | None

    def __post_init__(self) -> None:
        self.columns = tuple(self.columns or ())
        for column in self.embedding_lr_multipliers or ():
            if not isinstance(column, EmbeddingColumn):
                raise ValueError(f"learning rate multipler can only be defined for embedding columns, not {column}")

    def logits(self, features: Any, units: int, mode: str, input_partitioner: Any) -> Tensor:
        with variable_scope("input_from_feature_columns", partitioner=input_partitioner) as scope:
            if any(map(_is_of_contrib, self.columns)):
                net = input_from_feature_columns(features, self.columns, scope=scope)
            else:
                net = models.input_layer(features, self.columns)
        for number, width in enumerate(self.hidden_units):
            net = fully_connected(net, width, self.activation_fn, scope=f"hiddenlayer_{number}")
            if self.dropout is not None and mode == ModeKeys.TRAIN:
                net = dropout(net, rate=self.dropout)
        return fully_connected(net, units, None, scope="logits")

    def train_op(self, loss: Tensor, clip_norm: Any, variables: Any = None, counts_step: bool = True) -> Tensor:
        multipliers = {
            variable: factor
            for column, factor in (self.embedding_lr_multipliers or {}).items()
            for variable in trainable_variables("dnn/")
            if variable.name.startswith(f"dnn/input_from_feature_columns/{column.name}/")
        }
        return optimize_loss(
            loss,
            get_global_step(),
            DEEP_RATE,
            chosen_optimizer(self.optimizer, "Adagrad"),
            gradient_multipliers=multipliers or None,
            clip_gradients=clip_norm,
            variables=variables,
            name="dnn",
            summaries=[],
            increment_global_step=counts_step,
        )


class _WithMainPrediction(Estimator):
    _main_prediction: str

    def predict(  # type: ignore[override]
        self,
        x: Any = None,
        input_fn: Any = None,
        batch_size: int | None = None,
        outputs: Any = None,
        as_iterable: bool = True,
    ) -> Any:
        """The main prediction alone, unless `outputs` are named."""
        if outputs:
            return super().predict(x, input_fn, batch_size, outputs, as_iterable)
        return self._predict_one(self._main_prediction, x, input_fn, batch_size, as_iterable)

    def _predict_one(self, key: str, x: Any, input_fn: Any, batch_size: int | None, as_iterable: bool) -> Any:
        results = super().predict(x, input_fn, batch_size, [key], as_iterable)
        return (each[key] for each in results) if as_iterable else results[key]


class Classifying(_WithMainPrediction):
    _main_prediction = PredictionKey.CLASSES

    def predict_classes(
        self, x: Any = None, input_fn: Any = None, batch_size: int | None = None, as_iterable: bool = True
    ) -> Any:
        return self._predict_one(PredictionKey.CLASSES, x, input_fn, batch_size, as_iterable)

    def predict_proba(
        self, x: Any = None, input_fn: Any = None, batch_size: int | None = None, as_iterable: bool = True
    ) -> Any:
        return self._predict_one(PredictionKey.PROBABILITIES, x, input_fn, batch_size, as_iterable)


class Regressing(_WithMainPrediction):
    _main_prediction = PredictionKey.SCORES

    def predict_scores(
        self, x: Any = None, input_fn: Any = None, batch_size: int | None = None, as_iterable: bool = True
    ) -> Any:
        return self._predict_one(PredictionKey.SCORES, x, input_fn, batch_size, as_iterable)

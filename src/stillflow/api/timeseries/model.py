"""What every model of a series has, and the managers that choose the state from which a window starts."""

from collections import namedtuple
from typing import Any

from stillflow.api.array.joining import concat
from stillflow.api.array.shapes import reshape, shape
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.feature_columns.base import make_parse_example_spec
from stillflow.api.feature_columns.models import input_layer
from stillflow.api.parsing.examples import parse_example
from stillflow.api.placeholders import placeholder
from stillflow.api.sparse.layout import sparse_reshape
from stillflow.api.timeseries.feature_keys import STATE, TIMES, VALUES
from stillflow.graph import nest
from stillflow.graph.composites import SparseTensor, convert_to_tensor_or_sparse_tensor
from stillflow.graph.dtypes import DType, float32, string
from stillflow.graph.graph import Graph
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw

Features = dict[str, Any]
ModelOutputs = namedtuple("ModelOutputs", "loss end_state predictions prediction_times")


def replicate_state(start_state: Any, batch_size: Any) -> Any:
    return nest.map_structure(lambda part: raw.BroadcastTo(part, concat([[batch_size], shape(part)], 0)), start_state)


def _one_row_a_time(feature: Any) -> Any:
    feature = convert_to_tensor_or_sparse_tensor(feature)
    if isinstance(feature, SparseTensor):
        return sparse_reshape(feature, concat([[-1], feature.dense_shape[2:]], 0))
    rows = reshape(feature, concat([[-1], shape(feature)[2:]], 0))
    rows.set_shape(TensorShape([None]).concatenate(feature.shape[2:]))
    return rows[:, None] if rows.shape.ndims == 1 else rows


class TimeSeriesModel:
    def __init__(self, num_features: int, exogenous_feature_columns: Any = None, dtype: DType = float32) -> None:
        self.num_features, self.dtype = num_features, dtype
        self._exogenous_feature_columns = list(exogenous_feature_columns or ())
        self._input_statistics: Any = None
        self._graph_initialized = False

    @property
    def exogenous_feature_columns(self) -> list[Any]:
        return self._exogenous_feature_columns

    def initialize_graph(self, input_statistics: Any = None) -> None:
        """Must be called in each graph before the model is used there."""
        self._graph_initialized, self._input_statistics = True, input_statistics
        if input_statistics:
            self._stats_means, variances = input_statistics.overall_feature_moments
            self._stats_sigmas = raw.Sqrt(variances)

    def define_loss(self, features: Features, mode: str) -> ModelOutputs:
        self._check_graph_initialized()
        return self.get_batch_loss(features, mode, replicate_state(self.get_start_state(), shape(features[TIMES])[0]))

    def get_start_state(self) -> Any:
        raise NotImplementedError

    def get_batch_loss(self, features: Features, mode: str, state: Any) -> ModelOutputs:
        raise NotImplementedError

    def predict(self, features: Features) -> Features:
        raise NotImplementedError

    def _check_graph_initialized(self) -> None:
        if not self._graph_initialized:
            raise ValueError("TimeSeriesModels require initialize_graph() to be called before defining any ops.")

    def _scale_data(self, data: Tensor) -> Tensor:
        return (data - self._stats_means) / self._stats_sigmas if self._input_statistics else data

    def _scale_variance(self, variance: Tensor) -> Tensor:
        return variance / self._stats_sigmas**2 if self._input_statistics else variance

    def _scale_back_data(self, data: Tensor) -> Tensor:
        return data * self._stats_sigmas + self._stats_means if self._input_statistics else data

    def _scale_back_variance(self, variance: Tensor) -> Tensor:
        return variance * self._stats_sigmas**2 if self._input_statistics else variance

    def _get_exogenous_embedding_shape(self) -> TensorShape:
        if not (columns := self._exogenous_feature_columns):
            return TensorShape([None, 0])
        with Graph().as_default():
            features = parse_example(placeholder(string, [None]), make_parse_example_spec(columns))
            return input_layer(features, columns).shape

    def _process_exogenous_features(self, times: Any, features: Features) -> Tensor | None:
        """The columns' embedding, of shape [batch, length, size]."""
        if not self._exogenous_feature_columns:
            return None
        rows = {key: _one_row_a_time(value) for key, value in features.items() if key not in (TIMES, VALUES, STATE)}
        embedded = input_layer(rows, self._exogenous_feature_columns)
        return reshape(embedded, [shape(times)[0], shape(times)[1], int(embedded.shape[1])])


class PassthroughStateManager:
    """Each window starts from the model's start state."""

    def initialize_graph(self, model: Any, input_statistics: Any = None) -> None:
        self._input_statistics = input_statistics

    def define_loss(self, model: Any, features: Features, mode: str) -> ModelOutputs:
        return model.define_loss(features, mode)


class FilteringOnlyStateManager(PassthroughStateManager):
    """Outside training, the features may give the state."""

    def define_loss(self, model: Any, features: Features, mode: str) -> ModelOutputs:
        if STATE not in features:
            return model.define_loss(features, mode)
        if mode == ModeKeys.TRAIN:
            raise ValueError(f"Overriding saved state for training is not supported, but '{STATE}' was given.")
        return model.get_batch_loss({key: features[key] for key in features if key != STATE}, mode, features[STATE])

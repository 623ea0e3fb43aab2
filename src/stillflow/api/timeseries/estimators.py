"""Estimators over models of a series."""

import functools
from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import zeros
from stillflow.api.array.shapes import shape
from stillflow.api.canned.models import get_optimizer_instance
from stillflow.api.estimator.estimator import Estimator
from stillflow.api.estimator.export.receivers import ServingInputReceiver
from stillflow.api.feature_columns.base import make_parse_example_spec
from stillflow.api.parsing.examples import parse_example
from stillflow.api.parsing.features import FixedLenFeature
from stillflow.api.placeholders import placeholder, placeholder_with_default
from stillflow.api.timeseries.autoregression import AnomalyMixtureARModel, ARModel
from stillflow.api.timeseries.continuations import state_to_dictionary
from stillflow.api.timeseries.feature_keys import TIMES, VALUES
from stillflow.api.timeseries.heads import OneShotPredictionHead, TimeSeriesRegressionHead
from stillflow.api.timeseries.model import Features, FilteringOnlyStateManager, PassthroughStateManager, replicate_state
from stillflow.api.timeseries.networks import FlatPredictionModel, LSTMPredictionModel
from stillflow.api.timeseries.statistics import InputStatisticsFromMiniBatch
from stillflow.api.train.adam import AdamOptimizer
from stillflow.api.train.optimizers import AdagradOptimizer
from stillflow.graph.dtypes import int64, string
from stillflow.graph.graph import Graph


class TimeSeriesRegressor(Estimator):
    def __init__(
        self,
        model: Any,
        state_manager: Any = None,
        optimizer: Any = None,
        model_dir: Any = None,
        config: Any = None,
        head_type: Callable[..., Any] = TimeSeriesRegressionHead,
    ) -> None:
        if state_manager is None:
            state_manager = FilteringOnlyStateManager() if isinstance(model, ARModel) else PassthroughStateManager()
        self._model, statistics = model, InputStatisticsFromMiniBatch(model.num_features, model.dtype)
        head = head_type(model, state_manager, optimizer or AdamOptimizer(0.02), statistics)
        super().__init__(head.create_estimator_spec, model_dir, config)

    def build_raw_serving_input_receiver_fn(
        self, default_batch_size: int | None = None, default_series_length: int | None = None
    ) -> Callable[[], Any]:
        def receiver() -> Any:
            sizes, width = [default_batch_size, default_series_length], self._model.num_features
            inputs = {TIMES: placeholder(int64, sizes, TIMES)}
            no_values = zeros([*(size or 0 for size in sizes), width], self._model.dtype)
            inputs[VALUES] = placeholder_with_default(no_values, [*sizes, width], VALUES)
            for key, spec in self._exogenous_specs().items():
                inputs[key] = placeholder(spec.dtype, [*sizes, *getattr(spec, "shape", [None])], key)
            inputs |= self._state_inputs(inputs[TIMES], default_batch_size)
            return ServingInputReceiver(inputs, inputs)

        return receiver

    def build_one_shot_parsing_serving_input_receiver_fn(
        self,
        filtering_length: int,
        prediction_length: int,
        default_batch_size: int | None = None,
        values_input_dtype: Any = None,
        truncate_values: bool = False,
    ) -> Callable[[], Any]:
        """With `truncate_values`, the examples also have values for the predicted times, which are dropped."""

        def receiver() -> Any:
            length, model = filtering_length + prediction_length, self._model
            specs = {TIMES: FixedLenFeature([length], int64)}
            sizes = [length if truncate_values else filtering_length, model.num_features]
            specs[VALUES] = FixedLenFeature(sizes, values_input_dtype or model.dtype)
            for key, spec in self._exogenous_specs().items():
                specs[key] = FixedLenFeature([length, *getattr(spec, "shape", [1])], spec.dtype)
            examples = placeholder(string, [default_batch_size], "input")
            features = parse_example(examples, specs)
            features[VALUES] = cast(features[VALUES][:, :filtering_length], model.dtype)
            state = self._state_inputs(features[TIMES], default_batch_size)
            return ServingInputReceiver(features | state, {"examples": examples})

        return receiver

    def _exogenous_specs(self) -> Features:
        return make_parse_example_spec(self._model.exogenous_feature_columns)

    def _state_inputs(self, times: Any, batch_size: int | None) -> Features:
        with Graph().as_default():  # The state may have variables, which the model function makes later.
            self._model.initialize_graph()
            parts = state_to_dictionary(self._model.get_start_state())
        blank = replicate_state({key: zeros(part.shape, part.dtype) for key, part in parts.items()}, shape(times)[0])
        return {
            key: placeholder_with_default(blank[key], [batch_size, *part.shape.as_list()], key)
            for key, part in parts.items()
        }


class ARRegressor(TimeSeriesRegressor):
    def __init__(
        self,
        periodicities: Any,
        input_window_size: int,
        output_window_size: int,
        num_features: int,
        exogenous_feature_columns: Any = None,
        num_time_buckets: int = 10,
        loss: str = ARModel.NORMAL_LIKELIHOOD_LOSS,
        hidden_layer_sizes: Any = None,
        anomaly_prior_probability: float | None = None,
        anomaly_distribution: str | None = None,
        optimizer: Any = None,
        model_dir: Any = None,
        config: Any = None,
    ) -> None:
        network = functools.partial(FlatPredictionModel, hidden_layer_sizes=hidden_layer_sizes)
        layout = input_window_size, output_window_size, num_features, network
        if anomaly_prior_probability is None:
            if anomaly_distribution is not None:
                raise ValueError("anomaly_prior_probability is required when anomaly_distribution is set.")
            model = ARModel(periodicities, *layout, num_time_buckets, loss, exogenous_feature_columns)
        elif loss != ARModel.NORMAL_LIKELIHOOD_LOSS:
            raise ValueError("AnomalyMixtureARModel only supports NORMAL_LIKELIHOOD_LOSS.")
        else:
            rest = anomaly_distribution or "gaussian", num_time_buckets, exogenous_feature_columns
            model = AnomalyMixtureARModel(periodicities, anomaly_prior_probability, *layout, *rest)
        super().__init__(model, None, optimizer or AdagradOptimizer(0.1), model_dir, config)


class LSTMAutoRegressor(TimeSeriesRegressor):
    def __init__(
        self,
        periodicities: Any,
        input_window_size: int,
        output_window_size: int,
        model_dir: Any = None,
        num_features: int = 1,
        extra_feature_columns: Any = None,
        num_timesteps: int = 10,
        loss: str = ARModel.NORMAL_LIKELIHOOD_LOSS,
        num_units: int = 128,
        optimizer: Any = "Adam",
        config: Any = None,
    ) -> None:
        network = functools.partial(LSTMPredictionModel, num_units=num_units)
        layout = input_window_size, output_window_size, num_features, network
        model = ARModel(periodicities, *layout, num_timesteps, loss, extra_feature_columns)
        super().__init__(model, None, get_optimizer_instance(optimizer, 0.01), model_dir, config, OneShotPredictionHead)

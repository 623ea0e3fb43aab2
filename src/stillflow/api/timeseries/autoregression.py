"""Models that predict a window of values from the window before it, the phases of its times and other features."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import zeros
from stillflow.api.array.growing import pad
from stillflow.api.array.joining import concat, stack
from stillflow.api.array.shapes import reshape, shape, transpose
from stillflow.api.assertions.values import assert_positive
from stillflow.api.control_flow.loops import while_loop
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.gather.gathers import gather
from stillflow.api.math.reductions import reduce_logsumexp, reduce_mean
from stillflow.api.random.initializers import Zeros
from stillflow.api.timeseries.feature_keys import STATE, TIMES, VALUES
from stillflow.api.timeseries.model import Features, ModelOutputs, TimeSeriesModel
from stillflow.api.timeseries.networks import FlatPredictionModel
from stillflow.api.timeseries.windows import window_places
from stillflow.api.variables.scopes import get_variable
from stillflow.graph.dtypes import int64
from stillflow.ops import Tensor, raw


def _normal_log_density(offsets: Tensor, variance: Tensor) -> Tensor:
    """TensorFlow's, which has the standard deviation in its logarithm where the true density has the variance."""
    variance = raw.Maximum(variance, 1e-5)
    return -0.5 * (raw.Square(offsets) / variance + raw.Log(2 * math.pi * raw.Sqrt(variance)))


class ARModel(TimeSeriesModel):
    """Its state is the last input window: the times, the scaled values and the embedded exogenous features."""

    SQUARED_LOSS, NORMAL_LIKELIHOOD_LOSS = "squared_loss", "normal_likelihood_loss"

    def __init__(
        self,
        periodicities: Any,
        input_window_size: int,
        output_window_size: int,
        num_features: int,
        prediction_model_factory: Callable[..., Any] = FlatPredictionModel,
        num_time_buckets: int = 10,
        loss: str = NORMAL_LIKELIHOOD_LOSS,
        exogenous_feature_columns: Any = None,
    ) -> None:
        super().__init__(num_features, exogenous_feature_columns)
        self._periodicities = [] if periodicities is None else np.ravel(periodicities).tolist()
        if loss not in (self.SQUARED_LOSS, self.NORMAL_LIKELIHOOD_LOSS):
            raise ValueError(f"Unknown loss {loss!r}")
        if min([output_window_size, num_time_buckets, *self._periodicities]) <= 0:
            raise ValueError("output_window_size, num_time_buckets and the periodicities must be positive")
        if not (self._periodicities or input_window_size):
            raise ValueError("ARModel needs periodicities or an input window")
        self.input_window_size, self.output_window_size = input_window_size, output_window_size
        self.window_size, self.loss = input_window_size + output_window_size, loss
        self.exogenous_size = int(self._get_exogenous_embedding_shape()[-1])
        self._model_factory, self._buckets = prediction_model_factory, num_time_buckets

    def initialize_graph(self, input_statistics: Any = None) -> None:
        super().initialize_graph(input_statistics)
        sizes = {"input_window_size": self.input_window_size, "output_window_size": self.output_window_size}
        self._network = self._model_factory(num_features=self.num_features, **sizes)

    def get_start_state(self) -> tuple[Tensor, ...]:
        length = self.input_window_size
        rows = (zeros([length, size], self.dtype) for size in (self.num_features, self.exogenous_size))
        return zeros([length], int64), *rows

    def prediction_ops(self, times: Tensor, values: Tensor, exogenous_regressors: Tensor) -> Features:
        """`values` are those of the input window, and the other two span both windows."""
        phases, split = self._phases(times), self.input_window_size
        past = concat([phases[:, :split], values, exogenous_regressors[:, :split]], 2)
        future = concat([phases[:, split:], exogenous_regressors[:, split:]], 2)
        width = self._buckets * len(self._periodicities) + self.exogenous_size
        past.set_shape([None, split, width + self.num_features])
        future.set_shape([None, self.output_window_size, width])
        return dict(self._network(past, future))

    def loss_op(self, targets: Tensor, prediction_ops: Features) -> Tensor:
        offsets = targets - prediction_ops["mean"]
        if self.loss == self.SQUARED_LOSS:
            return reduce_mean(raw.Square(offsets))
        return -reduce_mean(self._log_density(offsets, prediction_ops))

    def get_batch_loss(self, features: Features, mode: str, state: Any) -> ModelOutputs:
        """Predicts as many output windows as fit at the end of the series. Those need no state."""
        times, observed = cast(features[TIMES], int64), cast(features[VALUES], self.dtype)
        self._check_length(times, mode)
        before, step, length = self.input_window_size, self.output_window_size, shape(times)[1]
        count = (length - before) // step
        count = with_dependencies([assert_positive(count, message="The series is shorter than one window:")], count)
        series = times, self._scale_data(observed), self._exogenous(times, features)
        first = length - count * step
        places = window_places(count, self.window_size, step) + (first - before)

        def windows(whole: Tensor, *row: int) -> Tensor:
            return reshape(gather(whole, places, axis=1), [shape(times)[0] * count, self.window_size, *row])

        values = windows(series[1], self.num_features)
        found = self.prediction_ops(windows(times), values[:, :before], windows(series[2], self.exogenous_size))
        if mode == ModeKeys.EVAL and self.loss == self.SQUARED_LOSS:  # It is reported in the data's own units.
            loss = self.loss_op(self._scale_back_data(values[:, before:]), self._in_data_units(found))
        else:
            loss = self.loss_op(values[:, before:], found)
        predictions = {key: self._joined(value, times) for key, value in self._in_data_units(found).items()}
        end_state = tuple(part[:, length - before :] for part in series)
        for part, start in zip(end_state, self.get_start_state()):
            part.set_shape([None, *start.shape.as_list()])
        return ModelOutputs(loss, end_state, predictions | {"observed": observed[:, first:]}, times[:, first:])

    def predict(self, features: Features) -> Features:
        """Each output window's means become the next one's inputs."""
        self._check_graph_initialized()
        times, step = cast(features[TIMES], int64), self.output_window_size
        past_times, past_values, past_exogenous = map(cast, features[STATE], (int64, self.dtype, self.dtype))
        length = shape(times)[1]
        count, spare = (length + step - 1) // step, [0, -length % step]
        all_times = pad(concat([past_times, times], 1), [[0, 0], spare])
        exogenous = pad(concat([past_exogenous, self._exogenous(times, features)], 1), [[0, 0], spare, [0, 0]])

        def advance(index: Tensor, values: Tensor, results: TensorArray) -> tuple[Any, ...]:
            window = slice(index * step, index * step + self.window_size)
            found = self.prediction_ops(all_times[:, window], values, exogenous[:, window])
            latest = concat([values, found["mean"]], 1)[:, step:]
            latest.set_shape(values.shape)
            return index + 1, latest, results.write(index, stack([found["mean"], found["covariance"]]))

        start = [0, past_values, TensorArray(self.dtype, count)]
        results = transpose(while_loop(lambda index, *_: index < count, advance, start)[2].stack(), [1, 2, 0, 3, 4])
        means, variances = (self._joined(results[part], times)[:, :length] for part in range(2))
        if self.loss == self.SQUARED_LOSS:  # The network's variances were never trained, so the data's stand in.
            variances = raw.OnesLike(means)
        return self._in_data_units({"mean": means, "covariance": variances})

    def _log_density(self, offsets: Tensor, found: Features) -> Tensor:
        return _normal_log_density(offsets, found["covariance"])

    def _joined(self, windows: Tensor, times: Tensor) -> Tensor:
        return reshape(windows, [shape(times)[0], -1, self.num_features])

    def _in_data_units(self, found: Features) -> Features:
        return {
            "mean": self._scale_back_data(found["mean"]),
            "covariance": self._scale_back_variance(found["covariance"]),
        }

    def _exogenous(self, times: Tensor, features: Features) -> Tensor:
        embedded = self._process_exogenous_features(times, features)
        return zeros([shape(times)[0], shape(times)[1], 0], self.dtype) if embedded is None else embedded

    def _phases(self, times: Tensor) -> Tensor:
        """For each period and each bucket of it: how far the time is into that bucket, or 0 if it is in another."""
        periods = np.array(self._periodicities, np.int64)[:, None]
        places = cast(times[:, :, None, None] % periods, self.dtype) * self._buckets / periods.astype(np.float32)
        depths = raw.Relu(places - np.arange(self._buckets, dtype=np.float32))
        sizes = [shape(times)[0], self.window_size, len(periods) * self._buckets]
        return reshape(depths * cast(depths < 1, self.dtype), sizes)

    def _check_length(self, times: Tensor, mode: str) -> None:
        length, size = times.shape.with_rank(2).as_list()[1], self.window_size
        if mode == ModeKeys.TRAIN and length not in (None, size):
            raise ValueError(
                f"ARModel trains on both its windows, but '{TIMES}' has the shape {times.shape}. "
                f"If you are using RandomWindowInputFn, set window_size={size}."
            )
        if length is not None and length < size:
            raise ValueError(f"ARModel requires a window of at least {size} times to evaluate on, but got {length}.")


class AnomalyMixtureARModel(ARModel):
    """With a fixed probability, a value comes from a second distribution about the same mean."""

    GAUSSIAN_ANOMALY, CAUCHY_ANOMALY = "gaussian", "cauchy"

    def __init__(
        self,
        periodicities: Any,
        anomaly_prior_probability: float,
        input_window_size: int,
        output_window_size: int,
        num_features: int,
        prediction_model_factory: Callable[..., Any] = FlatPredictionModel,
        anomaly_distribution: str = GAUSSIAN_ANOMALY,
        num_time_buckets: int = 10,
        exogenous_feature_columns: Any = None,
    ) -> None:
        if not 0 < anomaly_prior_probability < 1:
            raise ValueError(f"anomaly_prior_probability must be between 0 and 1, not {anomaly_prior_probability}")
        if anomaly_distribution not in (self.GAUSSIAN_ANOMALY, self.CAUCHY_ANOMALY):
            raise ValueError(f"Unknown anomaly_distribution {anomaly_distribution!r}")
        sizes = periodicities, input_window_size, output_window_size, num_features
        loss = self.NORMAL_LIKELIHOOD_LOSS
        super().__init__(*sizes, prediction_model_factory, num_time_buckets, loss, exogenous_feature_columns)
        self._prior, self._is_gaussian = anomaly_prior_probability, anomaly_distribution == self.GAUSSIAN_ANOMALY

    def initialize_graph(self, input_statistics: Any = None) -> None:
        super().initialize_graph(input_statistics)
        self._log_spread: Any = None

    def _log_density(self, offsets: Tensor, found: Features) -> Tensor:
        if self._log_spread is None:
            self._log_spread = get_variable("anomaly_log_param", [], self.dtype, Zeros())
        spread = raw.Exp(self._log_spread)
        if self._is_gaussian:
            anomalous = _normal_log_density(offsets, spread)
        else:
            anomalous = -raw.Log(math.pi * spread) - raw.Log1p(raw.Square(offsets / spread))
        usual = super()._log_density(offsets, found)
        return reduce_logsumexp(stack([usual + math.log1p(-self._prior), anomalous + math.log(self._prior)]), 0)

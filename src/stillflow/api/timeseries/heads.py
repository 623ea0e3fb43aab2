"""Heads, which make an estimator's model function of a model."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import zeros
from stillflow.api.array.shapes import shape
from stillflow.api.control_flow.ordering import group
from stillflow.api.estimator.export.outputs import PredictOutput
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.estimator.spec import EstimatorSpec
from stillflow.api.metrics.means import mean
from stillflow.api.summary.summaries import scalar
from stillflow.api.timeseries.continuations import state_to_dictionary
from stillflow.api.timeseries.feature_keys import STATE, TIMES, VALUES, SavedModelLabels, State
from stillflow.api.timeseries.model import Features, ModelOutputs
from stillflow.api.train.global_step import get_global_step
from stillflow.api.variables.assignments import assign
from stillflow.api.variables.open_scopes import AUTO_REUSE
from stillflow.api.variables.scopes import variable_scope
from stillflow.api.variables.variable import Variable
from stillflow.graph import nest
from stillflow.graph.composites import convert_to_tensor_or_sparse_tensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import int64
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import name_scope

_WINDOWS = "(batch dimension, window size"


class _StatelessOutput(PredictOutput):
    def as_signature_def(self, receiver_tensors: Features) -> Any:
        stateless = {key: value for key, value in receiver_tensors.items() if not key.startswith(State.STATE_PREFIX)}
        return super().as_signature_def(stateless)


def _last_value_metric(name: str, tensors: Any) -> tuple[Any, Any]:
    flat, local = [convert_to_tensor(part) for part in nest.flatten(tensors)], [GraphKeys.LOCAL_VARIABLES]
    copies = [Variable(zeros([], part.dtype), False, local, False, name=f"{name}_identity_metric") for part in flat]
    update = group([assign(copy, part, validate_shape=False) for copy, part in zip(copies, flat)])
    return nest.pack_sequence_as(tensors, [copy.value() for copy in copies]), update


def _check_features(features: Features, required: list[str], purpose: str, unaligned: list[str]) -> None:
    for key in required:
        if key not in features:
            raise ValueError(f"Expected a '{key}' feature for {purpose}.")
    times = features[TIMES].shape
    if not times.is_compatible_with([None, None]):
        raise ValueError(f"Expected shape {_WINDOWS}) for feature '{TIMES}' (got shape {times})")
    for key in features.keys() - {STATE, *unaligned}:
        found = features[key].get_shape()
        if found.ndims is not None and (found.ndims < 2 or not found[:2].is_compatible_with(times)):
            raise ValueError(
                f"Features must have shape {_WINDOWS}, ...) (got shape {found} for feature '{key}' "
                f"but shape {times} for feature '{TIMES}')"
            )


class TimeSeriesRegressionHead:
    def __init__(
        self, model: Any, state_manager: Any, optimizer: Any, input_statistics_generator: Any = None, name: Any = None
    ) -> None:
        self.model, self.state_manager, self.optimizer = model, state_manager, optimizer
        self.input_statistics_generator, self.name, self.logits_dimension = input_statistics_generator, name, 1

    def create_loss(self, features: Features, mode: str, logits: Any = None, labels: Any = None) -> ModelOutputs:
        outputs = self.state_manager.define_loss(self.model, features, mode)
        scalar(f"loss/{self.name}" if self.name else "loss", outputs.loss)
        return outputs

    def create_estimator_spec(self, features: Features, mode: str, labels: Any = None) -> EstimatorSpec:
        if not (labels is None or (isinstance(labels, dict) and not labels)):
            raise ValueError(f"The model received a `labels`. Pass '{TIMES}' and '{VALUES}' as features instead.")
        if mode not in (ModeKeys.TRAIN, ModeKeys.EVAL, ModeKeys.PREDICT):
            raise ValueError(f"Unknown mode '{mode}' passed to model_fn.")
        with name_scope(self.name, "head"):
            features = {key: self._as_tensor(key, value) for key, value in features.items()}
            generator = self.input_statistics_generator
            statistics = generator and generator.initialize_graph(features, update_statistics=mode == ModeKeys.TRAIN)
            self.model.initialize_graph(input_statistics=statistics)
            # A SavedModel's signature takes the state in numbered parts.
            parts = sorted(
                (key for key in features if key.startswith(State.STATE_PREFIX)), key=lambda key: (len(key), key)
            )
            if parts:
                features[STATE] = nest.pack_sequence_as(self.model.get_start_state(), list(map(features.pop, parts)))
            if mode == ModeKeys.PREDICT:
                self._check_predict_features(features)
            else:
                self._check_observations(features, "training/evaluation", [])
            self.state_manager.initialize_graph(model=self.model, input_statistics=statistics)
            with variable_scope("model", reuse=AUTO_REUSE, use_resource=True):
                if mode == ModeKeys.PREDICT and parts:
                    return EstimatorSpec(mode, {}, export_outputs=self._served(features))
                if mode == ModeKeys.PREDICT:
                    return EstimatorSpec(mode, {**self.model.predict(features), TIMES: features[TIMES]})
                outputs = self.create_loss(features, mode)
            if mode == ModeKeys.EVAL:
                return EstimatorSpec(mode, {}, outputs.loss, eval_metric_ops=self._metrics(outputs))
            return EstimatorSpec(mode, None, outputs.loss, self.optimizer.minimize(outputs.loss, get_global_step()))

    def _as_tensor(self, key: str, value: Any) -> Any:
        if key == STATE:
            return nest.map_structure(convert_to_tensor, value)
        if key in (TIMES, VALUES):
            return cast(value, int64 if key == TIMES else self.model.dtype)
        return convert_to_tensor_or_sparse_tensor(value)

    def _check_predict_features(self, features: Features) -> None:
        _check_features(features, [TIMES, STATE], "prediction", [])

    def _check_observations(self, features: Features, purpose: str, unaligned: list[str]) -> None:
        _check_features(features, [TIMES, VALUES], purpose, list(features))
        found, width = features[VALUES].shape, self.model.num_features
        if not found.is_compatible_with([None, None, width]):
            raise ValueError(f"Expected shape {_WINDOWS}, {width}) for feature '{VALUES}' (got shape {found})")
        _check_features(features, [], purpose, unaligned)

    def _metrics(self, outputs: ModelOutputs) -> Features:
        reported = {**outputs.predictions, TIMES: outputs.prediction_times, STATE: outputs.end_state}
        metrics = {key: _last_value_metric(key, value) for key, value in reported.items()}
        return metrics | {"average_loss": mean(outputs.loss, name="average_loss")}

    def _served(self, features: Features) -> Features:
        stateless = {key: value for key, value in features.items() if key != STATE}
        warm, cold = (self.create_loss(given, ModeKeys.EVAL).end_state for given in (features, stateless))
        return {
            SavedModelLabels.PREDICT: PredictOutput(self.model.predict(features)),
            SavedModelLabels.FILTER: PredictOutput(state_to_dictionary(warm)),
            SavedModelLabels.COLD_START_FILTER: _StatelessOutput(state_to_dictionary(cold)),
        }


class OneShotPredictionHead(TimeSeriesRegressionHead):
    """Serves with no state: it filters the times that have values, and predicts the rest."""

    def _check_predict_features(self, features: Features) -> None:
        self._check_observations(features, "prediction", [VALUES])

    def _metrics(self, outputs: ModelOutputs) -> Features:
        return {key: metric for key, metric in super()._metrics(outputs).items() if key != STATE}

    def _served(self, features: Features) -> Features:
        known = shape(features[VALUES])[1]
        spanning = {key: value for key, value in features.items() if key not in (STATE, VALUES)}
        past = {key: value[:, :known] for key, value in spanning.items()} | {VALUES: features[VALUES]}
        future = {key: value[:, known:] for key, value in spanning.items()}
        future[STATE] = self.model.define_loss(past, ModeKeys.EVAL).end_state
        return {SavedModelLabels.PREDICT: _StatelessOutput(self.model.predict(future))}

"""`model_to_estimator`."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.estimator.estimator import Estimator
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.estimator.spec import EstimatorSpec
from stillflow.api.keras import state
from stillflow.api.keras.backend.arithmetic import with_rank_of
from stillflow.api.keras.catalogs import CustomObjectScope
from stillflow.api.keras.metrics import Metric
from stillflow.api.keras.models.feeding import listed
from stillflow.api.keras.models.files import load_model
from stillflow.api.keras.models.sequential import clone_model
from stillflow.api.keras.optimizers.base import TFOptimizer
from stillflow.api.monitored.scaffold import Scaffold
from stillflow.api.train.global_step import get_or_create_global_step
from stillflow.graph import nest
from stillflow.graph.errors import NotInStillflowError
from stillflow.ops import Tensor


def _in_order(values: Any, names: list[str], types: list[Any], what: str) -> list[Tensor]:
    return [cast(value, dtype) for value, dtype in zip(listed(values, names, what), types)]


def model_to_estimator(
    keras_model: Any = None,
    keras_model_path: Any = None,
    custom_objects: Any = None,
    model_dir: Any = None,
    config: Any = None,
) -> Estimator:
    """Training starts from the weights that the model has now, with a fresh optimizer."""
    if (keras_model is None) == (keras_model_path is None):
        raise ValueError("Provide either `keras_model` or `keras_model_path`, and not both.")
    source = keras_model or load_model(keras_model_path, custom_objects)
    if source.optimizer is None:
        raise ValueError("The given keras model has not been compiled yet.")
    if not source._is_graph_network:
        raise NotInStillflowError("an estimator from a subclassed model, or a Sequential without an input shape")
    weights, is_keras = source.get_weights(), not isinstance(source.optimizer, TFOptimizer)
    optimizer_config = source.optimizer.get_config() if is_keras else None

    def compile_like_source(model: Any, labels: Any) -> None:
        step = get_or_create_global_step()
        optimizer = (
            type(source.optimizer).from_config(optimizer_config)
            if is_keras
            else TFOptimizer(source.optimizer.optimizer, step)
        )
        optimizer.iterations = step
        targets = _in_order(labels, source.output_names, [x.dtype for x in model.outputs], "target")
        arguments = nest.map_structure(
            lambda x: type(x).from_config(x.get_config()) if isinstance(x, Metric) else x, source._compile_arguments
        )
        model.compile(
            optimizer, target_tensors=[with_rank_of(*pair) for pair in zip(targets, model.outputs)], **arguments
        )

    def model_fn(features: Any, labels: Any, mode: str) -> EstimatorSpec:
        inputs = _in_order(features, source.input_names, [x.dtype for x in source.inputs], "input")
        with CustomObjectScope(custom_objects or {}), state.learning_phase_scope(mode == ModeKeys.TRAIN):
            model = clone_model(source, inputs)
            if mode != ModeKeys.PREDICT:
                compile_like_source(model, labels)

        def start(_: Any, session: Any) -> None:
            for weight, value in zip(model.weights, weights):
                weight.load(value, session)

        parts: dict[str, Any] = {
            "predictions": dict(zip(source.output_names, model.outputs)),
            "scaffold": Scaffold(init_fn=start),
        }
        if mode == ModeKeys.TRAIN:
            parts |= {"loss": model.total_loss, "train_op": model._make_train_function().updates_op}
        elif mode == ModeKeys.EVAL:
            parts |= {"loss": model.total_loss, "eval_metric_ops": dict(zip(model.metrics_names[1:], model.metrics))}
        return EstimatorSpec(mode, **parts)

    return Estimator(model_fn, model_dir, config)

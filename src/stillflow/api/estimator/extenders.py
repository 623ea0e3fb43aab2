"""Estimators and optimizers made from others."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from stillflow.api.callables import call_with_named, fn_args
from stillflow.api.estimator.estimator import Estimator
from stillflow.api.estimator.export.outputs import DEFAULT_SIGNATURE, PredictOutput
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.estimator.spec import EstimatorSpec
from stillflow.api.math.clipping import clip_by_global_norm
from stillflow.api.sparse.creation import sparse_tensor_to_dense
from stillflow.api.train.wrapping import WrappingOptimizer
from stillflow.graph.composites import SparseTensor, convert_to_tensor_or_sparse_tensor
from stillflow.ops import Operation, Tensor


def _extended(estimator: Estimator, mode_to_change: str, change: Callable[..., EstimatorSpec]) -> Estimator:
    def model_fn(features: Any, labels: Any, mode: str, config: Any) -> EstimatorSpec:
        spec = estimator.model_fn(features, labels, mode, config)
        return change(spec, features, labels, config) if mode == mode_to_change else spec

    return Estimator(model_fn, estimator.model_dir, estimator.config, warm_start_from=estimator._warm_start_settings)


def add_metrics(estimator: Estimator, metric_fn: Callable[..., dict[str, Any]]) -> Estimator:
    """`metric_fn` names any of `features`, `labels`, `predictions` and `config`. Its metrics replace namesakes."""
    if unexpected := sorted(set(fn_args(metric_fn)) - {"features", "labels", "predictions", "config"}):
        raise ValueError(f"metric_fn ({metric_fn}) has following not expected args: {unexpected}")

    def with_metrics(spec: EstimatorSpec, features: Any, labels: Any, config: Any) -> EstimatorSpec:
        added = call_with_named(
            metric_fn, features=features, labels=labels, predictions=spec.predictions, config=config
        )
        return spec._replace(eval_metric_ops=spec.eval_metric_ops | added)

    return _extended(estimator, ModeKeys.EVAL, with_metrics)


def forward_features(
    estimator: Estimator, keys: Any = None, sparse_default_values: dict[str, Any] | None = None
) -> Estimator:
    """Adds features, by default all, to the predictions. A sparse one needs a value to be padded with."""
    keys = [keys] if isinstance(keys, str) else keys
    if not isinstance(keys, list | tuple | None):
        raise TypeError(f"keys should be either a string or a list of strings. Given: {type(keys)}")
    if not all(isinstance(key, str) for key in keys or ()):
        raise TypeError(f"All items in the given keys list should be a string. Given: {keys}")

    def dense(features: dict[str, Any], key: str) -> Tensor:
        if key not in features:
            raise ValueError(f'keys should be exist in features. Key "{key}" is not among {list(features)}.')
        feature = convert_to_tensor_or_sparse_tensor(features[key])
        if not isinstance(feature, SparseTensor):
            return feature
        if key not in (padding := sparse_default_values or {}):
            raise ValueError(f'Feature "{key}" should be a Tensor. Give a value for it in sparse_default_values.')
        return sparse_tensor_to_dense(feature, padding[key])

    def with_features(spec: EstimatorSpec, features: Any, labels: Any, config: Any) -> EstimatorSpec:
        if not isinstance(spec.predictions, dict):
            raise ValueError(f"Predictions should be a dict to be able to forward features. Given: {spec.predictions}")
        added = {key: dense(features, key) for key in (features if keys is None else keys)}
        if shared := sorted(added.keys() & spec.predictions.keys()):
            raise ValueError(f"Cannot forward feature key ({shared[0]}). Since it does exist in predictions.")
        outputs = dict(spec.export_outputs)
        for name in "predict", DEFAULT_SIGNATURE:
            if isinstance(outputs.get(name), PredictOutput):
                outputs[name] = PredictOutput(outputs[name].outputs | added)
        return spec._replace(predictions=spec.predictions | added, export_outputs=outputs)

    return _extended(estimator, ModeKeys.PREDICT, with_features)


class _ClippingOptimizer(WrappingOptimizer):
    def __init__(self, optimizer: Any, clip_norm: Any) -> None:
        super().__init__(optimizer, f"ClipByNorm{optimizer.get_name()}")
        self._clip_norm = clip_norm

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[Any, Any]], global_step: Any = None, name: str | None = None
    ) -> Operation:
        gradients, variables = zip(*grads_and_vars)
        clipped, _ = clip_by_global_norm(gradients, self._clip_norm)
        return super().apply_gradients(list(zip(clipped, variables)), global_step, name)


def clip_gradients_by_norm(optimizer: Any, clip_norm: Any) -> WrappingOptimizer:
    """An optimizer that limits the global norm of the gradients that it applies."""
    return _ClippingOptimizer(optimizer, clip_norm)


def export_saved_model_for_mode(
    estimator: Estimator,
    export_dir_base: Any,
    input_receiver_fn: Callable[[], Any],
    assets_extra: dict[str, str] | None = None,
    as_text: bool = False,
    checkpoint_path: Any = None,
    mode: str = ModeKeys.PREDICT,
) -> bytes:
    return estimator.export_saved_model(
        export_dir_base, input_receiver_fn, assets_extra, as_text, checkpoint_path, mode
    )


def export_all_saved_models(estimator: Estimator, *args: Any, **kwargs: Any) -> bytes:
    return estimator.experimental_export_all_saved_models(*args, **kwargs)

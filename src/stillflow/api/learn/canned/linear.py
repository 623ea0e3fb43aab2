"""Linear models."""

from typing import Any

from stillflow.api.learn.canned.parts import (
    LINEAR_RATE,
    Classifying,
    Regressing,
    Wide,
    by_name,
    chosen_optimizer,
    slicing,
)
from stillflow.api.learn.estimator import Estimator
from stillflow.api.learn.heads import multi_class_head, regression_head
from stillflow.api.learn.model_fn_ops import ModelFnOps
from stillflow.api.math.clipping import clip_by_global_norm
from stillflow.api.slim.optimizers import OPTIMIZER_CLS_NAMES
from stillflow.api.train.global_step import get_global_step
from stillflow.api.train.optimizers import FtrlOptimizer
from stillflow.api.variables.initialization import trainable_variables
from stillflow.api.variables.scopes import variable_scope
from stillflow.ops import Tensor


class LinearEstimator(Estimator):
    def __init__(
        self,
        feature_columns: Any,
        head: Any,
        model_dir: Any = None,
        weight_column_name: Any = None,
        optimizer: Any = None,
        gradient_clip_norm: Any = None,
        _joint_weights: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
    ) -> None:
        """The weights of the examples are the head's affair: TensorFlow reads `weight_column_name` only for SDCA."""
        wide = Wide(feature_columns, _joint_weights)
        if not wide.columns:
            raise ValueError("feature_columns must not be empty.")

        def train(loss: Tensor) -> Any:
            chosen = chosen_optimizer(optimizer, FtrlOptimizer(wide.rate))
            if isinstance(chosen, str):
                chosen = OPTIMIZER_CLS_NAMES[chosen](learning_rate=LINEAR_RATE)
            own = [each for each in trainable_variables("linear/") if "centered_bias_weight" not in each.name]
            slopes, variables = zip(*chosen.compute_gradients(loss, own))
            if gradient_clip_norm:
                slopes = tuple(clip_by_global_norm(slopes, gradient_clip_norm)[0])
            return chosen.apply_gradients(zip(slopes, variables), get_global_step())

        def model_fn(features: Any, labels: Any, mode: str, config: Any) -> ModelFnOps:
            features = by_name(features)
            with variable_scope("linear", partitioner=slicing(config)) as scope:
                logits = wide.logits(features, head.logits_dimension, scope)
                return head.create_model_fn_ops(features, mode, labels, train, logits)

        super().__init__(model_fn, model_dir, config, None, feature_engineering_fn)


class LinearClassifier(Classifying, LinearEstimator):
    def __init__(
        self,
        feature_columns: Any,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column_name: Any = None,
        optimizer: Any = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        _joint_weight: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        label_keys: Any = None,
    ) -> None:
        head = multi_class_head(n_classes, None, weight_column_name, enable_centered_bias, label_keys=label_keys)
        super().__init__(
            feature_columns,
            head,
            model_dir,
            None,
            optimizer,
            gradient_clip_norm,
            _joint_weight,
            config,
            feature_engineering_fn,
        )


class LinearRegressor(Regressing, LinearEstimator):
    def __init__(
        self,
        feature_columns: Any,
        model_dir: Any = None,
        weight_column_name: Any = None,
        optimizer: Any = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        label_dimension: int = 1,
        _joint_weights: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
    ) -> None:
        head = regression_head(None, weight_column_name, label_dimension, enable_centered_bias)
        super().__init__(
            feature_columns,
            head,
            model_dir,
            None,
            optimizer,
            gradient_clip_norm,
            _joint_weights,
            config,
            feature_engineering_fn,
        )

"""Fully connected networks."""

from collections.abc import Sequence
from typing import Any

from stillflow.api.learn.canned.parts import (
    Classifying,
    Deep,
    Regressing,
    by_name,
    slicing,
)
from stillflow.api.learn.estimator import Estimator
from stillflow.api.learn.heads import multi_class_head, regression_head
from stillflow.api.learn.model_fn_ops import ModelFnOps
from stillflow.api.nn.activations import relu
from stillflow.api.variables.partitioners import min_max_variable_partitioner
from stillflow.api.variables.scopes import variable_scope


class DNNEstimator(Estimator):
    def __init__(
        self,
        head: Any,
        hidden_units: Sequence[int],
        feature_columns: Any,
        model_dir: Any = None,
        optimizer: Any = None,
        activation_fn: Any = relu,
        dropout: Any = None,
        gradient_clip_norm: Any = None,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: Any = None,
        input_layer_min_slice_size: int | None = None,
    ) -> None:
        deep = Deep(feature_columns, hidden_units, optimizer, activation_fn, dropout, embedding_lr_multipliers)

        def model_fn(features: Any, labels: Any, mode: str, config: Any) -> ModelFnOps:
            features = by_name(features)
            with variable_scope("dnn", partitioner=min_max_variable_partitioner(config.num_ps_replicas)):
                logits = deep.logits(features, head.logits_dimension, mode, slicing(config, input_layer_min_slice_size))
                return head.create_model_fn_ops(
                    features, mode, labels, lambda loss: deep.train_op(loss, gradient_clip_norm), logits
                )

        super().__init__(model_fn, model_dir, config, None, feature_engineering_fn)


class DNNClassifier(Classifying, DNNEstimator):
    def __init__(
        self,
        hidden_units: Sequence[int],
        feature_columns: Any,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column_name: Any = None,
        optimizer: Any = None,
        activation_fn: Any = relu,
        dropout: Any = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: Any = None,
        input_layer_min_slice_size: int | None = None,
        label_keys: Any = None,
    ) -> None:
        head = multi_class_head(n_classes, None, weight_column_name, enable_centered_bias, label_keys=label_keys)
        super().__init__(
            head,
            hidden_units,
            feature_columns,
            model_dir,
            optimizer,
            activation_fn,
            dropout,
            gradient_clip_norm,
            config,
            feature_engineering_fn,
            embedding_lr_multipliers,
            input_layer_min_slice_size,
        )


class DNNRegressor(Regressing, DNNEstimator):
    def __init__(
        self,
        hidden_units: Sequence[int],
        feature_columns: Any,
        model_dir: Any = None,
        weight_column_name: Any = None,
        optimizer: Any = None,
        activation_fn: Any = relu,
        dropout: Any = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        label_dimension: int = 1,
        embedding_lr_multipliers: Any = None,
        input_layer_min_slice_size: int | None = None,
    ) -> None:
        head = regression_head(None, weight_column_name, label_dimension, enable_centered_bias)
        super().__init__(
            head,
            hidden_units,
            feature_columns,
            model_dir,
            optimizer,
            activation_fn,
            dropout,
            gradient_clip_norm,
            config,
            feature_engineering_fn,
            embedding_lr_multipliers,
            input_layer_min_slice_size,
        )

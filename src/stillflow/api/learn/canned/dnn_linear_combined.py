"""The sum of a linear model and a network."""

from typing import Any

from stillflow.api.control_flow.ordering import group
from stillflow.api.learn.canned.parts import (
    Classifying,
    Deep,
    Regressing,
    Wide,
    by_name,
    chosen_optimizer,
    slicing,
)
from stillflow.api.learn.estimator import Estimator
from stillflow.api.learn.heads import multi_class_head, regression_head
from stillflow.api.learn.model_fn_ops import ModelFnOps
from stillflow.api.nn.activations import relu
from stillflow.api.slim.optimizers import optimize_loss
from stillflow.api.train.global_step import get_global_step
from stillflow.api.variables.initialization import trainable_variables
from stillflow.api.variables.partitioners import min_max_variable_partitioner
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph.scopes import control_dependencies
from stillflow.ops import Tensor


class DNNLinearCombinedEstimator(Estimator):
    def __init__(
        self,
        head: Any,
        model_dir: Any = None,
        linear_feature_columns: Any = None,
        linear_optimizer: Any = None,
        _joint_linear_weights: bool = False,
        dnn_feature_columns: Any = None,
        dnn_optimizer: Any = None,
        dnn_hidden_units: Any = None,
        dnn_activation_fn: Any = relu,
        dnn_dropout: Any = None,
        gradient_clip_norm: Any = None,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: Any = None,
        fix_global_step_increment_bug: bool = False,
        input_layer_partitioner: Any = None,
        input_layer_min_slice_size: int | None = None,
    ) -> None:
        """Each part adds one to the global step, unless `fix_global_step_increment_bug` is set."""
        wide = Wide(linear_feature_columns, _joint_linear_weights)
        layout = dnn_hidden_units, dnn_optimizer, dnn_activation_fn or relu, dnn_dropout
        deep = Deep(dnn_feature_columns, *layout, embedding_lr_multipliers)
        if not wide.columns and not deep.columns:
            raise ValueError("Either linear_feature_columns or dnn_feature_columns must be defined.")
        if deep.columns and not dnn_hidden_units:
            raise ValueError("dnn_hidden_units must be defined when dnn_feature_columns is specified.")

        def train(loss: Tensor) -> Any:
            steps, each_counts = [], not fix_global_step_increment_bug
            if deep.columns:
                steps.append(deep.train_op(loss, gradient_clip_norm, trainable_variables("dnn/"), each_counts))
            if wide.columns:
                steps.append(
                    optimize_loss(
                        loss,
                        get_global_step(),
                        wide.rate,
                        chosen_optimizer(linear_optimizer, "Ftrl"),
                        clip_gradients=gradient_clip_norm,
                        variables=trainable_variables("linear/"),
                        name="linear",
                        summaries=[],
                        increment_global_step=each_counts,
                    )
                )
            with control_dependencies(steps):
                return group() if each_counts else get_global_step().assign_add(1).op

        def model_fn(features: Any, labels: Any, mode: str, config: Any) -> ModelFnOps:
            features = by_name(features)
            shares = []
            if deep.columns:
                inputs = input_layer_partitioner or slicing(config, input_layer_min_slice_size)
                with variable_scope("dnn", partitioner=min_max_variable_partitioner(config.num_ps_replicas)):
                    shares.append(deep.logits(features, head.logits_dimension, mode, inputs))
            if wide.columns:
                with variable_scope("linear", partitioner=slicing(config)) as scope:
                    shares.append(wide.logits(features, head.logits_dimension, scope))
            return head.create_model_fn_ops(features, mode, labels, train, sum(shares[1:], shares[0]))

        super().__init__(model_fn, model_dir, config, None, feature_engineering_fn)


class DNNLinearCombinedClassifier(Classifying, DNNLinearCombinedEstimator):
    def __init__(
        self,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column_name: Any = None,
        linear_feature_columns: Any = None,
        linear_optimizer: Any = None,
        _joint_linear_weights: bool = False,
        dnn_feature_columns: Any = None,
        dnn_optimizer: Any = None,
        dnn_hidden_units: Any = None,
        dnn_activation_fn: Any = relu,
        dnn_dropout: Any = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: Any = None,
        input_layer_min_slice_size: int | None = None,
        label_keys: Any = None,
        fix_global_step_increment_bug: bool = False,
    ) -> None:
        head = multi_class_head(n_classes, None, weight_column_name, enable_centered_bias, label_keys=label_keys)
        super().__init__(
            head,
            model_dir,
            linear_feature_columns,
            linear_optimizer,
            _joint_linear_weights,
            dnn_feature_columns,
            dnn_optimizer,
            dnn_hidden_units,
            dnn_activation_fn,
            dnn_dropout,
            gradient_clip_norm,
            config,
            feature_engineering_fn,
            embedding_lr_multipliers,
            fix_global_step_increment_bug,
            input_layer_min_slice_size=input_layer_min_slice_size,
        )


class DNNLinearCombinedRegressor(Regressing, DNNLinearCombinedEstimator):
    def __init__(
        self,
        model_dir: Any = None,
        weight_column_name: Any = None,
        linear_feature_columns: Any = None,
        linear_optimizer: Any = None,
        _joint_linear_weights: bool = False,
        dnn_feature_columns: Any = None,
        dnn_optimizer: Any = None,
        dnn_hidden_units: Any = None,
        dnn_activation_fn: Any = relu,
        dnn_dropout: Any = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        label_dimension: int = 1,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: Any = None,
        input_layer_min_slice_size: int | None = None,
        fix_global_step_increment_bug: bool = False,
    ) -> None:
        head = regression_head(None, weight_column_name, label_dimension, enable_centered_bias)
        super().__init__(
            head,
            model_dir,
            linear_feature_columns,
            linear_optimizer,
            _joint_linear_weights,
            dnn_feature_columns,
            dnn_optimizer,
            dnn_hidden_units,
            dnn_activation_fn,
            dnn_dropout,
            gradient_clip_norm,
            config,
            feature_engineering_fn,
            embedding_lr_multipliers,
            fix_global_step_increment_bug,
            input_layer_min_slice_size=input_layer_min_slice_size,
        )

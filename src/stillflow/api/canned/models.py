"""The parts that give logits, and the model function that sums them under a head."""

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from stillflow.api.array.joining import concat
from stillflow.api.canned.head_protocol import Head
from stillflow.api.control_flow.ordering import group
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.feature_columns.models import input_layer, linear_model
from stillflow.api.layers import functions as layers
from stillflow.api.nn.statistics import zero_fraction
from stillflow.api.random.initializers import GlorotUniform, Zeros
from stillflow.api.summary.summaries import histogram, scalar
from stillflow.api.train import optimizers
from stillflow.api.train.adam import AdamOptimizer
from stillflow.api.train.global_step import get_global_step
from stillflow.api.train.optimizer import Optimizer
from stillflow.api.variables.initialization import trainable_variables
from stillflow.api.variables.partitioners import min_max_variable_partitioner
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph.scopes import control_dependencies
from stillflow.ops import Tensor, raw

_LEAST_SLICE = 64 << 20
_OPTIMIZERS: dict[str, Callable[[float], Optimizer]] = {
    "Adagrad": optimizers.AdagradOptimizer,
    "Adam": AdamOptimizer,
    "Ftrl": optimizers.FtrlOptimizer,
    "RMSProp": optimizers.RMSPropOptimizer,
    "SGD": optimizers.GradientDescentOptimizer,
}


def get_optimizer_instance(opt: Any, learning_rate: float | None = None) -> Optimizer:
    """From an optimizer, a function that makes one, or a name."""
    if isinstance(opt, str):
        if opt not in _OPTIMIZERS:
            raise ValueError(f"Unsupported optimizer name: {opt}. Supported names are: {tuple(_OPTIMIZERS)}")
        if not learning_rate:
            raise ValueError("learning_rate must be specified when opt is string.")
        return _OPTIMIZERS[opt](learning_rate)
    if not isinstance(opt := opt() if callable(opt) else opt, Optimizer):
        raise ValueError(f"The given object is not an Optimizer instance. Given: {opt}")
    return opt


@dataclass
class Part:
    scope_name: ClassVar[str]
    optimizer: Any
    learning_rate: float  # for an optimizer that is given by name

    def partitioner(self, servers: int) -> Any:
        return None

    def logits(self, features: Any, units: int, is_training: bool, servers: int) -> Tensor:
        raise NotImplementedError


@dataclass
class Bias(Part):
    scope_name = "baseline"

    def logits(self, features: Any, units: int, is_training: bool, servers: int) -> Tensor:
        any_feature = next(iter(features.values())) if isinstance(features, dict) else features
        batch = any_feature.dense_shape[0] if hasattr(any_feature, "dense_shape") else raw.Shape(any_feature)[0]
        return get_variable("bias", [units], initializer=Zeros()) * raw.Fill([batch, units], 1.0)


@dataclass
class _OverColumns(Part):
    columns: Sequence[Any]
    given_partitioner: Any

    def column_partitioner(self, servers: int) -> Any:
        return self.given_partitioner or min_max_variable_partitioner(servers, min_slice_size=_LEAST_SLICE)


@dataclass
class Linear(_OverColumns):
    scope_name = "linear"
    sparse_combiner: str

    def __post_init__(self) -> None:
        self.learning_rate = min(self.learning_rate, 1 / math.sqrt(len(self.columns) or 1))

    def partitioner(self, servers: int) -> Any:
        return self.column_partitioner(servers)

    def logits(self, features: Any, units: int, is_training: bool, servers: int) -> Tensor:
        owned: dict[Any, Any] = {}
        logits = linear_model(features, self.columns, units, self.sparse_combiner, cols_to_vars=owned)
        bias = concat(owned.pop("bias"), 0)
        if units > 1:
            histogram("bias", bias)
        else:
            scalar("bias", bias[0])
        weights = [variable for variables in owned.values() for variable in variables]
        sizes = [variable.shape.num_elements() for variable in weights]
        zeros = [zero_fraction(variable) * (size / sum(sizes)) for variable, size in zip(weights, sizes)]
        scalar("fraction_of_zero_weights", raw.AddN(zeros))
        return logits


@dataclass
class Deep(_OverColumns):
    scope_name = "dnn"
    hidden_units: Sequence[int]
    activation: Any
    dropout: Any
    batch_norm: bool

    def partitioner(self, servers: int) -> Any:
        return min_max_variable_partitioner(servers)

    def logits(self, features: Any, units: int, is_training: bool, servers: int) -> Tensor:
        with variable_scope("input_from_feature_columns", partitioner=self.column_partitioner(servers)):
            net = input_layer(features, self.columns)
        for number, width in enumerate(self.hidden_units):
            with variable_scope(f"hiddenlayer_{number}") as scope:
                net = layers.dense(net, width, self.activation, kernel_initializer=GlorotUniform(), name=scope)
                if self.dropout is not None and is_training:
                    net = layers.dropout(net, self.dropout, training=True)
                if self.batch_norm:
                    name = f"batchnorm_{number}"
                    net = layers.batch_normalization(net, momentum=0.999, training=is_training, name=name)
            _summarize(scope.name, net)
        with variable_scope("logits") as scope:
            net = layers.dense(net, units, kernel_initializer=GlorotUniform(), name=scope)
        _summarize(scope.name, net)
        return net


def _summarize(tag: str, activations: Tensor) -> None:
    scalar(f"{tag}/fraction_of_zero_values", zero_fraction(activations))
    histogram(f"{tag}/activation", activations)


def model_fn_of(head: Head, parts: Sequence[Part], keeps_scope: bool = False) -> Callable[..., Any]:
    """Each part has its own optimizer. `keeps_scope` leaves the last scope open for the slots, whose names show it."""

    def train(loss: Tensor) -> Any:
        pairs = [(get_optimizer_instance(part.optimizer, part.learning_rate), part.scope_name) for part in parts]
        if len(pairs) == 1:
            return pairs[0][0].minimize(loss, get_global_step())
        steps = [each.minimize(loss, var_list=trainable_variables(f"{scope}/")) for each, scope in pairs]
        with control_dependencies([group(steps)]):
            return get_global_step().assign_add(1, read_value=False)

    def model_fn(features: Any, labels: Any, mode: str, config: Any) -> Any:
        if not isinstance(features, dict) and not isinstance(parts[0], Bias):
            raise ValueError(f"features should be a dictionary of `Tensor`s. Given type: {type(features)}")
        servers, shares = config.num_ps_replicas if config else 0, []
        with contextlib.ExitStack() as scopes:
            for part in parts:
                scopes.enter_context(variable_scope(part.scope_name, partitioner=part.partitioner(servers)))
                shares.append(part.logits(features, head.logits_dimension, mode == ModeKeys.TRAIN, servers))
                if not keeps_scope:
                    scopes.close()
            return head.create_estimator_spec(features, mode, sum(shares[1:], shares[0]), labels, train_op_fn=train)

    return model_fn

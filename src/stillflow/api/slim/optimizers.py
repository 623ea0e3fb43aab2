"""`contrib.layers.optimize_loss`."""

import functools
from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast, to_float
from stillflow.api.array.selection import where
from stillflow.api.array.shapes import shape
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.math import functions
from stillflow.api.math.clipping import clip_by_global_norm, global_norm
from stillflow.api.random.initializers import Constant, Zeros
from stillflow.api.random.sampling import truncated_normal
from stillflow.api.slim.variables import assert_or_get_global_step
from stillflow.api.summary.summaries import histogram, scalar
from stillflow.api.train import optimizers
from stillflow.api.train.adam import AdamOptimizer
from stillflow.api.train.moving_averages import assign_moving_average
from stillflow.api.train.optimizer import Optimizer
from stillflow.api.variables.initialization import trainable_variables
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph.composites import IndexedSlices
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_collection
from stillflow.ops import Tensor

Pairs = list[tuple[Any, Any]]

OPTIMIZER_CLS_NAMES: dict[str, Any] = {
    "Adagrad": optimizers.AdagradOptimizer,
    "Adam": AdamOptimizer,
    "Ftrl": optimizers.FtrlOptimizer,
    "Momentum": functools.partial(optimizers.MomentumOptimizer, momentum=0.9),
    "RMSProp": optimizers.RMSPropOptimizer,
    "SGD": optimizers.GradientDescentOptimizer,
}
OPTIMIZER_SUMMARIES = ["learning_rate", "loss", "gradients", "gradient_norm", "global_gradient_norm"]


def optimize_loss(
    loss: Any,
    global_step: Any,
    learning_rate: Any,
    optimizer: Any,
    gradient_noise_scale: Any = None,
    gradient_multipliers: Any = None,
    clip_gradients: Any = None,
    learning_rate_decay_fn: Any = None,
    update_ops: Any = None,
    variables: Any = None,
    name: Any = None,
    summaries: Any = None,
    colocate_gradients_with_ops: bool = False,
    increment_global_step: bool = True,
) -> Tensor:
    """The loss, behind one step of training."""
    loss = convert_to_tensor(loss)
    if loss.shape.ndims not in (0, None):
        raise ValueError(f"Expected scalar shape for {loss.name}, saw shape: {loss.shape}.")
    global_step = assert_or_get_global_step(global_step_tensor=global_step)
    summaries = ["loss", "learning_rate", "global_gradient_norm"] if summaries is None else summaries
    if unknown := [each for each in summaries if each not in OPTIMIZER_SUMMARIES]:
        raise ValueError(f"Summaries should be one of [{', '.join(OPTIMIZER_SUMMARIES)}], you provided {unknown[0]}.")
    wants_norms = "global_gradient_norm" in summaries or "gradient_norm" in summaries
    with variable_scope(name, "OptimizeLoss", [loss, global_step]):
        if update_ops := get_collection(GraphKeys.UPDATE_OPS) if update_ops is None else list(update_ops):
            loss = with_dependencies(update_ops, loss)
        rate = _rate(learning_rate)
        if rate is not None and learning_rate_decay_fn is not None:
            if global_step is None:
                raise ValueError("global_step is required for learning_rate_decay_fn.")
            rate = learning_rate_decay_fn(rate, global_step)
            if "learning_rate" in summaries:
                scalar("learning_rate", rate)
        optimizer = _optimizer(optimizer, rate)
        pairs = optimizer.compute_gradients(
            loss,
            trainable_variables() if variables is None else variables,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
        )
        if gradient_noise_scale is not None:
            pairs = [(_noisy(gradient, gradient_noise_scale), variable) for gradient, variable in pairs]
        if gradient_multipliers is not None:
            pairs = [(_times(g, gradient_multipliers.get(v, gradient_multipliers.get(v.name))), v) for g, v in pairs]
        if wants_norms:
            scalar("global_norm/gradient_norm", _norm(pairs))
        pairs = _clipped(pairs, clip_gradients)
        if "loss" in summaries:
            scalar("loss", loss)
        _summarize_each(pairs, summaries)
        if wants_norms and clip_gradients is not None:
            scalar("global_norm/clipped_gradient_norm", _norm(pairs))
        step = optimizer.apply_gradients(pairs, global_step if increment_global_step else None, name="train")
        return with_dependencies([step], loss)


def _rate(learning_rate: Any) -> Any:
    """A number becomes a variable, which checkpoints hold."""
    if learning_rate is None or (is_tensor(learning_rate) and learning_rate.shape.ndims == 0):
        return learning_rate
    if not isinstance(learning_rate, float):
        raise ValueError(f"Learning rate should be 0d Tensor or float. Got {learning_rate} of {type(learning_rate)}")
    if learning_rate < 0:
        raise ValueError(f"Invalid learning_rate {learning_rate}.")
    return get_variable("learning_rate", [], initializer=Constant(learning_rate), trainable=False)


def _optimizer(given: Any, rate: Any) -> Optimizer:
    if isinstance(given, str | type) and rate is None:
        raise ValueError(f"Learning rate is None, but should be specified if optimizer is a string or class ({given}).")
    if isinstance(given, str):
        if given not in OPTIMIZER_CLS_NAMES:
            raise ValueError(
                f"Optimizer name should be one of [{', '.join(OPTIMIZER_CLS_NAMES)}], you provided {given}."
            )
        return OPTIMIZER_CLS_NAMES[given](rate)
    optimizer = (given() if rate is None else given(rate)) if callable(given) else given
    if not isinstance(optimizer, Optimizer):
        raise ValueError(f"Unrecognized optimizer: should be a name, or be or make an Optimizer. Got {optimizer}.")
    return optimizer


def _noisy(gradient: Any, scale: Any) -> Any:
    if gradient is None:
        return None
    dense = convert_to_tensor(gradient)
    return dense + truncated_normal(shape(dense), dtype=dense.dtype) * scale


def _times(gradient: Any, factor: Any) -> Any:
    if gradient is None or factor is None:
        return gradient
    if isinstance(gradient, IndexedSlices):
        return IndexedSlices(_times(gradient.values, factor), gradient.indices, gradient.dense_shape)
    return gradient * cast(factor, gradient.dtype)


def _norm(pairs: Pairs) -> Tensor:
    return global_norm([gradient for gradient, _ in pairs])


def _clipped(pairs: Pairs, clip_gradients: Any) -> Pairs:
    if isinstance(clip_gradients, float):
        gradients, variables = zip(*pairs)
        return list(zip(clip_by_global_norm(gradients, clip_gradients)[0], variables))
    if not (clip_gradients is None or callable(clip_gradients)):
        raise ValueError(f"Unknown type {type(clip_gradients)} for clip_gradients")
    return pairs if clip_gradients is None else clip_gradients(pairs)


def _summarize_each(pairs: Pairs, summaries: Any) -> None:
    for gradient, variable in pairs:
        values = gradient.values if isinstance(gradient, IndexedSlices) else gradient
        name = variable.name.replace(":", "_")
        if values is not None and "gradients" in summaries:
            histogram(f"gradients/{name}", values)
        if values is not None and "gradient_norm" in summaries:
            scalar(f"gradient_norm/{name}", global_norm([values]))


def adaptive_clipping_fn(
    std_factor: float = 2.0,
    decay: Any = 0.95,
    static_max_norm: Any = None,
    global_step: Any = None,
    report_summary: bool = False,
    epsilon: float = 1e-8,
    name: Any = None,
) -> Callable[[Pairs], Pairs]:
    """Gradients whose log norm is `std_factor` deviations above its moving mean are scaled down to that mean."""

    def clip(pairs: Pairs) -> Pairs:
        norm = _norm(pairs)
        with variable_scope(name, "AdaptiveMaxNorm", [norm]):
            log_norm, rate = functions.log(norm + epsilon), decay
            if global_step is not None:
                rate = functions.minimum(decay, to_float(global_step) / (to_float(global_step) + 1))
            mean, mean_square = (
                assign_moving_average(get_variable(key, [], value.dtype, Zeros(), trainable=False), value, rate, False)
                for key, value in [("mean", log_norm), ("sq_mean", functions.square(log_norm))]
            )
            deviation = functions.sqrt(functions.maximum(epsilon, mean_square - functions.square(mean)))
            limit = functions.exp(mean + std_factor * deviation)
        if report_summary:
            scalar("global_norm/adaptive_max_gradient_norm", limit)
        factor = where(norm < limit, 1.0, functions.exp(mean) / norm)
        if static_max_norm is not None:
            factor = functions.minimum(static_max_norm / norm, factor)
        return [(_times(gradient, factor), variable) for gradient, variable in pairs]

    return clip

"""`contrib.training`'s train op and loop, and the changes to gradients that go with them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from stillflow.api.control_flow.ordering import no_op, with_dependencies
from stillflow.api.math import clipping, numerics
from stillflow.api.monitored.scaffold import Scaffold
from stillflow.api.monitored.sessions import Hooks
from stillflow.api.monitored.supervisor import USE_DEFAULT, is_default
from stillflow.api.monitored.training_session import MonitoredTrainingSession
from stillflow.api.platform import logs
from stillflow.api.summary import summaries
from stillflow.api.train.global_step import get_or_create_global_step
from stillflow.api.train.optimizer import Optimizer
from stillflow.api.variables.initialization import trainable_variables
from stillflow.formats.paths import AnyPath
from stillflow.graph.composites import IndexedSlices
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import add_to_collection, control_dependencies, get_collection, name_scope
from stillflow.ops import Tensor

Pairs = list[tuple[Any, Any]]  # each a gradient and its variable


def add_gradients_summaries(grads_and_vars: Pairs) -> list[Tensor]:
    return summarize_gradients_as(grads_and_vars, "_")


def summarize_gradients_as(pairs: Pairs, separator: str) -> list[Tensor]:
    made = []
    for gradient, variable in pairs:
        if gradient is None:
            logs.info("Var %s has no gradient", variable.op.name)
            continue
        values = gradient.values if isinstance(gradient, IndexedSlices) else gradient
        name = f"{variable.op.name}{separator}gradient"
        made += [summaries.histogram(name, values), summaries.scalar(f"{name}_norm", clipping.global_norm([values]))]
    return made


def _changed(gradient: Any, change: Callable[[Tensor], Tensor]) -> Any:
    if isinstance(gradient, IndexedSlices):
        return IndexedSlices(change(gradient.values), gradient.indices, gradient.dense_shape)
    return None if gradient is None else change(gradient)


def clip_gradient_norms(gradients_to_variables: Iterable[tuple[Any, Any]], max_norm: Any) -> Pairs:
    """Clips each gradient by its own norm."""
    return [
        (_changed(gradient, lambda values: clipping.clip_by_norm(values, max_norm)), variable)
        for gradient, variable in gradients_to_variables
    ]


def clip_gradient_norms_fn(max_norm: Any) -> Callable[[Pairs], Pairs]:
    return lambda gradients_to_variables: clip_gradient_norms(gradients_to_variables, max_norm)


def multiply_gradients(grads_and_vars: Pairs, gradient_multipliers: dict[Any, Any]) -> Pairs:
    """The multipliers are keyed by variables or by their ops' names."""
    if not isinstance(grads_and_vars, list):
        raise ValueError("`grads_and_vars` must be a list.")
    if not gradient_multipliers:
        raise ValueError("`gradient_multipliers` is empty.")
    if not isinstance(gradient_multipliers, dict):
        raise ValueError("`gradient_multipliers` must be a dict.")

    def multiplied(gradient: Any, variable: Any) -> Any:
        factor = gradient_multipliers.get(variable, gradient_multipliers.get(variable.op.name))
        if factor is None:
            return gradient
        if gradient is None:
            raise ValueError(f"Requested multiple of `None` gradient, for {variable.op.name}.")
        return _changed(gradient, lambda values: values * factor)

    return [(multiplied(gradient, variable), variable) for gradient, variable in grads_and_vars]


def create_train_op(
    total_loss: Tensor,
    optimizer: Optimizer,
    global_step: Any = USE_DEFAULT,
    update_ops: Iterable[Any] | None = None,
    variables_to_train: Any = None,
    transform_grads_fn: Callable[[Pairs], Pairs] | None = None,
    summarize_gradients: bool = False,
    gate_gradients: int = Optimizer.GATE_OP,
    aggregation_method: int | None = None,
    colocate_gradients_with_ops: bool = False,
    check_numerics: bool = True,
) -> Tensor:
    """The loss, whose computation also runs `update_ops` (by default the collection) and takes one step."""
    if is_default(global_step):
        global_step = get_or_create_global_step()
    collected = get_collection(GraphKeys.UPDATE_OPS)
    updates = collected if update_ops is None else list(update_ops)
    if not set(collected) <= set(updates):
        logs.warning("update_ops in create_train_op does not contain all the update_ops in GraphKeys.UPDATE_OPS")
    if updates:
        with control_dependencies(updates):
            barrier = no_op(name="update_barrier")
        total_loss = with_dependencies([barrier], total_loss)
    variables = trainable_variables() if variables_to_train is None else list(variables_to_train)
    if not variables:
        raise AssertionError("There are no variables to train.")
    pairs = optimizer.compute_gradients(
        total_loss,
        variables,
        gate_gradients=gate_gradients,
        aggregation_method=aggregation_method,
        colocate_gradients_with_ops=colocate_gradients_with_ops,
    )
    if transform_grads_fn:
        pairs = transform_grads_fn(pairs)
    if summarize_gradients:
        with name_scope("summarize_grads"):
            add_gradients_summaries(pairs)
    step = optimizer.apply_gradients(pairs, global_step=global_step)
    with name_scope("train_op"):
        if check_numerics:
            total_loss = numerics.check_numerics(total_loss, "LossTensor is inf or nan")
        train_op = with_dependencies([step], total_loss)
    add_to_collection(GraphKeys.TRAIN_OP, train_op)
    return train_op


def train(
    train_op: Tensor,
    logdir: AnyPath | None,
    master: str = "",
    is_chief: bool = True,
    scaffold: Scaffold | None = None,
    hooks: Hooks = None,
    chief_only_hooks: Hooks = None,
    save_checkpoint_secs: float | None = 600,
    save_summaries_steps: int | None = 100,
    config: Any = None,
    max_wait_secs: float = 7200,
    run_metadata: Any = None,
) -> Any:
    """Runs `train_op` until a hook or the input stops it, and returns its last value."""
    if logdir is None and is_chief:
        for name, value in (
            ("save_summaries_steps", save_summaries_steps),
            ("save_checkpoint_secs", save_checkpoint_secs),
        ):
            if value:
                raise ValueError(f"logdir cannot be None when {name} is not None")
    loss = None
    with MonitoredTrainingSession(
        master,
        is_chief,
        logdir,
        scaffold,
        hooks,
        chief_only_hooks,
        save_checkpoint_secs,
        save_summaries_steps,
        config=config,
        max_wait_secs=max_wait_secs,
    ) as session:
        while not session.should_stop():
            loss = session.run(train_op, run_metadata=run_metadata)
    return loss

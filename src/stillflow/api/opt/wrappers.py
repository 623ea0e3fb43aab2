"""Optimizers that do something more to the variables once another has updated them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from stillflow.api.control_flow.ordering import group
from stillflow.api.gather.gathers import gather
from stillflow.api.math.clipping import clip_by_norm
from stillflow.api.saving.saveables import op_list_to_dict
from stillflow.api.saving.saver import Saver
from stillflow.api.train.moving_averages import ExponentialMovingAverage
from stillflow.api.train.wrapping import WrappingOptimizer
from stillflow.api.variables.initialization import global_variables
from stillflow.graph.composites import IndexedSlices
from stillflow.graph.scopes import colocate_with, control_dependencies, name_scope
from stillflow.ops import Operation


class MovingAverageOptimizer(WrappingOptimizer):
    def __init__(
        self, opt: Any, average_decay: Any = 0.9999, num_updates: Any = None, sequential_update: bool = True
    ) -> None:
        super().__init__(opt, "MovingAverage")
        self._optimizer, self._sequential_update = opt, sequential_update
        self._ema = ExponentialMovingAverage(average_decay, num_updates)
        self._partners: dict[str, str] = {}  # the names of each variable and its average, both ways

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[Any, Any]], global_step: Any = None, name: str | None = None
    ) -> Operation:
        pairs = list(grads_and_vars)
        update = super().apply_gradients(pairs, global_step, name)
        trained = [var for grad, var in pairs if grad is not None]
        with control_dependencies([update] if self._sequential_update else []):
            averaged = self._ema.apply(trained)
        for var in trained:
            own, average = var.op.name, self._ema.average_name(var)
            self._partners |= {own: average, average: own}
        return group(update, averaged, name="train_with_avg")

    def swapping_saver(self, var_list: Any = None, name: str = "swapping_saver", **kwargs: Any) -> Saver:
        """Saves each average under its variable's key and the reverse, so that a plain `Saver` restores averages."""
        if not self._partners:
            raise RuntimeError("Must call apply_gradients or minimize before creating the swapping_saver")
        if not isinstance(var_list, dict):
            var_list = op_list_to_dict(global_variables() if var_list is None else var_list, False)
        listed = {part.op.name: part for item in var_list.values() for part in _parts(item) if hasattr(part, "op")}

        def partner(var: Any) -> Any:
            if not hasattr(var, "op") or (other := self._partners.get(var.op.name)) is None:
                return var
            if other not in listed:
                raise ValueError(
                    f"Variable to swap {other} is not part of the list of variables to save. "
                    "This breaks MovingAverageOptimizer."
                )
            return listed[other]

        swapped = {
            key: list(map(partner, item)) if isinstance(item, list) else partner(item) for key, item in var_list.items()
        }
        return Saver(swapped, name=name, **kwargs)


def _parts(item: Any) -> list[Any]:
    return item if isinstance(item, list) else [item]


class VariableClippingOptimizer(WrappingOptimizer):
    """Limits the norms of the given variables, each taken along its own axes."""

    def __init__(
        self,
        opt: Any,
        vars_to_clip_dims: Mapping[Any, Sequence[int]],
        max_norm: Any,
        use_locking: bool = False,
        colocate_clip_ops_with_vars: bool = False,
        name: str = "VariableClipping",
    ) -> None:
        super().__init__(opt, name)
        self._axes = {var: list(axes) for var, axes in vars_to_clip_dims.items()}
        self._max_norm, self._use_locking, self._colocates = max_norm, use_locking, colocate_clip_ops_with_vars

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[Any, Any]], global_step: Any = None, name: str | None = None
    ) -> Operation:
        pairs = list(grads_and_vars)
        with name_scope(name, self._name) as scope:
            update = super().apply_gradients(pairs, global_step)
            with control_dependencies([update]):
                clipped = [self._clip(grad, var) for grad, var in pairs if grad is not None and var in self._axes]
            return group(update, clipped, name=scope)

    def _clip(self, grad: Any, var: Any) -> Any:
        axes = self._axes[var]
        with colocate_with(var) if self._colocates else contextlib.nullcontext():
            if isinstance(grad, IndexedSlices) and 0 not in axes:
                # As in TensorFlow, a repeated row loses its excess once for each mention.
                rows = gather(var.read_value(), grad.indices)
                excess = rows - clip_by_norm(rows, self._max_norm, axes)
                return var.scatter_sub(IndexedSlices(excess, grad.indices), self._use_locking)
            return var.assign(clip_by_norm(var.read_value(), self._max_norm, axes), self._use_locking)

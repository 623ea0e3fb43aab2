"""Momentum with a learning rate for each layer (You, Gitman and Ginsburg, 2017)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from stillflow.api.linalg.norms import norm
from stillflow.api.train.optimizers import MomentumOptimizer
from stillflow.api.train.update_rule import in_dtype_of
from stillflow.api.variables.resource import is_resource_variable
from stillflow.graph.conversion import convert
from stillflow.ops import Tensor, raw


class LARSOptimizer(MomentumOptimizer):
    """A sparse gradient gets plain momentum, as does a variable whose name holds a text of `skip_list`."""

    def __init__(
        self,
        learning_rate: Any,
        momentum: float = 0.9,
        weight_decay: float = 0.0001,
        eeta: float = 0.001,
        epsilon: float = 0.0,
        name: str = "LARSOptimizer",
        skip_list: Sequence[str] | None = None,
        use_nesterov: bool = False,
    ) -> None:
        for what, value in ("momentum", momentum), ("weight_decay", weight_decay):
            if value < 0:
                raise ValueError(f"{what} should be positive: {value}")
        super().__init__(learning_rate, momentum, False, name, use_nesterov)
        self._weight_decay, self._eeta, self._epsilon, self._skip_list = weight_decay, eeta, epsilon, skip_list

    def compute_lr(self, grad: Tensor, var: Any) -> tuple[Tensor, Tensor]:
        """The variable's rate, and its gradient with the weight decay."""
        rate = in_dtype_of(self._call_if_callable(self._learning_rate), var)
        if any(text in var.name for text in self._skip_list or ()):
            return rate, grad
        size, slope = norm(var), norm(grad)
        trust = self._eeta * size / (slope + self._weight_decay * size + self._epsilon)
        trust = raw.Select((size > 0) & (slope > 0), trust, raw.OnesLike(trust))
        return rate * trust, grad + self._weight_decay * var

    def _apply_op_to_all(self, grad: Tensor, var: Any) -> Any:
        rate, grad = self.compute_lr(grad, var)
        apply = raw.ResourceApplyMomentum if is_resource_variable(var) else raw.ApplyMomentum
        variables = [convert(each, as_ref=True) for each in (var, self.get_slot(var, "momentum"))]
        momentum = self._scalars(var)["momentum"]
        return apply(*variables, in_dtype_of(1.0, var), grad * rate, momentum, use_nesterov=self._use_nesterov)

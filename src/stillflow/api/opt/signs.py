"""Optimizers that step further where a gradient agrees in sign with its average (Bello et al., 2017)."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

from stillflow.api.opt.adams import blend_rows
from stillflow.api.train.optimizer import Optimizer
from stillflow.graph.composites import IndexedSlices
from stillflow.ops import Operation, Tensor, raw


class _SignOptimizer(Optimizer):
    _tensor_suffix = "_t"

    def __init__(
        self, learning_rate: Any, beta: Any, sign_decay_fn: Callable[[Any], Any] | None, use_locking: bool, name: str
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._beta, self._sign_decay_fn, self._sign_decay = learning_rate, beta, sign_decay_fn, 1.0

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[Any, Any]], global_step: Any = None, name: str | None = None
    ) -> Operation:
        if self._sign_decay_fn is not None:
            self._sign_decay = self._sign_decay_fn(global_step)
        return super().apply_gradients(grads_and_vars, global_step, name)

    def _slot_fills(self) -> dict[str, float]:
        return {"m": 0}

    def _factor(self, base: Tensor, agreement: Tensor) -> Tensor:
        raise NotImplementedError

    def _apply_op_to_rows(self, grad: Tensor, var: Any, indices: Tensor) -> Any:
        lr, base, sign_decay, beta = self._scalars(var).values()
        m = blend_rows(self.get_slot(var, "m"), grad, indices, beta, lazily=False)
        factor = self._factor(base, sign_decay * raw.Sign(grad) * raw.Sign(m))
        return var.scatter_sub(IndexedSlices(lr * factor * grad, indices), self._use_locking)


class AddSignOptimizer(_SignOptimizer):
    _formula = "AddSign"
    _op_settings = {"lr": "lr", "alpha": "alpha", "sign_decay": "sign_decay", "beta": "beta"}

    def __init__(
        self,
        learning_rate: Any = 0.1,
        alpha: Any = 1.0,
        beta: Any = 0.9,
        sign_decay_fn: Callable[[Any], Any] | None = None,
        use_locking: bool = False,
        name: str = "AddSignOptimizer",
    ) -> None:
        super().__init__(learning_rate, beta, sign_decay_fn, use_locking, name)
        self._alpha = alpha

    def _factor(self, base: Tensor, agreement: Tensor) -> Tensor:
        return base + agreement


class PowerSignOptimizer(_SignOptimizer):
    _formula = "PowerSign"
    _op_settings = {"lr": "lr", "logbase": "logbase", "sign_decay": "sign_decay", "beta": "beta"}

    def __init__(
        self,
        learning_rate: Any = 0.1,
        base: float = math.e,
        beta: Any = 0.9,
        sign_decay_fn: Callable[[Any], Any] | None = None,
        use_locking: bool = False,
        name: str = "PowerSignOptimizer",
    ) -> None:
        super().__init__(learning_rate, beta, sign_decay_fn, use_locking, name)
        self._logbase = math.log(base)

    def _factor(self, base: Tensor, agreement: Tensor) -> Tensor:
        return raw.Exp(base * agreement)

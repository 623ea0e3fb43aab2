"""The base of optimizers that change gradients and leave the rest to another."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from stillflow.api.train.optimizer import Optimizer
from stillflow.ops import Operation


class WrappingOptimizer(Optimizer):
    def __init__(self, optimizer: Any, name: str) -> None:
        super().__init__(False, name)
        self._wrapped = optimizer

    def _inner(self) -> Any:
        return self._wrapped

    def compute_gradients(self, loss: Any, *args: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        return self._inner().compute_gradients(loss, *args, **kwargs)

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[Any, Any]], global_step: Any = None, name: str | None = None
    ) -> Operation:
        return self._inner().apply_gradients(grads_and_vars, global_step=global_step, name=name)

    def get_slot(self, var: Any, name: str) -> Any:
        return self._inner().get_slot(var, name)

    def get_slot_names(self) -> list[str]:
        return self._inner().get_slot_names()

    def variables(self) -> list[Any]:
        return self._inner().variables()

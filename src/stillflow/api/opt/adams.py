"""The variants of Adam in `contrib.opt`. Given a sparse gradient, each moves only the rows that it names."""

from __future__ import annotations

from typing import Any

from stillflow.api.control_flow.ordering import group
from stillflow.api.gather.gathers import gather
from stillflow.api.train.adam import AdamOptimizer
from stillflow.api.train.update_rule import in_dtype_of
from stillflow.graph.composites import IndexedSlices
from stillflow.graph.scopes import colocate_with, control_dependencies
from stillflow.ops import Operation, Tensor, raw


def blend_rows(slot: Any, values: Tensor, indices: Tensor, decay: Tensor, lazily: bool) -> Tensor:
    """Updates a running average and gives its new rows. The other rows decay too, unless `lazily`."""
    rows = gather(slot, indices) * decay + values * (1 - decay)
    with control_dependencies([rows]):
        decayed = [] if lazily else [slot.assign(slot * decay)]
    with control_dependencies(decayed):
        return _store_rows(slot, rows, indices)


def _store_rows(slot: Any, rows: Tensor, indices: Tensor) -> Tensor:
    with control_dependencies([slot.scatter_update(IndexedSlices(rows, indices))]):
        return raw.Identity(rows)


class LazyAdamOptimizer(AdamOptimizer):
    """Leaves the averages of the other rows alone."""

    _is_lazy = True

    def _direction(self, m: Tensor, grad: Tensor, beta1: Tensor) -> Tensor:
        return m

    def _apply_op_to_rows(self, grad: Tensor, var: Any, indices: Tensor) -> Any:
        lr, beta1, beta2, epsilon = self._scalars(var).values()
        beta1_power, beta2_power = (in_dtype_of(power, var) for power in self._get_beta_accumulators())
        m = blend_rows(self.get_slot(var, "m"), grad, indices, beta1, self._is_lazy)
        v = blend_rows(self.get_slot(var, "v"), grad * grad, indices, beta2, self._is_lazy)
        rate = lr * raw.Sqrt(1 - beta2_power) / (1 - beta1_power)
        change = rate * self._direction(m, grad, beta1) / (raw.Sqrt(v) + epsilon)
        return var.scatter_sub(IndexedSlices(change, indices), self._use_locking)


class NadamOptimizer(LazyAdamOptimizer):
    """Adam with Nesterov's momentum (Dozat, 2016)."""

    _is_lazy = False

    def _direction(self, m: Tensor, grad: Tensor, beta1: Tensor) -> Tensor:
        return m * beta1 + grad * (1 - beta1)

    def _other_arguments(self, var: Any) -> dict[str, Any]:
        return {**super()._other_arguments(var), "use_nesterov": True}


class AdaMaxOptimizer(AdamOptimizer):
    """Adam with a decaying maximum in place of the root mean square (Kingma and Ba, 2015)."""

    _formula = "AdaMax"

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "AdaMax",
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, use_locking, name)

    def _create_slots(self, var_list: list[Any]) -> None:
        self._create_non_slot_variable(self._beta1, "beta1_power", min(var_list, key=lambda var: var.name))
        super(AdamOptimizer, self)._create_slots(var_list)

    def _get_beta_accumulators(self) -> Any:
        return self._get_non_slot_variable("beta1_power")

    def _other_arguments(self, var: Any) -> dict[str, Any]:
        return {"beta1_power": in_dtype_of(self._get_beta_accumulators(), var)}

    def _apply_op_to_rows(self, grad: Tensor, var: Any, indices: Tensor) -> Any:
        lr, beta1, beta2, epsilon = self._scalars(var).values()
        m, peaks = blend_rows(self.get_slot(var, "m"), grad, indices, beta1, lazily=True), self.get_slot(var, "v")
        v = _store_rows(peaks, raw.Maximum(gather(peaks, indices) * beta2, raw.Abs(grad)), indices)
        rate = lr / (1 - in_dtype_of(self._get_beta_accumulators(), var))
        return var.scatter_sub(IndexedSlices(rate * m / (v + epsilon), indices), self._use_locking)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Operation:
        power = self._get_beta_accumulators()
        with control_dependencies(update_ops), colocate_with(power):
            advanced = power.assign(power * self._beta1_t, self._use_locking, read_value=False)
        return group(update_ops, advanced, name=name_scope)

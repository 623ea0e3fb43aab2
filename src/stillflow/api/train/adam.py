"""`tf.train.AdamOptimizer`."""

from __future__ import annotations

from typing import Any

from stillflow.api.control_flow.ordering import group
from stillflow.api.train.optimizer import Optimizer
from stillflow.api.train.update_rule import in_dtype_of
from stillflow.graph.composites import IndexedSlices
from stillflow.graph.conversion import convert
from stillflow.graph.releases import Change
from stillflow.graph.scopes import colocate_with, control_dependencies
from stillflow.ops import Operation, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


class AdamOptimizer(Optimizer):
    _formula = "Adam"
    _op_settings = {"lr": "lr", "beta1": "beta1", "beta2": "beta2", "epsilon": "epsilon"}
    _tensor_suffix = "_t"
    _beta1_t: Tensor
    _beta2_t: Tensor

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._beta1, self._beta2, self._epsilon = learning_rate, beta1, beta2, epsilon
        # Subclasses written before 1.6 read these, or make them if they are None.
        self._beta1_power: Any = None
        self._beta2_power: Any = None

    def _slot_fills(self) -> dict[str, float]:
        return {"m": 0, "v": 0}

    def _create_slots(self, var_list: list[Any]) -> None:
        first = min(var_list, key=lambda var: var.name)
        self._beta1_power = self._create_non_slot_variable(self._beta1, "beta1_power", first)
        self._beta2_power = self._create_non_slot_variable(self._beta2, "beta2_power", first)
        super()._create_slots(var_list)

    def _get_beta_accumulators(self) -> tuple[Any, Any]:
        if (beta1_power := self._get_non_slot_variable("beta1_power")) is None:
            return self._beta1_power, self._beta2_power
        return beta1_power, self._get_non_slot_variable("beta2_power")

    def _other_arguments(self, var: Any) -> dict[str, Any]:
        beta1_power, beta2_power = self._get_beta_accumulators()
        return {"beta1_power": in_dtype_of(beta1_power, var), "beta2_power": in_dtype_of(beta2_power, var)}

    def _apply_op_to_rows(self, grad: Tensor, var: Any, indices: Tensor) -> Any:
        if not Change.SUMMED_SPARSE_DUPLICATES:
            return self._apply_with_repeated_rows(grad, var, indices)
        # Every row's averages decay and every row moves, so this is the dense update, which takes one pass.
        dense = raw.UnsortedSegmentSum(grad, indices, shape_of(convert(var, as_ref=True))[0])
        return self._apply_op_to_all(dense, var)

    def _apply_with_repeated_rows(self, grad: Tensor, var: Any, indices: Tensor) -> Any:
        """A repeated row adds the sum of its squares to `v`, not the square of its sum."""
        lr, beta1, beta2, epsilon = self._scalars(var).values()
        beta1_power, beta2_power = self._other_arguments(var).values()

        def average(slot: Any, values: Tensor, decay: Tensor) -> Any:
            with control_dependencies([slot.assign(slot * decay, self._use_locking)]):
                return slot.scatter_add(IndexedSlices(values * (1 - decay), indices), self._use_locking)

        m, v = average(self.get_slot(var, "m"), grad, beta1), average(self.get_slot(var, "v"), grad * grad, beta2)
        rate = lr * raw.Sqrt(1 - beta2_power) / (1 - beta1_power)
        return var.assign_sub(rate * m / (raw.Sqrt(v) + epsilon), self._use_locking)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Operation:
        powers = self._get_beta_accumulators()
        with control_dependencies(update_ops), colocate_with(powers[0]):
            advanced = [
                power.assign(power * beta, self._use_locking, read_value=False)
                for power, beta in zip(powers, (self._beta1_t, self._beta2_t))
            ]
        return group(update_ops, advanced, name=name_scope)

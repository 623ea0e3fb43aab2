"""Weight decay that is apart from the gradient's update (Loshchilov and Hutter, 2019)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from stillflow.api.gather.gathers import gather
from stillflow.api.train.adam import AdamOptimizer
from stillflow.api.train.optimizer import Optimizer
from stillflow.api.train.optimizers import MomentumOptimizer
from stillflow.api.train.update_rule import in_dtype_of
from stillflow.graph.composites import IndexedSlices
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import control_dependencies
from stillflow.ops import Operation, Tensor

if TYPE_CHECKING:
    _Mixin = Optimizer
else:
    _Mixin = object


class DecoupledWeightDecayExtension(_Mixin):
    """Listed before an optimizer among a class's bases, it shrinks each variable just before its update."""

    def __init__(self, weight_decay: Any, *args: Any, **kwargs: Any) -> None:
        self._weight_decay = weight_decay
        self._decay_var_list: set[Any] = set()  # Empty stands for all.
        super().__init__(*args, **kwargs)

    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = Optimizer.GATE_OP,
        aggregation_method: int | None = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
        decay_var_list: Iterable[Any] | None = None,
    ) -> Operation:
        pairs = self.compute_gradients(
            loss, var_list, gate_gradients, aggregation_method, colocate_gradients_with_ops, grad_loss
        )
        return self.apply_gradients(pairs, global_step, name, decay_var_list)

    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[Any, Any]],
        global_step: Any = None,
        name: str | None = None,
        decay_var_list: Iterable[Any] | None = None,
    ) -> Operation:
        self._decay_var_list = set(decay_var_list or ())
        return super().apply_gradients(grads_and_vars, global_step=global_step, name=name)

    def _prepare(self) -> None:
        self._weight_decay_tensor = convert_to_tensor(self._call_if_callable(self._weight_decay), name="weight_decay")
        super()._prepare()

    def _after_decay(self, var: Any, grad: Tensor, indices: Tensor | None = None) -> Any:
        if self._decay_var_list and var not in self._decay_var_list:
            return control_dependencies([])
        rate = in_dtype_of(self._weight_decay_tensor, var)
        with control_dependencies([grad]):
            if indices is None:
                decayed = var.assign_sub(rate * var, self._use_locking)
            else:
                decayed = var.scatter_sub(IndexedSlices(rate * gather(var, indices), indices), self._use_locking)
        return control_dependencies([decayed])

    def _apply_dense(self, grad: Tensor, var: Any) -> Any:
        with self._after_decay(var, grad):
            return super()._apply_dense(grad, var)

    def _resource_apply_dense(self, grad: Tensor, handle: Any) -> Any:
        with self._after_decay(handle, grad):
            return super()._resource_apply_dense(grad, handle)

    def _apply_sparse(self, grad: IndexedSlices, var: Any) -> Any:
        with self._after_decay(var, grad.values, grad.indices):
            return super()._apply_sparse(grad, var)

    def _resource_apply_sparse(self, grad: Tensor, handle: Any, indices: Tensor) -> Any:
        with self._after_decay(handle, grad, indices):
            return super()._resource_apply_sparse(grad, handle, indices)


def extend_with_decoupled_weight_decay(base_optimizer: type) -> type:
    """A subclass that takes `weight_decay` before the optimizer's own arguments."""
    return type("OptimizerWithDecoupledWeightDecay", (DecoupledWeightDecayExtension, base_optimizer), {})


class AdamWOptimizer(DecoupledWeightDecayExtension, AdamOptimizer):
    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "AdamW",
    ) -> None:
        super().__init__(weight_decay, learning_rate, beta1, beta2, epsilon, use_locking, name)


class MomentumWOptimizer(DecoupledWeightDecayExtension, MomentumOptimizer):
    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "MomentumW",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(weight_decay, learning_rate, momentum, use_locking, name, use_nesterov)

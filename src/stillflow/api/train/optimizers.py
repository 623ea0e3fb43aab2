"""The optimizers of `tf.train`, but for Adam. Their formulas are in `ops/training`."""

from __future__ import annotations

from typing import Any

from stillflow.api.train.optimizer import Optimizer
from stillflow.graph import dtypes
from stillflow.graph.composites import IndexedSlices
from stillflow.ops import Tensor, raw

_PENALTIES = {"l1": "l1_regularization_strength", "l2": "l2_regularization_strength"}


def _positive(name: str, value: float) -> float:
    if value <= 0:
        raise ValueError(f"{name} must be positive: {value}")
    return value


def _not_negative(name: str, value: float) -> float:
    if value < 0:
        raise ValueError(f"{name} {value} needs to be positive or zero")
    return value


class GradientDescentOptimizer(Optimizer):
    _formula = "GradientDescent"
    _op_settings = {"alpha": "learning_rate"}

    def __init__(self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent") -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate

    def _apply_op_to_rows(self, grad: Tensor, var: Any, indices: Tensor) -> Any:
        change = IndexedSlices(grad * self._scalars(var)["alpha"], indices)
        return var.scatter_sub(change, self._use_locking).op

    # The update is linear, so repeated rows need not be summed first.

    def _apply_sparse_duplicate_indices(self, grad: IndexedSlices, var: Any) -> Any:
        return self._apply_op_to_rows(grad.values, var, grad.indices)

    def _resource_apply_sparse_duplicate_indices(self, grad: Tensor, handle: Any, indices: Tensor) -> Any:
        return self._apply_op_to_rows(grad, handle, indices)


class MomentumOptimizer(Optimizer):
    _formula = "Momentum"
    _op_settings = {"lr": "learning_rate", "momentum": "momentum"}

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._momentum, self._use_nesterov = learning_rate, momentum, use_nesterov

    def _slot_fills(self) -> dict[str, float]:
        return {"momentum": 0}

    def _other_arguments(self, var: Any) -> dict[str, Any]:
        return {"use_nesterov": self._use_nesterov}


class AdagradOptimizer(Optimizer):
    _formula = "Adagrad"
    _op_settings = {"lr": "learning_rate"}

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._initial_accumulator_value = _positive("initial_accumulator_value", initial_accumulator_value)

    def _slot_fills(self) -> dict[str, float]:
        return {"accumulator": self._initial_accumulator_value}


class AdadeltaOptimizer(Optimizer):
    _formula = "Adadelta"
    _op_settings = {"lr": "lr", "rho": "rho", "epsilon": "epsilon"}
    _tensor_suffix = "_t"

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.95,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._rho, self._epsilon = learning_rate, rho, epsilon

    def _slot_fills(self) -> dict[str, float]:
        return {"accum": 0, "accum_update": 0}


class RMSPropOptimizer(Optimizer):
    _op_settings = {"lr": "learning_rate", "rho": "decay", "momentum": "momentum", "epsilon": "epsilon"}

    def __init__(
        self,
        learning_rate: Any,
        decay: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._decay, self._momentum, self._epsilon = learning_rate, decay, momentum, epsilon
        self._centered = centered
        self._formula = "CenteredRMSProp" if centered else "RMSProp"

    def _slot_fills(self) -> dict[str, float]:
        return {"mg": 0, "rms": 1, "momentum": 0} if self._centered else {"rms": 1, "momentum": 0}

    def _create_slots(self, var_list: list[Any]) -> None:
        for var in var_list:
            self._filled_slot(var, 1, "rms", self._name)  # It comes first in checkpoints, whose names are numbered.
            super()._create_slots([var])


class ProximalGradientDescentOptimizer(Optimizer):
    _formula = "ProximalGradientDescent"
    _op_settings = {"alpha": "learning_rate", **_PENALTIES}

    def __init__(
        self,
        learning_rate: Any,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalGradientDescent",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._l1_regularization_strength = l1_regularization_strength
        self._l2_regularization_strength = l2_regularization_strength


class ProximalAdagradOptimizer(Optimizer):
    _formula = "ProximalAdagrad"
    _op_settings = {"lr": "learning_rate", **_PENALTIES}

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalAdagrad",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._initial_accumulator_value = _positive("initial_accumulator_value", initial_accumulator_value)
        self._l1_regularization_strength = l1_regularization_strength
        self._l2_regularization_strength = l2_regularization_strength

    def _slot_fills(self) -> dict[str, float]:
        return {"accumulator": self._initial_accumulator_value}


class AdagradDAOptimizer(Optimizer):
    """Adagrad with dual averaging."""

    _formula = "AdagradDA"
    _op_settings = {"lr": "learning_rate", **_PENALTIES}

    def __init__(
        self,
        learning_rate: Any,
        global_step: Any,
        initial_gradient_squared_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "AdagradDA",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._global_step = learning_rate, global_step
        self._initial_gradient_squared_accumulator_value = _positive(
            "initial_gradient_squared_accumulator_value", initial_gradient_squared_accumulator_value
        )
        self._l1_regularization_strength = l1_regularization_strength
        self._l2_regularization_strength = l2_regularization_strength

    def _slot_fills(self) -> dict[str, float]:
        initial = self._initial_gradient_squared_accumulator_value
        return {"gradient_accumulator": 0, "gradient_squared_accumulator": initial}

    def _prepare(self) -> None:
        super()._prepare()
        self._steps_so_far = raw.Cast(self._global_step, DstT=dtypes.int64) + 1

    def _other_arguments(self, var: Any) -> dict[str, Any]:
        return {"global_step": self._steps_so_far}


class FtrlOptimizer(Optimizer):
    """Follow the regularized leader."""

    _formula = "Ftrl"
    _op_settings = {"lr": "learning_rate", **_PENALTIES, "lr_power": "learning_rate_power"}

    def __init__(
        self,
        learning_rate: Any,
        learning_rate_power: float = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0,
        l2_regularization_strength: float = 0.0,
        use_locking: bool = False,
        name: str = "Ftrl",
        accum_name: str | None = None,
        linear_name: str | None = None,
        l2_shrinkage_regularization_strength: float = 0.0,
    ) -> None:
        super().__init__(use_locking, name)
        if learning_rate_power > 0:
            raise ValueError(f"learning_rate_power {learning_rate_power} needs to be negative or zero")
        self._learning_rate, self._learning_rate_power = learning_rate, learning_rate_power
        self._initial_accumulator_value = _not_negative("initial_accumulator_value", initial_accumulator_value)
        self._l1_regularization_strength = _not_negative("l1_regularization_strength", l1_regularization_strength)
        self._l2_regularization_strength = _not_negative("l2_regularization_strength", l2_regularization_strength)
        self._l2_shrinkage_regularization_strength = l2_shrinkage_regularization_strength
        self._accum_name, self._linear_name = accum_name, linear_name
        if _not_negative("l2_shrinkage_regularization_strength", l2_shrinkage_regularization_strength):
            self._formula = "FtrlV2"
            self._op_settings = {**self._op_settings, "l2_shrinkage": "l2_shrinkage_regularization_strength"}

    def _slot_fills(self) -> dict[str, float]:
        return {"accum": self._initial_accumulator_value, "linear": 0}

    def _create_slots(self, var_list: list[Any]) -> None:
        for var in var_list:
            for (slot_name, fill), op_name in zip(self._slot_fills().items(), (self._accum_name, self._linear_name)):
                self._filled_slot(var, fill, slot_name, op_name or self._name)

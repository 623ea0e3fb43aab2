"""The stock optimizers."""

import numbers
from collections.abc import Callable, Iterable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import fill
from stillflow.api.control_flow.ordering import group
from stillflow.api.gather.gathers import gather
from stillflow.api.gather.scatters import scatter_sub, scatter_update
from stillflow.api.gather.segments import unsorted_segment_sum
from stillflow.api.keras import settings
from stillflow.api.keras.catalogs import Catalog, by_name
from stillflow.api.keras.optimizers.base import Optimizer, TFOptimizer
from stillflow.api.keras.optimizers.schedules import LearningRateSchedule
from stillflow.api.math.functions import maximum, square
from stillflow.api.train import optimizer as training
from stillflow.api.variables.resource import is_resource_variable
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.ops import Tensor, raw


class _Stock(Optimizer):
    """Subclasses write `_update` once, for all rows (`indices` is None) or for some."""

    _hypers: tuple[str, ...] = ()
    _update: Callable[..., Any]
    epsilon: float

    def _configure(self, arguments: dict[str, Any]) -> None:
        """From the constructor's `locals()`. Those in `_hypers` become variables, and the others attributes."""
        options = {key: value for key, value in arguments.items() if key not in ("self", "name", "kwargs", "__class__")}
        super().__init__(arguments["name"], **arguments["kwargs"])
        self._set_hyper("learning_rate", arguments["kwargs"].get("lr", options.pop("learning_rate")))
        self._set_hyper("decay", self._initial_decay)
        if "epsilon" in options:
            options["epsilon"] = options["epsilon"] or settings.epsilon()
        for key, value in options.items():
            if key in self._hypers:
                self._set_hyper(key, value)
            else:
                setattr(self, key, value)
        self._plain_settings = [key for key in options if key not in self._hypers]
        momentum = options.get("momentum", 0)
        if isinstance(momentum, numbers.Real) and not 0 <= float(momentum) <= 1:
            raise ValueError("`momentum` must be between [0, 1].")
        self._has_momentum = not isinstance(momentum, numbers.Real) or float(momentum) > 0

    def get_config(self) -> dict[str, Any]:
        hypers = {key: self._serialize_hyperparameter(key) for key in self._hyper}
        return super().get_config() | hypers | {key: getattr(self, key) for key in self._plain_settings}

    def _slot_starts(self) -> dict[str, float]:
        raise NotImplementedError

    def _create_slots(self, var_list: list[Any]) -> None:
        for slot_name, start in self._slot_starts().items():
            for var in var_list:
                self.add_slot(var, slot_name, lambda sizes, dtype, start=start: fill(sizes, constant(start, dtype)))

    def _updates_for(self, pairs: list[tuple[Any, Any]]) -> list[Any]:
        self._prepared = {
            dtype: self._coefficients(dtype) for dtype in dict.fromkeys(var.dtype.base_dtype for _, var in pairs)
        }
        return super()._updates_for(pairs)

    def _coefficients(self, dtype: Any) -> tuple[Any, ...]:
        """What `_update` takes after the indices. They are computed once a step."""
        return self._decayed_lr(dtype), *(self._get_hyper(name, dtype) for name in self._hypers)

    def _resource_apply_dense(self, grad: Tensor, var: Any) -> Any:
        return self._update(var, grad, None, *self._prepared[var.dtype.base_dtype])

    def _resource_apply_sparse(self, grad: Tensor, var: Any, indices: Tensor) -> Any:
        return self._update(var, grad, indices, *self._prepared[var.dtype.base_dtype])

    def _apply(
        self, rule: str, var: Any, slots: Iterable[str], *inputs: Any, sparse: bool = False, **attrs: Any
    ) -> Any:
        is_resource = is_resource_variable(var)
        variables = [var, *(self.get_slot(var, name) for name in slots)]
        op = getattr(raw, f"{'Resource' * is_resource}{'Sparse' * sparse}Apply{rule}")
        if not is_resource and len(variables) > 1:
            raise TypeError(
                f"A Keras optimizer needs resource variables, and {var.name} is none. Use `use_resource=True`."
            )
        return op(*(each.handle if is_resource else each for each in variables), *inputs, **attrs)

    def _step_number(self, dtype: Any) -> Tensor:
        return cast(self.iterations + 1, dtype)


def _present(*values: Any) -> list[Any]:
    return [value for value in values if value is not None]


def _dense(grad: Tensor, indices: Tensor | None, var: Any) -> Tensor:
    return grad if indices is None else unsorted_segment_sum(grad, indices, var.shape.as_list()[0])


def _blend(average: Any, decay: Any, value: Tensor) -> Tensor:
    return convert_to_tensor(average.assign(decay * average + (1 - decay) * value))


class SGD(_Stock):
    _hypers = ("momentum",)
    nesterov: bool

    def __init__(
        self, learning_rate: Any = 0.01, momentum: Any = 0.0, nesterov: bool = False, name: str = "SGD", **kwargs: Any
    ) -> None:
        self._configure(locals())

    def _slot_starts(self) -> dict[str, float]:
        return {"momentum": 0} if self._has_momentum else {}

    def _update(self, var: Any, grad: Tensor, indices: Any, rate: Tensor, momentum: Tensor) -> Any:
        if self._has_momentum:
            inputs = _present(rate, grad, indices, momentum)
            return self._apply(
                "KerasMomentum", var, ["momentum"], *inputs, sparse=indices is not None, use_nesterov=self.nesterov
            )
        return (
            self._apply("GradientDescent", var, [], rate, grad)
            if indices is None
            else scatter_sub(var, indices, rate * grad)
        )


class RMSprop(_Stock):
    """Without momentum, epsilon is added to the root, and with it to the square."""

    _hypers = "rho", "momentum"
    centered: bool

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: float = 1e-7,
        centered: bool = False,
        name: str = "RMSprop",
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def _slot_starts(self) -> dict[str, float]:
        return dict.fromkeys(["rms"] + ["momentum"] * self._has_momentum + ["mg"] * self.centered, 0)

    def _update(self, var: Any, grad: Tensor, indices: Any, rate: Tensor, rho: Tensor, momentum: Tensor) -> Any:
        if self._has_momentum:
            slots, inputs = (
                ["mg"] * self.centered + ["rms", "momentum"],
                _present(rate, rho, momentum, self.epsilon, grad, indices),
            )
            return self._apply("Centered" * self.centered + "RMSProp", var, slots, *inputs, sparse=indices is not None)
        grad = _dense(grad, indices, var)
        power = _blend(self.get_slot(var, "rms"), rho, square(grad))
        if self.centered:
            power -= square(_blend(self.get_slot(var, "mg"), rho, grad))
        return var.assign_sub(rate * grad / (raw.Sqrt(power) + self.epsilon))


class Adagrad(_Stock):
    initial_accumulator_value: float

    def __init__(
        self,
        learning_rate: Any = 0.001,
        initial_accumulator_value: float = 0.1,
        epsilon: float = 1e-7,
        name: str = "Adagrad",
        **kwargs: Any,
    ) -> None:
        if initial_accumulator_value < 0:
            raise ValueError(f"initial_accumulator_value must be non-negative: {initial_accumulator_value}")
        self._configure(locals())

    def _slot_starts(self) -> dict[str, float]:
        return {"accumulator": self.initial_accumulator_value}

    def _update(self, var: Any, grad: Tensor, indices: Any, rate: Tensor) -> Any:
        return self._apply(
            "AdagradV2", var, ["accumulator"], *_present(rate, self.epsilon, grad, indices), sparse=indices is not None
        )


class Adadelta(_Stock):
    _hypers = ("rho",)

    def __init__(
        self, learning_rate: Any = 0.001, rho: Any = 0.95, epsilon: float = 1e-7, name: str = "Adadelta", **kwargs: Any
    ) -> None:
        self._configure(locals())

    def _slot_starts(self) -> dict[str, float]:
        return {"accum_grad": 0, "accum_var": 0}

    def _update(self, var: Any, grad: Tensor, indices: Any, rate: Tensor, rho: Tensor) -> Any:
        inputs = _present(rate, rho, self.epsilon, grad, indices)
        return self._apply("Adadelta", var, self._slot_starts(), *inputs, sparse=indices is not None)


class _Moments(_Stock):
    _hypers = "beta_1", "beta_2"

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: Any = 0.9,
        beta_2: Any = 0.999,
        epsilon: float = 1e-7,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        name = name or type(self).__name__
        self._configure(locals())

    def _slot_starts(self) -> dict[str, float]:
        return {"m": 0, "v": 0}

    def _coefficients(self, dtype: Any) -> tuple[Any, ...]:
        rate, beta_1, beta_2 = super()._coefficients(dtype)
        step = self._step_number(dtype)
        return beta_1**step, beta_2**step, rate, beta_1, beta_2


class Adam(_Moments):
    amsgrad: bool

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: Any = 0.9,
        beta_2: Any = 0.999,
        epsilon: float = 1e-7,
        amsgrad: bool = False,
        name: str = "Adam",
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def _slot_starts(self) -> dict[str, float]:
        return super()._slot_starts() | ({"vhat": 0} if self.amsgrad else {})

    def _update(self, var: Any, grad: Tensor, indices: Any, *coefficients: Tensor) -> Any:
        rule = "AdamWithAmsgrad" if self.amsgrad else "Adam"
        return self._apply(rule, var, self._slot_starts(), *coefficients, self.epsilon, _dense(grad, indices, var))


class Adamax(_Moments):
    def _update(self, var: Any, grad: Tensor, indices: Any, *coefficients: Tensor) -> Any:
        power, _, rate, beta_1, beta_2 = coefficients
        if indices is None:
            return self._apply("AdaMax", var, "mv", power, rate, beta_1, beta_2, self.epsilon, grad)
        m, v = self.get_slot(var, "m"), self.get_slot(var, "v")
        mean, peak = (
            gather(m, indices) * beta_1 + grad * (1 - beta_1),
            maximum(gather(v, indices) * beta_2, raw.Abs(grad)),
        )
        change = rate / (1 - power) * mean / (peak + self.epsilon)
        return group(
            scatter_update(m, indices, mean), scatter_update(v, indices, peak), scatter_sub(var, indices, change)
        )


class Nadam(_Moments):
    """Adam with Nesterov momentum on a warming schedule (Dozat, 2016). `decay` is that schedule's."""

    _m_cache: Any = None

    def _configure(self, arguments: dict[str, Any]) -> None:
        kwargs = {"decay" if key == "schedule_decay" else key: value for key, value in arguments["kwargs"].items()}
        if isinstance(kwargs.get("lr", arguments["learning_rate"]), LearningRateSchedule):
            raise ValueError(
                "The Nadam optimizer does not support tf.keras.optimizers.LearningRateSchedules as the learning rate."
            )
        super()._configure(arguments | {"kwargs": {"decay": 0.004} | kwargs})

    def _create_slots(self, var_list: list[Any]) -> None:
        if self._m_cache is None:
            self._m_cache = self.add_weight("momentum_cache", [], var_list[0].dtype.base_dtype, "ones")
            self._weights.append(self._m_cache)
        super()._create_slots(var_list)

    def _coefficients(self, dtype: Any) -> tuple[Any, ...]:
        rate, beta_1, beta_2 = (self._get_hyper(name, dtype) for name in ("learning_rate", *self._hypers))
        step = self._step_number(dtype)
        now, later = (beta_1 * (1 - 0.5 * 0.96 ** (self._initial_decay * each)) for each in (step, step + 1))
        product = cast(self._m_cache, dtype) * now
        if dtype == self._m_cache.dtype:
            product = convert_to_tensor(self._m_cache.assign(product))
        return rate, beta_1, beta_2, (1 - now) / (1 - product), later / (1 - product * later), 1 - beta_2**step

    def _update(self, var: Any, grad: Tensor, indices: Any, *coefficients: Tensor) -> Any:
        rate, beta_1, beta_2, gradient_share, mean_share, correction = coefficients
        whole = _dense(grad, indices, var)
        mean, power = (
            _blend(self.get_slot(var, "m"), beta_1, whole),
            _blend(self.get_slot(var, "v"), beta_2, square(whole)),
        )
        if indices is not None:
            mean, power = gather(mean, indices), gather(power, indices)
        change = rate * (gradient_share * grad + mean_share * mean) / (raw.Sqrt(power / correction) + self.epsilon)
        return var.assign_sub(change) if indices is None else scatter_sub(var, indices, change)


class Ftrl(_Stock):
    _hypers = "l1_regularization_strength", "l2_regularization_strength", "learning_rate_power"
    initial_accumulator_value: float
    l2_shrinkage_regularization_strength: float

    def __init__(
        self,
        learning_rate: Any = 0.001,
        learning_rate_power: Any = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        name: str = "Ftrl",
        l2_shrinkage_regularization_strength: float = 0.0,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())
        if (
            learning_rate_power > 0
            or min(
                initial_accumulator_value,
                l1_regularization_strength,
                l2_regularization_strength,
                l2_shrinkage_regularization_strength,
            )
            < 0
        ):
            raise ValueError(
                "learning_rate_power needs to be negative or zero, and Ftrl's other settings positive or zero"
            )

    def _slot_starts(self) -> dict[str, float]:
        return {"accumulator": self.initial_accumulator_value, "linear": 0}

    def _update(self, var: Any, grad: Tensor, indices: Any, rate: Tensor, l1: Tensor, l2: Tensor, power: Tensor) -> Any:
        shrinkage = self.l2_shrinkage_regularization_strength or None
        inputs = _present(grad, indices, rate, l1, l2, shrinkage, power)
        return self._apply(
            "FtrlV2" if shrinkage else "Ftrl", var, self._slot_starts(), *inputs, sparse=indices is not None
        )


_BY_NAME = by_name(SGD, RMSprop, Adagrad, Adadelta, Adam, Adamax, Nadam, Ftrl)
_CATALOG = Catalog("optimizer", {name.lower(): kind for name, kind in _BY_NAME.items()})


def deserialize_optimizer(config: dict[str, Any], custom_objects: Any = None) -> Any:
    name = config["class_name"]
    is_stock = name.lower() in map(str.lower, _BY_NAME)
    return _CATALOG.deserialize(config | {"class_name": name.lower() if is_stock else name}, custom_objects)


def get_optimizer(identifier: Any) -> Any:
    if isinstance(identifier, training.Optimizer):
        return TFOptimizer(identifier)
    if isinstance(identifier, str | dict):
        return deserialize_optimizer(
            identifier if isinstance(identifier, dict) else {"class_name": identifier, "config": {}}
        )
    if not hasattr(identifier, "get_updates"):
        raise ValueError(f"Could not interpret optimizer identifier: {identifier!r}")
    return identifier

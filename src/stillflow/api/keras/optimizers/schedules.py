"""Learning rates as functions of the step."""

import abc
import dataclasses
from typing import Any, ClassVar, Self

from stillflow.api.array.casts import cast
from stillflow.api.keras.catalogs import Catalog, by_name
from stillflow.api.train import schedules
from stillflow.graph.conversion import convert_to_tensor


class LearningRateSchedule(abc.ABC):
    @abc.abstractmethod
    def __call__(self, step: Any) -> Any: ...

    def get_config(self) -> dict[str, Any]:
        raise NotImplementedError("Learning rate schedule must override get_config")

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config)


class _Stock(LearningRateSchedule):
    """A function of `tf.train`, whose arguments but for the step are the dataclass's fields."""

    _function: ClassVar[Any]

    def __call__(self, step: Any) -> Any:
        rate, *others = self.get_config().values()
        return type(self)._function(rate, step, *others)

    def get_config(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}  # type: ignore[arg-type]


@dataclasses.dataclass(eq=False)
class ExponentialDecay(_Stock):
    _function = schedules.exponential_decay
    initial_learning_rate: Any
    decay_steps: Any
    decay_rate: Any
    staircase: bool = False
    name: str | None = None


class InverseTimeDecay(ExponentialDecay):
    _function = schedules.inverse_time_decay


@dataclasses.dataclass(eq=False)
class PolynomialDecay(_Stock):
    _function = schedules.polynomial_decay
    initial_learning_rate: Any
    decay_steps: Any
    end_learning_rate: Any = 0.0001
    power: Any = 1.0
    cycle: bool = False
    name: str | None = None


@dataclasses.dataclass(eq=False)
class CosineDecay(_Stock):
    _function = schedules.cosine_decay
    initial_learning_rate: Any
    decay_steps: Any
    alpha: Any = 0.0
    name: str | None = None


@dataclasses.dataclass(eq=False)
class CosineDecayRestarts(_Stock):
    _function = schedules.cosine_decay_restarts
    initial_learning_rate: Any
    first_decay_steps: Any
    t_mul: Any = 2.0
    m_mul: Any = 1.0
    alpha: Any = 0.0
    name: str | None = None


@dataclasses.dataclass(eq=False)
class PiecewiseConstantDecay(_Stock):
    boundaries: Any
    values: Any
    name: str | None = None

    def __call__(self, step: Any) -> Any:
        step = convert_to_tensor(step)
        return schedules.piecewise_constant(
            step, [cast(each, step.dtype) for each in self.boundaries], self.values, self.name
        )


deserialize_schedule = Catalog("decay", by_name(InverseTimeDecay, *_Stock.__subclasses__())).deserialize

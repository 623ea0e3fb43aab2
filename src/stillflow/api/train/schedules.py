"""Learning rates that change with the global step."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from stillflow.api.random.sampling import random_normal
from stillflow.api.train.update_rule import in_dtype_of
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_n_to_tensor, convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


@contextmanager
def _schedule(name: str | None, default_name: str, rate: Any, step: Any, *others: Any) -> Iterator[list[Any]]:
    """Gives the result's name, and then the other arguments as tensors of the rate's dtype."""
    if step is None:
        raise ValueError(f"global_step is required for {default_name}.")
    with name_scope(name, default_name, [rate, step, *others]) as scope:
        rate = convert_to_tensor(rate, name="learning_rate")
        yield [scope, rate, *(in_dtype_of(value, rate) for value in (step, *others))]


def _periods(step: Tensor, decay_steps: Tensor, staircase: bool) -> Tensor:
    return raw.Floor(step / decay_steps) if staircase else step / decay_steps


def _half_wave(fraction: Tensor) -> Tensor:
    """Falls from 1 to 0 along a cosine as the fraction goes from 0 to 1."""
    return 0.5 * (1.0 + raw.Cos(math.pi * fraction))


def exponential_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Tensor:
    with _schedule(name, "ExponentialDecay", learning_rate, global_step, decay_steps, decay_rate) as values:
        scope, rate, step, steps, factor = values
        return raw.Mul(rate, factor ** _periods(step, steps, staircase), name=scope)


def natural_exp_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Tensor:
    with _schedule(name, "NaturalExpDecay", learning_rate, global_step, decay_steps, decay_rate) as values:
        scope, rate, step, steps, factor = values
        return raw.Mul(rate, raw.Exp(-factor * _periods(step, steps, staircase)), name=scope)


def inverse_time_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Tensor:
    with _schedule(name, "InverseTimeDecay", learning_rate, global_step, decay_steps, decay_rate) as values:
        scope, rate, step, steps, factor = values
        return raw.RealDiv(rate, 1 + factor * _periods(step, steps, staircase), name=scope)


def polynomial_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    end_learning_rate: Any = 0.0001,
    power: Any = 1.0,
    cycle: bool = False,
    name: str | None = None,
) -> Tensor:
    settings = decay_steps, end_learning_rate, power
    with _schedule(name, "PolynomialDecay", learning_rate, global_step, *settings) as values:
        scope, rate, step, steps, end, power = values
        if cycle:
            steps *= raw.Maximum(raw.Ceil(step / steps), 1)
        else:
            step = raw.Minimum(step, steps)
        return raw.Add((rate - end) * (1 - step / steps) ** power, end, name=scope)


def cosine_decay(
    learning_rate: Any, global_step: Any, decay_steps: Any, alpha: Any = 0.0, name: str | None = None
) -> Tensor:
    with _schedule(name, "CosineDecay", learning_rate, global_step, decay_steps) as (scope, rate, step, steps):
        return raw.Mul(rate, (1 - alpha) * _half_wave(raw.Minimum(step, steps) / steps) + alpha, name=scope)


def cosine_decay_restarts(
    learning_rate: Any,
    global_step: Any,
    first_decay_steps: Any,
    t_mul: Any = 2.0,
    m_mul: Any = 1.0,
    alpha: Any = 0.0,
    name: str | None = None,
) -> Tensor:
    """Each period is `t_mul` times as long as the one before, and starts `m_mul` times as high."""
    with _schedule(name, "SGDRDecay", learning_rate, global_step, first_decay_steps, t_mul, m_mul, alpha) as values:
        scope, rate, step, first_steps, growth, shrinkage, alpha = values
        time, is_even = step / first_steps, raw.Equal(growth, 1)
        restarts = raw.Floor(raw.Select(is_even, time, raw.Log(1 - time * (1 - growth)) / raw.Log(growth)))
        length = growth**restarts
        start = raw.Select(is_even, restarts, (1 - length) / (1 - growth))
        wave = shrinkage**restarts * _half_wave((time - start) / length)
        return raw.Mul(rate, (1 - alpha) * wave + alpha, name=scope)


def linear_cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    num_periods: Any = 0.5,
    alpha: Any = 0.0,
    beta: Any = 0.001,
    name: str | None = None,
) -> Tensor:
    with _schedule(
        name, "LinearCosineDecay", learning_rate, global_step, decay_steps, num_periods, alpha, beta
    ) as values:
        return _linear_cosine(*values)


def noisy_linear_cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    initial_variance: Any = 1.0,
    variance_decay: Any = 0.55,
    num_periods: Any = 0.5,
    alpha: Any = 0.0,
    beta: Any = 0.001,
    name: str | None = None,
) -> Tensor:
    settings = decay_steps, initial_variance, variance_decay, num_periods, alpha, beta
    with _schedule(name, "NoisyLinearCosineDecay", learning_rate, global_step, *settings) as values:
        scope, rate, step, steps, variance, variance_decay, num_periods, alpha, beta = values
        deviation = raw.Sqrt(variance / (1 + raw.Minimum(step, steps)) ** variance_decay)
        noise = random_normal(shape_of(step), stddev=deviation, dtype=rate.dtype.base_dtype)
        return _linear_cosine(scope, rate, step, steps, num_periods, alpha + noise, beta)


def _linear_cosine(
    scope: str, rate: Tensor, step: Tensor, steps: Tensor, num_periods: Tensor, alpha: Tensor, beta: Tensor
) -> Tensor:
    fraction = raw.Minimum(step, steps) / steps
    return raw.Mul(rate, (alpha + (1 - fraction)) * _half_wave(2 * num_periods * fraction) + beta, name=scope)


def piecewise_constant(x: Any, boundaries: Sequence[Any], values: Sequence[Any], name: str | None = None) -> Tensor:
    """The value for the first boundary that `x` has not passed, or else the last value."""
    if len(boundaries) != len(values) - 1:
        raise ValueError("The length of boundaries should be 1 less than the length of values")
    with name_scope(name, "PiecewiseConstant", [x, *boundaries, *values]):
        x, limits, choices = convert_to_tensor(x), convert_n_to_tensor(boundaries), convert_n_to_tensor(values)
        for limit in limits:
            types = limit.dtype.base_dtype, x.dtype.base_dtype
            if types[0] is not types[1] and types != (dtypes.int32, dtypes.int64):
                raise ValueError(f"Boundaries ({types[0].name}) must have the same dtype as x ({types[1].name}).")
        if len(found := {choice.dtype.base_dtype.name for choice in choices}) > 1:
            raise ValueError(f"Values must have elements all with the same dtype ({' vs '.join(sorted(found))}).")
        chosen = choices.pop()
        for limit, choice in zip(reversed(limits), reversed(choices)):
            chosen = raw.Select(x <= in_dtype_of(limit, x), choice, chosen)
        return chosen

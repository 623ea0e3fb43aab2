"""`quant_ops`: quantisers that learn their range from the values that pass through them."""

from collections.abc import Callable
from typing import Any

from stillflow.api.random.initializers import Constant
from stillflow.api.train.moving_averages import assign_moving_average
from stillflow.api.variables.assignments import assign
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def FixedQuantize(inputs: Any, init_min: float = -6.0, init_max: float = 6.0, scope: str | None = None) -> Tensor:
    with name_scope(scope, "FixedQuantize", [inputs]):
        return raw.FakeQuantWithMinMaxArgs(inputs, min=init_min, max=init_max)


def LastValueQuantize(
    inputs: Any,
    per_channel: bool = False,
    init_min: float = -6.0,
    init_max: float = 6.0,
    vars_collection: str | None = None,
    name_prefix: str = "LastValueQuant",
    reuse: Any = None,
    is_training: bool = True,
    num_bits: int = 8,
    narrow_range: bool = False,
    symmetric: bool = False,
) -> Tensor:
    """In training, the range is that of the present values."""

    def learn(limit: Any, seen: Tensor, side: str) -> Any:
        return assign(limit, seen, name=f"Assign{side}Last")

    with variable_scope(None, name_prefix, [inputs], reuse=reuse) as scope:
        scope.set_partitioner(None)
        inputs = convert_to_tensor(inputs)
        limits = _limits(inputs, per_channel, init_min, init_max, vars_collection)
        return _quantized(inputs, limits, learn if is_training else None, num_bits, narrow_range, symmetric)


def MovingAvgQuantize(
    inputs: Any,
    per_channel: bool = False,
    init_min: float = -6.0,
    init_max: float = 6.0,
    ema_decay: float = 0.999,
    vars_collection: str | None = GraphKeys.MOVING_AVERAGE_VARIABLES,
    name_prefix: str = "MovingAvgQuantize",
    reuse: Any = None,
    is_training: bool = True,
    num_bits: int = 8,
    narrow_range: bool = False,
    symmetric: bool = False,
) -> Tensor:
    """In training, the range is a moving average of those of the batches."""

    def learn(limit: Any, seen: Tensor, side: str) -> Any:
        return assign_moving_average(limit, seen, ema_decay, name=f"Assign{side}Ema")

    with variable_scope(None, name_prefix, [inputs], reuse=reuse) as scope:
        scope.set_partitioner(None)
        inputs = convert_to_tensor(inputs)
        limits = _limits(inputs, per_channel, init_min, init_max, vars_collection)
        return _quantized(inputs, limits, learn if is_training else None, num_bits, narrow_range, symmetric)


def _limits(inputs: Tensor, per_channel: bool, low: float, high: float, collection: str | None) -> list[Any]:
    if per_channel and not inputs.static_shape.rank:
        raise ValueError(f"A range for each channel needs an input of known rank, at least 1: {inputs!r}")
    shape = [inputs.static_shape[-1]] if per_channel else []
    collections = [GraphKeys.GLOBAL_VARIABLES, *filter(None, [collection])]
    return [
        get_variable(name, shape, initializer=Constant(first), trainable=False, collections=collections)
        for name, first in (("min", low), ("max", high))
    ]


def _quantized(
    inputs: Tensor,
    limits: list[Any],
    learn: Callable[[Any, Tensor, str], Any] | None,
    num_bits: int,
    narrow_range: bool,
    symmetric: bool,
) -> Tensor:
    kept = limits[0].shape.ndims
    if learn is not None:
        rank = inputs.static_shape.rank
        axes = raw.Range(0, raw.Rank(inputs), 1) if rank is None else list(range(rank - kept))
        low, high = raw.Min(inputs, axes, name="BatchMin"), raw.Max(inputs, axes, name="BatchMax")
        if symmetric:
            # Two's complement has one more level below zero than above it.
            ratio = -1.0 if narrow_range else 2 / 2**num_bits - 1
            low, high = raw.Minimum(low, high / ratio), raw.Maximum(high, low * ratio)
        else:
            low, high = raw.Minimum(low, 0.0), raw.Maximum(high, 0.0)
        limits = [learn(limits[0], low, "Min"), learn(limits[1], high, "Max")]
    build = raw.FakeQuantWithMinMaxVarsPerChannel if kept else raw.FakeQuantWithMinMaxVars
    return build(inputs, *limits, num_bits=num_bits, narrow_range=narrow_range)

"""Fractional pooling. Each function returns the output, and the borders of the cells along rows and columns."""

from collections.abc import Sequence
from typing import Any

from stillflow.api.random.seeds import get_seed
from stillflow.ops.generated import wrapper


def fractional_max_pool_v2(
    value: Any,
    pooling_ratio: Sequence[float],
    pseudo_random: bool = False,
    overlapping: bool = False,
    seed: int = 0,
    name: str | None = None,
) -> Any:
    return wrapper("FractionalMaxPool")(value, pooling_ratio, pseudo_random, overlapping, *_seeding(seed), name)


def fractional_avg_pool_v2(
    value: Any,
    pooling_ratio: Sequence[float],
    pseudo_random: bool = False,
    overlapping: bool = False,
    seed: int = 0,
    name: str | None = None,
) -> Any:
    return wrapper("FractionalAvgPool")(value, pooling_ratio, pseudo_random, overlapping, *_seeding(seed), name)


def _seeding(seed: int) -> tuple[Any, ...]:
    """The attrs `deterministic`, `seed` and `seed2`."""
    return (True, *get_seed(seed)) if seed else (False, 0, 0)

"""The kinds of line in the catalog. A template is an f-string over the fields and methods of a `Draw`."""

from __future__ import annotations

from typing import Callable, Dict, Sequence

from tools.differential.draws import FLOATS, Draw
from tools.differential.trials import Trial

Entries = Dict[str, Callable[[int], Trial]]  # from an op's name, and then a seed
ANY_RANK = (0, 1, 1, 2, 2, 2, 3, 3, 4)
SOME_RANK = ANY_RANK[1:]


def expression(
    name: str, template: str, dtypes: Sequence[str] = FLOATS, ranks: Sequence[int] = ANY_RANK, runs: int = 1
) -> Entries:
    def trial(seed: int) -> Trial:
        draw = Draw(name, seed, dtypes, ranks)
        return draw.trial(draw.fill(template), runs)

    return {name: trial}


def calls(names: str, arguments: str, dtypes: Sequence[str] = FLOATS, ranks: Sequence[int] = ANY_RANK) -> Entries:
    """Functions of `tf` that take the same arguments. `name/label` tells a second form of a call from the first."""
    arguments += "{naming()}"
    return merged(
        *(expression(name, f"tf.{name.partition('/')[0]}({arguments})", dtypes, ranks) for name in names.split())
    )


def merged(*groups: Entries) -> Entries:
    entries = {name: trial for group in groups for name, trial in group.items()}
    assert len(entries) == sum(map(len, groups)), "two entries have one name"
    return entries

"""A trial is source text, so that both sides run the very same call and a difference can be pasted into a test."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

GIVEN_NAME = "result"  # what some calls pass as their `name`


class Trial(NamedTuple):
    op: str
    row: str  # a `Case(...)` of tests/ops/cases.py
    known: list[Any]  # what the graph knows of each input: "constant", "unknown" or a static shape
    is_spoiled: bool = False  # an argument was made bad on purpose

    def __str__(self) -> str:
        return f"observe({self.row}, None, {self.known!r})"


def array_source(array: np.ndarray) -> str:
    if not array.size:
        return f"np.zeros({array.shape}, {array.dtype.name!r})"
    if array.dtype == object:
        return f"np.array({array.tolist()!r}, object)"
    return f"np.{array.dtype.name.replace('bool', 'bool_')}({list_source(array)})"


def list_source(array: np.ndarray) -> str:
    """NumPy prints each number with the fewest digits that its dtype needs."""
    if array.ndim:
        return f"[{', '.join(list_source(array[index, ...]) for index in range(len(array)))}]"
    if array.dtype == object:
        return repr(array.item())
    return str(array[()]).replace("nan", "np.nan").replace("inf", "np.inf")

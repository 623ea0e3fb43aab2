"""Lets a function also take the arguments that it had before 1.0, where the call shows which are meant."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.graph.tensor import Tensor

Function = Callable[..., Any]


def also_called_as(old: Function, old_keywords: str, *, axis_first: bool = False) -> Callable[[Function], Function]:
    """Sends a call to `old` if it has one of its keywords or, with `axis_first`, if it starts with an integer."""
    keywords = frozenset(old_keywords.split())

    def decorate(new: Function) -> Function:
        @functools.wraps(new)
        def choose(*args: Any, **kwargs: Any) -> Any:
            is_old = not keywords.isdisjoint(kwargs) or (axis_first and args and _is_axis(args[0]))
            return (old if is_old else new)(*args, **kwargs)

        return choose

    return decorate


def _is_axis(value: Any) -> bool:
    if isinstance(value, Tensor):
        return value.dtype.is_integer and value.static_shape.rank == 0
    return isinstance(value, int | np.integer)

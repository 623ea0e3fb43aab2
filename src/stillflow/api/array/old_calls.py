"""Lets a function also take the arguments that it had before 1.0, where the call shows which are meant."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.graph.tensor import Tensor

Function = Callable[..., Any]


def also_called_as(old: Function, old_keywords: str, when: Function | None = None) -> Callable[[Function], Function]:
    """Sends a call to `old` if it has one of these keywords, or if `when` is true of its arguments."""
    keywords = frozenset(old_keywords.split())

    def decorate(new: Function) -> Function:
        @functools.wraps(new)
        def choose(*args: Any, **kwargs: Any) -> Any:
            is_old = not keywords.isdisjoint(kwargs) or (when is not None and when(*args, **kwargs))
            return (old if is_old else new)(*args, **kwargs)

        return choose

    return decorate


def is_axis(value: Any) -> bool:
    if isinstance(value, Tensor):
        return value.dtype.is_integer and value.static_shape.rank == 0
    return isinstance(value, int | np.integer)

"""Lets a function also take the arguments that it had in earlier releases."""

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.graph.releases import Change
from stillflow.graph.tensor import Tensor

Function = Callable[..., Any]
_DATA_FORMAT = re.compile(r"N(C?[DH]*WC?|CHW_VECT_C)")


def also_called_as(
    old: Function, old_keywords: str = "", when: Function | None = None
) -> Callable[[Function], Function]:
    """Sends a call to `old` if it has one of these keywords, or if `when` is true of its arguments."""
    keywords = frozenset(old_keywords.split())

    def decorate(new: Function) -> Function:
        @functools.wraps(new)
        def choose(*args: Any, **kwargs: Any) -> Any:
            is_old = not keywords.isdisjoint(kwargs) or (when is not None and when(*args, **kwargs))
            return (old if is_old else new)(*args, **kwargs)

        return choose

    return decorate


def ordered_before(change: Change, parameters: str) -> Callable[[Function], Function]:
    """In releases without `change`, positional arguments fill these parameters."""
    old_order = parameters.split()

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            if not args or len(args) > len(old_order) or change:
                return function(*args, **kwargs)
            return function(**dict(zip(old_order, args)), **kwargs)

        return call

    return decorate


def name_came_at(*positions: int) -> Callable[[Function], Function]:
    """Takes text that ends the positional arguments at one of these places for `name`, which stood there once."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            if len(args) - 1 in positions and isinstance(args[-1], str) and not _DATA_FORMAT.fullmatch(args[-1]):
                return function(*args[:-1], name=args[-1], **kwargs)
            return function(*args, **kwargs)

        return call

    return decorate


def is_axis(value: Any) -> bool:
    if isinstance(value, Tensor):
        return value.dtype.is_integer and value.static_shape.rank == 0
    return isinstance(value, int | np.integer)

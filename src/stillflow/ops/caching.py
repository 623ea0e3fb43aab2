"""Remembers what kernels work out from shapes."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


def cached_on_sizes(function: Callable[..., Result]) -> Callable[..., Result]:
    """Like `lru_cache`, but it also takes the native tier's sizes, which have no hash."""
    cached = functools.lru_cache(1024)(function)

    @functools.wraps(function)
    def call(*arguments: Any) -> Result:
        try:
            return cached(*arguments)
        except TypeError:
            return function(*arguments)

    return call

"""Calling users' functions with just the arguments that they name."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any


def fn_args(fn: Callable[..., Any]) -> tuple[str, ...]:
    """The names of the positional parameters that are still unbound."""
    if isinstance(fn, functools.partial):
        return tuple(name for name in fn_args(fn.func)[len(fn.args) :] if name not in fn.keywords)
    parameters = inspect.signature(fn, follow_wrapped=False).parameters.values()
    return tuple(each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD))


def call_with_named(fn: Callable[..., Any], **offered: Any) -> Any:
    names = fn_args(fn)
    return fn(**{name: value for name, value in offered.items() if name in names})
